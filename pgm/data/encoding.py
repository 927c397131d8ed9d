"""The one way in for tables of cases: match columns to variables, and labels to states.

For prediction, a variable with no column is unobserved. For learning, every variable needs its
column, unless it is declared latent.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pgm.core.continuous import Continuous, Placeholder
from pgm.core.evidence import UNOBSERVED
from pgm.core.names import (
    Names,
    as_mapping,
    as_names,
    known_name,
    plain_text,
    spelled,
    unknown_name,
)
from pgm.core.variable import Variable
from pgm.data.cases import LARGEST_INT8, Cases, Codes, Rows, code_type, row_name
from pgm.data.frames import Column, UserTable, as_table
from pgm.data.infer_states import (
    Measurements,
    are_plainly_measurements,
    infer_variable,
    state_of,
    with_decimal_points,
)
from pgm.data.matching import columns_passed_over, evidence_columns, match_columns
from pgm.data.measurements import are_identifiers, bins_of, read_measurements, read_numbers
from pgm.data.misreading import refuse_notes, refuse_total, refuse_unsplit
from pgm.runtime.arrays import Floats
from pgm.runtime.checks import as_weights
from pgm.runtime.errors import Advice, InvalidInput, UnknownName
from pgm.runtime.memory import FEWER_ROWS, require_memory

if TYPE_CHECKING:
    from pgm.data.discretize import Binning

States = Mapping[str, Any] | None
"""For some variables, a list of labels, a count, a `Variable`, or else "continuous"."""

Weights = str | ArrayLike | None
"""How many cases each row stands for: the name of a column, or a number for each row."""

_TAKES_NO_LATENT: States = MappingProxyType({})
_CONTINUOUS = "continuous"
_UNSEEN_AS_MISSING = Advice("take such labels for missing values", unseen="missing")


def read_evidence(
    rows: Rows,
    variables: Sequence[Variable],
    *,
    ignore: Names | None = None,
    unread: Collection[str] = (),
    weights: Weights = None,
) -> Cases:
    """Code rows against a model's variables. A variable with no column is missing in every row.

    Args:
        rows: The table.
        variables: The model's variables.
        ignore: Columns to pass over.
        unread: Variables that stay missing whether or not they have a column, such as a target.
        weights: See `Weights`.
    """
    table = as_table(rows)
    names = [variable.name for variable in variables]
    return _coded(
        table, variables, evidence_columns(table, names, ignore, unread, weights), weights
    )


def read_cases(
    rows: Rows,
    names: Iterable[str] | None = None,
    *,
    states: States = None,
    bins: Binning | None = None,
    latent: States = _TAKES_NO_LATENT,
    continuous: Names | None = None,
    ignore: Names | None = None,
    weights: Weights = None,
) -> Cases:
    """Code rows to learn from. States that are not declared are inferred from the columns.

    Args:
        rows: The table.
        names: The variables, in order. By default, every column but the weights and `ignore`.
        states: Declared states of some of them.
        bins: The bins of those whose columns hold measurements.
        latent: The states of those that have no column. A caller that passes this, even as None,
            takes `latent=` from its user, and errors then recommend it.
        continuous: Variables that are continuous whatever their columns look like. Any other column
            of measurements is so too. With None, such a column is refused.
        ignore: Columns to pass over.
        weights: See `Weights`.
    """
    table = as_table(rows)
    if not len(table.frame):
        raise InvalidInput("there is nothing to learn from: the table has no rows")
    passed_over = columns_passed_over(table, ignore, weights)
    ignorable = names is None
    if names is None:
        if not states:
            refuse_unsplit(table)
        names = (name for i, name in enumerate(table.names) if i not in passed_over)
    if not (names := dict.fromkeys(map(spelled, names))):
        raise InvalidInput("there is nothing to learn: name a variable, or leave a column in")
    hidden = _declared(latent, names, "latent")
    declared = _declared(states, names, "states") | hidden
    if bins is not None:
        declared |= _binned(table, bins, names, declared)
    declared |= _continuous(continuous, names, declared)
    columns = match_columns(table, names)
    for name in names:
        if name in hidden and name in columns:
            raise InvalidInput(f"{name} is declared latent, but the table has a column for it")
        if name not in hidden and name not in columns:
            advice = Advice(f"if {name} is never observed, declare its states", latent={name: 2})
            ways = [] if latent is _TAKES_NO_LATENT else [advice]
            raise UnknownName(unknown_name(name, table.names, "column").reason, *ways)
    if table.from_file and (inferred := [columns[name] for name in names if name not in declared]):
        refuse_total(table)
        if 0 in inferred:
            refuse_notes(table)
    wanted = [
        declared.get(name) or _Inferred(name, continuous is not None, ignorable) for name in names
    ]
    return _coded(table, wanted, columns, weights)


def _declared(states: States, names: Collection[str], what: str) -> dict[str, Variable]:
    if states is None:
        return {}
    variables, usage = {}, f"{what} maps names to their states, as in {{'Rain': ['yes', 'no']}}"
    for name, labels in as_mapping(states, usage).items():
        if name in names:
            variables[name] = _named(name, labels)
        elif not isinstance(labels, Variable | Continuous):  # A larger model's variables will do.
            raise unknown_name(name, names)
    return variables


def _continuous(
    continuous: Names | None, names: Collection[str], declared: Mapping[str, Variable]
) -> dict[str, Variable]:
    if continuous is None:
        for name, variable in declared.items():
            if isinstance(variable, Placeholder):
                raise InvalidInput(f"{name} is continuous, and this needs discrete variables")
    found = {known_name(name, names) for name in as_names(continuous, "continuous")}
    for name in found & declared.keys():
        if not isinstance(declared[name], Placeholder):
            raise InvalidInput(
                f"{name} is called continuous, but has states or bins", Advice("keep only one")
            )
    return {name: Placeholder(Continuous(name)) for name in found - declared.keys()}


def _named(name: str, labels: Any) -> Variable:
    if isinstance(labels, Continuous):
        return Placeholder(Continuous(name, title=labels.title))
    if isinstance(labels, str) and plain_text(labels) == _CONTINUOUS:
        return Placeholder(Continuous(name))
    if isinstance(labels, Variable):
        return Variable(name, labels.states, title=labels.title, cuts=labels.cuts)
    return Variable(name, labels)


def _binned(
    table: UserTable, bins: Binning, names: Collection[str], declared: Mapping[str, Variable]
) -> dict[str, Variable]:
    """The variables among the names that have bins. Bins for other columns are not used."""
    from pgm.data.discretize import as_bins

    by_column = {table.find(name): own for name, own in as_bins(table, bins).variables.items()}
    columns = match_columns(table, names)
    found = {name: _named(name, by_column[at]) for name, at in columns.items() if at in by_column}
    if both := [name for name, own in found.items() if declared.get(name, own) != own]:
        raise InvalidInput(f"{both[0]} has both bins and other states", Advice("keep only one"))
    return found


class _Inferred(NamedTuple):
    """A variable whose column is yet to say what kind it is."""

    name: str
    may_be_continuous: bool
    is_ignorable: bool
    """Whether the user can leave the column out with `ignore=`."""


def _coded(
    table: UserTable,
    wanted: Sequence[Variable | _Inferred],
    columns: dict[str, int],
    weights: Weights,
) -> Cases:
    """Code each wanted variable's column."""
    shape = len(wanted), len(table.frame)
    # A column is held three times over while it is coded, and weights take eight bytes.
    beside = table.size + shape[1] * (3 if weights is None else 19)
    require_memory(beside + shape[0] * shape[1], "the coded table", FEWER_ROWS)
    codes: Codes = np.full(shape, UNOBSERVED, np.int8)
    variables, values = [], {}
    for number, variable in enumerate(wanted):
        position, column = columns.get(variable.name), None
        if isinstance(variable, _Inferred):
            variable, column = _infer(table, variable, columns[variable.name])
        variables.append(variable)
        if len(variable) > LARGEST_INT8 and codes.dtype == np.int8:
            require_memory(beside + 5 * codes.size, "the coded table", FEWER_ROWS)
            codes = codes.astype(np.int32)
        if position is not None and isinstance(variable, Placeholder):
            beside += 8 * shape[1]
            require_memory(beside + codes.nbytes, "the coded table", FEWER_ROWS)
            values[variable.name], codes[number] = read_measurements(table, position)
        elif position is not None:
            codes[number] = column_codes(table, column or table.column(position), variable)
    return Cases(tuple(variables), codes, _row_weights(table, weights), table.frame.index, values)


