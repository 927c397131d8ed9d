"""Full conditionals: for each variable, a product of tables, evaluated at many states at once.

A state is shaped (variable, lane), where a lane is one chain or one row. With lanes innermost, the
work of finding a table's axes is shared among them, and the arithmetic vectorises.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pgm.inference.factor_graph import Tables
from pgm.inference.log_tables import strides_of
from pgm.runtime.arrays import Floats, Ints
from pgm.runtime.kernel import helper, kernel
from pgm.runtime.ragged import Ragged

ChainStates = NDArray[np.int32]


class Conditionals(NamedTuple):
    """For each update, a variable and the tables whose product it is drawn from."""

    tables: Tables
    """Of log weights."""
    strides: Ints
    """Beside `tables.scopes`: how many cells one step along that axis is."""
    variables: Ints
    terms: Ragged
    """For each update, the numbers of its tables."""


def conditionals_of(tables: Tables, variables: Ints, terms: Ragged) -> Conditionals:
    """Draw each of these variables from its list of tables."""
    return Conditionals(tables, strides_of(tables), variables, terms)


def one_each(tables: Tables, variables: Ints, numbers: Ints) -> Conditionals:
    """Draw each of these variables from the one table with that number."""
    return conditionals_of(tables, variables, Ragged(np.arange(len(variables) + 1), numbers))


@helper
def locate(
    conditionals: Conditionals, table: int, variable: int, state: ChainStates, places: Ints
) -> int:
    """Find each lane's cell of a table with `variable` in its first state; return its stride."""
    tables, own_stride = conditionals.tables, 0
    for lane in range(len(places)):
        places[lane] = tables.value_starts[table]
    for axis in range(tables.scope_starts[table], tables.scope_starts[table + 1]):
        other, stride = tables.scopes[axis], conditionals.strides[axis]
        if other == variable:
            own_stride = stride
        else:
            row = state[other]
            for lane in range(len(places)):
                places[lane] += stride * row[lane]
    return own_stride


@helper
def weigh_states(
    conditionals: Conditionals, update: int, state: ChainStates, places: Ints, logs: Floats
) -> None:
    """The log weight of each state of the update's variable, into `logs[state, lane]`."""
    variable = conditionals.variables[update]
    terms, values = conditionals.terms, conditionals.tables.values
    size = conditionals.tables.sizes[variable]
    for s in range(size):
        for lane in range(len(places)):
            logs[s, lane] = 0.0
    for slot in range(terms.starts[update], terms.starts[update + 1]):
        stride = locate(conditionals, terms.items[slot], variable, state, places)
        for s in range(size):
            row = logs[s]
            for lane in range(len(places)):
                row[lane] += values[np.uint64(places[lane] + s * stride)]


@helper
def to_thresholds(logs: Floats, lane: int, size: int, beta: float) -> None:
    """Turn a lane's log weights, times `beta`, into cumulative probabilities, all but the last.

    A state of weight zero gets an interval of exactly no width, so it is never drawn.
    """
    if size == 2:
        logs[0, lane] = 1 / (1 + np.exp(beta * (logs[1, lane] - logs[0, lane])))
        return
    top, total = logs[0, lane], 0.0
    for s in range(1, size):
        top = max(top, logs[s, lane])
    for s in range(size):
        total += math.exp(beta * (logs[s, lane] - top))
        logs[s, lane] = total
    for s in range(size - 1):
        logs[s, lane] /= total


@kernel
def log_weights(conditionals: Conditionals, state: ChainStates) -> Floats:
    """For each lane, the log of the product of all the tables."""
    places = np.empty(state.shape[1], np.int64)
    totals = np.zeros(state.shape[1])
    for table in range(len(conditionals.tables.scope_starts) - 1):
        locate(conditionals, table, len(state), state, places)  # No variable has that number.
        for lane in range(len(places)):
            totals[lane] += conditionals.tables.values[np.uint64(places[lane])]
    return totals
