"""Which CPTs an answer needs, and whether cases without the latent variables determine them.

A district, or c-component, is a set of nodes joined by edges that leave latent nodes. With the
latent nodes summed out, the product of a district's CPTs is a function of observed nodes alone: its
c-factor, Q. Every interventional distribution is a sum of products of c-factors. Cases determine Q
for each district of the graph, and for some smaller sets (Tian and Pearl, 2002).

This module decides which. `identification` writes the same steps down as a formula, and a learned
network consults them before it answers after `do`.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Set
from typing import NamedTuple

Parents = Mapping[str, Collection[str]]
"""A DAG as the parents of each node."""

SELECTION = ""
"""A node that is 1 for the cases that are in the data. No other node can have this name."""


class Step(NamedTuple):
    """One round of Tian's algorithm, from the c-factor of some nodes to that of fewer."""

    ancestors: Set[str]
    """The nodes that are left once those that are no ancestors are summed out."""
    kept: Set[str]
    """Those of them that are left once the other districts are divided out."""


def ancestral(parents: Parents, nodes: Iterable[str], within: Set[str] | None = None) -> set[str]:
    """These nodes and their ancestors, in the graph restricted to `within`."""
    within = parents.keys() if within is None else within
    found, waiting = set[str](), list(nodes)
    while waiting:
        if (node := waiting.pop()) in within and node not in found:
            found.add(node)
            waiting += parents[node]
    return found


def joined(parents: Parents, nodes: Iterable[str], within: Set[str], by: Set[str]) -> set[str]:
    """The nodes of `within` that are joined to these by edges that leave the nodes in `by`."""
    return ancestral(_neighbours(parents, within, by), nodes, within)


def districts(parents: Parents, latent: Set[str], within: Set[str]) -> Iterator[set[str]]:
    """The districts of the graph restricted to `within`, in the order of their first nodes.

    >>> front_door = {"U": [], "X": ["U"], "M": ["X"], "Y": ["U", "M"]}
    >>> [sorted(each) for each in districts(front_door, {"U"}, set(front_door))]
    [['U', 'X', 'Y'], ['M']]
    """
    neighbours = _neighbours(parents, within, latent)
    seen = set[str]()
    for node in parents:
        if node in within and node not in seen:
            seen |= (district := ancestral(neighbours, [node], within))
            yield district


def _neighbours(parents: Parents, within: Set[str], by: Set[str]) -> Parents:
    neighbours: dict[str, list[str]] = defaultdict(list)
    for child in within:
        for parent in parents[child]:
            if parent in by and parent in within:
                neighbours[child].append(parent)
                neighbours[parent].append(child)
    return neighbours


def projected(parents: Parents, latent: Set[str]) -> dict[str, set[str]]:
    """The latent projection: a graph with the same effects, whose latent nodes are all roots.

    A node takes over the parents of its latent parents. Parents must come before their children,
    and in the result the latent nodes come first.

    >>> sorted(projected({"X": [], "U": ["X"], "Y": ["U"]}, {"U"})["Y"])
    ['U', 'X']
    """
    sources: dict[str, set[str]] = {}
    for node, own in parents.items():
        sources[node] = set(own).union(*(sources[parent] for parent in own if parent in latent))
    roots = {node: set[str]() for node in parents if node in latent}
    return roots | {node: own for node, own in sources.items() if node not in latent}


def requisite(parents: Parents, targets: Set[str], given: Set[str], forced: Set[str]) -> set[str]:
    """The nodes on whose CPTs P(targets | do(forced), given) depends.

    The given nodes that are left out are those that IDC turns into interventions, by the second
    rule of the do-calculus (Shpitser and Pearl, 2006).

    >>> parents = {"Z": [], "X": ["Z"], "Y": ["Z", "X"]}
    >>> sorted(requisite(parents, {"Y"}, set(), {"X"})), requisite(parents, {"Y"}, {"Z"}, {"X"})
    (['Y', 'Z'], {'Y'})
    """
    relevant = ancestral(parents, targets | given, parents.keys() - forced)
    return joined(parents, targets - given, relevant, by=relevant - given) if given else relevant


def reductions(parents: Parents, latent: Set[str], district: Set[str]) -> list[Step]:
    """The steps from the whole graph toward a district of the graph after an intervention.

    By turns, sum out what is not its ancestor and divide out the other districts, until nothing
    more goes. Its c-factor is identified if the last step keeps nothing else.

    Cases show only one state of `SELECTION`, so its ancestors can be neither summed out nor told
    apart. Their districts count as one (Correa, Tian and Bareinboim, 2019).
    """
    steps, known = list[Step](), set(parents)
    while not steps or len(known) > len(district):
        ancestors = ancestral(parents, [*district, SELECTION], known)
        kept = joined(parents, district, ancestors, by=latent)
        if not kept.isdisjoint(selecting := ancestral(parents, [SELECTION], ancestors)):
            kept = joined(parents, kept | selecting, ancestors, by=latent)
        if steps and len(kept) == len(known):
            break
        steps.append(Step(ancestors, kept))
        known = kept
    return steps


def hedge(parents: Parents, latent: Set[str], district: Set[str]) -> Set[str]:
    """The nodes from whose CPTs cases cannot part the district's: none if it is identified.

    >>> bow = {"U": [], "X": ["U"], "Y": ["U", "X"]}
    >>> front_door = {"U": [], "X": ["U"], "M": ["X"], "Y": ["U", "M"]}
    >>> hedge(bow, {"U"}, {"U", "Y"}), hedge(front_door, {"U"}, {"U", "Y"})
    ({'X'}, set())
    """
    return reductions(parents, latent, district)[-1].kept - district
