"""No data can tell the order of a latent variable's states, so a convention settles it.

Its states are sorted by the mean of its first observed child. If it is continuous, its sign is the
one that makes it raise that child.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence

import numpy as np

from pgm.bayesnet.mixed.latent import reordered, standardised
from pgm.bayesnet.mixed.moments import pooled
from pgm.core.continuous import Continuous
from pgm.core.cpt import CPT
from pgm.dynamic.slices import Family, Slices
from pgm.runtime.arrays import SMALLEST, Floats


def in_convention(slices: Slices, statistics: Sequence[Floats], latent: Collection[int]) -> Slices:
    """A network that gives the observed variables the same distribution."""
    found = [family.distribution for family in slices.families]
    for number in latent:
        variable = slices.variables[number]
        children = [
            (family, own)
            for family, own in zip(slices.families, statistics, strict=True)
            if family.later and number in family.scope[:-1] and family.scope[-1] not in latent
        ]
        if not children:
            continue
        child, own = children[0]
        for name in (variable.name, variable.previous.name):
            if not isinstance(variable, Continuous):
                order = _means_by_state(child, own, number).argsort()
                found = [reordered(one, name, order) for one in found]
            elif (
                child.distribution.numbers[..., 1 + child.continuous_scope.index(number)].sum() < 0
            ):
                found = [standardised(one, name, 0.0, -1.0) for one in found]
    return slices.with_distributions(found)


def _means_by_state(child: Family, statistics: Floats, parent: int) -> Floats:
    """The child's mean for each state of a parent. A discrete child's is its mean position."""
    parents = len(child.discrete_scope) - isinstance(child.distribution, CPT)
    others = tuple(axis for axis in range(parents) if child.scope[axis] != parent)
    if not isinstance(child.distribution, CPT):
        return pooled(statistics, others)[:, 0, -1]
    counts = statistics.sum(axis=others)
    return np.asarray(counts @ np.arange(counts.shape[1]) / (counts.sum(axis=1) + SMALLEST))
