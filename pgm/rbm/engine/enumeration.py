"""Exact sums over two layers, by enumerating every state of the smaller one.

Given a state of one layer the other is a product of independent units, and its weight sums in
closed form. So 25 hidden units cost 2²⁵ terms however many visible units there are.

An enumerated state is split into a high and a low half, so each field is x[high] + y[low], which
`split_sums` adds up quickly.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import TypeVar

import numpy as np

from pgm.rbm.engine.kinds import JointStates, Kinds, sigmoid, softmax
from pgm.rbm.engine.layers import Layers, visible_means
from pgm.rbm.engine.split_sums import peak_sums, softmax_sums, softplus_sums
from pgm.runtime.arrays import Flags, Floats, Ints, log_sum_exp
from pgm.runtime.budget import map_within
from pgm.runtime.errors import Advice, TooLarge
from pgm.runtime.parallel import spans
from pgm.runtime.settings import current_settings

R = TypeVar("R")

MOST_ENUMERATED = 25
"""The most binary units in a layer whose states are enumerated."""

_MOST_LOWS = 2**10
_STATES_IN_A_BLOCK = 2**18
_COLUMNS_AT_A_TIME = 1024
_CELLS_AT_A_TIME = 2**16
_BYTES_PER_BLOCK = 2**25


def state_bits(kinds: Kinds, width: int) -> float:
    """log₂ of the number of a layer's joint states, which is infinite with Gaussian units."""
    if len(kinds.gaussian):
        return math.inf
    groups = kinds.categorical
    return width + sum(group.shape[1] * math.log2(len(group)) - group.size for group in groups)


def can_enumerate(layers: Layers) -> bool:
    """Whether a discrete layer is small enough."""
    return _hidden_bits(smaller_hidden(layers)) <= MOST_ENUMERATED


def enumeration_work(layers: Layers) -> float:
    """The number of terms in log Z, or infinity if it cannot be summed."""
    smaller = smaller_hidden(layers)
    if not can_enumerate(layers):
        return math.inf
    return float(2 ** _hidden_bits(smaller) * len(smaller.visible_bias))


def smaller_hidden(layers: Layers) -> Layers:
    """The layers, swapped if the visible one has fewer states."""
    visible_bits = state_bits(layers.kinds, len(layers.visible_bias))
    return layers.swapped() if visible_bits < _hidden_bits(layers) else layers


def _hidden_bits(layers: Layers) -> float:
    return state_bits(layers.hidden_kinds, len(layers.hidden_bias))


def hidden_states(layers: Layers) -> JointStates:
    """The numbering of the hidden layer's states."""
    return JointStates(layers.hidden_kinds, len(layers.hidden_bias))


def log_partition(layers: Layers) -> float:
    """The log of the summed weight of all joint states."""
    return float(log_sum_exp(np.array(list(over_blocks(_block_sum, smaller_hidden(layers))))))


def over_blocks(function: Callable[[Layers, slice], R], layers: Layers) -> Iterator[R]:
    """The function's result for each run of the numbers of hidden states."""
    room = current_settings().memory_limit
    task = partial(function, layers)
    return map_within(room, _BYTES_PER_BLOCK, task, _blocks(layers), "Summing")


def require_enumerable(layers: Layers) -> None:
    """Raise `TooLarge` if the hidden layer has too many states."""
    if (bits := _hidden_bits(layers)) > MOST_ENUMERATED:
        found = "has" if layers.hidden_kinds.are_binary else "has as many states as"
        raise TooLarge(
            f"an exact answer needs a binary layer of at most {MOST_ENUMERATED} unobserved units, "
            f"and the smallest here {found} {math.ceil(bits):,}",
            Advice("estimate log Z", "estimate_log_partition"),
            Advice("estimate an RBM's likelihoods", "estimate_log_likelihood", rows=...),
            Advice("run chains", "estimate_missing", rows=...),
        )


