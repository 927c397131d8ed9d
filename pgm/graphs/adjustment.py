"""The effect of X on Y in a DAG, and what it takes to find it by adjustment.

Z is an adjustment set if P(y | do(x)) = Σ P(y | x, z) P(z) in every model on the graph. Remove the
first edge of each causal path from X to Y, which leaves the proper back-door graph. Then Z is one
exactly when (Shpitser, VanderWeele and Robins, 2010)

1. Z holds no node of a causal path, and no descendant of one, and
2. Z d-separates X from Y in the back-door graph.

If the cases were selected on S, both terms of the sum are known only given S. Then S joins Z in the
second condition, and there is a third (Correa, Tian and Bareinboim, 2018):

3. Y is d-separated from S in the back-door graph, with nothing given.

So adjustment sets are separators, with some nodes forbidden, in a graph with fewer edges.

The direct effect is that of the arrow from X to Y alone, with Y's other causes held fixed. Remove
only that arrow and forbid only Y's descendants, and the same conditions are Pearl's single-door
criterion.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from pgm.core.names import Names, NameSet, as_names, listed
from pgm.core.verdict import Verdict
from pgm.graphs.base import CHILD, PARENT, set_text
from pgm.graphs.dseparation.valves import Valves
from pgm.graphs.separators import cut_problem
from pgm.runtime.arrays import NONE, Flags, Ints
from pgm.runtime.errors import Advice, InvalidInput, NoSeparator

if TYPE_CHECKING:
    from pgm.graphs.dag import DAG

_ON_A_CAUSAL_PATH = "is on a causal path or descends from one"


class Effect:
    """The effect of the nodes numbered `xs` on those numbered `ys`."""

    def __init__(
        self, dag: DAG, xs: Ints, ys: Ints, unobserved: Names = (), direct: bool = False
    ) -> None:
        self.dag, self.xs, self.ys, self.direct = dag, xs, ys, direct
        self.x, self.y = dag.named(xs), dag.named(ys)
        self.hidden = np.zeros(len(dag.nodes), np.bool_)
        self.hidden[dag.numbered(dag.unobserved.union(as_names(unobserved, "unobserved")))] = True
        self.adjusted = NameSet(dag.adjusted - self.x - self.y)
        self.selected = NameSet(dag.selected - self.x - self.y)

    @cached_property
    def back_door_graph(self) -> DAG:
        """The graph less the first edge of each causal path."""
        dag = self.dag
        return dag._without(dag._edges_at(PARENT, self.xs) & self._causal[dag.ends[CHILD]])

    @cached_property
    def tainted(self) -> Flags:
        """Marks the nodes on or below causal paths."""
        return self.dag._below(np.flatnonzero(self._causal))

    @cached_property
    def _causal(self) -> Flags:
        if self.direct:
            return np.isin(np.arange(len(self.dag.nodes)), self.ys)
        return self.dag._below(self.xs) & self.dag._above(self.ys, avoiding=self.xs)

    @property
    def forbidden(self) -> NameSet:
        """The nodes that no separator in the back-door graph may hold."""
        return NameSet(self.dag.named(self.tainted | self.hidden) - self.selected)

    def check(self, zs: Ints) -> Verdict:
        """Whether these nodes are an adjustment set."""
        return self.permits(zs) and self.blocked_by(zs)

    def permits(self, zs: Ints) -> Verdict:
        """Conditions 1 and 3: if they fail, no more nodes can make this an adjustment set."""
        fault = "descends from the outcome" if self.direct else _ON_A_CAUSAL_PATH
        return (
            self.observes(zs)
            and none_of(self.dag, zs, self.tainted, fault)
            and self._survives_selection()
        )

    def observes(self, zs: Ints) -> Verdict:
        """Whether none of these nodes is unobserved."""
        return none_of(self.dag, zs, self.hidden, "is unobserved")

    def blocked_by(self, zs: Ints) -> Verdict:
        """Condition 2."""
        kind = "indirect" if self.direct else "non-causal"
        return no_open_path(self.back_door_graph, self.xs, self.ys, self._held(zs), kind)

    def no_back_door(self, zs: Ints) -> Verdict:
        """Whether Z blocks every path into X, and selection brings no other bias."""
        graph = self.dag._without(self.dag._edges_at(PARENT, self.xs))
        closed = no_open_path(graph, self.xs, self.ys, self._held(zs), "back-door")
        if not self.dag.selected:
            return closed
        return closed and self._survives_selection() and self.blocked_by(zs) and closed

    def no_adjustment(self) -> NoSeparator:
        """The error for an effect that has no adjustment set."""
        effect = "direct effect" if self.direct else "effect"
        what = f"adjusts for the {effect} of {set_text(self.x)} on {set_text(self.y)}"
        if self.adjusted:
            what = f"that holds the adjusted {listed(self.adjusted)} {what}"
        permitted = self.permits(self.dag.numbered(self.adjusted))
        return NoSeparator(
            f"no set of observed nodes {what}" + ("" if permitted else f": {permitted.reason}"),
            Advice("see what is wrong with a set", "is_adjustment_set", given=...),
            *([] if self.direct else [Advice("look for another formula", "identify")]),
        )

    def _held(self, zs: Ints) -> Ints:
        """Z and the selected nodes."""
        return np.union1d(zs, self.dag.numbered(self.selected)) if self.selected else zs

    def _survives_selection(self) -> Verdict:
        """Condition 3."""
        for name in sorted(self.dag.selected & self.y):
            return Verdict(False, f"the cases are selected on {name} itself.", name)
        if not self.dag.selected:
            return Verdict(True, "no node is selected.")
        graph = self.back_door_graph
        selected = self.dag.numbered(self.dag.selected)
        return no_open_path(graph, self.ys, selected, NONE, "open", "ends at a selected node")


def effect_of(
    dag: DAG,
    x: Names | None,
    y: Names | None,
    given: Names | None,
    unobserved: Names,
    direct: bool = False,
) -> tuple[Effect, Ints]:
    """The effect in question and the given nodes, with the marks for whatever is None."""
    if x is None and not dag.exposure:
        raise InvalidInput("this graph marks no exposure", Advice("name the cause", x=...))
    if y is None and not dag.outcome:
        raise InvalidInput("this graph marks no outcome", Advice("name one", y=...))
    x = dag.exposure if x is None else x
    y = dag.outcome if y is None else y
    xs, ys, zs = dag.numbered_query(x, y, given)
    effect = Effect(dag, xs, ys, unobserved, direct)
    return effect, dag.numbered(effect.adjusted) if given is None else zs


def is_backdoor(effect: Effect, zs: Ints) -> Verdict:
    """Pearl's back-door criterion."""
    return (
        effect.observes(zs)
        and none_of(effect.dag, zs, effect.dag._below(effect.xs), "is a descendant of the cause")
        and effect.no_back_door(zs)
    )


