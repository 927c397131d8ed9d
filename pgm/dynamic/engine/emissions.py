"""A continuous family whose continuous parents are observed: a density for each hidden state."""

from __future__ import annotations

import math
from collections.abc import Collection

import numpy as np

from pgm.bayesnet.mixed.moments import centred
from pgm.core.linear_gaussian import Poisson
from pgm.dynamic.engine.interface import SHORTER
from pgm.dynamic.engine.terms import Split, Term
from pgm.dynamic.sequences import Sequences
from pgm.dynamic.slices import Slices
from pgm.runtime.arrays import Array, Floats, log_of
from pgm.runtime.kernel import helper, kernel
from pgm.runtime.memory import require_memory

Summaries = dict[int, tuple[Floats, Floats]]
"""The mean and the sd of some variables at each step."""


class Emission:
    """One family. `weights` are the posterior of the term's scope at each step."""

    def __init__(
        self, slices: Slices, position: int, sequences: Sequences, hidden: Collection[int]
    ) -> None:
        self._position, self._sequences = position, sequences
        self._family = family = slices.families[position]
        self._split = split = Split.of(family.discrete_scope, hidden, slices.sizes)
        self._numbers = split.stacked(family.distribution.numbers)
        self._holds = sequences.holds(family.at_first, family.later)
        self.children = family.scope[-1:]
        self._steps = np.flatnonzero(self._holds & (sequences.codes(family.scope[-1]) >= 0))
        size = 40 * len(self._steps) * self._numbers.shape[1]
        require_memory(size, f"the densities of {family.distribution.child.name}", SHORTER)
        picks = np.full(len(sequences), len(self._steps), np.int32)
        picks[self._steps] = np.arange(len(self._steps))
        logs = np.zeros((len(self._steps) + 1, self._numbers.shape[1]))
        self._put_log_densities(logs[:-1])
        self.term = Term(split.hidden, logs, picks)

    def _means_and_sds(self, steps: Array) -> tuple[Floats, Floats]:
        """Shaped (hidden state, step), or so as to broadcast to that."""
        numbers = self._numbers.T
        if self._split.observed:
            numbers = numbers.take(self._sequences.picks(self._split.observed)[steps], axis=2)
        means = numbers[0]
        for term, parent in enumerate(self._family.continuous_scope[:-1], 1):
            means = means + numbers[term] * self._sequences.values(parent)[steps]
        return means, numbers[-1]

    def _put_log_densities(self, logs: Floats) -> None:
        child, steps = self._family.scope[-1], self._steps
        values = self._sequences.values(child)[steps]
        means, sds = self._means_and_sds(steps)
        if isinstance(self._family.distribution, Poisson):
            with np.errstate(over="ignore", invalid="ignore"):
                powers = np.where(values > 0, values * log_of(means), 0.0)
                logs[:] = (powers - means - self._sequences.log_factorials(child)[steps]).T
        else:
            parts = means, sds * math.sqrt(2), -np.log(sds * math.sqrt(math.tau))
            means, widths, peaks = (np.array(part.T, order="C") for part in parts)
            _gaussian_logs.sized(2 * logs.size)(values, means, widths, peaks, logs)

    def summarise(self, weights: Floats, summaries: Summaries) -> None:
        """Fill in the mean and the sd of the child, where it is missing."""
        (child,) = self.children
        steps = np.flatnonzero(self._holds & (self._sequences.codes(child) < 0))
        means, sds = summaries[child]
        means[steps], sds[steps] = mixed(weights[steps].T, *self._means_and_sds(steps))

    def moments(self, weights: Floats) -> dict[int, Floats]:
        """The family's expected moments, by its position. A missing child tells nothing."""
        steps, split, sequences = self._steps, self._split, self._sequences
        points = np.array([sequences.values(v)[steps] for v in self._family.continuous_scope])
        rows = sequences.picks(split.observed)[steps]
        found = weighted_moments(points, weights[steps], rows, len(self._numbers))
        return {self._position: split.unstacked(found)}


@kernel
@helper
def _gaussian_logs(
    values: Floats, means: Floats, widths: Floats, peaks: Floats, logs: Floats
) -> None:
    """All but the values are shaped (step, state), or have one row that serves every step.

    A width is √2 sds, and a peak is the log density at the mean.
    """
    for step in range(len(values)):
        mean_row = min(step, len(means) - 1)
        sd_row = min(step, len(widths) - 1)
        for state in range(logs.shape[1]):
            distance = (values[step] - means[mean_row, state]) / widths[sd_row, state]
            logs[step, state] = peaks[sd_row, state] - distance * distance


def mixed(weights: Floats, means: Floats, sds: Floats) -> tuple[Floats, Floats]:
    """The mean and the sd of mixtures, whose components lie along the first axis."""
    mean = (weights * means).sum(axis=0)
    return mean, np.sqrt((weights * (np.square(sds) + np.square(means - mean))).sum(axis=0))


def weighted_moments(points: Floats, weights: Floats, rows: Array, row_count: int) -> Floats:
    """Moments shaped (row, state, ...) of points (variable, step) with weights (step, state)."""
    side, states = len(points) + 1, weights.shape[1]
    centres = points.sum(axis=1) / max(points.shape[1], 1)
    lifted = np.vstack([np.ones(points.shape[1]), points - centres[:, None]])
    sums = np.zeros((row_count, states, side, side))
    groups: list[Array | slice] = [slice(None)]
    if row_count > 1:
        groups = list(
            np.split(np.argsort(rows), np.bincount(rows, minlength=row_count).cumsum()[:-1])
        )
    for own, steps in zip(sums, groups, strict=True):
        some, shares = lifted[:, steps], weights[steps]
        for term, factor in enumerate(some):
            own[:, term] = ((some * factor) @ shares).T
    return centred(sums, centres)
