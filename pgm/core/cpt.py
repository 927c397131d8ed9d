"""Conditional probability tables: the factors of a Bayesian network."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import product
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from pgm.core.continuous import Continuous
from pgm.core.factor import MOST_ROWS_PRINTED, Factor, labelled_rows, require_table, state_index
from pgm.core.names import as_mapping, check_choice, listed
from pgm.core.table_literals import TableLiteral, as_weight_array, describe_row
from pgm.core.variable import State, Variable, as_variables
from pgm.runtime.arrays import Floats, frozen
from pgm.runtime.errors import Advice, ImpossibleEvidence, InvalidInput

if TYPE_CHECKING:
    import pandas as pd

    from pgm.core.noisy_max import NoisyMax

ROUNDING = 0.002
"""How far a row's sum may be from one and still be rescaled, since files are rounded."""

_EXACT = 1e-12  # A row this close to one is left as typed.
_GIVE_IT_BINS = "cut the parent into bins, as a pgm.Variable with cuts"


class CPT(Factor):
    """The distribution of a variable for each joint state of its parents.

    Args:
        child: The variable.
        table: An array shaped `(*parents, child)`, or a mapping from the parents' states (a tuple
            for several parents) to rows. A row is a list in the child's order, or a mapping from
            its states. A DataFrame has the parents' states as its index and the child's as columns.
        parents: The parent variables, in order.

    >>> rain, grass = pgm.Variable("Rain", ["yes", "no"]), pgm.Variable("Grass", ["wet", "dry"])
    >>> pgm.CPT(grass, {"yes": [0.9, 0.1], "no": [0.2, 0.8]}, parents=[rain])
    Rain  Grass=wet  Grass=dry
    yes         0.9        0.1
    no          0.2        0.8
    """

    def __init__(
        self,
        child: Variable,
        table: TableLiteral,
        parents: Variable | Iterable[Variable] = (),
    ) -> None:
        family = as_family(child, parents)
        values = as_weight_array(table, family, f"the probabilities of {child.name}")
        self._set(variables=family, values=summing_to_one(values, family))

    @staticmethod
    def noisy_or(
        child: Variable,
        causes: Mapping[Variable, Any],
        leak: float = 0.0,
        *,
        on: State | None = None,
    ) -> NoisyMax:
        """A two-state child that any cause can turn on, each with its own probability.

        Args:
            child: The variable.
            causes: For each parent, a mapping from its active states to the probability that it
                turns the child on. A bare probability will do if the parent's states are like yes
                and no.
            leak: The probability that the child is on with no cause.
            on: The child's state that means on, unless its states are like yes and no.

        >>> flu, cold, fever = (pgm.Variable(n, ["yes", "no"]) for n in ["Flu", "Cold", "Fever"])
        >>> pgm.CPT.noisy_or(fever, {flu: 0.8, cold: 0.5})["yes", "yes", "yes"]
        0.9
        """
        from pgm.core.noisy_max import noisy_or

        return noisy_or(child, causes, leak, on)

    @staticmethod
    def noisy_max(
        child: Variable,
        causes: Mapping[Variable, Any],
        leak: TableLiteral | None = None,
        *,
        levels: Sequence[State] | None = None,
    ) -> NoisyMax:
        """A child at the highest level that any cause yields, each by itself.

        Args:
            child: The variable.
            causes: For each parent, a mapping from its states to the distribution of the level
                that it yields; a state left out yields the lowest. Or an array shaped
                (parent, child).
            leak: The distribution of the level that the background yields.
            levels: The child's states from lowest to highest, if that is not their declared order.
        """
        from pgm.core.noisy_max import NoisyMax

        return NoisyMax(child, causes, leak, levels)

    @staticmethod
    def from_function(
        child: Variable, function: Callable[..., State], parents: Variable | Iterable[Variable]
    ) -> CPT:
        """A child whose state is `function` of its parents' states, passed in order.

        >>> a, b, odd = (pgm.Variable(name, 2) for name in ["A", "B", "Odd"])
        >>> pgm.CPT.from_function(odd, lambda a, b: a ^ b, [a, b])[1, 0, 1]
        1.0
        """
        family = as_family(child, parents)
        if not callable(function):
            raise InvalidInput(f"from_function takes the child, then a function, not {function!r}")
        require_table(family, f"the CPT of {child.name}")
        table = np.zeros(tuple(map(len, family)))
        rows = table.reshape(-1, len(child))
        for row, states in enumerate(product(*(parent.states for parent in family[:-1]))):
            rows[row, child.index(function(*states))] = 1
        return CPT.unchecked(family, table)

    @staticmethod
    def from_frame(
        frame: Any,
        child: Variable | str | None = None,
        parents: Iterable[Variable | str] | None = None,
    ) -> CPT:
        """A CPT from a table with a row for each joint state of the parents, as `to_frame` gives.

        Args:
            frame: A DataFrame, or the path of a CSV, Excel or Parquet file. The parents' states are
                its named index, or else its first columns. Each other column is a state of the
                child, headed like "wet" or like "Grass=wet". Percentages such as 90% will do.
            child: The variable or its name, if neither the headings nor `columns.name` give it.
            parents: The variables or their names, if the headings leave any doubt.

        >>> sheet = {"Rain": ["yes", "no"], "Grass=wet": [0.9, 0.2], "Grass=dry": [0.1, 0.8]}
        >>> pgm.CPT.from_frame(sheet)["no", "dry"]
        0.8
        """
        from pgm.data.cpt_sheets import read_cpt

        return read_cpt(frame, child, parents)

    def with_row(self, parents: Mapping[str, State], row: TableLiteral) -> CPT:
        """The CPT with another distribution for one joint state of the parents.

        >>> pgm.example("asia").cpt("lung").with_row({"smoke": "no"}, [0.02, 0.98])
        smoke  lung=yes  lung=no
        yes         0.1      0.9
        no         0.02     0.98
        """
        states = as_mapping(parents, "with_row maps each parent to its state")
        if sorted(self._axes(states)) != list(range(len(self.parents))):
            wanted = listed(self.names[:-1]) or "no variable, as it has no parents"
            raise InvalidInput(f"a row of {self.child.name} needs a state for {wanted}")
        table = self.values.copy()
        place = tuple(parent.index(states[parent.name]) for parent in self.parents)
        table[place] = as_weight_array(row, [self.child], f"a row of {self.child.name}")
        return CPT(self.child, table, self.parents)

    @property
    def child(self) -> Variable:
        """The variable whose distribution this is."""
        return self.variables[-1]

    @property
    def parents(self) -> tuple[Variable, ...]:
        """The parents, in the order of the table's axes."""
        return self.variables[:-1]

    @property
    def free_parameters(self) -> int:
        """How many of the table's numbers can be chosen freely: all but one in each row."""
        return self.values.size - self.values.size // len(self.child)

    def aligned(self, variables: Sequence[Variable]) -> Factor:
        """As for any factor. The result is a CPT if the child is still last."""
        factor = super().aligned(variables)
        if factor.names[-1] == self.child.name:
            return CPT.unchecked(factor.variables, factor.values)
        return factor

    def to_frame(self) -> pd.DataFrame:
        """A row for each joint state of the parents, and a column for each state of the child."""
        import pandas as pd

        require_table(self.variables, "the frame", copies=2 + len(self.variables) / 4)
        rows = self.values.reshape(-1, len(self.child))
        return pd.DataFrame(rows, state_index(self.parents), state_index([self.child]), copy=True)

    def printed_rows(self, most: int | None = MOST_ROWS_PRINTED) -> tuple[list[list[str]], int]:
        """One row for each joint state of the parents."""
        headings = [f"{self.child.name}={state}" for state in self.child.states]
        rows = self.values.reshape(-1, len(self.child))
        return labelled_rows(self.parents, headings, rows, most), len(self.parents)


