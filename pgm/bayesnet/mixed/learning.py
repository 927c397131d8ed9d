"""Learning the numbers of a network that has continuous variables.

A linear-Gaussian is a regression of the child on its continuous parents, one for each joint state
of the discrete ones. CPTs are counted as in any network. Where values are missing, EM supplies the
expected counts and moments.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping, Sequence
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pgm.bayesnet.mixed.em import Family, MixedProblem, Units, best_run, maximised
from pgm.bayesnet.mixed.moments import (
    implied,
    merged,
    numbers_from,
    regress_each,
    statistics_of,
    worth,
)
from pgm.bayesnet.mixed.starts import random_starts, units_of
from pgm.bayesnet.mixed.support import SPARE_CASES, support_of
from pgm.bayesnet.parameters import (
    FEWEST_LABELS_A_STATE,
    Fit,
    one_case,
    prior_counts,
    refuse_undefined,
)
from pgm.bayesnet.peaks import Search
from pgm.bayesnet.provenance import Learned, Provenance, row_weights
from pgm.core.continuous import Continuous, as_meant
from pgm.core.cpt import CPT, continuous_parent
from pgm.core.factor import require_table
from pgm.core.linear_gaussian import ContinuousDistribution, Distribution, LinearGaussian, Poisson
from pgm.core.names import NameSet
from pgm.core.noisy_max import NoisyMax
from pgm.core.variable import Variable
from pgm.data.cases import Cases
from pgm.data.fitting import Fitting, as_amount, at_effective_size, require_cases
from pgm.data.occurring import counted_rows
from pgm.graphs.dag import DAG
from pgm.runtime.arrays import Flags, Floats, frozen
from pgm.runtime.errors import Advice, InvalidInput
from pgm.runtime.rng import generator

if TYPE_CHECKING:
    from pgm.bayesnet.network import BayesNet

HIDDEN_BELOW = 0.2  # The share of the cases that observe a variable.
_DRAWS_FOR_UNITS = 1000


class Task(NamedTuple):
    """What is to be learned, and how."""

    families: list[Family]
    has_prior: bool
    """False for maximum likelihood."""
    prior_advice: Advice
    units: Mapping[str, Units] | None = None
    """For an update, those of the earlier network, which is then also EM's start."""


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
    prior_for, families = prior_counts(sample_size, pseudocount), []
    variables = list(map(as_meant, cases.variables))
    starts, parents = (own.tolist() for own in dag.parent_lists)
    for number, child in enumerate(variables):
        own = [variables[parent] for parent in parents[starts[number] : starts[number + 1]]]
        shape = blank_distribution(child, own)
        if isinstance(shape, LinearGaussian) and child.name in counts:
            shape = Poisson(shape.child, 1, shape.discrete_parents)
        if isinstance(shape, CPT):
            families.append(Family(shape, prior_for(shape.values.shape)))
        else:
            families.append(
                Family(shape, np.zeros((*shape.numbers.shape, shape.numbers.shape[-1])))
            )
    stronger = {"equivalent_sample_size" if pseudocount is None else "pseudocount": 1}
    task = Task(families, bool(prior_for((1,)).any()), Advice("use a prior", **stronger))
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
            imagined = worth(implied(own.numbers, centres, scales), row_weights(None, weight))
            families.append(Family(own, imagined))
    advice = Advice("let the present numbers count", weight=1)
    fit = _learn(cases, Task(families, weight != 0, advice, units), search)
    tables = dict(fit.provenance.tables)
    for name, new in tables.items():
        old = before.tables.get(name) if weight is None else None
        if old and old.observed_moments is not None and new.observed_moments is not None:
            tables[name] = new._replace(
                observed_moments=merged(new.observed_moments, old.observed_moments)
            )
    known = before.tables.keys() - before.latent if weight != 0 else set()
    new_record = fit.provenance._replace(
        tables=tables, latent=NameSet(fit.provenance.latent - known)
    )
    return fit._replace(provenance=before.updated(new_record, net.factors, weight))


