"""What each step contributes to the weight of the hidden discrete variables.

A variable that every step observes is no part of inference: its state only picks a part of a
table. So each family becomes a `Term`, a stack of tables over its hidden variables from which each
step picks one. A last table of ones serves the steps at which the family does not apply, so the
first slice and the later ones share one structure, and many sequences run as one.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from pgm.dynamic.sequences import Sequences
from pgm.dynamic.slices import Family
from pgm.runtime.arrays import Array, Floats, log_of
from pgm.runtime.kernel import helper, kernel

if TYPE_CHECKING:
    from pgm.dynamic.sequences import Picks

Scope = tuple[int, ...]
Task = Literal["score", "filter", "smooth", "count", "path"]

_FEW_CELLS = 16


class Term(NamedTuple):
    """Step t has the log weights `logs[picks[t]]`."""

    scope: Scope
    """Hidden variables, in rising order."""
    logs: Floats
    """Shaped (table, joint state of the scope)."""
    picks: Picks


class Chain(NamedTuple):
    """Hidden discrete variables that depend on each other, and what is asked about them."""

    hidden: Scope
    carried: Scope
    """Those in the interface. Before a sequence starts, their joint states are equally likely."""
    sizes: Sequence[int]
    terms: Sequence[Term]
    sequences: Sequences
    task: Task
    probes: Sequence[Scope]
    """The sets of variables whose posterior is wanted at each step."""


class Solution(NamedTuple):
    """What an engine finds for a `Chain`."""

    logs: Floats
    """For each step, log P(its evidence | the earlier steps). After a −inf, nothing is valid.
    For smoothing or a path, one zero may stand for them if all are finite."""
    closing: Floats
    """For each sequence, the log posterior of the carried variables at its last step."""
    probed: Sequence[Array]
    """For each probe, its posterior at each step; for a path, its state."""
    counts: Sequence[Floats]
    """If the task is to count, the expected use of each cell of each term."""


class Split(NamedTuple):
    """The axes of a family's table, parted into those that are observed and those that are not."""

    observed: Scope
    hidden: Scope
    axes: tuple[int, ...]
    """The observed axes, then the hidden ones."""
    shape: tuple[int, ...]
    """Their lengths."""

    @staticmethod
    def of(scope: Scope, hidden: Collection[int], sizes: Sequence[int]) -> Split:
        """The observed variables keep their order, so that a child stays last."""
        observed = tuple(v for v in scope if v % len(sizes) not in hidden)
        others = tuple(sorted(set(scope).difference(observed)))
        order = observed + others
        return Split(
            observed, others, tuple(map(scope.index, order)), tuple(sizes[v] for v in order)
        )

    def stacked(self, table: Floats) -> Floats:
        """A table shaped (observed state, hidden state), and then any further axes of its own."""
        further = range(len(self.axes), table.ndim)
        rows = math.prod(self.shape[: len(self.observed)])
        return table.transpose(*self.axes, *further).reshape(
            rows, -1, *table.shape[further.start :]
        )

    def unstacked(self, stack: Floats) -> Floats:
        """The inverse of `stacked`."""
        table = stack.reshape(*self.shape, *stack.shape[2:])
        axes = sorted(range(len(self.axes)), key=self.axes.__getitem__)
        return table.transpose(*axes, *range(len(axes), table.ndim))


def with_ones(logs: Floats) -> Floats:
    """A stack of tables in logs, and a last one that changes nothing."""
    return np.concatenate([logs, np.zeros((1, logs.shape[1]))])


def subtract_maxima(logs: Floats, overwrite: bool = False) -> tuple[Floats, Floats]:
    """Each table less its largest log, and those logs."""
    shifted = logs if overwrite else np.empty(logs.shape)
    maxima = np.empty(len(logs))
    _subtract_maxima.sized(2 * logs.size)(np.ascontiguousarray(logs), shifted, maxima)
    return shifted, maxima


