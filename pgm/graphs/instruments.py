"""Instruments: nodes that move the cause, and reach the outcome in no other way.

Z is an instrument for the effect of X on Y, given W, if

1. X affects neither Z nor W,
2. W does not d-separate Z from X, and
3. W d-separates Z from Y once the arrows into X are removed.

Of all the sets that meet the third condition, the one nearest to Y leaves the most paths open from
Z to X, so it is the only one to try (van der Zander, Textor and Liśkiewicz, 2015).

An instrument does not identify the effect. It bounds it, and gives a number only together with an
assumption about the mechanisms.
"""

from __future__ import annotations

import numpy as np

from pgm.core.names import NameSet
from pgm.graphs.adjustment import Effect
from pgm.graphs.base import CHILD
from pgm.graphs.separators import cut_problem
from pgm.runtime.errors import InvalidInput


def instruments(effect: Effect) -> dict[str, NameSet]:
    """Each instrument, with the nodes that must be given. Selected nodes are given in any case."""
    dag, xs, ys = effect.dag, effect.xs, effect.ys
    if len(xs) > 1 or len(ys) > 1:
        raise InvalidInput("an instrument is for the effect of one cause on one outcome")
    affected = dag._below(np.concatenate([xs, ys]))
    held = dag.numbered(effect.adjusted | effect.selected)
    if affected[dag.numbered(effect.adjusted | dag.selected)].any():
        return {}
    barred = affected | effect.hidden
    candidates = ~barred
    barred[held] = candidates[held] = False
    forced = dag._without(dag._edges_at(CHILD, xs))
    found = {}
    for z in np.flatnonzero(candidates):
        problem = cut_problem(forced, np.array([z]), ys, held, np.flatnonzero(barred))
        if (nearest := problem.around(problem.y, problem.x)) is not None:
            needed = nearest & problem.reach(problem.x, nearest)
            given = dag.named(needed) | effect.adjusted
            if not dag.d_separated(dag.nodes[z], effect.x, given | effect.selected):
                found[dag.nodes[z]] = NameSet(given)
    return found
