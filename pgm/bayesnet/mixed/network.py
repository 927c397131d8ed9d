"""A Bayesian network with continuous variables."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from pgm.bayesnet.mixed.queries import MixedMarginals, Query
from pgm.bayesnet.network import BayesNet
from pgm.core.continuous import Continuous
from pgm.core.cpt import CPT
from pgm.core.evidence import Given, Likelihood
from pgm.core.linear_gaussian import ContinuousDistribution, Distribution, Poisson
from pgm.core.mixed_evidence import MixedDomain
from pgm.core.names import ByName, Names, as_names, as_ordered_names
from pgm.inference.gaussian.equations import MixedGraph
from pgm.model.assignments import Assignment
from pgm.model.declaring import as_declared
from pgm.runtime.arrays import Ints
from pgm.runtime.checks import as_count
from pgm.runtime.errors import Advice, InvalidInput

if TYPE_CHECKING:
    import pandas as pd

    from pgm.core.verdict import Verdict
    from pgm.data.cases import Rows
    from pgm.independence.distributions import Condition
    from pgm.model.rows import Impossible, Unseen


class MixedBayesNet(BayesNet):
    """What `BayesNet` gives if any variable is continuous. Every answer is exact.

    Evidence on a continuous variable is a number. Rows are read as by a `DiscreteModel`. The work
    grows with the joint states of the unobserved discrete parents of connected continuous
    variables, and past the memory limit it is `TooLarge`.

    >>> sex, height = pgm.Variable("Sex", ["f", "m"]), pgm.Continuous("Height")
    >>> net = pgm.BayesNet([
    ...     pgm.CPT(sex, [0.5, 0.5]),
    ...     pgm.LinearGaussian(height, intercept=[165, 178], sd=[6, 7], parents=[sex]),
    ... ])
    >>> net.query("Height")
    <Height: mean 171.5, sd 9.20598, from 2 Gaussians>
    >>> round(net.query("Sex", given={"Height": 180})["m"], 3)
    0.949
    """

    factors: tuple[Distribution, ...]
    _domain: MixedDomain
    _domain_of = staticmethod(MixedDomain)

    def query(self, targets: Names, given: Given = None, likelihood: Likelihood = None) -> Any:
        """The distribution of one variable, or the joint distribution of a list of them.

        Returns:
            A `Factor` if all are discrete. Otherwise a `GaussianMixture` for one name (for a count
            a `PoissonMixture`), and a `JointMixture` for several.
        """
        names = as_ordered_names(targets, "the targets")
        if not names:
            every_one = Advice("get every variable's distribution", "marginals")
            raise InvalidInput("query needs at least one target", every_one)
        numbers = self._numbers(names)
        query = self._query(given, likelihood, names)
        if len(names) == 1 and isinstance(self.variables[names[0]], Continuous):
            return query.marginals(numbers)[names[0]]
        return query.joint(numbers)

    def marginals(self, given: Given = None, likelihood: Likelihood = None) -> MixedMarginals:
        """The distribution of every variable, observed ones too."""
        each = [[name] for name in self.variables] if self._guard else []
        return self._query(given, likelihood, *each).marginals(np.arange(len(self.factors)))

    def log_partition(self, given: Given = None, likelihood: Likelihood = None) -> float:
        """The log of the evidence's density. A point mass counts with its probability."""
        evidence = self._domain.mixed_evidence(given, likelihood)
        if self._guard:
            self._guard.require_findings(self._domain.on_placeholders(evidence))
        return Query(self, evidence).log_density()

    def most_probable(
        self, given: Given = None, likelihood: Likelihood = None, *, over: Names | None = None
    ) -> Assignment:
        """The most probable joint state of the unobserved discrete variables, or of those `over`.

        All other variables are summed or integrated out.
        """
        numbers = self._query(given, likelihood).unobserved_discrete()
        if over is not None:
            numbers = np.sort(self._numbers(as_names(over, "over")))
        if not len(numbers) or self._mixed_graph.is_continuous[numbers].any():
            raise InvalidInput(
                "most_probable chooses among the states of discrete variables",
                Advice("get the mean of a continuous one", "query"),
            )
        names = [self._domain.variables[number].name for number in numbers]
        return self._query(given, likelihood, names).most_probable(numbers)

    def sample(
        self,
        count: int,
        given: Given = None,
        likelihood: Likelihood = None,
        *,
        seed: int | None = None,
    ) -> pd.DataFrame:
        """Independent exact draws that agree with the evidence, with a column for each variable."""
        from pgm.data.cases import Cases
        from pgm.runtime.rng import settle_seed

        count = as_count(count, "the number of draws", least=0)
        seed = settle_seed(seed)
        evidence = self._domain.mixed_evidence(given, likelihood)
        if self._guard:
            self._guard.require_observable(findings := self._domain.on_placeholders(evidence))
            self._guard.require_findings(findings)
        draws = Query(self, evidence).draws(count, seed)
        return Cases.from_matrix(self._domain.variables, draws).to_frame()

    def independent(
        self, x: Names, y: Names, given: Condition = (), *, tolerance: float | None = None
    ) -> Verdict:
        """Whether X is independent of Y under the network's own numbers.

        `given` has names, to test all their values; or it maps each name to the one value to test,
        or to None for all. `tolerance` is the largest correlation, or relative difference, that
        counts as none: 1e-8 by default. A false verdict's `counterexample` has values for `given`.
        """
        from pgm.bayesnet.mixed.independence import independent

        return independent(self, x, y, given, tolerance)

    def estimates(self, name: str) -> pd.DataFrame:
        """The learned numbers of a continuous variable, with their standard errors and cases.

        An error rests on the cases that observe the whole family. So it errs on the large side
        where values were missing, and it is NaN where there are too few, as with a latent parent.
        """
        from pgm.bayesnet.mixed.estimates import estimates

        return estimates(self.cpt(name), self.provenance)

    # Many rows at once

    def predict_proba(
        self,
        rows: Rows,
        target: Names,
        *,
        impossible: Impossible = "error",
        ignore: Names = (),
        unseen: Unseen = "error",
    ) -> pd.DataFrame:
        """Each row's distribution of the target: a column for each state, or its mean and sd.

        A list of targets gives each one's, under its name. No target's column is used.
        """
        from pgm.bayesnet.mixed.rows import predict_proba
        from pgm.model.rows import table_for

        return predict_proba(self, table_for(self, rows, unseen), target, impossible, ignore)

    def predict(
        self,
        rows: Rows,
        target: Names,
        *,
        impossible: Impossible = "error",
        ignore: Names = (),
        unseen: Unseen = "error",
    ) -> Any:
        """Each row's mean of a continuous target, or its most probable state of a discrete one."""
        from pgm.bayesnet.mixed.rows import predict
        from pgm.model.rows import table_for

        return predict(self, table_for(self, rows, unseen), target, impossible, ignore)

    def impute(
        self,
        rows: Rows,
        *,
        impossible: Impossible = "error",
        ignore: Names = (),
        unseen: Unseen = "error",
    ) -> pd.DataFrame:
        """A copy of the table with its missing values filled.

        Column by column, a missing label gets its most probable state given the rest of the row.
        Then each missing number gets its mean, given those labels too.
        """
        from pgm.bayesnet.mixed.rows import impute
        from pgm.model.rows import table_for

        return impute(self, table_for(self, rows, unseen), impossible, ignore)

    def log_likelihood(
        self,
        rows: Rows,
        *,
        impossible: Impossible = "error",
        ignore: Names = (),
        unseen: Unseen = "error",
    ) -> pd.Series:
        """The natural log of each row's density, with its missing values integrated out."""
        from pgm.bayesnet.mixed.rows import log_likelihood
        from pgm.model.rows import table_for

        return log_likelihood(self, table_for(self, rows, unseen), impossible, ignore)

    # From labels to numbers

    def _declare(self, domain: MixedDomain, factors: Iterable[Distribution]) -> None:
        variables = ByName(dict(zip(domain.numbers, domain.meant, strict=True)))
        by_child = {own.child.name: own for own in factors}
        declared = (_as_declared(own, variables, by_child, domain) for own in by_child.values())
        self._set(variables=variables, _domain=domain, factors=tuple(declared))

    @cached_property
    def _mixed_graph(self) -> MixedGraph:
        return MixedGraph(self._domain, self.factors)

    @cached_property
    def _is_one_gaussian(self) -> bool:
        """Whether the joint distribution is a single Gaussian that has a density."""
        equations = self._mixed_graph.equations
        if not self._mixed_graph.is_continuous.all() or equations.is_poisson.any():
            return False
        return bool(equations.numbers[equations.starts[1:] - 1].all())

    def _numbers(self, names: Iterable[str]) -> Ints:
        return np.array(list(map(self._domain.number, names)), np.int64)

    def _query(self, given: Given, likelihood: Likelihood, *asked: Iterable[str]) -> Query:
        """The network under this evidence, if each group of names may be asked about."""
        evidence = self._domain.mixed_evidence(given, likelihood)
        if self._guard:
            findings = self._domain.on_placeholders(evidence)
            for names in asked:
                self._guard.require([self.variables[name].name for name in names], findings)
        return Query(self, evidence)


def _as_declared(
    own: Distribution,
    variables: Mapping[str, Any],
    by_child: Mapping[str, Distribution],
    domain: MixedDomain,
) -> Distribution:
    """A distribution with its parents as the network declares them."""
    family = tuple([variables[variable.name] for variable in own.variables])
    for parent, declared in zip(own.parents, family, strict=False):
        if isinstance(parent, Continuous) != isinstance(declared, Continuous):
            raise InvalidInput(f"{parent.name} is declared both discrete and continuous")
        if isinstance(by_child[parent.name], Poisson):
            raise InvalidInput(
                f"{parent.name} is a Poisson count, so it cannot be a parent of {own.child.name}"
            )
    if isinstance(own, ContinuousDistribution):
        return own if family == own.variables else own.aligned(family)
    (cpt,) = as_declared([own], domain)
    assert isinstance(cpt, CPT)
    return cpt
