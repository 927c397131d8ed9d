"""The solver for any product of tables: each answer comes from the engine that costs less.

Elimination plans afresh for each query and so gains from its evidence. The junction tree plans once
and then has almost no overhead, so it is built when a model has been asked enough to repay that.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from pgm.core.evidence import Evidence
from pgm.core.names import listed
from pgm.core.potential import Operator
from pgm.inference.elimination.planner import OBSERVE_MORE, EliminationPlan, Stage, plan_elimination
from pgm.inference.elimination.run import eliminate
from pgm.inference.elimination.summing import Sum, Summed, sum_out
from pgm.inference.factor_graph import FactorGraph
from pgm.inference.junction_tree.engine import TreeEngine, any_tree, quick_tree
from pgm.inference.junction_tree.propagate import EVERY_VARIABLE, WEIGHT_ONLY
from pgm.inference.preprocess.prune import (
    KEEP_ORIGINS,
    KEEP_RATIOS,
    KEEP_VARIABLES,
    KEEP_WEIGHTS,
    Reduced,
    reduce,
)
from pgm.inference.solver import Engine, Posterior
from pgm.runtime.arrays import NONE, SMALLEST, Floats, Ints, log_of, log_sum_exp
from pgm.runtime.errors import Advice, InvalidInput
from pgm.runtime.settings import current_settings

if TYPE_CHECKING:
    from pgm.data.cases import Codes
    from pgm.inference.sampling.ais import AnnealingPath
    from pgm.inference.sampling.transition import Transition

MEMORY_FOR_A_TREE = 2**27
"""Under a lower limit, the solver builds no junction tree unless it is told to."""

_QUERIES_BEFORE_A_TREE = 10  # Building a small tree takes about as long as so many eliminations.
_QUERIES_BEFORE_A_LARGE_TREE = 1000
_MOST_CELLS, _MOST_CELLS_OF_A_LARGE_TREE = 4e5, 6e6
_BYTES_PER_RESULT_CELL = 26

_FOR_A_WEIGHT = (
    OBSERVE_MORE,
    Advice("estimate it", "estimate_log_partition"),
    Advice("bound it", "bound_log_partition"),
)
_FOR_POSTERIORS = OBSERVE_MORE, Advice("estimate the marginals", "gibbs", sweeps=...)


class TableSolver:
    """A `Solver` that works on the factor graph alone. The protocol describes its methods."""

    def __init__(self, graph: FactorGraph) -> None:
        self.graph = graph
        self._queries = 0

    def engine_for_next_query(self) -> Engine:
        self._queries += 1
        if self._queries == _QUERIES_BEFORE_A_LARGE_TREE and _has_room(_MOST_CELLS_OF_A_LARGE_TREE):
            self._quick_tree = self._quick_tree or quick_tree(
                self.graph, _MOST_CELLS_OF_A_LARGE_TREE
            )
        return "auto" if self._queries > _QUERIES_BEFORE_A_TREE else "elimination"

    def log_weight(self, evidence: Evidence, engine: Engine = "auto") -> float | None:
        if answer := self._ask_tree(evidence, WEIGHT_ONLY, engine):
            return answer[0]
        if (reduced := reduce(self.graph, evidence, NONE, KEEP_WEIGHTS)) is None:
            return None
        done = sum_out(Sum(reduced.tables, reduced.in_logs, _FOR_A_WEIGHT))
        return None if done is None else done.log_scale

    def posterior(
        self,
        targets: list[int],
        evidence: Evidence,
        engine: Engine = "auto",
        order: Ints | None = None,
    ) -> Posterior | None:
        is_simple = len(targets) == 1 and order is None
        if is_simple and (answer := self._ask_tree(evidence, targets[0], engine)):
            return Posterior(answer[1], False)
        kept = np.array(targets, np.int64)
        reduced = reduce(self.graph, evidence, kept, KEEP_RATIOS if targets else KEEP_WEIGHTS)
        if reduced is None:
            return None
        if order is not None:
            order = self._completed(order, kept, reduced)
        shape = [len(self.graph.variables[target].states) for target in targets]
        copies = _BYTES_PER_RESULT_CELL * math.prod(shape)
        wanted = Sum(reduced.tables, reduced.in_logs, _FOR_POSTERIORS, kept, beside=copies)
        if (done := sum_out(wanted, order)) is None:
            return None
        cells, in_logs = _normalised(done.result, done.in_logs)
        if len(cells) < math.prod(shape):
            states = [reduced.states_of(target) for target in targets]
            full = np.full(shape, -np.inf if in_logs else 0.0)
            full[np.ix_(*states)] = cells.reshape([len(left) for left in states])
            cells = full.ravel()
        return Posterior(cells, in_logs)

    def plan(
        self, targets: list[int], evidence: Evidence, order: Ints | None = None, prune: bool = True
    ) -> tuple[Reduced, EliminationPlan] | None:
        """How elimination finds the targets' distribution, or with none the evidence's weight."""
        kept = np.array(targets, np.int64)
        if prune:
            reduced = reduce(self.graph, evidence, kept, KEEP_RATIOS if targets else KEEP_WEIGHTS)
        else:
            reduced = reduce(self.graph, evidence, kept, KEEP_VARIABLES, follow_zeros=False)
        if reduced is None:
            return None
        if order is not None:
            order = self._completed(order, kept, reduced)
        advice = _FOR_POSTERIORS if targets else _FOR_A_WEIGHT
        return reduced, plan_elimination(reduced.tables.structure, kept, order=order, advice=advice)

    def marginals(self, evidence: Evidence, engine: Engine = "auto") -> Floats | None:
        if answer := self._ask_tree(evidence, EVERY_VARIABLE, engine):
            return answer[1]
        if (found := self._both_passes(evidence, of_tables=False)) is None:
            return None
        reduced, done = found
        return reduced.to_model_states(done.marginals)

    def table_posteriors(self, evidence: Evidence) -> tuple[float, Floats] | None:
        """The log weight, and the posterior of each table's cells: ∂ log weight / ∂ log cell."""
        if (found := self._both_passes(evidence, of_tables=True)) is None:
            return None
        reduced, done = found
        cells = np.zeros(len(self.graph.tables.values))
        cells[reduced.origins] = done.tables[: len(reduced.origins)]
        return done.log_scale, cells

    def _both_passes(self, evidence: Evidence, of_tables: bool) -> tuple[Reduced, Summed] | None:
        reduced = reduce(self.graph, evidence, NONE, KEEP_ORIGINS if of_tables else KEEP_VARIABLES)
        if reduced is None:
            return None
        wanted = Sum(
            reduced.tables,
            reduced.in_logs,
            _FOR_POSTERIORS,
            state_starts=reduced.state_starts,
            of_tables=of_tables,
            beside=24 * len(self.graph.tables.values) * of_tables,
        )
        done = sum_out(wanted)
        return None if done is None else (reduced, done)

    def best(self, over: Ints, evidence: Evidence, count: int) -> Iterator[tuple[Ints, float]]:
        from pgm.inference.elimination.map_traceback import best_assignments

        reduced = reduce(self.graph, evidence, over, KEEP_WEIGHTS)
        if reduced is None:
            return
        plan = plan_elimination(reduced.tables.structure, later=[Stage(over, Operator.MAX)])
        if done := eliminate(plan, reduced.tables, reduced.in_logs, keep_messages=True):
            for states, log_weight in best_assignments(done, plan.operators, count):
                yield reduced.states[reduced.state_starts[over] + states[over]], log_weight

    def draw(self, evidence: Evidence, count: int, seed: int) -> Codes:
        from pgm.inference.sampling.ancestral import draw_rows
        from pgm.inference.sampling.collapse import for_exact_draws

        target = for_exact_draws(self.graph, evidence)
        return draw_rows(target.rest, target.numbering, count, seed)[0]

    def transition(self, evidence: Evidence) -> Transition[Any]:
        from pgm.inference.sampling.gibbs import table_transition

        return table_transition(self.graph, evidence)

    def annealing_path(self, evidence: Evidence) -> AnnealingPath[Any]:
        from pgm.inference.sampling.ais_path import TablePath
        from pgm.inference.sampling.collapse import for_chains, zeros_of

        target = for_chains(self.graph, evidence)
        zeros_of(target)  # Annealing cannot tell impossible evidence from rare.
        return TablePath(target.explored, target.log_scale)

    @cached_property
    def _tree(self) -> TreeEngine | None:
        return self._tree_for_auto() or any_tree(self.graph)

    @cached_property
    def _quick_tree(self) -> TreeEngine | None:
        return quick_tree(self.graph, _MOST_CELLS)

    def _tree_for_auto(self) -> TreeEngine | None:
        return self._quick_tree if _has_room(_MOST_CELLS) else None

    def _ask_tree(
        self, evidence: Evidence, wanted: int, engine: Engine
    ) -> tuple[float, Floats] | None:
        """The junction tree's answer, if it is the engine to use and can be trusted here."""
        if engine == "elimination":
            return None
        tree = self._tree_for_auto() if engine == "auto" else self._tree
        return None if tree is None else tree.ask(evidence, wanted)

    def _completed(self, order: Ints, kept: Ints, reduced: Reduced) -> Ints:
        """The user's order, checked, with any auxiliary variables after it."""
        names, own = self.graph.names, self.graph.own_count
        if len(asked := np.intersect1d(order, kept)):
            raise InvalidInput(f"{names[asked[0]]} is asked about, so it cannot be in the order")
        needed = np.flatnonzero(reduced.tables.sizes[:own] > 1)
        if len(missing := np.setdiff1d(needed, np.append(order, kept))):
            raise InvalidInput(f"the order must also hold {listed(names[v] for v in missing)}")
        return np.append(order, np.arange(own, len(names)))


def _has_room(tree_cells: float) -> bool:
    return current_settings().memory_limit >= MEMORY_FOR_A_TREE * tree_cells / _MOST_CELLS


def _normalised(cells: Floats, in_logs: bool) -> Posterior:
    """Weights scaled to sum to one: as logs if they were, or if a possible cell would underflow."""
    if not in_logs:
        probabilities = cells / np.add.reduce(cells)
        if np.count_nonzero(probabilities >= SMALLEST) == np.count_nonzero(cells):
            return Posterior(probabilities, False)
        cells = log_of(cells)
    return Posterior(cells - log_sum_exp(cells), True)
