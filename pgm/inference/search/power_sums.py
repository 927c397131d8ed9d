"""The passes over a tree of mini-buckets, in logs.

A mini-bucket of weight w eliminates its variable by the power sum w · log Σ exp(· / w), which is
the ordinary sum at w = 1 and the maximum at w = 0.

Each mini-bucket stores its product, shaped (state of its variable, cell of its message). It also
has a cost shift, over its variable, and a context, which is the message that comes back to it from
its parent. Product plus context is its belief. A variable's shifts add up to zero, so they change
the bound but not the model. Moment matching moves them until the beliefs agree about the variable.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from pgm.inference.elimination.product import Offsets, lay_out
from pgm.inference.search.partition import UNUSED, Partition
from pgm.runtime.arrays import Flags, Floats, Ints
from pgm.runtime.kernel import helper, kernel, section
from pgm.runtime.ragged import Ragged

_NEGLIGIBLE = -40.0  # The exponential of this is lost beside 1.
_FORBIDDEN = -1e9  # A zero, when the state with the fewest of them is wanted.


class Tree(NamedTuple):
    """Mini-buckets and their numbers. Tables are numbered as in the `Partition`."""

    bucket_starts: Ints
    """Bucket b is the mini-buckets from `bucket_starts[b]` up to `bucket_starts[b + 1]`."""
    inputs: Ragged
    value_starts: Ints
    values: Floats
    """The given tables, then the messages."""
    contexts: Floats
    """Laid out like `values`."""
    offset_starts: Ints
    offsets: Offsets
    """For each table: its cell for each cell of the product that it goes into."""
    product_starts: Ints
    products: Floats
    shift_starts: Ints
    shifts: Floats
    marginals: Floats
    """Laid out like `shifts`: each mini-bucket's belief about its variable."""
    shares: Floats
    """For each mini-bucket, its part of its variable's weight. Those parts add up to one."""
    weights: Floats
    """For each mini-bucket, that of its power sum."""
    entropies: Floats
    """For each mini-bucket, the derivative of the bound by its weight."""
    scratch: Floats
    """Two rows, each as long as the largest product."""


@kernel
@helper
def fill_offsets(
    partition: Partition, tree: Tree, axes: Ints, strides: Ints, stride_of: Ints
) -> None:
    """Work out `tree.offsets`. The last three are scratch, and `stride_of` must be all zero."""
    starts, given = partition.scope_starts, len(partition.cells) - len(partition.variables)
    for table in range(len(partition.cells)):
        bucket = partition.taken_by[table]
        if bucket == UNUSED:
            continue
        stride = 1
        for slot in range(starts[table + 1] - 1, starts[table] - 1, -1):
            stride_of[partition.scopes[slot]] = stride
            stride *= partition.sizes[partition.scopes[slot]]
        count = 1 + starts[given + bucket + 1] - starts[given + bucket]
        for axis in range(count):
            axes[axis] = partition.variables[bucket]
            if axis:
                axes[axis] = partition.scopes[starts[given + bucket] + axis - 1]
            strides[axis], stride_of[axes[axis]] = stride_of[axes[axis]], 0
        lay_out(partition.sizes, axes[:count], strides, tree.offsets[tree.offset_starts[table] :])


@kernel
@helper
def forward(tree: Tree, first: int, stop: int, step: float) -> None:
    """For these buckets: multiply, match by this much of a full step, and send the messages."""
    for bucket in range(first, stop):
        members = range(tree.bucket_starts[bucket], tree.bucket_starts[bucket + 1])
        for mini in members:
            _multiply(tree, mini)
        if step and len(members) > 1:
            _match(tree, bucket, step)
        for mini in members:
            _send_message(tree, mini, tree.weights[mini])


@kernel
@helper
def backward(tree: Tree, first: int, stop: int, step: float, ratios: Floats) -> None:
    """For these buckets, in reverse: match, and hand each belief down as the inputs' contexts.

    An input gets the marginal belief times its entry in `ratios`, and is skipped if that is zero.
    """
    for bucket in range(stop - 1, first - 1, -1):
        members = range(tree.bucket_starts[bucket], tree.bucket_starts[bucket + 1])
        if step and len(members) > 1:
            _match(tree, bucket, step)
        for mini in members:
            weight = tree.weights[mini]
            if weight and len(members) > 1:
                tree.entropies[mini] = _entropy(tree, mini, weight)
            for table in tree.inputs.items[tree.inputs.starts[mini] : tree.inputs.starts[mini + 1]]:
                if ratios[table]:
                    _send_context(tree, mini, table, weight, ratios[table])


