"""From codes back to labels, in the type and spelling of the user's own column.

So a prediction compares equal to the column that it predicts, and `impute` changes no type.
"""

from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from pgm.core.label_values import Range, Spelling, value_of
from pgm.core.variable import State, Variable
from pgm.data.cases import Codes, code_type
from pgm.data.frames import Column, UserTable
from pgm.data.infer_states import as_read, is_missing, state_of
from pgm.runtime.errors import InvalidInput

_CLOSED = {"(]": "right", "[)": "left", "[]": "both", "()": "neither"}
_UNFIT = (ArithmeticError, AttributeError, TypeError, ValueError)


def as_prediction(table: UserTable, variable: Variable, codes: Codes) -> Any:
    """The codes as cells like those of the variable's column, if the table has one."""
    position = table.find(variable.name)
    if position is not None and not variable.cuts:
        with suppress(InvalidInput):  # The column is not evidence, so it may hold anything.
            return as_column(table.column(position), variable, codes)
    return as_states(variable, codes)


def as_states(variable: Variable, codes: Codes) -> Any:
    """The codes as the variable's own states, for a table that has no column to follow."""
    return _taken(_typed(list(map(_original, variable.states))), codes)


def as_column(column: Column, variable: Variable, codes: Codes, keep: bool = False) -> Any:
    """The codes as cells like the column's. With `keep`, its observed cells stay as they are."""
    labels = _labels(column)
    states = [state_of(label, variable) for label in labels]
    if column.declared and states == list(range(len(variable))):
        return pd.Categorical.from_codes(codes, dtype=column.dtype, validate=False)
    known = {pick: state for pick, state in enumerate(states) if state is not None and state >= 0}
    if not known and not (column.declared or column.verbatim):
        return as_states(variable, codes)

    # A measurement lies in its bin, but does not stand for it.
    spellings = {} if variable.cuts else {state: pick for pick, state in reversed(known.items())}
    spellings |= {s: pick for pick, s in known.items() if labels[pick] == variable.states[s]}
    absent = [s for s in range(len(variable)) if s not in spellings and (codes == s).any()]
    spellings |= {state: len(labels) + number for number, state in enumerate(absent)}
    example = labels[next(iter(known))] if known else "" if column.verbatim else None
    added = [_like(example, variable, state) for state in absent]

    kind = code_type([len(labels) + len(added)])
    picks = np.array([spellings.get(state, -1) for state in range(len(variable) + 1)], kind)[codes]
    if keep:
        observed = np.array([pick in known for pick in range(len(labels) + 1)])[column.picks]
        np.copyto(picks, column.picks, where=observed)
    if column.declared or column.verbatim:
        categories = column.values.append(_typed(added, column.values.dtype))
        dtype = pd.CategoricalDtype(categories, column.dtype.ordered) if added else column.dtype
        return pd.Categorical.from_codes(picks, dtype=dtype, validate=False)
    return _taken(_typed(labels + added, None if column.from_file else column.dtype), picks)


def replaced(table: UserTable, columns: dict[int, Any]) -> pd.DataFrame:
    """A new frame, with these cells in place of the table's columns at their positions."""
    cells = dict(enumerate(series for _, series in table.frame.items()))
    if table.from_file and not table.verbatim:
        for position in cells.keys() - columns.keys():
            column = table.column(position)
            cells[position] = _taken(_typed(_labels(column)), column.picks)
    index = table.frame.index
    for position, new in columns.items():
        # Only in a Series does text keep the type `object`.
        cells[position] = pd.Series(new, index, object, copy=False) if new.dtype == object else new
    frame = pd.DataFrame(cells, index, copy=False)
    frame.columns = table.frame.columns
    return frame


def bytes_per_row(table: UserTable, positions: Iterable[int]) -> int:
    """What a row takes in the frame that `replaced` makes, with new cells at these positions."""
    if table.from_file and not table.verbatim:
        return 8 * len(table.names)
    columns = (table.arrays[position] for position in positions)
    return sum(c.codes.itemsize if isinstance(c, pd.Categorical) else 9 for c in columns)


def _labels(column: Column) -> list[Any]:
    """The column's labels. A file's are numbers or booleans where pandas would read them so."""
    if not column.from_file or column.verbatim:
        return column.labels
    texts = [label for label in column.labels if not is_missing(label)]
    values = as_read(texts)
    if values is texts:
        return column.labels
    return list(map(dict(zip(texts, values, strict=True)).get, column.labels))


def _original(state: State) -> object:
    return state.original if isinstance(state, Spelling) else state


def _like(example: object, variable: Variable, position: int) -> object:
    """A state as a label of the example's type, if that type can hold it."""
    state = variable.states[position]
    if isinstance(example, str) or variable.cuts:
        return str(state)
    if type(_original(state)) is not type(example):
        with suppress(*_UNFIT):
            label = _converter(example)(value_of(state))
            if variable.index(label) == position:
                return label
    return _original(state)


def _converter(example: Any) -> Callable[[Any], object]:
    if isinstance(example, pd.Interval):
        return _as_interval
    if isinstance(example, date) and not isinstance(example, datetime):
        return datetime.date
    if isinstance(example, Decimal):
        return lambda number: Decimal(str(number))
    return type(example) if isinstance(example, int | float) else lambda value: value


def _as_interval(value: Range) -> pd.Interval:
    return pd.Interval(value.low, value.high, _CLOSED[value.brackets])


def _typed(labels: list[Any], dtype: Any = None) -> pd.Index:
    """The labels in this type if it holds them all unchanged, and else in a type of their own."""
    given = pd.Index(labels, dtype=object, tupleize_cols=False)
    if dtype is not None:
        with suppress(*_UNFIT), np.errstate(over="ignore"):
            typed = given.astype(dtype)
            if all(map(_is_same, typed.array, labels)):
                return typed
    kinds = {type(label) for label in labels if label is not None}
    return pd.Index(labels, tupleize_cols=False) if len(kinds) == 1 else given


def _is_same(converted: object, label: object) -> bool:
    value = value_of(label)
    return bool(converted == label if value is None else value_of(converted) == value)


def _taken(labels: pd.Index, picks: Codes) -> Any:
    """The label for each pick, and a missing value for −1."""
    cells = labels.to_numpy() if isinstance(labels.dtype, np.dtype) else labels.array
    return pd.api.extensions.take(cells, picks, allow_fill=True)
