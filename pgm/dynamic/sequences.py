"""Sequences of steps, coded and laid end to end: all that the engines see of the data."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pgm.data.cases import Cases, Codes, row_name
from pgm.runtime.arrays import Flags, Floats, Ints
from pgm.runtime.errors import InvalidInput

if TYPE_CHECKING:
    from numpy.typing import NDArray

    Picks = NDArray[np.int32]

_STEPS_IN_A_BLOCK = 2**15


class Belief(NamedTuple):
    """All that some sequences tell of their future: the posterior of their last step's interface.

    Every array has a first axis with an entry for each sequence.
    """

    last: Cases
    """The last rows."""
    tables: Mapping[tuple[int, ...], Floats]
    """The log posterior of each independent group of hidden discrete variables."""
    gaussians: Mapping[tuple[int, ...], tuple[Floats, Floats]]
    """For each group of continuous ones, their mean and a square root of their covariance."""


class Sequences:
    """Rows are steps. With a `belief`, they continue earlier sequences, so have no first slice."""

    def __init__(self, cases: Cases, starts: Ints, belief: Belief | None = None) -> None:
        self.cases, self.belief = cases, belief
        self.starts = starts
        """Where each sequence starts, then the total. None is empty."""
        self._picks: dict[tuple[object, ...], Picks] = {}
        self._log_factorials: dict[int, Floats] = {}

    def __len__(self) -> int:
        return len(self.cases)

    @property
    def count(self) -> int:
        """The number of sequences."""
        return len(self.starts) - 1

    @cached_property
    def numbering(self) -> Picks:
        """For each step that starts a sequence, its number. For the others, −1."""
        numbers = np.full(len(self), -1, np.int32)
        numbers[self.starts[:-1]] = np.arange(self.count)
        return numbers

    @cached_property
    def incomplete(self) -> frozenset[int]:
        """The variables that some step misses."""
        return frozenset(self.cases.has_missing.nonzero()[0].tolist())

    @cached_property
    def unknown_before(self) -> frozenset[int]:
        """The variables that some last row misses, if these sequences continue others."""
        return frozenset(self.belief.last.has_missing.nonzero()[0].tolist() if self.belief else ())

    @cached_property
    def last_rows(self) -> Cases:
        """The last step of each sequence."""
        return replace(self.cases, index=None).take(self.starts[1:] - 1)

    def codes(self, variable: int) -> Codes:
        """A variable's state at each step. A previous one has 0 where there is no step before."""
        codes: Codes = self.cases.codes[variable]
        if variable >= 0:
            return codes
        shifted = np.concatenate([codes[:1], codes[:-1]])
        shifted[self.starts[:-1]] = self.belief.last.codes[variable] if self.belief else 0
        return shifted

    def values(self, variable: int) -> Floats:
        """The same for a continuous variable, with NaN for a missing value."""
        values = _column(self.cases, variable)
        if variable >= 0:
            return values
        shifted = np.concatenate([values[:1], values[:-1]])
        shifted[self.starts[:-1]] = _column(self.belief.last, variable) if self.belief else 0
        return shifted

    def log_factorials(self, variable: int) -> Floats:
        """The log factorial of each value of a Poisson variable, whose values must be counts."""
        if variable not in self._log_factorials:
            values = np.nan_to_num(self.values(variable))
            if (odd := (values < 0) | (values != np.rint(values))).any():
                step = int(odd.argmax())
                raise InvalidInput(
                    f"{self.cases.names[variable]} is a count, but {self.name_of(step)} has "
                    f"{values[step]:g}"
                )
            counts, places = np.unique(values, return_inverse=True)
            self._log_factorials[variable] = np.array([math.lgamma(n + 1) for n in counts])[places]
        return self._log_factorials[variable]

    def name_of(self, step: int) -> str:
        """A step by the label of its row, for a message."""
        return row_name(self.cases.index, step)

    def holds(self, at_first: bool, later: bool) -> Flags:
        """The steps at which a family of the first slice, the later ones or both applies."""
        flags = np.full(len(self), later)
        if self.belief is None:
            flags[self.starts[:-1]] = at_first
        return flags

    def picks(self, observed: tuple[int, ...], at_first: bool = True, later: bool = True) -> Picks:
        """Each step's joint state of some variables, counted with the last running fastest.

        Where the last is missing, or the family does not apply, it is the number of joint states.
        """
        key = observed, at_first, later
        if key not in self._picks:
            picks, rows = np.zeros(len(self), np.int32), 1
            for variable in observed:
                size = len(self.cases.variables[variable])
                picks *= size
                picks += self.codes(variable)
                rows *= size
            if observed and observed[-1] in self.incomplete:
                picks[self.codes(observed[-1]) < 0] = rows
            if not (at_first and later):
                np.copyto(picks, rows, where=~self.holds(at_first, later))
            self._picks[key] = picks
        return self._picks[key]

    @cached_property
    def blocks(self) -> Sequence[Sequences]:
        """Whole sequences, in groups that are worth handing to a thread."""
        if self.belief or self.count == 1 or len(self) <= _STEPS_IN_A_BLOCK:
            return [Sequences(self.cases, self.starts, self.belief)]
        marks = np.searchsorted(self.starts, np.arange(0, len(self), _STEPS_IN_A_BLOCK))
        cuts = np.unique(np.append(marks, self.count))
        parts = (self.starts[a : b + 1] for a, b in pairwise(cuts))
        return [Sequences(self.cases.take(slice(at[0], at[-1])), at - at[0]) for at in parts]


def _column(cases: Cases, variable: int) -> Floats:
    values = cases.values.get(cases.variables[variable].name)
    return np.full(len(cases), np.nan) if values is None else values
