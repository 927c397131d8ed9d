"""Learning the factors of a Markov network from cases.

In the logs of the cells, the log-likelihood of complete cases is concave, and its gradient is each
cell's count less the count that the model expects. So at the peak the model matches the cases on
every scope. L-BFGS climbs there, with one pass of exact inference for each step. Where that pass
would be too expensive, it can climb the pseudo-likelihood instead; `methods` makes the choice.
"""

from __future__ import annotations

import math
from collections.abc import Collection
from itertools import compress
from typing import Literal, get_args

import numpy as np

from pgm.core.evidence import Domain
from pgm.core.factor import Factor, require_table
from pgm.core.names import listed, unknown_name
from pgm.core.variable import Variable
from pgm.data.cases import Cases
from pgm.data.fitting import Fitting, as_amount, require_cases
from pgm.data.occurring import counted_rows, occurring_states
from pgm.markov.methods import by_likelihood
from pgm.markov.objectives import FITTING, SMALLER_SCOPES, fit_part
from pgm.markov.parts import part_over
from pgm.markov.sharing import require_alike, shared_axes, with_common_states
from pgm.runtime.arrays import Flags, Floats
from pgm.runtime.errors import Advice, InvalidInput
from pgm.runtime.memory import require_memory, room_beside, within
from pgm.runtime.rng import generator

MarkovMethod = Literal["auto", "likelihood", "pseudo-likelihood"]

_BYTES_PER_CELL = 120  # for its counts, logs and gradients, and the factor that is returned


def fit_factors(
    cases: Cases,
    scopes: list[tuple[str, ...]],
    penalty: float,
    method: MarkovMethod,
    seed: int | None,
    declared: Collection[str],
    tied_to: list[int],
    inputs: set[str],
) -> tuple[list[Factor], Fitting]:
    """A factor for each scope, over the cases' variables. Those with equal `tied_to` are tied.

    A state that never occurs gets weight zero, unless there is a penalty and the user has
    `declared` its variable's states.
    """
    if method not in get_args(MarkovMethod):
        raise unknown_name(method, get_args(MarkovMethod), "method")
    total = require_cases(cases)
    penalty = as_amount(penalty, "penalty")
    rng = generator(seed)
    domain = Domain(cases.variables)
    numbered = [tuple(map(domain.number, scope)) for scope in scopes]
    shared = shared_axes(numbered, tied_to)
    for group in shared:
        require_alike([cases.variables[member] for member in group])
    cases = with_common_states(cases, shared, ordered=declared)
    axes = [[cases.variables[member] for member in scope] for scope in numbered]
    for own in axes:
        require_table(own, "a factor")
    held = 2 * cases.nbytes + _BYTES_PER_CELL * sum(math.prod(map(len, own)) for own in axes)
    require_memory(held + cases.nbytes, FITTING, SMALLER_SCOPES)

    shown = counted_rows(cases)
    _check_inputs(shown, scopes, inputs)
    # A random start goes by position, so the states are put in an order that the cells decide.
    is_latent = shown.codes.max(axis=1) < 0
    _refuse_named_states(shown, is_latent, shared)
    shown = occurring_states(shown, bool(is_latent.any()), whole=declared if penalty else ())
    shown = with_common_states(shown, shared)
    factors, histories = dict[int, Factor](), []
    with within(room_beside(held, FITTING)):
        exact = (
            by_likelihood(shown, numbered, tied_to, inputs)
            if method == "auto"
            else [method == "likelihood"] * len(numbered)
        )
        for exactly in sorted(set(exact)):
            places = [place for place in range(len(scopes)) if exact[place] == exactly]
            part = part_over(shown, [numbered[place] for place in places])
            ties = [tied_to[place] for place in places]
            peak = fit_part(part, exactly, penalty, ties, inputs, rng)
            histories.append(peak.history or [peak.height])
            tables = np.split(peak.point, part.graph.tables.value_starts[1:-1])
            for place, logs in zip(places, tables, strict=True):
                fitted = [shown.variables[member] for member in numbered[place]]
                factors[place] = _as_factor(axes[place], fitted, logs)
    steps = range(max(map(len, histories)))
    history = tuple(sum(own[min(step, len(own) - 1)] for own in histories) for step in steps)
    fitting = Fitting("likelihood" if all(exact) else "pseudo-likelihood", total, history)
    return [factors[place] for place in range(len(scopes))], fitting


def _refuse_named_states(cases: Cases, is_latent: Flags, shared: list[list[int]]) -> None:
    """A latent variable's labels mean something only if it shares an axis with an observed one."""
    is_unlabelled = is_latent.copy()
    for group in shared:
        is_unlabelled[group] = is_latent[group].all()
    for variable in compress(cases.variables, is_unlabelled):
        if len(variable) > 1 and variable.states != tuple(range(len(variable))):
            raise InvalidInput(
                f"no row observes {variable.name}, so nothing says which of its states "
                f"({listed(map(repr, variable.states))}) is which",
                Advice("give the number of its states instead of their labels"),
                Advice("add a column that labels some rows"),
            )


def _check_inputs(cases: Cases, scopes: list[tuple[str, ...]], inputs: set[str]) -> None:
    if unknown := sorted(inputs.difference(cases.names)):
        raise unknown_name(unknown[0], cases.names, "variable in the scopes")
    if all(inputs.issuperset(scope) for scope in scopes):
        raise InvalidInput("every variable is an input, so there is nothing left to predict")
    incomplete = [name for name in compress(cases.names, cases.has_missing) if name in inputs]
    if incomplete:
        raise InvalidInput(
            f"some rows have no value for {listed(incomplete)}, and an input must always be "
            "observed",
            Advice("drop those rows"),
            Advice("fill the gaps with a label of their own"),
        )


def _as_factor(variables: list[Variable], fitted: list[Variable], logs: Floats) -> Factor:
    """The factor with these logs at the states that were `fitted`, and weight zero at others."""
    energies = (logs.max() - logs).reshape([len(variable) for variable in fitted])
    if fitted == variables:
        return Factor.unchecked(tuple(variables), -energies, in_logs=True)
    places = [list(map(v.index, own.states)) for v, own in zip(variables, fitted, strict=True)]
    widened = np.full([len(variable) for variable in variables], np.inf)
    widened[np.ix_(*places)] = energies
    return Factor.from_energy(variables, widened)
