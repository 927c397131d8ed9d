"""The features of a regression that need not be straight.

A straight line through a curved relation leaves confounding behind. So each column gets a natural
cubic spline, which bends at its knots and runs straight beyond the outer ones, and each pair of
columns gets a product. The more cases there are, the more knots; too few get the straight line.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from pgm.causal.study import count_cases
from pgm.runtime.arrays import Floats

_CASES_A_COEFFICIENT = 10
_MOST_KNOTS, _MOST_BENDS = 12, 100
_MOST_KNOTS_OF_A_CAUSE = 5  # A slope is far noisier than a height.
_MOST_WITH_PRODUCTS = 8
_MOST_ROWS_TO_SORT = 20_000


class Curves(NamedTuple):
    """Which features to make of some columns. By default, those of a straight line."""

    knots: Sequence[Floats] = ()
    """For each column, and then for the score."""
    pairs: Sequence[tuple[int, int]] = ()
    score: Floats | None = None
    """The coefficients of a sum of the columns, such as a propensity score, that bends too."""

    @property
    def bends(self) -> int:
        """How many features there are beyond those of a straight line."""
        return sum(max(len(knots) - 2, 0) for knots in self.knots) + len(self.pairs)

    def features(self, numbers: Floats) -> Floats:
        """Shaped (row, feature): a constant, the numbers, their products and their splines."""
        features = [np.ones(len(numbers)), *numbers.T]
        features += [numbers[:, a] * numbers[:, b] for a, b in self.pairs]
        for column, knots in zip(_columns(numbers, self.score), self.knots, strict=False):
            features += _spline(column, knots)
        return np.array(features).T  # Each column lies in one run.

    def change(self, numbers: Floats, low: Floats, high: Floats) -> Floats:
        """How the features change as the first column, on which no score depends, goes up."""
        count, step = numbers.shape[1], high - low
        changes = np.zeros((1 + count + self.bends, len(numbers)))
        changes[1] = step
        for place, (a, b) in enumerate(self.pairs, 1 + count):
            changes[place] = step * numbers[:, b] if a == 0 else 0
        for knots in self.knots[:1]:
            ends = zip(_spline(low, knots), _spline(high, knots), strict=True)
            for place, (before, after) in enumerate(ends, 1 + count + len(self.pairs)):
                changes[place] = after - before
        return changes.T


def curves_for(numbers: Floats, weights: Floats, score: Floats | None, has_cause: bool) -> Curves:
    """The richest curves that these cases can bear. A cause is the first column."""
    count = numbers.shape[1]
    columns = _columns(numbers, score)
    cases = count_cases(weights)
    spare = min(int(cases / _CASES_A_COEFFICIENT) - 1 - count, max(_MOST_BENDS, 2 * len(columns)))
    if not count or spare < len(columns):
        return Curves()
    pairs = list(combinations(range(count), 2)) if count <= _MOST_WITH_PRODUCTS else []
    if spare < len(columns) + len(pairs):
        pairs = []
    affordable = 2 + (spare - len(pairs)) // len(columns)
    sizes = [min(round(cases ** (1 / 3)), affordable, _MOST_KNOTS)] * len(columns)
    if has_cause:
        sizes[0] = min(sizes[0], _MOST_KNOTS_OF_A_CAUSE)
    knots = [
        np.unique(quantiles(column, weights, (np.arange(size) + 0.25) / (size - 0.5)))
        for column, size in zip(columns, sizes, strict=True)
    ]
    return Curves(knots, pairs, score)


def quantiles(column: Floats, weights: Floats, shares: Floats) -> Floats:
    """The values below which these shares of the weight lie. Of many rows, a sample decides."""
    if len(column) > _MOST_ROWS_TO_SORT:
        rows = np.linspace(0, len(column) - 1, _MOST_ROWS_TO_SORT).astype(np.int64)
        column, weights = column[rows], weights[rows]
    order = np.argsort(column)
    below = np.cumsum(weights[order])
    return np.asarray(column[order][np.searchsorted(below, shares * below[-1])])


def _columns(numbers: Floats, score: Floats | None) -> list[Floats]:
    return [*numbers.T] if score is None else [*numbers.T, numbers @ score]


def _spline(column: Floats, knots: Floats) -> Iterator[Floats]:
    """Two features fewer than knots. Each is flat before three neighbours, and straight after."""
    for left, middle, right in zip(knots, knots[1:], knots[2:], strict=False):
        rise = np.clip(column, left, right) - left
        fall = np.maximum(rise - (middle - left), 0)
        cubic = rise * rise * rise / (right - left) - fall * fall * fall / (right - middle)
        yield cubic / (middle - left) + 3 * np.maximum(column - right, 0)
