"""How tables connect variables: a breadth-first search, and the connected parts that it finds."""

from __future__ import annotations

import numpy as np

from pgm.inference.log_tables import Scoped, touching
from pgm.runtime.arrays import Ints
from pgm.runtime.kernel import helper, kernel
from pgm.runtime.ragged import Ragged

_UNMET = -1


def breadth_first(
    tables: Scoped, roots: Ints, near: Ragged | None = None, together: bool = False
) -> Ints:
    """The variables that the tables connect to `roots`, the nearest first.

    The search spreads from one root as far as it can before it takes the next, or else from all of
    them `together`. `near` is `touching(tables)`, if the caller has that already.
    """
    return _searched(tables, roots, near or touching(tables), together)[0]


def parts_of(tables: Scoped) -> Ints:
    """For each variable, its connected part. Those are numbered in order of their first members."""
    first_members = _searched(tables, np.arange(len(tables.sizes)), touching(tables), False)[1]
    is_first = first_members == np.arange(len(tables.sizes))
    return np.asarray(is_first.cumsum()[first_members] - 1)


def _searched(tables: Scoped, roots: Ints, near: Ragged, together: bool) -> tuple[Ints, Ints]:
    """The variables in the order met, and for each variable the root that it was reached from."""
    order = np.empty(len(tables.sizes), np.int64)
    root_of = np.full(len(tables.sizes), _UNMET)
    search = _search.sized(4 * len(tables.scopes) + 3 * len(roots))
    met = search(Ragged(tables.scope_starts, tables.scopes), near, roots, together, order, root_of)
    return order[:met], root_of


@kernel
@helper
def _search(
    scopes: Ragged, near: Ragged, roots: Ints, together: bool, order: Ints, root_of: Ints
) -> int:
    met = done = 0
    for number, root in enumerate(roots):
        if root_of[root] == _UNMET:
            root_of[root], order[met] = root, root
            met += 1
        if together and number < len(roots) - 1:
            continue
        while done < met:
            variable = order[done]
            done += 1
            for table in near.items[near.starts[variable] : near.starts[variable + 1]]:
                for other in scopes.items[scopes.starts[table] : scopes.starts[table + 1]]:
                    if root_of[other] == _UNMET:
                        root_of[other], order[met] = root_of[variable], other
                        met += 1
    return met
