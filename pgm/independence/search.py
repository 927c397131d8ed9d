"""The search for a derivation.

Decomposition and weak union only weaken a statement, so the search never takes them on their own.
Its one move joins two known statements: it weakens each just enough for contraction or intersection
to apply, and keeps the strongest conclusion (Baioletti, Busanello and Vantaggi, 2009). It ends when
a known statement weakens to the goal.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from heapq import heappop, heappush
from typing import NamedTuple

import numpy as np

from pgm.independence.masks import Triple, weakens_to
from pgm.runtime.arrays import Ints
from pgm.runtime.errors import Advice
from pgm.runtime.memory import require_memory

MOST_VARIABLES = 63
FEWER_PREMISES = Advice("give fewer premises")
_BYTES_A_TRIPLE = 400  # With its share of a waiting derivation.


class Derivation(NamedTuple):
    """A premise, or X ⟂ Y,W | Z from two derivations that weaken to what its axiom needs."""

    conclusion: Triple
    joins: int = 0
    """How often contraction and intersection are used in all."""
    axiom: str = "premise"
    y: int = 0
    sources: tuple[Derivation, ...] = ()

    def needs(self) -> tuple[Triple, Triple]:
        """The two statements to which the axiom is applied."""
        (x, both, z), y = self.conclusion, self.y
        w = both & ~y
        return Triple(x, y, z | w if self.axiom == "intersection" else z), Triple(x, w, z | y)


class GaveUp(Exception):
    """The search did all the work that it was allowed."""


Priority = Callable[[Derivation, Triple], tuple[int, ...]]
"""Ranks a derivation, in view of the goal. Every order finds a proof in the end, if one exists."""


def shortest_first(derivation: Derivation, _: Triple) -> tuple[int, ...]:
    """Finds the shortest proofs, but wades through very many weak statements."""
    return derivation.joins, -_strength(derivation.conclusion)


def nearest_first(derivation: Derivation, goal: Triple) -> tuple[int, ...]:
    """Favours statements with few variables out of place, and large sides that suit the goal."""
    x, y, z = derivation.conclusion
    absent = goal.z & ~(x | y | z)
    misplaced, pairs = MOST_VARIABLES, 0
    for left, right in [(x, y), (y, x)]:
        wrong = goal.x & ~left | goal.y & ~right | z & ~goal.z | absent
        misplaced = min(misplaced, wrong.bit_count())
        if left & goal.x and right & goal.y and not absent:
            useful = left & ~(goal.y | goal.z), right & ~(goal.x | goal.z)
            pairs = max(pairs, useful[0].bit_count() * useful[1].bit_count())
    return (derivation.joins + misplaced - pairs,)


def strongest_first(derivation: Derivation, _: Triple) -> tuple[int, ...]:
    """Gives long proofs, but soon has the few statements that weaken to all others."""
    return -_strength(derivation.conclusion), derivation.joins


def _strength(triple: Triple) -> int:
    """Four times the number of elementary statements that it stands for."""
    left = triple.x.bit_count()
    right = triple.y.bit_count()
    return left * right << (left + right)


def derive(
    goal: Triple, premises: Iterable[Triple], positive: bool, priority: Priority, most_work: int
) -> Derivation | None:
    """A derivation of a statement that weakens to the goal or its mirror image, if there is one."""
    known, seen = _Known(), set[Triple]()
    waiting: list[tuple[tuple[int, ...], int, Derivation]] = []
    found: Iterable[Derivation] = map(Derivation, premises)
    work = 0
    while True:
        arrivals = []
        for derivation in found:
            triple = derivation.conclusion
            work += 100
            if triple not in seen:
                seen.update([triple, triple.mirrored()])
                heappush(waiting, (priority(derivation, goal), len(seen), derivation))
                if weakens_to(triple, goal) or weakens_to(triple, goal.mirrored()):
                    arrivals.append(derivation)
        if arrivals:
            return min(arrivals, key=lambda derivation: derivation.joins)
        while waiting and known.covers(waiting[0][2].conclusion):
            heappop(waiting)
        if not waiting:
            return None
        work += 5000 + known.triples.size
        if work > most_work:
            raise GaveUp
        require_memory(_BYTES_A_TRIPLE * len(seen), "the search for a proof", FEWER_PREMISES)
        found = known.add(heappop(waiting)[2], positive)


class _Known:
    """The statements taken up so far, each beside its mirror image."""

    def __init__(self) -> None:
        self.derivations: list[Derivation] = []
        self.triples: Ints = np.empty((3, 0), np.int64)

    def covers(self, triple: Triple) -> bool:
        return bool(np.any(weakens_to(Triple(*self.triples), triple)))

    def add(self, new: Derivation, positive: bool) -> Iterator[Derivation]:
        """Take up a statement, and join it with each known one in every way."""
        pair = np.array([new.conclusion, new.conclusion.mirrored()]).T
        self.derivations.append(new)
        self.triples = np.concatenate([self.triples, pair], axis=1)
        # Two statements join only if each has all the variables of the other's condition.
        x, y, z = self.triples
        fitting = np.flatnonzero(z & ~sum(new.conclusion) | new.conclusion.z & ~(x | y | z) == 0)
        mine, others = pair[:, :, None], self.triples[:, None, fitting]
        for axiom in ["contraction", "intersection"][: 1 + positive]:
            for step, (first, second) in [(1, (mine, others)), (-1, (others, mine))]:
                parts = _joined(axiom, first, second)
                usable = parts[:3].all(axis=0)
                slots = fitting[np.nonzero(usable)[1]].tolist()
                for slot, (x, y, w, z) in zip(slots, parts[:, usable].T.tolist(), strict=True):
                    other = self.derivations[slot // 2]
                    joins = new.joins + other.joins + 1
                    yield Derivation(Triple(x, y | w, z), joins, axiom, y, (new, other)[::step])


def _joined(axiom: str, first: Ints, second: Ints) -> Ints:
    """The largest X, Y and W, and the Z, of the axiom as `Derivation.needs` has it."""
    (x1, y1, z1), (x2, y2, z2) = first, second
    y = y1 & (x2 | y2 | z2)
    if axiom == "contraction":
        z = z1 | x1 & z2
        w = y2 & ~(z | y)
    else:
        w = y2 & (x1 | y1 | z1) & ~y
        z = (z1 | z2) & ~(y | w)
    return np.stack([x1 & x2, y, w, z])
