"""The kernels that take a batch through its tree, a vector of rows at a time.

Each fills in the rows' log weights, which leave out the tree's own total. Where one is NaN or −inf,
the row's other results mean nothing.
"""

import numpy as np

from pgm.data.cases import Codes
from pgm.inference.elimination.product import Offsets
from pgm.inference.rows.propagate_rows import Batch, collect, distribute, find_slices
from pgm.runtime.arrays import Floats, Ints
from pgm.runtime.kernel import helper, kernel


@kernel
def run_posteriors(batch: Batch, target: int, log_weights: Floats, posteriors: Floats) -> None:
    """The distribution of the model's variable `target`, shaped (row, state), if it has states."""
    routed = batch.routed
    work = batch.work
    ones = np.ones(len(batch.shifts))
    no_best = np.empty((0, 0), np.uint32)
    no_counts = np.empty(0)
    node = len(batch.slices.bundle_starts) - 1
    for variable in routed.variables[:-1]:
        node += variable < target
    start = routed.tree.slot_starts[-1] + routed.tree.slot_starts[node]
    for first in range(0, len(log_weights), len(batch.shifts)):
        lanes = min(len(batch.shifts), len(log_weights) - first)
        collect(batch, first, no_best, log_weights[first : first + lanes])
        if posteriors.shape[1]:
            distribute(routed, ones[:lanes], work, no_counts)
            for lane in range(lanes):
                total = 0.0
                for state in range(posteriors.shape[1]):
                    total += work[start + state, lane]
                for state in range(posteriors.shape[1]):
                    posteriors[first + lane, state] = work[start + state, lane] / total


@kernel
def run_completions(batch: Batch, log_weights: Floats, codes: Codes) -> None:
    """Write into `codes` the most probable joint state of the tree's variables."""
    routed = batch.routed
    best = np.zeros((routed.tree.slot_starts[-1], len(batch.shifts)), np.uint32)
    entries = np.empty((len(routed.tree.parents), len(batch.shifts)), np.int64)
    for first in range(0, len(log_weights), len(batch.shifts)):
        lanes = min(len(batch.shifts), len(log_weights) - first)
        collect(batch, first, best, log_weights[first : first + lanes])
        _trace_back(batch, first, lanes, best, entries, codes)


@helper
def _trace_back(
    batch: Batch, first: int, lanes: int, best: Offsets, entries: Ints, codes: Codes
) -> None:
    """From the root down, the parent's entry fixes a node's slot, and that its best entry."""
    routed, bundles = batch.routed, len(batch.slices.bundle_starts) - 1
    for lane in range(lanes):
        entries[-1, lane] = 0
    for node in range(len(routed.tree.parents) - 2, bundles - 1, -1):
        slots = routed.tree.slots[routed.tree.parent_links[node] :]
        above = entries[routed.tree.parents[node]]
        if node >= bundles + len(routed.variables):
            for lane in range(lanes):
                entries[node, lane] = best[slots[above[lane]], lane]
        elif 0 <= routed.variables[node - bundles] < len(codes):
            states = codes[routed.variables[node - bundles], first:]
            for lane in range(lanes):
                states[lane] = slots[above[lane]] - routed.tree.slot_starts[node]


@kernel
def run_counts(
    batch: Batch, weights: Floats, log_weights: Floats, entry_counts: Floats, counts: Floats
) -> None:
    """Add up the trusted rows' posteriors: by entry, and by cell for the sliced tables."""
    routed = batch.routed
    work = batch.work
    no_best = np.empty((0, 0), np.uint32)
    trusted = np.empty(len(batch.shifts))
    shifts = batch.shifts
    for first in range(0, len(log_weights), len(batch.shifts)):
        lanes = min(len(batch.shifts), len(log_weights) - first)
        collect(batch, first, no_best, log_weights[first : first + lanes])
        for lane in range(lanes):
            trusted[lane] = weights[first + lane] if log_weights[first + lane] > -np.inf else 0.0
        distribute(routed, trusted[:lanes], work, entry_counts)
        _count_slices(batch, first, shifts[:lanes], work[routed.tree.slot_starts[-1] :], counts)


@helper
def _count_slices(
    batch: Batch, first: int, shifts: Ints, posteriors: Floats, counts: Floats
) -> None:
    slices = batch.slices
    for bundle in range(len(slices.bundle_starts) - 1):
        lines = posteriors[batch.routed.tree.slot_starts[bundle] :]
        for table in range(slices.bundle_starts[bundle], slices.bundle_starts[bundle + 1]):
            find_slices(slices, table, batch.codes, first, shifts)
            for slot in range(slices.cell_starts[table + 1] - slices.cell_starts[table]):
                own = counts[slices.cells[slices.cell_starts[table] + slot] :]
                for lane in range(len(shifts)):
                    own[shifts[lane]] += lines[slot, lane]
