"""The record of how training went, epoch by epoch."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from pgm.core.names import listed
from pgm.runtime.errors import InvalidInput

if TYPE_CHECKING:
    import pandas as pd


class Epoch(NamedTuple):
    """One row of `RBM.history`. An epoch that was not scored has only its `updates`."""

    updates: int
    reconstruction_error: float | None = None
    pseudo_log_likelihood: float | None = None
    valid_pseudo_log_likelihood: float | None = None
    free_energy_gap: float | None = None
    log_likelihood: float | None = None
    valid_log_likelihood: float | None = None


def as_epochs(rows: Iterable[Sequence[Any]]) -> tuple[Epoch, ...]:
    """Records of epochs, which may have come back from a file as lists."""
    try:
        return tuple(row if isinstance(row, Epoch) else Epoch(*row) for row in rows)
    except TypeError:
        raise InvalidInput(f"each epoch must be a row of {listed(Epoch._fields)}") from None


def history_frame(epochs: Sequence[Epoch]) -> pd.DataFrame:
    """A row for each scored epoch, counted from 1. A score that none has gets no column."""
    import pandas as pd

    index = pd.RangeIndex(1, len(epochs) + 1, name="epoch")
    scores = list(Epoch._field_defaults)
    frame = pd.DataFrame(epochs, index, Epoch._fields).astype(dict.fromkeys(scores, float))
    unused = [name for name in scores if len(frame) and frame[name].isna().all()]
    return frame.dropna(subset=scores, how="all").drop(columns=unused)
