"""From a picture to matplotlib's axes, and to the bytes of a file."""

from __future__ import annotations

import io
import math
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any, get_args

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pgm.core.evidence import Given, Likelihood
from pgm.core.factor import Factor
from pgm.core.names import Names, as_names, unknown_name
from pgm.plot.charts import Chart
from pgm.plot.custom import Colors
from pgm.plot.diagram import Arrangement
from pgm.plot.request import Request
from pgm.plot.subjects import Picture, picture_of
from pgm.runtime.display import with_article
from pgm.runtime.errors import Advice, InvalidInput
from pgm.runtime.memory import require_memory

_MOST_INCHES = 100  # A PDF page may be 200, and at 300 dots an inch an image may be 218.
_MOST_SQUARE_INCHES = 2_000
_MOST_PIXELS, _BYTES_A_PIXEL = 24e6, 4
_TITLE_INCHES = 0.45


def draw(
    thing: Any,
    kind: str | None = None,
    *,
    given: Given = None,
    likelihood: Likelihood = None,
    marginals: Mapping[str, Factor] | None = None,
    only: Names | None = None,
    layout: Arrangement = "auto",
    shape: Sequence[int] | None = None,
    title: str | None = None,
    titles: bool = True,
    exposure: Names | None = None,
    outcome: Names | None = None,
    node_colors: Colors = None,
    edge_colors: Colors = None,
    edge_widths: Any = None,
    assignment: Any = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw a graph, a model, marginals, a d-separation explanation, chains or a training history.

    Args:
        thing: What to draw.
        kind: For a model: "graph", "marginals" (bars in the nodes), "cpts", "factor_graph",
            "triangulation", "junction_tree" or "history"; for a Boltzmann machine also
            "weights". The default follows its size. For an influence diagram or a strategy:
            "graph", "policies" or "risk_profile". For a dynamic network: "graph", "trellis" or
            "history"; for its posteriors, "posteriors" or "trellis".
        given: Observed states, which are marked. The bars are then posteriors.
        likelihood: Soft evidence, likewise.
        marginals: Distributions for the bars in place of the exact ones, such as a sampler's.
        only: The variables to show. The rest still count in the bars.
        layout: "down" or "across" for layers, "compact", "springs", or the nodes' own "positions".
        shape: The (rows, columns) of the image that an RBM's visible units form.
        title: A heading. The default is the model's title.
        titles: Whether to show the titles of the model and its variables, or names alone.
        exposure: Nodes to mark so, in place of the graph's own. Directed paths from them to the
            outcome are stressed.
        outcome: Likewise.
        node_colors: A colour of matplotlib's for any names. In place of a colour, a mapping such
            as `{"color": "red", "style": "dashed", "label": "missing"}` puts its label in the key.
        edge_colors: The same for any (parent, child) pairs.
        edge_widths: A number for any such pairs, or the result of `edge_strength`. The largest
            is drawn thickest.
        assignment: For a grid, the result of `most_probable` or `search_most_probable`, or a
            mapping of states, to show as an image. Sites that it lacks come from `given`.
        ax: The axes to fill. By default a new pyplot figure of the picture's own size.

    Returns:
        The axes. `.figure.savefig(path)` writes a file.

    Raises:
        TooLarge: If no picture of it could be read, or the bars need too much memory.

    >>> asia = pgm.example("asia")
    >>> pgm.draw(asia, given={"smoke": "yes", "dysp": "yes"}).figure.savefig("asia.png")
    >>> pgm.draw(asia.graph.explain_separation("tub", "smoke", given="dysp"))
    <Axes: >
    """
    if layout not in get_args(Arrangement):
        raise unknown_name(layout, get_args(Arrangement), "layout")
    if ax is not None and not isinstance(ax, Axes):
        raise InvalidInput(f"ax must be one matplotlib Axes, not {with_article(type(ax).__name__)}")
    names = None if only is None else as_names(only, "only")
    request = Request(
        given, likelihood, marginals, names, layout, shape, title, titles,
        exposure, outcome, node_colors, edge_colors, edge_widths, assignment,
    )  # fmt: skip
    picture = picture_of(thing, kind, request)
    if ax is None:
        from matplotlib import pyplot

        ax = _axes_for(picture, pyplot.figure)
    picture.paint(ax)
    return ax


def rendered(thing: Any, kind: str | None, request: Request, file_type: str, dpi: float) -> bytes:
    """A picture as the content of a file, with no window and no trace left in pyplot."""
    with warnings.catch_warnings(), matplotlib.rc_context(_FILE_SETTINGS):
        if file_type == "svg":  # Its viewer brings the fonts.
            warnings.filterwarnings("ignore", "Glyph .* missing from")
        picture = picture_of(thing, kind, request)
        ax = _axes_for(picture, Figure)
        picture.paint(ax)
        figure = ax.figure
        assert isinstance(figure, Figure)
        dpi = min(dpi, math.sqrt(_MOST_PIXELS / figure.get_size_inches().prod()))
        if file_type == "png":
            pixels = dpi**2 * figure.get_size_inches().prod()
            what = f"a picture of {pixels:,.0f} pixels"
            coarser = Advice("use fewer", dpi=...)
            require_memory(_BYTES_A_PIXEL * pixels, what, coarser, Advice("save it as .svg"))
        content = io.BytesIO()
        figure.savefig(content, format=file_type, dpi=dpi, metadata=_UNDATED.get(file_type))
    return content.getvalue()


# Text stays text that can be searched, and the same picture gives the same bytes.
_FILE_SETTINGS: Any = {"svg.fonttype": "none", "svg.hashsalt": "pgm", "pdf.fonttype": 42}
_UNDATED = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


def _axes_for(picture: Picture, new_figure: Callable[..., Figure]) -> Axes:
    width, height = picture.inches
    above = _TITLE_INCHES if isinstance(picture, Chart) and picture.title else 0
    scale = min(1, _MOST_INCHES / max(width, height), (_MOST_SQUARE_INCHES / width / height) ** 0.5)
    figure = new_figure(figsize=(scale * width, scale * (height + above)), layout="none")
    return figure.add_axes((0, 0, 1, height / (height + above)))
