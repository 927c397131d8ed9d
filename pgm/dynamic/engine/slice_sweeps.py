"""The kernel of the interface algorithm: ordinary elimination of one slice, at step after step.

Forward, the slice's buckets turn the message about the previous interface into one about the
present interface. Messages are stored as logs, so nothing underflows however long the evidence
against a state has been. Backward, a step's buckets are run again from its stored message, and the
posterior of the present interface is handed down through them to every table, the previous
interface among them. For the most probable path, sums become maxima and a posterior is one state.
"""

import math
from typing import NamedTuple

import numpy as np

from pgm.inference.elimination.bucket_tree import BucketTree
from pgm.inference.elimination.map_traceback import complete_assignment
from pgm.inference.elimination.product import Tile
from pgm.inference.elimination.sum_product import (
    ALL_ZERO,
    BUCKETS_DONE,
    OUT_OF_RANGE,
    Posteriors,
    Run,
    backward,
    forward,
)
from pgm.runtime.arrays import Array, Floats, Ints
from pgm.runtime.kernel import helper, kernel, section

_LEAST_LOG = -700.0  # Its exp is still a normal float.
_NO_LIMIT = 2**62


class Slice(NamedTuple):
    """One step's elimination. Its tables are the terms, and then the incoming message."""

    buckets: BucketTree
    operators: Ints
    run: Run
    tile: Tile
    posteriors: Posteriors
    states: Ints
    """For a path, the state of each variable. Those of the previous interface come first."""
    regrets: Floats
    """Scratch space for `complete_assignment`."""


class Stacks(NamedTuple):
    """The terms' stacks of tables, end to end."""

    logs: Floats
    starts: Ints
    picks: Array
    """Shaped (term, step)."""
    numbering: Array
    """For each step, the sequence that it starts, or −1."""


class Messages(NamedTuple):
    """The log posterior of the interface, given the steps so far."""

    logs: Floats
    """A row for each step, or one that each step overwrites."""
    closing: Floats
    """A row for the last step of each sequence."""
    totals: Floats
    """For each step, log P(its evidence | the earlier steps)."""


class Tallies(NamedTuple):
    """Where the posteriors of the terms' tables are added up."""

    sums: Floats
    starts: Ints
    """For each term, where its sums start; −1 if they are not wanted."""
    first_probe: int
    """Terms from this one on are summed by step, and the earlier ones by the table picked."""
    path: Array
    """Shaped (step, variable) if the most probable path is wanted, and otherwise empty."""


@kernel
@helper
def sweep(
    own: Slice,
    stacks: Stacks,
    messages: Messages,
    tallies: Tallies,
    start: int,
    stop: int,
    backwards: bool,
    with_posteriors: bool,
) -> bool:
    """Run some steps, in either direction. False if one is impossible.

    `own` carries the posterior of the interface from one backward call to the next.
    """
    for turn in range(start, stop):
        step = start + stop - 1 - turn if backwards else turn
        in_logs = len(tallies.path) > 0
        status = _eliminate(own, stacks, messages, step, in_logs)
        if status == OUT_OF_RANGE:
            in_logs = True
            status = _eliminate(own, stacks, messages, step, True)
        if status == ALL_ZERO:
            messages.totals[step] = -np.inf
            return False
        message = messages.logs[step % len(messages.logs)]
        is_last = step + 1 == len(messages.totals) or stacks.numbering[step + 1] >= 0
        if not backwards:
            messages.totals[step] = _normalise(own.run, in_logs, message)
            if is_last:
                _keep_closing(stacks, messages, step, message)
        if with_posteriors and len(tallies.path):
            _trace_back(own, message, is_last, tallies.path[step])
        elif with_posteriors:
            _distribute(own, len(stacks.picks), message, is_last or not backwards, in_logs)
            _tally(own, stacks, tallies, step)
    return True


