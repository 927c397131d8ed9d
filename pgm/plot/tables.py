"""Probabilities as short figures, and CPTs and policies as small tables to stand in nodes."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from itertools import islice, product
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pgm.core.cpt import CPT
from pgm.core.linear_gaussian import ContinuousDistribution, Distribution
from pgm.core.names import counted
from pgm.core.noisy_max import NoisyMax
from pgm.plot.canvas import one_line, with_minus
from pgm.runtime.arrays import Floats

if TYPE_CHECKING:
    from pgm.decision.tables import Policy

_SMALLEST_PERCENTAGE = 1e-5
_MOST_ROWS, _FIRST_ROWS = 16, 8
_MOST_PARENTS, _MOST_STATES = 6, 8
_CELL_SIGNS = 16


class Table(NamedTuple):
    """Cells of text. The first row holds the headings."""

    rows: Sequence[Sequence[str]]
    labels: int
    """How many columns, from the left, hold labels and not figures."""
    footnote: str = ""


def percentage(probability: float, rest: float | None = None) -> str:
    """To a tenth of a per cent, or to two digits of a small risk or of its complement.

    Only what is certain or impossible reads 100% or 0%. `rest` is the complement, where that is
    known better than subtraction would give it.

    >>> [percentage(p) for p in (0.25, 4.4e-4, 1 - 4.4e-4, 4.4e-7, 1 - 4.4e-7)]
    ['25.0%', '0.044%', '99.956%', '4.4e-7', '1−4.4e-7']
    """
    rest = 1 - probability if rest is None else rest
    smaller = min(probability, rest)
    if smaller <= 0:
        return "0%" if probability <= 0 else "100%"
    digits, exponent = f"{smaller:.1e}".split("e")
    if 10.0 ** int(exponent) < _SMALLEST_PERCENTAGE:
        return ("" if probability < rest else "1−") + f"{digits}e{int(exponent)}"
    return f"{probability:.{max(1, -1 - int(exponent))}%}"


def percentages(distribution: Sequence[float], most: int | None = None) -> list[str]:
    """The figures of a distribution, or of its first few states."""
    return [
        percentage(p, math.fsum([*distribution[:i], *distribution[i + 1 :]]))
        for i, p in enumerate(distribution[:most])
    ]


def cpt_table(cpt: Distribution) -> Table:
    """A row for each joint state of the parents, or of a gate for each cause, as far as fits."""
    if isinstance(cpt, NoisyMax):
        return _gate_table(cpt)
    if isinstance(cpt, ContinuousDistribution):
        return _numbers_table(cpt)
    rows = cpt.values.reshape(-1, len(cpt.child))
    if len(cpt.parents) > _MOST_PARENTS:
        return _size_alone(len(rows), len(cpt.parents))
    labelled = zip(product(*(parent.states for parent in cpt.parents)), rows, strict=True)
    return _probabilities_table(cpt, [parent.name for parent in cpt.parents], labelled, len(rows))


def policy_table(policy: Policy) -> Table:
    """The option to choose for each joint state of what matters to a decision, as far as fits."""
    if len(policy.parents) > _MOST_PARENTS:
        return _size_alone(len(policy), len(policy.parents))
    heading, *rows = policy.printed_rows(_MOST_ROWS)[0]
    return _first_rows([*heading[:-1], "choose"], map(_cells, rows), len(policy), len(heading) - 1)


def _numbers_table(own: ContinuousDistribution) -> Table:
    """The numbers of a continuous variable, for each joint state of its discrete parents."""
    parents, count = own.discrete_parents, len(own.rows)
    if len(own.parents) > _MOST_PARENTS:
        return _size_alone(count, len(own.parents))
    rows = (
        _cells(labels) + [with_minus(f"{number:.4g}") for number in row]
        for labels, row in zip(product(*(p.states for p in parents)), own.rows, strict=True)
    )
    return _first_rows([*(p.name for p in parents), *own.terms], rows, count, len(parents))


def _gate_table(gate: NoisyMax) -> Table:
    """The gate's own numbers: the leak, and each state of a parent that has any effect."""
    lowest = gate.child.index(gate.levels[0])
    rows: list[tuple[Sequence[object], Floats]] = [(["leak", ""], gate.leak)]
    for parent, effect in zip(gate.parents, gate.effects, strict=True):
        for state, row in zip(parent.states, effect, strict=True):
            if np.delete(row, lowest).any():
                rows.append(([parent.name, state], row))
    headings = ["noisy-OR" if len(gate.child) == 2 else "noisy-MAX", ""]
    return _probabilities_table(gate, headings, rows, len(rows))


def _probabilities_table(
    cpt: CPT, headings: list[str], rows: Iterable[tuple[Sequence[object], Floats]], count: int
) -> Table:
    """Each row has its labels, and a distribution of the child."""
    cells = (_cells(labels) + percentages(row.tolist(), _MOST_STATES) for labels, row in rows)
    shown = cpt.child.states[:_MOST_STATES]
    return _first_rows(
        [*headings, *shown], cells, count, len(headings), len(cpt.child) - len(shown)
    )


def _first_rows(
    headings: Sequence[object],
    rows: Iterable[list[str]],
    count: int,
    labels: int,
    more_states: int = 0,
) -> Table:
    """All `count` rows, or of many only the first. A footnote says what is left out."""
    shown = count if count <= _MOST_ROWS else _FIRST_ROWS
    left_out = {"more row": count - shown, "more state": more_states}
    footnote = ", ".join(counted(number, noun) for noun, number in left_out.items() if number)
    return Table([_cells(headings), *islice(rows, shown)], labels, footnote and f"({footnote})")


def _size_alone(rows: int, parents: int) -> Table:
    return Table([], 0, f"{counted(rows, 'row')} for {parents} parents")


def _cells(labels: Sequence[object]) -> list[str]:
    return [one_line(label, _CELL_SIGNS) for label in labels]