def conditional_of(joint: Factor, impossible: Literal["error", "uniform"]) -> CPT:
    """The distribution of a factor's last variable given the others."""
    check_choice(impossible, "way with impossible rows", ["error", "uniform"])
    require_table(joint.variables, "the conditional", copies=5)
    *parents, child = joint.variables
    logs = joint.log_values
    undefined = logs.max(axis=-1, keepdims=True) == -np.inf
    if impossible == "error" and undefined.any():
        row = describe_row(parents, map(int, np.argwhere(undefined)[0][:-1]))
        raise ImpossibleEvidence(
            f"{row} has probability zero, so {child.name} has no distribution given it",
            Advice("fill such rows", impossible="uniform"),
        )
    logs = np.where(undefined, 0.0, logs)
    weights = np.exp(logs - logs.max(axis=-1, keepdims=True))
    return CPT.unchecked(joint.variables, weights / weights.sum(axis=-1, keepdims=True))


def as_family(child: Variable, parents: Variable | Iterable[Variable]) -> tuple[Variable, ...]:
    """The parents, then the child, checked."""
    if not isinstance(child, Variable):
        raise InvalidInput(f"a CPT's child must be a pgm.Variable, not {child!r}")
    for parent in parents if isinstance(parents, list | tuple) else [parents]:
        if isinstance(parent, Continuous):
            raise continuous_parent(parent.name, child.name, Advice(_GIVE_IT_BINS))
    parents = as_variables(parents, f"the parents of {child.name}")
    return as_variables((*parents, child), f"the family of {child.name}")


def continuous_parent(parent: str, child: str, *advice: Advice) -> InvalidInput:
    """The error for a family that has no exact posterior."""
    return InvalidInput(
        f"{child} is discrete and its parent {parent} is continuous, which exact inference cannot "
        "handle",
        *advice,
    )


def summing_to_one(values: Floats, family: Sequence[Variable]) -> Floats:
    """The table with rounded rows rescaled. A row further off is an error."""
    with np.errstate(over="ignore"):
        sums = values.sum(axis=-1, keepdims=True)
    gaps = np.abs(sums - 1)
    widest = gaps.max()
    if widest <= _EXACT:
        return values
    if widest > ROUNDING + _EXACT:
        worst = np.unravel_index(gaps.argmax(), gaps.shape)
        row = f" given {describe_row(family[:-1], map(int, worst[:-1]))}" if len(family) > 1 else ""
        raise InvalidInput(
            f"the probabilities of {family[-1].name}{row} sum to {sums[worst]:.6g}, not 1"
        )
    return frozen(np.where(gaps > _EXACT, values / sums, values))
