"""Bidirected edges, as arcs that bend around the nodes and keep clear of the other edges."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from pgm.plot.geometry import CLEARANCE, along, inside_test
from pgm.plot.layout import ARROW_LENGTH, Layout, Route
from pgm.plot.nodes import Node
from pgm.runtime.arrays import Floats

_BULGES = (28.0, 40.0, 55.0, 75.0, 100.0, 135.0, 180.0)  # From the straight line, in points.
_STEPS = np.linspace(0, 1, 121)
_NEAR, _MOST_POINTS_AVOIDED = 7.0, 4_000
_COST_OF_A_NODE, _COST_OF_AN_EDGE = 1000.0, 9.0  # For each point that touches one, against bulge.


def arc_routes(
    nodes: Sequence[Node], layout: Layout, pairs: Sequence[tuple[int, int]]
) -> list[tuple[Route, Route]]:
    """For each pair, the two halves of its arc. Each runs from the middle to an arrowhead."""
    if not pairs:
        return []
    centres = layout.centres
    is_inside, is_beside = (inside_test(nodes, centres, margin) for margin in (0, 2 * CLEARANCE))
    drawn = [along(route.curve, _STEPS[::8]) for route in layout.routes]
    routes = []
    for a, b in pairs:
        taken = np.vstack([np.empty((0, 2)), *drawn])[-_MOST_POINTS_AVOIDED:]
        choices: list[tuple[float, int, Floats, Floats]] = []
        for bulge in (side * bulge for bulge in _BULGES for side in (1, -1)):
            curve = _arc(centres[a], centres[b], bulge)
            points = along(curve, _STEPS)
            within = is_inside(points)
            free = np.flatnonzero(~within[:, a] & ~within[:, b])
            if len(free) < 2:
                continue
            touched = np.delete(is_beside(points[free]), [a, b], axis=1).sum()
            gaps = np.abs(points[free[::3], None] - taken).max(axis=2)
            crowded = (gaps < _NEAR).any(axis=1).sum()
            cramped = max(4 * ARROW_LENGTH - _length(points[free]), 0)
            cost = abs(bulge) + _COST_OF_A_NODE * (touched + cramped) + _COST_OF_AN_EDGE * crowded
            choices.append((cost, len(choices), curve, _STEPS[free]))
        _, _, curve, steps = min(choices)
        middle = (steps[0] + steps[-1]) / 2
        routes.append((_half(curve, middle, steps[0]), _half(curve, middle, steps[-1])))
        drawn.append(along(curve, steps[::3]))
    return routes


def _arc(start: Floats, end: Floats, bulge: float) -> Floats:
    """A cubic Bézier curve whose middle lies so far to the left of the straight line."""
    step = end - start
    aside = 4 / 3 * bulge * np.array([-step[1], step[0]]) / np.hypot(*step)
    return np.array([start, start + step / 5 + aside, end - step / 5 + aside, end])


def _length(points: Floats) -> float:
    return float(np.hypot(*np.diff(points, axis=0).T).sum())


def _half(curve: Floats, start: float, end: float) -> Route:
    """The part of a curve between two steps, which stops an arrowhead short of the second."""
    steps = np.linspace(start, end, len(_STEPS))
    points = along(curve, steps)
    far_enough = np.flatnonzero(np.hypot(*(points - points[-1]).T) >= ARROW_LENGTH)
    base = steps[far_enough[-1]] if len(far_enough) else start
    thirds = np.linspace(0, 1, 4)
    through = along(curve, start + thirds * (base - start))
    controls = np.linalg.solve(along(np.eye(4), thirds), through)
    return Route(np.asarray(controls, np.float64), points[-1])
