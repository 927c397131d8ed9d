"""The effect by an instrument: its effect on the outcome, over its effect on the cause.

The graph alone does not make this Wald ratio an effect. It is the effect in the whole population if
that is linear and the same for all. If instead the instrument moves nobody the opposite way, it is
the mean effect among the compliers, those whom it moves (Imbens and Angrist, 1994).

The interval is Fieller's, or Anderson and Rubin's: all the values b for which the instrument has no
clear effect on Y − bX. It keeps its level however weak the instrument is.
"""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

import numpy as np

from pgm.causal.regression import Linearised, Regression
from pgm.causal.results import EffectEstimate, Interval
from pgm.causal.study import Study, count_cases, numbers_of, weights_of
from pgm.core.names import NameSet, known_name, listed
from pgm.data.cases import Cases
from pgm.graphs.instruments import instruments
from pgm.runtime.arrays import Floats
from pgm.runtime.errors import Advice, InvalidInput, NotIdentified

ASSUMPTIONS = ("linear", "monotonicity")
BOUND_IT = Advice("bound the effect", "pgm.bound_effect", rows=...)


def ways_by_instrument(study: Study) -> list[Advice]:
    """How the user can go on with an instrument, if the graph has one."""
    return [way for name in list(_instruments(study))[:1] for way in _ways(study, name)]


def by_instrument(study: Study, instrument: Any, assume: Any, level: float) -> EffectEstimate:
    """See `estimate_effect`. Without a name, the graph must have just one instrument."""
    name, covariates = _chosen(study, instrument)
    if assume is None:
        raise NotIdentified(
            f"the instrument {name} gives an effect only under a further assumption",
            *_ways(study, name),
            BOUND_IT,
        )
    cases = study.among_given(study.cases([name, *covariates]))
    if assume == "monotonicity" and not (_is_binary(cases, study.x) and _is_binary(cases, name)):
        raise InvalidInput(
            f"monotonicity is for a cause and an instrument of two states each, unlike {study.x} "
            f"and {name}",
            Advice("assume a linear effect", assume="linear"),
        )
    others = [covariate for covariate in covariates if covariate not in study.given]
    if _is_binary(cases, name):
        regression = Regression(cases, name, others, 1, 0)
    else:
        as_numbers = replace(cases, values={**cases.values, name: _numbers(cases, name)})
        regression = Regression(as_numbers, name, others, None, None)
    if regression.unsupported:
        raise NotIdentified(f"the cases lack overlap: {regression.widest_gap()}", BOUND_IT)
    if curved := assume == "monotonicity":
        regression.require_support()
    on_outcome = regression.effect(study.outcomes(cases), curved)
    on_cause = regression.effect(_doses(study, cases), curved)
    interval = _ratio(on_outcome, on_cause, level)
    if interval is None:
        raise NotIdentified(
            f"{name} is too weak an instrument: its effect on {study.x}, {on_cause.value:.2g} with "
            f"a standard error of {on_cause.error:.2g}, may well be zero",
            BOUND_IT,
        )
    contrast, assumed = study.contrast, [f"the effect of {study.x} is linear, and the same for all"]
    if assume == "monotonicity":
        contrast += " among compliers"
        contrast += " in the selected cases" * bool(study.effect.dag.selected)
        assumed = [f"{name} moves {study.x} the same way in all whom it moves"]
    if lines := [line for line in regression.lines if line != name]:
        shape = "smooth" if curved else "linear"
        assumed.append(f"{study.x} and {study.y} are {shape} in {listed(lines)}")
    using = NameSet([name, *others])
    count = count_cases(weights_of(cases))
    return EffectEstimate(
        *interval, level, contrast, "instrument", using, None, tuple(assumed), count
    )


def _instruments(study: Study) -> dict[str, NameSet]:
    effect, dag = study.effect, study.effect.dag
    if study.given:
        marked = type(dag)(dag, adjusted=list(study.given))
        effect = type(effect)(marked, effect.xs, effect.ys, dag.named(effect.hidden))
    return instruments(effect)


def _chosen(study: Study, instrument: Any) -> tuple[str, NameSet]:
    found = _instruments(study)
    if instrument is None and len(found) == 1:
        return next(iter(found.items()))
    ways = [Advice("choose one", instrument=name) for name in list(found)[:1]]
    if instrument is None:
        raise InvalidInput(f"the graph has several instruments: {listed(found)}", *ways)
    if (name := known_name(instrument, study.effect.dag.nodes)) not in found:
        fault = "has no column" if name in study.absent else "is no instrument in this graph"
        those = f"; the instruments are {listed(found)}" if found else ""
        raise NotIdentified(f"{name} {fault}{those}", *ways)
    return name, found[name]


def _ways(study: Study, name: str) -> list[Advice]:
    linear = Advice("assume one linear effect for all", instrument=name, assume="linear")
    if not _is_binary(study.own, study.x):
        return [linear]
    compliers = f"find the effect among those whom {name} moves, assuming it moves all one way,"
    return [Advice(compliers, instrument=name, assume="monotonicity"), linear]


def _is_binary(cases: Cases, name: str) -> bool:
    return len(cases.variables[cases.names.index(name)]) == 2


def _numbers(cases: Cases, name: str) -> Floats:
    if name in cases.values:
        return cases.values[name]
    place = cases.names.index(name)
    if (numbers := numbers_of(cases.variables[place])) is None:
        raise InvalidInput(
            f"with an instrument, {name} must hold numbers or have two states",
            Advice("merge its states into two"),
        )
    return np.asarray(numbers[cases.codes[place]])


def _doses(study: Study, cases: Cases) -> Floats:
    """The cause, on a scale on which the treated value is one more than the control."""
    if _is_binary(cases, study.x):
        return np.asarray(cases.codes[0] == study.treated, np.float64)
    numbers, step = _numbers(cases, study.x), 1.0
    states = None if study.is_continuous(study.x) else numbers_of(cases.variables[0])
    if states is not None:
        step = states[study.treated] - states[study.control]
    elif study.treated is not None:
        step = study.treated - study.control
    return numbers / step


def _ratio(top: Linearised, bottom: Linearised, level: float) -> Interval | None:
    """The roots in b of (top − b bottom)² = t² Var(top − b bottom). None if they bound nothing."""
    critical = top.critical(level) ** 2
    square = bottom.value**2 - critical * bottom.error**2
    if square <= 0:
        return None
    cross = top.value * bottom.value - critical * top.covariance(bottom)
    constant = top.value**2 - critical * top.error**2
    half = math.sqrt(max(float(cross**2 - square * constant), 0))
    value = top.value / bottom.value
    error = top._replace(influence=(top.influence - value * bottom.influence) / bottom.value).error
    return Interval(value, error, float((cross - half) / square), float((cross + half) / square))
