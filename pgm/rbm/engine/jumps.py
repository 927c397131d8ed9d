"""Metropolis–Hastings jumps between modes that block Gibbs sampling cannot cross.

Chains that stay in their modes say nothing about how heavy each mode is. So each chain is offered
a fresh hidden state from the mixture q(h) = meanₙ P(h | vₙ) over some visible rows, its *anchors*,
and takes it with probability min(1, p(h′) q(h) / p(h) q(h′)). That leaves the model's distribution
as it is, whatever the anchors. With the data for anchors, q is close to p wherever the model fits.
"""

from __future__ import annotations

from pgm.rbm.engine.backend import Tensor
from pgm.rbm.engine.block_gibbs import BlockGibbs
from pgm.runtime.arrays import log_sum_exp

_MOST_HIDDEN_FOR_OFTEN = 128  # With more, few jumps are taken unless a mode is far too heavy.


def jump_interval(gibbs: BlockGibbs) -> int:
    """How many Gibbs steps to take between jumps."""
    return 4 if len(gibbs.layers.hidden_bias) <= _MOST_HIDDEN_FOR_OFTEN else 16


class Jumps:
    """Jumps to the neighbourhoods of some anchors, for the layers as they are now."""

    def __init__(self, gibbs: BlockGibbs, anchors: Tensor) -> None:
        self._gibbs, backend, bias = gibbs, gibbs.backend, gibbs.layers.hidden_bias
        fields = backend.product(anchors, gibbs.layers.weights)
        self._fields = fields + bias
        self._log_totals = backend.softplus_sums(fields, bias)
        self._means = backend.sigmoid(fields, bias)

    def __call__(self, hidden: Tensor) -> Tensor:
        """The hidden states after one offer to each chain."""
        backend, count = self._gibbs.backend, len(hidden)
        offers = backend.bernoulli(self._means[backend.rng.integers(len(self._means), size=count)])
        both = backend.stack([hidden, offers])
        by_anchor = backend.numpy(both @ self._fields.T) - self._log_totals
        log_ratios = self._gibbs.log_weights(both) - log_sum_exp(by_anchor, axis=1)
        taken = -backend.rng.standard_exponential(count) < log_ratios[count:] - log_ratios[:count]
        return hidden + backend.array(taken[:, None]) * (offers - hidden)
