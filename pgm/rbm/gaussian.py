"""An RBM with Gaussian visible units, alone or among others, and its exact queries.

Given the hidden layer, visible unit i is normal, with the mean aᵢ + σᵢ (Wh)ᵢ and the deviation σᵢ.
So the posterior of the hidden layer is a table, and that of a visible unit is a mixture over it.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import TYPE_CHECKING, Any

import numpy as np

from pgm.core.continuous import Continuous
from pgm.core.evidence import UNOBSERVED, Domain, Evidence, Given, Likelihood, observed_in
from pgm.core.factor import Factor
from pgm.core.mixtures import GaussianMixture
from pgm.core.names import Names, as_ordered_names
from pgm.core.variable import Variable
from pgm.inference.sampling.ais import Estimate, anneal
from pgm.rbm.engine.chains import path_to
from pgm.rbm.engine.enumeration import (
    draw_exactly,
    hidden_log_weights,
    log_partition,
    over_blocks,
    require_enumerable,
)
from pgm.rbm.engine.kinds import softmax
from pgm.rbm.engine.layers import LARGEST_PARAMETER, Clamped, clamp_evidence
from pgm.rbm.rbm import RBM
from pgm.rbm.units import bias_factors
from pgm.runtime.arrays import Floats, log_of
from pgm.runtime.checks import as_count
from pgm.runtime.errors import Advice, InvalidInput
from pgm.runtime.memory import require_memory
from pgm.runtime.rng import generator

if TYPE_CHECKING:
    import pandas as pd

_NEVER = -1e12  # The bias of a state that soft evidence rules out.


class GaussianRBM(RBM):
    """An `RBM` with `Continuous` visible units. It is a mixture over the hidden states.

    Evidence gives a number for a Gaussian unit, and a state for any other. Exact answers need at
    most 25 unobserved hidden units.
    """

    @cached_property
    def factors(self) -> tuple[Factor | GaussianCoupling, ...]:
        """A factor for each hidden unit's bias, then one for all the other terms of the energy."""
        coupling = GaussianCoupling(
            tuple(self.variables.values()), self.weights, self.visible_bias, self._scales
        )
        return (*bias_factors(self._hidden_domain.variables, self.hidden_bias), coupling)

    def query(
        self, targets: Names, given: Given = None, likelihood: Likelihood = None
    ) -> Factor | GaussianMixture:
        """The distribution of one visible unit, or the joint distribution of some hidden ones."""
        return UnitPosteriors(self, given, likelihood).joint(targets)

    def marginals(
        self, given: Given = None, likelihood: Likelihood = None
    ) -> Mapping[str, Factor | GaussianMixture]:
        """The distribution of every unit. Each is worked out when it is read."""
        return UnitPosteriors(self, given, likelihood)

    def log_partition(self, given: Given = None, likelihood: Likelihood = None) -> float:
        """The log of the weight that agrees with the evidence, integrated over the other units."""
        if given is None and likelihood is None:
            return self._log_layer_total + float(self._log_scales.sum())
        clamped, _ = _clamped(self, given, likelihood)
        return clamped.log_offset + log_partition(clamped.layers)

    def estimate_log_partition(
        self,
        given: Given = None,
        likelihood: Likelihood = None,
        *,
        runs: int = 128,
        steps: int | None = None,
        seed: int | None = None,
        check: bool = True,
    ) -> Estimate[float]:
        """`log_partition` at any size, as `DiscreteModel.estimate_log_partition` describes."""
        clamped, _ = _clamped(self, given, likelihood)
        return anneal(path_to(clamped.layers, clamped.log_offset), runs, steps, seed, check)

    def sample(
        self,
        count: int,
        given: Given = None,
        likelihood: Likelihood = None,
        *,
        seed: int | None = None,
    ) -> pd.DataFrame:
        """Independent exact draws of all the units. `generate` has no limit of size."""
        return _sample(self, count, given, likelihood, seed)

    @cached_property
    def _discrete_domain(self) -> Domain:
        """The discrete visible units, then the hidden ones."""
        return Domain(tuple(unit for unit in self.variables.values() if isinstance(unit, Variable)))

    @cached_property
    def _hidden_domain(self) -> Domain:
        return Domain(tuple(Variable(name, 2) for name in self.hidden_names))


