"""Deep belief networks, learned greedily a layer at a time (Hinton, Osindero and Teh, 2006).

Each RBM learns the hidden means of the one below it, so deeper layers describe the data in more
abstract terms. As a model of the data, the top machine is undirected, and each one below it only
passes a draw down. The weights are also a start for a deep network.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from pgm.core.names import in_order
from pgm.data.matrix import Data, Matrix, read_matrix
from pgm.rbm.engine.incomplete import sampled_means
from pgm.rbm.engine.layers import hidden_means
from pgm.rbm.rbm import RBM
from pgm.rbm.rows import by_blocks, sampler
from pgm.rbm.training.dataset import Dataset
from pgm.rbm.training.declaration import Declaration
from pgm.runtime.arrays import Array
from pgm.runtime.checks import as_count
from pgm.runtime.errors import Advice, InvalidInput
from pgm.runtime.immutable import Immutable
from pgm.runtime.memory import require_memory
from pgm.runtime.rng import stream_keys

if TYPE_CHECKING:
    from pgm.data.encoding import States

_NO_RATINGS = 'a machine with missing="unstored" cannot be part of a stack'


class RBMStack(Immutable):
    """RBMs one above another, each with the hidden layer of the last as its visible layer.

    >>> rows = [[1, 1, 0, 0], [0, 0, 1, 1]] * 3
    >>> stack = pgm.rbm.RBMStack.fit(rows, hidden=[4, 2], seed=0)
    >>> stack
    <RBMStack of 4 → 4 → 2 units>
    >>> stack.reconstruct(rows[:1]).round()
    array([[1., 1., 0., 0.]])
    """

    machines: tuple[RBM, ...]
    """From the data upwards."""

    def __init__(self, machines: Iterable[RBM]) -> None:
        machines = in_order(machines, "the machines")
        if not machines or not all(isinstance(machine, RBM) for machine in machines):
            raise InvalidInput("a stack is built from a list of one or more RBMs")
        if machines[0].missing != "unobserved":
            raise InvalidInput(_NO_RATINGS)
        for level, (lower, upper) in enumerate(pairwise(machines), 1):
            if upper.visible_units != "binary" or len(upper.weights) != len(lower.hidden_bias):
                raise InvalidInput(
                    f"machine {level} needs {len(lower.hidden_bias):,} binary visible units to "
                    f"stand on the one below, but it is {upper}"
                )
        self._set(machines=machines)

    @staticmethod
    def fit(
        data: Data,
        hidden: Iterable[int],
        *,
        visible_units: str | Mapping[str, str] | None = None,
        states: States = None,
        valid: Data = None,
        seed: int | None = None,
        **options: Any,
    ) -> RBMStack:
        """Learn one RBM for each size in `hidden`, from the bottom up.

        The other options are those of `RBM.fit`; `visible_units` and `states` are for the lowest
        machine.
        """
        sizes = [as_count(size, "a layer's size") for size in in_order(hidden, "hidden")]
        if options.get("missing") == "unstored":
            raise InvalidInput(_NO_RATINGS)
        if options.get("start") is not None:
            way = Advice(
                "train each machine from its own start, and join them", "RBMStack", machines=...
            )
            raise InvalidInput("one start cannot serve every machine of a stack", way)
        rows = Dataset(data, Declaration(visible_units, states))
        held_out = None if valid is None else Dataset(valid, rows.layer)
        machines: list[RBM] = []
        for size, key in zip(sizes, stream_keys(seed, len(sizes)).tolist(), strict=True):
            if machines:
                rows = _codes(machines[-1], rows, key)
                held_out = None if held_out is None else _codes(machines[-1], held_out, key)
            machines.append(RBM.fit(rows, size, valid=held_out, seed=key, **options))
        return RBMStack(machines)

    def encode(self, visible: Data) -> Any:
        """The means of the top layer, passed up from each row."""
        rows = self.machines[0]._visible.read(visible, missing=True)
        values: Data = Matrix(rows.values)
        for machine in self.machines:
            values = machine.encode(values)
        return rows.like(values, self.machines[-1].hidden_names)

    def decode(self, hidden: Data) -> Any:
        """The visible means, passed down from each row of the top layer."""
        rows = read_matrix(hidden, self.machines[-1].hidden_names)
        values: Data = rows.values
        for machine in reversed(self.machines):
            values = machine.decode(values)
        return rows.like(values, self.machines[0]._visible.column_names)

    def reconstruct(self, visible: Data) -> Any:
        """`decode(encode(visible))`."""
        return self.decode(self.encode(visible))

    def generate(
        self, n: int, *, steps: int = 1000, seed: int | None = None, check: bool = True
    ) -> Any:
        """New rows: the top machine generates, and each one below draws from what it is handed.

        The options are those of `RBM.generate`.
        """
        *lower, top = self.machines
        keys = stream_keys(seed, len(self.machines)).tolist()
        rows = top.generate(n, steps=steps, seed=keys.pop(), check=check)
        for machine in reversed(lower):
            rows = machine.sample_visible(rows, seed=keys.pop())
        return rows

    def __repr__(self) -> str:
        sizes = [len(self.machines[0].visible_names), *(len(m.hidden_bias) for m in self.machines)]
        return f"<RBMStack of {' → '.join(map('{:,}'.format, sizes))} units>"


def _codes(machine: RBM, dataset: Dataset, seed: int) -> Dataset:
    """The hidden means of the rows. Missing values take their rough means first."""
    require_memory(4.0 * dataset.count * len(machine.hidden_bias), "the hidden means of the rows")
    gibbs = sampler(machine, seed)

    def encoded(rows: Array) -> Array:
        columns = machine._to_layers(rows)
        if (missing := np.isnan(columns)).any():
            means, _ = sampled_means(gibbs, columns, chains=2, steps=20, readout=np.asarray)
            columns = np.where(missing, means, columns)
        return hidden_means(machine._layers, columns).astype(np.float32)

    chunks = [by_blocks(machine, Matrix(chunk.values), encoded) for chunk in dataset.chunks()]
    return Dataset(chunks, Declaration())
