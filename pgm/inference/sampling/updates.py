"""The one step that every sampler is made of: redraw a variable from a product of tables.

Which tables decides the sampler. With the variable's own CPT, parents first, it is forward
sampling; with its bucket, in the reverse of an elimination order, it is exact sampling given
evidence; with every table that it is in, it is Gibbs sampling.

Each lane has a key. A pass of updates draws numbers 1, 2, ... of that key's stream, then replaces
the key by number 0, so a lane's draws do not depend on which other lanes run beside it.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pgm.inference.sampling.conditionals import (
    ChainStates,
    Conditionals,
    locate,
    to_thresholds,
    weigh_states,
)
from pgm.inference.sampling.lookups import Lookups, tabulate
from pgm.runtime.arrays import Floats, Ints
from pgm.runtime.kernel import helper, kernel
from pgm.runtime.rng import Keys, random_bits, random_uniform, skipped

Word = np.uint64
Words = NDArray[np.uint64]

_DRAWS_AT_ONCE = 1024
_ONE, _TWO, _THREE = map(np.uint64, (1, 2, 3))


class Updates(NamedTuple):
    """Updates to be made in order."""

    conditionals: Conditionals
    lookups: Lookups
    widest: int
    """The most states that an updated variable has, and at least two."""
    work: float
    """Roughly the nanoseconds that making them all takes in one lane."""


class _Scratch(NamedTuple):
    streams: Keys
    draws: Ints  # Shaped (update, lane), for many updates, since a short loop is not vectorised.
    places: Ints
    logs: Floats
    rows: ChainStates
    row_pairs: Words  # The same memory as `rows`, two lanes to a word ...
    state_pairs: Words  # ... and likewise of the state, with `half` as many for a variable.


def plan_updates(conditionals: Conditionals, uses: float) -> Updates:
    """Updates that will be made about `uses` times, with a look-up wherever that repays it."""
    sizes = conditionals.tables.sizes[conditionals.variables]
    terms = np.diff(conditionals.terms.starts)
    widest = int(sizes.max(initial=2))
    lookups = tabulate(conditionals, uses / 2, widest)
    work = np.where(np.diff(lookups.starts), 3 * np.log2(sizes), (2 * terms + 8) * sizes).sum()
    return Updates(conditionals, lookups, widest, float(work) + 20)


def padded(keys: Keys) -> Keys:
    """A copy with keys repeated up to a multiple of eight: `run_updates` takes lanes by eights."""
    return np.resize(keys, -(-len(keys) // 8) * 8)


@kernel
def run_updates(updates: Updates, state: ChainStates, keys: Keys, beta: float) -> None:
    """Make each update in every lane, with weights to the power `beta`: 1 if there are look-ups."""
    lanes, count = len(keys), len(updates.conditionals.variables)
    at_once = max(min(_DRAWS_AT_ONCE // lanes, count), 1)
    rows = np.empty(lanes, np.int32)
    scratch = _Scratch(
        streams=np.empty(at_once * lanes, np.uint64),
        draws=np.empty(at_once * lanes, np.int64),
        places=np.empty(lanes, np.int64),
        logs=np.empty((updates.widest, lanes)),
        rows=rows,
        row_pairs=rows.view(np.uint64),
        state_pairs=state.reshape(-1).view(np.uint64),
    )
    _make_updates(updates, state, keys, beta, scratch)


@helper
def _make_updates(
    updates: Updates, state: ChainStates, keys: Keys, beta: float, scratch: _Scratch
) -> None:
    conditionals, lookups = updates.conditionals, updates.lookups
    streams, draws, places, logs, rows, row_pairs, state_pairs = scratch
    variables, sizes, lanes = conditionals.variables, conditionals.tables.sizes, len(keys)
    at_once = len(draws) // lanes
    half = np.uint64(lanes // 2)
    for ahead in range(at_once):
        for lane in range(lanes):
            streams[ahead * lanes + lane] = skipped(keys[lane], ahead + 1)
    for first in range(0, len(variables), at_once):
        for cell in range(len(draws)):
            draws[cell] = random_bits(streams[cell], first) >> np.uint64(11)
        update = first
        stop = min(first + at_once, len(variables))
        while update < stop:
            size, own = sizes[variables[update]], draws[(update - first) * lanes :]
            if lookups.starts[update] == lookups.starts[update + 1]:
                weigh_states(conditionals, update, state, places, logs)
                _draw_weighed(logs, size, beta, own, state[variables[update]])
            elif size == 2:
                update = _flip_many(lookups, variables, sizes, update, stop, own, state_pairs, half)
            else:
                for pair in range(0, lanes // 2, 4):
                    a, b, c, d = _rows(
                        lookups, np.uint64(update), state_pairs, half, np.uint64(pair)
                    )
                    row_pairs[pair], row_pairs[pair + 1] = a, b
                    row_pairs[pair + 2], row_pairs[pair + 3] = c, d
                _look_up(lookups.thresholds, rows, size, own, state[variables[update]])
            update += 1
    renew(keys)


@helper
def _rows(
    lookups: Lookups, update: Word, state_pairs: Words, half: Word, pair: Word
) -> tuple[Word, Word, Word, Word]:
    """Where eight lanes' thresholds start. Two lanes share a word, so four sums find them all.

    Here and below, indices are unsigned so that they need no test for wrapping around.
    """
    (slot_starts, members), strides, starts, _ = lookups
    a = b = c = d = np.uint64(starts[update] | starts[update] << 32)
    for slot in range(np.uint64(slot_starts[update]), np.uint64(slot_starts[update + _ONE])):
        at = np.uint64(members[slot]) * half + pair
        stride = np.uint64(strides[slot])
        a, b = a + stride * state_pairs[at], b + stride * state_pairs[at + _ONE]
        c, d = c + stride * state_pairs[at + _TWO], d + stride * state_pairs[at + _THREE]
    return a, b, c, d


@helper
def _flip_many(
    lookups: Lookups,
    variables: Ints,
    sizes: Ints,
    first: int,
    stop: int,
    draws: Ints,
    state_pairs: Words,
    half: Word,
) -> int:
    """Make updates for as long as they are of binary variables with look-ups. Returns the last."""
    starts, thresholds, last = lookups.starts, lookups.thresholds, first
    while (
        last + 1 < stop and sizes[variables[last + 1]] == 2 and starts[last + 1] < starts[last + 2]
    ):
        last += 1
    for eight in range(np.int64(half) // 4):
        pair = drawn = np.uint64(4 * eight)
        for number in range(first, last + 1):
            update = np.uint64(number)
            a, b, c, d = _rows(lookups, update, state_pairs, half, pair)
            at = np.uint64(variables[update]) * half + pair
            state_pairs[at] = _flip(thresholds, a, draws, drawn)
            state_pairs[at + _ONE] = _flip(thresholds, b, draws, drawn + _ONE)
            state_pairs[at + _TWO] = _flip(thresholds, c, draws, drawn + _TWO)
            state_pairs[at + _THREE] = _flip(thresholds, d, draws, drawn + _THREE)
            drawn += half
    return last


@helper
def _flip(thresholds: Ints, rows: Word, draws: Ints, pair: Word) -> Word:
    """The states of a binary variable in a pair of lanes."""
    low = draws[_TWO * pair] >= thresholds[rows & np.uint64(0xFFFFFFFF)]
    high = draws[_TWO * pair + _ONE] >= thresholds[rows >> np.uint64(32)]
    return np.uint64(low) | np.uint64(high) << np.uint64(32)


@helper
def _draw_weighed(logs: Floats, size: int, beta: float, draws: Ints, out: ChainStates) -> None:
    for lane in range(len(out)):
        uniform, passed = draws[lane] * 2.0**-53, 0
        to_thresholds(logs, lane, size, beta)
        for s in range(size - 1):
            passed += uniform >= logs[s, lane]
        out[lane] = passed


@helper
def _look_up(thresholds: Ints, rows: ChainStates, size: int, draws: Ints, out: ChainStates) -> None:
    """Count the thresholds at or below each lane's draw, by a bisection with no branches."""
    for lane in range(len(out)):
        out[lane] = 0
    while size > 1:
        half = size // 2
        for lane in range(len(out)):
            threshold = thresholds[np.uint32(rows[lane] + out[lane] + half - 1)]
            out[lane] += half & -np.int64(draws[lane] >= threshold)
        size -= half


