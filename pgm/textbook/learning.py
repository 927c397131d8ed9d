"""Learning CPTs by expectation–maximisation, or EM (Koller and Friedman, algorithm 19.2).

With complete cases, the most likely CPT is a table of counts, normalised. When values are missing,
the E step shares each case among its completions, by their posterior under the present CPTs, and
the M step normalises those expected counts. No step lowers the likelihood. The fast form is
`BayesNet.fit`.
"""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from pgm.core.cpt import CPT
from pgm.core.factor import Factor
from pgm.core.variable import State
from pgm.runtime.checks import as_count, require_kind
from pgm.runtime.errors import ImpossibleEvidence, InvalidInput
from pgm.textbook.factors import JointState, checked, product, reduced, variables_of


class EMStep(NamedTuple):
    """One iteration."""

    log_likelihood: float
    """The mean over the cases, under the CPTs that the step began with."""
    counts: list[Factor]
    """The expected counts of each family."""
    cpts: list[CPT]


class EM(NamedTuple):
    """What `expectation_maximization` found, and how."""

    cpts: list[CPT]
    steps: list[EMStep]


def expectation_maximization(
    cpts: Sequence[CPT], cases: Sequence[Mapping[str, State]], iterations: int
) -> EM:
    """Improve these CPTs so many times. A case leaves out the names whose values are missing.

    >>> coin = pgm.CPT(pgm.Variable("Coin", ["heads", "tails"]), [0.5, 0.5])
    >>> cases = [{"Coin": "heads"}, {"Coin": "heads"}, {"Coin": "heads"}, {}]
    >>> pgm.textbook.expectation_maximization([coin], cases, 1).steps[0].counts[0]
    Coin   value
    heads    3.5
    tails    0.5
    """
    variables_of(cpts)
    require_kind(cases, Sequence, 'a list of cases, such as [{"Rain": "yes"}, {}]')
    if not cases or not all(isinstance(cpt, CPT) for cpt in cpts):
        raise InvalidInput("EM needs CPTs, such as a BayesNet's .factors, and at least one case")
    repeats = Counter(frozenset(checked(case, cpts).items()) for case in cases)
    steps = []
    for _ in range(as_count(iterations, "iterations")):
        log_likelihood = 0.0
        counts = [np.zeros(cpt.values.shape) for cpt in cpts]
        for case, times in repeats.items():
            posterior, probability = _completions(cpts, dict(case))
            log_likelihood += times * math.log(probability) / len(cases)
            for cpt, count in zip(cpts, counts, strict=True):
                count += times * posterior.marginal(cpt.names).values
        tables = [Factor(cpt.variables, count) for cpt, count in zip(cpts, counts, strict=True)]
        cpts = [_normalised(table, cpt) for table, cpt in zip(tables, cpts, strict=True)]
        steps.append(EMStep(log_likelihood, tables, cpts))
    return EM(list(cpts), steps)


def _completions(cpts: Sequence[CPT], case: JointState) -> tuple[Factor, float]:
    """The posterior over all the variables, and the probability of the case."""
    variables = variables_of(cpts)
    weights = product(reduced(cpts, case))
    if not (probability := float(weights.values.sum())):
        raise ImpossibleEvidence(f"the case {case} has probability zero under the starting CPTs")
    certain = [
        Factor([variables[name]], [float(state == seen) for state in variables[name].states])
        for name, seen in case.items()
    ]
    return product([weights.normalize(), *certain]), probability


def _normalised(counts: Factor, old: CPT) -> CPT:
    """Each row divided by its sum. A row that no case reaches stays as it was."""
    totals = counts.values.sum(axis=-1, keepdims=True)
    rows = np.divide(counts.values, totals, out=old.values.copy(), where=totals > 0)
    return CPT(old.child, rows, old.parents)
