"""Junction-tree propagation with a vector of rows, one to a lane, in every slot.

The passes are those of `junction_tree.propagate`, but each index is read once for many rows, and
the arithmetic runs on the processor's vector units. A row's place in the vector is its SIMD lane.

`work` is shaped (line, lane). Its lines are each slot's upward message, then each slot's downward
one, then a line of ones and two of scratch. Every upward message is a probability, so a row is
exact unless its total falls below `LEAST_TRUSTED_ROW`; such a row gets a log weight of NaN.
"""

import math
from typing import NamedTuple

import numpy as np

from pgm.data.cases import Codes
from pgm.inference.elimination.product import Offsets
from pgm.inference.junction_tree.calibrate import SparseTree
from pgm.inference.junction_tree.propagate import LEAST_TRUSTED_ROW
from pgm.runtime.arrays import Flags, Floats, Ints, aligned_empty
from pgm.runtime.kernel import helper

_ONES, _SCRATCH, _OTHER_SCRATCH = -3, -2, -1


class Slices(NamedTuple):
    """Where the rows' slices of the sliced tables lie among the model's cells."""

    bundle_starts: Ints
    """For each bundle, its first sliced table."""
    axis_starts: Ints
    variables: Ints
    strides: Ints
    """For each sliced table, the variables that every row observes, and their strides."""
    cell_starts: Ints
    cells: Ints
    """For each sliced table, the cell for each slot of its bundle when those are all at zero."""


class Routes(NamedTuple):
    """The edges that carry messages one way."""

    active: Flags
    """For each node, whether the edge to its parent does."""
    starts: Ints
    links: Ints
    """For each node, the `parent_links` of its active children."""


class RoutedTree(NamedTuple):
    """A tree with the bundles as leaves before its variables, and the edges that the rows use.

    The tree's `slots` give lines of memory, which cliques that are not on the way down may share.
    """

    tree: SparseTree
    variables: Ints
    """For each variable of the tree, its number in the model, or −1."""
    up: Routes
    down: Routes


class Batch(NamedTuple):
    """Rows to run, and what to run them through."""

    routed: RoutedTree
    slices: Slices
    logs: Floats
    """The logs of the model's cells."""
    codes: Codes
    """Shaped (variable, row)."""
    work: Floats
    shifts: Ints
    """Scratch, with a place for each lane."""


def new_batch(routed: RoutedTree, slices: Slices, logs: Floats, codes: Codes, lanes: int) -> Batch:
    """Rows with room for their messages. Lines are padded, or all would share one cache set."""
    work = aligned_empty(2 * routed.tree.slot_starts[-1] + 3, lanes + 8)
    return Batch(routed, slices, logs, codes.copy(), work, np.empty(lanes, np.int64))


@helper
def collect(batch: Batch, first: int, best: Offsets, log_weights: Floats) -> None:
    """Send up the evidence of the rows from `first` on, one for each of `log_weights`.

    If `best` has lines, maximise instead of summing, and note each slot's best entry there.
    """
    routed, work, lanes = batch.routed, batch.work, len(log_weights)
    first_clique = len(batch.slices.bundle_starts) - 1 + len(routed.variables)
    _fill(work[_ONES, :lanes], 1.0)
    _enter_bundles(batch, first, batch.shifts[:lanes], work, log_weights)
    _enter_variables(routed, first_clique, batch.codes, first, work, lanes)
    for clique in range(first_clique, len(routed.tree.parents)):
        if routed.up.active[clique]:
            _send_up(routed, clique, work, lanes, best)
    totals = work[routed.tree.slot_starts[-1] - 1]
    for lane in range(lanes):
        if log_weights[lane] > -np.inf:
            log_weights[lane] += (
                math.log(totals[lane]) if totals[lane] > LEAST_TRUSTED_ROW else np.nan
            )


