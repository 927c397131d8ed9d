"""PC-stable: learning a graph from tests of independence (Colombo and Maathuis, 2014).

1. Join all pairs. For k = 0, 1, ..., part each pair that is independent given some k neighbours of
   one of them. Edges go only at the end of a level, so the order of the columns does not matter.
   No test is skipped, however sparse its table.
2. Where a — c — b with a and b apart, c is a collider if it is not in the set that separates a and
   b best, which is the one with the highest p-value.
3. Meek's rules direct what follows from that, and the rest is directed without new colliders.

Tests err, so the findings can contradict each other. Then the user's constraints come first and
surer colliders next, and no arrow is drawn that closes a cycle.
"""

import math
from collections.abc import Callable
from functools import partial
from itertools import chain, combinations, islice

import networkx as nx
import numpy as np

from pgm.bayesnet.structure.constraints import Arrows, Constraints, require_room
from pgm.bayesnet.structure.directing import directed_fully, draw_arrow, leads, pairs_of
from pgm.bayesnet.structure.g_squared import (
    run_tests,
    scopes_with,
    workspace_for,
    workspace_memory,
)
from pgm.data.cases import Cases
from pgm.graphs.orientation import Pair, Pattern
from pgm.runtime.arrays import Ints
from pgm.runtime.errors import Advice, TooLarge
from pgm.runtime.progress import Progress

MOST_TESTS = 10**8
"""In one level."""

_TESTS_AT_ONCE = 2**12
_FIRST_TURN = 4  # tests of one pair
_TESTS_BEFORE_REFUSING = 256  # of one pair, since most pairs part early
_BETTER = 1 + 1e-9  # P-values closer than this are equal, but for rounding.
_MORE_GIVEN = 2  # than first parted a pair, in the search for its best separator
_MOST_SETS = 500  # of one size from one pool, in that search
_BYTES_PER_PAIR = 24
_BYTES_PER_EDGE = 1000  # that the first level leaves, in the graphs and sets that hold it

_SEARCH = Advice("search by score", method="search")

Pools = Callable[[Pair], list[list[int]]]
"""For a pair, the groups of variables from which its separators are drawn."""


class _Separators:
    """The best separator found so far for each pair, lower number first, and its p-value."""

    def __init__(self, cases: Cases, alpha: float) -> None:
        self._workspace = workspace_for(cases)
        self._alpha = alpha
        self._is_continuous = cases.is_continuous
        self.p_values = np.zeros((len(cases.variables),) * 2)
        self.sets: dict[Pair, list[int]] = {}
        """Empty sets are left out."""

    def apart(self, pair: Pair) -> bool:
        """Whether some test found the pair independent."""
        return bool(self.p_values[pair] > self._alpha)

    def try_alone(self, pairs: Arrows) -> Arrows:
        """Test each marked pair given nothing, and mark those that are dependent."""
        for a, marked in enumerate(np.triu(pairs)):
            others = np.flatnonzero(marked)
            self.p_values[a, others] = run_tests(self._workspace, scopes_with(a, others)).p_values
        return np.triu(pairs) & (self.p_values <= self._alpha)

    def try_to_part(self, pairs: list[Pair], pools: Pools, size: int) -> None:
        """Test each pair given `size` members of a pool, in ever longer turns, until it parts."""
        start, stop = 0, _FIRST_TURN
        totals = {pair: sum(math.comb(len(pool), size) for pool in pools(pair)) for pair in pairs}
        with Progress(f"testing given {size}", len(pairs)) as progress:
            while pairs:
                self.try_sets(pairs, pools, size, start, stop)
                left = [pair for pair in pairs if totals[pair] > stop and not self.apart(pair)]
                progress.advance(len(pairs) - len(left))
                pairs, start, stop = left, stop, 2 * stop
                if stop > _TESTS_BEFORE_REFUSING:
                    _refuse_too_many(sum(totals[pair] for pair in pairs), size)

    def try_sets(
        self, pairs: list[Pair], pools: Pools, size: int, start: int = 0, stop: int | None = None
    ) -> None:
        """Test each pair given each `size` members of a pool, or some span of those sets."""
        waiting = (
            pair + given
            for pair in pairs
            for given in islice(chain(*(combinations(p, size) for p in pools(pair))), start, stop)
        )
        while batch := list(islice(waiting, _TESTS_AT_ONCE)):
            self._run(np.array(batch))

    def _run(self, scopes: Ints) -> None:
        tests = run_tests(self._workspace, scopes)
        is_continuous = self._is_continuous[scopes]
        has_no_test = ~is_continuous[:, :2].any(axis=1) & is_continuous.any(axis=1)
        p_values = np.where(has_no_test, 0.0, tests.p_values)
        better = p_values > self.p_values[scopes[:, 0], scopes[:, 1]]
        for (a, b, *given), p in zip(scopes[better].tolist(), p_values[better], strict=True):
            if p > self.p_values[a, b] * _BETTER:
                self.p_values[a, b], self.sets[a, b] = p, given