@dataclass(frozen=True, eq=False, repr=False)
class GaussianCoupling:
    """The factor exp(−Σ(vᵢ − aᵢ)² / 2σᵢ² + Σ(vᵢ / σᵢ)Wᵢⱼhⱼ), over visible and then hidden units.

    A discrete unit has aᵢvᵢ in place of its square, and a scale of 1.
    """

    variables: tuple[Continuous | Variable, ...]
    weights: Floats
    bias: Floats
    scale: Floats

    def __repr__(self) -> str:
        return "<GaussianCoupling of {} × {} units>".format(*self.weights.shape)


class UnitPosteriors(Mapping[str, Factor | GaussianMixture]):
    """A mapping from each unit's name to its distribution given the evidence."""

    def __init__(self, rbm: GaussianRBM, given: Given, likelihood: Likelihood) -> None:
        self._rbm = rbm
        self._clamped, self._observed = _clamped(rbm, given, likelihood)
        self._hidden_values = self._clamped.values[len(rbm.weights) :]
        require_enumerable(self._clamped.layers)
        states = 2 ** len(self._clamped.layers.hidden_bias)
        require_memory(56.0 * states, f"a mixture of {states:,} Gaussians")

    def joint(self, targets: Names) -> Factor | GaussianMixture:
        """The distribution of one visible unit, or of some hidden ones together."""
        units = [self._rbm.variables[name] for name in as_ordered_names(targets, "the targets")]
        if len(units) == 1 and isinstance(units[0], Continuous):
            return self._mixture(units[0])
        if len(units) == 1 and units[0].name in self._rbm.visible_names:
            return self._discrete(units[0])
        hidden = [unit for unit in units if unit.name in self._rbm.hidden_names]
        if not units or len(hidden) < len(units):
            raise InvalidInput(
                "the targets must be one visible unit, or hidden units",
                Advice("draw from any joint distribution", "sample", count=...),
            )
        names = [unit.name for unit in hidden]
        table = self._free_hidden.sum_out(set(self._free_hidden.names) - set(names))
        for unit, value in zip(
            self._rbm._hidden_domain.variables, self._hidden_values, strict=True
        ):
            if unit.name in names and not math.isnan(value):
                table *= Factor(unit, [1 - value, value])
        return table.aligned(hidden)

    @cached_property
    def _free_hidden(self) -> Factor:
        units = zip(self._rbm._hidden_domain.variables, self._hidden_values, strict=True)
        scope = tuple(unit for unit, value in units if math.isnan(value))
        logs = np.concatenate(list(over_blocks(hidden_log_weights, self._clamped.layers)))
        return Factor.unchecked(scope, logs.reshape([2] * len(scope)), in_logs=True).normalize()

    def _mixture(self, unit: Continuous) -> GaussianMixture:
        rbm = self._rbm
        (column,) = self._rbm._visible.columns(unit.name)
        if not math.isnan(value := self._observed[rbm._visible.numbers[unit.name]]):
            return GaussianMixture(unit, np.ones(1), np.array([value]), np.zeros(1))
        fields = self._fields(column)
        scale = rbm._scales[column]
        means = rbm.visible_bias[column] + scale * fields
        sds = np.full(len(fields), scale)
        return GaussianMixture(unit, self._free_hidden.values.ravel(), means, sds)

    def _discrete(self, unit: Variable) -> Factor:
        layer = self._rbm._visible
        if not math.isnan(state := self._observed[layer.numbers[unit.name]]):
            return Factor(unit, np.arange(len(unit)) == state)
        require_memory(32.0 * len(unit) * self._free_hidden.values.size, "a mixture of tables")
        fields = [self._fields(column) for column in layer.columns(unit.name)]
        fields = [0 * fields[0]] * (len(unit) - len(fields)) + fields
        return Factor(unit, softmax(np.array(fields), axis=0) @ self._free_hidden.values.ravel())

    def _fields(self, column: int) -> Floats:
        """The field of a free column, for each state of the free hidden units."""
        layers = self._clamped.layers
        place = np.isnan(self._clamped.values[:column]).sum()
        terms = np.outer(layers.weights[place], [0, 1])
        return np.asarray(reduce(np.add.outer, terms, np.array(layers.visible_bias[place])).ravel())

    def __getitem__(self, name: str) -> Factor | GaussianMixture:
        return self.joint([name])

    def __iter__(self) -> Iterator[str]:
        return iter(self._rbm.variables)

    def __len__(self) -> int:
        return len(self._rbm.variables)

    def __repr__(self) -> str:
        return f"<The marginals of {len(self):,} units>"


