"""Triangulation by elimination (Koller and Friedman, Probabilistic Graphical Models, §9.4).

To eliminate a node, join its neighbours to each other and remove it. The edges that this adds are
the fill-in, and the graph with them is chordal. Each node and its neighbours at its turn form a
clique: the variables of the table that variable elimination builds in that step.
"""

from __future__ import annotations

from collections.abc import Iterable
from itertools import combinations
from typing import TYPE_CHECKING

from pgm.core.names import Names, NameSet, as_ordered_names, listed
from pgm.graphs.base import BYTES_AN_EDGE
from pgm.graphs.dag import DAG
from pgm.graphs.graph import Graph
from pgm.graphs.text import Edge
from pgm.runtime.checks import require_kind
from pgm.runtime.errors import InvalidInput
from pgm.runtime.memory import require_memory
from pgm.runtime.progress import Progress

if TYPE_CHECKING:
    from pgm.graphs.junction_tree import JunctionTree

Neighbours = dict[str, set[str]]


class Triangulation(Graph):
    """A chordal `Graph`, which remembers the elimination that made it."""

    order: tuple[str, ...]
    """The nodes, in the order of their elimination."""
    fill_in: tuple[Edge, ...]
    """The edges that were added, in order."""
    clusters: tuple[NameSet, ...]
    """For each step, the node and the neighbours that it had left."""

    @property
    def cliques(self) -> tuple[NameSet, ...]:
        """The maximal cliques: the clusters that are not part of another."""
        return self.junction_tree().cliques

    @property
    def width(self) -> int:
        """The size of the largest clique, less one. Over all orders, the least is the treewidth."""
        return max(map(len, self.clusters), default=1) - 1

    def junction_tree(self) -> JunctionTree:
        """The maximal cliques, joined into a tree."""
        from pgm.graphs.junction_tree import junction_tree

        return junction_tree(self)


def triangulate(graph: Graph | DAG, order: Names) -> Triangulation:
    """Eliminate the nodes in this order. A DAG is moralised first.

    The fast form is `pgm.inference.elimination.bucket_tree`.

    >>> pgm.textbook.triangulate(pgm.Graph("A -- B -- C"), ["B", "A", "C"]).fill_in
    (('A', 'C'),)
    """
    graph = _undirected(graph)
    order = _every_node(graph, order)
    neighbours = _neighbours(graph)
    fill_in = list[Edge]()
    clusters = []
    for node in order:
        clusters.append(NameSet({node} | neighbours[node]))
        fill_in += _eliminate(node, neighbours)
        require_memory(BYTES_AN_EDGE * (len(graph.edges) + len(fill_in)), "the fill-in")

    edges = [*graph.edges, *fill_in]
    chordal = Triangulation(edges, graph.nodes, positions=graph.positions, **graph.marks)
    chordal._set(order=order, fill_in=tuple(fill_in), clusters=tuple(clusters))
    return chordal


def min_fill_order(graph: Graph | DAG) -> list[str]:
    """Always eliminate the node that adds the fewest edges. A DAG is moralised first.

    The fast form is `pgm.inference.elimination.ordering`.

    >>> pgm.textbook.min_fill_order(pgm.Graph("B -- A; B -- C; B -- D"))
    ['A', 'C', 'B', 'D']
    """
    neighbours = _neighbours(_undirected(graph))
    order = []
    fill = {node: len(_missing_edges(neighbours[node], neighbours)) for node in neighbours}
    with Progress("Min-fill", len(fill)) as progress:
        while fill:
            node = min(fill, key=fill.__getitem__)
            changed = set(neighbours[node])
            for a, b in _eliminate(node, neighbours):
                changed |= neighbours[a] & neighbours[b]
            for other in changed:
                fill[other] = len(_missing_edges(neighbours[other], neighbours))
            del fill[node]
            order.append(node)
            progress.advance()
    return order


def _undirected(graph: Graph | DAG) -> Graph:
    require_kind(graph, Graph | DAG, "a Graph or a DAG, such as a model's .graph")
    return graph.moral() if isinstance(graph, DAG) else graph


def _eliminate(node: str, neighbours: Neighbours) -> list[Edge]:
    """Join the node's neighbours and remove it. Returns the fill-in."""
    added = _missing_edges(neighbours[node], neighbours)
    for a, b in added:
        neighbours[a].add(b)
        neighbours[b].add(a)
    for other in neighbours.pop(node):
        neighbours[other].remove(node)
    return added


def _missing_edges(nodes: Iterable[str], neighbours: Neighbours) -> list[Edge]:
    return [(a, b) for a, b in combinations(sorted(nodes), 2) if b not in neighbours[a]]


def _neighbours(graph: Graph) -> Neighbours:
    neighbours: Neighbours = {node: set() for node in graph.nodes}
    for a, b in graph.edges:
        neighbours[a].add(b)
        neighbours[b].add(a)
    return neighbours


def _every_node(graph: Graph, order: Names) -> tuple[str, ...]:
    numbers = graph.numbered(as_ordered_names(order, "the order"))
    if missing := set(graph.nodes) - graph.named(numbers):
        raise InvalidInput(f"the order must also hold {listed(sorted(missing))}")
    return tuple(graph.nodes[number] for number in numbers)
