"""Learning all the numbers of a dynamic network from its graph and some sequences."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from pgm.bayesnet.mixed.em import Family, Units
from pgm.bayesnet.mixed.incomplete import require_identified
from pgm.bayesnet.mixed.learning import blank_distribution
from pgm.bayesnet.mixed.least_squares import Task, fit_observed
from pgm.bayesnet.mixed.moments import no_cases, statistics_of
from pgm.bayesnet.mixed.starts import units_of
from pgm.bayesnet.mixed.support import FEWEST_FOR_A_POINT_MASS
from pgm.bayesnet.parameters import refuse_undefined
from pgm.bayesnet.peaks import Search
from pgm.core.continuous import Continuous, as_meant
from pgm.core.cpt import CPT
from pgm.core.linear_gaussian import Distribution, LinearGaussian, Poisson
from pgm.core.names import Names, as_names, known_name
from pgm.core.variable import PREVIOUS
from pgm.data.cases import Rows
from pgm.data.encoding import read_cases
from pgm.data.fitting import Fitting, as_amount
from pgm.dynamic.learning.baum_welch import (
    FAINT_PRIOR,
    Learned,
    baum_welch,
    common_start,
    has_enough_starts,
    seldom_observed,
)
from pgm.dynamic.learning.conventions import in_convention
from pgm.dynamic.learning.lagging import paired, require_transitions
from pgm.dynamic.reading import Roles, read_sequences
from pgm.dynamic.sequences import Sequences
from pgm.dynamic.slices import Slices, slices_of, too_far_back
from pgm.graphs.dag import DAG
from pgm.runtime.arrays import Floats
from pgm.runtime.errors import Advice, InvalidInput

_RESTARTS = 9
_USE_A_PRIOR = Advice("use a prior", equivalent_sample_size=1)


class Columns(NamedTuple):
    """How to read the table; `DynamicNet.fit` describes these."""

    by: str | None
    ignore: Names
    states: Any
    bins: Any
    latent: Any
    continuous: Names
    poisson: Names


def fit(
    rows: Rows, dag: DAG, columns: Columns, sample_size: float | None, search: Search
) -> Learned:
    """See `DynamicNet.fit`."""
    search = search.checked()
    parents = parents_by_name(dag)
    counts = [known_name(name, parents) for name in as_names(columns.poisson, "poisson")]
    sequences = _read(rows, list(parents), columns, counts)
    units = units_of(sequences.cases)
    hidden = seldom_observed(sequences)
    unseen = [v for v in hidden if sequences.codes(v).max() < 0]
    slices, kept = _blank_slices(parents, sequences, counts, units)
    _require_observed_effects(slices, unseen)
    default = FAINT_PRIOR if unseen else 1.0
    sample_size = as_amount(
        default if sample_size is None else sample_size, "equivalent_sample_size"
    )

    pairs = paired(require_transitions(sequences))
    require_identified(pairs, [f.distribution for f in slices.families if f.later])
    blanks = [
        Family(
            f.distribution,
            None
            if not f.later and f.distribution.child.name in kept
            else _prior(f.distribution, sample_size),
        )
        for f in slices.families
    ]
    firsts = pairs.take(sequences.starts[:-1])
    observed = [
        statistics_of(pairs if f.later else firsts, [f.distribution])[0] for f in slices.families
    ]
    names = [name for v in hidden for name in (pairs.names[v], pairs.names[v] + PREVIOUS)]
    task = Task(blanks, sample_size > 0, _USE_A_PRIOR)
    families, counted, _ = fit_observed(task, observed, names, not sequences.incomplete, pairs)
    if sequences.incomplete:
        families = [
            _with_units_set(own, f.scope[-1] in unseen and f.later)
            for own, f in zip(families, slices.families, strict=True)
        ]
        restarts = _RESTARTS * bool(hidden) if search.restarts is None else search.restarts
        learned = baum_welch(slices, sequences, families, units, search, restarts)
    else:
        fitting = Fitting("least squares" if units else "counting", len(sequences), ())
        learned = Learned(slices.with_distributions(counted), observed, fitting)
    for family, statistics in zip(families, learned.statistics, strict=True):
        if isinstance(family.shape, CPT) and not sample_size:
            refuse_undefined(
                family.shape, statistics.sum(axis=-1, keepdims=True) == 0, _USE_A_PRIOR
            )
    return learned._replace(slices=in_convention(learned.slices, learned.statistics, unseen))


def _read(rows: Rows, names: list[str], columns: Columns, counts: list[str]) -> Sequences:
    if both := [name for name in as_names(columns.ignore, "ignore") if name in names]:
        raise InvalidInput(f"{both[0]} is in the graph, so its column cannot be ignored")
    code = partial(
        read_cases,
        names=names,
        states=columns.states,
        bins=columns.bins,
        latent=columns.latent,
        continuous=[*as_names(columns.continuous, "continuous"), *counts],
    )
    latent: Collection[str] = getattr(columns.latent, "keys", tuple)()
    readings = [name for name in names if name not in latent]
    roles = Roles(names, readings, columns.by, columns.ignore)
    return read_sequences(rows, roles, lambda table, _: code(table)).sequences


def parents_by_name(dag: DAG) -> dict[str, list[str]]:
    """Each variable's parents, from a graph in which the step before has names like "Rain[-1]"."""
    parents: dict[str, list[str]] = {name.removesuffix(PREVIOUS): [] for name in dag.nodes}
    for parent, child in dag.edges:
        if child.endswith(PREVIOUS):
            raise InvalidInput(
                f"{parent} → {child} points into the step before, which has no parents of its own",
                Advice("write only the edges that enter the present step"),
            )
        base, bracket, lag = parent.rpartition("[-")
        if base.endswith(PREVIOUS) or (bracket and lag[:-1].isdecimal() and lag != "1]"):
            raise too_far_back(parent, child)
        parents[child].append(parent)
    return parents


