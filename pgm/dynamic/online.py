"""Filtering as the rows arrive, in constant memory."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from pgm.core.continuous import Continuous, as_discrete
from pgm.core.evidence import UNOBSERVED, is_unobserved
from pgm.core.names import Names, as_mapping, as_names, counted, known_name
from pgm.data.cases import Cases, code_type, state_type
from pgm.data.infer_states import is_missing, state_of
from pgm.dynamic.engine.answers import Answer, answer_block
from pgm.dynamic.queries import forecast_from, target_numbers
from pgm.dynamic.results import Posteriors
from pgm.dynamic.sequences import Sequences
from pgm.dynamic.slices import Slices
from pgm.runtime.errors import Advice, InvalidInput


class OnlineFilter:
    """The belief about the present step of one sequence. `DynamicNet.online` makes one.

    `online[name]` is a variable's posterior now: a Series over its states, or its mean and sd.
    """

    def __init__(self, slices: Slices, ignore: Names = ()) -> None:
        self.steps = 0
        """How many rows it has taken."""
        self.log_likelihood = 0.0
        """The log of the probability, or the density, of all those rows."""
        self._slices = slices
        self._ignored = set(as_names(ignore, "ignore"))
        self._variables = tuple(map(as_discrete, slices.variables))
        self._latest: Answer | None = None

    def update(self, row: Any = None) -> OnlineFilter:
        """Move on one step, and take in what it observes: a mapping from names, or a Series.

        If the row is refused, the filter stays as it was. It returns itself.
        """
        belief = self._latest.beliefs[0] if self._latest else None
        step = Sequences(self._coded({} if row is None else row), np.array([0, 1]), belief)
        self._latest = answer_block(self._slices, "filter", range(len(self._variables)), step)
        self.steps += 1
        self.log_likelihood += float(self._latest.logs[0])
        return self

    def _coded(self, row: Any) -> Cases:
        slices, values = self._slices, {}
        codes = np.full((len(slices.sizes), 1), UNOBSERVED, code_type(slices.sizes))
        for name, cell in as_mapping(row, "a row maps names to their values").items():
            if name in self._ignored:
                continue
            number = slices.numbers[known_name(name, slices.numbers)]
            variable = slices.variables[number]
            if is_unobserved(cell):
                continue
            if not isinstance(variable, Continuous):
                if (state := state_of(cell, variable)) is None:
                    raise variable.unknown(cell)
                codes[number] = state
            elif not is_missing(cell):
                codes[number], values[variable.name] = 0, np.array([variable.value(cell)])
        return Cases(
            self._variables, codes, None, pd.RangeIndex(self.steps, self.steps + 1), values
        )

    def _now(self) -> Answer:
        if self._latest is None:
            raise InvalidInput("the filter has taken no row yet", Advice("give it one", "update"))
        return self._latest

    def __getitem__(self, name: str) -> pd.Series:
        (number,) = target_numbers(self._slices, [name])
        now = self._now()
        variable = self._slices.variables[number]
        if isinstance(variable, Continuous):
            return pd.Series(
                np.concatenate(now.summaries[number]), ["mean", "sd"], name=variable.name
            )
        return pd.Series(now.states[number][0], state_type(variable).categories, name=variable.name)

    def forecast(self, steps: int, targets: Names | None = None) -> Posteriors:
        """The posteriors of the next steps. The filter does not move."""
        return forecast_from(self._slices, self._now().beliefs, None, steps, targets)

    def __repr__(self) -> str:
        return f"<OnlineFilter after {counted(self.steps, 'row')}>"
