"""`bound_effect`: the least and the greatest effect that the graph and the cases allow.

The distribution is a product of one c-factor for each district, and an intervention changes only
that of the cause's own. So the effect is linear in that district's response types, and its extremes
are those of a linear program.

The program gives the district one hidden cause. The bounds are sharp if the graph does too, and no
other node could tell more about it. Otherwise the program allows more models than the graph does,
so the bounds still hold.
"""

from __future__ import annotations

from collections.abc import Set
from dataclasses import replace
from graphlib import TopologicalSorter
from itertools import islice
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from pgm.causal.evaluation import ROUNDING, Evaluator, Fill
from pgm.causal.plug_in import PlugIn
from pgm.causal.response_types import MOST_UNKNOWNS, ResponseProgram, count_unknowns
from pgm.causal.results import EffectBounds
from pgm.causal.sources import Counted, not_discrete
from pgm.causal.study import Study, weights_of
from pgm.causal.tables import ONE, Stack, require_cells, sum_product
from pgm.core.names import Names, NameSet, listed
from pgm.graphs.districts import Parents, ancestral, districts, joined, projected
from pgm.graphs.identification.algorithm import CausalQuery
from pgm.graphs.identification.c_factors import CFactors
from pgm.graphs.identification.expressions import Product
from pgm.runtime.arrays import Floats
from pgm.runtime.errors import Advice, InvalidInput, NotIdentified
from pgm.runtime.progress import Progress

if TYPE_CHECKING:
    from pgm.core.evidence import Given
    from pgm.data.cases import Rows
    from pgm.data.discretize import Binning
    from pgm.data.encoding import States, Weights
    from pgm.graphs.base import Edges

_MOST_FORMULAS = 4
_NO_MISFIT, _MOST_MISFIT = 1e-3, 4.0  # Standard errors.


def bound_effect(
    rows: Rows,
    graph: Edges,
    x: Names | None = None,
    y: Names | None = None,
    given: Given = None,
    *,
    treated: Any = None,
    control: Any = None,
    state: Any = None,
    states: States = None,
    bins: Binning | None = None,
    weights: Weights = None,
    missing: Literal["error", "drop"] = "error",
) -> EffectBounds:
    """The range of effects of X on Y that fit the graph and the cases. The variables are discrete.

    The arguments are those of `estimate_effect`. The cases' frequencies are taken as exact, so the
    bounds show what no number of cases could settle. They meet if the effect is identified.

    >>> trial = {
    ...     "Offered": [0, 0, 1, 1, 1, 1],
    ...     "Took": [0, 0, 0, 0, 1, 1],
    ...     "Lived": [0, 1, 0, 1, 0, 1],
    ...     "Children": [74, 11514, 34, 2385, 12, 9663],
    ... }
    >>> graph = "Offered -> Took -> Lived; Took <-> Lived"
    >>> pgm.bound_effect(trial, graph, "Took", "Lived", weights="Children")
    -0.1946 ≤ P(Lived=1 | do(Took=1)) − P(Lived=1 | do(Took=0)) ≤ 0.005394
    Sharp bounds for the frequencies among 23,682 cases
    """
    reading: dict[str, Any] = {"states": states, "bins": bins, "weights": weights}
    study = Study(rows, graph, x, y, given, (treated, control, state), missing=missing, **reading)
    for name in study.own.values:
        raise not_discrete(name, Advice("cut it into bins", bins={name: 2}))
    query = CausalQuery(study.effect, NameSet(study.given))
    try:
        formulas = query.formulas(precise_first=False)
    except NotIdentified as error:
        affected = study.effect.dag.descendants(study.x) & study.given.keys()
        if study.effect.dag.selected or affected:
            why = "selection" if study.effect.dag.selected else f"a given effect of {study.x}"
            error.reason, error.advice = f"{error.reason}. There are no bounds under {why}", ()
            raise
        return _by_response_types(study, query.whole)
    found = []
    for estimand in islice(formulas, _MOST_FORMULAS):
        cases = study.cases(estimand.variables)
        plug_in = PlugIn(study, estimand, cases)
        lower, upper = (
            (0.0, 0.0) if estimand.method == "no effect" else map(float, plug_in.bounds())
        )
        is_point = upper - lower <= ROUNDING
        found.append(EffectBounds(lower, upper, study.contrast, is_point, cases.total_weight))
        if is_point:
            break
    return min(found, key=lambda bounds: bounds.upper - bounds.lower)


