"""Fitting each family to the cases that observe all of it.

With complete cases that is the whole of learning: counts for a CPT, and a regression for a
linear-Gaussian. With missing values it comes before EM, and settles which rows have no noise and
which must borrow cases from the others.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np

from pgm.bayesnet.mixed.em import Family, Units, maximised
from pgm.bayesnet.mixed.moments import merged, regress, regress_each
from pgm.bayesnet.mixed.support import SPARE_CASES, support_of
from pgm.core.linear_gaussian import ContinuousDistribution, Distribution, LinearGaussian, Poisson
from pgm.data.cases import Cases
from pgm.runtime.arrays import Flags, Floats
from pgm.runtime.errors import Advice, InvalidInput


class Task(NamedTuple):
    """What is to be learned, and how."""

    families: list[Family]
    has_prior: bool
    """False for maximum likelihood."""
    prior_advice: Advice
    units: Mapping[str, Units] | None = None
    """For an update, those of the earlier network, which is then also EM's start."""


class ObservedFit(NamedTuple):
    """Each list has an entry for each family."""

    families: list[Family]
    """As EM is to take them: with their exact rows marked, and any borrowed cases in the prior."""
    distributions: list[Distribution]
    thin: list[Flags | None]
    """The rows whose own cases are too few. None for a CPT, and for a family that is left to EM."""


def fit_observed(
    task: Task, observed: list[Floats], hidden: Collection[str], is_complete: bool, cases: Cases
) -> ObservedFit:
    """Fit to the `observed` counts and moments. A family with a `hidden` member is left to EM."""
    families = list(task.families)
    thin = list[Flags | None]([None] * len(observed))
    known = {
        at: merged(observed[at], own.prior)
        for at, own in enumerate(families)
        if own.prior is not None and isinstance(own.shape, ContinuousDistribution)
    }
    fits = regress_each(list(known.values()), unbiased=task.has_prior)
    advice = None if task.has_prior else task.prior_advice
    hidden = set(hidden)
    fitted: dict[int, Distribution] = {}
    for (at, moments), fit in zip(known.items(), fits, strict=True):
        shape, prior, *_ = families[at]
        assert isinstance(shape, ContinuousDistribution)
        assert prior is not None
        if isinstance(shape, Poisson):
            _require_counts(cases, shape.child.name)
        least = moments.shape[-1] - 1 + SPARE_CASES
        if not is_complete and (hidden & set(shape.names) or moments[..., 0, 0].sum() < least):
            may_collapse = any(parent.name in hidden for parent in shape.discrete_parents)
            exact = np.asarray(shape.numbers[..., -1] == 0)
            families[at] = Family(shape, prior, exact, may_collapse)
            continue
        thin[at], exact, borrowed = support_of(shape, moments, fit, cases, advice)
        if borrowed is not None:
            prior = merged(borrowed, prior)
            fit = regress(merged(moments, borrowed), task.has_prior)
        if isinstance(shape, LinearGaussian):
            numbers = fit.numbers
            if np.count_nonzero(exact):  # An equation that was exact before keeps its digits.
                stays = exact & (shape.numbers[..., -1] == 0)
                numbers = np.where(stays[..., None], shape.numbers, numbers)
            fitted[at] = shape = shape.unchecked(shape.variables, numbers)
        families[at] = Family(shape, prior, exact)
    rest = [at for at in range(len(families)) if at not in fitted]
    others = maximised([families[at] for at in rest], [observed[at] for at in rest])
    fitted.update(zip(rest, others, strict=True))
    return ObservedFit(families, [fitted[at] for at in range(len(families))], thin)


def _require_counts(cases: Cases, name: str) -> None:
    values = cases.values.get(name, np.empty(0))
    if len(odd := values[(values < 0) | (values % 1 > 0)]):
        raise InvalidInput(f"{name} is a Poisson count, and the table has {odd[0]:g} for it")
