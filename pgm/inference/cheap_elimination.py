"""Elimination as one step of an approximate method: only if it is cheap, and on log weights.

Samplers and searches both solve exactly whatever part of a model is narrow enough. They ask that
of many parts, so the search for an order is short, and gives up early on a part that is wide.
"""

from __future__ import annotations

import numpy as np

from pgm.inference.connectivity import breadth_first
from pgm.inference.elimination.ordering import ABSENT, Order, search_order
from pgm.inference.elimination.planner import EliminationPlan, plan_elimination
from pgm.inference.elimination.run import Eliminated, eliminate
from pgm.inference.factor_graph import Structure, Tables
from pgm.inference.log_tables import holding, mentioned, scopes_within
from pgm.runtime.arrays import NONE
from pgm.runtime.ragged import Ragged

_PATCH = 2048  # variables
_EFFORT = 0.1
_NEAR_MISS = 16  # More tries may well make an order this many times cheaper.
_LINEAR_RANGE = 300.0  # Logs within this of zero can be eliminated as plain weights.


def quick_order(structure: Structure, most_cells: float, effort: float = _EFFORT) -> Order:
    """An order from a short search. Its cost is infinite if that would pass so many cells."""
    is_present = (structure.sizes > 1) | mentioned(structure)
    # Ordering a large grid takes long, and a patch of it is enough to show it too wide.
    is_large = np.count_nonzero(is_present) >= 2 * _PATCH
    if is_large and quick_order(_patch_of(structure), most_cells, effort).cost == np.inf:
        return Order(NONE, np.inf)
    return search_order(structure, np.where(is_present, 0, ABSENT), effort, most_cells)


def _patch_of(structure: Structure) -> Structure:
    inside = np.zeros(len(structure.sizes), np.bool_)
    inside[breadth_first(structure, structure.scopes[:1])[:_PATCH]] = True
    sizes, *scopes = scopes_within(structure, inside)
    return Structure(sizes, *Ragged(*scopes).picked(np.flatnonzero(holding(structure, inside))))


def cheap_plan(
    structure: Structure, most_cells: float, room: float, effort: float = _EFFORT
) -> EliminationPlan | None:
    """A plan whose products have at most so many cells in all, and whose run fits in `room`."""
    order, cost = quick_order(structure, _NEAR_MISS * most_cells, effort)
    if cost > most_cells:
        return None
    plan = plan_elimination(structure, order=order)
    return plan if plan.memory(keep_messages=True) <= room else None


def eliminate_logs(plan: EliminationPlan, tables: Tables) -> Eliminated | None:
    """Run a plan on tables of logs, and keep the messages. None if no assignment has weight."""
    logs = tables.values
    is_in_range = ((np.abs(logs) < _LINEAR_RANGE) | (logs == -np.inf)).all()
    if is_in_range:
        tables = tables._replace(values=np.exp(logs))
    return eliminate(plan, tables, in_logs=not is_in_range, keep_messages=True)
