"""Shapes and words at places measured in points, painted at whatever scale the axes allow.

Matplotlib sizes text and lines in absolute units, so a diagram squeezed into small axes would have
its labels run together. Here they shrink and grow with everything else.
"""

from __future__ import annotations

import textwrap
import unicodedata
from functools import lru_cache
from typing import Any, Literal

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.collections import PathCollection
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.textpath import text_to_path

from pgm.plot.style import INK, Look

LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}
"""Text properties under which `$x_1$` stays those five signs."""

LINE_HEIGHT = 1.3
POINTS_AN_INCH = 72
_MARGIN = 10.0
_MOST_LINES = 12
_MOST_ZOOM = 1.5
_HINTING = 1.03  # Fitting letters to pixels makes a line of them a little wider.

Layer = Literal["edges", "arrows", "nodes", "marks"]
_LAYERS: tuple[Layer, ...] = ("edges", "arrows", "nodes", "marks")


def lines_of(label: object, width: int = 30) -> list[str]:
    """A label as a few lines, with an escape for each sign that cannot be shown."""
    text = "".join(
        ascii(sign)[1:-1] if unicodedata.category(sign) in ("Cc", "Cs", "Cn") else sign
        for sign in " ".join(str(label)[: 2 * width * _MOST_LINES].split())
    )
    lines = textwrap.wrap(text, width, break_on_hyphens=False) or [""]
    return lines if len(lines) <= _MOST_LINES else [*lines[: _MOST_LINES - 1], "…"]


def one_line(label: object, width: int = 30) -> str:
    """A label on one line, cut short if need be."""
    text = " ".join(lines_of(label, width))
    return text if len(text) <= width else text[: width - 1] + "…"


def with_minus(figures: str) -> str:
    """Printed numbers with the minus sign that the axes have, in place of a hyphen."""
    return figures.replace("-", "−")


def text_width(text: str, size: float, bold: bool = False) -> float:
    """The width of one line in points, in the font that matplotlib is set to use."""
    font = FontProperties(size=100, weight="bold" if bold else "normal")
    return _HINTING * size * _width(text, font) / 100


@lru_cache(maxsize=4096)
def _width(text: str, font: FontProperties) -> float:
    return float(text_to_path.get_text_width_height_descent(text, font, ismath=False)[0])


class Canvas:
    """Collects a drawing, with y upward, and then paints it."""

    def __init__(self) -> None:
        self._paths: dict[Layer, list[tuple[Path, Look]]] = {layer: [] for layer in _LAYERS}
        self._words: list[tuple[float, float, str, dict[str, Any]]] = []
        self.low, self.high = np.zeros(2), np.zeros(2)
        """The corners of all that it holds."""

    def add(self, layer: Layer, path: Path, look: Look) -> None:
        """Add a line or a shape."""
        self._paths[layer].append((path, look))
        self._cover(path.vertices)

    def write(
        self,
        x: float,
        y: float,
        text: str,
        size: float,
        colour: str = INK,
        align: Literal["left", "center", "right"] = "center",
        bold: bool = False,
    ) -> None:
        """Add one line of text, with its middle at the height y."""
        style = {"size": size, "color": colour, "ha": align, "weight": "bold" if bold else "normal"}
        self._words.append((x, y - 0.33 * size, text, style))
        width = text_width(text, size, bold)
        left = x - width * {"left": 0, "center": 0.5, "right": 1}[align]
        self._cover([[left, y - 0.6 * size], [left + width, y + 0.6 * size]])

    def _cover(self, points: Any) -> None:
        self.low = np.minimum(self.low, np.min(points, axis=0))
        self.high = np.maximum(self.high, np.max(points, axis=0))

    @property
    def inches(self) -> tuple[float, float]:
        """The size at which a point of the drawing is a point on the page."""
        width, height = (self.high - self.low + 2 * _MARGIN) / POINTS_AN_INCH
        return width, height

    def paint(self, ax: Axes) -> None:
        """Fill the axes. Each layer becomes one collection, with the layer's name as its gid."""
        lines = []
        for layer, members in self._paths.items():
            if members:
                paths, looks = zip(*members, strict=True)
                collection = PathCollection(
                    paths,
                    facecolors="none" if layer == "edges" else [look.fill for look in looks],
                    edgecolors=[look.line for look in looks],
                    linewidths=[look.width for look in looks],
                    linestyles=[(0, look.dashes) if look.dashes else "solid" for look in looks],
                    joinstyle="round",
                    gid=layer,
                )
                ax.add_collection(collection, autolim=False)
                lines.append((collection, np.array([look.width for look in looks])))
        words = [
            (ax.text(x, y, text, va="baseline", in_layout=False, **style, **LITERAL), style["size"])
            for x, y, text, style in self._words
        ]
        ax.add_artist(_Zoom(words, lines))
        # In roomy axes a small drawing gets a wider margin, and not giant letters.
        room = np.array(ax.bbox.size) / ax.figure.dpi * POINTS_AN_INCH / _MOST_ZOOM
        margin = np.maximum(_MARGIN, (room - self.high + self.low) / 2)
        limits = np.stack([self.low - margin, self.high + margin], axis=1)
        ax.set(xlim=tuple(limits[0]), ylim=tuple(limits[1]), aspect="equal")
        ax.set_axis_off()


class _Zoom(Artist):
    """Drawn before all else, to bring text and lines to the scale that the axes then have."""

    zorder = -np.inf

    def __init__(
        self, words: list[tuple[Text, float]], lines: list[tuple[PathCollection, Any]]
    ) -> None:
        super().__init__()
        self._words, self._lines, self._zoom = words, lines, 1.0
        self.set_in_layout(False)

    def draw(self, renderer: RendererBase) -> None:
        assert self.axes is not None
        pixels = self.axes.transData.transform([(0, 0), (1, 0)])[:, 0]
        zoom = abs(pixels[1] - pixels[0]) / renderer.points_to_pixels(1.0)
        if not np.isclose(zoom, self._zoom):
            self._zoom = zoom
            for text, size in self._words:
                text.set_fontsize(max(size * zoom, 1))
                text.set_visible(size * zoom >= 1)  # Matplotlib has no smaller letters.
            for collection, widths in self._lines:
                collection.set_linewidth(widths * zoom)
