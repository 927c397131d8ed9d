"""Products with rows of zeros and ones, as sums over the set bits.

BLAS multiplies by every zero. Where few bits are set, it is quicker to add up the rows of the
matrix that they pick. Such sums are bound by the speed of the cache, so the matrix is first rounded
to 13-bit integers: that halves its size, and eight rows add up in 16 bits. An entry then errs by
1 / 8,190 of the largest at most, which is far below the noise of a stochastic gradient.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from pgm.runtime.arrays import Array, aligned_empty
from pgm.runtime.kernel import helper, kernel

_LARGEST = np.float32(2**12 - 1)
_LINE = 32  # entries in a line of the cache
_TINY = np.float32(1e-30)


class Lists(NamedTuple):
    """List i is `entries[starts[i] : starts[i + 1]]`."""

    starts: Array
    entries: Array


class SetBits(NamedTuple):
    """Where the ones are in a matrix of zeros and ones."""

    by_row: Lists
    by_column: Lists


class Rounded(NamedTuple):
    """A matrix as `integers` × `unit`. Rows fill whole cache lines, and a last one is zeros."""

    integers: Array
    unit: np.float32


def set_bits(rows: Array) -> SetBits:
    """Find the ones in rows of zeros and ones."""
    by_row, by_column = (
        Lists(np.zeros(count + 1, np.uint32), np.empty(rows.size + 1, np.uint32))
        for count in rows.shape
    )
    _list_ones.compiled(rows, by_row, by_column)
    return SetBits(by_row, by_column)


def rounded(matrix: Array) -> Rounded:
    """The matrix in 13 bits."""
    height, width = len(matrix) + 1, -(-matrix.shape[1] // _LINE) * _LINE
    integers = aligned_empty(height, width, np.int16)
    return Rounded(integers, np.float32(_round.compiled(matrix, integers)))


def product(bits: SetBits, matrix: Array) -> Array:
    """`bits @ matrix`, with the matrix rounded."""
    out = np.empty((len(bits.by_row.starts) - 1, matrix.shape[1]), np.float32)
    _product.compiled(bits.by_row, rounded(matrix), out)
    return out


@kernel
def _list_ones(rows: Array, by_row: Lists, by_column: Lists) -> None:
    """Unsigned numbers need no test for being a negative index."""
    count, one = np.uint32(0), np.uint32(1)
    for row in range(len(rows)):
        for column in range(rows.shape[1]):
            by_row.entries[count] = column
            count = np.uint32(count + np.uint32(rows[row, column] != 0))
        by_row.starts[row + 1] = count
    for at in range(count):
        by_column.starts[by_row.entries[at] + one] += one
    for column in range(rows.shape[1]):
        by_column.starts[column + 1] += by_column.starts[column]
    ends = by_column.starts.copy()
    for row in range(len(rows)):
        for at in range(by_row.starts[row], by_row.starts[row + 1]):
            column = by_row.entries[at]
            by_column.entries[ends[column]] = row
            ends[column] += one


@kernel
def _round(matrix: Array, integers: Array) -> np.float32:
    """Returns the unit. Without their signs, floats sort as the integers with the same bits do."""
    top = np.int32(0)
    for bits in matrix.reshape(-1).view(np.int32):
        top = max(top, np.int32(bits & 0x7FFFFFFF))
    unit = max(np.int32(top).view(np.float32), _TINY) / _LARGEST
    per_unit = np.float32(1) / unit
    for row in range(len(matrix)):
        for column in range(matrix.shape[1]):
            integers[row, column] = np.int32(np.rint(matrix[row, column] * per_unit))
        for column in range(matrix.shape[1], integers.shape[1]):
            integers[row, column] = 0
    for column in range(integers.shape[1]):
        integers[len(matrix), column] = 0
    return np.float32(unit)


@kernel
def _product(lists: Lists, matrix: Rounded, out: Array) -> None:
    total = np.empty(matrix.integers.shape[1], np.int32)
    for row in range(len(out)):
        sum_listed(lists, row, matrix.integers, total)
        for column in range(out.shape[1]):
            out[row, column] = np.float32(total[column]) * matrix.unit


@helper
def sum_listed(lists: Lists, number: int, integers: Array, total: Array) -> None:
    """Set `total` to the sum of the rows that one list names, eight in a pass."""
    for column in range(len(total)):
        total[column] = 0
    entries = lists.entries
    stop = np.int64(lists.starts[number + 1])
    for at in range(np.int64(lists.starts[number]), stop, 8):
        a = _listed(integers, entries, at, stop)
        b = _listed(integers, entries, at + 1, stop)
        c = _listed(integers, entries, at + 2, stop)
        d = _listed(integers, entries, at + 3, stop)
        e = _listed(integers, entries, at + 4, stop)
        f = _listed(integers, entries, at + 5, stop)
        g = _listed(integers, entries, at + 6, stop)
        h = _listed(integers, entries, at + 7, stop)
        for j in range(len(total)):
            first = integers[a, j] + integers[b, j] + integers[c, j] + integers[d, j]
            second = integers[e, j] + integers[f, j] + integers[g, j] + integers[h, j]
            total[j] += np.int16(first + second)


@helper
def _listed(integers: Array, entries: Array, at: int, stop: np.int64) -> np.uint32:
    """Past the end of a list comes the row of zeros."""
    return np.uint32(entries[at] if at < stop else len(integers) - 1)
