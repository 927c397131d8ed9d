"""Improving a contraction tree by simulated annealing (Kalachev, Panteleev and Yung, 2021).

Multiplication is associative and commutative, so (a b) c may become (a c) b. That rotation changes
one table and two steps, so its effect on the work is found in the time that it takes to read four
scopes. A rotation that multiplies the work of those steps by r > 1 is taken with probability
r^(−1 / temperature). The seed is fixed and the effort is counted, never timed.
"""

import math

import numpy as np

from pgm.inference.elimination.contraction.tree import (
    LEAF,
    WORK_PER_PRODUCT_CELL,
    ContractionTree,
)
from pgm.runtime.arrays import Ints
from pgm.runtime.kernel import helper, kernel
from pgm.runtime.rng import random_bits, random_uniform

WORK_PER_ROTATION = 60.0
"""In the units of `ContractionTree.work`."""

_ROTATIONS_AT_ONCE = 10**6
_HOT, _COLD = 0.15, 0.02
_NEGLIGIBLE = 1e-4  # of the mean work of a step


def anneal(tree: ContractionTree, rotations: int, trial: int) -> ContractionTree:
    """The tree after so many rotations have been tried, as the temperature falls."""
    tree = tree.copy()
    calls = math.ceil(rotations / _ROTATIONS_AT_ONCE)
    temperatures = 1 / np.linspace(1 / _HOT, 1 / _COLD, calls + 1)
    for call in range(calls):
        key = np.uint64(trial << 32 | call) << np.uint64(8)
        least = _NEGLIGIBLE * tree.work / tree.leaf_count
        _rotate_many.sized(200 * rotations)(
            tree, rotations // calls, temperatures[call], temperatures[call + 1], least, key
        )
    return tree


@kernel
def _rotate_many(
    tree: ContractionTree, rotations: int, hot: float, cold: float, least: float, key: np.uint64
) -> None:
    """Sweep over the steps whose product has more than `least` cells."""
    marks = np.zeros(len(tree.sizes), np.int64)
    scope = np.empty(2 * tree.scopes.shape[1] + 1, np.int64)
    key, tried = random_bits(key, 0), 0
    while tried < rotations:
        temperature = 1 / (1 / hot + (1 / cold - 1 / hot) * tried / rotations)
        tried += 1 + len(tree.cells) // 64
        for top in range(len(tree.cells) // 2 + 1, len(tree.cells)):
            if tree.products[top] > least:
                tried += 1
                _try_rotation(tree, top, temperature, key, tried, marks, scope)


@helper
def _try_rotation(
    tree: ContractionTree,
    top: int,
    temperature: float,
    key: np.uint64,
    turn: int,
    marks: Ints,
    scope: Ints,
) -> None:
    """top = (middle = (stays, leaves), joins) may become (middle = (stays, joins), leaves)."""
    choice = np.int64(random_bits(key, 2 * turn) >> np.uint64(62))
    side, inner_side = choice & 1, choice >> 1
    if tree.children[tree.children[top, side], 0] == LEAF:
        side = 1 - side
    middle, joins = tree.children[top, side], tree.children[top, 1 - side]
    stays, leaves = tree.children[middle, inner_side], tree.children[middle, 1 - inner_side]
    if stays == LEAF:
        return

    # A variable's mark says where it is needed after the middle step, and if it has been counted.
    in_top, in_leaves, counted = 3 * turn, 3 * turn + 1, 3 * turn + 2
    for axis in range(tree.widths[top]):
        marks[np.uint32(tree.scopes[top, axis])] = in_top
    for axis in range(tree.widths[leaves]):
        marks[np.uint32(tree.scopes[leaves, axis])] = in_leaves
    width, cells, middle_product, top_product = 0, 1.0, 1.0, tree.cells[leaves]
    for child in (stays, joins):
        for axis in range(tree.widths[child]):
            variable = np.uint32(tree.scopes[child, axis])
            mark, size = marks[variable], tree.sizes[variable]
            marks[variable] = counted
            is_needed = (mark == in_top) | (mark == in_leaves)
            middle_product *= size if mark != counted else 1.0
            top_product *= size if mark == in_top else 1.0
            cells *= size if is_needed else 1.0
            scope[np.uint32(width)] = variable
            width += is_needed

    either_way = tree.cells[top] + tree.cells[stays] + tree.cells[joins] + tree.cells[leaves]
    products = tree.products[middle] + tree.products[top]
    before = either_way + tree.cells[middle] + WORK_PER_PRODUCT_CELL * products
    after = either_way + cells + WORK_PER_PRODUCT_CELL * (middle_product + top_product)
    if width > tree.scopes.shape[1]:
        return
    if after > before and after * random_uniform(key, 2 * turn + 1) ** temperature > before:
        return
    tree.children[middle, 1 - inner_side], tree.children[top, 1 - side] = joins, leaves
    tree.widths[middle], tree.cells[middle] = width, cells
    tree.products[middle], tree.products[top] = middle_product, top_product
    for axis in range(width):
        tree.scopes[middle, axis] = scope[axis]
