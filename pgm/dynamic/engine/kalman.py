"""The Kalman filter and smoother, in square-root form.

A belief about the carried variables is x = mean + root · u, with u standard normal. A step's
variables are then linear in u and in the step's own noise ε:

    z = offset + slopes · mean + [slopes · root, noise] · (u, ε)

Reflections turn (u, ε) into new standard normals (e, u′, r), chosen so that the observed variables
depend on e alone, and the carried ones on e and u′. The observations fix e, the innovations, which
leaves the filtered belief in terms of u′. The same reflections give u in terms of (e, u′, r), and
that is the smoother's step back. No covariance is subtracted from or inverted, so none can go
negative, variances of zero are fine, and no step depends on the variables' units.

The reflections do not depend on the values observed. Once the root has stopped changing, they are
kept until a step differs in what it observes, and a step costs only its means.
"""

import math
from typing import NamedTuple

import numpy as np

from pgm.runtime.arrays import Array, Flags, Floats, Ints
from pgm.runtime.kernel import helper, kernel, reordering

_SETTLED = 1e-13  # A root whose relative change is this small has stopped changing.
_ROUNDING = 1e-13  # What is left of a spread that cancels exactly.
_AGREEMENT = 1e-9  # How closely a value must match one that is determined.
_LOG_SQRT_TAU = math.log(2 * math.pi) / 2


class Systems(NamedTuple):
    """Several sets of a step's equations: z = offset + slopes · x + noise · ε."""

    offsets: Floats
    """Shaped (system, variable)."""
    slopes: Floats
    """Shaped (system, variable, carried variable)."""
    noise: Floats
    """Shaped (system, variable, variable)."""
    is_exact: Flags
    """For each system, whether any of its variables has no noise of its own."""
    carried: Ints
    """Where the carried variables are among all."""


class Series(NamedTuple):
    """The steps."""

    values: Floats
    """Shaped (step, variable), with NaN for a missing value."""
    systems: Array
    repeats: Flags
    """Whether a step has the system, and misses the same values, as the one before it."""
    numbering: Array
    """For each step, the sequence that it starts, or −1."""


class Track(NamedTuple):
    """What is found for each step. The smoother overwrites the means and the sds."""

    means: Floats
    sds: Floats
    innovations: Floats
    logs: Floats
    determined: Array
    """How many observed values were certain beforehand, so that they have no density."""
    roots: Array
    """Which of the stored roots the step began with."""


class Rotation(NamedTuple):
    """A step's variables, and below them u, in terms of (e, u′, r)."""

    array: Floats
    pivots: Ints
    """For each innovation, the variable that it was found from."""
    spreads: Floats
    """For each variable, what its sd would be if nothing in it cancelled."""
    mirror: Floats


@kernel
def filter_steps(
    systems: Systems,
    series: Series,
    track: Track,
    rotation: Rotation,
    means: Floats,
    roots: Floats,
    stored: Floats,
    start: int,
    stop: int,
) -> int:
    """Filter some steps. Returns how many roots were stored, at most one for each.

    `means` and `roots` have each sequence's belief before its first step, and end up with that
    after its last. Their final entry holds the belief from one call to the next.
    """
    count, size, array = series.values.shape[1], len(systems.carried), rotation.array
    mean = means[-1]
    root = roots[-1]
    sds = np.zeros(count)
    used, seen, constant, is_settled = 0, 0, 0.0, False
    for step in range(start, stop):
        system, values = series.systems[step], series.values[step]
        if series.numbering[step] >= 0:
            _copy(means[series.numbering[step]], mean)
            _copy_square(roots[series.numbering[step]], root)
        if not (is_settled and series.repeats[step]):
            _copy_square(root, stored[used % len(stored)])
            used += 1
            seen = _rotate(systems, system, values, root, rotation, count)
            constant, is_settled = 0.0, True
            for column in range(seen):
                constant -= math.log(array[rotation.pivots[column], column]) + _LOG_SQRT_TAU
            for row in range(count):
                sds[row] = _length(array[row, seen:])
            for row in range(size):
                is_settled &= _renew(root[row], array[systems.carried[row], seen : seen + size])
        track.roots[step] = used - 1
        _copy(sds, track.sds[step])
        track.logs[step] = constant + _observe(systems, series, track, rotation, mean, seen, step)
        for row in range(size):
            mean[row] = track.means[step, systems.carried[row]]
        following = series.numbering[step + 1] if step + 1 < len(track.logs) else len(means) - 1
        if following >= 0:
            _copy(mean, means[following - 1])
            _copy_square(root, roots[following - 1])
    return used


