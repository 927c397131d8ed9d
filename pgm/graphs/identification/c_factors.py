"""The c-factor of a district, as an expression in the observed distribution (Tian and Pearl, 2002).

Two facts carry each step. If A holds all of its own ancestors in T, then Q[A] is Q[T] summed over
the rest of T. And in a topological order of A, the c-factor of a district is the product of its
own nodes' conditionals, each given the nodes before it.
"""

from __future__ import annotations

from collections.abc import Sequence, Set
from itertools import groupby

from pgm.graphs.districts import SELECTION, Parents, Step, ancestral, joined
from pgm.graphs.identification.expressions import (
    Independent,
    Probability,
    Product,
    normalised,
    summed,
)


class CFactors:
    """The c-factors of one projected graph, whose nodes are listed in a topological order."""

    def __init__(
        self, parents: Parents, latent: Set[str], independent: Independent | None = None
    ) -> None:
        self._parents, self._latent, self._independent = parents, latent, independent
        self._unseen = latent | {SELECTION}
        self._rank = {node: rank for rank, node in enumerate(parents)}

    def of_graph(self, district: Set[str]) -> Product:
        """Q of a whole district of the graph, or of a part of it that holds its own ancestors.

        Of all the nodes before it, a node depends only on its district among them, and on that
        district's parents.
        """
        selecting, rest = self._in_order(district)
        terms = [Probability(first)] if (first := frozenset(selecting - self._unseen)) else []
        earlier = {node for node in district if node in self._latent} | selecting
        for node in rest:
            earlier.add(node)
            members = joined(self._parents, [node], earlier, by=self._latent)
            blanket = members.union(*(self._parents[member] for member in members)) - {node}
            given = frozenset(name for name in blanket if name not in self._unseen)
            terms.append(Probability(frozenset([node]), given))
        return tuple(terms)

    def after(self, steps: Sequence[Step]) -> Product:
        """Q of the nodes that the last of these steps keeps."""
        known = steps[0].kept
        q = self.of_graph(steps[0].kept)
        for ancestors, kept in steps[1:]:
            q = summed(q, known - ancestors - self._unseen, self._independent)
            q = q if ancestors - kept <= self._latent else self._divided(q, ancestors, kept)
            known = kept
        return q

    def _divided(self, q: Product, nodes: Set[str], kept: Set[str]) -> Product:
        """From Q of the nodes, that of the kept districts. Neighbours share one conditional."""
        terms: Product = ()
        for is_kept, members in groupby(reversed(self._in_order(nodes)[1]), kept.__contains__):
            run = set(members)
            if is_kept:
                terms += normalised(q, run, self._independent)
            q = summed(q, run, self._independent)
        return terms + q if SELECTION in kept else terms

    def _in_order(self, nodes: Set[str]) -> tuple[set[str], list[str]]:
        """The ancestors of selection, which come first and as one, then the observed others."""
        selecting = ancestral(self._parents, [SELECTION], nodes)
        rest = (node for node in nodes if node not in selecting and node not in self._latent)
        return selecting, sorted(rest, key=self._rank.__getitem__)
