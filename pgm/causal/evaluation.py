"""The value of a formula on a distribution, and how much of it the distribution leaves open.

A formula may condition on states that never occur, which is a failure of overlap, or positivity.
Its conditionals are then undefined in those rows. Setting them to whatever makes the answer least
gives a lower bound on each probability. What those bounds lack of summing to one is the share of
the answer that is unsupported.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from enum import Enum, auto
from typing import Any

import numpy as np

from pgm.bayesnet import BayesNet
from pgm.causal.sources import Counted, Exact, Source, complete_cases
from pgm.causal.tables import ONE, Stack, sum_product
from pgm.core.cpt import CPT
from pgm.core.factor import Factor
from pgm.core.linear_gaussian import LinearGaussian
from pgm.core.names import as_mapping, known_name, listed
from pgm.core.table_literals import describe_row
from pgm.data.encoding import read_cases
from pgm.graphs.identification import Estimand
from pgm.graphs.identification.expressions import (
    Probability,
    Product,
    Ratio,
    Sum,
    Term,
    probabilities_in,
)
from pgm.model import Model
from pgm.runtime.arrays import Floats
from pgm.runtime.errors import Advice, NotIdentified

ROUNDING = 1e-9


class Fill(Enum):
    """What an undefined conditional is taken to be."""

    NOTHING = auto()
    UNIFORM = auto()
    LEAST = auto()
    MOST = auto()


_OPPOSITE = {Fill.LEAST: Fill.MOST, Fill.MOST: Fill.LEAST}


class Evaluator:
    """Expressions on one source. A term that occurs twice is computed once."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._known = dict[tuple[Term, Fill], Stack]()
        self._sizes = {name: len(variable) for name, variable in source.variables.items()}
        self.is_defined = True
        """Whether every conditional so far was defined in all of its rows."""

    def product(self, terms: Product, fill: Fill, over: frozenset[str] = frozenset()) -> Stack:
        """The product of the terms, summed over some names."""
        for term in terms:
            if (term, fill) not in self._known:
                self._known[term, fill] = self._term(term, fill)
        return sum_product([self._known[term, fill] for term in terms], over, self._sizes, ONE)

    def _term(self, term: Term, fill: Fill) -> Stack:
        if isinstance(term, Sum):
            return self.product(term.terms, fill, term.over)
        if isinstance(term, Probability):
            top = self._source.joint(sorted(term.free))
        else:
            top = self.product(term.terms, fill)
        bottom = top.total(term.head)
        if isinstance(term, Ratio) and fill in _OPPOSITE:
            # A share is least when its own weight is least and the other states' weights are most.
            rest = self.product(term.terms, _OPPOSITE[fill])
            bottom = top.values + np.maximum(rest.total(term.head) - rest.values, 0)
        states = math.prod(self._sizes[name] for name in term.head)
        filler = {Fill.UNIFORM: 1 / states, Fill.MOST: 1.0}.get(fill, 0.0)
        self.is_defined &= bool((bottom > 0).all())
        shares = np.full(top.values.shape, filler)
        return Stack(top.names, np.divide(top.values, bottom, out=shares, where=bottom > 0))


