"""Maximum flow and minimum cut, by the method of Boykov and Kolmogorov (2004).

Two trees grow along the arcs that can take more flow, one from the source and one from the sink.
Where they touch there is an augmenting path. Filling it cuts some nodes off from their tree, and
each of these orphans looks for another parent. So the trees are repaired and never grown afresh,
which is much quicker on grids. When neither can grow, the source's tree is one side of the cut.

Capacities are floats. An augmentation leaves exactly zero on its narrowest arc, so none is rounded.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pgm.runtime.arrays import NONE, Flags, Floats, Ints
from pgm.runtime.kernel import SLICE_WORK, helper, kernel, section

_SOURCE, _SINK, _FREE = range(3)  # the tree that a node is in
_END = -1  # of a list of arcs
_ROOT, _ORPHAN = -2, -3  # in place of the arc to a node's parent
_CUT_OFF = 2**62  # in place of a depth
_STEPS_AT_ONCE = SLICE_WORK // 100


class _Network(NamedTuple):
    """Edge e is two arcs: 2e leads from its first end to its second, and 2e + 1 leads back.

    So arc `a ^ 1` reverses arc `a`. The source and the sink are not among the nodes.
    """

    heads: Ints
    """For each arc, the node that it leads to."""
    first_arc: Ints
    next_arc: Ints
    """The arcs that leave each node, as a linked list."""


class _Queue(NamedTuple):
    """Nodes that wait their turn, in a ring. None is in it twice."""

    nodes: Ints
    is_waiting: Flags
    first: Ints
    length: Ints
    """These two have one entry each."""


class _Search(NamedTuple):
    """The flow so far, and the two trees. The arrays after the first have an entry for each node.

    Flow runs away from the source and toward the sink. So where a tree grows along arc `a`, the
    flow takes arc `a ^ tree`.
    """

    residual: Floats
    """For each arc, how much more flow it can take."""
    terminal_residual: Floats
    """The same for a root's arc from the source, or to the sink."""
    tree: NDArray[np.int8]
    parent_arc: Ints
    lost_arc: Ints
    """For an orphan, the arc to its last parent; or if it was a root, any of its arcs."""
    depth: Ints
    checked: Ints
    """The number of the augmentation after which the depth was last known to be right."""
    active: _Queue
    """The nodes from which a tree may still grow."""
    orphans: _Queue


def source_side(firsts: Ints, seconds: Ints, capacities: Floats, terminals: Floats) -> Flags:
    """For each node, whether it is on the source's side of the minimum cut nearest to the source.

    Args:
        firsts: For each edge, the node at one end.
        seconds: The node at its other end.
        capacities: For each edge, the flow that it can take either way.
        terminals: For each node, the capacity from the source, or if negative that to the sink.
    """
    count = len(terminals)
    roots = np.flatnonzero(terminals)
    heads = np.column_stack([seconds, firsts]).ravel()
    network = _Network(heads, np.full(count, _END), np.empty_like(heads))
    _link_arcs.sized(2 * len(heads))(network)
    search = _Search(
        residual=capacities.repeat(2),
        terminal_residual=np.abs(terminals),
        tree=np.full(count, _FREE, np.int8),
        parent_arc=np.full(count, _ROOT),
        lost_arc=network.first_arc.copy(),
        depth=np.zeros(count, np.int64),
        checked=np.zeros(count, np.int64),
        active=_new_queue(count, roots),
        orphans=_new_queue(count, NONE),
    )
    search.tree[roots] = np.where(terminals[roots] > 0, _SOURCE, _SINK)
    augmentations = 0
    while search.active.length[0]:
        augmentations = _augment_many.sized(8 * len(heads))(network, search, augmentations)
    return np.asarray(search.tree == _SOURCE)


def _new_queue(room: int, nodes: Ints) -> _Queue:
    first, length = np.array([[0], [len(nodes)]])
    queue = _Queue(np.empty(room, np.int64), np.zeros(room, np.bool_), first, length)
    queue.nodes[: len(nodes)], queue.is_waiting[nodes] = nodes, True
    return queue


@kernel
@helper
def _link_arcs(network: _Network) -> None:
    for arc in range(len(network.heads)):
        tail = network.heads[arc ^ 1]
        network.next_arc[arc], network.first_arc[tail] = network.first_arc[tail], arc


@kernel
@helper
def _augment_many(network: _Network, search: _Search, done: int) -> int:
    """Grow, augment and adopt for a while. Returns how many augmentations are now `done`."""
    steps = 0
    while search.active.length[0] and steps < _STEPS_AT_ONCE:
        node = _pop(search.active)
        arc, steps = network.first_arc[node], steps + 1
        while True:
            arc = _grow(network, search, node, arc)
            if arc == _END:
                break
            steps += _augment(network, search, arc ^ search.tree[node])
            done += 1
            while search.orphans.length[0]:
                orphan, steps = _pop(search.orphans), steps + 1
                if not _adopt(network, search, orphan, done):
                    _set_free(network, search, orphan)
    return done


