"""Linked continuous variables as a linear state-space model, run through the Kalman kernels."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pgm.dynamic.engine.interface import SHORTER, slices_of_work
from pgm.dynamic.engine.kalman import Rotation, Series, Systems, Track, filter_steps, smooth_steps
from pgm.dynamic.slices import Family, parents_first
from pgm.runtime.arrays import Array, Flags, Floats, Ints
from pgm.runtime.memory import require_memory


class Regimes(NamedTuple):
    """What chooses a step's equations, with an entry for each combination that occurs."""

    is_first: Flags
    states: dict[int, Array]
    """The state of each discrete parent."""

    def rows(self, family: Family, chosen: Flags) -> tuple[Array, ...]:
        """The family's place in its table, for some of the regimes."""
        return tuple(self.states[parent][chosen] for parent in family.discrete_scope)

    def holding(self, family: Family) -> Flags:
        """The regimes in which a family applies."""
        return np.where(self.is_first, family.at_first, family.later)


class Run(NamedTuple):
    """The result of the filter, or of the smoother."""

    track: Track
    closing: tuple[Floats, Floats]
    """For each sequence, the mean and the root of the carried variables after its last step."""
    covariances: Floats
    """For each system, the weighted sum of the covariances of (variables, previous carried)."""


def systems_of(
    families: Sequence[Family],
    variables: list[int],
    previous: list[int],
    carried: list[int],
    regimes: Regimes,
) -> Systems:
    """Substitute each variable's equation into its children's, until only x and noise are left."""
    count, size = len(variables), len(previous)
    place = {v: at for at, v in enumerate([*variables, *previous])}
    # Each row is (offset, slopes, noise), and a previous variable's is just its own slope of one.
    rows = np.zeros((len(regimes.is_first), count + size, 1 + size + count))
    rows[:, count:, 1 : 1 + size] = np.eye(size)
    is_exact = np.zeros(len(rows), np.bool_)
    for at_first in (True, False):
        chosen = regimes.is_first == at_first
        own = rows[chosen]
        for family in parents_first(families, at_first) if len(own) else ():
            numbers = family.distribution.numbers[regimes.rows(family, chosen)]
            *parents, child = (place[v] for v in family.continuous_scope)
            own[:, child] = (numbers[..., None, 1:-1] @ own[:, parents])[:, 0]
            own[:, child, 0] += numbers[..., 0]
            own[:, child, 1 + size + child] = numbers[..., -1]
            is_exact[chosen] |= numbers[..., -1] == 0
        rows[chosen] = own
    parts = rows[:, :count, 0], rows[:, :count, 1 : 1 + size], rows[:, :count, 1 + size :]
    places: Ints = np.array([place[v] for v in carried], np.int64)
    return Systems(parts[0].copy(), parts[1].copy(), parts[2].copy(), is_exact, places)


def run_kalman(
    systems: Systems,
    series: Series,
    opening: tuple[Floats, Floats],
    smoothing: bool,
    weights: Floats | None = None,
) -> Run:
    """Filter from each sequence's opening belief, and perhaps smooth and add up covariances."""
    (steps, count), size = series.values.shape, len(systems.carried)
    held, side = steps * (32 * count + 16), count + size
    require_memory(held, f"following {count:,} continuous variables for {steps:,} steps", SHORTER)
    track = Track(
        means=np.empty((steps, count)),
        sds=np.empty((steps, count)),
        innovations=np.empty((steps, count)),
        logs=np.empty(steps),
        determined=np.empty(steps, np.int32),
        roots=np.empty(steps, np.int32),
    )
    rotation = Rotation(
        np.zeros((side, side)), np.zeros(count + 1, np.int64), np.zeros(count), np.zeros(side)
    )
    means, roots = (np.concatenate([part, part[:1]]) for part in opening)
    shared, work = (systems, series, track, rotation), side**2 * (side + 10) + 150
    stores = {}
    for span in slices_of_work(steps, work / 2, "Filtering"):
        stored = np.empty((span.stop - span.start if smoothing else 1, size, size))
        used = filter_steps.sized(steps * work)(
            *shared, means, roots, stored, span.start, span.stop
        )
        stores[span.start] = stored[:used].copy()
        held += stores[span.start].nbytes
        require_memory(held, f"smoothing {size:,} continuous states for {steps:,} steps", SHORTER)
    covariances = np.zeros((0 if weights is None else len(systems.offsets), side, side))
    if smoothing:
        shift, root = np.zeros(size), np.zeros((size, size))
        weights = np.empty(0) if weights is None else np.array(weights)
        for span in slices_of_work(steps, work / 2, "Smoothing", reverse=True):
            smooth_steps.sized(2 * steps * work)(
                *shared,
                shift,
                root,
                stores[span.start],
                weights,
                covariances,
                span.start,
                span.stop,
            )
    return Run(track, (means[:-1], roots[:-1]), covariances)
