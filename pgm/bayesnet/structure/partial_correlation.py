"""The test of X ⟂ Y | Z where X or Y is continuous, on the rows that observe all of its variables.

The continuous one is regressed on Z, within each joint state of Z's discrete members. The test asks
whether the other makes the residuals smaller: as one more regressor, which is the test of partial
correlation, or by a regression for each of its states, which is the analysis of covariance. With
Bartlett's factor, the likelihood ratio follows χ² closely even in a few cases.

Two discrete variables have no such test given a continuous one, and are left untested.
"""

from __future__ import annotations

import math

from pgm.bayesnet.mixed.moments import COLLINEAR
from pgm.bayesnet.mixed.support import SPARE_CASES
from pgm.bayesnet.structure.regressor import DISCRETE, Regressor, partial_out, sort_out, tabulate
from pgm.runtime.arrays import Ints
from pgm.runtime.kernel import helper, section


@helper
def regression_test(regressor: Regressor, scope: Ints) -> tuple[float, float, float]:
    """The cases, the statistic and its degrees of freedom. The scope is X, Y, then Z."""
    child, other = scope[0], scope[1]
    if regressor.slots[child] == DISCRETE:
        child, other = other, child
    if regressor.slots[child] == DISCRETE:
        return 0.0, 0.0, 0.0
    members, strata = sort_out(regressor, scope[2:])
    is_label = regressor.slots[other] == DISCRETE
    if is_label:
        regressor.strata[strata] = other
    else:
        regressor.members[members] = other
    members, strata = members + (not is_label), strata + is_label
    regressor.members[members] = child
    count = tabulate(regressor, members + 1, strata)
    side, states = members + 2, regressor.sizes[other]
    all_cases = statistic = freedom = 0.0
    for stratum in range(0, count, states):
        start = stratum * side * side
        if is_label:
            cases, rank, before, added, after = _by_states(regressor, start, side, states, count)
        else:
            cases, rank, before, added, after = _with_regressor(regressor, start, side)
        all_cases += cases
        if (
            added
            and before > COLLINEAR * regressor.line[side - 1]
            and cases - rank - added >= SPARE_CASES
        ):
            bartlett = cases - rank - added / 2 - 1
            statistic += bartlett * math.log(before / max(after, COLLINEAR * before))
            freedom += added
    return all_cases, max(statistic, 0.0), freedom


@section
def _with_regressor(
    regressor: Regressor, start: int, side: int
) -> tuple[float, int, float, int, float]:
    """The cases, the rank and residual before the last regressor, its rank, and what is left."""
    cases, last = regressor.squares[start], start + side * side - 1
    rank = partial_out(regressor, start, side, 0, side - 2)
    before = regressor.squares[last]
    added = partial_out(regressor, start, side, side - 2, side - 1)
    return cases, rank, before, added, regressor.squares[last]


@section
def _by_states(
    regressor: Regressor, start: int, side: int, states: int, count: int
) -> tuple[float, int, float, int, float]:
    """The same for one regression over all the states, and for one in each."""
    squares, cells = regressor.squares, side * side
    whole, ranks, after = count * cells, 0, 0.0
    for cell in range(cells):
        squares[whole + cell] = 0.0
    for own in range(start, start + states * cells, cells):
        for cell in range(cells):
            squares[whole + cell] += squares[own + cell]
        ranks += partial_out(regressor, own, side, 0, side - 1)
        after += squares[own + cells - 1]
    cases = squares[whole]
    rank = partial_out(regressor, whole, side, 0, side - 1)
    return cases, rank, squares[whole + cells - 1], max(ranks - rank, 0), after
