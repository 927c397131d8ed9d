"""Learning a mixed network from cases with missing values: what they can tell, and EM for it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import chain

import numpy as np

from pgm.bayesnet.em import Pass
from pgm.bayesnet.incomplete import require_told_apart, seldom_observed
from pgm.bayesnet.mixed.em import MixedProblem, best_run
from pgm.bayesnet.mixed.expectation import Expectation
from pgm.bayesnet.mixed.latent import in_convention
from pgm.bayesnet.mixed.least_squares import Task
from pgm.bayesnet.mixed.starts import random_starts, units_of
from pgm.bayesnet.mixed.support import SPARE_CASES
from pgm.bayesnet.parameters import refuse_undefined
from pgm.bayesnet.peaks import Search
from pgm.core.continuous import Continuous
from pgm.core.cpt import CPT
from pgm.core.linear_gaussian import Distribution
from pgm.core.names import counted
from pgm.core.variable import Variable
from pgm.data.cases import Cases
from pgm.data.fitting import Fitting
from pgm.runtime.arrays import Floats
from pgm.runtime.errors import Advice, InvalidInput
from pgm.runtime.rng import generator


def learn_by_em(
    cases: Cases, task: Task, observed: list[Floats], hidden: Mapping[str, float], search: Search
) -> tuple[list[Distribution], list[Floats], Fitting]:
    """The distributions at the best peak found, and their expected counts or moments.

    `observed` are the counts and moments of the cases that observe each whole family.
    `hidden` has the weight of the cases that observe each seldom observed variable.
    """
    families = task.families
    units = task.units or units_of(cases)
    shapes = [family.shape for family in families]
    is_update = task.units is not None
    if not is_update:
        require_identified(cases, shapes)
    expect = Expectation(cases, shapes, units)
    problem = MixedProblem(families, expect, cases.total_weight, units)
    rng = generator(search.seed if hidden or search.seed is not None else 0)
    starts = random_starts(cases, families, list(hidden), rng)
    restarts = search.restart_count(bool(hidden) and not is_update)
    run = best_run(problem, chain([shapes] * is_update, starts), restarts, search)
    if not task.has_prior:
        _refuse_uninformed(problem, run.last, observed, task.prior_advice)
    distributions = problem.distributions(run.last.cells)
    statistics = problem.statistics(run.last)
    if not is_update and (latent := [name for name, weight in hidden.items() if not weight]):
        distributions = in_convention(distributions, statistics, latent)
        _, statistics = expect(distributions)
    fitting = Fitting("em", cases.total_weight, tuple(run.history), run.converged)
    return distributions, statistics, fitting


def _refuse_uninformed(
    problem: MixedProblem, last: Pass, observed: list[Floats], prior: Advice
) -> None:
    """With no prior, a row that the cases say nothing about would keep the numbers of its start."""
    suspects = []
    for family, own in zip(problem.families, observed, strict=True):
        if family.prior is None or len(getattr(family.shape.child, "states", ())) == 1:
            suspects.append(np.zeros(1, np.bool_))
        elif isinstance(family.shape, CPT):
            suspects.append(np.asarray(~own.any(axis=-1)))
        else:
            is_free = True if family.exact is None else ~family.exact
            suspects.append(np.asarray((own[..., 0, 0] == 0) & is_free))
    if any(own.any() for own in suspects):
        for family, rows in zip(problem.families, problem.uninformed(last, suspects), strict=True):
            refuse_undefined(family.shape, rows[..., None], prior)


def require_identified(cases: Cases, shapes: Sequence[Distribution]) -> None:
    """Refuse what EM would fill with numbers that only its start decides."""
    hidden = seldom_observed(cases)
    observes = dict(zip(cases.names, cases.codes >= 0, strict=True))
    parents = {name for own in shapes for name in own.names[:-1]}
    for own in shapes:
        child, name = own.child, own.child.name
        if hidden.get(name) == 0 and isinstance(child, Continuous) and name not in parents:
            raise InvalidInput(
                f"no case observes {name} or a child of it, so nothing can be learned about it",
                Advice("leave it out"),
            )
        if isinstance(child, Variable) and name in hidden and name in parents:
            unlabelled = np.setdiff1d(np.arange(len(child)), cases.codes[cases.numbers[name]])
            ways = [Advice("number its states", latent={name: len(child)})] * (not hidden[name])
            ways.append(Advice(f"label some rows with each state of {name}"))
            require_told_apart(
                child, unlabelled[:2].tolist() if len(unlabelled) > 1 else None, ways
            )
        for parent in own.names[:-1] if isinstance(child, Continuous) else ():
            together = int(np.count_nonzero(observes[name] & observes[parent]))
            if hidden.get(name) != 0 and hidden.get(parent) != 0 and together < SPARE_CASES:
                raise InvalidInput(
                    f"{parent} and {name} are observed together in {counted(together, 'case')}, "
                    "too few to tell how one depends on the other",
                    Advice("take that edge out"),
                )
