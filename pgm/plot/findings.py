"""Charts of what an answer depends on: each has a row of horizontal bars for each finding."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import islice

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes

from pgm.bayesnet.tornado import Tornado
from pgm.core.names import Names, as_names
from pgm.model.influence import Impacts, Sensitivity, Waterfall
from pgm.model.scenarios import Scenarios
from pgm.plot import style
from pgm.plot.canvas import LITERAL, lines_of, one_line, text_width, with_minus
from pgm.plot.charts import Chart, panels
from pgm.runtime.errors import Advice, InvalidInput, TooLarge

Findings = Tornado | Sensitivity | Impacts | Waterfall | Scenarios

_MOST_ROWS, _MOST_SCENARIO_BARS = 15, 200
_ROW_INCHES, _BARS_INCHES, _LINE_INCHES = 0.3, 4.8, 0.18
_LONGEST_LABEL, _CAPTION_WIDTH = 70, 50


def findings_chart(found: Findings, only: Names | None) -> Chart:
    """The chart that suits the result. Of a long table it shows the first rows."""
    if isinstance(found, Scenarios):
        return _scenarios(found, only)
    if only is not None:
        raise InvalidInput("only is for a graph or for scenarios: this chart shows its top rows")
    if isinstance(found, Tornado):
        return _tornado(found)
    if isinstance(found, Waterfall):
        return _waterfall(found)
    return _impacts(found) if isinstance(found, Impacts) else _derivatives(found)


def _tornado(tornado: Tornado) -> Chart:
    swings = list(islice(tornado._records(), _MOST_ROWS))
    centre = tornado.probability
    labels = [f"{parameter} = {value:.3g}" for parameter, value, *_ in swings]

    def bars(panel: Axes) -> None:
        for column, word, colour in (2, "lowered", style.BLUE), (3, "raised", style.ORANGE):
            widths = [s[column] - centre for s in swings]
            label = f"{word} by {tornado.spread:.0%}"
            panel.barh(range(len(swings)), widths, 0.65, centre, color=colour, label=label)
        panel.axvline(centre, color=style.INK, lw=1)

    return _rows_of_bars(labels, f"{tornado.query} = {centre:.3g}", bars, key=True)


def _derivatives(sensitivity: Sensitivity) -> Chart:
    records = list(islice(sensitivity._records(), _MOST_ROWS))
    labels = [f"{parameter} = {value:.3g}" for parameter, value, _ in records]
    slopes = [slope for *_, slope in records]
    return _rows_of_bars(labels, f"derivative of {sensitivity.query}", _signed(slopes))


def _impacts(impacts: Impacts) -> Chart:
    """For the target's most probable state."""
    posterior = impacts.posterior.to_dict()
    state = max(posterior, key=posterior.__getitem__)
    names = list(impacts)[:_MOST_ROWS]
    event = f"P({', '.join(impacts.posterior.names)}={state})"
    caption = f"what it adds to {event} = {posterior[state]:.3g}, given all the others"
    shifts = [impacts[name].shift[state] for name in names]
    return _rows_of_bars([impacts.words[name] for name in names], caption, _signed(shifts))


def _waterfall(waterfall: Waterfall) -> Chart:
    first, *steps = waterfall.steps
    labels = [step.finding for step in steps]
    changes = [step.change for step in steps]
    if len(steps) > _MOST_ROWS:
        labels[_MOST_ROWS - 1 :] = [f"({len(steps) - _MOST_ROWS + 1:,} others)"]
        changes[_MOST_ROWS - 1 :] = [sum(changes[_MOST_ROWS - 1 :])]

    def bars(panel: Axes) -> None:
        ends = [first.probability, waterfall.probability]
        totals = panel.barh([0, len(labels) + 1], ends, 0.65, color=style.SLATE)
        panel.bar_label(totals, [f"{end:.3g}" for end in ends], padding=3)
        lefts = first.probability + np.cumsum([0, *changes])[:-1]
        _signed(changes, lefts, first_row=1)(panel)
        panel.set_xlim(left=0)

    return _rows_of_bars(
        [first.finding, *labels, "all the evidence"], f"P({waterfall.event})", bars
    )


def _scenarios(table: Scenarios, only: Names | None) -> Chart:
    frame = table.to_frame() if only is None else table.loc[list(as_names(only))]
    if frame.size > _MOST_SCENARIO_BARS:
        raise TooLarge(
            f"a chart of scenarios has at most {_MOST_SCENARIO_BARS} bars, not {frame.size:,}",
            Advice("show fewer variables", only=...),
        )
    count = frame.shape[1]
    many = colormaps["viridis"](np.linspace(0, 0.9, count))
    colours = style.HUES if count <= len(style.HUES) else list(map(tuple, many))

    def bars(panel: Axes) -> None:
        for number, (title, column) in enumerate(frame.items()):
            places = np.arange(len(frame)) + 0.8 * ((number + 0.5) / count - 0.5)
            label = one_line(title, 24).lstrip("_")  # Matplotlib's key drops what starts with _.
            drawn = panel.barh(places, column, 0.8 / count, color=colours[number], label=label)
            panel.bar_label(drawn, [f"{p:.3g}" for p in column], padding=3, fontsize="small")
        panel.set_xlim(left=0)

    labels = [f"{name}={state}" for name, state in frame.index]
    return _rows_of_bars(labels, "probability", bars, key=True, height=0.08 + 0.2 * count)


def _signed(
    amounts: Sequence[float], lefts: object = 0, first_row: int = 0
) -> Callable[[Axes], None]:
    """Bars that show their sign by colour, by direction and in figures."""

    def bars(panel: Axes) -> None:
        rows = first_row + np.arange(len(amounts))
        colours = [style.ORANGE if amount > 0 else style.BLUE for amount in amounts]
        drawn = panel.barh(rows, amounts, 0.65, np.asarray(lefts), color=colours)
        panel.bar_label(drawn, [with_minus(f"{amount:+.3g}") for amount in amounts], padding=3)
        panel.axvline(0, color=style.INK, lw=1)

    return bars


def _rows_of_bars(
    labels: list[str],
    caption: str,
    bars: Callable[[Axes], None],
    key: bool = False,
    height: float = _ROW_INCHES,
) -> Chart:
    if not labels:
        raise InvalidInput("there is nothing to draw: nothing moves this answer")
    labels = [one_line(label, _LONGEST_LABEL) for label in labels]
    left = max(text_width(label, 10) for label in labels) / 72 + 0.3
    top = 0.5 if key else 0.15
    lines = lines_of(caption, _CAPTION_WIDTH)
    bottom = 0.45 + _LINE_INCHES * len(lines)

    def fill(ax: Axes) -> None:
        (panel,) = panels(ax, [(left, bottom, 0.3, top)])
        panel.use_sticky_edges = False
        panel.margins(x=0.16)
        bars(panel)
        panel.set_yticks(range(len(labels)), labels, **LITERAL)
        panel.set_ylim(len(labels) - 0.4, -0.6)
        panel.set_xlabel("\n".join(lines), **LITERAL)
        panel.spines[["top", "right", "left"]].set_visible(False)
        panel.tick_params(axis="y", length=0)
        panel.set_axisbelow(True)
        panel.grid(axis="x", color=style.PALE)
        if key:
            legend = panel.legend(
                loc="lower center", bbox_to_anchor=(0.5, 1), ncols=4, frameon=False
            )
            for text in legend.get_texts():
                text.set(**LITERAL)

    return Chart((left + _BARS_INCHES + 0.3, height * len(labels) + 0.2 + bottom + top), fill)
