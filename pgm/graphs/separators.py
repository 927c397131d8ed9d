"""Finding separators: sets of nodes that separate X from Y, in a DAG or an undirected graph.

Each search is put as a problem of vertex cuts, which `cuts` solves.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pgm.core.independence import Independence
from pgm.core.names import Names, NameSet, as_names, listed
from pgm.graphs.base import set_text
from pgm.graphs.cuts import CutProblem, minimal_cuts, minimum_cut
from pgm.runtime.arrays import Ints
from pgm.runtime.checks import as_count
from pgm.runtime.errors import Advice, InvalidInput, NoSeparator

if TYPE_CHECKING:
    from pgm.graphs.independence_graph import IndependenceGraph


class SeparatorQuery(NamedTuple):
    """Numbered nodes: the two sides, and those that a separator must hold or must not."""

    xs: Ints
    ys: Ints
    held: Ints
    barred: Ints


def checked_query(
    graph: IndependenceGraph, x: Names, y: Names, required: Names, forbidden: Names
) -> SeparatorQuery:
    """The query, with the selected nodes held and the unobserved ones barred."""
    required = as_names(required, "required")
    forbidden = as_names(forbidden, "forbidden")
    if both := set(required).intersection(forbidden):
        raise InvalidInput(f"{listed(sorted(both))} cannot be both required and forbidden")
    xs, ys, held = graph.numbered_query(x, y, required)
    if graph.selected or graph.unobserved:
        selected = graph.selected - graph.named(xs) - graph.named(ys)
        if given := (selected - graph.unobserved).intersection(forbidden):
            raise InvalidInput(
                f"{listed(sorted(given))} cannot be forbidden: a selected node is always given"
            )
        held = graph.numbered(selected.union(required))
        forbidden = graph.unobserved.union(forbidden).difference(selected, required)
    return SeparatorQuery(xs, ys, held, graph.numbered(forbidden))


def minimum(graph: IndependenceGraph, query: SeparatorQuery) -> NameSet:
    """A separator with the fewest nodes."""
    xs, ys, held, barred = query
    cut = minimum_cut(cut_problem(graph, xs, ys, held, barred), graph._flow_network)
    if cut is None:
        raise _no_separator(graph, *map(graph.named, (xs, ys, held, barred)))
    return graph.named(np.concatenate([held, cut]))


def minimal(graph: IndependenceGraph, query: SeparatorQuery) -> Iterator[NameSet]:
    """Every separator from which no node can be dropped."""
    xs, ys, held, barred = query
    cuts = minimal_cuts(cut_problem(graph, xs, ys, held, barred))
    return (graph.named(np.concatenate([held, cut])) for cut in cuts)


def every(graph: IndependenceGraph, query: SeparatorQuery) -> Iterator[NameSet]:
    """Decide node by node, and go on only where a separator is left."""
    xs, ys, held, barred = query
    free = np.setdiff1d(np.arange(len(graph.nodes)), np.concatenate([xs, ys, held, barred]))
    waiting = [(0, held, barred)]
    while waiting:
        decided, held, barred = waiting.pop()
        problem = cut_problem(graph, xs, ys, held, barred)
        if problem.around(problem.x, problem.y) is None:
            continue
        if decided == len(free):
            yield graph.named(held)
        else:
            waiting.append((decided + 1, np.append(held, free[decided]), barred))
            waiting.append((decided + 1, held, np.append(barred, free[decided])))


def independencies(graph: IndependenceGraph, most_given: int | None) -> Iterator[Independence]:
    """Every separation of two observed nodes, the smaller conditions first."""
    selected = tuple(graph.selected)
    left_out = graph.unobserved | graph.selected
    names = [name for name in graph.nodes if name not in left_out]
    count = len(graph.nodes)
    most = count if most_given is None else as_count(most_given, "most_given", least=0)
    complete = 2 * len(graph.edges) == count * (count - 1)
    sizes = range(0 if complete else min(most, len(names) - 2) + 1)
    conditions = (some + selected for size in sizes for some in combinations(names, size))
    return (
        Independence(name, other, given)
        for given in conditions
        for name in names
        if name not in given
        for other in graph.separated_from(name, given)
        if graph._numbers[other] > graph._numbers[name] and other not in left_out
    )


def cut_problem(
    graph: IndependenceGraph, xs: Ints, ys: Ints, held: Ints, barred: Ints
) -> CutProblem:
    """The separators that hold some nodes and lack others, as cuts."""
    asked = np.concatenate([xs, ys, held])
    present = graph._relevant(asked)
    cuttable = present.copy()
    x = np.zeros_like(present)
    y = np.zeros_like(present)
    present[held] = cuttable[asked] = cuttable[barred] = cuttable[len(graph.nodes) :] = False
    x[xs] = y[ys] = True
    return CutProblem(graph._cut_links, present, cuttable, x, y)


def _no_separator(
    graph: IndependenceGraph, x: NameSet, y: NameSet, held: NameSet, barred: NameSet
) -> NoSeparator:
    what = f"separates {set_text(x)} from {set_text(y)}"
    for a, b in graph.edges:
        if (a in x and b in y) or (a in y and b in x):
            return NoSeparator(f"no set {what}, because an edge joins {a} and {b}")
    terms = [f"with {listed(held)}"] * bool(held) + [f"without {listed(barred)}"] * bool(barred)
    if not terms:
        return NoSeparator(f"no set {what}: a path between them is open whatever is given")
    chosen = (held - graph.selected) | (barred - graph.unobserved)
    advice = [Advice("require or forbid fewer nodes")] * bool(chosen)
    return NoSeparator(f"no set {' and '.join(terms)} {what}", *advice)
