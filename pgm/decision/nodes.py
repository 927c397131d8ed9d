"""The nodes that an influence diagram has besides CPTs: decisions and utilities."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from itertools import product
from typing import Any

import numpy as np

from pgm.core.continuous import Continuous
from pgm.core.factor import require_table
from pgm.core.names import as_ordered_names, check_name, in_order, listed
from pgm.core.table_literals import TableLiteral, as_array, describe_row
from pgm.core.variable import Variable, as_variables
from pgm.decision.tables import SituationTable, place_in
from pgm.runtime.arrays import Floats, frozen
from pgm.runtime.checks import as_floats
from pgm.runtime.errors import Advice, InvalidInput
from pgm.runtime.immutable import Immutable

MOST_UTILITY = 1e290
"""Sums of utilities up to this size cannot overflow."""


class Decision(Immutable):
    """A variable whose state is chosen, and what is known when it is.

    Args:
        variable: Its states are the options.
        knows: The variables, or their names, whose states are known when choosing.

    >>> forecast = pgm.Variable("Forecast", ["sun", "rain"])
    >>> pgm.Decision(pgm.Variable("Umbrella", ["take", "leave"]), knows=[forecast])
    Decision('Umbrella', knows=['Forecast'])
    """

    variable: Variable
    knows: tuple[str, ...]
    """The names of its parents."""

    def __init__(
        self, variable: Variable, knows: Variable | str | Iterable[Variable | str] = ()
    ) -> None:
        if not isinstance(variable, Variable):
            refuse_continuous([variable])
            raise InvalidInput(f"a Decision takes a pgm.Variable of its options, not {variable!r}")
        what = f"what {variable.name} knows"
        known = _several(knows, what)
        names = as_ordered_names([getattr(one, "name", one) for one in known], what)
        if variable.name in names:
            raise InvalidInput(f"{variable.name} cannot know itself")
        self._set(variable=variable, knows=names)

    @property
    def name(self) -> str:
        """The name of its variable."""
        return self.variable.name

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Decision):
            return NotImplemented
        return (self.variable, set(self.knows)) == (other.variable, set(other.knows))

    def __hash__(self) -> int:
        return hash(self.name)

    def __repr__(self) -> str:
        return f"Decision({self.name!r}, knows={list(self.knows)!r})"


class Utility(SituationTable):
    """What each joint state of some variables is worth. A diagram's utilities add up.

    Args:
        name: Any text that is not the name of a variable.
        table: Finite numbers, of which costs are negative: an array with an axis for each parent,
            or by label, as for a `Factor`.
        parents: The variables, in order.
        title: A longer description.

    >>> test = pgm.Variable("Test", ["yes", "no"])
    >>> pgm.Utility("Cost", {"yes": -10, "no": 0}, parents=[test])
    Test  Cost
    yes    -10
    no       0
    """

    name: str
    title: str
    values: Floats
    """An axis for each parent; read-only."""

    def __init__(
        self,
        name: str,
        table: TableLiteral,
        parents: Variable | Iterable[Variable] = (),
        *,
        title: str = "",
    ) -> None:
        name = check_name(name)
        scope = _parents_of(name, parents)
        values = as_array(table, scope, f"the utilities of {name}")
        if not (is_fine := np.abs(values) <= MOST_UTILITY).all():
            place = tuple(np.argwhere(~is_fine)[0].tolist())
            row = f" at {describe_row(scope, place)}" * bool(scope)
            raise InvalidInput(
                f"the utilities of {name} must be finite, and at most {MOST_UTILITY:g} in size, "
                f"but the one{row} is {values[place]}",
                *[Advice("rule an option out by a large cost")] * bool(values[place] < 0),
            )
        self._set(name=name, title=str(title), parents=scope, values=frozen(values))

    @staticmethod
    def from_function(
        name: str, function: Callable[..., float], parents: Variable | Iterable[Variable]
    ) -> Utility:
        """The utility that is `function` of its parents' states, passed in order.

        >>> stock, demand = pgm.Variable("Stock", [0, 10, 20]), pgm.Variable("Demand", [5, 15])
        >>> sales = lambda stock, demand: 3 * min(stock, demand) - stock
        >>> pgm.Utility.from_function("Profit", sales, [stock, demand])[20, 15]
        25.0
        """
        scope = _parents_of(check_name(name), parents)
        if not callable(function):
            raise InvalidInput(f"from_function takes a name, then a function, not {function!r}")
        require_table(scope, f"the utilities of {name}", copies=6)
        found = [function(*states) for states in product(*(parent.states for parent in scope))]
        values = as_floats(found, f"the utilities of {name}")
        if values.ndim != 1:
            raise InvalidInput(f"the function of {name} must give one number, not {found[0]!r}")
        return Utility(name, values.reshape([len(parent) for parent in scope]), scope)

    def __getitem__(self, states: object) -> float:
        """One utility, by a state for each parent: in order, or as a mapping from names."""
        return float(self.values[place_in(self.parents, states)])

    def over(self, parents: Iterable[Variable]) -> Utility:
        """The same utilities, with axes and states in the order of these declarations."""
        scope = tuple(parents)
        own = {parent.name: parent for parent in self.parents}
        if sorted(parent.name for parent in scope) != sorted(own):
            raise InvalidInput(f"give exactly the variables {listed(own)}")
        values = self.values.transpose([list(own).index(parent.name) for parent in scope])
        for axis, parent in enumerate(scope):
            values = values.take(parent.positions_in(own[parent.name]), axis)
        return Utility(self.name, values, scope, title=self.title)

    def _headings(self) -> list[str]:
        return [self.name]

    def _cells(self, place: tuple[int, ...]) -> list[Any]:
        return [float(self.values[place])]

    def __eq__(self, other: object) -> bool:
        """Whether name and utilities are the same, whatever the order of parents and states."""
        if not isinstance(other, Utility):
            return NotImplemented
        try:
            theirs = other.over(self.parents)
        except InvalidInput:
            return False
        return self.name == other.name and np.array_equal(self.values, theirs.values)

    def __hash__(self) -> int:
        return hash(self.name)


def refuse_continuous(variables: Iterable[object]) -> None:
    """Raise if any of these is a continuous variable."""
    for variable in variables:
        if isinstance(variable, Continuous):
            raise InvalidInput(
                f"{variable.name} is continuous, and an influence diagram holds only discrete "
                "variables",
                Advice("divide it into bins"),
            )


def _several(variables: Any, what: str) -> tuple[Any, ...]:
    is_one = isinstance(variables, Variable | Continuous | str | int)
    found = (variables,) if is_one else in_order(variables, what)
    refuse_continuous(found)
    return found


def _parents_of(name: str, parents: Variable | Iterable[Variable]) -> tuple[Variable, ...]:
    what = f"the parents of {name}"
    return as_variables(_several(parents, what), what)
