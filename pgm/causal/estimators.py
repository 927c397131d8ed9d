"""Which estimator serves a formula, by the kinds of its variables."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pgm.causal import covariances
from pgm.causal.plug_in import PlugIn
from pgm.causal.regression import ASSUME_LINEAR, Regression
from pgm.causal.results import Interval
from pgm.causal.study import Study
from pgm.core.names import listed
from pgm.graphs.identification import Estimand
from pgm.runtime.errors import Advice, InvalidInput

if TYPE_CHECKING:
    from pgm.data.cases import Cases


class Options(NamedTuple):
    """What the user asked of the estimate."""

    level: float
    draws: int
    seed: int
    trusts_lines: bool
    """Whether linearity is assumed, so that no curve is fitted or tested."""


class Estimator(NamedTuple):
    """A formula that is ready to be estimated."""

    estimand: Estimand
    cases: Cases
    run: Callable[[], Interval]
    assumptions: tuple[str, ...] = ()
    unsupported: float = 0.0
    widest_gap: Callable[[], str] = str
    cases_lost: int = 0
    """The rows that were dropped for a missing value in the formula's other variables."""


def estimator_for(study: Study, estimand: Estimand, cases: Cases, options: Options) -> Estimator:
    """The plug-in if all is discrete, regression for an adjustment, and otherwise covariances."""
    if estimand.method == "no effect":
        return Estimator(estimand, cases, lambda: Interval(0.0, 0.0, 0.0, 0.0))
    regressors = [name for name in cases.values if name != study.y]
    is_adjustment = estimand.method == "adjustment"
    if regressors and study.scores is not None and not (is_adjustment or options.trusts_lines):
        raise InvalidInput(
            f"{study.y} is discrete, so it cannot be linear in the continuous {listed(regressors)}",
            Advice("cut into bins", bins=dict.fromkeys(regressors, 5)),
            Advice("take it as nearly linear", assume="linear"),
        )
    if is_adjustment:
        cases = study.among_given(cases)
        if cases.values:
            return _by_regression(study, estimand, cases, options)
    if not regressors and not (cases.values and estimand.method == "IDC algorithm"):
        plug_in = PlugIn(study, estimand, cases)
        return Estimator(
            estimand,
            cases,
            lambda: plug_in.interval(options.level, options.draws, options.seed),
            unsupported=plug_in.unsupported,
            widest_gap=plug_in.widest_gap,
        )
    return _by_covariances(study, estimand, cases, options)


def _by_regression(study: Study, estimand: Estimand, cases: Cases, options: Options) -> Estimator:
    regression = Regression(cases, study.x, list(estimand.using), study.treated, study.control)

    def run() -> Interval:
        if not options.trusts_lines:
            study.require_within_range(cases, ASSUME_LINEAR)
            regression.require_support()
        outcomes = study.outcomes(cases)
        estimate = regression.effect(outcomes, curved=not options.trusts_lines)
        return estimate.interval(options.level).widened(regression.margin(outcomes))

    shape = f"linear in {listed(regression.lines)}"
    if not options.trusts_lines:
        shape = f"smooth in {listed(regression.lines)}, and linear where the cases are few"
    assumed = (f"{study.y} is {shape}",) * bool(regression.lines)
    if study.treated is None and not options.trusts_lines:
        assumed += (f"the effect of one unit is the mean slope at the cases' own {study.x}",)
    return Estimator(estimand, cases, run, assumed, regression.unsupported, regression.widest_gap)


def _by_covariances(study: Study, estimand: Estimand, cases: Cases, options: Options) -> Estimator:
    values = {**cases.values, study.y: study.outcomes(cases)}
    step = 1.0
    if study.is_continuous(study.x):
        step = 1.0 if study.treated is None else study.treated - study.control
    elif len(study.variables[study.x]) == 2 and estimand.method == "front door":
        values[study.x] = np.asarray(cases.codes[0] == study.treated, np.float64)
    if discrete := [name for name in cases.names if name not in values]:
        others = [name for name in cases.values if name != study.y or study.given]
        raise InvalidInput(
            f"the {estimand.method} needs variables of one kind, but {listed(discrete)} would be "
            f"discrete and {listed(others)} continuous",
            Advice("cut into bins", bins=dict.fromkeys(others, 4)),
            *[Advice("take all for numbers", continuous=discrete)] * (not study.given),
        )
    cases = replace(cases, values=values)

    def run() -> Interval:
        slope = covariances.linear_effect(estimand, cases)
        if not options.trusts_lines:
            study.require_within_range(cases, ASSUME_LINEAR)
            covariances.require_straight(estimand, cases)
        scaled = slope._replace(value=step * slope.value, influence=step * slope.influence)
        return scaled.interval(options.level)

    gap = covariances.collinear(estimand, cases)
    assumed = ("every effect is linear",)
    return Estimator(estimand, cases, run, assumed, float(bool(gap)), lambda: str(gap))
