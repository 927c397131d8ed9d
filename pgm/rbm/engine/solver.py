"""The solver for two layers of binary units: enumerate the smaller one, given the evidence.

Elimination would hold a table over the whole smaller layer for every unit of the larger.
Enumeration needs no table, so it goes first; whatever it does not cover is left to a `TableSolver`.
"""

from __future__ import annotations

import heapq
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np

from pgm.core.evidence import UNOBSERVED, Domain, Evidence
from pgm.core.factor import Factor
from pgm.core.structured import AnyFactor, Coupling
from pgm.inference.factor_graph import FactorGraph
from pgm.inference.solver import Engine, Posterior
from pgm.inference.table_solver import TableSolver
from pgm.rbm.engine.enumeration import (
    MOST_ENUMERATED,
    can_enumerate,
    draw_exactly,
    hidden_log_weights,
    log_partition,
    marginals,
    over_blocks,
)
from pgm.rbm.engine.kinds import BINARY, JointStates
from pgm.rbm.engine.layers import (
    LARGEST_PARAMETER,
    Clamped,
    Layers,
    clamp_evidence,
)
from pgm.runtime.arrays import Flags, Floats, Ints, log_sum_exp
from pgm.runtime.errors import Advice
from pgm.runtime.memory import require_memory
from pgm.runtime.rng import generator

if TYPE_CHECKING:
    from pgm.data.cases import Codes
    from pgm.inference.sampling.ais import AnnealingPath
    from pgm.inference.sampling.transition import Transition

_SPARSE_SHARE = 0.05  # With fewer weights than this, the samplers over tables do less work.
_MOST_TARGETS = 8  # Each joint state of the targets takes a sum of its own.


def layer_solver(domain: Domain, factors: Sequence[AnyFactor]) -> LayerSolver | None:
    """The solver, if the factors are one `Coupling` of two layers and finite biases."""
    coupling, *more = (factor for factor in factors if isinstance(factor, Coupling))
    units = [domain.number(variable.name) for variable in (*coupling.rows, *coupling.columns)]
    singles = [f for f in factors if isinstance(f, Factor) and len(f.variables) == 1]
    is_bipartite = coupling.weights.size and sorted(units) == list(range(len(domain.variables)))
    are_bits = all(variable.states == (0, 1) for variable in coupling.variables)
    if more or not (is_bipartite and are_bits) or len(singles) + 1 < len(factors):
        return None
    logs = np.zeros((len(units), 2))
    for factor in singles:
        logs[domain.numbers[factor.variables[0].name]] += factor.log_values
    extremes = np.abs(logs).max(), coupling.weights.max(), -coupling.weights.min()
    if not max(extremes) <= LARGEST_PARAMETER:
        return None
    biases = np.split((logs[:, 1] - logs[:, 0])[units], [len(coupling.rows)])
    layers = Layers(coupling.weights, biases[0], biases[1])
    return LayerSolver(domain, factors, layers, np.array(units), float(logs[:, 0].sum()))


