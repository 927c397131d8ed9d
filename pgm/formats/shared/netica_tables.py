"""The tables of a Netica node: probabilities, or the state that its parents determine.

In either, `@imposs` says that the parents' states cannot occur, and `@undef` or `*` that nobody has
filled the row in. Netica checks the first, and takes equal probabilities for the second.
"""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise

import numpy as np

from pgm.core.variable import Variable
from pgm.formats.shared.network_builder import Family
from pgm.formats.shared.numbers import (
    as_numbers,
    deterministic_table,
    probabilities_of,
    shaped,
    words_in,
)
from pgm.runtime.arrays import Floats
from pgm.runtime.errors import InvalidInput

_INNERMOST = re.compile(r"\(([^()]*+)\)")
_IMPOSSIBLE = "@imposs"
_UNFILLED = frozenset(["@undef", "*"])


def has_unfilled_rows(text: str) -> bool:
    """Whether a table has entries that nobody has filled in."""
    return any(mark in text for mark in _UNFILLED)


def probability_table(text: str, family: Family) -> Floats:
    """A row may leave out its last probability, or be one state, as # and its position."""
    child = family[-1]
    cells = math.prod(map(len, family))
    if not any(sign in text for sign in "@*#"):
        numbers = probabilities_of(text, child)
        if len(numbers) >= cells:
            return shaped(np.array(numbers), family)
    numbers = []
    for group in map(words_in, _INNERMOST.findall(text)):
        for start in range(0, len(group), len(child)):
            numbers += _row(group[start : start + len(child)], child, len(group) < len(child))
    return shaped(np.array(numbers), family)


def _row(words: list[str], child: Variable, may_be_short: bool) -> list[float]:
    if set(words) == {_IMPOSSIBLE}:
        return [math.nan] * len(child)
    if set(words) <= _UNFILLED:
        return [1 / len(child)] * len(child)
    if len(words) == 1 and words[0].startswith("#"):
        return [float(words[0] == f"#{position}") for position in range(len(child))]
    words = ["0" if word == _IMPOSSIBLE else word for word in words]
    row = as_numbers(words, f"the probabilities of {child.name}")
    if may_be_short and len(row) == len(child) - 1:
        row.append(max(0.0, round(1 - sum(row), 15)))
    return row


def function_table(text: str, levels: Sequence[str], continuous: bool, family: Family) -> Floats:
    """Each entry is a state's name, # and its position, its level, or a value in its interval."""
    child, entries = family[-1], words_in(text)
    values = as_numbers(levels, f"the levels of {child.name}")
    position_of = {
        entry: _position(entry, child, values, continuous) for entry in dict.fromkeys(entries)
    }
    table = deterministic_table([position_of[entry] for entry in entries], family)
    rows = table.reshape(-1, len(child))
    rows[[entry == _IMPOSSIBLE for entry in entries]] = math.nan
    rows[[entry in _UNFILLED for entry in entries]] = 1 / len(child)
    return table


def _position(entry: str, child: Variable, levels: list[float], continuous: bool) -> int:
    if entry == _IMPOSSIBLE or entry in _UNFILLED:
        return 0
    if re.fullmatch("#[0-9]{1,9}", entry) and int(entry[1:]) < len(child):
        return int(entry[1:])
    if levels and (entry not in child.states or not entry[0].isalpha()):
        with suppress(ValueError):
            value = float(entry)
            position = _interval_of(value, levels) if continuous else levels.index(value)
            if position < len(child):
                return position
    return child.index(entry)


def _interval_of(value: float, bounds: list[float]) -> int:
    """An interval holds its lower end, and the highest both. Equal bounds make a point."""
    intervals = [sorted(pair) for pair in pairwise(bounds)]
    holding = [
        (low != high, value == high, position)
        for position, (low, high) in enumerate(intervals)
        if low <= value <= high
    ]
    if not holding:
        raise InvalidInput(f"{value} is in no interval")
    return min(holding)[-1]
