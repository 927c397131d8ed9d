"""Rows from layers too large to enumerate: chains that find the modes, then jump between them."""

from __future__ import annotations

import numpy as np

from pgm.rbm.engine.backend import Backend, Tensor
from pgm.rbm.engine.block_gibbs import BlockGibbs
from pgm.rbm.engine.jumps import Jumps, jump_interval
from pgm.rbm.engine.layers import Layers
from pgm.runtime.arrays import Array, Floats

_PILOT_CHAINS, _PILOT_STEPS = 64, 256
_LEAST_BASE_RATE = 0.005


def cooled(gibbs: BlockGibbs, base: Floats, count: int, steps: int) -> Tensor:
    """Visible states of new chains, which cool from independent units with the biases `base`."""
    biases = gibbs.backend.array(base)
    hidden = gibbs.coins(count)
    for step in range(1, steps + 1):
        offsets = gibbs.field_offsets(hidden, biases)
        visible, hidden = gibbs.tempered_step(offsets, step / steps, biases)
    return visible


def pilot_rows(layers: Layers) -> Array:
    """Visible states in all the modes within reach, in no particular shares.

    Half of the chains cool slowly. The others are quenched, and fall into light modes too.
    """
    gibbs = BlockGibbs(layers, Backend(0))
    flat = np.zeros(len(layers.visible_bias))
    slow = gibbs.run(cooled(gibbs, flat, _PILOT_CHAINS, _PILOT_STEPS // 2), _PILOT_STEPS // 2)
    quenched = gibbs.run(cooled(gibbs, flat, _PILOT_CHAINS, 1), _PILOT_STEPS)
    return np.concatenate([slow, quenched])


def base_among(layers: Layers, rows: Array) -> Floats:
    """Visible biases for the hot end of a path, which give about the means of these rows.

    A base at one mode would hide the others from annealing.
    """
    means = np.clip(rows.mean(axis=0, dtype=np.float64), _LEAST_BASE_RATE, 1 - _LEAST_BASE_RATE)
    means[layers.kinds.gaussian] = 0
    return layers.kinds.fields_for(means)


def mixed(gibbs: BlockGibbs, visible: Tensor, anchors: Tensor, steps: int) -> Tensor:
    """Where the rows are after some Gibbs steps, with jumps towards the anchors among them."""
    jumps = Jumps(gibbs, anchors)
    interval = jump_interval(gibbs)
    for step in range(steps):
        hidden = gibbs.draw_hidden(visible)
        visible = gibbs.draw_visible(jumps(hidden) if step % interval == 0 else hidden)
    return visible
