"""The best assignment of a wide model, exactly: short cuts first, and elimination of what is left.

A minimum cut needs no table. Failing that, a search often proves its assignment, and otherwise its
bound rules out states, which can leave far less to eliminate.
"""

from __future__ import annotations

import numpy as np

from pgm.core.evidence import UNOBSERVED, Evidence
from pgm.inference.factor_graph import FactorGraph
from pgm.inference.search.best import default_work, search
from pgm.inference.search.gates import problem_of
from pgm.inference.search.subproblems import Subproblem
from pgm.inference.solver import Solver
from pgm.runtime.arrays import Flags, Ints
from pgm.runtime.errors import Advice, TooLarge

_SEARCH_INSTEAD = Advice("get a good assignment and a bound", "search_most_probable")
_WORK_PER_CELL = 0.25  # The search takes less time than the elimination that it may spare.


def best_of_wide(solver: Solver, evidence: Evidence, cells: float) -> tuple[Ints, float] | None:
    """The states of the model's own variables and their log weight, or None if none is possible.

    `cells` is the cost of plain elimination, as far as it is known.
    """
    graph = solver.graph
    try:
        if (problem := problem_of(graph, evidence)) is None:
            return None
        work = min(default_work(problem.tables), _WORK_PER_CELL * cells)
        found = search(problem, work, seed=0, only_to_prove=True)
    except TooLarge as refusal:  # Elimination may fit where a search does not.
        try:
            return _by_elimination(solver, evidence)
        except TooLarge as error:
            reasons = dict.fromkeys([refusal.reason, error.reason])
            advice = {str(each): each for each in (*refusal.advice, *error.advice)}
            raise TooLarge("; and ".join(reasons), *advice.values()) from None
    if found.upper_bound == -np.inf:
        return None
    if found.is_proved:
        return problem.to_parent(found.states)[: graph.own_count], found.log_weight
    try:
        return _by_elimination(solver, _narrowed(graph, evidence, problem, found.open_states))
    except TooLarge as error:
        raise TooLarge(error.reason, _SEARCH_INSTEAD, *error.advice) from None


def _narrowed(
    graph: FactorGraph, evidence: Evidence, problem: Subproblem, allowed: Flags
) -> Evidence:
    """The evidence, with a likelihood of zero for all but the problem's allowed states."""
    weights = np.zeros(graph.state_starts[-1])
    weights[(graph.state_starts[problem.variable_of] + problem.origins)[allowed]] = 1
    weights = weights[: graph.state_starts[graph.own_count]]
    if len(evidence.weights):
        weights *= evidence.weights
    return evidence._replace(weights=weights)


def _by_elimination(solver: Solver, evidence: Evidence) -> tuple[Ints, float] | None:
    states = evidence.states.copy()
    over = np.flatnonzero(evidence.states == UNOBSERVED)
    if (best := next(solver.best(over, evidence, 1), None)) is None:
        return None
    states[over], log_weight = best
    return states, log_weight
