"""Best assignments and bounds for models too wide to eliminate, in the user's labels."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pgm.core.evidence import Domain, Evidence
from pgm.core.variable import State
from pgm.inference.preprocess.prune import KEEP_WEIGHTS
from pgm.inference.search import bounds
from pgm.inference.search.best import default_work, search
from pgm.inference.search.bounds import LogPartitionBounds
from pgm.inference.search.gates import problem_of
from pgm.inference.search.subproblems import conditioned
from pgm.model.assignments import describe_assignment, labels_of
from pgm.runtime.checks import as_number
from pgm.runtime.errors import Advice, NotConverged
from pgm.runtime.rng import settle_seed

if TYPE_CHECKING:
    from pgm.model.discrete import DiscreteModel

_MOST_EFFORT = 1e6
_ROUNDING = 1e-14  # of the model's own scale


class BestFound(NamedTuple):
    """The best assignment that a search found, and how much better any other could be."""

    assignment: dict[str, State]
    """A state for each variable that is not given."""
    log_weight: float
    """The log of the product of the factors and the likelihoods, with the given states."""
    upper_bound: float
    """No assignment has a higher log weight."""
    proved: bool
    """Whether it is the most probable. The bound then equals its log weight."""

    def __repr__(self) -> str:
        return (
            f"BestFound(assignment={describe_assignment(self.assignment)}, "
            f"log_weight={self.log_weight:.10g}, upper_bound={self.upper_bound:.10g}, "
            f"proved={self.proved})"
        )


def search_most_probable(
    model: DiscreteModel, evidence: Evidence, effort: float, seed: int | None
) -> BestFound:
    """See `DiscreteModel.search_most_probable`."""
    effort, seed = _as_effort(effort), settle_seed(seed)
    domain, graph = model._domain, model._solver.graph
    problem = domain.possible(problem_of(graph, evidence), evidence)
    found = search(problem, effort * default_work(problem.tables), seed)
    _require_weight(domain, evidence, found.log_weight, found.upper_bound, effort)
    assignment = labels_of(domain, evidence, problem.to_parent(found.states))
    if model._guard:
        model._guard.require(assignment, evidence)
        model._guard.require_findings(evidence)
    scale = graph.log_scale
    return BestFound(
        assignment, found.log_weight + scale, found.upper_bound + scale, found.is_proved
    )


def bound_log_partition(
    model: DiscreteModel, evidence: Evidence, effort: float
) -> LogPartitionBounds:
    """See `DiscreteModel.bound_log_partition`."""
    effort = _as_effort(effort)
    domain = model._domain
    graph = model._solver.graph
    problem = domain.possible(conditioned(graph, evidence, KEEP_WEIGHTS), evidence)
    lower, upper = bounds.bound_log_partition(problem, effort * default_work(problem.tables))
    _require_weight(domain, evidence, lower, upper, effort)
    if model._guard:
        model._guard.require_findings(evidence)
    slack = _ROUNDING * abs(graph.log_scale)
    return LogPartitionBounds(lower + graph.log_scale - slack, upper + graph.log_scale + slack)


def _as_effort(effort: float) -> float:
    return as_number(effort, "effort", positive=True, below=_MOST_EFFORT)


def _require_weight(
    domain: Domain, evidence: Evidence, lower: float, upper: float, effort: float
) -> None:
    if upper == -np.inf:
        raise domain.impossible(evidence)
    if lower == -np.inf:
        raise NotConverged(
            "the search found no assignment of positive weight, and no proof that there is none",
            Advice("search for longer", effort=10 * effort),
        )
