"""Gibbs sampling and the Metropolis algorithm (Koller and Friedman, §12.3).

Both change one variable at a time, so they need only the factors that hold it, and never Z. Neither
checks that its chain has mixed, as the fast forms in `pgm.inference.sampling` do.
"""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from pgm.core.evidence import Given
from pgm.core.factor import Factor
from pgm.core.names import listed
from pgm.core.structured import AnyFactor, as_tables
from pgm.core.variable import State
from pgm.runtime.checks import as_count
from pgm.runtime.errors import InvalidInput
from pgm.runtime.rng import generator
from pgm.textbook.factors import JointState, checked, draw, product, reduced, variables_of


class GibbsStep(NamedTuple):
    """One variable is redrawn."""

    variable: str
    conditional: Factor
    drawn: State


class MetropolisStep(NamedTuple):
    """One variable is offered another state."""

    variable: str
    proposed: State
    acceptance: float
    """The probability of taking it."""
    accepted: bool


class Chain(NamedTuple):
    """A run of a Markov chain."""

    samples: list[JointState]
    """The state after each sweep over the unobserved variables."""
    steps: list[GibbsStep] | list[MetropolisStep]


def gibbs(
    factors: Sequence[AnyFactor],
    start: Mapping[str, State],
    sweeps: int,
    given: Given = None,
    *,
    seed: int | None = None,
) -> Chain:
    """Redraw each unobserved variable in turn from its distribution given all the others.

    >>> chain = pgm.example("chain")
    >>> run = pgm.textbook.gibbs(chain.factors, dict.fromkeys("ABCD", 0), 100, {"E": 1}, seed=0)
    >>> run.steps[0].conditional
    A     value
    0  0.833333
    1  0.166667
    """
    state, unobserved = _starting_state(factors, start, given)
    tables = as_tables(factors)
    rng = generator(seed)
    samples = []
    steps = []
    for _ in range(as_count(sweeps, "sweeps")):
        for variable in unobserved:
            conditional = full_conditional(tables, variable, state)
            state[variable] = draw(conditional, rng)
            steps.append(GibbsStep(variable, conditional, state[variable]))
        samples.append(dict(state))
    return Chain(samples, steps)


def full_conditional(
    factors: Sequence[AnyFactor], variable: str, state: Mapping[str, State]
) -> Factor:
    """P(variable | all the others). Only its Markov blanket matters: the other factors cancel."""
    own = [factor for factor in as_tables(factors) if variable in factor.names]
    others = {name: value for name, value in state.items() if name != variable}
    conditional = product(reduced(own, others))
    if conditional.names != (variable,):
        raise InvalidInput(
            f"this needs a factor over {variable}, and states for all its neighbours"
        )
    return conditional.normalize()


def metropolis(
    factors: Sequence[AnyFactor],
    start: Mapping[str, State],
    sweeps: int,
    given: Given = None,
    *,
    seed: int | None = None,
) -> Chain:
    """Propose a uniform state for each variable in turn; accept with min(1, new / old weight).

    >>> chain = pgm.example("chain")
    >>> run = pgm.textbook.metropolis(chain.factors, dict.fromkeys("ABCDE", 0), 100, seed=0)
    >>> first = run.steps[0]
    >>> first.variable, first.proposed, round(first.acceptance, 3), first.accepted
    ('A', 1, 0.2, False)
    """
    state, unobserved = _starting_state(factors, start, given)
    tables = as_tables(factors)
    rng = generator(seed)
    samples = []
    steps = []
    for _ in range(as_count(sweeps, "sweeps")):
        for variable in unobserved:
            weights = full_conditional(tables, variable, state)
            states = weights.variables[0].states
            proposed = states[rng.integers(len(states))]
            new, old = weights[proposed], weights[state[variable]]
            acceptance = 1.0 if new >= old else new / old
            accepted = bool(rng.random() < acceptance)
            if accepted:
                state[variable] = proposed
            steps.append(MetropolisStep(variable, proposed, acceptance, accepted))
        samples.append(dict(state))
    return Chain(samples, steps)


def _starting_state(
    factors: Sequence[AnyFactor], start: Mapping[str, State], given: Given
) -> tuple[JointState, list[str]]:
    """A state for every variable, and the names of those that may change."""
    variables = variables_of(factors)
    evidence = checked(given, factors)
    state = checked(start, factors) | evidence
    if missing := [name for name in variables if name not in state]:
        raise InvalidInput(f"the start needs a state for {listed(missing)}")
    if any(factor.log_values == -math.inf for factor in reduced(factors, state)):
        raise InvalidInput("the start has probability zero, given the evidence: choose another")
    return state, [name for name in variables if name not in evidence]
