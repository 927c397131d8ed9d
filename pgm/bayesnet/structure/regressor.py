"""Regressing the same rows on very many sets of variables: a `Counter` for continuous children.

A continuous variable is regressed on the continuous members of a set, within each stratum, which
is a joint state of the discrete members. That needs only a square of summed products for each
stratum, over 1, the regressors and the child. With no strata and no missing values, the square is
a part of the covariance matrix, and the rows are not read again.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from pgm.bayesnet.mixed.moments import COLLINEAR
from pgm.bayesnet.mixed.support import SPARE_CASES
from pgm.bayesnet.structure.counter import MOST_AXES
from pgm.data.cases import Cases, Codes
from pgm.data.counts import UNWEIGHTED
from pgm.runtime.arrays import Flags, Floats, Ints
from pgm.runtime.kernel import helper, section
from pgm.runtime.memory import require_memory

DISCRETE = -1

_MOST_CELLS = 2**18


class Regressor(NamedTuple):
    """A table of rows, with the room to regress it. One thread uses it at a time."""

    codes: Codes
    sizes: Ints
    weights: Floats
    has_missing: Flags
    slots: Ints
    """For each variable, its row in `values`, or `DISCRETE`."""
    values: Floats
    """Shaped (slot, row), with the means taken off, and 0 where one is missing."""
    scatter: Floats
    """The summed products of each two slots."""
    variances: Floats
    total: float
    """The weight of all the rows."""
    members: Ints
    strata: Ints
    """The continuous and the discrete variables of a regression: the caller's to fill."""
    squares: Floats
    """The result: for each stratum, the lower half of a square."""
    line: Floats
    cholesky: Floats
    """The lower factor of the scatter of `factored`. Its diagonal holds the reciprocals."""
    factored: Ints
    """The slots of the last regression that had no strata and no gaps, then `DISCRETE`."""
    work: Ints


def regressor_for(cases: Cases, work: Ints) -> Regressor | None:
    """None if every variable is discrete. `work` is that of the counter."""
    if not cases.values:
        return None
    is_continuous, weights = cases.is_continuous, cases.weights
    names = [name for name, own in zip(cases.names, is_continuous, strict=True) if own]
    require_memory(2 * cases.nbytes + 24 * len(names) ** 2, "the covariances of the columns")
    values = np.empty((len(names), len(cases)))
    has_missing = cases.has_missing
    totals = np.full(len(names), cases.total_weight)
    for slot, (name, has_gaps) in enumerate(zip(names, has_missing[is_continuous], strict=True)):
        column = cases.values[name]
        if has_gaps:
            seen = ~np.isnan(column)
            shares = seen if weights is None else seen * weights
            column = np.where(seen, column, 0)
            totals[slot] = shares.sum()
            values[slot] = (column - column @ shares / (totals[slot] or 1)) * seen
        else:
            mean = column.sum() if weights is None else column @ weights
            np.subtract(column, mean / totals[slot], out=values[slot])
    scatter = values @ (values if weights is None else values * weights).T
    return Regressor(
        cases.codes,
        cases.sizes,
        UNWEIGHTED if weights is None else weights,
        has_missing,
        np.where(is_continuous, is_continuous.cumsum() - 1, DISCRETE),
        values,
        scatter,
        scatter.diagonal() / np.where(totals > 0, totals, 1),
        cases.total_weight,
        members=np.zeros(len(is_continuous), np.int64),
        strata=np.zeros(len(is_continuous), np.int64),
        squares=np.empty(_MOST_CELLS),
        line=np.empty(len(is_continuous) + 1),
        cholesky=np.empty((min(len(names), MOST_AXES),) * 2),
        factored=np.full(MOST_AXES + 1, DISCRETE),
        work=work,
    )


@helper
def sort_out(regressor: Regressor, variables: Ints) -> tuple[int, int]:
    """Put the variables into `members` and `strata`, and return how many each has."""
    members = strata = 0
    for variable in variables:
        if regressor.slots[variable] == DISCRETE:
            regressor.strata[strata] = variable
            strata += 1
        else:
            regressor.members[members] = variable
            members += 1
    return members, strata


@helper
def _are_complete(regressor: Regressor, members: int) -> bool:
    found = True
    for place in range(members):
        found &= not regressor.has_missing[regressor.members[place]]
    return found


@helper
def tabulate(regressor: Regressor, members: int, strata: int) -> int:
    """Fill `squares`, leaving room for one more. Returns the number of strata: 0 if too many."""
    side, count = members + 1, 1
    for variable in regressor.strata[:strata]:
        count *= regressor.sizes[variable]
        if count > _MOST_CELLS:
            return 0
    if (count + 1) * side * side > len(regressor.squares):
        return 0
    squares = regressor.squares
    if not strata and _are_complete(regressor, members):
        regressor.work[0] += side * side * side
        squares[0] = regressor.total
        for row in range(1, side):
            squares[row * side] = 0.0
            own = regressor.scatter[regressor.slots[regressor.members[row - 1]]]
            for column in range(1, row + 1):
                squares[row * side + column] = own[regressor.slots[regressor.members[column - 1]]]
    else:
        regressor.work[0] += (regressor.codes.shape[1] + count) * (side * side + 2 * strata)
        for cell in range(count * side * side):
            squares[cell] = 0.0
        _add_rows(regressor, members, strata)
    return int(count)


