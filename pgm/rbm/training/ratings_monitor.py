"""How training on ratings goes, judged on a fixed sample of the rows."""

from __future__ import annotations

from typing import Any

import numpy as np

from pgm.data.matrix import Data
from pgm.data.ratings import read_ratings
from pgm.rbm.engine.kinds import sigmoid, softmax
from pgm.rbm.engine.ratings import Tables, conditional_logs, hidden_fields, owners
from pgm.rbm.training.history import Epoch
from pgm.rbm.training.ratings import RatingsTrainer
from pgm.runtime.arrays import Ints
from pgm.runtime.rng import generator

_FEW_RATINGS, _MANY_RATINGS = 1000, 20_000


class RatingsMonitor:
    """A `Scorer` of a `RatingsTrainer`. No one distribution covers all rows, so it has no check."""

    def __init__(self, trainer: RatingsTrainer, valid: Data, decides: bool, seed: int) -> None:
        """`decides` says that early stopping depends on the scores, which then take more rows."""
        self._trainer = trainer
        self._rng = generator(seed, 1)
        rows = trainer.rows
        self._few, self._many = (rows[self._sample(rows, n)] for n in (_FEW_RATINGS, _MANY_RATINGS))
        self._valid = self._context = None
        if valid is not None:
            held = read_ratings(valid, trainer.names).coded(trainer.scale)
            picks = self._sample(held, _MANY_RATINGS if decides else _FEW_RATINGS)
            self._valid = held[picks]
            self._context = rows[picks] if _are_same_users(rows, held) else None

    def _sample(self, rows: Any, ratings: int) -> Ints:
        """Random rows, with about so many ratings in all."""
        order = self._rng.permutation(rows.shape[0])
        return order[: np.searchsorted(np.diff(rows.indptr)[order].cumsum(), ratings) + 1]

    def score(self) -> Epoch:
        """See `Scorer`."""
        tables, rows = self._trainer.parameters(), self._few
        hidden = sigmoid(hidden_fields(tables, rows))[owners(rows), :, None]
        misses = softmax(
            (tables.weights[rows.indices] @ hidden)[:, :, 0] + tables.visible_bias[rows.indices]
        )
        misses[np.arange(rows.nnz), rows.data] -= 1
        error = float(np.square(misses).sum() / rows.shape[0])
        epoch = Epoch(self._trainer.updates, error, _pseudo(tables, rows))
        if self._valid is None:
            return epoch
        return epoch._replace(
            valid_pseudo_log_likelihood=_pseudo(tables, self._valid, self._context)
        )

    def gain(self) -> float:
        """See `Scorer`."""
        rows = self._many
        theirs = np.log(self._trainer.shares[rows.indices, rows.data]).sum() / rows.shape[0]
        return float((_pseudo(self._trainer.parameters(), rows) - theirs) / max(-theirs, 1e-9))


def _are_same_users(rows: Any, held: Any) -> bool:
    """Ratings held out from the same users have the same shape, and no cell in common."""
    if rows.shape != held.shape:
        return False
    ours, theirs = (owners(cells) * cells.shape[1] + cells.indices for cells in (rows, held))
    return not np.isin(theirs, ours).any()


def _pseudo(tables: Tables, rows: Any, context: Any = None) -> float:
    return float(conditional_logs(tables, rows, context).sum() / rows.shape[0])
