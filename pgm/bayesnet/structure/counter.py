"""Counting the same rows under very many sets of variables.

Each state of each variable is a set of rows, held as bits. The rows in a cell of a table are the
intersection of such sets, so a count takes one AND and one population count for every 64 rows.

A search asks for tables that differ only in their last variables. So the counter keeps the cells
of every prefix of the last scope, and splits them further only from where the next scope departs.

Large tables, and rows with weights, are counted row by row. Either way, a row that lacks one of a
table's variables is in none of its cells.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pgm.data.cases import Cases, Codes
from pgm.data.counts import UNWEIGHTED, count_family
from pgm.runtime.arrays import Flags, Floats, Ints, aligned_empty, starts_of
from pgm.runtime.kernel import helper
from pgm.runtime.settings import current_settings

MOST_CELLS = 2**20
"""The largest table that is ever counted."""

MOST_AXES = 20
"""The most variables in one table."""

_MOST_STATES_AS_BITS = 32
_MOST_CELLS_BY_BITS = 1536  # Past this, a pass over the rows is faster.
_MOST_WORDS_KEPT = 2**24
_SHARE_OF_MEMORY = 1 / 8  # for the cells that are kept
_WORK_PER_CELL = 10  # to clear it, and for the caller to read it
_WORDS_AT_ONCE = 32  # in the compiled loops, which are slow over a remainder
_NO_VARIABLE = -1

BitWords = NDArray[np.uint64]


class Counter(NamedTuple):
    """A table of rows, with the room to count it. One thread uses it at a time."""

    codes: Codes
    sizes: Ints
    weights: Floats
    has_missing: Flags
    first_state: Ints
    """Where each variable's sets start in `state_rows`. A variable may have none."""
    state_rows: BitWords
    """Shaped (state, word)."""
    cell_rows: BitWords
    """Shaped (cell, word): all rows, then the cells of each prefix of `held`, end to end."""
    cell_counts: Ints
    held: Ints
    """The variables whose cells are kept, up to the first `_NO_VARIABLE`."""
    scope: Ints
    """The variables to count: the caller's to fill."""
    counts: Floats
    """The result, flat, with the last variable of the scope running fastest."""
    work: Ints
    """One number: the steps taken since a kernel last set it to zero."""


