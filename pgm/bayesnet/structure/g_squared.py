"""The G² test of X ⟂ Y | Z, on the rows that observe all of its variables.

G² is twice the log-likelihood gained by letting X and Y depend on each other, within each stratum,
which is a joint state of Z. With many cases in every cell it follows χ² if they are independent.
In a sparse table it does not: each stratum is a little off, and the errors add up. So G² is held
against what shuffling Y within each stratum would give. `null_moments` has three moments of that
distribution, and a shifted gamma distribution with the same moments gives the p-value.

A small table is counted whole. A large one is mostly empty, so its rows are sorted instead.
A test with a continuous variable goes to `partial_correlation`.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pgm.bayesnet.structure.counter import (
    MOST_AXES,
    MOST_CELLS,
    Counter,
    count,
    counter_for,
    counter_memory,
)
from pgm.bayesnet.structure.null_moments import CHI_SQUARED_SKEW, null_moments
from pgm.bayesnet.structure.partial_correlation import regression_test
from pgm.bayesnet.structure.regressor import Regressor, regressor_for, sort_out
from pgm.bayesnet.structure.strata import run_end, sort_rows
from pgm.data.cases import Cases
from pgm.data.fitting import at_effective_size
from pgm.runtime.arrays import Flags, Floats, Ints
from pgm.runtime.checks import as_number
from pgm.runtime.kernel import SLICE_WORK, helper, kernel

_NO_VARIANCE = 1e-8  # Less is rounding.
_MOST_CELLS_PER_ROW = 2  # Past this, sorting the rows is faster than going through the cells.
_WORK_PER_CELL = 300


class Tests(NamedTuple):
    """An entry for each test."""

    cases: Floats
    statistic: Floats
    """G²: the conditional mutual information, times twice the cases."""
    freedom: Floats
    """The degrees of freedom, counting in each stratum only the states that occur."""
    mean: Floats
    variance: Floats
    third: Floats
    """The first three cumulants of G² under independence."""

    @property
    def informative(self) -> Flags:
        """Whether shuffling could change G² at all."""
        return self.variance > _NO_VARIANCE

    @property
    def p_values(self) -> Floats:
        """The probability of so large a statistic under independence: 1 if it cannot vary."""
        from scipy.special import gammaincc

        variance = np.maximum(self.variance, _NO_VARIANCE)
        skew = np.maximum(self.third / variance, CHI_SQUARED_SKEW)
        # More skew than χ² has comes from rare coincidences, each a jump of about that size. Half
        # of it is taken off as a correction for continuity.
        excess = self.statistic - self.mean - (skew - CHI_SQUARED_SKEW) / 2
        scale = skew / 2
        shape = variance / scale**2
        tail = gammaincc(shape, np.maximum(shape + excess / scale, 0))
        return np.where(self.informative, tail, 1.0)


class Workspace(NamedTuple):
    """A table of rows, with the room to test it. One thread uses it at a time."""

    counter: Counter
    orders: Ints
    """Shaped (2, row): room to sort the rows."""
    tally: Ints
    margins: Floats
    """Shaped (4, state): the totals of X and Y in one stratum, then those that are not zero."""
    cells: Floats
    """Room for `null_moments`; without any, only the statistic is found."""
    regressor: Regressor | None


def workspace_for(cases: Cases, p_values: bool = True) -> Workspace:
    """Set aside the room. Without `p_values`, tests find only their statistic."""
    sizes = np.sort(cases.sizes)
    cases = at_effective_size(cases) if p_values else cases
    counter = counter_for(cases)
    return Workspace(
        counter,
        orders=np.empty((2, len(cases)), np.int64),
        tally=np.empty(sizes[-1] + 1, np.int64),
        margins=np.zeros((4, sizes[-1])),
        cells=np.empty(2 * sizes[-2:].prod() if p_values else 0),
        regressor=regressor_for(cases, counter.work),
    )


def workspace_memory(cases: Cases, p_values: bool = True) -> float:
    """The bytes that `workspace_for` sets aside."""
    cells = float(np.sort(cases.sizes)[-2:].prod()) if p_values else 0
    return counter_memory(cases) + (16 if cases.weights is None else 24) * len(cases) + 16 * cells


def as_level(alpha: float) -> float:
    """A level of significance, checked."""
    return as_number(alpha, "alpha", positive=True, below=1)


def scopes_with(x: int, ys: Ints, given: Sequence[int] = ()) -> Ints:
    """The scopes that test one variable against each of some others."""
    scopes = np.tile(np.array([x, x, *given], np.int64), (len(ys), 1))
    scopes[:, 1] = ys
    return scopes


def run_tests(workspace: Workspace, scopes: Ints) -> Tests:
    """Test each row of `scopes`: X, Y, then Z. Rows that begin alike should be adjacent."""
    tests = Tests(*np.zeros((len(Tests._fields), len(scopes))))
    done = 0
    rows = workspace.orders.shape[1]
    scopes = np.ascontiguousarray(scopes)
    while done < len(scopes):
        done = _test_each.sized(len(scopes) * (4 * rows + 1000))(workspace, scopes, tests, done)
    return tests


@kernel
def _test_each(workspace: Workspace, scopes: Ints, tests: Tests, first: int) -> int:
    """Run tests from `first` on for one slice of work, and return the next that is due."""
    counter, rows, axes = workspace.counter, workspace.orders.shape[1], scopes.shape[1]
    counter.work[0] = 0
    for test in range(first, len(scopes)):
        if counter.work[0] > SLICE_WORK:
            return test
        if _test_by_regression(workspace.regressor, scopes[test], tests, test):
            continue
        cells = 1.0
        for variable in scopes[test]:
            cells *= counter.sizes[variable]
        if axes <= MOST_AXES and cells <= min(MOST_CELLS, _MOST_CELLS_PER_ROW * rows):
            _test_table(workspace, scopes[test], tests, test)
        else:
            _test_sorted_rows(workspace, scopes[test], tests, test)
            counter.work[0] += 10 * rows * axes
    return len(scopes)


@helper
def _test_by_regression(regressor: Regressor | None, scope: Ints, tests: Tests, test: int) -> bool:
    """Run the test if any of its variables is continuous, and say whether one is."""
    if regressor is None:
        return False
    if sort_out(regressor, scope)[0] == 0:
        return False
    tests.cases[test], tests.statistic[test], freedom = regression_test(regressor, scope)
    tests.freedom[test] = tests.mean[test] = freedom
    tests.variance[test], tests.third[test] = 2 * freedom, 8 * freedom
    return True


@helper
def _test_table(workspace: Workspace, scope: Ints, tests: Tests, test: int) -> None:
    counter, margins = workspace.counter, workspace.margins
    for axis in range(len(scope)):
        counter.scope[axis] = scope[axis]
    cells = count(counter, len(scope))
    height, width = counter.sizes[scope[0]], counter.sizes[scope[1]]
    strata = cells // (height * width)
    for stratum in range(strata):
        counts, total = counter.counts[stratum:cells:strata], 0.0
        for x in range(height):
            for y in range(width):
                total += _add_to_margins(margins, x, y, counts[x * width + y])
        for x in range(height):
            for y in range(width):
                tests.statistic[test] += _share(margins, x, y, counts[x * width + y], total)
        _close_stratum(workspace, scope, total, tests, test)


@helper
def _test_sorted_rows(workspace: Workspace, scope: Ints, tests: Tests, test: int) -> None:
    codes, weights, margins = workspace.counter.codes, workspace.counter.weights, workspace.margins
    found = sort_rows(codes, workspace.counter.sizes, scope, workspace.orders, workspace.tally)
    order, xs, ys, start = workspace.orders[0, :found], codes[scope[0]], codes[scope[1]], 0
    while start < found:
        stratum = order[start : run_end(codes, scope[2:], order, start)]
        total = 0.0
        start += len(stratum)
        for row in stratum:
            weight = weights[row] if len(weights) else 1.0
            total += _add_to_margins(margins, xs[row], ys[row], weight)
        place = 0
        while place < len(stratum):
            end = run_end(codes, scope[:2], stratum, place)
            x = 0
            y = 0
            weight = 0.0
            for row in stratum[place:end]:
                weight += weights[row] if len(weights) else 1.0
                x, y = xs[row], ys[row]
            tests.statistic[test] += _share(margins, x, y, weight, total)
            place = end
        _close_stratum(workspace, scope, total, tests, test)


@helper
def _add_to_margins(margins: Floats, x: int, y: int, weight: float) -> float:
    margins[0, x] += weight
    margins[1, y] += weight
    return weight


@helper
def _share(margins: Floats, x: int, y: int, found: float, total: float) -> float:
    """What one cell adds to G²."""
    if found == 0:
        return 0.0
    return 2 * found * math.log(found / margins[0, x] * total / margins[1, y])


@helper
def _close_stratum(
    workspace: Workspace, scope: Ints, total: float, tests: Tests, test: int
) -> None:
    """Add what the stratum would give under independence, and empty the margins."""
    margins = workspace.margins
    sizes = workspace.counter.sizes
    whole = max(np.rint(total), 2.0)
    xs = margins[2, : _take_margin(margins[0, : sizes[scope[0]]], whole, margins[2])]
    ys = margins[3, : _take_margin(margins[1, : sizes[scope[1]]], whole, margins[3])]
    tests.cases[test] += total
    if len(xs) < 2 or len(ys) < 2:
        return
    tests.freedom[test] += (len(xs) - 1) * (len(ys) - 1)
    if len(workspace.cells):
        mean, variance, third = null_moments(xs, ys, whole, workspace.cells)
        tests.mean[test] += mean
        tests.variance[test] += variance
        tests.third[test] += third
        workspace.counter.work[0] += _WORK_PER_CELL * len(xs) * len(ys)


@helper
def _take_margin(totals: Floats, whole: float, taken: Floats) -> int:
    """Move the totals that are not zero to `taken`, as whole numbers. Return how many there are."""
    states = 0
    for state in range(len(totals)):
        if totals[state] > 0:
            taken[states], totals[state] = min(max(np.rint(totals[state]), 1.0), whole - 1), 0.0
            states += 1
    return states
