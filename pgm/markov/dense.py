"""Pseudo-likelihood for a dense pairwise model, as regressions that share their coefficients.

`pseudo_likelihood` counts the rows that agree on a variable's neighbours. With many neighbours, few
rows agree, and that saves nothing. The tables also have far more cells than the model has degrees
of freedom, which slows any search. So here the search is over the coefficients of `regression`.

Many sets of tables have the same coefficients. The one returned has the least sum of squared logs.
The penalty would choose that one too, so both ways give the same factors.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import eigh

from pgm.markov.ascent import Peak, maximise
from pgm.markov.parts import Part
from pgm.markov.regression import (
    BYTES_PER_FEATURE_CELL,
    Coding,
    Regressions,
    matrix_product,
    principal_components,
)
from pgm.runtime.arrays import Flags, Floats, Ints, starts_of
from pgm.runtime.settings import current_settings

# The unit is the cost of one table in one term of `pseudo_likelihood`.
_COST_OF_A_PRODUCT, _COST_OF_A_SCORE = 0.002, 0.5
_BYTES_PER_PAIR_OF_STATES = 120
_FEW_TERMS = 20_000
_PRECISION = 5e-6
_ROWS_PER_FEATURE, _LEAST_CURVATURE = 4, 0.05


class _Cells(NamedTuple):
    """For each cell of each table, its states, with all variables' states numbered end to end."""

    first: Ints
    second: Ints
    """The same as `first` in a table of one variable."""


def suits_dense(part: Part) -> bool:
    """Whether the model is pairwise, and regressions are the quicker way and fit in memory."""
    (sizes, scope_starts, scopes, _, _), rows = part.graph.tables, len(part.cases)
    states = float(sizes.sum())
    size = BYTES_PER_FEATURE_CELL * states * rows + _BYTES_PER_PAIR_OF_STATES * states**2
    if np.diff(scope_starts).max() > 2 or size > current_settings().memory_limit:
        return False
    is_linked = _copies(part) > 0
    neighbourhoods = np.exp(np.minimum(is_linked @ np.log(sizes), np.log(rows)))
    tallied = neighbourhoods @ (sizes * np.bincount(scopes))
    features = states - len(sizes)
    dense = rows * features * (_COST_OF_A_PRODUCT * features + _COST_OF_A_SCORE)
    is_quicker = dense > 0 and tallied > max(dense, _FEW_TERMS)
    return bool(is_quicker and _usable(part, is_linked).any(axis=1).all())


def maximise_dense(part: Part, free: Flags, penalty: float) -> Peak:
    """The logs of the cells with the best pseudo-likelihood. Those not `free` have weight zero."""
    cases = part.cases
    copies = _copies(part)
    cells = _cells(part)
    coding = principal_components(cases)
    barred = None if free.all() else _barred(part, cells, free)
    regressions = Regressions(cases, coding, _usable(part, copies > 0), barred)
    tables = _Tables(part, coding, copies)
    penalties = tables.penalties(penalty)
    total = cases.total_weight
    preconditioner = _Preconditioner(
        regressions, 1 + penalties / total, tables.is_learned, len(cases)
    )

    def objective(point: Floats) -> tuple[float, Floats]:
        coefficients = preconditioner.coefficients(point)
        value, gradient = regressions(coefficients)
        terms = tables.with_main_effects(coefficients)
        pull = penalties * terms
        value -= float(np.sum(pull * terms)) / 2
        pull[:, :-1] += np.outer(pull[:, -1], tables.means)
        return value, preconditioner.gradient(gradient - pull)

    peak = maximise(objective, np.zeros(preconditioner.count), total, precision=_PRECISION)
    logs = tables.logs(preconditioner.coefficients(peak.point), cells)
    return peak._replace(point=np.where(free, logs, -np.inf))


class _Tables:
    """How coefficients become tables: an interaction, and a share of each variable's main effect.

    Centred over the states, the bases give the interactions; their means go to the main effects.
    """

    def __init__(self, part: Part, coding: Coding, copies: Floats) -> None:
        self._sizes, self._copies, self._owners = part.cases.sizes, copies, coding.owners
        self._centred = [basis - basis.mean(axis=0) for basis in coding.bases]
        self.means = np.concatenate([basis.mean(axis=0) for basis in coding.bases])
        self.is_learned = copies[np.ix_(self._owners, self._owners)] > 0
        # A table takes less of a main effect the more cells would have to repeat it.
        alone = np.bincount(part.graph.tables.scopes, minlength=len(copies)) - copies.sum(axis=1)
        self._shares = alone + (copies / self._sizes).sum(axis=1)

    def with_main_effects(self, coefficients: Floats) -> Floats:
        """The coefficients of the centred bases, which differ in their last column."""
        terms = coefficients.copy()
        terms[:, -1] += (coefficients[:, :-1] * self.means).sum(axis=1)
        return terms

    def penalties(self, penalty: float) -> Floats:
        """The weights that make the squares of those add up to the penalty on the tables' logs."""
        norms = np.concatenate([np.square(basis).sum(axis=0) for basis in self._centred])
        copies = self._copies[np.ix_(self._owners, self._owners)].clip(1)
        of_pairs = np.outer(norms, norms) / (2 * copies)  # Each is in the matrix twice.
        return np.column_stack([penalty * of_pairs, penalty * norms / self._shares[self._owners]])

    def logs(self, coefficients: Floats, cells: _Cells) -> Floats:
        """The log of every cell."""
        sizes = self._sizes
        to_states = sparse.block_diag(self._centred, "csr")
        owners = np.arange(len(sizes)).repeat(sizes)
        terms = self.with_main_effects(coefficients)
        interactions = to_states @ (to_states @ terms[:, :-1]).T
        effects = to_states @ terms[:, -1] / self._shares[owners]
        first, second = owners[cells.first], owners[cells.second]
        of_pairs = interactions[cells] / self._copies[first, second].clip(1)
        of_pairs += effects[cells.first] / sizes[second] + effects[cells.second] / sizes[first]
        return np.asarray(np.where(first == second, effects[cells.first], of_pairs))