def _blocks(layers: Layers) -> list[slice]:
    require_enumerable(layers)
    states = hidden_states(layers)
    lows, _ = _low_half(states)
    return spans(states.count, lows * (_STATES_IN_A_BLOCK // lows))


def _low_half(states: JointStates) -> tuple[int, int]:
    """The number of joint states of the last few units, and the first of their columns."""
    count = 1
    first = states.width
    most = min(_MOST_LOWS, math.sqrt(2 * states.count))
    for size, column in zip(states.sizes[::-1].tolist(), states.firsts[::-1].tolist(), strict=True):
        if count * size > most:
            break
        count, first = count * size, column
    return count, first


def _block_sum(layers: Layers, block: slice) -> float:
    return float(log_sum_exp(hidden_log_weights(layers, block)))


def hidden_log_weights(layers: Layers, block: slice, maximised: Flags | None = None) -> Floats:
    """The log weight of each hidden state of a block, with the visible layer summed out.

    Binary visible units that are `maximised` take their heavier state instead.
    """
    weights, visible_bias, hidden_bias, kinds, _ = layers
    states = hidden_states(layers)
    count, split = _low_half(states)
    highs = states.rows(np.arange(block.start, block.stop, count))[:, :split]
    lows = states.rows(np.arange(count))[:, split:]

    def halves(columns: Ints) -> Iterator[tuple[Floats, Floats]]:
        """x and y for a few of the units at a time. The last axis is the unit."""
        step = max(_COLUMNS_AT_A_TIME * columns.shape[-1] // max(columns.size, 1), 1)
        for part in spans(columns.shape[-1], step):
            picked = columns[..., part].ravel()
            x = highs @ weights[picked, :split].T + visible_bias[picked]
            y, shape = lows @ weights[picked, split:].T, columns[..., part].shape
            yield x.reshape(-1, *shape), y.reshape(-1, *shape)

    logs = (highs @ hidden_bias[:split])[:, None] + lows @ hidden_bias[split:]
    summed = kinds.binary(len(weights))
    if maximised is not None:
        summed &= ~maximised
        for x, y in halves(np.flatnonzero(maximised)):
            logs += peak_sums(x, y)
    for x, y in halves(np.flatnonzero(summed)):
        logs += softplus_sums(x, y)
    for x, y in halves(kinds.gaussian):
        own = Kinds(np.arange(x.shape[1])).summed_out(x).sum(axis=1)
        logs += x @ y.T + own[:, None] + np.square(y).sum(axis=1) / 2
    for group in kinds.categorical:
        for x, y in halves(group):
            logs += softmax_sums(x, y)
    return np.asarray(logs.ravel())


def marginals(layers: Layers) -> tuple[Floats, Floats]:
    """For the visible layer and the hidden one, two rows: P(off), and each column's mean.

    The first means something only for binary units, where it has the digits that 1 − P(on) lacks.
    """
    turned = smaller_hidden(layers)
    by_block = list(over_blocks(_block_means, turned))
    logs, by_visible, by_hidden = map(np.array, zip(*by_block, strict=True))
    visible = np.tensordot(softmax(logs), by_visible, 1)
    hidden = np.tensordot(softmax(logs), by_hidden, 1)
    return (visible, hidden) if turned is layers else (hidden, visible)


def _block_means(layers: Layers, block: slice) -> tuple[Floats, Floats, Floats]:
    """A block's log weight, and within it both layers' `marginals`."""
    logs = hidden_log_weights(layers, block)
    numbering = hidden_states(layers)
    probabilities = softmax(logs)
    visible_count, hidden_count = layers.weights.shape
    visible = np.zeros((2, visible_count))
    hidden = np.zeros((2, hidden_count))
    for part in spans(len(logs), _CELLS_AT_A_TIME // (visible_count + 1) + 1):
        states = numbering.rows(block.start + np.arange(part.start, part.stop))
        fields, shares = states @ layers.weights.T + layers.visible_bias, probabilities[part]
        visible += [shares @ sigmoid(-fields), shares @ layers.kinds.means(fields)]
        hidden += [shares @ (1 - states), shares @ states]
    return log_sum_exp(logs), visible, hidden


def draw_exactly(layers: Layers, count: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Independent draws of both layers: a block, a state in it, then the other layer."""
    smaller = smaller_hidden(layers)
    blocks = _blocks(smaller)
    logs = np.array(list(over_blocks(_block_sum, smaller)))
    picks = rng.choice(len(blocks), count, p=softmax(logs))
    numbers = np.zeros(count, np.int64)
    for pick in np.unique(picks):
        probabilities = softmax(hidden_log_weights(smaller, blocks[pick]))
        rows = picks == pick
        numbers[rows] = blocks[pick].start + rng.choice(
            len(probabilities), rows.sum(), p=probabilities
        )
    states = hidden_states(smaller).rows(numbers)
    other = smaller.kinds.draw(visible_means(smaller, states), rng)
    return (other, states) if smaller is layers else (states, other)
