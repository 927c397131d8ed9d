"""What both kinds of machine are built from: named units and checked parameters."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from pgm.core.factor import Factor
from pgm.core.names import (
    ByName,
    as_mapping,
    as_ordered_names,
    check_choice,
    check_name,
    known_name,
    refuse_repeats,
)
from pgm.core.variable import Variable
from pgm.rbm.engine.layers import LARGEST_PARAMETER
from pgm.rbm.visible import VisibleLayer
from pgm.runtime.arrays import Floats, frozen
from pgm.runtime.checks import as_floats
from pgm.runtime.errors import Advice, InvalidInput

if TYPE_CHECKING:
    from pgm.data.encoding import States


def checked_parameters(numbers: ArrayLike, what: str, shape: tuple[int, ...] | None) -> Floats:
    """A read-only copy. With no `shape`, any matrix that is not empty will do."""
    array = as_floats(numbers, what)
    if shape is None and (array.ndim != 2 or not array.size):
        raise InvalidInput(f"{what} must be a matrix that is not empty, not shaped {array.shape}")
    if shape not in (None, array.shape):
        raise InvalidInput(f"{what} must have shape {shape} to fit the weights, not {array.shape}")
    if not max(array.max(), -array.min()) <= LARGEST_PARAMETER:
        odd = array[~(np.abs(array) <= LARGEST_PARAMETER)][0]
        raise InvalidInput(
            f"{what} must be finite and within ±{LARGEST_PARAMETER:g}, but one is {odd}"
        )
    return frozen(array)


def unit_names(names: Iterable[str] | None, prefix: str, count: int, what: str) -> tuple[str, ...]:
    """The user's names for `count` units, or numbered ones."""
    if names is None:
        return tuple(f"{prefix}{unit}" for unit in range(count))
    checked = tuple(map(check_name, as_ordered_names(names, what)))
    if len(checked) != count:
        raise InvalidInput(f"{what} must have one name for each of {count:,} units")
    return checked


def hidden_names_beside(visible: Sequence[str], count: int) -> tuple[str, ...]:
    """h0, h1, ..., with more letters if the visible units have such names."""
    prefix = "h"
    while not set(visible).isdisjoint(names := unit_names(None, prefix, count, "")):
        prefix += "h"
    return names


def declared_layer(
    rows: int, names: Iterable[str] | None, scale: Any, states: States, missing: str
) -> tuple[VisibleLayer, Floats | ByName[float] | None]:
    """The visible layer that a constructor's arguments describe, and its checked σ.

    `rows` is the number of rows of the weights.
    """
    check_choice(missing, "way with missing values", ["unobserved", "unstored"])
    units = categorical_units(states)
    spare = rows - sum(map(len, units))
    if spare < 0:
        raise InvalidInput(f"the weights need a row for each of {rows - spare:,} states")
    if names is None and not spare:
        names = [unit.name for unit in units]
    names = unit_names(names, "v", spare + len(units), "visible_names")
    refuse_repeats(names, "the names of the units")
    known = dict.fromkeys(names)
    units = [Variable(known_name(unit.name, known), unit.states) for unit in units]
    scales = {} if scale is None else _scales_by_name(scale, known)
    if both := [unit.name for unit in units if unit.name in scales]:
        raise InvalidInput(f"{both[0]} has both states and a scale")
    if missing == "unstored" and (spare or len({unit.states for unit in units}) > 1):
        raise InvalidInput(
            'with missing="unstored", all units are categorical, with the same states'
        )
    layer = VisibleLayer(tuple(known), units, scales)
    if len(scales) == len(known):
        return layer, frozen(np.array(list(scales.values())))
    return layer, ByName(scales) if scales else None


def categorical_units(states: States) -> list[Variable]:
    """The units whose labels a user has given."""
    declared = {} if states is None else as_mapping(states, "states maps names to their labels")
    return [Variable(name, getattr(own, "states", own)) for name, own in declared.items()]


def _scales_by_name(scale: Any, names: Mapping[str, object]) -> dict[str, float]:
    """Each Gaussian unit's σ, in the order of the layer."""
    if isinstance(scale, Mapping):
        given = {known_name(name, names): number for name, number in scale.items()}
        if not given:
            raise InvalidInput("visible_scale names no unit", Advice("leave it out"))
        names = {name: given[name] for name in names if name in given}
        scale = list(names.values())
    numbers = checked_parameters(scale, "visible_scale", (len(names),))
    if numbers.min() <= 0:
        raise InvalidInput(f"visible_scale must be positive, not {numbers.min()}")
    return dict(zip(names, numbers.tolist(), strict=True))


def bias_factors(variables: Sequence[Variable], biases: Floats) -> list[Factor]:
    """A factor exp(bias × state) for each unit."""
    logs = biases[:, None] * np.array([variable.states for variable in variables]).reshape(-1, 2)
    return [
        Factor.unchecked((v,), row, in_logs=True) for v, row in zip(variables, logs, strict=True)
    ]
