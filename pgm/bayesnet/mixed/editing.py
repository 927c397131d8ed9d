"""Edits of a continuous variable's parents."""

from __future__ import annotations

from collections.abc import Set
from typing import TYPE_CHECKING

import numpy as np

from pgm.bayesnet.mixed.moments import merged, no_cases, packed, pooled, regress, rescaled
from pgm.core.continuous import AnyVariable, Continuous
from pgm.core.joint_mixture import JointMixture
from pgm.core.linear_gaussian import ContinuousDistribution, Poisson, poisson_numbers
from pgm.runtime.arrays import Floats
from pgm.runtime.errors import InvalidInput

if TYPE_CHECKING:
    from pgm.bayesnet.network import BayesNet

_TRACE = 1e-100  # So that rows of probability zero get the plain average.


def with_parent(own: ContinuousDistribution, parent: AnyVariable) -> ContinuousDistribution:
    """The same distribution, with one more parent that has no effect."""
    if not isinstance(parent, Continuous):
        axes = own.numbers.ndim - 1
        family = (*own.variables[:axes], parent, *own.variables[axes:])
        return own.unchecked(family, np.stack([own.numbers] * len(parent), axis=-2))
    if isinstance(own, Poisson):
        raise InvalidInput(f"{own.child.name} is a Poisson count, whose parents are discrete")
    return own.unchecked((*own.parents, parent, own.child), np.insert(own.numbers, -1, 0, axis=-1))


def without_parents(
    net: BayesNet, own: ContinuousDistribution, lost: Set[str]
) -> ContinuousDistribution:
    """The regression of the child on its other parents, under the network's own distribution."""
    kept = tuple(variable for variable in own.variables if variable.name not in lost)
    axes = tuple(at for at, parent in enumerate(own.discrete_parents) if parent.name in lost)
    if isinstance(own, Poisson):
        weights = net.query(own.names[:-1]).values + _TRACE
        rates = (weights * own.rate).sum(axes) / weights.sum(axes)
        return own.unchecked(kept, poisson_numbers(rates))
    members = [variable.name not in lost for variable in (*own.continuous_parents, own.child)]
    places = np.flatnonzero([True, *members])
    moments = pooled(_family_moments(net, own), axes)[..., places[:, None], places]
    # A row of probability zero gets the regression over all rows.
    moments = merged(moments, rescaled(pooled(moments), 1.0 * (moments[..., 0, 0] == 0)))
    return own.unchecked(kept, regress(moments).numbers)


def _family_moments(net: BayesNet, own: ContinuousDistribution) -> Floats:
    joint: JointMixture = net.query(own.names)
    weights, states, means, covariances = joint.components
    components = packed(weights, means, weights[:, None, None] * covariances)
    moments = no_cases(own)
    for state in np.unique(states, axis=0) if states.size else [()]:
        moments[tuple(state)] = pooled(components[(states == state).all(axis=1)])
    return moments
