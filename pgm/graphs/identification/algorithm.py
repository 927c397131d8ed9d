"""The ID and IDC algorithms (Shpitser and Pearl, 2006), in the form of Tian and Pearl (2002).

1. Find the nodes D on whose mechanisms the answer depends. With nothing given, they are the
   ancestors of Y once X is removed.
2. Split D into districts, and reduce the whole graph to each of them. If that stops short, what is
   left is a hedge, and no formula exists.
3. Multiply the districts' c-factors, sum out all but Y and the given nodes, and normalise.

The formula that this gives is right, but often long. So an adjustment or the front door takes its
place where one serves.
"""

from __future__ import annotations

from collections.abc import Iterator, Set
from contextlib import suppress
from itertools import chain, islice

from pgm.core.names import NameSet
from pgm.graphs import adjustment
from pgm.graphs.adjustment import Effect
from pgm.graphs.dag import DAG
from pgm.graphs.districts import (
    SELECTION,
    Parents,
    Step,
    ancestral,
    districts,
    projected,
    reductions,
    requisite,
)
from pgm.graphs.identification.c_factors import CFactors
from pgm.graphs.identification.estimand import Estimand, Method
from pgm.graphs.identification.expressions import Probability, Product, Sum, normalised, summed
from pgm.graphs.identification.hedge import Hedge
from pgm.runtime.arrays import Ints
from pgm.runtime.errors import InvalidInput, NoSeparator, NotIdentified

_MOST_MINIMAL_SETS = 8
_MOST_TO_SHORTEN = 24
"""Past so many relevant nodes, the search for the shortest formula would take most of the time."""


def identify(effect: Effect, zs: Ints) -> Estimand:
    """The simplest formula found for the effect given the nodes `zs`, or `NotIdentified`."""
    return next(CausalQuery(effect, effect.dag.named(zs)).formulas(precise_first=False))


