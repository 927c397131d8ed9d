"""A junction tree, calibrated once and kept sparse, for many queries to one model.

Calibrated, a junction tree is a chain rule: the joint distribution is the product over cliques of
P(clique | separator). Only the entries of positive probability are kept, and index arrays replace
all arithmetic on strides. `propagate` answers queries with it.

For A → B with two states each and P(B=1 | A=0) = 0, the clique {A, B} has the three entries 00, 10
and 11. A's slots are 0 and 1, and B's are 2 and 3. So the entries fall in A's slots [0, 1, 1] and
in B's [2, 2, 3], and summing the clique onto B is adding entry e to slot [2, 2, 3][e].
"""

import math
from typing import NamedTuple

import numpy as np

from pgm.inference.elimination.product import Offsets
from pgm.inference.elimination.run import Eliminated, eliminate
from pgm.inference.elimination.sum_product import Run
from pgm.inference.factor_graph import Tables
from pgm.inference.junction_tree.cliques import Cliques, cells_in, project
from pgm.runtime.arrays import Floats, Ints, starts_of
from pgm.runtime.errors import Advice
from pgm.runtime.kernel import kernel
from pgm.runtime.memory import require_memory
from pgm.runtime.ragged import Ragged, grouped

_WHAT, WITHOUT_IT = "the junction tree", Advice("do without it", engine="elimination")


class SparseTree(NamedTuple):
    """What propagation reads, for one query or for many rows.

    The nodes are the variables, as leaves, and then the cliques, children first and the root last.
    Each node has slots for the message to its parent: a variable's states, or the possible joint
    states of a clique's separator. The root has one entry and one slot. `with_leaves` puts more
    leaves before the variables.
    """

    parents: Ints
    """For each node, the node of the clique above it; −1 for the root."""
    child_starts: Ints
    children: Ints
    """For each node, the nodes below it."""
    slot_starts: Ints
    """For each node, its first slot. The variables' slots are all the states, end to end."""
    entry_starts: Ints
    """For each node, its first entry; a variable has none."""
    probabilities: Floats
    """For each entry, P(entry | its separator)."""
    slots: Offsets
    own_links: Ints
    """Entry e of a clique falls in its own slot `slots[own_links[clique] + e]` ..."""
    parent_links: Ints
    """... and in the slot `slots[parent_links[child] + e]` of each child."""


class CalibratedTree(NamedTuple):
    """A calibrated tree."""

    cliques: Cliques
    entries: Ragged
    """For each clique, the cells of its full table (in C order) that are kept as entries."""
    sparse: SparseTree
    log_total: float
    """The log of the total weight of the factor graph's tables."""


def calibrate(cliques: Cliques, logs: Tables, by_slot: bool = False) -> CalibratedTree | None:
    """The tree with its numbers, or None if every assignment has weight zero.

    With `by_slot`, the entries that are summed into one slot of a clique's message stand together.
    """
    size = cliques.plan.memory(keep_messages=True) + 40 * cliques.cells.sum()
    require_memory(size, _WHAT, WITHOUT_IT)
    done = eliminate(cliques.plan, logs, in_logs=True, keep_messages=True)
    if done is None:
        return None
    entries, probabilities = _possible_entries(cliques, done)
    if by_slot:
        owners = np.repeat(np.arange(len(cliques.cells)), np.diff(entries.starts))
        order = np.lexsort([entries.items % cliques.separator_cells[owners], owners])
        entries = Ragged(entries.starts, entries.items[order])
        probabilities = probabilities[order]
    return CalibratedTree(
        cliques, entries, _linked(cliques, entries, probabilities), done.log_scale
    )


def _linked(cliques: Cliques, entries: Ragged, probabilities: Floats) -> SparseTree:
    sizes = cliques.plan.buckets.sizes
    lengths = np.diff(entries.starts)
    variables = np.arange(len(sizes))
    clique_numbers = np.arange(len(lengths))
    count, nodes = len(sizes), len(sizes) + len(lengths)

    # Each variable hangs from the clique with the fewest entries that holds it.
    holders = np.repeat(clique_numbers, np.diff(cliques.scopes.starts))
    ranked = np.lexsort([lengths[holders], cliques.scopes.items])
    homes = holders[ranked][np.searchsorted(cliques.scopes.items[ranked], variables)]
    above = np.append(homes, cliques.parents[:-1])

    # A link leads from each node's parent to the node's slots, then from each clique to its own.
    sources = np.append(above, clique_numbers)
    targets = np.append(np.arange(nodes - 1), count + clique_numbers)
    held = cliques.plan.memory(keep_messages=True) + 16 * len(probabilities)
    require_memory(held + 24 * lengths[sources].sum(), _WHAT, WITHOUT_IT)
    separators = cliques.separators
    scopes = Ragged(
        np.append(variables, count + separators.starts), np.append(variables, separators.items)
    )
    link_starts, cells = project(cliques, entries, sources, scopes.picked(targets))

    # Of a separator's joint states, only those that some entry has get a slot.
    cell_starts = starts_of(np.append(sizes, cliques.separator_cells))
    places = cells + np.repeat(cell_starts[targets], np.diff(link_starts))
    used = np.arange(cell_starts[-1]) < cell_starts[count]
    used[places] = True
    slot_of = starts_of(used.astype(np.int64))

    children = grouped(nodes, count + above, np.arange(nodes - 1))
    nothing = np.zeros_like(variables)
    return SparseTree(
        parents=np.append(count + above, -1),
        child_starts=children.starts,
        children=children.items,
        slot_starts=slot_of[cell_starts],
        entry_starts=np.append(nothing, entries.starts),
        probabilities=probabilities,
        slots=slot_of.astype(np.uint32)[places],
        own_links=np.append(nothing, link_starts[nodes - 1 : -1]),
        parent_links=link_starts[: nodes - 1],
    )


