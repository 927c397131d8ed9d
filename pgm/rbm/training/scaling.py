"""Between the data's own units and those of training, in which Gaussian columns are standardised.

The layers see a standardised value divided by the learned σ. Discrete columns stay as they are.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from pgm.rbm.engine.layers import Layers
from pgm.rbm.rbm import RBM
from pgm.rbm.training.dataset import Dataset
from pgm.rbm.training.history import Epoch
from pgm.runtime.arrays import Floats
from pgm.runtime.errors import InvalidInput


class Scaling:
    """For each column: what is taken off it, what it is divided by, and what it is like then."""

    def __init__(self, dataset: Dataset, is_new: bool) -> None:
        self._layer = layer = dataset.layer
        self.is_gaussian = gaussian = np.isin(np.arange(len(dataset.mean)), layer.kinds.gaussian)
        if is_new and (empty := gaussian & (dataset.seen == 0)).any():
            name = layer.column_names[int(empty.argmax())]
            raise InvalidInput(f"{name} is missing in every row, so it has no scale: drop it")
        sd = np.sqrt(dataset.variance.clip(min=0))
        self.shift = np.where(gaussian, dataset.mean, 0)
        self.sd = np.where(gaussian & (sd > 1e-12 * np.abs(dataset.mean)), sd, 1.0)
        smoothed = (dataset.mean * dataset.seen + 0.5) / (dataset.seen + dataset.states / 2)
        self.smoothed_mean: Floats = np.where(gaussian, 0, smoothed)
        """The means with a pseudocount of ½ for each state, so that none has probability zero."""
        self.mean: Floats = np.where(dataset.seen > 0, dataset.mean - self.shift, smoothed)
        self.variances: Floats = np.where(gaussian, 1, smoothed * (1 - smoothed))

    def standardised(self, model: RBM) -> tuple[Layers, Floats]:
        """A model's layers and σ for standardised data: the inverse of `model`."""
        weights, scale = model.weights, model._scales
        visible_bias = (model.visible_bias - self.shift) / scale
        hidden_bias = model.hidden_bias + (self.shift / scale) @ weights
        return Layers(weights, visible_bias, hidden_bias), scale / self.sd

    def model(
        self, layers: Layers, scale: Floats, hidden_names: Sequence[str], history: Sequence[Epoch]
    ) -> RBM:
        """The machine in the data's own units, which `scale` is in already."""
        layer = self._layer
        scales = {layer.column_names[at]: scale[at] for at in layer.kinds.gaussian}
        return RBM(
            layers.weights,
            self.shift + scale * layers.visible_bias,
            layers.hidden_bias - (self.shift / scale) @ layers.weights,
            scales or None,
            states=layer.categorical,
            visible_names=layer.names,
            hidden_names=hidden_names,
            epochs=history,
        )
