"""How training goes, judged on fixed samples of the rows."""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

import numpy as np

from pgm.data.matrix import Data, Matrix
from pgm.rbm.engine.conditionals import conditional_logs
from pgm.rbm.engine.enumeration import enumeration_work, log_partition
from pgm.rbm.engine.layers import Layers, free_energy, hidden_means, visible_means
from pgm.rbm.training.dataset import Dataset, as_dataset
from pgm.rbm.training.history import Epoch
from pgm.rbm.training.misfit import MOST_EXACT_WORK, Misfit, find_misfit
from pgm.rbm.training.update import Trainer
from pgm.runtime.arrays import Floats, Ints
from pgm.runtime.rng import generator

_FREE_WEIGHTS = 2**16  # Scoring a row on this many costs no more than the calls around it.
_FREE_TERMS = 2**16  # The same for log Z.
_MOST_ROWS, _MOST_CELLS = 4096, 2**20  # of the larger sample
_ROWS_FOR_GAIN, _WEIGHTS_FOR_GAIN = 1024, 2**17


class _Samples(NamedTuple):
    training: Floats
    held_out: Floats | None


class Monitor:
    """A `Checker` of a `Trainer`. The rows and units that it samples grow with the data."""

    def __init__(self, trainer: Trainer, valid: Data, decides: bool, seed: int) -> None:
        """`decides` says that early stopping depends on the scores, which then take more rows."""
        self._trainer = trainer
        self._rng = generator(seed, 1)
        dataset = trainer.dataset
        self._held_out = None if valid is None else as_dataset(valid, dataset.layer)
        visible, self._hidden = trainer.gibbs.layers.weights.shape
        affordable = max(dataset.count // 512, _FREE_WEIGHTS // (visible * self._hidden))
        self._few = int(np.clip(affordable, 16, 256))
        self._valid_few = max(self._few, 128) if decides else self._few
        some = self._few if valid is None else max(8 * self._few, self._valid_few)
        self._some = self._samples(some)
        if dataset.layer.gaussian:  # Each Gaussian unit takes an integral for every row.
            self._units = self._spread(64 if decides else 4)
        else:
            self._units = self._spread(max(dataset.count // 64, _FREE_WEIGHTS // self._hidden, 16))
        self._terms = enumeration_work(trainer.gibbs.layers)

    @cached_property
    def _many(self) -> _Samples:
        """Larger samples, for likelihoods and the check."""
        return self._samples(min(_MOST_ROWS, _MOST_CELLS // len(self._trainer.independent) + 64))

    def _samples(self, size: int) -> _Samples:
        held_out = None if self._held_out is None else self._sample(self._held_out, size)
        return _Samples(self._sample(self._trainer.dataset, size), held_out)

    def _sample(self, dataset: Dataset, size: int) -> Floats:
        """Some of the rows. A binary cell between 0 and 1 is a probability, and is drawn once."""
        rows = dataset.sample(size, self._rng)
        grey = rows[:, dataset.fractional]
        drawn = self._rng.random(grey.shape) < grey
        rows[:, dataset.fractional] = np.where(np.isnan(grey), np.nan, drawn)
        return rows

    def _spread(self, most: int) -> Ints:
        """The first columns of some evenly spaced units."""
        firsts = self._trainer.dataset.layer.starts[:-1]
        count = min(most, len(firsts))
        return firsts[((np.arange(count) + 0.5) * len(firsts) / count).astype(np.int64)]

    def score(self) -> Epoch:
        """See `Scorer`."""
        trainer, few, (sample, valid) = self._trainer, self._few, self._some
        layers, scale = trainer.parameters()
        rows = trainer.filled(sample, scale)
        misses = (rows[:few] - visible_means(layers, hidden_means(layers, rows[:few]))) * scale
        error = float(np.square(misses[~np.isnan(sample[:few])]).sum() / len(misses))
        pseudo = self._pseudo(layers, scale, sample, rows[:few], self._units)
        epoch = Epoch(trainer.updates, error, pseudo)
        if valid is not None:
            held = trainer.filled(valid, scale)
            gap = float(free_energy(layers, held).mean() - free_energy(layers, rows).mean())
            pseudo = self._pseudo(layers, scale, valid, held[: self._valid_few], self._units)
            epoch = epoch._replace(valid_pseudo_log_likelihood=pseudo, free_energy_gap=gap)
        if self._terms <= max(_FREE_TERMS, trainer.work_per_epoch / 4):
            return self._with_likelihoods(epoch, layers, scale)
        return epoch

    def gain(self) -> float:
        """See `Scorer`."""
        layer = self._trainer.dataset.layer
        layers, scale = self._trainer.parameters()
        units = self._spread(16 if layer.gaussian else max(_WEIGHTS_FOR_GAIN // self._hidden, 16))
        sample = self._many.training[: _ROWS_FOR_GAIN // (4 if layer.gaussian else 1)]
        ours, theirs = (
            self._pseudo(model, own, sample, self._trainer.filled(sample, own), units)
            for model, own in [(layers, scale), (self._independent, self._trainer.scaling.sd)]
        )
        return (ours - theirs) / max(abs(theirs + np.log(self._trainer.scaling.sd).sum()), 1e-9)

    def check(self) -> tuple[Epoch, Misfit | None]:
        """See `Checker`."""
        epoch = self.score()
        layers, scale = self._trainer.parameters()
        if epoch.log_likelihood is None and self._terms <= MOST_EXACT_WORK:
            epoch = self._with_likelihoods(epoch, layers, scale)
        sample, independent = self._many.training, self._independent
        baseline = self._likelihood(
            independent, self._trainer.scaling.sd, sample, log_partition(independent)
        )
        rows = self._trainer.filled(sample, scale)
        return epoch, find_misfit(self._trainer, rows, epoch.log_likelihood, baseline, self._rng)

    def recycle(self) -> None:
        """See `Checker`."""
        self._trainer.recycle(self._many.training)

    def restart(self, misfit: Misfit, strengthen_prior: bool) -> None:
        """See `Checker`."""
        if strengthen_prior:
            self._trainer.rates.strengthen_prior()
        self._trainer.phases.restart(self._trainer.backend.array(misfit.draws))

    def correct(self, misfit: Misfit) -> None:
        """See `Checker`."""
        trainer = self._trainer
        trainer.average.adopt()
        trainer.gibbs.layers.hidden_bias[:] += trainer.backend.array(misfit.correction)

    @cached_property
    def _independent(self) -> Layers:
        biases, kinds = self._trainer.independent, self._trainer.dataset.layer.kinds
        return Layers(np.zeros((len(biases), 1)), biases, np.zeros(1), kinds)

    def _pseudo(
        self, layers: Layers, scale: Floats, sample: Floats, rows: Floats, units: Ints
    ) -> float:
        """`rows` are the first few of the sample, filled in."""
        logs = conditional_logs(layers, rows, units) - np.log(scale[units])
        known = ~np.isnan(sample[: len(rows), units])
        share = len(units) / len(self._trainer.dataset.layer.names)
        return float(logs[known].sum() / len(rows) / share)

    def _with_likelihoods(self, epoch: Epoch, layers: Layers, scale: Floats) -> Epoch:
        """Summing out missing values is not cheap, so with any there is no figure."""
        if self._trainer.dataset.has_missing:
            return epoch
        log_total = log_partition(layers)
        epoch = epoch._replace(
            log_likelihood=self._likelihood(layers, scale, self._many.training, log_total)
        )
        if (valid := self._many.held_out) is None or np.isnan(valid).any():
            return epoch
        held_out = self._likelihood(layers, scale, valid, log_total)
        return epoch._replace(valid_log_likelihood=held_out)

    def _likelihood(self, layers: Layers, scale: Floats, sample: Floats, log_total: float) -> float:
        blocks = (self._trainer.filled(sample[block], scale) for block in Matrix(sample).blocks())
        energy = sum(free_energy(layers, rows).sum() for rows in blocks) / len(sample)
        return float(-energy - log_total - np.log(scale).sum())
