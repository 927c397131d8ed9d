"""Paths in a DAG, valve by valve: the definition of d-separation.

Each inner node W of a path is a valve. X and Y are d-separated when every path between them has
a closed valve.

| valve | also called | closed when |
|---|---|---|
| sequential, → W → | chain | W is given |
| divergent, ← W → | fork | W is given |
| convergent, → W ← | collider | neither W nor any of its descendants is given |

The search along open paths is known as Bayes-ball (Shachter, 1998).
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from pgm.runtime.arrays import Flags, Ints
from pgm.runtime.errors import Advice, TooLarge
from pgm.runtime.kernel import kernel
from pgm.runtime.ragged import Ragged

if TYPE_CHECKING:
    from pgm.graphs.independence_graph import IndependenceGraph

UNREACHED, START = -2, -1
WITHOUT_PATHS = Advice("ask for the explanation without them")
_MOST_STEPS = 3_000_000


class Valve(NamedTuple):
    """An inner node of a path."""

    node: str
    kind: Literal["sequential", "divergent", "convergent", "undirected"]
    open: bool
    reason: str

    def __str__(self) -> str:
        state = "open" if self.open else "closed"
        if self.kind == "undirected":
            return f"{self.node}: {state} because {self.reason}"
        return f"{self.node}: {self.kind} valve, {state} because {self.reason}"


class Path(NamedTuple):
    """A path from X to Y, whatever the direction of its edges."""

    nodes: tuple[str, ...]
    edges: tuple[tuple[str, str], ...]
    """Each as (parent, child)."""
    valves: tuple[Valve, ...]
    directed: bool = True

    @property
    def open(self) -> bool:
        """Whether no valve closes it."""
        return all(valve.open for valve in self.valves)

    def __str__(self) -> str:
        if not self.directed:
            return " – ".join(self.nodes)
        steps = zip(self.edges, self.nodes[1:], strict=True)
        return self.nodes[0] + "".join(
            f" {'→' if edge[1] == to else '←'} {to}" for edge, to in steps
        )


class Valves:
    """The valves of a graph when the nodes numbered `given` are given.

    An undirected edge counts as an arrow into whichever end is nearer to X, so that every inner
    node of a path is a valve that closes when it is given.
    """

    def __init__(self, graph: IndependenceGraph, given: Ints) -> None:
        self._graph, count = graph, len(graph.nodes)
        self._parents, self._children = graph._parents_and_children
        upward = self._parents if graph.is_directed() else self._children
        self._witness = _given_descendants.sized(count + len(graph.edges))(upward, given)
        self._given: Flags = self._witness == np.arange(count)

    def open_walks(self, sources: Ints) -> tuple[Ints, Ints]:
        """Search along open paths, shortest first.

        A place is 2 × node if the node was entered from a child, or one more from a parent.
        Returns the places reached, in order, and for every place the one before it, `START` or
        `UNREACHED`.
        """
        search = _bayes_ball.sized(len(self._graph.nodes) + 2 * len(self._graph.edges))
        return search(self._parents, self._children, sources, self._witness)

    def shortest_open_path(self, xs: Ints, ys: Ints) -> Path | None:
        """An open path from X to Y with the fewest edges, if there is one."""
        places, before = self.open_walks(xs)
        arrivals = places[np.isin(places // 2, ys)]
        if not len(arrivals):
            return None
        trail = [int(arrivals[0])]
        while before[trail[-1]] != START:
            trail.append(int(before[trail[-1]]))
        return self.path([place // 2 for place in reversed(trail)])

    def all_paths(self, xs: Ints, ys: Ints) -> Iterator[Path]:
        """Every path from a node of X to a node of Y, even through other nodes of either."""
        goals = set(ys.tolist())
        trail: dict[int, None] = {}
        choices = [iter(xs.tolist())]
        for _ in range(_MOST_STEPS):
            node = next(choices[-1], None)
            if node is None:
                choices.pop()
                if not trail:
                    return
                trail.popitem()
                continue
            trail[node] = None
            if node in goals:
                yield self.path(list(trail))
            around = self._parents.of(node).tolist() + self._children.of(node).tolist()
            done = trail.keys() >= goals
            choices.append(iter([] if done else [other for other in around if other not in trail]))
        raise TooLarge("this graph has too many paths to list", WITHOUT_PATHS)

    def path(self, nodes: Sequence[int]) -> Path:
        """The path through these nodes, with the valve at each inner one."""
        names = self._graph.nodes
        edges = [(a, b) if a in self._parents.of(b) else (b, a) for a, b in pairwise(nodes)]
        valves = (
            self._valve(node, arrows_in=(left[1] == node) + (right[1] == node))
            for node, (left, right) in zip(nodes[1:-1], pairwise(edges), strict=True)
        )
        named_edges = tuple(self._graph.named_edges(edges))
        return Path(
            tuple(names[node] for node in nodes),
            named_edges,
            tuple(valves),
            self._graph.is_directed(),
        )

    def _valve(self, node: int, arrows_in: int) -> Valve:
        name = self._graph.nodes[node]
        given = bool(self._given[node])
        witness = self._witness[node]
        if arrows_in < 2:
            reason = f"{name} is given" if given else f"{name} is not given"
            if not self._graph.is_directed():
                return Valve(name, "undirected", not given, reason)
            return Valve(name, "sequential" if arrows_in else "divergent", not given, reason)
        if witness < 0:
            return Valve(name, "convergent", False, f"neither {name} nor a descendant is given")
        reason = (
            f"{name} is given" if given else f"its descendant {self._graph.nodes[witness]} is given"
        )
        return Valve(name, "convergent", True, reason)


@kernel
def _given_descendants(parents: Ragged, given: Ints) -> Ints:
    """For each node: itself if it is given, else its nearest given descendant, else −1."""
    witness = np.full(len(parents.starts) - 1, -1, np.int64)
    queue = np.empty(len(witness), np.int64)
    for slot, node in enumerate(given):
        witness[node] = queue[slot] = node
    done, queued = 0, len(given)
    while done < queued:
        node = queue[done]
        done += 1
        for parent in parents.items[parents.starts[node] : parents.starts[node + 1]]:
            if witness[parent] < 0:
                witness[parent] = witness[node]
                queue[queued] = parent
                queued += 1
    return witness


@kernel
def _bayes_ball(
    parents: Ragged, children: Ragged, sources: Ints, witness: Ints
) -> tuple[Ints, Ints]:
    """A breadth-first search that passes a node only where its valve is open."""
    before = np.full(2 * len(witness), UNREACHED, np.int64)
    queue = np.empty(len(before), np.int64)
    for slot, node in enumerate(sources):
        before[2 * node] = before[2 * node + 1] = START
        queue[slot] = 2 * node
    done, queued = 0, len(sources)
    while done < queued:
        place = queue[done]
        done += 1
        node, from_parent = place // 2, place % 2 == 1
        for down in range(2):
            convergent = from_parent and not down
            if not (witness[node] >= 0 if convergent else witness[node] != node):
                continue
            links = children if down else parents
            for other in links.items[links.starts[node] : links.starts[node + 1]]:
                if before[2 * other + down] == UNREACHED:
                    before[2 * other + down] = place
                    queue[queued] = 2 * other + down
                    queued += 1
    return queue[:queued], before
