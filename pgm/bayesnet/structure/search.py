"""Score search: climb, then tear down and rebuild small patches of the graph.

Greedy climbing settles directions early, on little evidence, and then needs extra edges to make up
for the wrong ones. No single move undoes that. So the search picks a patch of a few connected
nodes, cuts their edges, climbs again with the patch held to a new order, climbs freely, and keeps
the result unless the score fell. Patches are judged one by one, so a gain in one place is never
lost to a setback in another, as it is when a whole search restarts.

A rebuilding node tries only nearby nodes as parents. After each round of patches, the nodes that
changed try all others.
"""

from typing import NamedTuple

import numpy as np

from pgm.bayesnet.structure.constraints import Arrows, Constraints, require_room
from pgm.bayesnet.structure.hill_climbing import (
    ASLEEP,
    NOBODY,
    STALE,
    Climber,
    arrows_of,
    climb,
    climber_for,
    climber_memory,
    cut,
    has_edge,
    mark_dirty,
    score_toggled,
    table_work,
)
from pgm.bayesnet.structure.orders import search_orders
from pgm.bayesnet.structure.scores import Score
from pgm.data.cases import Cases
from pgm.runtime.arrays import Floats, Ints, starts_of
from pgm.runtime.kernel import helper, kernel
from pgm.runtime.progress import Progress
from pgm.runtime.ragged import Ragged, sorted_topologically
from pgm.runtime.rng import Keys, generator, random_uniform

_ROUNDS_PER_EFFORT = 6
_SWEEPS_PER_EFFORT = 2
_PATCHES_PER_NODE = 2  # in a round
_FEWEST_PATCHES = 100
_LARGEST_PATCH = 6
_WALKS = 6  # from each node, to find what is nearby
_MOST_NEARBY = 40  # so that a hub's patch costs little more than any other
_TABLES_PER_PATCH = 100  # roughly
_BYTES_PER_PAIR = 24  # of variables


class _Round(NamedTuple):
    """A round of patches under way."""

    centres: Ints
    keys: Keys
    """For each patch, the key of its random stream."""
    parents: Ints
    degrees: Ints
    scores: Floats
    """The graph that was last kept, laid out as in `Climber`, and the score of each family."""
    patch: Ints
    cursor: Ints
    """The number of the patch in hand, its size, and how many of its two climbs are left."""


def search(
    cases: Cases,
    score: Score,
    constraints: Constraints,
    start: Arrows,
    effort: int,
    seed: int,
    by_orders: bool = False,
) -> Arrows:
    """The best DAG found. With no effort, that is the top of one greedy climb from `start`.

    With `by_orders`, a search over orders comes first, and leaves less for the patches to do.
    """
    require_room(cases, climber_memory(cases), _BYTES_PER_PAIR, "searching for a graph")
    climber = climber_for(cases, score, constraints, start)
    rng = generator(seed)
    nodes = len(cases.variables)
    rounds = (1 if by_orders else _ROUNDS_PER_EFFORT) * effort
    sweeps = _SWEEPS_PER_EFFORT * effort * by_orders
    everyone = _lists(constraints.allowed)
    work = climber.counter.work
    patch_work = _TABLES_PER_PATCH * table_work(cases)
    move_work = nodes * table_work(cases)

    def climb_from(woken: Ints) -> Arrows:
        """Climb over all edges. Ties go by a random order."""
        climber.dirty[: len(woken) + 1] = len(woken), *rng.permutation(woken)
        climber.status[woken] = STALE
        while not climb.sized(4 * nodes * move_work)(climber, everyone):
            work[0] = 0
        climber.dirty[0], climber.status[:] = 0, ASLEEP
        return arrows_of(climber)

    with Progress("searching", sweeps + bool(sweeps) + rounds + 1) as progress:
        if sweeps:
            for _ in search_orders(
                climber, _random_order(start, rng), sweeps, table_work(cases), rng
            ):
                progress.advance()
        arrows = climb_from(np.arange(nodes))
        progress.advance()
        for _ in range(rounds):
            nearby = _nearby(arrows, rng)
            patches = _new_round(climber, rng)
            done, total = 0, len(patches.centres)
            while done < total:
                work[0] = 0
                before = done
                done = _rebuild.sized(total * patch_work)(climber, nearby, patches)
                progress.advance((done - before) / total)
            arrows = climb_from(np.flatnonzero((arrows != arrows_of(climber)).any(axis=1)))
        # A move can open the way for a node that it did not wake.
        while not np.array_equal(arrows, higher := climb_from(np.arange(nodes))):
            arrows = higher
    return arrows


def _random_order(arrows: Arrows, rng: np.random.Generator) -> Ints:
    """One that has these arrows' parents before their children."""
    shuffled = rng.permutation(len(arrows))
    children = _lists(arrows.T[np.ix_(shuffled, shuffled)])
    return np.asarray(shuffled[sorted_topologically.sized(len(arrows))(children)])


