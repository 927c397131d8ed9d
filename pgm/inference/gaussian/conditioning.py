"""The kernel that conditions one part of a mixed network on rows of evidence."""

from __future__ import annotations

import math

import numpy as np

from pgm.inference.gaussian.back_substitution import find_covariances, find_means, report
from pgm.inference.gaussian.equations import Equations
from pgm.inference.gaussian.fronts import (
    Fronts,
    Part,
    Wanted,
    Workspace,
    joint_state_of,
    width_of,
)
from pgm.inference.gaussian.square_root import eliminate
from pgm.runtime.arrays import Floats
from pgm.runtime.kernel import helper, kernel, section


@kernel
@helper
def condition(
    equations: Equations,
    fronts: Fronts,
    part: Part,
    work: Workspace,
    values: Floats,
    first: int,
    stop: int,
    wanted: Wanted,
) -> None:
    """Condition one part on `values`, shaped (row, variable), for the lines from first to stop."""
    components = len(wanted.log_densities) // len(values)
    is_summing = len(wanted.weights) > 0
    for line in range(first, stop):
        if is_summing and wanted.weights[line] == 0:
            continue
        if line == first or not (len(wanted.repeats) and wanted.repeats[line]):
            work.log_density[0], work.point_masses[0] = 0.0, 0.0
            row, component = values[line // components], line % components
            if _take_row(equations, fronts, part, work, row, component):
                eliminate(equations, fronts, part, work)
            else:
                work.log_density[0] = -np.inf
        wanted.log_densities[line] = work.log_density[0]
        wanted.point_masses[line] = work.point_masses[0]
        if work.log_density[0] == -np.inf or not (is_summing or len(part.targets)):
            continue
        find_means(fronts, part, work, wanted.noise, line)
        if is_summing or len(wanted.variances):
            find_covariances(fronts, part, work)
        if is_summing:
            _add_moments(equations, fronts, part, work, wanted, wanted.weights[line])
        else:
            report(fronts, part, work, wanted, line)


@section
def _take_row(
    equations: Equations, fronts: Fronts, part: Part, work: Workspace, row: Floats, component: int
) -> bool:
    """Fill in `known`. False if the row observes other states than the component has."""
    for family in part.families:
        child = fronts.children[family]
        for slot in range(equations.members.starts[child], equations.members.starts[child + 1]):
            member = equations.members.items[slot]
            work.known[member] = work.means[member] = row[member]
        work.variances[child] = 0.0
        starts, parents = equations.discrete_parents
        for slot in range(starts[child], starts[child + 1]):
            work.known[parents[slot]] = row[parents[slot]]
    for axis in range(len(part.scope) - 1, -1, -1):
        parent = part.scope[axis]
        state = component % equations.sizes[parent]
        component //= equations.sizes[parent]
        if row[parent] != state and not math.isnan(row[parent]):
            return False
        work.known[parent] = state
    return True


@section
def _add_moments(
    equations: Equations, fronts: Fronts, part: Part, work: Workspace, wanted: Wanted, weight: float
) -> None:
    for family in part.families:
        child, bucket = fronts.children[family], fronts.bucket_of[family]
        starts = equations.members.starts
        members = equations.members.items[starts[child] : starts[child + 1]]
        side = len(members) + 1
        width = width_of(fronts, bucket)
        joint_state = joint_state_of(equations, child, work.known)
        start = wanted.sum_starts[child] + joint_state * side * side
        wanted.sums[start] += weight
        row_slot = fronts.scopes.starts[family]
        for row in range(1, side):
            one, slot = members[row - 1], fronts.scopes.starts[family]
            offset = work.means[one] - wanted.centres[one]
            wanted.sums[start + row] += weight * offset
            wanted.sums[start + row * side] += weight * offset
            for column in range(1, side):
                other = members[column - 1]
                product = offset * (work.means[other] - wanted.centres[other])
                if fronts.unknown[one] and fronts.unknown[other]:
                    cell = fronts.places[row_slot] * width + fronts.places[slot]
                    product += work.covariances[fronts.front_starts[bucket] + cell]
                wanted.sums[start + row * side + column] += weight * product
                slot += fronts.unknown[other]
            row_slot += fronts.unknown[one]
