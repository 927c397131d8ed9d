"""Directed acyclic graphs: the structure of a Bayesian network."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import combinations, compress
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from pgm.core.independence import Independence
from pgm.core.latex import Formula, probability, product_equation
from pgm.core.names import Names, NameSet, as_names
from pgm.core.verdict import Verdict
from pgm.graphs import adjustment
from pgm.graphs.base import BYTES_AN_EDGE, CHILD, Edges, Positions, require_statements
from pgm.graphs.bidirected import CommonCauses, common_causes_in, name_common_causes
from pgm.graphs.dseparation import queries
from pgm.graphs.dseparation.bitmask import MOST_NODES, BitmaskDAG
from pgm.graphs.dseparation.queries import COLLECTIONS, Query
from pgm.graphs.dseparation.search import packed_links
from pgm.graphs.dseparation.valves import Valves
from pgm.graphs.graph import Graph
from pgm.graphs.independence_graph import IndependenceGraph
from pgm.graphs.reading import read_causal_links, unwrapped
from pgm.graphs.text import Edge, Links
from pgm.runtime.arrays import NONE, Flags, Ints
from pgm.runtime.errors import Advice, InvalidInput
from pgm.runtime.memory import require_memory
from pgm.runtime.ragged import Ragged, a_cycle, grouped, reachable, sorted_topologically

if TYPE_CHECKING:
    from pgm.graphs.comparison import Comparison
    from pgm.graphs.identification import Estimand
    from pgm.graphs.pdag import PDAG
    from pgm.graphs.triangulation import Triangulation

_MOST_PRINTED = 50


class DAG(IndependenceGraph):
    """A directed graph without cycles, over named variables.

    In the causal methods, X and Y default to `exposure` and `outcome`, and every `unobserved=` adds
    to the `unobserved` nodes. The effect is the whole population's, sought from `selected` cases.

    Args:
        edges: Text such as `"A -> B -> C; D -> B"`, dagitty's or DOT's text, (parent, child)
            pairs, a from/to table, an adjacency matrix, or a `networkx.DiGraph`. In text,
            `A <-> B` is a hidden common cause: an unobserved parent of both, named `U_A_B`.
        nodes: More nodes, with or without edges. They come first in `.nodes`. For a matrix that is
            an array, the names of its rows and columns.
        bidirected: More hidden common causes, as pairs of names.
        unobserved: Nodes that can never be measured. Separators and adjustment sets avoid them.
        selected: Nodes that decided which cases are in the data, as in a hospital's records.
        adjusted: Nodes that every adjustment set must hold.
        exposure: The cause that a causal query is about, unless it names another.
        outcome: Likewise, the node on which the effect is sought.
        positions: The (x, y) of any nodes.

    >>> g = pgm.DAG("E -> R; E -> A; B -> A; A -> C")
    >>> g.parents("A")
    {'B', 'E'}
    >>> g.d_separated("R", "C", given="E"), g.d_separated("R", "B", given="A")
    (True, False)
    """

    edges: tuple[Edge, ...]
    """The (parent, child) pairs."""
    parent_lists: Ragged
    child_lists: Ragged
    ends: Ints
    """`edges` as numbers, shaped (2, edge): the parents, then the children."""
    order: Ints
    """`topological_order` as numbers."""
    _links: Ints
    _directed = True

    def __init__(
        self,
        edges: Edges = (),
        nodes: Names = (),
        *,
        bidirected: Edges = (),
        unobserved: Names = (),
        selected: Names = (),
        adjusted: Names = (),
        exposure: Names = (),
        outcome: Names = (),
        positions: Positions | None = None,
    ) -> None:
        edges = unwrapped(edges)
        (names, pairs, _), confounded = read_causal_links(edges, nodes, bidirected)
        if confounded:
            causes = name_common_causes(confounded, names, getattr(edges, "bidirected", ()))
            names += causes
            pairs += [(cause, end) for cause, ends in causes.items() for end in ends]
            unobserved = (*as_names(unobserved, "unobserved"), *causes)
        self._set_nodes(names, positions, edges)
        self._set_marks(edges, unobserved, selected, adjusted, exposure, outcome)
        distinct = tuple(dict.fromkeys(pairs))
        self._set_edges(distinct, self._numbered_edges(distinct))

    @classmethod
    def _from_links(cls, links: Links, **options: Any) -> Self:
        return cls(links.arrows, links.nodes, **options)

    def arrows_and_lines(self) -> tuple[tuple[Edge, ...], tuple[Edge, ...]]:
        """The directed edges, and the undirected ones."""
        return self.edges, ()

    def is_directed(self) -> bool:
        """True."""
        return True

    @property
    def bidirected(self) -> tuple[Edge, ...]:
        """The pairs that `<->` joins.

        >>> g = pgm.DAG("X -> Y; X <-> Y")
        >>> g.bidirected, g.parents("Y"), g.unobserved
        ((('X', 'Y'),), {'U_X_Y', 'X'}, {'U_X_Y'})
        """
        return tuple(self._common_causes.values())

    @cached_property
    def _common_causes(self) -> CommonCauses:
        return common_causes_in(self)

    # Relatives. Each takes one name or several.

    @cached_property
    def topological_order(self) -> tuple[str, ...]:
        """The nodes, with parents before their children."""
        return tuple(map(self.nodes.__getitem__, self.order.tolist()))

    def parents(self, names: Names) -> NameSet:
        """The nodes with an edge into any of these."""
        return self.named(self._one_step(self.parent_lists, names))

    def children(self, names: Names) -> NameSet:
        """The nodes with an edge from any of these."""
        return self.named(self._one_step(self.child_lists, names))

    def family(self, names: Names) -> NameSet:
        """These nodes and their parents."""
        names = as_names(names)
        return NameSet(self.parents(names).union(names))

    def ancestors(self, names: Names) -> NameSet:
        """The nodes with a directed path to any of these. No node is its own ancestor."""
        return self.named(self._any_steps(self.parent_lists, names))

    def descendants(self, names: Names) -> NameSet:
        """The nodes with a directed path from any of these. No node is its own descendant."""
        return self.named(self._any_steps(self.child_lists, names))

    def non_descendants(self, names: Names) -> NameSet:
        """All nodes but these, their parents and their descendants, as in Darwiche's book."""
        names = as_names(names)
        others = ~self._any_steps(self.child_lists, names)
        others[self.numbered(self.family(names))] = False
        return self.named(others)

    # Independence

    def factorization(self) -> Formula:
        """The chain rule on this graph, as text and LaTeX.

        >>> pgm.DAG("A -> C <- B").factorization()
        P(A, B, C) = P(A) P(B) P(C | A, B)
        """
        parents = ([self.nodes[p] for p in self.parent_lists.of(node)] for node in self.order)
        terms = map(probability, ([name] for name in self.topological_order), parents)
        return product_equation(probability(self.topological_order), list(terms))

    def markov_assumptions(self) -> list[Independence]:
        """For each node that has any: it is independent of its non-descendants given its parents.

        >>> pgm.DAG("A -> B -> C").markov_assumptions()
        [C ⟂ A | B]
        """
        require_statements(len(self.nodes), len(self.nodes))
        others = ((name, self.non_descendants(name)) for name in self.nodes)
        return [Independence(name, rest, self.parents(name)) for name, rest in others if rest]

    def d_separated(self, x: Names, y: Names, given: Names | None = ()) -> bool:
        """Whether every path between X and Y is blocked, so that X ⟂ Y | given in every model.

        False does not promise a dependence: that is up to the numbers. To ask about the selected
        cases rather than the whole population, name the `selected` nodes in `given`.

        This is the fast form of `pgm.textbook.pruning_test`.
        """
        bitmasks = self._bitmasks
        if bitmasks is not None and type(x) is str and type(y) is str:
            zs: Any = given if type(given) in COLLECTIONS else as_names(given, "given")
            if (quick := bitmasks.separated(x, y, zs)) is not None:
                return quick
            given = zs
        return queries.answer(self, x, y, given)

    _separated = d_separated

    @cached_property
    def _bitmasks(self) -> BitmaskDAG | None:
        return BitmaskDAG(self) if len(self.nodes) <= MOST_NODES else None

    def d_separated_many(self, questions: Iterable[Query]) -> Flags:
        """A bool for each query: (x, y), (x, y, given), an `Independence` or its text."""
        return queries.answer_all(self, questions)

    # Causes. Every arrow is taken as a direct cause, and no common cause as left out.

    def do(self, names: Names) -> Self:
        """The graph after an intervention on these nodes: they lose the edges into them.

        >>> pgm.DAG("Budget -> Advert; Budget, Advert -> Sales").do("Advert")
        DAG('Budget -> Sales; Advert -> Sales')
        """
        forced = self.numbered(names)
        graph = self._without(self._edges_at(CHILD, forced))
        ends = self.named(forced)
        idle = [cause for cause, pair in self._common_causes.items() if ends.intersection(pair)]
        return graph.without(idle) if idle else graph

    def identify(
        self,
        x: Names | None = None,
        y: Names | None = None,
        given: Names = (),
        *,
        unobserved: Names = (),
    ) -> Estimand:
        """A formula for P(y | do(x), given) in terms of the observed nodes' distribution.

        It is an adjustment or the front door if one of those serves, and otherwise comes from the
        complete ID and IDC algorithms. It prints, gives its LaTeX, and evaluates on data.

        Raises:
            NotIdentified: If there is no such formula. The error's `hedge` shows why.

        >>> pgm.DAG("X -> Z -> Y; X <-> Y").identify("X", "Y")
        P(Y | do(X)) = Σ_{Z} P(Z | X) Σ_{X′} P(Y | X′, Z) P(X′)
        """
        from pgm.graphs.identification import identify

        return identify(*adjustment.effect_of(self, x, y, as_names(given, "given"), unobserved))

    def instruments(
        self, x: Names | None = None, y: Names | None = None, *, unobserved: Names = ()
    ) -> dict[str, NameSet]:
        """Each node that is tied to X, and to Y only through X, with what must be given for that.

        >>> g = pgm.DAG("Luck, Bus -> School; Town -> Bus, Pay; School -> Pay; School <-> Pay")
        >>> g.instruments("School", "Pay")
        {'Luck': set(), 'Bus': {'Town'}}
        """
        from pgm.graphs.instruments import instruments

        return instruments(adjustment.effect_of(self, x, y, (), unobserved)[0])

    def is_backdoor(
        self,
        x: Names | None = None,
        y: Names | None = None,
        given: Names | None = None,
        *,
        unobserved: Names = (),
    ) -> Verdict:
        """Pearl's back-door criterion: no descendant of X is given, and no path into X is open.

        `given` and the counterexample are as for `is_adjustment_set`.

        >>> pgm.DAG("Budget -> Advert; Budget, Advert -> Sales").is_backdoor("Advert", "Sales")
        False: the back-door path Advert ← Budget → Sales is open.
        """
        return adjustment.is_backdoor(*adjustment.effect_of(self, x, y, given, unobserved))

    def is_frontdoor(
        self,
        x: Names | None = None,
        y: Names | None = None,
        through: Names = (),
        *,
        unobserved: Names = (),
    ) -> Verdict:
        """Pearl's front-door criterion, for the mediators M named in `through`.

        M lies on every directed path from X to Y, no back-door path from X to M is open, and X
        blocks those from M to Y. Then P(y | do(x)) = Σ P(m | x) Σ P(y | m, x′) P(x′).

        >>> g = pgm.DAG("Gene -> Smoking, Cancer; Smoking -> Tar -> Cancer", unobserved="Gene")
        >>> bool(g.is_frontdoor("Smoking", "Cancer", through="Tar"))
        True
        """
        mediators = as_names(through, "through")
        return adjustment.is_frontdoor(*adjustment.effect_of(self, x, y, mediators, unobserved))

    def is_adjustment_set(
        self,
        x: Names | None = None,
        y: Names | None = None,
        given: Names | None = None,
        *,
        unobserved: Names = (),
        direct: bool = False,
    ) -> Verdict:
        """Whether adjusting for the given nodes yields the effect of X on Y in every model.

        Every back-door set is one, but so are some sets with descendants of X. Without `given`, the
        graph's `adjusted` nodes are checked. The counterexample is a node that may not be given, or
        an open path. `direct` is as for `adjustment_sets`.

        >>> pgm.DAG("X -> Y -> S", exposure="X", outcome="Y", selected="S").is_adjustment_set()
        False: the open path Y → S ends at a selected node.
        """
        effect, zs = adjustment.effect_of(self, x, y, given, unobserved, direct)
        return effect.check(zs)

    def adjustment_sets(
        self,
        x: Names | None = None,
        y: Names | None = None,
        *,
        unobserved: Names = (),
        required: Names = (),
        minimal: bool = True,
        direct: bool = False,
    ) -> Iterator[NameSet]:
        """The minimal adjustment sets for the effect of X on Y, lazily. There may be none.

        Args:
            x: The cause: one node or several.
            y: The outcome: one node or several.
            unobserved: Nodes that cannot be adjusted for.
            required: Nodes that every set must hold, besides the graph's `adjusted` ones.
            minimal: False yields every valid set, not only those from which nothing can be dropped.
            direct: Seek the effect along the arrow from X to Y alone, with Y's other causes held
                fixed. The sets then block the paths through mediators too.

        >>> g = pgm.DAG("Age -> Diet, Sport; Sport -> Health; Diet -> Health")
        >>> list(g.adjustment_sets("Diet", "Health"))
        [{'Age'}, {'Sport'}]
        >>> list(g.adjustment_sets("Diet", "Health", unobserved="Age"))
        [{'Sport'}]
        >>> list(pgm.DAG("X -> M, Y; M -> Y").adjustment_sets("X", "Y", direct=True))
        [{'M'}]
        """
        held = as_names(required, "required")
        effect, asked = adjustment.effect_of(self, x, y, held, unobserved, direct)
        return adjustment.all_sets(effect, asked, minimal)

    def minimum_adjustment_set(
        self,
        x: Names | None = None,
        y: Names | None = None,
        *,
        unobserved: Names = (),
        direct: bool = False,
    ) -> NameSet:
        """An adjustment set with the fewest nodes, and of those the one nearest to Y.

        Raises:
            NoSeparator: If there is no adjustment set.
        """
        return adjustment.minimum_set(*adjustment.effect_of(self, x, y, None, unobserved, direct))

    def optimal_adjustment_set(
        self,
        x: Names | None = None,
        y: Names | None = None,
        *,
        unobserved: Names = (),
        direct: bool = False,
    ) -> NameSet:
        """The adjustment set whose estimate of the effect has the least asymptotic variance.

        It is the parents of the nodes on causal paths, less X and those nodes (Henckel, Perković
        and Maathuis, 2022). If some of them are unobserved, or other nodes are adjusted or
        selected, no set need be best for all numbers; the result is then the best of those made of
        ancestors of X, Y and those nodes, which include all minimal sets (Smucler, Sapienza and
        Rotnitzky, 2022).

        Raises:
            NoSeparator: If there is no adjustment set.

        >>> g = pgm.DAG("Age -> Diet, Sport; Sport, Diet, Genes -> Health")
        >>> g.optimal_adjustment_set("Diet", "Health")
        {'Genes', 'Sport'}
        """
        return adjustment.optimal_set(*adjustment.effect_of(self, x, y, None, unobserved, direct))

    # Equivalence and other forms

    def v_structures(self) -> list[tuple[str, str, str]]:
        """Each (a, c, b) with a → c ← b and no edge between a and b."""
        parents = np.diff(self.parent_lists.starts)
        pairs = int((parents * (parents - 1) // 2).sum())
        require_memory(BYTES_AN_EDGE * pairs, f"looking at {pairs:,} pairs of parents")
        joined = set(self.edges)
        return [
            (a, child, b)
            for child in self.nodes
            for a, b in combinations(self.parents(child), 2)
            if (a, b) not in joined and (b, a) not in joined
        ]

    def equivalent(self, other: DAG) -> bool:
        """Whether two DAGs have the same nodes and d-separations. `is_pmap` tells how they differ.

        >>> pgm.DAG("A -> B -> C").equivalent(pgm.DAG("A <- B -> C"))
        True
        """
        if not isinstance(other, DAG):
            advice = Advice("compare their independencies", "is_pmap", source=...)
            raise InvalidInput(f"equivalent compares two DAGs, and {other!r} is not one", advice)
        return self.cpdag()._key() == other.cpdag()._key()

    def compare(self, other: Edges) -> Comparison:
        """How this graph's CPDAG differs from that of another graph or model, such as the truth.

        >>> pgm.DAG("A -> B -> C -> D").compare("B -> A; B -> C; D")
        Distance 1: 0 missing, 1 extra, 0 reversed.
        difference  this CPDAG  the other
        extra       C – D
        """
        from pgm.graphs.comparison import Comparison

        return Comparison(self, other)

    def skeleton(self) -> Graph:
        """The same edges, undirected."""
        return Graph(self.edges, self.nodes, positions=self.positions, **self.marks)

    def moral(self) -> Graph:
        """The skeleton, with every two parents of a node joined as well.

        >>> pgm.DAG("A -> C <- B").moral()
        Graph('A -- C; B -- C; A -- B')
        """
        marriages = [(a, b) for a, _, b in self.v_structures()]
        return Graph([*self.edges, *marriages], self.nodes, positions=self.positions, **self.marks)

    def triangulate(self, order: Names | None = None) -> Triangulation:
        """The triangulation of the moral graph, as `Graph.triangulate` describes."""
        return self.moral().triangulate(order)

    def cpdag(self) -> PDAG:
        """The equivalence class: an edge stays directed if it is so in every equivalent DAG."""
        from pgm.graphs.pdag import PDAG

        return PDAG.of_class(self)

    def to_networkx(self) -> Any:
        """A new `networkx.DiGraph`. Marks become node attributes, such as `unobserved=True`."""
        import networkx

        return self._in_networkx(networkx.DiGraph(), self.edges)

    # The edges as arrays

    def _set_edges(self, edges: tuple[Edge, ...], ends: Ints) -> None:
        count, (parents, children) = len(self.nodes), ends
        self._set(
            edges=edges,
            ends=ends,
            parent_lists=grouped(count, children, parents),
            child_lists=grouped(count, parents, children),
            _links=packed_links(count, parents, children),
        )
        self._set(order=sorted_topologically.sized(len(self._links))(self.child_lists))
        if len(self.order) < count:
            names = [self.nodes[node] for node in a_cycle(self.parent_lists, self.order)]
            cycle = " → ".join(names[:_MOST_PRINTED] + ["…"] * (len(names) > _MOST_PRINTED))
            raise InvalidInput(f"a DAG has no cycle, but these edges make one: {cycle}")

    def _without(self, removed: Flags) -> Self:
        """The same graph less the edges marked."""
        graph, kept = self._over_nodes_of(self), ~removed
        edges = tuple(compress(self.edges, kept.tolist()))
        graph._set_edges(edges, self.ends.compress(kept, axis=1))
        return graph

    def _edges_at(self, end: int, nodes: Ints) -> Flags:
        """Mark the edges whose `PARENT` or `CHILD` is one of these nodes."""
        return np.isin(self.ends[end], nodes)

    def _one_step(self, links: Ragged, names: Names) -> Ints:
        return np.concatenate([NONE, *map(links.of, self.numbered(names))])

    def _any_steps(self, links: Ragged, names: Names) -> Flags:
        return reachable.sized(len(self._links))(links, self._one_step(links, names), NONE)

    def _above(self, nodes: Ints, avoiding: Ints = NONE) -> Flags:
        """Mark these nodes and their ancestors."""
        return reachable.sized(len(self._links))(self.parent_lists, nodes, avoiding)

    def _below(self, nodes: Ints) -> Flags:
        """Mark these nodes and their descendants."""
        return reachable.sized(len(self._links))(self.child_lists, nodes, NONE)

    # What every independence graph supplies

    @property
    def _parents_and_children(self) -> tuple[Ragged, Ragged]:
        return self.parent_lists, self.child_lists

    def _connected(self, xs: Ints, zs: Ints) -> Flags:
        connected = np.zeros(len(self.nodes), np.bool_)
        connected[Valves(self, zs).open_walks(xs)[0] // 2] = True
        return connected

    @cached_property
    def _cut_links(self) -> Ragged:
        """The moral graph, with node i joined to its parents through the hub `len(nodes) + i`."""
        count, (parents, children) = len(self.nodes), self.ends
        members = np.concatenate([np.arange(count), parents])
        hubs = count + np.concatenate([np.arange(count), children])
        return grouped(2 * count, np.concatenate([members, hubs]), np.concatenate([hubs, members]))

    def _relevant(self, asked: Ints) -> Flags:
        kept = self._above(asked)
        return np.concatenate([kept, kept])

    def _key(self) -> tuple[object, ...]:
        return frozenset(self.nodes), frozenset(self.edges)

    def __repr__(self) -> str:
        graph, bidirected = self._folded()
        return graph._text({"->": graph.edges, "<->": bidirected})


def dag_of(graph: DAG | Edges) -> DAG:
    """The DAG itself, or one built from its edges."""
    return graph if isinstance(graph, DAG) else DAG(graph)
