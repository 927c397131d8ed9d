"""Noisy-MAX and noisy-OR: CPTs whose size grows with the parents, not with their joint states.

Each parent yields a level by itself, as does the background (the leak), and the child takes the
highest. Engines get the gate as a chain of running maxima, one small table for each parent
(Heckerman, 1993), so the full table is built only if somebody reads it.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np

from pgm.core.cpt import CPT, as_family, summing_to_one
from pgm.core.factor import Factor, require_table
from pgm.core.latex import tabular
from pgm.core.names import as_label_mapping, in_order, listed, plain_text
from pgm.core.structured import Compound
from pgm.core.table_literals import TableLiteral, as_weight_array
from pgm.core.variable import State, Variable, as_variables
from pgm.runtime.arrays import SMALLEST, Floats, frozen
from pgm.runtime.errors import Advice, InvalidInput

_MOST_PARENTS_IN_ONE_TABLE = 2
_ON_AND_OFF = [("yes", "no"), ("true", "false"), ("1", "0"), ("on", "off"), ("present", "absent")]


class NoisyMax(CPT, Compound):
    """The CPT that `CPT.noisy_max` and `CPT.noisy_or` return."""

    effects: tuple[Floats, ...]
    """For each parent, shaped (parent, child): the distribution of the level that it yields."""
    leak: Floats
    """The distribution of the level that the background yields."""
    levels: tuple[State, ...]
    """The child's states from lowest to highest."""

    def __init__(
        self,
        child: Variable,
        causes: Mapping[Variable, Any],
        leak: TableLiteral | None = None,
        levels: Sequence[State] | None = None,
    ) -> None:
        family = _family(child, causes)
        ranked = [
            *map(child.index, child.states if levels is None else in_order(levels, "the levels"))
        ]
        if sorted(ranked) != list(range(len(child))):
            raise InvalidInput(f"levels must list each state of {child.name} once")
        lowest = np.eye(1, len(child), ranked[0])[0]
        background = as_weight_array(
            lowest if leak is None else leak, [child], f"the leak of {child.name}"
        )
        self._set(
            variables=family,
            effects=tuple(_effect(parent, child, rows, lowest) for parent, rows in causes.items()),
            leak=summing_to_one(background, [child]),
            levels=tuple(child.states[position] for position in ranked),
        )

    @property
    def rows(self) -> Floats:
        """The gate's own numbers: the leak, then a row for each state of each parent."""
        return np.vstack([self.leak, *self.effects])

    def with_rows(self, rows: Floats) -> NoisyMax:
        """The gate with other `rows`."""
        leak, *effects = np.split(rows, np.cumsum([1, *map(len, self.parents)])[:-1])
        causes = dict(zip(self.parents, effects, strict=True))
        return NoisyMax(self.child, causes, leak[0], self.levels)

    def with_row(self, parents: Mapping[str, State], row: TableLiteral) -> CPT:
        """Refused: one row of a gate's full table cannot change alone."""
        raise InvalidInput(
            f"{self.child.name} is a noisy gate, whose rows all follow from its causes' effects",
            Advice("change those", "with_rows", rows=...),
            Advice("make it a plain table first", "pgm.CPT.from_frame", frame=...),
        )

    @cached_property
    def values(self) -> Floats:
        """The full table, built on first use. Raises `TooLarge` if it cannot be held."""
        require_table(self.variables, f"the full CPT of the gate {self.child.name}", copies=4)
        table = self.leak
        for effect in self.effects:
            table = self._highest(table[..., None, :], effect)
        return frozen(table)

    def _weight(self, place: tuple[int, ...]) -> float:
        """One entry, without the full table."""
        row = self.leak
        for effect, state in zip(self.effects, place, strict=False):
            row = self._highest(row, effect[state])
        return float(row[place[-1]])

    def _highest(self, first: Floats, second: Floats) -> Floats:
        """The distribution of the higher of two levels. With no subtraction, none cancels."""
        ranked = [self.child.index(level) for level in self.levels]
        first, second = first[..., ranked], second[..., ranked]
        second_below = np.zeros_like(second)
        second_below[..., 1:] = second.cumsum(-1)[..., :-1]
        highest = first.cumsum(-1) * second + first * second_below
        return np.ascontiguousarray(highest[..., np.argsort(ranked)])

    def parts(self) -> list[Factor]:
        """A CPT for the highest level so far after each parent; the last is the child's."""
        first_rows = (self.leak, *self.effects[:_MOST_PARENTS_IN_ONE_TABLE])
        may_underflow = math.prod(float(rows[rows > 0].min()) for rows in first_rows) < SMALLEST
        if not self.parents or (
            len(self.parents) <= _MOST_PARENTS_IN_ONE_TABLE and not may_underflow
        ):
            return [CPT.unchecked(self.variables, self.values)]
        return self.chain(leak_apart=may_underflow)

    def chain(self, leak_apart: bool) -> list[Factor]:
        """The running maxima. With the leak in a table of its own, no entry is a product."""
        child, parts = self.child, list[Factor]()
        if not self.parents:
            return [CPT.unchecked((child,), self.leak)]
        so_far: tuple[Variable, ...] = ()
        if leak_apart:
            so_far = (Variable(f"{child.name} by the leak", child.states),)
            parts.append(CPT.unchecked(so_far, self.leak))
        for parent, effect in zip(self.parents, self.effects, strict=True):
            before = np.eye(len(child)) if so_far else self.leak
            last = parent is self.parents[-1]
            level = child if last else Variable(f"{child.name} up to {parent.name}", child.states)
            parts.append(
                CPT.unchecked((*so_far, parent, level), self._highest(before[..., None, :], effect))
            )
            so_far = (level,)
        return parts

    @property
    def free_parameters(self) -> int:
        """All but one number of the leak, and of each row that can yield more than the lowest."""
        lowest = self.child.index(self.levels[0])
        return int((self.rows[:, lowest] < 1).sum()) * (len(self.child) - 1)

    def aligned(self, variables: Sequence[Variable]) -> Factor:
        """As for any factor. The result is a gate if the child is still last."""
        *parents, child = as_variables(variables, "the variables to align with")
        if child.name != self.child.name or sorted(v.name for v in variables) != sorted(self.names):
            return super().aligned(variables)
        effects = {
            parent.name: Factor.unchecked((parent, self.child), effect)
            for parent, effect in zip(self.parents, self.effects, strict=True)
        }
        causes = {
            parent: effects[parent.name].aligned([parent, child]).values for parent in parents
        }
        return NoisyMax(child, causes, self.leak[child.positions_in(self.child)], self.levels)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, NoisyMax):
            return super().__eq__(other)
        if self.variables == other.variables and self.levels == other.levels:
            return np.array_equal(self.rows, other.rows)
        return super().__eq__(other)

    __hash__ = CPT.__hash__

    def to_latex(self) -> str:
        """The printed table, which is small however many parents there are."""
        return tabular(*self.printed_rows())

    def printed_rows(self, most: int | None = None) -> tuple[list[list[str]], int]:
        """One row for the leak and for each state of each parent."""
        causes = ["leak", *(f"{p.name}={state}" for p in self.parents for state in p.states)]
        rows = [["highest of", *(f"{self.child.name}={state}" for state in self.child.states)]]
        for cause, row in zip(causes, self.rows, strict=True):
            rows.append([cause, *(f"{number:.6g}" for number in row)])
        return rows, 1


