"""Running a plan over tables: the fast form of `potentials.eliminate_potentials`.

This module sets aside the memory and drives the kernels of `sum_product`, which do the arithmetic.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pgm.inference.elimination import sum_product
from pgm.inference.elimination.bucket_tree import BucketTree, message_of
from pgm.inference.elimination.planner import EliminationPlan
from pgm.inference.elimination.product import Tile, new_tile
from pgm.inference.factor_graph import Tables
from pgm.runtime.arrays import Floats, Ints, log_of
from pgm.runtime.errors import Advice, TooLarge
from pgm.runtime.kernel import SLICE_WORK
from pgm.runtime.memory import format_count, require_memory
from pgm.runtime.progress import Progress
from pgm.runtime.settings import current_settings

_MOST_LOG = 1e9  # Sums of logs this large are still good to 1e-7.


class Eliminated(NamedTuple):
    """A finished forward pass."""

    buckets: BucketTree
    run: sum_product.Run
    in_logs: bool
    log_scale: float
    """The true result is `result` times exp of this."""

    @property
    def result(self) -> Floats:
        """The flat table over the kept variables, or its logs; a one if there are none."""
        start = self.run.starts[-1]
        return self.run.arena[start : start + int(self.buckets.cells[-1])]


def eliminate(
    plan: EliminationPlan,
    tables: Tables,
    in_logs: bool,
    keep_messages: bool = False,
    beside: float = 0,
) -> Eliminated | None:
    """Run a plan on weights, or on their logs. None if the result is all zero.

    `beside` is the bytes that the caller will need while it holds the result.
    """
    if (size := plan.memory(keep_messages) + beside) > current_settings().memory_limit:
        what = f"exact inference, whose largest table has {format_count(plan.costs.largest)} cells,"
        require_memory(size, what, *plan.advice)
    values = tables.values
    run = new_run(plan, tables, keep_messages)
    tile = _new_tile(plan)
    forward = sum_product.forward.sized(_work(plan))

    def work_until(limit: int) -> int:
        return forward(plan.buckets, run, tile, in_logs, plan.operators, limit)

    status = _drive(plan, run, work_until)
    if status == sum_product.OUT_OF_RANGE:
        in_logs, run.cursor[:] = True, 0
        run.arena[: len(values)] = log_of(values)
        status = _drive(plan, run, work_until)
    if status == sum_product.ALL_ZERO:
        return None
    log_scale = float(np.add.reduce(run.shifts))
    require_precision(log_scale)
    return Eliminated(plan.buckets, run, in_logs, log_scale)


def require_precision(log_scale: float) -> None:
    """Raise `TooLarge` if the log of a total weight is too large to be trusted."""
    if not abs(log_scale) < _MOST_LOG:
        raise TooLarge(
            f"the factors and evidence conflict by an energy of {abs(log_scale):.3g}. Past "
            f"{_MOST_LOG:.0e}, rounding would swamp the answer",
            Advice("use smaller energies"),
        )


def find_posteriors(
    plan: EliminationPlan, done: Eliminated, state_starts: Ints, of_tables: bool = False
) -> sum_product.Posteriors:
    """From a run that kept its messages: each variable's marginal, and each table's if asked."""
    tables = np.zeros(int(plan.costs.given) if of_tables else 0)
    if of_tables:  # No bucket multiplies by a constant, whose one cell is certain.
        given = message_of(plan.buckets, 0)
        is_constant = np.diff(plan.buckets.scope_starts[: given + 1]) == 0
        tables[done.run.starts[:given][is_constant]] = 1
    found = sum_product.Posteriors(
        np.empty(int(plan.costs.stack)), np.zeros(state_starts[-1]), state_starts, tables
    )
    run = done.run._replace(cursor=np.zeros(3, np.int64))
    backward = sum_product.backward.sized(_work(plan))
    tile = _new_tile(plan)
    _drive(plan, run, lambda limit: backward(plan.buckets, run, tile, done.in_logs, found, limit))
    return found


def _work(plan: EliminationPlan) -> float:
    return 2 * plan.costs.work + 60 * len(plan.buckets.bucket_of)


def _new_tile(plan: EliminationPlan) -> Tile:
    return new_tile.sized(30 * len(plan.buckets.variables))(plan.buckets)


def new_run(plan: EliminationPlan, tables: Tables, keep_messages: bool) -> sum_product.Run:
    """The memory for a plan, with the tables in it."""
    buckets, costs, given = plan.buckets, plan.costs, len(tables.values)
    arena = np.empty(given + int(costs.total if keep_messages else costs.stack))
    arena[:given] = tables.values
    places = buckets.cells.cumsum() - buckets.cells if keep_messages else buckets.stack_starts
    starts = np.concatenate([tables.value_starts[:-1], places.astype(np.int64) + given])
    count = len(starts)
    return sum_product.Run(
        arena,
        arena.view(np.int64),
        starts,
        np.empty(count),
        np.empty((count, 2), np.int64),
        np.zeros(3, np.int64),
    )


def _drive(plan: EliminationPlan, run: sum_product.Run, work_until: Callable[[int], int]) -> int:
    """Call a pass in slices, so that Ctrl-C is heard and progress shown."""
    status = work_until(SLICE_WORK)
    if status == sum_product.PAUSED:
        with Progress("Exact inference", plan.costs.work) as progress:
            while status == sum_product.PAUSED:
                progress.advance(SLICE_WORK)
                status = work_until(int(run.cursor[sum_product.WORK_DONE]) + SLICE_WORK)
    return status
