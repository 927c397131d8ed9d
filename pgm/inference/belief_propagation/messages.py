"""Loopy belief propagation: messages, exact on a tree, passed round loops until they settle.

A variable's belief is the product of the messages from its tables. A table's message to a variable
sums the table over its other variables, each weighed by its belief without this table's own
message. With loops, evidence comes round again and is counted twice, so the settled beliefs are an
approximation with no bound on its error (Murphy, Weiss and Jordan, 1999).

Everything is in logs, and finite: a state that a table rules out gets a very faint message.
Message m belongs to `tables.scopes[m]`, and messages lie end to end.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pgm.core.evidence import Domain
from pgm.core.marginals import Marginals
from pgm.core.names import counted
from pgm.inference.belief_propagation.nesting import without_nested
from pgm.inference.connectivity import breadth_first, parts_of
from pgm.inference.factor_graph import Tables
from pgm.inference.log_tables import reordered
from pgm.inference.sampling.collapse import Collapsed, zeros_of
from pgm.inference.sampling.estimates import UNCHECKED, named_by_size
from pgm.runtime.arrays import Floats, Ints, starts_of
from pgm.runtime.checks import as_count, as_number
from pgm.runtime.errors import Advice, NotConverged
from pgm.runtime.kernel import SLICE_WORK, helper, kernel
from pgm.runtime.parallel import spans
from pgm.runtime.progress import Progress

_FAINTEST = -1e9  # Loops can drive a message down for ever.
_NEGLIGIBLE = -30.0  # A log belief below this may go on falling.


@dataclass(frozen=True, eq=False, repr=False)
class Beliefs:
    """The result of `loopy_bp`."""

    converged: bool
    """Whether the beliefs settled."""
    iterations: int
    """How many times every message was sent."""
    _domain: Domain
    _probabilities: Floats
    _changes: Floats
    _tolerance: float

    def marginals(self, *, check: bool = True) -> Marginals:
        """The approximate distribution of every variable.

        Raises:
            NotConverged: If the beliefs had not settled, unless `check` is False.
        """
        if check and not self.converged:
            names = named_by_size(self._domain, self._changes, self._changes > self._tolerance)
            raise NotConverged(
                f"after {counted(self.iterations, 'iteration')} the beliefs still change, in "
                f"{names}",
                Advice("go on for longer", "loopy_bp", iterations=10 * self.iterations),
                Advice("calm an oscillation", "loopy_bp", damping=0.9),
                Advice("sample", "gibbs", sweeps=...),
                UNCHECKED,
            )
        return Marginals(self._domain, self._probabilities)

    def __repr__(self) -> str:
        outcome = "settled" if self.converged else "not settled"
        return f"<Beliefs: {outcome} after {counted(self.iterations, 'iteration')}>"


class _Messages(NamedTuple):
    tables: Tables
    state_starts: Ints
    beliefs: Floats
    """For every state of every variable, the sum of the messages to it."""
    starts: Ints
    logs: Floats


def propagate(
    target: Collapsed,
    domain: Domain,
    damping: float,
    iterations: int,
    tolerance: float,
) -> Beliefs:
    """Pass messages over a model's `conditioned` tables, from which nothing is collapsed."""
    iterations = as_count(iterations, "iterations")
    tolerance = as_number(tolerance, "tolerance", positive=True)
    damping = float(as_number(damping, "damping", below=1))
    zeros_of(target)  # Messages alone can settle on evidence that is impossible.
    tables = without_nested(target.tables)
    if (from_leaves := _from_leaves(tables)) is not None:
        # One pass in and one out are exact, and damping would only slow them.
        tables = reordered(tables, from_leaves)
        damping = 0.0
    firsts = starts_of(tables.sizes)
    starts = starts_of(tables.sizes[tables.scopes])
    messages = _Messages(tables, firsts, np.zeros(firsts[-1]), starts, np.zeros(starts[-1]))
    logs = np.zeros(firsts[-1])
    changes = np.zeros(len(tables.sizes))
    arities = np.diff(tables.scope_starts)
    work = 100 * (np.diff(tables.value_starts) @ arities)
    widest = int(np.diff(starts[tables.scope_starts]).max(initial=0))
    slices = spans(len(arities), max(1, int(len(arities) * 10 * SLICE_WORK / (work + 1))))
    with Progress("Passing messages", iterations) as progress:
        for done in range(1, iterations + 1):
            for turns in slices:
                _send.sized(work)(messages, turns.start, turns.stop, damping, done % 2 == 0, widest)
            _normalize.sized(work)(messages, logs, changes)
            changes /= 1 - damping  # Damping must not pass for settling.
            if done > 1 and changes.max() <= tolerance:
                break
            progress.advance()
    own = len(domain.variables)
    shifts = np.repeat(domain.state_starts[:-1], tables.sizes[:own])
    slots = shifts + np.arange(firsts[own]) - np.repeat(firsts[:own], tables.sizes[:own])
    probabilities = np.zeros(domain.state_starts[-1])
    probabilities[shifts + target.numbering.states[slots]] = np.exp(logs[: firsts[own]])
    return Beliefs(
        converged=bool(done > 1 and changes.max() <= tolerance),
        iterations=done,
        _domain=domain,
        _probabilities=probabilities,
        _changes=changes[:own],
        _tolerance=tolerance,
    )


