"""A causal query about a table of cases, turned from labels into numbers.

Every effect here is a contrast: the mean of the outcome's score if the cause were forced to one
value, less that for another. A state's score is its number, or else 1 for the state of interest.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from pgm.causal.evaluation import options_for
from pgm.causal.sources import complete_cases
from pgm.core.evidence import observed_in
from pgm.core.label_values import number_of
from pgm.core.names import Names, NameSet, as_mapping, as_names, known_name, listed, unknown_name
from pgm.core.noisy_max import state_for_on
from pgm.core.table_literals import describe_row
from pgm.core.variable import Variable
from pgm.data.cases import Cases, Rows
from pgm.data.encoding import read_cases
from pgm.data.frames import as_table
from pgm.data.matching import match_columns
from pgm.graphs.adjustment import effect_of
from pgm.graphs.base import Edges
from pgm.graphs.dag import dag_of
from pgm.runtime.arrays import Floats
from pgm.runtime.errors import Advice, InvalidInput, NotIdentified

_JUST_BEYOND = 0.05  # Of the range.


class Study:
    """The options are those of `estimate_effect`. A node with no column counts as unobserved."""

    treated: Any
    control: Any
    """The cause's two values: positions of states, numbers, or None for the effect of one unit."""
    scores: Floats | None
    """For a discrete outcome, each state's score."""

    def __init__(
        self,
        rows: Rows,
        graph: Edges,
        x: Names | None,
        y: Names | None,
        given: Any,
        contrast: tuple[Any, Any, Any],
        *,
        continuous: Names = (),
        missing: Any = "error",
        direct: bool = False,
        is_sample: bool = False,
        **reading: Any,
    ) -> None:
        """`contrast` is the user's `treated`, `control` and `state`.

        In a sample, weights that are not whole numbers are sampling weights. They are scaled to at
        most one, so a weight above one always counts cases, and any other marks a single case.
        """
        dag, self._table = dag_of(graph), as_table(rows)
        self._reading, self._missing, self._is_sample = reading, missing, is_sample
        self.has_sampling_weights = False
        self._continuous = dag.named(dag.numbered(as_names(continuous, "continuous")))
        dag.numbered(list(as_mapping(reading.get("states") or {}, "states maps names to states")))
        measured = match_columns(self._table, [n for n in dag.nodes if n not in dag.unobserved])
        self.absent = NameSet({*dag.nodes} - measured.keys() - dag.unobserved)
        conditions = {known_name(n, dag.nodes): state for n, state in observed_in(given).items()}
        self.effect, _ = effect_of(dag, x, y, list(conditions), self.absent, direct)
        if len(self.effect.x) > 1 or len(self.effect.y) > 1:
            raise InvalidInput(
                "this finds the effect of one cause on one outcome",
                Advice("for several, get a formula to evaluate", "graph.identify", x=..., y=...),
            )
        (self.x,), (self.y,) = self.effect.x, self.effect.y
        for name in (self.x, self.y, *conditions):
            if name in self.absent:
                raise unknown_name(name, self._table.names, "column")
        self.own = self._read([self.x, self.y, *conditions])
        """The columns of the cause, the outcome and the given nodes, with any missing values."""
        self.variables = dict(zip(self.own.names, self.own.variables, strict=True))
        self.given = {name: self._position(name, state) for name, state in conditions.items()}
        self._choose_values(*contrast[:2])
        self._choose_scores(contrast[2])

    def cases(self, names: Iterable[str]) -> Cases:
        """The complete cases over the cause, the outcome, the given nodes, and then these."""
        wanted = list(dict.fromkeys([*self.own.names, *names]))
        cases = self.own if len(wanted) == len(self.own.names) else self._read(wanted)
        return complete_cases(cases, self._missing)

    def among_given(self, cases: Cases) -> Cases:
        """The cases that have the given states."""
        matching = np.ones(len(cases), np.bool_)
        for name, state in self.given.items():
            matching &= cases.codes[cases.names.index(name)] == state
        if not matching.any():
            raise NotIdentified(f"no case has {self._conditions()}")
        return cases if matching.all() else cases.take(matching)

    def require_within_range(self, cases: Cases, *advice: Advice) -> None:
        """Refuse to compare values of a continuous cause that lie well beyond all of the cases."""
        if self.treated is None or not self.is_continuous(self.x):
            return
        low = cases.values[self.x].min()
        high = cases.values[self.x].max()
        for value in (self.treated, self.control):
            if max(low - value, value - high) > _JUST_BEYOND * (high - low):
                raise NotIdentified(
                    f"the cases lack overlap: they have {self.x} from {low:g} to {high:g}, and say "
                    f"nothing of {value:g}",
                    *advice,
                )

    def is_continuous(self, name: str) -> bool:
        """Whether the cause or the outcome is."""
        return name in self.own.values

    def outcomes(self, cases: Cases) -> Floats:
        """Each case's score."""
        if self.scores is None:
            return cases.values[self.y]
        return np.asarray(self.scores[cases.codes[cases.names.index(self.y)]])

    @property
    def contrast(self) -> str:
        """The effect in symbols."""
        treated, control = self.treated, self.control
        if treated is None:
            treated, control = "x+1", "x"
        elif self.is_continuous(self.x):
            treated, control = f"{treated:g}", f"{control:g}"
        else:
            treated, control = (self.variables[self.x].states[s] for s in (treated, control))
        rest = f", {self._conditions()}" if self.given else ""
        return " − ".join(self._mean(f"do({self.x}={x}){rest}") for x in (treated, control))

    def _mean(self, condition: str) -> str:
        if self._state is None:
            return f"E[{self.y} | {condition}]"
        return f"P({self.y}={self._state} | {condition})"

    def _conditions(self) -> str:
        return describe_row([self.variables[name] for name in self.given], self.given.values())

    def _read(self, names: list[str]) -> Cases:
        options = options_for(names, **self._reading)
        cases = read_cases(self._table, names, continuous=self._continuous & {*names}, **options)
        weights = cases.weights
        if weights is None or not self._is_sample or _are_counts(weights):
            return cases
        self.has_sampling_weights = True
        return replace(cases, weights=weights / weights.max())

    def _position(self, name: str, state: Any) -> int:
        if self.is_continuous(name):
            advice = Advice("cut it into bins", bins={name: 4})
            raise InvalidInput(f"only states can be given, and {name} is continuous", advice)
        return self.variables[name].index(state)

    def _choose_values(self, treated: Any, control: Any) -> None:
        if self.is_continuous(self.x):
            self.treated, self.control = _two_numbers(self.x, treated, control)
            return
        cause = self.variables[self.x]
        if len(cause) == 1:
            raise NotIdentified(f"every case has {self.x}={cause.states[0]}, so none shows another")
        if len(cause) > 2 and (treated is None or control is None):
            by_slope = Advice("take it for a number", continuous=self.x)
            raise InvalidInput(
                f"{self.x} has more than two states: {listed(cause.states)}",
                Advice("choose two to compare", treated=..., control=...),
                *[by_slope] * (numbers_of(cause) is not None),
            )
        if treated is None and control is None:
            treated = _higher_state(cause, Advice("say which is the treatment", treated=...))
        self.treated = 1 - cause.index(control) if treated is None else cause.index(treated)
        self.control = 1 - self.treated if control is None else cause.index(control)
        if self.treated == self.control:
            raise InvalidInput(f"treated and control are the same state of {self.x}")

    def _choose_scores(self, state: Any) -> None:
        self.scores, self._state = None, None
        if self.is_continuous(self.y):
            if state is not None:
                advice = Advice("cut it into bins", bins={self.y: 2})
                raise InvalidInput(f"{self.y} is continuous, so it has no state {state!r}", advice)
            return
        outcome = self.variables[self.y]
        if len(outcome) == 1:
            raise InvalidInput(
                f"every case has {self.y}={outcome.states[0]}, so the table does not show its "
                "other states",
                Advice("declare its states", states=...),
            )
        numbers = numbers_of(outcome)
        if state is None and numbers is not None and sorted(numbers) != [0, 1]:
            self.scores = numbers
            return
        if state is None:
            state = _higher_state(outcome, Advice("say whose probability to compare", state=...))
        self.scores = np.eye(len(outcome))[outcome.index(state)]
        self._state = outcome.states[outcome.index(state)]