@kernel
def smooth_steps(
    systems: Systems,
    series: Series,
    track: Track,
    rotation: Rotation,
    shift: Floats,
    root: Floats,
    stored: Floats,
    weights: Floats,
    covariances: Floats,
    start: int,
    stop: int,
) -> None:
    """Smooth the steps of one call of `filter_steps`, last first.

    Given all the evidence, u′ = `shift` + `root` · noise; both carry on from call to call. If there
    are `weights`, each step adds so much of the covariance of (z, x) to its system's sum.
    """
    count, size, array = series.values.shape[1], len(systems.carried), rotation.array
    smoothed = np.zeros(array.shape)
    sds = np.zeros(count)
    earlier = np.zeros(size)
    covariance = np.zeros(array.shape)
    loaded, seen, is_settled = -1, 0, False
    for step in range(stop - 1, start - 1, -1):
        system = series.systems[step]
        if step + 1 == len(track.logs) or series.numbering[step + 1] >= 0:
            is_settled = False
            for row in range(size):
                shift[row] = 0.0
                for column in range(size):
                    root[row, column] = row == column
        if track.roots[step] != loaded:
            loaded, is_settled = int(track.roots[step]), False
            values = series.values[step]
            seen = _rotate(systems, system, values, stored[loaded], rotation, count + size)
        if not is_settled:
            _substitute(array, seen, root, smoothed)
            for row in range(count):
                sds[row] = _length(smoothed[row])
            if len(weights):
                _covariance(smoothed, stored[loaded], rotation.mirror, covariance)
            is_settled, column = True, 0
            for row in range(count, count + size):
                column += _reflect(smoothed, row, column, row, count + size, 0.0, rotation.mirror)
                is_settled &= _renew(root[row - count], smoothed[row, :size])
        _copy(sds, track.sds[step])
        for row in range(len(array) if len(weights) else 0):
            for column in range(len(array)):
                covariances[system, row, column] += weights[step] * covariance[row, column]
        for row in range(count):
            track.means[step, row] += _dot(shift, array[row, seen:])
        for row in range(size):
            known = _dot(track.innovations[step, :seen], array[count + row])
            earlier[row] = known + _dot(shift, array[count + row, seen:])
        _copy(earlier, shift)


@helper
def _rotate(
    systems: Systems, system: int, values: Floats, root: Floats, rotation: Rotation, rows: int
) -> int:
    """Fill so many rows of the array, and reflect them. Returns the number of innovations."""
    array, pivots, spreads, mirror = rotation
    count, size = len(values), len(root)
    for row in range(rows):
        for column in range(count + size):
            array[row, column] = row - count == column
    for row in range(count):
        _copy(systems.noise[system, row], array[row, size:])
        spreads[row] = 0.0
        for parent in range(size):
            slope = systems.slopes[system, row, parent]
            if slope != 0:
                for column in range(size):
                    array[row, column] += slope * root[parent, column]
                if systems.is_exact[system]:
                    spreads[row] += abs(slope) * _length(root[parent])
        if systems.is_exact[system]:
            spreads[row] += _length(systems.noise[system, row])
    seen = 0
    for row in range(count):
        if not math.isnan(values[row]):
            pivots[seen] = row
            seen += _reflect(array, row, seen, 0, rows, _ROUNDING * spreads[row], mirror)
    column = seen
    for row in systems.carried:
        if math.isnan(values[row]):
            column += _reflect(array, row, column, 0, rows, _ROUNDING * spreads[row], mirror)
    return seen


