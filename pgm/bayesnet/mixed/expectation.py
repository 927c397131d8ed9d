"""The E-step for a table of cases of a mixed network."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from pgm.bayesnet.mixed.em import Units
from pgm.bayesnet.mixed.moments import centred, no_cases
from pgm.core.cpt import CPT
from pgm.core.evidence import Domain
from pgm.core.linear_gaussian import Distribution, LinearGaussian
from pgm.core.noisy_max import NoisyMax
from pgm.data.cases import Cases, distinct_rows
from pgm.inference.gaussian.equations import MixedGraph
from pgm.inference.gaussian.solver import batches, sum_starts
from pgm.runtime.arrays import Floats
from pgm.runtime.memory import FEWER_ROWS, require_memory
from pgm.runtime.ragged import grouped

_BYTES_PER_CELL = 48


class Expectation:
    """An `Expect`: the rows are planned once, and run at many values of the numbers."""

    def __init__(
        self, cases: Cases, shapes: Sequence[Distribution], units: Mapping[str, Units]
    ) -> None:
        """`shapes` follow the cases' variables."""
        require_memory(_BYTES_PER_CELL * cases.codes.size, "EM's copies of the table", FEWER_ROWS)
        self._graph = MixedGraph(Domain(cases.variables), shapes)
        self._centres = np.array([units[n].centre if n in units else 0.0 for n in cases.names])
        values, weights = cases.matrix(), cases.row_weights
        if all(map(_takes_any_value, shapes)) and len(self._graph.is_continuous) == len(shapes):
            values, weights = _condensed(cases, values, weights)
        self._batches = [(weights[rows], batch) for rows, batch in batches(self._graph, values)]

    def __call__(self, distributions: list[Distribution]) -> tuple[float, list[Floats]]:
        """The log-likelihood, and each family's expected counts or moments."""
        graph = self._graph.with_numbers_of(distributions)
        starts = sum_starts(graph)
        members = graph.equations.members
        total = 0.0
        sums = np.zeros(starts[-1])
        counts = np.zeros(len(graph.tables.tables.values))
        for weights, batch in self._batches:
            log_densities, own_counts = batch.expect(graph, weights, self._centres, sums)
            total += float(weights @ log_densities)
            counts += own_counts
        statistics = list[Floats]()
        cell_starts = graph.tables.tables.value_starts
        table_of = {child: table for table, child in enumerate(graph.children.tolist())}
        for number, own in enumerate(distributions):
            if isinstance(own, NoisyMax):  # A gate is not learned here.
                statistics.append(no_cases(own))
            elif isinstance(own, CPT):
                cells = counts[cell_starts[table_of[number]] : cell_starts[table_of[number] + 1]]
                statistics.append(cells.reshape(own.values.shape))
            else:
                square = sums[starts[number] : starts[number + 1]].reshape(*own.numbers.shape, -1)
                statistics.append(centred(square, self._centres[members.of(number)]))
        return total, statistics


def _takes_any_value(own: Distribution) -> bool:
    """False for a count or an exact equation, which made-up rows would break."""
    return isinstance(own, CPT) or (isinstance(own, LinearGaussian) and bool(np.all(own.sd)))


def _condensed(cases: Cases, values: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The same E-step from fewer rows.

    Among rows that observe the same states and the same columns, and miss no discrete value, the
    E-step is quadratic in the numbers. So any few rows with their mean and covariance will do.
    """
    is_continuous = cases.is_continuous
    examples, kinds = distinct_rows(cases.codes)
    rows_of = grouped(len(examples), kinds, np.arange(len(cases)))
    seen = cases.codes[:, examples].T >= 0
    columns = seen & is_continuous
    are_many = np.diff(rows_of.starts) > 4 * columns.sum(axis=1)
    chosen = are_many & (seen | is_continuous).all(axis=1) & columns.any(axis=1)
    parts = [(values[~chosen[kinds]], weights[~chosen[kinds]])]
    for kind in np.flatnonzero(chosen).tolist():
        rows = rows_of.of(kind)
        own = np.flatnonzero(columns[kind])
        numbers = values[np.ix_(rows, own)]
        shares = weights[rows] / weights[rows].sum()
        mean = shares @ numbers
        deviations = (numbers - mean) * np.sqrt(len(own) * shares)[:, None]
        root = np.asarray(np.linalg.qr(deviations, mode="r"))
        points = np.tile(values[rows[0]], (2 * len(own), 1))
        points[:, own] = mean + np.vstack([root, -root])
        parts.append((points, np.full(len(points), weights[rows].sum() / len(points))))
    return np.vstack([part[0] for part in parts]), np.concatenate([part[1] for part in parts])
