"""Boltzmann machines: a small one as its weighted graph, a large one as images of its weights."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import reduce
from typing import Literal, NamedTuple

import numpy as np
from matplotlib import colormaps, rcParams
from matplotlib.axes import Axes
from matplotlib.collections import PatchCollection
from matplotlib.patches import Rectangle

from pgm.core.names import ByName, Names, as_names
from pgm.plot import style
from pgm.plot.canvas import LITERAL, POINTS_AN_INCH, one_line
from pgm.plot.charts import Chart, inset, panels
from pgm.plot.diagram import Diagram, Line, Meaning
from pgm.plot.layout import Layout, Route, line_between, require_drawable
from pgm.plot.nodes import Node
from pgm.rbm import RBM, BoltzmannMachine, RBMStack
from pgm.runtime.arrays import Floats
from pgm.runtime.checks import as_count
from pgm.runtime.errors import InvalidInput

MOST_TILES = 1024
_MOST_NAMED = 80
_MOST_SHARP = 400  # cells along a side, beyond which a screen has no pixel for each
_UNIT_GAP = 16.0


class Words(NamedTuple):
    """What the rows, the columns and the numbers of a picture of weights are called."""

    row: str
    column: str
    number: str = "weight"


_OF_ONE_MACHINE = Words("hidden unit", "visible unit")


def rbm_diagram(rbm: RBM, only: Names | None) -> tuple[Diagram, Layout]:
    """The hidden layer above the visible one."""
    rows, columns = _chosen_units(rbm, only)
    require_drawable(len(rows) + len(columns), len(rows) * len(columns))
    visible, hidden = _names(rbm, rows, columns)
    weights = np.zeros((len(rows) + len(columns),) * 2)
    weights[: len(rows), len(rows) :] = rbm.weights[np.ix_(rows, columns)]
    diagram = _weighted(visible, hidden, weights)

    # Each edge joins the top of one unit to the bottom of another, so it meets no third.
    sizes = np.array([node.size for node in diagram.nodes])
    layers = np.split(sizes[:, 0] + _UNIT_GAP, [len(rows)])
    widest = max(widths.sum() for widths in layers)
    centres = np.zeros_like(sizes)
    centres[:, 0] = np.concatenate([_in_a_row(widths, 0.7 * widest) for widths in layers])
    ports = centres.copy()
    ports[len(rows) :, 1] = max(90, widest / 4)
    centres[:, 1] = ports[:, 1] + np.where(ports[:, 1], 0.5, -0.5) * sizes[:, 1]
    routes = [Route(line_between(ports[e.tail], ports[e.head]), None) for e in diagram.edges]
    return diagram, Layout(centres, routes)


def _in_a_row(widths: Floats, least: float) -> Floats:
    """The centres of things side by side about zero, spread over at least this length."""
    centres: Floats = np.cumsum(widths) - (widths + widths.sum()) / 2
    return centres * max(1.0, least / float(widths.sum()))


def boltzmann_diagram(machine: BoltzmannMachine, only: Names | None) -> Diagram:
    """The units in a ring."""
    names = list(machine.variables)
    chosen = _chosen(machine, only)
    require_drawable(len(chosen), 0)
    weights = np.triu(machine.weights[np.ix_(chosen, chosen)], 1)
    require_drawable(len(chosen), int(np.count_nonzero(weights)))
    visible = [names[i] for i in chosen if i < len(machine.visible_names)]
    diagram = _weighted(visible, [names[i] for i in chosen[len(visible) :]], weights)
    angles = 2 * np.pi * np.arange(len(chosen)) / max(len(chosen), 1)
    return diagram._replace(places=np.stack([np.sin(angles), np.cos(angles)], axis=1))


def _weighted(visible: list[str], hidden: list[str], weights: Floats) -> Diagram:
    """An edge for each weight but zero, as thick as the weight is large."""
    nodes = [*map(Node, visible), *(Node(name, style.HIDDEN) for name in hidden)]
    largest, edges = np.abs(weights).max(initial=0), []
    for a, b in np.argwhere(weights).tolist():
        look = style.POSITIVE if weights[a, b] > 0 else style.NEGATIVE
        width = style.width_for(abs(weights[a, b]) / largest)
        edges.append(Line(a, b, look=look._replace(width=width)))
    key = [Meaning("visible", style.PLAIN), Meaning("hidden", style.HIDDEN)] * bool(hidden)
    if edges:
        key += [
            Meaning("positive weight", style.POSITIVE._replace(width=2), "line"),
            Meaning("negative weight", style.NEGATIVE._replace(width=2), "line"),
            Meaning(
                f"thickest: ±{largest:.3g}", style.PLAIN._replace(width=style.THICKEST), "line"
            ),
        ]
    return Diagram(nodes, edges, key=key, layered=False)


def rbm_weights(
    rbm: RBM, only: Names | None, shape: Sequence[int] | None, words: Words = _OF_ONE_MACHINE
) -> Chart:
    """Each hidden unit's weights as a tile if the visible units form an image, else as a row."""
    rows, columns = _chosen_units(rbm, only)
    side = math.isqrt(len(rows))
    visible, hidden = _names(rbm, rows, columns)
    unnamed = all(name == f"v{i}" for i, name in enumerate(visible))
    is_image = side * side == len(rows) and side > 3 and (unnamed or side > 7) and not rbm.states
    if shape is None and is_image:
        shape = side, side
    filters = rbm.weights[np.ix_(rows, columns)].T
    if shape is not None:
        return _tiles(filters, shape, words)
    if not rbm.states:
        return _matrix(filters, hidden, visible, words)
    units, starts = np.unique(rbm._visible.unit_of[rows], return_index=True)
    groups = {
        rbm.visible_names[unit]: int(start) for unit, start in zip(units, starts, strict=True)
    }
    return _matrix(filters, hidden, visible, words, groups)


