"""Two ways to keep an elimination order within a limit on the cells of each bucket.

A bucket that is too large can be split into mini-buckets, each of which eliminates a copy of the
variable by itself (Dechter and Rish, 2003). The copies may disagree, so the result is an upper
bound. Or the variable can be fixed at one state, so that its tables go on without being multiplied.
The fixed variables are then a cutset, and the result is a lower bound.

For f(A, B) g(A, C) h(B, C), with two states each, the order A, B, C and a limit of four cells:

| mini-bucket | variable | inputs | message | its number |
|---|---|---|---|---|
| 0 | A | 1 | m(C) | 3 |
| 1 | A | 0 | m(B) | 4 |
| 2 | B | 2, 4 | m(C) | 5 |
| 3 | C | 3, 5 | m() | 6 |
"""

from __future__ import annotations

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from pgm.inference.elimination.ordering import ABSENT, search_order
from pgm.inference.factor_graph import Structure
from pgm.inference.search.subproblems import Subproblem
from pgm.runtime.arrays import Flags, Floats, Ints
from pgm.runtime.errors import TooLarge
from pgm.runtime.kernel import helper, kernel, section
from pgm.runtime.memory import within

UNUSED = -1
"""In place of the mini-bucket that takes a table: the table is a constant."""

_POOL_IS_FULL = -1
_MIN_FILL_VARIABLES, _MIN_FILL_SLOTS = 2500, 20_000  # On a wide graph its time is cubic.


class Partition(NamedTuple):
    """Tables are numbered with the given ones first, then a message for each mini-bucket."""

    sizes: Ints
    variables: Ints
    """For each mini-bucket, its variable. Those of one variable are adjacent."""
    scope_starts: Ints
    scopes: Ints
    cells: Floats
    """For each table, how many it has."""
    taken_by: Ints
    """For each table, the mini-bucket that multiplies it in."""

    @property
    def products(self) -> Floats:
        """For each mini-bucket, the cells of its product."""
        return self.cells[len(self.cells) - len(self.variables) :] * self.sizes[self.variables]

    @property
    def copies(self) -> Ints:
        """For each variable, its number of mini-buckets."""
        return np.bincount(self.variables, minlength=len(self.sizes))


class _Waiting(NamedTuple):
    """The tables that wait for each variable, as linked lists with the largest first."""

    rank: Ints  # For each variable, its place in the order.
    first: Ints  # For each place in the order, one more than the number of a table, or 0.
    following: Ints
    seen: Ints  # For each variable, the last attempt at a message that took it.


def mini_buckets(structure: Structure, order: Ints, most_cells: float) -> Partition:
    """Split each bucket whose product would have more cells. A given table is never split."""
    return _partitioned(structure, order, most_cells, fix=False)


def cutset(structure: Structure, order: Ints, most_cells: float) -> Flags:
    """Variables that, once fixed, leave no product in this order with more cells."""
    return _partitioned(structure, order, most_cells, fix=True).copies > 1


def _partitioned(structure: Structure, order: Ints, most_cells: float, fix: bool) -> Partition:
    given, slots = len(structure.scope_starts) - 1, len(structure.scopes)
    made, pool = _POOL_IS_FULL, 4 * slots + len(order)
    while made == _POOL_IS_FULL:
        found = Partition(  # No variable has more mini-buckets than tables.
            sizes=structure.sizes,
            variables=np.empty(slots, np.int64),
            scope_starts=np.append(structure.scope_starts, np.empty(slots, np.int64)),
            scopes=np.append(structure.scopes, np.empty(pool, np.int64)),
            cells=np.empty(given + slots),
            taken_by=np.full(given + slots, UNUSED),
        )
        rank = np.zeros(len(structure.sizes), np.int64)
        rank[order] = np.arange(len(order))
        lists = np.zeros(len(order), np.int64), np.zeros(given + slots + 1, np.int64)
        waiting = _Waiting(rank, *lists, np.zeros_like(rank))
        made = _partition.sized(40 * slots)(found, waiting, given, order, float(most_cells), fix)
        pool *= 4
    tables = given + made
    return Partition(
        found.sizes,
        found.variables[:made],
        found.scope_starts[: tables + 1],
        found.scopes[: found.scope_starts[tables]],
        found.cells[:tables],
        found.taken_by[:tables],
    )


