"""Both bounds on log Z: weighted mini-buckets from above, structured mean field from below.

Each gets the largest tables that its work affords. Larger tables are not always better, so both are
found at each of a fixed series of levels of work, as far as the caller's goes, and the best are
kept. More work therefore never loosens them, and they meet once it pays for elimination itself.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from pgm.inference.cheap_elimination import cheap_plan, eliminate_logs
from pgm.inference.factor_graph import Tables
from pgm.inference.search.best import block_size, compiling_for, room_for, search
from pgm.inference.search.mini_buckets import SUM_WORK, MiniBuckets, coarsest
from pgm.inference.search.partition import cutset, good_orders
from pgm.inference.search.structured_mean_field import lower_bound
from pgm.inference.search.subproblems import Subproblem, pass_work
from pgm.runtime.arrays import Ints
from pgm.runtime.budget import map_within

_LEAST_WORK, _GROWTH = 1e6, 3
_PASSES = 6
_SWEEPS = 8
_SEARCH_SHARE = 1 / 16  # A search has four blocks, so this is a quarter of the work.
_WORK_PER_CELL, _BYTES_PER_CELL = 6, 24
_LEAST_CELLS = 16


class LogPartitionBounds(NamedTuple):
    """Two numbers between which the log of the summed weight is sure to lie."""

    lower: float
    upper: float


def bound_log_partition(problem: Subproblem, work: float) -> LogPartitionBounds:
    """`upper` is −inf if no assignment has weight, and `lower` if none was found that has."""
    tables = problem.tables
    room = room_for(problem.tables)
    if (plan := cheap_plan(tables.structure, work / 2, room)) is not None:
        done = eliminate_logs(plan, tables)
        lower = upper = -np.inf if done is None else done.log_scale
    else:
        with compiling_for(work):
            orders = good_orders(problem, room)
        levels = [max(_LEAST_WORK, pass_work(tables))]
        while _GROWTH * levels[0] <= work:
            levels.insert(0, _GROWTH * levels[0])
        blocks = [
            partial(bound, tables, orders, level, room / 2)
            for level in levels
            for bound in (_lower, _upper)
        ]
        size = max(room / 2, block_size(tables))
        found = list(map_within(room, size, partial(_run, work), blocks, "Bounding log Z"))
        lower, upper = max(found[::2]), min(found[1::2])
    return LogPartitionBounds(lower - problem.rounding(lower), upper + problem.rounding(upper))


def _run(work: float, block: Callable[[], float]) -> float:
    with compiling_for(work):
        return block()


def _upper(tables: Tables, orders: list[Ints], work: float, room: float) -> float:
    """Tune the mini-buckets of whichever order starts with the tighter bound."""
    per_pass = work / (_PASSES * SUM_WORK)
    partitions = [coarsest(tables.structure, order, per_pass, room) for order in orders]
    if len(partitions) > 1:
        partitions.sort(key=lambda partition: MiniBuckets(tables, partition).bound_sum(0))
    return MiniBuckets(tables, partitions[0]).bound_sum(work)


def _lower(tables: Tables, orders: list[Ints], work: float, room: float) -> float:
    """Spread out from a good assignment, in whichever order needs the smaller cutset."""
    problem = Subproblem(tables)
    found = search(problem, _SEARCH_SHARE * work, seed=0)
    if found.log_weight == -np.inf:  # Any assignment will do, but zeros can hide them all.
        found = search(problem, work / 2, seed=1)
    if found.log_weight == -np.inf:
        return -np.inf
    affordable = min(work / (_SWEEPS * _WORK_PER_CELL), room / _BYTES_PER_CELL)
    most_cells = max(affordable / max(len(orders[0]), 1), _LEAST_CELLS)
    order = min(orders, key=lambda order: int(cutset(tables.structure, order, most_cells).sum()))
    return lower_bound(problem, found.states, order, most_cells, work / 2)
