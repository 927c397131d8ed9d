"""Which variables, findings and numbers an answer depends on."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import numpy as np

from pgm.core.cpt import CPT
from pgm.core.evidence import UNOBSERVED, Domain, Evidence, Given, Likelihood, observed_in
from pgm.core.factor import Factor
from pgm.core.names import ByName, listed
from pgm.core.variable import State
from pgm.inference.cpt_parameters import parameters_of
from pgm.inference.sensitivity import sensitivities
from pgm.inference.solver import Solver
from pgm.model.model import Model
from pgm.model.reports import Report, describe_findings, describe_parameter, describe_query
from pgm.runtime.arrays import Floats, log_of, starts_of
from pgm.runtime.errors import InvalidInput
from pgm.runtime.progress import Progress

if TYPE_CHECKING:
    from pgm.model.discrete import DiscreteModel


class Impact(NamedTuple):
    """What one finding does to a target, given all the other findings."""

    change: float
    """The total variation distance: the most that the probability of any set of states moves."""
    without: Factor
    """The target's distribution if the finding is withdrawn."""
    shift: dict[State, float]
    """For each state of the target, what the finding adds to its probability, or takes away."""


class Impacts(Report, ByName[Impact]):
    """A mapping from each observed variable to its `Impact`, the greatest first."""

    _headings, _labels = ("finding", "state", "without", "with", "shift"), 2

    def __init__(self, found: dict[str, Impact], words: dict[str, str], posterior: Factor) -> None:
        super().__init__(found)
        self.words, self.posterior = words, posterior
        self.summary = (
            f"What each finding adds to P({listed(posterior.names)}), given all the others."
        )

    def _records(self) -> Iterator[Sequence[Any]]:
        for name, impact in self.items():
            for state, shift in impact.shift.items():
                yield self.words[name], state, impact.without[state], self.posterior[state], shift


class Step(NamedTuple):
    """A probability after one more finding."""

    finding: str
    probability: float
    change: float


class Waterfall(Report):
    """The way from a probability with no evidence to that with all of it, as `steps`."""

    _headings = Step._fields

    def __init__(self, steps: Sequence[Step], event: str) -> None:
        self.steps = tuple(steps)
        self.event = event
        self.probability = steps[-1].probability
        self.summary = f"P({event}) as the findings come in, the strongest first."

    def _records(self) -> Iterator[Sequence[Any]]:
        return iter(self.steps)


class Sensitivity(Report, ByName[Floats]):
    """A mapping from each variable to the derivatives by its CPT, the steepest first."""

    _headings = ("parameter", "value", "derivative")

    def __init__(self, slopes: dict[str, Floats], cpts: Sequence[CPT], query: str) -> None:
        super().__init__(dict(sorted(slopes.items(), key=lambda item: -np.abs(item[1]).max())))
        self._cpts, self.query = cpts, query
        self.summary = f"The derivative of {query} by each number."

    def _records(self) -> Iterator[Sequence[Any]]:
        slopes = np.concatenate([self[cpt.child.name] for cpt in self._cpts], axis=None)
        starts = starts_of(self[cpt.child.name].size for cpt in self._cpts)
        for at in np.argsort(-np.abs(slopes), kind="stable"):
            number = int(starts.searchsorted(at, "right")) - 1
            cpt = self._cpts[number]
            values = parameters_of(self._cpts[number])
            place = tuple(map(int, np.unravel_index(at - starts[number], values.shape)))
            yield describe_parameter(cpt, place), float(values[place]), float(slopes[at])


def mutual_information(
    domain: Domain, solver: Solver, target: str, evidence: Evidence
) -> ByName[float]:
    """I(T; X) = Σₜ P(t) · KL(P(X | t) ‖ P(X)), for every X from one set of marginals for each t."""
    number = domain.number(target)
    starts = solver.graph.state_starts
    before = domain.possible(solver.marginals(evidence, solver.engine_for_next_query()), evidence)
    terms = np.zeros_like(before)
    states = evidence.states.copy()
    for state, probability in enumerate(before[starts[number] : starts[number + 1]]):
        if probability > 0:
            states[number] = state
            engine = solver.engine_for_next_query()
            after = solver.marginals(evidence._replace(states=states), engine)
            after = domain.possible(after, evidence)
            seen = (after > 0) & (before > 0)
            terms[seen] += probability * after[seen] * (log_of(after[seen]) - log_of(before[seen]))
    nats = np.maximum(np.add.reduceat(terms, starts[:-1]), 0)
    others = [n for n in np.flatnonzero(evidence.states == UNOBSERVED) if n != number]
    others.sort(key=lambda n: -nats[n])
    return ByName({domain.variables[n].name: float(nats[n]) for n in others})


def impacts(model: Model, target: str, given: Given, likelihood: Likelihood) -> Impacts:
    """Withdraw one finding at a time."""
    posterior = model.query(target, given, likelihood)
    words = describe_findings(given, likelihood)
    found = {}
    for name in words:
        without = _given_only(model, target, given, likelihood, words.keys() - {name})
        shifts = posterior.values - without.values
        shift = dict(zip(posterior.to_dict(), shifts.ravel().tolist(), strict=True))
        found[name] = Impact(float(np.abs(shifts).sum() / 2), without, shift)
    return Impacts(dict(sorted(found.items(), key=lambda item: -item[1].change)), words, posterior)


def waterfall(
    model: Model, target: str, state: State | None, given: Given, likelihood: Likelihood
) -> Waterfall:
    """Take in one finding at a time, always the one that moves the probability most."""
    variable = model.variables[target]
    words = describe_findings(given, likelihood)
    waiting = [name for name in words if model.variables[name] is not variable]
    final = _given_only(model, target, given, likelihood, waiting)
    state = variable.states[int(final.values.argmax()) if state is None else variable.index(state)]
    steps = [Step("no evidence", model.query(target)[state], 0.0)]
    taken = list[str]()
    with Progress("Findings", len(waiting)) as progress:
        while waiting:
            before = steps[-1].probability
            after = {
                n: _given_only(model, target, given, likelihood, [*taken, n])[state]
                for n in waiting
            }
            name = max(after, key=lambda name: abs(after[name] - before))
            steps.append(Step(words[name], after[name], after[name] - before))
            taken.append(waiting.pop(waiting.index(name)))
            progress.advance()
    return Waterfall(steps, f"{variable.name}={state}")


def sensitivity(
    model: DiscreteModel, target: str, state: State, given: Given, likelihood: Likelihood
) -> Sensitivity:
    """See `DiscreteModel.sensitivity`."""
    if not model._directed:
        raise InvalidInput("sensitivity is about CPTs, so it needs a BayesNet")
    domain = model._domain
    evidence = domain.evidence(given, likelihood)
    variable = model.variables[target]
    position = variable.index(state)
    model._log_weight(evidence, "elimination")  # Raises if the evidence is impossible.
    if model._guard:
        model._guard.require([variable.name], evidence)
    cpts = cast("tuple[CPT, ...]", model.factors)
    slopes = sensitivities(domain, cpts, domain.number(target), position, evidence)
    event = f"{variable.name}={variable.states[position]}"
    return Sensitivity(slopes, cpts, describe_query(event, given, likelihood))


def _given_only(
    model: Model, target: str, given: Given, likelihood: Likelihood, names: Collection[str]
) -> Factor:
    """The target's distribution given the findings on just these variables."""
    hard = {name: finding for name, finding in observed_in(given).items() if name in names}
    soft = {} if likelihood is None else {n: w for n, w in likelihood.items() if n in names}
    posterior: Factor = model.query(target, hard, soft)
    return posterior