@kernel
def run_metropolis_updates(conditionals: Conditionals, state: ChainStates, keys: Keys) -> None:
    """Propose a uniform state for each variable, and accept it with probability min(1, new / old).

    The present state may be proposed too: always flipping a fair coin would make a chain periodic.
    """
    terms, values, lanes = conditionals.terms, conditionals.tables.values, len(keys)
    places = np.empty(lanes, np.int64)
    proposed = np.empty(lanes, np.int64)
    increments = np.empty(lanes)
    for update in range(len(conditionals.variables)):
        variable = conditionals.variables[update]
        for lane in range(lanes):
            uniform = random_uniform(keys[lane], 2 * update + 1)
            proposed[lane] = int(uniform * conditionals.tables.sizes[variable])
            increments[lane] = 0.0
        for table in terms.items[terms.starts[update] : terms.starts[update + 1]]:
            stride = locate(conditionals, table, variable, state, places)
            for lane in range(lanes):
                increments[lane] += values[places[lane] + stride * proposed[lane]]
                increments[lane] -= values[places[lane] + stride * state[variable, lane]]
        for lane in range(lanes):
            if accepts(increments[lane], keys[lane], 2 * update + 2):
                state[variable, lane] = proposed[lane]
    renew(keys)


@helper
def accepts(gain: float, key: np.uint64, number: int) -> bool:
    """True with probability min(1, exp(gain))."""
    return gain >= 0 or random_uniform(key, number) < math.exp(gain)


@helper
def renew(keys: Keys) -> None:
    """Give each lane a fresh key."""
    for lane in range(len(keys)):
        keys[lane] = random_bits(keys[lane], 0)
