"""Building maps: a minimal I-map, which always exists, and a perfect map, which may not."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import combinations
from typing import TYPE_CHECKING, Any

from pgm.core.independence import Independence
from pgm.core.names import Names, as_ordered_names, listed, unknown_name
from pgm.graphs.dag import DAG
from pgm.graphs.graph import Graph
from pgm.graphs.orientation import extension
from pgm.graphs.pdag import PDAG
from pgm.independence.maps import apart_given_rest, is_imap, is_pmap, is_removable, without
from pgm.independence.sources import Consequences, Separations, Source, as_source
from pgm.runtime.errors import InvalidInput, TooLarge

if TYPE_CHECKING:
    from pgm.independence.sources import AnySource

_MOST_NEIGHBOURS = 16


def minimal_imap(
    source: AnySource,
    order: Names | None = None,
    *,
    directed: bool = True,
    tolerance: float | None = None,
) -> DAG | Graph:
    """A graph whose separations all hold in the source, and that needs every one of its edges.

    Each variable takes as parents a minimal set of earlier ones that makes it independent of the
    other earlier ones. If the source is positive that set is unique, and so is the undirected map.

    Args:
        source: A model, a joint `Factor`, a graph, a `closure` or statements.
        order: All variables, parents first. The default is the source's own order.
        directed: False asks for a `Graph`.
        tolerance: As for `DiscreteModel.independent`.

    >>> net = pgm.example("earthquake_radio")
    >>> pgm.minimal_imap(net, ["C", "A", "B", "E", "R"])
    DAG('C -> A; A -> B; A -> E; B -> E; E -> R')
    >>> pgm.minimal_imap(net, directed=False)
    Graph('E -- B; E -- R; E -- A; B -- A; A -- C')
    """
    found = as_source(source, tolerance)
    names = _checked_order(found, order)
    if directed:
        parents = (_boundary(name, names[:i], found) for i, name in enumerate(names))
        edges = [(p, n) for n, some in zip(names, parents, strict=True) for p in some]
        return DAG(edges, names, **_marks(found))
    needed = _pairwise_graph(names, found)
    if is_imap(needed, found):
        return needed
    graph = _undirected_imap(names, found)
    kept = set(needed.edges)
    for edge in graph.edges:  # An edge that is needed now is still needed once others have gone.
        if edge not in kept and is_removable(edge, graph, found):
            graph = without(edge, graph)
    return graph


def find_pmap(
    source: AnySource, *, directed: bool = True, tolerance: float | None = None
) -> DAG | Graph | None:
    """A graph whose separations are exactly the source's independencies; None if there is none.

    Any DAG equivalent to the result is a perfect map too: see its `cpdag()`. The arguments are
    those of `minimal_imap`, and the limits those of `is_dmap`.

    >>> collider = pgm.BayesNet.random("A -> C <- B", seed=0).joint()
    >>> pgm.find_pmap(collider), pgm.find_pmap(collider, directed=False)
    (DAG('A -> C; B -> C'), None)
    """
    found = as_source(source, tolerance)
    if directed and isinstance(found, Separations) and isinstance(found.graph, DAG):
        return found.graph
    # If there is a perfect map, this is the map itself or its moral graph.
    moral = _pairwise_graph(found.names, found)
    candidate = _directed_candidate(moral, found) if directed else moral
    return candidate if candidate and is_pmap(candidate, found) else None


def _marks(source: Source) -> Mapping[str, Any]:
    """The marks of the source's graph, which its maps inherit."""
    return source.graph.marks if source.graph else {}


def _checked_order(source: Source, order: Names | None) -> tuple[str, ...]:
    if order is None:
        return source.graph.topological_order if isinstance(source.graph, DAG) else source.names
    names = as_ordered_names(order, "order")
    known = set(source.names)
    for name in names:
        if name not in known and not isinstance(source, Consequences):
            raise unknown_name(name, source.names)
    if missing := known.difference(names):
        raise InvalidInput(f"order must list every variable, but lacks {listed(sorted(missing))}")
    return names


def _boundary(name: str, earlier: tuple[str, ...], source: Source) -> list[str]:
    """Drop the earlier variables one by one. By weak union, one that stays could not go later."""
    kept = set(source.graph.markov_blanket(name, within=earlier) if source.graph else earlier)
    for other in reversed(earlier):
        if other in kept and source.test(Independence(name, other, kept - {other})):
            kept.remove(other)
    return [other for other in earlier if other in kept]


def _undirected_imap(names: tuple[str, ...], source: Source) -> Graph:
    """An I-map that takes no test: the source's own moral graph, or else the complete graph."""
    if source.graph is None:
        return Graph(combinations(names, 2), names)
    rank = {name: position for position, name in enumerate(names)}
    known = source.graph.moral() if isinstance(source.graph, DAG) else source.graph
    edges = sorted(sorted([rank[a], rank[b]]) for a, b in known.edges)
    return Graph([(names[a], names[b]) for a, b in edges], names, **_marks(source))


def _pairwise_graph(names: tuple[str, ...], source: Source) -> Graph:
    """The edges that every undirected I-map has."""
    edges = _undirected_imap(names, source).edges
    return Graph(
        [edge for edge in edges if not apart_given_rest(edge, names, source)],
        names,
        **_marks(source),
    )


def _directed_candidate(moral: Graph, source: Source) -> DAG | None:
    """The one equivalence class that could be a perfect map.

    An edge of the moral graph is a marriage if some set separates its ends. The common neighbours
    outside that set are then common children.
    """
    tested = () if isinstance(source, Separations) else moral.edges
    marriages = {e: z for e in tested if (z := _separating_set(*e, moral, source)) is not None}
    skeleton = Graph([edge for edge in moral.edges if edge not in marriages], moral.nodes)
    pattern = PDAG(undirected=skeleton).pattern()
    for (a, b), separator in marriages.items():
        for child in skeleton.neighbours(a) & skeleton.neighbours(b) - separator:
            first, second, last = moral.numbered([a, b, child]).tolist()
            pattern.orient(first, last)
            pattern.orient(second, last)
    edges = extension(pattern)
    return None if edges is None else DAG(moral.named_edges(edges), moral.nodes, **_marks(source))


def _separating_set(a: str, b: str, moral: Graph, source: Source) -> set[str] | None:
    """If any set separates the two, one lies among the neighbours of either."""
    around = sorted(min(moral.neighbours(a), moral.neighbours(b), key=len) - {a, b})
    if len(around) > _MOST_NEIGHBOURS:
        raise TooLarge(
            f"{a} and {b} each have over {_MOST_NEIGHBOURS} neighbours: too many to try every set"
        )
    subsets = (set(some) for size in range(len(around) + 1) for some in combinations(around, size))
    return next((given for given in subsets if source.test(Independence(a, b, given))), None)
