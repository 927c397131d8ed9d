"""A run of training: its rounds, what ends it early, and the model or the error that results."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from pgm.data.matrix import Data
from pgm.rbm.training.history import Epoch
from pgm.rbm.training.hyperparameters import LONG_RUN, Hyperparameters
from pgm.rbm.training.roles import Checker, Learner, Scorer
from pgm.rbm.training.rounds import Rounds
from pgm.runtime.checks import as_count
from pgm.runtime.errors import Advice, InvalidInput, NotConverged

if TYPE_CHECKING:
    from pgm.rbm.rbm import RBM
    from pgm.rbm.training.misfit import Misfit

_WEIGHTS_CHECKED_AT_ONCE, _ROWS_WORTH_A_CHECK = 2**15, 10**6


class Training:
    """A run of training, which can be taken up again."""

    def __init__(
        self, learner: Learner, scorer: Callable[[Data, bool], Scorer], earlier: Sequence[Epoch]
    ) -> None:
        """`scorer` takes the held-out rows, and whether early stopping depends on their scores."""
        self.learner = learner
        self._new_scorer = scorer
        self._history = list(earlier)
        learner.updates = earlier[-1].updates if earlier else 0

    def run(
        self,
        epochs: int | None,
        valid: Data = None,
        patience: int | None = None,
        callback: Callable[[RBM], object] | None = None,
        check: bool | None = None,
    ) -> RBM:
        """`RBM.fit` describes the arguments. The result is the last model, or the best."""
        if epochs is not None:
            as_count(epochs, "epochs")
        if patience is not None and as_count(patience, "patience") and valid is None:
            raise InvalidInput(
                "patience needs held-out rows to judge by", Advice("give them", valid=...)
            )
        if not (callback is None or callable(callback)):
            raise InvalidInput(f"callback must be a function of the model, not {callback!r}")
        learner, history = self.learner, self._history
        scorer = self._new_scorer(valid, patience is not None)
        rounds = Rounds(learner, scorer, history)
        rounds.patience, rounds.callback = patience, callback
        if check is None:
            check = learner.options.aims_at_peak and _is_worth_checking(learner, epochs)
        checker = scorer if check and not patience and isinstance(scorer, Checker) else None
        try:
            with np.errstate(all="ignore"):
                misfit = (
                    rounds.until_settled(checker) if epochs is None else rounds.one(epochs, checker)
                )
        except KeyboardInterrupt as interrupt:
            vars(interrupt)["model"] = learner.model(history)
            raise
        model = rounds.best or learner.model()
        model._set(epochs=tuple(history))
        if misfit is not None and misfit.is_severe:
            raise _failure(misfit, model, learner.options, epochs)
        return model


def _is_worth_checking(learner: Learner, epochs: int | None) -> bool:
    """A short run is only a start, and checking a large model would take far longer than it did."""
    if epochs is None:
        return True
    is_small = learner.work_per_epoch / learner.count <= _WEIGHTS_CHECKED_AT_ONCE
    is_long = epochs * learner.updates_per_epoch >= LONG_RUN
    return is_long and (is_small or epochs * learner.count >= _ROWS_WORTH_A_CHECK)


def _failure(
    misfit: Misfit, model: RBM, options: Hyperparameters, epochs: int | None
) -> NotConverged:
    ways = []
    if options.method == "pcd":
        ways.append(Advice("let the chains jump between modes", method="auto"))
    if epochs is not None:
        ways.append(Advice("leave the number of epochs open"))
    if options.learning_rate is not None:
        ways.append(Advice("leave the learning rate open"))
    if not ways:
        ways.append(Advice("temper the chains", method="pt"))
    ways.append(Advice("take the model anyway", check=False))
    error = NotConverged(f"training failed: {misfit.reason}", *ways)
    error.model = model
    return error
