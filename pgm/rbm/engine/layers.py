"""Two layers of units joined by a weight matrix, and what is left of them given evidence.

The log weight of a joint state is aᵀv + bᵀh + vᵀWh.

Hidden units are binary, and visible ones of any of the `Kinds`. A Gaussian unit has variance one
here and adds −½v² to the log weight.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pgm.core.evidence import Evidence
from pgm.rbm.engine.backend import Tensor
from pgm.rbm.engine.kinds import BINARY, Kinds, sigmoid, softplus
from pgm.runtime.arrays import Array, Floats, log_of
from pgm.runtime.memory import require_memory

LARGEST_PARAMETER = 1e15
"""Sampling is in float32, which must hold sums and squares of these."""

_BYTES_PER_UNIT = 3000  # for the states of a block of chains
_NO_VALUES = np.empty(0)


class Layers(NamedTuple):
    """The parameters: float64 for exact work, and a `Backend`'s tensors for sampling."""

    weights: Tensor
    """Shaped (visible, hidden)."""
    visible_bias: Tensor
    hidden_bias: Tensor
    kinds: Kinds = BINARY
    """Those of the visible units."""
    hidden_kinds: Kinds = BINARY
    """Other than binary only in `swapped` layers, which only enumeration works on."""

    def converted(self, convert: Callable[[Tensor], Tensor]) -> Layers:
        """The same layers with every array converted."""
        weights, visible_bias, hidden_bias = map(convert, self[:3])
        return Layers(weights, visible_bias, hidden_bias, self.kinds)

    def swapped(self) -> Layers:
        """Discrete layers, each in the other's place."""
        return Layers(
            self.weights.T, self.hidden_bias, self.visible_bias, self.hidden_kinds, self.kinds
        )


def own_log_weights(layers: Layers, visible: Array) -> Floats:
    """For each row, the terms of the log weight that no hidden unit is in."""
    gaussian = visible[:, layers.kinds.gaussian]
    return np.asarray(visible @ layers.visible_bias - np.einsum("ij,ij->i", gaussian, gaussian) / 2)


def free_energy(layers: Layers, visible: Array) -> Floats:
    """For each row, minus the log of its weight summed over all hidden states."""
    hidden = softplus(visible @ layers.weights + layers.hidden_bias).sum(axis=1)
    return np.asarray(0.0 - own_log_weights(layers, visible) - hidden)


def visible_means(layers: Layers, hidden: Array) -> Floats:
    """The exact mean of each visible unit, for each row of hidden states."""
    return layers.kinds.means(hidden @ layers.weights.T + layers.visible_bias)


def hidden_means(layers: Layers, visible: Array) -> Floats:
    """The exact probability that each hidden unit is on, for each row of visible values."""
    return sigmoid(visible @ layers.weights + layers.hidden_bias)


class Clamped(NamedTuple):
    """What is left of two layers once some units are observed."""

    layers: Layers
    """The free units. What the observed ones contribute has gone into their biases."""
    log_offset: float
    """The log weight that no free unit has a part in."""
    values: Floats
    """For all the columns, visible first: the observed value, or NaN for a free unit."""

    def completed(self, visible: Array, hidden: Array) -> Floats:
        """Rows over all the units, from rows over the free ones."""
        rows = np.tile(self.values, (len(visible), 1))
        rows[:, np.isnan(self.values)] = np.hstack([visible, hidden])
        return rows


def clamp(layers: Layers, values: Floats) -> Clamped:
    """Fix the units whose value is not NaN. Visible units come first."""
    size = 32.0 * layers.weights.size + _BYTES_PER_UNIT * len(values)
    require_memory(size, "working on copies of the layers")
    count = len(layers.visible_bias)
    free = np.isnan(values)
    visible, hidden = np.split(np.where(free, 0, values), [count])
    hidden_fields = visible @ layers.weights + layers.hidden_bias
    rest = Layers(
        layers.weights[np.ix_(free[:count], free[count:])],
        (layers.weights @ hidden + layers.visible_bias)[free[:count]],
        hidden_fields[free[count:]],
        layers.kinds.among(free[:count]),
    )
    offset = own_log_weights(layers, visible[None])[0] + hidden_fields @ hidden
    return Clamped(rest, float(offset), values)


def clamp_evidence(
    layers: Layers, evidence: Evidence, values: Floats = _NO_VALUES
) -> Clamped | None:
    """`clamp` by hard and soft evidence on the binary units. None if it is impossible.

    With `values`, a number or NaN for each visible column, `evidence` is on the hidden units.
    """
    weights = evidence.weights if len(evidence.weights) else np.ones(2 * len(evidence.states))
    off, on = log_of(weights).reshape(-1, 2).T
    off[evidence.states == 1] = on[evidence.states == 0] = -np.inf
    if (np.maximum(off, on) == -np.inf).any():
        return None
    states = np.where(off == -np.inf, 1, np.where(on == -np.inf, 0, np.nan))
    # Soft evidence on a free unit is a change in its bias, and a constant.
    tilts = np.append(np.zeros(len(values)), np.where(np.isnan(states), on - off, 0))
    visible_tilt, hidden_tilt = np.split(tilts, [len(layers.visible_bias)])
    tilted = layers._replace(
        visible_bias=layers.visible_bias + visible_tilt,
        hidden_bias=layers.hidden_bias + hidden_tilt,
    )
    clamped = clamp(tilted, np.append(values, states))
    offset = clamped.log_offset + float(np.where(states == 1, on, off).sum())
    return clamped._replace(log_offset=offset)
