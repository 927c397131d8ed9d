"""A grid's assignment as an image, with a colour for each state."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from pgm.markov.grids import Grid
from pgm.model.model import kind_of
from pgm.plot.canvas import one_line
from pgm.plot.charts import Chart, panels, show_states
from pgm.plot.request import Request
from pgm.runtime.display import with_article
from pgm.runtime.errors import InvalidInput

_INCHES, _LEAST_INCHES = 5.0, 1.6  # of the image's longer and shorter side
_MARGINS = 0.65, 0.55, 1.45, 0.2


def labelling_chart(grid: Any, request: Request) -> Chart:
    """The states of `request.assignment`, and of the sites that are given."""
    if not isinstance(grid, Grid):
        kind = with_article(kind_of(grid))
        raise InvalidInput(f"an assignment is drawn on a grid, not on {kind}")
    if request.only is not None or request.weighed:
        raise InvalidInput("the picture of an assignment shows every site, and no likelihood")
    positions = grid._positions_of(request.assignment, request.given)
    labels = [one_line(state, 13) for state in grid._domain.variables[0].states]

    def fill(ax: Axes) -> None:
        (panel,) = panels(ax, [_MARGINS])
        show_states(panel, positions, labels)
        panel.set(xlabel="column", ylabel="row")
        for axis in panel.xaxis, panel.yaxis:
            axis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))

    height, width = np.maximum(_INCHES * np.divide(grid.shape, max(grid.shape)), _LEAST_INCHES)
    left, below, right, above = _MARGINS
    return Chart((left + width + right, below + height + above), fill)
