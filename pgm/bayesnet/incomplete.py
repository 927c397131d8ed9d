"""Learning CPTs from cases with missing values: what the cases observe, and EM for the rest."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from pgm.bayesnet.em import Problem, uninformed
from pgm.bayesnet.gate_learning import ParameterCounts, inactive
from pgm.bayesnet.hidden import Hidden
from pgm.bayesnet.peaks import Search, Start, highest_peak
from pgm.core.cpt import CPT
from pgm.core.evidence import UNOBSERVED, Domain
from pgm.core.factor import Factor
from pgm.core.noisy_max import NoisyMax
from pgm.core.variable import Variable
from pgm.data.cases import Cases
from pgm.data.fitting import Fitting
from pgm.graphs.districts import ancestral
from pgm.inference.cpt_parameters import linear_form, map_of
from pgm.inference.factor_graph import FactorGraph
from pgm.inference.parameter_map import ParameterMap
from pgm.inference.rows.expected_counts import ExpectedCounts
from pgm.runtime.arrays import Array, Flags, Floats, starts_of
from pgm.runtime.errors import Advice, InvalidInput

HIDDEN_BELOW = 0.2
"""A variable that a smaller share of the cases observe is one whose values EM has to find."""

_DOUBTFUL_BELOW = 0.01  # The share of the cases that observe a whole family.


class Task(NamedTuple):
    """The tables to learn, and what is known of them before the cases."""

    priors: list[Factor]
    """For each table to learn, the counts that the prior adds."""
    fixed: Sequence[CPT]
    """The CPTs that complete the network."""
    earlier: Sequence[CPT]
    """For an update, the present values of the tables to learn."""
    telling_apart: Callable[[Variable], list[Advice]]
    """The ways to say which of a hidden variable's states is which."""
    gates: Sequence[NoisyMax] = ()
    """The noisy gates to learn. Their `tables_of` are the last of the tables to learn."""
    has_prior: bool = True
    """False for an update in which the present tables are only the start."""

    @property
    def plain(self) -> list[Factor]:
        """The priors of the tables that are whole CPTs."""
        return self.priors[: len(self.priors) - sum(len(gate.variables) for gate in self.gates)]


class TableEstimate(NamedTuple):
    """One table after EM. All are shaped like its CPT."""

    values: Floats
    counts: Floats
    available: Floats
    """The counts among the cases that observe the whole family."""
    undefined: Flags


class Result(NamedTuple):
    """What EM found."""

    estimates: list[TableEstimate]
    fitting: Fitting
    seldom_observed: dict[str, float]
    """For each variable that few cases observe, their weight."""
    informed: set[str]
    """The variables that are observed or have an observed descendant."""


def learn_by_em(cases: Cases, task: Task, search: Search) -> Result:
    """The most probable tables that the search finds."""
    graph = FactorGraph(Domain(cases.variables), [*task.priors, *task.fixed], directed=True)
    problem = _problem(graph, cases, task)
    spans = [slice(*ends) for ends in pairwise(graph.tables.value_starts[: len(task.priors) + 1])]
    available = problem.likelihood.available
    shares = np.add.reduceat(available, graph.tables.value_starts[:-1]) / problem.cases

    family_shares = np.zeros(len(graph.tables.sizes))
    family_shares[graph.tables.scopes[graph.tables.scope_starts[1:] - 1]] = shares
    # A variable is observed at least as often as its whole family, so most need no counting.
    seldom = seldom_observed(cases, family_shares[: len(cases.variables)] < HIDDEN_BELOW)
    parents = {t.names[-1]: t.names[:-1] for t in [*task.plain, *task.gates, *task.fixed]}
    informed = ancestral(parents, (name for name in parents if seldom.get(name) != 0))
    mediating = {parent for name in informed for parent in parents[name]}
    counts = _known_counts(problem, task, len(cases))
    hidden = []
    for number, variable in enumerate(cases.variables):
        if variable.name in seldom and variable.name in mediating and len(variable) > 1:
            hidden.append(Hidden(graph, number))
            require_told_apart(variable, hidden[-1].twins(counts), task.telling_apart(variable))
    doubtful = np.zeros(len(counts), np.bool_)
    for prior, span, share in zip(task.plain, spans, shares, strict=False):
        scarce = share < _DOUBTFUL_BELOW or not seldom.keys().isdisjoint(prior.names)
        doubtful[span] = scarce and prior.names[-1] in informed

    if search.seed is None and not any(variable.twins(counts) for variable in hidden):
        search = search._replace(seed=0)  # The restarts only check a start that needs no seed.
    last, history, converged = highest_peak(problem, Start(counts, doubtful, hidden), search)
    arrays: list[Array] = [last.cells, last.counts, available, uninformed(problem, last)]
    estimates = [
        TableEstimate(*(array[span].reshape(prior.values.shape) for array in arrays))
        for prior, span in zip(task.priors, spans, strict=True)
    ]
    fitting = Fitting("em", problem.cases, tuple(history), converged)
    return Result(estimates, fitting, seldom, informed)


