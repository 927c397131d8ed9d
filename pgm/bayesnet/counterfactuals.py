"""Counterfactuals: what a variable would have been, in the very case that was observed.

The answer is an ordinary query of the twin network, if the mechanisms determine it. A plain CPT may
not: it gives each row's distribution, but not which state the same case would have taken under
another row. Then there are only bounds. With one such CPT they are those of a linear program over
its response types, which are the functions from rows to states, and they are sharp. With several
they are Fréchet's, from the probabilities of the two worlds' events taken apart.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from pgm.bayesnet.forcing import forced_distribution
from pgm.bayesnet.network import BayesNet
from pgm.bayesnet.provenance import IMMATERIAL
from pgm.bayesnet.twin import Coupling, Twin
from pgm.core.cpt import CPT
from pgm.core.evidence import Given, observed_in
from pgm.core.factor import Factor, labelled_rows
from pgm.core.names import Names, as_mapping, as_ordered_names, listed
from pgm.core.variable import Variable
from pgm.graphs.districts import ancestral
from pgm.model import DiscreteModel
from pgm.runtime.arrays import Floats
from pgm.runtime.display import Displayed, text_table
from pgm.runtime.errors import Advice, InvalidInput, NotConverged, NotIdentified
from pgm.runtime.progress import Progress

_TRUST = Advice("take the learned tables as the truth", trust_tables=True)
_MOST_TYPES = 20_000
_ROUNDING = 1e-9


@dataclass(frozen=True, repr=False)
class CounterfactualBounds(Displayed):
    """For each state of a target, the least and the greatest probability that the CPTs allow."""

    lower: Factor
    upper: Factor
    sharp: bool
    """Whether some mechanisms reach each bound. If not, the bounds hold but may be too wide."""

    @property
    def summary(self) -> str:
        """Whether the bounds are sharp, in words."""
        return "The bounds are sharp." if self.sharp else "The bounds hold, but may not be sharp."

    def printed_rows(self) -> tuple[list[list[str]], int]:
        """The heading and rows of the printed table, and how many columns hold labels."""
        both = np.column_stack([self.lower.values, self.upper.values])
        return labelled_rows(self.lower.variables, ["lower", "upper"], both, None), 1

    def __repr__(self) -> str:
        return f"{text_table(*self.printed_rows())}\n{self.summary}"


class Counterfactual:
    """One query, checked, with its twin network."""

    def __init__(
        self, net: BayesNet, targets: Names, do: Mapping[str, Any], given: Given, trusted: bool
    ) -> None:
        variables, self._net = net.variables, net
        self._targets = [variables[name].name for name in as_ordered_names(targets, "the targets")]
        self._forced = {
            variables[name].name: forced_distribution(variables[name], value)
            for name, value in as_mapping(do, "do maps names to their states").items()
        }
        self._given = {variables[name].name: value for name, value in observed_in(given).items()}
        net.query(self._targets, self._given)  # Faults are reported in the user's own names.
        self._twin = twin = Twin(net, self._forced, self._targets, self._given)
        if net.provenance is not None and not trusted:
            self._require_learned_well()
        self._open = [each for each in twin.couplings if self._is_reached(each)]

    def distribution(self) -> Any:
        """The answer, as `query` gives it."""
        target = self._net.variables[self._targets[0]]
        has_bounds = len(self._targets) == 1 and isinstance(self._net, DiscreteModel)
        if self._open and not (has_bounds and self._bounds_meet()):
            owners = listed(dict.fromkeys(coupling.owner for coupling in self._open))
            raise NotIdentified(
                f"the probabilities of {owners} do not determine this counterfactual: they do not "
                "say which state the same case would have taken had the parents been different",
                *[Advice("bound it", "counterfactual_bounds", target=target.name)] * has_bounds,
                Advice(f"write {owners} as an exact function of the parents and a noise variable"),
            )
        return self._twin.net.query(self._targets, self._twin.given)

    def bounds(self) -> CounterfactualBounds:
        """The range of each state's probability."""
        if len(self._targets) != 1 or not isinstance(self._net, DiscreteModel):
            raise InvalidInput("bounds are for one target, in a network of discrete variables")
        target = self._net.variables[self._targets[0]]
        if not self._open:
            exact = self.distribution()
            return CounterfactualBounds(exact, exact, True)
        sharp = self._by_response_types(target) if len(self._open) == 1 else None
        lower, upper = np.clip(self._by_frechet() if sharp is None else sharp, 0, 1).round(12) + 0.0
        return CounterfactualBounds(Factor(target, lower), Factor(target, upper), sharp is not None)

    def _bounds_meet(self) -> bool:
        found = self.bounds()
        return bool((found.upper.values - found.lower.values).max() <= _ROUNDING)

    def _posterior(self, net: Any, variables: tuple[Variable, ...]) -> Floats:
        if not variables:
            return np.ones(())
        return np.asarray(net.query([v.name for v in variables], self._twin.given).values)

    def _is_reached(self, coupling: Coupling) -> bool:
        """Whether the evidence leaves possible a pair of rows whose draws are not tied."""
        parents = self._posterior(self._twin.net, coupling.variables[:-2])
        return bool(parents.reshape(coupling.is_open.shape)[coupling.is_open].any())

    def _require_learned_well(self) -> None:
        """The mechanisms must have been learned from whole families, and in the rows needed."""
        net, twin, provenance = self._net, self._twin, self._net.provenance
        assert provenance is not None
        if not twin.imagined:
            return
        if twin.changed.isdisjoint(self._given) and self._forced.keys().isdisjoint(self._given):
            net.do(self._forced).query(self._targets, self._given)  # It is a plain intervention.
            return
        parents = {own.child.name: own.names[:-1] for own in net.factors}
        needed = ancestral(parents, [*self._targets, *self._given])
        doubt = "the cases do not determine this counterfactual"
        if unseen := needed & provenance.through_latent:
            through = f"{listed(sorted(unseen))} through variables that they do not observe"
            raise NotIdentified(f"{doubt}: the network learned {through}", _TRUST)
        if net.graph.selected:
            raise NotIdentified(
                f"{doubt}: they were selected on {listed(net.graph.selected)}", _TRUST
            )
        for name in sorted(twin.imagined & provenance.tables.keys() - self._forced.keys()):
            supported = provenance.tables[name].supported
            if supported.all() or name in net.forced:
                continue
            discrete = tuple(v for v in net.cpt(name).parents if isinstance(v, Variable))
            share = (self._posterior(twin.net, discrete).ravel() * ~supported.ravel()).sum()
            if share > IMMATERIAL + math.sqrt(provenance.resolution) / 2:
                rows = f"{share:.0%} of it would rest on rows of {name} that no case shows"
                raise NotIdentified(f"{doubt}: {rows}", _TRUST)

    def _by_response_types(self, target: Variable) -> Floats | None:
        """The lower bounds and the upper ones. None if there are too many types."""
        (coupling,) = self._open
        children = coupling.variables[-2:]

        # With both copies drawn at random, the posterior weighs each pair of their states.
        rest = [own for own in self._twin.distributions if own.child not in children]
        uniform = [CPT(child, np.full(len(child), 1 / len(child))) for child in children]
        scope = tuple(dict.fromkeys([*coupling.variables, target]))
        weights = self._posterior(BayesNet([*rest, *uniform]), scope)
        if target in children:
            weights = weights[..., None] * np.eye(len(target))
        weights = weights.reshape(*coupling.independent.shape, len(target))
        weights = weights / np.einsum(
            "sabuvy,sau,sabuv->", weights, coupling.rows, coupling.independent
        )

        ends = np.zeros((2, len(target)))
        with Progress("Bounding", len(weights)) as progress:
            for own, rows in zip(weights, coupling.rows, strict=True):
                if (extremes := _extremes(own, rows)) is None:
                    return None
                ends += extremes
                progress.advance()
        return ends

    def _by_frechet(self) -> Floats:
        """Part the evidence into what comes before any open coupling, and the rest."""
        net = self._net
        owners = {coupling.owner for coupling in self._twin.couplings}
        later = net.graph.descendants(owners) | owners
        earlier = {name: value for name, value in self._given.items() if name not in later}
        twin = Twin(net, self._forced, self._targets, earlier)
        imagined = twin.net.query(self._targets, twin.given).values
        rest = math.exp(max(net.log_partition(self._given) - net.log_partition(earlier), -700))
        return np.array([(imagined - (1 - rest)) / rest, imagined / rest])


