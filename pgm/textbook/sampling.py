"""Sampling a Bayesian network from parents to children (Koller and Friedman, §12.1 and §12.2).

The fast forms are in `pgm.inference.sampling`.
"""

from collections.abc import Sequence
from typing import NamedTuple

from pgm.core.cpt import CPT
from pgm.core.evidence import Given
from pgm.core.factor import Factor
from pgm.runtime.checks import as_count
from pgm.runtime.errors import InvalidInput
from pgm.runtime.rng import generator
from pgm.textbook.factors import JointState, checked, draw, parents_first


class Rejection(NamedTuple):
    """What `rejection_sampling` drew."""

    samples: list[JointState]
    """The draws that agree with the evidence, which follow the posterior."""
    rejected: list[JointState]


class Weighting(NamedTuple):
    """What `likelihood_weighting` drew."""

    samples: list[JointState]
    weights: list[float]
    """Their mean estimates the probability of the evidence."""


def rejection_sampling(
    cpts: Sequence[CPT], count: int, given: Given = None, *, seed: int | None = None
) -> Rejection:
    """Draw `count` whole cases, and keep those that agree with the evidence.

    >>> asia = pgm.example("asia")
    >>> run = pgm.textbook.rejection_sampling(asia.factors, 200, {"xray": "yes"}, seed=0)
    >>> len(run.samples) < len(run.rejected), {sample["xray"] for sample in run.samples}
    (True, {'yes'})
    """
    evidence = checked(given, cpts)
    cpts = _parents_first(cpts)
    rng = generator(seed)
    run = Rejection([], [])
    for _ in range(as_count(count, "count")):
        sample: JointState = {}
        for cpt in cpts:
            sample[cpt.child.name] = draw(_row(cpt, sample), rng)
        agrees = all(sample[name] == state for name, state in evidence.items())
        (run.samples if agrees else run.rejected).append(sample)
    return run


def likelihood_weighting(
    cpts: Sequence[CPT], count: int, given: Given = None, *, seed: int | None = None
) -> Weighting:
    """Hold the evidence fixed, and weigh each draw by how probable it makes the evidence.

    >>> asia = pgm.example("asia")
    >>> run = pgm.textbook.likelihood_weighting(asia.factors, 200, {"xray": "yes"}, seed=0)
    >>> sorted(set(run.weights))
    [0.05, 0.98]
    """
    evidence = checked(given, cpts)
    cpts = _parents_first(cpts)
    rng = generator(seed)
    run = Weighting([], [])
    for _ in range(as_count(count, "count")):
        sample, weight = dict(evidence), 1.0
        for cpt in cpts:
            name, row = cpt.child.name, _row(cpt, sample)
            if name in evidence:
                weight *= row[evidence[name]]
            else:
                sample[name] = draw(row, rng)
        run.samples.append(sample)
        run.weights.append(weight)
    return run


def _row(cpt: CPT, sample: JointState) -> Factor:
    return cpt.condition({parent.name: sample[parent.name] for parent in cpt.parents})


def _parents_first(cpts: Sequence[CPT]) -> list[CPT]:
    if not all(isinstance(cpt, CPT) for cpt in cpts):
        raise InvalidInput("this sampler needs CPTs, such as a BayesNet's .factors")
    return parents_first(cpts)
