"""The two slices that define a dynamic network, checked and numbered.

Variable v of n has the number v in the present slice, and v − n in the slice before. So a list
with an entry for each variable serves both slices, and sorting puts the earlier slice first.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from graphlib import TopologicalSorter
from typing import Any, NamedTuple

from pgm.core.continuous import AnyVariable, Continuous, as_discrete
from pgm.core.cpt import CPT
from pgm.core.linear_gaussian import ContinuousDistribution, Distribution, Poisson
from pgm.core.variable import PREVIOUS
from pgm.graphs.dag import DAG
from pgm.runtime.display import with_article
from pgm.runtime.errors import Advice, InvalidInput


class Family(NamedTuple):
    """A distribution, the numbers of its variables, and the steps at which it holds."""

    distribution: Any
    scope: tuple[int, ...]
    """The parents, then the child."""
    at_first: bool
    later: bool

    @property
    def discrete_scope(self) -> tuple[int, ...]:
        """The discrete variables: the axes of the distribution's table."""
        if isinstance(self.distribution, CPT):
            return self.scope
        return self.scope[: self.distribution.numbers.ndim - 1]

    @property
    def continuous_scope(self) -> tuple[int, ...]:
        """The continuous parents and the child, if it is continuous."""
        return self.scope[len(self.discrete_scope) :]


class Slices:
    """The variables and families of a dynamic network. Treat it as read-only."""

    def __init__(self, variables: Sequence[AnyVariable], families: Sequence[Family]) -> None:
        self.variables = tuple(variables)
        self.families = tuple(families)
        self.numbers = {variable.name: number for number, variable in enumerate(variables)}
        self.sizes = tuple(len(as_discrete(variable)) for variable in variables)
        self.interface = frozenset(v + len(variables) for f in families for v in f.scope if v < 0)
        """The variables with a child in the next slice. They separate the past from the future."""
        parents = {v % len(variables) for family in families for v in family.scope[:-1]}
        self.childless = frozenset(range(len(variables))) - parents

    def with_distributions(self, distributions: Iterable[Distribution]) -> Slices:
        """The same families with other numbers."""
        pairs = zip(self.families, distributions, strict=True)
        return Slices(self.variables, [old._replace(distribution=new) for old, new in pairs])

    @cached_property
    def continuous_groups(self) -> list[list[int]]:
        """The positions of the continuous families, grouped by their continuous variables."""
        scopes = [family.continuous_scope for family in self.families]
        return connected_groups(scopes, len(self.variables))


def connected_groups(scopes: Sequence[tuple[int, ...]], count: int) -> list[list[int]]:
    """The positions of the scopes that are not empty, grouped if they meet in any slice."""
    group_of = {v: {v} for v in range(count)}
    for scope in scopes:
        joined = set().union(*(group_of[v % count] for v in scope))
        group_of.update(dict.fromkeys(joined, joined))
    groups: dict[int, list[int]] = {}
    for position, scope in enumerate(scopes):
        if scope:
            groups.setdefault(min(group_of[scope[0] % count]), []).append(position)
    return list(groups.values())


def parents_first(families: Iterable[Family], at_first: bool) -> list[Family]:
    """The families that hold at the first step, or at later ones, each after its parents'."""
    by_child = {f.scope[-1]: f for f in families if (f.at_first if at_first else f.later)}
    order = TopologicalSorter({child: f.scope[:-1] for child, f in by_child.items()})
    return [by_child[child] for child in order.static_order() if child in by_child]