def _learn(cases: Cases, task: Task, search: Search) -> Fit:
    total, search = require_cases(cases), search.checked()
    cases = at_effective_size(counted_rows(cases), most=math.inf)
    shapes = [family.shape for family in task.families]
    observed = statistics_of(cases, [own for own in shapes if not isinstance(own, NoisyMax)])
    for number in (at for at, own in enumerate(shapes) if isinstance(own, NoisyMax)):
        observed.insert(number, np.zeros(0))
    is_complete, seen = not cases.has_missing.any(), observed_weights(cases)
    hidden = [name for name, weight in seen.items() if weight < HIDDEN_BELOW * cases.total_weight]
    families, distributions, thin = judged(task, observed, hidden, is_complete, cases)
    if is_complete:
        statistics, fitting = observed, Fitting("least squares", total, ())
    else:
        distributions, statistics, fitting = _by_em(
            cases, task._replace(families=families), seen, hidden, search
        )
    few = FEWEST_LABELS_A_STATE * one_case(cases)
    sizes = dict(zip(cases.names, cases.sizes.tolist(), strict=True)) if hidden else {}
    latent = NameSet(name for name in hidden if seen[name] < few * sizes[name])
    records = {}
    for family, own, whole, is_thin in zip(task.families, statistics, observed, thin, strict=True):
        if family.prior is not None:
            through_latent = bool(latent) and not latent.isdisjoint(family.shape.names)
            record = _record(family, own, whole, is_thin, through_latent)
            if isinstance(family.shape, CPT) and record.worth is not None:
                refuse_undefined(family.shape, record.worth[..., None] == 0, task.prior_advice)
            records[family.shape.child.name] = record
    provenance = Provenance(records, latent, one_case(cases) / cases.total_weight)
    return Fit(distributions, fitting._replace(cases=total), provenance)


def observed_weights(cases: Cases) -> dict[str, float]:
    """For each variable that has missing values, the weight of the cases that observe it."""
    weights, numbers = cases.row_weights, np.flatnonzero(cases.has_missing).tolist()
    return {cases.variables[n].name: float(weights[cases.codes[n] >= 0].sum()) for n in numbers}


def judged(
    task: Task,
    observed: list[Floats],
    hidden: Collection[str],
    is_complete: bool,
    cases: Cases,
) -> tuple[list[Family], list[Distribution], list[Flags | None]]:
    """The families with what they borrow, their fit to complete cases, and their thin rows."""
    families, thin = list(task.families), list[Flags | None]([None] * len(observed))
    known = {
        at: merged(observed[at], own.prior)
        for at, own in enumerate(families)
        if own.prior is not None and isinstance(own.shape, ContinuousDistribution)
    }
    fitted: dict[int, Distribution] = {}
    for (at, moments), fit in zip(known.items(), regress_each(list(known.values())), strict=True):
        shape, prior = families[at].shape, families[at].prior
        assert isinstance(shape, ContinuousDistribution)
        assert prior is not None
        terms = moments.shape[-1] - 1
        if isinstance(shape, Poisson):
            _require_counts(cases, shape.child.name)
        if not is_complete and (
            not set(hidden).isdisjoint(shape.names)
            or moments[..., 0, 0].sum() < terms + SPARE_CASES
        ):
            may_collapse = any(parent.name in hidden for parent in shape.discrete_parents)
            exact = np.asarray(shape.numbers[..., -1] == 0)
            families[at] = Family(shape, prior, exact, may_collapse)
            continue
        support = support_of(
            shape, moments, fit, cases, None if task.has_prior else task.prior_advice
        )
        if support.borrowed is not None:
            prior, moments = merged(support.borrowed, prior), merged(moments, support.borrowed)
            (fit,) = regress_each([moments])
        thin[at] = support.thin
        if isinstance(shape, LinearGaussian):
            numbers = numbers_from(fit, moments[..., 0, 0] - terms * task.has_prior)
            if np.count_nonzero(support.exact):
                stays = support.exact & (shape.numbers[..., -1] == 0)
                numbers = np.where(stays[..., None], shape.numbers, numbers)
            fitted[at] = shape = shape.unchecked(shape.variables, numbers)
        families[at] = Family(shape, prior, support.exact)
    rest = [at for at in range(len(families)) if at not in fitted]
    others = maximised([families[at] for at in rest], [observed[at] for at in rest])
    fitted.update(zip(rest, others, strict=True))
    return families, [fitted[at] for at in range(len(families))], thin


