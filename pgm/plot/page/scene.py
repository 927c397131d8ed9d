"""Where the page's cards stand and how its edges run, in pixels with y downward."""

from __future__ import annotations

import unicodedata
from collections.abc import Mapping, Set
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from pgm.core.variable import Variable
from pgm.graphs.dag import DAG
from pgm.graphs.graph import Graph
from pgm.plot.diagram import Arrangement
from pgm.plot.graphs import graph_diagram
from pgm.plot.layout import Route
from pgm.plot.nodes import Node
from pgm.runtime.arrays import Floats
from pgm.runtime.errors import Advice, TooLarge

MOST_NODES, MOST_STATES = 1_000, 10_000
SHOW_THE_GRAPH = Advice("explore the model's .graph, for separation alone")

# These agree with the rules for .card in page.css.
_HEADING, _SECOND_LINE, _ROW, _PADDING, _BAR_AND_FIGURE = 26, 16, 21, 6, 128
_SIGN_WIDTH, _LEAST_WIDTH, _MOST_WIDTH = 7.5, 140, 290
_LONGEST_LINE = 24  # signs of a heading


@dataclass(frozen=True)
class _Card(Node):
    """A heading over a row for each state. The browser cuts short any text that does not fit."""

    states: tuple[str, ...] = ()

    @cached_property
    def heading_lines(self) -> list[str]:
        """A long title takes two lines of about equal length. A long word stays whole."""
        if len(self.label) <= _LONGEST_LINE:
            return [self.label]
        words = self.label[:_MOST_WIDTH].split()
        splits = ([" ".join(words[:n]), " ".join(words[n:])] for n in range(1, len(words)))
        return min(splits, key=lambda lines: max(map(len, lines)), default=[self.label])

    @property
    def heading_height(self) -> int:
        return _HEADING + _SECOND_LINE * (len(self.heading_lines) - 1)

    @cached_property
    def size(self) -> tuple[float, float]:
        heading = 1.1 * max(map(_width, self.heading_lines)) + 4 * _PADDING
        rows = max(map(_width, self.states), default=0) + _BAR_AND_FIGURE
        width = min(max(heading, rows, _LEAST_WIDTH), _MOST_WIDTH)
        return round(width), self.heading_height + _ROW * max(len(self.states), 1) + _PADDING


def _width(text: str) -> float:
    """An estimate, since the reader's browser chooses the font."""
    wide = sum(unicodedata.east_asian_width(sign) in "WF" for sign in text)
    capitals = sum(map(str.isupper, text))
    return _SIGN_WIDTH * (len(text) + wide + 0.25 * capitals)


def require_showable(nodes: int, states: int) -> None:
    """Refuse more cards or bars than a browser can redraw at each click."""
    for count, most, what in [(nodes, MOST_NODES, "nodes"), (states, MOST_STATES, "states")]:
        if count > most:
            raise TooLarge(f"a page holds {most:,} {what} at most, and this has {count:,}")


def scene_of(
    graph: DAG | Graph,
    variables: Mapping[str, Variable],
    arrangement: Arrangement,
    forced: Set[str] = frozenset(),
) -> dict[str, Any]:
    """The nodes in the graph's order, and the edges. A bare graph has no `variables`."""
    require_showable(len(graph.nodes), 0)
    cards = [_card(name, variables.get(name)) for name in graph.nodes]
    try:
        diagram = graph_diagram(graph)._replace(nodes=cards)
        layout = diagram.arranged(arrangement)
    except TooLarge as error:
        raise TooLarge(error.reason) from None  # Its advice is for `draw`.
    sizes = np.array([card.size for card in cards])
    corners = _flipped(layout.centres) - sizes / 2
    curves = [_flipped(route.curve) for route in layout.routes]
    covered = np.vstack([corners, corners + sizes, *curves])
    origin = covered.min(axis=0)
    boxes = np.hstack([corners - origin, sizes]).round().tolist()
    marks = {**graph.marks, "forced": forced}
    return {
        "directed": graph.is_directed(),
        "size": np.ptp(covered, axis=0).round().tolist(),
        "nodes": [
            {
                "name": name,
                "label": card.label,
                "states": card.states,
                "marks": [mark for mark, names in marks.items() if name in names],
                "box": box,
                "headingLines": len(card.heading_lines),
                "headingHeight": card.heading_height,
            }
            for name, card, box in zip(graph.nodes, cards, boxes, strict=True)
        ],
        "edges": [
            {"tail": edge.tail, "head": edge.head, **_paths(route, origin)}
            for edge, route in zip(diagram.edges, layout.routes, strict=True)
        ],
    }


def _card(name: str, variable: Variable | None) -> _Card:
    if variable is None:
        return _Card(name, shape="box")
    states = tuple(map(str, variable.states))
    if len(set(states)) < len(states):  # The address must tell 1 from "1".
        states = tuple(map(repr, variable.states))
    return _Card(variable.title.strip() or name, shape="box", states=states)


def _flipped(points: Floats) -> Floats:
    flipped: Floats = points * [1, -1]
    return flipped


def _paths(route: Route, origin: Floats) -> dict[str, str]:
    """An edge's curve and arrowhead, as SVG paths."""
    curve = _flipped(route.curve) - origin
    paths = {"curve": f"M{_listed(curve[:1])}C{_listed(curve[1:])}", "arrow": ""}
    if route.tip is not None:
        base, tip = curve[-1], _flipped(route.tip) - origin
        side = 0.45 * (tip - base)[::-1] * [-1, 1]
        paths["arrow"] = f"M{_listed(np.array([tip, base + side, base - side]))}Z"
    return paths


def _listed(points: Floats) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
