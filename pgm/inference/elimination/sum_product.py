"""Sum-product and max-product on a bucket tree: forward to eliminate, backward for the marginals.

Forward, each bucket sums (or maximises) the rows of its product into its message. Backward, a
bucket knows the posterior of its message's variables. Its product, with each column scaled to sum
to that posterior, is the posterior of all the bucket's variables; summing it gives the removed
variable's marginal and the posterior of each message that came in.

Weights stay in linear space, where each table is scaled by a power of two, which is exact. Before
a bucket we check from its inputs' exponents that no product can underflow or overflow. If one
could, the run stops and starts again in log space.
"""

import math
from typing import NamedTuple

import numpy as np

from pgm.core.potential import Operator
from pgm.inference.elimination.bucket_tree import BucketTree, message_of, states_of_bucket
from pgm.inference.elimination.product import (
    Tile,
    add_row_onto,
    fill_tile,
    prepare_tiles,
    shape_of_tiles,
)
from pgm.runtime.arrays import Floats, Ints
from pgm.runtime.kernel import helper, kernel, section

PAUSED, DONE, ALL_ZERO, OUT_OF_RANGE = range(4)
BUCKETS_DONE, TILES_DONE, WORK_DONE = range(3)

_MAX = int(Operator.MAX)
_MOST_EXPONENT = 990  # Of 1023, leaving room for a sum over many states.
_DRIFT = 16  # A table is rescaled when the middle of its exponents is this far from zero.


class Run(NamedTuple):
    """The state of a run, which can pause between any two tiles."""

    arena: Floats
    """All the tables. Table t is `arena[starts[t]:]`, to be multiplied by exp(`shifts[t]`)."""
    bits: Ints
    """The arena, viewed as integers."""
    starts: Ints
    shifts: Floats
    exponents: Ints
    """Shaped (table, 2): the lowest and highest binary exponent of its positive cells."""
    cursor: Ints
    """At `BUCKETS_DONE`, `TILES_DONE` (within the next bucket) and `WORK_DONE`."""


@kernel
@helper
def forward(
    buckets: BucketTree, run: Run, tile: Tile, in_logs: bool, operators: Ints, work_limit: int
) -> int:
    """Eliminate until done or until `work_limit`. Each bucket has its own operator."""
    if run.cursor[WORK_DONE] == 0:
        for table in range(message_of(buckets, 0)):
            status = _rescale(buckets, run, table, in_logs)
            if status != DONE:
                return status
    while run.cursor[BUCKETS_DONE] < len(buckets.sequence):
        bucket = buckets.sequence[run.cursor[BUCKETS_DONE]]
        if not in_logs and not _in_range(buckets, run, bucket):
            return OUT_OF_RANGE
        maximise = operators[bucket] == _MAX
        if not _forward_bucket(buckets, run, bucket, in_logs, maximise, work_limit, tile):
            return PAUSED
        status = _rescale(buckets, run, message_of(buckets, bucket), in_logs)
        if status != DONE:
            return status
    return DONE


