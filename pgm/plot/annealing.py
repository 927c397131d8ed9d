"""A compact arrangement of a graph whose layers would be too wide, found by simulated annealing.

As in Davidson and Harel (1996), a drawing has an energy, and one node at a time tries a random
move. The nodes stay in a frame of a slide's shape. The energy counts nodes that crowd each other,
straight edges that touch a node, crossings, long edges, and arrows that point upward.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pgm.plot.geometry import CLEARANCE, SLIDE, Connection
from pgm.runtime.arrays import Floats, Ints
from pgm.runtime.kernel import helper, kernel
from pgm.runtime.rng import generator

_GAP = 26.0  # between nodes, in points: room for an arrow
_ROOM = 2.0  # the area of the frame over that of the nodes with their gaps
_STAGES, _MOVES_A_NODE = 60, 70
_HOTTEST, _COLDEST = 15.0, 0.2

# Energies, where a crossing of two edges has 1.
_CROWDING, _TOUCHING, _LENGTH, _UPWARD = 60.0, 7.0, 0.27, 1.3


class _Drawing(NamedTuple):
    """Nodes as boxes and edges as straight lines, in points."""

    centres: Floats
    """Shaped (node, 2), as are the half widths and half heights."""
    halves: Floats
    ends: Ints
    """Shaped (edge, 2): the tail and the head."""
    frame: Floats
    """The width and height that hold every node."""
    unit: float
    """The length of a short edge."""


def frame_for(sizes: Floats) -> Floats:
    """The width and height within which boxes of these sizes will be arranged."""
    area = _ROOM * (sizes + _GAP).prod(axis=1).sum()
    frame: Floats = np.maximum(SLIDE * math.sqrt(area / SLIDE.prod()), 2 * sizes.max(axis=0))
    return frame


def annealed(sizes: Floats, links: Sequence[Connection], start: Floats) -> Floats:
    """Centres for boxes of these sizes, from a first arrangement at any scale."""
    frame = frame_for(sizes)
    unit = math.sqrt((sizes + _GAP).prod(axis=1).mean())
    shares = (start - start.min(axis=0)) / np.maximum(np.ptp(start, axis=0), 1)
    ends = np.array([link[:2] for link in links], np.int64).reshape(-1, 2)
    centres: Floats = sizes / 2 + shares * (frame - sizes)
    drawing = _Drawing(centres, sizes / 2, ends, frame, unit)

    rng = generator(0)
    moves = _MOVES_A_NODE * len(sizes)
    try_moves = _try_moves.sized(_STAGES * moves * 10 * (len(sizes) + len(ends)))
    for temperature in np.geomspace(_HOTTEST, _COLDEST, _STAGES):
        steps = rng.normal(size=(moves, 2)) * unit * 10 ** rng.uniform(-1.2, 0.4, (moves, 1))
        try_moves(drawing, steps, rng.exponential(temperature, moves))
    return centres


@kernel
def _try_moves(drawing: _Drawing, steps: Floats, allowances: Floats) -> None:
    """Metropolis: the nodes step in turn, and go back if the energy rose by over the allowance."""
    centres, halves, frame = drawing.centres, drawing.halves, drawing.frame
    for move in range(len(steps)):
        node = move % len(centres)
        x = centres[node, 0]
        y = centres[node, 1]
        before = _energy_of(drawing, node)
        for axis in range(2):
            moved, half = centres[node, axis] + steps[move, axis], halves[node, axis]
            centres[node, axis] = min(max(moved, half), frame[axis] - half)
        if _energy_of(drawing, node) > before + allowances[move]:
            centres[node, 0], centres[node, 1] = x, y


@helper
def _energy_of(drawing: _Drawing, node: int) -> float:
    """The terms of the energy that depend on where this node stands."""
    centres, ends, energy = drawing.centres, drawing.ends, 0.0
    for other in range(len(centres)):
        if other != node:
            energy += _CROWDING * _crowding(drawing, node, other)
    for edge in range(len(ends)):
        tail, head = ends[edge, 0], ends[edge, 1]
        if node != tail and node != head:
            energy += _TOUCHING * _touches(drawing, tail, head, node)
            continue
        across = (centres[head, 0] - centres[tail, 0]) / drawing.unit
        up = (centres[head, 1] - centres[tail, 1]) / drawing.unit
        energy += _LENGTH * (across**2 + up**2) + _UPWARD * max(up + 0.5, 0.0)
        for other in range(len(centres)):
            if other != tail and other != head:
                energy += _TOUCHING * _touches(drawing, tail, head, other)
        for other in range(len(ends)):
            energy += _cross(centres, tail, head, ends[other, 0], ends[other, 1])
    return energy


@helper
def _crowding(drawing: _Drawing, a: int, b: int) -> float:
    """Zero if two nodes have the full gap between them, 1 if they touch, and more beyond."""
    centres, halves = drawing.centres, drawing.halves
    gap_across = abs(centres[a, 0] - centres[b, 0]) - halves[a, 0] - halves[b, 0]
    gap_down = abs(centres[a, 1] - centres[b, 1]) - halves[a, 1] - halves[b, 1]
    lack: float = 1 - max(gap_across, gap_down) / _GAP
    return max(lack, 0.0) ** 2


@helper
def _touches(drawing: _Drawing, tail: int, head: int, node: int) -> bool:
    """Whether an edge meets a node's box: neither an axis nor the edge's line parts them."""
    centres = drawing.centres
    width, height = drawing.halves[node, 0] + CLEARANCE, drawing.halves[node, 1] + CLEARANCE
    x0, y0 = centres[tail, 0] - centres[node, 0], centres[tail, 1] - centres[node, 1]
    x1, y1 = centres[head, 0] - centres[node, 0], centres[head, 1] - centres[node, 1]
    beside = (min(x0, x1) > width) | (max(x0, x1) < -width)
    above_or_below = (min(y0, y1) > height) | (max(y0, y1) < -height)
    off_the_line = abs(x0 * y1 - x1 * y0) > width * abs(y1 - y0) + height * abs(x1 - x0)
    return not (beside | above_or_below | off_the_line)


@helper
def _cross(centres: Floats, a: int, b: int, c: int, d: int) -> bool:
    """Whether the edges a–b and c–d cross: each has its ends on both sides of the other."""
    first = _turn(centres, a, b, c) * _turn(centres, a, b, d)
    second = _turn(centres, c, d, a) * _turn(centres, c, d, b)
    return max(first, second) < 0


@helper
def _turn(centres: Floats, a: int, b: int, c: int) -> float:
    """Positive if c lies to the left of the line from a to b."""
    left: float = (centres[b, 0] - centres[a, 0]) * (centres[c, 1] - centres[a, 1])
    right: float = (centres[b, 1] - centres[a, 1]) * (centres[c, 0] - centres[a, 0])
    return left - right