def numbers_of(variable: Variable) -> Floats | None:
    """The states as numbers, if all of them are."""
    numbers = np.array([number_of(state) for state in variable.states], np.float64)
    return numbers if np.isfinite(numbers).all() else None


def _higher_state(variable: Variable, advice: Advice) -> Any:
    """The larger number, the higher of two bins, or the label that means yes."""
    if (numbers := numbers_of(variable)) is not None:
        return variable.states[int(numbers.argmax())]
    if len(variable.cuts) == 1:
        return variable.states[1]
    try:
        return state_for_on(variable, advice)
    except InvalidInput:
        states = listed(map(repr, variable.states))
        raise InvalidInput(
            f"the sign of the effect depends on which state of {variable.name} is meant: {states}",
            advice,
        ) from None


def _two_numbers(name: str, treated: Any, control: Any) -> tuple[float | None, float | None]:
    if treated is None and control is None:
        return None, None
    first = number_of(treated)
    second = number_of(control)
    if first is None or second is None or not math.isfinite(first - second) or first == second:
        raise InvalidInput(
            f"{name} is continuous, so treated and control must be two different numbers",
            Advice("leave both out for the effect of one unit more"),
        )
    return first, second


def weights_of(cases: Cases) -> Floats:
    """How many cases each row stands for."""
    return np.ones(len(cases)) if cases.weights is None else cases.weights


def count_cases(weights: Floats) -> float:
    """How many separate cases there are. See `Study` for the two kinds of weights."""
    return float(np.maximum(weights, weights > 0).sum())


def variances_of(weights: Floats) -> Floats:
    """How much each row's weight varies between samples: as a count does, or as one case does."""
    return weights * np.minimum(weights, 1)


def _are_counts(weights: Floats) -> bool:
    return bool(np.allclose(weights, weights.round(), rtol=1e-12, atol=0))
