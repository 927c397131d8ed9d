"""A contraction tree: an elimination as steps that each multiply two tables and sum at once.

The leaves are the given tables. An inner node is the product of its two children, summed over each
variable that no table outside the node's subtree holds. A bucket removes one variable from any
number of tables; a step removes any number of variables from two, which is a matrix product.

For f(A, B) g(B, C) h(C, D), with D kept, the nodes 0 to 2 are the tables, and then:

| node | children | scope | product over |
|---|---|---|---|
| 3 | 0, 1 | C | A, B, C |
| 4 | 3, 2 | D | C, D |
"""

from copy import deepcopy
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pgm.inference.elimination.bucket_tree import BucketTree, message_of
from pgm.inference.factor_graph import Structure
from pgm.runtime.arrays import Floats, Ints
from pgm.runtime.kernel import helper, kernel

LEAF = -1
"""In place of a child."""

WORK_PER_PRODUCT_CELL = 0.03
"""Work is counted in cells written and read again. A matrix product multiplies far faster."""

WORK_PER_STEP = 2000.0

_SPARE_AXES = 6  # Annealing may pass through scopes wider than any that it starts with.

Scopes = NDArray[np.int32]


class ContractionTree(NamedTuple):
    """Nodes are numbered with the leaves first and the root last."""

    sizes: Floats
    """For each variable, its number of states, or 1 if it is in the cutset."""
    children: Ints
    """Shaped (node, 2)."""
    scopes: Scopes
    widths: Ints
    """The variables of node n are `scopes[n, :widths[n]]`."""
    cells: Floats
    """For each node, the size of its table."""
    products: Floats
    """For each node, the size of the product that is summed to give it; 0 for a leaf."""

    @property
    def leaf_count(self) -> int:
        """How many tables are given."""
        return (len(self.cells) + 1) // 2

    @property
    def step_work(self) -> Floats:
        """For each node, the work of making its table and of reading it."""
        return self.cells + WORK_PER_PRODUCT_CELL * self.products + WORK_PER_STEP / 2

    @property
    def work(self) -> float:
        """The work of one pass from the leaves to the root."""
        return float(self.step_work.sum())

    def copy(self) -> "ContractionTree":
        """A tree that can be changed without changing this one."""
        return deepcopy(self)

    def members(self) -> tuple[Ints, Scopes]:
        """Every scope, end to end: the node, and the variable."""
        nodes, axes = np.nonzero(np.arange(self.scopes.shape[1]) < self.widths[:, None])
        return nodes, self.scopes[nodes, axes]

    def fixing(self, variable: int) -> "ContractionTree":
        """The same steps, with one variable held at a single state."""
        tree = self.copy()
        nodes, variables = self.members()
        holds = np.zeros(len(self.cells), np.bool_)
        holds[nodes[variables == variable]] = True
        tree.cells[holds] /= self.sizes[variable]
        tree.products[holds[self.children].any(axis=1)] /= self.sizes[variable]
        tree.sizes[variable] = 1
        return tree


def axes_needed(buckets: BucketTree) -> int:
    """How many variables the scopes of a tree from these buckets must have room for."""
    return int(np.diff(buckets.scope_starts).max()) + _SPARE_AXES


def tree_from_buckets(structure: Structure, buckets: BucketTree, kept: Ints) -> ContractionTree:
    """The tree that multiplies each bucket's tables in turn, the smallest first.

    There must be at least two tables, and each variable of the buckets must be in one.
    """
    leaves = message_of(buckets, 0)
    nodes = 2 * leaves - 1
    tree = ContractionTree(
        structure.sizes.astype(np.float64),
        np.full((nodes, 2), LEAF),
        np.zeros((nodes, axes_needed(buckets)), np.int32),
        np.zeros(nodes, np.int64),
        np.ones(nodes),
        np.zeros(nodes),
    )
    holders = np.bincount(np.append(structure.scopes, kept), minlength=len(structure.sizes))
    widths = np.diff(buckets.scope_starts)
    in_turn = np.lexsort((widths[:-1], buckets.bucket_of[:-1]))
    join = _join_buckets.sized(100 * nodes)
    join(structure, in_turn, buckets.bucket_of, holders, tree, np.zeros_like(tree.scopes))
    return tree


@kernel
def _join_buckets(
    structure: Structure,
    in_turn: Ints,
    bucket_of: Ints,
    holders: Ints,
    tree: ContractionTree,
    inside: Scopes,
) -> None:
    """`inside` says, for each variable of each scope, how many of its `holders` lie below."""
    leaves = len(structure.scope_starts) - 1
    node_of = np.full(len(bucket_of), LEAF)  # for each table and message of the buckets
    for leaf in range(leaves):
        node_of[leaf] = leaf
        for slot in range(structure.scope_starts[leaf], structure.scope_starts[leaf + 1]):
            _add_axis(tree, leaf, structure.scopes[slot], 1, inside)
    below = np.zeros(len(holders), np.int64)
    made = leaves
    for table in in_turn:
        message = leaves + bucket_of[table]
        if node_of[message] == LEAF:
            node_of[message] = node_of[table]
            continue
        tree.children[made, 0], tree.children[made, 1] = node_of[message], node_of[table]
        for child in tree.children[made]:
            for axis in range(tree.widths[child]):
                below[tree.scopes[child, axis]] += inside[child, axis]
        tree.products[made] = 1.0
        for child in tree.children[made]:
            for variable in tree.scopes[child, : tree.widths[child]]:
                if below[variable]:
                    tree.products[made] *= tree.sizes[variable]
                    if below[variable] < holders[variable]:
                        _add_axis(tree, made, variable, below[variable], inside)
                below[variable] = 0
        node_of[message] = made
        made += 1


@helper
def _add_axis(tree: ContractionTree, node: int, variable: int, count: int, inside: Scopes) -> None:
    tree.scopes[node, tree.widths[node]], inside[node, tree.widths[node]] = variable, count
    tree.widths[node] += 1
    tree.cells[node] *= tree.sizes[variable]
