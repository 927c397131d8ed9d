"""The negative phase: what the model itself expects, the one thing in which methods differ.

The gradient of the log-likelihood is the data's statistics less the model's. Both come as rows of
visible states, each with the *means* of the hidden units, which vary less than draws would. The
data's rows have positive weights and the model's own negative ones.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from pgm.rbm.engine.backend import Tensor
from pgm.rbm.engine.block_gibbs import BlockGibbs
from pgm.rbm.engine.enumeration import (
    enumeration_work,
    hidden_states,
    smaller_hidden,
)
from pgm.rbm.engine.jumps import Jumps, jump_interval
from pgm.rbm.engine.kinds import softmax
from pgm.rbm.engine.set_bits import SetBits
from pgm.rbm.training.hyperparameters import Hyperparameters
from pgm.runtime.errors import Advice
from pgm.runtime.memory import require_memory

_USUAL_BATCH = 100  # Smaller batches take smaller steps, and need jumps less often.
_NEGLIGIBLE = 1e-15  # Lighter states are left out, since denormal floats are slow.
_MOST_EXACT_WORK = 2**15  # terms in log Z, up to which the sum costs no more than chains do


class Phases(NamedTuple):
    """The rows of a batch, then rows that stand for the model's distribution."""

    visible: Tensor
    listed: Tensor | SetBits
    """The same rows, in the best form for a product."""
    hidden: Tensor
    row_weights: Tensor
    """The weight of each row: the batch's sum to 1, and the model's to −1."""


class NegativePhase(ABC):
    """A way to find the model's rows."""

    is_long_run = False
    """Whether the run is long enough for the weights of modes to matter."""

    def __init__(self, gibbs: BlockGibbs, options: Hyperparameters, base: Tensor) -> None:
        """`base` is the visible biases that would match the data's means on their own."""
        self.gibbs, self.backend, self.options, self.base = gibbs, gibbs.backend, options, base
        self._hidden: Tensor = None  # The states of persistent chains.
        self._row_weights: dict[tuple[int, int], Tensor] = {}

    @abstractmethod
    def __call__(self, batch: Tensor) -> Phases:
        """The rows for one update."""

    def _walk(self, hidden: Tensor) -> Tensor:
        """The visible states that k steps from these hidden states end in."""
        visible = self.gibbs.draw_visible(hidden)
        for _ in range(self.options.k - 1):
            visible = self.gibbs.draw_visible(self.gibbs.draw_hidden(self._listed(visible)))
        return visible

    def _phases(self, batch: Tensor, drawn: Tensor, hidden: Tensor = None) -> Phases:
        """The batch against equally weighted draws. One product finds the hidden means of both."""
        counts, stack = (len(batch), len(drawn)), self.backend.stack
        if counts not in self._row_weights:
            row_weights = np.repeat([1 / counts[0], -1 / counts[1]], counts)
            self._row_weights[counts] = self.backend.array(row_weights)
        visible = stack([batch, drawn])
        listed = self._listed(visible)
        if hidden is None:
            means = self.gibbs.hidden_means(listed)
        else:
            means = stack([hidden, self.gibbs.hidden_means(self._listed(drawn))])
        return Phases(visible, listed, means, self._row_weights[counts])

    def _listed(self, visible: Tensor) -> Tensor | SetBits:
        layers = self.gibbs.layers
        if len(layers.kinds.gaussian):
            return visible
        return self.backend.listed(visible, len(layers.hidden_bias))

    def restart(self, visible: Tensor) -> None:
        """Start any persistent chains afresh from these rows."""
        if self._hidden is not None:
            picks = np.arange(len(self._hidden)) % len(visible)
            self._hidden = self.gibbs.draw_hidden(visible[picks])

    def _chains(self, batch: Tensor, copies: int = 1) -> Tensor:
        """The persistent hidden states. They start from the first batch."""
        if self._hidden is None:
            usual = max(len(batch), int(np.clip(self.options.batch_size, 10, 100)))
            count = copies * (self.options.chains or usual)
            size = 32.0 * count * sum(self.gibbs.layers.weights.shape)
            require_memory(size, f"running {count:,} chains", Advice("run fewer", chains=...))
            self._hidden = self.backend.bernoulli(
                self.gibbs.hidden_means(batch)[np.arange(count) % len(batch)]
            )
        return self._hidden


class ContrastiveDivergence(NegativePhase):
    """Contrastive divergence (Hinton, 2002): k steps of block Gibbs sampling from the batch."""

    def __call__(self, batch: Tensor) -> Phases:
        hidden = self.gibbs.hidden_means(batch)
        return self._phases(batch, self._walk(self.backend.bernoulli(hidden)), hidden)


class PersistentContrastiveDivergence(NegativePhase):
    """PCD (Tieleman, 2008): the chains go on from where the last update left them."""

    def __call__(self, batch: Tensor) -> Phases:
        phases = self._phases(batch, self._walk(self._chains(batch)))
        self._hidden = self.backend.bernoulli(phases.hidden[len(batch) :])
        return phases


