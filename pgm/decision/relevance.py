"""What matters to a decision, read from the graph alone.

A decision is judged by the utilities downstream of it. Something that it knows is *requisite*
unless it is d-separated from those by the rest of what it knows. The other arcs into the decision
can go, and the best strategy is worth the same (Lauritzen and Nilsson, 2001). A decision *relies*
on another if the other's policy can change which of its own is best (Koller and Milch, 2003).

Both tests are one run of Bayes-ball (Shachter, 1998) from the decision's utilities. What the ball
visits is requisite, and a decision from which it goes on to the parents is relied on.
"""

from collections.abc import Iterable, Mapping, Sequence

from pgm.decision.problem import Mask, Problem, Table, mask_of, members_of

Links = Sequence[Mask] | Mapping[int, Mask]
"""A set for each variable, such as its parents."""

_EVERY = -1  # The set of all variables.


def union_of(links: Links, variables: Mask) -> Mask:
    """The sets of these variables together."""
    found = 0
    while variables:
        last = variables.bit_length() - 1
        found |= links[last]
        variables ^= 1 << last
    return found


def reachable(links: Links, start: Mask, through: Mask = _EVERY) -> Mask:
    """All that `start` reaches by the links of the variables in `through`."""
    reached = frontier = start
    while frontier:
        frontier = union_of(links, frontier & through) & ~reached
        reached |= frontier
    return reached


def ancestors(parents: dict[int, Mask], variables: Mask) -> Mask:
    """The variables and all their ancestors."""
    for variable in reversed(parents):
        if variables >> variable & 1:
            variables |= parents[variable]
    return variables


def descendants(parents: dict[int, Mask], variables: Mask) -> Mask:
    """The variables and all their descendants."""
    for variable, own in parents.items():
        if own & variables:
            variables |= 1 << variable
    return variables


def in_any(tables: Iterable[Table]) -> Mask:
    """The variables of all these tables."""
    variables = 0
    for table in tables:
        variables |= table.members
    return variables


def utilities_after(problem: Problem, decisions: Mask) -> list[Table]:
    """The utilities that these decisions can influence."""
    downstream = descendants(problem.parents, decisions)
    return [utility for utility in problem.utilities if utility.members & downstream]


class _Graph:
    """The arcs of a problem in both directions. A finding is a known child of its variables."""

    def __init__(self, problem: Problem) -> None:
        count = len(problem.sizes) + len(problem.findings)
        self.parents, self.children = [0] * count, [0] * count
        self.findings = (1 << count) - (1 << len(problem.sizes))
        self.in_utilities = [0] * count
        """For each variable, all the parents of the utilities of which it is one."""
        for child, cpt in problem.cpts.items():
            self._add(child, problem.parents[child], cpt.scope[:-1])
        for child, finding in enumerate(problem.findings, len(problem.sizes)):
            self._add(child, finding.members, finding.scope)
        for scope, members, _ in problem.utilities:
            for parent in scope:
                self.in_utilities[parent] |= members

    def _add(self, child: int, parents: Mask, each: Iterable[int]) -> None:
        self.parents[child] = parents
        for parent in each:
            self.children[parent] |= 1 << child

    def set_parents(self, decision: int, parents: Mask) -> None:
        """Give a decision its arcs. It has none to begin with."""
        for parent in members_of(self.parents[decision] ^ parents):
            self.children[parent] ^= 1 << decision
        self.parents[decision] = parents

    def bayes_ball(self, start: Mask, known: Mask, within: Mask = _EVERY) -> tuple[Mask, Mask]:
        """What a ball from the children of `start` visits, and where it goes on to the parents.

        It need go down only `within` the ancestors of the known variables.
        """
        known |= self.findings
        from_child, from_parent, visited, went_up, went_down = start, 0, 0, 0, 0
        while arrived := from_child | from_parent:
            up = (from_child & ~known | from_parent & known) & ~went_up
            down = arrived & ~known & ~went_down
            visited, went_up, went_down = visited | arrived, went_up | up, went_down | down
            from_child = union_of(self.parents, up)
            from_parent = union_of(self.children, down) & within
        return visited, went_up

    def downstream(self, decision: int, later: Mask, below: Links) -> tuple[Mask, Mask]:
        """The parents of a decision's utilities, and its descendants.

        A `later` decision, whose descendants are in `below`, stands in for its own utilities.
        """
        targets, descendants, frontier = 0, 0, 1 << decision
        while frontier:
            descendants |= union_of(below, frontier & later)
            targets |= frontier & later | union_of(self.in_utilities, frontier & ~descendants)
            onward = union_of(self.children, frontier & ~descendants)
            descendants |= frontier
            frontier = onward & ~descendants
        return targets, descendants


