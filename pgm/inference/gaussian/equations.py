"""A network with continuous variables as a few flat arrays: all that its engine sees."""

from __future__ import annotations

from collections.abc import Sequence
from copy import copy
from typing import NamedTuple

import numpy as np

from pgm.core.cpt import CPT
from pgm.core.evidence import Domain
from pgm.core.linear_gaussian import ContinuousDistribution, Distribution, Poisson
from pgm.inference.factor_graph import FactorGraph
from pgm.runtime.arrays import Flags, Floats, Ints, starts_of
from pgm.runtime.ragged import Ragged, sorted_topologically


class Equations(NamedTuple):
    """The distributions of the continuous variables. Lists are empty for discrete ones."""

    members: Ragged
    """For each variable, its continuous parents and then itself."""
    discrete_parents: Ragged
    sizes: Ints
    starts: Ints
    numbers: Floats
    """From `starts[v]`, for each state of the discrete parents: intercept, coefficients, sd."""
    ranks: Ints
    """Each variable's place in an order that has parents first."""
    is_poisson: Flags


class MixedGraph:
    """A Bayesian network over numbered variables. Treat every array as read-only."""

    def __init__(self, domain: Domain, distributions: Sequence[Distribution]) -> None:
        """The domain has placeholders, and the distributions are in its order."""
        self.domain, numbers = domain, domain.numbers
        self._lay_out_tables(distributions)
        count = len(self.tables.variables)  # Noisy gates bring variables of their own.
        members: list[list[int]] = [[] for _ in range(count)]
        discrete: list[list[int]] = [[] for _ in range(count)]
        parents: list[list[int]] = [[] for _ in range(count)]
        lengths = np.zeros(count, np.int64)
        is_poisson = np.zeros(count, np.bool_)
        for child, own in enumerate(distributions):
            if isinstance(own, ContinuousDistribution):
                family = [numbers[v.name] for v in own.variables]
                axes = own.numbers.ndim - 1
                discrete[child], members[child] = family[:axes], family[axes:]
                parents[child] = family[:-1]
                lengths[child], is_poisson[child] = own.numbers.size, isinstance(own, Poisson)
        self.scopes = Ragged(self.tables.tables.scope_starts, self.tables.tables.scopes)
        """The variables of each CPT, with the child last."""
        self.children = self.scopes.items[self.scopes.starts[1:] - 1]
        for table in range(len(self.scopes.starts) - 1):
            *own_parents, child = self.scopes.of(table).tolist()
            parents[child] = own_parents
        self.parents = _ragged(parents)
        self.is_continuous = lengths > 0
        children_first = sorted_topologically.sized(count + len(self.parents.items))(self.parents)
        self.equations = Equations(
            _ragged(members),
            _ragged(discrete),
            self.tables.tables.sizes,
            starts_of(lengths),
            _numbers_of(distributions),
            ranks=children_first[::-1].argsort(),
            is_poisson=is_poisson,
        )

    def _lay_out_tables(self, distributions: Sequence[Distribution]) -> None:
        cpts = [own for own in distributions if isinstance(own, CPT)]
        self.tables = FactorGraph(self.domain, cpts, directed=False)
        """The CPTs of the discrete variables."""

    def with_numbers_of(self, distributions: Sequence[Distribution]) -> MixedGraph:
        """The same families with other numbers, as learning needs them."""
        other = copy(self)
        other._lay_out_tables(distributions)
        other.equations = self.equations._replace(numbers=_numbers_of(distributions))
        return other


def _numbers_of(distributions: Sequence[Distribution]) -> Floats:
    continuous = (own for own in distributions if isinstance(own, ContinuousDistribution))
    return np.concatenate([own.numbers for own in continuous], axis=None)


def _ragged(lists: list[list[int]]) -> Ragged:
    items = np.array([item for own in lists for item in own], np.int64)
    return Ragged(starts_of(map(len, lists)), items)
