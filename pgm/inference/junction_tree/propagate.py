"""One query to a calibrated junction tree: collect the evidence, then distribute it.

This is the fast form of `textbook.sum_product`. Going down it divides, as Hugin does, where the
Shafer–Shenoy scheme multiplies the other messages again.

Collecting, each clique tells its parent P(evidence below | separator). A subtree with no evidence
would say "one", so it is skipped. Distributing, each clique on the way to a wanted variable turns
its separator's posterior into its own.

Hard evidence rules out most of a large clique's entries. So a clique first lists those that agree
with it, and its products and sums go through these alone.

Every message is a probability, so nothing overflows, and underflow can only lose about 1e-308 of
the evidence's probability. That is harmless if the probability is over `LEAST_TRUSTED`; if it is
not, the caller must turn to elimination.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from pgm.core.evidence import UNOBSERVED, Evidence
from pgm.inference.elimination.product import Offsets
from pgm.inference.junction_tree.calibrate import SparseTree
from pgm.inference.junction_tree.packing import Packing
from pgm.runtime.arrays import Flags, Floats, Ints
from pgm.runtime.kernel import helper, kernel

LEAST_TRUSTED = 1e-100
"""Above this, a posterior keeps its digits down to about 1e-200."""
LEAST_TRUSTED_ROW = 1e-200
"""Long rows are often that improbable, so for speed their posteriors are good only to 1e-100."""

EVERY_VARIABLE, WEIGHT_ONLY = -1, -2


class _Potentials(NamedTuple):
    """Each clique's entries that agree with the evidence, listed from its first entry on."""

    counts: Ints
    entries: Offsets
    weights: Floats


@kernel
def propagate(
    tree_arrays: tuple[Any, ...],
    packing_arrays: tuple[Any, ...],
    observed: Ints,
    likelihoods: Floats,
    wanted: int,
    marginals: Floats,
) -> float:
    """The log of the evidence's share of the total weight, or NaN if it cannot be trusted.

    `marginals` is filled for one variable, `EVERY_VARIABLE` (end to end) or none, `WEIGHT_ONLY`.
    The records come as plain tuples, since Numba takes longer to read their names than a small
    tree takes to answer.
    """
    tree = SparseTree(*tree_arrays)
    packing = Packing(*packing_arrays)
    evidence = Evidence(observed, likelihoods)
    nodes, count = len(tree.parents), len(evidence.states)
    slots = tree.slot_starts[nodes]
    numbers = np.empty(2 * slots + len(tree.probabilities), np.float64)
    up, down = numbers[:slots], numbers[slots : 2 * slots]
    entries = np.empty(len(tree.probabilities), np.uint32)
    potentials = _Potentials(np.empty(nodes, np.int64), entries, numbers[2 * slots :])
    flags = np.zeros(2 * nodes, np.bool_)
    informed, needed = flags[:nodes], flags[nodes:]

    log_scale = _enter(tree, evidence, up, informed)
    first, stop = (0, count) if wanted == EVERY_VARIABLE else (wanted, wanted + 1)
    if wanted == WEIGHT_ONLY:
        first = stop = 0
    for variable in range(first, stop):
        if evidence.states[variable] == UNOBSERVED:
            _mark_path(tree, variable, needed)
    for clique in range(count, nodes):
        if informed[clique] or needed[clique]:
            _restrict(tree, clique, packing, evidence.states, potentials)

    up[slots - 1] = 1.0
    _collect(tree, count, informed, up, potentials)
    if not up[slots - 1] > LEAST_TRUSTED:
        return np.nan
    _distribute(tree, count, informed, needed, up, down, potentials)

    origin = tree.slot_starts[first]
    for variable in range(first, stop):
        start, end = tree.slot_starts[variable], tree.slot_starts[variable + 1]
        source = down if needed[variable] else up
        total = 0.0
        for slot in range(start, end):
            total += source[slot]
        for slot in range(start, end):
            marginals[slot - origin] = source[slot] / total
    return log_scale + math.log(up[slots - 1])


@helper
def _enter(tree: SparseTree, evidence: Evidence, up: Floats, informed: Flags) -> float:
    """Write each variable's message, scaled to at most one. Returns the log of the scales."""
    log_scale, soft = 0.0, len(evidence.weights) > 0
    for variable in range(len(evidence.states)):
        observed = evidence.states[variable]
        if observed == UNOBSERVED and not soft:
            continue
        start, end = tree.slot_starts[variable], tree.slot_starts[variable + 1]
        top, says_something = 0.0, False
        for slot in range(start, end):
            allowed = observed == UNOBSERVED or observed == slot - start
            up[slot] = (evidence.weights[slot] if soft else 1.0) * allowed
            top = max(top, up[slot])
            says_something = says_something or up[slot] != 1
        if says_something:
            _mark_path(tree, variable, informed)
        if top > 0 and top != 1:
            log_scale += math.log(top)
            for slot in range(start, end):
                up[slot] /= top
    return log_scale