@helper
def _eliminate(own: Slice, stacks: Stacks, messages: Messages, step: int, in_logs: bool) -> int:
    """Load a step's tables, and run the buckets. Returns the status of `forward`."""
    run, terms = own.run, len(stacks.picks)
    for term in range(terms):
        cells = run.starts[term + 1] - run.starts[term]
        source = stacks.starts[term] + stacks.picks[term, step] * cells
        for cell in range(cells):
            run.arena[run.starts[term] + cell] = stacks.logs[source + cell]
    before = messages.logs[(step - 1) % len(messages.logs)]
    for cell in range(len(before)):
        log = before[cell] if stacks.numbering[step] < 0 else -math.log(len(before))
        run.arena[run.starts[terms] + cell] = log
    for cell in range(0 if in_logs else run.starts[terms + 1]):
        if -np.inf < run.arena[cell] < _LEAST_LOG:
            return OUT_OF_RANGE
        run.arena[cell] = math.exp(run.arena[cell])
    _rewind(run)
    return forward(own.buckets, run, own.tile, in_logs, own.operators, _NO_LIMIT)


@section
def _normalise(run: Run, in_logs: bool, message: Floats) -> float:
    """Make the result of a run the message. Returns the log of its total."""
    result, total = run.arena[run.starts[-1] :], 0.0
    for cell in range(len(message)):
        total += math.exp(result[cell]) if in_logs else result[cell]
    log_total = math.log(total)
    for cell in range(len(message)):
        message[cell] = (result[cell] if in_logs else np.log(result[cell])) - log_total
    for shift in run.shifts:
        log_total += shift
    return log_total


@section
def _keep_closing(stacks: Stacks, messages: Messages, step: int, message: Floats) -> None:
    sequence = stacks.numbering[step + 1] - 1 if step + 1 < len(messages.totals) else -1
    for cell in range(len(message)):
        messages.closing[sequence, cell] = message[cell]


@section
def _distribute(own: Slice, terms: int, message: Floats, is_last: bool, in_logs: bool) -> None:
    """Find the posterior of every table. That of the interface comes from the step after."""
    tables = own.posteriors.tables
    outgoing = own.posteriors.messages[int(own.buckets.stack_starts[-1]) :]
    for cell in range(len(message)):
        outgoing[cell] = (
            math.exp(message[cell]) if is_last else tables[own.run.starts[terms] + cell]
        )
    for cell in range(len(tables)):
        tables[cell] = 0.0
    _rewind(own.run)
    own.run.cursor[BUCKETS_DONE] = -1
    backward(own.buckets, own.run, own.tile, in_logs, own.posteriors, _NO_LIMIT)


@section
def _tally(own: Slice, stacks: Stacks, tallies: Tallies, step: int) -> None:
    for term in range(len(stacks.picks)):
        if tallies.starts[term] >= 0:
            posterior = own.posteriors.tables[own.run.starts[term] : own.run.starts[term + 1]]
            row = step if term >= tallies.first_probe else np.int64(stacks.picks[term, step])
            sums = tallies.sums[tallies.starts[term] + row * len(posterior) :]
            for cell in range(len(posterior)):
                sums[cell] += posterior[cell]


@section
def _trace_back(own: Slice, message: Floats, is_last: bool, path: Array) -> None:
    """Find the best states of a step. Those of the interface come from the step after."""
    buckets, states, best = own.buckets, own.states, 0
    for cell in range(len(message) if is_last else 0):
        best = cell if message[cell] > message[best] else best
    interface = buckets.scopes[buckets.scope_starts[-2] : buckets.scope_starts[-1]]
    for place in range(len(interface) - 1, -1, -1):
        best, state = divmod(best, buckets.sizes[interface[place]])
        states[interface[place]] = state if is_last else states[place]
    last = len(buckets.variables) - 1
    complete_assignment(buckets, own.run.arena, own.run.starts, True, 0, last, states, own.regrets)
    for variable in range(len(path)):
        path[variable] = states[variable]


@helper
def _rewind(run: Run) -> None:
    for place in range(len(run.cursor)):
        run.cursor[place] = 0