def _from_leaves(tables: Tables) -> Ints | None:
    """The tables, each before the next one toward the root of its tree. None if there is a loop."""
    links = int((np.diff(tables.scope_starts) - 1).sum())
    count = len(tables.sizes)
    if links >= count:
        return None
    if links > count - (parts_of(tables).max() + 1):
        return None
    ranks = breadth_first(tables, np.arange(count)).argsort()
    of_parents = np.minimum.reduceat(ranks[tables.scopes], tables.scope_starts[:-1])
    return np.argsort(of_parents, kind="stable")[::-1]


@kernel
def _send(
    messages: _Messages, start: int, stop: int, damping: float, backward: bool, widest: int
) -> None:
    """Let each table in turn renew its messages. The order alternates, so evidence spreads far."""
    tables, count = messages.tables, len(messages.tables.scope_starts) - 1
    incoming = np.empty(widest)
    tops = np.empty(widest)
    sums = np.empty(widest)
    digits = np.zeros(widest, np.int64)
    for turn in range(start, stop):
        table = count - 1 - turn if backward else turn
        first, last = tables.scope_starts[table], tables.scope_starts[table + 1]
        base = messages.starts[first]
        for axis in range(first, last):
            shift = messages.state_starts[tables.scopes[axis]] - messages.starts[axis]
            for slot in range(messages.starts[axis], messages.starts[axis + 1]):
                incoming[slot - base] = messages.beliefs[shift + slot] - messages.logs[slot]
                tops[slot - base], sums[slot - base] = -np.inf, 0.0
        _sum_table(messages, table, incoming, digits, tops, sums)
        for axis in range(first, last):
            _renew(messages, axis, base, incoming, tops, sums, damping if last - first > 1 else 0.0)


@helper
def _sum_table(
    messages: _Messages, table: int, incoming: Floats, digits: Ints, tops: Floats, sums: Floats
) -> None:
    """Sum the table times all incoming messages onto each axis, as exp(tops) · sums."""
    tables, starts = messages.tables, messages.starts
    first, last = tables.scope_starts[table], tables.scope_starts[table + 1]
    for axis in range(first, last):
        digits[axis - first] = starts[axis] - starts[first]
    for cell in range(tables.value_starts[table], tables.value_starts[table + 1]):
        log = tables.values[cell]
        for place in range(last - first):
            log += incoming[digits[place]]
        for place in range(last - first if log > -np.inf else 0):
            slot = digits[place]
            if log <= tops[slot]:
                sums[slot] += math.exp(log - tops[slot])
            else:
                sums[slot] = 1 + (sums[slot] * math.exp(tops[slot] - log) if sums[slot] else 0.0)
                tops[slot] = log
        for axis in range(last - 1, first - 1, -1):
            digits[axis - first] += 1
            if digits[axis - first] < starts[axis + 1] - starts[first]:
                break
            digits[axis - first] = starts[axis] - starts[first]


@helper
def _renew(
    messages: _Messages,
    axis: int,
    base: int,
    incoming: Floats,
    tops: Floats,
    sums: Floats,
    damping: float,
) -> None:
    """Divide the variable's own message out of its sums, damp, and update its belief."""
    start, stop = messages.starts[axis] - base, messages.starts[axis + 1] - base
    shift, top = messages.state_starts[messages.tables.scopes[axis]] - start, -np.inf
    for slot in range(start, stop):
        tops[slot] += math.log(sums[slot]) - incoming[slot] if sums[slot] else 0.0
        top = max(top, tops[slot])
    for slot in range(start, stop):
        new = max(tops[slot] - top, _FAINTEST)
        new += damping * (messages.logs[base + slot] - new)
        messages.logs[base + slot], messages.beliefs[shift + slot] = new, incoming[slot] + new


@kernel
def _normalize(messages: _Messages, logs: Floats, changes: Floats) -> None:
    """Put the log probabilities in `logs`, noting how far each variable's moved."""
    beliefs = messages.beliefs
    for variable in range(len(changes)):
        start, stop = messages.state_starts[variable], messages.state_starts[variable + 1]
        top, total, changes[variable] = -np.inf, 0.0, 0.0
        for state in range(start, stop):
            top = max(top, beliefs[state])
        for state in range(start, stop):
            total += math.exp(beliefs[state] - top)
        for state in range(start, stop):
            new = beliefs[state] - top - math.log(total)
            if new > logs[state] or logs[state] > _NEGLIGIBLE:
                changes[variable] = max(changes[variable], abs(new - logs[state]))
            logs[state] = new
