"""Tables that are not weights, so not factors: a policy, and the utility of each option."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np

from pgm.core.cpt import CPT
from pgm.core.factor import MOST_ROWS_PRINTED, require_table, state_index
from pgm.core.names import as_mapping, listed
from pgm.core.table_literals import describe_row
from pgm.core.variable import State, Variable
from pgm.decision.problem import IMPOSSIBLE, one_hot
from pgm.runtime.arrays import Array, Floats, frozen
from pgm.runtime.display import Displayed, text_table
from pgm.runtime.errors import ImpossibleEvidence, InvalidInput
from pgm.runtime.immutable import Immutable

if TYPE_CHECKING:
    import pandas as pd


class SituationTable(Immutable, Displayed):
    """A row for each situation: each joint state of the parents that can arise."""

    parents: tuple[Variable, ...]

    __iter__ = None  # Python would otherwise iterate by asking for the states 0, 1, ...

    def _headings(self) -> list[str]:
        raise NotImplementedError

    def _cells(self, place: tuple[int, ...]) -> list[Any]:
        raise NotImplementedError

    @cached_property
    def _can_arise(self) -> Array:
        """A flag for each joint state of the parents."""
        return np.ones([len(parent) for parent in self.parents], np.bool_)

    def _places(self) -> Iterator[tuple[int, ...]]:
        for row in np.flatnonzero(self._can_arise):
            yield tuple(map(int, np.unravel_index(row, self._can_arise.shape)))

    def _labels(self, place: tuple[int, ...]) -> tuple[State, ...]:
        return tuple(parent.states[i] for parent, i in zip(self.parents, place, strict=True))

    def _rows(self, what: str) -> dict[Any, list[Any]]:
        require_table(self.parents, what, copies=24 + len(self.parents) + 4 * len(self._headings()))
        rows = {self._labels(place): self._cells(place) for place in self._places()}
        return {key[0] if len(key) == 1 else key: cells for key, cells in rows.items()}

    def _arising(self, place: tuple[int, ...]) -> tuple[int, ...]:
        if not self._can_arise[place[: len(self.parents)]]:
            raise ImpossibleEvidence(f"{describe_row(self.parents, place)} cannot arise")
        return place

    def situations(self) -> list[dict[str, State]]:
        """For each row, the state of each parent."""
        require_table(self.parents, "the list of situations", copies=64 + 8 * len(self.parents))
        names = [parent.name for parent in self.parents]
        return [dict(zip(names, self._labels(place), strict=True)) for place in self._places()]

    def __len__(self) -> int:
        """The number of rows."""
        return int(np.count_nonzero(self._can_arise))

    def to_frame(self) -> pd.DataFrame:
        """The printed table, in full. The parents' states are its index."""
        import pandas as pd

        rows = list(self._rows("the frame").values())
        index = state_index(self.parents)[self._can_arise.ravel()]
        return pd.DataFrame(rows, index, self._headings())

    def to_latex(self) -> str:
        """The printed table, in full, as a `tabular` that needs no package."""
        from pgm.core.latex import tabular

        require_table(self.parents, "the text", copies=16 * (len(self.parents) + 2))
        return tabular(*self.printed_rows(most=None))

    def printed_rows(self, most: int | None = MOST_ROWS_PRINTED) -> tuple[list[list[str]], int]:
        """The heading and rows of the printed table, and how many columns hold labels."""
        lines = [[*(parent.name for parent in self.parents), *self._headings()]]
        for place in islice(self._places(), most):
            lines.append([*map(str, self._labels(place)), *map(self._text, self._cells(place))])
        if more := len(self) - (len(lines) - 1):
            lines.append([f"({more:,} more)"] + [""] * (len(lines[0]) - 1))
        return lines, len(self.parents)

    @staticmethod
    def _text(cell: Any) -> str:
        return utility_text(cell)

    def __repr__(self) -> str:
        return text_table(*self.printed_rows())


