"""Where a formula gets its probabilities: from a model, a joint table, or counted cases."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Protocol

import numpy as np

from pgm.causal.tables import Stack, require_axes, require_cells
from pgm.core.factor import Factor
from pgm.core.names import ByName, check_choice, listed
from pgm.core.variable import Variable
from pgm.data.cases import Cases, Codes
from pgm.model import Model
from pgm.runtime.arrays import Floats
from pgm.runtime.errors import Advice, InvalidInput


class Source(Protocol):
    """One or more distributions over the same discrete variables."""

    variables: Mapping[str, Variable]
    cases: float
    """How many cases stand behind it. A model is worth infinitely many."""

    def joint(self, names: Sequence[str]) -> Stack:
        """The weights of these variables' joint states. They need not sum to one."""


class Exact:
    """A distribution that is known exactly."""

    cases = math.inf

    def __init__(self, source: Model | Factor, names: Iterable[str]) -> None:
        self._ask: Callable[[list[str]], Factor]
        if isinstance(source, Factor):
            self._ask = source.normalize().marginal
            known = {v.name: v for v in source.variables}
        else:
            self._ask = source.query
            known = dict(source.variables)
        self.variables: Mapping[str, Variable] = {name: ByName(known)[name] for name in names}
        for name, variable in self.variables.items():
            if not isinstance(variable, Variable):
                raise not_discrete(name)

    def joint(self, names: Sequence[str]) -> Stack:
        """By exact inference."""
        return Stack(tuple(names), self._ask(list(names)).values[None] if names else np.ones(1))


class Counted:
    """Complete cases. `codes` is shaped (variable, row), and `weights` (resample, row)."""

    def __init__(self, variables: Sequence[Variable], codes: Codes, weights: Floats) -> None:
        self.variables: Mapping[str, Variable] = {v.name: v for v in variables}
        self.codes = codes
        self.weights = weights
        self.cases = float(weights[0].sum())
        self._codes_of = dict(zip(self.variables, codes, strict=True))

    @staticmethod
    def of(cases: Cases) -> Counted:
        """The cases as they are, with repeated rows merged."""
        for name in cases.values:
            raise not_discrete(name, Advice("cut it into bins", bins={name: 4}))
        merged = cases.condensed()
        assert merged.weights is not None
        return Counted(merged.variables, merged.codes, merged.weights[None])

    def joint(self, names: Sequence[str]) -> Stack:
        """By counting, for all resamples in one product with a sparse matrix."""
        from scipy.sparse import csc_array

        sizes = [len(self.variables[name]) for name in names]
        require_axes(len(sizes))
        require_cells(len(self.weights) * math.prod(sizes))
        cells = np.zeros(self.codes.shape[1], np.int64)
        for name, size in zip(names, sizes, strict=True):
            cells = cells * size + self._codes_of[name]
        one_in_each_column = np.ones(len(cells)), cells, np.arange(len(cells) + 1)
        counts = csc_array(one_in_each_column, (math.prod(sizes), len(cells))) @ self.weights.T
        return Stack(tuple(names), counts.T.reshape(len(self.weights), *sizes))


def complete_cases(cases: Cases, missing: Any) -> Cases:
    """The rows that have weight and miss no value. Only the user can let others be dropped."""
    check_choice(missing, "way with missing values", ["error", "drop"])
    counted = np.ones(len(cases), np.bool_) if cases.weights is None else cases.weights > 0
    complete = counted & (cases.codes.min(axis=0) >= 0)
    if missing == "error" and (lacking := int((counted & ~complete).sum())):
        names = [name for name, gap in zip(cases.names, cases.has_missing, strict=True) if gap]
        raise InvalidInput(
            f"{lacking:,} of the rows miss a value of {listed(names)}, and leaving them out can "
            "bias the effect",
            Advice("leave them out, if they are missing by chance alone,", missing="drop"),
        )
    if not complete.any():
        raise InvalidInput(f"no case has values for all of {listed(cases.names)}")
    return cases if complete.all() else cases.take(complete)


def not_discrete(name: str, *advice: Advice) -> InvalidInput:
    """The error for a continuous variable where a table is needed."""
    return InvalidInput(
        f"{name} is continuous, and this needs discrete variables",
        *advice,
        Advice("estimate a linear effect from rows", "pgm.estimate_effect", rows=...),
    )
