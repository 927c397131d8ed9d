"""A model with some of its states left out, and the exact solution of one that is narrow enough.

An assignment is an array with a state for every variable. Variables keep their numbers in every
subproblem, and one that is fixed has a single state and is in no table.
"""

from __future__ import annotations

from functools import cached_property

import numpy as np

from pgm.core.evidence import UNOBSERVED, Evidence
from pgm.core.potential import Operator
from pgm.inference.cheap_elimination import cheap_plan, eliminate_logs
from pgm.inference.connectivity import breadth_first
from pgm.inference.elimination.map_traceback import best_assignments
from pgm.inference.elimination.planner import Stage, plan_elimination
from pgm.inference.factor_graph import FactorGraph, Tables
from pgm.inference.log_tables import (
    by_table,
    in_logs,
    joined,
    picked,
    strides_of,
    tables_from,
)
from pgm.inference.preprocess.prune import KEEP_VARIABLES, reduce
from pgm.inference.sampling.conditionals import Conditionals
from pgm.runtime.arrays import NONE, Flags, Floats, Ints, starts_of

_ROUNDING = 1e-12  # of a sum of logs, as a share of the sum of their sizes


class Subproblem(FactorGraph):
    """Tables of log weights, with the way back to the states of the parent they were cut from."""

    def __init__(self, tables: Tables, origins: Ints | None = None) -> None:
        """`origins` has the parent's number for each state here. The default is the same number."""
        self.tables = self.log_tables = tables
        self.directed, self.needs_logs = False, True
        self.state_starts = starts_of(tables.sizes)
        self.variable_of = np.repeat(np.arange(len(tables.sizes)), tables.sizes)
        """For each state, when all states lie end to end, its variable."""
        self.positions = np.arange(len(self.variable_of)) - self.state_starts[self.variable_of]
        """For each state, its number within its variable."""
        self.origins = self.positions if origins is None else origins

    @cached_property
    def conditionals(self) -> Conditionals:
        """Each variable with the tables that it is in."""
        return Conditionals(
            self.tables, self._strides, np.arange(len(self.tables.sizes)), self.touching
        )

    @cached_property
    def _strides(self) -> Ints:
        return strides_of(self.tables)

    def cells_at(self, states: Ints) -> Ints:
        """For each table, where its cell for this assignment is among all the values."""
        tables = self.tables
        steps = np.append(0, self._strides * states[tables.scopes]).cumsum()
        return tables.value_starts[:-1] + np.diff(steps[tables.scope_starts])

    def log_weight(self, states: Ints) -> float:
        """The log weight of one assignment."""
        return float(self.tables.values[self.cells_at(states)].sum())

    def rounding(self, log_weight: float) -> float:
        """How far from this log weight another may be, and still differ by rounding alone."""
        return _ROUNDING * (self._size_of_terms + (abs(log_weight) if log_weight > -np.inf else 0))

    @cached_property
    def _size_of_terms(self) -> float:
        tops = by_table(self.tables, np.maximum, self.tables.values)
        return len(self.tables.sizes) + float(np.abs(tops[tops > -np.inf]).sum())

    def with_values(self, values: Floats) -> Subproblem:
        """The same states and scopes, with other log weights."""
        return Subproblem(self.tables._replace(values=values), self.origins)

    def outward(self, roots: Ints) -> Ints:
        """The free variables, breadth first from the first of `roots` in each connected part."""
        return breadth_first(self.tables, roots[self.tables.sizes[roots] > 1], self.touching)

    def marked(self, *assignments: Ints) -> Flags:
        """For each state, whether any of the assignments has it."""
        marks = np.zeros(len(self.origins), np.bool_)
        for states in assignments:
            marks[self.state_starts[:-1] + states] = True
        return marks

    def to_parent(self, states: Ints) -> Ints:
        """An assignment, in the parent's states."""
        return self.origins.take(self.state_starts[:-1] + states)

    def from_parent(self, states: Ints) -> Ints:
        """An assignment of the parent, all of whose states are still here."""
        return self.positions.compress(self.origins == states[self.variable_of])

    def restricted(self, allowed: Flags) -> Subproblem | None:
        """A child with only the allowed states, or None if that is seen to leave no weight."""
        counts = np.add.reduceat(allowed, self.state_starts[:-1], dtype=np.int64)
        is_fixed = counts[self.variable_of] == 1
        states = np.full(len(counts), UNOBSERVED)
        chosen = np.flatnonzero(allowed & is_fixed)
        states[self.variable_of[chosen]] = self.positions[chosen]
        weights = (allowed | is_fixed).astype(np.float64)
        return conditioned(self, Evidence(states, weights))

    def adopted(self, child: Subproblem) -> Subproblem:
        """A child of this problem, as a child of this one's parent."""
        origins = self.origins[self.state_starts[child.variable_of] + child.origins]
        return Subproblem(child.tables, origins)


def conditioned(
    graph: FactorGraph, evidence: Evidence, keep: int = KEEP_VARIABLES
) -> Subproblem | None:
    """What the evidence leaves of a model, or None if it is seen to be impossible."""
    reduced = reduce(graph, evidence, NONE, keep)
    if reduced is None:
        return None
    left = Subproblem(_with_one_constant(in_logs(reduced)))
    left.origins = reduced.states[reduced.state_starts[left.variable_of] + left.positions]
    return left


def _with_one_constant(tables: Tables) -> Tables:
    is_constant = np.diff(tables.scope_starts) == 0
    if np.count_nonzero(is_constant) < 2:
        return tables
    total = tables.values[tables.value_starts[:-1][is_constant]].sum(keepdims=True)
    return joined(picked(tables, ~is_constant), tables_from(tables.sizes, [[]], [total]))


def pass_work(tables: Tables) -> float:
    """Roughly the nanoseconds of one pass of a search over these tables."""
    return 3.0 * len(tables.values) + 50 * len(tables.scopes)


def cheap_order(tables: Tables, most_cells: float, room: float) -> Ints | None:
    """The order of a `cheap_plan`, if there is one."""
    plan = cheap_plan(tables.structure, most_cells, room)
    return None if plan is None else plan.buckets.variables[:-1]


def maximise(tables: Tables, order: Ints) -> tuple[Ints | None, float]:
    """The best assignment, or None if none has weight, and the work that this order took."""
    plan = plan_elimination(tables.structure, later=[Stage(order, Operator.MAX)], order=order)
    done = eliminate_logs(plan, tables)
    best = None if done is None else next(best_assignments(done, plan.operators, 1))[0]
    return best, plan.costs.work
