"""Elimination over (probability, utility) pairs: the fast form of `textbook.DecisionPotential`.

A bucket multiplies its probabilities and adds its utilities. A chance variable leaves the sum of
the first and the weighted mean of the second. A decision leaves the best utility, and the option
that gives it is the policy (Jensen, Jensen and Dittmer, 1994).

Both halves of a bucket are made tile by tile by the engine for tables, for which adding utilities
is the same as multiplying in logs. A half that is known to be all ones, or all zeros, is never
stored.
"""

import math
from typing import NamedTuple

import numpy as np

from pgm.inference.elimination.bucket_tree import BucketTree, message_of, states_of_bucket
from pgm.inference.elimination.product import (
    fill_tile,
    new_tile,
    prepare_tiles,
    shape_of_tiles,
)
from pgm.inference.elimination.sum_product import leave_logs, sum_rows
from pgm.runtime.arrays import Array, Floats, Ints
from pgm.runtime.kernel import helper, kernel, section

FINISHED, PAUSED, OUT_OF_RANGE = range(3)
_BUCKETS_DONE, _TILES_DONE, _CHOICES_MADE = range(3)

_ABSENT = -1
_IMPOSSIBLE = -1  # as in `problem`
_TIE = 1e-13  # A later option must be better by this share, so that rounding breaks no tie.
_LEAST_PRODUCT = 1e-200
_LOOSE_BOUND = 1e-30


class Run(NamedTuple):
    """The memory of one elimination."""

    arena: Floats
    """The given tables, then room for the messages' probabilities, then for their utilities."""
    value_starts: Ints
    """Where each given table starts, and where the last one ends."""
    probability_tables: int
    """So many of the given tables, which come first, are probabilities."""
    least: Floats
    """For each table, a lower bound on its probabilities that are not zero."""
    choices: Array
    """The policy of each bucket that maximises, end to end in the order of running."""
    cursor: Ints


@kernel
def forward(buckets: BucketTree, operators: Ints, run: Run, in_logs: bool, most_work: int) -> int:
    """Run buckets until all are done or so much work is. The probabilities may be logs."""
    probability_starts, utility_starts = _place_halves(buckets, operators, run)
    probable = _without_inputs(buckets)
    useful = _without_inputs(buckets)
    probabilities = new_tile(buckets)
    utilities = new_tile(buckets)
    arena, cursor, work = run.arena, run.cursor, 0
    while cursor[_BUCKETS_DONE] < len(buckets.sequence):
        bucket = buckets.sequence[cursor[_BUCKETS_DONE]]
        message = message_of(buckets, bucket)
        rows = states_of_bucket(buckets, bucket)
        columns, _ = shape_of_tiles(buckets, bucket)
        inputs = _select_inputs(buckets, bucket, probability_starts, probable)
        inputs += _select_inputs(buckets, bucket, utility_starts, useful)
        if not in_logs and _may_underflow(probable, bucket, probability_starts, run):
            return OUT_OF_RANGE
        has_utility = utility_starts[message] != _ABSENT
        prepare_tiles(probable, bucket, arena, probability_starts, in_logs, probabilities)
        prepare_tiles(useful, bucket, arena, utility_starts, True, utilities)
        totals = utilities.cells[rows * columns : (rows + 1) * columns]

        while cursor[_TILES_DONE] * columns < buckets.cells[bucket]:
            if work > most_work:
                return PAUSED
            tile = cursor[_TILES_DONE]
            fill_tile(probable, bucket, tile, arena, probability_starts, in_logs, probabilities)
            if has_utility:
                fill_tile(useful, bucket, tile, arena, utility_starts, True, utilities)
            result = arena[max(utility_starts[message], 0) + tile * columns :]
            if operators[bucket]:
                choices = run.choices[cursor[_CHOICES_MADE] :]
                _maximise(
                    probabilities.cells, utilities.cells, rows, in_logs, totals, result, choices
                )
                cursor[_CHOICES_MADE] += columns
            else:
                _average(
                    probabilities.cells, utilities.cells, rows, in_logs, has_utility, totals, result
                )
            if probability_starts[message] != _ABSENT:
                result = arena[probability_starts[message] + tile * columns :]
                for column in range(columns):
                    result[column] = totals[column]
            cursor[_TILES_DONE] += 1
            work += rows * columns * (inputs + 4)
        cursor[_BUCKETS_DONE] += 1
        cursor[_TILES_DONE] = 0
    _take_in_constants(buckets, arena, probability_starts, utility_starts, in_logs)
    return FINISHED


@kernel
def _place_halves(buckets: BucketTree, operators: Ints, run: Run) -> tuple[Ints, Ints]:
    """Where each table's probabilities and utilities are in the arena, or `_ABSENT`.

    A message's probabilities are a distribution of the children whose CPTs went into it. Once all
    of those have been summed out, it is one everywhere. The last message always has both halves.
    """
    tables, given = len(buckets.bucket_of), len(run.value_starts) - 1
    probability_starts = np.empty(tables, np.int64)
    utility_starts = np.empty(tables, np.int64)
    children = np.zeros(tables, np.int64)
    utilities = np.zeros(tables, np.int64)
    stack = (len(run.arena) - run.value_starts[given]) // 2
    for table in range(tables):
        if table < given:
            start = utility_start = run.value_starts[table]
            children[table] = table < run.probability_tables
            utilities[table] = 1 - children[table]
        else:
            start = run.value_starts[given] + int(buckets.stack_starts[table - given])
            utility_start = start + stack
            children[table] -= 1 - operators[table - given]
        is_last = table == tables - 1
        probability_starts[table] = start if children[table] > 0 or is_last else _ABSENT
        utility_starts[table] = utility_start if utilities[table] or is_last else _ABSENT
        if not is_last:
            children[given + buckets.bucket_of[table]] += children[table]
            utilities[given + buckets.bucket_of[table]] += utilities[table]
    return probability_starts, utility_starts