@helper
def _mark_path(tree: SparseTree, node: int, marks: Flags) -> None:
    while node >= 0 and not marks[node]:
        marks[node] = True
        node = tree.parents[node]


@helper
def _collect(
    tree: SparseTree, count: int, informed: Flags, up: Floats, potentials: _Potentials
) -> None:
    for clique in range(count, len(tree.parents)):
        if not informed[clique]:
            continue
        for child in tree.children[tree.child_starts[clique] : tree.child_starts[clique + 1]]:
            if informed[child]:
                _absorb(tree, clique, tree.parent_links[child], up, potentials)
        _project(tree, clique, clique, tree.own_links[clique], potentials, up)


@helper
def _distribute(
    tree: SparseTree,
    count: int,
    informed: Flags,
    needed: Flags,
    up: Floats,
    down: Floats,
    potentials: _Potentials,
) -> None:
    down[len(down) - 1] = 1.0
    for clique in range(len(tree.parents) - 1, count - 1, -1):
        if not needed[clique]:
            continue
        if informed[clique]:
            first, last = tree.slot_starts[clique], tree.slot_starts[clique + 1]
            posterior, sent = down[first:last], up[first:last]
            for slot in range(len(sent)):
                posterior[slot] = posterior[slot] / sent[slot] if sent[slot] > 0 else 0.0
        _absorb(tree, clique, tree.own_links[clique], down, potentials)
        for child in tree.children[tree.child_starts[clique] : tree.child_starts[clique + 1]]:
            if needed[child]:
                _project(tree, clique, child, tree.parent_links[child], potentials, down)


@helper
def _restrict(
    tree: SparseTree, clique: int, packing: Packing, observed: Ints, potentials: _Potentials
) -> None:
    """List the clique's entries that agree with the hard evidence."""
    number, mask, wanted = clique - len(observed), 0, 0
    for field in range(packing.field_starts[number], packing.field_starts[number + 1]):
        state, bits = observed[packing.variables[field]], packing.masks[field]
        if state != UNOBSERVED:
            mask, wanted = mask | bits, wanted | state * (bits & -bits)
    start, stop = tree.entry_starts[clique], tree.entry_starts[clique + 1]
    states, probabilities = packing.states[start:stop], tree.probabilities[start:stop]
    entries, weights = potentials.entries[start:], potentials.weights[start:]
    kept = np.uint64(0)
    for entry in range(len(states)):
        entries[kept] = entry
        kept += np.uint64(states[entry] & mask == wanted)
    for i in range(kept):
        weights[i] = probabilities[entries[i]]
    potentials.counts[clique] = kept


@helper
def _absorb(
    tree: SparseTree, clique: int, link: int, messages: Floats, potentials: _Potentials
) -> None:
    """Multiply a message into a clique."""
    start, slots = tree.entry_starts[clique], tree.slots[link:]
    entries, weights = potentials.entries[start:], potentials.weights[start:]
    for i in range(potentials.counts[clique]):
        weights[i] *= messages[slots[entries[i]]]


@helper
def _project(
    tree: SparseTree, clique: int, node: int, link: int, potentials: _Potentials, messages: Floats
) -> None:
    """Make a node's slots the sums of the clique's entries that fall in them."""
    own, slots = messages[tree.slot_starts[node] : tree.slot_starts[node + 1]], tree.slots[link:]
    for slot in range(len(own)):
        own[slot] = 0.0
    start = tree.entry_starts[clique]
    entries = potentials.entries[start : start + potentials.counts[clique]]
    weights = potentials.weights[start : start + potentials.counts[clique]]
    # Neighbouring entries often share a slot, and each sum would wait for the one before. So four
    # distant stretches take turns.
    quarter = len(weights) // 4
    second, third, fourth = weights[quarter:], weights[2 * quarter :], weights[3 * quarter :]
    seconds, thirds, fourths = entries[quarter:], entries[2 * quarter :], entries[3 * quarter :]
    for i in range(quarter):
        messages[slots[entries[i]]] += weights[i]
        messages[slots[seconds[i]]] += second[i]
        messages[slots[thirds[i]]] += third[i]
        messages[slots[fourths[i]]] += fourth[i]
    for i in range(4 * quarter, len(weights)):
        messages[slots[entries[i]]] += weights[i]
