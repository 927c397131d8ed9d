"""EM for CPTs, linear-Gaussians and Poissons together, with any E-step.

The E-step gives each family's expected counts or moments, and the M-step is the same as for
complete cases. The numbers are kept in standard units, so no step depends on those of the data.

A mixture's likelihood is unbounded: a component can shrink onto one value, and its density there
grows without end. A run that does so is thrown away.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from pgm.bayesnet.em import Pass, Run, run_em, uneven
from pgm.bayesnet.mixed.holding import regress_holding
from pgm.bayesnet.mixed.moments import log_likelihood, merged, no_cases, regress_each, rescaled
from pgm.bayesnet.mixed.support import SPARE_CASES
from pgm.bayesnet.peaks import Search, finished
from pgm.core.cpt import CPT
from pgm.core.linear_gaussian import Distribution, LinearGaussian, Poisson, poisson_numbers
from pgm.inference.rows.expected_counts import weighted_sum
from pgm.runtime.arrays import SMALLEST, Flags, Floats, log_of, starts_of
from pgm.runtime.errors import Advice, NotConverged
from pgm.runtime.progress import Progress

Expect = Callable[[list[Distribution]], tuple[float, list[Floats]]]
"""An E-step: from distributions to the log-likelihood, and each family's counts or moments."""

_LEAST_SD, _MOST_SD = 1e-6, 1e6  # in standard units
_UNMOVED = 1e-9
_MORE_STARTS = 4  # times as many, while every run collapses


class Family(NamedTuple):
    """One distribution to learn."""

    shape: Distribution
    """Its kind and variables, and the numbers of any rows that stay as they are."""
    prior: Floats | None
    """The counts or moments of imagined and earlier cases. None if all of it stays as it is."""
    exact: Flags | None = None
    """The rows of a linear-Gaussian that stay, since they have no noise."""
    may_collapse: bool = False
    """Whether one of its discrete parents is seldom or never observed."""
    held: Flags | None = None
    """Those of a linear-Gaussian's numbers that stay while the others are learned."""

    def with_prior(self, statistics: Floats) -> Floats:
        """The counts or moments of some cases together with those of the prior."""
        if self.prior is None:
            return statistics
        if isinstance(self.shape, CPT):
            return statistics + self.prior
        return merged(statistics, self.prior)

    def times(self, statistics: Floats, factor: float) -> Floats:
        """These counts or moments if every case weighed `factor` times as much."""
        if factor == 1:
            return statistics
        if isinstance(self.shape, CPT):
            return factor * statistics
        return rescaled(statistics, factor * statistics[..., 0, 0])


class Units(NamedTuple):
    """A typical value of a continuous variable, and its spread."""

    centre: float
    scale: float


def maximised(families: Sequence[Family], statistics: Sequence[Floats]) -> list[Distribution]:
    """The M-step. A row that has no cases keeps its numbers."""
    totals = [family.with_prior(own) for family, own in zip(families, statistics, strict=True)]
    gaussian = [at for at, own in enumerate(families) if isinstance(own.shape, LinearGaussian)]
    fits = dict(zip(gaussian, regress_each([totals[at] for at in gaussian]), strict=True))
    found: list[Distribution] = []
    for at, ((shape, prior, exact, _, held), own) in enumerate(zip(families, totals, strict=True)):
        if prior is None:
            found.append(shape)
        elif isinstance(shape, CPT):
            found.append(_normalised(shape, own))
        else:
            if isinstance(shape, Poisson):
                numbers = poisson_numbers(own[..., 0, 1].clip(0))
            elif held is None:
                numbers = fits[at].numbers
            else:
                numbers = regress_holding(own, shape.numbers, held)
            stays = (own[..., 0, 0] < SMALLEST) | (False if exact is None else exact)
            numbers = np.where(stays[..., None], shape.numbers, numbers)
            found.append(shape.unchecked(shape.variables, numbers))
    return found


def _normalised(shape: CPT, counts: Floats) -> CPT:
    """A row of zeros becomes uniform."""
    counts = counts + (counts.sum(axis=-1, keepdims=True) == 0)
    return CPT.unchecked(shape.variables, counts / counts.sum(axis=-1, keepdims=True))


