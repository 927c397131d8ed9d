"""Large neighbourhood search: change many variables at once, in the best way there is.

Each move leaves every variable some of its states, the current one among them, and solves what is
left exactly. So no move makes an assignment worse.

| move | what is left | solved by |
|---|---|---|
| re-solve | all but a random cutset | elimination |
| fusion (Lempitsky et al., 2010) | the states of two assignments | elimination |
| expansion (Boykov et al., 2001) | each variable's own state, and one label for all | minimum cut |
"""

from __future__ import annotations

from itertools import cycle

import numpy as np

from pgm.inference.log_tables import softened
from pgm.inference.search.annealing import anneal, regrets_at
from pgm.inference.search.minimum_cut import best_by_cut
from pgm.inference.search.partition import cutset
from pgm.inference.search.subproblems import Subproblem, maximise
from pgm.runtime.arrays import Floats, Ints
from pgm.runtime.errors import TooLarge

_WORK_PER_MOVE, _WORK_PER_SLOT, _WORK_PER_CELL = 3e5, 250, 3
_WORK_PER_CUT, _WORK_PER_CUT_SLOT = 3e6, 500
_BYTES_PER_CELL = 16
_LEAST_CELLS, _MOST_CELLS = 2**4, 2**20
_MOVES_AFFORDED = 60
_RESTARTS = 12
_FAILURES = 2  # A descent ends when so many moves in a row gain nothing.


class LocalSearch:
    """Improves assignments until `work`, in rough nanoseconds, is spent."""

    def __init__(
        self, problem: Subproblem, work: float, room: float, rng: np.random.Generator
    ) -> None:
        self._problem, self._rng = problem, rng
        self._soft = problem.with_values(softened(problem.tables).values)
        self._work = self._left = work
        affordable = min(work / (_MOVES_AFFORDED * _WORK_PER_CELL), room / _BYTES_PER_CELL)
        each = affordable / max(int(np.count_nonzero(problem.tables.sizes > 1)), 1)
        self._most_cells = float(np.clip(each, _LEAST_CELLS, _MOST_CELLS))

    def improved(self, best: Ints) -> Ints:
        """Again and again: anneal to somewhere else, descend from there, and fuse with the best."""
        best = self.descended(best)
        while self._left > 0:
            other, work = anneal(self._soft, best, self._temperatures(best), self._rng)
            self._left -= work
            best = self.fused(best, self.descended(other))
        return best

    def descended(self, states: Ints) -> Ints:
        """Re-solve around random cutsets for as long as that gains."""
        failures, weight = 0, self._soft.log_weight(states)
        while failures < _FAILURES and self._left > 0:
            states = self._resolved(self._allowing(states), states)
            before = weight
            weight = self._soft.log_weight(states)
            failures = 0 if weight > before + self._problem.rounding(before) else failures + 1
        return states

    def fused(self, states: Ints, other: Ints) -> Ints:
        """An assignment no worse than either, with each variable in a state from one of them."""
        worse, better = sorted([other, states], key=self._rank)
        problem = self._allowing(better)
        left = problem.restricted(problem.marked(better, worse))
        assert left is not None
        return left.to_parent(self._resolved(left, left.from_parent(better)))

    def expanded(self, states: Ints) -> Ints:
        """Let each label spread in turn, for as long as that gains and a cut can do it."""
        problem, failures = self._allowing(states), 0
        labels = np.unique(problem.origins)
        weight = problem.log_weight(states)
        for label in cycle(labels):
            if failures == len(labels) or self._left <= 0:
                break
            self._left -= _WORK_PER_CUT + _WORK_PER_CUT_SLOT * len(problem.tables.scopes)
            left = problem.restricted(problem.marked(states) | (problem.origins == label))
            if left is None or (best := best_by_cut(left.tables)) is None:
                break
            states = left.to_parent(best)
            before, weight = weight, problem.log_weight(states)
            failures = 1 if weight > before + self._problem.rounding(before) else failures + 1
        return states

    def _rank(self, states: Ints) -> tuple[float, float]:
        return self._problem.log_weight(states), self._soft.log_weight(states)

    def _allowing(self, states: Ints) -> Subproblem:
        """The problem, with its zeros softened if the assignment has one."""
        return self._problem if self._problem.log_weight(states) > -np.inf else self._soft

    def _resolved(self, problem: Subproblem, states: Ints) -> Ints:
        """The best assignment that agrees with this one on a random cutset."""
        order = problem.outward(self._rng.permutation(len(states)))
        if self._rng.random() < 0.5:
            order = order[::-1].copy()
        is_free = ~cutset(problem.tables.structure, order, self._most_cells)
        left = problem.restricted(is_free[problem.variable_of] | problem.marked(states))
        assert left is not None
        self._left -= _WORK_PER_MOVE + _WORK_PER_SLOT * len(problem.tables.scopes)
        try:
            best, work = maximise(left.tables, order)
        except TooLarge:  # The fixed states may clash by more than elimination accepts.
            return states
        self._left -= work / 2
        return states if best is None else left.to_parent(best)

    def _temperatures(self, states: Ints) -> Floats:
        """A schedule on the scale of what single changes cost. Some stay near, and some restart."""
        problem = self._soft
        regrets = regrets_at(problem, states)
        regrets[regrets <= problem.rounding(problem.log_weight(states))] = np.inf
        least = np.minimum.reduceat(regrets, problem.state_starts[:-1])
        least = least[least < np.inf] if least.min() < np.inf else np.ones(1)
        hot = np.quantile(least, self._rng.uniform(0.3, 1)) * self._rng.uniform(0.15, 0.5)
        cold = min(float(np.quantile(least, 0.05)), hot) / 4
        per_sweep = 6 * len(regrets) + len(problem.tables.scopes) + len(problem.tables.values) / 20
        return np.geomspace(hot, cold, 2 + int(self._work / (_RESTARTS * per_sweep)))
