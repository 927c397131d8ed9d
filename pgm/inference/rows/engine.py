"""Queries about rows of codes, shaped (variable, row), answered block by block.

A block goes through the tree, if there is one, and the solver then answers for the rows that are
left. An impossible row has the log weight −inf. Weights leave out the factor graph's `log_scale`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from pgm.data.cases import Codes
from pgm.inference.factor_graph import FactorGraph
from pgm.inference.junction_tree.propagate import EVERY_VARIABLE, WEIGHT_ONLY
from pgm.inference.rows.answers import run_completions, run_counts, run_posteriors
from pgm.inference.rows.reduce_rows import fixed_counts
from pgm.inference.rows.routing import Runner, plan_rows, prepare, untrusted
from pgm.inference.solver import Solver
from pgm.inference.table_solver import TableSolver
from pgm.runtime.arrays import NONE, Array, Flags, Floats, Ints
from pgm.runtime.budget import map_within
from pgm.runtime.memory import room_beside, within

_PASSES_EXPECTED = 20
_COPIES_IN_FLIGHT = 4  # For each thread: a block's results, their working copy, and two that wait.


class Answers(NamedTuple):
    """The results for one block."""

    rows: slice
    log_weights: Floats
    """Where there is a target, these may only tell the possible rows (not −inf) from the others."""
    values: Array
    """Shaped (row, ...)."""


def row_posteriors(
    solver: Solver, codes: Codes, target: int = WEIGHT_ONLY, held: float = 0
) -> Iterator[Answers]:
    """Each row's log weight, and the distribution of a target that no row observes.

    `held` is the memory that the caller needs beside the codes, for its table and its result.
    """
    room = room_beside(codes.nbytes + held, "the coded table with its results")
    asked = NONE if target == WEIGHT_ONLY else np.array([target])
    with within(room):
        runner, _ = prepare(solver, plan_rows(solver, codes, asked), target)
    states = int(solver.graph.tables.sizes[asked].sum())
    return _answer(partial(_posteriors, runner, target), runner, codes, 8 * states, room)


def row_completions(
    solver: Solver, codes: Codes, filled: Flags, held: float = 0
) -> Iterator[Answers]:
    """Each row with the jointly most probable states for what the `filled` variables miss."""
    room = room_beside(codes.nbytes + held, "the coded table with its results")
    asked = np.flatnonzero(filled)
    with within(room):
        row_plan = plan_rows(solver, codes, asked)
        if not np.isin(row_plan.reduced.free, asked).all():  # No tree both sums and maximises.
            row_plan = row_plan._replace(cliques=None)
        runner, _ = prepare(solver, row_plan, EVERY_VARIABLE)
    return _answer(partial(_completions, runner, asked), runner, codes, 0, room)


class Expectation:
    """The E-step for one table of rows, planned once and run at many values of the cells."""

    def __init__(self, graph: FactorGraph, codes: Codes, weights: Floats, held: float = 0) -> None:
        """`held` is the memory that the caller needs beside these rows."""
        self._graph, self._codes, self._weights = graph, codes, weights
        self._row_plan = plan_rows(TableSolver(graph), codes, NONE, _PASSES_EXPECTED)
        # Each call holds the cells, their logs, the layout's places for them, and the counts.
        held += codes.nbytes + weights.nbytes + 5 * graph.tables.values.nbytes
        self._room = room_beside(held, "the rows that have missing values, with their counts")

    def __call__(self, logs: Floats) -> tuple[float, Floats]:
        """The rows' weighted sum of log weights, and each cell's expected count.

        In a Bayesian network, a table with no observed descendant gets no counts.
        """
        row_plan = self._row_plan
        with within(self._room):
            runner, trees = prepare(
                TableSolver(self._graph.with_logs(logs)), row_plan, EVERY_VARIABLE
            )
        spans, size = _plan_blocks(runner, self._codes, 0)
        entries = len(runner.routed.tree.probabilities) if runner.routed else 0
        size += _COPIES_IN_FLIGHT * 8 * (len(logs) + entries)
        blocks = [(self._codes[:, rows], self._weights[rows]) for rows in spans]
        results = map_within(_left_by(runner, self._room), size, partial(_counts, runner), blocks)
        total = 0.0
        counts = np.zeros(len(logs))
        entry_counts = np.zeros(1)
        for own_total, own_counts, own_entries in results:
            total += own_total
            counts += own_counts
            entry_counts = entry_counts + own_entries
        if trees is not None:
            reduced = row_plan.reduced
            counts[reduced.fixed_cells] += fixed_counts(reduced, trees.calibrated, entry_counts)
        return total, counts


def _answer(
    function: Callable[[Codes], tuple[Floats, Array]],
    runner: Runner,
    codes: Codes,
    result_per_row: int,
    room: float,
) -> Iterator[Answers]:
    spans, size = _plan_blocks(runner, codes, result_per_row)
    blocks = [codes[:, rows] for rows in spans]
    results = map_within(_left_by(runner, room), size, function, blocks, "Rows")
    for rows, result in zip(spans, results, strict=True):
        yield Answers(rows, *result)


def _plan_blocks(runner: Runner, codes: Codes, result_per_row: int) -> tuple[list[slice], float]:
    """The rows of each block, and the bytes that a thread needs for them."""
    per_row = _COPIES_IN_FLIGHT * (len(codes) * codes.itemsize + result_per_row + 8)
    spans = runner.spans(codes.shape[1], per_row)
    return spans, runner.memory(spans[0].stop if spans else 0, per_row)


def _left_by(runner: Runner, room: float) -> float:
    """What the tree, which is built within half of the room, leaves of it for the blocks."""
    routed = runner.routed
    size = (
        0 if routed is None else 2 * routed.tree.slots.nbytes + 2 * routed.tree.probabilities.nbytes
    )
    return max(room - size, room / 2)


def _posteriors(runner: Runner, target: int, codes: Codes) -> tuple[Floats, Floats]:
    solver, rows = runner.solver, codes.shape[1]
    states = 0 if target == WEIGHT_ONLY else solver.graph.tables.sizes[target]
    log_weights = np.full(rows, np.nan)
    posteriors = np.empty((rows, states))
    if batch := runner.batch(codes):
        run_posteriors.sized(runner.work(codes))(batch, target, log_weights, posteriors)
        log_weights += runner.log_total
    for evidence, places in untrusted(codes, log_weights):
        if not states:
            log_weight = solver.log_weight(evidence)
            log_weights[places] = -np.inf if log_weight is None else log_weight
        elif table := solver.posterior([target], evidence):
            posteriors[places] = np.exp(table.cells) if table.in_logs else table.cells
        else:
            log_weights[places] = -np.inf
    return log_weights, posteriors


def _completions(runner: Runner, asked: Ints, codes: Codes) -> tuple[Floats, Codes]:
    log_weights = np.full(codes.shape[1], np.nan)
    completed = codes.copy()
    if batch := runner.batch(codes):
        run_completions.sized(runner.work(codes))(batch, log_weights, completed)
        log_weights += runner.log_total
    for evidence, places in untrusted(codes, log_weights):
        missing, log_weights[places] = asked[evidence.states[asked] < 0], -np.inf
        if best := next(runner.solver.best(missing, evidence, 1), None):
            evidence.states[missing], log_weights[places] = best
            completed[:, places] = evidence.states[:, None]
    return log_weights, completed.T


def _counts(runner: Runner, block: tuple[Codes, Floats]) -> tuple[float, Floats, Floats]:
    codes, weights = block
    log_weights = np.full(len(weights), np.nan)
    counts = np.zeros(len(runner.solver.graph.tables.values))
    entry_counts = np.zeros(len(runner.routed.tree.probabilities) if runner.routed else 0)
    if batch := runner.batch(codes):
        run_counts.sized(3 * runner.work(codes))(batch, weights, log_weights, entry_counts, counts)
        log_weights += runner.log_total
    for evidence, places in untrusted(codes, log_weights):
        found = TableSolver(runner.solver.graph).table_posteriors(evidence)
        log_weights[places], shares = found or (-np.inf, 0.0)
        counts += weights[places].sum() * shares
    return float(np.sum(weights * log_weights)), counts, entry_counts
