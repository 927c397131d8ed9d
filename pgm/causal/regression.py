"""Adjustment by regression, where the cause, the outcome or a covariate is continuous.

As in a conditional linear Gaussian network, each joint state of the discrete variables, or stratum,
has a fit of its own, which is a line or a curve. The effect is the difference between the
predictions for the two values of the cause, averaged over all the cases.

The error comes from each case's influence on the estimate. That is the sandwich formula with the
leverage correction known as HC3, so the noise need be neither normal nor the same in every case.
Its degrees of freedom are Satterthwaite's, so they are few if a few cases carry the estimate.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from pgm.causal.curves import Curves, curves_for, quantiles
from pgm.causal.results import Interval
from pgm.causal.study import count_cases, variances_of, weights_of
from pgm.core.names import listed
from pgm.core.table_literals import describe_row
from pgm.data.cases import Cases, distinct_rows
from pgm.runtime.arrays import Floats, Ints
from pgm.runtime.errors import Advice, InvalidInput, NotIdentified
from pgm.runtime.memory import FEWER_ROWS, require_memory
from pgm.runtime.parallel import spans

ASSUME_LINEAR = Advice("take the model as linear all the same", assume="linear")

_CLEAR = 3.5
"""So many standard errors are not put down to chance."""
_CLEAR_AMONG_MANY = 4.5
_COLLINEAR = 1e-10
_ROWS_AT_ONCE = 8192
_NUDGE = 1e-3  # Standard deviations.
_MOST_EXTRAPOLATED = 0.25
_BULK = np.array([0.05, 0.95])
_MOST_SKEWED = 10  # The standard deviation, in widths of the bulk.


class Linearised(NamedTuple):
    """An estimate with its influence function: how much one case like each row moves it."""

    value: float
    influence: Floats
    weights: Floats
    freedom: float
    """The degrees of freedom of its error."""

    @property
    def error(self) -> float:
        """The standard error."""
        return float(np.sqrt(self.covariance(self)))

    def covariance(self, other: Linearised) -> float:
        """With another estimate from the same cases."""
        return float(variances_of(self.weights) @ (self.influence * other.influence))

    def critical(self, level: float) -> float:
        """The quantile of Student's t that gives an interval of this level."""
        from scipy.special import stdtrit

        return float(stdtrit(max(self.freedom, 1), (1 + level) / 2))

    def interval(self, level: float) -> Interval:
        """The estimate, give or take so many errors."""
        value = self.value
        return Interval(value, self.error, value, value).widened(self.critical(level) * self.error)

    def differs_from(self, other: Linearised) -> bool:
        """Whether another estimate from the same cases is apart by more than either's noise."""
        noise = self._replace(influence=self.influence - other.influence).error
        least = max(_CLEAR_AMONG_MANY * noise, 2 * self.error) + 1e-9 * abs(self.value)
        return abs(self.value - other.value) > least


class _Fit(NamedTuple):
    """Least squares on one arm of a stratum."""

    curves: Curves
    coefficients: Floats
    inverse: Floats
    """The pseudo-inverse of the weighted products of the features."""
    contrast: Floats
    """How each coefficient counts toward the effect, summed over the stratum."""
    is_determined: bool
    """Whether the arm's rows determine that combination of the coefficients."""


