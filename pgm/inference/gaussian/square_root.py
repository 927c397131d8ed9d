"""Variable elimination for a Gaussian, in square-root form.

A family says that (child − intercept − Σ coefficient × parent) / sd is a standard normal. That is
one row of a least-squares problem, and a potential is a set of such rows. Two potentials multiply
by stacking their rows. A variable is eliminated by rotating the rows until only the first holds it
(a QR decomposition): that row is its distribution given the later variables, and the others are the
message. No variance is ever formed or inverted, so the units do not matter.

A family with an sd of 0 is an exact row, which is subtracted from the others and never rotated.
If it reduces to 0 = 0, the evidence has hit a point mass; if to 0 = 1, it is impossible.
"""

from __future__ import annotations

import math

import numpy as np

from pgm.inference.gaussian.equations import Equations
from pgm.inference.gaussian.fronts import (
    EMPTY,
    NOISY,
    Fronts,
    Part,
    Workspace,
    joint_state_of,
    width_of,
)
from pgm.runtime.kernel import helper, section

_LOG_ROOT_TWO_PI = math.log(2 * math.pi) / 2
_CANCELLED = 1e-13  # A sum this small beside its terms is zero, but for rounding.
_SAME_VALUE = 1e-11


@section
def eliminate(equations: Equations, fronts: Fronts, part: Part, work: Workspace) -> None:
    """Put each family's row into its front, then pass all but the first row of each front on."""
    for bucket in part.buckets:
        for place in range(fronts.clique_starts[bucket], fronts.clique_starts[bucket + 1]):
            work.owners[place] = EMPTY
    for family in part.families:
        _add_family(equations, fronts, work, family)
    for bucket in part.buckets:
        width = width_of(fronts, bucket)
        start = fronts.front_starts[bucket]
        owners, message = fronts.clique_starts[bucket], len(fronts.children) + bucket
        if work.owners[owners] != EMPTY:
            work.log_density[0] -= math.log(abs(work.fronts[start]))
        elif math.isnan(work.known[fronts.variables[bucket]]):
            work.log_density[0] = np.nan  # Its coefficients have underflowed.
        parent, places = fronts.bucket_of[message], fronts.scopes.starts[message] - 1
        wider = width_of(fronts, parent)
        for row in range(1, width):
            if work.owners[owners + row] != EMPTY:
                own = start + row * (width + 2)
                for column in range(wider):
                    work.line[column] = 0.0
                for column in range(row, width):
                    work.line[fronts.places[places + column]] = work.fronts[own + column]
                work.line[wider] = work.fronts[own + width]
                work.line[wider + 1] = work.fronts[own + width + 1]
                _absorb(fronts, work, parent, work.owners[owners + row])


@section
def _add_family(equations: Equations, fronts: Fronts, work: Workspace, family: int) -> None:
    child, bucket = fronts.children[family], fronts.bucket_of[family]
    first = equations.members.starts[child]
    count = equations.members.starts[child + 1] - first
    width = width_of(fronts, bucket)
    numbers = equations.starts[child] + joint_state_of(equations, child, work.known) * (count + 1)
    intercept, sd = equations.numbers[numbers], equations.numbers[numbers + count]
    if not math.isnan(work.known[child]):
        if equations.is_poisson[child]:
            work.log_density[0] += _log_poisson(work.known[child], intercept)
            return
        work.log_density[0] -= _LOG_ROOT_TWO_PI
    scale = 1 / sd if sd > 0 else 1.0
    work.log_density[0] += math.log(scale)
    for column in range(width):
        work.line[column] = 0.0
    side = intercept
    size = abs(intercept)
    slot = fronts.scopes.starts[family]
    for term in range(count):
        member = equations.members.items[first + term]
        coefficient = -equations.numbers[numbers + 1 + term] if term < count - 1 else 1.0
        if math.isnan(work.known[member]):
            work.line[fronts.places[slot]] = scale * coefficient
        else:
            side -= coefficient * work.known[member]
            size += abs(coefficient * work.known[member])
        slot += fronts.unknown[member]
    work.line[width], work.line[width + 1] = scale * side, size
    _absorb(fronts, work, bucket, NOISY if sd > 0 else equations.ranks[child])


@helper
def _log_poisson(count: float, rate: float) -> float:
    if count < 0 or count != math.floor(count) or (rate == 0 and count > 0):
        return -np.inf
    return (count * math.log(rate) if count else 0.0) - rate - math.lgamma(count + 1)


@helper
def _absorb(fronts: Fronts, work: Workspace, bucket: int, owner: int) -> None:
    """Combine `line` with a front's rows until it finds an empty one, or has no variable left."""
    width = width_of(fronts, bucket)
    line = work.line
    cells = work.fronts
    for row in range(width):
        if line[row] == 0:
            continue
        own = fronts.front_starts[bucket] + row * (width + 2)
        slot = fronts.clique_starts[bucket] + row
        if owner < work.owners[slot]:  # The row that is exact, or exact and earlier, stays here.
            owner, work.owners[slot] = work.owners[slot], owner
            for column in range(row, width + 2):
                line[column], cells[own + column] = cells[own + column], line[column]
            if owner == EMPTY:
                return
        if work.owners[slot] == NOISY:
            length = _length(cells[own + row], line[row])
            cosine, sine = cells[own + row] / length, line[row] / length
            for column in range(row, width + 1):
                upper, lower = cells[own + column], line[column]
                cells[own + column] = cosine * upper + sine * lower
                line[column] = cosine * lower - sine * upper
        else:
            multiple = line[row] / cells[own + row]
            for column in range(row + 1, width + 1):
                line[column] = rounded_sum(line[column], -multiple * cells[own + column])
            line[width + 1] += abs(multiple) * cells[own + width + 1]
    if owner == NOISY:
        work.log_density[0] -= line[width] * line[width] / 2
    elif abs(line[width]) <= _SAME_VALUE * line[width + 1]:
        work.log_density[0] += _LOG_ROOT_TWO_PI  # This value has a probability, and no density.
        work.point_masses[0] += 1
    else:
        work.log_density[0] = -np.inf


@helper
def _length(a: float, b: float) -> float:
    """`hypot`, which is slow, is needed only where a square leaves the range of floats."""
    length = math.sqrt(a * a + b * b)
    return length if 1e-140 < length < 1e140 else math.hypot(a, b)


@helper
def rounded_sum(a: float, b: float) -> float:
    """The sum, or zero if only rounding is left of it."""
    return 0.0 if abs(a + b) <= _CANCELLED * abs(b) else a + b