@kernel
@helper
def _subtract_maxima(logs: Floats, shifted: Floats, maxima: Floats) -> None:
    """NumPy is slow along a short last axis."""
    for table in range(len(logs)):
        top = -np.inf
        for cell in range(logs.shape[1]):
            top = max(top, logs[table, cell])
        maxima[table] = top = top if top > -np.inf else 0.0
        for cell in range(logs.shape[1]):
            shifted[table, cell] = logs[table, cell] - top


def table_term(family: Family, split: Split, sequences: Sequences) -> Term:
    """A CPT. If its child has no children and is missing, it sums to one and drops out."""
    picks = sequences.picks(split.observed, family.at_first, family.later)
    return Term(split.hidden, with_ones(log_of(split.stacked(family.distribution.values))), picks)


def evidence_terms(
    hidden: Collection[int], interface: Collection[int], sequences: Sequences
) -> Iterator[Term]:
    """What else is known of hidden variables: their states at some steps, and the past."""
    cases, belief = sequences.cases, sequences.belief
    for variable in hidden:
        if cases.codes[variable].max() >= 0:
            states = with_ones(log_of(np.eye(len(cases.variables[variable]))))
            yield Term((variable,), states, sequences.picks((variable,)))
    if belief is None:
        return
    picks = np.where(sequences.numbering < 0, sequences.count, sequences.numbering)
    tables = {}
    for scope, logs in belief.tables.items():
        # A variable that is no longer hidden was observed, so only one of its states has weight.
        known = tuple(axis for axis, v in enumerate(scope, 1) if v not in hidden)
        if left := tuple(v for v in scope if v in hidden):
            logs = spread(logs, scope, scope, cases.sizes.tolist()).max(axis=known)
            tables[left] = logs.reshape(len(logs), -1)
    for variable in set(hidden).intersection(interface).difference(*tables):
        each = np.arange(len(cases.variables[variable]))
        tables[variable,] = np.where(belief.last.codes[variable][:, None] == each, 0.0, -np.inf)
    for scope, logs in tables.items():
        previous = tuple(v - len(cases.variables) for v in scope)
        # The engines start from equal probabilities, which the added log takes back.
        yield Term(previous, with_ones(logs + math.log(logs.shape[1])), picks)


def spread(stack: Array, scope: Scope, wider: Scope, sizes: Sequence[int]) -> Array:
    """A stack of tables with an axis for each variable of a wider scope, ready to broadcast."""
    return stack.reshape(len(stack), *(sizes[v] if v in scope else 1 for v in wider))


def summed_to(stack: Floats, scope: Scope, wider: Scope, sizes: Sequence[int]) -> Floats:
    """A stack of tables over the wider scope, with the other variables summed out."""
    if scope == wider:
        return stack.reshape(len(stack), -1)
    cells = states_within(scope, wider, sizes)
    count = math.prod(sizes[v] for v in scope)
    stack = stack.reshape(len(stack), -1)
    if count <= _FEW_CELLS:  # A matrix product is much quicker than sums over short axes.
        return np.asarray(stack @ (cells[:, None] == np.arange(count)).astype(np.float64))
    others = tuple(axis for axis, v in enumerate(wider, 1) if v not in scope)
    return np.asarray(spread(stack, wider, wider, sizes).sum(axis=others)).reshape(len(stack), -1)


def states_within(scope: Scope, wider: Scope, sizes: Sequence[int]) -> Array:
    """For each joint state of the wider scope, that of the scope."""
    own = np.arange(math.prod(sizes[v] for v in scope))
    shape = [sizes[v] for v in wider]
    return np.broadcast_to(spread(own[None], scope, wider, sizes)[0], shape).ravel()


def tallied(picks: Array, stack: Floats, rows: int) -> Floats:
    """For each of so many rows, the sum of the tables that pick it."""
    if len(stack) <= stack.shape[1]:
        totals = np.zeros((rows, stack.shape[1]))
        for pick, table in zip(picks, stack, strict=True):
            totals[pick] += table
        return totals
    return np.stack([np.bincount(picks, column, rows) for column in stack.T], axis=1)