@helper
def distribute(routed: RoutedTree, weights: Floats, work: Floats, entry_counts: Floats) -> None:
    """After `collect`, send each lane's posteriors down, times its weight.

    If `entry_counts` is not empty, add to it each entry's posterior, summed over the lanes.
    """
    down, lanes = routed.tree.slot_starts[-1], len(weights)
    for node in range(len(routed.tree.parents)):
        if routed.down.active[node]:
            for slot in range(routed.tree.slot_starts[node], routed.tree.slot_starts[node + 1]):
                _fill(work[down + slot, :lanes], 0.0)
    for lane in range(lanes):
        work[2 * down - 1, lane] = weights[lane]
    for node in range(len(routed.tree.parents) - 1, -1, -1):
        is_clique = routed.tree.entry_starts[node + 1] > 0
        if is_clique and routed.down.active[node]:
            _send_down(routed, node, work, lanes, entry_counts)


@helper
def _enter_bundles(
    batch: Batch, first: int, shifts: Ints, work: Floats, log_weights: Floats
) -> None:
    """Each bundle's message, scaled so that a lane's largest is one, and the logs of the scales."""
    slices, slot_starts, lanes = batch.slices, batch.routed.tree.slot_starts, len(log_weights)
    _fill(log_weights, 0.0)
    for bundle in range(len(slices.bundle_starts) - 1):
        lines, tops = work[slot_starts[bundle] : slot_starts[bundle + 1]], work[_SCRATCH, :lanes]
        for slot in range(len(lines)):
            _fill(lines[slot, :lanes], 0.0)
        for table in range(slices.bundle_starts[bundle], slices.bundle_starts[bundle + 1]):
            find_slices(slices, table, batch.codes, first, shifts)
            for slot in range(len(lines)):
                line = lines[slot]
                logs = batch.logs[slices.cells[slices.cell_starts[table] + slot] :]
                for lane in range(lanes):
                    line[lane] += logs[np.uint64(shifts[lane])]
        _fill(tops, -np.inf)
        for slot in range(len(lines)):
            for lane in range(lanes):
                tops[lane] = max(tops[lane], lines[slot, lane])
        for slot in range(len(lines)):
            for lane in range(lanes):
                below = lines[slot, lane] - tops[lane]  # NaN if the whole slice is impossible
                lines[slot, lane] = math.exp(below) if below < 0 else 1.0 * (below == 0)
        for lane in range(lanes):
            log_weights[lane] += tops[lane]


@helper
def find_slices(slices: Slices, table: int, codes: Codes, first: int, shifts: Ints) -> None:
    """For each lane, how far its row's observed states move its slice of a table."""
    for lane in range(len(shifts)):
        shifts[lane] = 0
    for axis in range(slices.axis_starts[table], slices.axis_starts[table + 1]):
        states, stride = codes[slices.variables[axis], first:], slices.strides[axis]
        for lane in range(len(shifts)):
            shifts[lane] += states[lane] * stride


@helper
def _enter_variables(
    routed: RoutedTree, stop: int, codes: Codes, first: int, work: Floats, lanes: int
) -> None:
    """Each variable's message: one for the observed state, or for all of them if it is missing."""
    for number, variable in enumerate(routed.variables):
        node = stop - len(routed.variables) + number
        if routed.up.active[node]:
            states, start = codes[variable, first:], routed.tree.slot_starts[node]
            for state in range(routed.tree.slot_starts[node + 1] - start):
                line = work[start + state]
                for lane in range(lanes):
                    line[lane] = 1.0 if (states[lane] < 0) | (states[lane] == state) else 0.0


