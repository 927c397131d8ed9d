"""The best DAG of all, by dynamic programming over sets of variables.

Every DAG has a sink. So the best DAG on a set is, for the best choice of sink, that sink with its
best parents among the others, on top of the best DAG on the others (Silander and Myllymäki, 2006).

A family's fit is a sum over the cells of its own table, less one over its parents' table. So one
pass over the distinct rows for each set serves every family. A set is an integer with a bit for
each variable, and arrays are indexed by set.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from pgm.bayesnet.structure.constraints import Arrows, Constraints, require_room
from pgm.bayesnet.structure.counter import largest_table
from pgm.bayesnet.structure.hill_climbing import (
    NOBODY,
    Climber,
    climber_for,
    climber_memory,
    score_toggled,
    table_work,
)
from pgm.bayesnet.structure.scores import Score, cell_prior, price, term
from pgm.data.cases import Cases, Codes
from pgm.runtime.arrays import Floats, Ints
from pgm.runtime.budget import map_within
from pgm.runtime.errors import Advice, TooLarge
from pgm.runtime.kernel import SLICE_WORK, helper, kernel
from pgm.runtime.memory import room_beside
from pgm.runtime.parallel import spans

MOST_VARIABLES = 24

_QUICK_WORK = 3 * 10**7
_SMALL_COUNTS = 64  # Whole counts below this are tallied, so that each needs only one logarithm.
_SETS_AT_ONCE = 2**19
_MERGED_IN_ONE_PASS = 2**16  # rows
_SEARCH = Advice("search approximately", method="search")

ParentSets = Callable[[int], Floats]
"""From a child to the score of each set of the other variables as its parents."""


class _Job(NamedTuple):
    """What it takes to work out the fit of any set."""

    score: Score
    codes: Codes
    weights: Floats
    sizes: Ints
    multiples: Ints
    """The multiples of a table's own prior under which its fit is needed."""
    most_axes: int
    most_cells: int

    @property
    def work(self) -> int:
        """About how many steps all the sets take."""
        return (3 * len(self.weights) + _SMALL_COUNTS) << len(self.sizes)

    @property
    def memory(self) -> int:
        """The bytes that one block of sets needs while it runs."""
        return 8 * self.most_cells + (4 * len(self.sizes) + 12) * len(self.weights)


def is_quick(cases: Cases) -> bool:
    """Whether exact search would take only a moment."""
    sizes = cases.sizes.tolist()
    if cases.values:
        return bool(2 ** (len(sizes) - 1) * len(sizes) * 4 * table_work(cases) <= _QUICK_WORK / 4)
    return bool(2 ** len(sizes) * (min(len(cases), math.prod(sizes)) + 300) <= _QUICK_WORK)


def refuse_too_many(cases: Cases) -> None:
    """Raise `TooLarge` if there are too many variables for exact search."""
    if len(cases.variables) > MOST_VARIABLES:
        raise TooLarge(
            f"exact search takes at most {MOST_VARIABLES} variables, not {len(cases.variables)}",
            _SEARCH,
        )


