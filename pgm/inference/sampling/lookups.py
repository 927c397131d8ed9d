"""Conditional distributions worked out once, so that an update is an index and a comparison.

The other variables of an update's tables are its context. A spin on a grid has a context of four
neighbours, so sixteen numbers replace every product and exponential that its updates would need.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from pgm.inference.log_tables import working_memory
from pgm.inference.sampling.conditionals import Conditionals, to_thresholds, weigh_states
from pgm.runtime.arrays import Ints, starts_of
from pgm.runtime.kernel import kernel
from pgm.runtime.ragged import Ragged
from pgm.runtime.settings import current_settings

_MOST_CELLS = 2**24  # of all updates together
_ROWS_AT_A_TIME = 16


class Lookups(NamedTuple):
    """For each update that has them, cumulative probabilities shaped (*context, states − 1)."""

    contexts: Ragged
    strides: Ints
    """Beside `contexts.items`."""
    starts: Ints
    """Update u has `thresholds[starts[u]:starts[u + 1]]`, which may be nothing."""
    thresholds: Ints
    """In units of 2^−53, so that random bits are compared with them as they come."""


def tabulate(conditionals: Conditionals, most_rows: float, widest: int) -> Lookups:
    """Look-ups for the updates whose contexts have at most `most_rows` joint states.

    If there is no room for them all, the smallest come first.
    """
    tables, _, variables, terms = conditionals
    axes = int(np.diff(tables.scope_starts)[terms.items].sum())
    find = _find_contexts.sized(2 * axes)
    contexts, strides, rows = find(conditionals, axes, float(min(most_rows, _MOST_CELLS)))
    cells = rows * (tables.sizes[variables] - 1)
    smallest_first = np.argsort(cells, kind="stable")
    limit = current_settings().memory_limit
    room = min(_MOST_CELLS, limit / 32, (limit - working_memory(tables)) / 16)
    cells[smallest_first[np.cumsum(cells[smallest_first]) > room]] = 0
    starts = starts_of(cells)
    lookups = Lookups(contexts, strides, starts, np.empty(starts[-1], np.int64))
    if starts[-1]:
        _fill.sized(8 * (cells @ (np.diff(terms.starts) + 2)))(conditionals, lookups, widest)
    return lookups


@kernel
def _find_contexts(
    conditionals: Conditionals, axes: int, most_rows: float
) -> tuple[Ragged, Ints, Ints]:
    """Each update's context, its strides and its number of joint states: none past `most_rows`."""
    tables, _, variables, terms = conditionals
    starts = np.zeros(len(variables) + 1, np.int64)
    members = np.empty(axes, np.int64)
    strides = np.empty(axes, np.int64)
    rows = np.ones(len(variables), np.int64)
    last_met_in = np.full(len(tables.sizes), -1, np.int64)
    for update in range(len(variables)):
        filled = starts[update]
        last_met_in[variables[update]] = update
        for table in terms.items[terms.starts[update] : terms.starts[update + 1]]:
            for other in tables.scopes[tables.scope_starts[table] : tables.scope_starts[table + 1]]:
                if last_met_in[other] != update and rows[update] <= most_rows:
                    last_met_in[other] = update
                    members[filled] = other
                    strides[filled] = rows[update] * (tables.sizes[variables[update]] - 1)
                    rows[update] *= tables.sizes[other]
                    filled += 1
        if rows[update] > most_rows:
            rows[update], filled = 0, starts[update]
        starts[update + 1] = filled
    return Ragged(starts, members), strides, rows


@kernel
def _fill(conditionals: Conditionals, lookups: Lookups, widest: int) -> None:
    """Fill in the thresholds, with a joint state of the context in each lane."""
    sizes, contexts = conditionals.tables.sizes, lookups.contexts
    state = np.zeros((len(sizes), _ROWS_AT_A_TIME), np.int32)
    places = np.empty(_ROWS_AT_A_TIME, np.int64)
    logs = np.empty((widest, _ROWS_AT_A_TIME))
    for update in range(len(conditionals.variables)):
        width = sizes[conditionals.variables[update]] - 1
        start, cells = lookups.starts[update], lookups.starts[update + 1] - lookups.starts[update]
        for first in range(0, cells, max(width, 1) * _ROWS_AT_A_TIME):
            lanes = min(_ROWS_AT_A_TIME, (cells - first) // width)
            for slot in range(contexts.starts[update], contexts.starts[update + 1]):
                other, stride = contexts.items[slot], lookups.strides[slot]
                for lane in range(lanes):
                    state[other, lane] = (first + lane * width) // stride % sizes[other]
            weigh_states(conditionals, update, state, places[:lanes], logs)
            for lane in range(lanes):
                to_thresholds(logs, lane, width + 1, 1.0)
                for s in range(width):
                    share = logs[s, lane] if logs[s, lane] < 1 else 1.0  # It may be NaN.
                    lookups.thresholds[start + first + lane * width + s] = np.ceil(share * 2.0**53)
