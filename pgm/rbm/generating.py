"""New rows from an RBM: exact draws if a layer is small, and else the ends of checked chains."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from pgm.core.names import ByName, as_mapping
from pgm.data.matrix import read_matrix
from pgm.rbm.engine.backend import Backend
from pgm.rbm.engine.block_gibbs import BlockGibbs
from pgm.rbm.engine.chains import CHAINS_IN_A_BLOCK
from pgm.rbm.engine.enumeration import can_enumerate, draw_exactly
from pgm.rbm.engine.exploring import base_among, cooled, mixed, pilot_rows
from pgm.rbm.engine.layers import Layers, clamp
from pgm.runtime.arrays import Array, Floats
from pgm.runtime.checks import as_count
from pgm.runtime.errors import Advice, InvalidInput, NotConverged
from pgm.runtime.memory import require_memory
from pgm.runtime.parallel import spans
from pgm.runtime.progress import Progress
from pgm.runtime.rng import generator

if TYPE_CHECKING:
    from pgm.rbm.rbm import RBM

_CHAINS_COMPARED = 256
_ERRORS_ALLOWED = 5.0


def generate(rbm: RBM, n: int, given: Any, steps: int, seed: int | None, check: bool) -> Any:
    """`RBM.generate` describes the arguments."""
    n = as_count(n, "n", least=0)
    steps = as_count(steps, "steps")
    layer = rbm._visible
    size = 32.0 * n * sum(rbm.weights.shape)
    require_memory(size, f"generating {n:,} rows", Advice("ask for fewer at a time"))
    fixed, hidden = _held_values(rbm, given)
    columns = rbm._to_layers(fixed).repeat(max(n, 1), axis=0)
    free = np.isnan(columns[0])
    layers = clamp(rbm._layers, np.append(columns[0], hidden)).layers
    if can_enumerate(layers):
        columns[:n, free] = draw_exactly(layers, n, generator(seed))[0]
    else:
        columns[:n, free] = _by_chains(layers, n, steps, seed, check)
    drawn = layer.collapsed(rbm._from_layers(columns[:n]))
    return layer.labelled(np.where(np.isnan(fixed), drawn, fixed))


def _by_chains(layers: Layers, count: int, steps: int, seed: int | None, check: bool) -> Array:
    """Chains cool for half of their steps, and then jump between the modes that a pilot found."""
    gibbs = BlockGibbs(layers, Backend(seed))
    anchors = pilot_rows(layers)
    base = base_among(layers, anchors)
    half = (steps + 1) // 2
    rows = np.empty((max(count, _CHAINS_COMPARED * check), len(base)), np.float32)
    with Progress("Generating", len(rows)) as progress:
        for block in spans(len(rows), CHAINS_IN_A_BLOCK):
            size = block.stop - block.start
            rows[block] = mixed(gibbs, cooled(gibbs, base, size, half), anchors, half)
            progress.advance(size)
    if check:
        quenched = cooled(gibbs, np.zeros_like(base), _CHAINS_COMPARED, 1)
        _require_alike(rows, mixed(gibbs, quenched, anchors, half), steps)
    return rows[:count]


def _require_alike(cooled_rows: Array, quenched_rows: Array, steps: int) -> None:
    """Chains that have mixed forget how they began, so both kinds give each unit one mean."""
    variance = np.concatenate([cooled_rows, quenched_rows]).var(axis=0).clip(min=0.25)
    error = np.sqrt(variance * (1 / len(cooled_rows) + 1 / _CHAINS_COMPARED))
    gaps = np.abs(cooled_rows.mean(axis=0) - quenched_rows.mean(axis=0)) / error
    if gaps.max(initial=0) > _ERRORS_ALLOWED:
        raise NotConverged(
            f"after {steps:,} steps the chains have not mixed: the mean of a unit differs by "
            f"{gaps.max():.0f} standard errors between two ways of starting them",
            Advice("run them longer", steps=4 * steps),
            Advice("take the rows anyway", check=False),
        )


def _held_values(rbm: RBM, given: Any) -> tuple[Floats, Floats]:
    """One row of visible values, and the hidden states, with NaN for each free unit."""
    layer = rbm._visible
    hidden = np.full(len(rbm.hidden_names), np.nan)
    if given is None:
        return np.full((1, len(layer.names)), np.nan), hidden
    if isinstance(given, Mapping) or hasattr(given, "to_frame"):  # A Series has labels too.
        cells: dict[str, Any] = dict.fromkeys(layer.names + rbm.hidden_names, np.nan)
        spellings = ByName({name: name for name in cells})
        for name, value in as_mapping(given, "given maps names to values").items():
            cells[spellings[name]] = value
        given = [cells]
        states = read_matrix(given, rbm.hidden_names)
        states.check(binary=True, missing=True, whole=True)
        hidden = np.asarray(states.values, np.float64)[0]
    rows = np.asarray(layer.read(given, missing=True, whole=True).values, np.float64)
    if len(rows) != 1:
        raise InvalidInput(f"given must be one row, not {len(rows):,}")
    return rows, hidden
