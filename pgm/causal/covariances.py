"""Any identified effect in a linear model, from the covariances alone.

A linear model's effects depend only on its covariances, whatever its noise. So the formula is
evaluated on Gaussians, each held as the precision matrix K of exp(−½ vᵀKv): a product adds those
matrices, a sum takes a Schur complement, and a ratio subtracts. The effect is the slope of the
result. Its error comes from its gradient in the covariances, by the delta method.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise, product
from typing import Any

import numpy as np

from pgm.causal.curves import quantiles
from pgm.causal.regression import ASSUME_LINEAR, Linearised, Regression
from pgm.causal.study import count_cases, weights_of
from pgm.causal.tables import sum_product
from pgm.core.joint_mixture import JointMixture
from pgm.core.linear_gaussian import LinearGaussian
from pgm.core.names import listed
from pgm.core.potential import Operator
from pgm.data.cases import Cases
from pgm.graphs.identification import Estimand
from pgm.graphs.identification.expressions import Probability, Sum, Term, probabilities_in
from pgm.runtime.arrays import Floats
from pgm.runtime.errors import Advice, NotIdentified
from pgm.runtime.memory import require_memory

_COLLINEAR = 1e-9
_PARTS = np.array([0.1, 0.35, 0.65, 0.9])
_MOST_ROWS_FOR_PARTS = 50_000
_NUDGE = 1e-20j  # The complex-step derivative loses no digits.


@dataclass(frozen=True)
class _Precisions:
    """Gaussian potentials over the same variables, shaped (version, variable, variable)."""

    names: tuple[str, ...]
    matrices: Floats

    def __mul__(self, other: _Precisions) -> _Precisions:
        names = tuple(dict.fromkeys(self.names + other.names))
        return _Precisions(names, self.over(names) + other.over(names))

    def over(self, names: Sequence[str]) -> Floats:
        placing = np.array([[own == name for name in names] for own in self.names], float)
        placing = placing.reshape(len(self.names), len(names))
        return np.asarray(placing.T @ self.matrices @ placing)

    def eliminate(self, name: str, operator: Operator = Operator.SUM) -> _Precisions:
        at, matrices = self.names.index(name), self.matrices
        rest = matrices - matrices[:, :, [at]] * matrices[:, [at]] / matrices[:, [at]][:, :, [at]]
        others = self.names[:at] + self.names[at + 1 :]
        return _Precisions(others, np.delete(np.delete(rest, at, 1), at, 2))


_ONE = _Precisions((), np.zeros((1, 0, 0)))


def on_gaussian(estimand: Estimand, joint: JointMixture) -> LinearGaussian:
    """The one outcome's distribution, from the Gaussian over all of the formula's variables."""
    names = [variable.name for variable in joint.continuous]
    scales = joint.sd
    if reason := _collinear(estimand, names, np.nan_to_num(joint.correlation)):
        raise NotIdentified(f"the model lacks overlap: {reason}")
    *parents, child = map(names.index, estimand.axes)
    row = _precisions(estimand, names, joint.correlation[None])[0, child]
    slopes = -row[parents] / row[child] * scales[child] / scales[parents]
    return LinearGaussian(
        joint.continuous[child],
        float(joint.mean[child] - slopes @ joint.mean[parents]),
        {joint.continuous[parent]: slope for parent, slope in zip(parents, slopes, strict=True)},
        sd=float(scales[child] / np.sqrt(row[child])),
    )


def collinear(estimand: Estimand, cases: Cases) -> str | None:
    """If the variables of one of the formula's conditionals lie in a plane, that in words."""
    return _collinear(estimand, cases.names, _standardised(cases)[2])


def _collinear(estimand: Estimand, names: Sequence[str], correlations: Floats) -> str | None:
    for term in probabilities_in(estimand.terms):
        places = [names.index(name) for name in term.free]
        if np.linalg.eigvalsh(correlations[np.ix_(places, places)])[0] < _COLLINEAR:
            return f"one of {listed(sorted(term.free))} is fixed by the others"
    return None


