"""What all learners share: the record of a fit, and the rules for the weights of the rows."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from pgm.core.names import counted
from pgm.runtime.arrays import Floats
from pgm.runtime.checks import as_number
from pgm.runtime.errors import Advice, InvalidInput

if TYPE_CHECKING:
    from pgm.data.cases import Cases

FitMethod = Literal["counting", "least squares", "em", "likelihood", "pseudo-likelihood"]

_LIGHTEST_TALLY = 2  # the mean weight of a row
_LIGHTEST, _HEAVIEST = 1e-280, 1e280  # These leave room for sums of weights times logs.


class Fitting(NamedTuple):
    """What `fit` or `update` did, kept on the result as `fitting`."""

    method: FitMethod
    cases: float
    """The number of rows, or their total weight."""
    history: tuple[float, ...]
    """The objective per case, with its prior or penalty, at each step. It never falls."""
    converged: bool = True
    """False only if the user's own limit on iterations ended the search."""

    def __repr__(self) -> str:
        steps = f" in {counted(len(self.history), 'step')}" if self.history else ""
        state = "" if self.converged else ", not converged"
        return f"<Fitting by {self.method} to {self.cases:,.10g} cases{steps}{state}>"


def as_amount(number: float, what: str) -> float:
    """One finite number that is not negative, such as the strength of a prior."""
    return as_number(number, what, below=_HEAVIEST)


def require_cases(cases: Cases) -> float:
    """The cases' total weight, which must not be zero, nor at either end of the floats."""
    with np.errstate(over="ignore"):
        total = cases.total_weight
    if not total:
        raise InvalidInput("there is nothing to learn from: no row has any weight")
    if not _LIGHTEST <= total <= _HEAVIEST:
        raise InvalidInput(
            f"the weights of the rows must add up to between {_LIGHTEST} and {_HEAVIEST}, "
            f"not {total:.3g}",
            Advice("scale them so that a weight of 1 is one case"),
        )
    return total


def are_survey_weights(weights: Floats) -> bool:
    """Whether weights are too light and uneven to be numbers of cases."""
    return bool(weights.mean() < _LIGHTEST_TALLY and (weights % 1).any())


def at_effective_size(cases: Cases, most: float = 1) -> Cases:
    """Uneven weights add noise to the counts, so scale them to their effective sample size.

    They are multiplied by no more than `most`.
    """
    weights = cases.weights
    if weights is None or not are_survey_weights(weights):
        return cases
    return replace(cases, weights=weights * min(weights.sum() / (weights @ weights), most))