class LayerSolver:
    """A `Solver`, whose protocol describes the methods."""

    def __init__(
        self,
        domain: Domain,
        factors: Sequence[AnyFactor],
        layers: Layers,
        variable_of: Ints,
        log_offset: float,
    ) -> None:
        """The model is these layers times exp(`log_offset`). `variable_of` numbers their units."""
        self._domain, self._factors = domain, factors
        self._layers, self._log_offset = layers, log_offset
        self._variable_of = variable_of
        self._unit_of = np.argsort(variable_of)

    @cached_property
    def _tables(self) -> TableSolver:
        return TableSolver(FactorGraph(self._domain, self._factors, directed=False))

    @property
    def graph(self) -> FactorGraph:
        return self._tables.graph

    def engine_for_next_query(self) -> Engine:
        return "auto"

    def log_weight(self, evidence: Evidence, engine: Engine = "auto") -> float | None:
        if (clamped := self._enumerable(evidence, engine)) is None:
            return self._tables.log_weight(evidence, engine)
        is_whole = np.isnan(clamped.values).all() and not len(evidence.weights)
        log_total = self._log_total if is_whole else log_partition(clamped.layers)
        return clamped.log_offset + log_total - self.graph.log_scale

    @cached_property
    def _log_total(self) -> float:
        return log_partition(self._layers)

    def posterior(
        self,
        targets: list[int],
        evidence: Evidence,
        engine: Engine = "auto",
        order: Ints | None = None,
    ) -> Posterior | None:
        is_simple = order is None and len(targets) <= _MOST_TARGETS
        if not (is_simple and self._enumerable(evidence, engine)):
            return self._tables.posterior(targets, evidence, engine, order)
        logs = self._log_weights(targets, evidence)
        return Posterior(logs - log_sum_exp(logs), in_logs=True)

    def marginals(self, evidence: Evidence, engine: Engine = "auto") -> Floats | None:
        if (clamped := self._enumerable(evidence, engine)) is None:
            return self._tables.marginals(evidence, engine)
        off, on = clamped.completed(*marginals(clamped.layers))
        off = np.where(np.isnan(clamped.values), off, 1 - on)
        return np.stack([off, on], axis=1)[self._unit_of].ravel()

    def best(self, over: Ints, evidence: Evidence, count: int) -> Iterator[tuple[Ints, float]]:
        """If `over` holds all of a small layer, enumerate that: the other's units then part."""
        if (clamped := self._enumerable(evidence)) is None:
            return self._tables.best(over, evidence, count)
        layers = clamped.layers
        free = self._variable_of[np.isnan(clamped.values)]
        visible, hidden = np.split(free, [len(layers.visible_bias)])
        ways = [(hidden, visible, layers), (visible, hidden, layers.swapped())]
        for small, others, turned in sorted(ways, key=lambda way: len(way[0])):
            if len(small) <= MOST_ENUMERATED and np.isin(small, over).all():
                numbers, peaks = _heaviest(turned, np.isin(others, over), count)
                peaks += clamped.log_offset - self.graph.log_scale
                branches = (
                    self._branch(over, evidence, count, small, state, peak)
                    for state, peak in zip(_bits(len(small)).rows(numbers), peaks, strict=True)
                )
                merged = heapq.merge(*branches, key=lambda found: -found[1])
                return islice(((best, log) for best, log in merged if best is not None), count)
        if len(over) > _MOST_TARGETS or not layers.weights.all():
            return self._tables.best(over, evidence, count)
        logs = self._log_weights(over.tolist(), evidence) - self.graph.log_scale
        order = np.argsort(-logs, kind="stable")[: min(count, np.isfinite(logs).sum())]
        return zip(_bits(len(over)).rows(order).astype(np.int64), logs[order].tolist(), strict=True)

    def draw(self, evidence: Evidence, count: int, seed: int) -> Codes:
        if (clamped := self._enumerable(evidence)) is None:
            return self._tables.draw(evidence, count, seed)
        size = 40.0 * count * len(clamped.values)
        require_memory(size, "drawing", Advice("draw fewer rows at a time"))
        rows = clamped.completed(*draw_exactly(clamped.layers, count, generator(seed)))
        return rows.astype(np.int8).T[self._unit_of].copy()

    def transition(self, evidence: Evidence) -> Transition[Any]:
        from pgm.rbm.engine.chains import LayerTransition

        if not self._is_dense or (clamped := self._clamp(evidence)) is None:
            return self._tables.transition(evidence)
        return LayerTransition(clamped, self._unit_of)

    def annealing_path(self, evidence: Evidence) -> AnnealingPath[Any]:
        from pgm.rbm.engine.chains import path_to

        if not self._is_dense or (clamped := self._clamp(evidence)) is None:
            return self._tables.annealing_path(evidence)
        return path_to(clamped.layers, clamped.log_offset)

    @property
    def _is_dense(self) -> bool:
        weights = self._layers.weights
        return bool(np.count_nonzero(weights) > _SPARSE_SHARE * weights.size)

    def _clamp(self, evidence: Evidence) -> Clamped | None:
        states, weights = evidence
        if len(weights):
            weights = weights.reshape(-1, 2)[self._variable_of].ravel()
        clamped = clamp_evidence(self._layers, Evidence(states[self._variable_of], weights))
        return clamped and clamped._replace(log_offset=clamped.log_offset + self._log_offset)

    def _enumerable(self, evidence: Evidence, engine: Engine = "auto") -> Clamped | None:
        """The clamped layers, if enumeration is the way to go.

        With no weight zero, elimination has no narrower order, and enumeration refuses sooner.
        """
        clamped = self._clamp(evidence) if engine == "auto" else None
        if clamped and (can_enumerate(clamped.layers) or clamped.layers.weights.all()):
            return clamped
        return None

    def _log_weights(self, targets: list[int], evidence: Evidence) -> Floats:
        """The log weight of each joint state of the targets."""
        observed = evidence.states[targets]
        logs = np.full(2 ** len(targets), -np.inf)
        for cell, state in enumerate(_bits(len(targets)).all()):
            states = evidence.states.copy()
            states[targets] = state
            clamped = self._clamp(evidence._replace(states=states))
            if clamped and ((observed == UNOBSERVED) | (observed == state)).all():
                logs[cell] = clamped.log_offset + log_partition(clamped.layers)
        return logs

    def _branch(
        self, over: Ints, evidence: Evidence, count: int, small: Ints, state: Floats, peak: float
    ) -> Iterator[tuple[Ints | None, float]]:
        """The best answers with the small layer in this state.

        Their peak alone comes first, so a merge opens a branch only once it is the heaviest left.
        """
        yield None, peak
        states = evidence.states.copy()
        states[small] = state
        yield from self._tables.best(over, evidence._replace(states=states), count)


def _bits(count: int) -> JointStates:
    return JointStates(BINARY, count)


def _heaviest(layers: Layers, maximised: Flags, count: int) -> tuple[Ints, Floats]:
    """The numbers and log weights of the `count` heaviest hidden states, heaviest first."""
    found = over_blocks(partial(_heaviest_in_block, maximised, count), layers)
    numbers, logs = map(np.concatenate, zip(*found, strict=True))
    order = np.argsort(-logs, kind="stable")[:count]
    return numbers[order], logs[order]


def _heaviest_in_block(
    maximised: Flags, count: int, layers: Layers, block: slice
) -> tuple[Ints, Floats]:
    logs = hidden_log_weights(layers, block, maximised)
    places = np.argpartition(-logs, min(count, len(logs)) - 1)[:count]
    return block.start + places, logs[places]
