"""Forward–backward and Viterbi for one hidden variable: the fast forms of those in `textbook`.

Forward–backward scales each step's probabilities to sum to one (Rabiner, 1989). That loses a state
whose probability falls below the smallest float, which matters only if the next step cannot easily
reach some state from those that remain. `forward` watches for that, and gives up.

Most hidden Markov models have very few states, and a loop over those takes longer to start and stop
than to run. The length of a tuple is a constant to the compiler, so a sweep that is handed
`FOUR_STATES` is compiled with its loops unrolled. Smaller models are padded to that size.
"""

from typing import NamedTuple

import numpy as np

from pgm.runtime.arrays import Array, Flags, Floats
from pgm.runtime.kernel import helper, kernel, reordering

Unrolled = tuple[int, ...]
"""The states, if the compiler is to know their number, or else nothing."""

FOUR_STATES: Unrolled = (0, 1, 2, 3)

_TINY = 1e-100  # What underflows is at most 1e-108 of a probability as large as this.


class Steps(NamedTuple):
    """Step t uses the matrix numbered `transitions[t]`, and the vector numbered `emissions[t]`."""

    transitions: Array
    emissions: Array
    numbering: Array
    """For each step, the sequence that it starts, or −1."""


class Tables(NamedTuple):
    """What the steps pick from."""

    transitions: Floats
    """Shaped (matrix, from, to). The first step of a sequence comes from state 0."""
    emissions: Floats
    """Shaped (vector, state), with no weight above one."""


class Possible(NamedTuple):
    """Which weights are not zero, though they may be too small for a float. It is not padded."""

    transitions: Flags
    emissions: Flags


class Filtered(NamedTuple):
    """What `forward` finds."""

    posteriors: Floats
    """A row for each step, or just one if only the totals are wanted."""
    totals: Floats
    """For each step, P(its evidence | the steps before)."""
    predicted: Floats
    """P(state | the steps before): two rows that take turns, then each sequence's last."""
    weights: Floats
    """The latest posterior, times its total."""


@kernel
@helper
def forward(
    unrolled: Unrolled,
    tables: Tables,
    possible: Possible,
    steps: Steps,
    filtered: Filtered,
    start: int,
    stop: int,
) -> bool:
    """Filter some steps. False if the result could be inexact, or the evidence impossible."""
    posteriors, totals, predicted, weights = filtered
    size = len(unrolled) or len(weights)
    padding, last_row = size - possible.emissions.shape[1], len(posteriors) - 1
    # The weights are scaled a step late, so that the next product need not wait for a division.
    scale = 1 / totals[start - 1] if start else 1.0
    for step in range(start, stop):
        if steps.numbering[step] >= 0:
            scale = 1.0
            for state in range(size):
                weights[state] = state == 0
        prediction = predicted[_at(step & 1)]
        _times(unrolled, weights, tables.transitions[_at(steps.transitions[step])], prediction)
        emission = tables.emissions[_at(steps.emissions[step])]
        total, tiny = _weigh(unrolled, prediction, scale, emission, weights)
        if total < _TINY or (tiny > padding and _may_underflow(possible, steps, predicted, step)):
            return False
        totals[step], scale = total, 1 / total
        posterior = posteriors[_at(min(step, last_row))]
        for state in range(size):
            posterior[state] = weights[state] * scale
        following = steps.numbering[step + 1] if step + 1 < len(totals) else len(predicted) - 2
        if following >= 0:
            for state in range(size):
                predicted[following + 1, state] = prediction[state]
    return True


@kernel
@helper
def backward(
    unrolled: Unrolled,
    transposed: Tables,
    steps: Steps,
    filtered: Filtered,
    carried: Floats,
    counts: Tables,
    start: int,
    stop: int,
) -> None:
    """Turn some steps' filtered posteriors into smoothed ones, last first.

    `carried` has two rows, the first of which holds the backward message from call to call. Unless
    they are empty, `counts` get the expected counts. Those of the transitions are still to be
    multiplied by their weights.
    """
    posteriors, totals, _, _ = filtered
    message, weighted = carried[0], carried[1]
    size = len(unrolled) or len(message)
    for step in range(stop - 1, start - 1, -1):
        if step + 1 == len(totals) or steps.numbering[step + 1] >= 0:
            for state in range(size):
                message[state] = 1.0
        matrix = _at(steps.transitions[step])
        vector = _at(steps.emissions[step])
        now = posteriors[_at(step)]
        emission = transposed.emissions[vector]
        scale = 1 / totals[step]
        for state in range(size):
            weight = emission[state] * scale if now[state] > 0 else 0.0
            weighted[state], now[state] = weight * message[state], now[state] * message[state]
        _times(unrolled, weighted, transposed.transitions[matrix], message)
        if not len(counts.transitions):
            continue
        _add(unrolled, 1.0, now, counts.emissions[vector])
        if steps.numbering[step] >= 0:
            _add(unrolled, 1.0, weighted, counts.transitions[matrix, 0])
        else:
            before = posteriors[_at(step - 1)]
            for state in range(size):
                _add(unrolled, before[state], weighted, counts.transitions[matrix, state])


