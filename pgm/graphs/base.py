"""What every kind of graph has: named nodes, numbered for the kernels."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from pgm.core.names import (
    Names,
    NameSet,
    as_mapping,
    as_names,
    check_name,
    listed,
    refuse_overlap,
    spelled,
    unknown_name,
)
from pgm.graphs import editing
from pgm.graphs.marks import MARKS, marks_of, merged_marks
from pgm.graphs.text import Edge, Links
from pgm.runtime.arrays import Flags, Ints
from pgm.runtime.display import Displayed
from pgm.runtime.errors import Advice, InvalidInput
from pgm.runtime.immutable import Immutable
from pgm.runtime.memory import require_memory

if TYPE_CHECKING:
    import pandas as pd

Edges = Any
"""Text, pairs of names, a from/to table, an adjacency matrix, a graph or a model."""

Positions = Mapping[str, tuple[float, float]]
"""Where nodes stand on a page, for pictures and files."""

BYTES_AN_EDGE = 600
"""What building a graph takes at its peak."""

_BYTES_A_MEMBER = 110  # Of a set, with the room that it keeps free.
PARENT, CHILD = 0, 1
"""The rows of a DAG's `ends`."""

_MOST_PRINTED = 60


class NamedGraph(Immutable, Displayed):
    """The base of `DAG`, `Graph` and `PDAG`."""

    nodes: tuple[str, ...]
    """The names, in order of first appearance."""
    unobserved = NameSet()
    """The nodes that can never be measured."""
    selected = NameSet()
    """The nodes that decided which cases are in the data."""
    adjusted = NameSet()
    """The nodes that the analysis adjusts for, whatever else it does."""
    exposure = NameSet()
    """The causes whose effect is of interest."""
    outcome = NameSet()
    """The nodes on which that effect is sought."""
    _directed: ClassVar[bool | None]
    """Whether the edges of this kind of graph are directed; None if they may be either."""
    _numbers: dict[str, int]
    _positions: dict[str, tuple[float, float]]

    def _set_nodes(self, names: Iterable[str], positions: Positions | None, source: Edges) -> None:
        """`source` is what the edges came from. If it is a graph, its positions are the default."""
        if positions is None and isinstance(source, NamedGraph):
            positions = source.positions
        nodes = tuple(map(check_name, dict.fromkeys(names)))
        self._set(nodes=nodes, _numbers={name: number for number, name in enumerate(nodes)})
        self._set(_positions=checked_positions(positions, self._numbers))

    def _set_marks(self, source: Edges, *declared: Names) -> None:
        """Mark the nodes that `source` marks, and those declared for each of `MARKS` in turn."""
        marks = merged_marks(marks_of(source), dict(zip(MARKS, declared, strict=True)))
        self._set(**{mark: self.named(self.numbered(names)) for mark, names in marks.items()})

    @classmethod
    def _from_links(cls, links: Links, **options: Any) -> Self:
        """A graph of these edges. `options` are the constructor's marks and positions."""
        raise NotImplementedError

    @classmethod
    def _over_nodes_of(cls, other: NamedGraph) -> Self:
        """A graph that shares the nodes and marks of another, and has yet to be given edges."""
        graph = cls.__new__(cls)
        graph._set(nodes=other.nodes, _numbers=other._numbers, _positions=other._positions)
        graph._set(**other.marks)
        return graph

    @property
    def positions(self) -> Positions:
        """The (x, y) of each node that was given one."""
        return MappingProxyType(self._positions)

    @property
    def marks(self) -> Mapping[str, NameSet]:
        """The marked nodes, under the keywords that declare them. Unused marks are left out.

        >>> dict(pgm.DAG("U -> X -> Y", unobserved="U", outcome="Y").marks)
        {'unobserved': {'U'}, 'outcome': {'Y'}}
        """
        return MappingProxyType({mark: names for mark in MARKS if (names := getattr(self, mark))})

    def arrows_and_lines(self) -> tuple[tuple[Edge, ...], tuple[Edge, ...]]:
        """The directed edges, and the undirected ones."""
        raise NotImplementedError

    @property
    def _common_causes(self) -> Mapping[str, Edge]:
        """The nodes that stand for bidirected edges, with the ends of each. Only a DAG has any."""
        return {}

    def _folded(self) -> tuple[Self, list[Edge]]:
        """The graph less the nodes that stand for bidirected edges, and those edges."""
        causes = self._common_causes
        return (self.without(list(causes)) if causes else self), list(causes.values())

    def with_edge(self, a: str, b: str) -> Self:
        """This graph with an edge between two of its nodes: a → b, or in a `Graph` a — b.

        >>> pgm.DAG("A -> B; C").with_edge("C", "B")
        DAG('A -> B; C -> B')
        """
        return editing.with_edge(self, a, b, directed=self._directed is not False)

    def without_edge(self, a: str, b: str) -> Self:
        """This graph less the edge a → b or a — b, or else a ↔ b. Both nodes stay."""
        return editing.without_edge(self, a, b)

    def without(self, names: Names) -> Self:
        """This graph less these nodes and their edges. No edge stands in for a path through them.

        >>> pgm.DAG("A -> B -> C -> D").without("B")
        DAG('C -> D; A')
        """
        return editing.without(self, names)

    def rename(self, names: Mapping[str, str]) -> Self:
        """This graph with new names for some nodes. Two nodes may swap theirs."""
        return editing.rename(self, names)

    def to_matrix(self) -> pd.DataFrame:
        """The adjacency matrix: 1 where the row is the column's parent, and both ways for a — b.

        >>> pgm.DAG("A -> B").to_matrix()
           A  B
        A  0  1
        B  0  0
        """
        from pgm.graphs.tables import matrix_of

        return matrix_of(self)

    def to_frame(self) -> pd.DataFrame:
        """A row for each edge, under `from` and `to`. A node with no edge has a row with no `to`.

        A `Graph` or `PDAG` adds the column `directed`.
        """
        from pgm.graphs.tables import edge_list_of

        return edge_list_of(self, with_kinds=self._directed is not True)

    def numbered(self, names: Names | None) -> Ints:
        """The numbers of these nodes: their positions in `nodes`."""
        try:
            return np.array([self._numbers[name] for name in as_names(names)], np.int64)
        except KeyError as missing:
            raise unknown_name(missing.args[0], self.nodes) from None

    def named(self, numbers: Ints | Flags) -> NameSet:
        """The names of these numbers, or of the nodes marked true."""
        numbers = np.flatnonzero(numbers) if numbers.dtype == np.bool_ else numbers
        return NameSet(map(self.nodes.__getitem__, numbers.tolist()))

    def named_edges(self, pairs: Iterable[tuple[int, int]]) -> list[Edge]:
        """The names of these pairs of numbers."""
        return [(self.nodes[a], self.nodes[b]) for a, b in pairs]

    def numbered_query(self, x: Names, y: Names, given: Names | None) -> tuple[Ints, Ints, Ints]:
        """The three sets of a separation query, checked and numbered."""
        sets = as_names(x, "x"), as_names(y, "y"), as_names(given, "given")
        numbers = self.numbered(sets[0]), self.numbered(sets[1]), self.numbered(sets[2])
        if not sets[0] or not sets[1]:
            raise InvalidInput("a separation query needs at least one variable on each side")
        refuse_overlap(*sets)
        return numbers

    def _numbered_edges(self, edges: Iterable[Edge]) -> Ints:
        """Shaped (2, edge): the first ends, then the second ends."""
        ends = np.fromiter((self._numbers[name] for edge in edges for name in edge), np.int64)
        return np.ascontiguousarray(ends.reshape(-1, 2).T)

    def _text(self, links: Mapping[str, Iterable[Edge]]) -> str:
        """The graph in its text form, cut short if it is large."""
        edges = [(a, link, b) for link, pairs in links.items() for a, b in pairs]
        joined = {name for a, _, b in edges for name in (a, b)}
        parts = [" ".join(edge) for edge in edges] + [n for n in self.nodes if n not in joined]
        if len(parts) > _MOST_PRINTED:
            return f"<{type(self).__name__} of {len(self.nodes):,} nodes and {len(edges):,} edges>"
        marks = "".join(f", {mark}={names}" for mark, names in self.marks.items())
        return f"{type(self).__name__}({'; '.join(parts)!r}{marks})"

    def _in_networkx(self, graph: Any, edges: Iterable[Edge]) -> Any:
        """Fill an empty networkx graph."""
        graph.add_nodes_from(self.nodes)
        for mark, names in self.marks.items():
            graph.add_nodes_from(names, **{mark: True})
        graph.add_edges_from(edges)
        return graph

    def _key(self) -> tuple[object, ...]:
        """What equal graphs of one kind have in common, besides their marks."""
        raise NotImplementedError

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, type(self)):
            return NotImplemented
        return self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())

    def _identity(self) -> tuple[object, ...]:
        """`A <-> B` is `B <-> A`, though the nodes that stand for them are named differently."""
        graph, bidirected = self._folded()
        return graph._key(), frozenset(map(frozenset, bidirected)), frozenset(graph.marks.items())

    def __contains__(self, name: object) -> bool:
        return name in self._numbers or spelled(name) in self._numbers


def checked_positions(
    positions: Positions | None, names: Mapping[str, object]
) -> dict[str, tuple[float, float]]:
    """Positions as pairs of finite floats, each for a known name."""
    if positions is None:
        return {}
    checked = {}
    places = as_mapping(positions, "positions maps names to (x, y)")
    for name, place in places.items():
        if name not in names:
            raise unknown_name(name, names)
        try:
            x, y = map(float, place)
        except (TypeError, ValueError):
            x = y = math.nan
        if not math.isfinite(x + y):
            raise InvalidInput(f"the position of {name} must be two finite numbers, not {place!r}")
        checked[name] = x, y
    return checked


def require_statements(count: int, names: int) -> None:
    """Refuse a list of statements, each over so many names, that would pass the memory limit."""
    require_memory(
        _BYTES_A_MEMBER * count * names,
        f"a list of {count:,} statements over {names:,} variables",
        Advice("test the ones that matter", "implies", statement=...),
    )


def set_text(names: NameSet) -> str:
    """One name as it is, and several in braces."""
    return listed(names) if len(names) == 1 else "{" + listed(names) + "}"
