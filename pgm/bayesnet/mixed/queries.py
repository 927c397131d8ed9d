"""One query on a mixed network: from its evidence to the engine, and back to labels."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from pgm.core.continuous import Continuous
from pgm.core.evidence import UNOBSERVED, Evidence
from pgm.core.factor import Factor, require_table
from pgm.core.joint_mixture import JointComponents, JointMixture
from pgm.core.marginals import Marginals
from pgm.core.mixed_evidence import MixedEvidence
from pgm.core.mixtures import mixture_of
from pgm.inference.gaussian.equations import MixedGraph
from pgm.inference.gaussian.filling import with_draws
from pgm.inference.gaussian.solver import Batch, PartPosterior, Posteriors
from pgm.inference.table_solver import TableSolver
from pgm.model.assignments import Assignment
from pgm.runtime.arrays import NONE, Floats, Ints
from pgm.runtime.errors import Advice, InvalidInput
from pgm.runtime.memory import require_memory
from pgm.runtime.rng import generator

if TYPE_CHECKING:
    from pgm.bayesnet.mixed.network import MixedBayesNet

_FEW_COMPONENTS = 4096
_BYTES_PER_CELL_DRAWN = 40


class Query:
    """A mixed network under some evidence. Each method raises if that is impossible."""

    def __init__(self, net: MixedBayesNet, evidence: MixedEvidence) -> None:
        self._graph, self._domain, self._evidence = net._mixed_graph, net._domain, evidence

    def _batch(self, targets: Ints = NONE, together: bool = False) -> Batch:
        values, soft = self._evidence
        return Batch(self._graph, values[None], targets, soft, together)

    def _possible(self, log_density: float) -> float:
        if log_density == -np.inf:
            raise self._domain.impossible_values(self._evidence)
        return float(log_density)

    def log_density(self) -> float:
        """That of the evidence."""
        return self._possible(self._batch().checked().weigh().log_densities[0])

    def marginals(self, targets: Ints) -> MixedMarginals:
        """Each target's own distribution. The targets are in rising order."""
        batches = [self._batch(targets)]
        # Targets that have nothing to do with each other can join their parts into a huge one.
        if len(targets) > 1 and (most := max(batches[0].components)) > _FEW_COMPONENTS:
            is_continuous = self._graph.is_continuous[targets]
            discrete = self._batch(targets[~is_continuous])
            if most > len(targets) * max(discrete.components, default=1):
                batches = [discrete, *map(self._batch, targets[is_continuous][:, None])]
        found = [batch.posteriors() for batch in [batch.checked() for batch in batches]]
        self._possible(found[0].log_densities[0])
        return MixedMarginals(self._graph, self._domain, found)

    def joint(self, targets: Ints) -> Factor | JointMixture:
        """The targets' joint distribution."""
        variables: list[Any] = [self._domain.meant[number] for number in targets]
        is_continuous = self._graph.is_continuous[targets]
        if not is_continuous.any():
            require_table(variables, "the joint distribution")
            solver, nothing = self._discrete_solver(targets)
            table = solver.posterior(targets.tolist(), nothing, "elimination")
            assert table is not None
            cells = table.cells.reshape(list(map(len, variables)))
            return Factor.unchecked(tuple(variables), cells, table.in_logs)
        if (counts := self._graph.equations.is_poisson[targets]).any():
            raise InvalidInput(
                f"{variables[counts.argmax()].name} is a count, which has no joint density",
                Advice("ask for it alone"),
                Advice("draw from any joint distribution", "sample", count=...),
            )
        batch = self._batch(targets, together=True).checked()
        log_density, weights, means, covariances = batch.joint()
        self._possible(log_density)
        scope = batch.parts[0].scope
        possible = np.flatnonzero(weights)
        states = np.stack(np.unravel_index(possible, [*self._domain.sizes[scope], 1]), axis=1)
        return JointMixture(
            tuple(own for own in variables if not isinstance(own, Continuous)),
            tuple(own for own in variables if isinstance(own, Continuous)),
            JointComponents(
                weights[possible] / weights.sum(),
                states[:, scope.searchsorted(targets[~is_continuous])],
                means[possible],
                covariances[possible],
            ),
        )

    def most_probable(self, over: Ints) -> Assignment:
        """The most probable joint state of some discrete variables."""
        solver, nothing = self._discrete_solver(over)
        chosen, log_weight = next(solver.best(over, nothing, 1))
        states = np.full(len(self._domain.meant), UNOBSERVED)
        log_total = solver.log_weight(nothing)
        states[over] = chosen
        assert log_total is not None
        return Assignment(self._domain.assignment(states), min(log_weight - log_total, 0.0))

    def draws(self, count: int, seed: int) -> Floats:
        """Exact draws, shaped (draw, variable): first of the discrete variables, then the rest."""
        values = self._evidence.values
        size = _BYTES_PER_CELL_DRAWN * count * len(values)
        require_memory(size, f"a table of {count:,} draws", Advice("draw fewer at a time"))
        drawn = np.tile(values, (count, 1))
        if len(discrete := self.unobserved_discrete()):
            solver, nothing = self._discrete_solver(discrete)
            drawn[:, discrete] = solver.draw(nothing, count, seed)[discrete].T
        else:
            self.log_density()
        return with_draws(self._graph, drawn, generator(seed, len(values)))

    def unobserved_discrete(self) -> Ints:
        """The discrete variables that have no hard evidence."""
        values = self._evidence.values
        return np.flatnonzero(np.isnan(values) & ~self._graph.is_continuous[: len(values)])

    def _discrete_solver(self, targets: Ints) -> tuple[TableSolver, Evidence]:
        """The discrete variables' posterior as a model of its own, and no evidence on it."""
        weighed = self._batch(targets).checked().weigh()
        self._possible(weighed.log_densities[0])
        assert weighed.graph is not None
        nothing = Evidence(np.full(len(weighed.graph.variables), UNOBSERVED), np.empty(0))
        return TableSolver(weighed.graph), nothing


class MixedMarginals(Marginals):
    """A mapping from each name to a `Factor`, or for a continuous variable to its mixture.

    Its tables have the probability of each state, and the mean and sd of a continuous variable.
    """

    __slots__ = ("_is_poisson", "_meant", "_parts", "_tables")
    _headings = "variable", "figure", "value"

    def __init__(self, graph: MixedGraph, domain: Any, found: Iterable[Posteriors]) -> None:
        self._domain, self._meant = domain, domain.meant
        self._is_poisson = graph.equations.is_poisson
        self._tables: dict[int, Floats] = {}
        self._parts: dict[int, PartPosterior] = {}
        for posteriors in found:
            self._tables |= posteriors.tables
            for part in posteriors.parts:
                self._parts |= dict.fromkeys(part.targets.tolist(), part)

    def __getitem__(self, name: str) -> Any:
        number = self._domain.number(name)
        variable = self._meant[number]
        if number in self._tables:
            (table,) = self._tables[number]
            return Factor.unchecked((variable,), table / table.sum())
        targets, weights, means, variances = self._parts[number]
        at = targets.searchsorted(number)
        sds = np.sqrt(variances[0, :, at])
        return mixture_of(variable, weights[0], means[0, :, at], sds, self._is_poisson[number])

    def to_dict(self) -> dict[str, dict[object, float]]:
        """Plain dictionaries: name, then state or "mean" and "sd", then the figure."""
        return {name: posterior.to_dict() for name, posterior in self.items()}
