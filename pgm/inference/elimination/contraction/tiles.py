"""One step, C = Σ A B, cut into tiles that are small matrix products.

Each axis of a step has one of four roles, by the tables that hold it. With the axes of one role
taken as one index, the step is a batch of matrix products:

    C[batch, row, column] = Σ over inner of B[batch, inner, row] A[batch, inner, column]

In memory the roles are interleaved, and to sort out whole tables would cost more than multiplying
them. So a tile takes some axes of each role, few enough for the cache, and its cells are found by
a list of offsets. The other axes are looped over.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pgm.runtime.arrays import Ints
from pgm.runtime.kernel import helper, kernel

A, B, C = range(3)
BATCH, ROW, COLUMN, INNER = range(4)

_TILE_CELLS = 4096  # of each table. BLAS would start threads of its own for a larger product.
_MOST_TILE_CELLS = 65_536  # for the sake of a long axis that cannot be split
_LONG_AXIS = 16
_SIDE = 64
_CACHE_LINE = 8
_LEAST_FOR_BLAS, _MOST_ROWS_WITHOUT_BLAS = 256, 4
_MOST_AXES = 128
_LONG_RUN = 16


class Axes(NamedTuple):
    """The axes of a step. A variable with 12 states is three axes, of 2, 2 and 3."""

    sizes: Ints
    strides: Ints
    """Shaped (table, axis), for `A`, `B` and `C`. It is 0 where the table lacks the axis."""
    roles: Ints
    in_tile: Ints


class Tiling(NamedTuple):
    """How a step is cut up."""

    axes: Axes
    shape: Ints
    """For each role, the joint states of its axes in the tile."""
    by_blas: bool
    """If so, tiles are laid out as in the formula. If not, their matrices are too small to repay a
    call, so batch and column go last, as the lanes of a plain loop, and B is repeated to match."""


class Copy(NamedTuple):
    """Cell `in_tile[i]` of a tile lies `in_table[i]` past the tile's corner in its table."""

    in_table: NDArray[np.uint64]
    in_tile: NDArray[np.uint64]
    period: int
    """Both lists repeat, but for a shift, after so many cells."""
    is_adjacent: bool
    """Whether the cells of a period lie side by side in both."""


@kernel
def tile_step(sizes: Ints, a: Ints, b: Ints, c: Ints, in_logs: bool) -> Tiling:
    """Choose the tile for tables with these scopes. A should be the larger of A and B."""
    axes = _list_axes(sizes, a, b, c)
    shape = np.ones(4, np.int64)
    for axis in range(len(axes.sizes)):  # Whole cache lines are read and written.
        for table in range(3):
            if 0 < axes.strides[table, axis] < _CACHE_LINE:
                _take(axes, axis, shape, in_logs)
    # B's matrix grows to a moderate side first, so that columns and batches still find room.
    for turn, role in enumerate((INNER, ROW, COLUMN, BATCH, INNER, ROW)):
        for axis in range(len(axes.sizes)):
            is_moderate = shape[role] * min(axes.sizes[axis], 4) <= _SIDE
            if axes.roles[axis] == role and (turn > 1 or is_moderate):
                _take(axes, axis, shape, in_logs)
    rows = shape[ROW] * shape[INNER]
    suits_lanes = rows <= _MOST_ROWS_WITHOUT_BLAS or rows * shape[COLUMN] < _LEAST_FOR_BLAS
    return Tiling(axes, shape, not (in_logs or suits_lanes))


@kernel
def _list_axes(sizes: Ints, a: Ints, b: Ints, c: Ints) -> Axes:
    """A's axes come first, and each table's fastest before its others."""
    variables = np.empty(_MOST_AXES, np.int64)
    lengths = np.empty(_MOST_AXES, np.int64)
    strides = np.zeros((3, _MOST_AXES), np.int64)
    count = 0
    for table, scope in enumerate((a, b, c)):
        stride, known = 1, count
        for slot in range(len(scope) - 1, -1, -1):
            variable, rest = scope[slot], sizes[scope[slot]]
            for axis in range(known):
                if variables[axis] == variable:
                    strides[table, axis] = stride
                    stride, rest = stride * lengths[axis], 1
            factor = 2
            while rest > 1:
                if rest % factor:
                    factor += 1
                    continue
                variables[count], lengths[count], strides[table, count] = variable, factor, stride
                stride, rest, count = stride * factor, rest // factor, count + 1
    roles = np.empty(count, np.int64)
    for axis in range(count):
        shared = BATCH if strides[B, axis] else COLUMN
        roles[axis] = INNER if not strides[C, axis] else shared if strides[A, axis] else ROW
    return Axes(lengths[:count], strides, roles, np.zeros(count, np.int64))


