"""The best strategy when a decision knows only its parents: a limited-memory influence diagram.

If no decisions rely on each other in a circle, the diagram is *soluble*: take a decision that
relies only on solved ones, let the others act at random, and its best reply is final.

Decisions that do rely on each other have to be searched together, since each may be the best reply
to the rest while another combination is better. Filling in a row of a policy is itself a decision,
taken beforehand. With one such decision for each row, the group has perfect recall, and
elimination tries every combination. One member needs no rows, as it can reply to the others, and
what all members know splits the search into independent parts.
"""

import math
from collections.abc import Mapping, Sequence
from functools import reduce
from operator import and_

import numpy as np

from pgm.core.names import listed
from pgm.decision.elimination import solve_with_recall
from pgm.decision.problem import (
    FIRST_OPTION,
    Mask,
    Problem,
    Rule,
    Table,
    at_random,
    following,
    mask_of,
    members_of,
    one_hot,
    remembering,
    table_over,
    with_cpts,
)
from pgm.decision.relevance import (
    ancestors,
    reachable,
    relevance_graph,
    requisite,
    union_of,
    utilities_after,
)
from pgm.runtime.arrays import Array
from pgm.runtime.errors import Advice, TooLarge
from pgm.runtime.memory import require_memory
from pgm.runtime.progress import Progress

SEARCH = Advice("look for a good strategy, whose value is a lower bound,", "search_strategy")

_MOST_POLICY_BITS = 48  # No memory holds a table for each of more policies than this.


def groups_of(relies_on: Mapping[int, Mask]) -> list[list[int]]:
    """The decisions that rely on each other. Each group comes after all that it relies on."""
    groups: dict[Mask, list[int]] = {}
    for decision in relies_on:
        groups.setdefault(reachable(relies_on, 1 << decision), []).append(decision)
    return [groups[reached] for reached in sorted(groups, key=int.bit_count)]


def as_with_recall(problem: Problem) -> Problem | None:
    """The problem with its requisite arcs alone, if recall would add none to those."""
    reduced = requisite(remembering(problem), recall=True)
    for decision in problem.decisions:
        if reduced.parents[decision] & ~problem.parents[decision]:
            return None
    return reduced


def solve_limited(problem: Problem, names: Sequence[str]) -> dict[int, Rule]:
    """The best policy of each decision. `names` are the variables', for messages."""
    rules = {d: FIRST_OPTION for d in problem.decisions if problem.sizes[d] == 1}
    problem = requisite(at_random(problem, rules), recall=False)
    relies_on = relevance_graph(problem)
    groups = groups_of(relies_on)
    with Progress("Solving", len(groups)) as progress:
        for group in groups:
            relevant = union_of(relies_on, mask_of(group)) & ~mask_of(group)
            solved = {decision: rules[decision] for decision in members_of(relevant)}
            rules |= _solve_group(_facing(problem, group, solved), names)
            progress.advance()
    return rules


def _facing(problem: Problem, group: list[int], solved: Mapping[int, Rule]) -> Problem:
    """What a group faces: the policies that it relies on, and other decisions taken at random."""
    part = problem._replace(utilities=utilities_after(problem, mask_of(group)))
    part = following(part, solved)
    return at_random(part, set(part.decisions).difference(group))


def _solve_group(problem: Problem, names: Sequence[str]) -> dict[int, Rule]:
    if len(group := problem.decisions) == 1:
        return solve_with_recall(problem).rules()
    try:
        return _search_group(problem)
    except TooLarge as error:
        raise TooLarge(
            f"the best policies of {listed(names[d] for d in group)} depend on each other, and "
            f"there are too many combinations to try: {error.reason}",
            *error.advice,
        ) from None


def _search_group(problem: Problem) -> dict[int, Rule]:
    """Try all policies of all decisions but the one that has most, which replies to them."""
    group = problem.decisions
    sizes = list(problem.sizes)
    common = reduce(and_, (problem.parents[decision] for decision in group))
    private = {decision: members_of(problem.parents[decision] & ~common) for decision in group}
    row_count = {d: math.prod(sizes[variable] for variable in private[d]) for d in group}
    replying = max(group, key=lambda d: row_count[d] * (sizes[d] - 1).bit_length())

    rows_of, cpts = {}, {}
    for decision in group:
        if decision != replying:
            _require_policies(sizes[decision], row_count[decision])
            rows_of[decision] = range(len(sizes), len(sizes) + row_count[decision])
            sizes += [sizes[decision]] * row_count[decision]
            cpts[decision] = _looking_up(decision, private[decision], rows_of[decision], sizes)

    rows = range(len(problem.sizes), len(sizes))
    early = ancestors(problem.parents, common)
    parents = {v: own for v, own in problem.parents.items() if early >> v & 1}
    parents |= {row: common | mask_of(range(rows.start, row)) for row in rows}
    parents |= problem.parents
    parents[replying] |= mask_of(rows)
    expanded = with_cpts(problem._replace(sizes=sizes, parents=parents), cpts)
    found = solve_with_recall(expanded, [SEARCH]).rules()

    shared = members_of(common)
    chosen = dict[int, Rule]()
    for row in rows:
        chosen[row] = _substituted(found[row], chosen, shared, sizes)
    rules = {
        decision: _assembled([chosen[row] for row in own], private[decision], sizes)
        for decision, own in rows_of.items()
    }
    known = members_of(problem.parents[replying])
    return rules | {replying: _substituted(found[replying], chosen, known, sizes)}


def _require_policies(options: int, rows: int) -> None:
    if rows > _MOST_POLICY_BITS / math.log2(max(options, 2)):
        raise TooLarge(f"one has {options} options in each of {rows:,} situations", SEARCH)
    require_memory(32 * options**rows * rows * options, "listing their policies", SEARCH)


def _looking_up(decision: int, known: list[int], rows: range, sizes: Sequence[int]) -> Table:
    """The CPT of a decision that takes the option in the row for what it knows."""
    policies = np.indices([sizes[row] for row in rows], np.int32)
    scope = (*known, *rows, decision)
    values = one_hot(policies.ravel(), sizes[decision])
    return table_over(scope, values.reshape([sizes[variable] for variable in scope]))


def _substituted(
    rule: Rule, chosen: Mapping[int, Rule], scope: list[int], sizes: Sequence[int]
) -> Rule:
    """A rule as a function of `scope`, in which the chosen variables follow their own rules."""
    shape = [sizes[variable] for variable in scope]
    require_memory(16 * math.prod(shape), "the table of a policy", SEARCH)
    states: dict[int, Array] = dict(zip(scope, np.indices(shape, sparse=True), strict=True))
    for variable in chosen.keys() & rule.scope:
        own = chosen[variable]
        states[variable] = np.maximum(own.choices[tuple(states[v] for v in own.scope)], 0)
    choices = rule.choices[tuple(states[variable] for variable in rule.scope)]
    return Rule(tuple(scope), np.broadcast_to(choices, shape))


def _assembled(rows: list[Rule], known: list[int], sizes: Sequence[int]) -> Rule:
    """A policy from its rows, each of which is a function of what the whole group knows."""
    scope = [*known, *rows[0].scope]
    choices = np.stack([row.choices for row in rows]).reshape([sizes[v] for v in scope])
    return Rule(tuple(sorted(scope)), choices.transpose(np.argsort(scope)))
