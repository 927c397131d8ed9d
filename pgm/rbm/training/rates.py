"""How far each parameter moves in an update, and how hard the prior pulls it back.

The curvature along a weight is about the product of its two units' variances. So by default each
unit's share of the rate is the inverse of its variance, which lets a unit that is rarely on learn
as fast as any other. A rate that the user gives is the same for every parameter.
"""

from __future__ import annotations

import numpy as np

from pgm.rbm.engine.backend import Tensor
from pgm.rbm.engine.block_gibbs import BlockGibbs
from pgm.rbm.training.hyperparameters import Hyperparameters
from pgm.rbm.training.prior import SETTLING_UPDATES, determined, first_precisions, revised
from pgm.runtime.arrays import Floats

_USUAL_EXCESS = 1.5  # A squared gap of up to this many times its sampling variance is not damped.
_FREEDOM_PER_WEIGHT = 2.0  # It is more than 1, since the hidden states are fitted to the rows too.
_LEAST_FREEDOM = 0.1
_STRENGTHENING = 2.0
_COIN = 0.25  # the variance of a fair coin, whose share is 1
_VISIBLE_FLOOR = 0.01  # added to a variance, so that a rare unit's rate stays bounded
_HIDDEN_FLOOR = 0.02
_REVISE_EVERY = 20  # updates
_BATCH_SHARE = 0.05  # in the hidden units' running means
_UNITS_WATCHED = 32


class Rates:
    """The rates and the decay of a run, which follow the hidden units' statistics."""

    rate: float
    """The learning rate at the start."""
    visible: Tensor
    hidden: Tensor
    """Each unit's share of it. A weight has the product of its units' shares."""
    decay: float
    """The weight decay for each row."""
    freedom = 1.0
    """The share of a column's degrees of freedom that its weights have not used up."""

    def __init__(self, gibbs: BlockGibbs, variances: Floats) -> None:
        """`variances` are those of the visible columns if they were independent."""
        self._gibbs, self._variances = gibbs, variances
        self._by_variance = gibbs.backend.array(1 / (variances + _VISIBLE_FLOOR) / len(variances))
        self._precision = first_precisions(1)
        self._least = 0.0
        self.activity: Tensor = None
        """The running mean of each hidden unit."""
        self._spread = np.zeros(len(gibbs.layers.hidden_bias))  # the variance of its means
        self._seen = 0

    def follow(self, options: Hyperparameters, rows: float, observed: float) -> None:
        """Go on with these options, having met so many rows with this share of values observed."""
        self._options, self._rows, self._observed = options, rows, observed
        backend, layers = self._gibbs.backend, self._gibbs.layers
        shares = np.ones(len(self._variances))
        if options.learning_rate is None:
            shares = (_COIN + _VISIBLE_FLOOR) / (self._variances + _VISIBLE_FLOOR)
        standard_columns = max(float(shares @ self._variances) / _COIN, 1)
        self.rate = options.rate(standard_columns * len(layers.hidden_bias))
        self.visible = backend.array(shares)
        self.hidden = 1 + 0 * layers.hidden_bias
        self._set_decay()

    def damping(self, gap: Tensor, rows: int, chains: int) -> float:
        """The share of the rate for a batch whose visible means are `gap` above the model's.

        A gap far beyond sampling noise means that the chains have swung into one mode. A full step
        would swing them harder into another, and the weights would grow with every swing.
        """
        excess = float((gap * gap) @ self._by_variance) / (1 / rows + 1 / chains)
        return float(_USUAL_EXCESS / max(excess, _USUAL_EXCESS))

    def observe(self, hidden: Tensor, activity: Tensor) -> None:
        """Take in the hidden means of a batch, and their mean."""
        if self.activity is None:
            self.activity = activity
        self.activity += _BATCH_SHARE * (activity - self.activity)
        self._seen += 1
        if self._seen % _REVISE_EVERY:
            return
        if self._options.learning_rate is None:
            variances = self.activity * (1 - self.activity)
            self.hidden = (_COIN + _HIDDEN_FLOOR) / (variances + _HIDDEN_FLOOR)
        if self._options.weight_decay is None and self._seen > SETTLING_UPDATES:
            self._revise_prior(hidden)

    def _revise_prior(self, hidden: Tensor) -> None:
        """A weight's curvature is its visible unit's variance times that of its hidden means."""
        spread = self._gibbs.backend.numpy(((hidden - self.activity) ** 2).mean(0))
        self._spread += (spread - self._spread) / 4
        curvatures = np.outer(_typical(self._variances), _typical(self._spread)).reshape(-1, 1)
        weights = self._gibbs.layers.weights.ravel()
        square = np.array([float(weights @ weights) / len(weights)])
        curvatures *= self._rows * self._observed
        self._precision = revised(self._precision, curvatures, square).clip(min=self._least)
        used = float(determined(self._precision, curvatures)[0]) * len(self._spread) / self._rows
        self.freedom = max(1 - _FREEDOM_PER_WEIGHT * used, _LEAST_FREEDOM)
        self._set_decay()

    def strengthen_prior(self) -> None:
        """Strengthen the prior from now on. Smaller weights let chains mix better."""
        self._least = _STRENGTHENING * float(self._precision[0])

    def _set_decay(self) -> None:
        given = self._options.weight_decay
        self.decay = float(self._precision[0] / self._rows if given is None else given)


def _typical(values: Floats) -> Floats:
    """A few evenly spaced quantiles."""
    places = (np.arange(_UNITS_WATCHED) + 0.5) / _UNITS_WATCHED * len(values)
    return np.sort(values)[places.astype(np.int64)]
