"""The mean, variance and skew of G² when X and Y are independent, given the table's margins.

Under independence, every way to pair the cases' values of X with their values of Y is equally
likely. So the count in each cell is hypergeometric, and G² is the sum of the cells' deviances,

    deviance(count) = 2 (count · log(count / expected) − count + expected).

The mean is summed cell by cell. For the rest, each deviance is split into its regression on the
count and a residual, which is uncorrelated with every count. The linear parts add up to a linear
permutation statistic, whose moments have a closed form. The residuals are correlated as if they
were quadratic in the counts, which they are in the smallest tables and in the limit of large ones.
There the result is the mean, variance and skew of χ².
"""

import math

from pgm.runtime.arrays import Floats
from pgm.runtime.kernel import helper

CHI_SQUARED_SKEW = 4.0
"""The third cumulant of any χ² distribution, divided by its variance."""

_NEARLY_NORMAL = 25.0  # the variance of a count, above which a series replaces the sum
_NEGLIGIBLE = 1e-9  # a probability, relative to that of the likeliest count


@helper
def null_moments(xs: Floats, ys: Floats, total: float, room: Floats) -> tuple[float, float, float]:
    """The first three cumulants of G², for margins that are whole, above 0 and below `total`.

    `room` takes two numbers for each cell.
    """
    cells, mean = len(xs) * len(ys), 0.0
    slopes, spreads = room[:cells], room[cells : 2 * cells]  # Y runs fastest.
    for x in range(len(xs)):
        for y in range(len(ys)):
            own, slopes[x * len(ys) + y], spreads[x * len(ys) + y] = _cell(xs[x], ys[y], total)
            mean += own
    variance, third = _linear_moments(xs, ys, total, slopes)
    residual = _residual_variance(xs, ys, total, spreads)
    return mean, variance + residual, third + CHI_SQUARED_SKEW * residual


@helper
def _cell(row: float, column: float, total: float) -> tuple[float, float, float]:
    """A deviance's mean, its slope on the count, and the standard deviation of its residual."""
    expected = row * column / total
    variance = expected * (total - row) / total * (total - column) / (total - 1)
    if variance > _NEARLY_NORMAL:
        share, skew = variance / expected, (1 - 2 * row / total) * (1 - 2 * column / total)
        mean = share * (1 + (share / 2 - skew / 3) / expected)
        return mean, (skew - share) / expected, math.sqrt(2) * mean

    mass = first = second = product = 0.0
    neither, mode = total - row - column, (row + 1) * (column + 1) // (total + 2)
    for step in (1, -1):  # Outward from the mode, until the terms vanish.
        count, weight = mode, 1.0
        while weight > _NEGLIGIBLE:
            if step == 1 or count < mode:
                logs = count * math.log(count / expected) if count else 0.0
                deviance = 2 * (logs - (count - expected))
                mass += weight
                first += weight * deviance
                second += weight * deviance * deviance
                product += weight * deviance * (count - expected)
            if step == 1:
                weight *= (row - count) * (column - count) / ((count + 1) * (neither + count + 1))
            else:
                weight *= count * (neither + count) / ((row - count + 1) * (column - count + 1))
            count += step
    mean, slope = first / mass, product / mass / variance
    residual = second / mass - mean * mean - slope * slope * variance
    return mean, slope, math.sqrt(max(residual, 0.0))


@helper
def _linear_moments(xs: Floats, ys: Floats, total: float, slopes: Floats) -> tuple[float, float]:
    """The variance and third cumulant of Σ slope · count. The slopes are centred in place."""
    for x in range(len(xs)):
        _centre(slopes[x * len(ys) : (x + 1) * len(ys)], ys)
    squares = cubes = 0.0
    for y in range(len(ys)):
        column = slopes[y :: len(ys)]
        _centre(column, xs)
        for x in range(len(xs)):
            squares += xs[x] * ys[y] * column[x] ** 2
            cubes += xs[x] * ys[y] * column[x] ** 3
    return squares / (total - 1), cubes * total / ((total - 1) * max(total - 2, 1.0))


@helper
def _centre(values: Floats, weights: Floats) -> None:
    weighted = total = 0.0
    for place in range(len(values)):
        weighted += weights[place] * values[place]
        total += weights[place]
    for place in range(len(values)):
        values[place] -= weighted / total


@helper
def _residual_variance(xs: Floats, ys: Floats, total: float, spreads: Floats) -> float:
    """The variance of the sum of the residuals, whose standard deviations are `spreads`.

    Two cells' correlation is that of their rows times that of their columns. For two different
    rows, or columns, it is the product of their `_pair_odds`.
    """
    variance = everything = 0.0
    for x in range(len(xs)):
        odds = _pair_odds(xs[x], total)
        across = 0.0
        alone = 0.0
        for y in range(len(ys)):
            spread = spreads[x * len(ys) + y]
            other = _pair_odds(ys[y], total)
            across += other * spread
            alone += (1 - other**2) * spread**2
        variance += (1 - odds**2) * (across**2 + alone)
        everything += odds * across
    for y in range(len(ys)):
        down = 0.0
        for x in range(len(xs)):
            down += _pair_odds(xs[x], total) * spreads[x * len(ys) + y]
        variance += (1 - _pair_odds(ys[y], total) ** 2) * down**2
    return max(variance + everything**2, 0.0)


@helper
def _pair_odds(margin: float, total: float) -> float:
    """The root of the number of pairs of cases inside a margin over the number outside it."""
    outside = (total - margin) * (total - margin - 1)
    return math.sqrt(margin * (margin - 1) / outside) if outside else 0.0