@helper
def _send_up(routed: RoutedTree, clique: int, work: Floats, lanes: int, best: Offsets) -> None:
    tree, up = routed.tree, routed.up
    slots, own_slots = tree.slots, tree.slots[tree.own_links[clique] :]
    probabilities = tree.probabilities[tree.entry_starts[clique] : tree.entry_starts[clique + 1]]
    inputs = up.links[up.starts[clique] : up.starts[clique + 1]]
    for entry in range(len(probabilities)):
        head = int(slots[inputs[0] + entry]) if len(inputs) else _ONES
        i, j, k = _three_factors(slots, inputs[1:], entry, head, work, lanes)
        slot, probability = own_slots[entry], probabilities[entry]
        a, b, c, out = work[i], work[j], work[k], work[slot]
        if entry == 0 or slot != own_slots[entry - 1]:  # The entries of a slot stand together.
            _fill(out[:lanes], 0.0)
        if len(best):
            choices = best[slot]
            for lane in range(lanes):
                weight = probability * a[lane] * b[lane] * c[lane]
                choices[lane] = entry if weight > out[lane] else choices[lane]
                out[lane] = max(out[lane], weight)
        elif k == _ONES:
            for lane in range(lanes):
                out[lane] += probability * a[lane] * b[lane]
        else:
            for lane in range(lanes):
                out[lane] += probability * a[lane] * b[lane] * c[lane]


@helper
def _send_down(
    routed: RoutedTree, clique: int, work: Floats, lanes: int, entry_counts: Floats
) -> None:
    outputs = routed.down.links[routed.down.starts[clique] : routed.down.starts[clique + 1]]
    slots = routed.tree.slots
    start = routed.tree.entry_starts[clique]
    down = routed.tree.slot_starts[-1]
    inputs = routed.up.links[routed.up.starts[clique] : routed.up.starts[clique + 1]]
    if routed.up.active[clique]:
        for slot in range(routed.tree.slot_starts[clique], routed.tree.slot_starts[clique + 1]):
            posterior, sent = work[down + slot], work[slot]
            for lane in range(lanes):
                posterior[lane] = posterior[lane] / sent[lane] if sent[lane] > 0 else 0.0
    for entry in range(routed.tree.entry_starts[clique + 1] - start):
        head = down + slots[routed.tree.own_links[clique] + entry]
        i, j, k = _three_factors(slots, inputs, entry, head, work, lanes)
        a, b, c, probability = work[i], work[j], work[k], routed.tree.probabilities[start + entry]
        for output in outputs:
            out = work[down + slots[output + entry]]
            for lane in range(lanes):
                out[lane] += probability * a[lane] * b[lane] * c[lane]
        if len(entry_counts):
            shares = work[_OTHER_SCRATCH if i == _SCRATCH else _SCRATCH, :lanes]
            for lane in range(lanes):
                shares[lane] = probability * a[lane] * b[lane] * c[lane]
            entry_counts[start + entry] += _folded_sum(shares)


@helper
def _three_factors(
    slots: Offsets, inputs: Ints, entry: int, head: int, work: Floats, lanes: int
) -> tuple[int, int, int]:
    """Three lines whose product is that of the line `head` and an entry's inputs."""
    done = 0
    while len(inputs) - done > 2:
        spare = _OTHER_SCRATCH if head == _SCRATCH else _SCRATCH
        a, b = work[slots[inputs[done] + entry]], work[slots[inputs[done + 1] + entry]]
        so_far, out = work[head], work[spare]
        for lane in range(lanes):
            out[lane] = so_far[lane] * a[lane] * b[lane]
        head, done = spare, done + 2
    second = int(slots[inputs[done] + entry]) if done < len(inputs) else _ONES
    third = int(slots[inputs[done + 1] + entry]) if done + 1 < len(inputs) else _ONES
    return head, second, third


@helper
def _folded_sum(line: Floats) -> float:
    """Add halves onto each other: that vectorises, with the same digits compiled or not."""
    width = len(line)
    while width > 8:
        far, width = line[width - width // 2 : width], width - width // 2
        for lane in range(len(far)):
            line[lane] += far[lane]
    total = 0.0
    for lane in range(width):
        total += line[lane]
    return total


@helper
def _fill(line: Floats, value: float) -> None:
    for lane in range(len(line)):
        line[lane] = value
