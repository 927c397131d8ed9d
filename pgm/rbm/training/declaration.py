"""The visible layer of a new machine, from the kinds that its user declares and from the data."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pgm.core.names import as_mapping, check_choice, known_name
from pgm.core.variable import Variable
from pgm.data.matrix import Data, Matrix, as_named, is_table, read_matrix, shaped
from pgm.rbm.units import categorical_units, unit_names
from pgm.rbm.visible import KINDS, VisibleLayer
from pgm.runtime.errors import Advice, InvalidInput

if TYPE_CHECKING:
    from pgm.data.encoding import States
    from pgm.data.frames import UserTable


class Declaration(NamedTuple):
    """The arguments of `RBM.fit` with these names."""

    visible_units: str | Mapping[str, str] | None = None
    states: States = None

    def layer_for(self, data: Data) -> tuple[VisibleLayer, Data]:
        """The layer with a unit for each column, and the data in a form that is quick to read."""
        usual, others = self._kinds()
        if usual != "categorical" and not (others or self.states):
            rows = _numbers(data)
            names = unit_names(rows.names, "v", rows.values.shape[1], "the columns")
            return VisibleLayer(names, gaussian=names if usual == "gaussian" else ()), rows
        from pgm.data.frames import as_table

        if not is_table(data):
            cells = data if hasattr(data, "shape") else np.array(data, object)
            data = as_named(cells, unit_names(None, "v", shaped(cells, None).values.shape[1], ""))
        table = as_table(data)
        kinds = dict.fromkeys(table.names, usual)
        spelt = partial(_as_in_table, table)
        states = {spelt(unit.name): unit for unit in categorical_units(self.states)}
        kinds |= dict.fromkeys(states, "categorical")
        kinds |= {spelt(name): kind for name, kind in others.items()}
        if odd := [name for name in states if kinds[name] != "categorical"]:
            raise InvalidInput(f"{odd[0]} has states, but is declared {kinds[odd[0]]}")
        labelled = [name for name, kind in kinds.items() if kind == "categorical"]
        units = tuple(_with_states(table, name, states) for name in labelled)
        gaussian = [name for name, kind in kinds.items() if kind == "gaussian"]
        return VisibleLayer(table.names, units, gaussian), table

    def describes(self, layer: VisibleLayer) -> bool:
        """Whether all that is declared is true of this layer."""
        usual, others = self._kinds()
        if isinstance(self.visible_units, str):
            others = dict.fromkeys(layer.names, usual)
        units = categorical_units(self.states)
        return all(layer.categorical.get(unit.name) == unit for unit in units) and all(
            layer.kind(known_name(name, layer.numbers)) == kind for name, kind in others.items()
        )

    def _kinds(self) -> tuple[str, Mapping[str, str]]:
        """The kind of a column that is not named, and those of the ones that are."""
        usual = "binary" if self.visible_units is None else self.visible_units
        others = dict[str, str]()
        if not isinstance(usual, str):
            usage = "visible_units is a kind of unit, or maps columns to kinds"
            usual, others = "binary", dict(as_mapping(usual, usage))
        for kind in (usual, *others.values()):
            check_choice(kind, "kind of visible unit", KINDS)
        return usual, others


def _numbers(data: Data) -> Matrix:
    try:
        return read_matrix(data)
    except InvalidInput as error:
        if "must hold numbers" not in error.reason:
            raise
        way = Advice("train on labels", visible_units="categorical")
        raise InvalidInput(error.reason, way) from None


def _with_states(table: UserTable, name: str, states: Mapping[str, Variable]) -> Variable:
    """A categorical unit, with the declared states or else those in its column."""
    from pgm.data.encoding import read_cases

    try:
        return read_cases(table, [name], states=states).variables[0]
    except InvalidInput as error:
        if not any("bins" in way.arguments for way in error.advice):
            raise
        way = Advice("give it a Gaussian unit", visible_units={name: "gaussian"})
        raise InvalidInput(error.reason, way, *error.advice[1:]) from None


def _as_in_table(table: UserTable, name: str) -> str:
    return table.names[table.position(name)]
