"""Expressions in the observed distribution: probabilities, their products, sums and ratios.

A name that a sum binds is its own, even if the same name is free outside the sum. Expressions are
simplified as they are built, so that no term stays that sums to one or cancels.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Set
from dataclasses import dataclass
from functools import cached_property

from pgm.graphs.districts import ancestral

Independent = Callable[[Set[str], Set[str], Set[str]], bool]
"""Whether the first names are independent of the second, given the third."""


@dataclass(frozen=True, eq=False)
class Probability:
    """P(head | given)."""

    head: frozenset[str]
    given: frozenset[str] = frozenset()

    @cached_property
    def free(self) -> frozenset[str]:
        """The names that it is a function of."""
        return self.head | self.given


@dataclass(frozen=True, eq=False)
class Sum:
    """The product of the terms, summed over the states of some names."""

    over: frozenset[str]
    terms: Product

    @cached_property
    def free(self) -> frozenset[str]:
        """The names that it is a function of."""
        return free_in(self.terms) - self.over


@dataclass(frozen=True, eq=False)
class Ratio:
    """The product of the terms, divided by its own sum over `head`: a conditional distribution."""

    head: frozenset[str]
    terms: Product

    @cached_property
    def free(self) -> frozenset[str]:
        """The names that it is a function of."""
        return free_in(self.terms)


Term = Probability | Sum | Ratio
Product = tuple[Term, ...]


def free_in(terms: Iterable[Term]) -> frozenset[str]:
    """The names that a product is a function of."""
    return frozenset[str]().union(*(term.free for term in terms))


def probabilities_in(terms: Product) -> Iterator[Probability]:
    """Each probability, at any depth, once."""
    seen, waiting = set[Term](), list(terms)
    while waiting:
        if (term := waiting.pop()) not in seen:
            seen.add(term)
            if isinstance(term, Probability):
                yield term
            else:
                waiting += term.terms


def summed(terms: Product, over: Set[str], independent: Independent | None = None) -> Product:
    """The product summed over these names. Terms that no sum touches stand outside."""
    holders: dict[str, dict[Term, None]] = defaultdict(dict)
    for term in terms:
        for name in term.free:
            holders[name][term] = None
    left = dict.fromkeys(terms)
    names = set(over)
    waiting = sorted(over)
    while waiting:
        if (name := waiting.pop()) not in names:
            continue
        old = list(holders[name])
        if (new := _without(name, old, independent)) is None:
            continue
        names.remove(name)
        for term in old:
            del left[term]
            for other in term.free:
                del holders[other][term]
            waiting += sorted(term.free & names)
        for term in new:
            left[term] = None
            for other in term.free:
                holders[other][term] = None
    return _in_separate_sums(list(left), names)


def normalised(terms: Product, head: Set[str], independent: Independent | None = None) -> Product:
    """The product divided by its sum over `head`. Terms that do not mention it cancel."""
    top = tuple(term for term in terms if not term.free.isdisjoint(head))
    return (Ratio(frozenset(head), top),) if summed(top, head, independent) else top


def _without(name: str, terms: list[Term], independent: Independent | None) -> Product | None:
    """The sum over one name of all the terms that hold it, if that needs no new summation sign."""
    match terms:
        case [Sum(over, inner)]:
            return summed(inner, over | {name}, independent)
        case [Probability(head) | Ratio(head)] if head == {name}:
            return ()
        case [Probability(head, given)] if name in head:
            return (Probability(head - {name}, given),)
        case [Ratio(head, inner)] if name in head:
            return normalised(summed(inner, {name}, independent), head - {name}, independent)
        case [Probability() as first, Probability() as second]:
            earlier, later = (first, second) if name in first.head else (second, first)
            return _total(name, earlier, later, independent)
    return None


def _total(
    name: str, earlier: Probability, later: Probability, independent: Independent | None
) -> Product | None:
    """The law of total probability: Σ P(a | b, c) P(b | c) = P(a | c), summed over b."""
    if earlier.head != {name} or not later.head.isdisjoint(earlier.free):
        return None
    given = (earlier.given | later.given) - {name}
    for term in (earlier, later):
        added = given - term.given
        if added and not (independent and independent(term.head, added, term.given)):
            return None
    return (Probability(later.head, given),)


def _in_separate_sums(terms: list[Term], over: Set[str]) -> Product:
    """A sum for each group of terms that the summed names join."""
    neighbours: dict[str, list[str]] = {name: [] for name in over}
    bound = [list(term.free & over) for term in terms]
    for first, *others in filter(None, bound):
        neighbours[first] += others
        for other in others:
            neighbours[other].append(first)
    group_of = dict[str, frozenset[str]]()
    groups = defaultdict(list)
    for term, names in zip(terms, bound, strict=True):
        if names and names[0] not in group_of:
            group = frozenset(ancestral(neighbours, names))
            group_of.update(dict.fromkeys(group, group))
        groups[group_of[names[0]] if names else frozenset()].append(term)
    outside = groups.pop(frozenset(), [])
    return (*outside, *(Sum(names, tuple(inside)) for names, inside in groups.items()))
