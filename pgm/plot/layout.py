"""Where nodes stand and how edges run, so that nothing overlaps and no edge crosses a node.

Graphviz sees only numbered shapes of fixed sizes, never the user's text. Its `dot` sets a graph in
layers. Nodes placed by other means (springs, annealing, or positions from a file) are moved apart
until they fit; their edges are straight if there is room, and otherwise Graphviz bends them around
the nodes.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import networkx as nx
import numpy as np
import pygraphviz

from pgm.plot.annealing import annealed
from pgm.plot.canvas import POINTS_AN_INCH
from pgm.plot.geometry import (
    CLEARANCE,
    Connection,
    crossings,
    curves_are_clear,
    lines_are_clear,
    lying_flat,
    reach,
    spread,
    stand_apart,
)
from pgm.plot.nodes import Node
from pgm.runtime.arrays import Floats
from pgm.runtime.errors import Advice, TooLarge

MOST_NODES, MOST_EDGES = 2_500, 5_000
MOST_LAYERS, MOST_BENDS = 500, 10_000
"""In layers, an edge has a bend to place in each layer that it passes."""

DRAW_A_PART = Advice("draw a part of it", only=...)

ARROW_LENGTH = 9.0
MOST_ROUTED = 250  # nodes and edges together: routing takes about the cube of their number
_MOST_PARTS_IN_A_ROW = 8
_SPRING_STARTS = 8
_ROUTINGS = [(1, "spline"), (1.13, "spline"), (1.3, "polyline")]


class Route(NamedTuple):
    """The course of an edge."""

    curve: Floats
    """A start, then three points for each cubic Bézier piece."""
    tip: Floats | None
    """The point of the arrowhead, whose base is the curve's end."""


class Layout(NamedTuple):
    """A centre for each node and a route for each edge, in points."""

    centres: Floats
    routes: list[Route]


def require_drawable(nodes: int, edges: int) -> None:
    """Refuse a graph of which no picture could be read."""
    if nodes > MOST_NODES or edges > MOST_EDGES:
        size = f"{nodes:,} nodes" if nodes > MOST_NODES else f"{edges:,} edges or more"
        raise TooLarge(
            f"a picture holds {MOST_NODES:,} nodes and {MOST_EDGES:,} edges at most, and this has "
            f"{size}",
            DRAW_A_PART,
        )


def in_layers(
    nodes: Sequence[Node], links: Sequence[Connection], across: bool, most_bends: int = MOST_BENDS
) -> Layout:
    """Each edge's first end stands above its second, or with `across` to the left of it."""
    layers, bends = _layers_and_bends(links)
    if layers > MOST_LAYERS or bends > most_bends:
        raise TooLarge(
            f"a picture holds {MOST_LAYERS} layers and {most_bends:,} bends in edges at most, and "
            f"this needs {layers:,} and {bends:,}",
            DRAW_A_PART,
        )
    settings: dict[str, object] = {"rankdir": "LR" if across else "TB", "nodesep": 0.25}
    settings |= {"mclimit": 4} if bends + len(nodes) < 2_000 else {"mclimit": 0.5, "nslimit": 2}
    if len(nodes) - len(links) > _MOST_PARTS_IN_A_ROW:
        settings |= {"pack": 14, "packmode": "array"}
    # Arrowheads need room between the layers, and so do many edges.
    gap = (0.4 if any(arrow for *_, arrow in links) else 0.24) + min(len(links) / 1_000, 0.6)
    graph = _graph(nodes, links, ranksep=gap, **settings)
    graph.layout("dot")
    return _read(graph, len(nodes), links)


def on_springs(nodes: Sequence[Node], links: Sequence[Connection]) -> Layout | None:
    """Neighbours stand close together. None if the graph is too large for that."""
    if len(nodes) + len(links) > MOST_ROUTED:
        return None
    length = np.mean([max(node.size) for node in nodes]) / POINTS_AN_INCH + 0.6
    tries = []
    for start in range(1, 1 + _SPRING_STARTS):
        graph = _graph(nodes, links, overlap="false", sep="+12", splines="none", epsilon=1e-6)
        graph.graph_attr.update(start=start, maxiter=1_000, pack=20)
        graph.edge_attr["len"] = length
        graph.layout("neato")
        tries.append(_centres(graph, len(nodes)))
    places = lying_flat(min(tries, key=lambda centres: crossings(centres, links)))
    graph = nx.Graph(link[:2] for link in links)
    if len(graph) == len(nodes) and nx.is_tree(graph) and max(dict(graph.degree).values()) <= 2:
        places[:, 1] = 0  # A chain lies straight.
    return at_places(nodes, links, places)


