"""The sufficient statistics of a continuous family, and the regression that they give.

Moments are shaped (*discrete parents, side, side). Over the continuous parents and then the child,
each square holds a weight, the means, and the scatter: the summed products of the deviations.

    weight  means
    means   scatter
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from pgm.core.linear_gaussian import ContinuousDistribution, Distribution
from pgm.core.noisy_max import NoisyMax
from pgm.data.cases import Cases
from pgm.data.counts import family_counts
from pgm.runtime.arrays import SMALLEST, Flags, Floats, totals
from pgm.runtime.memory import FEWER_ROWS, require_memory

COLLINEAR = 1e-12
"""A column is a linear function of others if they leave less than this share of its scatter."""

_CANCELLED = 1e-13  # A difference this small beside its terms is rounding.
_CONSTANT = 1e-14  # Deviations this small beside the mean are rounding.


def packed(weights: Floats, means: Floats, scatter: Floats) -> Floats:
    """Moments from their three parts."""
    moments = np.empty((*means.shape[:-1], means.shape[-1] + 1, means.shape[-1] + 1))
    moments[..., 0, 0], moments[..., 1:, 1:] = weights, scatter
    moments[..., 0, 1:] = moments[..., 1:, 0] = means
    return moments


def unpacked(moments: Floats) -> tuple[Floats, Floats, Floats]:
    """The weights, the means and the scatter."""
    return moments[..., 0, 0], moments[..., 0, 1:], moments[..., 1:, 1:]


def no_cases(distribution: Distribution) -> Floats:
    """A family's counts or moments before any case. A noisy gate has none."""
    if isinstance(distribution, ContinuousDistribution):
        shape = distribution.numbers.shape
        return np.zeros((*shape, shape[-1]))
    return np.zeros(0 if isinstance(distribution, NoisyMax) else distribution.values.shape)


def statistics_of(cases: Cases, distributions: Sequence[Distribution]) -> list[Floats]:
    """Each family's counts or moments, over the rows that observe all of it."""
    tables = [
        own for own in distributions if not isinstance(own, ContinuousDistribution | NoisyMax)
    ]
    families = [[cases.numbers[name] for name in own.names] for own in tables]
    counts = iter(family_counts(cases, families) if tables else ())
    measurer = _Measurer(cases)
    found = []
    for own in distributions:
        if isinstance(own, ContinuousDistribution):
            found.append(measurer.moments(own))
        else:
            found.append(no_cases(own) if isinstance(own, NoisyMax) else next(counts))
    return found


class _Measurer:
    """Moments of the families of one table."""

    def __init__(self, cases: Cases) -> None:
        require_memory(2 * cases.nbytes + 48 * len(cases), "the moments of the table", FEWER_ROWS)
        self._cases, self._count = cases, len(cases)
        self._centred: dict[str, tuple[float, Floats, float]] = {}
        is_plain = cases.is_continuous & ~cases.has_missing & (cases.weights is None)
        self._plain = set(compress(cases.names, is_plain.tolist()))
        """The continuous variables for which every row is one case."""

    def moments(self, own: ContinuousDistribution) -> Floats:
        if self._plain.issuperset(names := own.names):
            return self._of_all_rows(names)
        members = [self._cases.numbers[name] for name in names]
        axes = own.numbers.ndim - 1
        return self._by_state(members[:axes], members, names[axes:])

    def _of_all_rows(self, names: Sequence[str]) -> Floats:
        columns = [self._centred.get(name) or self._centre(name) for name in names]
        moments = np.empty((len(names) + 1,) * 2)
        moments[0, 0] = self._count
        for row, (mean, deviations, squares) in enumerate(columns, 1):
            moments[0, row] = moments[row, 0] = mean
            moments[row, row] = squares
            for column in range(1, row):
                moments[row, column] = moments[column, row] = deviations.dot(columns[column - 1][1])
        return moments

    def _centre(self, name: str) -> tuple[float, Floats, float]:
        """A column's mean, deviations and scatter: found once, however many families it is in."""
        values = self._cases.values[name]
        deviations = values - (mean := np.add.reduce(values) / self._count)
        self._centred[name] = mean, deviations, deviations.dot(deviations)
        return self._centred[name]

    def _by_state(self, parents: list[int], members: list[int], names: Sequence[str]) -> Floats:
        cases = self._cases
        shape = [len(self._cases.variables[parent]) for parent in parents]
        rows = np.flatnonzero(cases.codes[members].min(axis=0) >= 0)
        count = math.prod(shape)
        moments = np.zeros((count, len(names) + 1, len(names) + 1))
        if len(rows):
            states = np.ravel_multi_index([*cases.codes[parents][:, rows], 0 * rows], [*shape, 1])
            weights = cases.row_weights[rows]
            moments[:, 0, 0] = sums = totals(states, weights, count)
            deviations = []
            for row, name in enumerate(names, 1):
                column = cases.values[name][rows]
                means = np.zeros(count)
                for _ in range(2):  # The second round takes up the rounding of the first.
                    means += _ratio(totals(states, weights * (column - means[states]), count), sums)
                moments[:, 0, row] = moments[:, row, 0] = means
                deviations.append(column - means[states])
                for place, other in enumerate(deviations, 1):
                    products = totals(states, weights * deviations[-1] * other, count)
                    moments[:, row, place] = moments[:, place, row] = products
        return moments.reshape(*shape, *moments.shape[1:])