def noisy_or(
    child: Variable, causes: Mapping[Variable, Any], leak: float, on: State | None
) -> NoisyMax:
    """See `CPT.noisy_or`."""
    _family(child, causes)
    if len(child) != 2:
        raise InvalidInput(
            f"a noisy-OR's child has two states, unlike {child.name}",
            Advice("build it", "CPT.noisy_max"),
        )
    high = child.index(state_for_on(child, Advice("say which", on=...)) if on is None else on)
    levels = [child.states[1 - high], child.states[high]]

    def row(probability: Any) -> dict[State, float]:
        if not isinstance(probability, Real) or not 0 <= float(probability) <= 1:
            raise InvalidInput(
                f"each probability of {child.name} must be from 0 to 1, not {probability!r}"
            )
        return {levels[0]: 1 - float(probability), levels[1]: float(probability)}

    rows = {}
    for parent, probabilities in causes.items():
        if not hasattr(probabilities, "items"):
            by_name = Advice("give its effect as {state: probability}")
            probabilities = {state_for_on(parent, by_name): probabilities}
        by_state = as_label_mapping(probabilities, "a cause maps its states to probabilities")
        rows[parent] = {state: row(probability) for state, probability in by_state.items()}
    return NoisyMax(child, rows, row(leak), levels)


def _family(child: Variable, causes: Mapping[Variable, Any]) -> tuple[Variable, ...]:
    if not isinstance(causes, Mapping):
        raise InvalidInput("a gate's causes are a mapping from each parent Variable to its effect")
    return as_family(child, list(causes))


def state_for_on(variable: Variable, advice: Advice) -> State:
    """The state that means yes, true or 1. If the labels do not tell, the error has this advice."""
    by_text = {plain_text(state): state for state in variable.states}
    for on, off in _ON_AND_OFF:
        if by_text.keys() == {on, off}:
            return by_text[on]
    raise InvalidInput(
        f"which of {variable.name}'s states ({listed(variable.states)}) is on?", advice
    )


def _effect(parent: Variable, child: Variable, rows: Any, lowest: Floats) -> Floats:
    what = f"the effect of {parent.name} on {child.name}"
    return summing_to_one(as_weight_array(rows, [parent, child], what, lowest), [parent, child])
