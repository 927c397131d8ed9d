"""From the arguments of `RBM.fit` to a run of training."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING

from pgm.core.names import check_choice
from pgm.data.matrix import Data
from pgm.rbm.rbm import RBM
from pgm.rbm.training.dataset import as_dataset
from pgm.rbm.training.declaration import Declaration
from pgm.rbm.training.hyperparameters import Hyperparameters
from pgm.rbm.training.loop import Training
from pgm.rbm.training.monitor import Monitor
from pgm.rbm.training.update import Trainer
from pgm.runtime.checks import as_count
from pgm.runtime.errors import Advice, InvalidInput
from pgm.runtime.rng import settle_seed

if TYPE_CHECKING:
    from pgm.data.encoding import States


def new_training(
    data: Data,
    hidden: int | None,
    visible_units: str | Mapping[str, str] | None,
    states: States,
    missing: str | None,
    start: RBM | None,
    options: Hyperparameters,
    seed: int | None,
) -> Training:
    """The run, once the options that describe the model are seen to agree."""
    declaration = Declaration(visible_units, states)
    seed = settle_seed(seed)
    if missing is not None:
        check_choice(missing, "way with missing values", ["unobserved", "unstored"])
    if start is not None:
        _require_agreement(start, hidden, declaration, missing)
        missing = start.missing
    elif hidden is None:
        raise InvalidInput(
            "the size of the model is not given",
            Advice("say how many hidden units to learn", hidden=20),
            Advice("go on from a model", start=...),
        )
    first = start or as_count(hidden, "hidden")
    earlier = start.epochs if start else ()
    if missing == "unstored":
        from pgm.rbm.training.ratings import RatingsTrainer
        from pgm.rbm.training.ratings_monitor import RatingsMonitor

        rater = RatingsTrainer(data, declaration, first, options, seed)
        return Training(rater, partial(RatingsMonitor, rater, seed=seed), earlier)
    trainer = Trainer(
        as_dataset(data, start._visible if start else declaration), first, options, seed
    )
    return Training(trainer, partial(Monitor, trainer, seed=seed), earlier)


def _require_agreement(
    start: RBM, hidden: int | None, declaration: Declaration, missing: str | None
) -> None:
    if not isinstance(start, RBM):
        raise InvalidInput(f"start must be an RBM, not {type(start).__name__}")
    agree = hidden in (None, len(start.hidden_names)) and missing in (None, start.missing)
    if not (agree and declaration.describes(start._visible)):
        kind = start.visible_units if isinstance(start.visible_units, str) else "mixed"
        raise InvalidInput(
            f"start has {len(start.hidden_names):,} hidden units and {kind} visible units, with "
            f"missing={start.missing!r}",
            Advice("leave the number and the kind of units to it"),
        )
