"""Learning the numbers of a network that has continuous variables.

A linear-Gaussian is a regression of the child on its continuous parents, one for each joint state
of the discrete ones. CPTs are counted as in any network. Where values are missing, EM supplies the
expected counts and moments.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

import numpy as np

from pgm.bayesnet.incomplete import seldom_observed
from pgm.bayesnet.mixed.em import Family, Units
from pgm.bayesnet.mixed.least_squares import Task, fit_observed
from pgm.bayesnet.mixed.moments import (
    implied,
    merged,
    no_cases,
    rescaled,
    statistics_of,
)
from pgm.bayesnet.parameters import (
    GIVE_WEIGHT,
    Fit,
    latent_among,
    one_case,
    prior_counts,
    refuse_undefined,
    require_possible,
    use_a_prior,
)
from pgm.bayesnet.peaks import Search
from pgm.bayesnet.provenance import Learned, Provenance, row_weights
from pgm.core.continuous import Continuous, as_meant
from pgm.core.cpt import CPT, continuous_parent
from pgm.core.factor import require_table
from pgm.core.linear_gaussian import Distribution, LinearGaussian, Poisson
from pgm.core.names import NameSet
from pgm.core.noisy_max import NoisyMax
from pgm.core.variable import Variable
from pgm.data.cases import Cases
from pgm.data.fitting import Fitting, as_amount, at_effective_size, require_cases
from pgm.data.occurring import counted_rows
from pgm.graphs.dag import DAG
from pgm.runtime.arrays import Flags, Floats
from pgm.runtime.errors import Advice, InvalidInput

if TYPE_CHECKING:
    from pgm.bayesnet.network import BayesNet

_DRAWS_FOR_UNITS = 1000


def fit_distributions(
    cases: Cases,
    dag: DAG,
    latent: Collection[str],
    sample_size: float | None,
    pseudocount: float | None,
    search: Search,
    counts: Collection[str] = (),
) -> Fit:
    """The distributions for a DAG whose nodes are the cases' variables. `counts` are Poissons."""
    prior_for = prior_counts(sample_size, pseudocount)
    families = []
    variables = list(map(as_meant, cases.variables))
    starts, parents = (own.tolist() for own in dag.parent_lists)
    for number, child in enumerate(variables):
        own = [variables[parent] for parent in parents[starts[number] : starts[number + 1]]]
        shape = blank_distribution(child, own)
        if isinstance(shape, LinearGaussian) and child.name in counts:
            shape = Poisson(shape.child, 1, shape.discrete_parents)
        prior = prior_for(shape.values.shape) if isinstance(shape, CPT) else no_cases(shape)
        families.append(Family(shape, prior))
    task = Task(families, bool(prior_for((1,)).any()), use_a_prior(pseudocount))
    return _learn(cases, task, search)


def blank_distribution(
    child: Variable | Continuous, parents: Sequence[Variable | Continuous]
) -> Distribution:
    """A distribution for this family whose numbers are yet to be learned."""
    discrete = [parent for parent in parents if isinstance(parent, Variable)]
    continuous = [parent for parent in parents if isinstance(parent, Continuous)]
    if isinstance(child, Continuous):
        if discrete:
            require_table(discrete, f"learning {child.name}", copies=8 * (len(continuous) + 2) ** 2)
        numbers = np.zeros((*map(len, discrete), len(continuous) + 2))
        numbers[..., -1] = 1
        return LinearGaussian.unchecked((*discrete, *continuous, child), numbers)
    if continuous:
        raise continuous_parent(
            continuous[0].name,
            child.name,
            Advice("cut it into bins", bins={parent.name: 4 for parent in continuous}),
            Advice("turn the edge round"),
        )
    require_table((*discrete, child), f"the CPT of {child.name}", copies=8)
    return CPT.unchecked(
        (*discrete, child), np.full((*map(len, discrete), len(child)), 1 / len(child))
    )