@helper
def _places(tree: Tree, mini: int) -> tuple[int, int, int, int]:
    """Where a mini-bucket's product and message start, and the product's rows and columns."""
    message = len(tree.value_starts) - 1 - len(tree.shares) + mini
    start, rows = tree.value_starts[message], tree.shift_starts[mini + 1] - tree.shift_starts[mini]
    return tree.product_starts[mini], start, rows, tree.value_starts[message + 1] - start


@section
def _multiply(tree: Tree, mini: int) -> None:
    start, _, rows, columns = _places(tree, mini)
    product = tree.products[start : start + rows * columns]
    for state in range(rows):
        row, shift = product[state * columns :], tree.shifts[tree.shift_starts[mini] + state]
        for column in range(columns):
            row[column] = shift
    for table in tree.inputs.items[tree.inputs.starts[mini] : tree.inputs.starts[mini + 1]]:
        values = tree.values[tree.value_starts[table] :]
        offsets = tree.offsets[tree.offset_starts[table] :]
        for cell in range(len(product)):
            product[cell] += values[offsets[cell]]


@helper
def _term(log: float, top: float, weight: float) -> float:
    """exp((log − top) / weight), which is zero if both logs are −inf."""
    exponent = (log - top) / weight
    return math.exp(exponent) if exponent > _NEGLIGIBLE else 0.0


@helper
def _power_sum(top: float, terms: float, weight: float) -> float:
    return top + weight * math.log(terms) if terms else -np.inf


@section
def _send_message(tree: Tree, mini: int, weight: float) -> None:
    start, first_cell, rows, columns = _places(tree, mini)
    product, message = tree.products[start:], tree.values[first_cell:]
    for column in range(columns):
        message[column] = product[column]
    for state in range(1, rows):
        row = product[state * columns :]
        for column in range(columns):
            message[column] = max(message[column], row[column])
    for column in range(columns if weight else 0):
        terms = 0.0
        for state in range(rows):
            terms += _term(product[state * columns + column], message[column], weight)
        message[column] = _power_sum(message[column], terms, weight)


@helper
def _match(tree: Tree, bucket: int, step: float) -> None:
    """Find the marginals, and shift each toward its share of their total."""
    members = range(tree.bucket_starts[bucket], tree.bucket_starts[bucket + 1])
    total = tree.scratch[0]
    drift = tree.scratch[1]
    rows = _places(tree, members.start)[2]
    for state in range(rows):
        total[state] = drift[state] = 0.0
    for mini in members:
        _find_marginal(tree, mini, tree.weights[mini])
        for state in range(rows):
            total[state] += tree.marginals[tree.shift_starts[mini] + state]
            drift[state] += tree.shifts[tree.shift_starts[mini] + state]
    for mini in members:
        start, _, _, columns = _places(tree, mini)
        for state in range(rows):
            slot, change = tree.shift_starts[mini] + state, -np.inf
            if total[state] > -np.inf:  # Or else one copy has shown the state to be impossible.
                change = step * (tree.shares[mini] * total[state] - tree.marginals[slot])
                change -= tree.shares[mini] * drift[state]  # Rounding must not pile up.
            tree.shifts[slot] += change
            row = tree.products[start + state * columns :]
            for column in range(columns):
                row[column] += change


@section
def _find_marginal(tree: Tree, mini: int, weight: float) -> None:
    """The power sum of the belief for each state, less the largest of them."""
    start, first_cell, rows, columns = _places(tree, mini)
    context, marginal = tree.contexts[first_cell:], tree.marginals[tree.shift_starts[mini] :]
    best = -np.inf
    for state in range(rows):
        row, top, terms = tree.products[start + state * columns :], -np.inf, 0.0
        for column in range(columns):
            top = max(top, row[column] + context[column])
        for column in range(columns if weight else 0):
            terms += _term(row[column] + context[column], top, weight)
        marginal[state] = _power_sum(top, terms, weight) if weight else top
        best = max(best, marginal[state])
    for state in range(rows if best > -np.inf else 0):
        marginal[state] -= best


@section
def _entropy(tree: Tree, mini: int, weight: float) -> float:
    """The entropy of the variable given the message's variables, under the belief."""
    start, first_cell, rows, columns = _places(tree, mini)
    message, context = tree.values[first_cell:], tree.contexts[first_cell:]
    top, total, entropy = -np.inf, 0.0, 0.0
    for column in range(columns):
        top = max(top, message[column] + context[column])
    for state in range(rows):
        row = tree.products[start + state * columns :]
        for column in range(columns):
            term = _term(row[column] + context[column], top, weight)
            if term > 0:
                total += term
                entropy += term * (message[column] - row[column]) / weight
    return entropy / total if total else 0.0