def _new_round(climber: Climber, rng: np.random.Generator) -> _Round:
    nodes = len(climber.degrees)
    centres = rng.permutation(max(_PATCHES_PER_NODE * nodes, _FEWEST_PATCHES)) % nodes
    return _Round(
        centres,
        keys=rng.bit_generator.random_raw(len(centres)),
        parents=climber.parents.copy(),
        degrees=climber.degrees.copy(),
        scores=np.empty(nodes),
        patch=np.empty(_LARGEST_PATCH, np.int64),
        cursor=np.zeros(3, np.int64),
    )


def _lists(pairs: Arrows) -> Ragged:
    return Ragged(starts_of(pairs.sum(axis=1)), np.flatnonzero(pairs) % len(pairs))


def _nearby(arrows: Arrows, rng: np.random.Generator) -> Ragged:
    """For each node: its neighbours, and where random walks of up to three steps lead."""
    near = arrows | arrows.T
    starts, neighbours = _lists(near)
    degrees = np.diff(starts)
    homes = walkers = np.repeat(np.flatnonzero(degrees), _WALKS)
    for _ in range(3):
        walkers = neighbours[starts[walkers] + rng.integers(degrees[walkers])]
        near[homes, walkers] = near[walkers, homes] = True
    np.fill_diagonal(near, False)
    for hub in np.flatnonzero(near.sum(axis=1) > _MOST_NEARBY):
        priority = 2 * arrows[hub] + arrows[:, hub] + near[hub] + rng.random(len(near))
        near[hub, np.argsort(-priority)[_MOST_NEARBY:]] = False
    return _lists(near)


@kernel
def _rebuild(climber: Climber, nearby: Ragged, patches: _Round) -> int:
    """Rebuild patches in turn for one slice of work, and return how many are finished."""
    cursor = patches.cursor
    turn, size, climbs = cursor[0], cursor[1], cursor[2]
    if turn == climbs == 0:
        for node in range(len(patches.scores)):
            patches.scores[node] = score_toggled(climber, node, NOBODY)
    while turn < len(patches.centres):
        if climbs == 0:
            key, climbs = patches.keys[turn], 2  # Once in the patch's order, once freely.
            size = _grow_patch(climber, nearby, patches.centres[turn], key, patches.patch)
            _tear_down(climber, nearby, patches.patch[:size], random_uniform(key, 0) < 0.5)
        if climber.paused[0] == NOBODY:
            for node in patches.patch[:size]:
                mark_dirty(climber, node)
        if not climb(climber, nearby):
            break
        for node in patches.patch[:size]:
            climber.ranks[node] = 0
        climbs -= 1
        if climbs == 0:
            _keep_or_undo(climber, patches.parents, patches.degrees, patches.scores)
            turn += 1
    cursor[0], cursor[1], cursor[2] = turn, size, climbs
    return int(turn)


@helper
def _grow_patch(climber: Climber, nearby: Ragged, centre: int, key: np.uint64, patch: Ints) -> int:
    """Add random neighbours to the patch, ranked as they join, and return its size."""
    patch[0], climber.ranks[centre], size, draws = centre, 1, 1, 2
    wanted = 2 + int(random_uniform(key, 1) * (len(patch) - 1))
    for _ in range(2 * wanted):
        node = patch[int(random_uniform(key, draws) * size)]
        choices = 0
        for slot in range(nearby.starts[node], nearby.starts[node + 1]):
            other = nearby.items[slot]
            joined = has_edge(climber, node, other) or has_edge(climber, other, node)
            if joined and not climber.ranks[other]:
                choices += 1
                if random_uniform(key, draws + choices) * choices < 1:
                    patch[size] = other
        draws += choices + 1
        if choices:
            climber.ranks[patch[size]] = size + 1
            size += 1
        if size == wanted:
            break
    return size


@helper
def _tear_down(climber: Climber, nearby: Ragged, patch: Ints, children_too: bool) -> None:
    for node in patch:
        for other in nearby.items[nearby.starts[node] : nearby.starts[node + 1]]:
            cut(climber, other, node)
            if children_too:
                cut(climber, node, other)


@helper
def _keep_or_undo(climber: Climber, parents: Ints, degrees: Ints, scores: Floats) -> None:
    """Record the graph as the one kept, or go back to that one. All nodes fall asleep."""
    dirty, change = climber.dirty[1 : climber.dirty[0] + 1], 0.0
    for node in dirty:
        climber.gains[node] = score_toggled(climber, node, NOBODY) - scores[node]
        change += climber.gains[node]
    keep = change > -climber.score.tolerance
    source, target = (climber.parents, parents) if keep else (parents, climber.parents)
    for node in dirty:
        if keep:
            scores[node] += climber.gains[node]
            degrees[node] = climber.degrees[node]
        climber.degrees[node], climber.status[node] = degrees[node], ASLEEP
        for slot in range(degrees[node]):
            target[node, slot] = source[node, slot]
    climber.dirty[0] = 0
