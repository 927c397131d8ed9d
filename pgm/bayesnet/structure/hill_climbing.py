"""Hill climbing over DAGs: add, remove or reverse the edge that raises the score most.

Each node keeps its own best move, its offer, until its family or a child's changes. Only the nodes
that a change has marked dirty take part, so a repair in one corner of a large graph costs little.
Family scores are remembered under a 64-bit hash of the family.
"""

import math
from typing import NamedTuple

import numpy as np

from pgm.bayesnet.structure.constraints import Arrows, Constraints
from pgm.bayesnet.structure.counter import Counter, count, counter_for, counter_memory
from pgm.bayesnet.structure.regressor import DISCRETE, Regressor, regressor_for
from pgm.bayesnet.structure.scores import Score, regression_score, table_score
from pgm.data.cases import Cases
from pgm.runtime.arrays import Floats, Ints
from pgm.runtime.kernel import SLICE_WORK, helper, kernel
from pgm.runtime.ragged import Ragged
from pgm.runtime.rng import Keys, stream_keys
from pgm.runtime.settings import current_settings

NOBODY = -1
ASLEEP, STALE, READY = 0, 1, 2

_MOST_REMEMBERED = 2**23
_BYTES_REMEMBERED = 16  # for each family
_SHARE_OF_MEMORY = 1 / 8  # for those families
_WORK_PER_MOVE = 100  # for each candidate, besides counting


class Climber(NamedTuple):
    """A DAG under search. Unless noted, each array has an entry for each node."""

    parents: Ints
    """Shaped (child, slot); the first `degrees[child]` slots are in use."""
    degrees: Ints
    allowed: Arrows
    required: Arrows
    ranks: Ints
    """No node gains a parent of higher rank. Rank 0 is exempt."""

    status: Ints
    """`ASLEEP`, or dirty with an offer that is `STALE` or `READY`."""
    dirty: Ints
    """How many nodes are dirty, then their numbers."""
    gains: Floats
    partners: Ints
    """The offer: to lose this parent, or else to gain it, reversing an edge if there is one."""
    paused: Ints
    """One number: the candidate's slot at which a half-made offer goes on, or `NOBODY`."""

    score: Score
    counter: Counter
    regressor: Regressor | None
    salts: Keys
    """Shaped (2, node): a node's part of a family's hash, as the child and as a parent."""
    hashes: Keys
    scores: Floats
    """The memory: a hash and its score at the place that the hash's low bits name."""
    walk: Ints
    """Shaped (2, node + 1): room for a walk's queue, and its marks."""


def climber_for(cases: Cases, score: Score, constraints: Constraints, start: Arrows) -> Climber:
    """A climber at the starting graph, which meets the constraints."""
    allowed, required, most_parents = constraints
    nodes = len(allowed)
    parents = np.zeros((nodes, most_parents), np.int64)
    degrees = start.sum(axis=1)
    parents[np.arange(most_parents) < degrees[:, None]] = np.nonzero(start)[1]
    places, counter = _places(nodes), counter_for(cases)
    return Climber(
        parents,
        degrees,
        allowed,
        required,
        ranks=np.zeros(nodes, np.int64),
        status=np.full(nodes, ASLEEP),
        dirty=np.zeros(nodes + 1, np.int64),
        gains=np.zeros(nodes),
        partners=np.zeros(nodes, np.int64),
        paused=np.full(1, NOBODY),
        score=score,
        counter=counter,
        regressor=regressor_for(cases, counter.work),
        salts=stream_keys(0, 2 * nodes).reshape(2, nodes),
        hashes=np.zeros(places, np.uint64),
        scores=np.zeros(places),
        walk=np.zeros((2, nodes + 1), np.int64),
    )


def climber_memory(cases: Cases) -> float:
    """The bytes that `climber_for` sets aside."""
    return counter_memory(cases) + _BYTES_REMEMBERED * _places(len(cases.variables))


def _places(nodes: int) -> int:
    """How many families to remember: a power of two."""
    room = _SHARE_OF_MEMORY * current_settings().memory_limit / _BYTES_REMEMBERED
    wanted = min(2 * nodes * max(16 * nodes, 2048), _MOST_REMEMBERED, max(room, 1))
    return 1 << (int(wanted).bit_length() - 1)


