"""Factors: tables of non-negative weights over variables, where weight = exp(−energy).

Every model is a product of factors. The arithmetic here is for people, one operation at a time;
the engines in `pgm.inference` work on flat arrays.

A factor holds its weights as they were typed. When they would leave the range of a float it holds
their logs, so no operation overflows or turns a small weight into an impossible one.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import islice, product
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from pgm.core.names import ByName, Names, as_mapping, as_names, as_ordered_names, listed
from pgm.core.potential import Operator
from pgm.core.table_literals import TableLiteral, as_array, as_weight_array, describe_row
from pgm.core.variable import State, Variable, as_variables
from pgm.runtime.arrays import SMALLEST, Array, Floats, frozen, log_of, log_sum_exp
from pgm.runtime.display import Displayed, text_table
from pgm.runtime.errors import Advice, ImpossibleEvidence, InvalidInput, TooLarge
from pgm.runtime.immutable import Immutable
from pgm.runtime.memory import format_count, require_memory

if TYPE_CHECKING:
    import pandas as pd

    from pgm.core.verdict import Verdict
    from pgm.independence.distributions import Condition

MOST_AXES = 64  # NumPy's limit
MOST_ROWS_PRINTED = 64


class Factor(Immutable, Displayed):
    """A weight for each joint state of some variables.

    Args:
        variables: The variables, in the order of the table's axes.
        values: The weights, finite and not negative, with one axis for each variable. Or by
            label: a mapping from states (a tuple for several), a Series or a DataFrame.

    >>> a, b = pgm.Variable("A", ["a0", "a1"]), pgm.Variable("B", ["b0", "b1"])
    >>> f = pgm.Factor([a, b], [[5, 1], [1, 3]])
    >>> f["a1", "b1"]
    3.0
    >>> print(f.sum_out("B").normalize())
    A   value
    a0    0.6
    a1    0.4
    """

    variables: tuple[Variable, ...]
    logs: Floats | None = None
    """The logs of the weights, where they and not `values` are the exact record."""

    def __init__(self, variables: Variable | Iterable[Variable], values: TableLiteral) -> None:
        scope = as_variables(variables, "a factor's variables")
        what = f"the weights of the factor over {listed(v.name for v in scope)}"
        self._set(variables=scope, values=as_weight_array(values, scope, what))

    @staticmethod
    def from_energy(variables: Variable | Iterable[Variable], energies: TableLiteral) -> Factor:
        """The factor exp(−energies). Any size of energy is safe; +inf forbids a state."""
        scope = as_variables(variables, "a factor's variables")
        what = f"the energies of the factor over {listed(v.name for v in scope)}"
        table = as_array(energies, scope, what)
        if not (table > -np.inf).all():
            raise InvalidInput(f"{what} must be numbers or +inf, not NaN or -inf")
        return Factor.unchecked(scope, np.asarray(-table), in_logs=True)

    @classmethod
    def unchecked(
        cls, variables: tuple[Variable, ...], table: Array, in_logs: bool = False
    ) -> Self:
        """A factor that takes over a table known to be valid: the engines' way in."""
        factor = cls.__new__(cls)
        table.setflags(write=False)
        factor.__dict__.update({"variables": variables, "logs" if in_logs else "values": table})
        return factor

    # Reading

    @property
    def names(self) -> tuple[str, ...]:
        """The names of the variables, in the order of the axes."""
        return tuple(variable.name for variable in self.variables)

    @cached_property
    def values(self) -> Floats:
        """The weights, read-only."""
        assert self.logs is not None
        top = self.logs.max()
        if np.isfinite(top) and not math.log(SMALLEST) < top < math.log(np.finfo(float).max):
            raise InvalidInput(
                f"the weights over {listed(self.names)} reach exp({top:.6g}), which no float "
                "holds: use .energies, or .normalize() first"
            )
        require_table(self.variables, "the weights")
        return frozen(np.asarray(np.exp(self.logs)))

    @property
    def log_values(self) -> Floats:
        """The natural logs of the weights."""
        return log_of(self.values) if self.logs is None else self.logs

    @property
    def energies(self) -> Floats:
        """Minus the logs of the weights: +inf where a weight is zero."""
        return np.asarray(0.0 - self.log_values)

    def __getitem__(self, states: object) -> float:
        """One weight, by a state for each variable: in order, or as a mapping from names."""
        if hasattr(states, "items"):
            given = as_mapping(states, "a key maps names to states")
            self._axes(given)
            states = tuple(given[name] for name in self.names if name in given)
        labels = states if isinstance(states, tuple) else (states,)
        if len(labels) != len(self.variables):
            raise InvalidInput(f"give one state for each of {listed(self.names)}, not {states!r}")
        return self._weight(tuple(map(Variable.index, self.variables, labels)))

    def _weight(self, place: tuple[int, ...]) -> float:
        return float(self.values[place])

    __iter__ = None  # Python would otherwise iterate by asking for the states 0, 1, ...

    def to_dict(self) -> dict[Any, float]:
        """The weights by state, or by tuple of states if there are several variables."""
        require_table(self.variables, "the dictionary", copies=24 + len(self.variables))
        states = [variable.states for variable in self.variables]
        keys = states[0] if len(states) == 1 else product(*states)
        return dict(zip(keys, self.values.ravel().tolist(), strict=True))

    def to_frame(self) -> pd.DataFrame:
        """The printed table: a row for each joint state, which is its index, and its `value`."""
        import pandas as pd

        require_table(self.variables, "the frame", copies=2 + len(self.variables) / 4)
        return pd.DataFrame({"value": self.values.ravel()}, state_index(self.variables))

    def to_latex(self) -> str:
        """The printed table, in full, as a `tabular` that needs no package."""
        from pgm.core.latex import tabular

        require_table(self.variables, "the text", copies=16 * (len(self.variables) + 2))
        return tabular(*self.printed_rows(most=None))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.values, dtype=dtype, copy=copy)

    # Arithmetic

    def __mul__(self, other: Factor) -> Factor:
        """The product, over the variables of both. Variables and states align by label."""
        if not isinstance(other, Factor):
            return NotImplemented
        scope = self.variables + tuple(v for v in other.variables if v.name not in self.names)
        require_table(scope, "the product")
        return _compute(
            scope,
            [self, other],
            lambda mine, its: np.multiply(
                self._broadcast(mine, scope), other._broadcast(its, scope), order="C"
            ),
            lambda mine, its: self._broadcast(mine, scope) + other._broadcast(its, scope),
        )

    def __truediv__(self, other: Factor) -> Factor:
        """The quotient, aligned as the product is. As in the books, 0 / 0 is 0.

        >>> joint = pgm.example("asia").query(["smoke", "lung"])
        >>> round((joint / joint.marginal("smoke"))["yes", "yes"], 6)
        0.1
        """
        if not isinstance(other, Factor):
            return NotImplemented
        scope = self.variables + tuple(v for v in other.variables if v.name not in self.names)
        require_table(scope, "the quotient", copies=2)

        def divided(mine: Array, its: Array, divide: np.ufunc, zero: float) -> Array:
            top, bottom = np.broadcast_arrays(
                self._broadcast(mine, scope), other._broadcast(its, scope)
            )
            if (undefined := (bottom == zero) & (top != zero)).any():
                place = describe_row(scope, map(int, np.argwhere(undefined)[0]))
                raise InvalidInput(f"the quotient has a division by zero at {place}")
            return np.asarray(divide(top, bottom, out=np.full(top.shape, zero), where=top != zero))

        return _compute(
            scope,
            [self, other],
            lambda mine, its: divided(mine, its, np.divide, 0.0),
            lambda mine, its: divided(mine, its, np.subtract, -np.inf),
        )

    def sum_out(self, names: Names) -> Factor:
        """Add up over the states of these variables."""
        axes = self._axes(as_names(names))
        return _compute(
            self._without(axes), [self], lambda t: t.sum(axes), lambda t: log_sum_exp(t, axes)
        )

    def max_out(self, names: Names) -> Factor:
        """Keep the largest weight over the states of these variables."""
        axes = self._axes(as_names(names))
        return self._rearranged(self._without(axes), lambda table: table.max(axes))

    def eliminate(self, name: str, operator: Operator = Operator.SUM) -> Factor:
        """`sum_out` or `max_out`, as the engine's loop asks of any `Potential`."""
        return self.max_out(name) if operator == Operator.MAX else self.sum_out(name)

    def marginal(self, names: Names) -> Factor:
        """Sum out all other variables, and put these in this order."""
        kept = [self.variables[axis] for axis in self._axes(as_ordered_names(names, "names"))]
        return self.sum_out(set(self.names) - {v.name for v in kept}).aligned(kept)

    def condition(self, given: Mapping[str, State]) -> Factor:
        """Fix these variables and drop their axes. The weights are not normalised."""
        given = as_mapping(given, "given must map names to states")
        axes = self._axes(given)
        cut = tuple(
            v.index(given[v.name]) if v.name in given else slice(None) for v in self.variables
        )
        return self._rearranged(self._without(axes), lambda table: table[cut])

    def normalize(self) -> Factor:
        """Scale the weights to sum to one."""
        if not (self.values.any() if self.logs is None else (self.logs > -np.inf).any()):
            raise ImpossibleEvidence(f"every weight over {listed(self.names)} is zero")
        return _compute(self.variables, [self], lambda t: t / t.sum(), _normalized_logs)

    def aligned(self, variables: Sequence[Variable]) -> Factor:
        """The same weights, with axes and states in the order of these declarations."""
        scope = as_variables(variables, "the variables to align with")
        if sorted(v.name for v in scope) != sorted(self.names):
            raise InvalidInput(f"give exactly the variables {listed(self.names)}")
        return self._rearranged(scope, lambda table: self._broadcast(table, scope))

    def _axes(self, names: Iterable[str]) -> tuple[int, ...]:
        axis_of = ByName({name: axis for axis, name in enumerate(self.names)})
        return tuple(axis_of[name] for name in names)

    def _without(self, axes: tuple[int, ...]) -> tuple[Variable, ...]:
        return tuple(v for axis, v in enumerate(self.variables) if axis not in axes)

    def _broadcast(self, table: Array, scope: tuple[Variable, ...]) -> Array:
        """This factor's table, ready to broadcast over a scope that holds its variables."""
        names = self.names
        shared = [variable for variable in scope if variable.name in names]
        axes = self._axes(variable.name for variable in shared)
        for variable, axis in zip(shared, axes, strict=True):
            if variable != self.variables[axis]:
                table = table.take(variable.positions_in(self.variables[axis]), axis)
        return table.transpose(axes).reshape([len(v) if v.name in names else 1 for v in scope])

    def _rearranged(self, scope: tuple[Variable, ...], pick: Callable[[Array], Array]) -> Factor:
        return _compute(scope, [self], pick, pick)

    # As a joint distribution, normalised or not

    def independent(
        self, x: Names, y: Names, given: Condition = (), *, tolerance: float | None = None
    ) -> Verdict:
        """Whether X is independent of Y given Z, as for `DiscreteModel.independent`."""
        from pgm.independence.distributions import independent

        return independent(self, x, y, given, tolerance)

    def is_positive(self) -> Verdict:
        """Whether no weight is zero. The counterexample is a joint state whose weight is."""
        from pgm.independence.positivity import is_positive

        return is_positive(self)

    # Comparing and printing

    def __eq__(self, other: object) -> bool:
        """Whether the weights are the same, whatever the order of variables and states."""
        if not isinstance(other, Factor):
            return NotImplemented
        try:
            theirs = other.aligned(self.variables)
        except InvalidInput:
            return False
        if self.logs is None and theirs.logs is None:
            return np.array_equal(self.values, theirs.values)
        return np.array_equal(self.log_values, theirs.log_values)

    def __hash__(self) -> int:
        return hash(frozenset(self.names))

    def printed_rows(self, most: int | None = MOST_ROWS_PRINTED) -> tuple[list[list[str]], int]:
        """The heading and rows of the printed table, and how many columns hold labels."""
        try:
            heading, numbers = "value", self.values
        except InvalidInput:
            heading, numbers = "energy", self.energies
        rows = labelled_rows(self.variables, [heading], numbers.reshape(-1, 1), most)
        return rows, len(self.variables)

    def __repr__(self) -> str:
        return text_table(*self.printed_rows())


