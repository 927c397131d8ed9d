"""Metropolis–Hastings with the user's own proposal, which sees labels and runs in Python."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from numbers import Real
from types import MappingProxyType

import numpy as np

from pgm.core.evidence import UNOBSERVED, Domain, Evidence
from pgm.core.variable import State
from pgm.data.cases import code_type
from pgm.inference.sampling.collapse import conditioned
from pgm.inference.sampling.starts import Starts
from pgm.inference.solver import Solver
from pgm.runtime.arrays import Array, Ints
from pgm.runtime.errors import InvalidInput
from pgm.runtime.rng import Keys

Changes = Mapping[str, State]
Proposal = Callable[[Mapping[str, State], np.random.Generator], Changes | tuple[Changes, float]]
"""From a state and a generator: the changes, alone or with log q(old | new) − log q(new | old)."""


class ProposalTransition:
    """A `Transition` whose sweep is one proposal. A block is one chain, and its state a vector."""

    block_size = 1
    work = 5e4

    def __init__(
        self, proposal: Proposal, solver: Solver, domain: Domain, evidence: Evidence
    ) -> None:
        if not callable(proposal):
            raise InvalidInput(f"proposal must be a function of (state, rng), not {proposal!r}")
        self._proposal, self._solver = proposal, solver
        self._domain, self._evidence = domain, evidence
        target = conditioned(solver.graph, evidence)
        self._starts = Starts(target, target.explored)
        self._numbering = target.numbering

    def start(self, keys: Keys, first: int) -> Ints:
        """See `Transition`."""
        starts, states = self._numbering
        return states.take(starts[:-1] + self._starts.draw(keys, first)[: len(starts) - 1, 0])

    def sweep(self, state: Ints, keys: Keys, count: int, kept: Ints) -> tuple[Ints, Array, Array]:
        """See `Transition`."""
        domain = self._domain
        rng = np.random.default_rng(keys)
        counts = np.zeros(domain.state_starts[-1], np.int32)
        draws = np.empty((len(state), len(kept)), code_type(domain.sizes.tolist()))
        columns = {number: column for column, number in enumerate(kept.tolist())}
        labels = domain.assignment(state)
        weight = self._log_weight(state)
        for number in range(count):
            changes, log_ratio = _understood(self._proposal(MappingProxyType(labels), rng))
            changed = domain.evidence(changes).states
            offer = np.where(changed == UNOBSERVED, state, changed)
            offered = self._log_weight(offer)
            if offered - weight + log_ratio > -rng.standard_exponential():
                state = offer
                weight = offered
                labels = labels | domain.assignment(changed)
            counts[domain.state_starts[:-1] + state] += 1
            if number in columns:
                draws[:, columns[number]] = state
        return state, counts[:, None], draws[..., None]

    def _log_weight(self, state: Ints) -> float:
        """The solver sums out any auxiliary variables."""
        observed = self._evidence.states
        if ((observed != state) & (observed != UNOBSERVED)).any():
            return -math.inf
        weight = self._solver.log_weight(self._evidence._replace(states=state))
        return -math.inf if weight is None else weight


def _understood(result: object) -> tuple[Changes, float]:
    match result:
        case Mapping():
            return result, 0.0
        case (Mapping() as changes, Real() as log_ratio) if not math.isnan(log_ratio):
            return changes, float(log_ratio)
    raise InvalidInput(
        "a proposal returns the changes, as in {'Rain': 'yes'}, or a pair of those and "
        f"log q(old | new) − log q(new | old); got {result!r}"
    )
