"""Structural EM's steps for a table that has continuous variables."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from pgm.bayesnet.mixed.em import Family
from pgm.bayesnet.mixed.learning import blank_distribution
from pgm.bayesnet.mixed.moments import no_cases
from pgm.bayesnet.mixed.starts import filled_roughly, start_from
from pgm.bayesnet.structure.constraints import Arrows, as_dag
from pgm.bayesnet.structure.scores import Score, family_score
from pgm.core.continuous import as_meant
from pgm.core.evidence import Domain
from pgm.data.cases import Cases
from pgm.inference.gaussian.equations import MixedGraph
from pgm.inference.gaussian.filling import with_draws
from pgm.runtime.arrays import Flags, Floats, Ints

_DRAWS = 3  # in a round
_CASES_PER_NUMBER = 5


def redrawn(filled: Cases, observed: Flags, arrows: Arrows, rng: np.random.Generator) -> Cases:
    """The table with each gap drawn from its exact posterior, in the network that it now fits."""
    if filled.has_missing.any():
        return filled_roughly(filled, [], [], 0, rng)
    variables = list(map(as_meant, filled.variables))
    families = []
    for child, parents in zip(variables, _with_spouses(filled, arrows), strict=True):
        shape = blank_distribution(child, [variables[parent] for parent in np.flatnonzero(parents)])
        families.append(Family(shape, no_cases(shape)))
    given = np.where(observed.T, filled.matrix(), np.nan)
    for _ in range(_DRAWS):
        graph = MixedGraph(Domain(filled.variables), start_from(filled, families, 1 / len(filled)))
        filled = Cases.from_matrix(filled.variables, with_draws(graph, given, rng), filled.weights)
    return filled


def _with_spouses(cases: Cases, arrows: Arrows) -> Arrows:
    """The graph with the parents of each child joined, where the later one is continuous.

    Values that a false collider drew would show its parents independent, and so keep it for good.
    """
    names, is_continuous = cases.names, cases.is_continuous
    order = {name: rank for rank, name in enumerate(as_dag(arrows, names).topological_order)}
    ranks = np.array([order[name] for name in names]) + len(names) * is_continuous
    share_a_child = arrows.T @ arrows
    wider = arrows | (share_a_child & (ranks[:, None] > ranks) & is_continuous[:, None])
    rows = np.where(wider, cases.sizes, 1.0).prod(axis=1)
    has_room = rows * ((wider & is_continuous).sum(axis=1) + 2) * _CASES_PER_NUMBER <= len(cases)
    return np.where(has_room[:, None], wider, arrows)


def edge_gains(score: Score, filled: Cases, observed: Flags, family: Ints, parents: Ints) -> Floats:
    """What each of these parents adds to the score, on the rows that observe it and the child."""
    gains = []
    members = replace(filled.only(family.tolist()), index=None)
    for parent in parents:
        rows = members.take(observed[family[0]] & observed[parent])
        places = list(range(len(family)))
        if len(rows) < 2 or not np.ptp(rows.values[rows.names[0]]):
            gains.append(0.0)
            continue
        without = family_score(score, rows, [at for at in places if family[at] != parent])
        gains.append(family_score(score, rows, places) - without if without > -np.inf else 0.0)
    return np.array(gains)
