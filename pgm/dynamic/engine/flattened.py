"""A few hidden variables flattened into one, which makes a hidden Markov model of any chain.

The terms that join two slices are multiplied into transition matrices, and the others into
emission vectors. A step is then a product of a vector and a matrix, which costs more arithmetic
than the planned slice, but of a kind that is far quicker.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from pgm.dynamic.engine.interface import slices_of_work, work_of_a_slice
from pgm.dynamic.engine.matrix_sweeps import (
    FOUR_STATES,
    Filtered,
    Possible,
    Steps,
    Tables,
    Unrolled,
    backward,
    forward,
    trace_back,
    viterbi,
)
from pgm.dynamic.engine.terms import (
    Chain,
    Scope,
    Solution,
    Term,
    spread,
    states_within,
    subtract_maxima,
    summed_to,
    tallied,
)
from pgm.runtime.arrays import Array, Floats, log_of, log_sum_exp
from pgm.runtime.kernel import Kernel
from pgm.runtime.settings import current_settings

if TYPE_CHECKING:
    from pgm.dynamic.sequences import Picks

_FEW_STATES = 16  # These are always flattened, without asking what the planned slice would cost.
_MOST_STATES = 2**12
_CELLS_FOR_ONE_PLANNED = 12  # Cells of a matrix that take as long as one cell of a bucket.
_COST_OF_BUILDING = 30  # The same, for making one cell of a matrix.
_LONG = 10_000  # steps
_NOT_FOUND = np.zeros(1)


class _Product(NamedTuple):
    """Terms multiplied. Table r of `logs` comes from table `rows[i][r]` of term i."""

    logs: Floats
    picks: Picks
    rows: list[Array]


def solve_flattened(chain: Chain) -> Solution | None:
    """None if the planned slice would be quicker, or is needed for an exact answer."""
    sizes, hidden, steps = chain.sizes, chain.hidden, len(chain.sequences)
    size = math.prod(sizes[v] for v in hidden)
    if size > _MOST_STATES or any(scope[0] < 0 for scope in chain.probes):
        return None
    # Terms that the data play no part in go with the transitions, which leaves one emission term.
    is_move = [term.scope[0] < 0 or len(term.logs) <= 2 for term in chain.terms]
    moving = [term for term, moves in zip(chain.terms, is_move, strict=True) if moves]
    emitting = [term for term, moves in zip(chain.terms, is_move, strict=True) if not moves]
    move_picks, move_rows = _joint_picks(moving, steps)
    if not _pays(chain, size, len(move_rows[0]) if moving else 1):
        return None
    both = tuple(v - len(sizes) for v in hidden) + hidden
    moves = _Product(_multiplied(moving, move_rows, both, sizes), move_picks, move_rows)
    evidence_picks, evidence_rows = _joint_picks(emitting, steps)
    evidence = _Product(
        _multiplied(emitting, evidence_rows, hidden, sizes), evidence_picks, evidence_rows
    )
    if chain.sequences.belief:  # The kernels start a sequence from row 0.
        opening = np.unique(move_picks[chain.sequences.starts[:-1]])
        matrices = moves.logs.reshape(-1, size, size)
        matrices[opening] = log_sum_exp(matrices[opening], axis=1)[:, None] - math.log(size)
    if chain.task == "path":
        return _best_path(chain, moves, evidence)
    found = _forward_backward(chain, moves, evidence)
    if found is None or chain.task != "count":
        return found
    shares = {
        True: iter(_shared_out(found.counts[0], moving, move_rows, both, sizes)),
        False: iter(_shared_out(found.counts[1], emitting, evidence_rows, hidden, sizes)),
    }
    return found._replace(counts=[next(shares[moves]) for moves in is_move])


def _pays(chain: Chain, size: int, matrices: int) -> bool:
    steps = len(chain.sequences)
    if 40 * size * (matrices * size + steps) > current_settings().memory_limit:
        return False
    cells = size * size * (steps + _COST_OF_BUILDING * matrices)
    return size <= _FEW_STATES or cells < _CELLS_FOR_ONE_PLANNED * work_of_a_slice(chain) * steps


def _joint_picks(terms: Sequence[Term], steps: int) -> tuple[Picks, list[Array]]:
    """Number the combinations of tables that steps pick. Also gives each term's table in each."""
    if not terms:
        return np.zeros(steps, np.int32), []
    picks = terms[0].picks
    rows: list[Array] = [np.arange(len(terms[0].logs))]
    for term in terms[1:]:
        count, before = len(term.logs), len(rows[0])
        if max(count, before) > steps / 2:
            rows = [*(own[picks] for own in rows), term.picks]
            picks = np.arange(steps, dtype=np.int32)
            continue
        if count * before <= 4 and steps > _LONG:  # It is not worth finding which of these occur.
            used = np.arange(count * before)
            picks = picks * np.int32(count) + term.picks
        elif count * before <= 4 * steps:
            keys = picks * np.int32(count) + term.picks
            occurs = np.zeros(count * before, np.bool_)
            occurs[keys] = True
            used = occurs.nonzero()[0]
            picks = (occurs.cumsum(dtype=np.int32) - 1).take(keys)
        else:
            used, found = np.unique(picks * np.int64(count) + term.picks, return_inverse=True)
            picks = found.astype(np.int32)
        rows = [*(own[used // count] for own in rows), used % count]
    return picks, rows


def _multiplied(
    terms: Sequence[Term], rows: list[Array], scope: Scope, sizes: Sequence[int]
) -> Floats:
    """The logs of the product, for each combination of tables."""
    if len(terms) == 1 and terms[0].scope == scope and scope[0] >= 0:
        return terms[0].logs
    # Adding along the two slices' joint states is quicker than along many short axes.
    before = tuple(v for v in scope if v < 0)
    now = tuple(v for v in scope if v >= 0)
    shape = [math.prod(sizes[v] for v in part) for part in (before, now)]
    logs = np.zeros((len(rows[0]) if rows else 1, *shape))
    for term, own in zip(terms, rows, strict=True):
        left = tuple(v for v in term.scope if v < 0)
        right = tuple(v for v in term.scope if v >= 0)
        tables = term.logs[own].reshape(len(own), math.prod(sizes[v] for v in left), -1)
        tables = tables if right == now else tables.take(states_within(right, now, sizes), axis=2)
        logs += tables.take(states_within(left, before, sizes), axis=1) if left else tables
    return logs.reshape(len(logs), -1)


def _shared_out(
    counts: Floats, terms: Sequence[Term], rows: list[Array], scope: Scope, sizes: Sequence[int]
) -> list[Floats]:
    """The expected counts of a product, as those of its terms."""
    if len(terms) == 1:
        return [summed_to(counts, terms[0].scope, scope, sizes)]
    return [
        tallied(own, summed_to(counts, term.scope, scope, sizes), len(term.logs))
        for term, own in zip(terms, rows, strict=True)
    ]


def _padded(stack: Floats, impossible: float) -> Floats:
    """A stack of vectors or matrices, with impossible states added if there are fewer than four."""
    if stack.shape[1] >= len(FOUR_STATES):
        return stack
    padded = np.full((len(stack), *[len(FOUR_STATES)] * (stack.ndim - 1)), float(impossible))
    for state in range(stack.shape[1]):  # Copying is quickest along the long axis.
        padded[tuple(map(slice, stack.shape[:-1]))][..., state] = stack[..., state]
    return padded


@cache
def _version_of(sweep: Kernel[..., Any], unrolled: Unrolled) -> Kernel[..., Any]:
    """Each is a kernel of its own, or a small job would wait for one once the other was loaded."""
    return Kernel(sweep.plain) if unrolled else sweep


def _run(sweep: Kernel[..., Any], label: str, tables: Tables, count: int, *arrays: Any) -> bool:
    """Sweep over so many steps, a span at a time. False if the sweep gives up."""
    size = tables.emissions.shape[1]
    unrolled = FOUR_STATES if size == len(FOUR_STATES) else ()
    work = size * (size + 10) + 20
    for span in slices_of_work(count, work / 4, label, reverse=sweep is backward):
        run = _version_of(sweep, unrolled).sized(count * work)
        if run(unrolled, tables, *arrays, span.start, span.stop) is False:
            return False
    return True


def _forward_backward(chain: Chain, moves: _Product, evidence: _Product) -> Solution | None:
    """The counts are those of the two products."""
    sequences, task, size = chain.sequences, chain.task, evidence.logs.shape[1]
    count = len(sequences)
    steps = Steps(moves.picks, evidence.picks, sequences.numbering)
    move_logs = moves.logs.reshape(-1, size, size)
    emission_logs, maxima = subtract_maxima(evidence.logs)
    possible = Possible(move_logs > -np.inf, emission_logs > -np.inf)
    last = sequences.starts[1:] - 1
    last_logs = emission_logs[evidence.picks[last]]
    transitions = _padded(np.exp(move_logs), 0)
    emissions = _padded(np.exp(emission_logs, out=emission_logs), 0)
    width = emissions.shape[1]
    filtered = Filtered(
        posteriors=np.empty((1 if task == "score" else count, width)),
        totals=np.empty(count),
        predicted=np.zeros((2 + sequences.count, width)),
        weights=np.zeros(width),
    )
    tables = Tables(transitions, emissions)
    if not _run(forward, "Filtering", tables, count, possible, steps, filtered):
        return None
    counts = Tables(*(np.zeros_like(own if task == "count" else own[:0]) for own in tables))
    if task in ("smooth", "count"):
        transposed = Tables(np.ascontiguousarray(transitions.transpose(0, 2, 1)), emissions)
        _run(
            backward, "Smoothing", transposed, count, steps, filtered, np.zeros((2, width)), counts
        )
    posteriors = filtered.posteriors[:, :size]
    probed = [summed_to(posteriors, own, chain.hidden, chain.sizes) for own in chain.probes]
    if task == "smooth":
        return Solution(_NOT_FOUND, _NOT_FOUND, probed, ())
    last_totals = filtered.totals[last, None]
    logs = np.log(filtered.totals, out=filtered.totals)
    logs += maxima[evidence.picks]
    if task == "count":
        of_moves = (counts.transitions * transitions)[:, :size, :size]
        return Solution(logs, _NOT_FOUND, probed, [of_moves, counts.emissions[:, :size]])
    # The last belief is made again in logs, where the evidence can leave no state underflowed.
    joint = log_of(filtered.predicted[2:, :size] / last_totals) + last_logs
    others = tuple(axis for axis, v in enumerate(chain.hidden, 1) if v not in chain.carried)
    closing = log_sum_exp(spread(joint, chain.hidden, chain.hidden, chain.sizes), others)
    return Solution(logs, closing.reshape(sequences.count, -1), probed, ())


def _best_path(chain: Chain, moves: _Product, evidence: _Product) -> Solution | None:
    count, size = len(chain.sequences), evidence.logs.shape[1]
    steps = Steps(moves.picks, evidence.picks, chain.sequences.numbering)
    logs = Tables(
        _padded(moves.logs.reshape(-1, size, size), -np.inf),
        _padded(subtract_maxima(evidence.logs)[0], -np.inf),
    )
    width = logs.emissions.shape[1]
    scores = np.zeros((2, width))
    pointers = np.empty((count, width), np.int16)
    is_possible = _run(viterbi, "Finding the best path", logs, count, steps, scores, pointers)
    if not is_possible or scores[0].max() == -np.inf:
        return None
    path = np.empty(count, np.int16)
    trace_back.sized(2 * count)(pointers, int(scores[0].argmax()), path)
    probed = [
        path if scope == chain.hidden else states_within(scope, chain.hidden, chain.sizes)[path]
        for scope in chain.probes
    ]
    return Solution(_NOT_FOUND, _NOT_FOUND, probed, ())
