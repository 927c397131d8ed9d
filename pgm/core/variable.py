"""A discrete variable: a name and its labelled states."""

from bisect import bisect_right
from collections.abc import Iterable
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from pgm.core.label_values import as_state, in_float32, is_code, number_of, value_of
from pgm.core.names import check_name, in_order, listed, plain_text, refuse_repeats
from pgm.runtime.checks import as_count, as_floats
from pgm.runtime.errors import InvalidInput, TooLarge, UnknownName
from pgm.runtime.immutable import Immutable

State = str | int | float | bool
"""The label of a state."""

MOST_STATES = 10_000_000

PREVIOUS = "[-1]"
"""What ends the name of a variable in the step before, in a dynamic network."""


class Variable(Immutable):
    """A name with its states, in order.

    Args:
        name: Any text that is not blank. A whole number means its text.
        states: The labels (text, numbers or booleans), or a count for the states 0, 1, ...
            Dates and intervals become their text.
        title: A longer description. It plays no part in equality.
        cuts: For states that are bins, the values at which each after the first starts. A number
            then stands for its bin. They play no part in equality either.

    >>> rain = pgm.Variable("Rain", ["yes", "no"])
    >>> rain.index("no"), rain.index(" YES")
    (1, 0)
    >>> pgm.Variable("Age", ["child", "adult"], cuts=[18]).index(40)
    1
    """

    name: str
    states: tuple[State, ...]
    title: str
    cuts: tuple[float, ...] = ()

    def __init__(
        self,
        name: str | int,
        states: Iterable[State] | int,
        *,
        title: str = "",
        cuts: ArrayLike = (),
    ) -> None:
        name = check_name(name)
        self._set(name=name, states=_checked_states(name, states), title=str(title))
        if not isinstance(cuts, tuple) or cuts:
            self._set(cuts=_checked_cuts(self, cuts))

    @property
    def previous(self) -> "Variable":
        """The same variable one step earlier, as a parent in a `DynamicNet`.

        >>> pgm.Variable("Rain", ["yes", "no"]).previous
        Variable('Rain[-1]', ['yes', 'no'])
        """
        return Variable(self.name + PREVIOUS, self.states, cuts=self.cuts)

    def index(self, label: object) -> int:
        """The position of the state with this label, or else with the same text or value."""
        try:
            return self._positions[label]
        except (KeyError, TypeError):
            matches = self.matches(label)
        if len(matches) != 1:
            raise self.unknown(label)
        return matches[0]

    def unknown(self, label: object) -> UnknownName:
        """The error for a label that means no state, or several."""
        problem = "several states like" if self.matches(label) else "no state"
        states = listed(map(repr, self.states)) + ", or a number" * bool(self.cuts)
        return UnknownName(f"{self.name} has {problem} {label!r}; its states are {states}")

    def matches(self, label: object) -> list[int]:
        """The positions of the states that this label could mean."""
        try:
            return [self._positions[label]]
        except (KeyError, TypeError):
            by_text = self._positions_by_text.get(plain_text(label))
        if self.cuts and not by_text:
            number = None if isinstance(label, bool | np.bool_) else number_of(as_state(label))
            return [] if number is None or number != number else [bisect_right(self.cuts, number)]
        return by_text or self._positions_by_value.get(value_of(label), [])

    def positions_in(self, other: "Variable") -> list[int]:
        """Where each of these states stands in another declaration of the same variable."""
        try:
            positions = [other.index(state) for state in self.states]
        except UnknownName:
            positions = []
        if not len(self) == len(other) == len(set(positions)):
            raise InvalidInput(
                f"{self.name} is declared twice with different states: "
                f"{listed(map(repr, self.states))} and {listed(map(repr, other.states))}"
            )
        return positions

    @cached_property
    def _positions(self) -> dict[object, int]:
        return {state: position for position, state in enumerate(self.states)}

    @cached_property
    def _positions_by_text(self) -> dict[str, list[int]]:
        positions: dict[str, list[int]] = {}
        for position, state in enumerate(self.states):
            positions.setdefault(plain_text(state), []).append(position)
        return positions

    @cached_property
    def _positions_by_value(self) -> dict[object, list[int]]:
        """A state's own value comes before that of a code such as "07", or one in float32."""
        own: dict[object, list[int]] = {}
        near: dict[object, list[int]] = {}
        for position, state in enumerate(self.states):
            value = value_of(state)
            (near if is_code(state) else own).setdefault(value, []).append(position)
            near.setdefault(in_float32(value), []).append(position)
        return {value: found for value, found in (near | own).items() if value is not None}

    def __len__(self) -> int:
        return len(self.states)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Variable) and self.name == other.name and self.states == other.states
        )

    def __hash__(self) -> int:
        return hash(self.name)

    def __repr__(self) -> str:
        return f"Variable({self.name!r}, [{listed(map(repr, self.states))}])"


def as_variables(variables: Variable | Iterable[Variable], what: str) -> tuple[Variable, ...]:
    """One variable or an ordered collection of them, with distinct names, as a tuple."""
    if isinstance(variables, Variable):
        return (variables,)
    found = (variables,) if isinstance(variables, str) else in_order(variables, what)
    for variable in found:
        if not isinstance(variable, Variable):
            raise InvalidInput(f"{what} must be pgm.Variable objects, not {variable!r}")
    refuse_repeats(tuple(variable.name for variable in found), what)
    return found


def _checked_cuts(variable: Variable, cuts: ArrayLike) -> tuple[float, ...]:
    name = variable.name
    points = as_floats(cuts, f"the cuts of {variable.name}")
    if points.shape == (0,):
        return ()
    is_rising = points.ndim == 1 and (points[:-1] < points[1:]).all()
    if not (is_rising and np.isfinite(points).all() and len(points) == len(variable) - 1):
        raise InvalidInput(
            f"the cuts of {name} must be {len(variable) - 1} numbers in rising order"
        )
    if any(number_of(state) is not None for state in variable.states):
        raise InvalidInput(f"a number stands for a bin of {name}, so no bin can be named by one")
    return tuple(points.tolist())


def _checked_states(name: str, states: Iterable[State] | int) -> tuple[State, ...]:
    what = f"the states of {name}"
    count = len(states) if isinstance(states, range) else states
    if isinstance(count, int | np.integer) and count > MOST_STATES:
        raise TooLarge(f"{name} has {count:,} states; the limit is {MOST_STATES:,}")
    if isinstance(states, int | np.integer):
        return tuple(range(as_count(states, f"the number of states of {name}")))
    if isinstance(states, str | bytes):
        raise InvalidInput(f"{what} must be a list of labels, not the one text {states!r}")
    labels = tuple([s if type(s) is str else as_state(s) for s in in_order(states, what)])
    if not labels:
        raise InvalidInput(f"{name} needs at least one state")
    for label in labels:
        if not isinstance(label, str | int | float) or label != label:
            raise InvalidInput(f"{what} must be text, numbers or booleans, not {label!r}")
    refuse_repeats(labels, what)
    return labels
