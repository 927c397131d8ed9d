"""The Boltzmann machine with no restriction: any two binary units may be joined."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pgm.core.evidence import Domain
from pgm.core.structured import Coupling, edges_of
from pgm.core.variable import Variable
from pgm.data.matrix import Data, Matrix, as_named, read_matrix
from pgm.graphs.base import Positions
from pgm.graphs.graph import Graph
from pgm.model import DiscreteModel
from pgm.rbm.units import bias_factors, checked_parameters, hidden_names_beside, unit_names
from pgm.runtime.arrays import Floats
from pgm.runtime.checks import as_count, as_number
from pgm.runtime.errors import InvalidInput


class BoltzmannMachine(DiscreteModel):
    """Units with the states 0 and 1, or spins with −1 and 1, and the energy −(bᵀs + ½ sᵀWs).

    Args:
        weights: W, symmetric with a zero diagonal.
        bias: b.
        hidden: How many of the units, the last ones, are hidden.
        spins: Whether the states are −1 and 1.
        names: By default v0, v1, ..., then h0, h1, ...
        title: A description.
        positions: The (x, y) of any units.

    >>> machine = pgm.BoltzmannMachine([[0, np.log(5)], [np.log(5), 0]], [0, 0])
    >>> round(machine.probability({"v0": 1, "v1": 1}), 3)
    0.625
    """

    weights: Floats
    bias: Floats
    hidden: int
    spins: bool
    names: tuple[str, ...]

    def __init__(
        self,
        weights: ArrayLike,
        bias: ArrayLike,
        hidden: int = 0,
        *,
        spins: bool = False,
        names: Iterable[str] | None = None,
        title: str = "",
        positions: Positions | None = None,
    ) -> None:
        matrix = _symmetric(checked_parameters(weights, "the weights", None))
        count = len(matrix)
        hidden = as_count(hidden, "hidden", least=0)
        if hidden >= count:
            raise InvalidInput(f"of {count:,} units, at most {count - 1:,} can be hidden")
        if names is None:
            names = unit_names(None, "v", count - hidden, "") + unit_names(None, "h", hidden, "")
        self._set(
            weights=matrix,
            bias=checked_parameters(bias, "the bias", (count,)),
            hidden=hidden,
            spins=bool(spins),
            names=unit_names(names, "", count, "names"),
        )
        units = [Variable(name, (-1, 1) if spins else 2) for name in self.names]
        coupling = Coupling(units, units, np.triu(matrix))
        domain = Domain(tuple(units))
        super().__init__(domain.numbers, title, positions)
        self._declare(domain, [*bias_factors(units, self.bias), coupling])

    @property
    def visible_names(self) -> tuple[str, ...]:
        """The names of the units that data has columns for."""
        return self.names[: len(self.names) - self.hidden]

    @property
    def hidden_names(self) -> tuple[str, ...]:
        """The names of the others."""
        return self.names[len(self.names) - self.hidden :]

    @cached_property
    def graph(self) -> Graph:
        """The graph with an edge for each weight but zero."""
        return Graph(list(edges_of(self.factors[-1])), self.names, positions=self.positions)

    def energy(self, states: Data) -> Any:
        """The energy of each row of states of all the units."""
        rows = read_matrix(states, self.names)
        values = np.asarray(rows.values)
        (_as_bits(rows) if self.spins else rows).check(binary=True)
        return rows.like(0.0 - ((values @ self.weights / 2 + self.bias) * values).sum(axis=1))

    def _named_rows(self, rows: Data) -> Data:
        return as_named(rows, self.visible_names)

    @staticmethod
    def fit(
        data: Data,
        hidden: int = 0,
        *,
        method: str = "auto",
        weight_decay: float | None = None,
        updates: int = 5000,
        learning_rate: float = 0.05,
        seed: int | None = None,
    ) -> BoltzmannMachine:
        """Learn every weight and bias by maximum likelihood.

        Args:
            data: An array or a table of zeros and ones. NaN is unobserved. If it holds −1 and 1
                instead, the machine has `spins`, and its weights are an Ising model's couplings.
            hidden: How many hidden units to add.
            method: "exact" sums over all states and runs L-BFGS to the optimum, a local one if
                there are hidden units or missing values. "pcd" follows persistent chains. "auto" is
                exact where that is quick: up to 16 units, if few rows have missing values.
            weight_decay: λ in the penalty ½λΣW² over pairs, for each row. The default is
                0.1 / rows, which keeps weights finite where a pair of states never occurs.
            updates: How many steps "pcd" takes.
            learning_rate: The first rate of "pcd", which falls to zero.
            seed: The seed.

        >>> rows = [[0, 0]] * 5 + [[0, 1], [1, 0], [1, 1]]
        >>> machine = pgm.BoltzmannMachine.fit(rows, weight_decay=0)
        >>> round(machine.probability({"v0": 0, "v1": 0}), 3)
        0.625
        """
        from pgm.rbm.boltzmann_learning import learn

        rows = read_matrix(data)
        values = np.asarray(rows.values)
        if spins := bool((values == -1).any() and not (values == 0).any()):
            rows = _as_bits(rows)
            if weight_decay is not None:  # A weight between bits is four times one between spins.
                weight_decay = as_number(weight_decay, "weight_decay") / 16
        rows.check(binary=True, missing=True, whole=True)
        hidden = as_count(hidden, "hidden", least=0)
        visible = unit_names(rows.names, "v", rows.values.shape[1], "the columns")
        weights, bias = learn(
            np.asarray(rows.values), hidden, method, weight_decay, updates, learning_rate, seed
        )
        if spins:  # A bit is (s + 1) / 2.
            weights, bias = weights / 4, bias / 2 + weights.sum(axis=1) / 4
        names = visible + hidden_names_beside(visible, hidden)
        return BoltzmannMachine(weights, bias, hidden, spins=spins, names=names)

    def __repr__(self) -> str:
        title = f" {self.title!r}" if self.title else ""
        sizes = f"{len(self.visible_names):,} visible and {self.hidden:,} hidden units"
        return f"<BoltzmannMachine{title} with {sizes}>"


def _as_bits(spins: Matrix) -> Matrix:
    values = np.asarray(spins.values)
    spins.refuse(slice(0, None), (np.abs(values) != 1) & (values == values), "a spin is -1 or 1")
    return spins._replace(values=(values + 1) / 2)


def _symmetric(weights: Floats) -> Floats:
    if weights.shape[0] != weights.shape[1]:
        raise InvalidInput(f"the weights must be a square matrix, not shaped {weights.shape}")
    if len(own := np.flatnonzero(weights.diagonal())):
        raise InvalidInput(
            f"the diagonal of the weights must be zero, but unit {own[0]} has "
            f"{weights[own[0], own[0]]}: a unit's own term is its bias"
        )
    if len(odd := np.argwhere(~np.isclose(weights, weights.T, rtol=1e-12, atol=1e-15))):
        i, j = odd[0]
        raise InvalidInput(
            f"the weights must be symmetric, but [{i}, {j}] is {weights[i, j]} and [{j}, {i}] is "
            f"{weights[j, i]}"
        )
    return weights
