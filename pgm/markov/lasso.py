"""The group lasso over all neighbourhoods at once, which proposes the edges of a Markov network.

Each edge's coefficients are one group, shared by the regressions at its two ends. The penalty on a
group's length sets it to exactly zero unless the gradient there stands out from its sampling noise.
The peak is found by accelerated proximal gradient steps (FISTA: Beck and Teboulle, 2009).
"""

import math
from collections.abc import Callable

import numpy as np
from scipy.special import chdtri

from pgm.data.cases import Cases
from pgm.markov.regression import Coding, Regressions
from pgm.runtime.arrays import Floats
from pgm.runtime.progress import Progress

_FALSE_EDGES_PER_VARIABLE, _MOST_FALSE_SHARE = 1.0, 0.2
_STAGES, _MOST_STEPS = 3, 300
_LEAST_VARIANCE = 0.05
_PRECISION = 0.1  # of a gradient, in standard errors


def propose_edges(cases: Cases, coding: Coding, level: float) -> list[tuple[int, int]]:
    """The edges that a light penalty leaves, the weakest first.

    The penalty is no stricter than a test at the significance `level`.
    """
    regressions = Regressions(cases, coding, cases.codes >= 0)
    count, total = len(cases.sizes), cases.total_weight
    owners, freedom = coding.owners, cases.sizes - 1
    is_between = owners[:, None] != owners

    def objective(coefficients: Floats) -> tuple[float, Floats]:
        """Per case. A coefficient appears twice in the matrix, and each has half its gradient."""
        value, gradient = regressions(coefficients)
        gradient[:, :-1] = is_between * (gradient[:, :-1] + gradient[:, :-1].T) / 2
        return value / total, gradient / total

    share = max(min(_FALSE_EDGES_PER_VARIABLE / count, _MOST_FALSE_SHARE), level)
    noise = np.sqrt(chdtri(np.outer(freedom, freedom), share) / total)
    coefficients = np.zeros((len(owners), len(owners) + 1))
    variances = np.ones(count)
    with Progress("Proposing edges", None) as progress:
        for _ in range(_STAGES):
            penalties = noise * np.sqrt(np.outer(variances, variances))
            tolerance = _PRECISION / math.sqrt(total)
            coefficients = _maximise(
                objective, coefficients, penalties, coding, tolerance, progress
            )
            # What its neighbours explain of a variable adds no noise. The gradient by a variable's
            # own features is the variance that is left.
            left = regressions(coefficients)[1].diagonal() / total
            variances = (np.bincount(owners, left) / freedom).clip(_LEAST_VARIANCE, 1)
    strengths = np.triu(edge_norms(coefficients[:, :-1], coding) / noise)
    first, second = np.nonzero(strengths)
    weakest_first = np.argsort(strengths[first, second].round(6), kind="stable")
    return list(zip(first[weakest_first].tolist(), second[weakest_first].tolist(), strict=True))


def edge_norms(by_feature: Floats, coding: Coding) -> Floats:
    """For each two variables, the length of their block of a matrix over the features."""
    starts = coding.starts[:-1]
    squares = np.add.reduceat(np.add.reduceat(by_feature**2, starts, axis=0), starts, axis=1)
    return np.asarray(np.sqrt(squares))


def _maximise(
    objective: Callable[[Floats], tuple[float, Floats]],
    start: Floats,
    penalties: Floats,
    coding: Coding,
    tolerance: float,
    progress: Progress,
) -> Floats:
    """Step along the gradient from a point ahead, and then shrink each group toward zero."""
    by_feature = np.ix_(coding.owners, coding.owners)
    point, ahead, rate, streak = start, start, 1.0, 0
    for _ in range(_MOST_STEPS):
        value, gradient = objective(ahead)
        while True:
            after = ahead + rate * gradient
            norms = np.maximum(edge_norms(after[:, :-1], coding), rate * penalties)
            after[:, :-1] *= (1 - rate * penalties / norms)[by_feature]
            move = after - ahead
            promised = value + np.sum(gradient * move - move**2 / (2 * rate))
            if objective(after)[0] >= promised - 1e-12 * abs(value):
                break
            rate /= 2
        progress.advance()
        if np.abs(move).max() < rate * tolerance:
            return after
        streak = streak + 1 if np.sum(move * (after - point)) > 0 else 0  # Restart on overshooting.
        point, ahead, rate = after, after + streak / (streak + 3) * (after - point), 1.1 * rate
    return point
