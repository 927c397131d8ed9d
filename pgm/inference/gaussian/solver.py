"""Exact answers for rows of evidence on a mixed network.

Evidence is a matrix shaped (row, variable): a number or the position of a state, or NaN. A single
query is one row.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from pgm.inference.gaussian.conditioning import condition
from pgm.inference.gaussian.equations import MixedGraph
from pgm.inference.gaussian.fronts import Part, Wanted
from pgm.inference.gaussian.parts import (
    component_count,
    find_parts,
    new_workspace,
    part_work,
    plan_fronts,
)
from pgm.inference.gaussian.row_tables import PartLikelihood, RowTables, Weighed
from pgm.runtime.arrays import NONE, Flags, Floats, Ints, starts_of
from pgm.runtime.errors import Advice, InvalidInput
from pgm.runtime.kernel import SLICE_WORK
from pgm.runtime.memory import format_count, require_memory
from pgm.runtime.parallel import spans
from pgm.runtime.progress import Progress
from pgm.runtime.ragged import reachable
from pgm.runtime.settings import current_settings

_MOST_BYTES_IN_A_BATCH = 2**25
_BYTES_PER_COMPONENT, _BYTES_PER_TARGET = 96, 32
_FEW_COMPONENTS = 32
_WORK_OF_PLANNING = 10**6

_LINE, _MATRIX, _CUBE = np.empty(0), np.empty((0, 0)), np.empty((0, 0, 0))
_NOTHING = Wanted(
    _LINE, _LINE, _MATRIX, _MATRIX, _CUBE, _MATRIX, np.empty(0, np.bool_), _LINE, _LINE, NONE, _LINE
)


class PartPosterior(NamedTuple):
    """The posterior of the targets in one part."""

    targets: Ints
    weights: Floats
    """Shaped (row, component)."""
    means: Floats
    variances: Floats
    """Both shaped (row, component, target)."""


class Posteriors(NamedTuple):
    """The answers for a batch. Those of an impossible row mean nothing."""

    log_densities: Floats
    tables: dict[int, Floats]
    """For each discrete target, shaped (row, state)."""
    parts: list[PartPosterior]


class Batch:
    """A plan for some rows and targets, which can be run with any numbers for the network."""

    def __init__(
        self,
        graph: MixedGraph,
        values: Floats,
        targets: Ints = NONE,
        soft: dict[int, Floats] | None = None,
        together: bool = False,
    ) -> None:
        """`soft` has a likelihood for some variables. `together` is for a joint posterior."""
        if auxiliary := len(graph.is_continuous) - values.shape[1]:
            values = np.pad(values, [(0, 0), (0, auxiliary)], constant_values=np.nan)
        self.graph, self.values, self.targets, soft = graph, values, targets, soft or {}
        self._missing = np.isnan(values)
        unknown: Flags = np.logical_or.reduce(self._missing)
        needed: Flags = ~np.logical_and.reduce(self._missing)
        self._discrete_targets = targets[~graph.is_continuous[targets]]
        needed[targets] = unknown[self._discrete_targets] = True
        for variable in soft:
            needed[variable] = unknown[variable] = True
        ancestors = reachable.sized(len(needed) + len(graph.parents.items))
        relevant = needed if needed.all() else ancestors(graph.parents, needed.nonzero()[0], NONE)
        self._fronts = plan_fronts(graph, relevant, unknown)
        self.parts = find_parts(graph, self._fronts, targets, together)
        self.components = [component_count(graph, part) for part in self.parts]
        """For each part, how many Gaussians it is a mixture of."""
        scopes = [*(part.scope for part in self.parts), *self._discrete_targets[:, None]]
        self.tables = RowTables(graph, values, relevant, unknown, scopes, soft)

    def memory(self) -> float:
        """The bytes that a run takes. Raises `TooLarge` if even one row has too many components."""
        per_row = 16 * int(self._fronts.front_starts[-1]) // len(self.values)
        for part, components in zip(self.parts, self.components, strict=True):
            per_row += components * (_BYTES_PER_COMPONENT + _BYTES_PER_TARGET * len(part.targets))
        if per_row > current_settings().memory_limit:
            require_memory(
                per_row,
                f"a mixture of {format_count(max(self.components))} Gaussians, one for each joint "
                "state of the unobserved discrete parents,",
                Advice("observe more of the discrete variables"),
            )
        return per_row * len(self.values) + 3 * self.values.nbytes + self.tables.memory

    def checked(self) -> Batch:
        """The batch, unless it has too many components."""
        self.memory()
        return self

    def best_split(self) -> Flags | None:
        """The rows that miss some variable, if the others would have far fewer components."""
        if not self.parts:
            return None
        largest = self.components.index(max(self.components))
        part, components = self.parts[largest], self.components[largest]
        work = len(self.values) * components * part_work(self._fronts, part)
        if len(part.scope) < 2 or components <= _FEW_COMPONENTS or work < _WORK_OF_PLANNING:
            return None
        for variables in part.scope, self._fronts.variables[part.buckets]:
            counts = self._missing[:, variables].sum(axis=0)
            if (is_partial := (counts > 0) & (counts < len(self.values))).any():
                return self._missing[:, variables[is_partial][counts[is_partial].argmin()]]
        return None

    def weigh(self) -> Weighed:
        """Each row's log density, and the discrete variables given the evidence."""
        return self._weighed(self.graph, self._run_each(self.graph, with_moments=False))

    def posteriors(self) -> Posteriors:
        """Each target's own distribution."""
        results = self._run_each(self.graph, with_moments=True)
        weighed = self._weighed(self.graph, results)
        rows = len(self.values)
        tables = [np.ones((rows, 1))]
        if not len(self.targets):
            return Posteriors(weighed.log_densities, {}, [])
        if weighed.graph is not None:
            tables, _ = self.tables.posteriors(weighed, weighed.possible)
        parts = []
        for part, weights, own in zip(self.parts, tables, results, strict=False):
            if len(part.targets):
                shape = (rows, -1, len(part.targets))
                means = own.means.reshape(shape)
                variances = own.variances.reshape(shape)
                parts.append(PartPosterior(part.targets, weights, means, variances))
        discrete = zip(self._discrete_targets.tolist(), tables[len(self.parts) :], strict=True)
        return Posteriors(weighed.log_densities, dict(discrete), parts)

    def joint(self) -> tuple[float, Floats, Floats, Floats]:
        """For one row and targets `together`: its log density; weights, means and covariances."""
        part, components = self.parts[0], self.components[0]
        shape = components, len(part.targets), len(part.buckets)
        require_memory(
            8.0 * components * shape[1] * (shape[2] + 3 * shape[1]),
            f"the joint distribution, a mixture of {format_count(components)} Gaussians,",
            Advice("name fewer targets"),
        )
        results = self._run_each(self.graph, with_moments=False)
        own = self._run(self.graph, part, means=np.zeros(shape[:2]), loadings=np.zeros(shape))
        weighed = self._weighed(self.graph, results)
        tables, _ = self.tables.posteriors(weighed, weighed.possible)
        covariances = own.loadings @ own.loadings.swapaxes(1, 2)
        return float(weighed.log_densities[0]), tables[0][0], own.means, covariances

    def draw(self, rng: np.random.Generator) -> Floats:
        """A draw of the targets for each row. Every row must observe all the discrete variables."""
        (part,), values, is_poisson = self.parts, self.values, self.graph.equations.is_poisson
        same = (values[1:] == values[:-1]) | (self._missing[1:] & self._missing[:-1])
        repeats = np.append(False, same.all(axis=1))
        noise = rng.standard_normal((len(values), len(part.buckets)))
        noise[:, is_poisson[self._fronts.variables[part.buckets]]] = 0  # That leaves the rate.
        drawn = np.full((len(values), len(part.targets)), np.nan)
        self._run(self.graph, part, means=drawn, noise=noise, repeats=repeats)
        if is_poisson.any():
            are_rates = self._missing[:, part.targets] & is_poisson[part.targets]
            drawn[are_rates] = rng.poisson(drawn[are_rates])
        return drawn

    def expect(
        self, graph: MixedGraph, weights: Floats, centres: Floats, sums: Floats
    ) -> tuple[Floats, Floats]:
        """Add each family's weighted moments about the centres to `sums`, laid out by `sum_starts`.

        Returns each row's log density, and the expected count of each cell of the CPTs.
        """
        summing = {"centres": centres, "sum_starts": sum_starts(graph), "sums": sums}
        results = [
            self._run(graph, part._replace(targets=NONE))
            if len(part.scope)
            else self._run(graph, part, weights=weights, **summing)
            for part in self.parts
        ]
        weighed = self._weighed(graph, results)
        tables, counts = self.tables.posteriors(weighed, weights * weighed.possible)
        for part, table in zip(self.parts, tables, strict=False):
            if len(part.scope):
                self._run(graph, part, weights=table.ravel(), **summing)
        return weighed.log_densities, counts

    def _run_each(self, graph: MixedGraph, with_moments: bool) -> list[Wanted]:
        results = []
        for part, components in zip(self.parts, self.components, strict=True):
            if with_moments:
                means, variances = np.zeros((2, len(self.values) * components, len(part.targets)))
                results.append(self._run(graph, part, means=means, variances=variances))
            else:
                results.append(self._run(graph, part._replace(targets=NONE)))
        return results

    def _run(self, graph: MixedGraph, part: Part, **asked: Any) -> Wanted:
        lines = len(self.values) * component_count(graph, part)
        work = part_work(self._fronts, part)
        wanted = _NOTHING._replace(
            log_densities=np.zeros(lines), point_masses=np.zeros(lines), **asked
        )
        run = condition.sized(lines * work)
        plan = graph.equations, self._fronts, part, new_workspace(self._fronts)
        with Progress("Conditioning", lines) as progress:
            for span in spans(lines, SLICE_WORK // (work + 1) + 1):
                run(*plan, self.values, span.start, span.stop, wanted)
                progress.advance(span.stop - span.start)
        if not np.maximum.reduce(wanted.log_densities) < np.inf:
            raise InvalidInput(
                "the network's means or standard deviations grow or shrink past what floats hold"
            )
        return wanted

    def _weighed(self, graph: MixedGraph, results: list[Wanted]) -> Weighed:
        rows = len(self.values)
        likelihoods = [
            PartLikelihood(own.log_densities.reshape(rows, -1), own.point_masses.reshape(rows, -1))
            for own in results
        ]
        return self.tables.weigh(graph.tables.log_tables.values, likelihoods)


def sum_starts(graph: MixedGraph) -> Ints:
    """Where each continuous variable's moments start: a square for each row of its numbers."""
    members, starts = graph.equations.members, graph.equations.starts
    return starts_of(np.diff(starts) * (np.diff(members.starts) + 1))


def batches(
    graph: MixedGraph, values: Floats, targets: Ints = NONE
) -> Iterator[tuple[Ints, Batch]]:
    """The rows in batches that fit in memory, parted where their missing values make that pay."""
    room = min(_MOST_BYTES_IN_A_BATCH, current_settings().memory_limit / 8)
    waiting = [np.arange(len(values))] * bool(len(values))
    while waiting:
        rows = waiting.pop()
        batch = Batch(graph, values[rows], targets)
        if (misses := batch.best_split()) is not None:
            waiting += [rows[misses], rows[~misses]]
        elif (size := batch.memory()) > room and len(rows) > 1:
            waiting += np.array_split(rows, min(int(size / room) + 1, len(rows)))[::-1]
        else:
            yield rows, batch