def slices_of(first: Iterable[Distribution], transition: Iterable[Distribution]) -> Slices:
    """Check a user's distributions, and number their variables in the order of the transition."""
    opening = _by_child(first, "first")
    later = _by_child(transition, "transition")
    if not later:
        raise InvalidInput("a dynamic network needs at least one distribution in its transition")
    for name, distribution in opening.items():
        if name not in later:
            raise InvalidInput(
                f"{name} has a distribution in first, but none in the transition",
                Advice("give it one there too; for a constant, one that copies its previous value"),
            )
        if lagged := [parent for parent in distribution.names if parent.endswith(PREVIOUS)]:
            raise InvalidInput(f"the first slice has none before it, but {name} needs {lagged[0]}")
    variables = [distribution.child for distribution in later.values()]
    numbers = {variable.name: number for number, variable in enumerate(variables)}
    numbers |= {name + PREVIOUS: number - len(variables) for name, number in numbers.items()}

    def family(distribution: Distribution, at_first: bool, is_later: bool) -> Family:
        scope = tuple(_number(name, distribution, numbers) for name in distribution.names)
        declared = [variables[v].previous if v < 0 else variables[v] for v in scope]
        return Family(_aligned(distribution, declared), scope, at_first, is_later)

    shared_or_later = {name: family(own, name not in opening, True) for name, own in later.items()}
    for name, own in shared_or_later.items():
        if own.at_first and min(own.scope) < 0:
            raise InvalidInput(
                f"{name} depends on the slice before, so it needs a distribution in first"
            )
    at_first = shared_or_later | {name: family(own, True, False) for name, own in opening.items()}
    _refuse_parents_that_count([*shared_or_later.values(), *at_first.values()], variables)
    _require_no_cycle(at_first)
    _require_no_cycle(shared_or_later)
    return Slices(variables, [*(at_first[name] for name in opening), *shared_or_later.values()])


def _by_child(distributions: Iterable[Distribution], what: str) -> dict[str, Distribution]:
    usage = f"{what} takes a list of pgm.CPT, pgm.LinearGaussian or pgm.Poisson"
    if not isinstance(distributions, Iterable) or isinstance(distributions, str | CPT):
        raise InvalidInput(usage)
    by_child: dict[str, Distribution] = {}
    for distribution in distributions:
        if not isinstance(distribution, CPT | ContinuousDistribution):
            raise InvalidInput(f"{usage}, not {with_article(type(distribution).__name__)}")
        name = distribution.child.name
        if name.endswith(PREVIOUS):
            raise InvalidInput(f"{name} is in the slice before, so it can only be a parent")
        if name in by_child:
            raise InvalidInput(f"{name} has two distributions in {what}")
        by_child[name] = distribution
    return by_child


def _number(name: str, distribution: Distribution, numbers: Mapping[str, int]) -> int:
    if name in numbers:
        return numbers[name]
    child = distribution.child.name
    if name.endswith(2 * PREVIOUS):
        raise too_far_back(name, child)
    raise InvalidInput(f"{name} is a parent of {child} but has no distribution in the transition")


def too_far_back(parent: str, child: str) -> InvalidInput:
    """The error for a parent more than one step before its child."""
    return InvalidInput(
        f"{child} has the parent {parent}, but a parent is at most one step back",
        Advice("add a variable that copies the previous value, and use that one's previous value"),
    )


def _aligned(distribution: Distribution, declared: Sequence[Any]) -> Any:
    for own, other in zip(distribution.variables, declared, strict=True):
        if isinstance(own, Continuous) != isinstance(other, Continuous):
            raise InvalidInput(f"{own.name} is declared both discrete and continuous")
    if distribution.variables == tuple(declared):
        return distribution
    return distribution.aligned(declared)


def _refuse_parents_that_count(families: list[Family], variables: list[AnyVariable]) -> None:
    counts = {f.scope[-1] for f in families if isinstance(f.distribution, Poisson)}
    for family in families:
        name = family.distribution.child.name
        if family.scope[-1] in counts and not isinstance(family.distribution, Poisson):
            raise InvalidInput(f"{name} must be a Poisson count in both slices, or in neither")
        for parent in family.scope[:-1]:
            if parent % len(variables) in counts:
                raise InvalidInput(
                    f"{variables[parent].name} is a Poisson count, which can have no children, "
                    f"but it is a parent of {name}"
                )


def _require_no_cycle(families: dict[str, Family]) -> None:
    DAG([(parent, name) for name, f in families.items() for parent in f.distribution.names[:-1]])
