"""The exact posteriors of continuous variables: a component for each state of the discrete ones."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pgm.core.continuous import Continuous
from pgm.runtime.arrays import Floats, frozen, log_of, totals
from pgm.runtime.checks import as_floats, as_number
from pgm.runtime.errors import InvalidInput
from pgm.runtime.immutable import Immutable

_FAR = 40  # So many standard deviations out, no float holds the tail's probability.


class Components(NamedTuple):
    """For each component of a mixture: its probability, mean and standard deviation."""

    weights: Floats
    means: Floats
    sds: Floats


class Interval(NamedTuple):
    """A range of values."""

    lower: float
    upper: float


class Mixture(Immutable):
    """The distribution of one continuous variable. An observed one has an sd of 0."""

    variable: Continuous
    components: Components
    _component_name = "components"

    def __init__(self, variable: Continuous, weights: Floats, means: Floats, sds: Floats) -> None:
        self._set(variable=variable, components=Components(*map(frozen, (weights, means, sds))))

    @property
    def mean(self) -> float:
        """The expected value."""
        weights, means, _ = self.components
        return float(means[0] + weights @ (means - means[0]))

    @property
    def sd(self) -> float:
        """The standard deviation."""
        return math.sqrt(self.variance)

    @property
    def variance(self) -> float:
        """The spread within the components, and between them."""
        weights, means, sds = self.components
        return float(weights @ (np.square(sds) + np.square(means - self.mean)))

    def cdf(self, x: ArrayLike) -> float | Floats:
        """The probability of a value up to a number, or up to each of several."""
        return _at_each(self._cdf, x, "x")

    def quantile(self, probability: ArrayLike) -> float | Floats:
        """The least value whose `cdf` reaches a probability, or each of several."""
        return _at_each(self._quantile, probability, "the probability")

    def interval(self, level: float = 0.95) -> Interval:
        """The range that holds this much probability, with equal tails on both sides."""
        tail = (1 - as_number(level, "level", positive=True, below=1)) / 2
        return Interval(self._quantile(tail), self._quantile(1 - tail))

    def to_dict(self) -> dict[str, float]:
        """The mean and the standard deviation."""
        return {"mean": self.mean, "sd": self.sd}

    def _cdf(self, x: float) -> float:
        raise NotImplementedError

    def _quantile(self, probability: float) -> float:
        """By bisection, which also finds the edge of a jump."""
        if not 0 < probability < 1:
            raise InvalidInput(f"a quantile needs a probability between 0 and 1, not {probability}")
        _, means, sds = self.components
        low = float((means - _FAR * sds).min())
        high = float((means + _FAR * sds).max())
        if self._cdf(low) >= probability:
            return low
        # Floats are so dense around zero that halving would take long there.
        if self._cdf(math.nextafter(0, -1)) < probability <= self._cdf(0):
            return 0.0
        while low < (middle := (low + high) / 2) < high:
            low, high = (middle, high) if self._cdf(middle) < probability else (low, middle)
        return high

    def __repr__(self) -> str:
        count = len(self.components.weights)
        source = f", from {count:,} {self._component_name}" if count > 1 else ""
        return f"<{self.variable.name}: mean {self.mean:.6g}, sd {self.sd:.6g}{source}>"


class GaussianMixture(Mixture):
    """A weighted sum of Gaussians. One whose standard deviation is 0 is a point mass.

    >>> rbm = pgm.RBM([[2.0]], visible_bias=[0], hidden_bias=[-2], visible_scale=[1])
    >>> rbm.query("v0")
    <v0: mean 1, sd 1.41421, from 2 Gaussians>
    >>> rbm.query("v0").cdf(1)
    0.5
    """

    _component_name = "Gaussians"

    def pdf(self, x: ArrayLike) -> float | Floats:
        """The density at a number, or at each of several. At a point mass it is infinite."""
        if not self.components.sds.any():
            raise InvalidInput(f"{self.variable.name} is known exactly, so it has no density")
        return _at_each(self._pdf, x, "x")

    def _pdf(self, x: float) -> float:
        weights, means, sds = self.components
        if weights[(sds == 0) & (means == x)].any():
            return math.inf
        heights = np.exp(-np.square(self._scores(x).clip(-_FAR, _FAR)) / 2)
        return float(weights @ (heights / np.where(sds > 0, sds, 1))) / math.sqrt(2 * math.pi)

    def _cdf(self, x: float) -> float:
        from scipy.special import ndtr

        return float(self.components.weights @ ndtr(self._scores(x)))

    def _scores(self, x: float) -> Floats:
        """How many standard deviations x lies above each mean."""
        _, means, sds = self.components
        scores = np.where(x < means, -np.inf, np.inf)
        with np.errstate(over="ignore"):
            return np.asarray(np.divide(x - means, sds, out=scores, where=(sds > 0) | np.isnan(x)))


class PoissonMixture(Mixture):
    """A weighted sum of Poisson distributions, whose rates are the `means` of the components."""

    _component_name = "Poissons"

    def pmf(self, count: ArrayLike) -> float | Floats:
        """The probability of a count, or of each of several."""
        return _at_each(self._pmf, count, "the count")

    def _pmf(self, count: float) -> float:
        if not (count >= 0 and count.is_integer()):
            return 0.0
        weights, rates, _ = self.components
        powers = count * log_of(rates) if count else 0.0
        return float(weights @ np.exp(powers - rates - math.lgamma(count + 1)))

    def _cdf(self, x: float) -> float:
        from scipy.special import pdtr

        weights, rates, _ = self.components
        return 0.0 if x < 0 else float(weights @ pdtr(np.floor(x), rates))


def _at_each(function: Callable[[float], float], x: ArrayLike, what: str) -> float | Floats:
    points = as_floats(x, what)
    values = list(map(function, points.ravel().tolist()))
    return np.reshape(values, points.shape) if points.ndim else values[0]


def mixture_of(
    variable: Continuous, weights: Floats, means: Floats, sds: Floats, is_poisson: bool = False
) -> Mixture:
    """The mixture without its impossible components, and with equal ones merged."""
    if len(weights) > 1:
        possible = weights > 0
        pairs, kinds = np.unique(means[possible] + 1j * sds[possible], return_inverse=True)
        weights = totals(kinds, weights[possible])
        means = pairs.real
        sds = pairs.imag
    kind = PoissonMixture if is_poisson else GaussianMixture
    return kind(variable, weights / weights.sum(), np.array(means), np.array(sds))
