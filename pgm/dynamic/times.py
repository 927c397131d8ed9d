"""The columns of a table that may tell the time: dates, and plain numbers such as years."""

from __future__ import annotations

import re
from typing import Any

import numpy as np
import pandas as pd

from pgm.runtime.arrays import Array, Floats, Ints

_YEAR_FIRST = re.compile(r"\d{4}(-\d\d$|[-/]\d\d?[-/]\d)")
_YEAR_LAST = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4})")
_NUMBER = re.compile(r"\s*[-+]?\.?\d")
_UNIT = re.compile(r"[(\[].*")

_PERIODIC_NAMES = {"quarter", "month", "week", "day", "hour", "minute", "second"}
_TIME_NAMES = {"t", "time", "timestamp", "date", "year", "step", "period", "cycle", "visit", "wave"}
_EVEN_SHARE = 0.75
_FEWEST_STEPS = 10


def dates_in(cells: Any) -> list[Array]:
    """The column as dates: in no way, in one, or in two if either day or month could come first."""
    if isinstance(cells.dtype, pd.PeriodDtype):
        cells = cells.to_timestamp()
    if cells.dtype.kind == "M":
        dates = pd.DatetimeIndex(cells)
        # Days go by the calendar, and times by a clock without daylight saving.
        dates = dates if dates.tz is None or dates.is_normalized else dates.tz_convert("UTC")
        return [np.asarray(dates.tz_localize(None))]
    first = _first_text(cells)
    if not (_YEAR_FIRST.match(first) or _YEAR_LAST.match(first)):
        return []
    picks, labels = pd.factorize(cells)
    spellings = [list(map(str, labels))]
    if _YEAR_LAST.match(first):
        orders = r"\3-\2-\1", r"\3-\1-\2"
        spellings = [[_YEAR_LAST.sub(order, text) for text in spellings[0]] for order in orders]
    readings = [pd.to_datetime(s, format="ISO8601", errors="coerce", utc=True) for s in spellings]
    fewest_faults = min(dates.isna().sum() for dates in readings)
    return [
        np.append(dates.tz_localize(None), np.datetime64("NaT"))[picks]
        for dates in readings
        if dates.isna().sum() == fewest_faults
    ]


def numbers_in(cells: Any) -> Floats | None:
    """The column as numbers, with NaN for other cells. A duration is in seconds."""
    if cells.dtype.kind == "m":
        return np.asarray(pd.TimedeltaIndex(cells).total_seconds())
    if cells.dtype.kind in "iuf":
        return np.asarray(cells.to_numpy(np.float64, na_value=np.nan))
    if not _NUMBER.match(_first_text(cells)):
        return None
    picks, labels = pd.factorize(cells)
    numbers = pd.to_numeric(list(map(str, labels)), errors="coerce")
    return np.asarray(np.append(numbers, np.nan)[picks])


def _first_text(cells: Any) -> str:
    return str(cells[pd.isna(cells).argmin()]) if cells.dtype.kind == "O" else ""


def is_time_name(name: str) -> bool:
    """Whether this is a usual heading for the time, such as "Year" or "time (s)"."""
    return _heading(name) in _TIME_NAMES or is_periodic_name(name)


def is_periodic_name(name: str) -> bool:
    """Whether a time of this name may start again, as the month does each year."""
    return _heading(name) in _PERIODIC_NAMES


def _heading(name: str) -> str:
    return _UNIT.sub("", name).strip().lower()


def spells_dates(numbers: Floats) -> bool:
    """Whether the numbers may be such as 202412 or 20241231, which jump where a year ends."""
    return any(((1800 * unit < numbers) & (numbers < 2200 * unit)).all() for unit in (100, 10_000))


def is_long(starts: Ints) -> bool:
    """Whether sequences have too many steps for measurements to pass for a time by luck."""
    return bool(starts[-1] - (len(starts) - 1) >= _FEWEST_STEPS)


def counts_steps(numbers: Floats, starts: Ints) -> bool:
    """Whether the values are evenly spaced, and no sequence has one twice. Measurements are not."""
    if not is_long(starts):
        return False
    values, places = np.unique(numbers, return_inverse=True)
    if len(values) < 2 or not np.isfinite(values).all():
        return False
    spacing = np.diff(values)
    if np.isclose(spacing, np.median(spacing), 1e-3, 0).mean() < _EVEN_SHARE:
        return False
    sequences = np.arange(len(starts) - 1).repeat(np.diff(starts))
    return bool(pd.Index(sequences * len(values) + places).is_unique)
