"""A CPT as an expert fills it in: a row for each joint state of the parents."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd

from pgm.core.cpt import CPT
from pgm.core.label_values import as_state, number_of
from pgm.core.names import in_order, listed, plain_text
from pgm.core.table_literals import describe_row
from pgm.core.variable import State, Variable
from pgm.data.frames import UserTable, is_other_format
from pgm.data.infer_states import as_read
from pgm.runtime.errors import Advice, InvalidInput

_EQUALS = re.compile("(?<![<>])=")
_NAME_PARENTS = Advice("name the parents' columns", parents=...)


def read_cpt(
    sheet: Any, child: Variable | str | None, parents: Iterable[Variable | str] | None
) -> CPT:
    """See `CPT.from_frame`."""
    sheet = UserTable(sheet).frame if is_other_format(sheet) else sheet
    if isinstance(sheet, pd.DataFrame):
        child = sheet.columns.name if child is None else child
        if all(name is not None for name in sheet.index.names):
            parents = sheet.index.names if parents is None else parents
            sheet = sheet.set_axis(list(sheet.columns), axis=1).reset_index()
    table = _filled_part(UserTable(sheet))
    child = _child_of(table.names, child)
    name = _name(child)
    if parents is None:
        parents = table.names[: _first_state(table, child, name)]
    parents = [parents] if isinstance(parents, str | Variable) else in_order(parents, "parents")
    positions = [table.position(_name(parent)) for parent in parents]
    others = [position for position in range(len(table.names)) if position not in positions]
    labels = _states([_heading(table.frame.columns[at], name) for at in others], table.from_file)
    columns = [_cells(table, position) for position in positions]
    family = [*map(_variable, [*parents, child], [*columns, labels])]
    rows: dict[tuple[State, ...], dict[State, float]] = {}
    for number, cells in enumerate(table.frame.iloc[:, others].itertuples(index=False)):
        states = tuple(column[number] for column in columns)
        place = describe_row(family, map(Variable.index, family, states)) or "the table"
        if states in rows:
            raise InvalidInput(f"{place} has two rows", *([] if positions else [_NAME_PARENTS]))
        numbers = (_probability(cell, place) for cell in cells)
        rows[states] = dict(zip(labels, numbers, strict=True))
    return CPT(family[-1], rows if positions else rows.get((), {}), family[:-1])


def _filled_part(table: UserTable) -> UserTable:
    """Without empty rows, and without a column that has no heading, such as the rows' numbers."""
    frame = table.frame
    rows = (frame.notna() & (frame.astype(object) != "")).any(axis=1).to_numpy()
    columns = [bool(name) and not name.startswith("Unnamed: ") for name in table.names]
    return UserTable(frame.loc[rows, columns], verbatim=table.from_file)


def _name(variable: Variable | str) -> str:
    return variable.name if isinstance(variable, Variable) else str(variable)


def _readings(heading: Any) -> dict[str, str]:
    """Each way to read a heading as "Grass=wet", from the name to the state. "Age>=40" has none."""
    text = str(heading)
    return {text[: at.start()].strip(): text[at.end() :].strip() for at in _EQUALS.finditer(text)}


def _heading(heading: Any, name: str) -> Any:
    """The state that a column is headed by, without any "Grass=" before it."""
    states = {plain_text(owner): state for owner, state in _readings(heading).items()}
    return states.get(plain_text(name), heading)


def _owner(headings: Sequence[str]) -> str:
    """The name that all these headings begin with, as in "Grass=wet", or else ""."""
    owners = {next(iter(_readings(heading)), "") for heading in headings}
    return owners.pop() if len(owners) == 1 else ""


def _child_of(headings: Sequence[str], child: Variable | str | None) -> Variable | str:
    """The child that was named, unless the headings name another, or else theirs."""
    if child is None:
        if not (owner := _owner(headings[-1:])):
            raise InvalidInput(
                f"the headings ({listed(headings)}) do not say whose states they are",
                Advice("name the variable", child=...),
            )
        return owner
    if (owner := _owner(headings[-2:])) and _heading(headings[-1], _name(child)) is headings[-1]:
        raise InvalidInput(f"the headings are states of {owner}, and not of {_name(child)}")
    return child


def _first_state(table: UserTable, child: Variable | str, name: str) -> int:
    """The position of the first column of probabilities."""
    for position, heading in enumerate(table.frame.columns):
        if _heading(heading, name) is not heading:
            return position
    if isinstance(child, Variable):
        return max(len(table.names) - len(child), 0)
    for position in reversed(range(len(table.names))):
        cells = _cells(table, position)
        if words := [cell for cell in cells if _number(cell) is None]:
            if len(words) < len(cells) or position == len(table.names) - 1:
                raise InvalidInput(
                    f"the column {table.names[position]} has {words[0]!r}, which is no probability",
                    Advice("write them like 0, 0.25 or 25%, with a decimal point"),
                    _NAME_PARENTS,
                )
            return position + 1
    return 0


def _cells(table: UserTable, position: int) -> list[Any]:
    """A parent's states, row by row. A merged cell is empty below its first row."""
    cells = table.frame.iloc[:, position].astype(object)
    cells = cells.where(cells.notna() & (cells != ""))
    labels, last = [], None
    for cell in cells:
        labels.append(last := last if pd.isna(cell) else cell)
    if None in labels:
        raise InvalidInput(f"the column {table.names[position]} has an empty first cell")
    return _states(labels, table.from_file)


def _states(labels: list[Any], from_file: bool) -> list[Any]:
    labels = [as_state(label) for label in labels]
    return as_read(labels) if from_file and all(isinstance(x, str) for x in labels) else labels


def _variable(declared: Variable | str, labels: list[Any]) -> Variable:
    if isinstance(declared, Variable):
        return declared
    return Variable(declared, list(dict.fromkeys(labels)))


def _number(cell: object) -> float | None:
    text = cell.strip() if isinstance(cell, str) else ""
    if text.endswith("%") and (percent := number_of(text[:-1])) is not None:
        return percent / 100
    return None if pd.isna(cell) else number_of(cell)


def _probability(cell: object, place: str) -> float:
    if (number := _number(cell)) is None:
        found = "an empty cell" if pd.isna(cell) or cell == "" else repr(cell)
        raise InvalidInput(f"{place} has {found}, where a probability like 0.25 or 25% is needed")
    return number
