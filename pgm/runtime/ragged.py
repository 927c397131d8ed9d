"""Lists of lists as two flat arrays (compressed sparse rows), and walks over them as graphs.

The lists [[4, 2], [], [7]] have `starts` [0, 2, 2, 3] and `items` [4, 2, 7].
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from pgm.runtime.arrays import Flags, Ints, starts_of
from pgm.runtime.kernel import kernel


class Ragged(NamedTuple):
    """Lists of numbers end to end: list i is `items[starts[i]:starts[i + 1]]`."""

    starts: Ints
    items: Ints

    def of(self, node: int) -> Ints:
        """List number `node`."""
        return self.items[self.starts[node] : self.starts[node + 1]]

    def places(self, which: Ints) -> Ragged:
        """For each of these lists, where its items stand in `items`."""
        lengths = self.starts[which + 1] - self.starts[which]
        starts = starts_of(lengths)
        shifts = np.repeat(self.starts[which] - starts[:-1], lengths)
        return Ragged(starts, np.arange(starts[-1]) + shifts)

    def picked(self, which: Ints) -> Ragged:
        """These lists, in this order."""
        starts, places = self.places(which)
        return Ragged(starts, self.items[places])


def grouped(count: int, keys: Ints, items: Ints) -> Ragged:
    """For each key in range(count), its items, in the order given."""
    starts = starts_of(np.bincount(keys, minlength=count))
    return Ragged(starts, items[keys.argsort(kind="stable")])


@kernel
def flood(links: Ragged, present: Flags, start: Flags, wall: Flags) -> Flags:
    """Mark all that the links lead to from `start`, through present nodes and up to a wall."""
    reached = start.copy()
    stack = np.empty(len(start), np.int64)
    height = 0
    for node in range(len(start)):
        if start[node]:
            stack[height] = node
            height += 1
    while height:
        height -= 1
        node = stack[height]
        for slot in range(links.starts[node], links.starts[node + 1]):
            other = links.items[slot]
            if present[other] and not reached[other]:
                reached[other] = True
                if not wall[other]:
                    stack[height] = other
                    height += 1
    return reached


@kernel
def reachable(links: Ragged, sources: Ints, blocked: Ints) -> Flags:
    """Mark the sources and all that the links lead to from them without entering `blocked`."""
    count = len(links.starts) - 1
    present = np.ones(count, np.bool_)
    start = np.zeros(count, np.bool_)
    for node in blocked:
        present[node] = False
    for node in sources:
        start[node] = True
    return flood(links, present, start, np.zeros(count, np.bool_))


@kernel
def sorted_topologically(children: Ragged) -> Ints:
    """The nodes with parents before children, less any that lie on or below a cycle."""
    count = len(children.starts) - 1
    parents_left = np.zeros(count, np.int64)
    for child in children.items:
        parents_left[child] += 1
    order = np.empty(count, np.int64)
    placed = 0
    for node in range(count):
        if parents_left[node] == 0:
            order[placed] = node
            placed += 1
    done = 0
    while done < placed:
        node = order[done]
        done += 1
        for slot in range(children.starts[node], children.starts[node + 1]):
            child = children.items[slot]
            parents_left[child] -= 1
            if parents_left[child] == 0:
                order[placed] = child
                placed += 1
    return order[:placed]


def a_cycle(parents: Ragged, sortable: Ints) -> list[int]:
    """Walk up through the nodes that `sorted_topologically` left out, until one comes again."""
    stuck = np.ones(len(parents.starts) - 1, np.bool_)
    stuck[sortable] = False
    node = int(stuck.argmax())
    visited = dict[int, int]()
    while node not in visited:
        visited[node] = len(visited)
        node = next(int(parent) for parent in parents.of(node) if stuck[parent])
    return [node, *reversed(list(visited)[visited[node] :])]
