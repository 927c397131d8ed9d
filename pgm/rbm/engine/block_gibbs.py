"""Block Gibbs sampling: the one sampler behind training, generating, filling in and annealing.

Given one layer, the units of the other are independent. So a whole layer is drawn at once from one
matrix product, for many chains together.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from pgm.rbm.engine.backend import Backend, Tensor
from pgm.rbm.engine.kinds import one_hot_draw
from pgm.rbm.engine.layers import Layers
from pgm.runtime.arrays import Floats


class Clamp(NamedTuple):
    """For each row, the visible units that are observed, which sampling leaves as they are."""

    known: Tensor
    """Their values, and 0 for the others."""
    free: Tensor
    """1 for the others, and 0 for them."""

    def applied(self, visible: Tensor) -> Tensor:
        """The rows with the observed values put back."""
        return self.known + self.free * visible


class BlockGibbs:
    """The steps of block Gibbs sampling. It keeps no chains: rows go in and rows come out."""

    def __init__(self, layers: Layers, backend: Backend) -> None:
        """Training changes the device's `layers` in place."""
        self.backend = backend
        self.layers = layers.converted(backend.array)
        flags = np.zeros(len(layers.visible_bias))
        flags[layers.kinds.gaussian] = 1
        self.is_gaussian = backend.array(flags)
        """1 for each Gaussian column, and 0 for the others."""
        self._all_gaussian = bool(flags.all())

    def hidden_means(self, visible: Tensor) -> Tensor:
        """The probability that each hidden unit is on."""
        fields = self.backend.product(visible, self.layers.weights)
        return self.backend.sigmoid(fields, self.layers.hidden_bias)

    def visible_means(self, hidden: Tensor) -> Tensor:
        """The mean of each visible column."""
        fields = self.backend.product_transposed(hidden, self.layers.weights)
        return self._means(fields, self.layers.visible_bias)

    def _means(self, fields: Tensor, bias: Tensor) -> Tensor:
        """`Kinds.means` on the device. It may overwrite `fields`."""
        backend, kinds = self.backend, self.layers.kinds
        if kinds.are_binary:
            return backend.sigmoid(fields, bias)
        whole = fields + bias
        if self._all_gaussian:
            return whole
        means = backend.sigmoid(fields, bias)
        means[:, kinds.gaussian] = whole[:, kinds.gaussian]
        for group in kinds.categorical:
            means[:, group] = backend.softmax(whole[:, group])
        return means

    def draw_hidden(self, visible: Tensor) -> Tensor:
        """A draw from P(h | v) for each row."""
        return self.backend.bernoulli(self.hidden_means(visible))

    def draw_visible(self, hidden: Tensor, clamp: Clamp | None = None) -> Tensor:
        """A draw from P(v | h) for each row."""
        return self.draw_around(self.visible_means(hidden), clamp)

    def draw_around(self, means: Tensor, clamp: Clamp | None = None) -> Tensor:
        """Visible states with these means."""
        drawn = self._draw(means, 1)
        return drawn if clamp is None else clamp.applied(drawn)

    def _draw(self, means: Tensor, sd: Tensor) -> Tensor:
        """`Kinds.draw` on the device, with Gaussian units of this standard deviation."""
        backend, kinds = self.backend, self.layers.kinds
        if self._all_gaussian:
            return means + sd * backend.noise(means.shape)
        drawn = backend.bernoulli(means)
        if len(kinds.gaussian):
            centres = means[:, kinds.gaussian]
            drawn[:, kinds.gaussian] = centres + sd * backend.noise(centres.shape)
        for group in kinds.categorical:
            levels = backend.uniform((len(means), 1, group.shape[1]))
            drawn[:, group] = 1.0 * one_hot_draw(means[:, group], levels)
        return drawn

    def coins(self, rows: int) -> Tensor:
        """Hidden states drawn by fair coins."""
        halves = np.full((rows, len(self.layers.hidden_bias)), 0.5, np.float32)
        return self.backend.bernoulli(self.backend.array(halves))

    def run(self, visible: Tensor, steps: int, clamp: Clamp | None = None) -> Tensor:
        """The visible states after some steps, each up to the hidden layer and down again."""
        for _ in range(steps):
            visible = self.draw_visible(self.draw_hidden(visible), clamp)
        return visible

    def field_offsets(self, hidden: Tensor, base: Tensor) -> Tensor:
        """How far the visible fields lie from the biases `base`."""
        fields = self.backend.product_transposed(hidden, self.layers.weights)
        fields += self.layers.visible_bias - base
        return fields

    def log_weights(self, hidden: Tensor) -> Floats:
        """The log weight of each hidden state, with the visible layer summed out."""
        fields = self.backend.product_transposed(hidden, self.layers.weights)
        own = self.backend.numpy(hidden @ self.layers.hidden_bias)
        return np.asarray(own + self._summed_out(fields, self.layers.visible_bias))

    def free_energies(self, visible: Tensor) -> Floats:
        """The free energy of each row of discrete visible states."""
        backend, layers = self.backend, self.layers
        hidden = backend.softplus_sums(backend.product(visible, layers.weights), layers.hidden_bias)
        return np.asarray(-backend.numpy(visible @ layers.visible_bias) - hidden)

    def _summed_out(self, fields: Tensor, bias: Tensor) -> Floats:
        if self.layers.kinds.are_binary:
            return self.backend.softplus_sums(fields, bias)
        logs = self.layers.kinds.summed_out(self.backend.numpy(fields + bias))
        return np.asarray(logs.sum(axis=1))

    # At the temperature 1 / β, the log weight is β times the model's, plus 1 − β times that of
    # independent visible units with the biases `base`. Gaussian units have a base of zero, and
    # grow wider instead. `beta` is a number, or a column with one for each row.

    def tempered_step(self, offsets: Tensor, beta: Tensor, base: Tensor) -> tuple[Tensor, Tensor]:
        """A draw of the visible layer, then of the hidden one. Gaussian draws come times β."""
        backend, layers = self.backend, self.layers
        visible = self._draw(self._means(beta * offsets, base), beta**0.5)
        if len(layers.kinds.gaussian):
            fields = (visible * (beta + (1 - beta) * self.is_gaussian)) @ layers.weights
            fields += beta * layers.hidden_bias
        else:
            fields = beta * (backend.product(visible, layers.weights) + layers.hidden_bias)
        return visible, backend.bernoulli(backend.sigmoid(fields, 0 * layers.hidden_bias))

    def tempered(self, beta: float, base: Tensor) -> BlockGibbs:
        """A sampler whose hidden states are distributed as they are at this temperature."""
        weights, visible_bias, hidden_bias, kinds, _ = self.layers
        factors = self._factors(beta)
        biases = base + factors * (visible_bias - base), beta * hidden_bias
        return BlockGibbs(Layers(factors[:, None] * weights, *biases, kinds), self.backend)

    def _factors(self, beta: float) -> Tensor:
        """What multiplies each visible field. That of a Gaussian unit is squared when summed."""
        return beta + (beta**0.5 - beta) * self.is_gaussian

    def tempered_sums(self, offsets: Tensor, beta: float, base: Tensor) -> Floats:
        """For each row, the log weight of the visible layer over all its values."""
        return self._summed_out(offsets * self._factors(beta), base)
