"""Which parts of a Markov network are fitted by likelihood, and which by pseudo-likelihood.

Parts that no scope connects are independent, so each gets the better method that it can afford.
The choice may change the time but not the assumptions. Likelihood needs values to be missing at
random, and pseudo-likelihood needs them to be missing completely at random. So a part with missing
values gets likelihood, or a refusal.
"""

from __future__ import annotations

import math
from itertools import compress

import numpy as np

from pgm.core.names import listed
from pgm.data.cases import Cases
from pgm.inference.elimination.planner import plan_elimination
from pgm.inference.log_tables import scopes_within
from pgm.markov.parts import Part, Scope, connected_groups, part_over
from pgm.markov.pseudo_likelihood import usable_rows
from pgm.runtime.errors import Advice, TooLarge
from pgm.runtime.memory import RAISE_THE_LIMIT
from pgm.runtime.settings import current_settings

MOST_EXACT_WORK = 3e7
"""The cells that one pass of inference may multiply, if exact likelihood is to be chosen."""

MOST_WORK_WITH_MISSING = 1e9
"""The same, where missing values leave no other choice."""

_BEYOND_HELP = 100 * MOST_WORK_WITH_MISSING


def by_likelihood(
    cases: Cases, scopes: list[Scope], tied_to: list[int], inputs: set[str]
) -> list[bool]:
    """For each scope, whether the automatic choice fits it by exact likelihood.

    Scopes with equal `tied_to` share a table, and so are of one part.
    """
    room = current_settings().memory_limit
    work, size = _exact_cost(whole := part_over(cases, scopes), inputs)
    if work <= MOST_EXACT_WORK and size <= room:
        return [True] * len(scopes)

    groups = connected_groups(
        (*scope, scopes[first][0]) for scope, first in zip(scopes, tied_to, strict=True)
    )
    group_of = {member: number for number, group in enumerate(groups) for member in group}
    own_scopes: list[list[Scope]] = [[] for _ in groups]
    for scope in scopes:
        own_scopes[group_of[scope[0]]].append(scope)
    incomplete = [_is_partly_observed(cases, group) for group in groups]
    exact = [False] * len(groups)
    for number in sorted(range(len(groups)), key=lambda number: not incomplete[number]):
        part = whole
        if len(groups) > 1:
            work, size = _exact_cost(part := part_over(cases, own_scopes[number]), inputs)
        most_work = MOST_WORK_WITH_MISSING if incomplete[number] else MOST_EXACT_WORK
        if work <= most_work and size <= room:
            exact[number], room = True, room - size
        elif incomplete[number]:
            raise _too_wide(part, size <= room, work <= most_work)
    return [exact[group_of[scope[0]]] for scope in scopes]


def _exact_cost(part: Part, inputs: set[str]) -> tuple[float, float]:
    """The work of one step, beyond what any method spends on the cells, and its bytes."""
    is_input = np.isin(part.cases.names, list(inputs))
    outputs = scopes_within(part.graph.tables, ~is_input)
    try:
        plan = plan_elimination(outputs, beyond_help=_BEYOND_HELP)
    except TooLarge:
        return math.inf, math.inf
    passes = len(part.cases) if is_input.any() else 1  # Each row's inputs have their own Z.
    return passes * (plan.costs.work - 10 * plan.costs.given), 2 * plan.memory(keep_messages=True)


def _is_partly_observed(cases: Cases, members: list[int]) -> bool:
    """Whether a row has only some of these variables. One with none adds to neither objective."""
    missing = sum(cases.codes[member] < 0 for member in members)
    return bool(np.any((missing > 0) & (missing < len(members))))


def _too_wide(part: Part, fits_in_memory: bool, is_quick: bool) -> TooLarge:
    graph, cases = part
    ways = []
    if all(len(usable_rows(graph, cases, [v])) for v in range(len(cases.variables))):
        ways.append(Advice("if they are, say so", method="pseudo-likelihood"))
    if fits_in_memory:
        ways.append(Advice("wait for exact likelihood", method="likelihood"))
    return TooLarge(
        "exact likelihood is too expensive for these scopes, and pseudo-likelihood is biased "
        f"unless the values of {listed(compress(cases.names, cases.has_missing))} are missing "
        "completely at random",
        *ways,
        RAISE_THE_LIMIT if is_quick else Advice("use fewer or smaller scopes"),
    )