def _refuse_too_many(tests: int, size: int) -> None:
    if tests > MOST_TESTS:
        raise TooLarge(
            f"PC would need {tests:,} tests given {size} variables, over the limit of "
            f"{MOST_TESTS:,}",
            Advice("give fewer", max_parents=size - 1),
            _SEARCH,
        )


def pc_stable(cases: Cases, constraints: Constraints, alpha: float) -> Arrows:
    """One DAG of the class that the tests point to."""
    allowed, required, most_parents = constraints
    require_room(cases, workspace_memory(cases), _BYTES_PER_PAIR, "PC")
    separators = _Separators(cases, alpha)
    fixed = required | required.T
    dependent = separators.try_alone((allowed | allowed.T) & ~fixed)
    edges_left = np.count_nonzero(dependent)
    room = workspace_memory(cases) + _BYTES_PER_EDGE * edges_left
    require_room(cases, room, _BYTES_PER_PAIR, f"PC, with {edges_left:,} dependent pairs,")
    doubtful, size = pairs_of(dependent), 0
    skeleton = nx.Graph(doubtful + pairs_of(fixed))
    while size < most_parents:
        pools = _pools(skeleton)
        if all(len(pool) <= size for pair in doubtful for pool in pools(pair)):
            break
        size += 1
        separators.try_to_part(doubtful, pools, size)
        skeleton.remove_edges_from(filter(separators.apart, doubtful))
        doubtful = [pair for pair in doubtful if not separators.apart(pair)]

    pattern = Pattern(len(allowed), undirected=skeleton.edges)
    for edges in (required, allowed & ~allowed.T):
        for child, parent in np.argwhere(edges & (dependent | dependent.T | fixed)).tolist():
            if child in pattern.neighbours[parent] and not draw_arrow(pattern, parent, child):
                pattern.remove(parent, child)
    _direct_colliders(pattern, separators, max(size, 1))
    arrows = directed_fully(pattern)

    for child in np.flatnonzero(arrows.sum(axis=1) > most_parents).tolist():
        optional = np.flatnonzero(arrows[child] & ~required[child]).tolist()
        doubts = sorted((separators.p_values[min(p, child), max(p, child)], p) for p in optional)
        for _, parent in doubts[most_parents - required[child].sum() :]:
            arrows[child, parent] = False
    return arrows


def _pools(skeleton: nx.Graph) -> Pools:
    """The neighbours of either end of an edge that lie on some other path between the two."""
    block_of: dict[Pair, frozenset[int]] = {}
    for block in nx.biconnected_component_edges(skeleton):
        nodes = frozenset(chain(*block))
        block_of |= {(min(edge), max(edge)): nodes for edge in block}
    around = {node: set(skeleton[node]) for node in skeleton}
    return lambda edge: [sorted((around[end] & block_of[edge]) - set(edge)) for end in edge]


def _direct_colliders(pattern: Pattern, separators: _Separators, most_given: int) -> None:
    around = [sorted(pattern.around(node)) for node in range(len(pattern.parents))]
    triples = [
        ((a, b), middle)
        for middle, neighbours in enumerate(around)
        for a, b in combinations(neighbours, 2)
        if not pattern.adjacent(a, b)
    ]
    reach = {pair: len(separators.sets.get(pair, ())) + _MORE_GIVEN for pair, _ in triples}

    def pools(size: int, pair: Pair) -> list[list[int]]:
        return [around[end] for end in pair if math.comb(len(around[end]), size) <= _MOST_SETS]

    for size in range(most_given + 1):
        pairs = [pair for pair in reach if size <= reach[pair]]
        separators.try_sets(pairs, partial(pools, size), size)
    for pair, middle in sorted(triples, key=lambda t: -round(separators.p_values[t[0]], 9)):
        collider = separators.apart(pair) and middle not in separators.sets.get(pair, ())
        if collider and not any(leads(pattern, middle, end) for end in pair):
            for end in pair:
                pattern.orient(end, middle)
