"""Block Gibbs chains put to use: for annealing, and for `gibbs`."""

from __future__ import annotations

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from pgm.rbm.engine.backend import Backend
from pgm.rbm.engine.block_gibbs import BlockGibbs
from pgm.rbm.engine.enumeration import can_enumerate, log_partition
from pgm.rbm.engine.exploring import base_among, pilot_rows
from pgm.rbm.engine.jumps import Jumps
from pgm.rbm.engine.kinds import sigmoid, softmax, softplus
from pgm.rbm.engine.layers import Clamped, Layers, visible_means
from pgm.runtime.arrays import Array, Floats, Ints
from pgm.runtime.rng import Keys, generator

CHAINS_IN_A_BLOCK = 256

_MEAN_FIELD_STARTS, _MEAN_FIELD_STEPS = 64, 16
_JUMP_EVERY, _HOT_ANCHORS = 16, 32


def _step_work(layers: Layers) -> float:
    """Roughly the nanoseconds of one step of one chain."""
    return float(layers.weights.size / 60 + 2 * sum(layers.weights.shape) + 200)


def _gibbs_for(layers: Layers, keys: Keys) -> BlockGibbs:
    return BlockGibbs(layers, Backend(int(keys[0])))


class LayerPath(NamedTuple):
    """A `ReversiblePath` over the hidden states, with the visible layer summed out.

    It starts from independent units, as in Salakhutdinov and Murray (2008), and moves by
    `BlockGibbs.tempered_step`. Modes far apart appear suddenly as it cools, too late for such steps
    to reach them in the right shares, so the runs also make `Jumps`.
    """

    layers: Layers
    base: Floats
    """The visible biases at the start."""
    anchors: Array
    """Visible rows in the modes that a pilot has found."""
    log_offset: float = 0.0
    block_size: int = CHAINS_IN_A_BLOCK

    @property
    def log_start(self) -> float:
        """The log of the summed weight at β = 0."""
        alone = Layers(np.empty((len(self.base), 0)), self.base, np.empty(0), self.layers.kinds)
        free_hidden = len(self.layers.hidden_bias) * np.log(2)
        return float(self.log_offset + log_partition(alone) + free_hidden)

    @property
    def work(self) -> float:
        """Roughly the nanoseconds of one move of one run."""
        return _step_work(self.layers)

    def log_lower_bound(self) -> float:
        """The best of the mean-field bounds."""
        return float(self.log_offset + self._mean_fields()[1].max())

    def start_at_modes(self, keys: Keys) -> Array:
        """Hidden states drawn from the mean-field solutions, each as often as its bound weighs."""
        means, bounds = self._mean_fields()
        backend = Backend(int(keys[0]))
        picks = backend.rng.choice(len(bounds), len(keys), p=softmax(bounds))
        return np.asarray(backend.bernoulli(backend.array(means[picks])))

    def _mean_fields(self) -> tuple[Floats, Floats]:
        """The hidden means reached from states that are off, on and random, and their bounds."""
        weights, visible_bias, hidden_bias, kinds, _ = self.layers
        hidden = generator(0).integers(2, size=(_MEAN_FIELD_STARTS, len(hidden_bias))).astype(float)
        hidden[0], hidden[1] = 0, 1
        for _ in range(_MEAN_FIELD_STEPS):
            fields = visible_means(self.layers, hidden) @ weights + hidden_bias
            hidden = sigmoid(fields)
        entropy = (softplus(fields) - hidden * fields).sum(axis=1)
        visible = kinds.summed_out(hidden @ weights.T + visible_bias).sum(axis=1)
        return hidden, hidden @ hidden_bias + entropy + visible

    def start(self, keys: Keys) -> Array:
        """Hidden states drawn at β = 0."""
        return np.asarray(_gibbs_for(self.layers, keys).coins(len(keys)))

    def walk(self, state: Array, keys: Keys, betas: Floats) -> tuple[Array, Floats]:
        """The hidden states after a block Gibbs step at each β, and the gains in log weight."""
        gibbs = _gibbs_for(self.layers, keys)
        gains = np.zeros(len(keys))
        base = gibbs.backend.array(self.base)
        for step, (before, beta) in enumerate(pairwise(betas.tolist())):
            offsets = gibbs.field_offsets(state, base)
            gains += (beta - before) * (state @ gibbs.layers.hidden_bias)
            gains += gibbs.tempered_sums(offsets, beta, base)
            gains -= gibbs.tempered_sums(offsets, before, base)
            _, state = gibbs.tempered_step(offsets, beta, base)
            if step % _JUMP_EVERY == 0 and state.size:
                state = self._jumps_at(gibbs, beta, base)(state)
        return state, gains

    def _jumps_at(self, gibbs: BlockGibbs, beta: float, base: Array) -> Jumps:
        """The anchors take a step at this temperature. A few more stand for the hot end."""
        tempered = gibbs.tempered(beta, base)
        hot = tempered.draw_visible(gibbs.coins(_HOT_ANCHORS))
        return Jumps(tempered, tempered.run(np.concatenate([self.anchors, hot]), 1))


