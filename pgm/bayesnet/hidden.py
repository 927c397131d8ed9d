"""The states of a variable that the cases seldom or never observe.

Such states are clusters that EM makes up. It cannot part two that start alike, it finds them in any
order, and at a poor peak it has spent two of them on one cluster and one on two.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from pgm.inference.factor_graph import FactorGraph
from pgm.runtime.arrays import SMALLEST, Array, Floats, Ints


class Axis(NamedTuple):
    """Where a variable runs in one table among the flat cells."""

    cells: slice
    shape: tuple[int, int, int]
    """The joint states of the variables before it, its own states, and those after it."""
    row_length: int
    is_child: bool

    def of(self, cells: Array) -> Array:
        """A view of the table, shaped (state, before, after)."""
        return cells[self.cells].reshape(self.shape).swapaxes(0, 1)


class Hidden:
    """One variable's states, in all the tables that hold it."""

    def __init__(self, graph: FactorGraph, number: int) -> None:
        tables = graph.tables
        self.size = int(tables.sizes[number])
        self.axes: list[Axis] = []
        for table in graph.touching.of(number):
            scope = tables.scopes[slice(*tables.scope_starts[table : table + 2])].tolist()
            sizes = tables.sizes[scope].tolist()
            place = scope.index(number)
            shape = math.prod(sizes[:place]), self.size, math.prod(sizes[place + 1 :])
            cells = slice(*tables.value_starts[table : table + 2])
            self.axes.append(Axis(cells, shape, sizes[-1], scope[-1] == number))

    def twins(self, cells: Floats) -> tuple[int, int] | None:
        """Two states that these cells treat alike in every table, if there are any."""
        first_with: dict[bytes, int] = {}
        for state in range(self.size):
            numbers = b"".join(axis.of(cells)[state].tobytes() for axis in self.axes)
            if (twin := first_with.setdefault(numbers, state)) != state:
                return twin, state
        return None

    def relabel(self, cells: Floats, counts: Floats) -> bool:
        """Put the states in the order that makes `counts` most likely. True if any moved."""
        from scipy.optimize import linear_sum_assignment

        fit = np.zeros((self.size, self.size))
        for axis in self.axes:
            logs = np.log(np.maximum(axis.of(cells), SMALLEST))
            fit += np.tensordot(axis.of(counts), logs, ([1, 2], [1, 2]))
        states, order = linear_sum_assignment(fit, maximize=True)
        if fit[states, order].sum() <= fit.trace() * (1 - 1e-9):
            return False
        for axis in self.axes:
            axis.of(cells)[:] = axis.of(cells)[order]
        return True

    def split_and_merge(self, counts: Floats, split: int, rng: np.random.Generator) -> None:
        """Split a state's counts in two, and merge two others to make room (Ueda et al., 2000)."""
        kept, freed = self._similar_pair(counts, split, rng)
        for axis in self.axes:
            table = axis.of(counts)
            table[kept] += table[freed]
            table[freed] = table[split] * rng.uniform(0.1, 0.9, table[split].shape)
            table[split] -= table[freed]

    def _similar_pair(self, counts: Floats, without: int, rng: np.random.Generator) -> Ints:
        """One of the few pairs of states whose merging costs the children least likelihood."""
        losses = np.zeros((self.size, self.size))
        for axis in self.axes:
            if not axis.is_child:
                rows = axis.of(counts).reshape(self.size, -1, axis.row_length)
                apart = _log_likelihoods(rows)
                for state in range(self.size):
                    losses[state] += apart[state] + apart - _log_likelihoods(rows + rows[state])
        pairs = np.transpose(np.triu_indices(self.size, 1))
        pairs = pairs[(pairs != without).all(axis=1)]
        rank = min(rng.geometric(0.6), len(pairs)) - 1
        return np.asarray(pairs[np.argsort(losses[tuple(pairs.T)])[rank]])


def _log_likelihoods(rows: Floats) -> Floats:
    """For counts shaped (state, row, cell), each state's log-likelihood at its frequencies."""
    frequencies = rows / np.maximum(rows.sum(axis=2, keepdims=True), SMALLEST)
    return np.asarray((rows * np.log(np.maximum(frequencies, SMALLEST))).sum(axis=(1, 2)))