def _blank_slices(
    parents: Mapping[str, list[str]],
    sequences: Sequences,
    counts: Collection[str],
    units: Mapping[str, Units],
) -> tuple[Slices, set[str]]:
    """Distributions yet to be learned, and the variables whose first distribution is not to be.

    Too few sequences cannot tell how a continuous variable starts. It then starts as widely as its
    whole column is spread; or, with no column, as a random walk over the longest sequence is. But
    if many sequences all start at one value, it starts there.
    """
    variables: dict[str, Any] = {v.name: as_meant(v) for v in sequences.cases.variables}
    variables |= {name + PREVIOUS: variable.previous for name, variable in variables.items()}

    def blank(name: str, own: list[str]) -> Distribution:
        child = variables[name]
        if name not in counts:
            return blank_distribution(child, [variables[parent] for parent in own])
        if odd := [parent for parent in own if isinstance(variables[parent], Continuous)]:
            raise InvalidInput(f"{name} is a count, so its parent {odd[0]} cannot be continuous")
        return Poisson(child, units[name].centre, [variables[parent] for parent in own])

    for name in counts:
        sequences.log_factorials(sequences.cases.names.index(name))  # Refuses what is no count.
    first, kept = [], set()
    for name, own in parents.items():
        if (present := [parent for parent in own if not parent.endswith(PREVIOUS)]) == own:
            continue
        first.append(blank(name, present))
        if isinstance(child := variables[name], Continuous) and not has_enough_starts(
            first[-1], sequences
        ):
            kept.add(name)
            centre, scale = units[name]
            if name not in sequences.cases.values:
                scale = math.sqrt(np.diff(sequences.starts).max())
            start = common_start(child, sequences)
            if start is not None and sequences.count >= FEWEST_FOR_A_POINT_MASS:
                centre, scale = start, 0.0
            first[-1] = (
                blank(name, []) if name in counts else LinearGaussian(child, centre, sd=scale)
            )
    return slices_of(first, [blank(name, own) for name, own in parents.items()]), kept


def _require_observed_effects(slices: Slices, unseen: Collection[int]) -> None:
    """EM would give a variable that nothing observed depends on the numbers of its random start."""
    count = len(slices.variables)
    informed = set(range(count)).difference(unseen)
    for _ in unseen:
        informed |= {v % count for f in slices.families if f.scope[-1] in informed for v in f.scope}
    if idle := sorted(set(unseen) - informed):
        raise InvalidInput(
            f"no row observes {slices.variables[idle[0]].name} or anything that depends on it, so "
            "nothing can be learned about it",
            Advice("give it an observed child"),
            Advice("leave it out"),
        )


def _prior(shape: Distribution, sample_size: float) -> Floats:
    if isinstance(shape, CPT):
        return np.full(shape.values.shape, sample_size / shape.values.size)
    return no_cases(shape)


def _with_units_set(family: Family, is_latent: bool) -> Family:
    """Nothing tells a latent variable's units, so its first row has intercept 0 and sd 1."""
    if not (is_latent and isinstance(family.shape, LinearGaussian)):
        return family
    held = np.zeros(family.shape.numbers.shape, np.bool_)
    held.flat[[0, family.shape.numbers.shape[-1] - 1]] = True
    return family._replace(held=held)
