"""How two graphs differ: the structural Hamming distance between their CPDAGs.

Cases cannot tell equivalent DAGs apart, so a learned arrow is wrong only if the equivalence classes
disagree on it (Tsamardinos, Brown and Aliferis, 2006). The distance is the number of pairs of nodes
that the two CPDAGs join differently.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

from pgm.core.names import counted, listed, nearest
from pgm.graphs.base import Edges
from pgm.graphs.dag import DAG
from pgm.graphs.orientation import extension
from pgm.graphs.pdag import PDAG
from pgm.graphs.text import Edge
from pgm.runtime.display import Displayed, text_table
from pgm.runtime.errors import Advice, InvalidInput
from pgm.runtime.immutable import Immutable

if TYPE_CHECKING:
    import pandas as pd

_MOST_PRINTED = 40
_PENS = {
    "missing": {"color": "#0072b2", "style": "dashed", "label": "missing: only in the other"},
    "extra": {"color": "#d55e00", "label": "extra: not in the other"},
    "reversed": {"color": "#cc79a7", "style": "dotted", "label": "directed differently"},
}


class _Difference(NamedTuple):
    """A pair of nodes, and the sign that joins them in each CPDAG: "→", "←", "–" or none."""

    kind: str
    edge: Edge
    here: str
    there: str


class Comparison(Immutable, Displayed):
    """The differences between a graph's CPDAG and another's, as `compare` finds them."""

    missing: tuple[Edge, ...]
    """The edges that only the other graph has."""
    extra: tuple[Edge, ...]
    """The edges that only this graph has."""
    reversed: tuple[Edge, ...]
    """This graph's edges that the other CPDAG directs the other way, or that only one directs."""
    distance: int
    """The structural Hamming distance: the number of edges in those three."""
    _cpdag: PDAG
    _differences: list[_Difference]

    def __init__(self, graph: Edges, other: Edges) -> None:
        ours = _cpdag_of(graph)
        theirs = _cpdag_of(_with_causes_named_as(graph, other))
        _require_nodes(ours, theirs, "this graph", "the other")
        _require_nodes(theirs, ours, "the other graph", "this one")
        here, there = _signs(ours), _signs(theirs)
        missing = [edge for edge in theirs.directed + theirs.undirected if edge not in here]
        own = ours.directed + ours.undirected
        found = {
            "missing": tuple(missing),
            "extra": tuple(edge for edge in own if edge not in there),
            "reversed": tuple(edge for edge in own if there.get(edge, here[edge]) != here[edge]),
        }
        differences = [
            _Difference(kind, edge, here.get(edge, ""), there.get(edge, ""))
            for kind, edges in found.items()
            for edge in edges
        ]
        self._set(**found, distance=len(differences), _cpdag=ours, _differences=differences)

    def to_frame(self) -> pd.DataFrame:
        """A row for each difference, with the sign between `from` and `to` in each CPDAG."""
        import pandas as pd

        rows = [(d.kind, *d.edge, d.here or None, d.there or None) for d in self._differences]
        return pd.DataFrame(rows, columns=["difference", "from", "to", "this", "other"])

    @property
    def summary(self) -> str:
        """The distance and its parts, in one line."""
        if not self.distance:
            return "Distance 0: the graphs are equivalent."
        parts = ", ".join(f"{len(getattr(self, kind)):,} {kind}" for kind in _PENS)
        return f"Distance {self.distance:,}: {parts}."

    def printed_rows(self) -> tuple[list[list[str]], int]:
        """A heading and the differences as text, and how many columns hold labels."""
        return [["difference", "this CPDAG", "the other"]] + [
            [kind, *(sign and f"{a} {sign} {b}" for sign in signs)]
            for kind, (a, b), *signs in self._differences
        ], 3

    def _drawn_as(self) -> tuple[PDAG, dict[str, Any]]:
        """Missing edges get no arrowheads, since they might close a cycle."""
        ours = self._cpdag
        lines = ours.undirected + self.missing
        both = PDAG(ours.directed, lines, ours.nodes, positions=ours.positions, **ours.marks)
        pens = {difference.edge: _PENS[difference.kind] for difference in self._differences}
        return both, {"edge_colors": pens, "title": self.summary.rstrip(".")}

    def __repr__(self) -> str:
        if not self.distance:
            return self.summary
        lines = [self.summary, text_table(self.printed_rows()[0][: _MOST_PRINTED + 1])]
        if (rest := self.distance - _MOST_PRINTED) > 0:
            lines.append(f"and {counted(rest, 'more difference')}")
        return "\n".join(lines)


def _with_causes_named_as(graph: Edges, other: Edges) -> Edges:
    """`A <-> B` is `B <-> A`, so the node behind such an edge gets the same name in both graphs."""
    if not (isinstance(graph, DAG) and isinstance(other, DAG) and graph.bidirected):
        return other
    names = {frozenset(ends): name for name, ends in graph._common_causes.items()}
    theirs = other._common_causes.items()
    return other.rename({name: names.get(frozenset(ends), name) for name, ends in theirs})


def _cpdag_of(source: Edges) -> PDAG:
    """The class of the graph's DAGs. One that no DAG fits has no class, and stands for itself."""
    graph = PDAG(source)
    if not graph.undirected:
        return DAG(graph).cpdag()
    edges = extension(graph.pattern())
    return graph if edges is None else graph._dag(edges).cpdag()


def _signs(graph: PDAG) -> dict[Edge, str]:
    """The sign between each two joined nodes, taken in either order."""
    signs = {}
    for edges, forward, backward in (graph.directed, "→", "←"), (graph.undirected, "–", "–"):
        for a, b in edges:
            signs[a, b], signs[b, a] = forward, backward
    return signs


def _require_nodes(graph: PDAG, other: PDAG, this: str, that: str) -> None:
    """A misspelt name would count as many differences. A node with no edge counts as none."""
    joined = {name for edge in graph.directed + graph.undirected for name in edge}
    if unknown := sorted(joined.difference(other.nodes)):
        guess = nearest(unknown[0], set(other.nodes).difference(graph.nodes))
        raise InvalidInput(
            f"{this} has edges at {listed(unknown)}, which {that} lacks",
            *([Advice(f"rename {unknown[0]!r} to {guess!r}")] if guess else []),
            Advice(f"leave such nodes out of {this}", "without", names=unknown),
            Advice(f"add such nodes to {that}, with no edges"),
        )
