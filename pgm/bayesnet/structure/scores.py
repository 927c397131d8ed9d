"""Scores of a DAG: how well it fits the rows, less a price for its size.

Each score is a sum over families, so changing a node's parents changes one term. With n for the
count in a cell of the family's table, and N for the count of one joint state of the parents,

    family score = Σ term(n) − Σ term(N) − price of the parameters − price of the edges.

For the log-likelihood, term(n) = n log n. For the log marginal likelihood under a Dirichlet prior
with a imagined cases, term(n) = log Γ(a + n) − log Γ(a).

AIC's price of 1 for a parameter lets weak edges into large tables, where BIC's ½ log(cases) keeps
them out, but it also admits spurious edges. `sparse_aic` therefore prices each edge as well:
log(variables), because that many parents compete for the place, and ¼ log(cases), so that spurious
edges die out as the rows grow.

A continuous child's fit is the log-likelihood of its regression. One more parent costs it only one
parameter, so BIC's price suits it. `sparse_bic` adds the prior odds against an edge in a graph
where a node has about four neighbours. By default each kind of child gets its own prices.
"""

import math
from numbers import Real
from typing import Literal, NamedTuple, get_args

import numpy as np

from pgm.bayesnet.structure.regressor import Regressor, family_fit, regressor_for
from pgm.core.names import plain_text, unknown_name
from pgm.data.cases import Cases
from pgm.data.counts import family_counts
from pgm.runtime.arrays import Floats, Ints
from pgm.runtime.errors import Advice, InvalidInput
from pgm.runtime.kernel import helper, kernel

ScoreName = Literal["sparse_aic", "sparse_bic", "bic", "bdeu", "k2"]

_TOLERANCE_PER_CASE = 1e-11
_NEIGHBOURS = 4


class Score(NamedTuple):
    """A score, made ready for one table of cases."""

    tolerance: float
    """Scores this close are equal: their difference may be rounding."""
    per_parameter: float = 0.0
    per_edge: float = 0.0
    prior_per_table: float = 0.0
    """Imagined cases, spread evenly over the cells of each table."""
    prior_per_cell: float = 0.0
    per_coefficient: float = 0.0
    per_regressor: float = 0.0
    """The prices of a parameter and of an edge, where the child is continuous."""


def score_for(cases: Cases, name: str | None, equivalent_sample_size: float | None) -> Score:
    """The score that the user named, checked."""
    is_default = name is None
    name = "sparse_aic" if name is None else plain_text(name)
    if cases.values and name in ("bdeu", "k2"):
        raise InvalidInput(
            f"the score {name!r} is for discrete variables, and {min(cases.values)} is continuous",
            Advice("choose another", score="bic"),
            Advice("cut the continuous columns into bins", bins=dict.fromkeys(cases.values, 4)),
        )
    if name not in get_args(ScoreName):
        raise unknown_name(name, get_args(ScoreName), "score")
    if equivalent_sample_size is not None and name != "bdeu":
        raise InvalidInput(
            f"the score {name!r} has no equivalent sample size", Advice("choose BDeu", score="bdeu")
        )
    imagined = 1.0 if equivalent_sample_size is None else equivalent_sample_size
    if not isinstance(imagined, Real) or not 0 < imagined < math.inf:
        raise InvalidInput(f"equivalent_sample_size must be a positive number, not {imagined!r}")

    total = max(cases.total_weight, 1.0)
    plain = Score(tolerance=_TOLERANCE_PER_CASE * total)
    per_edge = math.log(len(cases.variables)) + math.log(total) / 4
    bic = plain._replace(per_parameter=math.log(total) / 2)
    others = len(cases.variables) - 1
    scores = {
        "sparse_bic": bic._replace(per_edge=math.log(max(others / _NEIGHBOURS - 1, 1))),
        "sparse_aic": plain._replace(per_parameter=1.0, per_edge=per_edge),
        "bic": bic,
        "bdeu": plain._replace(prior_per_table=float(imagined)),
        "k2": plain._replace(prior_per_cell=1.0),
    }
    continuous = scores["sparse_bic" if is_default else name]
    return scores[name]._replace(
        per_coefficient=continuous.per_parameter, per_regressor=continuous.per_edge
    )


def family_score(score: Score, cases: Cases, family: list[int]) -> float:
    """The score of a family, given as the child and then its parents."""
    if cases.is_continuous[family[0]]:
        members = cases.only(family)
        regressor = regressor_for(members, np.zeros(1, np.int64))
        assert regressor is not None
        work = len(cases) * len(family) ** 2 * (not members.is_continuous.all())
        return regression_score.sized(work)(score, regressor, np.arange(len(family)))
    (table,) = family_counts(cases, [family])
    return table_score.sized(table.size)(score, table.ravel(), len(table), table.ndim - 1)


@kernel
@helper
def regression_score(score: Score, regressor: Regressor, family: Ints) -> float:
    """The score of a family whose child, which comes first, is continuous."""
    fit, parameters = family_fit(regressor, family)
    return fit - score.per_coefficient * parameters - score.per_regressor * (len(family) - 1)


@kernel
def table_score(score: Score, counts: Floats, states: int, parents: int) -> float:
    """The score of a family from its counts: flat, with the child's states running slowest."""
    rows = len(counts) // states
    prior = cell_prior(score, len(counts))
    total = -price(score, rows, states, parents)
    for row in range(rows):
        in_row = 0.0
        for state in range(states):
            in_row += counts[state * rows + row]
            total += term(counts[state * rows + row], prior)
        total -= term(in_row, prior * states)
    return total


@helper
def cell_prior(score: Score, cells: int) -> float:
    """The imagined cases in each cell of a table: none for the log-likelihood."""
    return score.prior_per_cell + score.prior_per_table / cells


@helper
def term(found: float, prior: float) -> float:
    """What a count adds to the fit."""
    if found == 0:
        return 0.0
    if prior == 0:
        return found * math.log(found)
    return math.lgamma(prior + found) - math.lgamma(prior)


@helper
def price(score: Score, rows: int, states: int, parents: int) -> float:
    """What a CPT with this many rows, states and parents costs."""
    return score.per_parameter * rows * (states - 1) + score.per_edge * parents
