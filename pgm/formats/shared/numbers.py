"""The numbers of a table as text, both ways."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import compress
from operator import not_

import numpy as np

from pgm.core.names import counted
from pgm.core.variable import Variable
from pgm.formats.shared.network_builder import Family
from pgm.runtime.arrays import SMALLEST, Array, Floats
from pgm.runtime.errors import InvalidInput

_number_text = lru_cache(maxsize=4096)(float.__repr__)  # Tables repeat their numbers.


def words_in(text: str) -> list[str]:
    """The words between commas, spaces or parentheses."""
    return text.replace(",", " ").replace("(", " ").replace(")", " ").split()


def as_numbers(words: Sequence[str], what: str) -> list[float]:
    """Each word as a number. One too small for a float is refused: zero would mean impossible."""
    try:
        numbers = list(map(float, words))
    except ValueError as error:
        word = str(error).partition(": ")[2][:40]
        raise InvalidInput(f"{what} must be numbers, but one is {word}") from None
    if 0.0 in numbers:
        for word in set(compress(words, map(not_, numbers))):
            if word.lower().partition("e")[0].strip("+-0."):
                raise InvalidInput(f"{what} hold {word[:40]}, and a float ends at {SMALLEST:.0e}")
    return numbers


def probabilities_of(text: str, child: Variable) -> list[float]:
    """The numbers of a variable's table, or of a part of it."""
    return as_numbers(words_in(text), f"the probabilities of {child.name}")


def flat_table(text: str, family: Family, child_slowest: bool = False) -> Floats:
    """A table from one run of numbers. The last parent runs faster than the others."""
    return shaped(np.array(probabilities_of(text, family[-1])), family, child_slowest)


def shaped(numbers: Floats, family: Family, child_slowest: bool = False) -> Floats:
    """As `flat_table`, from numbers already parsed."""
    child = family[-1]
    shape = [len(variable.states) for variable in family]
    if numbers.size != math.prod(shape):
        raise InvalidInput(
            f"the table of {child.name} needs {counted(math.prod(shape), 'number')}, "
            f"but has {numbers.size:,}"
        )
    if child_slowest:
        numbers = numbers.reshape(len(child), -1).T
    return numbers.reshape(shape)


def deterministic_table(outcomes: Sequence[int], family: Family) -> Floats:
    """A table from the position of the child's state for each joint state of the parents."""
    *parents, child = family
    if len(outcomes) != (rows := math.prod(map(len, parents))):
        raise InvalidInput(
            f"{child.name} needs {counted(rows, 'resulting state')}, but has {len(outcomes):,}"
        )
    return shaped(np.equal.outer(outcomes, np.arange(len(child))).astype(float), family)


def row_texts(table: Array, separator: str = " ") -> Iterator[str]:
    """Each row of a table, with the fewest digits that read back as the same floats."""
    numbers = map(_number_text, (table.ravel() + 0.0).tolist())  # No grammar takes "-0.0".
    return map(
        separator.join, zip(*[numbers] * (table.shape[-1] if table.ndim else 1), strict=True)
    )


def nested_text(table: Array, separator: str, between: str) -> str:
    """A table with a pair of parentheses for each axis, and `between` after each row."""
    groups = [f"({row})" for row in row_texts(table, separator)]
    for size in reversed(table.shape[:-1]):
        groups = [f"({between.join(groups[i : i + size])})" for i in range(0, len(groups), size)]
    return groups[0]
