"""Pictures with axes: the history of training, and the traces of Markov chains."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from matplotlib import colormaps, rc_context, rcParams
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from pgm.core.names import Names, as_ordered_names
from pgm.plot import style
from pgm.plot.canvas import LITERAL, one_line, with_minus
from pgm.runtime.arrays import Ints
from pgm.runtime.errors import Advice, InvalidInput, TooLarge

if TYPE_CHECKING:
    import pandas as pd

    from pgm.inference.sampling.chains import Chains

MOST_PANELS = 24
_TRACES_BY_DEFAULT = 4
_MOST_STATES_IN_KEY = 6
_FONT_SIZE = 10

Margins = tuple[float, float, float, float]
"""Inches to the left, below, to the right and above."""


class Chart(NamedTuple):
    """A picture that is not a diagram."""

    inches: tuple[float, float]
    fill: Callable[[Axes], None]
    title: str = ""

    def paint(self, ax: Axes) -> None:
        """Fill the axes. Where they are smaller than the chart's own size, so are its letters."""
        zoom = np.clip((np.array(ax.bbox.size) / ax.figure.dpi / self.inches).min(), 0.3, 1)
        with rc_context({"font.size": _FONT_SIZE * zoom, "axes.labelsize": "medium"}):
            self.fill(ax)
        if self.title:
            ax.set_title(one_line(self.title, 100), size=14, **LITERAL)


def panels(ax: Axes, margins: Sequence[Margins], rows: int = 1) -> list[Axes]:
    """Divide axes into panels, row by row, with these margins in each column."""
    ax.set_axis_off()
    cell = np.array([1 / len(margins), 1 / rows])
    inches = np.array(ax.bbox.size) / ax.figure.dpi * cell
    zoom, found = rcParams["font.size"] / _FONT_SIZE, []
    for row, column in np.ndindex(rows, len(margins)):
        before, after = zoom * np.reshape(margins[column], (2, 2)) / inches
        squeeze = np.maximum((before + after) / 0.65, 1)  # Small axes keep room for the data.
        x, y = ([column, rows - 1 - row] + before / squeeze) * cell
        width, height = (1 - (before + after) / squeeze) * cell
        found.append(inset(ax, (x, y, width, height)))
    return found


def inset(ax: Axes, bounds: tuple[float, float, float, float]) -> Axes:
    """Axes within axes, whose ticks keep the size of letters that is now in force."""
    panel = ax.inset_axes(bounds)
    size = rcParams["font.size"]
    panel.tick_params(labelsize=size, length=0.35 * size, pad=0.35 * size)
    return panel


def history_chart(history: pd.DataFrame) -> Chart:
    """A panel for each score. One on held-out rows shares the panel of its training score."""
    scores = history.select_dtypes("number").drop(columns="updates", errors="ignore")
    if scores.empty:
        raise InvalidInput("there is no history to draw: no steps of training are on record")
    held_out = {name: f"valid_{name}" for name in scores if f"valid_{name}" in scores}
    names = [name for name in scores if name not in held_out.values()]
    require_few(len(names))

    def fill(ax: Axes) -> None:
        columns = panels(ax, [(0.75, 0.55, 0.2, 0.4)] * len(names))
        for panel, name in zip(columns, names, strict=True):
            line = scores[name].dropna()  # An expensive score is there for only some steps.
            look: dict[str, Any] = {"marker": "o" if len(line) <= 30 else "", "ms": 3}
            look["lw"] = 1.5 if len(line) <= 150 else 0.7  # Or else noise becomes a blot.
            panel.plot(line, color=style.BLUE, label=_ending("training", line), **look)
            if name in held_out:
                line = scores[held_out[name]].dropna()
                panel.plot(
                    line, "--", color=style.VERMILION, label=_ending("held out", line), **look
                )
            panel.legend(frameon=False, fontsize="small")
            heading = one_line(name, 36).replace("pseudo_", "pseudo-").replace("log_", "log-")
            panel.set_title(heading.replace("_", " "), size=_heading_size(), **LITERAL)
            panel.set_xlabel(one_line(scores.index.name or "step"), **LITERAL)
            tidy(panel)

    return Chart((max(5, 3.7 * len(names)), 3.3), fill)


def _ending(words: str, line: pd.Series[float]) -> str:
    """The first steps set the scale, on which the last score could not be read."""
    return with_minus(f"{words}, ends at {line.iloc[-1]:.4g}") if len(line) else words