def counter_for(cases: Cases) -> Counter:
    """Pack the rows into bits, and set aside the room."""
    codes, sizes, rows = cases.codes, cases.sizes, len(cases)
    packed, words, cells = _layout(cases)
    first_state = starts_of(packed)
    state_rows = _no_rows(first_state[-1], words)
    cell_rows = _no_rows(cells, words)
    state_bytes = state_rows.view(np.uint8)
    for column, first, size in zip(codes, first_state.tolist(), packed.tolist(), strict=False):
        for state in range(size):
            state_bytes[first + state, : -(-rows // 8)] = np.packbits(column == state)
    cell_rows[0] = ~np.uint64(0)
    return Counter(
        codes,
        sizes,
        weights=UNWEIGHTED if cases.weights is None else cases.weights,
        has_missing=cases.has_missing,
        first_state=first_state,
        state_rows=state_rows,
        cell_rows=cell_rows,
        cell_counts=np.full(cells, rows),
        held=np.full(MOST_AXES, _NO_VARIABLE),
        scope=np.zeros(MOST_AXES, np.int64),
        counts=np.empty(largest_table(cases)),
        work=np.zeros(1, np.int64),
    )


def counter_memory(cases: Cases) -> float:
    """The bytes that `counter_for` sets aside."""
    packed, words, cells = _layout(cases)
    return 8 * (words * (int(packed.sum()) + cells) + largest_table(cases)) + len(cases)


def largest_table(cases: Cases) -> int:
    """The most cells that a table over these variables is counted with."""
    return min(math.prod(sorted(cases.sizes.tolist())[-MOST_AXES:]), MOST_CELLS)


def _layout(cases: Cases) -> tuple[Ints, int, int]:
    """How many sets each variable has, the words in a set, and the cells that can be kept."""
    sizes, words = cases.sizes, -(-len(cases) // 64)
    if words > _WORDS_AT_ONCE:
        words += -words % _WORDS_AT_ONCE
    is_packed = (sizes <= _MOST_STATES_AS_BITS) & ~cases.is_continuous & (cases.weights is None)
    packed = np.where(is_packed, sizes, 0)
    room = int(min(_MOST_WORDS_KEPT, _SHARE_OF_MEMORY * current_settings().memory_limit / 8))
    cells = min(_MOST_CELLS_BY_BITS, room // max(words, 1) + 1) if packed.any() else 1
    return packed, words, cells


def _no_rows(sets: int, words: int) -> BitWords:
    """So many empty sets of rows."""
    rows = aligned_empty(sets, words, np.uint64)
    rows.fill(0)
    return rows


@helper
def count(counter: Counter, axes: int) -> int:
    """Count the first `axes` variables of the scope. Return the number of cells: 0 if too many."""
    cells, kept, packed = 1, 0, True
    for axis in range(axes):
        variable = counter.scope[axis]
        kept += cells
        cells *= counter.sizes[variable]
        packed &= counter.first_state[variable] < counter.first_state[variable + 1]
        if cells > MOST_CELLS:
            return 0
    if packed and cells <= _MOST_CELLS_BY_BITS and kept <= len(counter.cell_counts):
        _count_bits(counter, axes)
        counter.work[0] += cells * (_WORK_PER_CELL + counter.cell_rows.shape[1] // 2)
    else:
        counter.work[0] += cells * _WORK_PER_CELL + counter.codes.shape[1] * (axes + 1)
        for cell in range(cells):
            counter.counts[cell] = 0.0
        family = counter.scope[:axes]
        count_family(counter.codes, counter.sizes, counter.weights, family, counter.counts)
    return cells


@helper
def _count_bits(counter: Counter, axes: int) -> None:
    cell_rows, cell_counts, state_rows = counter.cell_rows, counter.cell_counts, counter.state_rows
    start, cells = 0, 1
    for axis in range(axes):
        variable = counter.scope[axis]
        size, first = counter.sizes[variable], counter.first_state[variable]
        if axis == axes - 1:
            counted = size if counter.has_missing[variable] else size - 1
            for cell in range(cells):
                left = cell_counts[start + cell]  # What the other states leave is the last one's.
                for state in range(size):
                    found = left
                    if left and state < counted:
                        found = _overlap(cell_rows[start + cell], state_rows[first + state])
                    counter.counts[cell * size + state] = found
                    left -= found
        elif counter.held[axis] != variable:
            counter.held[axis], counter.held[axis + 1] = variable, _NO_VARIABLE
            for cell in range(cells):
                left = cell_counts[start + cell]
                for state in range(size):
                    part, found = start + cells + cell * size + state, 0
                    if left:
                        whole = cell_rows[start + cell]
                        found = _intersect(whole, state_rows[first + state], cell_rows[part])
                    cell_counts[part] = found
                    left -= found
        start += cells
        cells *= size


@helper
def _overlap(some: BitWords, others: BitWords) -> int:
    found = 0
    for word in range(len(some)):
        found += _ones(some[word] & others[word])
    return found


@helper
def _intersect(some: BitWords, others: BitWords, both: BitWords) -> int:
    found = 0
    for word in range(len(some)):
        shared = some[word] & others[word]
        both[word] = shared
        found += _ones(shared)
    return found


@helper
def _ones(bits: np.uint64) -> int:
    """The number of set bits, in the form that the compiler turns into one instruction."""
    pairs = np.uint64(0x3333333333333333)
    nibbles = np.uint64(0x0F0F0F0F0F0F0F0F)
    bits = bits - ((bits >> np.uint64(1)) & np.uint64(0x5555555555555555))
    bits = (bits & pairs) + ((bits >> np.uint64(2)) & pairs)
    bits = (bits + (bits >> np.uint64(4))) & nibbles
    return int(np.int64((bits * np.uint64(0x0101010101010101)) >> np.uint64(56)))
