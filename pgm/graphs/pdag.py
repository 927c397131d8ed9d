"""Partly directed graphs, which stand for all the DAGs that direct their other edges."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import compress
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from pgm.core.names import Names
from pgm.graphs import editing
from pgm.graphs.base import Edges, NamedGraph, Positions
from pgm.graphs.dag import DAG
from pgm.graphs.graph import Graph
from pgm.graphs.marks import marks_of
from pgm.graphs.orientation import (
    Pair,
    Pattern,
    apply_meek_rules,
    compelled_arrows,
    extension,
    extensions,
)
from pgm.graphs.reading import read_links, unwrapped
from pgm.graphs.text import Edge, Links
from pgm.runtime.errors import InvalidInput

if TYPE_CHECKING:
    from pgm.graphs.comparison import Comparison


class PDAG(NamedGraph):
    """A graph with directed and undirected edges, and no directed cycle.

    Args:
        directed: (parent, child) pairs, or any form that a `DAG` takes, with both kinds of edge, as
            `"A -> B; B -- C"`. In a table or matrix, an edge that goes both ways is undirected.
        undirected: Pairs of names, or text.
        nodes: More nodes, with or without edges. They come first in `.nodes`.
        unobserved: A mark, as for a `DAG`.
        selected: Likewise.
        adjusted: Likewise.
        exposure: Likewise.
        outcome: Likewise.
        positions: The (x, y) of any nodes.

    >>> pattern = pgm.DAG("E -> R; E -> A; B -> A; A -> C").cpdag()
    >>> pattern
    PDAG('E -> A; B -> A; A -> C; E -- R')
    >>> len(list(pattern.dags()))
    2
    """

    directed: tuple[Edge, ...]
    """The (parent, child) pairs."""
    undirected: tuple[Edge, ...]
    """Each undirected edge once."""
    _directed = None

    def __init__(
        self,
        directed: Edges = (),
        undirected: Edges = (),
        nodes: Names = (),
        *,
        unobserved: Names = (),
        selected: Names = (),
        adjusted: Names = (),
        exposure: Names = (),
        outcome: Names = (),
        positions: Positions | None = None,
    ) -> None:
        directed = unwrapped(directed)
        undirected = unwrapped(undirected)
        mixed = read_links(directed, nodes, None)
        more = read_links(undirected, (), False)
        arrows = DAG(mixed.arrows, mixed.nodes)
        rest = Graph(mixed.lines + more.lines, [*arrows.nodes, *more.nodes])
        taken = set(arrows.edges)
        for a, b in rest.edges:
            if (a, b) in taken or (b, a) in taken:
                raise InvalidInput(f"the edge between {a} and {b} is both directed and undirected")
        self._set_nodes(rest.nodes, positions, directed)
        marked = directed if marks_of(directed) else undirected
        self._set_marks(marked, unobserved, selected, adjusted, exposure, outcome)
        self._set(directed=arrows.edges, undirected=rest.edges)

    @classmethod
    def _from_links(cls, links: Links, **options: Any) -> Self:
        return cls(links.arrows, links.lines, links.nodes, **options)

    def arrows_and_lines(self) -> tuple[tuple[Edge, ...], tuple[Edge, ...]]:
        """The directed edges, and the undirected ones."""
        return self.directed, self.undirected

    def with_edge(self, a: str, b: str, *, directed: bool = True) -> Self:
        """This graph with a → b, or else a — b, in place of an edge of the other kind.

        >>> pgm.PDAG("A -- B -- C").with_edge("B", "A")
        PDAG('B -> A; B -- C')
        """
        return editing.with_edge(self, a, b, directed)

    def compare(self, other: Edges) -> Comparison:
        """How this graph's CPDAG differs from another's, as for `DAG.compare`."""
        from pgm.graphs.comparison import Comparison

        return Comparison(self, other)

    @staticmethod
    def from_pattern(pattern: Pattern, like: NamedGraph) -> PDAG:
        """A numbered pattern with the names, positions and marks of another graph."""
        edges = like.named_edges(pattern.directed()), like.named_edges(pattern.undirected())
        return PDAG(*edges, like.nodes, positions=like.positions, **like.marks)

    @staticmethod
    def of_class(dag: DAG) -> PDAG:
        """The CPDAG of a DAG; `DAG.cpdag` is the usual way here."""
        label = compelled_arrows.sized(len(dag.nodes) + 3 * len(dag.edges))
        compelled = np.empty(len(dag.edges), np.bool_)
        compelled[np.argsort(dag.ends[1], kind="stable")] = label(dag.parent_lists, dag.order)
        cpdag = PDAG._over_nodes_of(dag)
        cpdag._set(
            directed=tuple(compress(dag.edges, compelled.tolist())),
            undirected=tuple(compress(dag.edges, (~compelled).tolist())),
        )
        return cpdag

    def pattern(self) -> Pattern:
        """A new numbered copy that the functions of `pgm.graphs.orientation` can work on."""
        number = self._numbers
        return Pattern(
            len(self.nodes),
            ((number[a], number[b]) for a, b in self.directed),
            ((number[a], number[b]) for a, b in self.undirected),
        )

    def skeleton(self) -> Graph:
        """The same edges, all undirected."""
        return Graph(
            self.directed + self.undirected, self.nodes, positions=self.positions, **self.marks
        )

    def completed(self) -> PDAG:
        """This graph with every edge directed that points the same way in all of `dags()`.

        >>> pgm.PDAG("A -> B; B -- C; D -- A").completed()
        PDAG('A -> B; B -> C; A -- D')
        """
        self.to_dag()  # Meek's rules mean nothing unless there is one.
        pattern = self.pattern()
        apply_meek_rules(pattern)
        return PDAG.from_pattern(pattern, self)

    def to_dag(self) -> DAG:
        """One DAG with these edges, these arrows and no v-structure but those drawn."""
        edges = extension(self.pattern())
        if edges is None:
            raise InvalidInput(
                "no DAG fits this graph: every way to direct its undirected edges makes a cycle "
                "or a new v-structure"
            )
        return self._dag(edges)

    def dags(self) -> Iterator[DAG]:
        """Every such DAG, lazily. For a CPDAG, that is the whole equivalence class."""
        return map(self._dag, extensions(self.pattern()))

    def _dag(self, edges: Iterable[Pair]) -> DAG:
        return DAG(self.named_edges(edges), self.nodes, positions=self.positions, **self.marks)

    def _key(self) -> tuple[object, ...]:
        lines = frozenset(map(frozenset, self.undirected))
        return frozenset(self.nodes), frozenset(self.directed), lines

    def __repr__(self) -> str:
        return self._text({"->": self.directed, "--": self.undirected})