@kernel
@helper
def viterbi(
    unrolled: Unrolled,
    logs: Tables,
    steps: Steps,
    carried: Floats,
    pointers: Array,
    start: int,
    stop: int,
) -> bool:
    """Point from each state of some steps to the best state before it. False if one is impossible.

    `carried` has two rows, the first of which holds the log weight of the best path to each state,
    less a constant. The first step of a sequence points to the best end of the sequence before.
    """
    scores, best = carried[0], carried[1]
    size = len(unrolled) or len(scores)
    for step in range(start, stop):
        top = -np.inf
        is_first = steps.numbering[step] >= 0
        own = pointers[_at(step)]
        for state in range(size):
            top = max(top, scores[state])
        if top == -np.inf:
            return False
        matrix = logs.transitions[_at(steps.transitions[step])]
        if is_first:
            end = 0
            while scores[end] < top:
                end += 1
            for state in range(size):
                best[state], own[state] = matrix[0, state], end
        else:
            _best_times(unrolled, scores, matrix, best, own)
        emission = logs.emissions[_at(steps.emissions[step])]
        shift = 0.0 if is_first else top
        for state in range(size):
            scores[state] = best[state] + (emission[state] - shift)
    return True


@kernel
@helper
def trace_back(pointers: Array, state: int, path: Array) -> None:
    """Follow the pointers from the best state of the last step."""
    for step in range(len(path) - 1, -1, -1):
        path[step], state = state, int(pointers[_at(step), _at(state)])


@helper
def _at(index: int) -> np.uint64:
    """An index that the compiler need not test for counting from the end."""
    return np.uint64(index)


@helper
@reordering
def _times(unrolled: Unrolled, vector: Floats, matrix: Floats, product: Floats) -> None:
    """Four rows at a time, so that the product is stored a quarter as often."""
    size = len(unrolled) or len(vector)
    for row in range(0, size - 3, 4):
        a, b, c, d = vector[row], vector[row + 1], vector[row + 2], vector[row + 3]
        for to in range(size):
            upper = a * matrix[row, to] + b * matrix[row + 1, to]
            lower = c * matrix[row + 2, to] + d * matrix[row + 3, to]
            product[to] = (product[to] if row else 0.0) + upper + lower
    for row in range(size - size % 4, size):
        _add(unrolled, vector[row], matrix[row], product)


@helper
def _best_times(
    unrolled: Unrolled, scores: Floats, matrix: Floats, best: Floats, rows: Array
) -> None:
    """`_times` with maxima of sums, and the row that gives each."""
    size = len(unrolled) or len(scores)
    for row in range(0, size - 3, 4):
        a, b, c, d = scores[row], scores[row + 1], scores[row + 2], scores[row + 3]
        for to in range(size):
            upper = _better((a + matrix[row, to], row), (b + matrix[row + 1, to], row + 1))
            lower = _better((c + matrix[row + 2, to], row + 2), (d + matrix[row + 3, to], row + 3))
            found = _better(upper, lower)
            best[to], rows[to] = _better((best[to], int(rows[to])), found) if row else found
    for row in range(size - size % 4, size):
        for to in range(size):
            found = scores[row] + matrix[row, to], row
            best[to], rows[to] = _better((best[to], int(rows[to])), found)


@helper
def _better(first: tuple[float, int], second: tuple[float, int]) -> tuple[float, int]:
    """Of two (score, row) pairs. There is no branch for the processor to guess wrong."""
    return max(first[0], second[0]), first[1] + (second[0] > first[0]) * (second[1] - first[1])


@helper
@reordering
def _add(unrolled: Unrolled, share: float, vector: Floats, total: Floats) -> None:
    for state in range(len(unrolled) or len(total)):
        total[state] += share * vector[state]


@helper
@reordering
def _weigh(
    unrolled: Unrolled, prediction: Floats, scale: float, emission: Floats, product: Floats
) -> tuple[float, int]:
    """Scale the prediction and multiply it. Returns the total, and how many predicted are tiny."""
    total, tiny = 0.0, 0
    for state in range(len(unrolled) or len(product)):
        predicted = prediction[state] * scale
        weight = predicted * emission[state]
        prediction[state], product[state] = predicted, weight
        total += weight
        tiny += predicted < _TINY
    return total, tiny


@helper
def _may_underflow(possible: Possible, steps: Steps, predicted: Floats, step: int) -> bool:
    """Whether some state that can be reached has too tiny a prediction to be trusted."""
    before, now = predicted[(step - 1) & 1], predicted[step & 1]
    allowed, is_first = possible.transitions[steps.transitions[step]], steps.numbering[step] >= 0
    for to in range(len(allowed)):
        if now[to] < _TINY:
            for state in range(1 if is_first else len(allowed)):
                if allowed[state, to] and (
                    is_first
                    or (before[state] > 0 and possible.emissions[steps.emissions[step - 1], state])
                ):
                    return True
    return False
