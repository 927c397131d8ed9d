"""Pictures of time: a dynamic network's two slices, a trellis, and posteriors step by step."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

from pgm.core.continuous import Continuous
from pgm.core.variable import PREVIOUS
from pgm.dynamic import DynamicNet
from pgm.dynamic.results import Posteriors
from pgm.graphs.dag import DAG
from pgm.plot import graphs, style
from pgm.plot.canvas import LITERAL, one_line
from pgm.plot.charts import Chart, key_on_the_right, panels, require_few, states_in_key, tidy
from pgm.plot.diagram import Diagram
from pgm.plot.request import Request
from pgm.plot.trellis import trellis_of_model, trellis_of_posteriors
from pgm.runtime.arrays import Array, Floats

TimeSubject = DynamicNet | Posteriors

_BETWEEN_SLICES = style.Look(line=style.BLUE, width=1.8)
_EARLIER = style.Look(fill=style.WHITE, line=style.GREY, ink=style.SLATE)
_PANELS_BY_DEFAULT, _MOST_SEQUENCES, _MOST_POINTS = 8, 6, 1500
_Z_95 = 1.96


def time_kinds(thing: TimeSubject, request: Request) -> dict[str, Callable[[], Any]]:
    """The pictures of a dynamic network or of its posteriors, the default first."""
    only = request.only
    if isinstance(thing, Posteriors):
        return {
            "posteriors": lambda: posteriors_chart(thing, only),
            "trellis": lambda: trellis_of_posteriors(thing, only),
        }
    return {
        "graph": lambda: two_slices(thing, only, request.titles),
        "trellis": lambda: trellis_of_model(thing, only),
    }


def two_slices(net: DynamicNet, only: Sequence[str] | None, titles: bool) -> Diagram:
    """The step before on the left and the present one on the right, each with its own edges."""
    names = list(net.variables) if only is None else [net.variables[name].name for name in only]
    edges = [(a, b) for a, b in net.graph.edges if b in names and a.removesuffix(PREVIOUS) in names]
    within = [(a, b) for a, b in edges if a in names]
    earlier = [(a + PREVIOUS, b + PREVIOUS) for a, b in within]
    diagram = graphs.graph_diagram(
        DAG([*earlier, *edges], [*(n + PREVIOUS for n in names), *names])
    )
    count = len(names)
    places = _side_by_side(graphs.graph_diagram(DAG(within, names)), diagram)
    diagram = diagram._replace(
        nodes=[
            replace(node, look=_EARLIER) if at < count else node
            for at, node in enumerate(diagram.nodes)
        ],
        edges=[
            e._replace(look=_BETWEEN_SLICES) if e.tail < count <= e.head else e
            for e in diagram.edges
        ],
        places=places,
    )
    if not titles:
        return diagram
    own = {name: net.variables[name].title for name in names if net.variables[name].title}
    before = {name + PREVIOUS: title + PREVIOUS for name, title in own.items()}
    return graphs.with_titles(diagram, own | before)._replace(title=net.title)


def _side_by_side(single: Diagram, both: Diagram) -> Floats:
    """One slice is laid out by itself, and stands twice.

    Unless it is one column, it runs across and the earlier copy is mirrored. That brings the roots
    of the two face to face, and those are what most edges between slices join.
    """
    widest = max(node.size[0] for node in both.nodes)
    centres = single.arranged("down").centres
    if np.ptp(centres[:, 0]) > widest / 2:
        centres = single.arranged("across").centres
    centres = (centres - centres.min(axis=0)) * 1.25
    gap = max(2.2 * widest, 0.6 * np.ptp(centres[:, 1]))
    return np.vstack([centres * [-1, 1] - [gap, 0], centres])


def posteriors_chart(found: Posteriors, only: Sequence[str] | None) -> Chart:
    """A panel for each variable: stacked probabilities, or a mean in a band of 1.96 sds.

    By default they are the variables that are not always observed, and then the others.
    """
    names = [*found.unknown, *(name for name in found if name not in found.unknown)]
    names = names[:_PANELS_BY_DEFAULT] if only is None else [found.variables[n].name for n in only]
    require_few(len(names))
    sequences = dict(list(found.sequences.items())[:_MOST_SEQUENCES])
    times, axis = _times(found, list(sequences.values()))

    def fill(ax: Axes) -> None:
        grid = panels(ax, [(0.85, 0.45, 1.45, 0.32)], len(names))
        for panel, name in zip(grid, names, strict=True):
            frame = found[name]
            for number, (rows, own) in enumerate(zip(sequences.values(), times, strict=True)):
                cells = frame.to_numpy()[rows]
                if isinstance(found.variables[name], Continuous):
                    _draw_band(panel, own, cells)
                else:
                    _draw_probabilities(
                        panel, own, cells, [one_line(state, 13) for state in frame.columns]
                    )
                if number:
                    panel.axvline(own[0] - 0.5, color=style.INK, lw=1.2)
            panel.set_title(one_line(name), loc="left", size="medium", **LITERAL)
            panel.set_xlim(
                times[0][0] - _half_step(times[0]), times[-1][-1] + _half_step(times[-1])
            )
            tidy(panel)
            if times[0].dtype.kind == "M":
                panel.xaxis.set_major_locator(ticks := AutoDateLocator())  # type: ignore[no-untyped-call]
                panel.xaxis.set_major_formatter(ConciseDateFormatter(ticks))  # type: ignore[no-untyped-call]
        if len(sequences) > 1:
            middles = [own.mean() for own in times]
            for panel in grid:
                panel.set_xticks(middles, [one_line(name, 16) for name in sequences], **LITERAL)
        grid[-1].set_xlabel(one_line(f"{axis} ({found.kind})", 80), **LITERAL)

    return Chart((9.5, 2.1 * len(names)), fill)


def _times(found: Posteriors, sequences: list[Any]) -> tuple[list[Array], str]:
    """Where each sequence's steps stand, and what that axis is called."""
    index, total = found.index, len(found.sequences)
    if total > 1:
        ends = np.cumsum([len(rows) for rows in sequences])
        shown = f", the first {len(sequences)} of {total:,}" * (total > len(sequences))
        return list(np.split(np.arange(ends[-1]), ends[:-1])), f"steps of each sequence{shown}"
    labels = _as_times(index.get_level_values(-1))
    if not pd.isna(labels).any() and (labels[1:] > labels[:-1]).all():
        return [labels], str(index.names[-1] or "step")
    return [np.arange(len(index))], "step"


