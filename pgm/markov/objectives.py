"""Fitting one part of a Markov network: which objective is climbed, over which parameters."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import compress, pairwise
from typing import NamedTuple

import numpy as np

from pgm.core.evidence import UNOBSERVED
from pgm.data.counts import family_counts
from pgm.inference.parameter_map import ParameterMap
from pgm.inference.rows.expected_counts import ExpectedCounts
from pgm.markov.ascent import BYTES_PER_PARAMETER, Objective, Peak, maximise
from pgm.markov.dense import maximise_dense, suits_dense
from pgm.markov.likelihood import conditional_log_likelihood, log_likelihood
from pgm.markov.parts import Part, Scope, connected_groups
from pgm.markov.pseudo_likelihood import determined, pseudo_log_likelihood, tally_terms
from pgm.markov.sharing import parameter_map
from pgm.runtime.arrays import Flags, Floats
from pgm.runtime.errors import Advice, NotConverged
from pgm.runtime.memory import require_memory, room_beside, within

FITTING = "fitting the factors"
SMALLER_SCOPES = Advice("use fewer or smaller scopes")

_STARTS = 5  # for latent variables, whose likelihood has many peaks


class _Problem(NamedTuple):
    part: Part
    is_input: Flags
    tying: ParameterMap
    free: Flags
    """The parameters to learn. The others stand for weight zero."""
    curvatures: Floats
    """Roughly that of the objective per case, along each parameter."""
    penalty: float

    def maximise(self, objective: Objective, start: Floats | None = None) -> Peak:
        """The peak of a function of the tables' logs, whose `point` is those logs."""
        tying, free = self.tying, self.free

        def to_logs(point: Floats) -> Floats:
            parameters = np.full(len(free), -np.inf)
            parameters[free] = point
            return tying.to_entries(parameters)

        def of_parameters(point: Floats) -> tuple[float, Floats]:
            value, gradient = objective(to_logs(point))
            return value, tying.to_parameters(gradient)[free]

        start = np.zeros(len(free)) if start is None else start
        total, scales = self.part.cases.total_weight, self.curvatures[free] ** -0.5
        peak = maximise(of_parameters, start[free], total, penalty=self.penalty, scales=scales)
        return peak._replace(point=to_logs(peak.point))


def fit_part(
    part: Part,
    exactly: bool,
    penalty: float,
    tied_to: Sequence[int],
    inputs: set[str],
    rng: np.random.Generator,
) -> Peak:
    """The logs of the part's cells. Tables whose `tied_to` are equal get equal cells."""
    graph, cases = part
    tables, total = graph.tables, cases.total_weight
    members = tables.scopes.tolist()
    scopes = [tuple(members[a:b]) for a, b in pairwise(tables.scope_starts.tolist())]
    likelihood = ExpectedCounts(graph, cases) if exactly else None
    by_cell = (
        likelihood.available
        if likelihood
        else np.concatenate(family_counts(cases, scopes), axis=None)
    )
    cells = np.diff(tables.value_starts)
    tying = parameter_map(cells, tied_to)
    is_input = np.isin(cases.names, list(inputs))
    counts = tying.to_parameters(by_cell)

    # With no penalty, a joint state that certainly never occurs is best given weight zero. But a
    # table over inputs alone makes no difference, so it stays as it starts.
    unsure = np.logical_or.reduceat(cases.has_missing[tables.scopes], tables.scope_starts[:-1])
    unsure |= np.logical_and.reduceat(is_input[tables.scopes], tables.scope_starts[:-1])
    free = (counts > 0) | (tying.to_parameters(np.repeat(unsure, cells)) > 0) | (penalty > 0)
    # The curvature along a cell is about its share of the cases. A tenth of an even share is added,
    # to keep the steps along cells with no counts from growing too long.
    curvatures = (counts + penalty) / total + tying.to_parameters(0.1 / np.repeat(cells, cells))
    problem = _Problem(part, is_input, tying, free, curvatures, penalty)
    size = BYTES_PER_PARAMETER * int(free.sum())
    require_memory(size, FITTING, SMALLER_SCOPES)
    with within(room_beside(size, FITTING)):
        if likelihood:
            peak = _maximise_likelihood(problem, likelihood, rng)
        else:
            has_unseen = np.logical_or.reduceat(by_cell == 0, tables.value_starts[:-1])
            peak = _maximise_pseudo_likelihood(problem, list(compress(scopes, has_unseen)))
    if not peak.settled:
        raise NotConverged(
            f"the fit has not settled after {len(peak.history):,} steps",
            Advice("keep the weights from drifting without end", penalty=max(10 * penalty, 1)),
        )
    return peak


def _maximise_likelihood(
    problem: _Problem, likelihood: ExpectedCounts, rng: np.random.Generator
) -> Peak:
    graph, cases = problem.part
    objective = partial(log_likelihood, graph, likelihood, cases.total_weight)
    if problem.is_input.any():
        codes = cases.codes.copy()
        codes[~problem.is_input] = UNOBSERVED
        given_inputs = ExpectedCounts(graph, replace(cases, codes=codes))
        objective = partial(conditional_log_likelihood, likelihood, given_inputs)
    if (cases.codes.max(axis=1) >= 0).all():
        return problem.maximise(objective)
    # Only a random start tells a latent variable's states apart.
    starts = (rng.normal(size=problem.tying.parameter_count) for _ in range(_STARTS))
    return max((problem.maximise(objective, start) for start in starts), key=lambda p: p.height)


def _maximise_pseudo_likelihood(problem: _Problem, with_unseen: list[Scope]) -> Peak:
    """Climb again, with blocks, if the scopes that have unseen cells determine some variables."""
    part, is_input, tying, free, _, penalty = problem
    outputs = np.flatnonzero(~is_input).tolist()
    if tying.parameter_count == tying.entry_count and not is_input.any() and suits_dense(part):
        peak = maximise_dense(part, free, penalty)
        tallied = set().union(*with_unseen)
        terms = tally_terms(*part, ([variable] for variable in sorted(tallied)))
    else:
        terms = tally_terms(*part, ([variable] for variable in outputs))
        tallied = set(outputs)
        peak = problem.maximise(partial(pseudo_log_likelihood, terms))
    stuck = determined(terms, peak.point)
    own_scopes = ([member for member in scope if not is_input[member]] for scope in with_unseen)
    blocks = connected_groups(
        scope for scope in own_scopes if len(scope) > 1 and stuck.intersection(scope)
    )
    if not blocks:
        return peak
    blocks += [[variable] for variable in outputs if variable not in tallied]
    return problem.maximise(partial(pseudo_log_likelihood, tally_terms(*part, blocks, terms)))
