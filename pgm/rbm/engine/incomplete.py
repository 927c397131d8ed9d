"""The means of the unobserved units, given a visible row with missing values (NaN).

They are exact if the hidden layer or the row's missing units can be enumerated. Rows share the
work where they can: all of them over a small hidden layer, and those that miss the same few units
over the states of these.
"""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from pgm.rbm.engine.block_gibbs import BlockGibbs, Clamp
from pgm.rbm.engine.enumeration import MOST_ENUMERATED, hidden_states, log_partition, marginals
from pgm.rbm.engine.kinds import JointStates, sigmoid, softmax
from pgm.rbm.engine.layers import Layers, clamp
from pgm.rbm.engine.split_sums import softplus_sums
from pgm.runtime.arrays import Flags, Floats, Ints
from pgm.runtime.parallel import spans

_SHARED_BITS = 12  # Rows share the states of at most this many binary units.
_CELLS_AT_A_TIME = 2**18
_STUCK = 0.8  # Chains whose early and late means correlate this much have not mixed.


def exact_work(layers: Layers, rows: Floats) -> Floats:
    """For each row, the number of terms in `exact_means`, or infinity if that would refuse it."""
    missing = np.isnan(rows)
    hidden = len(layers.hidden_bias)
    bits = np.minimum(_missing_bits(layers, missing), hidden)
    others = np.where(bits < hidden, hidden, missing.sum(axis=1))
    return np.where(bits <= MOST_ENUMERATED, others * 2 ** np.minimum(bits, 99), math.inf)


