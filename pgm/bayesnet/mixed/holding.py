"""Regression in which some of the numbers are given, as a random walk's coefficient of one is."""

import numpy as np

from pgm.bayesnet.mixed.moments import unpacked
from pgm.runtime.arrays import Flags, Floats


def regress_holding(moments: Floats, numbers: Floats, held: Flags) -> Floats:
    """The most likely `numbers` of a linear-Gaussian among those that keep the `held` ones."""
    found = numbers.copy()
    for row in np.ndindex(numbers.shape[:-1]):
        weight, means, scatter = unpacked(moments[row])
        if not weight > 0:
            continue
        own = found[row]
        free = np.flatnonzero(~held[row][1:-1])
        # The residual is terms · (parents, child) − intercept.
        terms = np.append(np.where(held[row][1:-1], -own[1:-1], 0), 1)
        if len(free):
            squares = scatter[np.ix_(free, free)]
            products = scatter[free] @ terms
            if held[row][0]:
                squares = squares + weight * np.outer(means[free], means[free])
                products = products + weight * means[free] * (means @ terms - own[0])
            scales = np.sqrt(np.where(squares.diagonal() > 0, squares.diagonal(), 1))
            slopes = np.linalg.lstsq(squares / np.outer(scales, scales), products / scales)[0]
            terms[free] = -slopes / scales
        own[1:-1] = -terms[:-1]
        if not held[row][0]:
            own[0] = means @ terms
        if not held[row][-1]:
            own[-1] = np.sqrt(
                max(terms @ scatter @ terms / weight, 0) + (means @ terms - own[0]) ** 2
            )
    return found
