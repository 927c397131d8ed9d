"""Pseudo-likelihood: how well each variable is predicted from its neighbours (Besag, 1975).

    PL = Σ over rows and variables of log P(xᵢ | all the other variables)

Each conditional involves only the tables that touch one variable, and Z cancels from it, so the
cost does not depend on the treewidth. A term that needs a missing value is left out.

If a variable's neighbours determine it, as when one column copies another, its conditionals are all
one, whatever the frequency of each state. Such variables need a term as a block: the probability of
the block's joint state given its neighbours, among the joint states that occur.

Rows that agree on a block and its neighbours give the same term, so the terms are tallied once
and each step of the search costs at most the number of distinct neighbourhoods.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from pgm.data.cases import Cases, Codes, distinct_rows
from pgm.inference.factor_graph import FactorGraph
from pgm.runtime.arrays import Floats, Ints, starts_of
from pgm.runtime.errors import Advice, InvalidInput
from pgm.runtime.memory import require_memory

_ENTRIES_AT_ONCE = 2**21
_BYTES_PER_ENTRY, _BYTES_PER_SLOT = 16, 64
_BYTES_PER_ROW = 80  # while one block is tallied


class Terms(NamedTuple):
    """Some conditionals, end to end. Each has a slot for every state of its block."""

    cells: sparse.csr_array
    """Shaped (slot, cell of any table): one where the cell's log adds to the slot's score."""
    starts: Ints
    """The first slot of each conditional, then the total."""
    seen: Floats
    """For each slot, the weight of the rows that show it."""
    owners: Ints
    """For each conditional, the first variable of its block."""


class _Tally(NamedTuple):
    """The conditionals of one block."""

    owner: int
    cells: Ints
    """Shaped (neighbourhood, state, table)."""
    seen: Floats
    """Shaped (neighbourhood, state)."""


def tally_terms(
    graph: FactorGraph, cases: Cases, blocks: Iterable[list[int]], earlier: Iterable[Terms] = ()
) -> list[Terms]:
    """The `earlier` terms, and then each block's distinct neighbourhoods among the rows."""
    terms = list(earlier)
    waiting = list[_Tally]()
    entries = 0
    held = sum(_bytes(own.cells.nnz, len(own.seen)) for own in terms)
    for block in blocks:
        if len(rows := usable_rows(graph, cases, block)):
            waiting.append(tally := _tally(graph, cases, block, rows, held))
            held += _bytes(tally.cells.size, tally.seen.size)
            entries += tally.cells.size
        elif len(block) == 1:
            raise InvalidInput(
                f"pseudo-likelihood needs rows that observe {cases.names[block[0]]} with all of "
                "its neighbours, and there are none",
                Advice("sum out what is missing", method="likelihood"),
                Advice("use fewer or smaller scopes"),
            )
        if entries > _ENTRIES_AT_ONCE:
            terms = [*terms, _packed(graph, waiting)]
            waiting = []
            entries = 0
    return [*terms, _packed(graph, waiting)] if waiting else terms


def pseudo_log_likelihood(terms: list[Terms], logs: Floats) -> tuple[float, Floats]:
    """The value at these logs of the tables' cells, and its gradient."""
    value, gradient = 0.0, np.zeros(len(logs))
    for own in terms:
        scores, weights, totals = _weigh(own, logs)
        rows = np.add.reduceat(own.seen, own.starts[:-1])
        shown = own.seen > 0
        value += own.seen[shown] @ scores[shown] - rows @ np.log(totals)
        expected = weights * np.repeat(rows / totals, np.diff(own.starts))
        gradient += (own.seen - expected) @ own.cells
    return float(value), gradient


def determined(terms: list[Terms], logs: Floats) -> set[int]:
    """The variables that these logs predict from their neighbours without one mistake."""
    found = set[int]()
    for own in terms:
        _, weights, totals = _weigh(own, logs)
        lengths = np.diff(own.starts)
        missed = (own.seen > 0) & (weights <= np.repeat(totals, lengths) / 2)
        mistaken = own.owners[np.logical_or.reduceat(missed, own.starts[:-1])]
        found.update(np.setdiff1d(own.owners[lengths > 1], mistaken).tolist())
    return found


