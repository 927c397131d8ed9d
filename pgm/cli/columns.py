"""The options that say what a table's columns hold: states, bins and weights."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

import pgm
from pgm.cli.inputs import split_names

if TYPE_CHECKING:
    from pgm.data.discretize import Bins
    from pgm.data.frames import UserTable

states_option = click.option(
    "--states",
    multiple=True,
    metavar="NAME[=A,B,...]",
    help="A column's states, in order; or with no list, all its values. Repeatable.",
)
bins_option = click.option(
    "--bins",
    multiple=True,
    metavar="NAME[=N|=A,B,...]",
    help="Cut a column of measurements into 4 or N bins, or at these values. Repeatable.",
)
latent_option = click.option(
    "--latent",
    multiple=True,
    metavar="NAME=N",
    help="A node of --graph with no column: its states, or continuous.",
)
continuous_option = click.option(
    "--continuous",
    multiple=True,
    metavar="COLUMNS",
    help="Columns of measurements that have few different values, between commas.",
)
weights_option = click.option(
    "--weights", metavar="COLUMN", help="How many cases each row stands for."
)


def read_columns(
    rows: UserTable,
    states: tuple[str, ...],
    bins: tuple[str, ...],
    continuous: tuple[str, ...] = (),
) -> dict[str, Any]:
    """What the options declare, as arguments of the library's functions."""
    declared: dict[str, Any] = {"states": read_states(states, rows), "bins": read_bins(bins, rows)}
    if names := split_names(continuous, rows.names):
        declared["continuous"] = [rows.names[rows.position(name)] for name in names]
    return declared


def read_states(arguments: tuple[str, ...], rows: UserTable) -> dict[str, list[str]] | None:
    """The states that `--states` declares."""
    from pgm.data.infer_states import is_missing, numbers_first

    states = {}
    for text in arguments:
        name, _, labels = (text, "", "") if text in rows.names else text.partition("=")
        column = rows.column(rows.position(name))
        found = sorted((s for s in column.labels if not is_missing(s)), key=numbers_first)
        states[column.name] = split_names([labels]) or found
    return states or None


def read_bins(arguments: tuple[str, ...], rows: UserTable) -> Bins | None:
    """One whole number is how many bins to make. For a single cut, it ends in a comma."""
    wanted: dict[str, Any] = {}
    for text in arguments:
        name, _, cuts = (text, "", "") if text in rows.names else text.partition("=")
        try:
            if cuts.strip().isdecimal() or not cuts.strip():
                wanted[name] = int(cuts.strip() or 4)
            else:
                wanted[name] = [float(cut) for cut in cuts.strip(" ,").split(",")]
        except ValueError:
            raise click.UsageError(f"write --bins like Age=4 or Age=18,65, not {text!r}") from None
    return pgm.discretize(rows, list(wanted), wanted) if wanted else None


def read_latent(arguments: tuple[str, ...]) -> dict[str, int | str] | None:
    """The variables that `--latent` declares."""
    sizes: dict[str, int | str] = {}
    for text in arguments:
        name, _, size = map(str.strip, text.rpartition("="))
        if not name or not (size.isdecimal() or size == "continuous"):
            raise click.UsageError(
                f"--latent takes a number of states, as in Type=3, or F=continuous, not {text!r}. "
                "To name the states, give the variable a column that labels some rows"
            )
        sizes[name] = int(size) if size.isdecimal() else size
    return sizes or None
