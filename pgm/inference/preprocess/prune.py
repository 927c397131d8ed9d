"""Shrink a model to what one query needs, before any planning.

1. In a Bayesian network, a variable that is neither asked about, nor observed, nor an ancestor of
   one is barren: its CPT sums to one, so it is dropped.
2. Evidence rules states out, and a state that has only zeros left in some table is ruled out too,
   which may rule out more (arc consistency).
3. If only ratios matter, parts that the evidence cuts off from the targets are dropped, unless they
   hold zeros and so might make the evidence impossible.
4. Each table is cut down to the states that are left. A variable with one state left vanishes.
"""

from typing import NamedTuple

import numpy as np

from pgm.core.evidence import UNOBSERVED, Evidence
from pgm.inference.factor_graph import FactorGraph, Tables
from pgm.inference.preprocess.arc_consistency import (
    Domains,
    apply_evidence,
    first_cell,
    next_cell,
    rule_out_states,
    scope_of,
)
from pgm.runtime.arrays import Flags, Floats, Ints
from pgm.runtime.kernel import helper, kernel
from pgm.runtime.ragged import Ragged

KEEP_ORIGINS, KEEP_VARIABLES, KEEP_WEIGHTS, KEEP_RATIOS = range(4)
"""What must be kept: every variable and where each cell came from, every variable, the targets'
weights, or only the ratios of those."""


class Reduced(NamedTuple):
    """What is left of a model. Variables keep their numbers; their states are renumbered."""

    tables: Tables
    """A variable that is fixed or dropped has size 1 and is in no scope."""
    in_logs: bool
    state_starts: Ints
    states: Ints
    """State i of variable v here is the model's state `states[state_starts[v] + i]`."""
    origins: Ints
    """With `KEEP_ORIGINS`, the model's cell that each cell came from. Soft evidence comes after."""

    def states_of(self, variable: int) -> Ints:
        """The model's states that this variable has left."""
        start = self.state_starts[variable]
        return self.states[start : start + self.tables.sizes[variable]]

    def to_model_states(self, marginals: Floats) -> Floats:
        """Marginals of the states that are left, as marginals of the model's states."""
        return _to_model_states.sized(3 * len(marginals))(
            marginals, self.state_starts, self.tables.sizes, self.states
        )


def reduce(
    graph: FactorGraph, evidence: Evidence, targets: Ints, keep: int, follow_zeros: bool = True
) -> Reduced | None:
    """The smaller model, or None if this already proves the evidence impossible.

    Without `follow_zeros`, only the evidence itself rules states out.
    """
    has_zero = graph.has_zero if follow_zeros else np.zeros_like(graph.has_zero)
    in_logs = graph.needs_logs
    tables = graph.log_tables if in_logs else graph.tables
    run = _reduce.sized(4 * len(tables.values) + 30 * len(tables.scopes))
    possible, left, states, origins = run(
        tables, in_logs, graph.state_starts, graph.touching, has_zero, graph.cpt_of,
        graph.padded(evidence), targets, keep,
    )  # fmt: skip
    return Reduced(left, in_logs, graph.state_starts, states, origins) if possible else None


def not_barren(graph: FactorGraph, sources: Ints) -> Flags:
    """For each table, whether it matters to these variables: a CPT does if it is an ancestor's."""
    used = np.full(len(graph.tables.scope_starts) - 1, not graph.directed)
    if graph.directed:
        used[graph.cpt_of[sources]] = True
        mark = _mark_ancestors.sized(3 * len(graph.tables.scopes))
        mark(graph.tables, graph.cpt_of, used, np.empty(len(used), np.int64))
    return used