class CausalQuery:
    """P(y | do(x), given), on the latent projection of the part of the graph that bears on it."""

    def __init__(self, effect: Effect, given: NameSet) -> None:
        self.effect, self.given, dag = effect, given, effect.dag
        named = effect.x | effect.y | given
        latent = set(dag.named(effect.hidden))
        for name in sorted(named & latent):
            raise InvalidInput(f"{name} is unobserved, so no formula in the data can mention it")
        parents = {node: list[str]() for node in dag.topological_order}
        for parent, child in dag.edges:
            parents[child].append(parent)
        if dag.selected:
            parents[SELECTION] = list(dag.selected)
            latent |= {name for name in dag.selected - named if not dag.children(name)}
        self.whole: Parents = parents
        """All of the graph, before projection."""
        relevant = ancestral(parents, [*effect.y, *given, SELECTION])
        self.latent = latent & relevant
        self.parents: Parents = projected(
            {node: own for node, own in parents.items() if node in relevant}, self.latent
        )
        self._is_small = len(self.parents) - len(self.latent) <= _MOST_TO_SHORTEN

    def formulas(self, precise_first: bool = True) -> Iterator[Estimand]:
        """Formulas for the effect, lazily: the familiar kinds that hold, then the general one.

        The first adjustment set is the one of least variance, or else a minimal one.
        """
        found = self._steps()
        return chain(self._familiar(precise_first), map(self._by_c_factors, [found]))

    def direct_formulas(self) -> Iterator[Estimand]:
        """The adjustments for a direct effect."""
        if self.effect.x.isdisjoint(self.effect.dag.parents(self.effect.y)):
            return iter([self.no_effect()])
        effect = self._adjusting_for_given(self.effect.x)
        if not (formulas := list(self._adjustments(effect, precise_first=True))):
            raise NotIdentified(effect.no_adjustment().reason)
        return iter(formulas)

    def no_effect(self) -> Estimand:
        """The formula that says that X changes nothing. The caller vouches for it."""
        return self._estimand((Probability(self.effect.y, self.given),), "no effect")

    def _steps(self) -> list[list[Step]]:
        """For each district that the answer needs, the steps that lead to its c-factor."""
        x, y, given = self.effect.x, self.effect.y, self.given
        whole = districts(self.parents, self.latent, self.parents.keys())
        unchanged = set() if SELECTION in self.parents else set(map(frozenset, whole))
        found = []
        for district in districts(self.parents, self.latent, requisite(self.parents, y, given, x)):
            if frozenset(district) in unchanged:
                found.append([Step(district, district)])
                continue
            found.append(reductions(self.parents, self.latent, district))
            if (kept := found[-1][-1].kept) != district:
                if among_selected := self._steps_among_selected():
                    return among_selected
                raise Hedge(self._marked_graph(), x, y, given, kept, district).error()
        return found

    def _marked_graph(self) -> DAG:
        """The graph, with the nodes that are unobserved for this query alone marked so."""
        dag = self.effect.dag
        hidden = self.effect.dag.named(self.effect.hidden)
        if hidden == dag.unobserved:
            return dag
        marks = {**dag.marks, "unobserved": hidden, "adjusted": dag.adjusted - hidden}
        return DAG(dag.edges, dag.nodes, positions=dag.positions, **marks)

    def _steps_among_selected(self) -> list[list[Step]] | None:
        """If the given nodes screen Y off from selection, ask about the selected cases instead."""
        x, y, given = self.effect.x, self.effect.y, self.given
        if SELECTION not in self.parents or not given:
            return None
        if SELECTION in requisite(self.parents, y, given | {SELECTION}, x):
            return None
        needed = ancestral(self.parents, [*y, *given, SELECTION], self.parents.keys() - x)
        selecting = ancestral(self.parents, [SELECTION], needed)
        parts = list(districts(self.parents, self.latent, needed))
        distorted = set[str]().union(*(part for part in parts if part & selecting))
        parts = [distorted, *(part for part in parts if not part & selecting)]
        found = [reductions(self.parents, self.latent, part) for part in parts]
        return found if [steps[-1].kept for steps in found] == parts else None

    def _by_c_factors(self, found: list[list[Step]]) -> Estimand:
        """The formula of ID, or of IDC if anything is given."""
        y, dag = self.effect.y, self.effect.dag
        independent = dag.d_separated if self._is_small and not dag.selected else None
        c_factors = CFactors(self.parents, self.latent, independent)
        needed = set[str]().union(*(steps[-1].kept for steps in found))
        terms = tuple(term for steps in found for term in c_factors.after(steps))
        terms = summed(terms, needed - self.latent - y - self.given - {SELECTION}, independent)
        terms = normalised(terms, y, independent) if self.given else terms
        return self._estimand(terms, "IDC algorithm" if self.given else "ID algorithm")

    def _familiar(self, precise_first: bool) -> Iterator[Estimand]:
        """No effect at all, or else the adjustments and the front door."""
        effect, dag, given = self.effect, self.effect.dag, self.given
        if dag.selected and (given or self.parents.keys() & effect.selected - self.latent):
            return  # The criteria of `adjustment` hold a selected node at one state.
        moved = ancestral(self.parents, effect.y | given, self.parents.keys() - effect.x)
        causes = effect.x & set[str]().union(*(self.parents[node] for node in moved))
        if not causes and not dag.selected:
            yield self.no_effect()
        if not causes or (given and not given.isdisjoint(dag.descendants(effect.x))):
            return
        effect = self._adjusting_for_given(causes)
        yield from self._adjustments(effect, precise_first)
        if not given and not dag.selected and (mediators := adjustment.front_door_set(effect)):
            yield self._by_front_door(effect.x, mediators)

    def _adjusting_for_given(self, causes: Set[str]) -> Effect:
        effect, dag = self.effect, self.effect.dag
        if causes == effect.x and not self.given:
            return effect
        dag = DAG(dag, adjusted=self.given) if self.given else dag
        xs = dag.numbered(sorted(causes))
        hidden = dag.named(effect.hidden)
        return Effect(dag, xs, effect.ys, hidden, effect.direct)

    def _adjustments(self, effect: Effect, precise_first: bool) -> Iterator[Estimand]:
        """Σ P(y | x, z) P(z) for several sets Z, with the given nodes held fixed."""
        for covariates in _adjustment_sets(effect, precise_first, self._is_small):
            zs = NameSet(covariates - self.given)
            terms: Product = (Probability(effect.y, self.given | effect.x | zs),)
            if zs:
                terms = (Sum(zs, (*terms, Probability(zs, self.given))),)
            yield self._estimand(terms, "adjustment", zs)

    def _by_front_door(self, x: NameSet, mediators: NameSet) -> Estimand:
        onward = Sum(x, (Probability(self.effect.y, x | mediators), Probability(x)))
        terms = (Sum(mediators, (Probability(mediators, x), onward)),)
        return self._estimand(terms, "front door", mediators)

    def _estimand(self, terms: Product, method: Method, using: Set[str] = frozenset()) -> Estimand:
        return Estimand(self.effect, self.given, terms, method, NameSet(using))


def _adjustment_sets(effect: Effect, precise_first: bool, is_small: bool) -> Iterator[NameSet]:
    """The optimal set if asked for, the smallest if that is quick to find, then minimal ones."""
    held = effect.dag.numbered(effect.adjusted)
    finders = [adjustment.optimal_set] * precise_first + [adjustment.minimum_set] * is_small
    minimal = islice(adjustment.all_sets(effect, held, minimal=True), _MOST_MINIMAL_SETS)
    seen = set[NameSet]()
    with suppress(NoSeparator):
        for found in chain((find(effect, held) for find in finders), minimal):
            if found not in seen:
                seen.add(found)
                yield found