def traces_chart(chains: Chains, only: Names | None) -> Chart:
    """For each variable, every chain's states, and its running frequency of the commonest one.

    Chains that have mixed look alike on the left and meet on the right. By default the variables
    are those on which the chains agree least.
    """
    if not len(chains.kept_sweeps):
        raise InvalidInput(
            "these chains kept no draws to trace", Advice("run them", "gibbs", keep=1000)
        )
    r_hats = chains.diagnostics()["r_hat"]
    if only is None:
        free = r_hats[chains._evidence.states < 0]
        ranked = (free if len(free) else r_hats).sort_values(ascending=False, kind="stable")
        only = ranked.index[:_TRACES_BY_DEFAULT].tolist()
    traces = {name: chains.trace(name) for name in as_ordered_names(only, "only")}
    require_few(len(traces))

    def fill(ax: Axes) -> None:
        grid = panels(ax, [(0.65, 0.5, 1.35, 0.35), (0.75, 0.5, 0.25, 0.35)], len(traces))
        for left, right, (name, trace) in zip(grid[::2], grid[1::2], traces.items(), strict=True):
            states = [one_line(state, 13) for state in trace[0].cat.categories]
            codes = np.array([trace[chain].cat.codes for chain in trace], np.int64)
            _draw_states(left, codes, states, chains.sweeps)
            commonest = np.bincount(codes.ravel()).argmax()
            frequencies = np.cumsum(codes == commonest, axis=1) / np.arange(1, len(trace) + 1)
            right.plot(chains.kept_sweeps, frequencies.T, color=style.BLUE, lw=0.8, alpha=0.6)
            right.set(ylim=(-0.03, 1.03), xlim=(0, chains.sweeps))
            tidy(right)
            heading = {"size": _heading_size(), "loc": "left", **LITERAL}
            left.set_title(f"{one_line(name)}   (R-hat {r_hats[name]:.3f})", **heading)
            right.set_title(f"running frequency of {states[commonest]}", **heading)
        for panel in grid[-2:]:
            panel.set_xlabel("sweep")

    return Chart((11, 2.0 * len(traces)), fill)


def _draw_states(panel: Axes, codes: Ints, states: list[str], sweeps: int) -> None:
    show_states(panel, codes, states, extent=(0, sweeps, len(codes) - 0.5, -0.5))
    panel.set(aspect="auto", ylabel="chain")
    panel.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    panel.yaxis.set_major_locator(MaxNLocator(4, integer=True, min_n_ticks=1))


def show_states(panel: Axes, codes: Ints, states: list[str], extent: Any = None) -> None:
    """An array of the positions of states as an image, with a key on its right."""
    colours = colormaps["cividis"].resampled(max(len(states), 2))
    panel.imshow(codes, colours, vmin=0, vmax=colours.N - 1, extent=extent, interpolation="nearest")
    shown = states_in_key(len(states))
    patches = [Patch(color=colours(state / (colours.N - 1))) for state in shown]
    key_on_the_right(panel, patches, [states[state] for state in shown])


def states_in_key(count: int) -> list[int]:
    """The positions of all the states, or of many a few that are evenly spaced."""
    return sorted({round(position) for position in np.linspace(0, count - 1, _MOST_STATES_IN_KEY)})


def key_on_the_right(panel: Axes, marks: Sequence[Any], words: Sequence[str]) -> None:
    """Say beside a panel what its marks mean."""
    key = panel.legend(
        marks,
        words,
        loc="center left",
        bbox_to_anchor=(1, 0.5),
        frameon=False,
        fontsize="small",
        handlelength=1,
        labelspacing=0.3,
    )
    for text in key.get_texts():
        text.set(**LITERAL)


def _heading_size() -> float:
    return float(1.1 * rcParams["font.size"])


def tidy(panel: Axes, whole_numbers: bool = True) -> None:
    """Give a panel the look of all charts."""
    panel.spines[["top", "right"]].set_visible(False)
    panel.grid(axis="y", color=style.PALE)
    panel.set_axisbelow(True)
    ticks = MaxNLocator(6, steps=[1, 2, 5, 10], integer=whole_numbers, min_n_ticks=1)
    panel.xaxis.set_major_locator(ticks)


def require_few(count: int) -> None:
    """Refuse a number of panels that no chart can hold."""
    if not count:
        raise InvalidInput("there is nothing to draw: only names no variable")
    if count > MOST_PANELS:
        raise TooLarge(
            f"a chart has at most {MOST_PANELS} panels, not {count:,}",
            Advice("choose fewer variables or columns"),
        )
