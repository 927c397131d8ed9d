"""Measurements cut into bins, so that they can be states.

Bins are chosen once, on the rows to learn from, and then applied to any rows. The outer bins are
open, so every later value has a bin, and a bin's label gives its bounds exactly.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any, Literal

import numpy as np
import pandas as pd

from pgm.core.names import ByName, Names, as_mapping, as_names, listed, unknown_name
from pgm.core.variable import Variable
from pgm.data.cases import Rows, labelled
from pgm.data.decoding import bytes_per_row, replaced
from pgm.data.frames import as_table
from pgm.data.matching import match_columns
from pgm.data.measurements import bins_of, read_numbers
from pgm.runtime.arrays import Floats
from pgm.runtime.checks import as_count, as_floats
from pgm.runtime.display import text_table
from pgm.runtime.errors import InvalidInput, TooLarge
from pgm.runtime.immutable import Immutable
from pgm.runtime.memory import FEWER_ROWS, require_memory

Cuts = int | Sequence[float]
"""A number of bins, or the values at which a new bin starts."""

MOST_BINS = 256

_BYTES_PER_ROW_BINNED = 40
_BYTES_PER_ROW_SORTED = 64


class Bins(Immutable):
    """The bins of some columns, as made by `discretize`."""

    cuts: ByName[tuple[float, ...]]
    """For each column, the values at which a new bin starts."""
    variables: ByName[Variable]
    """For each column, the variable whose states are its bins."""

    def __init__(self, cuts: Mapping[str, Sequence[float]]) -> None:
        cuts = as_mapping(cuts, "cuts maps columns to the values at which a new bin starts")
        points = {name: _checked_cuts(name, values) for name, values in cuts.items()}
        variables = {name: Variable(name, _labels(own), cuts=own) for name, own in points.items()}
        self._set(cuts=ByName(points), variables=ByName(variables))

    @classmethod
    def of(cls, variables: Iterable[Variable]) -> Bins:
        """The bins of those variables that have cuts, under the variables' own labels."""
        binned = ByName({own.name: own for own in variables if own.cuts})
        bins = cls({})
        bins._set(cuts=ByName({name: own.cuts for name, own in binned.items()}), variables=binned)
        return bins

    def apply(self, rows: Rows) -> pd.DataFrame:
        """A copy of the rows with each measurement replaced by its bin. Missing values stay so.

        The rows need not have every column that was binned, but must have one.
        """
        table = as_table(rows)
        columns = match_columns(table, list(self.cuts))
        if not columns:
            raise unknown_name(next(iter(self.cuts)), table.names, "column")
        per_row = _BYTES_PER_ROW_BINNED + 2 * len(columns) + bytes_per_row(table, ())
        require_memory(table.size + per_row * len(table.frame), "binning the table", FEWER_ROWS)
        binned = {}
        for name, position in columns.items():
            codes = bins_of(read_numbers(table, position), self.cuts[name])
            binned[position] = labelled(self.variables[name], codes)
        return replaced(table, binned)

    def __repr__(self) -> str:
        return text_table([[name, listed(v.states)] for name, v in self.variables.items()])


Binning = Bins | Mapping[str, Cuts]
"""Bins, or for some columns what `discretize` takes."""


def discretize(
    rows: Rows,
    columns: Names,
    bins: Cuts | Mapping[str, Cuts] = 4,
    *,
    method: Literal["quantile", "width"] = "quantile",
) -> Bins:
    """Choose bins for columns of measurements.

    Args:
        rows: The table to choose them on.
        columns: The columns to cut.
        bins: A number of bins, or the values at which a new bin starts; or either, by column.
        method: With a number of bins, whether they hold equal shares of the rows ("quantile") or
            have equal widths ("width"). Equal values share a bin, so there may be fewer bins.

    Returns:
        The `Bins`, whose `apply` cuts these rows or new ones.

    >>> bins = pgm.discretize({"Age": [4, 17, 23, 38, 45, 71]}, "Age", 3)
    >>> bins
    Age  <20, 20..40, >=40
    >>> list(bins.apply({"Age": [20, 99, None]})["Age"])
    ['20..40', '>=40', nan]
    """
    if method not in ("quantile", "width"):
        raise unknown_name(method, ["quantile", "width"], "method")
    table = as_table(rows)
    names = as_names(columns, "columns")
    wanted = as_mapping(bins, "bins") if isinstance(bins, Mapping) else dict.fromkeys(names, bins)
    if not names or set(wanted) != set(names):
        raise InvalidInput("name at least one column, and give bins for exactly those named")
    size = table.size + _BYTES_PER_ROW_SORTED * len(table.frame)
    require_memory(size, "choosing the bins", FEWER_ROWS)
    cuts: dict[str, Any] = {}
    for name in names:
        numbers = read_numbers(table, table.position(name))
        asked = wanted[name]
        if isinstance(asked, Sequence | np.ndarray):
            cuts[name] = asked
        else:
            cuts[name] = _chosen_cuts(name, numbers[np.isfinite(numbers)], asked, method)
    return Bins(cuts)


def as_bins(rows: Rows, bins: Binning) -> Bins:
    """The bins themselves, or those that `discretize` chooses for these columns of the rows."""
    if isinstance(bins, Bins):
        return bins
    wanted = as_mapping(bins, "bins comes from pgm.discretize, or is like {'Age': 4}")
    return discretize(rows, list(wanted), wanted) if wanted else Bins({})


def _chosen_cuts(name: str, numbers: Floats, count: int, method: str) -> list[float]:
    _require_few(name, as_count(count, f"the number of bins of {name}", least=2))
    values, repeats = np.unique(numbers, return_counts=True)
    if len(values) < 2:
        raise InvalidInput(f"the column {name} needs two different values to be cut into bins")
    if method == "width":
        edges, width = np.linspace(values[0], values[-1], count + 1, retstep=True)
        return [_roundest(edge - width / 1000, edge + width / 1000) for edge in edges[1:-1]]
    below = np.cumsum(repeats)[:-1]  # the rows below each gap between two values
    cuts: list[float] = []
    gap, binned = -1, 0
    for bins_left in range(count, 1, -1):
        if gap + 1 < len(below):
            share = binned + (len(numbers) - binned) / bins_left
            gap += 1 + int(np.abs(below[gap + 1 :] - share).argmin())
            binned = below[gap]
            cuts.append(_roundest(values[gap], values[gap + 1]))
    return cuts


def _roundest(low: float, high: float) -> float:
    """A number with few digits, above `low` and at most `high`."""
    if low < 0 < high:
        return 0.0
    rounded = (float(f"{x:.{digits}e}") for digits in range(17) for x in (high, low / 2 + high / 2))
    return next((x for x in rounded if low < x <= high), float(high))


def _require_few(name: str, count: int) -> None:
    if count > MOST_BINS:
        raise TooLarge(f"{name} would have {count:,} bins; the limit is {MOST_BINS}")


def _checked_cuts(name: str, values: Sequence[float]) -> tuple[float, ...]:
    cuts = as_floats(values, f"the cuts of {name}")
    if cuts.ndim != 1 or not (cuts[:-1] < cuts[1:]).all() or not np.isfinite(cuts).any():
        raise InvalidInput(f"the cuts of {name} must be one or more numbers in rising order")
    _require_few(name, len(cuts) + 1)
    return tuple(cuts[np.isfinite(cuts)].tolist())


def _labels(cuts: Sequence[float]) -> list[str]:
    texts = [repr(cut).removesuffix(".0") for cut in cuts]
    return [f"<{texts[0]}", *(f"{low}..{high}" for low, high in pairwise(texts)), f">={texts[-1]}"]