@kernel
def _reduce(
    tables: Tables,
    in_logs: bool,
    state_starts: Ints,
    touching: Ragged,
    has_zero: Flags,
    cpt_of: Ints,
    evidence: Evidence,
    targets: Ints,
    keep: int,
) -> tuple[bool, Tables, Ints, Ints]:
    count, table_count = len(tables.sizes), len(has_zero)
    domains = Domains(
        state_starts,
        np.empty(count, np.int64),
        np.empty(state_starts[count], np.int64),
        np.empty(count, np.int64),
        np.empty(count, np.int64),
    )
    soft = np.zeros(count, np.bool_)
    marks = np.zeros(state_starts[count] + table_count, np.bool_)
    used = np.zeros(table_count, np.bool_)
    stack = np.empty(count + table_count, np.int64)

    possible = apply_evidence(evidence, domains, soft)
    if keep in (KEEP_WEIGHTS, KEEP_RATIOS) and len(cpt_of):
        _drop_barren(tables, cpt_of, evidence.states, soft, targets, domains, used, stack)
    else:
        used[:] = True
    zero = -np.inf if in_logs else 0.0
    possible = possible and rule_out_states(
        tables, zero, touching, has_zero, used, domains, marks, stack
    )
    if not possible:
        return False, tables, domains.states, stack
    if keep == KEEP_RATIOS:
        _drop_unconnected(tables, touching, has_zero, targets, domains, used, stack)

    kept, cells = _measure(tables, used, soft, domains)
    left = Tables(
        domains.counts,
        np.zeros(kept + 1, np.int64),
        np.empty(len(tables.scopes) + count, np.int64),
        np.zeros(kept + 1, np.int64),
        np.empty(cells, np.float64),
    )
    origins = np.empty(cells if keep == KEEP_ORIGINS else 0, np.int64)
    made = _cut_tables(tables, used, domains, left, origins)
    _add_likelihoods(soft, evidence.weights, in_logs, domains, left, made)
    sizes, scope_starts, scopes, value_starts, values = left
    left = Tables(sizes, scope_starts, scopes[: scope_starts[kept]], value_starts, values)
    return True, left, domains.states, origins[: left.value_starts[made]]


@helper
def _drop_barren(
    tables: Tables,
    cpt_of: Ints,
    observed: Ints,
    soft: Flags,
    targets: Ints,
    domains: Domains,
    used: Flags,
    stack: Ints,
) -> None:
    for target in targets:
        used[cpt_of[target]] = True
    for variable in range(len(cpt_of)):
        used[cpt_of[variable]] |= observed[variable] != UNOBSERVED or soft[variable]
    _mark_ancestors(tables, cpt_of, used, stack)
    for variable in range(len(cpt_of)):
        if not used[cpt_of[variable]]:
            domains.counts[variable] = 1


@kernel
@helper
def _mark_ancestors(tables: Tables, cpt_of: Ints, used: Flags, stack: Ints) -> None:
    """Mark the CPTs of all the ancestors of the variables whose CPTs are marked."""
    height = 0
    for table in range(len(used)):
        if used[table]:
            stack[height] = table
            height += 1
    while height:
        height -= 1
        start, stop = scope_of(tables, stack[height])
        for parent in tables.scopes[start:stop]:
            if not used[cpt_of[parent]]:
                used[cpt_of[parent]] = True
                stack[height] = cpt_of[parent]
                height += 1


@helper
def _drop_unconnected(
    tables: Tables,
    touching: Ragged,
    has_zero: Flags,
    targets: Ints,
    domains: Domains,
    used: Flags,
    stack: Ints,
) -> None:
    """Keep what free variables connect to a target or to a table with zeros."""
    count = len(domains.counts)
    reached = domains.digits  # Nodes on the stack are variables, or `count` plus a table.
    for variable in range(count):
        reached[variable] = 0
    height = 0
    for target in targets:
        if domains.counts[target] > 1:
            reached[target] = 1
            stack[height] = target
            height += 1
    for table in range(len(used)):
        if used[table] and has_zero[table]:
            stack[height] = count + table
            height += 1
    while height:
        height -= 1
        node = stack[height]
        first, last = (touching.starts[node], touching.starts[node + 1]) if node < count else (0, 1)
        for slot in range(first, last):
            table = touching.items[slot] if node < count else node - count
            start, stop = scope_of(tables, table)
            for variable in tables.scopes[start:stop]:
                if used[table] and domains.counts[variable] > 1 and not reached[variable]:
                    reached[variable] = 1
                    stack[height] = variable
                    height += 1
    for table in range(len(used)):
        start, stop = scope_of(tables, table)
        connected = False
        for variable in tables.scopes[start:stop]:
            connected |= reached[variable] == 1
        used[table] &= connected
    for variable in range(count):
        if not reached[variable]:
            domains.counts[variable] = 1


