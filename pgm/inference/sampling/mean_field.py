"""Mean field: the nearest distribution in which all variables are independent.

For any distribution q, log Z ≥ E[log weight] + entropy(q) (Jensen's inequality). With q a product
of one belief for each variable, the best belief given the others is proportional to
exp E[log weight | its state], so updating them in turn only raises the bound. The beliefs settle on
one mode, and which one depends on where they start.

Beliefs are shaped (states end to end, lane), with a lane for each start.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from pgm.inference.log_tables import by_table
from pgm.inference.sampling.conditionals import Conditionals
from pgm.runtime.arrays import Flags, Floats, Ints, starts_of
from pgm.runtime.kernel import SLICE_WORK, helper, kernel, section
from pgm.runtime.parallel import spans

FORBIDDEN = -1e30
"""The log of a zero. It is finite, so that a belief of zero cancels it."""

UNFORCED = -1
"""In place of a state that a variable is to start in."""

_LEAST_LOG = -700.0  # Its exponential is still a positive float.
_SETTLED = 1e-3  # A sweep that gains less than this in every bound is the last.
_STEPS_FOR_A_STATE = 20  # an exponential, mostly


class _Layout(NamedTuple):
    state_starts: Ints
    ranks: Ints
    """For each variable, its place in the order of updates."""
    parts: Ints


class MeanField:
    """Updates beliefs about the explored variables in a given order."""

    def __init__(self, explored: Conditionals, order: Ints, parts: Ints) -> None:
        tables = explored.tables
        self._explored = explored
        self._updates = np.searchsorted(explored.variables, order)
        self.state_starts = starts_of(tables.sizes)
        ranks = np.zeros(len(tables.sizes), np.int64)
        ranks[order] = np.arange(len(order))
        self._layout = _Layout(self.state_starts, ranks, parts)
        cells = np.diff(tables.value_starts) @ np.diff(tables.scope_starts)
        self.work = float(cells + _STEPS_FOR_A_STATE * tables.sizes[order].sum())
        """Roughly the steps of one sweep in one lane."""

    def uniform(self, lanes: int) -> Floats:
        """Beliefs that favour no state."""
        sizes = self._explored.tables.sizes
        return np.repeat(np.repeat(1 / sizes, sizes)[:, None], lanes, axis=1)

    def greedy(self, forced: Ints) -> Floats:
        """Beliefs that are sure of one joint state, chosen greedily.

        Each variable in turn takes its best state given those before it, with the later ones
        summed out of each table. The first few take their state in `forced`, shaped (place in the
        order, lane), unless a zero forbids it.
        """
        tables = self._explored.tables
        beliefs = self.uniform(forced.shape[1])
        tops = by_table(tables, np.maximum, tables.values)
        weights = tables.values - np.repeat(tops, np.diff(tables.value_starts))
        np.exp(np.maximum(weights, _LEAST_LOG, out=weights), out=weights)
        weights[tables.values == -np.inf] = 0
        self._sweep(weights, beliefs, np.zeros(len(tables.sizes), np.bool_), forced)
        return beliefs

    def relax(self, beliefs: Floats, held: Flags, sweeps: int) -> Floats:
        """Update all but the `held` beliefs in place. Returns bounds, shaped (part, lane)."""
        logs = np.maximum(self._explored.tables.values, FORBIDDEN)
        none_forced = np.empty((0, beliefs.shape[1]), np.int64)
        bounds = self._sweep(logs, beliefs, held, none_forced)
        for _ in range(sweeps - 1):
            before = bounds
            bounds = self._sweep(logs, beliefs, held, none_forced)
            if (bounds - before).max() < _SETTLED:
                break
        return bounds

    def _sweep(self, values: Floats, beliefs: Floats, held: Flags, forced: Ints) -> Floats:
        explored = self._explored._replace(tables=self._explored.tables._replace(values=values))
        bounds = np.zeros((self._layout.parts.max() + 1, beliefs.shape[1]))
        work = self.work * beliefs.shape[1]
        scratch = np.empty((4, explored.tables.sizes.max(), beliefs.shape[1]))
        for some in spans(len(self._updates), max(1, int(len(self._updates) * SLICE_WORK / work))):
            run = _update.sized(work)
            updates = self._updates[some]
            run(explored, self._layout, updates, held, forced, beliefs, bounds, scratch)
        return bounds


@kernel
@helper
def _update(
    explored: Conditionals,
    layout: _Layout,
    updates: Ints,
    held: Flags,
    forced: Ints,
    beliefs: Floats,
    bounds: Floats,
    scratch: Floats,
) -> None:
    """With `forced` states, the tables hold weights, for `greedy`. Without, they hold logs.

    A table adds its expectation to the bound when the last of its variables has been updated.
    """
    lanes, terms = beliefs.shape[1], explored.terms
    means, logs, finished, context = scratch[0], scratch[1], scratch[2], scratch[3, 0]
    for update in updates:
        variable = explored.variables[update]
        first, size = layout.state_starts[variable], explored.tables.sizes[variable]
        rank = layout.ranks[variable]
        for s in range(size):
            for lane in range(lanes):
                logs[s, lane] = finished[s, lane] = 0.0
        for table in terms.items[terms.starts[update] : terms.starts[update + 1]]:
            is_last = _expect(explored, layout, table, variable, beliefs, context, means)
            for s in range(size):
                for lane in range(lanes):
                    mean = means[s, lane]
                    if len(forced):
                        mean = math.log(mean) if mean > 0 else FORBIDDEN
                    logs[s, lane] += mean
                    finished[s, lane] += is_last * mean
        own = beliefs[first : first + size]
        for lane in range(lanes):
            if len(forced):
                _choose(logs, lane, forced[rank, lane] if rank < len(forced) else UNFORCED, own)
                continue
            bound = 0.0 if held[variable] else _normalize(logs, lane, own)
            for s in range(size):
                bound += own[s, lane] * finished[s, lane]
            bounds[layout.parts[variable], lane] += bound


@section
def _choose(logs: Floats, lane: int, forced: int, belief: Floats) -> None:
    """Be sure of the forced state, if there is one and it is allowed, or else of the best."""
    best = 0
    for s in range(len(belief)):
        best = s if logs[s, lane] > logs[best, lane] else best
    best = forced if forced != UNFORCED and logs[forced, lane] > FORBIDDEN / 2 else best
    for s in range(len(belief)):
        belief[s, lane] = s == best


@section
def _normalize(logs: Floats, lane: int, belief: Floats) -> float:
    """Make the belief proportional to exp(logs), and return its entropy."""
    top, total, shortfall = -np.inf, 0.0, 0.0
    for s in range(len(belief)):
        top = max(top, logs[s, lane])
    for s in range(len(belief)):
        belief[s, lane] = math.exp(logs[s, lane] - top)
        total += belief[s, lane]
        shortfall += belief[s, lane] * (top - logs[s, lane])
    for s in range(len(belief)):
        belief[s, lane] /= total
    return math.log(total) + shortfall / total


@section
def _expect(
    explored: Conditionals,
    layout: _Layout,
    table: int,
    variable: int,
    beliefs: Floats,
    context: Floats,
    means: Floats,
) -> bool:
    """The table's mean for each state of the variable, and whether that is its last to update."""
    tables, size, lanes = explored.tables, explored.tables.sizes[variable], len(context)
    axes = range(tables.scope_starts[table], tables.scope_starts[table + 1])
    stride, is_last = 1, True
    for axis in axes:
        stride = explored.strides[axis] if tables.scopes[axis] == variable else stride
        is_last &= layout.ranks[tables.scopes[axis]] <= layout.ranks[variable]
    for s in range(size):
        for lane in range(lanes):
            means[s, lane] = 0.0
    start = tables.value_starts[table]
    for block in range(0, tables.value_starts[table + 1] - start, size * stride):
        for cell in range(block, block + stride):
            for lane in range(lanes):
                context[lane] = 1.0
            for axis in axes:
                other = tables.scopes[axis]
                if other != variable:
                    state = cell // explored.strides[axis] % tables.sizes[other]
                    row = beliefs[layout.state_starts[other] + state]
                    for lane in range(lanes):
                        context[lane] *= row[lane]
            for s in range(size):
                value, row = tables.values[start + cell + s * stride], means[s]
                for lane in range(lanes):
                    row[lane] += value * context[lane]
    return is_last
