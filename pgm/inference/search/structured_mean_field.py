"""A lower bound on log Z by structured mean field (Saul and Jordan, 1996).

For any distribution q, log Z ≥ E[log weight] + entropy(q). Plain mean field takes a q in which all
variables are independent. Here only a few groups are, each as large as elimination can afford: all
but a cutset, then all but a cutset of that, and so on. The best distribution of one group given the
others is that of its tables, with the others' variables averaged out of their logs. So updating the
groups in turn only raises the bound.

It starts sure of one possible assignment, so the bound is finite however many zeros the model has.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from pgm.inference.cheap_elimination import eliminate_logs
from pgm.inference.elimination.planner import plan_elimination
from pgm.inference.elimination.run import find_posteriors
from pgm.inference.factor_graph import Structure, Tables
from pgm.inference.log_tables import holding, scopes_within
from pgm.inference.search.partition import cutset
from pgm.inference.search.subproblems import Subproblem
from pgm.runtime.arrays import Flags, Floats, Ints, starts_of
from pgm.runtime.kernel import helper, kernel
from pgm.runtime.ragged import Ragged

_SETTLED = 1e-4  # A sweep that gains less than this is the last.


class _Group:
    """Variables whose joint distribution is kept whole."""

    def __init__(self, tables: Tables, inside: Flags, order: Ints) -> None:
        numbers = np.flatnonzero(holding(tables, inside))
        sizes, scope_starts, scopes = scopes_within(tables, inside)
        self._structure = Structure(sizes, *Ragged(scope_starts, scopes).picked(numbers))
        self._plan = plan_elimination(self._structure, order=order)
        self.work = self._plan.costs.work
        self.cells = Ragged(tables.value_starts, scopes).places(numbers).items
        """The model's cells in the tables that the group is in."""
        self.targets = np.empty_like(self.cells)
        """For each of those, the cell of the group's own table that it is averaged into."""
        self._value_starts = np.zeros(len(numbers) + 1, np.int64)
        project = _project.sized(3 * len(self.cells))
        project(tables, numbers, inside, self._value_starts, self.targets)
        self.probabilities = np.zeros(self._value_starts[-1])
        """For each cell of the group's own tables."""
        self.entropy = 0.0

    def update(self, terms: Floats) -> None:
        """Take the distribution of the tables that these terms, one for each of `cells`, sum to."""
        logs = np.bincount(self.targets, terms, len(self.probabilities)).astype(np.float64)
        done = eliminate_logs(self._plan, Tables(*self._structure, self._value_starts, logs))
        assert done is not None  # What was possible before still is.
        state_starts = starts_of(self._structure.sizes)
        self.probabilities = find_posteriors(self._plan, done, state_starts, of_tables=True).tables
        possible = self.probabilities > 0
        self.entropy = done.log_scale - float(self.probabilities[possible] @ logs[possible])


class _Product:
    """For each cell of the model, the product of the groups' probabilities, which can be undone."""

    def __init__(self, count: int) -> None:
        self.logs = np.zeros(count)
        self.zeros = np.zeros(count, np.int32)

    def multiply(self, group: _Group, power: int) -> None:
        """Put a group's probabilities in with the power 1, or take them out with −1."""
        is_zero = group.probabilities <= 0
        self.zeros[group.cells] += power * is_zero[group.targets]
        self.logs[group.cells] += (
            power * np.log(np.where(is_zero, 1, group.probabilities))[group.targets]
        )

    def times(self, values: Floats, cells: Ints | slice) -> Floats:
        """These cells' log weights times their probabilities. However rare, a zero stays a zero."""
        terms = np.where(self.zeros[cells] > 0, 0.0, values[cells])
        return np.multiply(terms, np.exp(self.logs[cells]), out=terms, where=terms > -np.inf)


def lower_bound(
    problem: Subproblem, start: Ints, order: Ints, most_cells: float, work: float
) -> float:
    """The bound after about this work, with no product of more cells. `start` must be possible."""
    tables = problem.tables
    groups = [_Group(tables, inside, order) for inside in _groups(tables, order, most_cells)]
    product = _Product(len(tables.values))
    is_start = np.zeros(len(tables.values), np.bool_)
    is_start[problem.cells_at(start)] = True
    for group in groups:
        group.probabilities[group.targets[is_start[group.cells]]] = 1
        product.multiply(group, 1)

    best = problem.log_weight(start)
    per_sweep = sum(2 * group.work + 60 * len(group.cells) + 2e5 for group in groups)
    for _ in range(max(2, int(work / (1 + per_sweep)))):
        for group in groups:
            product.multiply(group, -1)
            group.update(product.times(tables.values, group.cells))
            product.multiply(group, 1)
        energy = float(product.times(tables.values, slice(None)).sum())
        before = best
        best = max(best, energy + sum(group.entropy for group in groups))
        if best - before < _SETTLED:
            break
    return best


def _groups(tables: Tables, order: Ints, most_cells: float) -> Iterator[Flags]:
    left = tables.sizes > 1
    while left.any():
        rest = cutset(scopes_within(tables, left), order[left[order]], most_cells)
        yield left & ~rest
        left = rest


@kernel
@helper
def _project(tables: Tables, numbers: Ints, inside: Flags, starts: Ints, targets: Ints) -> None:
    """Fill in where each smaller table starts, and the target of each cell of these tables."""
    done = 0
    for place in range(len(numbers)):
        table, stride = numbers[place], 1
        first, stop = tables.scope_starts[table], tables.scope_starts[table + 1]
        for cell in range(tables.value_starts[table + 1] - tables.value_starts[table]):
            targets[done], rest, stride = starts[place], cell, 1
            for slot in range(stop - 1, first - 1, -1):
                size = tables.sizes[tables.scopes[slot]]
                if inside[tables.scopes[slot]]:
                    targets[done] += rest % size * stride
                    stride *= size
                rest //= size
            done += 1
        starts[place + 1] = starts[place] + stride
