"""An RBM as a recommender, in which each row has a machine of just the units that it rates."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, NoReturn

import numpy as np

from pgm.core.evidence import Given, Likelihood, observed_in
from pgm.core.factor import Factor
from pgm.core.names import ByName, Names, as_mapping, as_names, known_name
from pgm.core.variable import Variable
from pgm.data.matrix import Data, Matrix, is_table, read_columns, row_blocks
from pgm.data.ratings import read_ratings
from pgm.inference.sampling.ais import Estimate
from pgm.rbm.engine.kinds import sigmoid, softplus
from pgm.rbm.engine.layers import Layers
from pgm.rbm.engine.ratings import (
    Tables,
    conditional_logs,
    hidden_fields,
    next_rating,
    one_hot,
    owners,
)
from pgm.rbm.rbm import RBM
from pgm.rbm.rows import gathered
from pgm.rbm.scores import Summed
from pgm.rbm.visible import Readout
from pgm.runtime.arrays import Array, Floats
from pgm.runtime.errors import Advice, InvalidInput, TooLarge
from pgm.runtime.memory import FEWER_ROWS, require_memory

_OF_ALL_UNITS = ("estimate_log_partition", "estimate_missing")  # no use for one row's machine


class RatingsRBM(RBM):
    """An `RBM` with `missing="unstored"`: a family of machines that share their weights.

    Rows are a sparse matrix, whose unstored cells are missing, or an array or table with NaN. A
    missing unit is not summed out, but is no part of the row's machine. So every method of rows is
    exact, and costs in proportion to the ratings. No one distribution covers all the units, and
    methods that would need one refuse: `restricted_to` gives an ordinary machine for them.

    >>> from scipy.sparse import csr_array
    >>> stars = csr_array([[5, 5, 0], [0, 5, 5], [5, 0, 5], [1, 1, 0], [0, 1, 1], [1, 0, 1]] * 20)
    >>> rbm = pgm.RBM.fit(stars, 4, visible_units="categorical", missing="unstored", seed=0)
    >>> rbm.estimate_missing(stars[[0, 3]]).value.round()
    array([[5., 5., 5.],
           [1., 1., 1.]])
    """

    def restricted_to(self, units: Names) -> RBM:
        """The ordinary machine of a row that has rated just these units."""
        layer = self._visible
        names = [ByName(layer.categorical)[name].name for name in as_names(units, "the units")]
        if not names:
            raise InvalidInput("a machine needs at least one visible unit")
        names.sort(key=layer.numbers.__getitem__)
        columns = np.concatenate([layer.columns(name) for name in names])
        return RBM(
            self.weights[columns],
            self.visible_bias[columns],
            self.hidden_bias,
            states={name: self.states[name] for name in names},
            hidden_names=self.hidden_names,
        )

    def query(self, targets: Names, given: Given = None, likelihood: Likelihood = None) -> Factor:
        """The targets' distribution, in the machine of the targets and the units with evidence."""
        given = observed_in(given)  # A unit that is not rated is no part of the machine.
        soft = {} if likelihood is None else as_mapping(likelihood, "evidence is a mapping")
        named = [*as_names(targets, "the targets"), *given, *soft]
        units = {self.variables[name].name for name in named} - set(self.hidden_names)
        found: Factor = self.restricted_to(units).query(targets, given, likelihood)
        return found

    def encode(self, visible: Data) -> Any:
        """P(hidden unit on | row's ratings), for each row."""
        return self._by_blocks(visible, lambda rows: sigmoid(self._fields(rows)), self.hidden_names)

    def reconstruct(self, visible: Data) -> Any:
        """`decode(encode(visible))`."""
        return self.decode(self.encode(visible))

    def estimate_missing(
        self, rows: Data, *, chains: int = 16, steps: int = 200, seed: int | None = None
    ) -> Estimate[Any]:
        """The rows with each missing cell at its expected rating. It is exact, with no chains."""
        readout = Readout(self._visible)

        def fill(block: Any) -> Floats:
            probabilities = next_rating(self._tables, self._fields(block), slice(None))
            probabilities[owners(block), block.indices] = np.eye(len(self._scale))[block.data]
            return readout(probabilities.reshape(-1, len(self.weights)))

        means = self._by_blocks(rows, fill, readout.names, len(self.weights))
        return Estimate(means, 0 * means)

    def _probabilities(self, rows: Data, unit: Variable, ignore: Names) -> tuple[Floats, Matrix]:
        coded, source = self._read(rows, ignore, unit.name)
        require_memory(48.0 * coded.shape[0] * len(self.hidden_bias), "the result", FEWER_ROWS)
        number = np.array([self._visible.numbers[unit.name]])
        return next_rating(self._tables, self._fields(coded), number)[:, 0], source

    def free_energy(self, visible: Data) -> Any:
        """The free energy of each row in its own machine."""
        return self._by_blocks(visible, self._free_energies)

    def pseudo_log_likelihood(self, visible: Data) -> Any:
        """For each row, Σ log p(rating | the row's other ratings)."""

        def score(rows: Any) -> Floats:
            logs = conditional_logs(self._tables, rows)
            return np.asarray(np.bincount(owners(rows), logs, rows.shape[0]), np.float64)

        return self._by_blocks(visible, score)

    def _log_likelihoods(self, rows: Data, ignore: Names, summed: Summed) -> Estimate[Any]:
        """Each row's machine has a log Z of its own."""
        coded, source = self._read(rows, ignore)
        try:
            totals = np.array([tuple(summed(own)) for own in self._machines(coded)]).reshape(-1, 2)
        except TooLarge as error:
            ways = (way for way in error.advice if way.function not in _OF_ALL_UNITS)
            raise TooLarge(error.reason, *ways) from None
        logs = -self._free_energies(coded) - totals[:, 0]
        return Estimate(source.like(logs), source.like(totals[:, 1]))

    def _machines(self, rows: Any) -> Iterator[Layers]:
        layers = self._layers
        for row in range(rows.shape[0]):
            own = np.isin(
                self._visible.unit_of, rows.indices[rows.indptr[row] : rows.indptr[row + 1]]
            )
            kinds = layers.kinds.among(own)
            yield Layers(layers.weights[own], layers.visible_bias[own], layers.hidden_bias, kinds)

    def _refuse(self, *_: object, **__: object) -> NoReturn:
        """Refused, since no one distribution covers all the units."""
        raise InvalidInput(
            'with missing="unstored" each row has a machine of its own, so no one distribution '
            "covers all the units",
            Advice("take the machine of some of them", "restricted_to", units=...),
            Advice("predict a row's other ratings", "estimate_missing", rows=...),
        )

    generate = sample = marginals = factorization = _refuse
    log_partition = estimate_log_partition = energy = _refuse
    sample_hidden = sample_visible = gibbs_steps = _refuse

    @cached_property
    def factors(self) -> NoReturn:
        """Refused, since no one distribution covers all the units."""
        self._refuse()

    @cached_property
    def _tables(self) -> Tables:
        return Tables.of(self._layers)

    @cached_property
    def _scale(self) -> Variable:
        return Variable("a rating", self.states[self.visible_names[0]])

    def _fields(self, rows: Any) -> Floats:
        return hidden_fields(self._tables, rows)

    def _free_energies(self, rows: Any) -> Floats:
        own = one_hot(rows, len(self._scale)) @ self.visible_bias
        return np.asarray(0.0 - own - softplus(self._fields(rows)).sum(axis=1))

    def _by_blocks(
        self, data: Data, work: Callable[[Any], Array], names: Sequence[str] = (), width: int = 0
    ) -> Any:
        """As `rows.by_blocks`, with each block a sparse matrix of the positions of its ratings."""
        coded, source = self._read(data)
        width = max(width, len(self.hidden_names))
        return source.like(gathered(coded, row_blocks(coded.shape[0], width), work), names)

    def _read(
        self, data: Data, ignore: Names = (), target: str | None = None
    ) -> tuple[Any, Matrix]:
        """The positions of the ratings, less the target's and those to ignore, and the rows."""
        layer = self._visible
        ignore = as_names(ignore, "ignore")
        left_out = [*ignore, target] if target else ignore
        if left_out and is_table(data):
            table, columns = layer.find_columns(data, ignore, target)
            values = np.full((len(table.frame), len(layer.names)), np.nan)
            if columns:
                places = [layer.numbers[name] for name in columns]
                values[:, places] = read_columns(table, columns).values
            data = Matrix(values, layer.names, table.frame.index)
            left_out = ()
        ratings = read_ratings(data, layer.names)
        for name in left_out:
            ratings = ratings.without(layer.numbers[known_name(name, layer.numbers)])
        return ratings.coded(self._scale), ratings.source