def is_frontdoor(effect: Effect, ms: Ints) -> Verdict:
    """Pearl's front-door criterion, for these mediators."""
    dag, xs, ys = effect.dag, effect.xs, effect.ys
    # Among the descendants of X, with no other edges, only directed paths from X are left.
    bypassing = dag._without(dag._edges_at(CHILD, np.concatenate([xs, ms])))
    below = bypassing._below(xs)
    bypassing = bypassing._without(~below[bypassing.ends[PARENT]])
    return (
        effect.observes(ms)
        and no_open_path(bypassing, xs, ys, NONE, "causal", "avoids the mediators")
        and Effect(dag, xs, ms).no_back_door(NONE)
        and Effect(dag, ms, ys).no_back_door(xs)
        and Verdict(True, "the mediators carry the whole effect, and no back door is open.")
    )


def front_door_set(effect: Effect) -> NameSet | None:
    """Mediators that pass the front-door criterion, none of which can be dropped, if any do.

    Start from every node that no back door joins to X, and drop those that one joins to Y until
    none is left. If the rest will not do, no set will (Jeong, Tian and Bareinboim, 2022).
    """
    dag, xs, ys = effect.dag, effect.xs, effect.ys

    def with_back_door(nodes: Ints, to: Ints, given: Ints) -> Flags:
        return dag._without(dag._edges_at(PARENT, nodes))._connected(to, given)

    usable = dag._above(ys, avoiding=xs) & ~effect.hidden & ~with_back_door(xs, xs, NONE)
    usable[xs] = usable[ys] = False
    ms = np.flatnonzero(usable)
    while not dag._above(ys, avoiding=ms)[xs].any():
        if (spoilt := with_back_door(ms, ys, xs)[ms]).any():
            ms = ms[~spoilt]
            continue
        # A node that reaches Y only through the others adds nothing.
        nearest = dag._above(ys, avoiding=np.concatenate([ms, xs]))
        ms = np.intersect1d(ms, dag.ends[PARENT][nearest[dag.ends[CHILD]]])
        for node in ms:
            if is_frontdoor(effect, fewer := ms[ms != node]):
                ms = fewer
        return dag.named(ms) if is_frontdoor(effect, ms) else None
    return None


