"""What the training loop asks of a learner, and of what scores its model."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

from pgm.rbm.training.averaging import Average
from pgm.rbm.training.history import Epoch
from pgm.rbm.training.hyperparameters import Hyperparameters

if TYPE_CHECKING:
    from pgm.rbm.rbm import RBM
    from pgm.rbm.training.misfit import Misfit


class Learner(Protocol):
    """The changing state of training: a `Trainer`, or for ratings a `RatingsTrainer`."""

    options: Hyperparameters
    updates: int
    count: int
    """The rows in an epoch."""
    average: Average

    @property
    def batches(self) -> Iterable[Any]:
        """One epoch each time that it is iterated. A batch's length is its number of rows."""

    @property
    def updates_per_epoch(self) -> float:
        """The updates in an epoch, by which the length of a round is chosen."""

    @property
    def work_per_epoch(self) -> float:
        """Roughly the multiplications in an epoch: rows times weights."""

    def begin(self, is_long_run: bool) -> None:
        """Get ready for a round."""

    def update(self, batch: Any, rate_factor: float) -> None:
        """Take one step from a batch, at the fraction `rate_factor` of the learning rate."""

    def model(self, history: Sequence[Epoch] = ()) -> RBM:
        """The model as it stands, averaged if averaging has begun."""


class Scorer(Protocol):
    """What scores a learner's model as it stands."""

    def score(self) -> Epoch:
        """The record of the epoch that has just ended."""

    def gain(self) -> float:
        """By what share the training rows' pseudo-log-likelihood beats independent units'."""


@runtime_checkable
class Checker(Scorer, Protocol):
    """A scorer that can also compare the model with the data, and help to repair it."""

    def check(self) -> tuple[Epoch, Misfit | None]:
        """As `score`, with the expensive scores too, and what is wrong with the model."""

    def recycle(self) -> None:
        """Start afresh any hidden units that only repeat others."""

    def restart(self, misfit: Misfit, strengthen_prior: bool) -> None:
        """Start the learner's chains from the misfit's draws, and if asked strengthen its prior."""

    def correct(self, misfit: Misfit) -> None:
        """Make the misfit's correction."""