def exact_means(layers: Layers, rows: Floats, of_hidden: bool = False) -> Floats:
    """The rows with their missing values at their means, or else the hidden units' means."""
    missing = np.isnan(rows)
    hidden = len(layers.hidden_bias)
    bits = _missing_bits(layers, missing)
    means = np.empty((len(rows), hidden if of_hidden else rows.shape[1]))
    few = bits <= (_SHARED_BITS if hidden > _SHARED_BITS else hidden // 2)
    for alike in _by_pattern(missing, np.flatnonzero(few)):
        for part in _pieces(alike, 2 ** bits[alike[0]]):
            means[part] = _over_missing(layers, rows[part], of_hidden)
    if hidden <= _SHARED_BITS:
        if len(rest := np.flatnonzero(~few)):
            means[rest] = _over_hidden(layers, rows[rest], of_hidden)
        return means
    for row in np.flatnonzero(~few):
        clamped = clamp(layers, np.append(rows[row], np.full(hidden, np.nan)))
        both = clamped.completed(*marginals(clamped.layers))[1]
        means[row] = both[-hidden:] if of_hidden else both[:-hidden]
    return means


def state_probabilities(layers: Layers, rows: Floats, columns: Ints) -> Floats:
    """For each row, the distribution of the discrete unit with these columns, which it misses."""
    hidden = len(layers.hidden_bias)
    states = np.eye(len(columns))
    if is_binary := layers.kinds.binary(rows.shape[1])[columns[0]]:
        states = np.array([[0.0], [1.0]])
    bits = _missing_bits(layers, np.isnan(rows))
    probabilities = np.empty((len(rows), len(states)))
    shared = np.minimum(bits, hidden) <= _SHARED_BITS
    means = exact_means(layers, rows[shared])[:, columns]
    probabilities[shared] = np.hstack([1 - means, means]) if is_binary else means
    for row in np.flatnonzero(~shared):  # A few sums are quicker than all the marginals.
        values = np.append(rows[row], np.full(hidden, np.nan))
        logs = []
        for values[columns] in states:
            clamped = clamp(layers, values)
            logs.append(clamped.log_offset + log_partition(clamped.layers))
        probabilities[row] = softmax(np.array(logs))
    return probabilities


def _missing_bits(layers: Layers, missing: Flags) -> Floats:
    """For each row, `state_bits` of its missing units."""
    kinds = layers.kinds
    bits = np.ones(missing.shape[1])
    for group in kinds.categorical:
        bits[group] = math.log2(len(group)) / len(group)
    return np.where(missing[:, kinds.gaussian].any(axis=1), math.inf, (missing @ bits).round(9))


def _by_pattern(missing: Flags, rows: Ints) -> list[Ints]:
    """These rows, in groups that miss the same columns."""
    groups: dict[bytes, list[int]] = {}
    for row, pattern in zip(rows.tolist(), np.packbits(missing[rows], axis=1), strict=True):
        groups.setdefault(pattern.tobytes(), []).append(row)
    return [np.array(group) for group in groups.values()]


def _pieces(rows: Ints, cells_per_row: float) -> list[Ints]:
    return [rows[part] for part in spans(len(rows), int(_CELLS_AT_A_TIME // cells_per_row) + 1)]


def _over_missing(layers: Layers, rows: Floats, of_hidden: bool) -> Floats:
    """Weigh each way to complete the rows by its free energy. They all miss the same columns."""
    missing = np.isnan(rows[0])
    states = JointStates(layers.kinds.among(missing), int(missing.sum())).all()
    filled = np.where(missing, 0, rows)
    fields, changes = filled @ layers.weights + layers.hidden_bias, states @ layers.weights[missing]
    probabilities = softmax(softplus_sums(fields, changes) + states @ layers.visible_bias[missing])
    if of_hidden:
        terms = zip(probabilities.T[:, :, None], changes, strict=True)
        return np.asarray(sum(share * sigmoid(fields + change) for share, change in terms))
    filled[:, missing] = probabilities @ states
    return filled


def _over_hidden(layers: Layers, rows: Floats, of_hidden: bool) -> Floats:
    """Weigh each hidden state, with the missing units summed out."""
    states = hidden_states(layers).all()
    missing = np.isnan(rows)
    logs = np.where(missing, 0, rows) @ layers.weights @ states.T + states @ layers.hidden_bias
    parts = spans(len(states), _CELLS_AT_A_TIME // rows.shape[1] + 1)

    def fields(part: slice) -> Floats:
        return np.asarray(states[part] @ layers.weights.T + layers.visible_bias)

    for part in parts:
        logs[:, part] += missing @ layers.kinds.summed_out(fields(part)).T
    probabilities = softmax(logs)
    if of_hidden:
        return np.asarray(probabilities @ states)
    means = sum(probabilities[:, part] @ layers.kinds.means(fields(part)) for part in parts)
    return np.where(missing, means, rows)


def shared_states(layers: Layers) -> int:
    """How many numbers `exact_means` holds for each row."""
    return int(2 ** len(layers.hidden_bias)) if len(layers.hidden_bias) <= _SHARED_BITS else 0


def sampled_means(
    gibbs: BlockGibbs, rows: Floats, chains: int, steps: int, readout: Callable[[Floats], Floats]
) -> tuple[Floats, Floats]:
    """Estimates of the means of missing (NaN) values given the rest of their rows, with errors.

    `readout` turns the means of the columns into the figures wanted, by a linear map.

    Chains start at random and drop their first quarter. The errors come from their disagreement.
    Stuck chains share themselves among modes by where they began, not by weight, and averaging
    does not cure that: where they are stuck, the error is their whole spread.
    """
    backend = gibbs.backend
    repeated = np.repeat(rows, chains, axis=0)
    clamp = Clamp(backend.array(np.nan_to_num(repeated)), backend.array(np.isnan(repeated)))
    means = gibbs.visible_means(gibbs.coins(len(repeated)))
    halves = np.zeros((2, *repeated.shape))
    first = steps // 4
    for step in range(steps):
        means = gibbs.visible_means(gibbs.draw_hidden(gibbs.draw_around(means, clamp)))
        if step >= first:
            halves[2 * (step - first) // (steps - first)] += means
    halves = readout(halves.reshape(-1, rows.shape[1])).reshape(2, len(rows), chains, -1)
    by_chain = halves.sum(axis=0) / (steps - first)
    early, late = halves - halves.mean(axis=2, keepdims=True)
    stuck = (early * late).mean(axis=1) >= _STUCK * early.std(axis=1) * late.std(axis=1)
    return by_chain.mean(axis=1), by_chain.std(axis=1, ddof=1) / np.where(stuck, 1, chains**0.5)