@kernel
@helper
def _partition(
    found: Partition, waiting: _Waiting, given: int, order: Ints, most_cells: float, fix: bool
) -> int:
    """Fill in `found`, and return the number of mini-buckets."""
    for table in range(given):
        _send(found, waiting, table)
    made = attempt = 0
    for place in range(len(order)):
        limit = most_cells
        while waiting.first[place]:
            message = given + made
            if found.scope_starts[message] + len(order) > len(found.scopes):
                return _POOL_IS_FULL
            found.variables[made], first = order[place], waiting.first[place]
            attempt += 1
            _gather(found, waiting, place, made, message, limit, attempt)
            if fix and limit and waiting.first[place]:
                _undo(found, waiting, place, first, made)
                limit = 0.0  # Each table goes on by itself.
                continue
            _send(found, waiting, message)
            made += 1
    return made


@section
def _gather(
    found: Partition,
    waiting: _Waiting,
    place: int,
    bucket: int,
    message: int,
    limit: float,
    attempt: int,
) -> None:
    """Give a mini-bucket the largest table that waits, then all that fit, and set its scope."""
    variable, stop = found.variables[bucket], found.scope_starts[message]
    waiting.seen[variable] = attempt
    cells, link = float(found.sizes[variable]), waiting.first[place]
    is_first, waiting.first[place] = True, 0
    while link:
        table, link = link - 1, waiting.following[link]
        if found.taken_by[table] != UNUSED:
            continue
        scope = found.scopes[found.scope_starts[table] : found.scope_starts[table + 1]]
        grown = cells
        for other in scope:
            if waiting.seen[other] != attempt:
                grown *= found.sizes[other]
        if is_first or (limit and grown <= max(limit, cells)):
            for other in scope:
                if waiting.seen[other] != attempt:
                    waiting.seen[other], found.scopes[stop] = attempt, other
                    stop += 1
            is_first, cells, found.taken_by[table] = False, grown, bucket
        elif not waiting.first[place]:
            waiting.first[place] = table + 1
            if not limit:
                break
    found.scope_starts[message + 1] = stop


@section
def _undo(found: Partition, waiting: _Waiting, place: int, link: int, bucket: int) -> None:
    """Let the tables that a mini-bucket took wait again."""
    waiting.first[place] = link
    while link:
        if found.taken_by[link - 1] == bucket:
            found.taken_by[link - 1] = UNUSED
        link = waiting.following[link]


@helper
def _send(found: Partition, waiting: _Waiting, table: int) -> None:
    """Count a table's cells, and make it wait for the first of its variables to go."""
    place, cells = len(waiting.first), 1.0
    for variable in found.scopes[found.scope_starts[table] : found.scope_starts[table + 1]]:
        place = min(place, waiting.rank[variable])
        cells *= found.sizes[variable]
    found.cells[table] = cells
    if place == len(waiting.first):
        return
    before, link = 0, waiting.first[place]
    while link and found.cells[link - 1] > cells:
        before, link = link, waiting.following[link]
    waiting.following[table + 1] = link
    if before:
        waiting.following[before] = table + 1
    else:
        waiting.first[place] = table + 1


def inward(problem: Subproblem) -> Ints:
    """An order that sweeps toward one end of each connected part. It suits grids and trees."""
    outward = problem.outward(np.arange(len(problem.tables.sizes)))
    return problem.outward(outward[::-1])[::-1].copy()


def good_orders(problem: Subproblem, room: float) -> list[Ints]:
    """Orders worth trying: `inward`, and the best of the greedy rules if they are quick and fit."""
    tables, orders = problem.tables, [inward(problem)]
    if len(orders[0]) <= _MIN_FILL_VARIABLES and len(tables.scopes) <= _MIN_FILL_SLOTS:
        stages = np.where(tables.sizes > 1, 0, ABSENT)
        with suppress(TooLarge), within(room):
            greedy = search_order(tables.structure, stages, bound=np.inf, beyond_help=0.0)
            orders.append(greedy.variables)
    return orders