def usable_rows(graph: FactorGraph, cases: Cases, block: list[int]) -> Ints:
    """The rows that observe a block and all of its neighbours."""
    observed = np.ones(len(cases), np.bool_)
    for member in set().union(*_tables_of(graph, block).values()):
        observed &= cases.codes[member] >= 0
    return np.flatnonzero(observed)


def _tables_of(graph: FactorGraph, block: list[int]) -> dict[int, list[int]]:
    """The scope of each table that holds a member of the block."""
    scopes, starts = graph.tables.scopes, graph.tables.scope_starts
    touching = np.unique(np.concatenate([graph.touching.of(member) for member in block]))
    return {table: scopes[starts[table] : starts[table + 1]].tolist() for table in touching}


def _tally(graph: FactorGraph, cases: Cases, block: list[int], rows: Ints, held: float) -> _Tally:
    tables = graph.tables
    scopes = _tables_of(graph, block)
    neighbours = sorted(set().union(*scopes.values()).difference(block))
    held += cases.nbytes + (_BYTES_PER_ROW + len(neighbours) * cases.codes.itemsize) * len(rows)
    _require_room(held, block)
    examples, kinds = distinct_rows(_picked(cases, neighbours, rows))
    if len(block) == 1:
        states = np.arange(tables.sizes[block[0]])[None]
        shown = cases.codes[block[0], rows]
    else:
        firsts, shown = distinct_rows(_picked(cases, block, rows))
        states = _picked(cases, block, rows[firsts])
    slots = len(examples) * states.shape[1]
    _require_room(held + _bytes(slots * len(scopes), slots), block)

    seen = np.zeros((len(examples), states.shape[1]))
    np.add.at(seen, (kinds, shown), 1 if cases.weights is None else cases.weights[rows])
    axes = dict(zip(block, states, strict=True))
    axes |= {member: cases.codes[member, rows[examples], None] for member in neighbours}
    index_type = np.int32 if len(tables.values) < 2**31 else np.int64
    cells = np.empty((*seen.shape, len(scopes)), index_type)
    for place, (table, scope) in enumerate(scopes.items()):
        cell = np.ravel_multi_index([axes[member] for member in scope], tables.sizes[scope])
        cells[:, :, place] = tables.value_starts[table] + cell
    return _Tally(block[0], cells, seen)


def _picked(cases: Cases, members: list[int], rows: Ints) -> Codes:
    return cases.codes[np.array(members, np.int64)[:, None], rows]


def _bytes(entries: int, slots: int) -> int:
    return _BYTES_PER_ENTRY * entries + _BYTES_PER_SLOT * slots


def _require_room(size: float, block: list[int]) -> None:
    what = "pseudo-likelihood"
    if len(block) > 1:
        what += f", with a block of {len(block):,} variables that determine each other,"
    require_memory(size, what, Advice("use fewer rows or scopes"))


def _packed(graph: FactorGraph, tallies: list[_Tally]) -> Terms:
    owners, cells, seen = zip(*tallies, strict=True)
    neighbourhoods, states, tables = np.array([own.shape for own in cells]).T
    entries = np.concatenate(cells, axis=None)
    row_starts = starts_of(np.repeat(tables, neighbourhoods * states))
    row_starts = row_starts.astype(entries.dtype) if len(entries) < 2**31 else row_starts
    matrix = sparse.csr_array(
        (np.ones(len(entries)), entries, row_starts),
        shape=(len(row_starts) - 1, len(graph.tables.values)),
    )
    starts = starts_of(np.repeat(states, neighbourhoods))
    return Terms(matrix, starts, np.concatenate(seen, axis=None), np.repeat(owners, neighbourhoods))


def _weigh(terms: Terms, logs: Floats) -> tuple[Floats, Floats, Floats]:
    """Each slot's log weight and weight, at most one, and each conditional's total."""
    firsts, scores = terms.starts[:-1], terms.cells @ logs
    scores -= np.repeat(np.maximum.reduceat(scores, firsts), np.diff(terms.starts))
    weights = np.exp(scores)
    return scores, weights, np.add.reduceat(weights, firsts)
