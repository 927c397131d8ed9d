"""The user's table, in whatever form it came, as named columns."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Iterable, Mapping
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from pathlib import Path
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd
from pandas.arrays import NumpyExtensionArray

from pgm.core.names import check_choice, listed, plain_text, spelled, unknown_name
from pgm.data.cases import Codes, Rows, code_type
from pgm.data.csv import BYTES_PER_LABEL, read_delimited
from pgm.runtime.budget import block_length
from pgm.runtime.errors import Advice, FormatError, InvalidInput
from pgm.runtime.memory import FEWER_ROWS, require_memory
from pgm.runtime.parallel import spans

Unseen = Literal["error", "missing"]

_ROWS_HASHED_AT_ONCE = 2**22
_BYTES_PER_CELL_HASHED = 64


def _read_sheet(path: Any) -> pd.DataFrame:
    """Cells keep their types. Left alone, pandas makes 7 of the text "07", and NaN of "None"."""
    return pd.read_excel(path, dtype=object, keep_default_na=False, na_values=[""]).infer_objects()


_READERS: dict[str, Callable[[Any], pd.DataFrame]] = {
    **dict.fromkeys([".xlsx", ".xlsm", ".xls", ".ods"], _read_sheet),
    ".parquet": pd.read_parquet,
}


@dataclass(frozen=True)
class Column:
    """A column as its distinct labels, so that each label is looked at only once."""

    name: str
    values: Any
    """The distinct labels, in an array."""
    picks: Codes
    """For each row, the position of its label, or −1 for a null."""
    dtype: Any
    from_file: bool
    verbatim: bool

    @cached_property
    def declared(self) -> bool:
        """Whether the labels are the categories of the user's own column, used or not."""
        return isinstance(self.dtype, pd.CategoricalDtype) and not self.from_file

    @cached_property
    def labels(self) -> list[Any]:
        """`values` as a list."""
        return _as_list(self.values)

    def used_labels(self, most: int) -> list[Any]:
        """Up to `most` of the labels that some cell holds."""
        if not self.declared:
            return self.labels if len(self.values) <= most else _as_list(self.values[:most])
        if self.picks.itemsize == 1:
            cells = self.picks.tobytes()  # A search for a byte stops at the first.
            return [label for pick, label in enumerate(self.labels) if pick in cells][:most]
        used = np.zeros(len(self.values) + 1, np.bool_)
        used[self.picks] = True
        return list(compress(self.labels, used))[:most]


class UserTable:
    """Columns found by name, or failing that by the name in any letter case.

    `verbatim` is for a frame of a file's text that is to be written out again. Results then keep
    the file's spellings, where they would otherwise hold numbers and booleans. `empty_lines` is as
    for `read_delimited`.
    """

    unseen: Unseen | None = None
    """What a label that is no state of its variable is taken for. None if the user has no say."""

    def __init__(self, rows: Rows, verbatim: bool = False, empty_lines: bool = False) -> None:
        rows = _from_other_format(rows)
        is_path = isinstance(rows, str | os.PathLike)
        self.from_file, self.verbatim = is_path or verbatim, verbatim
        self.frame: pd.DataFrame = read_delimited(rows, empty_lines) if is_path else _as_frame(rows)
        if is_path and _is_numbered(self.frame.index):
            self.frame.index = pd.RangeIndex(len(self.frame))  # As `pandas.read_csv` numbers them.
        self.names = [str(name) for name in self.frame.columns]
        self.size = _size_of_file(self.frame) if self.from_file else _size_of_copy(rows)
        """The bytes that this table holds beyond the user's own."""
        self._by_name = _positions_of(self.names)

    def with_unseen(self, unseen: Unseen) -> UserTable:
        """The same table, in which a label that is no state is an "error", or else "missing"."""
        check_choice(unseen, "way with unseen labels", get_args(Unseen))
        table = copy(self)
        table.unseen = unseen
        return table

    @cached_property
    def _by_text(self) -> dict[str, list[int]]:
        return _positions_of(map(plain_text, self.names))

    def find(self, name: str) -> int | None:
        """The position of the column with this name, if there is one."""
        found = self._by_name.get(spelled(name)) or self._by_text.get(plain_text(name), [])
        if len(found) > 1:
            spellings = listed(repr(self.names[position]) for position in found)
            raise InvalidInput(
                f"several columns could be {name}: {spellings}", Advice("keep only one")
            )
        return found[0] if found else None

    def position(self, name: str) -> int:
        """The position of a column that must be there."""
        position = self.find(name)
        if position is None:
            raise unknown_name(name, self.names, "column")
        return position

    def column(self, position: int) -> Column:
        """The column at this position."""
        name, cells = self.names[position], self.arrays[position]
        if isinstance(cells, pd.Categorical):
            picks, values = cells.codes, cells.categories
        else:
            try:
                picks, values = _factorized(cells, self.size)
            except TypeError:
                raise InvalidInput(f"each cell of the column {name} must hold one label") from None
        dtype = cells.dtype.numpy_dtype if type(cells) is NumpyExtensionArray else cells.dtype
        return Column(name, values, picks, dtype, self.from_file, self.verbatim)

    @cached_property
    def arrays(self) -> list[Any]:
        """The cells of each column."""
        return [series.array for _, series in self.frame.items()]


