"""Whether a table of rows is worth a junction tree, and how it is cut into blocks.

A tree serves every row, so it must span all the variables that any row misses. The solver
plans for each row alone, and so wins where that tree is large and each row's own missing values are
few. Costs are rough nanoseconds, and depend on the model and the rows alone.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pgm.core.evidence import Evidence
from pgm.data.cases import Codes, distinct_rows, evidence_of
from pgm.inference.junction_tree.cliques import Cliques, find_cliques
from pgm.inference.preprocess.prune import not_barren
from pgm.inference.rows.propagate_rows import Batch, RoutedTree, Slices, new_batch
from pgm.inference.rows.reduce_rows import (
    ReducedRows,
    RowTrees,
    calibrate_for_rows,
    reduce_by_columns,
)
from pgm.inference.solver import Solver
from pgm.inference.table_solver import MEMORY_FOR_A_TREE, TableSolver
from pgm.runtime.arrays import Flags, Floats, Ints
from pgm.runtime.budget import block_length
from pgm.runtime.errors import TooLarge
from pgm.runtime.memory import require_memory, within
from pgm.runtime.parallel import spans
from pgm.runtime.ragged import grouped
from pgm.runtime.settings import current_settings

_SOLVER_OVERHEAD, _TREE_OVERHEAD = 60_000, 400_000
_PER_CELL_BUILT = 50
_PER_LINK = 0.15
_PER_CELL_SLICED = 2
_MOST_CELLS = 10**7
_BYTES_OF_MESSAGES = 2**23  # Many lanes repay the start of each loop, until the cache overflows.
_SHORTEST_BLOCK, _LONGEST_BLOCK = 2e6, 1e8
_BYTES_PER_CELL_LAID_OUT = 48
_BYTES_PER_ROW_SORTED = 80


class RowPlan(NamedTuple):
    """All that does not change with the model's numbers."""

    reduced: ReducedRows
    cliques: Cliques | None
    """None if no tree is worth building."""
    observed: Flags
    """For each variable, whether any row observes it."""
    solver_cost: float
    """What the solver takes for a row."""


class Runner(NamedTuple):
    """What a block of rows needs. It pickles, and holds no rows."""

    solver: Solver
    row_cost: float
    slices: Slices
    routed: RoutedTree | None = None
    """None sends every row to the solver."""
    log_total: float = 0.0
    lanes: int = 1

    def batch(self, codes: Codes) -> Batch | None:
        """A block as the kernels take it, if there is a tree."""
        logs = self.solver.graph.log_tables.values
        lanes = min(self.lanes, codes.shape[1])
        return self.routed and new_batch(self.routed, self.slices, logs, codes, lanes)

    def spans(self, rows: int, bytes_per_row: int) -> list[slice]:
        """Blocks long enough to repay a thread, and short enough to hear Ctrl-C and to fit."""
        cost = min(max(rows * self.row_cost / 16, _SHORTEST_BLOCK), _LONGEST_BLOCK)
        length = self.lanes * math.ceil(cost / self.row_cost / self.lanes)
        return spans(rows, block_length(bytes_per_row + _BYTES_PER_ROW_SORTED, length))

    def memory(self, rows: int, bytes_per_row: int) -> float:
        """The bytes that a thread needs for blocks of so many rows."""
        own = MEMORY_FOR_A_TREE if self.routed is None else _messages(self.routed, self.lanes)
        return own + rows * (bytes_per_row + _BYTES_PER_ROW_SORTED)

    def work(self, codes: Codes) -> float:
        """The passes of an inner loop that a block takes."""
        return 5 * self.row_cost * int(codes.shape[1])


