"""The value that a label stands for, whatever its type, width or spelling.

A table changes its labels on the way through a file or another library: 1 becomes 1.0, True becomes
"TRUE", and a date gains a time of midnight. Labels with equal values name the same state.
"""

from __future__ import annotations

import math
import re
from collections.abc import Hashable
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from numbers import Number, Real
from typing import Any, NamedTuple

import numpy as np

from pgm.core.names import plain_text

BOOLEANS = {"false": False, "true": True}

_NUMBER = r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?"
_WHOLE = r"([-+]?\d{1,40})(?:\.0*)?"
_INTERVAL = r"([\[(]) ?([^,]+?) ?, ?([^,]+?) ?([\])])"
_DURATION = r"(?:(-?\d{1,8}) days?,?)(?: \+?(\d\d?):(\d\d):(\d\d(?:\.\d+)?))?"
_LARGEST_FRACTION_IN_FLOAT32 = 2**23


class Range(NamedTuple):
    """The value of an interval such as (0, 18]."""

    low: Any
    high: Any
    brackets: str


class Spelling(str):
    """A state that is the text of a date, an interval or the like, and remembers the original."""

    original: object

    @classmethod
    def of(cls, label: object) -> Spelling:
        """The label as a CSV file would have it."""
        spelling = cls(text_of(label))
        spelling.original = label
        return spelling


def as_state(label: Any) -> Any:
    """The label as text, a number or a boolean. What cannot be a state comes back as it is."""
    if type(label) in (str, int, float, bool):
        return label
    if isinstance(label, np.datetime64 | np.timedelta64):
        label = _in_microseconds(label)
    if isinstance(label, date | time | timedelta) or type(label).__name__ in ("Interval", "Period"):
        return Spelling.of(label) if label == label else label
    if isinstance(label, np.floating):
        return float(str(label))  # The float32 that prints as 0.1 means 0.1.
    if isinstance(label, np.str_ | np.integer | np.bool_):
        return label.item()
    if isinstance(label, Number) and not isinstance(label, int | complex):
        return float(label)  # type: ignore[arg-type]
    return label


def text_of(label: object) -> str:
    """A label's text. A date has no time of midnight."""
    text = str(label)
    if isinstance(label, timedelta) and "day" not in text:
        return f"0 days {text}"  # Not to be taken for a time of day.
    return text.removesuffix(" 00:00:00") if isinstance(label, datetime) else text


def number_of(label: object) -> float | None:
    """The number that a label is or spells, if any."""
    if isinstance(label, Real):
        return float(label)
    text = plain_text(label)
    return float(text) if not text[:1].isalpha() and re.fullmatch(_NUMBER, text) else None


def is_code(label: object) -> bool:
    """Whether this is text such as "007", whose leading zeros a number would lose."""
    text = label.strip() if isinstance(label, str) else ""
    return len(text) > 1 and text[0] == "0" and text.isdecimal()


def value_of(label: object) -> Hashable | None:
    """The number, boolean, date, time, duration or `Range` that a label is or spells, if any."""
    if type(label) is int:
        return label
    return _value_of_text(str(as_state(label)))


@lru_cache(maxsize=1024)
def _value_of_text(label: str) -> Hashable | None:
    text = plain_text(label)
    if text in BOOLEANS:
        return BOOLEANS[text]
    if text[:1].isalpha():
        return math.inf if text in ("inf", "infinity") else None
    if whole := re.fullmatch(_WHOLE, text):
        return int(whole[1])
    if re.fullmatch(_NUMBER + "|[-+]?inf(inity)?", text):
        return _without_rounding_error(float(text))
    if bounds := re.fullmatch(_INTERVAL, text):
        low, high = value_of(bounds[2]), value_of(bounds[3])
        return None if low is None or high is None else Range(low, high, bounds[1] + bounds[4])
    if duration := re.fullmatch(_DURATION, text):
        days, hours, minutes, seconds = map(float, duration.groups("0"))
        return timedelta(days, seconds, minutes=minutes, hours=hours)
    return _date_or_time(text.upper())


def in_float32(value: object) -> float | None:
    """The value of a fraction that has been through a column of float32."""
    if isinstance(value, float) and abs(value) < _LARGEST_FRACTION_IN_FLOAT32:
        narrow = float(str(np.float32(value)))
        return None if narrow.is_integer() else narrow
    return None


def _without_rounding_error(number: float) -> float:
    """0.3 for 0.1 + 0.2, and 0.1 for the 0.10000000149011612 of a widened float32."""
    if number.is_integer():
        return number
    if (narrow := in_float32(number)) is not None and float(np.float32(narrow)) == number:
        return narrow
    return float(f"{number:.15g}")


def _date_or_time(text: str) -> datetime | time | None:
    """Only ISO 8601 is read, since 01/02/2024 is a different day in different countries."""
    try:
        if re.match(r"\d{4}-\d\d-\d\d", text):
            return datetime.fromisoformat(text)
        return time.fromisoformat(text) if re.match(r"\d\d:\d\d", text) else None
    except ValueError:
        return None


def _in_microseconds(label: Any) -> Any:
    """NumPy gives a date or duration of Python's own for this unit, and an int for finer ones."""
    return label.astype(f"{label.dtype.kind}8[us]").item()
