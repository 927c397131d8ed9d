"""The forms that a graph may be given in, all read into the same three lists."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from numbers import Number
from typing import Any

import numpy as np

from pgm.core.names import Names, as_names, check_name, in_order, refuse_repeats
from pgm.graphs.base import Edges, NamedGraph
from pgm.graphs.text import Edge, Links, parse_causal_graph, parse_graph
from pgm.runtime.errors import InvalidInput


def unwrapped(source: Edges) -> Edges:
    """The graph of a model, or of dagitty's or DOT's text. Any other form comes back as it is."""
    if isinstance(source, str) and "{" in source:
        from pgm.formats.dagitty import read_pasted

        return read_pasted(source) or source
    graph = getattr(source, "graph", None)
    return graph if isinstance(graph, NamedGraph) else source


def read_links(source: Edges, nodes: Names, directed: bool | None) -> Links:
    """All node names, those in `nodes` first, then the directed and the undirected edges.

    `directed` says which kind of edge is allowed. None allows both, and takes pairs as directed.
    """
    source = unwrapped(source)
    first = as_names(nodes, "nodes")
    if isinstance(source, str):
        found, arrows, lines = parse_graph(source, directed)
    elif isinstance(source, NamedGraph):
        found, arrows, lines = list(source.nodes), *map(list, source.arrows_and_lines())
    elif hasattr(source, "edges") and hasattr(source, "is_directed"):
        found, arrows, lines = _from_networkx(source)
    elif hasattr(source, "columns"):
        from pgm.graphs.tables import read_frame

        found, arrows, lines = read_frame(source, directed)
    elif _is_matrix(source, len(first)):
        from pgm.graphs.tables import read_array

        found, arrows, lines = read_array(source, nodes, directed)
    else:
        found, arrows, lines = _from_pairs(source, directed is not False)
    _check_kind(source, arrows, lines, directed)
    return Links([*_in_order(nodes), *found], arrows, lines)


def read_causal_links(source: Edges, nodes: Names, bidirected: Edges) -> tuple[Links, list[Edge]]:
    """As `read_links` for a DAG, then the bidirected edges: those in text, and the pairs given."""
    ends, _, pairs = _from_pairs(bidirected, directed=False)
    if isinstance(source, str):
        links, written = parse_causal_graph(source)
        return links._replace(nodes=[*_in_order(nodes), *links.nodes, *ends]), written + pairs
    links = read_links(source, nodes, directed=True)
    return links._replace(nodes=links.nodes + ends), pairs


def _in_order(nodes: Names) -> Iterable[str]:
    names = as_names(nodes, "nodes")
    return sorted(names) if isinstance(nodes, set | frozenset) else names


def _check_kind(
    source: Edges, arrows: list[Edge], lines: list[Edge], directed: bool | None
) -> None:
    if directed is None:
        return
    wanted = "a directed" if directed else "an undirected"
    if hasattr(source, "is_directed") and source.is_directed() != directed:
        raise InvalidInput(f"this needs {wanted} graph")
    if wrong := lines if directed else arrows:
        edge = (" -- " if directed else " -> ").join(wrong[0])
        raise InvalidInput(
            f"this needs {wanted} graph, but there is the edge {edge}: a PDAG holds both kinds"
        )


def _from_networkx(graph: Any) -> Links:
    names = list(map(check_name, graph.nodes))
    directed = graph.is_directed()
    refuse_repeats(tuple(names), "the nodes")
    edges = [_pair(tuple(edge)[:2], directed) for edge in graph.edges]
    return Links(names, edges, []) if directed else Links(names, [], edges)


def _is_matrix(source: Any, names: int) -> bool:
    """Whether it has rows of numbers that cannot be meant as pairs of numbered nodes."""
    if isinstance(source, np.ndarray):
        if source.ndim != 2 or source.dtype.kind not in "biuf" or not source.size:
            return False
    elif not (isinstance(source, list) and source and _is_row_of_numbers(source[0])):
        return False
    if len(source[0]) != 2:
        return len(source) == len(source[0]) or names > 0
    square = len(source) == names == 2 and all(map(_is_row_of_numbers, source))
    return square and all(cell in (0, 1) for row in source for cell in row)


def _is_row_of_numbers(row: Any) -> bool:
    is_row = isinstance(row, list | np.ndarray)
    return is_row and all(isinstance(cell, Number | np.bool_) for cell in row)


def _from_pairs(source: Any, directed: bool) -> Links:
    if not isinstance(source, Iterable) or (isinstance(source, Mapping) and source):
        raise InvalidInput(
            "edges must be text, pairs of names, a DataFrame, an adjacency matrix or a networkx "
            f"graph, not {source!r}"
        )
    edges = [_pair(edge, directed) for edge in source]
    if isinstance(source, set | frozenset):
        edges.sort()
    names = [name for edge in edges for name in edge]
    return Links(names, edges, []) if directed else Links(names, [], edges)


def _pair(edge: Any, directed: bool) -> Edge:
    ends = edge
    if isinstance(edge, set | frozenset) and not directed:
        ends = sorted(edge, key=str)
    elif type(edge) is not tuple:
        ends = () if isinstance(edge, str | Mapping) else in_order(edge, "an edge's ends")
    if len(ends) != 2:
        raise InvalidInput(f"an edge is a pair of names, not {edge!r}")
    return check_name(ends[0]), check_name(ends[1])
