"""The weight decay, learned along with the weights (MacKay, 1992).

Decay is a Gaussian prior with precision α on a group of weights. A weight along which the
log-likelihood has curvature c is determined by the data to the degree c / (c + α). The marginal
likelihood peaks where α is the sum of those degrees over the sum of the squared weights. So little
data, or data with no structure, gives a large α, and the model stays close to independent units.
"""

from __future__ import annotations

import numpy as np

from pgm.runtime.arrays import Array, Floats

_LEAST_PRECISION = 0.05
_LEAST_SQUARE = 1e-6  # for each weight, lest α drive weights that are of no use to exactly zero

SETTLING_UPDATES = 200
"""Until then the weights say more about their start than about the data, and α is left weak."""


def first_precisions(count: int) -> Floats:
    """α for so many groups of weights. A strong prior would stop them from ever growing."""
    return np.full(count, _LEAST_PRECISION)


def determined(precisions: Floats, curvatures: Array) -> Floats:
    """For each group, the degree to which the data determines its weights, on average."""
    return np.asarray((curvatures / (curvatures + precisions)).mean(axis=0))


def revised(precisions: Floats, curvatures: Array, squares: Array) -> Floats:
    """Each group's α, moved a little towards what its weights call for.

    `curvatures` are shaped (weight, group), and `squares` has each group's mean squared weight.
    """
    best = determined(precisions, curvatures) / (squares + _LEAST_SQUARE)
    ratios = np.nan_to_num(best / precisions, nan=1)
    return np.asarray(np.maximum(precisions * ratios.clip(0.5, 2) ** 0.4, _LEAST_PRECISION))
