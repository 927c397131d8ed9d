"""Score search over orders of the variables, as in BOSS (Andrews and others, 2023).

An order stands for the DAG in which each variable has its best parents among those before it. The
search takes one variable at a time and moves it to the place where that DAG scores highest. One
such move can turn many edges round together, which no single step of hill climbing can. That
matters most for Gaussian data, where strong correlations make early directions go wrong.
Among equally good places it picks one at random, and so drifts through the equivalent DAGs, each of
which offers other moves.

A variable moves by swapping places with its neighbour. Only those two can change their parents,
and they do so by grow and shrink, starting from the parents that they have.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pgm.bayesnet.structure.hill_climbing import NOBODY, Climber, has_edge, score_toggled
from pgm.runtime.arrays import Floats, Ints
from pgm.runtime.kernel import SLICE_WORK, helper, kernel, section
from pgm.runtime.rng import Keys, random_uniform

_WORK_PER_CANDIDATE = 30


class Order(NamedTuple):
    """An order under search. The graph that it stands for is the climber's."""

    nodes: Ints
    places: Ints
    scores: Floats
    """The score of each node's family."""
    saved_parents: Ints
    saved_degrees: Ints
    saved_scores: Floats
    """The families as they were before a trial."""


def search_orders(
    climber: Climber, first: Ints, sweeps: int, family_work: int, rng: np.random.Generator
) -> Iterator[None]:
    """Move every node once in each sweep, from the order `first`. Yields after each sweep."""
    count, work = len(first), climber.counter.work
    saved = climber.parents.copy(), climber.degrees.copy(), np.zeros(count)
    order = Order(first.copy(), first.argsort(), np.zeros(count), *saved)
    run = _improve.sized(12 * sweeps * count * count * family_work)
    for sweep in range(sweeps + 1):
        turns = rng.permutation(count)
        keys = rng.bit_generator.random_raw(count)
        done = 0
        while done < count:
            work[0] = 0
            done = run(climber, order, turns, keys, done, sweep > 0)
        yield


@kernel
@helper
def _improve(
    climber: Climber, order: Order, turns: Ints, keys: Keys, first: int, is_moving: bool
) -> int:
    """For one slice of work, move each node in turn, or only find its parents. Returns the next."""
    for turn in range(first, len(turns)):
        if climber.counter.work[0] > SLICE_WORK:
            return turn
        node = turns[turn]
        home = order.places[node]
        if is_moving:
            _move_to_best_place(climber, order, node, keys[turn])
        else:
            _grow_and_shrink(climber, order, node)
        _copy_families(climber, order, node, home, True)
    return len(turns)


@section
def _move_to_best_place(climber: Climber, order: Order, node: int, key: np.uint64) -> None:
    """Try each place to the left and to the right, and go to the best. Ties go at random."""
    home = target = order.places[node]
    best = climber.score.tolerance * random_uniform(key, home)
    for step in (-1, 1):
        gain = 0.0
        while _may_pass(climber, order, node, step):
            gain += _swap(climber, order, min(order.places[node], order.places[node] + step))
            drawn = gain + climber.score.tolerance * random_uniform(key, order.places[node])
            if drawn > best:
                best, target = drawn, order.places[node]
        _copy_families(climber, order, node, home, False)
        for place in range(order.places[node], home, -step):
            _exchange(order, min(place, place - step))
    while order.places[node] != target:
        _swap(climber, order, order.places[node] - (target < home))


@helper
def _may_pass(climber: Climber, order: Order, node: int, step: int) -> bool:
    place = order.places[node] + step
    if not 0 <= place < len(order.nodes):
        return False
    other = order.nodes[place]
    return not (climber.required[node, other] or climber.required[other, node])


@helper
def _exchange(order: Order, place: int) -> None:
    earlier, later = order.nodes[place], order.nodes[place + 1]
    order.nodes[place], order.nodes[place + 1] = later, earlier
    order.places[later], order.places[earlier] = place, place + 1


@helper
def _swap(climber: Climber, order: Order, place: int) -> float:
    """Exchange the node at a place with the next, mend their parents, and return the gain."""
    earlier, later = order.nodes[place], order.nodes[place + 1]
    before = order.scores[earlier] + order.scores[later]
    _exchange(order, place)
    climber.counter.work[0] += _WORK_PER_CANDIDATE
    if has_edge(climber, earlier, later):
        _toggle(climber, later, earlier)
        _grow_and_shrink(climber, order, later)
    if _gain(climber, order, earlier, later) > climber.score.tolerance:
        _toggle(climber, earlier, later)
        _grow_and_shrink(climber, order, earlier)
    return float(order.scores[earlier] + order.scores[later] - before)


@helper
def _gain(climber: Climber, order: Order, child: int, other: int) -> float:
    """What the family gains if the other leaves it, or else joins it."""
    if climber.required[child, other] or not climber.allowed[child, other]:
        return 0.0
    if climber.degrees[child] == climber.parents.shape[1] and not has_edge(climber, other, child):
        return 0.0
    return float(score_toggled(climber, child, other) - order.scores[child])


@helper
def _grow_and_shrink(climber: Climber, order: Order, child: int) -> None:
    """Add or drop the earlier node that gains most, until none does."""
    while True:
        order.scores[child] = score_toggled(climber, child, NOBODY)
        best, chosen = climber.score.tolerance, NOBODY
        climber.counter.work[0] += _WORK_PER_CANDIDATE * order.places[child]
        for other in order.nodes[: order.places[child]]:
            gain = _gain(climber, order, child, other)
            if gain > best:
                best, chosen = gain + climber.score.tolerance, other
        if chosen == NOBODY:
            return
        _toggle(climber, child, chosen)


@helper
def _toggle(climber: Climber, child: int, other: int) -> None:
    parents, degree = climber.parents[child], climber.degrees[child]
    for slot in range(degree):
        if parents[slot] == other:
            parents[slot], climber.degrees[child] = parents[degree - 1], degree - 1
            return
    parents[degree], climber.degrees[child] = other, degree + 1


@helper
def _copy_families(climber: Climber, order: Order, node: int, home: int, saving: bool) -> None:
    """Save, or else restore, the families of a node and of all that it has passed from its home."""
    present = climber.parents, climber.degrees, order.scores
    saved = order.saved_parents, order.saved_degrees, order.saved_scores
    parents, degrees, scores = present if saving else saved
    to_parents, to_degrees, to_scores = saved if saving else present
    for child in order.nodes[min(home, order.places[node]) : max(home, order.places[node]) + 1]:
        to_degrees[child], to_scores[child] = degrees[child], scores[child]
        for slot in range(degrees[child]):
            to_parents[child, slot] = parents[child, slot]
