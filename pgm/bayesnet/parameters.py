"""Learning the CPTs of a Bayesian network from cases.

The likelihood is a product over families, so each row of each CPT is learned by counting. A
Dirichlet prior adds imagined cases to the counts, and the result is the posterior mean. BDeu
spreads a fixed number of them evenly over each table; `update` takes them from the network itself.
Where values are missing, EM supplies expected counts.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from pgm.bayesnet.em import impossible_row
from pgm.bayesnet.gate_learning import rebuilt, tables_of
from pgm.bayesnet.incomplete import Task, learn_by_em
from pgm.bayesnet.peaks import Search
from pgm.bayesnet.provenance import Learned, Provenance, row_weights
from pgm.core.cpt import CPT
from pgm.core.factor import Factor, require_table
from pgm.core.linear_gaussian import Distribution
from pgm.core.names import NameSet
from pgm.core.noisy_max import NoisyMax
from pgm.core.table_literals import describe_row
from pgm.core.variable import Variable
from pgm.data.cases import Cases
from pgm.data.counts import family_counts
from pgm.data.fitting import Fitting, as_amount, require_cases
from pgm.graphs.dag import DAG
from pgm.runtime.arrays import Flags, Floats, frozen
from pgm.runtime.errors import Advice, InvalidInput
from pgm.runtime.memory import format_count, require_memory, room_beside, within

_BYTES_A_CELL_COUNTED = 24
_BYTES_A_CELL_IN_EM = 300
_BYTES_A_CELL_BESIDE_THE_E_STEP = 180
_FEWEST_LABELS_A_STATE = 5  # With fewer, a variable that most cases leave out counts as latent.

GIVE_WEIGHT = Advice("let the present numbers count", weight=1)
"""The way to a prior in `update`."""


class Fit(NamedTuple):
    """Learned CPTs, with the records that the network keeps."""

    cpts: Sequence[Distribution]
    fitting: Fitting
    provenance: Provenance


def fit_cpts(
    cases: Cases,
    dag: DAG,
    latent: Collection[str],
    sample_size: float | None,
    pseudocount: float | None,
    search: Search,
) -> Fit:
    """The CPTs for a DAG whose nodes are the cases' variables, under BDeu or a pseudocount."""
    prior_for = prior_counts(sample_size, pseudocount)
    priors = []
    for number, child in enumerate(cases.variables):
        family = (*(cases.variables[parent] for parent in dag.parent_lists.of(number)), child)
        require_table(family, f"the CPT of {child.name}")
        priors.append(Factor.unchecked(family, prior_for(tuple(map(len, family)))))
    _require_room(cases, sum(prior.values.size for prior in priors), _needs_em(cases, []))
    task = Task(priors, [], [], partial(_telling_apart_in_fit, latent))
    return _learn(cases, task, search, use_a_prior(pseudocount), known=())


def use_a_prior(pseudocount: float | None) -> Advice:
    """The way to a prior in `fit`, by the option that the user has chosen."""
    option = "equivalent_sample_size" if pseudocount is None else "pseudocount"
    return Advice("use a prior", **{option: 1})


def prior_counts(
    sample_size: float | None, pseudocount: float | None
) -> Callable[[tuple[int, ...]], Floats]:
    """From the shape of a CPT to the imagined cases in its cells."""
    if sample_size is not None and pseudocount is not None:
        raise InvalidInput("give equivalent_sample_size or pseudocount, not both")
    each = as_amount(pseudocount or 0, "pseudocount")
    default = 1.0 if pseudocount is None else 0.0
    spread = as_amount(default if sample_size is None else sample_size, "equivalent_sample_size")

    @cache
    def prior_for(shape: tuple[int, ...]) -> Floats:
        return np.broadcast_to(each + spread / math.prod(shape), shape)

    return prior_for


