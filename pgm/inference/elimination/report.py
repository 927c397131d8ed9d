"""An elimination plan in the user's names, to read before anything is run."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np

from pgm.core.factor import Factor, require_table
from pgm.core.latex import tabular
from pgm.core.names import listed
from pgm.core.variable import Variable
from pgm.inference.elimination.planner import EliminationPlan
from pgm.inference.elimination.potentials import eliminate_potentials
from pgm.inference.elimination.summing import Sum, format_work, is_large, plan_buckets
from pgm.inference.factor_graph import FactorGraph
from pgm.inference.preprocess.prune import Reduced
from pgm.runtime.display import Displayed, text_table
from pgm.runtime.errors import TooLarge
from pgm.runtime.memory import format_bytes, format_count, require_memory
from pgm.runtime.ragged import Ragged


class Step(NamedTuple):
    """One step: multiply some tables, and sum a variable out of their product."""

    variable: str | None
    """None in the last step, which multiplies what is left."""
    inputs: tuple[str, ...]
    """The tables: f(...) from the model or soft evidence, m1(...) from step 1, and so on."""
    result: tuple[str, ...]
    """The variables of the table that it makes."""
    cells: float
    """The size of the product."""


class Contraction(NamedTuple):
    """How a large query is run when it is given no order: as matrix products, rearranged."""

    work: float
    """The operations of all its runs, which `work_limit` bounds if there is a cutset."""
    memory: float
    """The bytes at the peak. Past the memory limit, planning was given up."""
    cutset: tuple[str, ...]
    runs: int
    """One for each joint state of the cutset."""

    def __str__(self) -> str:
        work = format_work(self.work)
        text = f"As a contraction: {work} operations; memory {format_bytes(self.memory)}"
        if self.cutset:
            text += f"; {format_count(self.runs)} runs over the cutset {listed(self.cutset)}"
        return text + "."


@dataclass(frozen=True, repr=False)
class Plan(Displayed):
    """What variable elimination will do for one query, and at what cost."""

    targets: tuple[str, ...]
    steps: tuple[Step, ...]
    skipped: tuple[str, ...]
    """Variables that need no step: the evidence fixes them, or they cannot affect the answer."""
    memory: float
    """The bytes that the tables need at the peak."""
    _messages: Callable[[], list[Factor]] = field(compare=False)
    contraction: Contraction | None = None
    """What a large query does in place of the steps; None for a small one."""

    def run(self) -> list[Factor]:
        """Carry the plan out one step at a time, and give the table that each step makes.

        The last is over the targets, and normalising it gives the answer. With `prune=False` it
        is their weight together with the evidence. The earlier tables lack the states that pruning
        rules out, and those that come from energies are scaled by a constant.

        >>> pgm.example("chain").plan("E", order=["A", "B", "C", "D"]).run()[0]
        B  value
        0      6
        1      3
        """
        return self._messages()

    @property
    def order(self) -> tuple[str, ...]:
        """The variables in the order of their elimination."""
        return tuple(step.variable for step in self.steps if step.variable is not None)

    @property
    def width(self) -> int:
        """The most variables in a table that eliminating a variable leaves."""
        return max((len(step.result) for step in self.steps[:-1]), default=0)

    @property
    def cells(self) -> float:
        """The sizes of all the products, added up: a measure of the time."""
        return sum(step.cells for step in self.steps)

    @property
    def summary(self) -> str:
        """The costs in one line."""
        cells = format_count(self.cells)
        memory = format_bytes(self.memory)
        return f"Width {self.width}; {cells} cells in all; memory {memory}."

    def printed_rows(self) -> tuple[list[list[str]], int]:
        """The heading and rows of the printed table, and how many columns hold labels."""
        rows = [["step", "sum out", "multiply", "result", "cells"]]
        for number, step in enumerate(self.steps, 1):
            result = f"m{number}({','.join(step.result)})"
            inputs = listed(step.inputs, 8).replace("), ", ") ") or "1"
            rows.append(
                [str(number), step.variable or "-", inputs, result, format_count(step.cells)]
            )
        return rows, 4

    def to_latex(self) -> str:
        """The printed table as a `tabular` that needs no package."""
        return tabular(*self.printed_rows())

    def __repr__(self) -> str:
        skipped = (
            [f"Fixed or irrelevant, so skipped: {listed(self.skipped)}."] if self.skipped else []
        )
        large = [str(self.contraction)] if self.contraction else []
        return "\n".join([text_table(*self.printed_rows()), *skipped, self.summary, *large])


def describe(
    plan: EliminationPlan, reduced: Reduced, graph: FactorGraph, targets: tuple[str, ...]
) -> Plan:
    """Put names to a plan."""
    buckets, names = plan.buckets, graph.names
    scopes = Ragged(buckets.scope_starts, buckets.scopes)
    inputs = Ragged(buckets.input_starts, buckets.inputs)
    given = len(buckets.bucket_of) - len(buckets.variables)

    def scope(table: int) -> tuple[str, ...]:
        return tuple(names[variable] for variable in scopes.of(table))

    def label(table: int) -> str:
        return ("f" if table < given else f"m{table - given + 1}") + f"({','.join(scope(table))})"

    steps = tuple(
        Step(
            names[variable] if variable >= 0 else None,
            tuple(map(label, sorted(inputs.of(step).tolist()))),
            scope(given + step),
            float(buckets.cells[step] * (buckets.sizes[variable] if variable >= 0 else 1)),
        )
        for step, variable in enumerate(buckets.variables.tolist())
    )
    skipped = tuple(name for name, size in zip(names, buckets.sizes, strict=True) if size == 1)
    messages = partial(_messages, plan, reduced, graph, targets)
    return Plan(
        targets,
        steps,
        skipped,
        plan.memory(keep_messages=False),
        messages,
        _contraction(plan, reduced, names, targets),
    )


def _contraction(
    plan: EliminationPlan, reduced: Reduced, names: list[str], targets: tuple[str, ...]
) -> Contraction | None:
    kept = np.array([names.index(name) for name in targets], np.int64)
    wanted = Sum(reduced.tables, reduced.in_logs, plan.advice, kept)
    if not is_large(wanted, plan):
        return None
    from pgm.inference.elimination.large import plan_large

    try:
        first = plan_buckets(wanted)
    except TooLarge:  # Only the user's own order gets this far.
        return None
    if not is_large(wanted, first) or (large := plan_large(wanted, first)) is None:
        return None
    found = large.contraction
    return Contraction(found.work, found.memory, tuple(names[v] for v in found.cutset), found.runs)


def _messages(
    plan: EliminationPlan, reduced: Reduced, graph: FactorGraph, targets: tuple[str, ...]
) -> list[Factor]:
    require_memory(2 * plan.memory(keep_messages=True), "keeping every step's table", *plan.advice)
    variables = [
        Variable(variable.name, [variable.states[state] for state in reduced.states_of(number)])
        for number, variable in enumerate(graph.variables)
    ]
    sizes, scope_starts, scopes, value_starts, values = reduced.tables
    factors = []
    for table, cells in enumerate(np.split(values, value_starts[1:])[:-1]):
        scope = Ragged(scope_starts, scopes).of(table)
        members = tuple(variables[number] for number in scope)
        factors.append(Factor.unchecked(members, cells.reshape(sizes[scope]), reduced.in_logs))
    units = [Factor(variables[v], np.ones(sizes[v])) for v in plan.buckets.variables[:-1]]
    *messages, last = eliminate_potentials(plan, factors, graph.names, [*units, Factor([], 1)])
    return [*messages, _over_all_states(last, reduced, graph, targets)]


def _over_all_states(
    result: Factor, reduced: Reduced, graph: FactorGraph, targets: tuple[str, ...]
) -> Factor:
    """The result in the model's own states and scale, with zeros for the states ruled out."""
    numbers = [graph.names.index(name) for name in targets]
    variables = tuple(graph.variables[number] for number in numbers)
    require_table(variables, "the result", copies=2)
    states = [reduced.states_of(number) for number in numbers]
    axes = [result.names.index(name) for name in targets if name in result.names]
    left = result.log_values.transpose(axes).reshape([len(own) for own in states])
    logs = np.full([len(variable) for variable in variables], -np.inf)
    logs[np.ix_(*states)] = left + graph.log_scale
    return Factor.unchecked(variables, logs, in_logs=True)
