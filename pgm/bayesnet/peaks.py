"""The search for EM's highest peak.

Where most cases observe each family, their counts give a start that is good enough. Tables that few
cases observe are also started at random, and the best of those runs is then shaken by merging and
splitting the states of hidden variables, until that stops helping.
"""

from __future__ import annotations

from dataclasses import dataclass
from itertools import cycle
from typing import NamedTuple

import numpy as np

from pgm.bayesnet.em import Passes, Problem, Run, run_em
from pgm.bayesnet.hidden import Hidden
from pgm.data.fitting import as_amount
from pgm.runtime.arrays import Flags, Floats
from pgm.runtime.checks import as_count
from pgm.runtime.errors import Advice, NotConverged
from pgm.runtime.progress import Progress
from pgm.runtime.rng import generator

MOST_PASSES = 10_000

_RESTARTS = 7
_FAILURES_PER_RESTART = 6
_ROUGH = 1e-5  # Restarts are followed until they gain this little, and only the best goes on.
_ROUGH_PASSES = 200


class Search(NamedTuple):
    """The user's options for EM; `BayesNet.fit` describes them."""

    tolerance: float
    iterations: int | None
    restarts: int | None
    seed: int | None

    def checked(self) -> Search:
        """The same options, if each means something."""
        return Search(
            as_amount(self.tolerance, "tolerance"),
            None if self.iterations is None else as_count(self.iterations, "iterations"),
            None if self.restarts is None else as_count(self.restarts, "restarts", least=0),
            None if self.seed is None else as_count(self.seed, "seed", least=0),
        )

    def restart_count(self, is_doubtful: bool | np.bool_) -> int:
        """How many further starts to try, where the first is in doubt or not."""
        return _RESTARTS * bool(is_doubtful) if self.restarts is None else self.restarts

    @property
    def rough(self) -> tuple[float, int]:
        """The tolerance and the most passes of a run that only has to rank its start."""
        return max(self.tolerance, _ROUGH), min(self.iterations or MOST_PASSES, _ROUGH_PASSES)


class Start(NamedTuple):
    """What is known before the first pass."""

    counts: Floats
    """The observed counts with the prior's. A cell with none stays zero."""
    doubtful: Flags
    """The cells of tables that few cases observe."""
    hidden: list[Hidden]


def highest_peak(problem: Problem, start: Start, search: Search) -> Run:
    """Run EM to convergence from the best start that the search finds."""
    restarts = search.restart_count(start.doubtful.any())
    with Progress("EM", None) as progress:
        scout = _Scout(problem, start, generator(search.seed), *search.rough, progress)
        if not restarts and not start.hidden:
            return finished(problem, scout.first_cells(), search, progress)
        return finished(problem, scout.best(restarts), search, progress)


def finished(problem: Passes, start: Run | Floats, search: Search, progress: Progress) -> Run:
    """Run EM to convergence, from some cells or from where a short run has got to."""
    most = search.iterations or MOST_PASSES
    if not isinstance(start, Run):
        found = run_em(problem, start, search.tolerance, most, progress)
    elif len(start.history) < most:
        found = run_em(problem, start.last.cells, search.tolerance, most, progress, start.history)
    else:
        found = start._replace(converged=False)
    if search.iterations is None and not found.converged:
        raise NotConverged(
            f"EM still gains after {most:,} passes",
            Advice("ask for less precision", tolerance=max(1000 * search.tolerance, 1e-6)),
            Advice("accept where it has got to", iterations=most),
        )
    return found


@dataclass(frozen=True)
class _Scout:
    """Short runs, which only have to show which start is the best."""

    problem: Problem
    start: Start
    rng: np.random.Generator
    tolerance: float
    most: int
    progress: Progress

    def best(self, restarts: int) -> Run:
        """A later run must be clearly higher to win, so a tie goes to what was known."""
        best = self._run_from(self.first_cells())
        doubtful = self.start.doubtful if self.start.doubtful.any() else ~self.problem.fixed
        for number in range(restarts):
            best = self._higher(best, self._redrawn(doubtful, sharp=number % 2 == 0))
        return self._rearranged(best, _FAILURES_PER_RESTART * restarts)

    def _rearranged(self, best: Run, patience: int) -> Run:
        """Split each state in turn, until `patience` moves in a row have failed, or two rounds."""
        moves = [(h, state) for h in self._free() if h.size > 2 for state in range(h.size)]
        patience = min(patience, 2 * len(moves))
        failures = 0
        for move in cycle(self.rng.permutation(len(moves))):
            if failures >= patience:
                break
            (hidden, state), counts = moves[move], best.last.counts + self.problem.prior
            hidden.split_and_merge(counts, state, self.rng)
            higher = self._higher(best, self._allowed(self.problem.normalised(counts)))
            best, failures = higher, failures + 1 if higher is best else 0
        return best

    def first_cells(self) -> Floats:
        """The known counts, but random tables wherever they leave two hidden states alike."""
        symmetric = np.zeros(len(self.start.counts), np.bool_)
        for hidden in self.start.hidden:
            if hidden.twins(self.start.counts):
                for axis in hidden.axes:
                    symmetric[axis.cells] = True
        return self._redrawn(symmetric, sharp=False)

    def _redrawn(self, cells: Flags, sharp: bool) -> Floats:
        """Sharp rows leave the plateau around a symmetric point; mild ones presume less."""
        counts = self.start.counts.copy()
        cells = cells & (counts > 0)
        draws = self.rng.standard_exponential(np.count_nonzero(cells))
        counts[cells] = 0.01 + draws**2 if sharp else 0.5 + draws
        return self.problem.normalised(counts)

    def _allowed(self, cells: Floats) -> Floats:
        """The cells with the start's zeros and no others, since EM never lifts a zero."""
        return self.problem.normalised((cells + 1e-4) * (self.start.counts > 0))

    def _higher(self, best: Run, cells: Floats) -> Run:
        rival = self._run_from(cells)
        return rival if rival.history[-1] > best.history[-1] + 10 * self.tolerance else best

    def _run_from(self, cells: Floats) -> Run:
        """Climb, and go on with the hidden states relabelled if the known counts favour that."""
        found = run_em(self.problem, cells, self.tolerance, self.most, self.progress)
        cells, moved = found.last.cells.copy(), False
        while sum(hidden.relabel(cells, self.start.counts) for hidden in self._labelled()):
            moved = True
        if not moved:
            return found
        again = run_em(self.problem, self._allowed(cells), self.tolerance, self.most, self.progress)
        return again if again.history[-1] > found.history[-1] - 10 * self.tolerance else found

    def _free(self) -> list[Hidden]:
        """The hidden variables that are in no fixed table."""
        fixed = self.problem.fixed
        return [h for h in self.start.hidden if not any(fixed[a.cells.start] for a in h.axes)]

    def _labelled(self) -> list[Hidden]:
        """Those of them whose states the known counts tell apart."""
        counts = self.start.counts
        return [h for h in self._free() if any(np.ptp(a.of(counts), axis=0).any() for a in h.axes)]