class MixedProblem:
    """Some families as one flat array, which `run_em` climbs."""

    def __init__(
        self, families: Sequence[Family], expect: Expect, cases: float, units: Mapping[str, Units]
    ) -> None:
        """`units` has every continuous variable of the families, by name."""
        self.families, self._expect, self._cases = families, expect, cases
        self._units = [
            np.array([units[name] for name in own.shape.names if name in units]).reshape(-1, 2).T
            for own in families
        ]
        sizes = (0 if own.prior is None else self._numbers(own.shape).size for own in families)
        self._starts = starts_of(sizes)

    @staticmethod
    def _numbers(distribution: Distribution) -> Floats:
        return distribution.values if isinstance(distribution, CPT) else distribution.numbers

    def cells_of(self, distributions: Sequence[Distribution]) -> Floats:
        """Square roots of probabilities and rates; standardised coefficients, and logs of sds."""
        cells = [np.empty(0)]
        for family, own, (centres, scales) in zip(
            self.families, distributions, self._units, strict=True
        ):
            if family.prior is None:
                continue
            numbers = self._numbers(own).copy()
            if isinstance(own, LinearGaussian):
                numbers[..., 0] += numbers[..., 1:-1] @ centres[:-1] - centres[-1]
                numbers *= np.concatenate([[1], scales[:-1], [1]]) / scales[-1]
                numbers[..., -1] = np.log(numbers[..., -1].clip(_LEAST_SD, _MOST_SD))
            elif isinstance(own, Poisson):
                numbers[..., 0] = 0
            else:
                numbers = np.sqrt(numbers)
            cells.append(numbers.ravel())
        return np.concatenate(cells)

    def distributions(self, cells: Floats) -> list[Distribution]:
        """The inverse of `cells_of`."""
        found: list[Distribution] = []
        pieces = np.split(cells, self._starts[1:-1])
        for (shape, prior, exact, _, held), piece, (centres, scales) in zip(
            self.families, pieces, self._units, strict=True
        ):
            if prior is None:
                found.append(shape)
                continue
            numbers = piece.reshape(self._numbers(shape).shape).copy()
            if isinstance(shape, CPT):
                found.append(_normalised(shape, numbers**2))
                continue
            if isinstance(shape, Poisson):
                numbers = poisson_numbers(numbers[..., 1] ** 2)
            else:
                numbers[..., -1] = np.exp(
                    numbers[..., -1].clip(np.log(_LEAST_SD), np.log(_MOST_SD))
                )
                numbers *= scales[-1] / np.concatenate([[1], scales[:-1], [1]])
                numbers[..., 0] += centres[-1] - numbers[..., 1:-1] @ centres[:-1]
                if exact is not None:
                    numbers = np.where(exact[..., None], shape.numbers, numbers)
                if held is not None:
                    numbers = np.where(held, shape.numbers, numbers)
            found.append(shape.unchecked(shape.variables, numbers))
        return found

    def coordinates(self, cells: Floats) -> Floats:
        """The cells have no bounds as they are."""
        return cells

    cells_at = coordinates

    def one_pass(self, cells: Floats) -> Pass:
        """An E-step and an M-step. The `counts` are the families' statistics, end to end."""
        distributions = self.distributions(cells)
        value, statistics = self._expect(distributions)
        for family, own in zip(self.families, distributions, strict=True):
            value += 0.0 if family.prior is None else _log_prior(own, family.prior)
        present = [
            f._replace(shape=own) for f, own in zip(self.families, distributions, strict=True)
        ]
        after = self.cells_of(maximised(present, statistics))
        return Pass(value / self._cases, after, np.concatenate(statistics, axis=None))

    def statistics(self, last: Pass) -> list[Floats]:
        """Each family's expected counts or moments in a pass."""
        empty = [no_cases(family.shape) for family in self.families]
        pieces = np.split(last.counts, starts_of(own.size for own in empty)[1:-1])
        return [piece.reshape(own.shape) for piece, own in zip(pieces, empty, strict=True)]

    def uninformed(self, last: Pass, suspects: Sequence[Flags]) -> list[Flags]:
        """Those of each family's suspect rows that the cases say nothing about.

        Such a row stays wherever it is put, so all are moved, to see which a pass leaves there.
        """
        lengths = np.diff(self._starts) // [own.size for own in suspects]
        is_suspect = np.concatenate(
            [np.repeat(*pair) for pair in zip(suspects, lengths, strict=True)]
        )
        moved = self.cells_of(self.distributions(last.cells + is_suspect * uneven(len(last.cells))))
        changes = np.split(np.abs(self.one_pass(moved).cells - moved), self._starts[1:-1])
        return [
            own & (change.reshape(*own.shape, length).sum(axis=-1) < _UNMOVED)
            for own, change, length in zip(suspects, changes, lengths, strict=True)
        ]

    def flaws(self, last: Pass) -> tuple[list[str], int]:
        """The variables that have a collapsed component, and how many components have few cases."""
        collapsed, thin = [], 0
        found = self.families, self.distributions(last.cells), self.statistics(last), self._units
        for family, own, moments, (_, scales) in zip(*found, strict=True):
            if family.may_collapse and family.prior is not None and isinstance(own, LinearGaussian):
                weights = family.with_prior(moments)[..., 0, 0]
                sds = own.numbers[..., -1]
                thin += int(np.sum(weights < own.numbers.shape[-1] - 1 + SPARE_CASES))
                if ((sds > 0) & (sds < 2 * _LEAST_SD * scales[-1])).any():
                    collapsed.append(own.child.name)
        return collapsed, thin


def _log_prior(distribution: Distribution, prior: Floats) -> float:
    if isinstance(distribution, CPT):
        return weighted_sum(prior, log_of(distribution.values))
    if not prior[..., 0, 0].any():
        return 0.0
    if isinstance(distribution, Poisson):
        weights, rates = prior[..., 0, 0], distribution.numbers[..., 0]
        expected = float(np.sum(weights * rates))
        return weighted_sum(weights * prior[..., 0, 1], log_of(rates)) - expected
    return log_likelihood(prior, distribution.numbers)


def best_run(
    problem: MixedProblem, starts: Iterator[Sequence[Distribution]], restarts: int, search: Search
) -> Run:
    """Follow 1 + `restarts` of the endless `starts` a short way, and the best to its peak.

    A run in which every component has enough cases beats any other.
    """
    collapsed: list[str] = []
    with Progress("EM", None) as progress:
        for _ in range(_MORE_STARTS if restarts else 1):
            cells = map(problem.cells_of, islice(starts, 1 + restarts))
            runs = [run_em(problem, own, *search.rough, progress) for own in cells]
            runs.sort(key=lambda run: (problem.flaws(run.last)[1], -run.history[-1]))
            for run in runs:
                if not (collapsed := problem.flaws(run.last)[0]):
                    found = finished(problem, run, search, progress)
                    if not (collapsed := problem.flaws(found.last)[0]):
                        return found
    raise NotConverged(
        f"in every run of EM, a component of {collapsed[0]} shrank onto a single value, where the "
        "likelihood is unbounded",
        Advice("give the latent variable fewer states"),
        Advice(
            f"cut {collapsed[0]} into bins, if many cases share one value", bins={collapsed[0]: 4}
        ),
    )