@section
def _add_rows(regressor: Regressor, members: int, strata: int) -> None:
    side, line, squares = members + 1, regressor.line, regressor.squares
    line[0] = 1.0
    for case in range(regressor.codes.shape[1]):
        stratum, lowest = 0, 0
        for axis in range(strata):
            variable = regressor.strata[axis]
            stratum = stratum * regressor.sizes[variable] + regressor.codes[variable, case]
            lowest = min(lowest, regressor.codes[variable, case])
        for place in range(members):
            variable = regressor.members[place]
            line[place + 1] = regressor.values[regressor.slots[variable], case]
            lowest = min(lowest, regressor.codes[variable, case])
        if lowest == 0:
            weight = regressor.weights[case] if len(regressor.weights) else 1.0
            for row in range(side):
                start, weighted = (stratum * side + row) * side, weight * line[row]
                for column in range(row + 1):
                    squares[start + column] += weighted * line[column]


@helper
def partial_out(regressor: Regressor, start: int, side: int, first: int, stop: int) -> int:
    """Take some columns of a square out of all later ones. Returns how many were independent.

    The last cell is then the child's residual. With `first` 0, `line` gets the squares' sizes.
    """
    squares, rank = regressor.squares, 0
    for row in range(side if first == 0 else 0):
        regressor.line[row] = squares[start + row * side + row]
    for column in range(first, stop):
        pivot = squares[start + column * side + column]
        if pivot > COLLINEAR * regressor.line[column]:
            rank += 1
            for row in range(column + 1, side):
                slope = squares[start + row * side + column] / pivot
                for other in range(column + 1, row + 1):
                    above = squares[start + other * side + column]
                    squares[start + row * side + other] -= slope * above
    return rank


@section
def _residual_from_scatter(regressor: Regressor, members: int) -> float:
    """What is left of the child's scatter, by a Cholesky decomposition, a row at a time.

    A search tries many last parents after the same first ones, whose rows are therefore kept.
    """
    lower, slots, left, first = regressor.cholesky, regressor.factored, 0.0, 0
    while first < members and slots[first] == regressor.slots[regressor.members[first]]:
        first += 1
    for row in range(first, members + 1):
        slots[row] = regressor.slots[regressor.members[row]]
        scatter = regressor.scatter[slots[row]]
        left = scatter[slots[row]]
        for column in range(row):
            cell = scatter[slots[column]]
            for earlier in range(column):
                cell -= lower[row, earlier] * lower[column, earlier]
            lower[row, column] = cell = cell * lower[column, column]
            left -= cell * cell
        left = left if left > COLLINEAR * scatter[slots[row]] else 0.0
        lower[row, row] = 1 / math.sqrt(left) if left else 0.0
    slots[members + 1] = DISCRETE
    regressor.work[0] += 4 * (members + 2) ** 2
    return float(left)


@section
def family_fit(regressor: Regressor, family: Ints) -> tuple[float, int]:
    """The log-likelihood of a continuous child, which comes first, and its free parameters."""
    members, strata = sort_out(regressor, family[1:])
    regressor.members[members] = family[0]
    if members and regressor.total < members + 1 + SPARE_CASES:
        return -math.inf, 0
    side, overall = members + 2, regressor.variances[regressor.slots[family[0]]]
    if not strata and members < len(regressor.cholesky) and _are_complete(regressor, members + 1):
        residual = _residual_from_scatter(regressor, members)
        return _stratum_fit(regressor.total, residual, side, overall), side
    count = tabulate(regressor, members + 1, strata)
    total = 0.0
    for start in range(0, count * side * side, side * side):
        cases = regressor.squares[start]
        if cases > 0:
            partial_out(regressor, start, side, 0, side - 1)
            residual = regressor.squares[start + side * side - 1]
            residual = residual if residual > COLLINEAR * regressor.line[side - 1] else 0.0
            total += _stratum_fit(cases, residual, side, overall)
    return total if count else -math.inf, count * side


@helper
def _stratum_fit(cases: float, residual: float, parameters: int, overall: float) -> float:
    """The log-likelihood of one regression, for a child whose own variance is `overall`.

    One with too few cases is scored as if there were no parents. One with no noise would score
    without bound, so it gets the noise of a few imagined cases.
    """
    if cases < parameters - 1 + SPARE_CASES:
        variance = overall
    elif residual == 0:
        variance = overall * parameters / (cases + parameters)
    else:
        variance = residual / cases
    return -cases * (math.log(2 * math.pi * variance) + 1) / 2