class Interventional:
    """P(y | do(x), given) by a formula. Arrays have the `axes` of the formula, after any others."""

    def __init__(self, estimand: Estimand, source: Source) -> None:
        self._estimand, self._source = estimand, source
        self.variables = tuple(source.variables[name] for name in estimand.axes)
        self._names = (*estimand.arbitrary, *estimand.axes)
        self._arbitrary = tuple(range(1, 1 + len(estimand.arbitrary)))
        self._outcomes = tuple(range(-len(estimand.y), 0))
        evaluator = Evaluator(source)
        least = filled = self._evaluated(evaluator, Fill.UNIFORM)
        if not evaluator.is_defined:
            least = self._evaluated(evaluator, Fill.LEAST)
        least = self._normalised(least, by=filled)
        self._weights = self._weights_of_arbitrary(least.sum(self._outcomes, keepdims=True))
        self.least: Floats = self._averaged(least)[0]
        """A lower bound on each probability."""
        self.unsupported: Floats = np.where(
            (rest := 1 - self.least.sum(self._outcomes)) > ROUNDING, rest, 0.0
        )
        """For each state of X and the given nodes, the share of the answer that is left open."""

    def on(self, source: Source) -> Floats:
        """The distributions by another source, such as resamples, over what each one supports."""
        table = self._averaged(self._evaluated(Evaluator(source), Fill.NOTHING))
        return self._normalised(table, by=table)

    def widest_gap(self, row: Mapping[str, int]) -> str:
        """Some states that this row of the answer needs and the source lacks, in words."""
        widest, words = -1.0, "some of the states that the formula needs"
        for term in probabilities_in(self._estimand.terms):
            context = sorted(term.given)
            others = sorted(term.given - row.keys())
            weights = self._source.joint(others).over(context)[0]
            for name in term.given & row.keys():
                is_asked = np.arange(len(self._source.variables[name])) == row[name]
                weights = weights * Stack((name,), is_asked[None] + ROUNDING).over(context)[0]
            lacking = np.where(self._source.joint(context).values[0] > 0, -1.0, weights)
            if lacking.max() > widest:
                widest = lacking.max()
                states = np.unravel_index(lacking.argmax(), lacking.shape)
                words = describe_row([self._source.variables[n] for n in context], map(int, states))
        return words

    def _evaluated(self, evaluator: Evaluator, fill: Fill) -> Floats:
        table = evaluator.product(self._estimand.terms, fill).over(self._names)
        sizes = [len(self._source.variables[name]) for name in self._names]
        return np.broadcast_to(table, (len(table), *sizes))

    def _normalised(self, table: Floats, by: Floats) -> Floats:
        totals = by.sum(self._outcomes, keepdims=True)
        return np.asarray(np.divide(table, totals, out=np.zeros(table.shape), where=totals > 0))

    def _weights_of_arbitrary(self, supported: Floats) -> Floats:
        """Of the states that support the most, each counts as often as it occurs."""
        if not self._arbitrary:
            return np.ones(1)
        frequencies = self._source.joint(self._names[: -len(self._outcomes)]).over(self._names)
        is_best = supported >= supported.max(self._arbitrary, keepdims=True) - ROUNDING
        weights = is_best * (frequencies + ROUNDING * frequencies.sum())
        return np.asarray(weights / weights.sum(self._arbitrary, keepdims=True))

    def _averaged(self, table: Floats) -> Floats:
        return np.asarray((table * self._weights).sum(self._arbitrary))


def sampling_error(cases: float) -> float:
    """The largest standard error that a proportion among so many cases can have."""
    return 0.5 / math.sqrt(cases)


def evaluate(estimand: Estimand, source: Any, at: Any, missing: Any, **reading: Any) -> Any:
    """See `Estimand.evaluate`."""
    names: Sequence[str] = list(estimand.variables)
    if _is_linear_gaussian(source) and len(estimand.y) == 1 and at is None:
        from pgm.causal.covariances import on_gaussian

        return on_gaussian(estimand, source.query(names))
    if isinstance(source, Model | Factor):
        source = Exact(source, names)
    else:
        cases = read_cases(source, names, continuous=(), **options_for(names, **reading))
        source = Counted.of(complete_cases(cases, missing))
    answer = Interventional(estimand, source)
    parents = estimand.axes[: -len(estimand.y)]
    fixed = {
        known_name(name, parents): source.variables[known_name(name, parents)].index(state)
        for name, state in as_mapping({} if at is None else at, "at maps names to states").items()
    }
    cut = tuple(fixed.get(name, slice(None)) for name in parents)
    scope = tuple(variable for variable in answer.variables if variable.name not in fixed)
    unsupported = np.asarray(answer.unsupported[cut])
    if unsupported.max() > min(sampling_error(source.cases), 0.5):
        worst = map(int, np.unravel_index(unsupported.argmax(), unsupported.shape))
        row = fixed | dict(zip((v.name for v in scope), worst, strict=False))
        asked = describe_row([source.variables[name] for name in row], row.values())
        has_others = unsupported.min() <= sampling_error(source.cases)
        raise NotIdentified(
            f"{unsupported.max():.0%} of the distribution of {listed(estimand.y)} for {asked} is "
            f"left open, since {answer.widest_gap(row)} never occurs",
            *[Advice("ask for the other rows alone", at=...)] * bool(has_others),
        )
    table = np.ascontiguousarray(answer.on(source)[0][cut])
    return (CPT if len(estimand.y) == 1 else Factor).unchecked(scope, table)


def _is_linear_gaussian(source: Any) -> bool:
    """Whether it is a network of linear Gaussians alone."""
    return isinstance(source, BayesNet) and all(
        isinstance(own, LinearGaussian) for own in source.factors
    )


def options_for(names: Sequence[str], states: Any = None, **others: Any) -> dict[str, Any]:
    """The options of `read_cases`, less the states of variables that a formula does not need."""
    declared = as_mapping({} if states is None else states, "states maps names to their states")
    return {"states": {name: declared[name] for name in names if name in declared}, **others}