def linear_effect(estimand: Estimand, cases: Cases) -> Linearised:
    """The effect of one unit of the cause, which is the first column, on the second."""
    weights, count = weights_of(cases), len(cases.names)
    require_memory(64 * count**4 + 32 * count * len(cases), "the formula's gradient")
    numbers, scales, correlations = _standardised(cases)
    nudged = correlations + _NUDGE * np.eye(count**2).reshape(-1, count, count)
    precisions = _precisions(estimand, cases.names, nudged)
    slopes = -precisions[:, 1, 0] / precisions[:, 1, 1] * scales[1] / scales[0]
    gradient = (slopes.imag / _NUDGE.imag).reshape(count, count)
    unscaled = ((gradient @ numbers) * numbers).sum(axis=0) - (gradient * correlations).sum()
    freedom = max(count_cases(weights) - count, 1)
    influence = unscaled / weights.sum() * count_cases(weights) / freedom
    return Linearised(float(slopes[0].real), influence, weights, freedom)


def require_straight(estimand: Estimand, cases: Cases) -> None:
    """Refuse if, in any of the formula's conditionals, curves give clearly other slopes."""
    for term in probabilities_in(estimand.terms):
        for name, cause in product(sorted(term.head), sorted(term.given)):
            if _is_curved(cases, name, cause, sorted(term.given - {cause})):
                raise NotIdentified(
                    f"{name} is not linear in {listed(sorted(term.given))}",
                    Advice(
                        "cut into bins",
                        bins=dict.fromkeys(sorted(estimand.variables - estimand.y), 5),
                    ),
                    ASSUME_LINEAR,
                )


def _is_curved(cases: Cases, outcome: str, cause: str, others: list[str]) -> bool:
    """Whether a curve differs from the line in its mean slope, or over a part of its range."""
    ends = np.unique(quantiles(cases.values[cause], weights_of(cases), _PARTS))
    some = cases.take(np.arange(len(cases)) % (1 + len(cases) // _MOST_ROWS_FOR_PARTS) == 0)
    for rows, values in [(cases, (None, None)), *((some, part) for part in pairwise(ends))]:
        regression = Regression(rows, cause, others, *values)
        if regression.unsupported:
            continue
        straight, curved = (regression.effect(rows.values[outcome], c) for c in (False, True))
        if straight.differs_from(curved):
            return True
    return False


def _standardised(cases: Cases) -> tuple[Floats, Floats, Floats]:
    """The numbers as standard scores, shaped (variable, row); their scales; their correlations."""
    weights = weights_of(cases)
    numbers = np.array([cases.values[name] for name in cases.names])
    numbers -= np.average(numbers, axis=1, weights=weights)[:, None]
    scales = np.sqrt(np.average(numbers**2, axis=1, weights=weights))
    numbers /= np.where(scales > 0, scales, 1)[:, None]
    return numbers, scales, (numbers * weights) @ numbers.T / weights.sum()


def _precisions(estimand: Estimand, names: Sequence[str], covariances: Floats) -> Floats:
    """The formula's potential for each matrix of covariances, over the same names."""
    sizes = dict.fromkeys(names, 2)

    @cache
    def potential(term: Term) -> _Precisions:
        if isinstance(term, Sum):
            return sum_product(list(map(potential, term.terms)), term.over, sizes, _ONE)
        if isinstance(term, Probability):
            places = sorted(map(names.index, term.free))
            inverse: Any = np.linalg.inv(covariances[:, places][:, :, places])
            top = _Precisions(tuple(names[place] for place in places), inverse)
        else:
            top = sum_product(list(map(potential, term.terms)), set(), sizes, _ONE)
        bottom = sum_product([top], term.head, sizes, _ONE)
        return top * _Precisions(bottom.names, -bottom.matrices)

    return sum_product(list(map(potential, estimand.terms)), set(), sizes, _ONE).over(names)