def update_distributions(
    cases: Cases, net: BayesNet, weight: float | None, fixed: Collection[str], search: Search
) -> Fit:
    """The distributions after the cases, if each row is worth `weight`, or its own cases."""
    weight = None if weight is None else as_amount(weight, "weight")
    before = net.provenance or Provenance({}, NameSet(), 1.0)
    if all(name in fixed for name in net.variables):
        raise InvalidInput("every distribution is fixed, so there is nothing to update")
    draws = net._with(net.factors).sample(_DRAWS_FOR_UNITS, seed=0)
    units = {
        name: Units(float(draws[name].mean()), float(draws[name].std()) or 1.0)
        for name, variable in net.variables.items()
        if isinstance(variable, Continuous)
    }
    families = []
    for name, own in zip(net.variables, net.factors, strict=True):
        learned = before.tables.get(name)
        if name in fixed:
            families.append(Family(own, None))
        elif isinstance(own, NoisyMax):
            raise InvalidInput(
                f"{name} is a noisy gate, whose numbers are learned only in a discrete network",
                Advice("keep it as it is", fixed=name),
            )
        elif isinstance(own, CPT):
            families.append(Family(own, row_weights(learned, weight)[..., None] * own.values))
        elif weight is None and learned is not None and learned.moments is not None:
            families.append(Family(own, learned.moments))
        else:
            centres, scales = np.reshape([units[p.name] for p in own.continuous_parents], (-1, 2)).T
            imagined = rescaled(implied(own.numbers, centres, scales), row_weights(None, weight))
            families.append(Family(own, imagined))
    known = before.tables.keys() - before.latent if weight != 0 else ()
    fit = _learn(cases, Task(families, weight != 0, GIVE_WEIGHT, units), search, known)
    tables = dict(fit.provenance.tables)
    for name, new in tables.items():
        old = before.tables.get(name) if weight is None else None
        if old and old.observed_moments is not None and new.observed_moments is not None:
            tables[name] = new._replace(
                observed_moments=merged(new.observed_moments, old.observed_moments)
            )
    new_record = fit.provenance._replace(tables=tables)
    return fit._replace(provenance=before.updated(new_record, net.factors, weight))


def _learn(cases: Cases, task: Task, search: Search, known: Collection[str] = ()) -> Fit:
    """Earlier cases observed the `known` variables.

    A variance and its error need the number of cases, so survey weights are scaled to their
    effective sample size. The records go back to the user's own weights, for later updates.
    """
    total = require_cases(cases)
    search = search.checked()
    unscaled = counted_rows(cases)
    cases = at_effective_size(unscaled, most=math.inf)
    scale = cases.total_weight / unscaled.total_weight
    if task.units is not None:  # The priors hold earlier cases.
        task = task._replace(families=[_with_heavier_prior(own, scale) for own in task.families])
    observed = statistics_of(cases, [family.shape for family in task.families])
    is_complete = not cases.has_missing.any()
    hidden = {} if is_complete else seldom_observed(cases)
    families, distributions, thin = fit_observed(task, observed, hidden, is_complete, cases)
    if is_complete:
        statistics = observed
        fitting = Fitting("least squares", total, ())
    else:
        from pgm.bayesnet.mixed.incomplete import learn_by_em

        prepared = task._replace(families=families)
        distributions, statistics, fitting = learn_by_em(cases, prepared, observed, hidden, search)
    latent = latent_among(cases, hidden, known)
    records = {}
    for family, own, whole, is_thin in zip(task.families, statistics, observed, thin, strict=True):
        if family.prior is not None:
            through_latent = bool(latent) and not latent.isdisjoint(family.shape.names)
            record = _record(family, own, whole, is_thin, through_latent, 1 / scale)
            if isinstance(family.shape, CPT) and record.sample_size is not None:
                refuse_undefined(
                    family.shape, record.sample_size[..., None] == 0, task.prior_advice
                )
            records[family.shape.child.name] = record
        elif type(family.shape) is CPT:
            require_possible(family.shape, whole)
    provenance = Provenance(records, latent, one_case(cases) / cases.total_weight)
    return Fit(distributions, fitting._replace(cases=total), provenance)


def _with_heavier_prior(family: Family, scale: float) -> Family:
    return family._replace(
        prior=None if family.prior is None else family.times(family.prior, scale)
    )


def _record(
    family: Family,
    statistics: Floats,
    observed: Floats,
    thin: Flags | None,
    through_latent: bool,
    scale: float,
) -> Learned:
    """The weights in the record are multiplied by `scale`."""
    assert family.prior is not None
    if isinstance(family.shape, CPT):
        supported = np.asarray((statistics if through_latent else observed).any(axis=-1))
        counts = scale * statistics, scale * observed, scale * family.prior
        return Learned.by_em(*counts, supported, through_latent)
    if thin is None:
        thin = statistics[..., 0, 0] < 1 if through_latent else observed[..., 0, 0] == 0
    own = family.times(statistics, scale)[..., 0, :1]
    moments = family.times(merged(statistics, family.prior), scale)
    return Learned(
        own, np.asarray(~thin), through_latent, moments=moments, observed_moments=observed
    )