def plan_rows(solver: Solver, codes: Codes, asked: Ints, passes: int = 1) -> RowPlan:
    """Plan for going `passes` times through rows shaped (variable, row), about `asked`."""
    graph, rows = solver.graph, codes.shape[1]
    observed = np.zeros(len(graph.tables.sizes), bool)
    missing = np.ones(len(graph.tables.sizes), bool)
    observed[: len(codes)] = codes.max(axis=1, initial=-1) >= 0
    missing[: len(codes)] = codes.min(axis=1, initial=0) < 0
    used = not_barren(graph, np.append(np.flatnonzero(observed), asked))
    needed = used[graph.cpt_of] if graph.directed else True
    cells = np.diff(graph.tables.value_starts)[used].sum()
    require_memory(_BYTES_PER_CELL_LAID_OUT * cells, "laying out the model's tables for rows")
    reduced = reduce_by_columns(graph.tables, used, needed & missing)
    is_target = len(asked) == 1 and asked[0] in reduced.free
    target = int(np.searchsorted(reduced.free, asked[0])) if is_target else None

    def worth_building(solver_cost: float) -> Cliques | None:
        budget = solver_cost * rows - _TREE_OVERHEAD / passes
        most_cells = min(budget / _PER_CELL_BUILT, _MOST_CELLS)
        return find_cliques(reduced.left.structure, most_cells, target) if budget > 0 else None

    cost = _SOLVER_OVERHEAD + 300.0 * len(graph.tables.scopes) + len(graph.tables.values)
    cliques = worth_building(cost)
    if cliques is None or _PER_LINK * cliques.plan.costs.work > cost:
        overhead = cost
        cost = cost + _solver_work(solver, codes)
        if cliques is None and cost > 2 * overhead:
            cliques = worth_building(cost)
    return RowPlan(reduced, cliques, observed, cost)


def prepare(solver: Solver, row_plan: RowPlan, wanted: int) -> tuple[Runner, RowTrees | None]:
    """Put the solver's numbers into the layout, and choose between the tree and the solver."""
    reduced, logs = row_plan.reduced, solver.graph.log_tables.values
    room = current_settings().memory_limit
    try:
        # The tree checks each of its stages against the limit, and several are held at once.
        with within(room / 3):
            cliques = row_plan.cliques
            trees = cliques and calibrate_for_rows(
                reduced, cliques, logs, row_plan.observed, wanted
            )
    except TooLarge:
        trees = None
    if trees is not None:
        routed, slices = trees.routed, reduced.slices
        slots = int(routed.tree.slot_starts[-1])
        lanes = 16 * min(max(_BYTES_OF_MESSAGES // (16 * 8 * slots), 2), 16)
        while lanes > 1 and _messages(routed, lanes) > room / 2:
            lanes //= 2
        cost = 20 + _PER_LINK * len(routed.tree.slots) + _PER_CELL_SLICED * len(slices.cells)
        if cost < row_plan.solver_cost and _messages(routed, lanes) <= room / 2:
            return Runner(solver, cost, slices, routed, trees.calibrated.log_total, lanes), trees
    return Runner(solver, row_plan.solver_cost, reduced.slices), None


def untrusted(codes: Codes, log_weights: Floats) -> Iterator[tuple[Evidence, Ints]]:
    """Each different row whose log weight is NaN, and all the places where it stands."""
    rows = np.flatnonzero(np.isnan(log_weights))
    if len(rows):
        examples, kinds = distinct_rows(codes[:, rows])
        places = grouped(len(examples), kinds, rows)
        for kind, example in enumerate(rows[examples]):
            yield evidence_of(codes, example), places.of(kind)


def _messages(routed: RoutedTree, lanes: int) -> int:
    """The bytes of one batch's messages both ways, and of the choices that maximising notes."""
    return (20 * int(routed.tree.slot_starts[-1]) + 8 * len(routed.tree.parents)) * (lanes + 8)


def _solver_work(solver: Solver, codes: Codes) -> float:
    """The most arithmetic that the solver plans for any of a few rows."""
    rows = np.linspace(0, codes.shape[1] - 1, min(codes.shape[1], 3), dtype=int)
    try:
        plans = [TableSolver(solver.graph).plan([], evidence_of(codes, row)) for row in rows]
    except TooLarge:
        return _LONGEST_BLOCK
    return max((planned[1].costs.work for planned in plans if planned), default=0.0)
