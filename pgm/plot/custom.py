"""The user's own colours, dashes and widths, laid over a diagram of a graph."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping
from dataclasses import replace
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from matplotlib.colors import is_color_like, to_hex, to_rgba

from pgm.core.names import as_label_mapping, as_mapping, check_choice, known_name
from pgm.plot import style
from pgm.plot.canvas import one_line
from pgm.plot.diagram import Diagram, Line, Meaning
from pgm.plot.style import Look
from pgm.runtime.errors import InvalidInput

_DASHES = {"solid": None, "dashed": style.DASHES, "dotted": style.DOTS}
_DARKEST_FOR_INK = 0.2  # Below this luminance, white letters have the greater contrast.

Colors = Mapping[Any, Any] | None
"""Each value is a colour of matplotlib's, or a mapping with "color", "style" and "label"."""


class _Pen(NamedTuple):
    """One value of `node_colors` or `edge_colors`."""

    color: str | None
    style: str | None
    label: str

    def on(self, look: Look, part: str) -> Look:
        """The look with this pen's dashes, and its colour for the "fill" or the "line"."""
        if self.style is not None:
            look = look._replace(dashes=_DASHES[self.style])
        if self.color is None:
            return look
        if part == "line":
            return look._replace(line=self.color, width=max(look.width, style.COLOURED_WIDTH))
        return look._replace(fill=self.color, ink=legible_on(self.color))


def with_node_colors(diagram: Diagram, colors: Colors, names: Collection[str]) -> Diagram:
    """Fill nodes. Their outlines stay, so that evidence and marks still show."""
    chosen = as_mapping(colors, "node_colors maps names to colours")
    pens = {known_name(name, names): _pen(value, name) for name, value in chosen.items()}
    nodes = [
        replace(node, look=pens[node.label].on(node.look, "fill")) if node.label in pens else node
        for node in diagram.nodes
    ]
    shown = [(pens[node.label], node.shape) for node in nodes if node.label in pens]
    key = [Meaning(pen.label, pen.on(style.PLAIN, "fill"), shape) for pen, shape in shown]
    return _with_more_key(diagram._replace(nodes=nodes), key)


def with_edge_colors(diagram: Diagram, colors: Colors, names: Collection[str]) -> Diagram:
    """Colour and dash edges. A bidirected one goes by either edge from its hidden cause."""
    chosen = _by_edge(diagram, colors, names, "edge_colors")
    edges, key = list(diagram.edges), []
    for number, value in chosen.items():
        pen = _pen(value, _edge_text(diagram, edges[number]))
        edges[number] = edges[number]._replace(look=pen.on(edges[number].look, "line"))
        key.append(Meaning(pen.label, pen.on(style.PLAIN, "line"), "line"))
    arcs = dict(diagram.arcs)
    for (cause, _), value in as_label_mapping(colors, "edge_colors").items():
        if cause in arcs:
            arcs[cause] = arcs[cause]._replace(look=_pen(value, cause).on(arcs[cause].look, "line"))
    return _with_more_key(diagram._replace(edges=edges, arcs=arcs), key)


def with_edge_widths(diagram: Diagram, widths: Any, names: Collection[str]) -> Diagram:
    """Make each edge as thick as its number is large, beside the largest."""
    if hasattr(widths, "replicates"):  # The result of `edge_strength` has a share for any pair.
        widths = {ends: widths[ends] for ends in (diagram.ends(e) for e in diagram.edges)}
    chosen = _by_edge(diagram, widths, names, "edge_widths")
    edges = list(diagram.edges)
    for number, value in chosen.items():
        if not isinstance(value, Real) or not 0 <= float(value) < math.inf:
            edge = _edge_text(diagram, edges[number])
            raise InvalidInput(f"the width of {edge} must be a number from 0 up, not {value!r}")
    values = [float(value) for value in chosen.values()]
    largest = max(values, default=0) or 1
    for number, value in zip(chosen, values, strict=True):
        look = edges[number].look._replace(width=style.width_for(value / largest))
        edges[number] = edges[number]._replace(look=look)
    key = [
        Meaning(
            f"{value:.3g}", style.PLAIN._replace(width=style.width_for(value / largest)), "line"
        )
        for value in sorted(values)[:1] + sorted(values)[-1:]
    ]
    return _with_more_key(diagram._replace(edges=edges), key)


def legible_on(fill: str) -> str:
    """Dark or white letters, whichever has more contrast by the measure of WCAG 2."""
    channels = np.array(to_rgba(fill)[:3])
    linear = np.where(channels <= 0.04045, channels / 12.92, ((channels + 0.055) / 1.055) ** 2.4)
    return style.INK if linear @ [0.2126, 0.7152, 0.0722] > _DARKEST_FOR_INK else style.WHITE


def _pen(value: Any, owner: str) -> _Pen:
    parts = value if isinstance(value, Mapping) else {"color": value}
    for part in parts:
        check_choice(part, "part of a style", _Pen._fields)
    color = parts.get("color")
    dashes = parts.get("style")
    if dashes is not None:
        check_choice(dashes, "line style", list(_DASHES))
    if color is not None:
        if not is_color_like(color):
            raise InvalidInput(
                f"{color!r}, for {owner}, is no colour: use a name such as 'gold', or '#ffd700'"
            )
        *channels, opacity = to_rgba(color)
        red, green, blue = 1 - opacity * (1 - np.array(channels))  # as it looks on white
        color = to_hex((red, green, blue))
    return _Pen(color, dashes, one_line(parts.get("label", ""), 60))


def _by_edge(diagram: Diagram, values: Any, names: Collection[str], what: str) -> dict[int, Any]:
    """The values by the numbers of their edges, in the order given.

    A pair names the edge between two nodes whichever way it points, but the right way round wins.
    Pairs with no edge are passed over, so that one mapping serves several graphs.
    """
    numbers = {diagram.ends(edge): number for number, edge in enumerate(diagram.edges)}
    found = {}
    for pair, value in as_label_mapping(values, f"{what} must be a mapping from edges").items():
        if not isinstance(pair, tuple) or len(pair) != 2:
            raise InvalidInput(f"{what} names an edge by a pair such as ('A', 'B'), not {pair!r}")
        a, b = (known_name(name, names) for name in pair)
        if (a, b) in numbers:
            found[numbers[a, b]] = value
        elif (b, a) in numbers:
            found.setdefault(numbers[b, a], value)
    return found


def _edge_text(diagram: Diagram, edge: Line) -> str:
    return (" → " if edge.arrow else " – ").join(diagram.ends(edge))


def _with_more_key(diagram: Diagram, meanings: list[Meaning]) -> Diagram:
    more = {(m.words, m.look): m for m in meanings if m.words}
    return diagram._replace(key=[*diagram.key, *more.values()])