@section
def _forward_bucket(
    buckets: BucketTree,
    run: Run,
    bucket: int,
    in_logs: bool,
    maximise: bool,
    work_limit: int,
    tile: Tile,
) -> bool:
    rows = states_of_bucket(buckets, bucket)
    columns, _ = shape_of_tiles(buckets, bucket)
    message = run.arena[run.starts[message_of(buckets, bucket)] :]
    prepare_tiles(buckets, bucket, run.arena, run.starts, in_logs, tile)
    for number in range(run.cursor[TILES_DONE], int(buckets.cells[bucket]) // columns):
        if not _may_go_on(buckets, run, bucket, number, rows * columns, work_limit):
            return False
        fill_tile(buckets, bucket, number, run.arena, run.starts, in_logs, tile)
        out = message[number * columns : (number + 1) * columns]
        if maximise:
            _max_rows(tile.cells, rows, out)
        elif in_logs:
            sums = tile.cells[rows * columns : (rows + 1) * columns]
            leave_logs(tile.cells, rows, out)
            sum_rows(tile.cells, rows, sums)
            for j in range(columns):
                out[j] += np.log(sums[j])
        else:
            sum_rows(tile.cells, rows, out)
    run.cursor[BUCKETS_DONE] += 1
    run.cursor[TILES_DONE] = 0
    return True


class Posteriors(NamedTuple):
    """What the backward pass adds to."""

    messages: Floats
    """Laid out by `stack_starts`: each is needed for as long as the message up was."""
    marginals: Floats
    state_starts: Ints
    tables: Floats
    """Laid out like the given tables; empty if they are not wanted."""


@kernel
@helper
def backward(
    buckets: BucketTree,
    run: Run,
    tile: Tile,
    in_logs: bool,
    posteriors: Posteriors,
    work_limit: int,
) -> int:
    """After `forward` has kept its messages, find posteriors until done or until `work_limit`.

    If the plan keeps variables, give their posterior as that of the last message, and start with
    `BUCKETS_DONE` at −1. The last bucket then runs too, and needs one spare cell of the marginals.
    """
    while run.cursor[BUCKETS_DONE] < len(buckets.sequence) - 1:
        bucket = buckets.sequence[len(buckets.sequence) - 2 - run.cursor[BUCKETS_DONE]]
        if not _backward_bucket(buckets, run, bucket, in_logs, posteriors, work_limit, tile):
            return PAUSED
    return DONE


@section
def _backward_bucket(
    buckets: BucketTree,
    run: Run,
    bucket: int,
    in_logs: bool,
    posteriors: Posteriors,
    work_limit: int,
    tile: Tile,
) -> bool:
    rows = states_of_bucket(buckets, bucket)
    columns, _ = shape_of_tiles(buckets, bucket)
    inputs = buckets.inputs[buckets.input_starts[bucket] : buckets.input_starts[bucket + 1]]
    first_message = message_of(buckets, 0)
    message = message_of(buckets, bucket)
    marginal = posteriors.marginals[posteriors.state_starts[buckets.variables[bucket]] :]
    own = posteriors.messages[int(buckets.stack_starts[bucket]) :]
    if buckets.scope_starts[message] == buckets.scope_starts[message + 1]:
        own[0] = 1.0
    prepare_tiles(buckets, bucket, run.arena, run.starts, in_logs, tile)
    for number in range(run.cursor[TILES_DONE], int(buckets.cells[bucket]) // columns):
        if not _may_go_on(buckets, run, bucket, number, rows * columns, work_limit):
            return False
        if number == 0:
            _clear_posteriors(buckets, inputs, posteriors.messages)
        fill_tile(buckets, bucket, number, run.arena, run.starts, in_logs, tile)
        _scale_columns(tile.cells, rows, own[number * columns : (number + 1) * columns], in_logs)
        for state in range(rows):
            row = tile.cells[state * columns : (state + 1) * columns]
            total = _sum(row)
            marginal[state] += total
            for i in range(len(inputs) if total > 0 else 0):
                if inputs[i] >= first_message:
                    start = int(buckets.stack_starts[inputs[i] - first_message])
                    add_row_onto(posteriors.messages[start:], row, total, state, tile, i)
                elif len(posteriors.tables):
                    add_row_onto(
                        posteriors.tables[run.starts[inputs[i]] :], row, total, state, tile, i
                    )
    run.cursor[BUCKETS_DONE] += 1
    run.cursor[TILES_DONE] = 0
    return True


@section
def _clear_posteriors(buckets: BucketTree, inputs: Ints, posteriors: Floats) -> None:
    for table in inputs:
        sender = table - message_of(buckets, 0)
        if sender >= 0:
            posterior = posteriors[int(buckets.stack_starts[sender]) :]
            for cell in range(int(buckets.cells[sender])):
                posterior[cell] = 0.0


@helper
def _may_go_on(
    buckets: BucketTree, run: Run, bucket: int, number: int, cells: int, work_limit: int
) -> bool:
    """Count the work of one more tile, unless the limit is reached."""
    run.cursor[TILES_DONE] = number
    if run.cursor[WORK_DONE] >= work_limit:
        return False
    run.cursor[WORK_DONE] += cells * (
        1 + buckets.input_starts[bucket + 1] - buckets.input_starts[bucket]
    )
    return True


@helper
def sum_rows(cells: Floats, rows: int, sums: Floats) -> None:
    """The sum of each column of a tile."""
    for j in range(len(sums)):
        sums[j] = cells[j]
    for state in range(1, rows):
        row = cells[state * len(sums) :]
        for j in range(len(sums)):
            sums[j] += row[j]


@helper
def _max_rows(cells: Floats, rows: int, tops: Floats) -> None:
    for j in range(len(tops)):
        tops[j] = cells[j]
    for state in range(1, rows):
        row = cells[state * len(tops) :]
        for j in range(len(tops)):
            tops[j] = max(tops[j], row[j])


@helper
def leave_logs(cells: Floats, rows: int, tops: Floats) -> None:
    """Turn logs into weights relative to each column's largest, whose log goes in `tops`."""
    _max_rows(cells, rows, tops)
    for state in range(rows):
        row = cells[state * len(tops) :]
        for j in range(len(tops)):
            row[j] = 1.0 if row[j] == tops[j] else math.exp(row[j] - tops[j])


@helper
def _scale_columns(cells: Floats, rows: int, posterior: Floats, in_logs: bool) -> None:
    """Make each column sum to its posterior."""
    columns = len(posterior)
    spare = cells[rows * columns : (rows + 1) * columns]
    if in_logs:
        leave_logs(cells, rows, spare)
    sum_rows(cells, rows, spare)
    for j in range(columns):
        spare[j] = 1 / spare[j] if spare[j] > 0 else 0.0
    for state in range(rows):
        row = cells[state * columns :]
        for j in range(columns):
            row[j] = row[j] * spare[j] * posterior[j]  # In this order, nothing large is lost.


@helper
def _sum(row: Floats) -> float:
    """Four running sums, since each addition waits for the one before."""
    a = b = c = d = 0.0
    whole = len(row) // 4
    for j in range(whole):
        a, b, c, d = a + row[4 * j], b + row[4 * j + 1], c + row[4 * j + 2], d + row[4 * j + 3]
    for value in row[4 * whole :]:
        a += value
    return a + b + c + d


@section
def _in_range(buckets: BucketTree, run: Run, bucket: int) -> bool:
    """Whether every partial product of a bucket's inputs is sure to be a normal float or zero."""
    down = up = 0
    for table in buckets.inputs[buckets.input_starts[bucket] : buckets.input_starts[bucket + 1]]:
        down += max(-run.exponents[table, 0], 0)
        up += max(run.exponents[table, 1] + 1, 0)
    return max(down, up) < _MOST_EXPONENT


@helper
def _rescale(buckets: BucketTree, run: Run, table: int, in_logs: bool) -> int:
    """Bring a table near one and note by how much. Returns `DONE`, `ALL_ZERO` or `OUT_OF_RANGE`."""
    start, count = run.starts[table], 1
    for variable in buckets.scopes[buckets.scope_starts[table] : buckets.scope_starts[table + 1]]:
        count *= buckets.sizes[variable]
    cells = run.arena[start : start + count]
    if in_logs:
        top = -np.inf
        for value in cells:
            top = max(top, value)
        run.shifts[table] = top
        for cell in range(count):
            cells[cell] -= top
        return ALL_ZERO if top == -np.inf else DONE

    # Floats that are not negative sort as their bits do, and a scan of integers vectorises.
    own_bits, lowest, highest = run.bits[start : start + count], 2**63 - 1, 0
    for cell in range(count):
        highest = max(highest, own_bits[cell])
        lowest = min(lowest, own_bits[cell] if own_bits[cell] > 0 else 2**63 - 1)
    if highest == 0:
        return ALL_ZERO
    if lowest >> 52 == 0:
        return OUT_OF_RANGE
    low, high = int(lowest >> 52) - 1023, int(highest >> 52) - 1023
    middle = (low + high) // 2 if abs(low + high) > 2 * _DRIFT else 0
    run.exponents[table, 0], run.exponents[table, 1] = low - middle, high - middle
    run.shifts[table] = middle * math.log(2)
    if buckets.scope_starts[table] == buckets.scope_starts[table + 1]:
        run.shifts[table], cells[0] = math.log(cells[0]), 1.0
    elif middle:
        scale = 2.0**-middle
        for cell in range(count):
            cells[cell] *= scale
    return DONE
