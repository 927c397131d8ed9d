"""Some of a network's scopes as a model of their own, which is fitted by itself."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

import networkx as nx
import numpy as np

from pgm.data.cases import Cases
from pgm.inference.factor_graph import FactorGraph, Structure
from pgm.runtime.arrays import starts_of

Scope = tuple[int, ...]


class Part(NamedTuple):
    """Tables of ones, and the columns of their variables, which are numbered afresh."""

    graph: FactorGraph
    cases: Cases


def part_over(cases: Cases, scopes: Sequence[Scope]) -> Part:
    """The part with a table over each of these scopes."""
    members, renumbered = np.unique(list(chain(*scopes)), return_inverse=True)
    if len(members) < len(cases.variables):
        cases = cases.only(members.tolist())
    structure = Structure(cases.sizes, starts_of(map(len, scopes)), renumbered)
    return Part(FactorGraph.of_structure(cases.variables, structure), cases)


def connected_groups(scopes: Iterable[Sequence[int]]) -> list[list[int]]:
    """The groups of variables that these scopes connect."""
    links = nx.Graph([(scope[0], member) for scope in scopes for member in scope])
    return sorted(sorted(group) for group in nx.connected_components(links))