def compacted(nodes: Sequence[Node], links: Sequence[Connection], start: Layout) -> Layout | None:
    """The nodes packed into the shape of a slide. None if they are too many or too tangled."""
    if len(nodes) + len(links) > MOST_ROUTED:
        return None
    sizes = np.array([node.size for node in nodes])
    centres = annealed(sizes, links, start.centres)
    for scale in (1, 1.15, 1.3):
        if stand_apart(scale * centres, sizes, ARROW_LENGTH + CLEARANCE):
            return _routed(nodes, links, scale * centres)
    return None


def at_places(nodes: Sequence[Node], links: Sequence[Connection], places: Floats) -> Layout | None:
    """The nodes in this arrangement, at any scale. None if no readable picture has it."""
    sizes = np.array([node.size for node in nodes])
    centres = spread(places, sizes)
    if centres is None:
        return None
    for scale in (1, 1.2, 1.5):
        if lines_are_clear(nodes, links, scale * centres):
            return Layout(scale * centres, [_straight(nodes, scale * centres, e) for e in links])
    if len(nodes) + len(links) > MOST_ROUTED:
        return None
    return _routed(nodes, links, centres)


def _routed(nodes: Sequence[Node], links: Sequence[Connection], centres: Floats) -> Layout | None:
    """Edges that bend around the nodes in their way. None if Graphviz finds no clear routes."""
    # Graphviz may route an edge through nodes that stand exactly in line, so they are nudged.
    centres = centres + np.random.default_rng(0).uniform(-0.3, 0.3, centres.shape)
    for scale, splines in _ROUTINGS:
        graph = _graph(nodes, links, splines=splines, esep=f"+{CLEARANCE + 2}", sep="+9")
        for number, (x, y) in enumerate(scale * centres):
            graph.get_node(number).attr["pos"] = f"{x:f},{y:f}"
        graph.layout("nop")
        found = _read(graph, len(nodes), links)
        if curves_are_clear(nodes, links, found.centres, [route.curve for route in found.routes]):
            return found
    return None


def line_between(start: Floats, end: Floats) -> Floats:
    """A straight line as a curve."""
    return np.linspace(start, end, 4)


def _straight(nodes: Sequence[Node], centres: Floats, link: Connection) -> Route:
    a, b, arrow = link
    way = (centres[b] - centres[a]) / math.dist(centres[a], centres[b])
    start = centres[a] + reach(nodes[a], way) * way
    end = centres[b] - reach(nodes[b], way) * way
    return Route(line_between(start, end - arrow * ARROW_LENGTH * way), end if arrow else None)


def _layers_and_bends(links: Sequence[Connection]) -> tuple[int, int]:
    """How many layers there are, and about how many bends: the less of two simple layerings."""
    graph = nx.DiGraph(link[:2] for link in links)
    counts = []
    for way in (graph, graph.reverse(copy=False)):
        layer = {n: depth for depth, ns in enumerate(nx.topological_generations(way)) for n in ns}
        # A node with nothing above it can come down to its nearest neighbour.
        layer |= {n: min(map(layer.__getitem__, way[n])) - 1 for n in way if not layer[n]}
        counts.append(sum(layer[b] - layer[a] - 1 for a, b in way.edges))
    return max(layer.values(), default=0) + 1, min(counts)


def _graph(nodes: Sequence[Node], links: Sequence[Connection], **attributes: object) -> Any:
    graph = pygraphviz.AGraph(directed=True)
    graph.graph_attr.update(attributes)
    graph.node_attr.update(label="", fixedsize="true")
    graph.edge_attr.update(arrowsize=0.8)
    for number, node in enumerate(nodes):
        width, height = np.divide(node.size, POINTS_AN_INCH)
        graph.add_node(number, shape=node.shape, width=width, height=height)
    for a, b, arrow in links:
        graph.add_edge(a, b, dir="forward" if arrow else "none")
    return graph


def _read(graph: Any, count: int, links: Sequence[Connection]) -> Layout:
    routes = []
    for a, b, _ in links:
        words = graph.get_edge(a, b).attr["pos"].split()
        tip = _point(words.pop(0)[2:]) if words[0].startswith("e,") else None
        routes.append(Route(np.array([_point(word) for word in words]), tip))
    return Layout(_centres(graph, count), routes)


def _centres(graph: Any, count: int) -> Floats:
    return np.array([_point(graph.get_node(number).attr["pos"]) for number in range(count)])


def _point(text: str) -> Floats:
    return np.array(text.split(","), np.float64)
