"""How good an RBM is: energies and likelihoods of rows, exact or estimated."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from pgm.core.names import Names
from pgm.data.matrix import Data, Matrix
from pgm.inference.sampling.ais import Estimate, anneal
from pgm.rbm.engine import layers as engine
from pgm.rbm.engine.chains import path_to
from pgm.rbm.engine.conditionals import conditional_logs
from pgm.rbm.engine.enumeration import can_enumerate, log_partition
from pgm.rbm.engine.incomplete import exact_means, exact_work, sampled_means, shared_states
from pgm.rbm.engine.layers import Layers, clamp, own_log_weights
from pgm.rbm.rows import by_blocks, read_hidden, sampler
from pgm.rbm.visible import Readout
from pgm.runtime.arrays import Array, Floats
from pgm.runtime.checks import as_count
from pgm.runtime.errors import Advice, InvalidInput
from pgm.runtime.memory import require_memory

if TYPE_CHECKING:
    from pgm.rbm.rbm import RBM

Summed = Callable[[Layers], Estimate[float]]
"""A way to find log Z: `exact_sum` or `estimated_sum`."""

_MOST_EXACT_WORK = 2**22  # terms for one row, which take a few times as long as its chains would


def energy(rbm: RBM, visible: Data, hidden: Data) -> Any:
    """E(v, h)."""
    rows = rbm._visible.read(visible)
    codes = read_hidden(rbm, hidden).in_order_of(rows)
    counts = len(rows.values), len(codes.values)
    if counts[0] != counts[1] and 1 not in counts:
        raise InvalidInput("there are {:,} visible rows but {:,} hidden ones".format(*counts))
    layers = rbm._layers
    count = max(counts) if all(counts) else 0
    visibles = np.broadcast_to(rows.values, (count, len(rbm.visible_names)))
    hiddens = np.broadcast_to(codes.values, (count, len(rbm.hidden_bias)))
    energies = np.empty(count)
    for block in Matrix(visibles).blocks(len(rbm.hidden_bias)):
        states = rbm._to_layers(visibles[block])
        fields = states @ layers.weights + layers.hidden_bias
        energies[block] = 0.0 - own_log_weights(layers, states) - (fields * hiddens[block]).sum(1)
    return (codes if rows.single or counts[0] != len(energies) else rows).like(energies)


def free_energy(rbm: RBM, visible: Data) -> Any:
    """The energy with the hidden layer summed out."""
    rows = rbm._visible.read(visible)
    return by_blocks(rbm, rows, lambda v: engine.free_energy(rbm._layers, rbm._to_layers(v)))


def pseudo_log_likelihood(rbm: RBM, visible: Data) -> Any:
    """Σᵢ log p(vᵢ | the others)."""
    firsts = rbm._visible.starts[:-1]

    def score(rows: Array) -> Array:
        logs = conditional_logs(rbm._layers, rbm._to_layers(rows), firsts)
        return np.asarray((logs - rbm._log_scales[firsts]).sum(axis=1))

    return by_blocks(rbm, rbm._visible.read(visible, whole=True), score)


def log_likelihoods(rbm: RBM, rows: Data, ignore: Names, summed: Summed) -> Estimate[Any]:
    """log p(v). `summed` finds log Z, and the same for the units that a row leaves free."""
    matrix = rbm._visible.read(rows, missing=True, whole=True, ignore=ignore)
    layers = rbm._layers
    unseen = np.full(len(rbm.hidden_bias), np.nan)
    total = summed(layers)

    def score(rows: Array) -> Array:
        states = rbm._to_layers(rows)
        missing = np.isnan(states)
        errors = np.zeros(len(rows))
        logs = -engine.free_energy(layers, np.where(missing, 0, states))
        for row in np.flatnonzero(missing.any(axis=1)):
            clamped = clamp(layers, np.concatenate([states[row], unseen]))
            rest = summed(clamped.layers)
            logs[row], errors[row] = clamped.log_offset + rest.value, rest.error
        logs -= total.value + ~missing @ rbm._log_scales
        return np.stack([logs, np.hypot(errors, total.error)], axis=1)

    both = by_blocks(rbm, Matrix(matrix.values), score)
    return Estimate(matrix.like(both[:, 0]), matrix.like(both[:, 1]))


def exact_sum(rbm: RBM, layers: Layers) -> Estimate[float]:
    """log Z of some of the machine's layers, by enumeration. That of them all is remembered."""
    return Estimate(rbm._log_layer_total if layers is rbm._layers else log_partition(layers), 0.0)


def estimated_sum(
    layers: Layers, runs: int, steps: int | None, seed: int, check: bool
) -> Estimate[float]:
    """log Z of some layers, by enumeration where it can be done, and else by annealing."""
    if can_enumerate(layers):
        return Estimate(log_partition(layers), 0.0)
    return anneal(path_to(layers), runs, steps, seed, check)


def estimate_missing(
    rbm: RBM, rows: Data, chains: int, steps: int, seed: int | None
) -> Estimate[Any]:
    """The mean of each missing value, given the rest of its row."""
    matrix = rbm._visible.read(rows, missing=True)
    gibbs = sampler(rbm, seed)
    chains = as_count(chains, "chains", least=2)
    steps = as_count(steps, "steps")
    layers, readout = rbm._layers, Readout(rbm._visible)
    width = shared_states(layers) or chains * max(rbm.weights.shape)
    require_memory(64.0 * width, "the chains of one row", Advice("run fewer", chains=...))

    def read_out(means: Floats) -> Floats:
        return readout(rbm._from_layers(means))

    def fill(rows: Array) -> Array:
        states = rbm._to_layers(rows)
        known = readout(rbm._visible.expanded(rows))
        means, errors = np.zeros((2, *known.shape))
        exact = (exact_work(layers, states) <= _MOST_EXACT_WORK) | bool(shared_states(layers))
        means[exact] = read_out(exact_means(layers, states[exact]))
        if not exact.all():
            found = sampled_means(gibbs, states[~exact], chains, steps, read_out)
            means[~exact], errors[~exact] = found
        return np.stack([np.where(np.isnan(known), means, known), errors * np.isnan(known)], axis=1)

    both = by_blocks(rbm, Matrix(matrix.values), fill, width=width)
    return Estimate(*(matrix.like(both[:, part], readout.names) for part in (0, 1)))
