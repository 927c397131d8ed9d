"""Edits of a graph. Each builds a new one of the same kind, with the same marks and positions."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, TypeVar

from pgm.core.names import Names, as_mapping, check_name, known_name, refuse_repeats
from pgm.graphs.bidirected import name_common_causes
from pgm.graphs.text import Edge, Links
from pgm.runtime.errors import InvalidInput

if TYPE_CHECKING:
    from pgm.graphs.base import NamedGraph

G = TypeVar("G", bound="NamedGraph")


def with_edge(graph: G, a: str, b: str, directed: bool) -> G:
    """Add an edge, in place of one of the other kind between the same nodes."""
    edge = _known_edge(graph, a, b)
    arrows, lines = graph.arrows_and_lines()
    if directed:
        return _rebuilt(graph, [*arrows, edge], _less(lines, edge, edge[::-1]))
    return _rebuilt(graph, _less(arrows, edge, edge[::-1]), [*lines, edge])


def without_edge(graph: G, a: str, b: str) -> G:
    """Remove a → b or a — b, or else a ↔ b. One of them must be there."""
    edge = _known_edge(graph, a, b)
    arrows, lines = graph.arrows_and_lines()
    for cause, ends in graph._common_causes.items():
        if edge not in arrows and {*edge} == {*ends}:
            return without(graph, cause)
    if edge not in (*arrows, *lines) and edge[::-1] not in lines:
        other_way = f", but there is one from {b} to {a}" if edge[::-1] in arrows else ""
        raise InvalidInput(f"there is no edge from {a} to {b}{other_way}")
    return _rebuilt(graph, _less(arrows, edge), _less(lines, edge, edge[::-1]))


def without(graph: G, names: Names) -> G:
    """Remove nodes with their edges."""
    gone = set(graph.named(graph.numbered(names)))
    gone |= {cause for cause, ends in graph._common_causes.items() if gone.intersection(ends)}
    kept = {name: name for name in graph.nodes if name not in gone}
    return _rebuilt(graph, *graph.arrows_and_lines(), kept)


def rename(graph: G, names: Mapping[str, str]) -> G:
    """Give nodes new names, all at once. The node behind a bidirected edge follows its ends."""
    renamed = {name: name for name in graph.nodes}
    for old, new in as_mapping(names, "rename maps old names to new ones").items():
        renamed[known_name(old, renamed)] = check_name(new)
    following = {old: ends for old, ends in graph._common_causes.items() if renamed[old] == old}
    others = [new for old, new in renamed.items() if old not in following]
    refuse_repeats(tuple(others), "the names after renaming")
    pairs = [(renamed[a], renamed[b]) for a, b in following.values()]
    renamed.update(zip(following, name_common_causes(pairs, others), strict=True))
    return _rebuilt(graph, *graph.arrows_and_lines(), renamed)


def _known_edge(graph: NamedGraph, a: str, b: str) -> Edge:
    return known_name(a, graph.nodes), known_name(b, graph.nodes)


def _less(edges: Iterable[Edge], *removed: Edge) -> list[Edge]:
    return [edge for edge in edges if edge not in removed]


def _rebuilt(
    graph: G, arrows: Iterable[Edge], lines: Iterable[Edge], new: Mapping[str, str] | None = None
) -> G:
    """`new` gives each node that stays its name. By default all stay as they are."""
    new = {name: name for name in graph.nodes} if new is None else new

    def kept(edges: Iterable[Edge]) -> list[Edge]:
        return [(new[a], new[b]) for a, b in edges if a in new and b in new]

    marks = {mark: [new[n] for n in names if n in new] for mark, names in graph.marks.items()}
    positions = {new[name]: place for name, place in graph.positions.items() if name in new}
    links = Links(list(new.values()), kept(arrows), kept(lines))
    return graph._from_links(links, positions=positions, **marks)
