"""`pgm cpt`: one table of a network, to read or to fill in."""

from __future__ import annotations

from typing import Any

import click

import pgm
from pgm.cli.inputs import read_network
from pgm.cli.options import encoding_option, json_option, memory_option
from pgm.cli.outputs import check_table_output, table_output_option
from pgm.runtime.display import text_table


@click.command(short_help="One CPT, with its counts, or as a table to fill in.")
@click.argument("source", metavar="MODEL")
@click.argument("name")
@click.option(
    "--counts", is_flag=True, help="The cases behind each number, and any standard errors."
)
@table_output_option
@memory_option
@encoding_option
@json_option
def cpt(source: str, name: str, counts: bool, output: str | None, as_json: bool) -> None:
    """The CPT of the variable NAME. For a discrete one, `pgm edit --cpt` reads the file back.

    \b
    Examples:
      pgm cpt net.json Survived --counts
      pgm cpt asia dysp --output dysp.csv
    """
    check_table_output(output, source)
    net: Any = read_network(source)
    child = net.variables[name]
    is_discrete = isinstance(child, pgm.Variable)
    table = (net.counts if is_discrete else net.estimates)(name) if counts else net.cpt(name)
    if output is None and not as_json and hasattr(table, "printed_rows"):
        click.echo(text_table(*table.printed_rows(most=None)))
        return
    from pgm.cli.tables import put_table

    frame = table.to_frame() if hasattr(table, "to_frame") else table
    if is_discrete:
        frame = frame.set_axis([f"{child.name}={state}" for state in child.states], axis=1)
    put_table(frame.reset_index(drop=frame.index.names == [None]), output, as_json)
