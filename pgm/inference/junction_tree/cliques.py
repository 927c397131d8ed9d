"""The shape of a junction tree, before any numbers.

The buckets of an elimination already form a junction tree. Merging each bucket into a child whose
product holds all its variables leaves one node for each maximal clique. This is the fast form of
`textbook.junction_tree`.
"""

from typing import NamedTuple

import numpy as np

from pgm.inference.elimination.bucket_tree import BucketTree, build_buckets
from pgm.inference.elimination.ordering import HOPELESS, Order, search_order
from pgm.inference.elimination.planner import EliminationPlan
from pgm.inference.elimination.product import Offsets, lay_out
from pgm.inference.factor_graph import FactorGraph, Structure
from pgm.runtime.arrays import NONE, Flags, Floats, Ints, starts_of
from pgm.runtime.errors import TooLarge
from pgm.runtime.kernel import helper, kernel
from pgm.runtime.ragged import Ragged

_EFFORT = 20.0  # A tree serves many queries, so its order deserves a longer search.
_MOST_MESSAGES_MERGED = 3


class Cliques(NamedTuple):
    """The cliques, children first. The last is a root with no variables that joins all parts."""

    plan: EliminationPlan
    """The elimination of every variable."""
    scopes: Ragged
    """Each clique's variables, with its separator's last."""
    separators: Ragged
    """The variables that each clique shares with its parent."""
    parents: Ints
    cells: Floats
    """For each clique, the number of joint states of its variables."""
    of_bucket: Ints
    """The clique that each bucket of the plan belongs to."""
    last_buckets: Ints
    """For each clique, the bucket whose message is over its separator."""

    @property
    def separator_cells(self) -> Ints:
        """For each clique, the number of joint states of its separator."""
        return self.plan.buckets.cells[self.last_buckets].astype(np.int64)

    @property
    def of_table(self) -> Ints:
        """For each of the model's tables, a clique that holds its variables."""
        return self.of_bucket[self.plan.buckets.bucket_of[: -len(self.of_bucket)]]


def find_cliques(
    structure: Structure, most_cells: float = HOPELESS, target: int | None = None
) -> Cliques | None:
    """The tree for these scopes, or None if every order tried costs over `most_cells`.

    A `target` is eliminated last, and gets a clique of its own just below the root. Collecting
    evidence then gives its posterior, with next to nothing left to distribute.
    """
    order, cost = _search(structure, most_cells)
    if cost > most_cells:
        return None
    buckets, costs = build_buckets(structure, order, NONE)
    if target is not None:
        buckets, _ = build_buckets(structure, _ending_with(target, buckets), NONE)
        # The same tree, with one subtree finished before the next, so that few messages wait.
        buckets, costs = build_buckets(structure, buckets.variables[buckets.sequence[:-1]], NONE)
    count = len(buckets.variables)
    messages = _messages(buckets)
    unmerged = np.zeros(count, bool) if target is None else _own_cliques(buckets, target)
    first_buckets, last_buckets, of_bucket = _merge_buckets(buckets, unmerged)

    # A clique is its first bucket's variable and that bucket's message.
    rest = messages.picked(first_buckets)
    own = buckets.variables[first_buckets[:-1]]
    starts = rest.starts + np.minimum(np.arange(len(rest.starts)), len(own))
    return Cliques(
        plan=EliminationPlan(buckets, costs, np.zeros(count, np.int64)),
        scopes=Ragged(starts, np.insert(rest.items, rest.starts[:-2], own)),
        separators=messages.picked(last_buckets),
        parents=np.append(of_bucket[buckets.bucket_of[-count:][last_buckets[:-1]]], -1),
        cells=buckets.cells[first_buckets] * np.append(structure.sizes[own], 1),
        of_bucket=of_bucket,
        last_buckets=last_buckets,
    )


def full_order(graph: FactorGraph) -> Ints:
    """A good order in which to eliminate all of the model's own variables."""
    order, cost = _search(graph.tables.structure, HOPELESS)
    if cost > HOPELESS:
        raise TooLarge("this model's junction tree has cliques that are beyond any memory")
    return order[order < graph.own_count]


def _search(structure: Structure, most_cells: float) -> Order:
    return search_order(structure, np.zeros(len(structure.sizes), np.int64), _EFFORT, most_cells)


def _messages(buckets: BucketTree) -> Ragged:
    """The variables of each bucket's message."""
    return Ragged(buckets.scope_starts[-len(buckets.variables) - 1 :], buckets.scopes)