class _Preconditioner:
    """The point that L-BFGS moves, in coordinates where the curvature is about one every way.

    With C the features' correlations, the curvature takes Θ to about Θ C + C Θ. That is diagonal in
    the eigenvectors of C, so its inverse root is cheap, as long as the rows outnumber the features.
    """

    def __init__(
        self, regressions: Regressions, curvatures: Floats, is_learned: Flags, rows: int
    ) -> None:
        self._features = len(is_learned)
        self._pairs = np.nonzero(np.triu(is_learned))
        self.count = self._features + len(self._pairs[0])
        self._scales = np.append(curvatures[:, -1], 2 * curvatures[self._pairs]) ** -0.5
        self._eigenvectors = None
        if rows > _ROWS_PER_FEATURE * self._features:
            values, self._eigenvectors = eigh(regressions.correlations())
            self._roots = (np.add.outer(values, values) / 2 + _LEAST_CURVATURE) ** -0.5

    def coefficients(self, point: Floats) -> Floats:
        """The matrix [Θ β] at a point."""
        count = self._features
        scaled = self._scales * np.append(point[:count], self._decorrelated(point[count:]))
        return np.column_stack([self._symmetric(scaled[count:]), scaled[:count]])

    def gradient(self, by_coefficient: Floats) -> Floats:
        """A gradient by that matrix, as one by the point."""
        by_pair = by_coefficient[self._pairs] + by_coefficient[self._pairs[::-1]]
        scaled = self._scales * np.append(by_coefficient[:, -1], by_pair)
        return np.append(scaled[: self._features], self._decorrelated(scaled[self._features :]))

    def _symmetric(self, pairs: Floats) -> Floats:
        matrix = np.zeros((self._features, self._features))
        matrix[self._pairs] = matrix[self._pairs[::-1]] = pairs
        return matrix

    def _decorrelated(self, pairs: Floats) -> Floats:
        if (vectors := self._eigenvectors) is None:
            return pairs
        rotated = matrix_product(matrix_product(vectors.T, self._symmetric(pairs)), vectors)
        back = matrix_product(matrix_product(vectors, self._roots * rotated), vectors.T)
        return back[self._pairs]


def _ends(part: Part) -> tuple[Ints, Ints]:
    """Each table's first variable, and its last."""
    tables = part.graph.tables
    return tables.scopes[tables.scope_starts[:-1]], tables.scopes[tables.scope_starts[1:] - 1]


def _copies(part: Part) -> Floats:
    """For each two variables, how many tables join them."""
    first, second = _ends(part)
    count = len(part.cases.variables)
    one_way = np.bincount(first * count + second, first != second, count**2).reshape(count, count)
    return np.asarray(one_way + one_way.T, np.float64)


def _cells(part: Part) -> _Cells:
    tables = part.graph.tables
    first, second = _ends(part)
    table_of = np.arange(len(first)).repeat(np.diff(tables.value_starts))
    first = first[table_of]
    second = second[table_of]
    starts = starts_of(tables.sizes)
    row, column = np.divmod(
        np.arange(len(first)) - tables.value_starts[table_of], tables.sizes[second]
    )
    return _Cells(starts[first] + np.where(first == second, column, row), starts[second] + column)


def _usable(part: Part, is_linked: Flags) -> Flags:
    """For each variable, the rows that observe it and all its neighbours."""
    gaps = part.cases.has_missing
    is_missing = (part.cases.codes[gaps] < 0).astype(np.float32)
    matters = (is_linked | np.eye(len(gaps), dtype=np.bool_))[:, gaps].astype(np.float32)
    usable: Flags = matters @ is_missing == 0
    return usable


def _barred(part: Part, cells: _Cells, free: Flags) -> list[Flags]:
    """For each variable, the states that a cell of weight zero rules out in each row."""
    cases = part.cases
    starts = starts_of(part.cases.sizes)
    owners = np.arange(len(cases.sizes)).repeat(cases.sizes)
    barred = np.zeros((starts[-1], len(cases)), np.bool_)
    for first, second in zip(cells.first[~free], cells.second[~free], strict=True):
        for state, other in (first, second), (second, first):
            shows_other = cases.codes[owners[other]] == other - starts[owners[other]]
            barred[state] |= state == other or shows_other
    return np.split(barred, starts[1:-1])