def _by_counting(cases: Cases, score: Score, constraints: Constraints) -> ParentSets:
    sizes, nodes = cases.sizes, len(cases.variables)
    # Summing over the child adds up its cells' priors. Only a prior per cell is changed by that.
    scales = sizes if score.prior_per_cell else np.ones_like(sizes)
    multiples = np.unique(np.append(scales, 1))
    rows = _merged_rows(cases)
    assert rows.weights is not None
    most_axes = constraints.most_parents + 1
    job = _Job(score, rows.codes, rows.weights, sizes, multiples, most_axes, largest_table(cases))
    held = rows.nbytes + 2**nodes * (4 * nodes + 8 * len(multiples) + 20)
    require_room(cases, held + job.memory, 0, "exact search", _SEARCH)

    blocks = spans(2**nodes, 2**nodes * SLICE_WORK // (4 * job.work) + 1)
    room = room_beside(cases.nbytes + held, "exact search")
    fits = np.empty((len(multiples), 2**nodes))
    parts = map_within(room, job.memory, partial(_fit_block, job), blocks, "scoring every family")
    for block, part in zip(blocks, parts, strict=True):
        fits[:, block] = part

    allowed, required = ((edges @ 2 ** np.arange(nodes)).tolist() for edges in constraints[:2])
    own_fits = [fits[kind] for kind in np.searchsorted(multiples, scales)]

    def parent_sets(child: int) -> Floats:
        may, must, own = allowed[child], required[child], own_fits[child]
        tabulate = _score_parent_sets.sized(nodes**2 * 2**nodes)
        scores = np.empty(2 ** (nodes - 1))
        for span in spans(len(scores), _SETS_AT_ONCE):
            tabulate(score, sizes, child, may, must, fits[0], own, span.start, scores[span])
        return scores

    return parent_sets


def _one_by_one(cases: Cases, score: Score, constraints: Constraints) -> ParentSets:
    """A regression's fit is no difference of two sums over sets, so each family is scored apart."""
    nodes = len(cases.variables)
    require_room(
        cases, climber_memory(cases) + 2**nodes * (4 * nodes + 20), 0, "exact search", _SEARCH
    )
    climber = climber_for(cases, score, constraints, constraints.required)
    work = table_work(cases)

    def parent_sets(child: int) -> Floats:
        scores = np.empty(2 ** (nodes - 1))
        tabulate = _score_families.sized(nodes * work << nodes)
        for span in spans(len(scores), SLICE_WORK // (4 * work) + 1):
            tabulate(climber, child, span.start, scores[span])
        return scores

    return parent_sets


@kernel
@helper
def _score_families(climber: Climber, child: int, first: int, scores: Floats) -> None:
    for place in range(len(scores)):
        parents = _with_gap_at(first + place, child)
        degree = 0
        is_allowed = True
        for node in range(len(climber.degrees)):
            if not parents >> node & 1:
                is_allowed &= not climber.required[child, node]
            elif climber.allowed[child, node] and degree < climber.parents.shape[1]:
                climber.parents[child, degree] = node
                degree += 1
            else:
                is_allowed = False
        climber.degrees[child] = degree
        scores[place] = score_toggled(climber, child, NOBODY) if is_allowed else -np.inf


def best_dag(cases: Cases, score: Score, constraints: Constraints) -> Arrows:
    """A DAG with the highest score that the constraints allow."""
    nodes = len(cases.variables)
    parent_sets = (_one_by_one if cases.values else _by_counting)(cases, score, constraints)
    best_parents = np.empty((nodes, 2 ** (nodes - 1)))
    for child in range(nodes):
        best_parents[child] = parent_sets(child)
    _best_of_subsets(best_parents)
    best = np.zeros(2**nodes)
    sinks = np.zeros(2**nodes, np.int8)
    for span in spans(2**nodes, _SETS_AT_ONCE):
        find = _find_sinks.sized(nodes * 2**nodes)
        find(best_parents, score.tolerance, max(span.start, 1), span.stop, best, sinks)

    arrows = np.zeros((nodes, nodes), np.bool_)
    left = 2**nodes - 1
    sets = np.arange(2 ** (nodes - 1), dtype=np.int32)
    while left:
        child = int(sinks[left])
        left ^= 1 << child
        within = _squeezed(left, child)
        good = parent_sets(child) >= best_parents[child, within] - score.tolerance
        parents = _with_gap_at(int(np.argmax(good & ((sets & ~within) == 0))), child)
        arrows[child] = parents >> np.arange(nodes) & 1
    return arrows


def _merged_rows(cases: Cases) -> Cases:
    """The rows with repeats merged into weights. A long table takes several passes."""
    merged = cases.condensed()
    return (
        _merged_rows(merged) if len(cases) > max(2 * len(merged), _MERGED_IN_ONE_PASS) else merged
    )


def _best_of_subsets(scores: Floats) -> None:
    """In place, along the last axis: for each set, the highest score of any of its subsets."""
    for bit in range(scores.shape[-1].bit_length() - 1):
        halves = scores.reshape(-1, 2, 1 << bit)
        np.maximum(halves[:, 1], halves[:, 0], out=halves[:, 1])


def _fit_block(job: _Job, block: slice) -> Floats:
    fits = np.full((len(job.multiples), block.stop - block.start), -np.inf)
    _fit_sets.sized(job.work)(job, np.zeros(job.most_cells), block.start, fits)
    return fits


@kernel
def _fit_sets(job: _Job, table: Floats, first: int, fits: Floats) -> None:
    """Fill `fits`, shaped (multiple of the prior, set − first), for the sets that are not too big.

    `places[k]` has each row's cell in the table of the set's k highest variables. The next set
    shares most of those.
    """
    score, codes, weights, sizes, multiples, most_axes, _ = job
    nodes, rows = codes.shape
    places = np.zeros((nodes + 1, rows), np.uint32)
    held = np.full(nodes + 1, -1)
    counts = np.empty(rows)
    tally = np.zeros(_SMALL_COUNTS, np.int64)
    for members in range(first, first + fits.shape[1]):
        axes, cells = 0, 1
        for node in range(nodes - 1, -1, -1):
            if members >> node & 1:
                cells *= sizes[node]
                axes += 1
                if cells > len(table) or axes > most_axes:
                    break
                if held[axes - 1] != node:
                    held[axes - 1], held[axes] = node, -1
                    _add_axis(places[axes - 1], sizes[node], codes[node], places[axes])
        else:
            large = _tally_cells(places[axes], weights, table[:cells], tally, counts)
            for kind in range(len(multiples)):
                prior = multiples[kind] * cell_prior(score, cells)
                total = 0.0
                for found in counts[:large]:
                    total += term(found, prior)
                for small in range(1, _SMALL_COUNTS):
                    if tally[small]:
                        total += tally[small] * term(float(small), prior)
                fits[kind, members - first] = total


@helper
def _add_axis(places: Codes, size: int, column: Codes, finer: Codes) -> None:
    for row in range(len(places)):
        finer[row] = places[row] * size + column[row]


@helper
def _tally_cells(places: Codes, weights: Floats, table: Floats, tally: Ints, counts: Floats) -> int:
    """Count into an empty table, and empty it: small counts to `tally`, the rest to `counts`."""
    for row in range(len(places)):
        table[places[row]] += weights[row]
    for small in range(len(tally)):
        tally[small] = 0
    large, sparse = 0, len(table) > len(places)
    for step in range(min(len(table), len(places))):
        cell = int(places[step]) if sparse else step
        found, table[cell] = table[cell], 0.0
        if found < len(tally) and found == int(found):
            tally[int(found)] += 1
        else:
            counts[large] = found
            large += 1
    return large


@kernel
def _score_parent_sets(
    score: Score,
    sizes: Ints,
    child: int,
    allowed: int,
    required: int,
    family_fits: Floats,
    parent_fits: Floats,
    first: int,
    scores: Floats,
) -> None:
    for place in range(len(scores)):
        parents = _with_gap_at(first + place, child)
        scores[place] = -np.inf
        fit = family_fits[parents | (1 << child)]
        if fit > -np.inf and not parents & ~allowed and not required & ~parents:
            rows, edges = 1, 0
            for node in range(len(sizes)):
                present = parents >> node & 1
                rows *= sizes[node] if present else 1
                edges += present
            scores[place] = fit - parent_fits[parents] - price(score, rows, sizes[child], edges)


@kernel
def _find_sinks(
    best_parents: Floats, tolerance: float, start: int, stop: int, best: Floats, sinks: Codes
) -> None:
    """For a span of sets, the score and sink of the best DAG. Among equals, the latest is sink."""
    nodes = len(best_parents)
    for members in range(start, stop):
        best[members] = -np.inf
        for sink in range(nodes - 1, -1, -1):
            if members >> sink & 1:
                total = best[members ^ (1 << sink)] + best_parents[sink, _squeezed(members, sink)]
                if total > best[members] + tolerance:
                    best[members], sinks[members] = total, sink


@helper
def _squeezed(members: int, node: int) -> int:
    """A set with one variable's bit taken out, and the higher bits moved down."""
    return ((members >> (node + 1)) << node) | (members & ((1 << node) - 1))


@helper
def _with_gap_at(others: int, node: int) -> int:
    """The reverse of `_squeezed`, with the variable's bit clear."""
    return ((others >> node) << (node + 1)) | (others & ((1 << node) - 1))
