"""The search for a good elimination order: the fast form of `textbook.min_fill_order`.

Eliminating a variable joins all its neighbours in the interaction graph and costs a table over it
and them. Finding the cheapest order is NP-hard, so greedy rules are run with random noise again and
again (Kask, Gelfand, Otten and Dechter, 2011), for longer when the best order so far is expensive.
The search has a fixed seed and counts work, never time, so a query always gets the same order.

| rule | takes the variable that |
|---|---|
| min-fill | adds the fewest edges |
| weighted min-fill | does so, with each edge counted as the product of its ends' sizes |
| min-weight | makes the smallest table |
| frontier, sweep | borders on what has gone, by fill or by age, which suits grids |
"""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from pgm.inference.elimination.interaction_graph import (
    CHANGED,
    GONE,
    HALF_EDGES,
    WORK,
    InteractionGraph,
    eliminate_node,
    join_all,
)
from pgm.inference.factor_graph import Structure
from pgm.runtime.arrays import Floats, Ints
from pgm.runtime.interrupts import aside
from pgm.runtime.kernel import helper, kernel, section
from pgm.runtime.memory import require_memory
from pgm.runtime.rng import random_uniform
from pgm.runtime.settings import current_settings

ABSENT, KEPT = GONE, 2**30
"""In place of the number of a variable's stage: it is in no table, or is not to be eliminated."""

HOPELESS = 2.0**70
"""An order is given up when it has cost this many cells."""

BEYOND_HELP = 2.0**46
"""More tries will not bring an order this expensive within any memory."""

_WEIGHTED_MIN_FILL, _MIN_FILL, _MIN_WEIGHT, _FRONTIER, _SWEEP = _RULES = range(5)
_WORK_PER_CELL = 0.1  # Search for a fraction of the time that the best order would take to run.
_MOST_WORK = 4e8
_EDGES_ARE_FULL = -1.0  # in place of a cost
_MANY_EDGES = 2**16  # From here, one greedy run takes enough time and memory to matter.
_BYTES_PER_EDGE, _BYTES_PER_VARIABLE = 64, 140


class Order(NamedTuple):
    """An elimination order, and the cells of all the products that it makes."""

    variables: Ints
    cost: float


class _Queue(NamedTuple):
    """A priority queue of the variables, which join it stage by stage."""

    scores: Floats
    winners: Ints
    """A tournament over `scores`: node i holds the better of nodes 2i and 2i + 1."""
    first: Ints
    following: Ints
    """Each stage's variables as a linked list, which −1 ends."""


def search_order(
    structure: Structure,
    stages: Ints,
    effort: float = 1.0,
    bound: float = HOPELESS,
    beyond_help: float = BEYOND_HELP,
) -> Order:
    """The cheapest order found that takes the variables of stage 0, then of stage 1, and so on.

    Its cost is infinite if every try passed `bound`. If it is `beyond_help` once each rule has
    had its turn, the search ends there.
    """
    best = Order(stages, math.inf)
    costs = [math.inf] * len(_RULES)
    spent, trial, edge_room = 0, 0, 2 * len(structure.scopes) + 16
    while trial == 0 or spent < min(_WORK_PER_CELL * effort * best.cost, _MOST_WORK):
        if trial >= len(_RULES) and best.cost > beyond_help:
            break
        # Every rule gets its turns, and after the first round the best so far gets two in three.
        in_turn = trial < len(_RULES) or trial % 3 == 0
        rule = trial % len(_RULES) if in_turn else costs.index(min(costs))
        noise = 0.0 if trial < len(_RULES) else (0.1, 0.3, 0.6, 1.0)[trial % 4]
        greedy = _greedy_order.sized(150 * len(structure.scopes))
        if edge_room > _MANY_EDGES:
            size = _BYTES_PER_EDGE * edge_room + _BYTES_PER_VARIABLE * len(stages)
            if size > current_settings().memory_limit and min(bound, best.cost) < HOPELESS:
                break  # There is an order already, or the caller can do without one.
            require_memory(size, "the search for an elimination order")
            greedy = partial(aside, greedy)
        order, cost, work, adds_edges = greedy(
            structure, stages, rule, noise, trial, float(min(bound, best.cost)), edge_room
        )
        if cost == _EDGES_ARE_FULL:
            edge_room *= 4
            continue
        spent = spent + work
        trial = trial + 1
        costs[rule] = min(costs[rule], cost)
        if cost < best.cost:
            best = Order(order, cost)
            if not adds_edges:  # Its cliques are the graph's own, which every order must make.
                break
    return best


