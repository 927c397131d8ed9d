"""Picking, joining and measuring flat tables of log weights."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from pgm.inference.factor_graph import Structure, Tables
from pgm.inference.preprocess.prune import Reduced
from pgm.runtime.arrays import Array, Flags, Floats, Ints, log_of, starts_of
from pgm.runtime.ragged import Ragged, grouped

Scoped = Structure | Tables
"""For functions that need no values."""

_PENALTY = 10.0  # how far a softened zero lies below anything that could make up for it


def in_logs(reduced: Reduced) -> Tables:
    """What the evidence leaves of a model, as log weights."""
    tables = reduced.tables
    logs = tables.values if reduced.in_logs else log_of(tables.values)
    return tables._replace(scopes=tables.scopes[: tables.scope_starts[-1]], values=logs)


def tables_from(sizes: Ints, scopes: Sequence[Sequence[int]], values: Sequence[Floats]) -> Tables:
    """Tables from a scope and an array for each."""
    return Tables(
        sizes,
        starts_of(map(len, scopes)),
        np.array([variable for scope in scopes for variable in scope], np.int64),
        starts_of(table.size for table in values),
        np.concatenate([np.empty(0), *(table.ravel() for table in values)]),
    )


def picked(tables: Tables, wanted: Flags) -> Tables:
    """The wanted tables, in order."""
    if wanted.all():
        return tables
    arities = np.diff(tables.scope_starts)
    cells = np.diff(tables.value_starts)
    return Tables(
        tables.sizes,
        starts_of(arities[wanted]),
        tables.scopes[np.repeat(wanted, arities)],
        starts_of(cells[wanted]),
        tables.values[np.repeat(wanted, cells)],
    )


def reordered(tables: Tables, numbers: Ints) -> Tables:
    """The tables with these numbers, in this order."""
    value_starts, cells = Ragged(tables.value_starts, tables.scopes).places(numbers)
    scopes = Ragged(tables.scope_starts, tables.scopes).picked(numbers)
    return Tables(tables.sizes, *scopes, value_starts, tables.values[cells])


def table_of(tables: Tables, table: int) -> tuple[list[int], Floats]:
    """One table's scope, and a view of its cells with an axis for each variable."""
    scope = Ragged(tables.scope_starts, tables.scopes).of(table)
    start, stop = tables.value_starts[table : table + 2]
    return scope.tolist(), tables.values[start:stop].reshape(tables.sizes[scope])


def joined_lists(first: tuple[Ints, Array], second: tuple[Ints, Array]) -> tuple[Ints, Array]:
    """Two sets of lists, each as starts and items, one after the other."""
    starts = np.append(first[0], second[0][1:] + first[0][-1])
    return starts, np.append(first[1], second[1]) if len(second[1]) else first[1]


def joined(first: Tables, second: Tables) -> Tables:
    """The tables of both. One may have more variables than the other."""
    return Tables(
        max(first.sizes, second.sizes, key=len),
        *joined_lists((first.scope_starts, first.scopes), (second.scope_starts, second.scopes)),
        *joined_lists((first.value_starts, first.values), (second.value_starts, second.values)),
    )


def working_memory(tables: Tables) -> float:
    """The bytes of the copies and indexes that a sampler makes of these tables."""
    return 4 * tables.values.nbytes + 10 * tables.scopes.nbytes


def owners(tables: Scoped) -> Ints:
    """Beside `tables.scopes`: the number of the table."""
    arities = np.diff(tables.scope_starts)
    return np.repeat(np.arange(len(arities)), arities)


def strides_of(tables: Scoped) -> Ints:
    """Beside `tables.scopes`: how far apart that variable's states lie in the table."""
    strides = np.ones(len(tables.scopes), np.int64)
    sizes = tables.sizes[tables.scopes]
    firsts, axes = tables.scope_starts[:-1], tables.scope_starts[1:] - 1
    while len(unfinished := np.flatnonzero(axes > firsts)):  # from each last axis to the first
        firsts, later = firsts[unfinished], axes[unfinished]
        axes = later - 1
        strides[axes] = strides[later] * sizes[later]
    return strides


def touching(tables: Scoped) -> Ragged:
    """For each variable, the tables that it is in."""
    return grouped(len(tables.sizes), tables.scopes, owners(tables))


def mentioned(tables: Scoped) -> Flags:
    """For each variable, whether it is in any table."""
    return np.bincount(tables.scopes, minlength=len(tables.sizes)) > 0


def holding(tables: Scoped, variables: Flags) -> Flags:
    """For each table, whether it has any of these variables."""
    found = np.zeros(len(tables.scope_starts) - 1, np.bool_)
    found[owners(tables)[variables[tables.scopes]]] = True
    return found


def scopes_within(tables: Scoped, inside: Flags) -> Structure:
    """The scopes that are left when all other variables are taken out."""
    stays = inside[tables.scopes]
    starts = starts_of(stays)[tables.scope_starts]
    return Structure(np.where(inside, tables.sizes, 1), starts, tables.scopes[stays])


def by_table(tables: Tables, combine: np.ufunc, cells: Array) -> Array:
    """Combine the cells of each table."""
    return np.asarray(combine.reduceat(cells, tables.value_starts[:-1]))


def log_ranges(tables: Tables, least_arity: int = 1) -> Floats:
    """For each variable, the most that its tables can change a finite log weight."""
    lowest, highest = _finite_ranges(tables)
    spans = (highest - lowest) * (np.diff(tables.scope_starts) >= least_arity)
    return np.bincount(tables.scopes, spans[owners(tables)], len(tables.sizes)).astype(np.float64)


def softened(tables: Tables) -> Tables:
    """The tables with a weight too small to matter in place of each zero."""
    if not (zero := tables.values == -np.inf).any():
        return tables
    floors = _finite_ranges(tables)[0] - log_ranges(tables).max() - _PENALTY
    floors = np.repeat(floors, np.diff(tables.value_starts))
    return tables._replace(values=np.where(zero, floors, tables.values))


def _finite_ranges(tables: Tables) -> tuple[Floats, Floats]:
    finite = np.where(tables.values == -np.inf, np.inf, tables.values)
    return by_table(tables, np.minimum, finite), by_table(tables, np.maximum, tables.values)