def requisite(problem: Problem, recall: bool) -> Problem:
    """The problem in which each decision knows only what is requisite."""
    parents = problem.parents | (_with_recall if recall else _without_recall)(problem)
    return Problem(problem.sizes, parents, problem.cpts, problem.findings, problem.utilities)


def _with_recall(problem: Problem) -> dict[int, Mask]:
    """One pass from the last decision to the first, in which the ball stays near each.

    What a later decision finds requisite separates its utilities from all else that is known
    before it. So the ball can start from that decision, and spare itself the whole future.
    """
    graph, known = _Graph(problem), problem.parents
    within = {}
    upstream = reachable(graph.parents, graph.findings)
    for decision in problem.decisions:
        if known[decision]:
            upstream |= reachable(graph.parents, known[decision] & ~upstream, ~upstream)
            within[decision] = upstream
    found, later, below = {}, 0, dict[int, Mask]()
    for decision in reversed(within):
        targets, below[decision] = graph.downstream(decision, later, below)
        visited, _ = graph.bayes_ball(targets, known[decision] | 1 << decision, within[decision])
        found[decision] = known[decision] & visited
        graph.set_parents(decision, found[decision])
        later |= 1 << decision
    return found


def _without_recall(problem: Problem) -> dict[int, Mask]:
    """Dropping one arc can make another needless, so go round until none is dropped."""
    graph = _whole_graph(problem)
    last_first = problem.decisions[::-1]
    changed = True
    while changed:
        changed = False
        for decision in last_first:
            known = graph.parents[decision]
            if known and (needless := known & ~_ball_of(graph, decision)[0]):
                graph.set_parents(decision, known ^ needless)
                changed = True
    return {decision: graph.parents[decision] for decision in last_first}


def relied_on(problem: Problem, decision: int) -> Mask:
    """The other decisions whose policies can change which policy is best for this one."""
    return _ball_of(_whole_graph(problem), decision)[1] & mask_of(problem.decisions)


def relevance_graph(problem: Problem) -> dict[int, Mask]:
    """What each decision relies on."""
    graph = _whole_graph(problem)
    every = mask_of(problem.decisions)
    return {decision: _ball_of(graph, decision)[1] & every for decision in problem.decisions}


def _whole_graph(problem: Problem) -> _Graph:
    graph = _Graph(problem)
    for decision in problem.decisions:
        graph.set_parents(decision, problem.parents[decision])
    return graph


def _ball_of(graph: _Graph, decision: int) -> tuple[Mask, Mask]:
    targets = union_of(graph.in_utilities, reachable(graph.children, 1 << decision))
    return graph.bayes_ball(targets, graph.parents[decision] | 1 << decision)


def without_barren(problem: Problem, wanted: Mask = 0) -> Problem:
    """The problem without the variables that lead to no utility, finding or wanted variable."""
    kept = ancestors(problem.parents, wanted | in_any(problem.utilities) | in_any(problem.findings))
    if kept.bit_count() == len(problem.parents):
        return problem
    return problem._replace(
        parents={v: parents for v, parents in problem.parents.items() if kept >> v & 1},
        cpts={child: cpt for child, cpt in problem.cpts.items() if kept >> child & 1},
    )