def as_table(rows: Rows) -> UserTable:
    """The rows as a `UserTable`, unless they are one already."""
    return rows if isinstance(rows, UserTable) else UserTable(rows)


def is_other_format(path: object) -> bool:
    """Whether this is the path of an Excel or Parquet file."""
    return isinstance(path, str | os.PathLike) and Path(path).suffix.lower() in _READERS


def _from_other_format(rows: Rows) -> Rows:
    """The first sheet of an Excel file, or a Parquet file. Anything else comes back as it is."""
    if not is_other_format(rows):
        return rows
    try:
        return _READERS[Path(rows).suffix.lower()](rows)
    except ImportError as error:
        way = Advice("install pgm[tables]")
        raise FormatError(f"pandas cannot read it: {error}", str(rows), advice=[way]) from None
    except (FileNotFoundError, PermissionError, IsADirectoryError, MemoryError):
        raise
    except Exception as error:  # Each of pandas's readers has errors of its own.
        raise FormatError(f"pandas cannot read it: {error}", str(rows)) from None


def _factorized(cells: Any, held: int) -> tuple[Codes, Any]:
    """As `pandas.factorize`, a block at a time, so that the memory limit is checked on the way."""
    cells = np.asarray(cells) if isinstance(cells, NumpyExtensionArray) else cells
    step = block_length(_BYTES_PER_CELL_HASHED, _ROWS_HASHED_AT_ONCE)
    if len(cells) <= step:
        return tuple(pd.factorize(cells))
    parts, examples, size = [], [], held
    for rows in spans(len(cells), step):
        picks, values = pd.factorize(cells[rows])
        parts.append(picks.astype(code_type([len(values)])))
        examples.append(pd.Series(values, dtype=values.dtype))
        size += 2 * parts[-1].nbytes + BYTES_PER_LABEL * len(values)
        require_memory(size, "finding the labels of a column", FEWER_ROWS)
    merged, values = pd.factorize(pd.concat(examples))
    renumbered = np.split(merged, np.cumsum(list(map(len, examples)))[:-1])
    for number, own in enumerate(renumbered):
        parts[number] = np.append(own, -1).astype(code_type([len(values)]))[parts[number]]
    return np.concatenate(parts), values


def _as_list(values: Any) -> list[Any]:
    if values.dtype.kind == "f" and values.dtype.itemsize < 8:
        return [float(str(number)) for number in np.asarray(values)]  # 0.1, not 0.10000000149
    return list(values.tolist())


def _is_numbered(index: pd.Index) -> bool:
    return index.dtype.kind != "i" and all(str(label).isdecimal() for label in index)


def _size_of_file(frame: pd.DataFrame) -> int:
    columns = [series.array for _, series in frame.items()]
    return sum(cells.codes.nbytes + BYTES_PER_LABEL * len(cells.categories) for cells in columns)


def _size_of_copy(rows: Rows) -> int:
    """What it takes to make a pandas DataFrame of the rows."""
    if isinstance(rows, Mapping):
        return sum(8 * len(cells) for cells in rows.values() if isinstance(cells, list | tuple))
    if isinstance(rows, list | tuple):
        return sum(24 * len(row) for row in rows if isinstance(row, Mapping))
    return 8 * math.prod(rows.shape) if hasattr(rows, "get_columns") else 0


def _as_frame(rows: Rows) -> pd.DataFrame:
    if isinstance(rows, pd.DataFrame):
        return rows
    require_memory(_size_of_copy(rows), "making a DataFrame of the table", FEWER_ROWS)
    if hasattr(rows, "get_columns"):
        rows = {column.name: _from_polars(column) for column in rows.get_columns()}
    if isinstance(rows, list | tuple) and all(isinstance(row, Mapping) for row in rows):
        return pd.DataFrame([row if type(row) is dict else dict(row) for row in rows])
    if not isinstance(rows, Mapping):
        raise InvalidInput(
            "a table of cases is a DataFrame, a mapping of columns, a list of records, or the path "
            f"of a CSV, TSV, Excel or Parquet file, not {type(rows).__name__}"
        )
    try:
        return pd.DataFrame(dict(rows), copy=False)
    except (TypeError, ValueError):
        raise InvalidInput(
            "the columns of a table must be lists of equal length, as in {'Rain': ['yes', 'no']}"
        ) from None


def _from_polars(column: Any) -> Any:
    if type(column.dtype).__name__ != "Enum":
        return column.to_numpy()
    codes = column.to_physical().cast(int).fill_null(-1).to_numpy()
    return pd.Categorical.from_codes(codes, column.dtype.categories.to_list())


def _positions_of(texts: Iterable[str]) -> dict[str, list[int]]:
    positions: dict[str, list[int]] = {}
    for position, text in enumerate(texts):
        positions.setdefault(text, []).append(position)
    return positions
