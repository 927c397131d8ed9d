"""The diagram of a d-separation: the pruning test, an open path, and the valves that are closed."""

from __future__ import annotations

from collections.abc import Container, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

import networkx as nx

from pgm.core.names import Names
from pgm.graphs.dseparation.explanation import Explanation
from pgm.graphs.dseparation.valves import Path, Valves
from pgm.plot import style
from pgm.plot.diagram import Caption, Diagram
from pgm.plot.graphs import first_look, graph_diagram, keyed
from pgm.plot.style import Look

MOST_CLOSED_PATHS = 6


def explanation_diagram(reasons: Explanation, only: Names | None = None) -> Diagram:
    """The pruning test on its graph, with the valves of the paths that settle the answer.

    Those are an open path if there is one, and else the shortest closed paths, which are numbered
    and spelled out beneath the graph. An explanation that has every path shows both.
    """
    diagram = graph_diagram(reasons.graph, only)
    closed = _closed_paths(reasons)
    shown = closed[:MOST_CLOSED_PATHS]
    path = reasons.open_path
    pruned = set(reasons.pruned)
    given = reasons.given
    open_valves = {valve.node: f"{valve.kind} valve" for valve in path.valves} if path else {}
    open_notes = open_valves if reasons.graph.is_directed() else {}
    closed_notes = _closed_notes(shown)
    looks = [
        (reasons.x, style.X_SET),
        (reasons.y, style.Y_SET),
        (given.intersection(open_valves), style.GIVEN._replace(line=style.OPEN.line)),
        (open_valves, style.OPEN),
        (given.intersection(closed_notes), style.CLOSED._replace(fill=style.GIVEN.fill)),
        (pruned.intersection(closed_notes), style.CLOSED._replace(dashes=style.DOTS)),
        (closed_notes, style.CLOSED),
        (given, style.GIVEN),
        (pruned, style.PRUNED),
    ]
    nodes = [
        replace(node, look=first_look(node.label, looks, node.look)).noted(
            open_notes.get(node.label, ""), *closed_notes.get(node.label, ())
        )
        for node in diagram.nodes
    ]
    faded = {frozenset(edge) for edge in reasons.graph.edges if pruned.intersection(edge)}
    edge_looks: list[tuple[Container[Any], Look]] = [
        (set(map(frozenset, path.edges if path else ())), style.OPEN),
        (set(map(frozenset, reasons.cut)), style.CUT),
        (faded, style.PRUNED),
    ]
    edges = [
        edge._replace(look=first_look(frozenset(diagram.ends(edge)), edge_looks))
        for edge in diagram.edges
    ]
    captions = [_caption(number, path) for number, path in enumerate(shown, 1)]
    if len(closed) > len(shown):
        captions.append(Caption(f"These are the {len(shown)} shortest of the closed paths."))
    elif reasons.separated and not closed:
        captions.append(Caption("No path joins them."))
    return keyed(
        diagram._replace(nodes=nodes, edges=edges, title=reasons.verdict, captions=captions)
    )


def _closed_paths(reasons: Explanation) -> list[Path]:
    """Shortest first: at least one more than can be shown, if there are so many."""
    if reasons.paths is not None:
        closed = [path for path in reasons.paths if not path.open]
        return sorted(closed, key=lambda path: len(path.nodes))
    return list(islice(_paths_by_length(reasons), MOST_CLOSED_PATHS + 1)) if reasons else []


def _paths_by_length(reasons: Explanation) -> Iterator[Path]:
    """The paths from X to Y that pass no other node of either, found one by one (Yen, 1971)."""
    graph = reasons.graph
    start = object()
    end = object()
    steps = nx.DiGraph([*((start, x) for x in reasons.x), *((y, end) for y in reasons.y)])
    for edge in graph.edges:
        for a, b in (edge, edge[::-1]):
            if a not in reasons.y and b not in reasons.x:
                steps.add_edge(a, b)
    if nx.has_path(steps, start, end):
        valves = Valves(graph, graph.numbered(reasons.given))
        for nodes in nx.shortest_simple_paths(steps, start, end):
            yield valves.path(graph.numbered(nodes[1:-1]).tolist())


def _closed_notes(paths: Sequence[Path]) -> dict[str, list[str]]:
    """For each node that closes a path: as which kind of valve it closes which of them."""
    numbers: dict[tuple[str, str], list[str]] = {}
    for number, path in enumerate(paths, 1):
        for valve in path.valves:
            if not valve.open:
                numbers.setdefault((valve.node, valve.kind), []).append(str(number))
    notes: dict[str, list[str]] = {}
    for (node, kind), closed in numbers.items():
        words = "closes" if kind == "undirected" else f"{kind}: closes"
        notes.setdefault(node, []).append(
            f"{words} path{'s' * (len(closed) > 1)} {', '.join(closed)}"
        )
    return notes


def _caption(number: int, path: Path) -> Caption:
    return Caption(f"{number}. {path}", [str(valve) for valve in path.valves if not valve.open])
