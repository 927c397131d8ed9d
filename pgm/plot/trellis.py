"""A trellis: a variable's states in a column for each step, joined by its possible transitions."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from pgm.core.cpt import CPT
from pgm.core.variable import Variable
from pgm.dynamic import DynamicNet
from pgm.dynamic.results import Posteriors
from pgm.plot import style
from pgm.plot.canvas import LITERAL, one_line
from pgm.plot.charts import Chart, panels
from pgm.runtime.arrays import Array, Floats
from pgm.runtime.errors import Advice, InvalidInput, TooLarge

_MOST_STATES, _MOST_STEPS, _STEPS_OF_A_MODEL = 16, 30, 5
_LARGEST_DOT = 420  # square points


def trellis_of_model(net: DynamicNet, only: Sequence[str] | None) -> Chart:
    """The first steps, with nothing observed."""
    import pandas as pd

    name = _chosen(net, only, list(net.variables))
    prior = net.filter(pd.DataFrame(index=range(_STEPS_OF_A_MODEL)), name)[name].to_numpy()
    return _trellis(net, name, prior, range(_STEPS_OF_A_MODEL), None, "step")


def trellis_of_posteriors(found: Posteriors, only: Sequence[str] | None) -> Chart:
    """The first steps of the first sequence. Smoothed posteriors get the most probable path too."""
    name = _chosen(found.model, only, [*found.unknown, *found])
    every = next(iter(found.sequences.values()))
    rows, path = every[:_MOST_STEPS], None
    if found.kind == "smoothed":
        path = found.most_probable()[name].cat.codes.to_numpy()[rows]
    axis = "step" + f", the first {len(rows)} of {len(every):,}" * (len(every) > len(rows))
    labels = found.index.get_level_values(-1)[rows].astype(str)
    return _trellis(found.model, name, found[name].to_numpy()[rows], list(labels), path, axis)


def _chosen(net: DynamicNet, only: Sequence[str] | None, candidates: list[str]) -> str:
    names = candidates if only is None else [net.variables[name].name for name in only]
    fit = [n for n in names if n in net.interface and isinstance(net.variables[n], Variable)]
    if not fit or (only is not None and len(names) > 1):
        raise InvalidInput(
            "a trellis shows one discrete variable that has a child in the next step"
        )
    return fit[0]


def _transitions(net: DynamicNet, name: str) -> Floats:
    """From each state to each, averaged over the states of any other parents."""
    cpt = net.transition[name]
    assert isinstance(cpt, CPT)
    own = cpt.child.previous
    others = tuple(axis for axis, parent in enumerate(cpt.parents) if parent != own)
    return np.broadcast_to(cpt.values.mean(axis=others), (len(own), len(own)))


def _trellis(
    net: DynamicNet,
    name: str,
    probabilities: Floats,
    labels: Sequence[object],
    path: Array | None,
    axis: str,
) -> Chart:
    steps, size = probabilities.shape
    if size > _MOST_STATES:
        raise TooLarge(
            f"a trellis has at most {_MOST_STATES} states, and {name} has {size:,}",
            Advice("draw another kind", kind=...),
        )
    transitions = _transitions(net, name)
    states = getattr(net.variables[name], "states", ())
    links = [(t, a, b) for t in range(steps - 1) for a, b in np.argwhere(transitions > 0)]
    texts = [one_line(label, 10) for label in labels]
    is_slanted = max(map(len, texts)) > 4
    key = "a dot's area is the state's probability, and a line's width the transition's"
    key += "" if path is None else "\nthe red line is the most probable path"
    below = 1.5 if is_slanted else 0.95

    def fill(ax: Axes) -> None:
        (panel,) = panels(ax, [(1.3, below, 0.25, 0.35)])
        widths = [style.width_for(transitions[a, b]) for _, a, b in links]
        lines = [[(t, a), (t + 1, b)] for t, a, b in links]
        panel.add_collection(
            LineCollection(lines, linewidths=widths, colors=style.GREY, alpha=0.55)
        )
        if path is not None:
            panel.plot(path, color=style.VERMILION, lw=3.2, zorder=2)
        x, y = np.indices(probabilities.shape).reshape(2, -1)
        panel.scatter(x, y, _LARGEST_DOT, style.WHITE, edgecolors=style.SLATE, zorder=3)
        panel.scatter(
            x, y, _LARGEST_DOT * probabilities.ravel(), style.BLUE, linewidths=0, zorder=4
        )
        panel.set(xlim=(-0.5, steps - 0.5), ylim=(size - 0.5, -0.5))
        panel.set_xticks(range(steps), texts, rotation=45 * is_slanted, **LITERAL)
        panel.set_yticks(range(size), [one_line(state, 14) for state in states], **LITERAL)
        panel.spines[:].set_visible(False)
        panel.set_xlabel(f"{axis}\n{key}")
        panel.set_title(one_line(name), loc="left", size="medium", **LITERAL)

    return Chart((max(7, 1.6 + 0.5 * steps), below + 0.65 + 0.6 * size), fill)
