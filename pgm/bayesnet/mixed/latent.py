"""Conventions for what the cases cannot tell about a variable that they never observe.

Its states could come in any order, so they are sorted by the mean of a child. Its numbers could be
in any units, so it gets the mean 0 and the sd 1, and the sign that makes it raise its first child.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from pgm.bayesnet.mixed.moments import pooled, unpacked
from pgm.core.continuous import Continuous
from pgm.core.cpt import CPT
from pgm.core.linear_gaussian import ContinuousDistribution, Distribution
from pgm.runtime.arrays import Floats, Ints


def in_convention(
    distributions: Sequence[Distribution], statistics: Sequence[Floats], latent: Sequence[str]
) -> list[Distribution]:
    """Distributions that give the observed variables the same joint distribution."""
    found = list(distributions)
    for name in latent:
        own = next(at for at, one in enumerate(found) if one.child.name == name)
        children = [
            at
            for at, one in enumerate(found)
            if isinstance(one, ContinuousDistribution) and name in one.names[:-1]
        ]
        if not children:
            continue
        first, moments = found[children[0]], statistics[children[0]]
        assert isinstance(first, ContinuousDistribution)
        place = first.names.index(name)
        axes = first.numbers.ndim - 1
        if isinstance(found[own].child, Continuous):
            weight, means, scatter = unpacked(pooled(statistics[own]))
            slopes = first.numbers[..., 1 + place - axes]
            sign = -1 if np.sum(moments[..., 0, 0] * slopes) < 0 else 1
            scale = sign * float(np.sqrt(scatter[-1, -1] / weight))
            found = [standardised(one, name, float(means[-1]), scale) for one in found]
        else:
            means = pooled(moments, tuple(set(range(axes)) - {place}))[:, 0, -1]
            found = [reordered(one, name, means.argsort()) for one in found]
    return found


def standardised(own: Distribution, name: str, centre: float, scale: float) -> Distribution:
    """The distribution when (variable − centre) / scale takes the variable's place."""
    if isinstance(own, CPT) or name not in own.names:
        return own
    numbers = own.numbers.copy()
    if name == own.child.name:
        numbers[..., 0] -= centre
        numbers /= scale
        numbers[..., -1] = np.abs(numbers[..., -1])
    else:
        slopes = numbers[..., own.names.index(name) + 2 - numbers.ndim]
        numbers[..., 0] += slopes * centre
        slopes *= scale
    return own.unchecked(own.variables, numbers)


def reordered(own: Distribution, name: str, order: Ints) -> Distribution:
    """The distribution with a variable's states in another order."""
    if name not in own.names:
        return own
    if isinstance(own, CPT):
        return CPT.unchecked(own.variables, own.values.take(order, own.names.index(name)))
    return own.unchecked(own.variables, own.numbers.take(order, own.names.index(name)))