def _by_response_types(study: Study, parents: Parents) -> EffectBounds:
    """While the program is too large, take one more node of the district as unobserved."""
    natural = _natural_bounds(study)
    latent = set(study.effect.dag.named(study.effect.hidden))
    exact = True
    while True:
        bounding = _Bounding(study, parents, latent)
        if found := bounding.bounds():
            return replace(found, sharp=found.sharp and exact)
        spare = [node for node in bounding.members if node not in study.own.names]
        if not spare:
            return natural
        latent, exact = latent | {spare[0]}, False


def _natural_bounds(study: Study) -> EffectBounds:
    """Manski's: a case shows its outcome for the cause that it had, and nothing of any other."""
    cases = study.cases([])
    part = study.among_given(cases)
    scores = study.scores
    assert scores is not None
    shares = weights_of(part) / part.total_weight
    outcomes = study.outcomes(part)

    def mean(cause: int, unseen: float) -> float:
        return float(shares @ np.where(part.codes[0] == cause, outcomes, unseen))

    lower = mean(study.treated, scores.min()) - mean(study.control, scores.max())
    upper = mean(study.treated, scores.max()) - mean(study.control, scores.min())
    return EffectBounds(lower, upper, study.contrast, False, cases.total_weight)


class _Bounding:
    """The cause's district, and the cases' tables for it and for the rest of the graph."""

    def __init__(self, study: Study, whole: Parents, latent: Set[str]) -> None:
        self._study, self._latent = study, latent
        self._parents = projected(whole, latent)
        self._sharp = True
        self._reverse_proxies()
        parents = self._parents
        relevant = ancestral(parents, [study.y, *study.given])
        self._district = district = joined(parents, [study.x], relevant, by=latent)
        members = district - latent
        self._sharp &= any(all(u in parents[node] for node in members) for u in district & latent)
        self._sharp &= joined(parents, [study.x], parents.keys(), by=latent) - latent == members

        order = TopologicalSorter({node: sorted(parents[node]) for node in sorted(relevant)})
        self._parents = {node: parents[node] for node in order.static_order()}
        self.members = [node for node in self._parents if node in members]
        """The observed nodes of the district, in topological order."""
        self._source = Counted.of(study.cases(sorted(relevant - latent)))
        self._sizes = {name: len(variable) for name, variable in self._source.variables.items()}
        self._evaluator, c_factors = Evaluator(self._source), CFactors(self._parents, latent)
        others = (part for part in districts(self._parents, latent, relevant) if part != district)
        self._own = c_factors.of_graph(district)
        self._others = tuple(term for part in others for term in c_factors.of_graph(part))

    def bounds(self) -> EffectBounds | None:
        """One program for each joint state of the shared parents. None if that is too large."""
        if not (planned := self._program()):
            return None
        study, (shared, program) = self._study, planned
        assert study.scores is not None
        names = (*shared, *program.names)
        scores = study.scores - study.scores.min()
        shape = [self._sizes[name] for name in names]
        top = scores.max()
        require_cells(5 * int(np.prod(shape, dtype=float)))

        def by_stratum(stack: Stack) -> Floats:
            table = np.broadcast_to(stack.over(names)[0], shape)
            return table.reshape(-1, *shape[len(shared) :])

        mass = by_stratum(self._summed(self._others, names, Fill.LEAST))
        self._sharp &= self._evaluator.is_defined
        total = self._summed(self._own + self._others, (), Fill.UNIFORM).values[0]
        mass = mass / total
        score = by_stratum(self._summed(self._others, names, Fill.LEAST, scores)) / total
        least = by_stratum(self._evaluator.product(self._own, Fill.LEAST))
        counts = self._source.joint([name for name in names if name not in self._district])
        errors = 0.5 / np.sqrt(np.maximum(by_stratum(counts), 1))

        # What the other districts leave open counts for the worst score, or for the best.
        lower = -top
        upper = top
        strata = np.flatnonzero(mass.reshape(len(mass), -1).any(axis=1))
        with Progress("Bounding", len(strata)) as progress:
            for s in strata:
                misfit = self._misfit(program, least[s], errors[s])
                self._sharp &= misfit < _NO_MISFIT
                allowed, per_type = least[s] - misfit * errors[s], program.per_type
                effects = per_type(score[s], study.treated) - per_type(score[s], study.control)
                lower += program.minimum(effects + top * per_type(mass[s], study.control), allowed)
                upper -= program.minimum(top * per_type(mass[s], study.treated) - effects, allowed)
                progress.advance()
        lower, upper = (round(float(bound), 12) + 0.0 for bound in (lower, upper))
        return EffectBounds(lower, upper, study.contrast, self._sharp, self._source.cases)

    def _reverse_proxies(self) -> None:
        """Turn a node that only shares a hidden cause with others into their parent.

        Given the node, that cause has another distribution, and nothing else changes. An instrument
        that is measured by proxy then counts like any other.
        """
        parents, latent, study = self._parents, self._latent, self._study
        needed = ancestral(parents, [study.y])
        affected = study.effect.dag.descendants(study.x)
        for node in [name for name in parents if name not in {*latent, *affected, study.x}]:
            groups = {u: {v for v in parents if u in parents[v]} for u in parents[node] & latent}
            siblings = max(groups.values(), key=len, default=set())
            causes = parents[node] - latent
            is_one_group = len(siblings) > 1 and all(group <= siblings for group in groups.values())
            if (
                is_one_group
                and not (causes and node in needed)
                and siblings.isdisjoint(ancestral(parents, causes))
            ):
                parents[node] = causes
                for sibling in siblings - {node}:
                    self._sharp &= causes <= parents[sibling]
                    parents[sibling] |= causes | {node}

    def _program(self) -> tuple[list[str], ResponseProgram] | None:
        """While the program is too large, take one more outside parent as shared by all."""
        members = self.members
        own = {node: self._parents[node] - self._latent for node in members}
        shared = sorted(set.intersection(*own.values()))
        outside = {p for node in members if node != self._study.x for p in own[node]}
        spare = sorted(outside.difference(shared, members), key=lambda p: (self._sizes[p], p))
        while True:
            parents = {node: sorted(own[node].difference(shared)) for node in members}
            if count_unknowns(parents, self._study.x, self._sizes) <= MOST_UNKNOWNS:
                return shared, ResponseProgram(parents, self._study.x, self._sizes)
            if not spare:
                return None
            shared.append(spare.pop())
            self._sharp = False

    def _summed(
        self, terms: Product, kept: tuple[str, ...], fill: Fill, scores: Floats | None = None
    ) -> Stack:
        """The product of the terms at the given states, weighed by the outcome's scores if any."""
        stacks = [self._evaluator.product((term,), fill) for term in terms]
        for name, state in self._study.given.items():
            stacks.append(Stack((name,), np.eye(1, self._sizes[name], state)))
        if scores is not None:
            stacks.append(Stack((self._study.y,), scores[None]))
        names = {name for stack in stacks for name in stack.names}
        return sum_product(stacks, names.difference(kept), self._sizes, ONE)

    def _misfit(self, program: ResponseProgram, least: Floats, errors: Floats) -> float:
        """Frequencies may break the graph's constraints by chance, but not by much."""
        misfit = program.misfit(least, errors)
        if misfit > _MOST_MISFIT:
            outside = [name for name in program.names if name not in self._district]
            raise InvalidInput(
                f"the cases contradict the graph: no hidden cause can make "
                f"{listed(self.members)} depend on {listed(outside)} as "
                "they do",
                Advice("look for an edge that the graph leaves out"),
            )
        return misfit + ROUNDING * bool(misfit)