def _ratio(top: Floats, bottom: Floats) -> Floats:
    """The quotient, or 0 where the bottom is 0."""
    return np.asarray(top / np.where(bottom > 0, bottom, np.inf))


def _outer(vectors: Floats) -> Floats:
    return vectors[..., :, None] * vectors[..., None, :]


def centred(sums: Floats, centres: Floats) -> Floats:
    """Moments from the sums of zzᵀ, for z = (1, values − centres)."""
    weights, firsts, seconds = unpacked(sums)
    offsets = _ratio(firsts, weights[..., None])
    scatter = seconds - weights[..., None, None] * _outer(offsets)
    varies = scatter.diagonal(0, -2, -1) > _CANCELLED * seconds.diagonal(0, -2, -1)
    return packed(weights, centres + offsets, scatter * _outer(np.where(varies, 1.0, 0.0)))


def pooled(moments: Floats, axes: tuple[int, ...] | None = None) -> Floats:
    """The moments of the cases of several rows together: by default, of all rows."""
    axes = tuple(range(moments.ndim - 2)) if axes is None else axes
    if not axes:
        return moments
    weights, means, scatter = unpacked(moments)
    shares = _ratio(weights, weights.sum(axes, keepdims=True))
    mean = (shares[..., None] * means).sum(axes, keepdims=True)
    scatter = scatter + weights[..., None, None] * _outer(means - mean)
    return packed(weights.sum(axes), mean.squeeze(axes), scatter.sum(axes))


def merged(some: Floats, others: Floats) -> Floats:
    """The moments of two sets of cases together."""
    return pooled(np.stack([some, others]), (0,)) if np.count_nonzero(others) else some


def rescaled(moments: Floats, cases: Floats | float) -> Floats:
    """The moments of so many cases that are spread like these. A shape may be broadcast."""
    weights, means, scatter = unpacked(moments)
    share = _ratio(np.asarray(cases), weights)
    means = np.broadcast_to(means, (*share.shape, means.shape[-1]))
    return packed(share * weights, means, share[..., None, None] * scatter)


def implied(numbers: Floats, means: Floats, sds: Floats) -> Floats:
    """The moments of one case of a linear-Gaussian, if its parents are independent like these."""
    slopes, count = numbers[..., 1:-1], len(means)
    loadings = np.zeros((*numbers.shape[:-1], count + 1, count + 1))
    loadings[..., :-1, :-1] = np.diag(sds)
    loadings[..., -1, :-1], loadings[..., -1, -1] = slopes * sds, numbers[..., -1]
    own = (numbers[..., 0] + slopes @ means)[..., None]
    means = np.concatenate([np.broadcast_to(means, slopes.shape), own], axis=-1)
    return packed(np.ones(own.shape[:-1]), means, loadings @ loadings.swapaxes(-1, -2))