def _as_times(labels: pd.Index[Any]) -> Array:
    """The labels of the steps as numbers or dates, which in a CSV file are text. Others are NaT."""
    if labels.dtype.kind == "M":
        return np.asarray(labels, "M8[ns]")
    cells = labels if labels.dtype.kind in "iuf" else labels.astype(str)
    numbers = np.asarray(pd.to_numeric(cells, errors="coerce"), float)
    if np.isfinite(numbers).all():
        return numbers
    dates = pd.to_datetime(labels.astype(str), format="ISO8601", errors="coerce", utc=True)
    return np.asarray(dates.tz_localize(None), "M8[ns]")


def _half_step(times: Array) -> Any:
    if len(times) > 1:
        return np.diff(times).min() / 2
    return np.timedelta64(12, "h") if times.dtype.kind == "M" else 0.5


def _thinned(times: Array, cells: Floats, reduce: np.ufunc) -> tuple[Array, Floats]:
    """No more points than a page can show: each stands for a run of steps."""
    starts = np.arange(0, len(times), -(-len(times) // _MOST_POINTS))
    found = reduce.reduceat(cells, starts)
    if reduce is np.add:
        found = (found.T / np.diff(starts, append=len(times))).T
    return times[starts], found


def _draw_band(panel: Axes, times: Array, cells: Floats) -> None:
    means, sds = cells.T
    at, low = _thinned(times, means - _Z_95 * sds, np.minimum)
    _, high = _thinned(times, means + _Z_95 * sds, np.maximum)
    band = panel.fill_between(at, low, high, color=style.BLUE, alpha=0.2, lw=0)
    (line,) = panel.plot(
        *_thinned(times, means, np.add), color=style.BLUE, lw=1.3, marker="." * (len(at) < 40)
    )
    panel.ticklabel_format(axis="y", useOffset=False, scilimits=(-5, 8))
    if sds.any():
        key_on_the_right(panel, [line, band], ["mean", "± 1.96 sd"])


def _draw_probabilities(panel: Axes, times: Array, cells: Floats, states: list[str]) -> None:
    at, shares = _thinned(times, cells, np.add)
    edges = np.append(at - _half_step(times), times[-1] + _half_step(times))
    few = len(states) <= len(style.HUES)
    colours = style.HUES if few else colormaps["cividis"](np.linspace(0, 1, len(states)))
    areas = panel.stackplot(
        edges, np.vstack([shares, shares[-1:]]).T, colors=colours, step="post", lw=0
    )
    panel.set(ylim=(0, 1), ylabel="probability")
    shown = states_in_key(len(states))[::-1]
    key_on_the_right(panel, [areas[state] for state in shown], [states[state] for state in shown])
