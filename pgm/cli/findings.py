"""What the commands that explain an answer share: a table to print or save, or a chart."""

from __future__ import annotations

from typing import Any

import click

from pgm.cli.options import not_with
from pgm.cli.outputs import PICTURES, TABLES, check_output, save_picture

findings_output_option = click.option(
    "-o", "--output", metavar="FILE", help="A .csv or .tsv table, or a .png, .svg or .pdf chart."
)


def check_findings_output(output: str | None, source: str) -> None:
    """As `check_table_output`, where the file may be a chart."""
    not_with("--json", "prints the table", "--output")
    check_output(output, TABLES + PICTURES, source)


def put_findings(found: Any, output: str | None, as_json: bool) -> None:
    """Print the result, or write its whole table or its chart to `output`."""
    if output is None and not as_json:
        is_frame = hasattr(found, "to_string")
        text = found.to_string(float_format="{:.4g}".format) if is_frame else repr(found)
        click.echo("\n".join(map(str.rstrip, text.splitlines())))
    elif output is not None and output.lower().endswith(PICTURES):
        save_picture(found, output)
    else:
        from pgm.cli.tables import put_table

        put_table(found.to_frame().reset_index(allow_duplicates=True), output, as_json)
