"""Likelihood weighting: draw forward with the evidence held, and weigh by its probability.

It works when the evidence is not too surprising. When it is, a few draws hold all the weight, or,
worse, none has met the rare cause that explains the evidence and the weights look even. The
effective sample size shows the first, and `cross_checks` the second.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from pgm.core.evidence import UNOBSERVED, Domain, Evidence
from pgm.core.names import counted
from pgm.core.noisy_max import NoisyMax
from pgm.core.structured import AnyFactor
from pgm.data.cases import Cases, Codes, code_type
from pgm.inference.factor_graph import FactorGraph
from pgm.inference.log_tables import joined, picked, tables_from
from pgm.inference.sampling.ais import Estimate, effective_size, log_mean_weight
from pgm.inference.sampling.ancestral import draw_rows
from pgm.inference.sampling.collapse import Numbering, forward_order
from pgm.inference.sampling.conditionals import one_each
from pgm.inference.sampling.cross_checks import CrossChecks
from pgm.inference.sampling.estimates import UNCHECKED, Sampled, Summary, named_by_size
from pgm.inference.sampling.gate_weights import gate_log_weights
from pgm.runtime.arrays import NONE, Floats, frozen, log_of
from pgm.runtime.errors import Advice, NotConverged
from pgm.runtime.memory import require_memory
from pgm.runtime.parallel import spans

if TYPE_CHECKING:
    import pandas as pd

_FEWEST_EFFECTIVE = 100
_FEWEST_MEETINGS = 10  # A state that fewer draws had is as good as unmet.
_SMALLEST_SHORTFALL = 0.01  # that counts against the estimate of the evidence
_BYTES_A_DRAW = 40  # its weight, and the copies that sums over the weights make
_ROWS_IN_A_BLOCK = 2**14
_INSTEAD = (
    Advice("draw exactly, however rare the evidence,", "sample", count=...),
    Advice("run chains", "gibbs", sweeps=...),
)


class WeightedDraws(Sampled):
    """The result of `likelihood_weighting`."""

    weights: Floats
    """Each draw's share of the total weight."""
    effective_size: float
    """The effective sample size: how many equally weighted draws would be as precise."""
    _codes: Codes
    _estimate: Estimate[float]
    _checks: CrossChecks

    def __init__(
        self,
        domain: Domain,
        evidence: Evidence,
        codes: Codes,
        log_weights: Floats,
        checks: CrossChecks,
    ) -> None:
        if not (effective := effective_size(log_weights)):
            rarity = "impossible or very rare" if checks.log_evidence is None else "very rare"
            raise NotConverged(
                f"every one of {counted(len(log_weights), 'draw')} has weight zero, so the "
                f"evidence is {rarity}",
                *_INSTEAD,
            )
        weights = np.exp(log_weights - log_weights.max())
        self._set(weights=frozen(weights / weights.sum()), effective_size=effective)
        self._set(_domain=domain, _evidence=evidence, _codes=codes)
        self._set(_estimate=log_mean_weight(log_weights), _checks=checks)

    def estimate_log_evidence(self, *, check: bool = True) -> Estimate[float]:
        """The log of the evidence's probability, with its error.

        Raises:
            NotConverged: If the weights have collapsed or missed a cause, unless `check` is False.
        """
        if check and (failure := self._failure(max(4 * self._estimate.error, _SMALLEST_SHORTFALL))):
            raise NotConverged(failure.reason, *failure.advice, UNCHECKED)
        return self._estimate

    def to_frame(self) -> pd.DataFrame:
        """The draws as labels, in the order of `weights`. They are biased without those."""
        return Cases(self._domain.variables, self._codes.copy()).to_frame()

    def __repr__(self) -> str:
        return f"<WeightedDraws: {len(self.weights):,}, effective size {self.effective_size:,.0f}>"

    @cached_property
    def _summary(self) -> Summary:
        """The variance of Σ wᵢ fᵢ, with Σ wᵢ = 1, is about Σ wᵢ² (fᵢ − mean)²."""
        squares = self.weights**2
        means = self._summed(self.weights)
        seen = self._summed(squares)
        means /= np.repeat(self._by_variable(np.add, means), self._domain.sizes)
        variances = seen * (1 - means) ** 2 + np.maximum(squares.sum() - seen, 0) * means**2
        return Summary(means, np.sqrt(variances))

    def _summed(self, weights: Floats | None) -> Floats:
        pairs = zip(self._codes, self._domain.sizes.tolist(), strict=True)
        return np.concatenate([np.bincount(codes, weights, size) for codes, size in pairs])

    @property
    def _most_effective(self) -> float:
        return self.effective_size

    def _failure(self, tolerance: float) -> NotConverged | None:
        if self.effective_size < _FEWEST_EFFECTIVE:
            errors = self._by_variable(np.maximum, self._errors)
            return NotConverged(
                f"the weights collapsed: {counted(len(self.weights), 'draw')} with an effective "
                f"sample size of {self.effective_size:.1f}, too few to estimate "
                f"{named_by_size(self._domain, errors, errors > 0) or 'anything'}",
                *_INSTEAD,
                self._call_for_more(100 * _FEWEST_EFFECTIVE / self.effective_size),
            )
        if (exact := self._checks.log_evidence) is not None:
            missed = -math.expm1(self._estimate.value - exact)
            noise = 4 * self._estimate.error
            if missed > max(tolerance, noise):
                seen = f"states that hold {missed:.0%} of the evidence's probability"
                return NotConverged(f"the draws missed {seen}", *_INSTEAD)
            if missed + noise <= tolerance:
                return None
        shortfalls = self._shortfalls
        if shortfalls.max() <= tolerance:
            return None
        names = named_by_size(self._domain, shortfalls, shortfalls > tolerance)
        seen = f"states of {names} with a probability of up to {shortfalls.max():.2g}"
        return NotConverged(f"the draws missed {seen}, given the evidence", *_INSTEAD)

    @cached_property
    def _shortfalls(self) -> Floats:
        """For each variable, the most probability that one of its states is seen to lack."""
        unmet = (self._summed(None) < _FEWEST_MEETINGS) & (self._errors > 0)
        found = Summary(self._summary.probabilities, self._errors)
        return self._by_variable(np.maximum, self._checks.shortfalls(found, unmet))

    def _call_for_more(self, times: float) -> Advice:
        count = math.ceil(times * len(self.weights))
        return Advice("make more draws", "likelihood_weighting", count=count)


