"""The inner loop of elimination: the product of a bucket's tables, one tile at a time.

A bucket's product can be far larger than any cache, so it is never stored. A tile is the part of it
for one joint state of the message's slow axes: a row for each state of the variable being removed,
and a column for each joint state of the message's fast axes. Columns are adjacent in the message.

To sum A out of f(A, C) g(A, B, C), with two states each, B slow and C fast: tile b has the rows a
and the columns c. In it, f's cell is 2a + c, the same in every tile, so f is steady. g's is
4a + 2b + c: the corner 2b, a stride of 4 for each row, and the offsets [0, 1] along it.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pgm.inference.elimination.bucket_tree import BucketTree, message_of, states_of_bucket
from pgm.runtime.arrays import Floats, Ints
from pgm.runtime.kernel import helper, kernel

Offsets = NDArray[np.uint32]

_ENOUGH_COLUMNS = 256
_MOST_TILE_CELLS = 32_768

_SAME, _ADJACENT, _SCATTERED = range(3)  # How a table's cells lie along a row of the tile.


class Tile(NamedTuple):
    """Scratch space. All but the first three have a row or entry for each input of the bucket."""

    cells: Floats
    steady: Floats
    """The product of the inputs that are the same in every tile."""
    axis_of: Ints
    strides: Ints
    """Shaped (input, axis): for the removed variable, then for each axis of the message."""
    offsets: Offsets
    """Input i's cell for column j is `offsets[i * columns + j]` past the start of its row."""
    layouts: Ints
    moving: Ints
    """Whether the input differs from tile to tile."""
    corners: Ints
    """Where the input's cell for the tile's first row and column is, within its table."""


@kernel
def new_tile(buckets: BucketTree) -> Tile:
    """Scratch space that is large enough for every bucket."""
    cells = offsets = inputs = axes = 1
    for bucket in range(len(buckets.variables)):
        columns, _ = shape_of_tiles(buckets, bucket)
        count = buckets.input_starts[bucket + 1] - buckets.input_starts[bucket]
        message = message_of(buckets, bucket)
        cells = max(cells, columns * (states_of_bucket(buckets, bucket) + 1))
        offsets = max(offsets, columns * count)
        inputs = max(inputs, count)
        axes = max(axes, 1 + buckets.scope_starts[message + 1] - buckets.scope_starts[message])
    return Tile(
        np.empty(cells, np.float64),  # with a spare row
        np.empty(cells, np.float64),
        np.empty(len(buckets.sizes), np.int64),
        np.empty((inputs, axes), np.int64),
        np.empty(offsets, np.uint32),
        np.empty(inputs, np.int64),
        np.empty(inputs, np.int64),
        np.empty(inputs, np.int64),
    )


@helper
def shape_of_tiles(buckets: BucketTree, bucket: int) -> tuple[int, int]:
    """How many columns a bucket's tiles have, and how many of its message's axes are slow."""
    message = message_of(buckets, bucket)
    start = buckets.scope_starts[message]
    columns, slow = 1, buckets.scope_starts[message + 1] - start
    while slow and columns < _ENOUGH_COLUMNS:
        wider = columns * buckets.sizes[buckets.scopes[start + slow - 1]]
        if columns > 1 and wider * states_of_bucket(buckets, bucket) > _MOST_TILE_CELLS:
            break
        columns, slow = wider, slow - 1
    return columns, slow