def with_leaves(tree: CalibratedTree, homes: Ints, scopes: Ragged, slot_starts: Ints) -> SparseTree:
    """The tree with a leaf for each scope under the clique `homes[i]`, as its first nodes.

    A leaf has a slot for each joint state of its scope. All old nodes and slots move up.
    """
    old, added, added_slots = tree.sparse, len(homes), slot_starts[-1]
    link_starts, cells = project(tree.cliques, tree.entries, homes, scopes)
    slots = cells + np.repeat(slot_starts[:-1], np.diff(link_starts))
    first_clique = len(tree.cliques.plan.buckets.sizes)
    parents = added + np.append(first_clique + homes, old.parents[:-1])
    children = grouped(len(parents) + 1, parents, np.arange(len(parents)))
    nothing = np.zeros(added, np.int64)
    return SparseTree(
        parents=np.append(parents, -1),
        child_starts=children.starts,
        children=children.items,
        slot_starts=np.append(slot_starts[:-1], added_slots + old.slot_starts),
        entry_starts=np.append(nothing, old.entry_starts),
        probabilities=old.probabilities,
        slots=np.append(slots, added_slots + old.slots).astype(np.uint32),
        own_links=np.append(nothing, link_starts[-1] + old.own_links),
        parent_links=np.append(link_starts[:-1], link_starts[-1] + old.parent_links),
    )


class _Quotients(NamedTuple):
    """For each clique, the tables to multiply and the message to divide by."""

    scopes: Ragged
    cell_starts: Ints
    inputs: Ragged
    messages: Ints
    shifts: Floats  # The log of the scale that was taken out of the message.


def _possible_entries(cliques: Cliques, done: Eliminated) -> tuple[Ragged, Floats]:
    """Each clique's cells of positive probability, and their probabilities given the separator."""
    buckets, count = cliques.plan.buckets, len(cliques.parents)
    given = len(buckets.bucket_of) - len(cliques.of_bucket)
    messages = given + cliques.last_buckets
    cell_starts = starts_of(cliques.cells.astype(np.int64))
    incoming = np.append(np.arange(given), messages[:-1])
    inputs = grouped(count, cliques.of_bucket[buckets.bucket_of[incoming]], incoming)
    shifts = np.bincount(cliques.of_bucket, done.run.shifts[given:], count).astype(np.float64)
    quotients = _Quotients(cliques.scopes, cell_starts, inputs, messages, shifts)
    divide = _divide.sized(4 * cliques.plan.costs.work + 30 * len(buckets.bucket_of))
    probabilities = divide(
        buckets.sizes, Ragged(buckets.scope_starts, buckets.scopes), done.run, quotients
    )
    kept = np.flatnonzero(probabilities)
    starts = np.searchsorted(kept, cell_starts)
    return Ragged(starts, kept - np.repeat(cell_starts[:-1], np.diff(starts))), probabilities[kept]


@kernel
def _divide(sizes: Ints, table_scopes: Ragged, run: Run, quotients: _Quotients) -> Floats:
    """Each clique's product over its message, root first; zero where the separator cannot occur."""
    scopes, cell_starts, inputs, messages, shifts = quotients
    logs, starts = run.arena, run.starts
    probabilities = np.zeros(cell_starts[len(messages)], np.float64)
    occurs = np.zeros(len(logs), np.bool_)
    occurs[starts[len(starts) - 1]] = True
    zeros = np.zeros(2 * len(sizes), np.int64)
    cells = np.empty(len(probabilities), np.uint32)
    for clique in range(len(messages) - 1, -1, -1):
        own = probabilities[cell_starts[clique] : cell_starts[clique + 1]]
        tables = inputs.items[inputs.starts[clique] : inputs.starts[clique + 1]]
        for table in tables:
            cells_in(sizes, scopes, clique, table_scopes, table, zeros, cells)
            for cell in range(len(own)):
                own[cell] += logs[starts[table] + cells[cell]]
        cells_in(sizes, scopes, clique, table_scopes, messages[clique], zeros, cells)
        for cell in range(len(own)):
            slot = starts[messages[clique]] + cells[cell]
            own[cell] = math.exp(own[cell] - shifts[clique] - logs[slot]) if occurs[slot] else 0.0
        for table in tables:
            cells_in(sizes, scopes, clique, table_scopes, table, zeros, cells)
            for cell in range(len(own)):
                occurs[starts[table] + cells[cell]] |= own[cell] > 0
    return probabilities
