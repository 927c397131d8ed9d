"""Collapsed (Rao–Blackwellised) sampling: chains explore one part, and the rest is drawn exactly.

1. The evidence cuts the tables down, and states that it rules out are dropped.
2. In a Bayesian network, variables with no evidence at or below them are drawn forward, last.
3. Each connected part that is cheap to eliminate is one block, drawn backward through the messages.
4. In the parts that are too wide for that, each small tied group becomes one block.

Exact sampling is the case in which everything is eliminated, whatever it costs. Every function here
raises `ImpossibleEvidence` if it proves that no state has weight.
"""

from __future__ import annotations

from itertools import islice
from typing import NamedTuple

import numpy as np

from pgm.core.evidence import UNOBSERVED, Evidence
from pgm.inference.cheap_elimination import cheap_plan, eliminate_logs
from pgm.inference.connectivity import parts_of
from pgm.inference.elimination.planner import OBSERVE_MORE, EliminationPlan, plan_elimination
from pgm.inference.factor_graph import FactorGraph, Tables
from pgm.inference.log_tables import (
    by_table,
    holding,
    in_logs,
    joined,
    joined_lists,
    mentioned,
    owners,
    picked,
    touching,
    working_memory,
)
from pgm.inference.preprocess.prune import KEEP_VARIABLES, not_barren, reduce
from pgm.inference.sampling import blocking
from pgm.inference.sampling.conditionals import Conditionals, conditionals_of, one_each
from pgm.runtime.arrays import NONE, Flags, Ints, starts_of
from pgm.runtime.errors import Advice, ImpossibleEvidence
from pgm.runtime.memory import require_memory
from pgm.runtime.ragged import Ragged, grouped, sorted_topologically
from pgm.runtime.settings import current_settings

CHEAP = 2**27
"""An elimination is cheap if its products have at most this many cells in all."""

_MOST_TRIES = 24  # at eliminating groups of parts
_ORDER_EFFORT = 0.25
_WITHOUT_EXACT_DRAWS = OBSERVE_MORE, Advice("run Markov chains", "gibbs", sweeps=...)
_NO_STATE = "no state that agrees with the evidence has any weight"


class Numbering(NamedTuple):
    """State i of the model's own variable v is the model's `states[starts[v] + i]`."""

    starts: Ints
    states: Ints


class Collapsed(NamedTuple):
    """A model's weight is exp(`log_scale`) × `tables` × the rest's probability."""

    tables: Tables
    variables: Ints
    """What chains explore: the variables of `tables`, which are neither fixed nor in `rest`."""
    rest: Conditionals
    """The variables that are drawn exactly, in order, once the explored ones have states."""
    log_scale: float
    numbering: Numbering
    blocked: Ints = NONE
    """The variables of `rest` that are only read off from a block in the explored part."""

    @property
    def sampled(self) -> int:
        """How many of the model's own variables a chain must explore."""
        return int((np.append(self.variables, self.blocked) < len(self.numbering.starts) - 1).sum())

    @property
    def explored(self) -> Conditionals:
        """An update for each variable of the explored part, from all the tables that it is in."""
        near = touching(self.tables)
        counts = np.diff(near.starts)[self.variables]
        return conditionals_of(self.tables, self.variables, Ragged(starts_of(counts), near.items))


def conditioned(graph: FactorGraph, evidence: Evidence) -> Collapsed:
    """Step 1 alone: all that is not fixed is in the explored part. Tables keep their numbers."""
    require_memory(working_memory(graph.tables), "preparing the model's tables")
    reduced = reduce(graph, evidence, NONE, KEEP_VARIABLES)
    if reduced is None:
        raise ImpossibleEvidence(_NO_STATE)
    numbering = Numbering(reduced.state_starts[: graph.own_count + 1], reduced.states)
    return _all_explored(in_logs(reduced), graph.log_scale, numbering)


def for_chains(graph: FactorGraph, evidence: Evidence) -> Collapsed:
    """All four steps."""
    target = for_exact_draws(graph, evidence, cheaply=True)
    if len(target.variables) and (tied := blocking.tying(target.tables)).any():
        tables, readings = blocking.in_blocks(target.tables, tied)
        blocks = np.arange(len(target.tables.sizes), len(tables.sizes))
        members = readings.scopes[1::2].copy()
        target = target._replace(variables=np.append(target.variables, blocks), blocked=members)
        target = _moved(target, tables, one_each(readings, members, np.arange(len(members))))
    return target


def for_exact_draws(graph: FactorGraph, evidence: Evidence, cheaply: bool = False) -> Collapsed:
    """Leave nothing to explore, and the log of the evidence's weight in `log_scale`.

    With `cheaply`, a part that is not cheap stays in the explored part. Without, it may raise
    `TooLarge`.
    """
    target = _without_barren(graph, evidence)
    wanted = np.zeros(len(target.tables.sizes), np.bool_)
    wanted[target.variables] = True
    if cheaply:
        target = _without_cheap_parts(target, wanted)
    elif wanted.any():
        tables = _only(target.tables, wanted)
        plan = plan_elimination(tables.structure, advice=_WITHOUT_EXACT_DRAWS)
        target = _eliminated(target, wanted, tables, plan)
    if len(target.variables):
        return target
    constants = target.tables
    return target._replace(
        tables=picked(constants, np.zeros(len(constants.values), np.bool_)),
        log_scale=target.log_scale + constants.values.sum(),
    )


