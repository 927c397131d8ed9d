"""From the labels in a column to states: which are missing, and which states the others are.

The states depend on the cells alone. A categorical column adds only an order for them.
"""

import re
from collections.abc import Hashable
from numbers import Real
from typing import Any

import numpy as np

from pgm.core.evidence import UNOBSERVED
from pgm.core.label_values import Range, as_state, is_code, number_of, value_of
from pgm.core.names import listed, plain_text, tidy_text
from pgm.core.variable import State, Variable
from pgm.data.frames import Column
from pgm.runtime.errors import Advice, InvalidInput

MISSING_TEXTS = frozenset(["", "NA", "?"])
"""Texts that stand for a missing value, unless the variable has such a state."""

_FAILED_CELL = re.compile(r"(?i:nan|#?n/a)|NaT|<NA>|NULL|#[A-Z/0]+[!?]")
_NO_NUMBER = re.compile(r"n/?a|null|-?inf|\W+", re.IGNORECASE)
_SIGNS_OF_NUMBERS = re.compile(r"[-+.0-9eE]*")
_WITH_COMMA = re.compile(r"\s*[-+]?\d+(,\d+)?([eE][-+]?\d+)?\s*")
_WRITTEN_NUMBER = re.compile(r"[-+]?\d{1,3}([\s.,']\d{3})+([.,]\d+)?|[-+]?\d+,\d+")
_MAY_BE_THOUSANDS = re.compile(r"\s*[-+]?[1-9]\d{0,2},\d{3}\s*")
_FEWEST_DECIMAL_COMMAS = 3  # One or two may be slips of typing.

# More distinct labels than these are not taken for states unless they are declared.
_MOST_FRACTIONS = 10
_MOST_WHOLE_NUMBERS = 32
_MOST_TEXTS = 256
_MOST_RARE_LABELS = 10
_MOST_SPELLINGS = 16 * _MOST_TEXTS


def is_missing(label: object) -> bool:
    """Whether this is a text for a missing value."""
    return isinstance(label, str) and tidy_text(label) in MISSING_TEXTS


def state_of(label: object, variable: Variable) -> int | None:
    """The position of the state that a cell holds, `UNOBSERVED`, or None if it is neither."""
    matches = variable.matches(label)
    if len(matches) == 1:
        return matches[0]
    return UNOBSERVED if is_missing(label) else None


class Measurements(InvalidInput):
    """A column has too many different numbers for them to be states."""


def are_plainly_measurements(cells: Any, from_file: bool) -> bool:
    """A quick test that passes most such columns: the first few numbers are different fractions."""
    if cells.dtype.kind == "f":
        first: Any = np.asarray(cells, np.float64)[: 2 * _MOST_FRACTIONS]
    else:
        first = plain_numbers(list(cells.categories[: 2 * _MOST_FRACTIONS])) if from_file else None
    if first is None:
        return False
    return len({number for number in first.tolist() if number % 1 > 0}) > _MOST_FRACTIONS


def plain_numbers(labels: list[Any]) -> Any:
    """The labels as an array, in one step, if all are texts like -1.5e3. Otherwise None."""
    try:
        if _SIGNS_OF_NUMBERS.fullmatch("".join(labels)):
            return np.array(labels, np.float64)
    except (TypeError, ValueError):
        pass
    return None


def with_decimal_points(labels: list[Any]) -> list[Any]:
    """The labels, with points if they are all numbers and several have a comma that is decimal."""
    texts = [label for label in labels if not is_missing(label)]
    if not all(isinstance(text, str) and _WITH_COMMA.fullmatch(text) for text in texts):
        return labels
    decimals = sum("," in text and not _MAY_BE_THOUSANDS.fullmatch(text) for text in texts)
    if decimals < _FEWEST_DECIMAL_COMMAS:
        return labels
    return [label.replace(",", ".") for label in labels]


def infer_variable(name: str, column: Column) -> Variable:
    """The variable whose states are the labels in a column's cells."""
    labels = [
        _as_label(label)
        for label in column.used_labels(_MOST_SPELLINGS)
        if not is_missing(label) or (column.declared and label == "NA")
    ]
    if not labels:
        raise InvalidInput(
            f"the column {name} has no values, so its states are unknown",
            Advice("list them", states=...),
        )
    labels = as_read(labels) if column.from_file else labels
    if not (distinct := _are_plainly_distinct(labels)):
        labels = _one_spelling_each(labels)
    if not column.declared or len(labels) > _MOST_TEXTS:
        _refuse_measurements(name, labels, column)
    if not column.declared:
        _refuse_placeholders(name, labels)
    if not distinct:
        _refuse_respellings(name, labels)
    return Variable(name, labels if column.declared else sorted(labels, key=numbers_first))


