"""The record of how training went, with a row for each epoch."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from pgm.core.names import listed
from pgm.runtime.errors import InvalidInput

if TYPE_CHECKING:
    import pandas as pd


class Epoch(NamedTuple):
    """One row of `RBM.history`."""

    updates: int
    reconstruction_error: float
    pseudo_log_likelihood: float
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
    """A row for each epoch, from 1. An optional score has a column if some epoch has it."""
    import pandas as pd

    index = pd.RangeIndex(1, len(epochs) + 1, name="epoch")
    frame = pd.DataFrame(epochs, index, Epoch._fields)
    optional = list(Epoch._field_defaults)
    frame[optional] = frame[optional].astype(float)
    return frame.drop(columns=[name for name in optional if frame[name].isna().all()])
