"""The derivative of a posterior by the parameters of a Bayesian network.

The weight of any evidence is linear in each entry θ, so its derivative is the weight of the
assignments that use the entry, divided by θ (Darwiche, 2003). One backward pass gives that for
every entry at once. Where θ is zero the quotient is lost, so such a table is replaced by a uniform
one and asked about on its own. A noisy gate's numbers get theirs through the parameter map.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from pgm.core.cpt import CPT
from pgm.core.evidence import UNOBSERVED, Domain, Evidence
from pgm.inference.cpt_parameters import linear_form, map_of, parameters_of
from pgm.inference.factor_graph import FactorGraph
from pgm.inference.parameter_map import ParameterMap
from pgm.inference.table_solver import TableSolver
from pgm.runtime.arrays import SMALLEST, Floats, log_of
from pgm.runtime.errors import Advice, InvalidInput
from pgm.runtime.memory import room_beside, within
from pgm.runtime.progress import Progress

_LEAST_TO_DIVIDE_BY = 1e-100
_BYTES_PER_ENTRY = 100


def sensitivities(
    domain: Domain, cpts: Sequence[CPT], target: int, state: int, evidence: Evidence
) -> dict[str, Floats]:
    """The derivatives of P(target = state | evidence), by child. The evidence must be possible."""
    partials = _Partials(domain, cpts, target, state, evidence)
    found = {}
    with (
        Progress("Sensitivity", len(cpts)) as progress,
        np.errstate(over="ignore", invalid="ignore"),
    ):
        for cpt, mapping, span in _laid_out(cpts):
            parameters = parameters_of(cpt)
            by_parameter = mapping.to_parameters(partials.of(span)).reshape(parameters.shape)
            found[cpt.child.name] = _along_rows(by_parameter, parameters)
            progress.advance()
    for name, slopes in found.items():
        if not np.isfinite(slopes).all():
            raise InvalidInput(
                f"a derivative by the CPT of {name} is too large for a float, since the "
                "evidence is all but impossible",
                Advice("ask with fewer findings"),
            )
    return found


def swings(
    domain: Domain, cpts: Sequence[CPT], target: int, state: int, evidence: Evidence, spread: float
) -> tuple[float, list[Floats]]:
    """P(target = state | evidence), and for each CPT what it becomes as each number moves.

    An array has the numbers times 1 − `spread`, then times 1 + `spread`. The weights of the
    evidence with and without the target are both linear in such a move, so their ratio is exact.
    """
    partials = _Partials(domain, cpts, target, state, evidence)
    found = []
    for cpt, mapping, span in _laid_out(cpts):
        parameters, changes = parameters_of(cpt), []
        for shares in partials.shares:
            by_entry = _quotient(shares[span], partials.entries[span])
            own = parameters * mapping.to_parameters(by_entry).reshape(parameters.shape)
            making_way = _quotient(parameters * _sum_of_others(own), _sum_of_others(parameters))
            changes.append(1 + np.multiply.outer([-spread, spread], own - making_way))
        found.append(partials.probability * _quotient(*changes))
    return partials.probability, found


def _laid_out(cpts: Sequence[CPT]) -> Iterator[tuple[CPT, ParameterMap, slice]]:
    """Each CPT with its parameter map, and where its entries lie among those of all."""
    start = 0
    for cpt in cpts:
        mapping = map_of(cpt)
        yield cpt, mapping, slice(start, start + mapping.entry_count)
        start += mapping.entry_count


def _quotient(top: Floats, bottom: Floats) -> Floats:
    return np.asarray(np.divide(top, bottom, out=np.zeros_like(top), where=bottom > SMALLEST))


class _Partials:
    """The derivatives by each table's entries, as if each entry could move alone."""

    def __init__(
        self, domain: Domain, cpts: Sequence[CPT], target: int, state: int, evidence: Evidence
    ) -> None:
        self._graph = FactorGraph(domain, map(linear_form, cpts), directed=True)
        self.entries, self._evidence = self._graph.tables.values, evidence
        held = _BYTES_PER_ENTRY * len(self.entries)
        self._room = room_beside(held, "the derivatives", Advice("use smaller tables"))
        states = evidence.states.copy()
        states[target] = state
        self._with_target = evidence._replace(states=states)
        self._settled = evidence.states[target] != UNOBSERVED
        with within(self._room):
            solver = TableSolver(self._graph)
            whole = solver.table_posteriors(evidence)
            part = None if self._settled else solver.table_posteriors(self._with_target)
        assert whole is not None
        self._log_whole, cells = whole
        log_part, target_cells = part or (-math.inf, cells)
        self.probability = math.exp(log_part - self._log_whole)
        if self._settled:
            self.probability = float(evidence.states[target] == state)
        self.shares = target_cells, cells
        """The posterior probability that each entry is used: with the target, and without."""
        self._times_entries = self.probability * (target_cells - cells)

    def of(self, span: slice) -> Floats:
        """Those of whole tables. A slope beyond the range of floats is left infinite or NaN."""
        if self._settled:
            return np.zeros(span.stop - span.start)
        starts = self._graph.tables.value_starts
        tables = range(*starts.searchsorted([span.start, span.stop]))
        return np.concatenate([self._of_table(t, slice(*starts[t : t + 2])) for t in tables])

    def _of_table(self, table: int, span: slice) -> Floats:
        if self.entries[span].min() > _LEAST_TO_DIVIDE_BY:
            return self._times_entries[span] / self.entries[span]
        with within(self._room):
            return self._by_replacing(table, span)

    def _by_replacing(self, table: int, span: slice) -> Floats:
        tables = self._graph.tables
        logs = self._graph.log_tables.values.copy()
        family = tables.scopes[slice(*tables.scope_starts[table : table + 2])].tolist()
        size = tables.sizes[family[-1]]
        logs[span] = -math.log(size)
        solver = TableSolver(self._graph.with_logs(logs))

        def weights(evidence: Evidence) -> Floats:
            log_weight = solver.log_weight(evidence, "elimination")
            posterior = solver.posterior(family, evidence, "elimination")
            if log_weight is None or posterior is None:
                return np.zeros(span.stop - span.start)
            cells = posterior.cells if posterior.in_logs else log_of(posterior.cells)
            return np.asarray(size * np.exp(cells + log_weight - self._log_whole))

        return weights(self._with_target) - self.probability * weights(self._evidence)


def _along_rows(partials: Floats, rows: Floats) -> Floats:
    """The derivative by each number as the rest of its row makes way in proportion, or evenly."""
    if rows.shape[-1] == 1:
        return np.zeros_like(rows)
    rest = _sum_of_others(rows)
    evenly = _sum_of_others(partials) / (rows.shape[-1] - 1)
    in_proportion = np.divide(_sum_of_others(partials * rows), rest, out=evenly, where=rest > 0)
    return np.asarray(partials - in_proportion)


def _sum_of_others(rows: Floats) -> Floats:
    """For each cell, the sum of the rest of its row, without a subtraction that could cancel."""
    others = np.zeros_like(rows)
    others[..., 1:] += rows.cumsum(-1)[..., :-1]
    others[..., :-1] += rows[..., ::-1].cumsum(-1)[..., -2::-1]
    return others
