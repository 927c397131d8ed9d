"""Other routes to the posterior, which show what likelihood weighting has missed.

Forward draws never meet a cause that is rare enough, however well it explains the evidence, and
their weights then look even. Exact draws, Markov chains and belief propagation all work back from
the evidence, so they do meet it. They serve only to refuse, never to give a figure.
"""

from __future__ import annotations

from functools import cached_property

import numpy as np

from pgm.core.evidence import Domain, Evidence
from pgm.inference.belief_propagation.messages import propagate
from pgm.inference.factor_graph import FactorGraph
from pgm.inference.sampling.chains import MOST_R_HAT, Chains, run_chains
from pgm.inference.sampling.collapse import conditioned, for_chains, for_exact_draws, forward_order
from pgm.inference.sampling.estimates import Summary
from pgm.inference.sampling.gibbs import TableTransition
from pgm.runtime.arrays import Flags, Floats

_CHAINS, _SWEEPS = 16, 500
_ERRORS_APART = 5.0  # Every state of every variable is compared, so three would be too few.
_LEAST_FAVOUR = 0.02  # less than the share of one chain
_MOST_BELIEF_ERROR = 0.25  # Loops may put a belief off by this much, or double a smaller one.
_ITERATIONS, _DAMPING, _SETTLED = 50, 0.3, 1e-3


class CrossChecks:
    """Each is worked out when it is first needed."""

    def __init__(self, graph: FactorGraph, domain: Domain, evidence: Evidence, seed: int) -> None:
        """Raises `ImpossibleEvidence` if the parts that are cheap to eliminate prove it."""
        self._graph, self._domain, self._evidence, self._seed = graph, domain, evidence, seed
        exact = for_exact_draws(graph, evidence, cheaply=True)
        self.log_evidence = None if len(exact.variables) else exact.log_scale
        """The exact log of the evidence's probability, if every part is cheap."""
        self._wide = exact.variables

    def shortfalls(self, found: Summary, unmet: Flags) -> Floats:
        """For each state, how much of its probability the draws are seen to have missed.

        Chains that have not converged prove nothing by themselves. So belief propagation is asked
        about the states that they favour, and about the `unmet` ones, which hardly any draw had.
        """
        probabilities, errors = self._chains._summary
        gaps = probabilities - found.probabilities
        clear = gaps > _ERRORS_APART * np.hypot(errors, found.errors)
        exact, wide = self._exact_and_wide()
        converged = self._chains._r_hats.max() <= MOST_R_HAT
        moving = wide & converged & (probabilities < 1)  # All may be stuck together.
        shortfalls = np.where(clear & (exact | moving), gaps, 0.0)
        suspect = wide & (unmet | clear | (gaps > _LEAST_FAVOUR))
        if suspect.any():
            margin = np.minimum(found.probabilities, _MOST_BELIEF_ERROR)
            margin += _ERRORS_APART * found.errors
            confirmed = suspect & (self._beliefs > found.probabilities + margin)
            shortfalls = np.maximum(shortfalls, confirmed * (self._beliefs - found.probabilities))
        return shortfalls

    def _exact_and_wide(self) -> tuple[Flags, Flags]:
        """For each state: is its part drawn exactly, or by chains? A barren variable is neither."""
        sizes = self._domain.sizes
        _, informed = forward_order(self._graph, self._evidence)
        wide = np.isin(np.arange(len(sizes)), self._wide)
        return np.repeat(informed[: len(sizes)] & ~wide, sizes), np.repeat(wide, sizes)

    @cached_property
    def _chains(self) -> Chains:
        transition = TableTransition(for_chains(self._graph, self._evidence))
        domain, evidence = self._domain, self._evidence
        return run_chains(transition, domain, evidence, _SWEEPS, _CHAINS, None, 0, self._seed)

    @cached_property
    def _beliefs(self) -> Floats:
        target = conditioned(self._graph, self._evidence)
        beliefs = propagate(target, self._domain, _DAMPING, _ITERATIONS, _SETTLED)
        return np.concatenate([row.values for row in beliefs.marginals(check=False).values()])