@helper
def _measure(tables: Tables, used: Flags, soft: Flags, domains: Domains) -> tuple[int, int]:
    """How many tables and cells are left, with a table for each piece of soft evidence."""
    kept = total = 0
    for table in range(len(used)):
        if used[table]:
            start, stop = scope_of(tables, table)
            cells = 1
            for variable in tables.scopes[start:stop]:
                cells *= domains.counts[variable]
            kept, total = kept + 1, total + cells
    for variable in range(len(soft)):
        if soft[variable]:
            kept, total = kept + 1, total + domains.counts[variable]
    return kept, total


@helper
def _cut_tables(tables: Tables, used: Flags, domains: Domains, left: Tables, origins: Ints) -> int:
    made = filled = 0
    for table in range(len(used)):
        if not used[table]:
            continue
        start, stop = scope_of(tables, table)
        scope = tables.scopes[start:stop]
        cell = first_cell(tables, table, domains, -1, 0)
        if start == stop:
            filled = _copy_cell(tables.values, cell, left.values, origins, filled)
        while start < stop and cell >= 0:
            last = scope[len(scope) - 1]  # Its states lie side by side.
            row = domains.states[domains.starts[last] : domains.starts[last] + domains.counts[last]]
            for state in row:
                filled = _copy_cell(
                    tables.values, cell + state - row[0], left.values, origins, filled
                )
            cell = next_cell(scope, domains, last, cell)
        made = _close_table(left, made, filled)
        for variable in scope:
            _extend_scope(left, made, variable)
    return made


@helper
def _copy_cell(values: Floats, cell: int, left: Floats, origins: Ints, filled: int) -> int:
    left[filled] = values[cell]
    if len(origins):
        origins[filled] = cell
    return filled + 1


@helper
def _add_likelihoods(
    soft: Flags, weights: Floats, in_logs: bool, domains: Domains, left: Tables, made: int
) -> None:
    filled = left.value_starts[made]
    for variable in range(len(soft)):
        if soft[variable]:
            first = domains.starts[variable]
            for state in domains.states[first : first + domains.counts[variable]]:
                weight = weights[first + state]
                left.values[filled] = np.log(weight) if in_logs else weight
                filled += 1
            made = _close_table(left, made, filled)
            _extend_scope(left, made, variable)


@helper
def _close_table(left: Tables, made: int, filled: int) -> int:
    left.value_starts[made + 1] = filled
    left.scope_starts[made + 1] = left.scope_starts[made]
    return made + 1


@helper
def _extend_scope(left: Tables, made: int, variable: int) -> None:
    if left.sizes[variable] > 1:
        left.scopes[left.scope_starts[made]] = variable
        left.scope_starts[made] += 1


@kernel
def _to_model_states(marginals: Floats, starts: Ints, counts: Ints, states: Ints) -> Floats:
    spread = np.zeros(len(marginals), np.float64)
    for variable in range(len(counts)):
        start, stop = starts[variable], starts[variable] + counts[variable]
        total = 0.0
        for slot in range(start, stop):
            total += marginals[slot]
        for slot in range(start, stop):
            spread[start + states[slot]] = marginals[slot] / total if counts[variable] > 1 else 1.0
    return spread
