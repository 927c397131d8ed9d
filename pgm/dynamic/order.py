"""What a table's other columns, and its index, say about the order of its rows.

Rows are taken for steps, one after another. A table that holds several machines, or is shuffled,
or skips a week, would give wrong answers that look right. So where it has an id or a time that
shows this, it is refused.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pgm.core.names import listed
from pgm.dynamic.times import (
    counts_steps,
    dates_in,
    is_long,
    is_periodic_name,
    is_time_name,
    numbers_in,
    spells_dates,
)
from pgm.runtime.arrays import Array, Ints
from pgm.runtime.errors import Advice, InvalidInput

UNNAMED_INDEX = "the index"

_DAY = np.timedelta64(1, "D")
_WORKING_DAYS = 5
_NAME_THE_SEQUENCES = Advice("name the column that tells the sequences apart", by=...)


def require_one_sequence(others: Mapping[str, Any]) -> None:
    """Refuse a table if one of these columns, which are no variables, looks like an id."""
    suspects = [
        name
        for name, cells in others.items()
        if name != UNNAMED_INDEX and not dates_in(cells[:1]) and _is_like_an_id(name, cells)
    ]
    if suspects:
        raise InvalidInput(
            f"the rows fall into groups by {listed(suspects)}, so the table may hold several "
            "sequences",
            Advice("tell them apart", by=suspects[0] if len(suspects) == 1 else ...),
            Advice("take all the rows for one sequence", ignore=suspects),
        )


def _is_like_an_id(name: str, cells: Any) -> bool:
    """Whether each value has one run of rows, or the values take turns."""
    try:
        numbers, labels = pd.factorize(cells)
    except TypeError:  # Its cells are lists, say.
        return False
    count = len(labels)
    if not 2 <= count <= len(numbers) / 2 or numbers.min() < 0:
        return False
    take_turns = not is_periodic_name(name) and (numbers[count:] == numbers[:-count]).all()
    return bool(take_turns or (np.diff(numbers) >= 0).all())


class _Steps(NamedTuple):
    """A column's times before and after each step within a sequence, where it has both."""

    name: str
    before: Array
    after: Array
    may_skip: bool

    @property
    def gaps(self) -> Array:
        """How long each step is."""
        gaps: Array = self.after - self.before
        return gaps if gaps.dtype.kind == "m" else gaps.round(9)

    def from_to(self, is_odd: Array) -> str:
        """The first of some steps, in words."""
        step = is_odd.argmax()
        return f"from {_text(self.before[step])} to {_text(self.after[step])}"


def require_even_steps(
    others: Mapping[str, Any], ignored: Collection[str], order: Ints | slice, starts: Ints
) -> None:
    """Refuse a table if it tells the time, and no column that does agrees with the rows' order.

    Args:
        others: The columns that may be the time.
        ignored: Those whose times may skip steps, though they may not run backwards.
        order: The rows, sequence by sequence.
        starts: Where each sequence starts in that order, then the total.
    """
    for columns in _times_by_trust(others, ignored, order, starts) if others else ():
        # A column that never moves is no time, such as the day on which each machine was made.
        faults = [_backwards(steps) or _uneven(steps) for steps in columns if steps.gaps.any()]
        if None in faults:
            return
        for fault in filter(None, faults):
            raise fault


def _times_by_trust(
    others: Mapping[str, Any], ignored: Collection[str], order: Ints | slice, starts: Ints
) -> Iterator[list[_Steps]]:
    """Dates; then numbers that are named like a time; then any that rise or count the steps."""
    yield [
        _steps_of(name, dates[order], starts, name in ignored)
        for name, cells in others.items()
        for dates in dates_in(cells)
    ]
    # The numbers of an unnamed index are only where the rows once were.
    numbers = {
        name: found[order]
        for name, cells in others.items()
        if name != UNNAMED_INDEX and (found := numbers_in(cells)) is not None
    }
    yield [
        _steps_of(name, own, starts, name in ignored or spells_dates(own))
        for name, own in numbers.items()
        if is_time_name(name)
    ]
    if is_long(starts):
        columns = [_steps_of(name, own, starts, may_skip=True) for name, own in numbers.items()]
        yield [s for s in columns if _rises(s) or counts_steps(numbers[s.name], starts)]


def _steps_of(name: str, times: Array, starts: Ints, may_skip: bool) -> _Steps:
    before, after = times[:-1], times[1:]
    is_step = np.isfinite(before) & np.isfinite(after)
    is_step[starts[1:-1] - 1] = False
    if times.dtype.kind == "f" and is_periodic_name(name) and is_step.any():
        is_step &= after > min(before[is_step].min(), after[is_step].min())
    return _Steps(name, before[is_step], after[is_step], may_skip)


def _rises(steps: _Steps) -> bool:
    rising = np.count_nonzero(steps.after > steps.before)
    return bool(2 * rising > len(steps.after) and (steps.after >= steps.before).all())


def _backwards(steps: _Steps) -> InvalidInput | None:
    if not (is_odd := steps.after < steps.before).any():
        return None
    return InvalidInput(
        f"{steps.name} goes back {steps.from_to(is_odd)}, but rows are steps, earliest first",
        Advice("sort the rows"),
        _NAME_THE_SEQUENCES,
        Advice(f"drop {steps.name}, if it is not their time"),
    )


def _uneven(steps: _Steps) -> InvalidInput | None:
    """Irregular events have no usual gap, and working days skip no step."""
    name, gaps = steps.name, steps.gaps
    if steps.may_skip or gaps.min() == gaps.max():
        return None
    lengths, counts = np.unique(gaps, return_counts=True)
    usual = lengths[counts.argmax()]
    if counts.max() < max(len(gaps) / 2, 2):
        return None
    anyway = (
        Advice("drop the dates, to take each row for the next step")
        if name == UNNAMED_INDEX
        else Advice("take each row for the next step", ignore=name)
    )
    if (is_odd := steps.after == steps.before).any():
        time = _text(steps.before[is_odd.argmax()])
        return InvalidInput(
            f"{name} has {time} twice in a sequence, but each row is a step of its own",
            _NAME_THE_SEQUENCES,
            anyway,
        )
    is_daily = gaps.dtype.kind == "m" and usual == _DAY
    if is_daily and pd.DatetimeIndex(steps.before).dayofweek.nunique() <= _WORKING_DAYS:
        return None
    if (is_odd := 2 * gaps > 3 * usual).any():  # Months differ in length.
        return InvalidInput(
            f"{name} jumps {steps.from_to(is_odd)}, but rows are evenly spaced steps",
            Advice("add a row of empty cells for each step that was not recorded"),
            anyway,
        )
    return None


def _text(time: np.datetime64 | float) -> str:
    if isinstance(time, np.datetime64):
        return str(pd.Timestamp(time)).removesuffix(" 00:00:00")
    return f"{time:.15g}"
