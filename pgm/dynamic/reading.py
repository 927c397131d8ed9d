"""From the user's tables to `Sequences`, and from answers back to the order of the user's rows."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pgm.core.continuous import as_discrete
from pgm.core.names import Names, as_names, listed, spelled
from pgm.data.cases import Cases, Rows, row_name
from pgm.data.encoding import read_evidence
from pgm.data.frames import UserTable
from pgm.data.infer_states import is_missing
from pgm.dynamic.order import UNNAMED_INDEX, require_even_steps, require_one_sequence
from pgm.dynamic.sequences import Sequences
from pgm.dynamic.slices import Slices
from pgm.dynamic.times import counts_steps, is_time_name, numbers_in
from pgm.runtime.arrays import Array, Ints, starts_of
from pgm.runtime.errors import Advice, InvalidInput


class Recording(NamedTuple):
    """Coded sequences, and how they lay in the user's table."""

    sequences: Sequences
    index: pd.Index
    """The labels of the user's rows, in the user's order."""
    places: Ints | None = None
    """For each of the user's rows, its step, if the sequences had to be sorted apart."""
    labels: pd.Index | None = None
    """The name of each sequence, unless there is just the one table."""

    def restored(self, by_step: Array) -> Array:
        """An array with an entry for each step, in the order of the user's rows."""
        return by_step if self.places is None else by_step[self.places]


class Roles(NamedTuple):
    """What the columns of a table are for."""

    variables: Collection[str] | None
    """None if they are all the columns that have no other role."""
    readings: Sequence[str]
    """The variables that a bare list of values could belong to."""
    by: str | None
    ignore: Names


def read_observations(rows: Rows, slices: Slices, by: str | None, ignore: Names) -> Recording:
    """Code sequences against a model's variables. One with no column is missing throughout."""
    variables = list(map(as_discrete, slices.variables))
    readings = [slices.variables[number].name for number in sorted(slices.childless)]
    return read_sequences(
        rows,
        Roles(slices.numbers, readings, by, ignore),
        lambda table, passed_over: read_evidence(table, variables, ignore=passed_over),
    )


def read_sequences(
    rows: Rows, roles: Roles, code: Callable[[UserTable, list[str]], Cases]
) -> Recording:
    """One table, one table with a column that names the sequences, or a list of tables.

    `code` turns a table into cases, given the columns to pass over.
    """
    by = _checked_id(roles)
    ignored = list(as_names(roles.ignore, "ignore"))
    order: Ints | None = None
    labels: pd.Index | None = None
    if _are_many(rows):
        if by is not None:
            raise InvalidInput("give a list of sequences or a column that names them, not both")
        table, lengths = _stacked([_as_table(each, roles) for each in rows])
        starts = starts_of(lengths)
        labels = pd.RangeIndex(len(lengths), name="sequence")
    else:
        table = _as_table(rows, roles)
        starts = np.array([0, len(table.frame)])
    index = table.frame.index
    levels = _index_levels(table)
    if not len(index):
        raise InvalidInput("a sequence needs at least one row")
    if by is not None:
        numbers, labels = _sequence_numbers(table, by, levels)
        starts = starts_of(np.bincount(numbers))
        if (numbers[1:] < numbers[:-1]).any():
            order = np.argsort(numbers, kind="stable")

    passed_over = [name for name in [*ignored, by] if name is not None and name not in levels]
    ignored += [table.names[table.position(name)] for name in passed_over]
    others = levels | _other_columns(table, roles.variables, passed_over)
    if labels is None:
        require_one_sequence({name: others[name] for name in others if name not in ignored})
    in_order = slice(None) if order is None else order
    counters = _step_counters(table, others, in_order, starts)
    require_even_steps(others | counters, [*ignored, *counters], in_order, starts)

    cases = code(table, passed_over)
    if order is None:
        return Recording(Sequences(cases, starts), index, None, labels)
    return Recording(Sequences(cases.take(order), starts), index, np.argsort(order), labels)


def _checked_id(roles: Roles) -> str | None:
    if _is_collection(roles.by):
        raise InvalidInput(
            "by names one column", Advice("join the columns that name the sequences into one")
        )
    if roles.by is not None and spelled(roles.by) in (roles.variables or ()):
        raise InvalidInput(
            f"{roles.by} is a variable of the model, so it cannot name the sequences"
        )
    return roles.by