@helper
def _reflect(
    array: Floats, row: int, column: int, top: int, bottom: int, negligible: float, mirror: Floats
) -> int:
    """Reflect some rows so that one is positive at a column and zero after it (Householder).

    Returns 1, or 0 if the row is negligible from that column on.
    """
    tail = array[row, column:]
    length, largest = _length(tail), 0
    if length <= negligible:
        for cell in range(len(tail)):
            tail[cell] = 0.0
        return 0
    for cell in range(len(tail)):
        mirror[cell] = tail[cell] / length
        largest = cell if abs(tail[cell]) > abs(tail[largest]) else largest
    # Reflecting onto the largest cell keeps the digits of small ones, as beside a vague prior.
    sign = 1.0 if tail[largest] > 0 else -1.0
    mirror[largest] += sign
    scale = 1 / abs(mirror[largest])
    for other in range(top, bottom):
        cells = array[other, column:]
        share = scale * _dot(cells, mirror)
        if share != 0:
            for cell in range(len(cells)):
                cells[cell] -= share * mirror[cell]
        cells[largest], cells[0] = cells[0], -sign * cells[largest]
    for cell in range(len(tail)):
        tail[cell] = 0.0
    tail[0] = length
    return 1


@helper
def _observe(
    systems: Systems,
    series: Series,
    track: Track,
    rotation: Rotation,
    mean: Floats,
    seen: int,
    step: int,
) -> float:
    """Find a step's innovations and filtered means. Returns −½ of the innovations' squares."""
    system, values, means = series.systems[step], series.values[step], track.means[step]
    innovations, log, found, determined = track.innovations[step], 0.0, 0, 0
    for row in range(len(values)):
        means[row] = systems.offsets[system, row] + _dot(mean, systems.slopes[system, row])
        if math.isnan(values[row]):
            continue
        surprise = values[row] - means[row] - _dot(innovations[:found], rotation.array[row])
        if found < seen and rotation.pivots[found] == row:
            innovations[found] = surprise / rotation.array[row, found]
            log -= innovations[found] ** 2 / 2
            found += 1
        else:
            determined += 1
            size = abs(values[row]) + abs(systems.offsets[system, row]) + rotation.spreads[row]
            for parent in range(len(mean)):
                size += abs(systems.slopes[system, row, parent] * mean[parent])
            log = log if abs(surprise) <= _AGREEMENT * size else -np.inf
        means[row] = values[row]
    for row in range(len(values)):
        if math.isnan(values[row]):
            means[row] += _dot(innovations[:seen], rotation.array[row])
    track.determined[step] = determined
    return log


@helper
def _substitute(array: Floats, seen: int, root: Floats, smoothed: Floats) -> None:
    """The array with e known, and the smoothed spread of u′ in the place of u′."""
    size = len(root)
    for row in range(len(array)):
        for column in range(len(array)):
            is_rest = size <= column < len(array) - seen
            smoothed[row, column] = array[row, seen + column] if is_rest else 0.0
        for middle in range(size):
            for column in range(size):
                smoothed[row, column] += array[row, seen + middle] * root[middle, column]


@helper
def _covariance(smoothed: Floats, root: Floats, scratch: Floats, covariance: Floats) -> None:
    """That of (z, x), from the rows of (z, u) and x = root · u."""
    count = len(smoothed) - len(root)
    for row in range(len(smoothed)):
        for column in range(len(smoothed)):
            covariance[row, column] = _dot(smoothed[row], smoothed[column])
    for _ in range(2):  # Multiply on the right, transpose, and do both again.
        for row in range(len(smoothed)):
            _copy(covariance[row, count:], scratch)
            for column in range(len(root)):
                covariance[row, count + column] = _dot(root[column], scratch)
        for row in range(len(smoothed)):
            for column in range(row):
                above, below = covariance[column, row], covariance[row, column]
                covariance[column, row], covariance[row, column] = below, above


@helper
def _renew(old: Floats, new: Floats) -> bool:
    """Replace a row of a root. Returns whether it is as it was, beside its last cell above 0."""
    pivot, is_same = 0.0, True
    for cell in range(len(old) - 1, -1, -1):
        pivot = pivot or abs(new[cell])
        is_same &= abs(new[cell] - old[cell]) <= _SETTLED * (pivot + abs(new[cell]))
        old[cell] = new[cell]
    return is_same


@helper
@reordering
def _dot(first: Floats, second: Floats) -> float:
    """The second may be the longer."""
    total = 0.0
    for cell in range(len(first)):
        total += first[cell] * second[cell]
    return total


@helper
def _length(vector: Floats) -> float:
    return math.sqrt(_dot(vector, vector))


@helper
def _copy(source: Floats, target: Floats) -> None:
    for cell in range(len(source)):
        target[cell] = source[cell]


@helper
def _copy_square(source: Floats, target: Floats) -> None:
    for row in range(len(source)):
        _copy(source[row], target[row])
