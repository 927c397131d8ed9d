"""Solving a diagram with perfect recall, by eliminating its variables from the future to the past.

A decision can be maximised once everything that it does not know has been averaged out. Books take
that to mean all such variables. It is enough to take those that share a table with the decision,
directly or through each other, and leaving the rest for later often keeps the tables smaller.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pgm.core.potential import Operator
from pgm.decision import pairs
from pgm.decision.problem import (
    FIRST_OPTION,
    IMPOSSIBLE,
    Problem,
    Rule,
    Table,
    mask_of,
    members_of,
)
from pgm.decision.relevance import reachable, requisite, without_barren
from pgm.inference.elimination.bucket_tree import message_of
from pgm.inference.elimination.planner import EliminationPlan, Stage, plan_elimination
from pgm.inference.factor_graph import Structure
from pgm.runtime.arrays import NONE, Array, Floats, log_of
from pgm.runtime.errors import Advice
from pgm.runtime.kernel import SLICE_WORK
from pgm.runtime.memory import format_count, require_memory
from pgm.runtime.progress import Progress
from pgm.runtime.settings import current_settings

KNOW_MORE = Advice("give more of the variables as evidence")


class Solved(NamedTuple):
    """A finished elimination."""

    expected_utility: float
    """NaN if the evidence is impossible."""
    problem: Problem
    """The problem, with only the requisite arcs into its decisions."""
    plan: EliminationPlan
    choices: Array

    def rules(self) -> dict[int, Rule]:
        """The policy of each decision."""
        buckets, start = self.plan.buckets, 0
        rules = dict.fromkeys(self.problem.decisions, FIRST_OPTION)
        for bucket in buckets.sequence[self.plan.operators[buckets.sequence] == Operator.MAX]:
            message = message_of(buckets, bucket)
            decision = int(buckets.variables[bucket])
            scope = buckets.scopes[slice(*buckets.scope_starts[message : message + 2])]
            stop = start + int(buckets.cells[bucket])
            choices = self.choices[start:stop].reshape(buckets.sizes[scope])
            rules[decision] = _over(scope.tolist(), choices, self.problem.parents[decision])
            start = stop
        return rules


def solve_with_recall(problem: Problem, advice: Sequence[Advice] = (KNOW_MORE,)) -> Solved:
    """The best strategy, if each decision knows the earlier ones and all that they knew."""
    return solve_reduced(requisite(problem, recall=True), advice)


def solve_reduced(problem: Problem, advice: Sequence[Advice] = (KNOW_MORE,)) -> Solved:
    """As `solve_with_recall`, once the arcs that are not requisite have gone."""
    needed = without_barren(problem)
    tables = tables_of(needed)
    plan = plan_elimination(
        structure_of(needed, tables), later=_stages(needed, tables), advice=advice
    )
    utilities, choices = _eliminate(plan, tables, len(tables) - len(needed.utilities))
    return Solved(float(utilities[0]), problem, plan, choices)


def expected_utilities(problem: Problem, given: Sequence[int] = ()) -> Floats:
    """With no decision left, the expected utility in each joint state; NaN where impossible."""
    needed = without_barren(problem, mask_of(given))
    tables = tables_of(needed)
    kept = np.array(given, np.int64) if given else NONE
    plan = plan_elimination(structure_of(needed, tables), kept, advice=[KNOW_MORE])
    utilities, _ = _eliminate(plan, tables, len(tables) - len(needed.utilities))
    return utilities.reshape([problem.sizes[variable] for variable in given]).copy()


def tables_of(problem: Problem) -> list[Table]:
    """The probabilities, then the utilities."""
    return [*problem.cpts.values(), *problem.findings, *problem.utilities]


def structure_of(problem: Problem, tables: Sequence[Table]) -> Structure:
    """What the planner needs. It passes over a variable that has one state and is in no table."""
    sizes = [1] * len(problem.sizes)
    scope_starts = [0]
    scopes = list[int]()
    for variable in problem.parents:
        sizes[variable] = problem.sizes[variable]
    for table in tables:
        scopes += table.scope
        scope_starts.append(len(scopes))
    return Structure(
        np.array(sizes, np.int64), np.array(scope_starts, np.int64), np.array(scopes, np.int64)
    )


def _stages(problem: Problem, tables: Sequence[Table]) -> list[Stage]:
    """The stages after the first, which takes the chance variables that these leave out."""
    known_to, known = {}, 0
    for decision in problem.decisions:
        known_to[decision] = known = known | problem.parents[decision]
        known |= 1 << decision
    neighbours = [0] * len(problem.sizes)
    for scope, members, _ in tables:
        for variable in scope:
            neighbours[variable] |= members
    stages = list[Stage]()
    left = mask_of(problem.parents)
    for decision, known in reversed(known_to.items()):
        reached = reachable(neighbours, 1 << decision, left & ~known)
        unknown = reached & left & ~known
        left ^= unknown
        for variable in members_of(reached & known):  # The message will join these.
            neighbours[variable] |= reached & known
        if stages and (chance := unknown ^ 1 << decision):
            stages.append(Stage(np.array(members_of(chance), np.int64), Operator.SUM))
        stages.append(Stage(np.array([decision], np.int64), Operator.MAX))
    if stages and left:
        stages.append(Stage(np.array(members_of(left), np.int64), Operator.SUM))
    return stages


def _eliminate(
    plan: EliminationPlan, tables: Sequence[Table], probability_tables: int
) -> tuple[Floats, Array]:
    """The flat table of the result's utilities, and the policies end to end."""
    buckets, costs = plan.buckets, plan.costs
    choice_count = float(buckets.cells.dot(plan.operators))
    size = plan.memory(keep_messages=False) + 8 * costs.stack + 4 * choice_count
    if size > current_settings().memory_limit:
        what = f"solving the diagram, whose largest table has {format_count(costs.largest)} cells,"
        require_memory(size, what, *plan.advice)

    value_starts, values = [0], [np.empty(0)]
    for table in tables:
        values.append(table.values)
        value_starts.append(value_starts[-1] + table.values.size)
    given, stack = value_starts[-1], int(costs.stack)
    run = pairs.Run(
        np.empty(given + 2 * stack),
        np.array(value_starts, np.int64),
        probability_tables,
        np.zeros(len(buckets.bucket_of)),
        np.empty(int(choice_count), np.int32),
        np.zeros(3, np.int64),
    )
    np.concatenate(values, axis=None, out=run.arena[:given])
    if _drive(plan, run, in_logs=False) == pairs.OUT_OF_RANGE:
        probabilities = run.arena[: value_starts[probability_tables]]
        probabilities[:], run.cursor[:] = log_of(probabilities), 0
        _drive(plan, run, in_logs=True)
    start = given + stack + int(buckets.stack_starts[-1])
    return run.arena[start : start + int(buckets.cells[-1])], run.choices


def _drive(plan: EliminationPlan, run: pairs.Run, in_logs: bool) -> int:
    """Call the kernel in slices, so that Ctrl-C is heard and progress shown."""
    forward = pairs.forward.sized(3 * plan.costs.work + 100 * len(plan.buckets.bucket_of))
    status = forward(plan.buckets, plan.operators, run, in_logs, SLICE_WORK)
    if status == pairs.PAUSED:
        with Progress("Solving", math.ceil(2 * plan.costs.work / SLICE_WORK)) as progress:
            while status == pairs.PAUSED:
                progress.advance()
                status = forward(plan.buckets, plan.operators, run, in_logs, SLICE_WORK)
    return status


def _over(scope: list[int], choices: Array, requisite: int) -> Rule:
    """A bucket's choices without what is not requisite: any situation that can arise serves."""
    idle = tuple(axis for axis, variable in enumerate(scope) if not requisite >> variable & 1)
    kept = [variable for variable in scope if requisite >> variable & 1]
    if idle:
        choices = np.asarray(choices.max(idle, initial=IMPOSSIBLE))
    return Rule(tuple(sorted(kept)), choices.transpose(np.argsort(kept)))
