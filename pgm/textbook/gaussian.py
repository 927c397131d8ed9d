"""A linear-Gaussian network as one Gaussian, and its conditioning (Koller and Friedman, ch. 7).

A node X = c + bᵀ(earlier nodes) + noise has the mean c + bᵀμ, the covariance Σb with those nodes,
and the variance bᵀΣb + sd². Observing X = x then moves every variable by its regression on X:

    gain = Σ[:, X] / Σ[X, X]        μ ← μ + gain (x − μ[X])        Σ ← Σ − gain Σ[X, :]

The matrix is dense, and the subtraction loses digits if the variances differ by many orders of
magnitude. The fast form, `pgm.inference.gaussian`, follows the graph instead.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from pgm.core.continuous import Continuous
from pgm.core.linear_gaussian import LinearGaussian
from pgm.core.names import ByName
from pgm.runtime.arrays import Floats
from pgm.runtime.checks import require_kind
from pgm.runtime.errors import Advice, InvalidInput
from pgm.textbook.factors import parents_first

_ROUNDING = 1e-12  # A variance that has shrunk to this share of itself is only rounding error.


class Gaussian(NamedTuple):
    """A joint Gaussian distribution. The arrays follow the order of `names`."""

    names: tuple[str, ...]
    mean: Floats
    covariance: Floats


class GaussianUpdate(NamedTuple):
    """One observation's turn."""

    variable: str
    innovation: float
    """The value seen, less the value expected."""
    gain: Floats
    """How far each mean moves for each unit of innovation."""
    posterior: Gaussian


class Conditioning(NamedTuple):
    """What `condition_gaussian` found, and how."""

    posterior: Gaussian
    """It keeps the observed variables, with no variance."""
    steps: list[GaussianUpdate]


def joint_gaussian(nodes: Sequence[LinearGaussian]) -> Gaussian:
    """The mean and covariance of a network with no discrete variable, from parents to children.

    >>> x, y = pgm.Continuous("X"), pgm.Continuous("Y")
    >>> nodes = [pgm.LinearGaussian(x, 5, sd=2), pgm.LinearGaussian(y, 1, {x: 3}, sd=1)]
    >>> joint = pgm.textbook.joint_gaussian(nodes)
    >>> joint.mean.tolist(), joint.covariance.tolist()
    ([5.0, 16.0], [[4.0, 12.0], [12.0, 37.0]])
    """
    require_kind(nodes, Sequence, "a list of LinearGaussians")
    if not all(isinstance(node, LinearGaussian) and not node.discrete_parents for node in nodes):
        raise InvalidInput("this needs LinearGaussians that have no discrete parents")
    nodes = parents_first(nodes)
    names = tuple(node.child.name for node in nodes)
    mean = np.zeros(len(nodes))
    covariance = np.zeros((len(nodes), len(nodes)))
    for i, node in enumerate(nodes):
        slopes = np.zeros(len(nodes))
        for parent, slope in node.coefficients.items():
            slopes[names.index(parent)] = slope
        mean[i] = node.intercept + slopes @ mean
        covariance[i, :] = covariance[:, i] = covariance @ slopes
        covariance[i, i] = slopes @ covariance @ slopes + node.sd**2
    return Gaussian(names, mean, covariance)


def condition_gaussian(joint: Gaussian, given: Mapping[str, float]) -> Conditioning:
    """Take in the observations one at a time.

    >>> joint = pgm.textbook.Gaussian(("X", "Y"), np.zeros(2), np.array([[1.0, 1], [1, 2]]))
    >>> posterior = pgm.textbook.condition_gaussian(joint, {"Y": 3}).posterior
    >>> posterior.mean.tolist(), posterior.covariance.diagonal().tolist()
    ([1.5, 3.0], [0.5, 0.0])
    """
    require_kind(joint, Gaussian, "a Gaussian, from joint_gaussian")
    require_kind(given, Mapping, 'values by name, as in {"Height": 180}')
    names, mean, covariance = joint
    positions = ByName({name: i for i, name in enumerate(names)})
    steps = []
    for name, value in given.items():
        i = positions[name]
        if covariance[i, i] <= _ROUNDING * joint.covariance[i, i]:
            raise InvalidInput(
                f"{name} has no variance left to divide by",
                Advice("use the fast form", "BayesNet.query"),
            )
        innovation = Continuous(name).value(value) - float(mean[i])
        gain = covariance[:, i] / covariance[i, i]
        mean = mean + gain * innovation
        covariance = covariance - np.outer(gain, covariance[i])
        steps.append(GaussianUpdate(name, innovation, gain, Gaussian(names, mean, covariance)))
    return Conditioning(Gaussian(names, mean, covariance), steps)
