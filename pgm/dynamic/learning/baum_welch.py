"""Baum–Welch: EM whose E-step is smoothing, and whose numbers are shared by all the steps.

Each step's expected counts are added to those of the one distribution that it uses, so a rate is
learned from every step of every sequence. The rest is EM as for any network with continuous
variables: the same M-step, extrapolation and restarts. With nothing missing, one pass is counting.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from pgm.bayesnet.incomplete import HIDDEN_BELOW
from pgm.bayesnet.mixed.em import Family, MixedProblem, Units, best_run
from pgm.bayesnet.peaks import Search
from pgm.core.continuous import Continuous
from pgm.core.linear_gaussian import ContinuousDistribution, Distribution, LinearGaussian
from pgm.data.fitting import Fitting
from pgm.dynamic.engine.answers import answer
from pgm.dynamic.learning.starts import random_starts
from pgm.dynamic.sequences import Sequences
from pgm.dynamic.slices import Slices
from pgm.runtime.arrays import Floats
from pgm.runtime.rng import generator

FAINT_PRIOR = 1e-6
"""Imagined cases too few to move the peak, which keep what was never seen from being impossible."""

_CASES_A_NUMBER = 5


class Learned(NamedTuple):
    """The network's distributions, and each one's expected counts or moments."""

    slices: Slices
    statistics: list[Floats]
    fitting: Fitting


def seldom_observed(sequences: Sequences) -> list[int]:
    """The variables that few steps observe, or none. Those are what EM has to find."""
    shares = (sequences.cases.codes >= 0).mean(axis=1)
    return [int(number) for number in np.flatnonzero(shares < HIDDEN_BELOW)]


def common_start(variable: Continuous, sequences: Sequences) -> float | None:
    """The value that most sequences start at, if none is seen to start at another."""
    values = sequences.values(sequences.cases.names.index(variable.name))[sequences.starts[:-1]]
    seen = values[~np.isnan(values)]
    return float(seen[0]) if len(seen) > sequences.count / 2 and not np.ptp(seen) else None


def has_enough_starts(distribution: Distribution, sequences: Sequences) -> bool:
    """Whether a distribution for the first step can be learned. One start would give an sd of 0."""
    if not isinstance(distribution, ContinuousDistribution):
        return True
    is_gaussian = isinstance(distribution, LinearGaussian)
    if is_gaussian and common_start(distribution.child, sequences) is not None:
        return False
    return sequences.count >= _CASES_A_NUMBER * distribution.free_parameters


def expectation(
    slices: Slices, sequences: Sequences, distributions: list[Distribution]
) -> tuple[float, list[Floats]]:
    """The E-step: the log-likelihood, and each family's expected counts or moments."""
    found = answer(slices.with_distributions(distributions), sequences, "count")
    return float(found.logs.sum()), found.statistics


def baum_welch(
    slices: Slices,
    sequences: Sequences,
    families: Sequence[Family],
    units: Mapping[str, Units],
    search: Search,
    restarts: int,
    start: Sequence[Distribution] | None = None,
) -> Learned:
    """The best peak that EM finds from `start`, if there is one, and from guesses."""
    variables = slices.variables
    steps = len(sequences)
    hidden = seldom_observed(sequences)
    before = {v.previous.name: units[v.name] for v in variables if v.name in units}
    problem = MixedProblem(
        families, partial(expectation, slices, sequences), steps, {**units, **before}
    )
    rng = generator(search.seed if hidden or search.seed is not None else 0)
    starts = random_starts(slices, sequences, families, hidden, rng)
    run = best_run(problem, chain([start] if start else [], starts), restarts, search)
    fitting = Fitting("em", steps, tuple(run.history), run.converged)
    learned = slices.with_distributions(problem.distributions(run.last.cells))
    return Learned(learned, problem.statistics(run.last), fitting)