def log_likelihood(moments: Floats, numbers: Floats) -> float:
    """That of the cases with these moments, under a linear-Gaussian. Exact rows are left out."""
    weights, means, scatter = unpacked(moments)
    terms = np.concatenate([-numbers[..., 1:-1], np.ones_like(numbers[..., :1])], axis=-1)
    gaps = (terms * means).sum(axis=-1) - numbers[..., 0]
    squares = (_outer(terms) * scatter).sum(axis=(-1, -2)) + weights * gaps**2
    sds = np.where(is_noisy := numbers[..., -1] > 0, numbers[..., -1], 1)
    logs = weights * np.log(sds * math.sqrt(2 * math.pi)) + squares / sds**2 / 2
    return -float(np.sum(logs * is_noisy))


class Regression(NamedTuple):
    """The least-squares fit of the child in each row of some moments."""

    numbers: Floats
    """As in a linear-Gaussian. A parent that is `dependent` gets the coefficient 0."""
    dependent: Flags
    """For each parent and the child, whether those before it determine it."""
    constant: Flags
    """For each of them, whether it has no spread."""
    swept: Floats
    """The scatter after sweeping, which has minus the inverse of the parents' own in its place."""


def regress(moments: Floats, unbiased: bool = False) -> Regression:
    """Solve the normal equations by sweeping one parent at a time (Goodnight, 1979).

    The variance is that of maximum likelihood, or else the `unbiased` one.
    """
    weights, means, scatter = unpacked(moments)
    spreads = scatter.diagonal(0, -2, -1)
    constant = spreads <= weights[..., None] * np.square(_CONSTANT * means)
    least = np.where(constant, np.inf, COLLINEAR * spreads)
    swept = scatter * ~(constant[..., None] | constant[..., None, :])
    dependent = constant.copy()
    for parent in range(means.shape[-1] - 1):
        dependent[..., parent] = is_skipped = swept[..., parent, parent] <= least[..., parent]
        inverse = 1 / np.where(is_skipped, np.inf, swept[..., parent, parent])
        column = swept[..., parent].copy()
        slopes = column * inverse[..., None]
        swept -= slopes[..., :, None] * column[..., None, :]
        swept[..., parent, :] = swept[..., parent] = slopes
        swept[..., parent, parent] = -inverse
    dependent[..., -1] = swept[..., -1, -1] <= least[..., -1]
    numbers = np.empty(moments.shape[:-1])
    numbers[..., 1:-1] = slopes = swept[..., :-1, -1]
    numbers[..., 0] = means[..., -1] - (slopes * means[..., :-1]).sum(axis=-1)
    freedom = np.maximum(weights - unbiased * means.shape[-1], SMALLEST)
    numbers[..., -1] = np.sqrt(np.where(dependent[..., -1], 0.0, swept[..., -1, -1]) / freedom)
    return Regression(numbers, dependent, constant, swept)


def coefficient_variances(moments: Floats) -> Floats:
    """Those of the intercept and of each slope, if the variance of the noise is 1."""
    weights, means, _ = unpacked(moments)
    inverse = -regress(moments).swept[..., :-1, :-1]
    of_mean = _ratio(np.ones_like(weights), weights)
    of_intercept = of_mean + (_outer(means[..., :-1]) * inverse).sum(axis=(-1, -2))
    return np.concatenate([of_intercept[..., None], inverse.diagonal(0, -2, -1)], axis=-1)


def regress_each(families: Sequence[Floats], unbiased: bool = False) -> list[Regression]:
    """`regress` for each of many moments. Those of one shape go together, which is much faster."""
    by_shape: dict[tuple[int, ...], list[int]] = {}
    for number, moments in enumerate(families):
        by_shape.setdefault(moments.shape, []).append(number)
    found: dict[int, Regression] = {}
    for numbers in by_shape.values():
        together = regress(np.array([families[number] for number in numbers]), unbiased)
        found.update(zip(numbers, map(Regression._make, zip(*together, strict=True)), strict=True))
    return [found[number] for number in range(len(families))]
