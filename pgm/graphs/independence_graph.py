"""A graph read as a claim about independence: what DAGs and undirected graphs answer alike."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from pgm.core.independence import Independence, as_statement
from pgm.core.names import Names, NameSet, as_names, refuse_overlap
from pgm.graphs import separators
from pgm.graphs.base import NamedGraph
from pgm.graphs.cuts import FlowNetwork
from pgm.graphs.text import Edge
from pgm.runtime.arrays import Flags, Ints
from pgm.runtime.ragged import Ragged

if TYPE_CHECKING:
    from pgm.core.verdict import Verdict
    from pgm.graphs.dseparation.explanation import Explanation
    from pgm.independence.sources import AnySource


class IndependenceGraph(NamedGraph, ABC):
    """A graph whose separations stand for independencies. In a DAG, they are d-separations.

    A query that names its condition is answered as it stands. Methods that choose conditions
    keep to those that data can meet: with every `selected` node, and no `unobserved` one.
    """

    edges: tuple[Edge, ...]

    @abstractmethod
    def is_directed(self) -> bool:
        """Whether this is a `DAG`."""

    # Separation

    def implies(self, statement: Independence | str) -> bool:
        """Whether the statement holds in every distribution that factorises over this graph."""
        statement = as_statement(statement)
        return self._separated(statement.x, statement.y, statement.given)

    def explain_separation(
        self, x: Names, y: Names, given: Names | None = (), *, all_paths: bool = False
    ) -> Explanation:
        """Whether X and Y are separated, with the reasons.

        With `all_paths`, it also lists every path with what closes it.

        >>> pgm.DAG("E -> R; E -> A; B -> A; A -> C").explain_separation("R", "B", given="C")
        R and B are not d-separated given C.
        1. Leaves deleted: none
        2. Edges cut, because they leave a given node: none
        3. In what is left, R and B are connected.
        An open path: R ← E → A ← B
          E: divergent valve, open because E is not given
          A: convergent valve, open because its descendant C is given
        >>> pgm.Graph("A -- B -- C -- D; A -- D").explain_separation("A", "C", given="B")
        A and C are not separated given B.
        1. Given nodes deleted: B
        2. In what is left, A and C are connected.
        An open path: A – D – C
        """
        from pgm.graphs.dseparation.explanation import explain

        return explain(self, x, y, given, all_paths)

    def separated_from(self, x: Names, given: Names | None = ()) -> NameSet:
        """All nodes that the given ones separate from X.

        >>> pgm.DAG("E -> R; E -> A; B -> A; A -> C").separated_from("R", given="E")
        {'A', 'B', 'C'}
        """
        x = as_names(x, "x")
        given = as_names(given, "given")
        xs, zs = self.numbered(x), self.numbered(given)
        refuse_overlap(x, given)
        apart = ~self._connected(xs, zs)
        apart[zs] = False
        return self.named(apart)

    def markov_blanket(self, names: Names, within: Names | None = None) -> NameSet:
        """The smallest set that separates these nodes from all others.

        In a DAG that is their parents, children and children's other parents. With `within`, only
        those nodes count, as if the rest were summed out.

        >>> g = pgm.DAG("E -> R; E -> A; B -> A; A -> C")
        >>> g.markov_blanket("B"), g.markov_blanket("C", within=["R", "B"])
        ({'A', 'E'}, {'B', 'R'})
        """
        own = self.numbered(names)
        others = np.arange(len(self.nodes)) if within is None else self.numbered(within)
        problem = separators.cut_problem(self, own, others, own[:0], own[:0])
        return self.named(problem.reach(problem.x, problem.y) & problem.y & ~problem.x)

    def independencies(self, most_given: int | None = None) -> Iterator[Independence]:
        """Every X ⟂ Y | Z between two observed variables that the graph implies, lazily.

        Smaller conditions come first; `most_given` stops at that size, not counting the selected
        nodes, which are in every one. Together the statements fix all others that data can test,
        since two sets are separated exactly when each pair of their members is.

        >>> list(pgm.DAG("A -> B -> C <- D").independencies(most_given=1))
        [A ⟂ D, B ⟂ D, B ⟂ D | A, A ⟂ C | B, A ⟂ D | B]
        """
        return separators.independencies(self, most_given)

    # Separators

    def minimum_separator(
        self, x: Names, y: Names, *, required: Names = (), forbidden: Names = ()
    ) -> NameSet:
        """A separator with the fewest nodes. It is empty if X and Y need none.

        Args:
            x: One node or several.
            y: One node or several.
            required: Nodes that it must hold, besides the selected ones.
            forbidden: Nodes that it must not hold, besides unobserved ones that are not required.

        Raises:
            NoSeparator: If no allowed set separates X from Y.

        >>> g = pgm.DAG("Glacier -> Spring; Spring -> East, West; East, West -> Pond")
        >>> g.minimum_separator("Glacier", "Pond")
        {'Spring'}
        >>> g.minimum_separator("Glacier", "Pond", forbidden="Spring")
        {'East', 'West'}
        """
        return separators.minimum(self, separators.checked_query(self, x, y, required, forbidden))

    def minimal_separators(
        self, x: Names, y: Names, *, required: Names = (), forbidden: Names = ()
    ) -> Iterator[NameSet]:
        """Every separator from which no node can be dropped, other than the required ones.

        They come lazily, not by size, and each within polynomial time. There may be none.

        >>> g = pgm.DAG("Glacier -> Spring; Spring -> East, West; East, West -> Pond")
        >>> list(g.minimal_separators("Glacier", "Pond"))
        [{'Spring'}, {'East', 'West'}]
        """
        return separators.minimal(self, separators.checked_query(self, x, y, required, forbidden))

    def separators(
        self, x: Names, y: Names, *, required: Names = (), forbidden: Names = ()
    ) -> Iterator[NameSet]:
        """Every separator, minimal or not: lazily, and each within polynomial time."""
        return separators.every(self, separators.checked_query(self, x, y, required, forbidden))

    # Maps

    def is_imap(self, source: AnySource, *, tolerance: float | None = None) -> Verdict:
        """Whether every separation in the graph is an independence of the source.

        The counterexample is a separation that is not.

        Args:
            source: A model, a joint `Factor`, another graph, a `closure`, or statements, which
                stand for all that follows from them.
            tolerance: As for `DiscreteModel.independent`.

        >>> pgm.DAG("E -> R; E -> A; B -> A; A -> C").is_imap(pgm.example("earthquake_radio"))
        True: every separation in the graph holds in the distribution.
        """
        from pgm.independence.maps import is_imap, matched

        return is_imap(self, matched(self, source, tolerance))

    def is_minimal_imap(self, source: AnySource, *, tolerance: float | None = None) -> Verdict:
        """Whether the graph is an I-map, and is one no longer once any edge is removed.

        The counterexample is that of `is_imap`, or else an edge that can go.
        """
        from pgm.independence.maps import is_minimal_imap, matched

        return is_minimal_imap(self, matched(self, source, tolerance))

    def is_dmap(self, source: AnySource, *, tolerance: float | None = None) -> Verdict:
        """Whether every independence of the source is a separation in the graph.

        The counterexample is an independence that is not. A distribution has to be tested
        statement by statement, so past about a dozen variables this finds one or raises `TooLarge`.
        """
        from pgm.independence.maps import is_dmap, matched

        return is_dmap(self, matched(self, source, tolerance))

    def is_pmap(self, source: AnySource, *, tolerance: float | None = None) -> Verdict:
        """Whether the graph is a perfect map: an I-map and a D-map."""
        from pgm.independence.maps import is_pmap, matched

        return is_pmap(self, matched(self, source, tolerance))

    # What each kind of graph supplies

    @abstractmethod
    def _separated(self, x: Names, y: Names, given: Names) -> bool: ...

    @property
    @abstractmethod
    def _parents_and_children(self) -> tuple[Ragged, Ragged]:
        """For `Valves`. In an undirected graph, every neighbour counts as a parent."""

    @abstractmethod
    def _connected(self, xs: Ints, zs: Ints) -> Flags:
        """Mark X and the nodes that Z does not separate from it. Z may be marked or not."""

    @property
    @abstractmethod
    def _cut_links(self) -> Ragged:
        """The undirected graph in which separators are cuts. Any hubs follow the nodes."""

    @abstractmethod
    def _relevant(self, asked: Ints) -> Flags:
        """The part of that graph that matters to a query about these nodes."""

    @cached_property
    def _flow_network(self) -> FlowNetwork:
        return FlowNetwork.of(self._cut_links)
