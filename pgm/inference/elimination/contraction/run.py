"""One run of a schedule. Small steps go to the kernel together, and threads share a large one."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np

from pgm.inference.elimination.contraction.schedule import Schedule
from pgm.inference.elimination.contraction.steps import NO_POSITIVE_CELL, Workspace, run_steps
from pgm.inference.elimination.sum_product import ALL_ZERO, OUT_OF_RANGE
from pgm.runtime.arrays import Floats, Ints, log_of, log_sum_exp
from pgm.runtime.kernel import SLICE_WORK
from pgm.runtime.parallel import map_blocks, thread_count
from pgm.runtime.progress import Progress
from pgm.runtime.settings import current_settings, in_force

B = TypeVar("B")
R = TypeVar("R")

_WORK_WORTH_SHARING = 5e5


class OutOfRange(Exception):
    """A product could leave the range of floats, so the work must be done in logs."""


class Outcome(NamedTuple):
    """The outcome of a run, or of several together."""

    log_weight: float
    result: Floats
    """The logs of the kept variables' distribution."""
    posteriors: Floats
    """That of each given table's cells; empty unless the schedule goes backward."""


def map_on_threads(function: Callable[[B], R], blocks: Sequence[B]) -> list[R]:
    """Blocks that share this process's memory, and so are no work for the user's executor."""
    with in_force(current_settings()._replace(executor=None)):
        return list(map_blocks(function, blocks))


def new_workspace(schedule: Schedule) -> Workspace:
    """The memory for any number of runs, one after another."""
    tables = len(schedule.starts)
    return Workspace(
        schedule.sizes,
        schedule.scopes,
        schedule.widths,
        np.empty(schedule.cells),
        schedule.starts,
        np.zeros(tables, np.int64),
        np.zeros((tables, 2), np.int64),
    )


def run_schedule(
    schedule: Schedule, space: Workspace, values: Floats, in_logs: bool, progress: Progress
) -> Outcome | None:
    """Contract the given tables, whose cells lie end to end. None if the result is all zero."""
    nodes = len(schedule.widths)
    leaves, root = (nodes + 1) // 2, nodes - 1
    _store(space, slice(leaves), values)
    if not _run_range(schedule, space, range(leaves - 1), in_logs, progress):
        return None
    root_axes = space.scopes[root, : space.widths[root]]
    result = space.arena[space.starts[root] :][: space.sizes[root_axes].prod()]
    logs = result if in_logs else log_of(result)
    log_total = float(log_sum_exp(logs))
    if log_total == -np.inf:
        return None

    posteriors = np.empty(0)
    if len(schedule.steps) >= leaves:
        _store(space, slice(nodes + root, None), np.array([0.0 if in_logs else 1.0]))
        _run_range(schedule, space, range(leaves - 1, len(schedule.steps)), in_logs, progress)
        derivatives = space.arena[space.starts[nodes] :][: len(values)]
        if in_logs:
            posteriors = np.exp(values + derivatives - log_total)
        else:
            cells = np.diff(space.starts[:leaves], append=len(values))
            powers = np.repeat(space.powers[nodes : nodes + leaves] - space.powers[root], cells)
            posteriors = _scaled_product(values, derivatives, powers, result[0])
    return Outcome(log_total + math.log(2) * int(space.powers[root]), logs - log_total, posteriors)


def _store(space: Workspace, tables: slice, values: Floats) -> None:
    """Put in some tables that lie end to end, and note their extremes."""
    starts = space.starts[tables]
    bits = values.view(np.int64)
    space.arena[starts[0] : starts[0] + len(values)] = values
    positive = np.where(bits > 0, bits, NO_POSITIVE_CELL)
    space.extremes[tables, 0] = np.minimum.reduceat(positive, starts - starts[0])
    space.extremes[tables, 1] = np.maximum.reduceat(bits, starts - starts[0]).clip(0)


def _scaled_product(first: Floats, second: Floats, powers: Ints, divisor: float) -> Floats:
    """first × second × 2^powers / divisor, which is at most one however large its parts are."""
    a, power_a = np.frexp(first)
    b, power_b = np.frexp(second)
    c, power_c = np.frexp(divisor)
    product: Floats = np.ldexp(a * b / c, powers + power_a + power_b - power_c)
    return product


def _run_range(
    schedule: Schedule, space: Workspace, steps: range, in_logs: bool, progress: Progress
) -> bool:
    """False if a table turns out to be all zero."""
    for group in _groups(schedule.step_work, steps):
        work = float(schedule.step_work[group].sum())
        run = partial(run_steps.sized(4 * work), space, schedule.steps[group], in_logs)
        if schedule.step_work[group.start] < _WORK_WORTH_SHARING:
            status = run(1, 0)[0]
        else:
            parts = thread_count() * math.ceil(work / SLICE_WORK)
            statuses, least, greatest = zip(
                *map_on_threads(partial(run, parts), range(parts)), strict=True
            )
            status = statuses[0]
            space.extremes[schedule.steps[group.start, -1]] = min(least), max(greatest)
        if status == OUT_OF_RANGE:
            raise OutOfRange
        if status == ALL_ZERO:
            return False
        progress.advance(work)
    return True


def _groups(work: Floats, steps: range) -> Iterator[slice]:
    """Each large step alone, and the small ones between them in lots that soon return."""
    own = work[steps.start : steps.stop]
    is_large = own >= _WORK_WORTH_SHARING
    is_last = is_large | np.append(is_large[1:] | (np.diff(own.cumsum() // SLICE_WORK) > 0), True)
    start = steps.start
    for stop in (steps.start + 1 + np.flatnonzero(is_last)).tolist():
        yield slice(start, stop)
        start = stop