def _index_levels(table: UserTable) -> dict[str, Any]:
    """The labels of the rows, level by level. A column of the same name comes first."""
    index = table.frame.index
    if isinstance(index, pd.RangeIndex) and index.name is None:
        return {}
    return {
        UNNAMED_INDEX if name is None else str(name): index.get_level_values(level)
        for level, name in enumerate(index.names)
        if name is None or table.find(str(name)) is None
    }


def _other_columns(
    table: UserTable, variables: Collection[str] | None, passed_over: list[str]
) -> dict[str, Any]:
    """The cells of the columns that are no variables."""
    if variables is None:
        positions = set(map(table.position, passed_over))
    else:
        positions = set(range(len(table.names))).difference(map(table.find, variables))
    return {table.names[position]: table.arrays[position] for position in sorted(positions)}


def _step_counters(
    table: UserTable, others: Collection[str], order: Ints | slice, starts: Ints
) -> dict[str, Any]:
    """The cells of any variables that are plainly the time, such as the year."""
    found = {}
    for position, name in enumerate(table.names):
        if is_time_name(name) and name not in others:
            numbers = numbers_in(table.arrays[position])
            if numbers is not None and counts_steps(numbers[order], starts):
                found[name] = table.arrays[position]
    return found


def _as_table(rows: Rows, roles: Roles) -> UserTable:
    rows = _as_rows(rows, roles)
    return rows if isinstance(rows, UserTable) else UserTable(rows, empty_lines=True)


def _is_collection(thing: object) -> bool:
    return hasattr(thing, "__len__") and not isinstance(thing, str | bytes)


def _are_many(rows: Rows) -> bool:
    """A list of tables, and not a list of records or of bare values."""
    if not isinstance(rows, list | tuple) or not rows:
        return False
    first = rows[0]
    if isinstance(first, Mapping):
        return any(map(_is_collection, first.values()))
    is_path = isinstance(first, os.PathLike) or (
        isinstance(first, str) and (os.path.isfile(first) or first.lower().endswith(".csv"))
    )
    return is_path or isinstance(first, UserTable) or _is_collection(first)


def _as_rows(rows: Rows, roles: Roles) -> Rows:
    """Bare values become the column of the one variable that they can mean."""
    is_list = isinstance(rows, list | tuple) and rows and not isinstance(rows[0], Mapping)
    if not (is_list or isinstance(rows, np.ndarray | pd.Series | pd.Categorical | range)):
        return rows
    readings = roles.readings
    if isinstance(rows, pd.Series) and (rows.name in (roles.variables or ()) or len(readings) != 1):
        return rows.to_frame()
    if isinstance(rows, np.ndarray) and rows.shape[1:] == (1,):
        rows = rows[:, 0]
    if len(readings) != 1 or getattr(rows, "ndim", 1) != 1:
        raise InvalidInput(
            "bare values will do only as one column, for a model with one variable that has no "
            f"children; this has {listed(readings) or 'none'}",
            Advice("give a table with named columns"),
        )
    return {readings[0]: rows}


def _stacked(tables: list[UserTable]) -> tuple[UserTable, list[int]]:
    lengths = [len(table.frame) for table in tables]
    if not all(lengths):
        raise InvalidInput(f"sequence {lengths.index(0)} has no rows")
    for number, table in enumerate(tables):
        if len(set(table.names)) < len(table.names):
            raise InvalidInput(f"sequence {number} has two columns of one name")
    frame = pd.concat(
        [table.frame for table in tables], keys=range(len(tables)), names=["sequence"]
    )
    stacked = UserTable(frame)
    stacked.from_file = all(table.from_file for table in tables)
    return stacked, lengths


def _sequence_numbers(
    table: UserTable, by: str, levels: Mapping[str, Any]
) -> tuple[Ints, pd.Index]:
    """Each row's sequence, counted in order of appearance, and the names of the sequences."""
    source = UserTable({by: levels[by]}) if by in levels else table
    column = source.column(source.position(by))
    numbers, picks = pd.factorize(column.picks)
    names: list[Any] = [None if pick < 0 else column.labels[pick] for pick in picks]
    for number, name in enumerate(names):
        if name is None or is_missing(name):
            row = row_name(table.frame.index, int((numbers == number).argmax()))
            raise InvalidInput(f"{row} has no {column.name}, so it belongs to no sequence")
    return numbers, pd.Index(names, name=column.name)
