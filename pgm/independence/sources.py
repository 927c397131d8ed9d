"""Distributions, graphs and lists of statements, as one kind of thing: a source of independencies.

Each obeys the semi-graphoid axioms, and that is all that the algorithms for maps rely on.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Protocol

from pgm.core.factor import Factor
from pgm.core.independence import Independence, Statements, as_statements
from pgm.core.verdict import Verdict
from pgm.graphs.dag import DAG
from pgm.graphs.graph import Graph
from pgm.graphs.independence_graph import IndependenceGraph
from pgm.graphs.pdag import PDAG
from pgm.independence.closures import MOST_VARIABLES, Closure
from pgm.independence.distributions import Distribution
from pgm.independence.masks import Alphabet
from pgm.independence.proofs import prove
from pgm.runtime.display import with_article
from pgm.runtime.errors import InvalidInput

if TYPE_CHECKING:
    from pgm.independence.distributions import Numbers

    AnySource = Numbers | IndependenceGraph | PDAG | Statements


class Source(Protocol):
    """Something that says which independencies hold."""

    noun: str
    names: tuple[str, ...]
    graph: IndependenceGraph | None
    """A graph that is known to be an I-map."""

    @property
    def positive(self) -> bool:
        """Whether intersection is known to hold."""

    def test(self, claim: Independence) -> Verdict:
        """Whether the claim holds."""

    def basis(self) -> Iterable[Independence]:
        """Independencies from which, with those of `graph`, all follow by the graphoid axioms."""


class Separations:
    """The separations of a graph."""

    noun = "the other graph"
    positive = True

    def __init__(self, graph: IndependenceGraph) -> None:
        self.graph: IndependenceGraph | None = graph
        self.names, self._implies = graph.nodes, graph.implies

    def test(self, claim: Independence) -> Verdict:
        """Whether the claim is a separation."""
        return Verdict(self._implies(claim), "")

    def basis(self) -> Iterable[Independence]:
        """None but the graph's."""
        return ()


class Consequences:
    """What follows from some statements."""

    noun = "the statements"
    graph: IndependenceGraph | None = None

    def __init__(self, statements: Statements) -> None:
        if isinstance(statements, Closure):
            self._closure = statements
            self._premises, self.positive = statements.premises, statements.positive
        else:
            self._premises = as_statements(statements)
            self.positive = False
        self.names = Alphabet(self._premises).names

    @cached_property
    def _closure(self) -> Closure:
        return Closure(self._premises)

    def test(self, claim: Independence) -> Verdict:
        """Whether the claim follows."""
        if not claim.names.issubset(self.names):
            return Verdict(False, "")
        if len(self.names) > MOST_VARIABLES:
            return Verdict(prove(claim, self._premises) is not None, "")
        return Verdict(claim in self._closure, "")

    def basis(self) -> Iterable[Independence]:
        """The statements themselves."""
        return self._premises


def as_source(source: AnySource, tolerance: float | None) -> Source:
    """Whatever the user brought, as a source."""
    if isinstance(source, PDAG):
        source = source.to_dag()
    if isinstance(source, IndependenceGraph):
        return Separations(source)
    if isinstance(source, Independence | Iterable):
        if not hasattr(source, "items") and not hasattr(source, "edges"):  # These yield names.
            return Consequences(source)
    elif isinstance(source, Factor) or hasattr(source, "factors"):
        return Distribution(source, tolerance)
    raise InvalidInput(
        "independencies come from a model, a joint Factor, a pgm graph or statements, "
        f"not {with_article(type(source).__name__)}"
    )


def local_basis(graph: IndependenceGraph) -> Iterator[Independence]:
    """A statement for each node, from which all separations follow.

    For a DAG, each node is independent of the earlier ones given its parents, and the semi-graphoid
    axioms suffice. An undirected graph has its local Markov property, and needs intersection too.
    """
    if isinstance(graph, Graph):
        yield from graph.local_markov()
    elif isinstance(graph, DAG):
        earlier = set[str]()
        for name in graph.topological_order:
            parents = graph.parents(name)
            if len(earlier) > len(parents):
                yield Independence(name, earlier - parents, parents)
            earlier.add(name)
