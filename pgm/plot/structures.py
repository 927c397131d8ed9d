"""Diagrams of what the engines see: the factor graph, and the junction tree."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

import networkx as nx
import numpy as np

from pgm.core.factor import Factor
from pgm.core.names import Names, as_names, listed
from pgm.core.structured import Stack
from pgm.plot import style
from pgm.plot.diagram import Diagram, Line, Meaning
from pgm.plot.layout import MOST_EDGES, require_drawable
from pgm.plot.nodes import Node

if TYPE_CHECKING:
    from pgm.graphs.graph import Graph
    from pgm.graphs.junction_tree import JunctionTree
    from pgm.model import DiscreteModel

_MOST_MEMBERS = 16


def factor_graph_diagram(model: DiscreteModel, only: Names | None) -> Diagram:
    """A square for each table, joined to its variables. A CPT stands just above its child."""
    names = list(model.variables) if only is None else _known(model, only)
    require_drawable(len(names), 0)
    number = {name: i for i, name in enumerate(names)}
    nodes, edges = list(map(Node, names)), list[Line]()
    for scope in _scopes(model):
        if all(name in number for name in scope):
            square = len(nodes)
            members = [number[name] for name in scope]
            nodes.append(Node("", style.FACTOR, "box"))
            lowest = max(members, default=None) if not model._directed else members[-1]
            edges += (Line(square, i) if i == lowest else Line(i, square) for i in members)
            if len(edges) > MOST_EDGES:
                break  # That is enough to be refused.
    return Diagram(nodes, edges, layered=model._directed)


def _scopes(model: DiscreteModel) -> Iterable[list[str]]:
    for factor in model.factors:
        names = [variable.name for variable in factor.variables]
        if isinstance(factor, Factor):
            yield names
            continue
        for part in factor.parts():
            if isinstance(part, Stack):
                yield from ([names[i] for i in scope] for scope in part.scopes)
            else:
                yield [name for name in part.names if name in names]


def junction_tree_diagram(junction_tree: JunctionTree, only: Names | None) -> Diagram:
    """The cliques, with the variables that neighbours share between them.

    With `only`, the cliques that hold any of those variables.
    """
    graph, members_of = junction_tree.triangulation, junction_tree.cliques
    wanted = graph.named(graph.numbered(graph.nodes if only is None else only))
    tree = nx.Graph()
    tree.add_nodes_from(clique for clique, members in enumerate(members_of) if members & wanted)
    require_drawable(len(tree), 0)
    for (a, b), separator in zip(junction_tree.edges, junction_tree.separators, strict=True):
        if separator and a in tree and b in tree:
            tree.add_edge(a, b)

    number = {clique: i for i, clique in enumerate(tree)}
    nodes = [_group(members_of[clique], graph, style.CLIQUE) for clique in tree]
    edges = []
    for part in nx.connected_components(tree):
        root = min(nx.center(tree.subgraph(part), usebounds=True))
        for above, below in nx.bfs_edges(tree, root):
            edges += [Line(number[above], len(nodes)), Line(len(nodes), number[below])]
            nodes.append(_group(members_of[above] & members_of[below], graph, style.SEPARATOR))
    key = [Meaning("clique", style.CLIQUE, "box"), Meaning("separator", style.SEPARATOR, "box")]
    return Diagram(nodes, edges, key=key[: 1 + bool(edges)])


def _group(members: Iterable[str], graph: Graph, look: style.Look) -> Node:
    names = (graph.nodes[number] for number in np.sort(graph.numbered(members)))
    return Node(listed(names, _MOST_MEMBERS), look, "box")


def _known(model: DiscreteModel, names: Names) -> list[str]:
    numbers = np.sort([model._domain.number(name) for name in as_names(names)])
    return [model._domain.variables[number].name for number in numbers]
