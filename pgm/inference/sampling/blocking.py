"""Blocked Gibbs sampling, for variables that are tied by (near-)deterministic constraints.

If Odd = Left xor Right, no one of the three can change alone, so a chain that moves one variable at
a time never moves. A block is a new variable whose states are the allowed joint states of a tied
group. It takes the group's place in every table, and the members are read off from it.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from pgm.inference.connectivity import parts_of
from pgm.inference.factor_graph import Tables
from pgm.inference.log_tables import holding, joined, picked, table_of, tables_from, touching
from pgm.runtime.arrays import Flags, Floats, Ints, log_of
from pgm.runtime.kernel import kernel
from pgm.runtime.ragged import Ragged

TYING_ODDS = 1000.0
"""A table ties its variables if the others can change the odds of one by this factor."""

_MOST_STATES = 256  # of a block
_MOST_TABLES = 2000  # that tie one block
_MOST_CELLS = 2**16  # of a table that holds a block


class Blocked(NamedTuple):
    """Tables over blocks in place of their members."""

    tables: Tables
    readings: Tables
    """For each member, a table over its block and it that allows only the matching state."""


def tying(tables: Tables) -> Flags:
    """For each table, whether it ties its variables."""
    return _tying.sized(8 * len(tables.values))(tables, math.log(TYING_ODDS))


@kernel
def _tying(tables: Tables, limit: float) -> Flags:
    tied = np.zeros(len(tables.scope_starts) - 1, np.bool_)
    for table in range(len(tied)):
        scope = tables.scopes[tables.scope_starts[table] : tables.scope_starts[table + 1]]
        start, stop = tables.value_starts[table], tables.value_starts[table + 1]
        stride = stop - start
        for variable in scope[: len(scope) if len(scope) > 1 else 0]:
            size = tables.sizes[variable]
            stride //= size
            for state in range(1, 0 if tied[table] else size):
                low, high = np.inf, -np.inf  # of the log odds of this state against the first
                for first in range(start, stop, size * stride):
                    for cell in range(first, first + stride):
                        odds = tables.values[cell + state * stride] - tables.values[cell]
                        low, high = min(low, odds), max(high, odds)
                        tied[table] |= not math.isfinite(odds)
                tied[table] |= high - low >= limit
    return tied


def in_blocks(tables: Tables, tied: Flags) -> Blocked:
    """Make a block of each group of variables that the `tied` tables join, if it is small."""
    ties = picked(tables, tied)
    groups = parts_of(ties)[ties.scopes[ties.scope_starts[:-1]]]
    _, seeds, counts = np.unique(groups, return_index=True, return_counts=True)
    near, everywhere = touching(ties), touching(tables)
    sizes = tables.sizes.tolist()
    cells = np.diff(tables.value_starts).astype(np.float64)
    places: dict[int, tuple[int, Ints]] = {}  # each member's block, and its state in each state
    for seed in seeds[counts <= _MOST_TABLES].tolist():
        members = _allowed_states(ties, near, seed)
        if not members:
            continue
        count = len(next(iter(members.values())))
        theirs = np.unique(np.concatenate([everywhere.of(member) for member in members]))
        if cells[theirs].max() * count <= _MOST_CELLS:
            cells[theirs] *= count
            places |= {member: (len(sizes), states) for member, states in members.items()}
            sizes.append(count)
    all_sizes = np.array(sizes)
    changed = holding(tables, np.isin(np.arange(len(tables.sizes)), list(places)))
    new = [_over_blocks(tables, table, places) for table in np.flatnonzero(changed).tolist()]
    rebuilt = tables_from(all_sizes, [scope for scope, _ in new], [logs for _, logs in new])
    readings = tables_from(
        all_sizes,
        [(block, member) for member, (block, _) in places.items()],
        [log_of(np.eye(sizes[member])[states]) for member, (_, states) in places.items()],
    )
    return Blocked(joined(picked(tables, ~changed), rebuilt), readings)


def _allowed_states(ties: Tables, near: Ragged, seed: int) -> dict[int, Ints]:
    """The allowed joint states of a group, as a column for each member; nothing if too many."""
    columns: dict[int, int] = {}
    rows = np.zeros((1, 0), np.int64)
    waiting, met = [seed], {seed}
    for table in waiting:
        scope, logs = table_of(ties, table)
        for variable in scope:
            if variable not in columns:
                columns[variable], size = len(columns), ties.sizes[variable]
                if len(rows) * size > 16 * _MOST_STATES:
                    return {}
                states = np.tile(np.arange(size), len(rows))
                rows = np.column_stack([np.repeat(rows, size, axis=0), states])
                waiting += [other for other in near.of(variable).tolist() if other not in met]
                met.update(waiting)
        rows = rows[logs[tuple(rows[:, columns[variable]] for variable in scope)] > -np.inf]
    return dict(zip(columns, rows.T, strict=True)) if 0 < len(rows) <= _MOST_STATES else {}


def _over_blocks(
    tables: Tables, table: int, places: dict[int, tuple[int, Ints]]
) -> tuple[list[int], Floats]:
    """A table with each member's axis replaced by its block's."""
    scope, logs = table_of(tables, table)
    pairs = [places.get(v) or (v, np.arange(tables.sizes[v])) for v in scope]
    axes = list(dict.fromkeys(block for block, _ in pairs))
    picks = (
        states.reshape([-1 if axis == block else 1 for axis in axes]) for block, states in pairs
    )
    return axes, logs[tuple(picks)]