def path_to(layers: Layers, log_offset: float = 0.0) -> LayerPath:
    """The path to these layers from the base that a pilot finds.

    Layers that can be enumerated are summed exactly, which leaves nothing to anneal.
    """
    if can_enumerate(layers):
        nothing = Layers(np.empty((0, 0)), np.empty(0), np.empty(0))
        return LayerPath(nothing, np.empty(0), np.empty(0), log_offset + log_partition(layers))
    anchors = pilot_rows(layers)
    return LayerPath(layers, base_among(layers, anchors), anchors, log_offset)


class LayerTransition(NamedTuple):
    """A `Transition` whose sweep draws the free hidden units, then the free visible ones."""

    clamped: Clamped
    unit_of: Ints
    """For each of the model's variables, its place among the units, visible first."""
    block_size: int = CHAINS_IN_A_BLOCK

    @property
    def work(self) -> float:
        """Roughly the nanoseconds of one sweep of one chain."""
        return _step_work(self.clamped.layers)

    def start(self, keys: Keys, first: int) -> Array:
        """Visible states. Chains take turns, by pairs, to start from either layer at random.

        A mode that no random visible state leads to may be one step from a hidden one. In chains
        0 to 3 the layer is all off or all on.
        """
        gibbs = _gibbs_for(self.clamped.layers, keys)
        numbers = first + np.arange(len(keys))
        halves = np.full((len(keys), len(gibbs.layers.visible_bias)), 0.5, np.float32)
        visible = np.asarray(gibbs.draw_around(halves))
        hidden = gibbs.coins(len(keys))
        visible[numbers < 4] = hidden[numbers < 4] = numbers[numbers < 4, None] % 2
        from_hidden = numbers % 4 >= 2
        visible[from_hidden] = gibbs.draw_visible(hidden)[from_hidden]
        return visible

    def sweep(self, state: Array, keys: Keys, count: int, kept: Ints) -> tuple[Array, Array, Array]:
        """The new visible states, the tally of every unit's states, and the kept states."""
        clamped = self.clamped
        gibbs = _gibbs_for(clamped.layers, keys)
        visible_on, hidden_on = (np.zeros((len(keys), n)) for n in clamped.layers.weights.shape)
        draws = np.empty((len(clamped.values), len(kept), len(keys)), np.int8)
        places = {sweep: place for place, sweep in enumerate(kept.tolist())}
        for sweep in range(count):
            hidden = gibbs.draw_hidden(state)
            state = gibbs.draw_visible(hidden)
            visible_on += state
            hidden_on += hidden
            if sweep in places:
                draws[:, places[sweep]] = clamped.completed(state, hidden).T[self.unit_of]
        on = clamped._replace(values=clamped.values * count).completed(visible_on, hidden_on).T
        on = on[self.unit_of]
        tally = np.stack([count - on, on], axis=1).reshape(-1, len(keys))
        return state, tally.astype(np.int64), draws