def _ending_with(target: int, buckets: BucketTree) -> Ints:
    """An order with no larger cliques, in which the messages flow toward the target.

    Only the path from the target's bucket to the root turns round. Its variables go last, in the
    reverse of the order in which that path meets them.
    """
    order = buckets.variables[:-1]
    messages = _messages(buckets)
    parents = buckets.bucket_of[-len(buckets.variables) :]
    met, bucket = [target], order.tolist().index(target)
    while bucket < len(order):
        met += messages.of(bucket).tolist()
        bucket = parents[bucket]
    last = list(dict.fromkeys(met))[::-1]
    return np.append(order[~np.isin(order, last)], last)


def _own_cliques(buckets: BucketTree, target: int) -> Flags:
    """The target's bucket, and those with many messages, which cost less in a small clique."""
    count = len(buckets.variables)
    received = np.bincount(buckets.bucket_of[-count:-1], minlength=count)
    flags: Flags = (buckets.variables == target) | (received > _MOST_MESSAGES_MERGED)
    return flags


def _merge_buckets(buckets: BucketTree, unmerged: Flags) -> tuple[Ints, Ints, Ints]:
    """Each clique's first bucket and last bucket, and each bucket's clique.

    A child covers its parent if its message is all of the parent's variables. Eliminating A, B, C
    from f(A, B, C) gives messages of widths 2, 1, 0, so each bucket covers the next. Following
    those links back gives `heads` = [0, 0, 0], and `tails` the last bucket under each head.
    """
    widths = np.diff(_messages(buckets).starts)
    numbers = np.arange(len(widths))
    parents = buckets.bucket_of[-len(numbers) : -1]
    covering = np.flatnonzero((widths[:-1] == widths[parents] + 1) & ~unmerged[parents])
    heads = numbers.copy()
    tails = np.zeros_like(numbers)
    heads[parents[covering]] = covering
    while (heads != heads[heads]).any():
        heads = heads[heads]
    np.maximum.at(tails, heads, numbers)
    last_buckets, of_bucket = np.unique(tails[heads], return_inverse=True)
    return heads[last_buckets], last_buckets, of_bucket


def project(
    cliques: Cliques, entries: Ragged, sources: Ints, scopes: Ragged
) -> tuple[Ints, Offsets]:
    """Where the listed cells of clique `sources[i]` fall in a table over scope i, a part of it.

    `entries` lists some cells of each clique. Returns where the answers for each i start, and the
    answers end to end.
    """
    starts = starts_of(np.diff(entries.starts)[sources])
    run = _project.sized(2 * cliques.cells[sources].sum() + 30 * len(sources))
    scratch = np.empty(int(cliques.cells.max()), np.uint32)
    return starts, run(
        cliques.plan.buckets.sizes, cliques.scopes, entries, sources, scopes, starts, scratch
    )


@kernel
def _project(
    sizes: Ints,
    cliques: Ragged,
    entries: Ragged,
    sources: Ints,
    scopes: Ragged,
    starts: Ints,
    scratch: Offsets,
) -> Offsets:
    cells = np.empty(starts[len(sources)], np.uint32)
    strides = np.zeros(2 * len(sizes), np.int64)
    for i, clique in enumerate(sources):
        cells_in(sizes, cliques, clique, scopes, i, strides, scratch)
        for entry in range(starts[i + 1] - starts[i]):
            cells[starts[i] + entry] = scratch[entries.items[entries.starts[clique] + entry]]
    return cells


@helper
def cells_in(
    sizes: Ints,
    cliques: Ragged,
    clique: int,
    scopes: Ragged,
    table: int,
    zeros: Ints,
    cells: Offsets,
) -> None:
    """For each cell of a clique, the cell of a table over some of its variables.

    `zeros` is scratch with two places for each variable, of which the first half stays zero.
    """
    by_variable, by_axis = zeros[: len(sizes)], zeros[len(sizes) :]
    stride = 1
    for slot in range(scopes.starts[table + 1] - 1, scopes.starts[table] - 1, -1):
        by_variable[scopes.items[slot]] = stride
        stride *= sizes[scopes.items[slot]]
    axes = cliques.items[cliques.starts[clique] : cliques.starts[clique + 1]]
    for axis in range(len(axes)):
        by_axis[axis], by_variable[axes[axis]] = by_variable[axes[axis]], 0
    lay_out(sizes, axes, by_axis, cells)
