"""Training rows on their way to the layers: shuffled into batches, with unknown values drawn."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator

import numpy as np

from pgm.core.evidence import UNOBSERVED
from pgm.rbm.engine.backend import Tensor
from pgm.rbm.engine.block_gibbs import BlockGibbs, Clamp
from pgm.rbm.training.dataset import Dataset
from pgm.rbm.training.hyperparameters import Hyperparameters
from pgm.runtime.arrays import Array, Ints
from pgm.runtime.errors import Advice
from pgm.runtime.memory import require_memory

_STEPS_OF_A_NEW_CHAIN = 5


def shuffled(count: int, batches: int, rng: np.random.Generator) -> Iterator[Ints]:
    """The numbers of some rows in random order, cut evenly, since a tiny batch would be noisy."""
    order = rng.permutation(count)
    return (order[n * count // batches : (n + 1) * count // batches] for n in range(batches))


class Batches:
    """The batches of one dataset. If it has missing values, each row keeps a chain over its own."""

    def __init__(
        self,
        dataset: Dataset,
        options: Hyperparameters,
        gibbs: BlockGibbs,
        to_layers: Callable[[Array], Tensor],
        mean: Tensor,
    ) -> None:
        """`to_layers` puts rows into the layers' units, in which the data has this `mean`."""
        self._dataset, self._options, self._gibbs = dataset, options, gibbs
        self._to_layers, self._mean = to_layers, mean
        self._has_fractions = dataset.fractional.any()
        shape = dataset.count * dataset.has_missing, len(gibbs.layers.hidden_bias)
        require_memory(math.prod(shape), "a hidden state for each row", Advice("use fewer rows"))
        self._hidden = np.full(shape, UNOBSERVED, np.int8)

    def __iter__(self) -> Iterator[Tensor]:
        """One epoch."""
        rng = self._gibbs.backend.rng
        for first, chunk in self._dataset.numbered_chunks(rng):
            if count := len(chunk.values):
                for picks in shuffled(count, math.ceil(count / self._options.batch_size), rng):
                    rows = self._dataset.layer.expanded(chunk.take(picks))
                    if len(self._hidden):
                        yield self._as_bits(self._completed(rows, first + picks))
                    else:
                        yield self._as_bits(self._to_layers(rows))

    def _as_bits(self, rows: Tensor) -> Tensor:
        """A binary unit's value between 0 and 1 is a probability, and is drawn afresh each time.

        Taken as it is, it would vary less than any binary unit can, and the weights would shrink
        to nothing in the attempt to match it.
        """
        if not self._has_fractions:
            return rows
        bits = self._gibbs.backend.bernoulli(rows)
        gaussian = self._gibbs.layers.kinds.gaussian
        bits[:, gaussian] = rows[:, gaussian]
        return bits

    def _completed(self, rows: Array, numbers: Ints) -> Tensor:
        """The rows with missing values drawn by their own chains, in which the rest is clamped.

        These take k steps, as the negative phase does. If they took more, they would answer a
        change in the model before it did, and push the change further.
        """
        gibbs, backend, states = self._gibbs, self._gibbs.backend, self._hidden[numbers]
        clamp = self._clamp(rows)
        if states.min() == UNOBSERVED:
            hidden = gibbs.draw_hidden(clamp.applied(self._mean))
        else:
            hidden = backend.array(states)
        for _ in range(self._options.k):
            visible = gibbs.draw_visible(hidden, clamp)
            hidden = gibbs.draw_hidden(visible)
        self._hidden[numbers] = backend.numpy(hidden)
        return visible

    def drawn_afresh(self, rows: Array) -> Array:
        """Any rows in the layers' units, with missing values drawn by new chains."""
        clamp = self._clamp(rows)
        drawn = self._gibbs.run(clamp.applied(self._mean), _STEPS_OF_A_NEW_CHAIN, clamp)
        return self._gibbs.backend.numpy(drawn)

    def _clamp(self, rows: Array) -> Clamp:
        missing = np.isnan(rows)
        free = self._gibbs.backend.array(missing)
        return Clamp(self._to_layers(np.where(missing, 0, rows)) * (1 - free), free)
