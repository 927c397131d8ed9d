"""Columns of numbers."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from pandas.arrays import NumpyExtensionArray

from pgm.core.continuous import LARGEST
from pgm.core.evidence import UNOBSERVED
from pgm.core.label_values import number_of, value_of
from pgm.data.cases import Codes, row_name
from pgm.data.frames import UserTable
from pgm.data.infer_states import is_missing, plain_numbers, with_decimal_points
from pgm.runtime.arrays import Floats, Ints, frozen
from pgm.runtime.errors import InvalidInput
from pgm.runtime.memory import FEWER_ROWS, require_memory

_FEWEST_IDENTIFIERS = 20


def read_numbers(table: UserTable, position: int) -> Floats:
    """A column of numbers, with NaN for missing values. It may be a view of the user's own."""
    cells = table.arrays[position]
    if type(cells) is NumpyExtensionArray and cells.dtype.type is np.float64:
        return frozen(np.asarray(cells).view())
    require_memory(table.size + 8 * len(cells), "a column of numbers", FEWER_ROWS)
    kind = cells.dtype.kind
    if kind in "biu" or (kind == "f" and np.asarray(cells[:0]).itemsize > 4):
        return np.asarray(cells.to_numpy(np.float64, na_value=np.nan, copy=True))
    column = table.column(position)
    if (plain := plain_numbers(column.labels)) is not None:
        return np.append(plain, np.nan)[column.picks]
    numbers = list(map(_number_in, with_decimal_points(column.labels)))
    if None in numbers:
        odd = numbers.index(None)
        row = row_name(table.frame.index, int(np.argmax(column.picks == odd)))
        raise InvalidInput(
            f"the column {column.name} must hold numbers, written like 1234.5, but "
            f"{row} has {column.labels[odd]!r}"
        )
    return np.array([*numbers, np.nan], np.float64)[column.picks]


def _number_in(label: object) -> float | None:
    if (number := number_of(label)) is not None:
        return number
    value = np.nan if is_missing(label) else value_of(label)
    return float(value) if isinstance(value, bool | float) else None


def bins_of(numbers: Floats, cuts: Sequence[float]) -> Ints:
    """The position of each number's bin, which holds its lower bound, or `UNOBSERVED` for NaN."""
    return np.where(np.isnan(numbers), UNOBSERVED, np.searchsorted(cuts, numbers, side="right"))


def are_identifiers(numbers: Floats) -> bool:
    """Whole numbers with no repeat, which rise from row to row or fill most of their range."""
    if len(numbers) < _FEWEST_IDENTIFIERS or not (np.rint(numbers) == numbers).all():
        return False
    is_dense = np.ptp(numbers) < 2 * len(numbers) == 2 * len(np.unique(numbers))
    return bool(is_dense or (numbers[1:] > numbers[:-1]).all())


def read_measurements(table: UserTable, position: int) -> tuple[Floats, Codes | int]:
    """A continuous variable's numbers, and its codes."""
    numbers = read_numbers(table, position)
    if np.vdot(numbers, numbers) <= LARGEST:  # One pass shows that none is missing or huge.
        return numbers, 0
    if (huge := np.abs(numbers) > LARGEST).any():
        row = int(huge.argmax())
        raise InvalidInput(
            f"the column {table.names[position]} must hold finite numbers, but "
            f"{row_name(table.frame.index, row)} has {numbers[row]}"
        )
    return numbers, -np.isnan(numbers).view(np.int8)