class Policy(SituationTable):
    """The option to take in each situation. Its parents are only those that change the choice.

    >>> policy = pgm.example("oil").solve().policy("Drill")
    >>> policy["closed"], policy[{"Test": "yes", "Result": "diffuse"}]
    ('yes', 'no')
    """

    decision: Variable
    _choices: Array

    def __init__(self, decision: Variable, parents: Sequence[Variable], choices: Array) -> None:
        self._set(decision=decision, parents=tuple(parents), _choices=frozen(np.array(choices)))

    def __getitem__(self, situation: object) -> State:
        """The option, by a state for each parent: in order, or in a mapping that may hold more."""
        place = self._arising(place_in(self.parents, situation))
        return self.decision.states[int(self._choices[place])]

    @cached_property
    def cpt(self) -> CPT:
        """The policy as probabilities. Where a situation cannot arise, it has the first option."""
        table = one_hot(self._choices, len(self.decision))
        return CPT.unchecked((*self.parents, self.decision), table)

    def to_dict(self) -> dict[Any, State]:
        """The options by state, or by tuple of states unless there is exactly one parent."""
        return {key: option for key, (option,) in self._rows("the dictionary").items()}

    def printed_rows(self, most: int | None = MOST_ROWS_PRINTED) -> tuple[list[list[str]], int]:
        """Every column holds labels."""
        lines, labels = super().printed_rows(most)
        return lines, labels + 1

    def _headings(self) -> list[str]:
        return [self.decision.name]

    def _cells(self, place: tuple[int, ...]) -> list[Any]:
        return [self.decision.states[int(self._choices[place])]]

    @cached_property
    def _can_arise(self) -> Array:
        return np.asarray(self._choices != IMPOSSIBLE)

    @staticmethod
    def _text(cell: Any) -> str:
        return str(cell)


class Options(SituationTable):
    """The expected total utility of each option in each situation.

    >>> options = pgm.example("oil").solve().options("Test")
    >>> options["yes"], options["no"]
    (22.5, 20.0)
    """

    decision: Variable
    values: Floats
    """Shaped `(*parents, decision)`, with NaN where a situation cannot arise."""

    def __init__(self, decision: Variable, parents: Sequence[Variable], values: Floats) -> None:
        self._set(decision=decision, parents=tuple(parents), values=frozen(values))

    def __getitem__(self, states: object) -> float:
        """One expected utility, by a state for each parent and then the option, or a mapping."""
        return float(self.values[self._arising(place_in([*self.parents, self.decision], states))])

    def to_dict(self) -> dict[Any, float]:
        """The expected utilities by option, or by a tuple of the parents' states and the option."""
        require_table([*self.parents, self.decision], "the dictionary", 24 + len(self.parents))
        return {
            (*self._labels(place), option) if self.parents else option: value
            for place in self._places()
            for option, value in zip(self.decision.states, self._cells(place), strict=True)
        }

    def to_frame(self) -> pd.DataFrame:
        """A row for each situation, and a column for each option."""
        return super().to_frame().set_axis(state_index([self.decision]), axis=1)

    def _headings(self) -> list[str]:
        return [f"{self.decision.name}={option}" for option in self.decision.states]

    def _cells(self, place: tuple[int, ...]) -> list[Any]:
        return list(self.values[place].tolist())

    @cached_property
    def _can_arise(self) -> Array:
        return np.asarray(~np.isnan(self.values[..., 0]))


def place_in(scope: Sequence[Variable], states: object) -> tuple[int, ...]:
    """The positions of a state for each variable, given in order or as a mapping from names."""
    names = [variable.name for variable in scope]
    if hasattr(states, "items"):
        given = as_mapping(states, "a key maps names to states")
        labels = tuple(given[name] for name in names if name in given)
    else:
        labels = states if isinstance(states, tuple) else (states,)
    if len(labels) != len(scope):
        wanted = (
            f"one state for each of {listed(names)}" if names else "{}, as there are no parents"
        )
        raise InvalidInput(f"give {wanted}, not {states!r}")
    return tuple(map(Variable.index, scope, labels))


def utility_text(utility: float) -> str:
    """Six digits or more. Sums of money stay in full, without an exponent."""
    return f"{utility:.0f}" if 1e5 <= abs(utility) < 1e15 else f"{utility + 0.0:.6g}"
