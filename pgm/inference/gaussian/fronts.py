"""The arrays that the Gaussian kernels work on.

Each bucket keeps its rows in a triangular matrix, its front, as in a multifrontal QR decomposition.
There is a row for each variable of the bucket's clique. The columns are those variables, the
right-hand side, and the summed sizes of the terms in that side, by which its rounding is judged.
"""

from __future__ import annotations

from typing import NamedTuple

from pgm.inference.gaussian.equations import Equations
from pgm.runtime.arrays import Flags, Floats, Ints
from pgm.runtime.kernel import helper, kernel
from pgm.runtime.ragged import Ragged

# Each row of a front has an owner, and the lower of two keeps its place. That of an exact row
# is the topological rank of the last family in it. Any other row has one of these.
NOISY, EMPTY = 2**61, 2**62


class Fronts(NamedTuple):
    """A plan as these kernels read it. Its tables are the families, and then the messages."""

    children: Ints
    """For each family, its child."""
    unknown: Flags
    """For each variable, whether the plan eliminates it. Some rows may still observe it."""
    variables: Ints
    """For each bucket, the variable that it eliminates."""
    scopes: Ragged
    """For each table, its unknown variables."""
    places: Ints
    """For each item of `scopes`, its place in the clique of the bucket that takes the table."""
    bucket_of: Ints
    clique_starts: Ints
    front_starts: Ints


class Part(NamedTuple):
    """Some families that share no unknown variable with any others."""

    families: Ints
    buckets: Ints
    """In the order of elimination."""
    scope: Ints
    """The discrete parents whose joint states are the components, the last running fastest."""
    targets: Ints
    """The variables whose moments are wanted."""


class Workspace(NamedTuple):
    """The room for one component of one row."""

    fronts: Floats
    owners: Ints
    """For each row of each front."""
    covariances: Floats
    """Each clique's, where `fronts` has its front."""
    line: Floats
    """The row that is on its way into a front."""
    known: Floats
    """For each variable: its value or state, or NaN."""
    means: Floats
    variances: Floats
    loadings: Floats
    path: Ints
    """Room for one variable's loadings, and for the buckets from its own to the root."""
    log_density: Floats
    point_masses: Floats
    """One number each: the log density so far, and how many point masses were hit."""


class Wanted(NamedTuple):
    """The results, with a line for each component of each row. Empty arrays are not filled."""

    log_densities: Floats
    point_masses: Floats
    means: Floats
    variances: Floats
    """Both shaped (line, target)."""
    loadings: Floats
    """Shaped (line, target, bucket): each target as a sum of independent standard normals."""
    noise: Floats
    """Shaped (line, bucket). Given these standard normals, `means` becomes a draw."""
    repeats: Flags
    """Whether a line has the evidence of the one before."""
    weights: Floats
    """Given these, a family adds its weighted E[zzᵀ] to `sums`: z = (1, members − centres)."""
    centres: Floats
    sum_starts: Ints
    sums: Floats


@kernel
def find_places(fronts: Fronts, place_of: Ints) -> None:
    """Fill in `places`. A clique is the bucket's variable, and then the scope of its message."""
    starts, items = fronts.scopes
    for table in range(len(fronts.bucket_of) - 1):
        if starts[table] < starts[table + 1]:
            bucket = fronts.bucket_of[table]
            message = len(fronts.children) + bucket
            place_of[fronts.variables[bucket]] = 0
            for slot in range(starts[message], starts[message + 1]):
                place_of[items[slot]] = slot - starts[message] + 1
            for slot in range(starts[table], starts[table + 1]):
                fronts.places[slot] = place_of[items[slot]]


@helper
def joint_state_of(equations: Equations, child: int, known: Floats) -> int:
    """The joint state of a variable's discrete parents."""
    joint_state, (starts, parents) = 0, equations.discrete_parents
    for slot in range(starts[child], starts[child + 1]):
        joint_state = joint_state * equations.sizes[parents[slot]] + int(known[parents[slot]])
    return int(joint_state)


@helper
def width_of(fronts: Fronts, bucket: int) -> int:
    """How many variables a bucket's clique has."""
    return int(fronts.clique_starts[bucket + 1] - fronts.clique_starts[bucket])
