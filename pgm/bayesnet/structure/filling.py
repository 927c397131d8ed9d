"""Drawing a table's missing values from a graph, by collapsed Gibbs sampling.

The CPTs are integrated out, so only counts are kept. A missing value's case is taken out of the
counts, the value is drawn given the rest of its row, and the case is put back. Each row of a CPT
has one imagined case, spread evenly over the child's states.
"""

from typing import NamedTuple

import numpy as np

from pgm.bayesnet.structure.constraints import Arrows, require_room
from pgm.data.cases import Cases, Codes
from pgm.data.counts import UNWEIGHTED, family_counts
from pgm.runtime.arrays import Flags, Floats, Ints, starts_of
from pgm.runtime.kernel import SLICE_WORK, helper, kernel
from pgm.runtime.parallel import spans

FILLING = "filling in the missing values"

_DRAWS_AT_ONCE = 2**15
_BYTES_PER_CELL = 24


class _Tables(NamedTuple):
    """The counts of the families that lack values, end to end, and the rows that they count."""

    codes: Codes
    sizes: Ints
    weights: Floats
    members: Ints
    """Each family's parents, then its child."""
    first_member: Ints
    counts: Floats
    """Flat, with the child's states running fastest."""
    first_count: Ints
    totals: Floats
    """The sums of the counts over the child's states."""
    first_total: Ints


def redraw(
    filled: Cases, observed: Flags, arrows: Arrows, sweeps: int, rng: np.random.Generator
) -> None:
    """Draw every value that was not observed, `sweeps` times over, in place.

    Until the first sweep has filled the gaps, the graph must have no edges.
    """
    incomplete = ~observed.all(axis=1)
    children = np.flatnonzero(incomplete | arrows[:, incomplete].any(axis=1))
    families = [[*arrows[child].nonzero()[0].tolist(), child] for child in children.tolist()]
    tables = _tables_of(filled, families)
    holding = {
        node: np.flatnonzero(arrows[children, node] | (children == node))
        for node in np.flatnonzero(incomplete).tolist()
    }
    for _ in range(sweeps):
        for node, own in holding.items():
            rows = np.flatnonzero(~observed[node])
            work = len(own) * (20 + int(tables.sizes[node]))
            for span in spans(len(rows), min(_DRAWS_AT_ONCE, SLICE_WORK // work + 1)):
                uniforms = rng.random(span.stop - span.start)
                _draw.sized(work * len(rows))(tables, node, own, rows[span], uniforms)


def _tables_of(filled: Cases, families: list[list[int]]) -> _Tables:
    sizes = filled.sizes
    cells = sum(sizes[family].prod() for family in families)
    require_room(filled, _BYTES_PER_CELL * cells, 0, FILLING)
    counts = family_counts(filled, families)
    totals = [table.sum(axis=-1) for table in counts]
    return _Tables(
        filled.codes,
        sizes,
        weights=UNWEIGHTED if filled.weights is None else filled.weights,
        members=np.concatenate(families),
        first_member=starts_of(map(len, families)),
        counts=np.concatenate(counts, axis=None),
        first_count=starts_of(table.size for table in counts),
        totals=np.concatenate(totals, axis=None),
        first_total=starts_of(table.size for table in totals),
    )


class _Places(NamedTuple):
    """Where one row falls in the counts and totals of each family that holds a node.

    The places are those of the node's first state, and each further state adds a step.
    """

    cell: Ints
    cell_step: Ints
    total: Ints
    total_step: Ints
    states: Ints
    """The child's number of states."""


@kernel
def _draw(tables: _Tables, node: int, families: Ints, rows: Ints, uniforms: Floats) -> None:
    """Draw one node's value in each of these rows. `families` are those that hold the node."""
    room = np.zeros((5, len(families)), np.int64)
    places = _Places(room[0], room[1], room[2], room[3], room[4])
    odds = np.empty(tables.sizes[node])
    for turn, row in enumerate(rows):
        weight = tables.weights[row] if len(tables.weights) else 1.0
        _locate(tables, node, families, row, places)
        if tables.codes[node, row] >= 0:
            _add_case(tables, places, int(tables.codes[node, row]), -weight)
        _conditional(tables, places, odds)
        state, left = 0, uniforms[turn] - odds[0]
        while left >= 0 and state < len(odds) - 1:
            state += 1
            left -= odds[state]
        tables.codes[node, row] = state
        _add_case(tables, places, state, weight)


@helper
def _locate(tables: _Tables, node: int, families: Ints, row: int, places: _Places) -> None:
    for slot, family in enumerate(families):
        first, last = tables.first_member[family], tables.first_member[family + 1] - 1
        place, step = 0, 0
        for parent in tables.members[first:last]:
            size, is_node = tables.sizes[parent], parent == node
            place = place * size + (0 if is_node else int(tables.codes[parent, row]))
            step = 1 if is_node else step * size
        child = tables.members[last]
        size, is_node = tables.sizes[child], child == node
        own = 0 if is_node else int(tables.codes[child, row])
        places.total[slot], places.total_step[slot] = tables.first_total[family] + place, step
        places.cell[slot] = tables.first_count[family] + place * size + own
        places.cell_step[slot], places.states[slot] = 1 if is_node else step * size, size


@helper
def _add_case(tables: _Tables, places: _Places, state: int, weight: float) -> None:
    for slot in range(len(places.cell)):
        tables.counts[places.cell[slot] + state * places.cell_step[slot]] += weight
        tables.totals[places.total[slot] + state * places.total_step[slot]] += weight


@helper
def _conditional(tables: _Tables, places: _Places, odds: Floats) -> None:
    """Fill `odds` with the node's distribution, scaled after each family lest it underflow."""
    for state in range(len(odds)):
        odds[state] = 1.0
    for slot in range(len(places.cell)):
        prior, mass = 1 / places.states[slot], 0.0
        for state in range(len(odds)):
            found = tables.counts[places.cell[slot] + state * places.cell_step[slot]]
            total = tables.totals[places.total[slot] + state * places.total_step[slot]]
            odds[state] *= (found + prior) / (total + 1)
            mass += odds[state]
        for state in range(len(odds)):
            odds[state] /= mass
