"""Expectation–maximisation (Dempster, Laird and Rubin, 1977) for the CPTs of a Bayesian network.

A missing value is filled with its posterior under the present CPTs (the E-step), and the expected
counts, with the prior's, are normalised into new CPTs (the M-step). No such pass lowers

    log P(cases) + Σ over cells of prior count · log(cell).

Near a peak the passes shrink geometrically, so two of them show where they are heading, and we
extrapolate to there (SQUAREM: Varadhan and Roland, 2008). An extrapolation that would lower the
objective is not taken. Extrapolation is in the square roots of the probabilities, which keeps those
from going negative.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from pgm.bayesnet.gate_learning import ParameterCounts
from pgm.inference.rows.expected_counts import ExpectedCounts, weighted_sum
from pgm.runtime.arrays import Flags, Floats, Ints, log_of
from pgm.runtime.errors import Advice, ImpossibleEvidence
from pgm.runtime.progress import Progress


class Passes(Protocol):
    """What EM needs of a model whose numbers are one flat array of cells."""

    def one_pass(self, cells: Floats) -> Pass:
        """An E-step and an M-step."""

    def coordinates(self, cells: Floats) -> Floats:
        """The cells on a scale that has no bounds."""

    def cells_at(self, coordinates: Floats) -> Floats:
        """The inverse of `coordinates`."""


@dataclass(frozen=True)
class Problem:
    """All the CPTs as one flat array of cells, and what they are fitted to."""

    likelihood: ExpectedCounts | ParameterCounts
    cases: float
    prior: Floats
    """For each cell, the count that the prior adds."""
    fixed: Flags
    """The cells that are not learned, and stay as they are in `prior`."""
    row_starts: Ints
    """Where each row of each CPT starts, then the total."""

    def row_sums(self, cells: Floats) -> Floats:
        """For each cell, the sum of its row."""
        return np.repeat(np.add.reduceat(cells, self.row_starts[:-1]), np.diff(self.row_starts))

    def normalised(self, counts: Floats) -> Floats:
        """Rows that sum to one. A row of zeros becomes uniform."""
        counts = np.where(self.fixed, self.prior, counts + (self.row_sums(counts) == 0))
        return counts / self.row_sums(counts)

    def coordinates(self, cells: Floats) -> Floats:
        """The square roots of the probabilities."""
        return np.sqrt(cells)

    def cells_at(self, coordinates: Floats) -> Floats:
        """The inverse of `coordinates`."""
        return self.normalised(coordinates**2)

    def one_pass(self, cells: Floats) -> Pass:
        """An E-step and an M-step."""
        logs = log_of(cells)
        value, counts = self.likelihood(logs)
        objective = (value + weighted_sum(self.prior, logs)) / self.cases
        return Pass(objective, self.normalised(counts + self.prior), counts)


class Pass(NamedTuple):
    """The objective per case before a pass, and the cells and expected counts after it."""

    objective: float
    cells: Floats
    counts: Floats


class Run(NamedTuple):
    """Where EM got to."""

    last: Pass
    history: list[float]
    converged: bool


def run_em(
    problem: Passes,
    cells: Floats,
    tolerance: float,
    most: int,
    progress: Progress,
    history: Sequence[float] = (),
) -> Run:
    """Run EM until a pass gains no more than `tolerance` per case, or `most` are in the history."""
    history = list(history)
    for last, gain in _passes(problem, cells):
        if last.objective == -np.inf:
            raise impossible_row()
        history.append(last.objective)
        progress.advance()
        if gain <= tolerance or len(history) >= most:
            break
    return Run(last, history, gain <= tolerance)


def uninformed(problem: Problem, last: Pass) -> Flags:
    """The cells of rows that the cases say nothing about: a pass leaves them where they are."""
    suspect: Flags = problem.row_sums(problem.likelihood.available + problem.prior) == 0
    if not suspect.any():
        return suspect
    moved = problem.normalised(np.where(suspect, 1 + uneven(len(suspect)), last.cells))
    unmoved = problem.row_sums(np.abs(problem.one_pass(moved).cells - moved)) < 1e-12
    unseen = problem.row_sums(last.counts) == 0
    return np.asarray(suspect & (unseen | (unmoved & (moved < 1))))


def uneven(count: int) -> Floats:
    """Numbers between 0 and 1 that all differ: the fractions of the multiples of π."""
    return np.asarray(np.arange(count) * np.pi % 1)


def impossible_row() -> ImpossibleEvidence:
    """The error for cases that no values of the learned cells could explain."""
    return ImpossibleEvidence(
        "the fixed CPTs give a row probability zero", Advice("find the row", "log_likelihood")
    )


def _passes(problem: Passes, cells: Floats) -> Iterator[tuple[Pass, float]]:
    """Passes without end, each with what the plain pass before it gained, where that is known."""
    longest = 4.0
    while True:
        first = problem.one_pass(cells)
        yield first, np.inf
        second = problem.one_pass(first.cells)
        yield second, second.objective - first.objective
        here = problem.coordinates(cells)
        step = problem.coordinates(first.cells) - here
        second_difference = problem.coordinates(second.cells) - here - 2 * step
        bend = max(float(second_difference @ second_difference), 1e-300)
        length = min(float(np.sqrt(step @ step / bend)), longest)
        cells = second.cells
        if length > 1:
            extrapolated = problem.one_pass(
                problem.cells_at(here + 2 * length * step + length**2 * second_difference)
            )
            if extrapolated.objective >= second.objective:
                yield extrapolated, np.inf
                cells = extrapolated.cells
                longest = max(longest, 4 * length)
            else:
                longest = max(length / 4, 2)