def as_read(texts: list[Any]) -> list[Any]:
    """The labels of a file's column as numbers or booleans, if they all are, as pandas reads them.

    A column with a code such as 007 stays text.
    """
    values: list[Any] = []
    for text in texts:
        value = value_of(text)
        if not isinstance(value, Real) or is_code(text):
            return texts
        values.append(float(plain_text(text)) if type(value) is float or "." in text else value)
    kinds = set(map(type, values))
    if bool in kinds:
        return values if len(kinds) == 1 else texts
    return list(map(float, values)) if float in kinds else values


def numbers_first(label: State) -> tuple[bool, float, str]:
    """The key that sorts numbers and intervals by value, and then texts."""
    value = value_of(label)
    number = number_of(value.low if isinstance(value, Range) else label)
    return number is None, number or 0.0, plain_text(label)


def _as_label(cell: object) -> Any:
    if isinstance(cell, str):
        return cell.strip()
    state = as_state(cell)
    return state if isinstance(state, State) else str(cell)


def _are_plainly_distinct(labels: list[Any]) -> bool:
    """A quick test that passes most columns: different integers, or different single words."""
    words = {s.lower() for s in labels if type(s) is str and s.isascii() and s.isidentifier()}
    return len(labels) == len(words or {label for label in labels if type(label) is int})


def _one_spelling_each(labels: list[Any]) -> list[Any]:
    """Merge texts that look alike, and in a column of values of one kind, equal values."""
    values = [None if is_code(label) else value_of(label) for label in labels]
    kinds = {float if type(value) is int else type(value) for value in values}
    by_value = len(kinds) == 1 and None not in values
    spellings: dict[Hashable, list[Any]] = {}
    for label, value in zip(labels, values, strict=True):
        key = value if by_value else tidy_text(label) if isinstance(label, str) else label
        spellings.setdefault(key, []).append(label)
    chosen = [min(alike, key=_plainest_first) for alike in spellings.values()]
    if by_value and all(type(value) is int for value in values):
        # Missing values turn a column of integers into floats.
        return [str(value_of(s)) if isinstance(s, str) else value_of(s) for s in chosen]
    return chosen


def _plainest_first(label: object) -> tuple[bool, bool, int, str]:
    text = str(label)
    return isinstance(label, str), text != tidy_text(text), len(text), text


def _refuse_measurements(name: str, labels: list[Any], column: Column) -> None:
    if len(labels) <= min(_MOST_FRACTIONS, _MOST_RARE_LABELS):
        return
    numbers = [number_of(str(label).replace(",", ".")) for label in labels]
    if 2 * numbers.count(None) > len(numbers):
        most = _MOST_TEXTS
    else:
        most = _MOST_FRACTIONS if any(n and n % 1 for n in numbers) else _MOST_WHOLE_NUMBERS
    if len(labels) <= most and 2 * len(labels) <= np.count_nonzero(column.picks >= 0):
        return
    texts = [label for label in with_decimal_points(labels) if number_of(label) is None]
    if texts and (2 * len(texts) < len(labels) or all(map(_WRITTEN_NUMBER.fullmatch, texts))):
        raise InvalidInput(
            f"the column {name} seems to hold measurements, but {texts[0]!r} is no plain number",
            Advice("write each number like 1234.5, and leave a missing one empty"),
            Advice("take its values for its states", states=...),
        )
    coarser = Advice("cut it into bins", bins={name: 4})
    if texts:
        coarser = Advice("group its values into fewer kinds (such as dates into years)")
    count = len(labels) if len(column.values) <= _MOST_SPELLINGS else len(column.values)
    raise (InvalidInput if texts else Measurements)(
        f"the column {name} has {count:,} different values ({listed(map(repr, labels[:3]))}, ...), "
        "so it seems to hold measurements or identifiers",
        coarser,
        Advice("take these values for its states", states=...),
    )


def _refuse_placeholders(name: str, labels: list[Any]) -> None:
    """Texts such as '#N/A', or '-' among numbers, which may or may not be meant as missing."""
    texts = [label for label in labels if number_of(label) is None]
    among_numbers = len(texts) == 1 < len(labels)
    for text in texts:
        if _FAILED_CELL.fullmatch(text) or (among_numbers and _NO_NUMBER.fullmatch(text)):
            raise InvalidInput(
                f"the column {name} has {text!r}, which could be a missing value or a state",
                Advice("leave such cells empty"),
                Advice("list it among the column's states", states=...),
            )


def _refuse_respellings(name: str, labels: list[Any]) -> None:
    first_spellings: dict[Hashable, Any] = {}
    for label in labels:
        value = value_of(label)
        is_number = type(value) in (int, float) and not is_code(label)
        first = first_spellings.setdefault(value if is_number else plain_text(label), label)
        if first is not label:
            raise InvalidInput(
                f"the column {name} has both {first!r} and {label!r}, which could be one state "
                "or two",
                Advice("list its states", states=...),
            )
