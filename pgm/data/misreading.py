"""Signs that a table holds something other than cases, checked before its labels become states.

A model catches such labels, because they are not its states. Learning has nothing to check them
against. Declaring the states skips these checks.
"""

import re
from collections.abc import Iterator
from itertools import chain

import numpy as np

from pgm.core.label_values import number_of
from pgm.data.cases import Codes
from pgm.data.csv_layout import SEPARATORS
from pgm.data.frames import Column, UserTable
from pgm.runtime.errors import Advice, InvalidInput

_LABELS_INSPECTED = 1000
_LONGEST_NOTE = 20
_TOTAL = re.compile(r"(grand )?(totals?|sum):?", re.IGNORECASE)


def refuse_unsplit(table: UserTable) -> None:
    """A lone column whose cells are whole lines, because their separator went unnoticed."""
    if len(table.names) != 1:
        return
    column = table.column(0)
    labels = list(map(str, column.used_labels(_LABELS_INSPECTED)))
    for sign in SEPARATORS + ": ":
        holders = [label for label in labels if sign in label]
        if 2 * len(holders) <= len(labels):
            continue
        if sign in column.name or (sign in SEPARATORS and _is_below_a_title(column, sign)):
            raise InvalidInput(
                f"the table has one column, {column.name!r}, with cells such as {holders[0]!r}, "
                f"so it seems not to have been split at {sign!r}",
                Advice("save it with commas between its columns"),
                Advice("list the states of this one variable", states=...),
            )


def refuse_notes(table: UserTable) -> None:
    """A comment among a file's cases or a note below them, which pandas reads as a case."""
    if len(table.names) < 2:
        return
    first = table.column(0)
    others = [cells.codes for cells in table.arrays[1:]]
    for pick in chain(_comments(first, others), _closing_notes(first, others)):
        raise InvalidInput(
            f"{first.labels[pick]!r} stands alone in its row, so it could be a note or a state "
            f"of {first.name}",
            Advice("remove the line"),
            Advice("list it among the column's states", states=...),
        )


def refuse_total(table: UserTable) -> None:
    """A last row that is called a total, and holds the sum of a column."""
    if len(table.names) < 2 or len(table.frame) < 3:
        return
    last = [cells[-1] for cells in table.arrays]
    if not any(isinstance(cell, str) and _TOTAL.fullmatch(cell) for cell in last):
        return
    for position, cell in enumerate(last):
        column = table.column(position)
        numbers = np.array([*map(number_of, column.labels), None], np.float64)
        counts = np.bincount(column.picks[column.picks >= 0], minlength=len(numbers))
        total = number_of(cell)
        if total and np.isclose(np.nansum(numbers * counts), 2 * total):
            raise InvalidInput(
                f"the last row is called a total and holds the sum of {column.name}, so it seems "
                "not to be a case",
                Advice("remove the line"),
            )


def _comments(first: Column, others: list[Codes]) -> Iterator[int]:
    for pick, label in enumerate(first.used_labels(_LABELS_INSPECTED)):
        if label.startswith("# "):
            rows = first.picks == pick
            if all(codes[rows].max() < 0 for codes in others):
                yield pick


def _closing_notes(first: Column, others: list[Codes]) -> Iterator[int]:
    """Those of a spreadsheet, which gives every line all the separators, and an empty row above."""
    filled = np.max([codes[-_LONGEST_NOTE:] for codes in others], axis=0) >= 0
    if filled.any():
        below = first.picks[-_LONGEST_NOTE:][np.flatnonzero(filled)[-1] + 1 :]
        if len(below) and below[0] < 0:
            yield from (pick for pick in below[below >= 0] if _occurs_once(first, pick))


def _is_below_a_title(column: Column, sign: str) -> bool:
    """Whether the first cell with the sign is unique, as a header would be."""
    first = next(pick for pick, label in enumerate(column.labels) if sign in str(label))
    return _occurs_once(column, first)


def _occurs_once(column: Column, pick: int) -> bool:
    return bool(np.count_nonzero(column.picks == pick) == 1)
