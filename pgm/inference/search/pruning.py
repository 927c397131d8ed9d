"""Ruling out all that cannot reach a given log weight, and solving what is left.

A bound on the maximum also gives one for each state, and for each cell of a table: the most that an
assignment can weigh if it uses that. Whatever falls short of a target is dropped. That makes zeros,
from which arc consistency drops more. Probing goes further: a state is dropped if fixing it leaves
some other variable with no state at all.

With the best assignment so far as the target, what is left holds every better one. With a higher
target less is left, and solving that either finds the best of all, or brings the bound down to the
target.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from pgm.inference.factor_graph import Tables
from pgm.inference.search.mini_buckets import MiniBuckets, coarsest
from pgm.inference.search.partition import good_orders, mini_buckets
from pgm.inference.search.subproblems import Subproblem, cheap_order, maximise, pass_work
from pgm.runtime.arrays import Floats, Ints

_FINE_SHARE = 0.8  # of the work, unless the passes stall
_COARSE_PASSES = 12
_WORTH_ORDERING = 1e8  # With less work, looking for a better order would take most of it.
_TARGETS = 1 / 256, 1 / 32, 1 / 8, 1 / 2  # of the way down from the bound to the best assignment
_FRUITLESS_PROBES = 24  # Probing stops after so many in a row.


class Bounds(NamedTuple):
    """Upper bounds on the log weight of a problem's assignments."""

    of_all: float
    of_cells: Floats
    of_states: Floats
    favoured: list[Ints]
    """Assignments that the messages point to."""
    shifted: Floats
    """Other values for the problem's tables, with the same sum and a tighter first bound."""


def find_bounds(tables: Tables, order: Ints, work: float, room: float, enough: float) -> Bounds:
    """Many passes over small mini-buckets, then a few over large ones, or until `enough` is met.

    The next call starts where this one ended if it gets the shifted tables and the same order.
    """
    buckets = MiniBuckets(tables, mini_buckets(tables.structure, order, 1))
    fine = _bounds_from(buckets, _FINE_SHARE * work, enough)
    tables = tables._replace(values=fine.shifted)
    work = work - buckets.spent
    if fine.of_all <= enough or work < 2 * _COARSE_PASSES * pass_work(tables):
        return fine
    orders = good_orders(Subproblem(tables), room) if work > _WORTH_ORDERING else [order]
    partitions = (coarsest(tables.structure, each, work / _COARSE_PASSES, room) for each in orders)
    buckets = MiniBuckets(tables, min(partitions, key=lambda partition: len(partition.variables)))
    coarse = _bounds_from(buckets, work - 2 * buckets.spent, enough)
    return Bounds(
        min(fine.of_all, coarse.of_all),
        np.minimum(fine.of_cells, coarse.of_cells),
        np.minimum(fine.of_states, coarse.of_states),
        fine.favoured + coarse.favoured,
        fine.shifted,
    )


def _bounds_from(buckets: MiniBuckets, work: float, enough: float) -> Bounds:
    of_all = buckets.bound_maximum(work, enough)
    favoured = buckets.decoded()
    shifted = buckets.shifted()
    cell_regrets, state_regrets = buckets.regrets()
    return Bounds(of_all, of_all - cell_regrets, of_all - state_regrets, [favoured], shifted)


def pruned(
    problem: Subproblem, bounds: Bounds, target: float, spared: Ints | None = None
) -> Subproblem | None:
    """A child that holds every assignment above the target, and `spared`. None if it is empty."""
    cells, states = bounds.of_cells > target, bounds.of_states > target
    if spared is not None:
        cells[problem.cells_at(spared)] = True
        states |= problem.marked(spared)
    return problem.with_values(np.where(cells, bounds.shifted, -np.inf)).restricted(states)


def solve_for_targets(
    problem: Subproblem, bounds: Bounds, best: float, work: float, room: float
) -> tuple[list[Ints], float]:
    """Solve for lower and lower targets above `best`. Returns what that finds, and a new bound."""
    lowest = bounds.of_cells[bounds.of_cells > -np.inf].min(initial=bounds.of_all)
    gap = bounds.of_all - max(best, lowest)
    found = []
    upper_bound = bounds.of_all
    for share in _TARGETS if gap > 0 else ():
        target = bounds.of_all - share * gap
        left = pruned(problem, bounds, target)
        order = None if left is None else cheap_order(left.tables, work, room)
        if left is not None and order is None and (smaller := _probed(left, work)) is not left:
            left = smaller
            order = None if left is None else cheap_order(left.tables, work, room)
        if left is not None:
            if order is None:
                break
            if (states := maximise(left.tables, order)[0]) is not None:
                found.append(left.to_parent(states))
                if (log_weight := problem.log_weight(found[-1])) >= target:
                    return found, log_weight
        upper_bound = target
    return found, upper_bound


def _probed(problem: Subproblem, work: float) -> Subproblem | None:
    """The same child, less the states that fail at once when fixed (singleton arc consistency)."""
    rng, fruitless = np.random.default_rng(0), 0
    while fruitless < _FRUITLESS_PROBES and work > 0 and problem.tables.sizes.max() > 1:
        work -= pass_work(problem.tables)
        state = rng.choice(np.flatnonzero(problem.tables.sizes[problem.variable_of] > 1))
        is_it = np.arange(len(problem.origins)) == state
        fruitless += 1
        if problem.restricted(is_it | (problem.variable_of != problem.variable_of[state])) is None:
            if (child := problem.restricted(~is_it)) is None:
                return None
            problem, fruitless = problem.adopted(child), 0
    return problem
