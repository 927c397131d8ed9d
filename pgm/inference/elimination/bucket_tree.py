"""An order turned into buckets, from shapes alone: what each multiplies, sends and costs.

A variable's bucket takes every table that still holds it, multiplies them and removes the variable.
The result, a message, goes to the bucket of whichever of its variables is eliminated next. So the
buckets form a tree, whose root is one last bucket that multiplies what is left.

For the tables 0: f(A, B) and 1: g(B, C), with the order A, B and with C kept:

| bucket | variable | inputs | message | its number | which goes to |
|---|---|---|---|---|---|
| 0 | A | 0 | m(B) | 2 | bucket 1 |
| 1 | B | 1, 2 | m(C) | 3 | bucket 2 |
| 2 | none | 3 | m(C) | 4 | nowhere |

This is the fast form of `textbook.triangulate`: a bucket's variable and message are its cluster.
"""

from typing import NamedTuple

import numpy as np

from pgm.inference.factor_graph import Structure
from pgm.runtime.arrays import Floats, Ints
from pgm.runtime.kernel import helper, kernel, section

NO_VARIABLE = -1
MOST_CELLS = 1e100
"""Building stops at a message larger than this."""

_SCOPES_ARE_FULL = -1.0


class BucketTree(NamedTuple):
    """Tables are numbered with the given ones first, then one message for each bucket."""

    sizes: Ints
    """For each variable, its number of states."""
    variables: Ints
    """For each bucket, the variable that it removes; `NO_VARIABLE` for the last."""
    scope_starts: Ints
    scopes: Ints
    """Each table's variables. A message lists them in the order in which they are eliminated."""
    bucket_of: Ints
    """For each table, the bucket that takes it; the last message has none, −1."""
    input_starts: Ints
    inputs: Ints
    """Bucket b multiplies the tables `inputs[input_starts[b]:input_starts[b + 1]]`. Constants, the
    tables with no variables, are not listed: they only scale the result."""
    cells: Floats
    """For each bucket, the cells of its message."""
    sequence: Ints
    """The buckets in the order of running, which finishes one subtree before it starts another."""
    stack_starts: Floats
    """For each bucket, where its message can lie if it is needed only until it has been used."""


class Costs(NamedTuple):
    """What running a bucket tree takes, in cells."""

    given: float
    """The given tables."""
    work: float
    """The products, each counted once for every table that goes into it."""
    largest: float
    """The largest message."""
    stack: float
    """The room that `stack_starts` uses."""
    total: float
    """All the messages together."""


class _Scratch(NamedTuple):
    rank: Ints  # For each variable, its place in the order.
    seen: Ints  # For each variable, one more than the last bucket whose message took it.
    first: Ints  # Each bucket's tables as a linked list, numbered from one so that 0 ends it.
    following: Ints


def build_buckets(structure: Structure, order: Ints, kept: Ints) -> tuple[BucketTree, Costs]:
    """The buckets that eliminate `order` and leave a table over `kept`, with axes in that order.

    If `Costs.largest` exceeds `MOST_CELLS`, the tree is unfinished.
    """
    return _build.sized(40 * len(structure.scopes) + 40 * len(order))(structure, order, kept)


@helper
def states_of_bucket(buckets: BucketTree, bucket: int) -> int:
    """The number of states of the variable that a bucket removes."""
    variable = buckets.variables[bucket]
    return 1 if variable == NO_VARIABLE else int(buckets.sizes[variable])


@helper
def message_of(buckets: BucketTree, bucket: int) -> int:
    """The number of the table that a bucket makes."""
    return len(buckets.bucket_of) - len(buckets.variables) + bucket


@kernel
def _build(structure: Structure, order: Ints, kept: Ints) -> tuple[BucketTree, Costs]:
    count, variables = len(order) + 1, len(structure.sizes)
    tables = len(structure.scope_starts) - 1 + count
    scope_room, work = 2 * len(structure.scopes) + variables, _SCOPES_ARE_FULL
    while work == _SCOPES_ARE_FULL:
        buckets = BucketTree(
            sizes=structure.sizes,
            variables=np.empty(count, np.int64),
            scope_starts=np.zeros(tables + 1, np.int64),
            scopes=np.empty(scope_room, np.int64),
            bucket_of=np.empty(tables, np.int64),
            input_starts=np.zeros(count + 1, np.int64),
            inputs=np.empty(tables, np.int64),
            cells=np.zeros(count, np.float64),
            sequence=np.empty(count, np.int64),
            stack_starts=np.zeros(count, np.float64),
        )
        scratch = _Scratch(
            rank=np.zeros(variables, np.int64),
            seen=np.zeros(variables, np.int64),
            first=np.zeros(count, np.int64),
            following=np.zeros(tables + 1, np.int64),
        )
        given = _place_tables(structure, order, kept, buckets, scratch)
        work, largest = _send_messages(order, kept, buckets, scratch)
        scope_room *= 4
    stack = total = largest
    if largest <= MOST_CELLS:
        stack_of = np.zeros(count, np.int64)
        _put_in_post_order(buckets, np.zeros(count, np.int64), np.zeros(count, np.int64), stack_of)
        stack, total = _stack_messages(buckets, stack_of, np.zeros(count, np.float64))
    return buckets, Costs(given, work, largest, stack, total)


