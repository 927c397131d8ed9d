"""An RBM of binary and categorical units, which is a discrete model like any other."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from pgm.core.factor import Factor
from pgm.core.names import Names
from pgm.core.structured import AnyFactor, Compound, Coupling, Stack
from pgm.core.variable import Variable
from pgm.data.matrix import Data, as_named, is_table
from pgm.model import DiscreteModel
from pgm.rbm.engine.enumeration import can_enumerate, log_partition
from pgm.rbm.rbm import RBM
from pgm.rbm.units import bias_factors
from pgm.runtime.arrays import Floats
from pgm.runtime.errors import TooLarge
from pgm.runtime.memory import require_memory

if TYPE_CHECKING:
    from pgm.model.rows import Impossible, Unseen
    from pgm.rbm.visible import VisibleLayer

_BYTES_PER_BIAS_FACTOR = 1000


class DiscreteRBM(RBM, DiscreteModel):
    """An `RBM` with no Gaussian unit, and so a `DiscreteModel` too."""

    @cached_property
    def factors(self) -> tuple[AnyFactor, ...]:
        """A factor for each unit's bias, then one for the weights."""
        units, count, layer = self._domain.variables, len(self.visible_names), self._visible
        size = _BYTES_PER_BIAS_FACTOR * len(units) + 2.0 * self.weights.nbytes
        require_memory(size, "writing the machine as factors")
        hidden = bias_factors(units[count:], self.hidden_bias)
        if not layer.categorical:
            coupling = Coupling(units[:count], units[count:], self.weights)
            return (*bias_factors(units[:count], self.visible_bias), *hidden, coupling)
        visible = [
            Factor.unchecked((unit,), by_state(layer, unit.name, self.visible_bias), in_logs=True)
            for unit in units[:count]
        ]
        weights = [by_state(layer, name, self.weights) for name in layer.names]
        return (*visible, *hidden, SoftmaxCoupling(units, weights))

    def predict_proba(
        self,
        rows: Data,
        target: Names,
        *,
        impossible: Impossible = "error",
        ignore: Names = (),
        unseen: Unseen = "error",
    ) -> Any:
        """As `RBM.predict_proba`. It also takes hidden units, and all that any model does."""
        return self._by_either("predict_proba", rows, target, impossible, ignore, unseen)

    def predict(
        self,
        rows: Data,
        target: Names,
        *,
        impossible: Impossible = "error",
        ignore: Names = (),
        unseen: Unseen = "error",
    ) -> Any:
        """Each row's most probable state of the target, by `predict_proba`."""
        return self._by_either("predict", rows, target, impossible, ignore, unseen)

    def log_likelihood(
        self,
        rows: Data,
        *,
        impossible: Impossible = "error",
        ignore: Names = (),
        unseen: Unseen = "error",
    ) -> Any:
        """As `RBM.log_likelihood`, with `unseen` as for any model."""
        if unseen != "error":
            from pgm.model.rows import table_for

            rows = table_for(self, rows, unseen)
        return super().log_likelihood(rows, impossible=impossible, ignore=ignore)

    def _by_either(
        self, method: str, rows: Data, target: Any, impossible: str, ignore: Names, unseen: Unseen
    ) -> Any:
        """The answer by free energies, or else by the general engines."""
        from pgm.model.rows import is_one, table_for

        visible_only = is_one(target) and self.variables[target].name not in self.hidden_names
        if is_table(rows) or unseen != "error":
            rows = table_for(self, rows, unseen)
            visible_only &= all(rows.find(name) is None for name in self.hidden_names)
        try:
            if visible_only:
                return getattr(RBM, method)(
                    self, rows, target, impossible=impossible, ignore=ignore
                )
        except TooLarge:
            if self.weights.all():  # Only zeros could let elimination through.
                raise
        general = getattr(DiscreteModel, method)
        return general(self, rows, target, impossible=impossible, ignore=ignore, unseen=unseen)

    @cached_property
    def _log_layer_total(self) -> float:
        return log_partition(self._layers) if can_enumerate(self._layers) else self.log_partition()

    def _named_rows(self, rows: Data) -> Data:
        return as_named(rows, self.visible_names)


def by_state(layer: VisibleLayer, name: str, parameters: Floats) -> Floats:
    """A discrete unit's rows of the parameters, with zeros for the state 0 of a binary unit."""
    rows = parameters[layer.columns(name)]
    return rows if name in layer.categorical else np.concatenate([0 * rows, rows])


class SoftmaxCoupling(Compound):
    """The factor exp(Σᵢⱼ weights[i][vᵢ, j] · hⱼ), over visible units and then hidden ones."""

    weights: tuple[Floats, ...]

    def __init__(self, variables: Sequence[Variable], weights: Sequence[Floats]) -> None:
        self._set(variables=tuple(variables), weights=tuple(weights))

    def parts(self) -> list[Stack]:
        """For each visible unit, its table with each hidden one."""
        hidden = np.arange(len(self.weights), len(self.variables))
        stacks = []
        for number, weights in enumerate(self.weights):
            scopes = np.stack([np.full_like(hidden, number), hidden], axis=1)
            stacks.append(Stack(scopes, np.multiply.outer(weights.T, [0.0, 1.0])))
        return stacks

    def __repr__(self) -> str:
        count = len(self.weights)
        return f"<SoftmaxCoupling of {count} × {len(self.variables) - count} units>"
