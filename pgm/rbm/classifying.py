"""An RBM as a classifier: one discrete unit's distribution in each row, from free energies."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from pgm.core.names import Names
from pgm.core.variable import Variable
from pgm.data.cases import state_type
from pgm.data.decoding import as_prediction
from pgm.data.frames import UserTable, as_table
from pgm.data.matrix import Data, Matrix, is_table, read_matrix
from pgm.rbm.engine.incomplete import shared_states, state_probabilities
from pgm.rbm.rows import by_blocks
from pgm.runtime.arrays import Array, Floats
from pgm.runtime.errors import Advice, InvalidInput

if TYPE_CHECKING:
    from pgm.rbm.rbm import RBM


def visible_target(rbm: RBM, target: str) -> Variable:
    """The unit with this name, which must be visible and discrete."""
    unit = rbm.variables[target]
    if unit.name in rbm.hidden_names:
        raise InvalidInput(f"{unit.name} is hidden", Advice("get its mean", "encode", visible=...))
    if not isinstance(unit, Variable):
        mean = Advice("leave it missing and get its mean", "estimate_missing", rows=...)
        raise InvalidInput(f"{unit.name} is Gaussian, so it has no states to predict", mean)
    return unit


def probabilities(rbm: RBM, data: Data, unit: Variable, ignore: Names) -> tuple[Floats, Matrix]:
    """Each row's distribution of the unit, whose own cell is not read, and the rows."""
    layer, layers = rbm._visible, rbm._layers
    own = layer.columns(unit.name)
    is_array = not (is_table(data) or hasattr(data, "to_frame"))
    if layers.kinds.are_binary and is_array and not ignore:
        rows = read_matrix(data, layer.names)  # It may be far too large to copy as a whole.
        rows.check(binary=True, missing=True, unread=own)
    else:
        table, columns = layer.find_columns(data, ignore, unit.name)
        rows = layer.read_table(table, columns, missing=True, whole=False)

    def weigh(values: Array) -> Floats:
        states = rbm._to_layers(values).copy()
        states[:, own] = np.nan
        return state_probabilities(layers, states, own)

    return by_blocks(rbm, Matrix(rows.values), weigh, width=shared_states(layers)), rows


def as_frame(found: Floats, rows: Matrix, unit: Variable) -> pd.DataFrame:
    """The probabilities with a column for each state."""
    return pd.DataFrame(found, rows.index, state_type(unit).categories.rename(unit.name))


def as_labels(found: Floats, rows: Matrix, unit: Variable, data: Data) -> pd.Series:
    """The most probable states, in the type of the unit's own column if `data` has one."""
    table = as_table(data) if is_table(data) else UserTable({})
    cells = as_prediction(table, unit, found.argmax(axis=1))
    return pd.Series(cells, rows.index, cells.dtype, name=unit.name)
