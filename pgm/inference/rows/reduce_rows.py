"""A junction tree over only those variables that some row misses.

A variable that every row observes need not be in the tree: each row just reads its own slice of
the tables that hold it. So the treewidth that matters is that of the missing values, and complete
rows cost one look-up for each table, whatever the graph.

A table with no such variable is *fixed*, the same for all rows, and is calibrated into the tree.
The others are *sliced*. Those that leave the same variables free form a *bundle*, whose slices are
added up in logs and enter the tree as one leaf, just as a variable's own evidence does.

Say every row observes A, and some miss B. With three states each, f(A, B) has the strides 3 and 1.
It is sliced: a row with A = a reads the cells 3a + [0, 1, 2], and those go to the bundle over B.
"""

from __future__ import annotations

from functools import cache
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from pgm.inference.elimination.product import Offsets
from pgm.inference.factor_graph import Tables
from pgm.inference.junction_tree.calibrate import CalibratedTree, SparseTree, calibrate, with_leaves
from pgm.inference.junction_tree.cliques import Cliques, project
from pgm.inference.junction_tree.propagate import EVERY_VARIABLE
from pgm.inference.rows.propagate_rows import RoutedTree, Routes, Slices
from pgm.runtime.arrays import NONE, Flags, Floats, Ints, starts_of
from pgm.runtime.ragged import Ragged, grouped, reachable

_Axes = tuple[tuple[int, int], ...]


class ReducedRows(NamedTuple):
    """The tables that are left, before any numbers."""

    free: Ints
    """The variables of the tree, by their numbers in the model."""
    left: Tables
    """Over those, renumbered: the bundles, then the fixed tables."""
    fixed_cells: Ints
    """For each cell of the fixed tables, the model's cell."""
    slices: Slices

    @property
    def bundles(self) -> int:
        """How many bundles there are."""
        return len(self.slices.bundle_starts) - 1

    def tables(self, logs: Floats) -> Tables:
        """`left` with these logs of the model's cells. A bundle weighs one everywhere."""
        bundled = np.zeros(self.left.value_starts[-1] - len(self.fixed_cells))
        return self.left._replace(values=np.append(bundled, logs[self.fixed_cells]))


class RowTrees(NamedTuple):
    """A calibrated tree, and its form for rows."""

    calibrated: CalibratedTree
    routed: RoutedTree


def reduce_by_columns(tables: Tables, used: Flags, free: Flags) -> ReducedRows:
    """Split the `used` tables by the `free` variables; every row observes the others."""
    sizes = tables.sizes.tolist()
    scopes = tables.scopes.tolist()
    is_free = free.tolist()
    bounds = list(pairwise(tables.scope_starts.tolist()))
    fixed: list[int] = []
    bundles: dict[tuple[int, ...], list[tuple[int, _Axes, Ints]]] = {}
    offsets_of = cache(_offsets)
    for table in np.flatnonzero(used).tolist():
        axes, stride = [], 1
        for variable in reversed(scopes[slice(*bounds[table])]):
            axes.append((variable, stride))
            stride *= sizes[variable]
        seen = tuple(axis for axis in axes if not is_free[axis[0]])
        if not seen:
            fixed.append(table)
            continue
        rest = sorted(axis for axis in axes if is_free[axis[0]])
        offsets = offsets_of(tuple((sizes[variable], stride) for variable, stride in rest))
        bundles.setdefault(tuple(v for v, _ in rest), []).append((table, seen, offsets))

    sliced = list(chain.from_iterable(bundles.values()))
    seen_axes = np.array([axis for _, seen, _ in sliced for axis in seen], np.int64).reshape(-1, 2)
    slices = Slices(
        starts_of(map(len, bundles.values())),
        starts_of(len(seen) for _, seen, _ in sliced),
        seen_axes[:, 0].copy(),
        seen_axes[:, 1].copy(),
        starts_of(len(offsets) for _, _, offsets in sliced),
        _joined([tables.value_starts[table] + offsets for table, _, offsets in sliced]),
    )
    fixed_cells = [np.arange(*tables.value_starts[table : table + 2]) for table in fixed]
    left_scopes = [*bundles, *(scopes[slice(*bounds[table])] for table in fixed)]
    left = Tables(
        np.append(tables.sizes[free], 1),  # One more, so that the tree is never empty.
        starts_of(map(len, left_scopes)),
        starts_of(free)[np.fromiter(chain.from_iterable(left_scopes), np.int64)],
        starts_of([*(len(members[0][2]) for members in bundles.values()), *map(len, fixed_cells)]),
        np.empty(0),
    )
    return ReducedRows(np.flatnonzero(free), left, _joined(fixed_cells), slices)


