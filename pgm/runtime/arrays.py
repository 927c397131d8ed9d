"""Array types, and the few operations on arrays that every part needs."""

from collections.abc import Iterable
from itertools import accumulate
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]
Array = NDArray[Any]

SMALLEST = float(np.finfo(np.float64).tiny)
"""Below this a float loses digits."""

NONE = np.empty(0, np.int64)
"""No variables, or no nodes."""

_CACHE_LINE = 64  # bytes

A = TypeVar("A", bound=Array)


def frozen(array: A) -> A:
    """Write-protect an array that nobody else holds."""
    array.setflags(write=False)
    return array


def aligned_empty(rows: int, columns: int, dtype: DTypeLike = np.float64) -> Array:
    """A matrix that starts where a cache line does, so that no vector load straddles two."""
    size = rows * columns * np.dtype(dtype).itemsize
    room = np.empty(size + _CACHE_LINE, np.uint8)
    start = -room.ctypes.data % _CACHE_LINE
    return room[start : start + size].view(dtype).reshape(rows, columns)


def starts_of(lengths: Iterable[int] | Ints) -> Ints:
    """Where each piece starts when pieces of these lengths lie end to end, then the total."""
    if not isinstance(lengths, np.ndarray):
        return np.array([0, *accumulate(lengths)], np.int64)
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.add.accumulate(lengths, dtype=np.int64, out=starts[1:])
    return starts


def log_of(weights: Array) -> Floats:
    """Natural logs, with −inf for zero and no warning."""
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(weights))


def log_sum_exp(logs: Array, axis: int | tuple[int, ...] | None = None) -> Floats:
    """The log of a sum of numbers given as logs."""
    top = np.max(logs, axis=axis, keepdims=True)
    top = np.where(np.isfinite(top), top, 0.0)
    return np.asarray(log_of(np.exp(logs - top).sum(axis=axis)) + np.squeeze(top, axis=axis))


def totals(groups: Array, amounts: Array, count: int = 0) -> Floats:
    """For each group from 0 on, and at least `count` of them, the sum of its amounts."""
    return np.asarray(np.bincount(groups, amounts, count), np.float64)
