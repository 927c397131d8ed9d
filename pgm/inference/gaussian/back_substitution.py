"""The posterior of a Gaussian whose variables `square_root` has eliminated.

The first row of each front gives one variable as a linear function of later ones, plus noise. So
the fronts are a Gaussian Bayesian network, and means and covariances follow from the last variable
back to the first.
"""

from __future__ import annotations

from pgm.inference.gaussian.fronts import (
    EMPTY,
    NOISY,
    Fronts,
    Part,
    Wanted,
    Workspace,
    width_of,
)
from pgm.inference.gaussian.square_root import rounded_sum
from pgm.runtime.arrays import Floats
from pgm.runtime.kernel import helper, section

_LOST_DIGITS = 1e-5  # A variance this small beside its terms is found again, as a sum of squares.


@helper
def _slope(fronts: Fronts, work: Workspace, bucket: int, place: int) -> float:
    """In a bucket's variable given the later ones, the coefficient of one; at place 0, the sd."""
    start, owner = fronts.front_starts[bucket], work.owners[fronts.clique_starts[bucket]]
    if place == 0:
        return float(1 / abs(work.fronts[start])) if owner == NOISY else 0.0
    return 0.0 if owner == EMPTY else float(-work.fronts[start + place] / work.fronts[start])


@helper
def _member(fronts: Fronts, bucket: int, place: int) -> int:
    """A variable of a bucket's message, by its place in the clique."""
    return int(fronts.scopes.items[fronts.scopes.starts[len(fronts.children) + bucket] + place - 1])


@section
def find_means(fronts: Fronts, part: Part, work: Workspace, noise: Floats, line: int) -> None:
    """Back substitution: the last variable to be eliminated comes first."""
    for step in range(len(part.buckets) - 1, -1, -1):
        bucket = part.buckets[step]
        if work.owners[fronts.clique_starts[bucket]] != EMPTY:
            width = width_of(fronts, bucket)
            start = fronts.front_starts[bucket]
            total = work.fronts[start + width]
            for place in range(1, width):
                total -= work.fronts[start + place] * work.means[_member(fronts, bucket, place)]
            mean = total / work.fronts[start]
            if len(noise):
                mean += _slope(fronts, work, bucket, 0) * noise[line, step]
            work.means[fronts.variables[bucket]] = mean


@section
def find_covariances(fronts: Fronts, part: Part, work: Workspace) -> None:
    """Each clique's covariance follows from that of the later variables in it."""
    cells = work.covariances
    for step in range(len(part.buckets) - 1, -1, -1):
        bucket = part.buckets[step]
        width = width_of(fronts, bucket)
        start = fronts.front_starts[bucket]
        message = len(fronts.children) + bucket
        parent, places = fronts.bucket_of[message], fronts.scopes.starts[message] - 1
        wider = width_of(fronts, parent)
        source = fronts.front_starts[parent]
        for place in range(width):
            work.line[place] = _slope(fronts, work, bucket, place)
        variance, terms = work.line[0] ** 2, 0.0
        for row in range(1, width):
            own, shared = source + fronts.places[places + row] * wider, 0.0
            for column in range(1, width):
                cell = cells[own + fronts.places[places + column]]
                cells[start + row * width + column] = cell
                shared += work.line[column] * cell
            cells[start + row] = cells[start + row * width] = shared
            variance += work.line[row] * shared
            terms += work.line[row] ** 2 * cells[start + row * width + row]
        cells[start] = variance
        if variance < _LOST_DIGITS * terms:
            _redo_covariances(fronts, work, bucket)
        work.variances[fronts.variables[bucket]] = cells[start]


@helper
def _find_loadings(fronts: Fronts, work: Workspace, bucket: int) -> int:
    """A bucket's variable as a sum of the standard normals of the buckets on its way to the root.

    Fills in that `path`, and the `loadings` of its variables. Returns its length.
    """
    length = 0
    while bucket < len(fronts.variables) - 1:
        work.path[length], work.loadings[fronts.variables[bucket]] = bucket, 0.0 if length else 1.0
        bucket = fronts.bucket_of[len(fronts.children) + bucket]
        length += 1
    for bucket in work.path[:length]:
        effect = work.loadings[fronts.variables[bucket]]
        work.loadings[fronts.variables[bucket]] = effect * _slope(fronts, work, bucket, 0)
        for place in range(1, width_of(fronts, bucket)):
            later = _member(fronts, bucket, place)
            slope = _slope(fronts, work, bucket, place)
            work.loadings[later] = rounded_sum(work.loadings[later], effect * slope)
    return length


@section
def _redo_covariances(fronts: Fronts, work: Workspace, bucket: int) -> None:
    """Those of a bucket's variable, such as a small difference of two very uncertain ones."""
    variance, shared = 0.0, work.loadings
    for step in range(_find_loadings(fronts, work, bucket) - 1, -1, -1):
        later = work.path[step]
        loading = work.loadings[fronts.variables[later]]
        variance += loading * loading
        covariance = loading * _slope(fronts, work, later, 0)
        for place in range(1, width_of(fronts, later)):
            covariance += _slope(fronts, work, later, place) * shared[_member(fronts, later, place)]
        shared[fronts.variables[later]] = covariance
    width = width_of(fronts, bucket)
    start = fronts.front_starts[bucket]
    work.covariances[start] = variance
    for place in range(1, width):
        covariance = shared[_member(fronts, bucket, place)]
        work.covariances[start + place] = work.covariances[start + place * width] = covariance


@section
def report(fronts: Fronts, part: Part, work: Workspace, wanted: Wanted, line: int) -> None:
    """Copy out the targets' moments, and find their loadings if those are wanted."""
    for number in range(len(part.targets)):
        target = part.targets[number]
        wanted.means[line, number] = work.means[target]
        if len(wanted.variances):
            wanted.variances[line, number] = work.variances[target]
        if len(wanted.loadings) and fronts.unknown[target]:
            step = 0
            while fronts.variables[part.buckets[step]] != target:
                step += 1
            for bucket in work.path[: _find_loadings(fronts, work, part.buckets[step])]:
                while part.buckets[step] != bucket:
                    step += 1
                wanted.loadings[line, number, step] = work.loadings[fronts.variables[bucket]]
