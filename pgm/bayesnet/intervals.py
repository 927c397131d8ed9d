"""How sure a learned network is of an answer: its spread over the posterior of the CPTs.

Each row of a learned CPT has a Dirichlet posterior, independent of the others. The answer is worked
out exactly for each of many networks drawn from those.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from pgm.bayesnet.provenance import Learned
from pgm.core.cpt import CPT
from pgm.core.evidence import Domain, Given, Likelihood, observed_in
from pgm.core.noisy_max import NoisyMax
from pgm.inference.factor_graph import FactorGraph
from pgm.inference.table_solver import TableSolver
from pgm.runtime.arrays import Floats, log_of
from pgm.runtime.checks import as_count, as_number
from pgm.runtime.errors import Advice, InvalidInput, NotIdentified
from pgm.runtime.progress import Progress
from pgm.runtime.rng import generator

if TYPE_CHECKING:
    from pgm.bayesnet.discrete import DiscreteBayesNet

_SMALLEST_SHAPE = 1e-6
_DRAWS_IN_A_TAIL = 10  # at least, beyond each end of the interval
_NO_COUNTS = (
    "none of the CPTs behind this answer has counts, so it has no sampling error: they were not "
    "learned, or came through a file format that does not keep counts"
)


class CredibleInterval(NamedTuple):
    """A probability, and a range that holds its true value with the probability `level`."""

    value: float
    lower: float
    upper: float
    level: float

    def __repr__(self) -> str:
        ends = f"from {self.lower:.3g} to {self.upper:.3g}"
        return f"{self.value:.4g}, {ends} ({100 * self.level:g}% credible)"


def credible_interval(
    net: DiscreteBayesNet,
    event: Mapping[str, Any],
    given: Given,
    likelihood: Likelihood,
    level: float,
    draws: int,
    seed: int | None,
) -> CredibleInterval:
    """The central interval of P(event | evidence)."""
    level = as_number(level, "level", positive=True, below=1)
    if as_count(draws, "draws") < (least := math.ceil(2 * _DRAWS_IN_A_TAIL / (1 - level) - 1e-6)):
        raise InvalidInput(
            f"{draws:,} draws are too few for this level", Advice("take more", draws=least)
        )
    value = net.probability(event, given, likelihood)
    findings = observed_in(given)
    named = [*observed_in(event), *findings, *(() if likelihood is None else likelihood.keys())]
    names = {net.variables[name].name for name in named}
    names |= net.graph.ancestors(names)
    cpts = [cpt for cpt in net.factors if cpt.child.name in names]
    domain = Domain(tuple(net.variables[cpt.child.name] for cpt in cpts))
    evidence = domain.evidence(findings, likelihood)
    posterior = _Posterior(net, cpts)
    if (with_event := evidence.joined(domain.evidence(event))) is None:
        return CredibleInterval(0.0, 0.0, 0.0, level)
    graph = FactorGraph(domain, cpts, directed=True)
    rng = generator(seed)
    answers = []
    with Progress("Drawing networks", draws) as progress:
        for _ in range(draws):
            solver = TableSolver(graph.with_logs(posterior.draw(rng)))
            whole, part = (solver.log_weight(own, "elimination") for own in (evidence, with_event))
            answers.append(0.0 if whole is None or part is None else math.exp(min(part - whole, 0)))
            progress.advance()
    lower, upper = np.quantile(answers, [(1 - level) / 2, (1 + level) / 2]).tolist()
    if math.isclose(lower, upper, rel_tol=1e-13) and 0 < lower < 1 - 1e-9:  # No draw moved it.
        raise InvalidInput(_NO_COUNTS)
    return CredibleInterval(value, lower, upper, level)


class _Posterior:
    """The Dirichlet posteriors of the learned rows among some CPTs, with all tables end to end."""

    def __init__(self, net: DiscreteBayesNet, cpts: list[CPT]) -> None:
        values, sample_sizes, lengths = [], [], []
        for cpt in cpts:
            learned = _record(net, cpt.child.name)
            for table in cpt.parts() if isinstance(cpt, NoisyMax) else [cpt]:
                values.append(table.values.ravel())
                rows = table.values.shape[:-1]
                sample_sizes.append(_observed_sample_size(learned) + np.zeros(rows))
                lengths += [table.values.shape[-1]] * sample_sizes[-1].size
        self._lengths = np.array(lengths)
        self._logs = log_of(np.concatenate(values))
        sample_size = np.concatenate(sample_sizes, axis=None)
        self._is_fixed = np.isinf(sample_size).repeat(lengths)
        if self._is_fixed.all():
            raise InvalidInput(_NO_COUNTS)
        finite = np.where(np.isinf(sample_size), 1, sample_size)
        shapes = np.exp(self._logs) * finite.repeat(lengths)
        self._is_zero = shapes == 0
        self._shapes = np.maximum(shapes, _SMALLEST_SHAPE)

    def draw(self, rng: np.random.Generator) -> Floats:
        """The logs of one network's entries.

        A row is a set of gamma draws over their sum. One of a small shape would underflow, so it is
        made in logs, as Gamma(α + 1) · U^(1/α).
        """
        shapes = self._shapes
        starts = np.cumsum(self._lengths) - self._lengths
        logs = (
            np.log(rng.standard_gamma(shapes + 1)) - rng.standard_exponential(len(shapes)) / shapes
        )
        logs[self._is_zero] = -np.inf
        logs -= np.logaddexp.reduceat(logs, starts).repeat(self._lengths)
        return np.where(self._is_fixed, self._logs, logs)


def _record(net: DiscreteBayesNet, name: str) -> Learned | None:
    """What stands behind a CPT, or None if it is taken as exact."""
    if net.provenance is None or name in net.forced:
        return None
    learned = net.provenance.tables.get(name)
    if learned and learned.through_latent:
        raise NotIdentified(
            f"the CPT of {name} was learned through a latent variable, so its counts do not say "
            "how sure it is",
            Advice("refit on resampled rows, and compare the answers"),
        )
    if learned:
        net.counts(name)  # Raises if the table has none.
    return learned


def _observed_sample_size(learned: Learned | None) -> Floats:
    """Values that EM filled in would make a row look surer than it is, so they do not count."""
    if learned is None or learned.sample_size is None:
        return np.array(np.inf)
    inferred = 0 if learned.inferred is None else learned.inferred
    return np.asarray(np.maximum(learned.sample_size - inferred, _SMALLEST_SHAPE))
