"""The best assignment of an attractive binary model, by a minimum cut (Greig et al., 1989).

Any table over two binary variables is a constant, a field on each, and a penalty for differing. It
is attractive if that penalty is not negative. The best assignment then parts the variables into two
sides at the least cost: a minimum cut between a source and a sink that stand for the fields.
Which state of a variable comes first is arbitrary, so a model also counts if swapping the states of
some variables makes it attractive.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from pgm.inference.connectivity import parts_of
from pgm.inference.factor_graph import Structure, Tables
from pgm.inference.search.max_flow import source_side
from pgm.runtime.arrays import Flags, Floats, Ints
from pgm.runtime.kernel import helper, kernel
from pgm.runtime.memory import require_memory

_ROUNDING = 1e-14  # of a log weight: that much, or that share of a large one
_MOST_FIELD_OF_A_PAIR = 1e9  # Fields that cancel by more would drown the rest in rounding.
_BYTES_PER_TABLE = 200


class _Ising(NamedTuple):
    """A binary pairwise model, up to a constant."""

    fields: Floats
    """For each variable, its gain in state 1."""
    firsts: Ints
    seconds: Ints
    """The ends of each edge."""
    penalties: Floats
    """For each edge, the loss if its ends differ."""


def best_by_cut(tables: Tables) -> Ints | None:
    """The best assignment, or None if the model is not binary, pairwise and attractive.

    If no assignment has weight, neither has the one returned.
    """
    arities = np.diff(tables.scope_starts)
    if tables.sizes.max(initial=1) > 2 or arities.max(initial=0) > 2:
        return None
    require_memory(_BYTES_PER_TABLE * len(arities), "a minimum cut")
    if (model := _as_ising(tables, int((arities == 2).sum()))) is None:
        return None
    swapped: Flags | None = np.zeros(len(tables.sizes), np.bool_)
    if (model.penalties < 0).any():
        model = _with_each_edge_once(model)
        swapped = _swaps(model)
    if swapped is None:
        return None
    fields = np.where(swapped, -model.fields, model.fields)
    is_one = source_side(model.firsts, model.seconds, np.abs(model.penalties), fields)
    return ((is_one ^ swapped) & (tables.sizes > 1)).astype(np.int64)


def _as_ising(tables: Tables, pair_count: int) -> _Ising | None:
    """The tables as fields and penalties, or None if that would lose too many digits."""
    logs = tables.values
    if (is_zero := logs == -np.inf).any():  # All the other tables cannot make up for a zero.
        logs = np.where(is_zero, -1 - 2 * np.abs(logs[~is_zero]).sum(), logs)
    firsts, seconds = np.empty((2, pair_count), np.int64)
    model = _Ising(np.zeros(len(tables.sizes)), firsts, seconds, np.empty(pair_count))
    is_precise = _add_tables.sized(2 * len(logs))(tables._replace(values=logs), model)
    return model if is_precise else None


@kernel
@helper
def _add_tables(tables: Tables, model: _Ising) -> bool:
    edge = 0
    for table in range(len(tables.scope_starts) - 1):
        scope = tables.scopes[tables.scope_starts[table] : tables.scope_starts[table + 1]]
        logs = tables.values[tables.value_starts[table] :]
        if len(scope) == 1:
            model.fields[scope[0]] += logs[1] - logs[0]
        elif len(scope) == 2:
            neither, second_only, first_only, both = logs[0], logs[1], logs[2], logs[3]
            rise, tilt = both - neither, first_only - second_only
            if abs(rise) + abs(tilt) > _MOST_FIELD_OF_A_PAIR:
                return False
            model.fields[scope[0]] += (rise + tilt) / 2
            model.fields[scope[1]] += (rise - tilt) / 2
            agreeing, differing = neither + both, first_only + second_only
            penalty = (agreeing - differing) / 2
            is_rounding = abs(penalty) <= _ROUNDING * (1 + abs(agreeing))
            model.firsts[edge], model.seconds[edge] = scope[0], scope[1]
            model.penalties[edge] = 0.0 if is_rounding else penalty
            edge += 1
    return True


def _with_each_edge_once(model: _Ising) -> _Ising:
    """Tables over one pair may attract together, though one of them repels."""
    fields, firsts, seconds, penalties = model
    keys = np.minimum(firsts, seconds) * len(fields) + np.maximum(firsts, seconds)
    _, examples, edge_of = np.unique(keys, return_index=True, return_inverse=True)
    totals = np.bincount(edge_of, penalties).astype(np.float64)
    return _Ising(fields, firsts[examples], seconds[examples], totals)


def _swaps(model: _Ising) -> Flags | None:
    """Variables whose states, once swapped, leave no penalty negative. None if there are none.

    In a graph with a node for each state, join the states that each edge favours together. No
    variable's two states may then be connected.
    """
    fields, firsts, seconds, penalties = model  # Variable v's states are the nodes 2v and 2v + 1.
    links = np.column_stack([2 * firsts, 2 * seconds + (penalties < 0)])[penalties != 0]
    ends = np.append(links, links ^ 1)
    states = Structure(np.full(2 * len(fields), 2), np.arange(0, len(ends) + 1, 2), ends)
    zeros, ones = parts_of(states).reshape(-1, 2).T
    return None if (zeros == ones).any() else np.asarray(zeros > ones)
