"""Planning a contraction from scopes and sizes alone: a cheap tree, and a cutset if need be.

With the variables of a cutset held at one joint state, every table that has them shrinks, and the
sum is that of a run for each such state (Pearl, 1986). The steps that lack a cutset variable are
repeated for each of its states, so the variables chosen are those that the large tables share.
"""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from pgm.inference.elimination.contraction.annealing import WORK_PER_ROTATION, anneal
from pgm.inference.elimination.contraction.run import map_on_threads
from pgm.inference.elimination.contraction.schedule import cells_needed
from pgm.inference.elimination.contraction.tree import ContractionTree
from pgm.runtime.arrays import Ints
from pgm.runtime.progress import Progress
from pgm.runtime.settings import current_settings

_SEARCH_SHARE = 0.3  # Search for a fraction of the time that the best tree would take to run.
_MOST_SEARCH, _SEARCH_WHEN_HOPELESS = 2.5e9, 1e8
_EFFORT_AFTER_A_CUT = 0.08
_HOPELESS = 30  # times the work limit
_MOST_WORK = 1e22  # whatever the limit, so that an integer can count the runs
_FIRST_ROTATIONS = 20_000
_REPLICAS = 2

_WORK_PER_RUN = 2e5
_BYTES_OF_TILES = 2**20
_BYTES_PER_GIVEN_CELL, _BYTES_PER_AXIS = 120, 48


class ContractionPlan(NamedTuple):
    """A tree to run once for each joint state of a cutset, which may be empty."""

    tree: ContractionTree
    backward: bool
    """Whether the runs also find posteriors."""
    held: float
    """The bytes that are needed beside the tables of a run."""
    cutset: tuple[int, ...] = ()
    runs: int = 1

    @property
    def passes(self) -> int:
        """The work of a run, in forward passes. Each step has two derivatives."""
        return 3 if self.backward else 1

    @property
    def work(self) -> float:
        """The operations of all the runs, each of which takes a core about a nanosecond."""
        return self.runs * (self.passes * self.tree.work + _WORK_PER_RUN)

    @property
    def memory(self) -> float:
        """The bytes at the peak of one run."""
        return self.held + 8 * cells_needed(self.tree, self.backward)

    @property
    def is_hopeless(self) -> bool:
        """Whether it is so far past the work limit that planning is given up."""
        return self.work > min(_HOPELESS * current_settings().work_limit, _MOST_WORK)

    def conditioned_on(self, variable: int) -> "ContractionPlan":
        """The plan with one more variable in its cutset."""
        tree = self.tree.fixing(variable)
        runs = self.runs * int(self.tree.sizes[variable])
        return self._replace(tree=tree, cutset=(*self.cutset, variable), runs=runs)


def bytes_held(given_cells: float, leaves: int, axes: int) -> float:
    """What conditioning cannot shrink: the trees, and the given tables with their posteriors."""
    return (
        _BYTES_OF_TILES + _BYTES_PER_GIVEN_CELL * given_cells + _BYTES_PER_AXIS * 2 * leaves * axes
    )


def plan_contraction(
    tree: ContractionTree, kept: Ints, backward: bool, held: float
) -> ContractionPlan:
    """The cheapest plan found that keeps to the memory limit, or else the last that was tried."""
    with Progress("Planning", None) as progress:
        plan = _improved(ContractionPlan(tree, backward, held), 1, progress)
        limit = current_settings().memory_limit
        while plan.memory > limit and not plan.is_hopeless:
            if (variable := _best_to_cut(plan, kept)) is None:
                break
            cut = plan.conditioned_on(variable)
            plan = _improved(cut, _EFFORT_AFTER_A_CUT, progress)
            if cut.memory <= limit < plan.memory:
                return cut
    return plan


def _search_worth(plan: ContractionPlan) -> float:
    """The work that a search for a better plan may take. It dwindles as a refusal grows certain."""
    hope = min(current_settings().work_limit / plan.work, 1)
    return min(_SEARCH_SHARE * plan.work, max(hope * _MOST_SEARCH, _SEARCH_WHEN_HOPELESS))


def _improved(plan: ContractionPlan, effort: float, progress: Progress) -> ContractionPlan:
    """Anneal the best tree so far again and again, each time for twice as long."""
    spent, rotations, trial = 0.0, _FIRST_ROTATIONS, len(plan.cutset) << 16
    while spent < effort * _search_worth(plan):
        trials = range(trial, trial + _REPLICAS)
        trees = [plan.tree, *map_on_threads(partial(anneal, plan.tree, rotations), trials)]
        plan = plan._replace(tree=min(trees, key=lambda tree: tree.work))
        spent += _REPLICAS * WORK_PER_ROTATION * rotations
        rotations, trial = 2 * rotations, trials.stop
        progress.advance()
    return plan


def _best_to_cut(plan: ContractionPlan, kept: Ints) -> int | None:
    """The variable that adds the least work for the memory that it saves, both in logs."""
    tree = plan.tree
    nodes, variables = plan.tree.members()
    # Going backward keeps every table. Otherwise the few largest decide the peak.
    power = 1 if plan.backward else 2
    shrinking = tree.sizes[variables]
    work = tree.step_work
    room = (tree.cells / tree.cells.max()) ** power
    count = len(tree.sizes)
    work_spared = np.bincount(variables, work[nodes] * (1 - 1 / shrinking), count) / work.sum()
    room_spared = np.bincount(variables, room[nodes] * (1 - shrinking**-power), count) / room.sum()
    room_spared[kept] = 0
    if not len(useful := np.flatnonzero(room_spared > 0)):
        return None
    growth = np.log(tree.sizes[useful] * (1 - work_spared[useful])) + math.log(1.01)
    return int(useful[np.argmin(growth / -np.log1p(-room_spared[useful]))])
