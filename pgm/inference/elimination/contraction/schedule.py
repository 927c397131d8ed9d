"""A contraction tree as a list of steps, with a place in memory for each table.

The forward pass makes each node's table from its children's. The backward pass is reverse-mode
differentiation: the derivative of the total weight by a node's table is the product of everything
outside its subtree, and is a step like any other, from its parent's derivative and its sibling. A
given table times its derivative is its posterior.
"""

from typing import NamedTuple

import numpy as np

from pgm.inference.elimination.contraction.tree import (
    LEAF,
    WORK_PER_PRODUCT_CELL,
    WORK_PER_STEP,
    ContractionTree,
)
from pgm.runtime.arrays import Flags, Floats, Ints
from pgm.runtime.kernel import kernel


class Schedule(NamedTuple):
    """Node n's table has the number n, and its derivative n plus the count of nodes."""

    sizes: Ints
    scopes: Ints
    widths: Ints
    """Each node's axes, the slowest first."""
    steps: Ints
    """Shaped (step, 3): the larger table, the smaller, and the one that they make."""
    step_work: Floats
    starts: Ints
    """Where each table lies. The given ones come first, end to end."""
    cells: int
    """The room that they all take."""


class Stacking(NamedTuple):
    """The inner nodes in an order of running, and where each lies while it is needed."""

    sequence: Ints
    places: Floats
    cells: float


def cells_needed(tree: ContractionTree, backward: bool) -> float:
    """The room for the tables of a run, which keeps them all if it is to go `backward` too."""
    given = tree.cells[: tree.leaf_count].sum()
    return float(given + _stacking(tree).cells + backward * tree.cells.sum())


def make_schedule(tree: ContractionTree, kept: Ints, backward: bool) -> Schedule:
    """The steps that leave a table over `kept`, and then any that go backward."""
    nodes = len(tree.cells)
    leaves = tree.leaf_count
    stacking = _stacking(tree)
    end_to_end = tree.cells.cumsum() - tree.cells
    given = tree.cells[:leaves].sum()
    stacked = np.append(end_to_end[:leaves], given + stacking.places[leaves:])
    made = stacking.sequence
    first, second = tree.children[made].T
    steps = np.column_stack([first, second, made])
    starts = stacked
    if backward:
        down = [nodes + made, second, nodes + first, nodes + made, first, nodes + second]
        steps = np.concatenate([steps, np.column_stack(down)[::-1].reshape(-1, 3)])
        starts = np.append(end_to_end, tree.cells.sum() + stacked)
        made = np.append(made, made[::-1].repeat(2))

    cells = tree.cells[steps % nodes]
    is_swapped = cells[:, 0] < cells[:, 1]
    steps[is_swapped, :2] = steps[is_swapped, 1::-1]
    work = cells.sum(axis=1) / 2 + WORK_PER_PRODUCT_CELL * tree.products[made] + WORK_PER_STEP
    room = int(given + stacking.cells + backward * tree.cells.sum())
    scopes = _axes_in_order(tree, kept)
    sizes = tree.sizes.astype(np.int64)
    return Schedule(sizes, scopes, tree.widths, steps, work, starts.astype(np.int64), room)


def _axes_in_order(tree: ContractionTree, kept: Ints) -> Ints:
    """Lay each table out as nearly as can be like the tiles of the steps that make and use it.

    That is by the roles of `tiles`: batch axes slowest, then inner before free ones in the step
    that uses it, then rows before columns in the step that makes it.
    """
    nodes, variables = tree.members()
    count = len(tree.cells)
    leaves = tree.leaf_count
    parent, sibling = np.zeros((2, count), np.int64)
    inner = tree.children[leaves:]
    parent[inner], sibling[inner] = np.arange(leaves, count)[:, None], inner[:, ::-1]
    larger = tree.cells[tree.children].argmax(axis=1)
    nodes, variables = nodes[nodes >= leaves], variables[nodes >= leaves]
    scopes = np.where(np.arange(tree.scopes.shape[1]) < tree.widths[:, None], tree.scopes, -1)

    def is_in(holders: Ints) -> Flags:
        found: Flags = (scopes[holders] == variables[:, None]).any(axis=1)
        return found

    is_column = is_in(tree.children[nodes, larger[nodes]])
    is_row = is_in(tree.children[nodes, 1 - larger[nodes]])
    stays = is_in(parent[nodes])
    is_shared = is_in(sibling[nodes])
    in_order = np.lexsort(
        (variables, is_column, stays, ~(is_row & is_column), ~(stays & is_shared), nodes)
    )
    scopes[nodes, np.arange(len(nodes)) - np.searchsorted(nodes, nodes)] = variables[in_order]
    scopes[-1, : len(kept)] = kept
    return scopes.astype(np.int64)


def _stacking(tree: ContractionTree) -> Stacking:
    return _stack.sized(30 * len(tree.cells))(tree.children, tree.cells)


@kernel
def _stack(children: Ints, cells: Floats) -> Stacking:
    """In post-order a step's inputs are the newest tables, so stacks hold them all with no gaps.

    Two stacks grow toward each other, and a node lies on the one that its parent does not.
    """
    count = len(cells)
    sequence = np.empty(count // 2, np.int64)
    waiting = np.empty(count, np.int64)
    side = np.zeros(count, np.int64)
    places = np.zeros(count, np.float64)
    waiting[0], height = count - 1, 1
    for turn in range(len(sequence) - 1, -1, -1):
        height -= 1
        node = sequence[turn] = waiting[height]
        smaller = int(cells[children[node, 1]] < cells[children[node, 0]])
        for child in (children[node, 1 - smaller], children[node, smaller]):
            if children[child, 0] != LEAF:
                waiting[height], side[child] = child, 1 - side[node]
                height += 1
    heights, peak = np.zeros(2, np.float64), 0.0
    for node in sequence:
        places[node] = heights[side[node]]
        heights[side[node]] += cells[node]
        peak = max(peak, heights[0] + heights[1])
        for child in children[node]:
            if children[child, 0] != LEAF:
                heights[side[child]] -= cells[child]
    for node in sequence:
        if side[node]:
            places[node] = peak - places[node] - cells[node]
    return Stacking(sequence, places, peak)
