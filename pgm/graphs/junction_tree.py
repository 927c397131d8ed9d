"""The junction tree of a triangulation (Darwiche, §9.4; Koller and Friedman, §10.4).

Its nodes are the maximal cliques. Two neighbours share a separator, and the cliques that hold any
one variable are connected (the running intersection property). So whatever one side of an edge has
to tell the other fits in a table over the separator.
"""

from __future__ import annotations

from dataclasses import dataclass

from pgm.core.names import NameSet
from pgm.graphs.text import Edge
from pgm.graphs.triangulation import Triangulation
from pgm.runtime.checks import require_kind
from pgm.runtime.display import Displayed, text_table


@dataclass(frozen=True, repr=False)
class JunctionTree(Displayed):
    """Cliques joined into one tree. Unconnected parts of the graph have an empty separator."""

    triangulation: Triangulation
    cliques: tuple[NameSet, ...]
    edges: tuple[tuple[int, int], ...]
    """Pairs of positions in `cliques`: each clique but the last, and a later one, its parent."""

    @property
    def separators(self) -> tuple[NameSet, ...]:
        """For each edge, the variables that its two cliques share."""
        return tuple(NameSet(self.cliques[a] & self.cliques[b]) for a, b in self.edges)

    @property
    def fill_in(self) -> tuple[Edge, ...]:
        """The edges that the triangulation added."""
        return self.triangulation.fill_in

    @property
    def width(self) -> int:
        """The size of the largest clique, less one."""
        return self.triangulation.width

    def printed_rows(self) -> tuple[list[list[str]], int]:
        """The heading and rows of the printed table, and how many columns hold labels."""
        rows = [[str(number), ", ".join(c), "", ""] for number, c in enumerate(self.cliques)]
        for (child, parent), separator in zip(self.edges, self.separators, strict=True):
            rows[child][2:] = str(parent), ", ".join(separator)
        return [["clique", "variables", "joined to", "separator"], *rows], 4

    def __repr__(self) -> str:
        return text_table(*self.printed_rows())


def junction_tree(triangulation: Triangulation) -> JunctionTree:
    """Join the clusters of an elimination. The engine's form is `inference.junction_tree`.

    Each step's table is next used by the step of whichever of its variables goes first, so the
    clusters already form a junction tree. One that lies inside a child's merges with it.

    >>> chordal = pgm.Graph("A -- B -- C -- D -- A; D -- E").triangulate(list("EABCD"))
    >>> pgm.textbook.junction_tree(chordal)
    clique  variables  joined to  separator
    0       A, B, D    1          B, D
    1       B, C, D    2          D
    2       D, E
    """
    require_kind(triangulation, Triangulation, "a triangulation, from a graph's .triangulate()")
    order = triangulation.order
    clusters = list(triangulation.clusters)
    step_of = {node: step for step, node in enumerate(order)}
    last = len(order) - 1
    parents = [
        min((step_of[other] for other in clusters[step] - {order[step]}), default=last)
        for step in range(last)
    ]

    merged_into = {}
    for step, parent in enumerate(parents):
        if clusters[parent] <= clusters[step]:
            clusters[parent], merged_into[step] = clusters[step], parent

    maximal = [step for step in range(len(order)) if step not in merged_into]
    position = {step: number for number, step in enumerate(maximal)}
    for step in reversed(merged_into):
        position[step] = position[merged_into[step]]
    edges = [(position[step], position[parents[step]]) for step in maximal[:-1]]
    return JunctionTree(triangulation, tuple(clusters[step] for step in maximal), tuple(edges))
