"""`learn_structure`: check the options once, and hand the cases to a method."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np

from pgm.bayesnet.structure import exact
from pgm.bayesnet.structure.collinearity import require_spread
from pgm.bayesnet.structure.constraints import (
    Arrows,
    Constraints,
    as_dag,
    constraints_for,
    require_room,
    starting_arrows,
)
from pgm.bayesnet.structure.g_squared import as_level
from pgm.bayesnet.structure.scores import Score, ScoreName, score_for
from pgm.bayesnet.structure.search import search
from pgm.bayesnet.structure.structural_em import structural_em
from pgm.core.names import ByName, Names, as_names, listed, plain_text, unknown_name
from pgm.data.cases import Cases, Rows
from pgm.data.discretize import Binning
from pgm.data.encoding import States, Weights, read_cases
from pgm.data.fitting import require_cases
from pgm.data.occurring import counted_rows, occurring_states
from pgm.graphs.base import Edges
from pgm.graphs.dag import DAG
from pgm.runtime.arrays import Ints
from pgm.runtime.checks import as_count
from pgm.runtime.errors import Advice, InvalidInput
from pgm.runtime.rng import settle_seed

StructureMethod = Literal["auto", "search", "order", "exact", "pc", "chow_liu", "tan"]

# A bootstrap sample holds the table's accidental patterns as well as its own, which add this much
# to the expected fit for each parameter (Steck and Jaakkola, 2003).
_BOOTSTRAP_BIAS = 0.5

_OPTIONS_OF = {
    "auto": {"score", "equivalent_sample_size", "effort", "start"},
    "search": {"score", "equivalent_sample_size", "effort", "start"},
    "order": {"score", "equivalent_sample_size", "effort", "start"},
    "exact": {"score", "equivalent_sample_size"},
    "pc": {"alpha"},
    "chow_liu": {"root"},
    "tan": {"target", "root"},
}


def learn_structure(
    rows: Rows,
    *,
    method: StructureMethod = "auto",
    score: ScoreName | None = None,
    equivalent_sample_size: float | None = None,
    effort: int | None = None,
    start: Edges = None,
    alpha: float | None = None,
    target: str | None = None,
    root: str | None = None,
    required: Edges = None,
    forbidden: Edges = None,
    allowed: Edges = None,
    tiers: Iterable[Names] | None = None,
    max_parents: int | None = None,
    states: States = None,
    bins: Binning | None = None,
    continuous: Names = (),
    ignore: Names | None = None,
    weights: Weights = None,
    seed: int | None = None,
) -> DAG:
    """Learn the graph of a Bayesian network from a table of cases.

    Cases cannot tell equivalent DAGs apart, so the result is one member of its class: only the
    arrows that its `cpdag()` keeps, or that constraints fix, are findings. No row is dropped for
    a missing value. The order of the columns plays no part, and nor do states that never occur.

    Args:
        rows: A DataFrame, a mapping of columns, or the path of a CSV or TSV file.
        method: "search", "order" and "exact" maximise a score. "auto" is "exact" where that is
            quick, and otherwise "search", or "order" if any variable is continuous.
            "pc" is PC-stable. "chow_liu" is the best tree, and "tan" tree-augmented naive Bayes.
        score: "sparse_aic", "sparse_bic", "bic", "bdeu" or "k2". The default is the first for
            discrete variables, and the second for continuous ones.
        equivalent_sample_size: The weight of BDeu's prior; 1 by default.
        effort: How long to search; 1 by default. 0 is plain hill climbing.
        start: A DAG for the search to set out from. Its edges may be removed or reversed.
        alpha: The level of PC's tests; 0.01 by default.
        target: TAN's class variable.
        root: The variable that a tree's edges point away from; by default the first by name.
        required: Edges that must be there: text such as "A -> B; C -> B", pairs, or a DAG.
        forbidden: Edges that must not be there in that direction.
        allowed: The only edges that may be there, besides the required ones. An undirected edge,
            as in "A -- B", may point either way.
        tiers: Groups of variables, earliest first. No edge points to an earlier group.
        max_parents: The most parents of any variable.
        states: The states of some variables, where the columns should not decide them.
        bins: To make measurements discrete: the result of `discretize`, or such as `{"Age": 4}`.
        continuous: Columns to take for measurements, though they have few different values.
        ignore: Columns to leave out.
        weights: How many cases each row stands for: a column's name, or a number for each row.
        seed: The same seed gives the same DAG.

    >>> rows = {"Rain": [1, 1, 0, 0, 0] * 40, "Hose": [1, 0, 1, 0, 0] * 40}
    >>> rows["Wet"] = [rain or hose for rain, hose in zip(rows["Rain"], rows["Hose"])]
    >>> pgm.learn_structure(rows)
    DAG('Rain -> Wet; Hose -> Wet')
    """
    cases, columns = sorted_by_name(
        cases_to_learn_from(rows, None, states, bins, continuous, ignore, weights)
    )
    learner = learner_for(
        cases,
        method=method,
        score=score,
        equivalent_sample_size=equivalent_sample_size,
        effort=effort,
        start=start,
        alpha=alpha,
        target=target,
        root=root,
        required=required,
        forbidden=forbidden,
        allowed=allowed,
        tiers=tiers,
        max_parents=max_parents,
    )
    arrows = learner.learn(cases, settle_seed(seed))
    names = cases.names
    return as_dag(arrows[np.ix_(columns, columns)], [names[number] for number in columns])


def cases_to_learn_from(
    rows: Rows,
    names: Iterable[str] | None,
    states: States,
    bins: Binning | None,
    continuous: Names,
    ignore: Names | None,
    weights: Weights,
) -> Cases:
    """The coded rows that have weight, of which there must be some, over the states that occur."""
    cases = read_cases(
        rows,
        names,
        states=states,
        bins=bins,
        continuous=as_names(continuous, "continuous"),
        ignore=ignore,
        weights=weights,
    )
    require_cases(cases)
    require_room(cases, cases.nbytes, 0, "preparing the table")
    cases = counted_rows(cases)
    require_spread(cases, ignorable=names is None)
    return occurring_states(cases, reorder=False)


def sorted_by_name(cases: Cases) -> tuple[Cases, Ints]:
    """The cases with their variables in order of name, and the new number of each old one.

    Ties and random choices go by number, so this keeps the order of the columns out of them.
    """
    order = sorted(range(len(cases.variables)), key=cases.names.__getitem__)
    return cases.only(order), np.argsort(order)


class Learner(NamedTuple):
    """A method with its options settled. It pickles, so it can run on another machine."""

    learn: Callable[[Cases, int], Arrows]
    """From cases and a seed to a graph."""
    constraints: Constraints
    by_tests: bool = False
    """Whether it goes by p-values."""


def learner_for(
    cases: Cases,
    resampled: bool = False,
    /,
    *,
    method: str = "auto",
    required: Edges = None,
    forbidden: Edges = None,
    allowed: Edges = None,
    tiers: Iterable[Names] | None = None,
    max_parents: int | None = None,
    **options: Any,
) -> Learner:
    """The learner that the arguments of `learn_structure` describe.

    With `resampled`, it is meant for bootstrap samples of the cases.
    """
    method = plain_text(method)
    options = {name: value for name, value in options.items() if value is not None}
    _check_options(method, options)
    constraints = constraints_for(cases, required, forbidden, tiers, max_parents, allowed)
    if method == "pc":
        alpha = as_level(options.get("alpha", 0.01))
        return Learner(partial(_pc, constraints, alpha), constraints, by_tests=True)
    if method in ("chow_liu", "tan"):
        numbers = ByName(dict(cases.numbers))
        root, target = (numbers[options[o]] if o in options else None for o in ("root", "target"))
        return Learner(partial(_tree, constraints, root, target), constraints)

    score = score_for(cases, options.get("score"), options.get("equivalent_sample_size"))
    if resampled:
        score = score._replace(
            per_parameter=score.per_parameter + _BOOTSTRAP_BIAS,
            per_coefficient=score.per_coefficient + _BOOTSTRAP_BIAS,
        )
    exactly = method == "exact" or (
        method == "auto" and not options.keys() & {"effort", "start"} and exact.is_quick(cases)
    )
    if exactly:
        exact.refuse_too_many(cases)
    effort = None if exactly else as_count(options.get("effort", 1), "effort", least=0)
    start = starting_arrows(cases, constraints, options.get("start"))
    by_orders = method == "order" or (method != "search" and bool(cases.values))
    return Learner(partial(_by_score, constraints, start, score, effort, by_orders), constraints)


def _check_options(method: str, options: dict[str, Any]) -> None:
    """Refuse what would otherwise be passed over in silence."""
    if method not in _OPTIONS_OF:
        raise unknown_name(method, _OPTIONS_OF, "method")
    for name in sorted(options.keys() - _OPTIONS_OF[method]):
        if not (owners := [other for other, own in _OPTIONS_OF.items() if name in own]):
            known = {"method", "required", "forbidden", "allowed", "tiers", "max_parents"}
            raise unknown_name(name, sorted(known.union(*_OPTIONS_OF.values())), "option")
        raise InvalidInput(
            f"the method {method!r} takes no {name}, which is for {listed(map(repr, owners))}",
            Advice("leave it out"),
            Advice("change the method", method=owners[0]),
        )
    if method == "tan" and "target" not in options:
        raise InvalidInput("TAN needs a class variable", Advice("name it", target=...))
    if method == "tan" and options.get("root") == options["target"]:
        raise InvalidInput("the root of TAN's tree is one of the features, not the target")


def _by_score(
    constraints: Constraints,
    start: Arrows,
    score: Score,
    effort: int | None,
    by_orders: bool,
    cases: Cases,
    seed: int,
) -> Arrows:
    """Search with this effort, or exactly for None."""

    def learn(effort: int | None, complete: Cases) -> Arrows:
        if effort is None:
            return exact.best_dag(complete, score, constraints)
        return search(complete, score, constraints, start, effort, seed, by_orders)

    if not cases.has_missing.any():
        return learn(effort, cases)
    draft = partial(learn, None if effort is None and exact.is_quick(cases) else int(effort != 0))
    final = partial(learn, effort)
    return structural_em(cases, draft, final, score, constraints.required, seed)


def _pc(constraints: Constraints, alpha: float, cases: Cases, _seed: int) -> Arrows:
    from pgm.bayesnet.structure.pc import pc_stable

    return pc_stable(cases, constraints, alpha)


def _tree(
    constraints: Constraints, root: int | None, target: int | None, cases: Cases, _seed: int
) -> Arrows:
    from pgm.bayesnet.structure.chow_liu import best_tree

    return best_tree(cases, constraints, root, target)