@section
def _send_context(tree: Tree, mini: int, table: int, weight: float, ratio: float) -> None:
    start, first_cell, rows, columns = _places(tree, mini)
    first, stop = tree.value_starts[table], tree.value_starts[table + 1]
    own, theirs = tree.contexts[first_cell:], tree.contexts[first:stop]
    message = tree.values[first:]
    belief, terms = tree.scratch[0], tree.scratch[1]
    offsets = tree.offsets[tree.offset_starts[table] :]
    for state in range(rows):
        row, target = tree.products[start + state * columns :], belief[state * columns :]
        for column in range(columns):
            target[column] = row[column] + own[column]
    for cell in range(len(theirs)):
        theirs[cell], terms[cell] = -np.inf, 0.0
    for cell in range(rows * columns):
        theirs[offsets[cell]] = max(theirs[offsets[cell]], belief[cell])
    for cell in range(rows * columns if weight else 0):
        terms[offsets[cell]] += _term(belief[cell], theirs[offsets[cell]], weight)
    best = -np.inf
    for cell in range(len(theirs)):
        if weight:
            theirs[cell] = _power_sum(theirs[cell], terms[cell], weight)
        best = max(best, theirs[cell])
    for cell in range(len(theirs)):
        if theirs[cell] > -np.inf:
            theirs[cell] = ratio * (theirs[cell] - best) - message[cell]


@kernel
@helper
def extrapolate(logs: Floats, before: Floats, momentum: float) -> None:
    """Go on by this much of the way from `before`, which then becomes where the logs were."""
    for cell in range(len(logs)):
        change, before[cell] = logs[cell] - before[cell], logs[cell]
        if abs(change) < np.inf:
            logs[cell] += momentum * change


@kernel
@helper
def mark_ancestors(parents: Ints, marks: Flags) -> None:
    """Mark each mini-bucket that a marked one's message reaches."""
    for mini in range(len(parents)):
        if marks[mini] and parents[mini] != UNUSED:
            marks[parents[mini]] = True


@kernel
@helper
def decode(partition: Partition, tree: Tree, states: Ints) -> None:
    """In reverse, give each variable the best state for all its products, given the later ones."""
    scores, given = tree.scratch[0], len(partition.cells) - len(partition.variables)
    for bucket in range(len(tree.bucket_starts) - 2, -1, -1):
        variable = partition.variables[tree.bucket_starts[bucket]]
        for state in range(partition.sizes[variable]):
            scores[state] = 0.0
        for mini in range(tree.bucket_starts[bucket], tree.bucket_starts[bucket + 1]):
            start, _, rows, columns = _places(tree, mini)
            column, message = 0, given + mini
            for slot in range(partition.scope_starts[message], partition.scope_starts[message + 1]):
                other = partition.scopes[slot]
                column = column * partition.sizes[other] + states[other]
            for state in range(rows):
                scores[state] += max(tree.products[start + state * columns + column], _FORBIDDEN)
        states[variable] = 0
        for state in range(partition.sizes[variable]):
            if scores[state] > scores[states[variable]]:
                states[variable] = state


@kernel
@helper
def absorb_shifts(partition: Partition, tree: Tree, values: Floats) -> None:
    """Add each shift to one given table below its mini-bucket. `values` is a copy of those."""
    given = len(partition.cells) - len(partition.variables)
    for mini in range(len(partition.variables)):
        variable, table, stride = partition.variables[mini], given + mini, 0
        while table >= given:
            below, inputs = table - given, tree.inputs
            for table in inputs.items[inputs.starts[below] : inputs.starts[below + 1]]:
                stride = _stride(partition, table, variable)
                if stride:
                    break
        shift, start = tree.shifts[tree.shift_starts[mini] :], tree.value_starts[table]
        for cell in range(tree.value_starts[table + 1] - start):
            values[start + cell] += shift[cell // stride % partition.sizes[variable]]


@helper
def _stride(partition: Partition, table: int, variable: int) -> int:
    """The variable's stride in the table, or zero if it is not there."""
    stride, starts = 0, partition.scope_starts
    for other in partition.scopes[starts[table] : starts[table + 1]]:
        stride = 1 if other == variable else stride * partition.sizes[other]
    return stride