def table_work(cases: Cases) -> int:
    """About how many steps it takes to score one family."""
    if cases.values:
        return 40 if cases.is_continuous.all() else 10 * len(cases)
    return 100 + (len(cases) // 8 if cases.weights is None else len(cases))


def arrows_of(climber: Climber) -> Arrows:
    """The climber's graph."""
    arrows = np.zeros_like(climber.allowed)
    children, slots = np.nonzero(np.arange(climber.parents.shape[1]) < climber.degrees[:, None])
    arrows[children, climber.parents[children, slots]] = True
    return arrows


@kernel
def climb(climber: Climber, candidates: Ragged) -> bool:
    """Move until no dirty node gains. False if the slice of work ran out before that."""
    while True:
        best, child = 0.0, NOBODY
        climber.counter.work[0] += climber.dirty[0]
        for slot in range(climber.dirty[0]):
            node = climber.dirty[slot + 1]
            if climber.status[node] == STALE and not _make_best_move(climber, candidates, node):
                return False
            if climber.gains[node] > best + climber.score.tolerance:
                best, child = climber.gains[node], node
        if child == NOBODY:
            return True
        other = climber.partners[child]
        if has_edge(climber, other, child):
            cut(climber, other, child)
        elif _has_detour(climber, child, other):  # A move elsewhere has closed the way.
            climber.status[child] = STALE
        else:
            cut(climber, child, other)
            climber.parents[child, climber.degrees[child]] = other
            climber.degrees[child] += 1
            mark_dirty(climber, child)


@helper
def _make_best_move(climber: Climber, candidates: Ragged, child: int) -> bool:
    """Find a node's best move. False if the slice of work ran out, and the offer is paused."""
    now = score_toggled(climber, child, NOBODY)
    tolerance = climber.score.tolerance
    has_room, rank = climber.degrees[child] < climber.parents.shape[1], climber.ranks[child]
    best, partner, first, work = 0.0, NOBODY, candidates.starts[child], climber.counter.work
    if climber.paused[0] != NOBODY:
        best, partner, first = climber.gains[child], climber.partners[child], climber.paused[0]
        climber.paused[0] = NOBODY
    for slot in range(first, candidates.starts[child + 1]):
        work[0] += _WORK_PER_MOVE
        if work[0] > SLICE_WORK and slot > first:
            climber.gains[child], climber.partners[child], climber.paused[0] = best, partner, slot
            return False
        other = candidates.items[slot]
        if climber.required[child, other] or not climber.allowed[child, other]:
            continue
        present = has_edge(climber, other, child)
        if not present and (not has_room or climber.ranks[other] > rank > 0):
            continue
        gain = score_toggled(climber, child, other) - now
        if has_edge(climber, child, other):
            gain += score_toggled(climber, other, child) - score_toggled(climber, other, NOBODY)
        if gain > best + tolerance and (present or not _has_detour(climber, child, other)):
            best, partner = gain, other
    climber.gains[child], climber.partners[child], climber.status[child] = best, partner, READY
    return True


@helper
def score_toggled(climber: Climber, child: int, other: int) -> float:
    """The score of a family if `other` were to leave it, or else join it."""
    counter, salts = climber.counter, climber.salts
    counter.scope[0], axes, key = child, 1, salts[0, child]
    for slot in range(climber.degrees[child]):
        parent = climber.parents[child, slot]
        if parent != other:
            counter.scope[axes] = parent
            key ^= salts[1, parent]
            axes += 1
    if other != NOBODY and axes > climber.degrees[child]:
        counter.scope[axes] = other
        key ^= salts[1, other]
        axes += 1
    place = key & np.uint64(len(climber.hashes) - 1)
    if climber.hashes[place] != key:
        climber.hashes[place] = key
        climber.scores[place] = _count_and_score(climber.score, counter, climber.regressor, axes)
    return float(climber.scores[place])


@helper
def _count_and_score(
    score: Score, counter: Counter, regressor: Regressor | None, axes: int
) -> float:
    if regressor is not None and regressor.slots[counter.scope[0]] != DISCRETE:
        return regression_score(score, regressor, counter.scope[:axes])
    cells = count(counter, axes)
    if cells == 0:
        return -math.inf
    return table_score(score, counter.counts[:cells], counter.sizes[counter.scope[0]], axes - 1)


@helper
def has_edge(climber: Climber, parent: int, child: int) -> bool:
    """Whether parent → child is in the graph."""
    found = False
    for slot in range(climber.degrees[child]):
        found |= climber.parents[child, slot] == parent
    return found


@helper
def cut(climber: Climber, parent: int, child: int) -> None:
    """Remove an edge, if it is there and not required."""
    for slot in range(climber.degrees[child]):
        if climber.parents[child, slot] == parent and not climber.required[child, parent]:
            mark_dirty(climber, child)
            climber.degrees[child] -= 1
            climber.parents[child, slot] = climber.parents[child, climber.degrees[child]]
            return


@helper
def mark_dirty(climber: Climber, child: int) -> None:
    """Ask for new offers from a node, and from its parents, who may reverse their edges to it."""
    for slot in range(-1, climber.degrees[child]):
        node = child if slot < 0 else climber.parents[child, slot]
        if climber.status[node] == ASLEEP:
            climber.dirty[0] += 1
            climber.dirty[climber.dirty[0]] = node
        climber.status[node] = STALE


@helper
def _has_detour(climber: Climber, source: int, target: int) -> bool:
    """Whether a path of two or more edges leads from source to target."""
    queue, seen = climber.walk[0], climber.walk[1]
    queue[0], done, queued, found = target, 0, 1, False
    while done < queued and not found:
        node = queue[done]
        done += 1
        for slot in range(climber.degrees[node]):
            parent = climber.parents[node, slot]
            if parent == source:
                found |= node != target
            elif not seen[parent]:
                seen[parent], queue[queued] = 1, parent
                queued += 1
    for slot in range(queued):
        seen[queue[slot]] = 0
    climber.counter.work[0] += 5 * queued
    return found