@helper
def _take(axes: Axes, axis: int, shape: Ints, in_logs: bool) -> None:
    """Put an axis in the tile, if there is room."""
    if axes.in_tile[axis]:
        return
    size, role = axes.sizes[axis], axes.roles[axis]
    shape[role] *= size
    batch, rows, columns, inner = shape[BATCH], shape[ROW], shape[COLUMN], shape[INNER]
    largest = batch * max(inner * columns, rows * inner, rows * columns)
    if in_logs:  # There is no BLAS, so B will be repeated for each column.
        largest = batch * rows * inner * columns
    if largest <= (_MOST_TILE_CELLS if size > _LONG_AXIS else _TILE_CELLS):
        axes.in_tile[axis] = 1
    else:
        shape[role] //= size


@kernel
def plan_copy(tiling: Tiling, table: int) -> Copy:
    """How to copy a table's tile, in the order in which its cells lie in the table."""
    axes, lacks = tiling.axes, (ROW, COLUMN, INNER)[table]
    if table == B and not tiling.by_blas:
        lacks = -1
    fastest_first = (COLUMN, ROW, INNER, BATCH) if tiling.by_blas else (COLUMN, BATCH, INNER, ROW)
    in_order = np.empty(len(axes.sizes), np.int64)
    tile_strides = np.empty(len(axes.sizes), np.int64)
    strides, count, cells = axes.strides[table], 0, 1
    for role in fastest_first:
        for axis in range(len(axes.sizes)):
            if role != lacks and axes.roles[axis] == role and axes.in_tile[axis]:
                tile_strides[axis], cells = cells, cells * axes.sizes[axis]
                place, count = count, count + 1
                while place and strides[in_order[place - 1]] > strides[axis]:
                    in_order[place] = in_order[place - 1]
                    place -= 1
                in_order[place] = axis

    in_table = np.zeros(cells, np.uint64)
    in_tile = np.zeros(cells, np.uint64)
    filled = period = run = 1
    for axis in in_order[:count]:
        for cell in range(filled * (axes.sizes[axis] - 1)):
            in_table[filled + cell] = in_table[cell] + np.uint64(strides[axis])
            in_tile[filled + cell] = in_tile[cell] + np.uint64(tile_strides[axis])
        is_adjacent = strides[axis] == tile_strides[axis] == filled == run
        filled *= axes.sizes[axis]
        run = filled if is_adjacent else run
        period = filled if period < _SIDE else period
    return Copy(in_table, in_tile, run if run >= _LONG_RUN else period, run >= _LONG_RUN)


@helper
def count_tiles(axes: Axes) -> tuple[int, int]:
    """How many tiles C has, and how many products add up to each."""
    tiles = terms = 1
    for axis in range(len(axes.sizes)):
        if not axes.in_tile[axis]:
            tiles *= 1 if axes.roles[axis] == INNER else axes.sizes[axis]
            terms *= axes.sizes[axis] if axes.roles[axis] == INNER else 1
    return tiles, terms


@helper
def find_corners(axes: Axes, number: int) -> tuple[int, int, int]:
    """Where a product's tiles start in A, B and C. Products are numbered tile by tile of C."""
    in_a = in_b = in_c = 0
    for role in (INNER, COLUMN, ROW, BATCH):  # In this order, B's tile changes least often.
        for axis in range(len(axes.sizes)):
            if number and axes.roles[axis] == role and not axes.in_tile[axis]:
                number, state = divmod(number, axes.sizes[axis])
                in_a += state * axes.strides[A, axis]
                in_b += state * axes.strides[B, axis]
                in_c += state * axes.strides[C, axis]
    return in_a, in_b, in_c