def _infer(table: UserTable, wanted: _Inferred, position: int) -> tuple[Variable, Column | None]:
    """The variable, and its column as labels if that had to be looked at."""
    name, may_be_continuous, is_ignorable = wanted
    if may_be_continuous and are_plainly_measurements(table.arrays[position], table.from_file):
        return Placeholder(Continuous(name)), None
    column = table.column(position)
    try:
        return infer_variable(name, column), column
    except InvalidInput as error:
        ways = [Advice("leave the column out", ignore=name)] if is_ignorable else []
        if not (may_be_continuous and isinstance(error, Measurements)):
            raise InvalidInput(error.reason, *error.advice, *ways) from None
    if is_ignorable and are_identifiers(read_numbers(table, position)):
        raise InvalidInput(
            f"the column {name} has another whole number in each row, so it seems to hold "
            "identifiers",
            *ways,
            Advice("take it for a measurement", continuous=name),
        )
    return Placeholder(Continuous(name)), None


def column_codes(table: UserTable, column: Column, variable: Variable) -> Codes:
    """The position of each cell's state, or `UNOBSERVED`."""
    states = np.full(len(column.values) + 1, UNOBSERVED, code_type([len(variable)]))
    if variable.cuts and column.values.dtype in (np.int64, np.float64):
        states[:-1] = bins_of(column.values, variable.cuts)
        return states[column.picks]
    # Every number has a bin, so anything else in such a column is a mistake, and no new label.
    passes_unseen = table.unseen == "missing" and not variable.cuts
    labels = with_decimal_points(column.labels) if variable.cuts else column.labels
    for pick, label in enumerate(labels):
        if (state := state_of(label, variable)) is not None:
            states[pick] = state
        elif not passes_unseen and (holds := column.picks == pick).any():
            row = row_name(table.frame.index, int(holds.argmax()))
            ways = [_UNSEEN_AS_MISSING] if table.unseen and not variable.cuts else []
            raise UnknownName(f"in {row}, {variable.unknown(label)}", *ways)
    if states[:-1].tolist() == list(range(len(column.labels))):
        return column.picks
    return states[column.picks]


def _row_weights(table: UserTable, weights: Weights) -> Floats | None:
    if weights is None:
        return None
    index = table.frame.index
    if isinstance(name := spelled(weights), str):
        weights = read_numbers(table, table.position(name))
    elif hasattr(series := weights, "reindex") and not index.equals(getattr(series, "index", 0)):
        raise InvalidInput(
            "weights is a Series whose index differs from the table's", Advice("align them")
        )
    numbers = as_weights(weights, "the weights of the rows")
    if numbers.shape != (len(index),):
        raise InvalidInput(f"weights needs one number for each of the {len(index):,} rows")
    return numbers
