"""A diagram: nodes, edges, a title and a key. Every picture of a graph is one of these."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Literal, NamedTuple

import numpy as np
from matplotlib.path import Path

from pgm.plot import style
from pgm.plot.annealing import frame_for
from pgm.plot.arcs import arc_routes
from pgm.plot.canvas import LINE_HEIGHT, Canvas, lines_of, text_width
from pgm.plot.geometry import SLIDE
from pgm.plot.layout import (
    MOST_BENDS,
    MOST_ROUTED,
    Layout,
    Route,
    at_places,
    compacted,
    in_layers,
    line_between,
    on_springs,
    require_drawable,
)
from pgm.plot.nodes import Node, outline
from pgm.plot.style import SMALL_SIZE, TITLE_SIZE, Look
from pgm.runtime.arrays import Floats
from pgm.runtime.errors import Advice, InvalidInput

Arrangement = Literal["auto", "down", "across", "compact", "springs", "positions"]

_NEEDS = {
    "positions": "a position for every node, with room between them for the edges",
    "compact": f"a graph of at most {MOST_ROUTED} nodes and edges together, and not too tangled",
    "springs": f"a graph of at most {MOST_ROUTED} nodes and edges together",
}
_EASY_SLIDE, _FEW_NODES = 70, 30
_SAMPLE_WIDTH, _KEY_GAP, _LEAST_WIDTH = 24.0, 16.0, 420.0


class Line(NamedTuple):
    """A line or an arrow between two nodes, by their numbers."""

    tail: int
    head: int
    arrow: bool = False
    look: Look = style.PLAIN


class Meaning(NamedTuple):
    """An entry in the key."""

    words: str
    look: Look
    sample: Literal["ellipse", "box", "diamond", "line"] = "ellipse"


class Caption(NamedTuple):
    """A line of text beneath the key."""

    words: str
    details: Sequence[str] = ()
    """Paler lines, set in under it."""


class Diagram(NamedTuple):
    """What is to be drawn. The edges, taken from tail to head, form no cycle."""

    nodes: Sequence[Node]
    edges: Sequence[Line]
    title: str = ""
    key: Sequence[Meaning] = ()
    places: Floats | None = None
    """Where the nodes should stand, at any scale."""
    layered: bool = True
    """Whether layers suit it better than springs."""
    captions: Sequence[Caption] = ()
    arcs: Mapping[str, Line] = MappingProxyType({})
    """Bidirected edges, by the names of their hidden causes. They play no part in the layout."""

    def arranged(self, arrangement: Arrangement, most_bends: int = MOST_BENDS) -> Layout:
        """Places for the nodes and routes for the edges."""
        nodes = self.nodes
        links = [edge[:3] for edge in self.edges]
        require_drawable(len(nodes), len(links))
        if not nodes:
            raise InvalidInput("there is nothing to draw: the graph has no nodes")
        found = None
        if self.places is not None and arrangement in ("auto", "positions"):
            found = at_places(nodes, links, self.places)
        if arrangement == "springs" or (arrangement == "auto" and not self.layered):
            found = found or on_springs(nodes, links)
        if arrangement == "compact":
            found = compacted(nodes, links, in_layers(nodes, links, False, most_bends))
        if found is not None:
            return found
        if arrangement in _NEEDS:
            raise InvalidInput(
                f"the layout {arrangement!r} needs {_NEEDS[arrangement]}",
                Advice("let pgm choose", layout="auto"),
            )
        first = in_layers(nodes, links, arrangement == "across", most_bends)
        if arrangement != "auto" or self._slides(first) < _EASY_SLIDE:
            return first
        second = in_layers(nodes, links, True, most_bends)
        best = second if self._slides(second) < 0.8 * self._slides(first) else first
        return (self._is_worth_compacting(best) and compacted(nodes, links, first)) or best

    def _is_worth_compacting(self, layers: Layout) -> bool:
        """Layers show the order of causes, so they are given up only for much larger letters."""
        if len(self.nodes) < _FEW_NODES or not any(edge.arrow for edge in self.edges):
            return False
        frame = frame_for(np.array([node.size for node in self.nodes]))
        return self._slides(layers) > max(_EASY_SLIDE, 1.3 * float((frame / SLIDE).max()))

    def ends(self, edge: Line) -> tuple[str, str]:
        """The labels of an edge's tail and head."""
        return self.nodes[edge.tail].label, self.nodes[edge.head].label

    def _slides(self, layout: Layout) -> float:
        """The size of the smallest slide that holds it. At 70, names are still easy to read."""
        return float(((np.ptp(layout.centres, axis=0) + self.nodes[0].size) / SLIDE).max())

    def drawn(self, layout: Layout) -> Canvas:
        """The picture."""
        canvas, origin = Canvas(), layout.centres[0]  # A canvas always covers its origin.
        by_width = sorted(
            zip(self.edges, layout.routes, strict=True), key=lambda e: e[0].look.width
        )
        for edge, route in by_width:
            _draw_edge(canvas, route, origin, edge.look)
        pairs = [(arc.tail, arc.head) for arc in self.arcs.values()]
        routes = arc_routes(self.nodes, layout, pairs)
        for arc, halves in zip(self.arcs.values(), routes, strict=True):
            for half in halves:
                _draw_edge(canvas, half, origin, arc.look)
        for node, (x, y) in zip(self.nodes, layout.centres - origin, strict=True):
            node.draw(canvas, x, y)
        middle = (canvas.low[0] + canvas.high[0]) / 2
        width = max(canvas.high[0] - canvas.low[0], _LEAST_WIDTH)
        _draw_key(canvas, self.key, middle, width)
        _draw_captions(canvas, self.captions, middle, width)
        if self.title:
            size = max(TITLE_SIZE, width / 70)
            canvas.high[1] += size / 2
            for line in reversed(_even_lines(self.title, int(width / (0.52 * size)))):
                canvas.write(middle, canvas.high[1] + size * 0.8, line, size)
        return canvas


