"""Epochs of updates, and how many of them to run.

With no number of epochs given, training goes in rounds. Each lowers the rate to zero, so that it
ends in a finished model, and each is twice as long as the last. They end when doubling gains
little. If the model is then unlike the data, it is repaired.

A few rows take thousands of epochs, and scoring each would cost more than training does. So such
rounds score only some of their epochs, unless patience or a callback waits on the scores.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING

from pgm.rbm.training.history import Epoch
from pgm.rbm.training.hyperparameters import LONG_RUN
from pgm.rbm.training.roles import Checker, Learner, Scorer
from pgm.runtime.progress import Progress

if TYPE_CHECKING:
    from pgm.rbm.rbm import RBM
    from pgm.rbm.training.misfit import Misfit

_AVERAGE_EVERY = 7  # updates; nearer ones are too alike to be worth a pass over the weights
_LEAST_GAIN = 0.01  # for a round, as a share of all that the model has gained
_NEGLIGIBLE_GAIN = 0.002
_MOST_UPDATES, _MOST_EPOCHS = 2**15, 2**13  # in a round
_MOST_WORK = 1e12  # the same for `work_per_epoch`: about half a minute's worth
_SCORES_IN_A_ROUND = 32
_REPAIRS, _CORRECTIONS = 3, 3
_REPAIR_RATE, _POLISH_RATE = 0.3, 0.1


class Rounds:
    """The epochs of one call of `Training.run`."""

    patience: int | None = None
    callback: Callable[[RBM], object] | None = None
    best: RBM | None = None
    """With patience, the model that has scored best on the held-out rows."""

    def __init__(self, learner: Learner, scorer: Scorer, history: list[Epoch]) -> None:
        self._learner, self._scorer, self._history = learner, scorer, history
        self._best_score, self._waited = -math.inf, 0
        self._scores_every_epoch = True

    def one(self, epochs: int, checker: Checker | None) -> Misfit | None:
        """A single round of a given length."""
        return self._corrected(checker) if self._round(epochs) and checker else None

    def until_settled(self, checker: Checker | None) -> Misfit | None:
        """Longer and longer rounds, then repairs."""
        learner, before = self._learner, -math.inf
        self._scores_every_epoch = bool(self.patience or self.callback)
        epochs = shortest = math.ceil(LONG_RUN / learner.updates_per_epoch)
        longest = min(
            _MOST_EPOCHS,
            _MOST_UPDATES / learner.updates_per_epoch,
            _MOST_WORK / learner.work_per_epoch,
        )
        while True:
            if not self._round(epochs):
                return None
            gain, epochs = self._scorer.gain(), 2 * epochs
            if gain - before < _LEAST_GAIN * gain + _NEGLIGIBLE_GAIN or epochs > longest:
                break
            before = gain
            if checker:
                checker.recycle()
        return self._repaired(checker, 2 * shortest) if checker else None

    def _repaired(self, checker: Checker, epochs: int) -> Misfit | None:
        """Put right what can be, and return what is still wrong.

        Chains lag behind the model, so its modes may end with the wrong weights. Correcting the
        hidden biases mends that. Another round restores a lost mode, or removes a false one.
        """
        misfit = self._corrected(checker)
        if misfit is not None and self._history[-1].log_likelihood is not None:
            misfit = self._polished(checker, epochs, misfit)
        for _ in range(_REPAIRS):
            if misfit is not None and misfit.is_severe:
                checker.restart(misfit, strengthen_prior=True)
                misfit = self._corrected(checker) if self._round(epochs, _REPAIR_RATE) else None
        return misfit

    def _polished(self, checker: Checker, epochs: int, misfit: Misfit) -> Misfit | None:
        """A round at a low rate, which is undone unless the exact likelihood rises."""
        history, length = self._history, len(self._history)
        before = history[-1]
        saved = self._learner.average.saved()
        checker.restart(misfit, strengthen_prior=False)
        if not self._round(epochs, _POLISH_RATE):
            return None
        left = self._corrected(checker)
        if (history[-1].log_likelihood or 0) >= (before.log_likelihood or 0):
            return left
        self._learner.average.adopt(saved)
        self._learner.updates, history[length:] = before.updates, []
        return misfit

    def _corrected(self, checker: Checker) -> Misfit | None:
        misfit = self._check(checker)
        for _ in range(_CORRECTIONS):
            if misfit is not None:
                checker.correct(misfit)
                misfit = self._check(checker)
        return misfit

    def _check(self, checker: Checker) -> Misfit | None:
        self._history[-1], misfit = checker.check()
        return misfit

    def _round(self, epochs: int, rate_factor: float = 1.0) -> bool:
        """Returns whether it ran to its end."""
        learner, total = self._learner, epochs * self._learner.count
        learner.begin(learner.updates + epochs * learner.updates_per_epoch >= LONG_RUN)
        learner.average.restart()
        options, done = learner.options, 0
        interval = 1 if self._scores_every_epoch else max(epochs // _SCORES_IN_A_ROUND, 1)
        with Progress("Training", total) as progress:
            for epochs_left in reversed(range(epochs)):
                for batch in learner.batches:
                    left = 1 - done / total if options.schedule == "linear" else 1
                    learner.update(batch, rate_factor * left)
                    done += len(batch)
                    due = done == total or learner.updates % _AVERAGE_EVERY == 0
                    if due and done > (1 - options.averaging) * total:
                        learner.average.include()
                    progress.advance(len(batch))
                if epochs_left % interval:
                    self._history.append(Epoch(learner.updates))
                elif self._stops():
                    return False
        return True

    def _stops(self) -> bool:
        """Score the epoch, and say whether patience or the callback ends the run."""
        self._history.append(self._scorer.score())
        score, self._waited = self._history[-1].valid_pseudo_log_likelihood, self._waited + 1
        if self.patience and score is not None and score > self._best_score:
            self.best = self._learner.model()
            self._best_score = score
            self._waited = 0
        if self.callback and self.callback(self._learner.model(self._history)):
            return True
        return self._waited == self.patience
