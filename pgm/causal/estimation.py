"""`estimate_effect`: choose a formula that the graph allows and the cases support, and estimate it.

Several formulas may give the same effect. They are tried in the order of their usual precision, and
the first is taken for which the cases overlap fully and none is dropped, or else the one that they
support best. The choice never looks at the outcomes.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING, Any, Literal

from pgm.bayesnet.provenance import IMMATERIAL
from pgm.causal.estimators import Estimator, Options, estimator_for
from pgm.causal.evaluation import sampling_error
from pgm.causal.instrumental import ASSUMPTIONS, BOUND_IT, by_instrument, ways_by_instrument
from pgm.causal.results import EffectEstimate
from pgm.causal.study import Study, count_cases, numbers_of, weights_of
from pgm.core.names import Names, NameSet, check_choice, listed
from pgm.graphs.identification import Estimand
from pgm.graphs.identification.algorithm import CausalQuery
from pgm.runtime.checks import as_count, as_number
from pgm.runtime.errors import Advice, Error, InvalidInput, NotIdentified, TooLarge
from pgm.runtime.rng import settle_seed

if TYPE_CHECKING:
    from pgm.core.evidence import Given
    from pgm.data.cases import Rows
    from pgm.data.discretize import Binning
    from pgm.data.encoding import States, Weights
    from pgm.graphs.base import Edges

_MOST_FORMULAS = 12
_MOST_UNSUPPORTED = 0.25  # However few the cases are.
_MOST_FOR_A_PART = 0.9
_SAMPLING_WEIGHTS = "each row is one case, since the weights are not whole numbers"
_ASK_ABOUT_A_PART = Advice("ask about a part of the population that has both", given=...)


def estimate_effect(
    rows: Rows,
    graph: Edges,
    x: Names | None = None,
    y: Names | None = None,
    given: Given = None,
    *,
    treated: Any = None,
    control: Any = None,
    state: Any = None,
    direct: bool = False,
    instrument: str | None = None,
    assume: Literal["linear", "monotonicity"] | None = None,
    level: float = 0.95,
    draws: int = 2000,
    states: States = None,
    bins: Binning | None = None,
    continuous: Names = (),
    weights: Weights = None,
    missing: Literal["error", "drop"] = "error",
    seed: int | None = None,
) -> EffectEstimate:
    """How much the mean of Y would differ if X were forced to one value rather than another.

    Args:
        rows: A DataFrame, a mapping of columns, or the path of a file.
        graph: A `DAG`, or anything that builds one. A node with no column counts as unobserved.
        x: The cause; by default the graph's exposure.
        y: The outcome; by default the graph's.
        given: States that mark the part of the population to find the effect in.
        treated: The value of X whose effect is sought. Of two states it is by default the larger
            number, or the one like "yes". For a continuous X, the default is one unit more.
        control: The value to compare it with.
        state: The state of Y whose probability is compared. By default it is the one like "yes",
            and states that are numbers are averaged.
        direct: Find the effect along the arrow from X to Y alone.
        instrument: A node to use as an instrument. It needs `assume`.
        assume: "linear" fits straight lines without a test, and takes an instrument's effect as
            that of all.
            "monotonicity" takes the instrument to move nobody the opposite way; the effect is then
            that among those whom it moves.
        level: How often the interval is to hold the true effect.
        draws: The number of bootstrap resamples, for discrete variables.
        states: As in `BayesNet.fit`.
        bins: Likewise.
        continuous: Likewise.
        weights: How many cases each row stands for. If they are not all whole numbers, each row is
            one case, and they are its sampling weight.
        missing: "drop" leaves out the rows that miss a value that the formula needs.
        seed: The same seed gives the same interval.

    Raises:
        NotIdentified: If the graph allows no formula, the cases lack overlap, or the estimate
            would rest on straight lines that the cases contradict.

    >>> stones = {
    ...     "Size": ["small"] * 4 + ["large"] * 4,
    ...     "Surgery": ["yes", "yes", "no", "no"] * 2,
    ...     "Cured": ["yes", "no"] * 4,
    ...     "Cases": [81, 6, 234, 36, 192, 71, 55, 25],
    ... }
    >>> graph = "Size -> Surgery, Cured; Surgery -> Cured"
    >>> found = pgm.estimate_effect(stones, graph, "Surgery", "Cured", weights="Cases", seed=0)
    >>> round(found.value, 3), found.method, found.using
    (0.054, 'adjustment', {'Size'})
    """
    level = as_number(level, "level", positive=True, below=1)
    options = Options(level, as_count(draws, "draws", 100), settle_seed(seed), assume == "linear")
    if assume is not None:
        check_choice(assume, "assumption", ASSUMPTIONS)
    if direct and instrument is not None:
        raise InvalidInput("an instrument gives the total effect, and not the direct one")
    reading = {"states": states, "bins": bins, "weights": weights}
    contrast = treated, control, state
    study = Study(
        rows,
        graph,
        x,
        y,
        given,
        contrast,
        continuous=continuous,
        missing=missing,
        direct=direct,
        is_sample=True,
        **reading,
    )
    try:
        if instrument is not None:
            found = by_instrument(study, instrument, assume, level)
        else:
            found = _by_formula(study, assume, options)
    except NotIdentified as error:
        if direct or study.own.values or study.effect.dag.selected:  # These have no bounds.
            error.advice = tuple(way for way in error.advice if way.function != BOUND_IT.function)
        raise
    if study.has_sampling_weights:
        return replace(found, assumptions=(*found.assumptions, _SAMPLING_WEIGHTS))
    return found


def _by_formula(study: Study, assume: str | None, options: Options) -> EffectEstimate:
    """If there is none, an instrument stands in for a user who has stated its assumption."""
    query = CausalQuery(study.effect, NameSet(study.given))
    direct = study.effect.direct
    if study.x not in study.effect.dag.ancestors([study.y, *study.given]):  # Even if selected.
        return _estimate(
            study, _best_supported(study, iter([query.no_effect()]), options), options.level
        )
    try:
        formulas = query.direct_formulas() if direct else query.formulas()
    except NotIdentified as error:
        ways = [] if direct else ways_by_instrument(study)
        if not ways or assume is None:
            if absent := study.absent - study.effect.dag.selected:
                error.reason += f". The table has no column for {listed(sorted(absent))}"
            error.advice = (*ways, *error.advice)
            raise
    else:
        return _estimate(study, _best_supported(study, formulas, options), options.level)
    return by_instrument(study, None, assume, options.level)


def _best_supported(study: Study, formulas: Iterator[Estimand], options: Options) -> Estimator:
    found = list[Estimator]()
    errors = list[Error]()
    most = len(study.cases([]))
    for estimand in islice(formulas, _MOST_FORMULAS):
        try:
            cases = study.cases(estimand.variables)
            estimator = estimator_for(study, estimand, cases, options)
            found.append(estimator._replace(cases_lost=most - len(cases)))
        except InvalidInput as error:
            errors.append(error)
        except TooLarge as error:
            errors.append(TooLarge(error.reason, *_ways_by_lines(study, estimand), *error.advice))
        if found and not found[-1].unsupported and not found[-1].cases_lost:
            break
    if not found:
        raise errors[0]
    best = min(found, key=lambda each: (round(each.unsupported, 9), each.cases_lost))
    count = count_cases(weights_of(best.cases))
    allowed = min(IMMATERIAL + sampling_error(count), _MOST_UNSUPPORTED)
    if best.unsupported > allowed:
        raise NotIdentified(
            f"the cases lack overlap: {best.unsupported:.0%} of the effect of {study.x} on "
            f"{study.y} is left open, since {best.widest_gap()}",
            *[_ASK_ABOUT_A_PART] * (best.unsupported < _MOST_FOR_A_PART),
            *_ways_by_lines(study, best.estimand),
            *[BOUND_IT] * (not best.cases.values),
        )
    return best


def _ways_by_lines(study: Study, estimand: Estimand) -> list[Advice]:
    """Covariates whose states are numbers need no stratum each, if their effects are smooth."""
    if estimand.method != "adjustment":
        return []
    cases = study.cases(estimand.using)
    states = (v for v in cases.variables if v.name in estimand.using - cases.values.keys())
    numeric = [variable.name for variable in states if numbers_of(variable) is not None]
    return [Advice("take the covariates for numbers", continuous=numeric)] * bool(numeric)


def _estimate(study: Study, estimator: Estimator, level: float) -> EffectEstimate:
    estimand, direct = estimator.estimand, study.effect.direct
    covariates = (v for v in estimator.cases.variables if v.name not in estimand.axes)
    binned = [v.name for v in covariates if v.cuts and v.name not in estimator.cases.values]
    coarse = (f"differences within a bin of {listed(binned)} do not matter",) * bool(binned)
    return EffectEstimate(
        *estimator.run(),
        level=level,
        contrast=study.contrast + f" with the other causes of {study.y} held" * direct,
        method=estimand.method,
        using=estimand.using or NameSet(estimand.variables.difference(estimand.axes)),
        formula=None if direct else estimand,
        assumptions=estimator.assumptions + coarse,
        cases=count_cases(weights_of(estimator.cases)),
        unsupported=estimator.unsupported,
    )
