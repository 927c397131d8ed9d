"""Forward–backward and Viterbi for a hidden Markov model (Rabiner, 1989).

The model is three arrays: `start[i]`, `transition[i, j]` and `emission[i, symbol]`. As in the
books, nothing is rescaled, so these suit sequences of up to a few hundred steps. The fast forms
are `smooth` and `most_probable` of `pgm.hmm(start, transition, emission)`.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pgm.runtime.arrays import SMALLEST, Floats, Ints
from pgm.runtime.checks import as_count, as_weights
from pgm.runtime.errors import Advice, ImpossibleEvidence, InvalidInput


class ForwardBackward(NamedTuple):
    """The two passes and their product, each shaped (step, state)."""

    smoothed: Floats
    """P(state at t | all the symbols)."""
    forward: Floats
    """α: P(the symbols up to t, state at t)."""
    backward: Floats
    """β: P(the symbols after t | state at t)."""
    likelihood: float


class Viterbi(NamedTuple):
    """The best path, and the trellis that it was read from."""

    path: list[int]
    probability: float
    """That of the path and the symbols together."""
    scores: Floats
    """δ: the probability of the best path to each state at each step, with its symbols."""
    pointers: Ints
    """ψ: the state before it on that path; 0 at the first step."""


def forward_backward(
    start: ArrayLike, transition: ArrayLike, emission: ArrayLike, symbols: Sequence[int]
) -> ForwardBackward:
    """The posterior of the state at each step.

    >>> stay, seen = [[0.7, 0.3], [0.3, 0.7]], [[0.9, 0.1], [0.2, 0.8]]
    >>> forward_backward([0.5, 0.5], stay, seen, [0, 0]).smoothed[0].round(3).tolist()
    [0.883, 0.117]
    """
    start, transition, evidence = _arrays(start, transition, emission, symbols)
    forward = np.empty_like(evidence)
    backward = np.ones_like(evidence)
    forward[0] = start * evidence[0]
    for t in range(1, len(symbols)):
        forward[t] = (forward[t - 1] @ transition) * evidence[t]
    for t in reversed(range(len(symbols) - 1)):
        backward[t] = transition @ (evidence[t + 1] * backward[t + 1])
    likelihood = _checked(forward[-1].sum(), "smooth")
    return ForwardBackward(forward * backward / likelihood, forward, backward, likelihood)


def viterbi(
    start: ArrayLike, transition: ArrayLike, emission: ArrayLike, symbols: Sequence[int]
) -> Viterbi:
    """The most probable sequence of states: the forward pass, with a maximum for the sum.

    >>> stay, seen = [[0.7, 0.3], [0.3, 0.7]], [[0.9, 0.1], [0.2, 0.8]]
    >>> viterbi([0.5, 0.5], stay, seen, [0, 0, 1, 0, 0]).path
    [0, 0, 1, 0, 0]
    """
    start, transition, evidence = _arrays(start, transition, emission, symbols)
    scores = np.empty_like(evidence)
    pointers = np.zeros(evidence.shape, np.int64)
    scores[0] = start * evidence[0]
    for t in range(1, len(symbols)):
        ways = scores[t - 1][:, None] * transition
        scores[t], pointers[t] = ways.max(axis=0) * evidence[t], ways.argmax(axis=0)
    path = [int(scores[-1].argmax())]
    for t in reversed(range(1, len(symbols))):
        path.append(int(pointers[t, path[-1]]))
    return Viterbi(path[::-1], _checked(scores[-1].max(), "most_probable"), scores, pointers)


def _arrays(
    start: ArrayLike, transition: ArrayLike, emission: ArrayLike, symbols: Sequence[int]
) -> tuple[Floats, Floats, Floats]:
    """The start, the transition, and for each step the probability of its symbol in each state."""
    arrays = [as_weights(table, "the probabilities") for table in (start, transition, emission)]
    first, moves, seen = arrays
    count = first.size
    if (first.ndim, moves.shape, seen.ndim, seen.shape[:1]) != (1, (count, count), 2, (count,)):
        raise InvalidInput("the arrays must be shaped (state), (state, state) and (state, symbol)")
    if not all(np.allclose(array.sum(axis=-1), 1) for array in arrays):
        raise InvalidInput("each row of probabilities must sum to 1")
    picks = [as_count(symbol, "a symbol", least=0) for symbol in symbols]
    if not picks or max(picks) >= seen.shape[1]:
        raise InvalidInput(f"give at least one symbol, each from 0 to {seen.shape[1] - 1}")
    return first, moves, seen.T[picks]


def _checked(probability: float, fast_form: str) -> float:
    if probability < SMALLEST:
        raise ImpossibleEvidence(
            "the symbols have probability zero, or one too small for the book's unscaled numbers",
            Advice("use the scaled form", f"pgm.hmm(...).{fast_form}"),
        )
    return float(probability)
