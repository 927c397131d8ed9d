"""A short cut for a table of one plain row, as a service asks: it is just a query.

Coding whole columns and planning for them takes ten times as long. Anything out of the ordinary is
left to that general way, which has the rules for loose matches, and the messages.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import pandas as pd

from pgm.core.evidence import is_unobserved
from pgm.data.cases import Rows, state_type
from pgm.runtime.errors import Error

if TYPE_CHECKING:
    from pgm.model.discrete import DiscreteModel

_FIRST_ROW = pd.RangeIndex(1)


def one_row_posterior(model: DiscreteModel, rows: Rows, target: object) -> pd.DataFrame | None:
    """`predict_proba`, or None unless this is one row of the model's own names and labels."""
    numbers, cells = model._domain.numbers, _cells(rows)
    if cells is None or type(target) is not str or target not in numbers:
        return None
    given = {name: cell for name, cell in cells.items() if name in numbers and name != target}
    if len(given) < len(numbers) - 1 and not cells.keys() <= numbers.keys():
        return None  # A column may be a variable's name, misspelt.
    if not all(
        type(cell) in (str, int, float, bool) or is_unobserved(cell) for cell in given.values()
    ):
        return None
    try:
        posterior = model.query(target, given)
    except Error:
        return None
    variable = posterior.variables[0]
    index = getattr(rows, "index", None)
    index = index if isinstance(index, pd.Index) else _FIRST_ROW.copy()
    states = state_type(variable).categories.rename(variable.name)
    return pd.DataFrame(posterior.values[None], index, states, copy=True)


def _cells(rows: Rows) -> dict[Any, Any] | None:
    if isinstance(rows, pd.DataFrame):
        if len(rows) != 1 or not rows.columns.is_unique or any(rows.index.names):
            return None
        cells = rows.iloc[0].tolist()  # Quick, but it can change the types of numbers.
        if not all(type(cell) is str or is_unobserved(cell) for cell in cells):
            cells = rows.to_numpy(object)[0].tolist()
        return dict(zip(rows.columns.tolist(), cells, strict=True))
    if type(rows) is list and len(rows) == 1 and type(rows[0]) is dict:
        return rows[0]
    if type(rows) is dict and rows and all(type(c) is list and len(c) == 1 for c in rows.values()):
        return {name: column[0] for name, column in rows.items()}
    return None
