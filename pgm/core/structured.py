"""Factors too large to hold as one table, which are products of many small ones.

The engines over tables ask for `parts()`. A `Coupling` between two layers is also read directly, by
the matrix engine of `pgm.rbm.engine`.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pgm.core.factor import Factor
from pgm.core.variable import Variable, as_variables
from pgm.runtime.arrays import Floats, Ints, frozen
from pgm.runtime.checks import as_floats
from pgm.runtime.errors import InvalidInput
from pgm.runtime.immutable import Immutable
from pgm.runtime.memory import require_memory


class Stack(NamedTuple):
    """Many tables of one shape, with no Python object for each."""

    scopes: Ints
    """Shaped (table, axis): positions among the variables of the compound factor."""
    logs: Floats
    """Shaped (table, *states): the log weights."""

    def factors(self, variables: Sequence[Variable]) -> list[Factor]:
        """Each table as an object of its own."""
        return [
            Factor.unchecked(tuple(variables[i] for i in scope), logs.copy(), in_logs=True)
            for scope, logs in zip(self.scopes, self.logs, strict=True)
        ]


class Compound(Immutable, ABC):
    """A factor that is a product of small tables."""

    variables: tuple[Variable, ...]

    @abstractmethod
    def parts(self) -> Sequence[Factor | Stack]:
        """The tables. A `Factor` may bring in auxiliary variables, which engines sum out."""


class Coupling(Compound):
    """A weight matrix as one factor: exp(Σᵢⱼ rowᵢ · weights[i, j] · columnⱼ).

    Each variable has the states 0 and 1, or −1 and 1, in that order. Rows and columns are two
    layers, as in an RBM, or they share variables, as in a Boltzmann machine, where each pair is
    weighted once by keeping only the upper triangle.

    >>> v, h = pgm.Variable("v", 2), pgm.Variable("h", 2)
    >>> pgm.MarkovNet([pgm.Coupling([v], [h], [[np.log(5)]])]).probability({"v": 1, "h": 1})
    0.62...
    """

    rows: tuple[Variable, ...]
    columns: tuple[Variable, ...]
    weights: Floats

    def __init__(
        self, rows: Iterable[Variable], columns: Iterable[Variable], weights: ArrayLike
    ) -> None:
        rows = as_variables(rows, "a coupling's rows")
        columns = as_variables(columns, "a coupling's columns")
        for variable in rows + columns:
            if variable.states not in ((0, 1), (-1, 1)):
                raise InvalidInput(
                    f"a coupling's variables have the states 0, 1 or -1, 1, unlike {variable}"
                )
        require_memory(16.0 * len(rows) * len(columns), "a coupling's copy of the weights")
        matrix = as_floats(weights, "a coupling's weights")
        if matrix.shape != (len(rows), len(columns)) or not np.isfinite(matrix).all():
            raise InvalidInput(
                f"a coupling's weights must be finite, in shape {len(rows), len(columns)}"
            )
        variables = as_variables(list(dict.fromkeys(rows + columns)), "a coupling's variables")
        self._set(rows=rows, columns=columns, weights=frozen(matrix), variables=variables)

    def parts(self) -> list[Stack]:
        """A 2 × 2 table for each weight but zero, or a bias where its row and column are one."""
        position = {variable: i for i, variable in enumerate(self.variables)}
        row, column = np.nonzero(self.weights)
        pairs = np.stack(
            [row, np.array([position[v] for v in self.columns], np.int64)[column]], axis=1
        )
        values = np.array([variable.states for variable in self.variables], float).reshape(-1, 2)
        logs = values[pairs[:, 0], :, None] * values[pairs[:, 1], None, :]
        logs *= self.weights[row, column, None, None]
        own = pairs[:, 0] == pairs[:, 1]
        return [
            Stack(pairs[~own], logs[~own]),
            Stack(pairs[own, :1], logs[own].diagonal(axis1=1, axis2=2)),
        ]

    def __repr__(self) -> str:
        return f"<Coupling of {len(self.rows)} × {len(self.columns)} units>"


AnyFactor = Factor | Compound
"""What a model is a product of."""


def as_tables(factors: Iterable[AnyFactor]) -> list[Factor]:
    """The same product, with a `Factor` for each small table of a coupling or a grid."""
    tables = []
    for factor in factors:
        if isinstance(factor, Factor):
            tables.append(factor)
        elif isinstance(factor, Compound):
            for part in factor.parts():
                tables += [part] if isinstance(part, Factor) else part.factors(factor.variables)
        else:
            raise InvalidInput(f"this needs factors, such as a model's .factors, not {factor!r}")
    return tables


def edges_of(factor: AnyFactor) -> Iterable[tuple[str, str]]:
    """The pairs of names that share a table of the factor."""
    names = [variable.name for variable in factor.variables]
    if isinstance(factor, Factor):
        return combinations(names, 2)
    parts = factor.parts()
    scopes = (
        np.array(names, object)[part.scopes].tolist() for part in parts if isinstance(part, Stack)
    )
    return (edge for stack in scopes for scope in stack for edge in combinations(scope, 2))