class Regression:
    """The effect of one column on any outcome, adjusted for some others.

    `treated` and `control` are as in `Study`.
    """

    def __init__(
        self, cases: Cases, cause: str, covariates: Sequence[str], treated: Any, control: Any
    ) -> None:
        self._cases = cases
        self._cause = cause
        self._weights = weights_of(cases)
        self.lines = [name for name in (cause, *covariates) if name in cases.values]
        """The continuous regressors, with the cause first if it is one."""
        self._strata = [name for name in covariates if name not in cases.values]
        require_memory(32 * len(cases) * (2 + len(self.lines)), "the regression", FEWER_ROWS)
        numbers = np.array([cases.values[name] for name in self.lines]).reshape(-1, len(cases)).T
        centres = numbers.mean(axis=0)
        self._scales = numbers.std(axis=0)
        self._scales[self._scales <= _COLLINEAR * np.abs(centres)] = np.inf
        self._numbers, self._centres = (numbers - centres) / self._scales, centres
        self._values = treated, control
        self._supported = list[Ints]()
        self._gaps = list[tuple[float, str]]()
        for rows in self._rows_by_stratum():
            if reason := self._lack(rows):
                self._gaps.append((float(self._weights[rows].sum()), reason))
            else:
                self._supported.append(rows)
        self.unsupported = sum(weight for weight, _ in self._gaps) / cases.total_weight

    def widest_gap(self) -> str:
        """What the largest unsupported stratum lacks, in words."""
        return max(self._gaps)[1]

    def margin(self, outcomes: Floats) -> float:
        """How far the unsupported cases can move the effect, within the outcome's range."""
        treated, control = self._values
        steps = 1.0
        if self._cause in self.lines:
            steps = (1 if treated is None else abs(treated - control)) / self._scales[0]
        return float(2 * self.unsupported * np.ptp(outcomes) * steps)

    def effect(self, outcomes: Floats, curved: bool = False) -> Linearised:
        """The effect on these outcomes, by straight lines or by curves."""
        weights = self._weights
        outcomes = outcomes - outcomes.mean()
        effects, sensitivities, residuals, counted = np.zeros((4, len(weights)))
        coefficients, shares = 0, np.minimum(weights, 1)  # The weight of one case in each row.
        for stratum in self._supported:
            counted[stratum] = weights[stratum]
            for state in self._arms:
                fit = self._fit(stratum, state, outcomes, curved)
                coefficients += len(fit.coefficients)
                for rows in _blocks(stratum):
                    effects[rows] += self._contrasts(rows, state, fit.curves) @ fit.coefficients
                for rows in _blocks(self._in_arm(stratum, state)):
                    features = fit.curves.features(self._numbers_in(rows))
                    projected = features @ fit.inverse
                    leverages = np.einsum("ij,ij->i", projected, features) * shares[rows]
                    misses = outcomes[rows] - features @ fit.coefficients
                    residuals[rows] = misses / np.maximum(1 - leverages, 1e-6)
                    sensitivities[rows] = projected @ fit.contrast
        value = float(counted @ effects / counted.sum())
        influence = (sensitivities * residuals + (counted > 0) * (effects - value)) / counted.sum()
        squares = (sensitivities * shares / np.abs(sensitivities).max()) ** 2
        repeats = np.maximum(weights, 1)
        effective_cases = float((repeats @ squares) ** 2 / (repeats @ squares**2))
        freedom = min(effective_cases - 1, count_cases(counted) - coefficients)
        return Linearised(value, influence, weights, freedom)

    def require_support(self) -> None:
        """Refuse curves that a few extreme values would rule, or that are needed far from cases."""
        for name, scale in zip(self.lines, self._scales, strict=True):
            values = self._cases.values[name]
            low, high = quantiles(values, self._weights, _BULK)
            if 0 < _MOST_SKEWED * (high - low) < scale < np.inf:
                raise InvalidInput(
                    f"most values of {name} lie between {low:.3g} and {high:.3g}, but a few such "
                    f"as {values[np.abs(values - low).argmax()]:g} are so far out that they would "
                    "decide the fit",
                    Advice("take the column's logarithm, or mark those values as missing"),
                    ASSUME_LINEAR,
                )
        covariates = [name for name in self.lines if name != self._cause]
        if covariates and (beyond := self._extrapolated()) > _MOST_EXTRAPOLATED:
            raise NotIdentified(
                f"the cases lack overlap: {beyond:.0%} of them lie beyond the range of "
                f"{listed(covariates)} in which both states of {self._cause} occur",
                ASSUME_LINEAR,
            )

    @property
    def _arms(self) -> Sequence[int | None]:
        """The states of a discrete cause each have a fit. A continuous cause has just one."""
        return [None] if self._cause in self.lines else self._values

    def _codes(self, name: str) -> Ints:
        return np.asarray(self._cases.codes[self._cases.names.index(name)])

    def _rows_by_stratum(self) -> list[Ints]:
        if not self._strata:
            return [np.arange(len(self._cases))]
        kinds = distinct_rows(np.array([self._codes(name) for name in self._strata]))[1]
        return np.split(np.argsort(kinds, kind="stable"), np.cumsum(np.bincount(kinds))[:-1])

    def _numbers_in(self, rows: Ints) -> Floats:
        return np.asarray(self._numbers.T.take(rows, axis=1).T)  # Each column stays in one run.

    def _in_arm(self, stratum: Ints, state: int | None) -> Ints:
        return stratum if state is None else stratum[self._codes(self._cause)[stratum] == state]

    def _fit(self, stratum: Ints, state: int | None, outcomes: Floats, curved: bool) -> _Fit:
        """The fit is straight after all if the arm's rows do not determine the curve."""
        arm = self._in_arm(stratum, state)
        weights = self._weights
        curves = Curves()
        if curved:
            covariates = len(self.lines) - (state is None)
            score = self._propensity(stratum) if covariates > 1 else None
            curves = curves_for(self._numbers[arm], weights[arm], score, has_cause=state is None)
        size = 1 + len(self.lines) + curves.bends
        products = np.zeros((size, size))
        moments, contrast = np.zeros((2, size))
        for rows in _blocks(arm):
            features = curves.features(self._numbers_in(rows))
            weighted = features.T * weights[rows]
            products += weighted @ features
            moments += weighted @ outcomes[rows]
        for rows in _blocks(stratum):
            contrast += weights[rows] @ self._contrasts(rows, state, curves)
        inverse = np.asarray(np.linalg.pinv(products, _COLLINEAR, hermitian=True), np.float64)
        left_open = np.abs(products @ (inverse @ contrast) - contrast).max()
        is_determined = bool(left_open < 1e-4 * np.abs(contrast).max())
        if curves.bends and not is_determined:
            return self._fit(stratum, state, outcomes, curved=False)
        return _Fit(curves, inverse @ moments, inverse, contrast, is_determined)

    def _contrasts(self, rows: Ints, state: int | None, curves: Curves) -> Floats:
        """Shaped (row, feature): how an arm's coefficients count toward each row's effect."""
        numbers = self._numbers_in(rows)
        treated, _ = self._values
        if state is not None:
            return curves.features(numbers) * (1 if state == treated else -1)
        if treated is None:  # The slope, by a central difference.
            low, high = numbers[:, 0] - _NUDGE, numbers[:, 0] + _NUDGE
            return np.asarray(curves.change(numbers, low, high) / (2 * _NUDGE * self._scales[0]))
        high, low = (np.array(self._values)[:, None] - self._centres[0]) / self._scales[0]
        return curves.change(numbers, low, high)

    def _propensity(self, rows: Ints) -> Floats:
        """The sum of the covariates that best predicts the cause, scaled to a spread of one.

        A curve along it confounds the most, so it gets a spline of its own.
        """
        features = Curves().features(self._numbers[rows])
        weights = self._weights[rows]
        if self._cause in self.lines:
            causes, features[:, 1] = self._numbers[rows, 0], 0
        else:
            codes = self._codes(self._cause)[rows]
            causes = (codes == self._values[0]) - 1.0 * (codes == self._values[1])
        inverse = np.linalg.pinv((features.T * weights) @ features, _COLLINEAR, hermitian=True)
        slopes = (inverse @ ((weights * causes) @ features))[1:]
        return np.asarray(slopes / ((features[:, 1:] @ slopes).std() or 1))

    def _lack(self, rows: Ints) -> str | None:
        """Why a stratum cannot give its effect, if it cannot."""
        variables = dict(zip(self._cases.names, self._cases.variables, strict=True))
        stratum = {name: int(self._codes(name)[rows[0]]) for name in self._strata}
        for state in self._arms:
            arm = stratum if state is None else {self._cause: state} | stratum
            states = describe_row([variables[name] for name in arm], arm.values())
            where = f" with {states}" if arm else ""
            fitted = self._in_arm(rows, state)
            anything = self._weights
            if count_cases(self._weights[fitted]) <= 1 + len(self.lines):
                return f"there are {'too few' if len(fitted) else 'no'} cases{where}"
            if self.lines and not self._fit(rows, state, anything, curved=False).is_determined:
                others = listed(name for name in self.lines if name != self._cause)
                apart = f" apart from {others}" if others else ""
                return f"{self._cause} does not vary{apart} among the cases{where}"
        return None

    def _extrapolated(self) -> float:
        """The share of cases outside an arm's range, along the line that best parts the arms."""
        if self._cause in self.lines:
            return 0.0
        causes = self._codes(self._cause)
        places = self._numbers @ self._propensity(np.arange(len(causes)))
        arms = [places[causes == state] for state in self._values]
        beyond = [(places < arm.min() - 1e-9) | (places > arm.max() + 1e-9) for arm in arms]
        expected = [2 / (count_cases(self._weights[causes == state]) + 1) for state in self._values]
        shares = np.array(beyond) @ self._weights / self._weights.sum()
        return float(shares.max()) if (shares > _CLEAR * np.array(expected)).any() else 0.0


def _blocks(rows: Ints) -> Iterator[Ints]:
    """The features of all the rows at once would take many times the table's memory."""
    return (rows[span] for span in spans(len(rows), _ROWS_AT_ONCE))
