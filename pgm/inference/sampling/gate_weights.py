"""The probability of a noisy gate's observed level given its parents, with no table of them all.

Engines see a gate as a chain of auxiliary variables. Drawing those would add noise to every weight,
so they are summed out: the child is at most a level exactly when the leak and every parent's effect
are, and so P(child ≤ level) is a product with a term for each.
"""

from __future__ import annotations

import numpy as np

from pgm.core.evidence import Domain
from pgm.core.noisy_max import NoisyMax
from pgm.data.cases import Codes
from pgm.runtime.arrays import Floats, log_of


def gate_log_weights(gate: NoisyMax, state: int, domain: Domain, codes: Codes) -> Floats:
    """log P(child in `state` | parents) for each draw of `codes`, shaped (variable, row)."""
    ranked = [gate.child.index(level) for level in gate.levels]
    lower = ranked[: ranked.index(state)]
    totals = np.repeat(_terms(gate.leak[None], state, lower), codes.shape[1], axis=0)
    for parent, effect in zip(gate.parents, gate.effects, strict=True):
        totals += _terms(effect, state, lower).take(codes[domain.numbers[parent.name]], axis=0)
    at_most, below = totals.T
    return np.asarray(at_most + log_of(-np.expm1(below)))


def _terms(rows: Floats, state: int, lower: list[int]) -> Floats:
    """For each row, log P(at most the level) and log P(below it | at most it).

    The second comes from the odds of the level itself, so that a tiny one does not cancel.
    """
    at = rows[:, state]
    below = rows[:, lower].sum(axis=1)
    with np.errstate(over="ignore"):
        odds = np.divide(at, below, out=np.full(len(rows), np.inf), where=below > 0)
    return np.column_stack([log_of(at + below), -np.log1p(odds)])