def _problem(graph: FactorGraph, cases: Cases, task: Task) -> Problem:
    """The first tables of the graph are priors, and the others are fixed."""
    tables, starts = graph.tables, graph.tables.value_starts
    prior = tables.values
    fixed = np.arange(starts[-1]) >= starts[len(task.priors)]
    counts: ExpectedCounts | ParameterCounts
    if task.gates:
        before, after = starts[len(task.plain)], starts[len(task.priors)]
        own = ParameterMap.identity(before), ParameterMap.identity(starts[-1] - after)
        mapping = ParameterMap.joined([own[0], *map(map_of, task.gates), own[1]])
        factors = [*task.plain, *map(linear_form, task.gates), *task.fixed]
        chains = FactorGraph(Domain(cases.variables), factors, directed=True)
        counts = ParameterCounts(_expected_counts(chains, cases), mapping)
        fixed[before:after] = np.concatenate(list(map(inactive, task.gates)))
        present = np.concatenate([gate.rows for gate in task.gates], axis=None)
        np.copyto(prior[before:after], present, where=fixed[before:after])
    else:
        counts = _expected_counts(graph, cases)
    row_lengths = tables.sizes[tables.scopes[tables.scope_starts[1:] - 1]]
    row_starts = starts_of(np.repeat(row_lengths, np.diff(starts) // row_lengths))
    return Problem(counts, cases.total_weight, prior, fixed, row_starts)


def _expected_counts(graph: FactorGraph, cases: Cases) -> ExpectedCounts:
    """No case observes the variables inside noisy gates."""
    if auxiliary := len(graph.variables) - graph.own_count:
        codes = np.pad(cases.codes, [(0, auxiliary), (0, 0)], constant_values=UNOBSERVED)
        cases = replace(cases, variables=graph.variables, codes=codes)
    return ExpectedCounts(graph, cases)


def seldom_observed(cases: Cases, suspects: Flags | bool = True) -> dict[str, float]:
    """Each variable that few cases observe, with their weight. Only `suspects` are looked at."""
    weights, least = cases.row_weights, HIDDEN_BELOW * cases.total_weight
    numbers = np.flatnonzero(cases.has_missing & suspects).tolist()
    seen = {cases.names[n]: float(weights.sum(where=cases.codes[n] >= 0)) for n in numbers}
    return {name: weight for name, weight in seen.items() if weight < least}


def _known_counts(problem: Problem, task: Task, rows: int) -> Floats:
    """The counts to start from. EM never lifts a zero, so only an update keeps any."""
    available, prior = problem.likelihood.available, problem.prior
    half_a_row = problem.cases / rows / 2
    if task.earlier and task.has_prior:
        guess = problem.normalised(available + prior)
        if guess.all() or problem.one_pass(guess).objective > -np.inf:
            return available + prior
    counts = available + np.where(problem.fixed, prior, np.maximum(prior, half_a_row))
    if task.earlier and not task.has_prior:  # Worth no cases, but still the start.
        earlier = np.concatenate([cpt.values for cpt in task.earlier], axis=None)
        counts[: len(earlier)] += 20 * half_a_row * earlier
    return counts


def require_told_apart(variable: Variable, twins: Sequence[int] | None, ways: list[Advice]) -> None:
    """Refuse two states that nothing tells apart, unless the states are only numbered.

    Numbers are fine as the names of clusters, but a label would be a claim about one.
    """
    numbered = list(map(str, variable.states)) == list(map(str, range(len(variable))))
    if twins and not numbered:
        first, second = (variable.states[state] for state in twins)
        raise InvalidInput(
            f"nothing says which state of {variable.name} is {first!r} and which is {second!r}: "
            "neither the rows nor any starting CPTs tell them apart, so the seed would decide",
            *ways,
        )
