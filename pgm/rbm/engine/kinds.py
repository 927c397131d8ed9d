"""The kinds of unit in a layer, and what each kind does with its field.

A layer is a row of columns. A binary or Gaussian unit has one, and a categorical unit has one for
each state, side by side, of which exactly one is on.

| kind | mean, given the field x | log weight, summed over its values |
|---|---|---|
| binary | σ(x) | log(1 + exp x) |
| Gaussian, with variance one | x | x² / 2 + log √2π |
| categorical | softmax(x) | log Σₖ exp xₖ |
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from pgm.runtime.arrays import NONE, Array, Flags, Floats, Ints, log_sum_exp

_LOG_ROOT_TWO_PI = math.log(2 * math.pi) / 2


def sigmoid(fields: Array) -> Floats:
    """1 / (1 + exp(−fields)), at full relative precision."""
    with np.errstate(over="ignore"):
        return np.asarray(1 / (1 + np.exp(-fields)))


def softplus(fields: Array) -> Floats:
    """log(1 + exp(fields)): the log weight of a binary unit's two states together."""
    return np.asarray(np.maximum(fields, 0) + np.log1p(np.exp(-np.abs(fields))))


def softmax(fields: Array, axis: int = -1) -> Floats:
    """Log weights as probabilities."""
    weights = np.exp(fields - fields.max(axis=axis, keepdims=True))
    return np.asarray(weights / weights.sum(axis=axis, keepdims=True))


def log_odds(probabilities: Array) -> Floats:
    """The inverse of `sigmoid`."""
    return np.asarray(np.log(probabilities) - np.log1p(-probabilities))


class Kinds(NamedTuple):
    """The columns of a layer that are not binary units. Arrays of fields are (row, column)."""

    gaussian: Ints = NONE
    categorical: tuple[Ints, ...] = ()
    """For each number of states, the columns of such units, shaped (state, unit)."""

    @property
    def are_binary(self) -> bool:
        """Whether every unit is binary."""
        return not (self.categorical or len(self.gaussian))

    def binary(self, width: int) -> Flags:
        """For each column of a layer this wide, whether it is a binary unit."""
        flags = np.ones(width, np.bool_)
        for columns in (self.gaussian, *self.categorical):
            flags[columns] = False
        return flags

    def among(self, kept: Flags) -> Kinds:
        """The kinds of the layer that has only the kept columns, which are whole units."""
        if self.are_binary:
            return self
        places = np.cumsum(kept) - 1
        groups = (places[group[:, kept[group[0]]]] for group in self.categorical)
        gaussian = places[self.gaussian[kept[self.gaussian]]]
        return Kinds(gaussian, tuple(group for group in groups if group.size))

    def means(self, fields: Array) -> Floats:
        """The mean of each column."""
        if len(self.gaussian) == fields.shape[1]:
            return fields
        means = sigmoid(fields)
        means[:, self.gaussian] = fields[:, self.gaussian]
        for group in self.categorical:
            means[:, group] = softmax(fields[:, group], axis=1)
        return means

    def fields_for(self, means: Floats) -> Floats:
        """The inverse of `means`, for one row."""
        fields = means.copy()
        binary = self.binary(len(means))
        fields[binary] = log_odds(means[binary])
        for group in self.categorical:
            fields[group] = np.log(means[group])
        return fields

    def summed_out(self, fields: Array) -> Floats:
        """Each unit's log weight over all its values, shared equally among its columns."""
        if len(self.gaussian) == fields.shape[1]:
            return np.asarray(np.square(fields) / 2 + _LOG_ROOT_TWO_PI)
        logs = softplus(fields)
        logs[:, self.gaussian] = np.square(fields[:, self.gaussian]) / 2 + _LOG_ROOT_TWO_PI
        for group in self.categorical:
            logs[:, group] = log_sum_exp(fields[:, group], axis=1)[:, None] / len(group)
        return logs

    def draw(self, means: Floats, rng: np.random.Generator) -> Floats:
        """Values with these means."""
        values = (rng.random(means.shape) < means).astype(np.float64)
        centres = means[:, self.gaussian]
        values[:, self.gaussian] = centres + rng.standard_normal(centres.shape)
        for group in self.categorical:
            levels = rng.random((len(means), 1, group.shape[1]))
            values[:, group] = one_hot_draw(means[:, group], levels)
        return values


BINARY = Kinds()


def one_hot_draw(probabilities: Array, levels: Array) -> Array:
    """Whether each state is the first at which the running total passes its unit's level.

    Both are shaped (row, state, unit), with one uniform level for all of a unit's states. It uses
    only what NumPy and PyTorch share.
    """
    passed = probabilities.cumsum(1) > levels
    passed[:, -1] = True  # Rounding may leave the total just short of one.
    return passed & (passed.cumsum(1) == 1)  # type: ignore[no-any-return]


class JointStates:
    """The joint states of a layer of discrete units, numbered with the last unit the fastest."""

    def __init__(self, kinds: Kinds, width: int) -> None:
        sizes = 2 * kinds.binary(width).astype(np.int64)
        for group in kinds.categorical:
            sizes[group[0]] = len(group)
        self.width = width
        self.firsts: Ints = np.flatnonzero(sizes)
        """Each unit's first column."""
        self.sizes: Ints = sizes[self.firsts]
        self._binary = kinds.binary(width)[self.firsts]

    @property
    def count(self) -> int:
        """How many there are."""
        return math.prod(self.sizes.tolist())

    def rows(self, numbers: Ints) -> Floats:
        """The states with these numbers."""
        strides = np.cumprod(self.sizes[::-1])[::-1] // self.sizes
        digits = numbers[:, None] // strides % self.sizes
        if self._binary.all():
            return digits.astype(np.float64)
        rows = np.zeros((len(numbers), self.width))
        columns = self.firsts + np.where(self._binary, 0, digits)
        np.put_along_axis(rows, columns, np.where(self._binary, digits, 1), axis=1)
        return rows

    def all(self) -> Floats:
        """Every state, in order."""
        return self.rows(np.arange(self.count))