class JumpingChains(PersistentContrastiveDivergence):
    """PCD whose chains now and then try to jump to the neighbourhood of a row of the batch.

    Without that, chains share themselves among modes as the data does however wrong the model's
    own shares are, and the gradient never learns of it.
    """

    _calls = 0

    def __call__(self, batch: Tensor) -> Phases:
        self._calls += 1
        interval = jump_interval(self.gibbs) * math.ceil(_USUAL_BATCH / self.options.batch_size)
        if self.is_long_run and self._calls % interval == 0:
            self._hidden = Jumps(self.gibbs, batch)(self._chains(batch))
        return super().__call__(batch)


class ParallelTempering(NegativePhase):
    """Parallel tempering (Desjardins et al., 2010): persistent chains on a ladder of temperatures.

    Hot chains move freely between modes, and swaps between neighbours hand their states down to
    the chains at the model's own temperature, which are the first rows.
    """

    _rounds = 0

    def __call__(self, batch: Tensor) -> Phases:
        gibbs, levels = self.gibbs, self.options.temperatures
        offsets = gibbs.field_offsets(self._chains(batch, levels), self.base)
        chains = len(offsets) // levels
        betas = self.backend.array(np.linspace(1, 0, levels).repeat(chains)[:, None])
        for _ in range(self.options.k):
            visible, hidden = gibbs.tempered_step(offsets, betas, self.base)
            offsets = gibbs.field_offsets(hidden, self.base)
            # Gaussian units are summed out: hot ones have no common scale with cold ones.
            partner = visible + gibbs.is_gaussian * (offsets / 2 - visible)
            gains = (partner * offsets).sum(1) + hidden @ gibbs.layers.hidden_bias
            order = self._swapped(gains, levels)
            self._hidden, offsets = hidden[order], offsets[order]
        return self._phases(batch, gibbs.draw_visible(self._hidden[:chains]))

    def _swapped(self, gains: Tensor, levels: int) -> Tensor:
        """The new order of the rows. `gains` is how fast each row's log weight grows with β."""
        backend = self.backend
        ladder = backend.numpy(gains).reshape(levels, -1)
        order = np.arange(ladder.size).reshape(ladder.shape)
        self._rounds += 1
        cold = np.arange(self._rounds % 2, levels - 1, 2)
        hot = cold + 1
        log_ratios = (ladder[hot] - ladder[cold]) / (levels - 1)
        swap = -backend.rng.standard_exponential(log_ratios.shape) < log_ratios
        order[cold] += swap * ladder.shape[1]
        order[hot] -= swap * ladder.shape[1]
        return order.ravel()


class Exact(NegativePhase):
    """Every state of the smaller layer, weighted by its probability: the true gradient."""

    def __init__(self, gibbs: BlockGibbs, options: Hyperparameters, base: Tensor) -> None:
        super().__init__(gibbs, options, base)
        smaller = smaller_hidden(gibbs.layers)
        states = hidden_states(smaller)
        require_memory(
            32.0 * min(states.count, 2**99) * sum(gibbs.layers.weights.shape),
            f"enumerating all the states of {len(states.sizes)} units",
            Advice("sample them", method="auto"),
        )
        self._states = self.backend.array(states.all())
        self._are_hidden = smaller is gibbs.layers

    def __call__(self, batch: Tensor) -> Phases:
        gibbs, backend, states = self.gibbs, self.backend, self._states
        if self._are_hidden:
            logs = gibbs.log_weights(states)
            visible = gibbs.visible_means(states)
            hidden = states
        else:
            logs = -gibbs.free_energies(states)
            visible = states
            hidden = gibbs.hidden_means(states)
        row_weights = np.concatenate([np.full(len(batch), 1 / len(batch)), -softmax(logs)])
        row_weights[np.abs(row_weights) < _NEGLIGIBLE] = 0
        visible = backend.stack([batch, visible])
        hidden = [gibbs.hidden_means(batch), hidden]
        return Phases(visible, visible, backend.stack(hidden), backend.array(row_weights))


_METHODS: dict[str, type[NegativePhase]] = {
    "plain_cd": ContrastiveDivergence,
    "cd": ContrastiveDivergence,
    "pcd": PersistentContrastiveDivergence,
    "pt": ParallelTempering,
    "exact": Exact,
}


def negative_phase(gibbs: BlockGibbs, options: Hyperparameters, base: Tensor) -> NegativePhase:
    """The method that the options name, or for "auto" the best that is cheap."""
    if options.method != "auto":
        return _METHODS[options.method](gibbs, options, base)
    is_small = enumeration_work(gibbs.layers) <= _MOST_EXACT_WORK
    return (Exact if is_small else JumpingChains)(gibbs, options, base)