def _require_counts(cases: Cases, name: str) -> None:
    values = cases.values.get(name, np.empty(0))
    if len(odd := values[(values < 0) | (values % 1 > 0)]):
        raise InvalidInput(f"{name} is a Poisson count, and the table has {odd[0]:g} for it")


def _by_em(
    cases: Cases, task: Task, seen: Mapping[str, float], hidden: list[str], search: Search
) -> tuple[list[Distribution], list[Floats], Fitting]:
    from pgm.bayesnet.mixed.expectation import Expectation
    from pgm.bayesnet.mixed.latent import in_convention

    families, units = task.families, task.units or units_of(cases)
    shapes, is_update = [family.shape for family in families], task.units is not None
    if not is_update:
        require_identified(cases, shapes, seen)
    all_noisy = not any(
        isinstance(own, Poisson) or not (isinstance(own, CPT) or own.numbers[..., -1].all())
        for own in shapes
    )
    expect = Expectation(cases, shapes, units, all_noisy)
    problem = MixedProblem(families, expect, cases.total_weight, units)
    rng = generator(search.seed if hidden or search.seed is not None else 0)
    starts = random_starts(cases, families, hidden, rng)
    restarts = search.restart_count(bool(hidden) and not is_update)
    run = best_run(problem, chain([shapes] * is_update, starts), restarts, search)
    distributions, statistics = problem.distributions(run.last.cells), problem.statistics(run.last)
    if not is_update and (latent := [name for name in hidden if not seen[name]]):
        distributions = in_convention(distributions, statistics, latent)
        _, statistics = expect(distributions)
    return (
        distributions,
        statistics,
        Fitting("em", cases.total_weight, tuple(run.history), run.converged),
    )


def require_identified(
    cases: Cases, shapes: Sequence[Distribution], seen: Mapping[str, float]
) -> None:
    """Refuse what EM would fill with numbers that only its start decides."""
    observes = dict(zip(cases.names, cases.codes >= 0, strict=True))
    parents = {name for own in shapes for name in own.names[:-1]}
    for own in shapes:
        child, name = own.child, own.child.name
        if seen.get(name) == 0 and isinstance(child, Continuous) and name not in parents:
            raise InvalidInput(
                f"no case observes {name} or a child of it, so nothing can be learned about it",
                Advice("leave it out"),
            )
        labels = list(map(str, getattr(child, "states", ())))
        if seen.get(name) == 0 and name in parents and labels != list(map(str, range(len(labels)))):
            raise InvalidInput(
                f"no case says which state of {name} is which, so the seed would decide",
                Advice("number its states", latent={name: len(labels)}),
                Advice(f"label some rows with each state of {name}"),
            )
        for parent in own.names[:-1] if isinstance(child, Continuous) else ():
            together = np.count_nonzero(observes[name] & observes[parent])
            if seen.get(name) != 0 and seen.get(parent) != 0 and together < SPARE_CASES:
                raise InvalidInput(
                    f"only {together} cases observe both {parent} and {name}, too few to tell how "
                    "one depends on the other",
                    Advice("take that edge out"),
                )


def _record(
    family: Family, statistics: Floats, observed: Floats, thin: Flags | None, through_latent: bool
) -> Learned:
    assert family.prior is not None
    if isinstance(family.shape, CPT):
        supported = np.asarray((statistics if through_latent else observed).any(axis=-1))
        inferred = np.asarray((statistics - observed).sum(axis=-1).clip(min=0))
        cases = np.asarray((statistics + family.prior).sum(axis=-1))
        return Learned(frozen(statistics), supported, through_latent, cases, inferred)
    counts = statistics[..., 0, :1]
    supported = np.asarray(counts[..., 0] >= 1 if thin is None else ~thin)
    moments = merged(statistics, family.prior)
    return Learned(counts, supported, through_latent, moments=moments, observed_moments=observed)