@kernel
def _greedy_order(
    structure: Structure,
    stages: Ints,
    rule: int,
    noise: float,
    trial: int,
    bound: float,
    edge_room: int,
) -> tuple[Ints, float, int, bool]:
    """One greedy run: its order, cost and work, and whether it adds any fill-in edge."""
    count, hash_slots = len(stages), 16
    while hash_slots < 2 * edge_room:
        hash_slots *= 2
    graph = InteractionGraph(
        stages=np.zeros(count, np.int64),
        first=np.zeros(count, np.int64),
        following=np.empty(2 * edge_room, np.int64),
        target=np.empty(2 * edge_room, np.int64),
        pairs=np.zeros(hash_slots, np.int64),
        degree=np.zeros(count, np.int64),
        weight=np.zeros(count, np.float64),
        around=np.zeros(count, np.float64),
        fill=np.zeros(count, np.float64),
        log_size=np.zeros(count, np.float64),
        log_cells=np.zeros(count, np.float64),
        met=np.zeros(count, np.int64),
        changed=np.zeros(count, np.int64),
        stale=np.zeros(count, np.int64),
        counters=np.zeros(3, np.int64),
    )
    sizes, scope_starts, scopes = structure
    stage_count = 1
    for variable in range(count):
        graph.stages[variable], graph.first[variable] = stages[variable], -1
        graph.weight[variable] = sizes[variable] if rule == _WEIGHTED_MIN_FILL else 1
        graph.log_size[variable] = graph.log_cells[variable] = math.log(sizes[variable])
        if stages[variable] != KEPT:
            stage_count = max(stage_count, stages[variable] + 1)
    order = np.zeros(count, np.int64)
    for table in range(len(scope_starts) - 1):
        if not join_all(graph, scopes[scope_starts[table] : scope_starts[table + 1]]):
            return order, _EDGES_ARE_FULL, 0, True
    given_edges = graph.counters[HALF_EDGES]
    key = np.uint64(trial) << np.uint64(40)
    scratch = np.zeros(count, np.int64)
    queue = _Queue(
        scores=np.zeros(count, np.float64),
        winners=np.zeros(2 * count, np.int64),
        first=np.zeros(stage_count, np.int64),
        following=np.zeros(count, np.int64),
    )
    _start_queue(stages, queue)
    placed, cost = _eliminate_all(graph, queue, rule, noise, key, bound, order, scratch)
    work = graph.counters[WORK] + hash_slots // 8 + 1000
    return order[:placed], cost, work, graph.counters[HALF_EDGES] > given_edges


@section
def _start_queue(stages: Ints, queue: _Queue) -> None:
    count = len(stages)
    for stage in range(len(queue.first)):
        queue.first[stage] = -1
    for variable in range(count - 1, -1, -1):
        queue.scores[variable], queue.winners[count + variable] = np.inf, variable
        stage = stages[variable]
        if 0 <= stage < KEPT:
            queue.following[variable], queue.first[stage] = queue.first[stage], variable
    for node in range(count - 1, 0, -1):
        queue.winners[node] = queue.winners[2 * node]


@section
def _eliminate_all(
    graph: InteractionGraph,
    queue: _Queue,
    rule: int,
    noise: float,
    key: np.uint64,
    bound: float,
    order: Ints,
    scratch: Ints,
) -> tuple[int, float]:
    scores, winners = queue.scores, queue.winners
    placed, cost = 0, 0.0
    for stage in range(len(queue.first)):
        variable = queue.first[stage]
        while variable >= 0:
            scores[variable] = _score(graph, variable, stage, rule, noise, key)
            _replay(winners, scores, variable)
            variable = queue.following[variable]
        while scores[winners[1]] < np.inf:
            variable = winners[1]
            order[placed] = variable
            placed += 1
            cost += math.exp(min(graph.log_cells[variable], 700.0))
            if cost >= bound:
                return placed, np.inf
            if not eliminate_node(graph, variable, placed, scratch):
                return placed, _EDGES_ARE_FULL
            for other in graph.changed[: graph.counters[CHANGED]]:
                graph.stale[other] = 0
                scores[other] = _score(graph, other, stage, rule, noise, key)
                _replay(winners, scores, other)
            graph.counters[CHANGED] = 0
    return placed, cost


@helper
def _replay(winners: Ints, scores: Floats, variable: int) -> None:
    node = (len(scores) + variable) // 2
    while node:
        before, left, right = winners[node], winners[2 * node], winners[2 * node + 1]
        winners[node] = left if scores[left] <= scores[right] else right
        if winners[node] == before and before != variable:
            return
        node //= 2


@helper
def _score(
    graph: InteractionGraph, variable: int, stage: int, rule: int, noise: float, key: np.uint64
) -> float:
    """Lowest goes first. A variable whose neighbours are all joined is always safe to take."""
    if graph.stages[variable] != stage:
        return np.inf
    graph.counters[WORK] += 6
    fill: float = graph.fill[variable]
    log_cells: float = graph.log_cells[variable]
    if fill == 0:
        return -1 / (1 + log_cells)
    jitter = noise * random_uniform(key, graph.counters[WORK])
    if rule == _MIN_WEIGHT:
        return log_cells + jitter
    score = fill * (1 + jitter) + 0.001 * log_cells
    if rule in (_FRONTIER, _SWEEP) and not graph.met[variable]:
        return score + 1e9  # These two grow one region, which suits grids.
    return float(graph.met[variable]) + jitter if rule == _SWEEP else score
