"""Hidden units that only repeat another, freed to learn something new.

All units start by growing along the data's strongest direction. Once several have saturated on it,
none has any gradient left, and a weaker feature is never found. Two units that are always in the
same state act as one with the sum of their weights, so merging them leaves the model as it was.
"""

from __future__ import annotations

import numpy as np

from pgm.rbm.engine.layers import Layers, hidden_means
from pgm.runtime.arrays import NONE, Floats, Ints

_UNSURE = 0.02  # The most that a saturated unit's mean is from 0 or 1, on average.


def merged_repeats(layers: Layers, rows: Floats) -> tuple[Layers, Ints]:
    """The layers with each repeat added to the unit that it repeats, and the units set free.

    A unit that is always on or always off repeats the visible biases. Repeats share a feature among
    small weights, which is no bad thing, so they stay as long as any unit is not saturated.
    """
    weights, visible_bias, hidden_bias = (values.copy() for values in layers[:3])
    means = hidden_means(layers, rows)
    saturated = np.flatnonzero(np.minimum(means, 1 - means).mean(axis=0) < _UNSURE)
    if len(saturated) < len(hidden_bias):
        return layers, NONE
    states, freed = means > 0.5, []
    firsts: dict[bytes, int | None] = {bytes(len(rows)): None}
    for unit in saturated.tolist():
        first = firsts.setdefault((states[:, unit] ^ states[0, unit]).tobytes(), unit)
        if first == unit:
            continue
        is_opposite = states[0, unit] != (first is not None and states[0, first])
        if is_opposite:  # It is 1 − h, where h is the first unit, or 0.
            visible_bias += weights[:, unit]
        if first is not None:
            sign = -1 if is_opposite else 1
            weights[:, first] += sign * weights[:, unit]
            hidden_bias[first] += sign * hidden_bias[unit]
        weights[:, unit] = hidden_bias[unit] = 0
        freed.append(unit)
    return Layers(weights, visible_bias, hidden_bias, layers.kinds), np.array(freed, np.int64)