def update_cpts(
    cases: Cases,
    cpts: Sequence[CPT],
    before: Provenance | None,
    weight: float | None,
    fixed: Collection[str],
    search: Search,
) -> Fit:
    """The CPTs after the cases, if each row is worth `weight`, or its own cases."""
    weight = None if weight is None else as_amount(weight, "weight")
    before = before or Provenance({}, NameSet(), 1.0)
    free = [cpt for cpt in cpts if cpt.child.name not in fixed]
    kept = [cpt for cpt in cpts if cpt.child.name in fixed]
    if not free:
        raise InvalidInput("every CPT is fixed, so there is nothing to update")
    tables = [
        part for cpt in cpts for part in (cpt.parts() if isinstance(cpt, NoisyMax) else [cpt])
    ]
    cells = sum(table.values.size for table in tables)
    gates = [cpt for cpt in free if isinstance(cpt, NoisyMax)]
    _require_room(cases, cells, bool(gates) or _needs_em(cases, kept), copies=2)
    earlier = [cpt for cpt in free if not isinstance(cpt, NoisyMax)]
    earlier += [table for gate in gates for table in tables_of(gate)]
    records = {name: own for name, own in before.tables.items() if name not in before.forced}
    priors = []
    for cpt in earlier:
        sample_size = row_weights(records.get(cpt.child.name), weight)
        priors.append(Factor.unchecked(cpt.variables, sample_size[..., None] * cpt.values))
    task = Task(priors, kept, earlier, _telling_apart_in_update, gates, has_prior=weight != 0)
    known = before.tables.keys() - before.latent if weight != 0 else ()
    fit = _learn(cases, task, search, GIVE_WEIGHT, known)
    by_child = {cpt.child: cpt for cpt in fit.cpts}
    provenance = before.updated(fit.provenance, cpts, weight)
    return Fit([by_child.get(cpt.child, cpt) for cpt in cpts], fit.fitting, provenance)


def _require_room(cases: Cases, cells: int, by_em: bool, copies: int = 0) -> None:
    """Refuse unless the cases fit beside every copy of the tables that learning makes."""
    each = (_BYTES_A_CELL_IN_EM if by_em else _BYTES_A_CELL_COUNTED) + 8 * copies
    require_memory(
        each * cells + cases.codes.nbytes,
        f"learning tables of {format_count(cells)} cells{' by EM' if by_em else ''}",
        Advice("give the variables fewer parents or fewer states"),
    )


def _needs_em(cases: Cases, fixed: Sequence[CPT]) -> bool:
    """A long noisy gate has variables inside it, which no case observes."""
    chains = (cpt for cpt in fixed if isinstance(cpt, NoisyMax) and len(cpt.parts()) > 1)
    return bool(cases.has_missing.any() or any(True for _ in chains))


def _learn(cases: Cases, task: Task, search: Search, prior: Advice, known: Collection[str]) -> Fit:
    """Earlier cases observed the `known` variables, and `prior` says how to ask for a prior."""
    total = require_cases(cases)
    search = search.checked()
    if task.gates or _needs_em(cases, task.fixed):
        return _by_em(cases, task, search, prior, known)
    families = [[cases.numbers[v.name] for v in t.variables] for t in [*task.priors, *task.fixed]]
    counted = family_counts(cases, families)
    for cpt, counts in zip(task.fixed, counted[len(task.priors) :], strict=True):
        require_possible(cpt, counts)
    cpts, records = [], {}
    for table, counts in zip(task.priors, counted, strict=False):
        values = counts + table.values
        sums = np.add.reduce(values, axis=-1, keepdims=True)
        if np.count_nonzero(sums) < sums.size:
            refuse_undefined(table, sums == 0, prior)
        values /= sums
        cpts.append(CPT.unchecked(table.variables, values))
        supported = np.logical_or.reduce(counts, axis=-1)
        records[table.variables[-1].name] = Learned(
            frozen(counts), supported, sample_size=sums[..., 0]
        )
    provenance = Provenance(records, NameSet(), one_case(cases) / total)
    return Fit(cpts, Fitting("counting", total, ()), provenance)