def zeros_of(target: Collapsed) -> Collapsed:
    """The uniform distribution over the states of the explored part that its zeros allow."""
    tables = target.tables
    tables = picked(tables, by_table(tables, np.minimum, tables.values) == -np.inf)
    tables = tables._replace(values=np.where(tables.values > -np.inf, 0.0, -np.inf))
    zeros = _all_explored(tables, 0.0, target.numbering)._replace(variables=target.variables)
    return _without_cheap_parts(zeros, mentioned(tables))


def forward_order(graph: FactorGraph, evidence: Evidence) -> tuple[Ints, Flags]:
    """The variables, parents first, and for each whether there is evidence at or below it."""
    tables, count = graph.tables, len(graph.tables.sizes)
    children = tables.scopes[tables.scope_starts[1:] - 1][owners(tables)]
    is_parent = tables.scopes != children
    parents, children = tables.scopes[is_parent], children[is_parent]
    soft = np.searchsorted(graph.state_starts, np.flatnonzero(evidence.weights != 1), "right") - 1
    known = np.union1d(np.flatnonzero(evidence.states != UNOBSERVED), soft)
    work = 3 * len(tables.scopes)
    order = sorted_topologically.sized(work)(grouped(count, parents, children))
    return order, not_barren(graph, known)[graph.cpt_of]


def _all_explored(tables: Tables, log_scale: float, numbering: Numbering) -> Collapsed:
    nothing = one_each(picked(tables, np.zeros(len(tables.scope_starts) - 1, np.bool_)), NONE, NONE)
    return Collapsed(tables, np.flatnonzero(tables.sizes > 1), nothing, log_scale, numbering)


def _moved(target: Collapsed, tables: Tables, updates: Conditionals) -> Collapsed:
    """The updates' variables moved to the start of the rest, leaving these tables to explore."""
    old = target.rest
    later = old.terms.starts, old.terms.items + len(updates.tables.scope_starts) - 1
    rest = Conditionals(
        joined(updates.tables, old.tables),
        np.append(updates.strides, old.strides),
        np.append(updates.variables, old.variables),
        Ragged(*joined_lists(updates.terms, later)),
    )
    left = np.setdiff1d(target.variables, updates.variables, assume_unique=True)
    return target._replace(tables=tables, variables=left, rest=rest)


def _without_barren(graph: FactorGraph, evidence: Evidence) -> Collapsed:
    target = conditioned(graph, evidence)
    if not graph.directed:
        return target
    order, informed = forward_order(graph, evidence)
    staying = np.ones(len(target.tables.scope_starts) - 1, np.bool_)
    staying[graph.cpt_of[~informed]] = False
    barren = order[~informed[order] & (target.tables.sizes[order] > 1)]
    updates = one_each(target.tables, barren, graph.cpt_of[barren])
    return _moved(target, picked(target.tables, staying), updates)


def _without_cheap_parts(target: Collapsed, marked: Flags) -> Collapsed:
    """Eliminate the parts with a marked variable: all at once if cheap, or else by halves."""
    if not marked.any():
        return target
    parts = parts_of(target.tables)
    counts = np.bincount(parts)
    chosen = np.unique(parts[marked])
    groups = [chosen[np.argsort(-counts[chosen], kind="stable")]]
    limit = current_settings().memory_limit
    room = min(limit / 4, (limit - working_memory(target.tables)) / 2)
    for group in islice(groups, _MOST_TRIES):
        wanted = np.isin(parts, group)
        tables = _only(target.tables, wanted)
        if (plan := cheap_plan(tables.structure, CHEAP, room, _ORDER_EFFORT)) is not None:
            target = _eliminated(target, wanted, tables, plan)
            room -= plan.memory(keep_messages=True)
        elif len(group) > 1:
            totals = counts[group].cumsum()
            groups += np.split(group, [max(1, int(np.searchsorted(totals, totals[-1] / 2)))])[::-1]
    return target


def _only(tables: Tables, wanted: Flags) -> Tables:
    """The tables of whole parts, in a model whose other variables have one state."""
    return picked(tables, holding(tables, wanted))._replace(sizes=np.where(wanted, tables.sizes, 1))


def _eliminated(
    target: Collapsed, wanted: Flags, tables: Tables, plan: EliminationPlan
) -> Collapsed:
    """Run the plan. In reverse, each bucket's inputs give its variable given those after it."""
    if (done := eliminate_logs(plan, tables)) is None:
        raise ImpossibleEvidence(_NO_STATE)
    buckets, arena, starts = done.buckets, done.run.arena, done.run.starts
    if not done.in_logs:
        with np.errstate(divide="ignore"):
            np.log(arena, out=arena)
    scopes = buckets.scopes[: buckets.scope_starts[-1]]
    sizes = target.tables.sizes
    starts = np.append(starts, len(arena))
    used = buckets.input_starts[:-1]  # The last bucket has no variable.
    terms = Ragged(used[-1] - used[::-1], buckets.inputs[: used[-1]][::-1].copy())
    tables = Tables(sizes, buckets.scope_starts, scopes, starts, arena)
    updates = conditionals_of(tables, buckets.variables[:-1][::-1].copy(), terms)
    target = target._replace(log_scale=target.log_scale + done.log_scale)
    return _moved(target, picked(target.tables, ~holding(target.tables, wanted)), updates)