@kernel
def _without_inputs(buckets: BucketTree) -> BucketTree:
    """The same tree, with room to list some of the inputs of one bucket at a time."""
    return BucketTree(
        sizes=buckets.sizes,
        variables=buckets.variables,
        scope_starts=buckets.scope_starts,
        scopes=buckets.scopes,
        bucket_of=buckets.bucket_of,
        input_starts=np.zeros(len(buckets.input_starts), np.int64),
        inputs=np.zeros(len(buckets.inputs), np.int64),
        cells=buckets.cells,
        sequence=buckets.sequence,
        stack_starts=buckets.stack_starts,
    )


@helper
def _select_inputs(buckets: BucketTree, bucket: int, starts: Ints, half: BucketTree) -> int:
    """List in `half` the bucket's inputs that have that half. Returns their number."""
    count = 0
    for table in buckets.inputs[buckets.input_starts[bucket] : buckets.input_starts[bucket + 1]]:
        if starts[table] != _ABSENT:
            half.inputs[count] = table
            count += 1
    half.input_starts[bucket], half.input_starts[bucket + 1] = 0, count
    return count


@section
def _may_underflow(probable: BucketTree, bucket: int, starts: Ints, run: Run) -> bool:
    """Whether a product of the bucket's probabilities could be too small for a float."""
    bound, given = 1.0, len(run.value_starts) - 1
    for table in probable.inputs[: probable.input_starts[bucket + 1]]:
        if run.least[table] < _LOOSE_BOUND:
            if table < given:
                stop = run.value_starts[table + 1]
            else:
                stop = starts[table] + int(probable.cells[table - given])
            least = 1.0
            for probability in run.arena[starts[table] : stop]:
                if 0 < probability < least:
                    least = probability
            run.least[table] = least
        bound *= run.least[table]
    run.least[given + bucket] = bound
    return bound < _LEAST_PRODUCT


@section
def _average(
    probabilities: Floats,
    utilities: Floats,
    rows: int,
    in_logs: bool,
    has_utility: bool,
    totals: Floats,
    means: Floats,
) -> None:
    """Remove a chance variable from a tile, which has a row for each of its states."""
    columns = len(totals)
    shifts = probabilities[rows * columns : (rows + 1) * columns]
    if in_logs:
        leave_logs(probabilities, rows, shifts)
    sum_rows(probabilities, rows, totals)
    if has_utility:
        for column in range(columns):
            means[column] = probabilities[column] * utilities[column]
        for state in range(1, rows):
            weights, values = probabilities[state * columns :], utilities[state * columns :]
            for column in range(columns):
                means[column] += weights[column] * values[column]
        for column in range(columns):
            means[column] /= totals[column] + (totals[column] == 0)
    if in_logs:
        for column in range(columns):
            totals[column] = math.log(totals[column]) + shifts[column]


@section
def _maximise(
    probabilities: Floats,
    utilities: Floats,
    rows: int,
    in_logs: bool,
    totals: Floats,
    best: Floats,
    choices: Array,
) -> None:
    """Remove a decision. All that it influences has gone, so its rows' probabilities are equal."""
    columns = len(totals)
    zero = -np.inf if in_logs else 0.0
    for column in range(columns):
        totals[column], best[column], choices[column] = probabilities[column], utilities[column], 0
    for option in range(1, rows):
        values = utilities[option * columns :]
        for column in range(columns):
            is_better = values[column] > best[column] + _TIE * abs(best[column])
            best[column] = values[column] if is_better else best[column]
            choices[column] = option if is_better else choices[column]
    for column in range(columns):
        if totals[column] == zero:
            choices[column] = _IMPOSSIBLE


@section
def _take_in_constants(
    buckets: BucketTree,
    arena: Floats,
    probability_starts: Ints,
    utility_starts: Ints,
    in_logs: bool,
) -> None:
    """No bucket takes a table without variables. Its utility counts, and so does a zero."""
    last = len(buckets.bucket_of) - 1
    zero = -np.inf if in_logs else 0.0
    utility, is_impossible = 0.0, False
    for table in range(last):
        if buckets.scope_starts[table] == buckets.scope_starts[table + 1]:
            if utility_starts[table] != _ABSENT:
                utility += arena[utility_starts[table]]
            if probability_starts[table] != _ABSENT:
                is_impossible |= arena[probability_starts[table]] == zero
    for cell in range(int(buckets.cells[-1])):
        arena[utility_starts[last] + cell] += utility
        if is_impossible or arena[probability_starts[last] + cell] == zero:
            arena[utility_starts[last] + cell] = np.nan
