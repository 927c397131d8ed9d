"""Cutset conditioning: one schedule, run for each joint state of the cutset.

Each run gives a weight and the posteriors given its state. The answers are their mean, weighted.
Blocks of states depend on the plan alone, so the digits do not depend on where the blocks run.
"""

import math
from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

import numpy as np

from pgm.inference.elimination.contraction.planner import ContractionPlan
from pgm.inference.elimination.contraction.run import Outcome, new_workspace, run_schedule
from pgm.inference.elimination.contraction.schedule import Schedule, make_schedule
from pgm.inference.factor_graph import Tables
from pgm.inference.log_tables import owners, strides_of
from pgm.runtime.arrays import Floats, Ints
from pgm.runtime.parallel import map_blocks, spans
from pgm.runtime.progress import Progress
from pgm.runtime.settings import current_settings

_MOST_BLOCKS = 1024
_LABEL = "Exact inference"


class _Slicing(NamedTuple):
    """Which cells of the tables agree with a state of the cutset."""

    sizes: Ints
    strides: Ints
    """Shaped (cutset variable, table); 0 where the table lacks the variable."""
    first_cells: Ints
    """Those that agree with the first joint state."""
    table_of: Ints

    def cells(self, joint_state: int) -> Ints:
        """The cells that agree with this joint state."""
        states = np.array(np.unravel_index(joint_state, self.sizes), np.int64)
        cells: Ints = self.first_cells + (states @ self.strides)[self.table_of]
        return cells


def contract(plan: ContractionPlan, tables: Tables, kept: Ints, in_logs: bool) -> Outcome | None:
    """Run a plan on weights, or on their logs. None if the result is all zero."""
    schedule = make_schedule(plan.tree, kept, plan.backward)
    run = partial(_run_states, schedule, _slicing(tables, plan.cutset), tables.values, in_logs)
    blocks = spans(plan.runs, math.ceil(plan.runs / _MOST_BLOCKS))
    if plan.cutset and current_settings().executor is not None:
        return _together(map_blocks(partial(run, None), blocks, _LABEL))
    # One run may take all of the memory, so the threads share its steps instead.
    with Progress(_LABEL, plan.runs * schedule.step_work.sum()) as progress:
        return _together(map(partial(run, progress), blocks))


def _slicing(tables: Tables, cutset: tuple[int, ...]) -> _Slicing:
    numbers = np.arange(len(tables.scope_starts) - 1)
    cells = np.arange(len(tables.values))
    table_of = numbers.repeat(np.diff(tables.value_starts))
    strides = np.zeros((len(cutset), len(numbers)), np.int64)
    for own, variable in zip(strides, cutset, strict=True):
        is_its_axis = tables.scopes == variable
        own[owners(tables)[is_its_axis]] = strides_of(tables)[is_its_axis]
        states = (cells - tables.value_starts[table_of]) // own.clip(1)[table_of]
        agrees = (own[table_of] == 0) | (states % tables.sizes[variable] == 0)
        cells, table_of = cells[agrees], table_of[agrees]
    return _Slicing(tables.sizes[list(cutset)], strides, cells, table_of)


def _run_states(
    schedule: Schedule,
    slicing: _Slicing,
    values: Floats,
    in_logs: bool,
    progress: Progress | None,
    block: slice,
) -> Outcome | None:
    space = new_workspace(schedule)
    unseen = Progress(_LABEL, None)

    def run(joint_state: int) -> Outcome | None:
        cells = slicing.cells(joint_state)
        outcome = run_schedule(schedule, space, values[cells], in_logs, progress or unseen)
        if outcome is None or not len(outcome.posteriors):
            return outcome
        posteriors = np.zeros(len(values))
        posteriors[cells] = outcome.posteriors
        return outcome._replace(posteriors=posteriors)

    return _together(map(run, range(block.start, block.stop)))


def _together(outcomes: Iterable[Outcome | None]) -> Outcome | None:
    total = None
    for outcome in filter(None, outcomes):
        total = outcome if total is None else _mixed(total, outcome)
    return total


def _mixed(first: Outcome, second: Outcome) -> Outcome:
    gap = second.log_weight - first.log_weight
    log_first = -float(np.logaddexp(0, gap))
    log_second = -float(np.logaddexp(0, -gap))
    return Outcome(
        float(np.logaddexp(first.log_weight, second.log_weight)),
        np.logaddexp(log_first + first.result, log_second + second.result),
        math.exp(log_first) * first.posteriors + math.exp(log_second) * second.posteriors,
    )
