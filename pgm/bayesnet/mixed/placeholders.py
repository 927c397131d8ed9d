"""A network without its continuous numbers, for the checks that concern only graphs and counts."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from pgm.bayesnet.mixed.moments import regress
from pgm.bayesnet.provenance import Provenance
from pgm.core.continuous import as_discrete
from pgm.core.cpt import CPT
from pgm.core.linear_gaussian import ContinuousDistribution, Distribution
from pgm.graphs.dag import DAG


def without_numbers(
    distributions: Sequence[Distribution], graph: DAG, provenance: Provenance
) -> tuple[list[CPT], DAG, Provenance]:
    """The network and its record, with a placeholder of one state for each continuous variable."""
    tables = dict(provenance.tables)
    moves_numbers = any(isinstance(own, ContinuousDistribution) for own in provenance.replaced)
    before_do = {own.child.name: own for own in (*distributions, *provenance.replaced)}
    for name, own in before_do.items():
        if isinstance(own, ContinuousDistribution) and name in tables:
            shape = _as_cpt(own).values.shape
            learned = tables[name]
            supported = np.broadcast_to(learned.supported, own.numbers.shape[:-1])
            if learned.moments is not None and moves_numbers:  # A constant parent may now vary.
                supported = supported & ~regress(learned.moments).dependent[..., :-1].any(axis=-1)
            supported = np.reshape(supported, shape[:-1])
            tables[name] = learned._replace(counts=np.zeros(shape), supported=supported)
    replaced = tuple(map(_as_cpt, provenance.replaced))
    cpts = list(map(_as_cpt, distributions))
    return cpts, graph, provenance._replace(tables=tables, replaced=replaced)


def _as_cpt(distribution: Distribution) -> CPT:
    if isinstance(distribution, CPT):
        return distribution
    family = tuple(map(as_discrete, distribution.variables))
    return CPT.unchecked(family, np.ones(tuple(map(len, family))))