@helper
def prepare_tiles(
    buckets: BucketTree, bucket: int, arena: Floats, starts: Ints, in_logs: bool, tile: Tile
) -> None:
    """Work out how each input lies along a tile, and multiply those that never change."""
    message = message_of(buckets, bucket)
    rows = states_of_bucket(buckets, bucket)
    axes = buckets.scopes[buckets.scope_starts[message] : buckets.scope_starts[message + 1]]
    columns, slow = shape_of_tiles(buckets, bucket)
    if buckets.variables[bucket] >= 0:
        tile.axis_of[buckets.variables[bucket]] = 0
    for axis in range(len(axes)):
        tile.axis_of[axes[axis]] = axis + 1
    for cell in range(rows * columns):
        tile.steady[cell] = 0.0 if in_logs else 1.0

    inputs = buckets.inputs[buckets.input_starts[bucket] : buckets.input_starts[bucket + 1]]
    for i in range(len(inputs)):
        strides = tile.strides[i]
        for axis in range(len(axes) + 1):
            strides[axis] = 0
        stride, tile.moving[i], tile.corners[i] = 1, 0, 0
        for slot in range(
            buckets.scope_starts[inputs[i] + 1] - 1, buckets.scope_starts[inputs[i]] - 1, -1
        ):
            axis = tile.axis_of[buckets.scopes[slot]]
            strides[axis] = stride
            stride *= buckets.sizes[buckets.scopes[slot]]
            tile.moving[i] |= 0 < axis <= slow
        offsets = tile.offsets[i * columns : (i + 1) * columns]
        tile.layouts[i] = lay_out(buckets.sizes, axes[slow:], strides[slow + 1 :], offsets)
        if not tile.moving[i]:
            _multiply(tile.steady, rows, columns, arena[starts[inputs[i]] :], tile, i, in_logs)


@helper
def lay_out(sizes: Ints, axes: Ints, strides: Ints, offsets: Offsets) -> int:
    """For each joint state of the axes, in C order, its offset in a table with these strides."""
    same = adjacent = True
    offsets[0], filled = 0, 1
    for axis in range(len(axes) - 1, -1, -1):
        same &= strides[axis] == 0
        adjacent &= strides[axis] == filled
        for state in range(1, sizes[axes[axis]]):
            shifted = offsets[state * filled :]
            shift = np.uint32(state * strides[axis])
            for j in range(filled):
                shifted[j] = offsets[j] + shift
        filled *= sizes[axes[axis]]
    return _SAME if same else _ADJACENT if adjacent else _SCATTERED


@helper
def fill_tile(
    buckets: BucketTree,
    bucket: int,
    number: int,
    arena: Floats,
    starts: Ints,
    in_logs: bool,
    tile: Tile,
) -> None:
    """Put tile `number` of a prepared bucket's product in `tile.cells`."""
    rows = states_of_bucket(buckets, bucket)
    first_axis = buckets.scope_starts[message_of(buckets, bucket)]
    columns, slow = shape_of_tiles(buckets, bucket)
    inputs = buckets.inputs[buckets.input_starts[bucket] : buckets.input_starts[bucket + 1]]
    for i in range(len(inputs)):
        tile.corners[i] = 0
    for axis in range(slow - 1, -1, -1):
        size = buckets.sizes[buckets.scopes[first_axis + axis]]
        number, state = number // size, number % size
        for i in range(len(inputs)):
            tile.corners[i] += state * tile.strides[i, axis + 1]
    for cell in range(rows * columns):
        tile.cells[cell] = tile.steady[cell]
    for i in range(len(inputs)):
        if tile.moving[i]:
            _multiply(tile.cells, rows, columns, arena[starts[inputs[i]] :], tile, i, in_logs)


@helper
def _multiply(
    product: Floats, rows: int, columns: int, table: Floats, tile: Tile, i: int, in_logs: bool
) -> None:
    """Multiply input i into a tile. Each case has a loop of its own, so that it vectorises."""
    offsets, layout = tile.offsets[i * columns :], tile.layouts[i]
    for state in range(rows):
        row = product[state * columns :]
        source = table[tile.corners[i] + state * tile.strides[i, 0] :]
        if in_logs:
            for j in range(columns):
                row[j] += source[offsets[j]]
        elif layout == _SCATTERED:
            for j in range(columns):
                row[j] *= source[offsets[j]]
        elif layout == _ADJACENT:
            for j in range(columns):
                row[j] *= source[j]
        else:
            weight = source[0]
            for j in range(columns):
                row[j] *= weight


@helper
def add_row_onto(table: Floats, row: Floats, total: float, state: int, tile: Tile, i: int) -> None:
    """Sum a row of the tile, whose sum is `total`, onto a table shaped like input i."""
    offsets = tile.offsets[i * len(row) :]
    target = table[tile.corners[i] + state * tile.strides[i, 0] :]
    if tile.layouts[i] == _SCATTERED:
        for j in range(len(row)):
            target[offsets[j]] += row[j]
    elif tile.layouts[i] == _ADJACENT:
        for j in range(len(row)):
            target[j] += row[j]
    else:
        target[0] += total
