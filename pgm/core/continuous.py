"""Real-valued variables."""

from __future__ import annotations

import numpy as np

from pgm.core.label_values import number_of
from pgm.core.names import check_name
from pgm.core.variable import PREVIOUS, Variable
from pgm.runtime.errors import InvalidInput
from pgm.runtime.immutable import Immutable

LARGEST = 1e150
"""The largest size of a value or a parameter, so that its square is still a float."""


class Continuous(Immutable):
    """A variable whose values are real numbers, such as a height.

    >>> pgm.Continuous("Height", title="Height in cm")
    Continuous('Height')
    """

    name: str
    title: str

    def __init__(self, name: str, *, title: str = "") -> None:
        self._set(name=check_name(name), title=str(title))

    @property
    def previous(self) -> Continuous:
        """The same variable one step earlier, as a parent in a `DynamicNet`."""
        return Continuous(self.name + PREVIOUS)

    def value(self, finding: object) -> float:
        """An observed value as a number, checked."""
        if type(finding) is float and abs(finding) <= LARGEST:
            return finding
        number = None if isinstance(finding, bool | np.bool_) else number_of(finding)
        if number is None or not abs(number) <= LARGEST:
            raise InvalidInput(
                f"{self.name} is continuous, so it takes one finite number, not {finding!r}"
            )
        return number

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Continuous) and self.name == other.name

    def __hash__(self) -> int:
        return hash(self.name)

    def __repr__(self) -> str:
        return f"Continuous({self.name!r})"


class Placeholder(Variable):
    """A continuous variable as code for tables sees it: one state, observed or missing."""

    continuous: Continuous
    """The variable that it stands for."""

    def __init__(self, continuous: Continuous) -> None:
        name, title = continuous.name, continuous.title
        self._set(name=name, states=("any value",), title=title, continuous=continuous)


AnyVariable = Variable | Continuous


def as_discrete(variable: AnyVariable) -> Variable:
    """The variable itself, or its placeholder."""
    return Placeholder(variable) if isinstance(variable, Continuous) else variable


def as_meant(variable: Variable) -> AnyVariable:
    """The inverse of `as_discrete`."""
    return variable.continuous if isinstance(variable, Placeholder) else variable
