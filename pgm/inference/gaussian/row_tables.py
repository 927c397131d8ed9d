"""The discrete variables of a mixed network, for many rows of evidence at once.

The row is taken as one more variable. Each continuous part then gives a table over the row and its
discrete parents, and a CPT is sliced at the states that every row observes. The engine for tables
does the rest: what is left over the row alone is each row's probability.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pgm.core.variable import Variable
from pgm.inference.elimination.planner import EliminationPlan, plan_elimination
from pgm.inference.elimination.run import Eliminated, eliminate, find_posteriors
from pgm.inference.factor_graph import FactorGraph, Structure
from pgm.inference.gaussian.equations import MixedGraph
from pgm.runtime.arrays import NONE, Flags, Floats, Ints, log_of, starts_of, totals

_BYTES_PER_CELL = 64
_BEYOND_FLOATS = 800  # No float holds exp of minus this.


class PartLikelihood(NamedTuple):
    """What one part says about its discrete parents. Both are shaped (row, joint state)."""

    log_densities: Floats
    point_masses: Floats


class Weighed(NamedTuple):
    """The tables with their numbers, and the log density of each row."""

    graph: FactorGraph | None
    """None if no discrete variable is unknown."""
    log_sums: Floats
    """For each row, the log of what the tables of `graph` sum to."""
    log_densities: Floats

    @property
    def possible(self) -> Floats:
        """For each row, 1 if it is possible and 0 if not."""
        return np.where(self.log_densities > -np.inf, 1.0, 0.0)


class RowTables:
    """The scopes of those tables: sliced CPTs, findings, the `scopes` asked for, and the row."""

    def __init__(
        self,
        graph: MixedGraph,
        values: Floats,
        relevant: Flags,
        unknown: Flags,
        scopes: Sequence[Ints],
        soft: dict[int, Floats],
    ) -> None:
        """`soft` has the soft evidence on some of the unknown variables."""
        self._graph, self._values, self._unknown, self._soft = graph, values, unknown, soft
        self._asked, self.row = scopes, len(unknown)
        self.free = (relevant & unknown & ~graph.is_continuous).nonzero()[0]
        """The discrete variables that are left to sum over."""
        self._cpts = [
            (table, graph.scopes.of(table))
            for table in relevant[graph.children].nonzero()[0].tolist()
        ]

    @cached_property
    def _findings(self) -> list[int]:
        """The free variables that have soft evidence, or that some rows observe."""
        is_seen = ~np.isnan(self._values[:, self.free]).all(axis=0)
        return sorted({*self.free[is_seen].tolist(), *self._soft})

    @cached_property
    def _structure(self) -> Structure:
        scopes = []
        for _, family in self._cpts:
            if len(own := family[self._unknown[family]].tolist()):
                scopes.append(own if len(own) == len(family) else [self.row, *own])
        scopes += [[self.row, variable] for variable in self._findings]
        scopes += [[self.row, *scope.tolist()] for scope in self._asked if len(scope)]
        scopes.append([self.row])
        sizes = np.ones(self.row + 1, np.int64)
        sizes[self.free] = self._graph.equations.sizes[self.free]
        sizes[self.row] = len(self._values)
        items = np.array([variable for scope in scopes for variable in scope], np.int64)
        return Structure(sizes, starts_of(map(len, scopes)), items)

    @cached_property
    def _by_row(self) -> EliminationPlan:
        return plan_elimination(self._structure, kept=np.array([self.row]))

    @cached_property
    def _over_all(self) -> EliminationPlan:
        return plan_elimination(self._structure)

    @property
    def memory(self) -> float:
        """About how many bytes the tables and their messages take."""
        cells: float = len(self._values) * len(self._cpts)
        if len(self.free):
            cells += self._by_row.costs.given + self._by_row.costs.total / 4
        return float(_BYTES_PER_CELL * cells)

    @cached_property
    def _origins(self) -> tuple[Ints, Ints]:
        """Which cells of the CPTs are used: by the sliced tables, and by each row as constants."""
        tables, rows = self._graph.tables.tables, len(self._values)
        sliced = [NONE]
        constants = [np.empty((0, rows), np.int64)]
        for table, family in self._cpts:
            start = tables.value_starts[table]
            stride = 1
            cells = np.zeros(1, np.int64)
            for variable in family[::-1].tolist():
                size = tables.sizes[variable]
                if self._unknown[variable]:
                    cells = np.add.outer(stride * np.arange(size), cells).ravel()
                else:
                    start = start + stride * self._values[:, variable].astype(np.int64)
                stride *= size
            if self._unknown[family].any():
                sliced.append(np.add.outer(start, cells).ravel())
            else:
                constants.append(start[None])
        return np.concatenate(sliced), np.concatenate(constants)

    @cached_property
    def _finding_logs(self) -> Floats:
        logs = [np.empty(0)]
        for variable in self._findings:
            states, size = self._values[:, variable, None], self._graph.equations.sizes[variable]
            allowed = np.isnan(states) | (states == np.arange(size))
            logs.append(log_of(allowed * self._soft.get(variable, 1.0)).ravel())
        return np.concatenate(logs)

    @cached_property
    def _blank(self) -> FactorGraph:
        variables = (*self._graph.tables.variables, Variable("row", len(self._values)))
        return FactorGraph.of_structure(variables, self._structure)

    def weigh(self, cpt_logs: Floats, likelihoods: Sequence[PartLikelihood]) -> Weighed:
        """Fill in the numbers. The likelihoods are those of the first of the asked scopes."""
        if not self._cpts and len(likelihoods) == 1:
            return Weighed(None, np.zeros(len(self._values)), likelihoods[0].log_densities[:, 0])
        sliced, constants = self._origins
        constant = cpt_logs[constants].sum(axis=0)
        if not len(self.free):
            constant += sum(own.log_densities[:, 0] for own in likelihoods)
            return Weighed(None, np.zeros(len(constant)), constant)
        logs = np.zeros(len(self._blank.tables.values))
        start = len(sliced) + len(self._finding_logs)
        logs[:start] = np.concatenate([cpt_logs[sliced], self._finding_logs])
        shortfalls = np.zeros(len(logs))
        for scope, (own, point_masses) in zip(self._asked, likelihoods, strict=False):
            if not len(scope):
                constant += own[:, 0]
                continue
            if point_masses.any():
                most = np.where(own > -np.inf, point_masses, 0).max(axis=1, keepdims=True)
                shortfalls[start : start + own.size] = (most - point_masses).ravel()
            tops = np.maximum.reduce(own.T)
            constant += tops
            tops[tops == -np.inf] = 0
            logs[start : start + own.size] = (own - tops[:, None]).ravel()
            start += own.size
        # A probability outweighs any density. So for each point mass that a component hits fewer
        # than the best, its log gets a penalty too large for all the other tables to make up.
        # Where only penalised components are possible, the penalties are added back to the sum.
        penalty = self._penalty(logs) if shortfalls.any() else 0.0
        graph = self._blank.with_logs(logs - penalty * shortfalls if penalty else logs)
        log_sums = np.full(len(constant), -np.inf)
        if done := _eliminated(self._by_row, graph):
            log_sums = (done.result if done.in_logs else log_of(done.result)) + done.log_scale
        if penalty:
            constant += penalty * np.rint(-np.nan_to_num(log_sums, neginf=0) / penalty)
        return Weighed(graph, log_sums, constant + log_sums)

    def _penalty(self, logs: Floats) -> float:
        sizes = np.abs(np.nan_to_num(logs, neginf=0))
        widest = np.maximum.reduceat(sizes, self._blank.tables.value_starts[:-1])
        return float(2 * (widest.sum() + np.log(self._structure.sizes).sum() + _BEYOND_FLOATS))

    def posteriors(self, weighed: Weighed, weights: Floats) -> tuple[list[Floats], Floats]:
        """Each asked scope's posterior, shaped (row, joint state), and the CPTs' expected counts.

        Each row's share is multiplied by its weight, which must be 0 if the row is impossible.
        """
        sliced, constants = self._origins
        count, rows = len(self._graph.tables.tables.values), len(weights)
        counts = totals(constants.ravel(), np.tile(weights, len(constants)), count)
        cells = np.zeros(0 if weighed.graph is None else len(weighed.graph.tables.values))
        if weighed.graph is not None and weights.any():
            logs = weighed.graph.log_tables.values.copy()
            logs[-rows:] = log_of(weights) - np.where(weights > 0, weighed.log_sums, 0)
            done = _eliminated(self._over_all, weighed.graph.with_logs(logs), keep_messages=True)
            assert done is not None
            found = find_posteriors(self._over_all, done, self._blank.state_starts, of_tables=True)
            cells = weights.sum() * found.tables
            counts += totals(sliced, cells[: len(sliced)], count)
        tables, start = [], len(sliced) + len(self._finding_logs)
        for scope in self._asked:
            size = rows * math.prod(self._graph.equations.sizes[scope].tolist()) * bool(len(scope))
            tables.append((cells[start : start + size] if size else weights).reshape(rows, -1))
            start += size
        return tables, counts


def _eliminated(
    plan: EliminationPlan, graph: FactorGraph, keep_messages: bool = False
) -> Eliminated | None:
    tables = graph.log_tables if graph.needs_logs else graph.tables
    return eliminate(plan, tables, graph.needs_logs, keep_messages)
