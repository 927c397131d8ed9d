"""Undirected graphs: the structure of a Markov network."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from pgm.core.independence import Independence
from pgm.core.names import Names, NameSet
from pgm.graphs.base import Edges, Positions, require_statements
from pgm.graphs.independence_graph import IndependenceGraph
from pgm.graphs.reading import read_links, unwrapped
from pgm.graphs.text import Edge, Links
from pgm.runtime.arrays import Flags, Ints
from pgm.runtime.errors import InvalidInput
from pgm.runtime.ragged import Ragged, grouped, reachable

if TYPE_CHECKING:
    from pgm.graphs.triangulation import Triangulation


class Graph(IndependenceGraph):
    """An undirected graph over named variables.

    Args:
        edges: Text such as `"A -- B -- C"`, pairs of names, or any other form that a `DAG` takes.
        nodes: More nodes, with or without edges. They come first in `.nodes`.
        unobserved: A mark, as for a `DAG`.
        selected: Likewise.
        adjusted: Likewise.
        exposure: Likewise.
        outcome: Likewise.
        positions: The (x, y) of any nodes.

    >>> chain = pgm.Graph("A -- B -- C")
    >>> chain.separated("A", "C", given="B")
    True
    >>> chain.maximal_cliques()
    [{'A', 'B'}, {'B', 'C'}]
    """

    edges: tuple[Edge, ...]
    """Each edge once, as it was first written."""
    neighbour_lists: Ragged
    _directed = False

    def __init__(
        self,
        edges: Edges = (),
        nodes: Names = (),
        *,
        unobserved: Names = (),
        selected: Names = (),
        adjusted: Names = (),
        exposure: Names = (),
        outcome: Names = (),
        positions: Positions | None = None,
    ) -> None:
        edges = unwrapped(edges)
        names, _, pairs = read_links(edges, nodes, directed=False)
        self._set_nodes(names, positions, edges)
        self._set_marks(edges, unobserved, selected, adjusted, exposure, outcome)
        distinct: dict[Edge, Edge] = {}
        for a, b in pairs:
            if a == b:
                raise InvalidInput(f"the edge {a} -- {b} joins a node to itself")
            distinct.setdefault((a, b) if a < b else (b, a), (a, b))
        ends = self._numbered_edges(distinct)
        lists = grouped(len(self.nodes), ends.ravel(), ends[::-1].ravel())
        self._set(edges=tuple(distinct.values()), neighbour_lists=lists)

    @classmethod
    def _from_links(cls, links: Links, **options: Any) -> Self:
        return cls(links.lines, links.nodes, **options)

    def arrows_and_lines(self) -> tuple[tuple[Edge, ...], tuple[Edge, ...]]:
        """The directed edges, and the undirected ones."""
        return (), self.edges

    def is_directed(self) -> bool:
        """False."""
        return False

    def neighbours(self, names: Names) -> NameSet:
        """The other nodes that share an edge with any of these."""
        own = self.numbered(names)
        found = [self.neighbour_lists.of(node) for node in own]
        return self.named(np.setdiff1d(np.concatenate([own, *found]), own))

    def separated(self, x: Names, y: Names, given: Names | None = ()) -> bool:
        """Whether every path from X to Y passes through a given node."""
        xs, ys, zs = self.numbered_query(x, y, given)
        return not self._connected(xs, zs)[ys].any()

    _separated = separated

    @property
    def _parents_and_children(self) -> tuple[Ragged, Ragged]:
        starts, items = self.neighbour_lists
        return self.neighbour_lists, Ragged(np.zeros_like(starts), items[:0])

    def _connected(self, xs: Ints, zs: Ints) -> Flags:
        return reachable.sized(len(self.nodes) + len(self.edges))(self.neighbour_lists, xs, zs)

    @property
    def _cut_links(self) -> Ragged:
        return self.neighbour_lists

    def _relevant(self, asked: Ints) -> Flags:
        return np.ones(len(self.nodes), np.bool_)

    # The Markov properties. Each implies the one before; without zeros they are equivalent.

    def pairwise_markov(self) -> list[Independence]:
        """For every two nodes with no edge: they are independent given all others."""
        count = len(self.nodes)
        require_statements(count * (count - 1) // 2 - len(self.edges), count)
        everything = set(self.nodes)
        joined = set(map(frozenset, self.edges))
        apart = (pair for pair in combinations(self.nodes, 2) if frozenset(pair) not in joined)
        return [Independence(a, b, everything - {a, b}) for a, b in apart]

    def local_markov(self) -> list[Independence]:
        """For each node: it is independent of all others given its neighbours.

        >>> pgm.Graph("A -- B -- C -- D").local_markov()
        [A ⟂ C,D | B, B ⟂ D | A,C, C ⟂ A | B,D, D ⟂ A,B | C]
        """
        require_statements(len(self.nodes), len(self.nodes))
        return [claim for name in self.nodes for claim in self._enclosed(NameSet([name]))]

    def global_markov_basis(self) -> Iterator[Independence]:
        """Statements from which every separation follows in any distribution, zeros or not.

        For each minimal separator, they say that a part which it encloses is independent of the
        rest. They come lazily, since there can be very many (Berry, Bordat and Cogis, 2000).

        >>> list(pgm.Graph("A -- B -- C -- D").global_markov_basis())
        [A ⟂ C,D | B, A,B ⟂ D | C]
        """
        walls = [self.neighbours(name) | {name} for name in self.nodes]
        seen = set[NameSet]()
        for wall in walls:  # The list grows as separators are found.
            for separator in map(self.neighbours, self._parts(wall)):
                if separator not in seen:
                    seen.add(separator)
                    walls += (separator | self.neighbours(name) for name in separator)
                    full = (p for p in self._parts(separator) if self.neighbours(p) == separator)
                    yield from dict.fromkeys(claim for p in full for claim in self._enclosed(p))

    def _enclosed(self, part: NameSet) -> list[Independence]:
        """That the part is independent of the rest given its neighbours, if there is a rest."""
        border = self.neighbours(part)
        rest = self._numbers.keys() - part - border
        return [Independence(part, rest, border)] if rest else []

    def _parts(self, removed: Names) -> Iterator[NameSet]:
        """The connected parts that are left without these nodes."""
        wall = self.numbered(removed)
        left = np.ones(len(self.nodes), np.bool_)
        left[wall] = False
        while left.any():
            part = self._connected(np.array([left.argmax()]), wall)
            left &= ~part
            yield self.named(part)

    # Other forms

    def maximal_cliques(self) -> list[NameSet]:
        """The sets of nodes that are all joined to each other and cannot grow, sorted."""
        import networkx

        return sorted(map(NameSet, networkx.find_cliques(self.to_networkx())), key=list)

    def triangulate(self, order: Names | None = None) -> Triangulation:
        """This graph with the fill-in edges that eliminating its nodes in an order adds.

        The default order is min-fill's.

        >>> chordal = pgm.Graph("A -- B -- C -- D -- A").triangulate(["A", "B", "C", "D"])
        >>> chordal.fill_in, chordal.cliques, chordal.width
        ((('B', 'D'),), ({'A', 'B', 'D'}, {'B', 'C', 'D'}), 2)
        """
        from pgm.graphs.triangulation import min_fill_order, triangulate

        return triangulate(self, min_fill_order(self) if order is None else order)

    def to_networkx(self) -> Any:
        """A new `networkx.Graph`. Marks become node attributes, such as `unobserved=True`."""
        import networkx

        return self._in_networkx(networkx.Graph(), self.edges)

    def _key(self) -> tuple[object, ...]:
        return frozenset(self.nodes), frozenset(map(frozenset, self.edges))

    def __repr__(self) -> str:
        return self._text({"--": self.edges})
