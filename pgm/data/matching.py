"""Which column of a table holds which variable.

A misspelt header never drops evidence silently: a variable may lack a column, or a column a
variable, but not both at once.
"""

from collections.abc import Collection, Sequence

from pgm.core.names import Names, as_names, nearest, plain_text, spelled
from pgm.data.frames import UserTable
from pgm.runtime.errors import Advice, InvalidInput, UnknownName


def evidence_columns(
    table: UserTable,
    names: Sequence[str],
    ignore: Names | None,
    unread: Collection[str] = (),
    weights: object = None,
) -> dict[str, int]:
    """The position of each variable's column, for those that `read_evidence` reads."""
    columns = match_columns(table, names)
    ignored = set(as_names(ignore, "ignore"))
    absent = [name for name in names if name not in columns]
    passed_over = columns_passed_over(table, ignored.difference(absent), weights)
    absent = [name for name in absent if name not in unread and name not in ignored]
    indexed = {plain_text(level) for level in table.frame.index.names if level is not None}
    for name in absent:
        if plain_text(name) in indexed:
            raise InvalidInput(
                f"{name} is in the table's index, which is not read",
                Advice("make it a column", "reset_index"),
                Advice("leave it unobserved", ignore=name),
            )
    strays = set(range(len(table.names))) - set(columns.values()) - passed_over
    if absent and strays:
        raise _stray_column([table.names[position] for position in sorted(strays)], absent)
    return {n: c for n, c in columns.items() if n not in unread and c not in passed_over}


def match_columns(table: UserTable, names: Collection[str]) -> dict[str, int]:
    """The position of the column of each variable that has one."""
    exact = set(names).intersection(table.names)
    owners: dict[int, str] = {}
    for name in names:
        position = table.find(name)
        if position is None or (name not in exact and table.names[position] in exact):
            continue
        if owners.setdefault(position, name) != name:
            raise InvalidInput(
                f"the column {table.names[position]!r} could be {owners[position]} or {name}"
            )
    return {name: position for position, name in owners.items()}


def columns_passed_over(table: UserTable, ignore: Names | None, weights: object) -> set[int]:
    """The positions of the ignored columns, and of the weights if they are a column."""
    names = as_names(ignore, "ignore")
    weights = spelled(weights)
    return set(map(table.position, [*names, weights] if isinstance(weights, str) else names))


def _stray_column(strays: list[str], absent: list[str]) -> UnknownName:
    guesses = ((stray, nearest(stray, absent)) for stray in strays[:100])
    stray, guess = next((pair for pair in guesses if pair[1]), (strays[0], None))
    hint = f"did you mean {guess!r}?" if guess else f"and {absent[0]} has no column."
    return UnknownName(
        f"the column {stray!r} matches no variable; {hint}",
        Advice("rename it"),
        Advice("pass over it", ignore=strays if len(strays) <= 12 else ...),
    )