def weigh_draws(
    graph: FactorGraph,
    factors: Sequence[AnyFactor],
    domain: Domain,
    evidence: Evidence,
    count: int,
    seed: int,
) -> WeightedDraws:
    """Make `count` weighted draws from a directed model, whose CPTs are `factors`."""
    row = len(domain.variables) * np.dtype(code_type(domain.sizes.tolist())).itemsize
    require_memory(
        count * (row + _BYTES_A_DRAW),
        f"making {count:,} weighted draws",
        Advice("make fewer", count=...),
    )
    checks = CrossChecks(graph, domain, evidence, seed)
    tables = graph.log_tables
    held = graph.padded(evidence).states
    order, _ = forward_order(graph, evidence)
    free = order[held[order] == UNOBSERVED]
    gates = {domain.numbers[f.child.name]: f for f in factors if isinstance(f, NoisyMax)}
    gates = {child: gate for child, gate in gates.items() if held[child] != UNOBSERVED}
    by_table = held != UNOBSERVED
    by_table[list(gates)] = False
    findings = picked(tables, by_table[np.argsort(graph.cpt_of)])
    if len(evidence.weights):
        by_variable = np.split(log_of(evidence.weights), domain.state_starts[1:-1])
        soft = [number for number, row in enumerate(by_variable) if row.any()]
        likelihoods = tables_from(tables.sizes, [[v] for v in soft], [by_variable[v] for v in soft])
        findings = joined(findings, likelihoods)
    starts = domain.state_starts
    same = Numbering(starts, np.arange(starts[-1]) - np.repeat(starts[:-1], domain.sizes))
    forward = one_each(tables, free, graph.cpt_of[free])
    weighed_by = one_each(findings, NONE, NONE)
    codes, logs = draw_rows(forward, same, count, seed, np.maximum(held, 0), weighed_by)
    for child, gate in gates.items():
        for rows in spans(count, _ROWS_IN_A_BLOCK):
            logs[rows] += gate_log_weights(gate, int(held[child]), domain, codes[:, rows])
    return WeightedDraws(domain, evidence, codes, logs, checks)