def _sample(
    rbm: GaussianRBM, count: int, given: Given, likelihood: Likelihood, seed: int | None
) -> pd.DataFrame:
    """A hidden state by enumeration, and then the visible units given it."""
    import pandas as pd

    from pgm.data.cases import labelled

    count = as_count(count, "the number of draws", least=0)
    clamped, observed = _clamped(rbm, given, likelihood)
    size = 48.0 * count * len(clamped.values)
    require_memory(size, "drawing", Advice("draw fewer rows at a time"))
    rows = clamped.completed(*draw_exactly(clamped.layers, count, generator(seed)))
    visible, hidden = np.hsplit(rows, [len(rbm.weights)])
    visible = np.where(
        np.isnan(observed), rbm._visible.collapsed(rbm._from_layers(visible)), observed
    )
    cells: dict[str, Any] = {}
    for unit, values in zip(rbm.variables.values(), [*visible.T, *hidden.T], strict=True):
        cells[unit.name] = labelled(unit, values.astype(int)) if type(unit) is Variable else values
    return pd.DataFrame(cells)


def _clamped(rbm: GaussianRBM, given: Given, likelihood: Likelihood) -> tuple[Clamped, Floats]:
    """What the evidence leaves of the layers, and each visible unit's value or NaN."""
    layer, domain = rbm._visible, rbm._discrete_domain
    observed, states = _measurements(rbm, given)
    evidence = domain.evidence(states, likelihood)
    weights = evidence.weights if len(evidence.weights) else np.ones(domain.state_starts[-1])
    count = len(domain.variables) - len(rbm.hidden_names)
    bias = rbm._layers.visible_bias.copy()
    log_offset = 0.0
    for number, unit in enumerate(domain.variables[:count]):
        logs = log_of(weights[domain.state_starts[number] : domain.state_starts[number + 1]])
        if (state := evidence.states[number]) != UNOBSERVED:
            logs[np.arange(len(logs)) != state] = -np.inf
        if not len(possible := np.flatnonzero(logs > -np.inf)):
            raise domain.impossible(evidence)
        if len(possible) == 1:
            observed[layer.numbers[unit.name]] = possible[0]
            log_offset += logs[possible[0]]
        elif unit.name in layer.categorical:  # Soft evidence on a free unit changes its bias.
            bias[layer.columns(unit.name)] += np.maximum(logs, _NEVER)
        else:
            bias[layer.columns(unit.name)] += logs[1] - logs[0]
            log_offset += logs[0]
    on_hidden = Evidence(evidence.states[count:], weights[domain.state_starts[count] :])
    (columns,) = rbm._to_layers(observed[None])
    tilted = rbm._layers._replace(visible_bias=bias)
    clamped = domain.possible(clamp_evidence(tilted, on_hidden, columns), evidence)
    log_offset += clamped.log_offset + rbm._log_scales[np.isnan(columns)].sum()
    return clamped._replace(log_offset=float(log_offset)), observed


def _measurements(rbm: GaussianRBM, given: Given) -> tuple[Floats, dict[str, Any]]:
    """For each visible unit the number that is given or NaN, and the rest of the evidence."""
    values = np.full(len(rbm.visible_names), np.nan)
    states = {}
    for name, value in observed_in(given).items():
        unit = rbm.variables[name]
        if isinstance(unit, Variable):
            states[unit.name] = value
        elif abs(number := unit.value(value)) <= LARGEST_PARAMETER:
            values[rbm._visible.numbers[unit.name]] = number
        else:
            raise InvalidInput(f"{unit.name} takes a finite number within ±{LARGEST_PARAMETER:g}")
    return values, states