def stack_weights(stack: RBMStack, only: Names | None, shape: Sequence[int] | None) -> Chart:
    """What each unit of the top layer responds to: the product of the weights beneath it."""
    lowest, top = stack.machines[0], stack.machines[-1]
    product = reduce(np.matmul, (machine.weights for machine in stack.machines))
    flat = RBM(
        product,
        lowest.visible_bias,
        top.hidden_bias,
        states=lowest.states,
        visible_names=lowest.visible_names,
    )
    return rbm_weights(flat, only, shape, Words("top unit", "visible unit", "product of weights"))


def boltzmann_weights(machine: BoltzmannMachine, only: Names | None) -> Chart:
    """The weight matrix."""
    chosen = _chosen(machine, only)
    names = list(machine.variables)
    shown = [names[i] for i in chosen]
    return _matrix(machine.weights[np.ix_(chosen, chosen)], shown, shown, Words("unit", "unit"))


def _tiles(filters: Floats, shape: Sequence[int], words: Words) -> Chart:
    sides = [as_count(side, "shape") for side in np.ravel(shape).tolist()]
    if len(sides) != 2 or math.prod(sides) != filters.shape[1]:
        raise InvalidInput(
            f"shape must be (rows, columns) that multiply to {filters.shape[1]:,}, the number of "
            f"visible units, not {shape!r}"
        )
    height, width = sides
    count = min(len(filters), MOST_TILES)
    columns = min(count, math.ceil(math.sqrt(1.5 * count * height / width)))
    rows = math.ceil(count / columns)
    columns = math.ceil(count / rows)  # The last row is as full as it can be.
    zoom = max(1, 24 // max(sides))  # The gaps are two pixels wide, so small tiles are enlarged.
    images = filters[:count].reshape(count, height, width).repeat(zoom, 1).repeat(zoom, 2)
    sheet = np.full((rows * columns, height * zoom + 2, width * zoom + 2), np.nan)
    sheet[:count, 1:-1, 1:-1] = images
    sheet = np.concatenate(np.concatenate(sheet.reshape(rows, columns, *sheet.shape[1:]), 1), 1)
    caption = f"the first {count:,} of {len(filters):,}" if count < len(filters) else f"{count:,}"

    def fill(ax: Axes) -> None:
        (panel,) = panels(ax, [(0.1, 0.4, 1.0, 0.1)])
        _show(panel, sheet, "equal", words)
        # Every grey from black to white is some weight's, so the gutters have a hue.
        steps = np.array([width, height]) * zoom + 2
        corners = [steps * divmod(tile, columns)[::-1] - 0.5 for tile in range(count)]
        mounts = [Rectangle(tuple(corner), *steps) for corner in corners]
        panel.add_collection(PatchCollection(mounts, color=style.BLUE, zorder=-1), autolim=False)
        panel.set(xticks=[], yticks=[], frame_on=False)
        panel.set_xlabel(f"filters of {caption} {words.row}s")

    inches = min(10, max(4, 0.7 * columns))
    return Chart((inches + 1.1, min(12, inches * sheet.shape[0] / sheet.shape[1]) + 0.5), fill)


def _matrix(
    weights: Floats,
    rows: list[str],
    columns: list[str],
    words: Words,
    groups: dict[str, int] | None = None,
) -> Chart:
    """`groups` has the first column of each unit, where units have a column for each state."""
    borders = np.array([*(groups or {}).values(), len(columns)]) - 0.5
    ticks = np.arange(len(columns), dtype=float)
    if groups and len(columns) > _MOST_NAMED:  # There may still be room to name the units.
        columns = list(groups)
        ticks = (borders[:-1] + borders[1:]) / 2
    labels = [
        [one_line(name, 28) for name in ns] * (len(ns) <= _MOST_NAMED) for ns in (rows, columns)
    ]
    left, bottom = (0.6 + 0.085 * max(map(len, names), default=3) for names in labels)

    def fill(ax: Axes) -> None:
        (panel,) = panels(ax, [(left, bottom, 1.0, 0.15)])
        _show(panel, weights, "auto", words)
        panel.set(ylabel=words.row, xlabel=words.column)
        if labels[0]:
            panel.set_yticks(range(len(rows)), labels[0], **LITERAL)
        if labels[1]:
            panel.set_xticks(ticks, labels[1], rotation=90, **LITERAL)
            panel.vlines(borders[1:-1], -0.5, len(rows) - 0.5, style.ORANGE, lw=1.5)

    width, height = (
        np.clip(0.2 * count, 2, 16 if names else 10)
        for count, names in zip(weights.shape[::-1], labels[::-1], strict=True)
    )
    return Chart((left + width + 1.0, bottom + height + 0.15), fill)


def _show(panel: Axes, weights: Floats, aspect: Literal["equal", "auto"], words: Words) -> None:
    """Mid-grey is zero. A few huge weights saturate, so that they do not wash out the rest."""
    sizes = np.abs(weights[~np.isnan(weights)])
    limit = float(np.quantile(sizes, 0.998, method="higher") or sizes.max() or 1)
    greys = colormaps["gray"].with_extremes(bad="none")
    blending = "nearest" if max(weights.shape) <= _MOST_SHARP else "auto"
    image = panel.imshow(
        weights, greys, vmin=-limit, vmax=limit, aspect=aspect, interpolation=blending
    )
    letter = rcParams["font.size"] / POINTS_AN_INCH * panel.figure.dpi / panel.bbox.width
    bar = inset(panel, (1 + 0.7 * letter, 0.15, 0.9 * letter, 0.7))
    extend = "both" if sizes.max() > limit else "neither"
    panel.figure.colorbar(image, bar, label=words.number, extend=extend)


def _chosen(machine: BoltzmannMachine, only: Names | None) -> list[int]:
    names = machine.variables if only is None else as_names(only)
    return sorted(map(machine._domain.number, names))


def _chosen_units(rbm: RBM, only: Names | None) -> tuple[list[int], list[int]]:
    """The weights' rows and columns for `only`. A layer of which it names none stays whole."""
    count = len(rbm.visible_names)
    numbers = ByName({name: i for i, name in enumerate(rbm.visible_names + rbm.hidden_names)})
    chosen = sorted(numbers[name] for name in as_names(only))
    visible = [i for i in chosen if i < count]
    hidden = [i - count for i in chosen if i >= count]
    rows = np.flatnonzero(np.isin(rbm._visible.unit_of, visible or range(count))).tolist()
    return rows, hidden or list(range(len(rbm.hidden_names)))


def _names(rbm: RBM, rows: list[int], columns: list[int]) -> tuple[list[str], list[str]]:
    """A categorical unit has a row of weights, and so a name, for each state."""
    return [rbm._visible.column_names[i] for i in rows], [rbm.hidden_names[j] for j in columns]
