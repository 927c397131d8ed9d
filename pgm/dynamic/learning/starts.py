"""Where Baum–Welch sets out from: the sequences with every hidden variable guessed.

The guesses are those for any mixture: clusters or principal components of a variable's neighbours.
But one reading may tell little about a state that lasts, as one throw does about a loaded die. So
some starts look at the neighbours' moving averages instead.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import count

import numpy as np

from pgm.bayesnet.mixed.em import Family
from pgm.bayesnet.mixed.starts import filled_roughly, start_from
from pgm.core.continuous import Continuous, as_discrete
from pgm.core.linear_gaussian import Distribution
from pgm.data.cases import Cases
from pgm.dynamic.learning.lagging import paired
from pgm.dynamic.sequences import Sequences
from pgm.dynamic.slices import Slices
from pgm.runtime.arrays import Floats, Ints

_MOST_STEPS = 5000
_PIECES = 20
_MOST_STATES_AVERAGED = 32
_WINDOWS = (1, 5, 1, 15, 3)  # By turns.


def random_starts(
    slices: Slices,
    sequences: Sequences,
    families: Sequence[Family],
    hidden: list[int],
    rng: np.random.Generator,
) -> Iterator[list[Distribution]]:
    """Starts without end. `hidden` are the variables that few steps observe, or none."""
    steps = _some_steps(sequences, hidden, rng)
    cases = sequences.cases.take(steps)
    size = len(slices.variables)
    breaks = (sequences.numbering[steps] >= 0) | (np.diff(steps, prepend=-2) > 1)
    starts = np.append(np.flatnonzero(breaks), len(steps))
    scopes = [[v % size for v in family.scope] for family in slices.families]
    for turn in count():
        window = _WINDOWS[turn % len(_WINDOWS)] if hidden else 1
        table, own_scopes = (
            _with_averages(cases, scopes, hidden, window) if window > 1 else (cases, scopes)
        )
        filled = filled_roughly(table, own_scopes, hidden, turn, rng).matrix()[:, :size]
        yield start_from(
            paired(Sequences(Cases.from_matrix(cases.variables, filled, None), starts)), families
        )


def _some_steps(sequences: Sequences, hidden: list[int], rng: np.random.Generator) -> Ints:
    """All the steps, or some stretches of them, which start at labelled steps if there are any."""
    if len(sequences) <= _MOST_STEPS:
        return np.arange(len(sequences))
    labelled = np.flatnonzero((sequences.cases.codes[hidden] >= 0).any(axis=0))
    firsts = rng.choice(labelled if len(labelled) else len(sequences), _PIECES)
    return np.unique((firsts[:, None] + np.arange(_MOST_STEPS // _PIECES)) % len(sequences))


def _with_averages(
    cases: Cases, scopes: list[list[int]], hidden: list[int], window: int
) -> tuple[Cases, list[list[int]]]:
    """More columns with moving averages, and scopes that have them in place of their variables."""
    matrix = cases.matrix()
    added = list[Floats]()
    standing_for = {v: [v] for v in hidden}
    for number in sorted(set(range(len(cases.variables))).difference(hidden)):
        column, known = matrix[:, number], cases.codes[number] >= 0
        states = range(min(len(cases.variables[number]), _MOST_STATES_AVERAGED))
        features = (
            [column] if cases.is_continuous[number] else [column == state for state in states]
        )
        standing_for[number] = [len(cases.variables) + len(added) + n for n in range(len(features))]
        added += [
            _moving_average(np.where(known, own, own[known].mean()), window) for own in features
        ]
    averages = tuple(as_discrete(Continuous(f"average {n} of {window}")) for n in range(len(added)))
    table = Cases.from_matrix(cases.variables + averages, np.column_stack([matrix, *added]), None)
    return table, [[column for v in scope for column in standing_for[v]] for scope in scopes]


def _moving_average(values: Floats, window: int) -> Floats:
    return np.convolve(np.pad(values, window // 2, "edge"), np.ones(window) / window, "valid")