@section
def _place_tables(
    structure: Structure, order: Ints, kept: Ints, buckets: BucketTree, scratch: _Scratch
) -> float:
    """Put each given table in its bucket. Returns the cells of them all."""
    for position in range(len(order)):
        scratch.rank[order[position]] = position
    for position in range(len(kept)):
        scratch.rank[kept[position]] = len(order) + position
    for slot in range(len(structure.scopes)):
        buckets.scopes[slot] = structure.scopes[slot]
    cells = 0.0
    for table in range(len(structure.scope_starts) - 1):
        buckets.scope_starts[table + 1] = structure.scope_starts[table + 1]
        cells += _place(buckets, table, scratch)
    return cells


@section
def _send_messages(
    order: Ints, kept: Ints, buckets: BucketTree, scratch: _Scratch
) -> tuple[float, float]:
    """List each bucket's inputs and place its message. Returns the work and the largest message."""
    last = len(order)
    work = largest = 0.0
    for bucket in range(last + 1):
        variable = NO_VARIABLE
        if bucket < last:
            variable = order[bucket]
        buckets.variables[bucket] = variable
        message = message_of(buckets, bucket)
        start = stop = buckets.scope_starts[message]
        if start + len(buckets.sizes) > len(buckets.scopes):
            return _SCOPES_ARE_FULL, 0.0
        for other in kept[: len(kept) if bucket == last else 0]:
            stop = _insert(buckets.scopes, start, stop, other, bucket, scratch)
        taken = buckets.input_starts[bucket]
        link = scratch.first[bucket]
        while link:
            table = buckets.inputs[taken] = link - 1
            for slot in range(buckets.scope_starts[table], buckets.scope_starts[table + 1]):
                other = buckets.scopes[slot]
                if other != variable:
                    stop = _insert(buckets.scopes, start, stop, other, bucket, scratch)
            taken += 1
            link = scratch.following[link]
        buckets.input_starts[bucket + 1], buckets.scope_starts[message + 1] = taken, stop

        cells = buckets.cells[bucket] = _place(buckets, message, scratch)
        largest = max(largest, cells)
        inputs = taken - buckets.input_starts[bucket]
        work += cells * states_of_bucket(buckets, bucket) * (1 + inputs)
        if cells > MOST_CELLS:
            break
    buckets.bucket_of[message_of(buckets, last)] = -1
    return work, largest


@helper
def _insert(
    scopes: Ints, start: int, stop: int, variable: int, bucket: int, scratch: _Scratch
) -> int:
    """Add a variable to a message's scope, by rank, unless it is there. Returns the new end."""
    if scratch.seen[variable] == bucket + 1:
        return stop
    scratch.seen[variable] = bucket + 1
    slot = stop
    while slot > start and scratch.rank[scopes[slot - 1]] > scratch.rank[variable]:
        scopes[slot] = scopes[slot - 1]
        slot -= 1
    scopes[slot] = variable
    return stop + 1


@helper
def _place(buckets: BucketTree, table: int, scratch: _Scratch) -> float:
    """Put a table in the bucket of its first variable to go. Returns its number of cells."""
    bucket, cells = len(buckets.variables) - 1, 1.0
    start, stop = buckets.scope_starts[table], buckets.scope_starts[table + 1]
    for slot in range(start, stop):
        bucket = min(bucket, scratch.rank[buckets.scopes[slot]])
        cells *= buckets.sizes[buckets.scopes[slot]]
    buckets.bucket_of[table] = bucket
    if start < stop:
        scratch.following[table + 1], scratch.first[bucket] = scratch.first[bucket], table + 1
    return cells


@section
def _put_in_post_order(buckets: BucketTree, below: Ints, end: Ints, stack_of: Ints) -> None:
    """Fill in `sequence`, and give each bucket the stack, 0 or 1, that its parent does not have.

    `below` counts a bucket's descendants. Their places end at `end`, and are handed out backward.
    """
    root = len(buckets.variables) - 1
    first_message = message_of(buckets, 0)
    for bucket in range(root):
        below[buckets.bucket_of[first_message + bucket]] += below[bucket] + 1
    buckets.sequence[root] = end[root] = root
    for bucket in range(root - 1, -1, -1):
        parent = buckets.bucket_of[first_message + bucket]
        end[bucket] = end[parent] - 1
        buckets.sequence[end[bucket]] = bucket
        end[parent] -= below[bucket] + 1
        stack_of[bucket] = 1 - stack_of[parent]


@section
def _stack_messages(buckets: BucketTree, stack_of: Ints, incoming: Floats) -> tuple[float, float]:
    """Fill in `stack_starts`. Returns the cells of both stacks at their peaks, and of all messages.

    In post-order a bucket's inputs are the newest messages. So two stacks hold them all with no
    gaps: a bucket pushes its message on its own, and pops its `incoming` cells off the other.
    """
    first_height = second_height = first_peak = second_peak = total = 0.0
    for bucket in buckets.sequence:
        cells = buckets.cells[bucket]
        if stack_of[bucket] == 0:
            buckets.stack_starts[bucket] = first_height
            first_height, second_height = first_height + cells, second_height - incoming[bucket]
        else:
            buckets.stack_starts[bucket] = second_height
            second_height, first_height = second_height + cells, first_height - incoming[bucket]
        first_peak = max(first_peak, first_height)
        second_peak = max(second_peak, second_height)
        total += cells
        parent = buckets.bucket_of[message_of(buckets, bucket)]
        if parent >= 0:
            incoming[parent] += cells
    for bucket in range(len(stack_of)):  # The second stack lies after the first.
        buckets.stack_starts[bucket] += stack_of[bucket] * first_peak
    return first_peak + second_peak, total
