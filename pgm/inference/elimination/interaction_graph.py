"""The graph that joins variables which share a table, as elimination changes it.

A variable's fill is how many edges its neighbours lack among themselves. Adding an edge or removing
a variable changes the fill only nearby, so it is updated there and never counted afresh.
"""

from typing import NamedTuple

from pgm.runtime.arrays import Floats, Ints
from pgm.runtime.kernel import helper, section

GONE = -1
"""The stage of a variable that is no longer in the graph."""

HALF_EDGES, CHANGED, WORK = range(3)
"""The places in `InteractionGraph.counters`."""


class InteractionGraph(NamedTuple):
    """The interaction graph, with each variable's scores kept up to date."""

    stages: Ints  # GONE once eliminated
    first: Ints  # Each variable's linked list of half-edges, or −1.
    following: Ints
    target: Ints
    pairs: Ints  # A hash set of the edges.
    degree: Ints
    weight: Floats  # A missing edge counts the product of its ends' weights as fill.
    around: Floats  # The sum of the neighbours' weights.
    fill: Floats
    log_size: Floats
    log_cells: Floats  # Of the table that eliminating the variable would make.
    met: Ints  # When the variable first stood next to an elimination that added edges, or 0.
    changed: Ints  # A stack of the variables whose scores are stale ...
    stale: Ints  # ... and a flag for each.
    counters: Ints


@helper
def eliminate_node(graph: InteractionGraph, variable: int, now: int, scratch: Ints) -> bool:
    """Join a variable's neighbours and remove it. False if there is no room for the edges."""
    degree, edge = 0, graph.first[variable]
    while edge >= 0:
        if graph.stages[graph.target[edge]] != GONE:
            scratch[degree] = graph.target[edge]
            degree += 1
        edge = graph.following[edge]
    adds_edges = graph.fill[variable] > 0
    if adds_edges and not join_all(graph, scratch[:degree]):
        return False
    weight = graph.weight[variable]
    for other in scratch[:degree]:
        # The variable was not joined to those of the other's neighbours that are not its own.
        apart = graph.around[other] - weight - (graph.around[variable] - graph.weight[other])
        graph.fill[other] -= weight * apart
        graph.around[other] -= weight
        graph.log_cells[other] -= graph.log_size[variable]
        graph.degree[other] -= 1
        if adds_edges and not graph.met[other]:
            graph.met[other] = now
        _mark_stale(graph, other)
    graph.stages[variable] = GONE
    _mark_stale(graph, variable)
    return True


@helper
def join_all(graph: InteractionGraph, variables: Ints) -> bool:
    """Add each missing edge among the variables. False if there is no room."""
    for i in range(len(variables)):
        for j in range(i):
            slot = _slot(graph.pairs, variables[i], variables[j])
            if graph.pairs[slot] == 0:
                if graph.counters[HALF_EDGES] == len(graph.target):
                    return False
                _join(graph, variables[i], variables[j], slot)
        graph.counters[WORK] += i
    return True


@section
def _join(graph: InteractionGraph, a: int, b: int, slot: int) -> None:
    if graph.degree[a] > graph.degree[b]:
        a, b = b, a
    common, previous, edge = 0.0, -1, graph.first[a]
    while edge >= 0:
        other = graph.target[edge]
        if graph.stages[other] == GONE and previous >= 0:
            graph.following[previous] = graph.following[edge]
        else:
            previous = edge
            if graph.stages[other] != GONE and graph.pairs[_slot(graph.pairs, other, b)]:
                common += graph.weight[other]
                graph.fill[other] -= graph.weight[a] * graph.weight[b]
                _mark_stale(graph, other)
        edge = graph.following[edge]
    graph.counters[WORK] += graph.degree[a] + 4
    graph.pairs[slot] = _pair(a, b)
    for end, other in ((a, b), (b, a)):
        graph.fill[end] += graph.weight[other] * (graph.around[end] - common)
        graph.around[end] += graph.weight[other]
        graph.log_cells[end] += graph.log_size[other]
        graph.degree[end] += 1
        edge = graph.counters[HALF_EDGES]
        graph.counters[HALF_EDGES] += 1
        graph.target[edge], graph.following[edge], graph.first[end] = other, graph.first[end], edge


@helper
def _mark_stale(graph: InteractionGraph, variable: int) -> None:
    if not graph.stale[variable]:
        graph.stale[variable] = 1
        graph.changed[graph.counters[CHANGED]] = variable
        graph.counters[CHANGED] += 1


@helper
def _pair(a: int, b: int) -> int:
    return max(a, b) << 31 | min(a, b)


@helper
def _slot(pairs: Ints, a: int, b: int) -> int:
    """Where the edge is in the hash set, or the empty slot where it would go."""
    pair, mask = _pair(a, b), len(pairs) - 1
    slot = (max(a, b) * 2654435761 + min(a, b) * 2246822519) >> 12 & mask
    while pairs[slot] != 0 and pairs[slot] != pair:
        slot = (slot + 1) & mask
    return slot
