"""Trees: the best graphs in which each variable has one parent, or one besides a class.

A tree's log-likelihood is a constant plus the mutual information along its edges, so the best is
a maximum spanning tree (Chow and Liu, 1968). Tree-augmented naive Bayes (TAN) makes the class a
parent of every feature, and joins the features by their information given the class (Friedman,
Geiger and Goldszmidt, 1997). Each pair is counted on the rows that observe it. Few rows overstate
the information, so a pair with missing values gives up what that could have added.
"""

import numpy as np

from pgm.bayesnet.structure.constraints import Arrows, Constraints, require_room
from pgm.bayesnet.structure.g_squared import (
    run_tests,
    scopes_with,
    workspace_for,
    workspace_memory,
)
from pgm.data.cases import Cases
from pgm.runtime.arrays import Floats
from pgm.runtime.errors import Advice, InvalidInput

_DIGITS = 12  # of the information, so that rounding never breaks a tie
_BYTES_PER_PAIR = 48


def best_tree(
    cases: Cases, constraints: Constraints, root: int | None, target: int | None
) -> Arrows:
    """The Chow-Liu tree, or TAN if there is a target. Constraints may make the tree a forest."""
    require_room(cases, workspace_memory(cases, p_values=False), _BYTES_PER_PAIR, "learning a tree")
    allowed = constraints.allowed.copy()
    required = constraints.required.copy()
    arrows = np.zeros_like(allowed)
    given = [] if target is None else [target]
    room = np.full(len(allowed), constraints.most_parents)
    if target is not None:
        arrows[:, target] = allowed[:, target] & (room > required.sum(1) - required[:, target])
        allowed[:, target] = required[:, target] = False
        room -= arrows[:, target]
    room = np.minimum(room, 1)
    room[given] = 0
    allowed[room == 0] = False
    if root is not None:
        room[root] = 0
    for child in np.flatnonzero(required.sum(axis=1) > room):
        raise InvalidInput(
            f"the required parents of {cases.names[child]} do not fit a tree, where the root and "
            "the target have no parent and other variables have one",
            Advice("leave out the root and target, and learn any DAG", method="search"),
        )

    information = _information(cases, allowed | allowed.T, given)
    weights = np.where(allowed, (information + information.T).round(_DIGITS), -np.inf)
    if required.any() or (allowed != allowed.T).any():
        weights[room == 0] = -np.inf
        return arrows | _best_branching(weights, required)
    return arrows | _spanning_forest(weights, root or 0)


def _information(cases: Cases, pairs: Arrows, given: list[int]) -> Floats:
    """The mutual information of each marked pair, above the diagonal."""
    workspace = workspace_for(cases, p_values=False)
    information = np.zeros(pairs.shape)
    total = cases.total_weight
    one_case = min(total / len(cases), 1)  # the weight of one, if the weights are only shares
    for a, marked in enumerate(np.triu(pairs)):
        others = np.flatnonzero(marked)
        tests = run_tests(workspace, scopes_with(a, others, given))
        noise = one_case * (tests.freedom + 3 * np.sqrt(2 * tests.freedom))  # high for a χ²
        gain = np.maximum(tests.statistic - noise * (1 - tests.cases / total), 0)
        information[a, others] = gain / np.where(tests.cases > 0, 2 * tests.cases, 1)
    return information


def _spanning_forest(weights: Floats, root: int) -> Arrows:
    """Prim's algorithm, with the edges pointing away from where it starts."""
    arrows = np.zeros(weights.shape, np.bool_)
    outside = np.ones(len(weights), np.bool_)
    best = np.full(len(weights), -np.inf)
    nearest = np.zeros(len(weights), np.int64)
    node = root
    for _ in range(len(weights) - 1):
        outside[node] = False
        closer = weights[node] > best
        best[closer], nearest[closer] = weights[node, closer], node
        node = int(np.flatnonzero(outside)[best[outside].argmax()])
        arrows[node, nearest[node]] = best[node] > -np.inf
    return arrows


def _best_branching(weights: Floats, required: Arrows) -> Arrows:
    """The best forest of edges that may point only one way, under a root that is then dropped."""
    # One more edge outweighs any choice among edges.
    bonus = 1 + len(weights) * weights.max(initial=0)
    rooted = np.pad(weights, (0, 1))
    rooted[:-1, :-1] += bonus
    rooted[:-1, :-1][required] += 2 * len(weights) * bonus
    return _best_arborescence(rooted)[:-1, :-1]


def _best_arborescence(weights: Floats) -> Arrows:
    """Edmonds's algorithm, with the last node as the root. It overwrites `weights`.

    Each group of nodes picks its best edge from outside, and groups that form a cycle are merged.
    Then the picks are read from last to first, and each stands unless its group has been entered.
    """
    nodes = np.arange(len(weights))
    # the edge behind each entry of `weights`
    edges = np.arange(weights.size).reshape(weights.shape)
    group = nodes.copy()
    source = np.full(len(nodes), -1)
    waiting, picks = nodes[:-1].tolist(), []
    while waiting:
        cycle = [head := waiting.pop()]
        source[head] = weights[head].argmax()
        picks.append((edges[head, source[head]], group == head))
        weights[head] -= weights[head, source[head]]
        while source[cycle[-1]] >= 0 and (previous := group[source[cycle[-1]]]) != head:
            cycle.append(previous)
        if source[cycle[-1]] >= 0:
            for own, behind in (weights, edges), (weights.T, edges.T):  # The ways in, then out.
                best = np.array(cycle)[own[cycle].argmax(axis=0)]
                merged = own[best, nodes]
                own[cycle] = -np.inf
                own[head], behind[head] = merged, behind[best, nodes]
            weights[head, head], source[head], group[np.isin(group, cycle)] = -np.inf, -1, head
            waiting.append(head)
    arrows = np.zeros(weights.shape, np.bool_)
    entered = np.zeros(len(nodes), np.bool_)
    for edge, members in reversed(picks):
        if not entered[members].any():
            arrows.flat[edge] = entered[edge // len(nodes)] = True
    return arrows
