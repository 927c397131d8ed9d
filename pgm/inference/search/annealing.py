"""Simulated annealing: change one variable at a time, with noise that dies away.

It suits dense models, in which no more than a few variables can be solved exactly together. Each
state's log weight given the other variables, its field, is kept up to date, so a visit that changes
nothing reads no table. That is nearly every visit once the noise is low.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from pgm.inference.sampling.conditionals import Conditionals
from pgm.inference.search.subproblems import Subproblem
from pgm.runtime.arrays import Floats, Ints
from pgm.runtime.interrupts import stop_if_abandoned
from pgm.runtime.kernel import SLICE_WORK, helper, kernel
from pgm.runtime.parallel import spans
from pgm.runtime.rng import random_uniform

_OUT_OF_REACH = 10.0  # Noise is not drawn for a state that is this many temperatures behind.
_WORK_PER_DRAW, _WORK_PER_TABLE = 12, 6


class _Walker(NamedTuple):
    state_starts: Ints
    states: Ints
    cells: Ints
    """For each table, where its current cell is."""
    fields: Floats
    """For each state of each variable, end to end."""


def regrets_at(problem: Subproblem, states: Ints) -> Floats:
    """For each state, the log weight lost by changing to it alone. The tables must be finite."""
    fields = _new_walker(problem, states).fields
    current: Floats = fields[problem.state_starts[:-1] + states]
    return current[problem.variable_of] - fields


def anneal(
    problem: Subproblem, states: Ints, temperatures: Floats, rng: np.random.Generator
) -> tuple[Ints, float]:
    """A sweep at each temperature: where it ends, and its work. The tables must be finite."""
    walker, work = _new_walker(problem, states), 0.0
    per_sweep = 4 * len(walker.fields) + len(problem.tables.scopes)
    run = _sweeps.sized(per_sweep * len(temperatures))
    for some in spans(len(temperatures), 1 + SLICE_WORK // (10 * per_sweep)):
        stop_if_abandoned()
        key = np.uint64(rng.bit_generator.random_raw())
        work += run(problem.conditionals, walker, temperatures[some], key)
    return walker.states, work


def _new_walker(problem: Subproblem, states: Ints) -> _Walker:
    fields = np.zeros(problem.state_starts[-1])
    walker = _Walker(problem.state_starts, states.copy(), problem.cells_at(states), fields)
    _fill_fields.sized(8 * len(problem.tables.scopes))(problem.conditionals, walker)
    return walker


@kernel
@helper
def _fill_fields(model: Conditionals, walker: _Walker) -> None:
    for table in range(len(walker.cells)):
        _add_to_fields(model, walker, table, -1, 1.0)


@kernel
@helper
def _sweeps(model: Conditionals, walker: _Walker, temperatures: Floats, key: np.uint64) -> int:
    """Each variable takes the state whose field is highest once exponential noise is added."""
    draws, work, starts = 0, 0, walker.state_starts
    for temperature in temperatures:
        for variable in range(len(walker.states)):
            fields = walker.fields[starts[variable] : starts[variable + 1]]
            old = new = walker.states[variable]
            reach, top = fields[old] - _OUT_OF_REACH * temperature, -np.inf
            for state in range(len(fields)):
                if state != old and fields[state] >= reach:
                    draws += 1
                    noise = -temperature * math.log(1 - random_uniform(key, draws))
                    if fields[state] + noise > top:
                        new, top = state, fields[state] + noise
            if top > fields[old]:
                draws += 1
                if top > fields[old] - temperature * math.log(1 - random_uniform(key, draws)):
                    work += _change(model, walker, variable, new)
        work += 2 * len(walker.fields)
    return work + _WORK_PER_DRAW * draws


@helper
def _change(model: Conditionals, walker: _Walker, variable: int, state: int) -> int:
    tables, work = model.tables, 0
    for table in model.terms.items[model.terms.starts[variable] : model.terms.starts[variable + 1]]:
        work += _add_to_fields(model, walker, table, variable, -1.0)
        for slot in range(tables.scope_starts[table], tables.scope_starts[table + 1]):
            if tables.scopes[slot] == variable:
                walker.cells[table] += (state - walker.states[variable]) * model.strides[slot]
        work += _add_to_fields(model, walker, table, variable, 1.0)
    walker.states[variable] = state
    return work


@helper
def _add_to_fields(
    model: Conditionals, walker: _Walker, table: int, skipped: int, sign: float
) -> int:
    """Add or take away a table's part in the fields of its variables, all but one."""
    tables, work = model.tables, _WORK_PER_TABLE
    for slot in range(tables.scope_starts[table], tables.scope_starts[table + 1]):
        other, stride = tables.scopes[slot], model.strides[slot]
        if other != skipped:
            first = walker.cells[table] - walker.states[other] * stride
            fields = walker.fields[walker.state_starts[other] :]
            for state in range(tables.sizes[other]):
                fields[state] += sign * tables.values[first + state * stride]
            work += tables.sizes[other]
    return work