def _by_em(cases: Cases, task: Task, search: Search, prior: Advice, known: Collection[str]) -> Fit:
    held = _BYTES_A_CELL_BESIDE_THE_E_STEP * sum(table.values.size for table in task.priors)
    with within(room_beside(held, "EM's copies of the tables")):
        estimates, fitting, seldom, informed = learn_by_em(cases, task, search)
    numbers = cases.numbers
    latent = latent_among(cases, seldom, known)
    cpts, records = [], {}
    for table, estimate in zip(task.priors, estimates, strict=True):
        refuse_undefined(table, estimate.undefined, prior)
    for table, estimate in zip(task.plain, estimates, strict=False):
        cpts.append(CPT.unchecked(table.variables, estimate.values))
        name, shape = table.names[-1], table.values.shape
        supported = np.logical_or.reduce(estimate.available, axis=-1)
        through_latent = name in informed and not latent.isdisjoint(table.names)
        if through_latent:  # Its rows are supported as far as the rest of the family is observed.
            (seen,) = family_counts(cases, [[numbers[n] for n in table.names if n not in latent]])
            seen = seen.reshape([1 if v.name in latent else len(v) for v in table.variables])
            supported = np.broadcast_to(seen.any(axis=-1), shape[:-1])
        counts = estimate.counts, estimate.available, table.values
        records[name] = Learned.by_em(*counts, supported, through_latent)
    for gate in rebuilt(task.gates, (estimate.values for estimate in estimates[len(cpts) :])):
        cpts.append(gate)
        through_latent = gate.child.name in informed and not latent.isdisjoint(gate.names)
        records[gate.child.name] = Learned.uncounted(through_latent)
    return Fit(cpts, fitting, Provenance(records, latent, one_case(cases) / fitting.cases))


def require_possible(fixed: CPT, counts: Floats) -> None:
    """Refuse cases in the cells that a CPT which is not learned rules out."""
    if counts[fixed.values == 0].any():
        raise impossible_row()


def latent_among(cases: Cases, seldom: Mapping[str, float], known: Collection[str]) -> NameSet:
    """The variables whose observed weight is too low to tell their states apart, if not `known`."""
    few = _FEWEST_LABELS_A_STATE * one_case(cases)
    return NameSet(
        name
        for name, weight in seldom.items()
        if name not in known and weight < few * len(cases.variables[cases.numbers[name]])
    )


def one_case(cases: Cases) -> float:
    """The weight of one case: 1, unless some row weighs less."""
    weights = cases.weights
    return 1.0 if weights is None else float(weights.min(initial=1, where=weights > 0))


def refuse_undefined(table: Factor | Distribution, undefined: Flags, prior: Advice) -> None:
    """Raise if any cell of a table is undefined. `prior` says how to ask for a prior."""
    if undefined.any():
        *others, child = table.variables
        parents = [parent for parent in others if isinstance(parent, Variable)]
        *states, _ = np.unravel_index(undefined.argmax(), undefined.shape)
        given = f" given {describe_row(parents, map(int, states))}" if states else ""
        raise InvalidInput(
            f"no case tells anything about {child.name}{given}, so maximum likelihood leaves it "
            "undefined",
            prior,
        )


def _telling_apart_in_fit(latent: Collection[str], variable: Variable) -> list[Advice]:
    name, size = variable.name, len(variable)
    if name in latent:
        return [
            Advice("number its states", latent={name: size}),
            Advice(f"add a column for {name} that labels some rows, and stop calling it latent"),
            Advice("start from CPTs that tell them apart", "BayesNet(cpts).update", rows=...),
        ]
    return [
        Advice(f"label some rows with each state of {name}"),
        Advice("empty its column and number its states", states={name: list(range(size))}),
        Advice("start from CPTs that tell them apart", "BayesNet(cpts).update", rows=...),
    ]


def _telling_apart_in_update(variable: Variable) -> list[Advice]:
    return [
        Advice(f"label some rows with each state of {variable.name}"),
        Advice(f"let the CPT of a child of {variable.name} differ between them"),
    ]