def all_sets(effect: Effect, asked: Ints, minimal: bool) -> Iterator[NameSet]:
    """The adjustment sets that hold the nodes asked for, or only the minimal ones."""
    graph = effect.back_door_graph
    held = effect.adjusted | effect.dag.named(asked)
    if not effect.permits(effect.dag.numbered(held)):
        return iter(())
    find = graph.minimal_separators if minimal else graph.separators
    found = find(effect.x, effect.y, required=held, forbidden=effect.forbidden)
    return (NameSet(separator - effect.selected | held) for separator in found)


def minimum_set(effect: Effect, adjusted: Ints) -> NameSet:
    """The smallest adjustment set that holds the adjusted nodes: a minimum cut, nearest to Y."""
    if not effect.permits(adjusted):
        raise effect.no_adjustment()
    try:
        separator = effect.back_door_graph.minimum_separator(
            effect.y, effect.x, required=effect.adjusted, forbidden=effect.forbidden
        )
    except NoSeparator:
        raise effect.no_adjustment() from None
    return NameSet(separator - effect.selected | effect.adjusted)


def optimal_set(effect: Effect, adjusted: Ints) -> NameSet:
    """The adjustment set of least variance: the cut that encloses Y most tightly."""
    if not effect.permits(adjusted):
        raise effect.no_adjustment()
    held, barred = map(effect.dag.numbered, (effect.adjusted | effect.selected, effect.forbidden))
    problem = cut_problem(effect.back_door_graph, effect.xs, effect.ys, held, barred)
    nearest = problem.around(problem.y, problem.x)
    if nearest is None:
        raise effect.no_adjustment()
    return NameSet(effect.dag.named(nearest) | effect.adjusted)


def none_of(dag: DAG, nodes: Ints, barred: Flags, fault: str) -> Verdict:
    """Whether none of the nodes is barred. The counterexample is one that is."""
    for name in dag.named(nodes[barred[nodes]]):
        return Verdict(False, f"{name} {fault}.", name)
    return Verdict(True, f"no given node {fault}.")


def no_open_path(
    dag: DAG, xs: Ints, ys: Ints, zs: Ints, kind: str, fault: str = "is open"
) -> Verdict:
    """Whether Z blocks every path from X to Y. The counterexample is a shortest open one."""
    path = Valves(dag, zs).shortest_open_path(xs, ys)
    if path is None:
        return Verdict(True, f"every {kind} path is blocked.")
    return Verdict(False, f"the {kind} path {path} {fault}.", path)
