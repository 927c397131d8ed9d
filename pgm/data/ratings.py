"""Ratings on their way in: a few values in each row, and all the other cells missing."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from pgm.core.variable import Variable
from pgm.data.matrix import Data, Matrix, is_sparse, read_matrix
from pgm.runtime.arrays import Array
from pgm.runtime.errors import Advice, InvalidInput, UnknownName
from pgm.runtime.memory import FEWER_ROWS, require_memory

_MOST_LEVELS = 32
_BYTES_PER_RATING = 56


class Ratings(NamedTuple):
    """The stored cells, and the rows that they came from, which say how to hand results back."""

    cells: Any
    """A `csr_array`. A stored zero is a rating like any other."""
    source: Matrix

    def levels(self) -> list[int | float]:
        """The different ratings, from the lowest."""
        found = np.unique(self.cells.data)
        if not 0 < len(found) <= _MOST_LEVELS:
            raise InvalidInput(
                f"the ratings take {len(found):,} different values, and need 1 to {_MOST_LEVELS}",
                Advice("round them to a scale, such as whole stars"),
            )
        if 0 in found and self.cells.nnz == np.prod(self.cells.shape):
            raise InvalidInput(
                "no cell is missing, and some are 0, which could be a rating or stand for none",
                Advice("leave unrated cells empty, NaN or unstored"),
            )
        numbers = _as_numbers(found)
        return [int(n) for n in numbers] if all(n % 1 == 0 for n in numbers) else list(numbers)

    def without(self, column: int) -> Ratings:
        """The ratings in the other columns."""
        cells = self.cells.tocoo()
        kept = cells.col != column
        others = type(self.cells)(
            (cells.data[kept], (cells.row[kept], cells.col[kept])), cells.shape
        )
        return self._replace(cells=others)

    def coded(self, scale: Variable) -> Any:
        """A `csr_array` with the position of each rating among the scale's states."""
        from scipy.sparse import csr_array

        found, picks = np.unique(self.cells.data, return_inverse=True)
        positions = []
        for pick, number in enumerate(_as_numbers(found)):
            if len(matches := scale.matches(number)) != 1:
                row = np.searchsorted(self.cells.indptr, np.argmax(picks == pick), "right") - 1
                raise UnknownName(f"in row {row}, {scale.unknown(number)}")
            positions.append(matches[0])
        codes = np.array(positions, np.int32)[picks]
        return csr_array((codes, self.cells.indices, self.cells.indptr), self.cells.shape)


def _as_numbers(values: Array) -> list[float]:
    return [float(str(value + 0)) for value in values]  # 0.1 in float32 is still 0.1.


def read_ratings(data: Data, names: Sequence[str] | None = None) -> Ratings:
    """The stored cells of a sparse matrix, or the cells of an array or table that are not NaN."""
    from scipy.sparse import coo_array, csr_array

    if callable(data) or isinstance(data, Iterator) or _is_list_of_matrices(data):
        raise InvalidInput("ratings come in one piece", Advice("join them", "scipy.sparse.vstack"))
    is_vector = is_sparse(data) and data.ndim == 1 and names is not None
    data = data.reshape(1, -1) if is_vector else data
    rows = read_matrix(data, names)
    rows.check(binary=False, missing=True)
    if is_sparse(data):
        require_memory(_BYTES_PER_RATING * data.nnz, "the ratings", FEWER_ROWS)
        cells = coo_array(data)
        _refuse_repeats(cells)
        known = cells.data == cells.data
        row, column, values = cells.row[known], cells.col[known], cells.data[known]
    else:
        dense = np.asarray(rows.values)
        row, column = np.nonzero(dense == dense)
        values = dense[row, column]
    values = values.astype(np.float32) if values.dtype == np.float16 else values
    source = rows._replace(single=rows.single or is_vector)
    return Ratings(csr_array((values, (row, column)), rows.values.shape), source)


def _is_list_of_matrices(data: Data) -> bool:
    return type(data) in (list, tuple) and any(getattr(part, "ndim", 1) > 1 for part in data[:1])


def _refuse_repeats(cells: Any) -> None:
    """SciPy would add the two ratings up."""
    places = np.sort(cells.row.astype(np.int64) * cells.shape[1] + cells.col)
    if len(twice := places[1:][places[1:] == places[:-1]]):
        row, column = divmod(int(twice[0]), cells.shape[1])
        raise InvalidInput(
            f"row {row} has two ratings in column {column}", Advice("keep only one of them")
        )