def _extremes(weights: Floats, rows: Floats) -> Floats | None:
    """The least and the greatest mean weight for each target, over types that give these rows.

    `weights` is shaped (actual row, imagined row, actual state, imagined state, target).
    """
    from scipy.optimize import linprog

    pairs = np.argwhere(weights.any(axis=(2, 3, 4)))
    used = np.unique(pairs)
    if not len(used):
        return np.zeros((2, weights.shape[-1]))
    choices = [np.flatnonzero(rows[row]) for row in used]
    if math.prod(map(len, choices)) > _MOST_TYPES:
        return None
    responses = dict(zip(used, np.array(list(product(*choices))).T, strict=True))
    values = sum(weights[a, b, responses[a], responses[b]] for a, b in pairs)
    cells = [(row, state) for row, own in zip(used, choices, strict=True) for state in own]
    shows = [responses[row] == state for row, state in cells]

    def least(costs: Floats) -> float:
        scale = np.abs(costs).max() or 1.0
        found = linprog(costs / scale, A_eq=shows, b_eq=[rows[cell] for cell in cells])
        if not found.success:
            raise NotConverged(f"the linear program for the bounds failed: {found.message}")
        return float(found.fun * scale)

    return np.array([[least(costs), -least(-costs)] for costs in np.transpose(values)]).T