def _even_lines(title: str, most_signs: int) -> list[str]:
    """As few lines as will do, of about equal length."""
    lines = lines_of(title, most_signs)
    for width in range(len(title) // len(lines) + 1, most_signs):
        if len(even := lines_of(title, width)) == len(lines):
            return even
    return lines


def _draw_captions(
    canvas: Canvas, captions: Sequence[Caption], middle: float, most_width: float
) -> None:
    """One block, flush left, about the middle."""
    lines: list[tuple[str, int, str]] = []
    for words, details in captions:
        for text, indent, colour in [
            (words, 0, style.INK),
            *((d, 14, style.SLATE) for d in details),
        ]:
            wrapped = lines_of(text, int(most_width / (0.47 * SMALL_SIZE)))
            lines += [(line, indent + 28 * bool(i), colour) for i, line in enumerate(wrapped)]
    width = max((indent + text_width(line, SMALL_SIZE) for line, indent, _ in lines), default=0)
    y = canvas.low[1] - 6
    for line, indent, colour in lines:
        y -= LINE_HEIGHT * SMALL_SIZE + (0 if indent else 4)
        canvas.write(middle - width / 2 + indent, y, line, SMALL_SIZE, colour, "left")


def _draw_edge(canvas: Canvas, route: Route, origin: Floats, look: Look) -> None:
    curve = route.curve - origin
    canvas.add("edges", Path(curve, [Path.MOVETO] + [Path.CURVE4] * (len(curve) - 1)), look)
    if route.tip is not None:
        tip, base = route.tip - origin, curve[-1]
        way = (tip - base) / (np.hypot(*(tip - base)) or 1)
        side = np.array([-way[1], way[0]]) * (2.4 + 0.9 * look.width)
        base = base - way * 0.6 * look.width
        head = Path([tip, base + side, base - side, tip], closed=True)
        canvas.add("arrows", head, Look(look.line, "none", 0))


def _draw_key(canvas: Canvas, key: Sequence[Meaning], middle: float, most_width: float) -> None:
    rows: list[list[tuple[Meaning, float]]] = []
    for meaning in key:
        width = _SAMPLE_WIDTH + 6 + text_width(meaning.words, SMALL_SIZE) + _KEY_GAP
        if not rows or sum(taken for _, taken in rows[-1]) + width > most_width + _KEY_GAP:
            rows.append([])
        rows[-1].append((meaning, width))
    y = canvas.low[1] - 20
    for row in rows:
        x = middle - (sum(width for _, width in row) - _KEY_GAP) / 2
        for (words, look, sample), width in row:
            if sample == "line":
                shape = Path(line_between(np.array([x, y]), np.array([x + _SAMPLE_WIDTH, y])))
            else:
                shape = outline(sample, x + _SAMPLE_WIDTH / 2, y, _SAMPLE_WIDTH - 2, 12)
            thickest = style.THICKEST if sample == "line" else 2.4
            canvas.add("marks", shape, look._replace(width=min(look.width, thickest)))
            canvas.write(x + _SAMPLE_WIDTH + 6, y, words, SMALL_SIZE, style.SLATE, "left")
            x += width
        y -= 1.4 * LINE_HEIGHT * SMALL_SIZE
