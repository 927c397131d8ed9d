"""The visible layer as its user sees it: named units of three kinds, and their columns.

Rows come in two forms. *Values* have a number for each unit: for a categorical one, the position
of its state. *Columns* are what the weights multiply, with a 0 or 1 for each such state. NaN is a
missing value in both.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from pgm.core.continuous import Continuous
from pgm.core.names import Names, as_names
from pgm.core.variable import Variable
from pgm.data.matrix import (
    Data,
    Matrix,
    as_named,
    is_table,
    read_columns,
    read_matrix,
    required_columns,
)
from pgm.rbm.engine.kinds import Kinds
from pgm.runtime.arrays import Array, Floats, Ints, starts_of
from pgm.runtime.errors import Advice
from pgm.runtime.immutable import Immutable
from pgm.runtime.memory import FEWER_ROWS, require_memory

if TYPE_CHECKING:
    from pgm.data.frames import UserTable

KINDS = ("binary", "gaussian", "categorical")


class VisibleLayer(Immutable):
    """Units by name. Those that are neither `categorical` nor `gaussian` are binary."""

    names: tuple[str, ...]
    categorical: dict[str, Variable]
    gaussian: frozenset[str]

    def __init__(
        self,
        names: Sequence[str],
        categorical: Collection[Variable] = (),
        gaussian: Collection[str] = (),
    ) -> None:
        by_name = {variable.name: variable for variable in categorical}
        self._set(names=tuple(names), categorical=by_name, gaussian=frozenset(gaussian))

    def kind(self, name: str) -> str:
        """One of `KINDS`."""
        if name in self.categorical:
            return "categorical"
        return "gaussian" if name in self.gaussian else "binary"

    def variable(self, name: str) -> Variable | Continuous:
        """The unit as a variable."""
        if name in self.categorical:
            return self.categorical[name]
        return Continuous(name) if name in self.gaussian else Variable(name, 2)

    @cached_property
    def numbers(self) -> dict[str, int]:
        """Each unit's place in the layer."""
        return {name: number for number, name in enumerate(self.names)}

    @cached_property
    def starts(self) -> Ints:
        """Each unit's first column, and then the number of columns."""
        if not self.categorical:
            return np.arange(len(self.names) + 1)
        return starts_of(len(self.categorical.get(name, [1])) for name in self.names)

    def columns(self, name: str) -> Ints:
        """The columns of one unit."""
        number = self.numbers[name]
        return np.arange(self.starts[number], self.starts[number + 1])

    @cached_property
    def unit_of(self) -> Ints:
        """For each column, the number of its unit."""
        return np.arange(len(self.names)).repeat(np.diff(self.starts))

    @cached_property
    def column_names(self) -> tuple[str, ...]:
        """A unit's name, or for a state of a categorical unit a name like "Sky=rain"."""
        names: list[str] = []
        for name in self.names:
            unit = self.categorical.get(name)
            names += [name] if unit is None else [f"{name}={state}" for state in unit.states]
        return tuple(names)

    @cached_property
    def kinds(self) -> Kinds:
        """The layer as the engine sees it."""
        firsts: dict[int, list[int]] = {}
        for number in self._numbers_of(self.categorical):
            size = self.starts[number + 1] - self.starts[number]
            firsts.setdefault(size, []).append(self.starts[number])
        groups = tuple(np.add.outer(np.arange(size), own) for size, own in firsts.items())
        return Kinds(self.starts[self._numbers_of(self.gaussian)], groups)

    def _numbers_of(self, names: Collection[str]) -> Ints:
        return np.array(sorted(self.numbers[name] for name in names), np.int64)

    # Between values and columns

    def expanded(self, values: Array) -> Array:
        """Rows of values as rows of columns."""
        if not self.categorical:
            return values
        columns = values[:, self.unit_of]
        for group in self.kinds.categorical:
            states = columns[:, group]
            is_on = states == np.arange(len(group))[:, None]
            columns[:, group] = np.where(np.isnan(states), np.nan, is_on)
        return columns

    def collapsed(self, columns: Floats) -> Floats:
        """The inverse of `expanded`, for rows with no missing value."""
        values = columns[:, self.starts[:-1]]
        for group in self.kinds.categorical:
            values[:, self.unit_of[group[0]]] = columns[:, group].argmax(axis=1)
        return values

    # Between the user's rows and values

    def read(
        self, data: Data, missing: bool = False, whole: bool = False, ignore: Names = ()
    ) -> Matrix:
        """The values of the user's rows, checked as `Matrix.check` describes.

        The units in `ignore` are missing in every row.
        """
        ignore = as_names(ignore, "ignore")
        if len(self.gaussian) in (0, len(self.names)) and not (self.categorical or ignore):
            rows = read_matrix(data, self.names)
            rows.check(not self.gaussian, missing, whole)
            return rows
        if isinstance(data, Matrix):  # It has been read already.
            return data
        table, columns = self.find_columns(data, ignore)
        rows = self.read_table(table, columns, missing, whole)
        return rows if is_table(data) else rows._replace(index=None, single=np.ndim(data) == 1)

    def find_columns(
        self, data: Data, ignore: Names, target: str | None = None
    ) -> tuple[UserTable, dict[str, int]]:
        """The rows as a table, and the position in it of each unit that is to be read.

        Every unit needs a column, unless the caller leaves some out: a target, or those to ignore.
        """
        from pgm.data.frames import as_table
        from pgm.data.matching import evidence_columns

        table = as_table(as_named(data, self.names))
        if target is None and not ignore:
            return table, required_columns(table, self.names)
        return table, evidence_columns(table, self.names, ignore, [target] if target else [])

    def read_table(
        self, table: UserTable, columns: Mapping[str, int], missing: bool, whole: bool
    ) -> Matrix:
        """As `read`, from the columns at these positions. Units that have none are missing."""
        from pgm.data.encoding import column_codes

        shape = len(table.frame), len(self.names)
        require_memory(table.size + 16.0 * shape[0] * shape[1], "the coded table", FEWER_ROWS)
        values = np.full(shape, np.nan)
        for kind in "binary", "gaussian":
            if own := {name: at for name, at in columns.items() if self.kind(name) == kind}:
                numbers = read_columns(table, own)
                numbers.check(kind == "binary", missing=True, whole=whole)
                values[:, [self.numbers[name] for name in own]] = numbers.values
        for name in self.categorical.keys() & columns.keys():
            codes = column_codes(table, table.column(columns[name]), self.categorical[name])
            values[:, self.numbers[name]] = np.where(codes < 0, np.nan, codes)
        rows = Matrix(values, self.names, table.frame.index)
        if not missing:
            reason = "this needs whole rows"
            way = Advice("leave such rows out")
            rows.refuse(slice(0, None), np.isnan(values), reason, way)
        return rows

    def labelled(self, values: Floats, source: Matrix | None = None) -> Any:
        """Drawn rows in the form of their `source`, or as a table if they have labels."""
        if not self.categorical:
            return values if source is None else source.like(values, self.names)
        import pandas as pd

        from pgm.data.cases import labelled

        cells: dict[str, Any] = dict(zip(self.names, values.T, strict=True))
        for name in self.names:
            if isinstance(unit := self.variable(name), Variable):
                codes = cells[name].astype(np.int64)
                cells[name] = labelled(unit, codes) if name in self.categorical else codes
        frame = pd.DataFrame(cells, None if source is None else source.index)
        return frame.iloc[0] if source is not None and source.single else frame


class Readout:
    """From the means of the columns to the means of the units.

    A categorical unit whose states are numbers has their expected value. Any other keeps a column
    for each state.
    """

    def __init__(self, layer: VisibleLayer) -> None:
        self._amounts = np.ones(layer.starts[-1])
        is_first = np.ones(layer.starts[-1], np.bool_)
        names = list(layer.column_names)
        for name, unit in layer.categorical.items():
            if all(type(state) in (int, float) for state in unit.states):
                columns = layer.columns(name)
                self._amounts[columns], is_first[columns[1:]] = unit.states, False
                names[columns[0]] = name
        self.firsts: Ints = np.flatnonzero(is_first)
        self.names = [names[column] for column in self.firsts]

    def __call__(self, means: Floats) -> Floats:
        """The figures for each row."""
        return np.add.reduceat(means * self._amounts, self.firsts, axis=1)
