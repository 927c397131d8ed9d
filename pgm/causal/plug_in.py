"""The plug-in estimate of any formula over discrete variables, with a bootstrap interval.

Each resample gives every distinct row a Poisson count, so its cost does not grow with the number of
cases. A rare outcome may show no spread at all, which would make the interval far too short. So the
resamples are drawn with one more case of the lowest score and one of the highest for each state of
the cause, as in Agresti and Caffo's interval for two proportions.

A continuous outcome is rescaled to lie between 0 and 1, and each case split between those two
states in proportion. The formula's probability of 1 is then the outcome's mean.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from pgm.causal.evaluation import Interventional
from pgm.causal.results import Interval
from pgm.causal.sources import Counted
from pgm.causal.study import Study, variances_of, weights_of
from pgm.core.variable import Variable
from pgm.data.cases import Cases, Codes, distinct_rows
from pgm.graphs.identification import Estimand
from pgm.graphs.identification.expressions import probabilities_in
from pgm.runtime.arrays import Floats
from pgm.runtime.parallel import spans
from pgm.runtime.progress import Progress
from pgm.runtime.rng import generator

_CELLS_AT_ONCE = 2**21
_OUTCOME = 1  # Its place among a study's cases.

Resampler = Callable[[np.random.Generator, int], Counted]
"""Draws so many resamples."""


class PlugIn:
    """One formula on one study's cases."""

    def __init__(self, study: Study, estimand: Estimand, cases: Cases) -> None:
        self._study, self._estimand = study, estimand
        if study.scores is None:
            outcomes = study.outcomes(cases)
            self.scores = np.array([outcomes.min(), outcomes.max()])
            self._source, self._resampled = _split_by_outcome(cases, outcomes)
        else:
            cases = cases if study.has_sampling_weights else cases.condensed()
            self.scores = study.scores
            self._source = Counted.of(cases)
            self._resampled = _smoothed(cases, study.scores, len(study.given))
        self._answer = Interventional(estimand, self._source)
        self._given = [study.given[name] for name in estimand.given]
        self._rows = [(state, *self._given) for state in (study.treated, study.control)]
        self.unsupported = max(float(self._answer.unsupported[row]) for row in self._rows)

    def widest_gap(self) -> str:
        """States that no case has, in words."""
        row = max(self._rows, key=self._answer.unsupported.__getitem__)
        states = self._answer.widest_gap(dict(zip(self._estimand.axes, row, strict=False)))
        return f"no case has {states}"

    def bounds(self) -> tuple[float, float]:
        """The least and the greatest effect, whatever happens where no case shows."""
        means = [self._answer.least[row] @ self.scores for row in self._rows]
        treated, control = (self._answer.unsupported[row] for row in self._rows)
        known = means[0] - means[1]
        low = self.scores.min()
        high = self.scores.max()
        return known + treated * low - control * high, known + treated * high - control * low

    def interval(self, level: float, draws: int, seed: int) -> Interval:
        """The estimate, with the percentiles of the resamples' estimates."""
        value = float(self._effects(self._source)[0])
        effects = []
        variables = self._source.variables
        terms = probabilities_in(self._estimand.terms)
        cells = sum(math.prod(len(variables[name]) for name in term.free) for term in terms)
        at_once = max(_CELLS_AT_ONCE // (cells + self._source.codes.shape[1]), 1)
        with Progress("Resampling", draws) as progress:
            for number, block in enumerate(spans(draws, at_once)):
                count = len(range(draws)[block])
                effects.append(self._effects(self._resampled(generator(seed, number), count)))
                progress.advance(count)
        drawn = np.concatenate(effects)
        least, most = self.bounds()
        lower, upper = np.quantile(drawn, [(1 - level) / 2, (1 + level) / 2])
        lower = min(lower, value) + min(least - value, 0)
        upper = max(upper, value) + max(most - value, 0)
        widest = float(np.ptp(self.scores))
        return Interval(
            value, float(drawn.std(ddof=1)), max(float(lower), -widest), min(float(upper), widest)
        )

    def _effects(self, source: Counted) -> Floats:
        means = self._answer.on(source) @ (self.scores - self.scores.min())
        return np.asarray(means[:, *self._rows[0]] - means[:, *self._rows[1]])


def _smoothed(cases: Cases, scores: Floats, given: int) -> Resampler:
    """An arm is a state of the cause and the given variables, which follow the outcome.

    Its imagined cases are spread over the other variables as all the cases are. So they mostly go
    where the estimate leans on few real ones.
    """
    real, counts, sizes = _merged(cases)
    own = _OUTCOME + 1 + given
    arms = distinct_rows(np.delete(real[:own], _OUTCOME, axis=0))[1]
    cells = distinct_rows(np.delete(real, _OUTCOME, axis=0))[1]
    others = distinct_rows(real[_OUTCOME + 1 :])[1] if len(real) > own else np.zeros_like(arms)
    shares = np.bincount(others, counts)[others] * counts / np.bincount(cells, counts)[cells]
    shares /= np.bincount(arms, shares)[arms]
    codes = np.tile(real, 3)
    codes[_OUTCOME, len(counts) :] = np.repeat([scores.argmin(), scores.argmax()], len(counts))
    examples, kinds = distinct_rows(codes)
    totals = np.concatenate([counts, shares * sizes, shares * sizes])
    means = np.bincount(kinds, totals)
    variances = np.bincount(kinds, totals * np.tile(sizes, 3))
    codes = codes[:, examples]
    return lambda rng, count: Counted(cases.variables, codes, _drawn(rng, means, variances, count))


def _merged(cases: Cases) -> tuple[Codes, Floats, Floats]:
    """The distinct rows, their weights, and the weight of one case in each."""
    weights = weights_of(cases)
    examples, kinds = distinct_rows(cases.codes)
    counts = np.bincount(kinds, weights).astype(np.float64)
    return cases.codes[:, examples], counts, np.bincount(kinds, variances_of(weights)) / counts


def _drawn(rng: np.random.Generator, means: Any, variances: Any, count: int) -> Floats:
    """Shaped (resample, row): Poisson counts, scaled to have these means and variances."""
    sizes = (variances / means)[:, None]
    return np.asarray((sizes * rng.poisson(means[:, None] / sizes, (len(means), count))).T)


def _split_by_outcome(cases: Cases, outcomes: Floats) -> tuple[Counted, Resampler]:
    """In a resample, the sum of the outcomes in each cell is drawn from its normal limit."""
    weights = weights_of(cases)
    examples, kinds = distinct_rows(cases.codes)
    scaled = (outcomes - outcomes.min()) / (np.ptp(outcomes) or 1)
    counts = np.bincount(kinds, weights).astype(np.float64)
    means = np.bincount(kinds, weights * scaled) / counts
    squares = np.bincount(kinds, weights * (scaled - means[kinds]) ** 2)
    spreads = np.bincount(kinds, variances_of(weights))
    sizes = spreads / counts  # The weight of one case.
    variances = squares / np.maximum(counts - sizes, sizes / 2)
    variances = np.where(counts > 1.5 * sizes, variances, scaled.var())
    variables = list(cases.variables)
    codes = np.tile(cases.codes[:, examples], 2)
    variables[_OUTCOME] = Variable(cases.names[_OUTCOME], 2)
    codes[_OUTCOME] = np.repeat([0, 1], len(examples))

    def counted(totals: Floats, sums: Floats) -> Counted:
        return Counted(variables, codes, np.hstack([totals - sums, sums]))

    def resampled(rng: np.random.Generator, count: int) -> Counted:
        totals = _drawn(rng, counts, spreads, count)
        return counted(totals, rng.normal(totals * means, np.sqrt(totals * sizes * variances)))

    return counted(counts[None], (counts * means)[None]), resampled
