"""One update of an RBM's parameters: the same for every method and on every device.

The gradient is centred (Montavon and Müller, 2012; Melchior, Fischer and Wiskott, 2016): weights
learn from (v − μ)(h − λ)ᵀ, where μ and λ are the layers' means, and each bias takes back what the
step in the weights adds to its mean field. The model is the same; the problem is far better
conditioned, and the same for data and its inverse.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from pgm.rbm.engine.backend import Backend, Tensor
from pgm.rbm.engine.block_gibbs import BlockGibbs
from pgm.rbm.engine.kinds import log_odds
from pgm.rbm.engine.layers import Layers
from pgm.rbm.rbm import RBM
from pgm.rbm.training.averaging import Average
from pgm.rbm.training.batches import Batches
from pgm.rbm.training.dataset import Dataset
from pgm.rbm.training.history import Epoch
from pgm.rbm.training.hyperparameters import RUNAWAY, Hyperparameters, diverged
from pgm.rbm.training.negative_phase import negative_phase
from pgm.rbm.training.rates import Rates
from pgm.rbm.training.recycling import merged_repeats
from pgm.rbm.training.scaling import Scaling
from pgm.rbm.training.sgd import Step, step_weights
from pgm.rbm.units import hidden_names_beside
from pgm.runtime.arrays import Array, Floats
from pgm.runtime.errors import Advice
from pgm.runtime.memory import require_memory

_FIRST_WEIGHTS, _FIRST_FIELDS = 0.02, 6.0  # the largest of each; a small layer needs larger weights
_FASTEST_SCALING = 0.05  # the highest learning rate for log σ
_SMALLEST_SCALE = 0.05  # of a column's standard deviation, lest σ collapse onto repeated values


class Trainer:
    """A `Learner`: the parameters, their velocities and the negative phase."""

    def __init__(
        self, dataset: Dataset, start: RBM | int, options: Hyperparameters, seed: int
    ) -> None:
        """`start` is a model to go on from, or the number of hidden units of a new one."""
        self.updates = 0
        self.backend = _backend(options.device, seed)
        backend, kinds = self.backend, dataset.layer.kinds
        self.scaling = scaling = Scaling(dataset, is_new=not isinstance(start, RBM))
        self.independent = kinds.fields_for(scaling.smoothed_mean)
        """The visible biases that would match the data's means on their own."""
        if isinstance(start, RBM):
            self._hidden_names = start.hidden_names
            layers, scale = scaling.standardised(start)
        else:
            layers = self._new_units(start, self.independent, options)
            scale = np.ones(len(scaling.sd))
            self._hidden_names = hidden_names_beside(dataset.layer.names, start)
        self.gibbs = gibbs = BlockGibbs(layers._replace(kinds=kinds), backend)
        self.phases = negative_phase(gibbs, options, backend.array(self.independent))
        self._velocity = gibbs.layers.converted(lambda values: 0 * values)
        self._mean = backend.array(scaling.mean)
        self._scale = backend.array(scale)
        self._least_scale = backend.array(np.minimum(scale, _SMALLEST_SCALE))
        self._largest = RUNAWAY + float(max(layers.weights.max(), -layers.weights.min()))
        self.rates = Rates(gibbs, scaling.variances)
        self._rows = 0.0
        self.average = Average([*gibbs.layers[:3], self._scale])
        self.follow(options, dataset)

    def _new_units(self, count: int, visible_bias: Floats, options: Hyperparameters) -> Layers:
        """Hidden units with small random weights, which leave the visible means as they are."""
        mean = self.scaling.mean.astype(np.float32)
        activity = options.sparsity or 0.5
        require_memory(
            (40.0 * len(mean) + 200) * count, "training", Advice("use fewer hidden units")
        )
        weights = self.backend.rng.random((len(mean), count), np.float32)
        weights -= 0.5
        weights *= 2 * max(_FIRST_WEIGHTS, _FIRST_FIELDS / len(mean))
        hidden_bias = log_odds(np.full(count, activity)) - mean @ weights
        return Layers(weights, visible_bias - activity * weights.sum(axis=1), hidden_bias)

    def recycle(self, rows: Floats) -> None:
        """Start afresh the hidden units that only repeat others on these rows."""
        self.average.adopt()
        layers, scale = self.parameters()
        layers, freed = merged_repeats(layers, self.filled(rows, scale))
        new = self._new_units(len(freed), layers.visible_bias, self.options)
        layers.weights[:, freed], layers.hidden_bias[freed] = new.weights, new.hidden_bias
        recycled = layers.weights, new.visible_bias, layers.hidden_bias
        for live, values in zip(self.gibbs.layers[:3], recycled, strict=True):
            live[:] = self.backend.array(values)

    def follow(self, options: Hyperparameters, dataset: Dataset) -> None:
        """Go on from the live parameters with these options and these further rows."""
        self.options, self.dataset, self.count = options, dataset, dataset.count
        self._rows += _effective_rows(dataset)
        self.rates.follow(options, self._rows, dataset.observed)
        self.batches = Batches(dataset, options, self.gibbs, self._to_layers, self._mean)
        # A pseudocount of ½ for each state keeps finite the bias of a state that never occurs.
        pull = (0.5 - self.scaling.smoothed_mean * dataset.states / 2) / self._rows
        pull *= options.weight_decay is None
        self._bias_prior = self.backend.array(pull) * (1 - self.gibbs.is_gaussian)

    @property
    def updates_per_epoch(self) -> float:
        """See `Learner`. An update counts for less the more of its values are drawn, not seen."""
        share = max(self.dataset.observed**2, 0.1)
        return math.ceil(self.count / self.options.batch_size) * share

    @property
    def work_per_epoch(self) -> float:
        """See `Learner`."""
        return float(self.count * self.options.k * math.prod(self.gibbs.layers.weights.shape))

    def begin(self, is_long_run: bool) -> None:
        """See `Learner`."""
        self.phases.is_long_run = is_long_run

    def model(self, history: Sequence[Epoch] = ()) -> RBM:
        """See `Learner`."""
        return self.scaling.model(*self.parameters(), self._hidden_names, history)

    def parameters(self) -> tuple[Layers, Floats]:
        """The layers and σ in float64, averaged if averaging has begun, unless they diverged."""
        weights, visible_bias, hidden_bias, scale = map(self.backend.numpy, self.average.values())
        largest = max(weights.max(), -weights.min())
        if not (largest < self._largest and np.isfinite(visible_bias.sum() + hidden_bias.sum())):
            raise diverged(self.updates, self.rates.rate)
        layers = Layers(weights, visible_bias, hidden_bias, self.gibbs.layers.kinds)
        return layers, self.scaling.sd * scale

    def _to_layers(self, rows: Array) -> Tensor:
        """Rows as the layers see them."""
        if not self.dataset.layer.gaussian:
            return self.backend.array(rows)
        return self.backend.array((rows - self.scaling.shift) / self.scaling.sd) / self._scale

    def filled(self, rows: Floats, scale: Floats) -> Floats:
        """Rows in the units of `parameters`, with missing values drawn by new chains."""
        states = (rows - self.scaling.shift) / scale if self.dataset.layer.gaussian else rows
        if not (missing := np.isnan(rows)).any():
            return states
        return np.where(missing, self.batches.drawn_afresh(rows), states)

    def update(self, batch: Tensor, rate_factor: float) -> None:
        """See `Learner`."""
        options, rates, layers = self.options, self.rates, self.gibbs.layers
        rate, count = rate_factor * rates.rate, len(batch)
        visible, listed, hidden, row_weights = self.phases(batch)
        if len(layers.kinds.gaussian):
            self._learn_scale(batch, hidden[:count], rate / (1 - options.momentum))
        rates.observe(hidden[:count], row_weights[:count] @ hidden[:count])
        centres = self._mean, rates.activity
        if not options.centring:
            centres = 0 * self._mean, 0 * rates.activity

        # The rows' signed weights make each sum ⟨·⟩ under the data, less ⟨·⟩ under the model.
        gap = row_weights @ visible
        if options.learning_rate is None:
            rate *= rates.damping(gap, count, len(visible) - count)
        by_visible = (gap + self._bias_prior) * (rate * rates.visible)
        hidden_rates = rate * rates.hidden
        by_hidden = (row_weights @ hidden) * hidden_rates
        self.backend.centre_and_scale(hidden, centres[1], row_weights, hidden_rates)
        momentum = np.float32(options.momentum)
        step = Step(rates.visible, by_hidden, rates.decay * hidden_rates, *centres, momentum)
        shifts = step_weights(
            self.backend, layers.weights, self._velocity.weights, listed, hidden, step
        )
        if options.sparsity is not None:
            by_hidden += hidden_rates * options.sparsity_cost * (options.sparsity - rates.activity)
        self._step_bias(
            layers.visible_bias, self._velocity.visible_bias, by_visible, shifts.visible
        )
        self._step_bias(layers.hidden_bias, self._velocity.hidden_bias, by_hidden, shifts.hidden)
        self.updates += 1

    def _step_bias(self, bias: Tensor, speed: Tensor, slope: Tensor, shift: Tensor) -> None:
        if self.options.momentum:
            speed *= self.options.momentum
            speed += slope
            slope = speed
        bias += slope - shift

    def _learn_scale(self, visible: Tensor, hidden: Tensor, rate: float) -> None:
        """A step in log σ. Z is a multiple of σ, so no chain is needed.

        The step is divided by the curvature over all the data. A batch's own would mute outliers.
        As in any regression, the residuals are smaller by the freedom that the weights have used.
        """
        residuals = visible - self.gibbs.visible_means(hidden)
        slope = (visible * residuals).mean(0) - self.rates.freedom
        step = min(rate, _FASTEST_SCALING) * self.gibbs.is_gaussian * slope / (1 + self._scale**-2)
        self._scale[:] = (self._scale * (1 + step.clip(-0.5, 2))).clip(min=self._least_scale)


def _effective_rows(dataset: Dataset) -> float:
    """As how many rows the data counts against the prior.

    A probability is the mean of many draws, so it counts for more than a 0 or a 1, by as much as it
    varies less.
    """
    rows, grey = dataset.count, dataset.fractional
    if not grey.any():
        return rows
    mean = dataset.mean[grey]
    ratios = mean * (1 - mean) / np.maximum(dataset.variance[grey], 1e-12)
    return rows * float(np.median(np.append(ratios, np.ones(np.count_nonzero(~grey)))))


def _backend(device: str | None, seed: int) -> Backend:
    if device is None:
        return Backend(seed)
    from pgm.rbm.engine.torch_backend import TorchBackend

    return TorchBackend(seed, device)
