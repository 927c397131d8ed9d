"""Training on ratings, by the exact gradient of the pseudo-log-likelihood.

Each rating is predicted from the others in its row, just as a new one will be. That needs no
chains, and costs in proportion to the ratings.

Ratings are ordered. So a unit's weights are learned as the coefficients of polynomials in the
rating: a slope, a bend, and so on. Each degree has a prior of its own along each direction over the
hidden units. What the data does not support shrinks away, so the model finds its own rank.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from pgm.core.variable import Variable
from pgm.data.matrix import Data
from pgm.data.ratings import read_ratings
from pgm.rbm.engine.kinds import sigmoid
from pgm.rbm.engine.ratings import Tables, add_gradient, hidden_fields
from pgm.rbm.rbm import RBM
from pgm.rbm.training.averaging import Average
from pgm.rbm.training.batches import shuffled
from pgm.rbm.training.declaration import Declaration
from pgm.rbm.training.history import Epoch
from pgm.rbm.training.hyperparameters import RUNAWAY, Hyperparameters, diverged
from pgm.rbm.training.prior import SETTLING_UPDATES, first_precisions, revised
from pgm.rbm.units import hidden_names_beside, unit_names
from pgm.runtime.arrays import Array, Floats
from pgm.runtime.errors import Advice, InvalidInput
from pgm.runtime.memory import require_memory
from pgm.runtime.rng import generator

_RATE, _FIRST_SLOPES = 0.2, 0.02
_BORROWED_RATINGS = 5  # A unit's shares start as if it had this many of everyone's ratings too.
_RATINGS_PER_UNIT = 2  # in a batch at least, so that passing over all the weights costs no more
_REVISE_EVERY = 10
_UNUSED = ("method", "k", "momentum", "sparsity", "centring", "chains", "temperatures", "device")


class Batch(NamedTuple):
    """Some rows of ratings."""

    rows: Any

    def __len__(self) -> int:
        return int(self.rows.shape[0])


class RatingsTrainer:
    """A `Learner`. Its visible biases are those at which the hidden units are all ½."""

    def __init__(
        self,
        data: Data,
        declaration: Declaration,
        start: RBM | int,
        options: Hyperparameters,
        seed: int,
    ) -> None:
        """`start` is a model to go on from, or the number of hidden units of a new one."""
        _refuse_unused(options, declaration)
        self.options = options
        self.updates = 0
        self._rng = generator(seed)
        if isinstance(start, RBM):
            self.names, self._hidden_names = start.visible_names, start.hidden_names
            ratings = read_ratings(data, self.names)
            levels = start.states[self.names[0]]
        else:
            ratings = read_ratings(data)
            items = ratings.cells.shape[1]
            self.names = unit_names(ratings.source.names, "v", items, "the columns")
            levels = tuple(ratings.levels())
        self.scale = Variable("a rating", levels)
        self.rows = ratings.coded(self.scale)
        self.count = ratings.cells.shape[0]
        hidden = len(start.hidden_names) if isinstance(start, RBM) else start
        size = 48.0 * len(self.names) * len(levels) * (hidden + len(levels))
        require_memory(size, "training", Advice("use fewer hidden units"))
        self._count_ratings()
        self._coefficients = np.zeros((*self._basis.shape[::2], hidden), np.float32)
        self._bias = np.log(self.shares, dtype=np.float32)
        self._hidden_bias = np.zeros(hidden, np.float32)
        if isinstance(start, RBM):
            self._take_over(Tables.of(start._layers))
        else:
            self._hidden_names = hidden_names_beside(self.names, hidden)
            slopes = self._rng.normal(0, _FIRST_SLOPES, (len(self.names), 1, hidden))
            self._coefficients[:, :1] = slopes * (self._seen > 0)[:, None, None]
        self._directions = np.eye(hidden, dtype=np.float32)
        self._precisions = first_precisions((len(levels) - 1) * hidden)
        self.average = Average([self._coefficients, self._bias, self._hidden_bias])

    def _count_ratings(self) -> None:
        if not self.rows.nnz:
            raise InvalidInput("the data has no ratings")
        counts = np.zeros((len(self.names), len(self.scale)))
        np.add.at(counts, (self.rows.indices, self.rows.data), 1)
        self._seen = counts.sum(axis=1)
        overall = (counts.sum(axis=0) + 0.5) / (counts.sum() + len(self.scale) / 2)
        counts += _BORROWED_RATINGS * overall
        self.shares: Floats = counts / counts.sum(axis=1, keepdims=True)
        """For each unit, how often it has each rating."""
        self._basis = _polynomials(self.shares)
        least = _RATINGS_PER_UNIT * len(self.names) * self.count / self.rows.nnz
        self._batch_count: int = math.ceil(self.count / max(self.options.batch_size, least))

    def _take_over(self, tables: Tables) -> None:
        """Any part of the weights that all of a unit's states share is dropped."""
        self._coefficients[:] = (self._basis * self.shares[:, :, None]).mT @ tables.weights
        self._bias[:] = tables.visible_bias + tables.weights.sum(axis=2) / 2
        self._hidden_bias[:] = tables.hidden_bias

    @property
    def batches(self) -> Iterator[Batch]:
        """See `Learner`."""
        for picks in shuffled(self.count, self._batch_count, self._rng):
            yield Batch(self.rows[picks])

    @property
    def updates_per_epoch(self) -> float:
        """See `Learner`."""
        return self._batch_count

    @property
    def work_per_epoch(self) -> float:
        """See `Learner`. Here each weight takes an exp, which costs many multiplications."""
        return float(50 * self.rows.nnz * len(self.scale) * len(self._hidden_bias))

    def begin(self, is_long_run: bool) -> None:
        """See `Learner`. There are no chains to get ready."""

    def update(self, batch: Batch, rate_factor: float) -> None:
        """See `Learner`."""
        rows = batch.rows
        tables = self._tables(self._coefficients, self._bias, self._hidden_bias)
        fields = hidden_fields(tables, rows)
        gradient = Tables(*map(np.zeros_like, tables))
        starts = rows.indptr.astype(np.int64)
        units = rows.indices.astype(np.int64)
        add_gradient.compiled(tables, fields, starts, units, rows.data, gradient)

        # A unit's gradient is a mean over the ratings that it can expect in a batch.
        rate = rate_factor * (self.options.learning_rate or _RATE)
        rates = (rate / (self._seen / self._batch_count + 1)).astype(np.float32)[:, None]
        # Each pair of ratings is met twice, so the gradient is halved to match a likelihood's.
        self._coefficients += rates[:, :, None] / 2 * (self._basis.mT @ gradient.weights)
        self._decay(rates / self._batch_count)
        pull = (self._bias - np.log(self.shares)) / self._batch_count
        self._bias += rates * (gradient.visible_bias - pull)
        self._hidden_bias += rate / 2 * gradient.hidden_bias / len(batch)
        self.updates += 1
        if self.updates % _REVISE_EVERY == 0 and self.updates > SETTLING_UPDATES:
            self._revise_prior(sigmoid(fields))

    def _decay(self, rates: Array) -> None:
        """Shrink each unit's coefficients along each direction, as its precision calls for."""
        shape, given = self._coefficients.shape, self.options.weight_decay
        precisions = self._precisions if given is None else given * self.count
        along = (self._coefficients.reshape(-1, shape[2]) @ self._directions).reshape(shape[0], -1)
        along /= 1 + rates * np.float32(precisions)
        self._coefficients[:] = (along.reshape(-1, shape[2]) @ self._directions.T).reshape(shape)

    def _revise_prior(self, hidden: Array) -> None:
        """The directions are the principal axes of the slopes, over the hidden units."""
        slopes = self._coefficients[:, :1].reshape(-1, hidden.shape[1])
        self._directions = np.linalg.eigh(slopes.T @ slopes).eigenvectors
        spread = np.tile((hidden @ self._directions).var(axis=0), self._coefficients.shape[1])
        squares = np.square(self._coefficients @ self._directions).mean(axis=0).ravel()
        self._precisions = revised(self._precisions, np.outer(self._seen, spread), squares)

    def _tables(self, coefficients: Array, bias: Array, hidden_bias: Array) -> Tables:
        weights = self._basis @ coefficients
        return Tables(weights, bias - weights.sum(axis=2) / 2, hidden_bias)

    def parameters(self) -> Tables:
        """The parameters, averaged if averaging has begun, unless they diverged."""
        tables = self._tables(*self.average.values())
        if not max(np.abs(values).max() for values in tables[::2]) < RUNAWAY:
            raise diverged(self.updates, self.options.learning_rate or _RATE)
        return tables

    def model(self, history: Sequence[Epoch] = ()) -> RBM:
        """See `Learner`."""
        weights, visible_bias, hidden_bias = self.parameters()
        return RBM(
            weights.reshape(-1, len(hidden_bias)),
            visible_bias.ravel(),
            hidden_bias,
            states=dict.fromkeys(self.names, self.scale.states),
            missing="unstored",
            hidden_names=self._hidden_names,
            epochs=history,
        )


def _polynomials(shares: Floats) -> Array:
    """Shaped (unit, state, degree): from degree 1, with mean 0 and variance 1 under the shares."""
    count = shares.shape[1]
    roots = np.sqrt(shares)[:, :, None]
    powers = np.polynomial.legendre.legvander(np.linspace(-1, 1, count), count - 1)
    return np.ascontiguousarray((np.linalg.qr(roots * powers).Q / roots)[:, :, 1:], np.float32)


def _refuse_unused(options: Hyperparameters, declaration: Declaration) -> None:
    if declaration.visible_units not in (None, "categorical") or declaration.states:
        raise InvalidInput(
            'with missing="unstored", all units are categorical, and their states are the ratings',
            Advice("leave out states, and declare them all", visible_units="categorical"),
        )
    for name in _UNUSED:
        if getattr(options, name) != getattr(Hyperparameters, name):
            raise InvalidInput(
                f'{name} has no part in training with missing="unstored"', Advice("leave it out")
            )
