"""The most probable assignments, in the user's labels."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from pgm.core.evidence import UNOBSERVED, Domain, Evidence
from pgm.core.names import Names, as_names
from pgm.core.variable import State
from pgm.inference.solver import Solver
from pgm.inference.table_solver import TableSolver
from pgm.runtime.arrays import SMALLEST, Ints
from pgm.runtime.checks import as_count
from pgm.runtime.errors import Advice, InvalidInput, TooLarge
from pgm.runtime.memory import format_count, room_beside, within
from pgm.runtime.progress import Progress

_BYTES_PER_ASSIGNMENT, _BYTES_PER_STATE = 1400, 64
_CHEAP = 2.0**27  # No short cut is tried for an elimination of fewer cells.
_EXPENSIVE = 2.0**33  # Past this, the exact cost no longer matters to the short cuts.
_MANY_VARIABLES = 20_000
_MOST_SHOWN = 8


class Assignment(NamedTuple):
    """A joint state of some variables, and how probable it is given the evidence.

    The probability needs log Z. For a wide model it is therefore computed when it is first read,
    and that raises `TooLarge` if log Z is out of reach.
    """

    assignment: dict[str, State]
    log_probability: float

    @property
    def probability(self) -> float:
        """The probability. If it is too small for a float, that is an error."""
        return as_probability(self.log_probability)


class _Deferred:
    """A log probability that is computed when `float` first asks for it, since it needs log Z."""

    def __init__(
        self, domain: Domain, solver: Solver, evidence: Evidence, log_weight: float
    ) -> None:
        self._domain, self._solver, self._evidence = domain, solver, evidence
        self._log_weight = log_weight
        self.value: float | None = None

    def __float__(self) -> float:
        if self.value is None:
            try:
                log_total = self._solver.log_weight(self._evidence)
            except TooLarge as error:
                raise TooLarge(
                    f"the assignment is exact, but its probability needs log Z, and {error.reason}",
                    *error.advice,
                ) from None
            log_total = self._domain.possible(log_total, self._evidence)
            self.value = min(float(self._log_weight - log_total), 0.0)
        return self.value

    def __eq__(self, other: object) -> bool:
        """Two answers to one query are equal, even if log Z is out of reach."""
        if isinstance(other, _Deferred):
            is_same = all(map(np.array_equal, self._query(), other._query()))
            return is_same or float(self) == float(other)
        return isinstance(other, Real) and float(self) == other

    def _query(self) -> tuple[Any, ...]:
        return self._log_weight, *self._evidence, *self._solver.graph.log_tables

    def __reduce__(self) -> tuple[Any, ...]:
        """Once the value is known, the model need not travel with it."""
        if self.value is not None:
            return float, (self.value,)
        return _Deferred, (self._domain, self._solver, self._evidence, self._log_weight)

    def __repr__(self) -> str:
        return "<not yet computed>" if self.value is None else repr(self.value)

    def __str__(self) -> str:
        return str(float(self))


class _OfWideModel(Assignment):
    """An assignment whose second item is `_Deferred`, and is handed out as a float."""

    @property
    def log_probability(self) -> float:
        later: Any = tuple.__getitem__(self, 1)
        return float(later)

    def __iter__(self) -> Iterator[Any]:
        yield self.assignment
        yield self.log_probability

    def __getitem__(self, key: Any) -> Any:
        return self.assignment if key in (0, -2) else tuple(self)[key]

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), tuple(tuple.__iter__(self))

    def __repr__(self) -> str:
        shown = describe_assignment(self.assignment)
        later = tuple.__getitem__(self, 1)
        return f"Assignment(assignment={shown}, log_probability={later!r})"


def top_assignments(
    domain: Domain, solver: Solver, evidence: Evidence, over: Names | None, count: int
) -> list[Assignment]:
    """The best joint states of `over`, or of all that is unobserved."""
    count = as_count(count, "the number of assignments")
    if over is not None or count > 1:
        return _by_elimination(domain, solver, evidence, over, count)
    if (cells := _cost_of_elimination(solver, evidence)) <= _CHEAP:
        with suppress(TooLarge):
            return _by_elimination(domain, solver, evidence, over, count)
        cells = math.inf
    from pgm.inference.search.exact import best_of_wide

    states, log_weight = domain.possible(best_of_wide(solver, evidence, cells), evidence)
    later: Any = _Deferred(domain, solver, evidence, log_weight)
    return [_OfWideModel(labels_of(domain, evidence, states), later)]


def _cost_of_elimination(solver: Solver, evidence: Evidence) -> float:
    """Roughly, in cells. It is zero for a small model, and for a solver that has other ways."""
    if not isinstance(solver, TableSolver):
        return 0.0
    if np.log(sizes := solver.graph.tables.sizes).sum() < math.log(_CHEAP):
        return 0.0
    if len(sizes) > _MANY_VARIABLES and sizes.max() == 2:
        return math.inf  # Trying a minimum cut is quicker than looking for an order.
    from pgm.inference.cheap_elimination import quick_order
    from pgm.inference.search.subproblems import conditioned

    problem = conditioned(solver.graph, evidence)
    return 0.0 if problem is None else quick_order(problem.tables.structure, _EXPENSIVE).cost


def labels_of(domain: Domain, evidence: Evidence, states: Ints) -> dict[str, State]:
    """The labels of these states, for the variables that are not given."""
    is_open = evidence.states == UNOBSERVED
    return domain.assignment(np.where(is_open, states[: len(is_open)], UNOBSERVED))


def describe_assignment(assignment: dict[str, State]) -> str:
    """As a dictionary prints, but only the start of a long one."""
    shown = repr(dict(islice(assignment.items(), _MOST_SHOWN)))
    hidden = len(assignment) - _MOST_SHOWN
    return shown if hidden <= 0 else f"{shown[:-1]}, ... {hidden:,} more}}"


def _by_elimination(
    domain: Domain, solver: Solver, evidence: Evidence, over: Names | None, count: int
) -> list[Assignment]:
    unobserved = evidence.states == UNOBSERVED
    if over is None:
        numbers = np.flatnonzero(unobserved)
    else:
        numbers = np.array(sorted(map(domain.number, as_names(over, "over"))), np.int64)
    log_possible = np.log(domain.sizes[numbers[unobserved[numbers]]]).sum()
    count = min(count, round(math.exp(min(log_possible, 100))) + 1)
    size = count * (_BYTES_PER_ASSIGNMENT + _BYTES_PER_STATE * len(domain.variables))
    room = room_beside(size, f"listing {format_count(count)} assignments", Advice("ask for fewer"))

    found = []
    states = np.full_like(evidence.states, UNOBSERVED)
    with within(room), Progress("Assignments", count) as progress:
        for chosen, log_weight in solver.best(numbers, evidence, count):
            states[numbers] = chosen
            found.append((domain.assignment(states), log_weight))
            progress.advance()
    # Last, since log Z can take minutes on a model whose assignments are refused at once.
    log_total = solver.log_weight(evidence, solver.engine_for_next_query())
    log_total = domain.possible(log_total, evidence)
    return [Assignment(labels, min(log_weight - log_total, 0.0)) for labels, log_weight in found]


def as_probability(log_probability: float) -> float:
    """exp of it, unless that would turn a possible event into an impossible one."""
    if -math.inf < log_probability < math.log(SMALLEST):
        raise InvalidInput(
            f"the probability is exp({log_probability:.6g}): positive, but too small for a float",
            Advice("read its log_probability"),
        )
    return math.exp(log_probability)
