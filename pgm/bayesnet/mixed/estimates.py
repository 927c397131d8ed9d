"""The learned numbers of a continuous variable, with their standard errors."""

from __future__ import annotations

import numpy as np
import pandas as pd

from pgm.bayesnet.mixed.moments import coefficient_variances, regress
from pgm.bayesnet.provenance import Provenance
from pgm.core.factor import state_index
from pgm.core.linear_gaussian import ContinuousDistribution, Distribution, Poisson
from pgm.core.variable import Variable
from pgm.runtime.errors import Advice, InvalidInput


def estimates(own: Distribution, provenance: Provenance | None) -> pd.DataFrame:
    """See `MixedBayesNet.estimates`."""
    name = own.child.name
    if not isinstance(own, ContinuousDistribution):
        raise InvalidInput(f"{name} is discrete", Advice("see the cases behind its CPT", "counts"))
    learned = None
    if provenance is not None and name not in provenance.forced:
        learned = provenance.tables.get(name)
    if learned is None or learned.observed_moments is None:
        raise InvalidInput(
            f"the numbers of {name} have no cases behind them: they were not learned, or have been "
            "edited since"
        )
    moments = learned.observed_moments.reshape(len(own.rows), *learned.observed_moments.shape[-2:])
    fit = regress(moments)
    cases = moments[:, 0, 0]
    sds = own.numbers[..., -1].reshape(-1, 1)
    freedom = cases - (0 if isinstance(own, Poisson) else moments.shape[-1] - 1)
    is_known = (freedom > 0) & learned.supported.ravel()
    variances = np.column_stack(
        [coefficient_variances(moments), 1 / (2 * np.where(is_known, freedom, 1))]
    )
    errors = np.where(is_known[:, None], sds * np.sqrt(variances.clip(0)), np.nan)
    errors[:, 1:-1][fit.dependent[:, :-1]] = np.nan  # The cases say nothing about these.
    columns = {
        "estimate": own.rows.ravel(),
        "error": errors[:, : len(own.terms)].ravel(),
        "cases": cases.repeat(len(own.terms)),
    }
    return pd.DataFrame(columns, state_index([*own.discrete_parents, Variable("term", own.terms)]))
