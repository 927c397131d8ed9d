"""Each visible unit's distribution given all the others, which needs no partition function."""

from __future__ import annotations

import math

import numpy as np

from pgm.rbm.engine.kinds import softplus
from pgm.rbm.engine.layers import Layers
from pgm.rbm.engine.split_sums import softplus_sums
from pgm.runtime.arrays import Floats, Ints, log_sum_exp
from pgm.runtime.memory import require_memory
from pgm.runtime.parallel import spans

_GRID_STEP, _GRID_MARGIN = 0.75, 9.0  # These integrate unit Gaussians to the last digit.
_CELLS_AT_A_TIME = 2**17


def conditional_logs(layers: Layers, rows: Floats, firsts: Ints) -> Floats:
    """log p(unit | all the other visible units), shaped (row, unit).

    `firsts` has the first column of each unit to score, in rising order.
    """
    kinds, fields = layers.kinds, rows @ layers.weights + layers.hidden_bias
    if kinds.are_binary:
        return _binary_logs(layers, rows, fields, firsts)
    logs = np.empty((len(rows), len(firsts)))
    binary = kinds.binary(rows.shape[1])[firsts]
    if binary.any():
        logs[:, binary] = _binary_logs(layers, rows, fields, firsts[binary])
    for place in np.flatnonzero(np.isin(firsts, kinds.gaussian)):
        logs[:, place] = _gaussian_logs(layers, rows, fields, firsts[place])
    for group in kinds.categorical:
        wanted = group[:, np.isin(group[0], firsts)]
        for part in spans(wanted.shape[1], _CELLS_AT_A_TIME // (len(group) * fields.size + 1) + 1):
            places = np.searchsorted(firsts, wanted[0, part])
            logs[:, places] = _categorical_logs(layers, rows, fields, wanted[:, part].T)
    return logs


def _binary_logs(layers: Layers, rows: Floats, fields: Floats, units: Ints) -> Floats:
    require_memory(72.0 * len(units) * len(layers.hidden_bias), "copies of the weights")
    weights, bias = layers.weights[units], layers.visible_bias[units]
    changed = softplus_sums(fields, np.concatenate([weights, -weights]))
    turned_on, turned_off = changed[:, : len(units)] + bias, changed[:, len(units) :] - bias
    flipped = np.where(rows[:, units] == 1, turned_off, turned_on)
    return -softplus(flipped - softplus(fields).sum(axis=1)[:, None])


def _categorical_logs(layers: Layers, rows: Floats, fields: Floats, columns: Ints) -> Floats:
    """`columns` is shaped (unit, state)."""
    weights, states = layers.weights[columns], rows[:, columns]
    others = fields[:, None] - np.einsum("rus,ush->ruh", states, weights)
    logs = softplus(others[:, :, None] + weights).sum(axis=3) + layers.visible_bias[columns]
    return np.asarray((logs * states).sum(axis=2) - log_sum_exp(logs, axis=2))


def _gaussian_logs(layers: Layers, rows: Floats, fields: Floats, unit: int) -> Floats:
    """The density is a mixture of unit Gaussians, so a plain sum over a grid is its integral."""
    weights, bias = layers.weights[unit], layers.visible_bias[unit]
    lowest = bias + np.minimum(weights, 0).sum() - _GRID_MARGIN
    highest = bias + np.maximum(weights, 0).sum() + _GRID_MARGIN
    size = 32 * (highest - lowest) / _GRID_STEP * sum(fields.shape)
    require_memory(size, "integrating over a Gaussian unit with such large weights")
    grid = np.arange(lowest, highest, _GRID_STEP)
    values = rows[:, unit]
    logs = softplus_sums(fields - np.outer(values, weights), np.outer(grid, weights))
    total = log_sum_exp(logs - np.square(grid - bias) / 2, axis=1) + math.log(_GRID_STEP)
    return np.asarray(softplus(fields).sum(axis=1) - np.square(values - bias) / 2 - total)
