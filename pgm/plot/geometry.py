"""Plane geometry for placing nodes: spreading them, and finding what touches or crosses what."""

from collections.abc import Callable, Sequence

import numpy as np

from pgm.plot.nodes import Node
from pgm.runtime.arrays import Flags, Floats

CLEARANCE = 4.0
"""The least distance, in points, between an edge and a node that it passes."""

SLIDE = np.array([16.0, 10.0])
"""The proportions of a picture that fills a screen."""

_GAP = 26.0
_MOST_SPARSENESS = 60  # the area of a picture over that of its nodes
_NORMS = {"diamond": 1, "ellipse": 2, "box": np.inf}  # in which each shape is a circle

Connection = tuple[int, int, bool]
"""The numbers of an edge's ends, and whether it is an arrow."""


def spread(places: Floats, sizes: Floats) -> Floats | None:
    """The places scaled just until the nodes stand apart; more in one direction if that pays."""
    if len(places) == 1:
        return np.zeros((1, 2))
    first, second = np.triu_indices(len(places), 1)
    places = places / (np.abs(places).max() or 1)
    shares = np.abs(places[first] - places[second]) / ((sizes[first] + sizes[second]) / 2 + _GAP)
    best = None
    least = _MOST_SPARSENESS * (sizes + _GAP).prod(axis=1).sum()
    for stretch in (1, 1.4, 2, 0.7):
        tightest = np.maximum(stretch * shares[:, 0], shares[:, 1]).min()
        if tightest > 1e-9:
            centres = (places - places.min(axis=0)) * [stretch, 1] / tightest
            area = (np.ptp(centres, axis=0) + sizes.max(axis=0)).prod()
            if area < 0.85 * least:
                best, least = centres, area
    return best


def stand_apart(centres: Floats, sizes: Floats, gap: float) -> bool:
    """Whether every two boxes have this gap between them."""
    first, second = np.triu_indices(len(centres), 1)
    gaps = np.abs(centres[first] - centres[second]) - (sizes[first] + sizes[second]) / 2
    return bool((gaps.max(axis=1) >= gap).all())


def lines_are_clear(nodes: Sequence[Node], links: Sequence[Connection], centres: Floats) -> bool:
    """Whether every straight edge misses the ellipse around every node but its ends."""
    radii = np.array([np.multiply(n.size, 0.71 if n.shape == "box" else 0.5) for n in nodes])
    radii += CLEARANCE
    for a, b, _ in links:
        start, step = (centres[a] - centres) / radii, (centres[b] - centres[a]) / radii
        nearest = np.clip(-(start * step).sum(axis=1) / (step * step).sum(axis=1), 0, 1)
        touched = np.hypot(*(start + nearest[:, None] * step).T) < 1
        touched[[a, b]] = False
        if touched.any():
            return False
    return True


def curves_are_clear(
    nodes: Sequence[Node], links: Sequence[Connection], centres: Floats, curves: Sequence[Floats]
) -> bool:
    """Whether every chain of cubic Bézier pieces stays outside every node but its ends."""
    is_inside = inside_test(nodes, centres, 1)
    steps = np.linspace(0, 1, 100)
    for (a, b, _), curve in zip(links, curves, strict=True):
        if np.delete(is_inside(along(curve, steps)), [a, b], axis=1).any():
            return False
    return True


def inside_test(nodes: Sequence[Node], centres: Floats, margin: float) -> Callable[[Floats], Flags]:
    """A test of which points lie within a margin of which nodes, shaped (point, node)."""
    radii = np.array([node.size for node in nodes]) / 2 + margin
    boxes = np.array([node.shape == "box" for node in nodes])

    def is_inside(points: Floats) -> Flags:
        squares = ((points[:, None] - centres) / radii) ** 2
        return np.asarray(np.where(boxes, squares.max(axis=2), squares.sum(axis=2)) < 1)

    return is_inside


def along(curve: Floats, steps: Floats) -> Floats:
    """The points at these steps, from 0 to 1, along each cubic Bézier piece of a curve."""
    t = steps[:, None]
    blend = np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])
    return np.vstack([blend @ curve[i : i + 4] for i in range(0, len(curve) - 1, 3)])


def reach(node: Node, way: Floats) -> float:
    """How far a node's outline lies from its centre in this direction."""
    return 1 / float(np.linalg.norm(2 * way / node.size, _NORMS[node.shape]))


def crossings(centres: Floats, links: Sequence[Connection]) -> int:
    """How many pairs of straight edges cross."""
    starts, ends = (centres[[link[end] for link in links]] @ [1, 1j] for end in (0, 1))
    turns = [
        ((points - starts[:, None]) / (ends - starts)[:, None]).imag for points in (starts, ends)
    ]
    straddles = turns[0] * turns[1] < -1e-9
    return int((straddles & straddles.T).sum()) // 2


def lying_flat(places: Floats) -> Floats:
    """The places turned so that their longest extent is level, with the first on the left."""
    points = (places - places.mean(axis=0)) @ [1, 1j]
    points = points * np.exp(-0.5j * np.angle((points**2).sum()))
    return np.stack([points.real * (-1 if points[0].real > 0 else 1), points.imag], axis=1)
