"""Rows that each have a machine of their own, over the units that they store.

All the machines share their weights (Salakhutdinov, Mnih and Hinton, 2007), so a row costs in
proportion to its ratings. The units are categorical with the same number of states. Rows come as a
`csr_array` of the positions of those states.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from pgm.rbm.engine.elementwise import sigmoid_of, softplus_sum
from pgm.rbm.engine.kinds import softmax, softplus
from pgm.rbm.engine.layers import Layers
from pgm.rbm.engine.split_sums import softplus_sums
from pgm.runtime.arrays import Array, Floats, Ints, log_sum_exp
from pgm.runtime.kernel import helper, kernel, reordering
from pgm.runtime.parallel import spans

_CELLS_AT_A_TIME = 2**17
_HALF = np.float32(0.5)


class Tables(NamedTuple):
    """The parameters with the units' states on an axis of their own, or a gradient in that form."""

    weights: Array
    """Shaped (unit, state, hidden)."""
    visible_bias: Array
    hidden_bias: Array

    @staticmethod
    def of(layers: Layers) -> Tables:
        """The same numbers as the layers have."""
        shape = layers.kinds.categorical[0].T.shape
        weights = layers.weights.reshape(*shape, -1)
        bias = layers.visible_bias.reshape(shape)
        return Tables(weights, bias, layers.hidden_bias)


def one_hot(rows: Any, states: int) -> Any:
    """The rows with a column for each state of each unit."""
    from scipy.sparse import csr_array

    columns = rows.indices * np.int64(states) + rows.data
    ones = np.ones(len(columns), np.float32)
    return csr_array((ones, columns, rows.indptr), (rows.shape[0], rows.shape[1] * states))


def hidden_fields(tables: Tables, rows: Any) -> Array:
    """The field of each hidden unit, for each row."""
    weights = tables.weights.reshape(-1, len(tables.hidden_bias))
    return np.asarray(one_hot(rows, tables.weights.shape[1]) @ weights + tables.hidden_bias)


def owners(rows: Any) -> Ints:
    """For each stored cell, its row."""
    return np.arange(rows.shape[0]).repeat(np.diff(rows.indptr))


def next_rating(tables: Tables, fields: Floats, units: Ints | slice) -> Floats:
    """P(state | row) in the machine of the row and one more unit, shaped (row, unit, state)."""
    weights, bias = tables.weights[units], tables.visible_bias[units]
    sums = softplus_sums(fields, weights.reshape(bias.size, -1))
    return softmax(sums.reshape(len(fields), *bias.shape) + bias)


def conditional_logs(tables: Tables, rows: Any, context: Any = None) -> Floats:
    """For each stored cell, log p(its state | the rest of its row, or else that of `context`)."""
    fields = hidden_fields(tables, rows if context is None else context)
    row_of, logs = owners(rows), np.empty(rows.nnz)
    for part in spans(rows.nnz, _CELLS_AT_A_TIME // tables.weights[0].size + 1):
        units, states = rows.indices[part], rows.data[part]
        others = fields[row_of[part]] - tables.weights[units, states] * (context is None)
        by_state = softplus(others[:, None] + tables.weights[units]).sum(axis=2)
        by_state += tables.visible_bias[units]
        logs[part] = by_state[np.arange(len(states)), states] - log_sum_exp(by_state, axis=1)
    return logs


@kernel
def add_gradient(
    tables: Tables, fields: Array, starts: Array, units: Array, states: Array, gradient: Tables
) -> None:
    """Add the gradient of the sum of `conditional_logs`, with the hidden units centred on ½.

    A rating's term moves its own unit's weights, and through the hidden fields those of every other
    rating in the row. The second part is gathered in `by_field`, and handed out once.
    """
    count, hidden = tables.weights.shape[1:]
    by_field = np.empty(hidden, np.float32)
    room = np.empty(hidden, np.float32)
    options = np.empty((count, hidden), np.float32)
    misses = np.empty(count)
    for row in range(len(fields)):
        by_field[:] = 0
        for at in range(starts[row], starts[row + 1]):
            unit, state = units[at], states[at]
            _weigh_states(tables, fields[row], unit, state, options, room, misses)
            for k in range(count):
                gradient.visible_bias[unit, k] += misses[k]
                _share_out(np.float32(misses[k]), options[k], room)
                _add(gradient.weights[unit, k], room, 1)
                _add(gradient.weights[unit, state], room, -1)
                _add(by_field, room, 1)
        for at in range(starts[row], starts[row + 1]):
            _add(gradient.weights[units[at], states[at]], by_field, 1)
        _add(gradient.hidden_bias, by_field, 1)


@helper
def _weigh_states(
    tables: Tables, fields: Array, unit: int, state: int, options: Array, room: Array, misses: Array
) -> None:
    """Fill in the hidden fields with the unit in each state, and each state's 0 or 1 less its P."""
    weights, top, total = tables.weights[unit], -np.inf, 0.0
    for k in range(len(weights)):
        for j in range(len(fields)):
            options[k, j] = fields[j] - weights[state, j] + weights[k, j]
        misses[k] = tables.visible_bias[unit, k] + softplus_sum(options[k], room)
        top = max(top, misses[k])
    for k in range(len(weights)):
        misses[k] = np.exp(misses[k] - top)
        total += misses[k]
    for k in range(len(weights)):
        misses[k] = (k == state) - misses[k] / total


@helper
@reordering
def _share_out(miss: np.float32, fields: Array, terms: Array) -> None:
    for j in range(len(fields)):
        terms[j] = miss * (sigmoid_of(fields[j]) - _HALF)


@helper
def _add(total: Array, terms: Array, sign: int) -> None:
    for j in range(len(total)):
        total[j] += np.float32(sign) * terms[j]
