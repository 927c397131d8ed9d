"""The continuous families that a query needs, their plan, and their connected parts.

An observed variable cuts the graph, so evidence leaves many small parts. Each has a component for
every joint state of its own unobserved discrete parents only.
"""

from __future__ import annotations

import math

import numpy as np

from pgm.inference.elimination.planner import plan_elimination
from pgm.inference.factor_graph import Structure
from pgm.inference.gaussian.equations import MixedGraph
from pgm.inference.gaussian.fronts import Fronts, Part, Workspace, find_places
from pgm.runtime.arrays import NONE, Flags, Ints, starts_of
from pgm.runtime.ragged import Ragged


def plan_fronts(graph: MixedGraph, relevant: Flags, unknown: Flags) -> Fronts:
    """Plan to eliminate the unknown variables from the families of the relevant ones."""
    children = (relevant & graph.is_continuous).nonzero()[0]
    members = graph.equations.members
    members = members if len(children) == len(unknown) else members.picked(children)
    is_kept = unknown[members.items]
    starts = starts_of(is_kept)[members.starts]
    # Eliminating a Gaussian variable costs the same whatever it is, so all have the same size.
    structure = Structure(np.ones(len(unknown), np.int64), starts, members.items[is_kept])
    buckets = plan_elimination(structure).buckets
    message_starts = buckets.scope_starts[len(children) :]
    widths = message_starts[1:] - message_starts[:-1] + 1
    widths[-1] = 0  # The last bucket takes the families that have no unknown variable.
    fronts = Fronts(
        children,
        unknown,
        buckets.variables,
        Ragged(buckets.scope_starts, buckets.scopes),
        np.empty(len(buckets.scopes), np.int64),
        buckets.bucket_of,
        starts_of(widths),
        starts_of(widths * (widths + 2)),
    )
    find_places.sized(3 * len(buckets.scopes))(fronts, np.empty(len(unknown), np.int64))
    return fronts


def new_workspace(fronts: Fronts) -> Workspace:
    """Room for the kernels to run this plan."""
    cells, count = fronts.front_starts[-1], len(fronts.unknown)
    return Workspace(
        fronts=np.empty(cells),
        owners=np.empty(fronts.clique_starts[-1], np.int64),
        covariances=np.empty(cells),
        line=np.empty(len(fronts.variables) + 2),
        known=np.empty(count),
        means=np.empty(count),
        variances=np.empty(count),
        loadings=np.empty(count),
        path=np.empty(len(fronts.variables), np.int64),
        log_density=np.empty(1),
        point_masses=np.empty(1),
    )


def find_parts(graph: MixedGraph, fronts: Fronts, targets: Ints, together: bool) -> list[Part]:
    """The connected parts. Those with the same unknown discrete parents are taken as one.

    With `together`, the first part holds all the targets, and has any discrete ones in its scope.
    """
    parents, children = graph.equations.discrete_parents, fronts.children
    is_continuous = graph.is_continuous[targets]
    families = np.arange(len(children))
    asked = targets[is_continuous]
    buckets = np.arange(len(fronts.variables) - 1)
    joined = targets[~is_continuous] if together else NONE
    if not (len(joined) or fronts.unknown[parents.items].any()):
        return [Part(families, buckets, NONE, asked)]

    tops = _tops(fronts)
    scopes: dict[int, set[int]] = {top: set() for top in tops}
    for child, top in zip(children.tolist(), tops, strict=False):
        own = parents.of(child)
        scopes[top].update(own[fronts.unknown[own]].tolist())
    target_tops = [tops[family] for family in children.searchsorted(asked).tolist()]
    keys = {top: tuple(sorted(scope)) for top, scope in scopes.items()}
    lists: dict[tuple[int, ...], tuple[list[int], list[int], list[int]]] = {}
    if together:
        shared = tuple(sorted(set(joined.tolist()).union(*map(scopes.__getitem__, target_tops))))
        keys |= dict.fromkeys(target_tops, shared)
        lists[shared] = [], [], []
    members = [(families, tops), (buckets, tops[len(children) :]), (asked, target_tops)]
    for kind, (numbers, own_tops) in enumerate(members):
        for number, top in zip(numbers.tolist(), own_tops, strict=False):
            lists.setdefault(keys[top], ([], [], []))[kind].append(number)
    return [
        Part(*(np.array(own, np.int64) for own in (families, buckets, scope, targets)))
        for scope, (families, buckets, targets) in lists.items()
    ]


def _tops(fronts: Fronts) -> list[int]:
    """For each table but the last, the final one that its rows reach: a name for its part."""
    bucket_of = fronts.bucket_of.tolist()
    first_message = len(fronts.children)
    root = len(fronts.variables) - 1
    tops = list(range(len(bucket_of) - 1))
    for table in reversed(range(len(tops))):
        if bucket_of[table] != root:
            tops[table] = tops[first_message + bucket_of[table]]
    return tops


def component_count(graph: MixedGraph, part: Part) -> int:
    """How many Gaussians a part is a mixture of."""
    return math.prod(graph.equations.sizes[part.scope].tolist())


def part_work(fronts: Fronts, part: Part) -> int:
    """About how many steps one component of one row takes."""
    cells = fronts.front_starts[part.buckets + 1] - fronts.front_starts[part.buckets]
    return 40 * len(part.families) + 20 * int(cells.sum())