def calibrate_for_rows(
    reduced: ReducedRows, cliques: Cliques, logs: Floats, observed: Flags, wanted: int
) -> RowTrees | None:
    """Calibrate the tree at these logs and hang the bundles on it. None if nothing is possible.

    Args:
        reduced: The tables.
        cliques: The shape of a junction tree over `reduced.left`.
        logs: The logs of the model's cells.
        observed: For each variable of the model, whether any row observes it.
        wanted: A variable, `WEIGHT_ONLY`, or `EVERY_VARIABLE` for routes through all cliques.
    """
    calibrated = calibrate(cliques, reduced.tables(logs), by_slot=True)
    if calibrated is None:
        return None
    left, bundles = reduced.left, reduced.bundles
    homes = cliques.of_table[:bundles]
    scopes = _scopes(left, 0, bundles)
    tree = with_leaves(calibrated, homes, scopes, left.value_starts[: bundles + 1])

    senders = [*range(bundles), *(bundles + np.flatnonzero(observed[reduced.free])).tolist()]
    receivers = (bundles + np.flatnonzero(reduced.free == wanted)).tolist()
    if wanted == EVERY_VARIABLE:
        every_clique = range(bundles + len(left.sizes), len(tree.parents))
        senders = [*senders, *every_clique]
        receivers = [*range(bundles), *every_clique]
    up = _routes(tree, senders)
    down = _routes(tree, receivers)
    shared = tree._replace(slots=_shared_lines(tree, up.active & ~down.active)[tree.slots])
    return RowTrees(calibrated, RoutedTree(shared, np.append(reduced.free, -1), up, down))


def _shared_lines(tree: SparseTree, only_collects: Flags) -> Offsets:
    """For each slot, the line of memory that holds it. Fewer lines stay in a faster cache.

    A clique that is not visited again on the way down has no more use for the messages that it has
    absorbed, so later such cliques write over them.
    """
    lines = np.arange(tree.slot_starts[-1], dtype=np.uint32)
    starts = tree.slot_starts
    is_sharing = only_collects & (np.diff(tree.entry_starts) > 0)
    children = Ragged(tree.child_starts, tree.children)
    spent = lines[:0]
    for clique in np.flatnonzero(is_sharing).tolist():
        taken = spent[: starts[clique + 1] - starts[clique]]
        lines[starts[clique] :][: len(taken)] = taken
        absorbed = [lines[starts[c] : starts[c + 1]] for c in children.of(clique) if is_sharing[c]]
        spent = np.concatenate([*absorbed, spent[len(taken) :]])
    return lines


def _routes(tree: SparseTree, ends: list[int]) -> Routes:
    """The edges between these nodes and the root."""
    parents, parent_links = tree.parents, tree.parent_links
    upward = Ragged(np.minimum(np.arange(len(parents) + 1), len(parents) - 1), parents)
    active = reachable.sized(3 * len(parents))(upward, np.array([*ends, len(parents) - 1]), NONE)
    children = np.flatnonzero(active[:-1])
    return Routes(active, *grouped(len(parents), parents[children], parent_links[children]))


def fixed_counts(reduced: ReducedRows, tree: CalibratedTree, entry_counts: Floats) -> Floats:
    """Counts of the tree's entries, as counts of the cells of the fixed tables."""
    left, entries = reduced.left, tree.entries
    first, stop = reduced.bundles, len(left.scope_starts) - 1
    homes = tree.cliques.of_table[first:stop]
    starts, cells = project(tree.cliques, entries, homes, _scopes(left, first, stop))
    lengths = np.diff(starts)
    places = cells + np.repeat(left.value_starts[first:-1] - left.value_starts[first], lengths)
    sources = entries.places(homes).items
    return np.bincount(places, entry_counts[sources], len(reduced.fixed_cells)).astype(float)


def _scopes(tables: Tables, first: int, stop: int) -> Ragged:
    return Ragged(tables.scope_starts[first : stop + 1], tables.scopes)


def _offsets(axes: _Axes) -> Ints:
    """For each joint state of some axes, given as (size, stride), how far into the table it is."""
    offsets = np.zeros(1, np.int64)
    for size, stride in axes:
        offsets = np.add.outer(offsets, stride * np.arange(size)).ravel()
    return offsets


def _joined(parts: list[Ints]) -> Ints:
    return np.concatenate([np.empty(0, np.int64), *parts])
