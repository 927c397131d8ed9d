"""The interface algorithm (Murphy, 2002): plan one slice, and run that plan at every step.

The interface, the variables with children in the next slice, separates the past from the future.
So a message over it is all that passes between steps, and time is linear in their number. The
ordinary planner orders the elimination of everything else in a slice and the interface before it.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from pgm.core.potential import Operator
from pgm.dynamic.engine.slice_sweeps import Messages, Slice, Stacks, Tallies, sweep
from pgm.dynamic.engine.terms import Chain, Scope, Solution, Term
from pgm.inference.elimination.planner import EliminationPlan, plan_elimination
from pgm.inference.elimination.product import new_tile
from pgm.inference.elimination.run import new_run
from pgm.inference.elimination.sum_product import Posteriors
from pgm.inference.factor_graph import Structure, Tables
from pgm.runtime.arrays import Array, starts_of
from pgm.runtime.errors import Advice
from pgm.runtime.kernel import SLICE_WORK
from pgm.runtime.memory import format_count, require_memory
from pgm.runtime.parallel import spans
from pgm.runtime.progress import Progress

SMALLER_INTERFACE = Advice("let fewer hidden variables have children in the next slice")
SHORTER = Advice("take fewer steps at a time")


def slices_of_work(
    steps: int, work_a_step: float, label: str, reverse: bool = False
) -> Iterator[slice]:
    """The steps in spans that take about 0.1 s each, with a progress bar."""
    pieces = spans(steps, max(int(SLICE_WORK / work_a_step), 1))
    with Progress(label, len(pieces)) as progress:
        for piece in reversed(pieces) if reverse else pieces:
            yield piece
            progress.advance()


def work_of_a_slice(chain: Chain) -> float:
    """The cells that one step's buckets read."""
    return _plan(*_shape_of(chain)).costs.work


def solve_by_slices(chain: Chain) -> Solution:
    """Run the planned slice over all the steps."""
    steps, task, sizes = len(chain.sequences), chain.task, chain.sizes
    plan = _plan(*_shape_of(chain))
    size = math.prod(sizes[v] for v in chain.carried)
    looks_back = task not in ("score", "filter")
    stored = steps if looks_back else 1
    probe_cells = [math.prod(sizes[v] for v in scope) for scope in chain.probes]
    require_memory(
        plan.memory(keep_messages=True)
        + 8 * size * (stored + chain.sequences.count)
        + steps * (8 * sum(probe_cells) + 4 * (len(chain.terms) + len(probe_cells)))
        + 16 * sum(term.logs.size for term in chain.terms),
        f"following {format_count(size)} joint states through {steps:,} steps",
        SMALLER_INTERFACE,
        SHORTER,
    )
    same = np.zeros(steps, np.int32)
    probes = zip(chain.probes, probe_cells, strict=True)
    terms = [*chain.terms, *(Term(scope, np.zeros((1, cells)), same) for scope, cells in probes)]
    stacks = Stacks(
        np.concatenate([term.logs.ravel() for term in terms]),
        starts_of(term.logs.size for term in terms),
        np.array([term.picks for term in terms], np.int32),
        chain.sequences.numbering,
    )
    own = _new_slice(plan, [*(term.logs.shape[1] for term in terms), size], task == "path")
    closing = np.zeros((chain.sequences.count, size))
    totals = np.zeros(steps)
    tallies, sums = _new_tallies(chain, probe_cells, len(own.states))
    shared = own, stacks, Messages(np.zeros((stored, size)), closing, totals), tallies

    work = 4 * plan.costs.work + 120 * len(plan.buckets.bucket_of)
    for span in slices_of_work(steps, work, "Filtering"):
        if not sweep.sized(work * steps)(*shared, span.start, span.stop, False, task == "filter"):
            return Solution(totals, closing, (), ())
    for span in slices_of_work(steps, work, "Smoothing", reverse=True) if looks_back else ():
        sweep.sized(work * steps)(*shared, span.start, span.stop, True, True)
    if task == "path":
        return Solution(totals, closing, _joint_states(chain, tallies.path), ())
    return Solution(totals, closing, sums[len(chain.terms) :], sums[: len(chain.terms)])


def _new_slice(plan: EliminationPlan, table_cells: list[int], maximise: bool) -> Slice:
    buckets = plan.buckets
    value_starts = starts_of(table_cells)
    values = np.zeros(value_starts[-1])
    state_starts = starts_of(buckets.sizes)
    tables = Tables(buckets.sizes, buckets.scope_starts, buckets.scopes, value_starts, values)
    marginals = np.zeros(state_starts[-1] + 1)
    return Slice(
        buckets,
        operators=np.full_like(plan.operators, Operator.MAX if maximise else Operator.SUM),
        run=new_run(plan, tables, keep_messages=True),
        tile=new_tile.sized(30 * len(buckets.variables))(buckets),
        posteriors=Posteriors(np.zeros(int(plan.costs.stack)), marginals, state_starts, values),
        states=np.zeros(len(buckets.sizes), np.int64),
        regrets=np.zeros(state_starts[-1]),
    )


def _new_tallies(
    chain: Chain, probe_cells: list[int], variables: int
) -> tuple[Tallies, list[Array]]:
    """Also gives the sums of each term and each probe, as views."""
    steps, is_path = len(chain.sequences), chain.task == "path"
    shapes = [term.logs.shape if chain.task == "count" else (0, 0) for term in chain.terms]
    shapes += [(0 if is_path else steps, cells) for cells in probe_cells]
    ends = starts_of(map(math.prod, shapes))
    tallies = Tallies(
        sums=np.zeros(ends[-1]),
        starts=np.where(ends[1:] > ends[:-1], ends[:-1], -1),
        first_probe=len(chain.terms),
        path=np.zeros((steps if is_path else 0, variables), np.int32),
    )
    return tallies, list(map(np.reshape, np.split(tallies.sums, ends[1:-1]), shapes))


def _joint_states(chain: Chain, path: Array) -> list[Array]:
    """Each probe's joint state at each step of a path."""
    sizes, scopes, _ = _shape_of(chain)
    return [
        np.ravel_multi_index(tuple(path.T[list(scope)]), [sizes[v] for v in scope])
        for scope in scopes[len(chain.terms) : -1]
    ]


def _shape_of(chain: Chain) -> tuple[Scope, tuple[Scope, ...], Scope]:
    """The sizes, scopes and kept variables, with both slices' variables numbered from 0."""
    previous = tuple(v - len(chain.sizes) for v in chain.carried)
    number = {v: position for position, v in enumerate(previous + chain.hidden)}
    scopes = [*(term.scope for term in chain.terms), *chain.probes, previous]
    return (
        tuple(chain.sizes[v] for v in number),
        tuple(tuple(number[v] for v in scope) for scope in scopes),
        tuple(number[v] for v in chain.carried),
    )


@lru_cache(maxsize=256)
def _plan(sizes: Scope, scopes: tuple[Scope, ...], kept: Scope) -> EliminationPlan:
    members = np.array([v for scope in scopes for v in scope], np.int64)
    structure = Structure(np.array(sizes, np.int64), starts_of(map(len, scopes)), members)
    return plan_elimination(structure, np.array(kept, np.int64), advice=[SMALLER_INTERFACE])
