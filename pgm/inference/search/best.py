"""The search for the best assignment, and for a proof of it.

It goes in rounds, each with more work than the last. In a round, one block tightens the upper bound
while the others improve the best assignment. Then every cell of a table is ruled out whose own
bound is no better than that assignment, and with it the states that have no cell left. That makes
the next round cheaper and its bound tighter. The assignment is proved once the bound meets it, or
once what is left is narrow enough to eliminate.

Work is counted, in units of about a nanosecond, and never timed. So the result depends on the
seed alone.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property, partial, reduce
from operator import call
from typing import Any, NamedTuple

import numpy as np

from pgm.inference.elimination.planner import OBSERVE_MORE
from pgm.inference.elimination.run import require_precision
from pgm.inference.factor_graph import Tables
from pgm.inference.search.mini_buckets import MiniBuckets
from pgm.inference.search.minimum_cut import best_by_cut
from pgm.inference.search.neighbourhoods import LocalSearch
from pgm.inference.search.partition import inward, mini_buckets
from pgm.inference.search.pruning import Bounds, find_bounds, pruned, solve_for_targets
from pgm.inference.search.subproblems import Subproblem, cheap_order, maximise, pass_work
from pgm.runtime.arrays import Flags, Ints
from pgm.runtime.budget import map_within
from pgm.runtime.kernel import always_compiled
from pgm.runtime.memory import room_beside
from pgm.runtime.progress import Progress
from pgm.runtime.rng import generator

_WORK = 1e9  # of each block over all the rounds, at an effort of 1
_PASSES = 80  # A large model gets the work of so many passes over its tables instead.
_GROWTH = 3
_FIRST_WORK = 2e7
_LOCAL_SEARCHES = 3  # A large model has one, since it has no time to search the same part twice.
_EXPANDING = 2  # Where expansion moves apply they gain the most, so they get more work.
_FEW_SLOTS = 500  # So small a model is eliminated without a try at a cut.
_NEARLY_ALL = 0.99
_WORTH_COMPILING = 1e7
_BYTES_PER_CELL, _BYTES_PER_SLOT = 64, 250  # of one block


class Found(NamedTuple):
    """Where a search stands. Assignments are in the states of the problem that it was given."""

    states: Ints
    log_weight: float
    """−inf if no possible assignment has been found."""
    upper_bound: float
    """Equal to `log_weight` if that is proved the best, and so −inf if nothing is possible."""
    open_states: Flags
    """The states that an assignment might have if it is to be no worse."""

    @property
    def is_proved(self) -> bool:
        """Whether the bound has met the assignment."""
        return self.upper_bound == self.log_weight

    @property
    def gap(self) -> float:
        """How much better another assignment could be."""
        return self.upper_bound - self.log_weight


def default_work(tables: Tables) -> float:
    """The work of a search at an effort of 1."""
    return max(_WORK, _PASSES * pass_work(tables))


def compiling_for(work: float) -> AbstractContextManager[None]:
    """A search is made of small calls, none of which would tell that compiling pays."""
    return always_compiled() if work > _WORTH_COMPILING else nullcontext()


def search(problem: Subproblem, work: float, seed: int, only_to_prove: bool = False) -> Found:
    """The best assignment that this much work finds in each block, and a bound.

    The last round takes most of the work. With `only_to_prove`, it is left out if the round before
    came no nearer to a proof.
    """
    state = _Search(problem, seed)
    if len(problem.tables.scopes) < _FEW_SLOTS and (found := state.solved(_FIRST_WORK)):
        return found
    if (states := best_by_cut(problem.tables)) is not None:
        found = state.proved(states)
        if found.log_weight > -np.inf:  # A cut rounds each term by itself, and never adds them up.
            require_precision(problem.tables.values[problem.cells_at(states)].min(initial=0))
        return found
    rounds = [work * (_GROWTH - 1) / _GROWTH]
    while rounds[0] / _GROWTH >= max(_FIRST_WORK, 4 * pass_work(problem.tables)):
        rounds.insert(0, rounds[0] / _GROWTH)
    with Progress("Searching", sum(rounds)) as progress:
        for number, share in enumerate(rounds):
            if found := state.solved(share):
                return found
            if only_to_prove and number == len(rounds) - 1 and state.has_stalled:
                return state.found
            with compiling_for(work):
                if number == 0:
                    state.start(share, _EXPANDING * work)
                state.run_round(number, share)
            if state.found.is_proved:
                return state.found
            progress.advance(share)
    return state.solved(rounds[-1] / _GROWTH) or state.found


class _Search:
    """The best assignment so far, and what is left of the problem that might beat it."""

    def __init__(self, problem: Subproblem, seed: int) -> None:
        self._whole, self._seed = problem, seed
        self._left = Subproblem(problem.tables)
        states = np.zeros(len(problem.tables.sizes), np.int64)
        self.found = Found(states, -np.inf, np.inf, np.ones(len(problem.origins), np.bool_))
        self._gap_before = np.inf  # the latest round

    @property
    def has_stalled(self) -> bool:
        """Whether the latest round left over half of the gap, and nearly every state is open."""
        is_all_open = self.found.open_states.mean() > _NEARLY_ALL
        return bool(is_all_open and self.found.gap > self._gap_before / 2)

    @cached_property
    def _room(self) -> float:
        """Asked for late, since a minimum cut fits where the rest does not."""
        return room_for(self._whole.tables)

    def proved(self, states: Ints) -> Found:
        """The result, given that this assignment is the best."""
        log_weight = self._whole.log_weight(states)
        return Found(states, log_weight, log_weight, self._whole.marked(states))

    def solved(self, work: float) -> Found | None:
        """The result, if what is left can be eliminated with about this work."""
        order = cheap_order(self._left.tables, max(work, _FIRST_WORK) / 2, self._room)
        if order is None:
            return None
        best = maximise(self._left.tables, order)[0]
        return self.proved(self.found.states if best is None else self._left.to_parent(best))

    def start(self, work: float, expanding_work: float) -> None:
        """Take what a short bound favours, and improve that by expansion moves if they apply."""
        problem, tables = self._whole, self._whole.tables
        self._order = inward(problem)
        buckets = MiniBuckets(tables, mini_buckets(tables.structure, self._order, 1))
        buckets.bound_maximum(work / 4, -np.inf)
        states = buckets.decoded()
        if tables.sizes.max() > 2:
            local = LocalSearch(problem, expanding_work, self._room, generator(self._seed))
            states = local.expanded(states)
        self.found = self.found._replace(states=states, log_weight=problem.log_weight(states))

    def run_round(self, number: int, work: float) -> None:
        """Tighten the bound and improve the assignment side by side, then rule out what loses."""
        self._gap_before = self.found.gap
        left = self._left
        best = self._left.from_parent(self.found.states)
        searches = _LOCAL_SEARCHES if default_work(left.tables) <= 2 * _WORK else 1
        share = self._room / (1 + searches)
        blocks: list[Callable[[], Any]] = [
            partial(_tighten, left.tables, self._order, work, share, self._target)
        ]
        for block in range(searches):
            stream = self._seed, number, block
            blocks.append(partial(_improve, left.tables, work, share, best, stream))
        size = max(share, block_size(left.tables))
        bounds, *others = map_within(self._room, size, call, blocks)

        local = LocalSearch(left, work / 4, share, generator(self._seed, number))
        for other in *others, *map(local.descended, bounds.favoured):
            best = local.fused(best, other)
        self._record(best, bounds.of_all)
        if not self.found.is_proved:
            others, upper_bound = solve_for_targets(
                left, bounds, self._target, work / 4, self._room
            )
            best = reduce(local.fused, others, best)
            self._record(best, upper_bound)
        if not self.found.is_proved and self.found.log_weight > -np.inf:
            self._rule_out(bounds, best)

    @property
    def _target(self) -> float:
        """What an assignment must pass to count as better."""
        return self.found.log_weight + self._whole.rounding(self.found.log_weight)

    def _record(self, best: Ints, bound_on_left: float) -> None:
        states = self._left.to_parent(best)
        log_weight = self._whole.log_weight(states)
        bound = min(
            self.found.upper_bound, float(bound_on_left + self._whole.rounding(bound_on_left))
        )
        if bound <= log_weight + 3 * self._whole.rounding(log_weight):
            bound = log_weight
            if log_weight > -np.inf:
                require_precision(log_weight)
        self.found = self.found._replace(states=states, log_weight=log_weight, upper_bound=bound)

    def _rule_out(self, bounds: Bounds, best: Ints) -> None:
        child = pruned(self._left, bounds, self._target, spared=best)
        assert child is not None
        self._left = left = self._left.adopted(child)
        open_states = np.zeros(len(self._whole.origins), np.bool_)
        open_states[self._whole.state_starts[left.variable_of] + left.origins] = True
        self.found = self.found._replace(open_states=open_states)


def room_for(tables: Tables) -> float:
    """The bytes left for the blocks of a search, beside its own copies of the tables."""
    return room_beside(block_size(tables), "searching the model", OBSERVE_MORE)


def block_size(tables: Tables) -> float:
    """The least bytes that one block needs."""
    return _BYTES_PER_CELL * len(tables.values) + _BYTES_PER_SLOT * len(tables.scopes)


def _tighten(tables: Tables, order: Ints, work: float, room: float, enough: float) -> Bounds:
    with compiling_for(_GROWTH * work):
        return find_bounds(tables, order, work, room, enough)


def _improve(tables: Tables, work: float, room: float, best: Ints, stream: tuple[int, ...]) -> Ints:
    with compiling_for(_GROWTH * work):
        return LocalSearch(Subproblem(tables), work, room, generator(*stream)).improved(best)
