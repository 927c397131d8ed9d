"""Counting cases: how often each joint state of a family of variables occurs.

A row counts for a family only if it observes all of its members.
"""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from pgm.core.factor import require_table
from pgm.data.cases import Cases, Codes
from pgm.runtime.arrays import Floats, Ints, starts_of
from pgm.runtime.budget import block_length, map_within
from pgm.runtime.kernel import kernel
from pgm.runtime.memory import require_memory, room_beside
from pgm.runtime.parallel import spans

UNWEIGHTED = np.empty(0)
"""The weights, for a kernel, of rows that count once each."""

_ROWS_IN_CACHE = 2048
_CELLS_PER_BLOCK = 2**24


@kernel
def count_family(codes: Codes, sizes: Ints, weights: Floats, family: Ints, counts: Floats) -> None:
    """Add the rows to `counts`, a flat table in which the family's last member runs fastest.

    `codes` is shaped (variable, row), and `weights` may be `UNWEIGHTED`.
    """
    total = codes.shape[1]
    cells = np.empty(min(total, _ROWS_IN_CACHE), np.int64)
    for first in range(0, total, _ROWS_IN_CACHE):
        width = min(total - first, _ROWS_IN_CACHE)
        for row in range(width):
            cells[row] = 0
        for member in family:
            states, size = codes[member, first : first + width], sizes[member]
            for row in range(width):
                # A missing value is −1, all ones, and a negative cell stays negative.
                cells[row] = (cells[row] * size + states[row]) | (np.int64(states[row]) >> 63)
        for row in range(width):
            if cells[row] >= 0:
                counts[cells[row]] += weights[first + row] if len(weights) else 1.0


def family_counts(cases: Cases, families: Sequence[Sequence[int]]) -> list[Floats]:
    """For each family of variable numbers, its counts, with an axis for each member."""
    for family in families:
        require_table([cases.variables[member] for member in family], "counting the cases")
    sizes = cases.sizes
    shapes = [sizes[list(family)].tolist() for family in families]
    starts = starts_of(map(math.prod, shapes))
    per_row = max(len(sizes), 1) * cases.codes.itemsize
    size = 8 * int(starts[-1])
    step = block_length(per_row, max(_CELLS_PER_BLOCK // per_row, _ROWS_IN_CACHE))
    blocks = [
        (cases.codes[:, rows], UNWEIGHTED if cases.weights is None else cases.weights[rows])
        for rows in spans(len(cases), step) or [slice(0)]
    ]
    # The sum is held beside the last block's counts and those in the making.
    require_memory(size * min(len(blocks), 3), "counting the cases")
    room = room_beside(cases.nbytes + size * min(len(blocks), 3), "counting the cases")
    count = partial(_count_block, families, sizes, starts)
    parts = map_within(room, step * per_row + 2 * size, count, blocks, "counting")
    counts = np.require(next(parts), requirements="W")  # A cluster's results may be read-only.
    for part in parts:
        counts += part
    return [
        table.reshape(shape)
        for table, shape in zip(np.split(counts, starts[1:-1]), shapes, strict=False)
    ]


def _count_block(
    families: Sequence[Sequence[int]], sizes: Ints, starts: Ints, block: tuple[Codes, Floats]
) -> Floats:
    counts = np.zeros(starts[-1])
    codes = np.ascontiguousarray(block[0])
    weights = block[1]
    count = count_family.sized(codes.shape[1] * sum(len(family) + 2 for family in families))
    for family, start, stop in zip(families, starts, starts[1:], strict=False):
        count(codes, sizes, weights, np.array(family, np.int64), counts[start:stop])
    return counts