def labelled_rows(
    scope: Sequence[Variable], headings: list[str], rows: Array, most: int | None
) -> list[list[str]]:
    """A heading, then the first rows of numbers, each after its joint state of `scope`."""
    states = islice(product(*(variable.states for variable in scope)), most)
    lines = [[*(variable.name for variable in scope), *headings]]
    lines += [
        [*map(str, labels), *(f"{number:.6g}" for number in row)]
        for labels, row in zip(states, rows, strict=False)
    ]
    if most is not None and len(rows) > most:
        lines.append([f"({len(rows) - most:,} more)"] + [""] * (len(lines[0]) - 1))
    return lines


def state_index(scope: Sequence[Variable]) -> pd.Index:
    """The joint states as a pandas index, in the order of a table's entries."""
    import pandas as pd

    if len(scope) == 1:
        return pd.Index(scope[0].states, name=scope[0].name)
    if not scope:
        return pd.RangeIndex(1)
    return pd.MultiIndex.from_product([v.states for v in scope], names=[v.name for v in scope])


def require_table(scope: Sequence[Variable], what: str, copies: float = 1) -> None:
    """Raise `TooLarge`, before anything is allocated, if a table over `scope` cannot be held."""
    cells = _cell_count(scope)
    require_memory(
        math.ceil(8 * copies) * cells,
        f"{what}, a table of {format_count(cells)} cells,",
        Advice("use fewer variables"),
    )
    if len(scope) > MOST_AXES:
        raise TooLarge(f"{what} has {len(scope)} variables, and a table holds at most {MOST_AXES}")


def _cell_count(scope: Sequence[Variable]) -> int:
    return math.prod(map(len, scope))


def _normalized_logs(logs: Floats) -> Floats:
    shifted = logs - logs.max()  # Beside a huge log, the log of the sum would be rounded away.
    return np.asarray(shifted - log_sum_exp(shifted))


def _compute(
    scope: tuple[Variable, ...],
    operands: list[Factor],
    on_weights: Callable[..., Array],
    on_logs: Callable[..., Array],
) -> Factor:
    """Do an operation on the weights if floats can hold the result, and on their logs if not."""
    if all(operand.logs is None for operand in operands):
        require_table(scope, "the result")
        try:
            with np.errstate(over="raise", under="raise"):
                table = on_weights(*(operand.values for operand in operands))
            return Factor.unchecked(scope, np.asarray(table, order="C"))
        except FloatingPointError:
            pass
    largest = max([scope, *(operand.variables for operand in operands)], key=_cell_count)
    require_table(largest, "arithmetic in logs", copies=3)
    table = on_logs(*(operand.log_values for operand in operands))
    return Factor.unchecked(scope, np.asarray(table, order="C"), in_logs=True)
