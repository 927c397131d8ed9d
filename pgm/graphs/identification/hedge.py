"""The hedge: the part of a graph that keeps an effect from being identified.

It is a pair of sets of nodes, one inside the other. Hidden common causes join each set into one
district, and every node of the larger is an ancestor of the smaller. The larger holds a cause, and
the smaller holds none but leads to the outcome. Two models can then agree on every observed
probability and still differ on the effect (Shpitser and Pearl, 2006).
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Set
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any

from pgm.core.names import NameSet, listed
from pgm.graphs.base import set_text
from pgm.graphs.districts import SELECTION
from pgm.graphs.text import Edge
from pgm.runtime.display import Displayed
from pgm.runtime.errors import Advice, NotIdentified
from pgm.runtime.immutable import Immutable

if TYPE_CHECKING:
    from pgm.graphs.dag import DAG

_OUTER = {"color": "#f3dcea", "label": "in the hedge"}
_INNER = {"color": "#dfa3c5", "label": "in its inner set"}
_EDGE = {"color": "#d55e00", "label": "edge of the hedge"}


class Hedge(Immutable, Displayed):
    """Why an effect is not identified. It prints, and `pgm.draw` shows it on its graph.

    >>> try:
    ...     pgm.DAG("Z -> X -> M -> Y; X <-> M").identify("X", "Y")
    ... except pgm.NotIdentified as error:
    ...     hedge = error.hedge
    >>> hedge.nodes, hedge.inner, hedge.subgraph
    ({'M', 'X'}, {'M'}, DAG('X -> M; X <-> M'))
    """

    graph: DAG
    x: NameSet
    y: NameSet
    given: NameSet
    nodes: NameSet
    """The observed nodes of the larger set, F."""
    inner: NameSet
    """Those of the smaller set, F′, whose mechanisms the answer needs."""
    unobserved: NameSet
    """The hidden causes that join them."""
    selected: NameSet
    """The selected nodes, if it is selection that ties the two sets together."""

    def __init__(
        self, graph: DAG, x: NameSet, y: NameSet, given: NameSet, outer: Set[str], inner: Set[str]
    ) -> None:
        hidden = graph.unobserved
        selected = graph.selected if SELECTION in outer else NameSet()
        self._set(graph=graph, x=x, y=y, given=given, selected=selected)
        self._set(nodes=NameSet(outer - hidden - {SELECTION}), inner=NameSet(inner - hidden))
        self._set(unobserved=NameSet(outer & hidden))

    @property
    def subgraph(self) -> DAG:
        """The hedge alone, with its hidden causes."""
        members = self.nodes.union(*self._edges)
        return self.graph.without([node for node in self.graph.nodes if node not in members])

    @cached_property
    def _edges(self) -> list[Edge]:
        """The edges among its nodes, less those of a hidden cause that reaches only one."""
        members = self.nodes | self.unobserved
        edges = [(a, b) for a, b in self.graph.edges if a in members and b in members]
        ends = Counter(chain.from_iterable(edges))
        return [(a, b) for a, b in edges if ends[a] > 1 or a in self.nodes]

    @property
    def query(self) -> str:
        """The effect that was asked for, in words."""
        condition = f" given {set_text(self.given)}" if self.given else ""
        return f"the effect of {set_text(self.x)} on {set_text(self.y)}{condition}"

    @property
    def reason(self) -> str:
        """What stands in the way, in words."""
        if self.selected:
            return (
                f"the cases were selected on {listed(self.selected)}, which distorts what they "
                f"say about {listed(self.inner)}"
            )
        return (
            f"hidden common causes join {listed(self.nodes - self.inner)} to {listed(self.inner)}, "
            f"in the hedge {self._edges_in_words()}"
        )

    def error(self) -> NotIdentified:
        """The error that carries this hedge."""
        ways = [Advice("bound it from data", "pgm.bound_effect", rows=...)]
        has_bounds = len(self.x) == len(self.y) == 1 and not self.graph.selected
        error = NotIdentified(f"{self.query} is not identified: {self.reason}", *ways * has_bounds)
        error.hedge = self
        return error

    def _edges_in_words(self) -> str:
        causes = self.graph._common_causes
        arrows = [f"{a} → {b}" for a, b in self._edges if a not in causes]
        arcs = dict.fromkeys(" ↔ ".join(causes[a]) for a, _ in self._edges if a in causes)
        return listed([*arrows, *arcs])

    def _drawn_as(self) -> tuple[DAG, dict[str, Any]]:
        fills = {name: _INNER if name in self.inner else _OUTER for name in self.nodes}
        return self.graph, {
            "node_colors": fills,
            "edge_colors": dict.fromkeys(self._edges, _EDGE),
            "exposure": self.x,
            "outcome": self.y,
            "title": f"T{self.query[1:]} is not identified",
        }

    def __repr__(self) -> str:
        return f"T{self.query[1:]} is not identified: {self.reason}."