@section
def _grow(network: _Network, search: _Search, node: int, arc: int) -> int:
    """From this arc on, take free neighbours as children. Stop at an arc to the other tree."""
    tree = search.tree[node]
    while arc != _END and tree != _FREE:
        other = network.heads[arc]
        if search.residual[arc ^ tree] > 0:
            if search.tree[other] == 1 - tree:
                return arc
            is_free = search.tree[other] == _FREE
            if is_free:
                _push(search.active, other)
            if is_free or _is_deeper(search, other, node):
                search.tree[other], search.parent_arc[other] = tree, arc ^ 1
                search.depth[other] = search.depth[node] + 1
                search.checked[other] = search.checked[node]
        arc = network.next_arc[arc]
    return _END


@section
def _is_deeper(search: _Search, node: int, other: int) -> bool:
    """Whether a node seems further from its root, so that the other is a better parent for it."""
    is_older = search.checked[node] <= search.checked[other]
    return bool(is_older and search.depth[node] > search.depth[other])


@section
def _augment(network: _Network, search: _Search, bridge: int) -> int:
    """Fill the path from the source through this arc to the sink, and return its length."""
    heads, residual, parent_arc = network.heads, search.residual, search.parent_arc
    flow, length = residual[bridge], 1
    for tree in range(2):
        node = heads[bridge ^ 1 ^ tree]
        while parent_arc[node] != _ROOT:
            flow = min(flow, residual[parent_arc[node] ^ 1 ^ tree])
            node, length = heads[parent_arc[node]], length + 1
        flow = min(flow, search.terminal_residual[node])

    residual[bridge] -= flow
    residual[bridge ^ 1] += flow
    for tree in range(2):
        node = heads[bridge ^ 1 ^ tree]
        while parent_arc[node] != _ROOT:
            arc, parent = parent_arc[node] ^ 1 ^ tree, heads[parent_arc[node]]
            residual[arc] -= flow
            residual[arc ^ 1] += flow
            if residual[arc] == 0:
                _make_orphan(search, node)
            node = parent
        search.terminal_residual[node] -= flow
        if search.terminal_residual[node] == 0:
            _make_orphan(search, node)
    return length


@section
def _adopt(network: _Network, search: _Search, orphan: int, now: int) -> bool:
    """Give an orphan a parent as near to a root as its last, or else the nearest. False if none.

    The search goes round the arcs from the lost one on, since in a dense graph those before it
    have mostly been filled.
    """
    tree, arc = search.tree[orphan], search.lost_arc[orphan]
    best, least = _ORPHAN, _CUT_OFF
    while least >= search.depth[orphan]:
        other = network.heads[arc]
        if search.tree[other] == tree and search.residual[arc ^ 1 ^ tree] > 0:
            depth = _check_depth(network, search, other, now)
            if depth < least:
                best, least = arc, depth
        arc = network.first_arc[orphan] if network.next_arc[arc] == _END else network.next_arc[arc]
        if arc == search.lost_arc[orphan]:
            break
    if best == _ORPHAN:
        return False
    search.parent_arc[orphan], search.depth[orphan], search.checked[orphan] = best, least + 1, now
    return True


@section
def _check_depth(network: _Network, search: _Search, node: int, now: int) -> int:
    """A node's distance from its root, which is noted all along the way; or else `_CUT_OFF`."""
    depth, ancestor = 0, node
    while search.checked[ancestor] != now and search.parent_arc[ancestor] != _ROOT:
        if search.parent_arc[ancestor] == _ORPHAN:
            return _CUT_OFF
        depth, ancestor = depth + 1, network.heads[search.parent_arc[ancestor]]
    depth += search.depth[ancestor]
    search.checked[ancestor], left = now, depth
    while node != ancestor:
        search.depth[node], search.checked[node] = left, now
        left, node = left - 1, network.heads[search.parent_arc[node]]
    return int(depth)


@section
def _set_free(network: _Network, search: _Search, node: int) -> None:
    """Take a node out of its tree. That orphans its children, and neighbours may take it back."""
    tree, arc = search.tree[node], network.first_arc[node]
    search.tree[node] = _FREE
    while arc != _END:
        other = network.heads[arc]
        if search.tree[other] == tree:
            if search.residual[arc ^ 1 ^ tree] > 0:
                _push(search.active, other)
            if search.parent_arc[other] == arc ^ 1:
                _make_orphan(search, other)
        arc = network.next_arc[arc]


@helper
def _make_orphan(search: _Search, node: int) -> None:
    if search.parent_arc[node] != _ROOT:
        search.lost_arc[node] = search.parent_arc[node]
    search.parent_arc[node] = _ORPHAN
    _push(search.orphans, node)


@helper
def _push(queue: _Queue, node: int) -> None:
    if not queue.is_waiting[node]:
        queue.nodes[(queue.first[0] + queue.length[0]) % len(queue.nodes)] = node
        queue.is_waiting[node] = True
        queue.length[0] += 1


@helper
def _pop(queue: _Queue) -> int:
    node: int = queue.nodes[queue.first[0]]
    queue.is_waiting[node] = False
    queue.first[0] = (queue.first[0] + 1) % len(queue.nodes)
    queue.length[0] -= 1
    return node
