"""The distribution that an intervention gives a variable: one value, or a draw at random."""

from __future__ import annotations

from typing import Any

import numpy as np

from pgm.core.continuous import Continuous
from pgm.core.cpt import CPT
from pgm.core.evidence import positions_in
from pgm.core.factor import Factor
from pgm.core.linear_gaussian import ContinuousDistribution, Distribution, LinearGaussian
from pgm.core.variable import Variable
from pgm.runtime.display import with_article
from pgm.runtime.errors import Advice, InvalidInput


def forced_distribution(variable: Variable | Continuous, value: Any) -> Distribution:
    """From a state or a number, from each state's probability, or from a distribution."""
    if isinstance(value, Factor | ContinuousDistribution):
        if value.names != (variable.name,):
            raise InvalidInput(
                f"do takes a distribution of {variable.name} alone, which has no parents",
                Advice("let it depend on other variables", "with_cpts"),
            )
        if isinstance(variable, Continuous) and isinstance(value, LinearGaussian):
            return value.aligned([variable])
        if isinstance(variable, Variable) and isinstance(value, Factor):
            return CPT(variable, value.aligned([variable]).values)
        kind = with_article(type(value).__name__)
        raise InvalidInput(f"{variable.name} cannot be forced to {kind}")
    if isinstance(variable, Continuous):
        return LinearGaussian(variable, variable.value(value), sd=0)
    if hasattr(value, "items"):
        return CPT(variable, value)
    positions = positions_in(variable, value)
    if positions is None or len(positions) != 1:
        raise InvalidInput(
            "do forces each variable to one state, or draws it from a mapping of states to "
            "probabilities"
        )
    certain = np.zeros(len(variable))
    certain[positions] = 1
    return CPT.unchecked((variable,), certain)


def is_random(distribution: Distribution) -> bool:
    """Whether any row leaves more than one value possible."""
    if isinstance(distribution, CPT):
        return bool((np.count_nonzero(distribution.values, axis=-1) > 1).any())
    return not isinstance(distribution, LinearGaussian) or bool(distribution.numbers[..., -1].any())
