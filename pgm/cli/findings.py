"""What the commands that explain an answer share: a table to print or save, or a chart."""

from __future__ import annotations

from typing import Any

import click

from pgm.cli.outputs import check_output
from pgm.formats.shared.atomic import atomic_path

_TABLES, _PICTURES = [".csv", ".tsv"], [".png", ".svg", ".pdf"]
_DPI = 150

findings_output_option = click.option(
    "-o", "--output", metavar="FILE", help="A .csv or .tsv table, or a .png, .svg or .pdf chart."
)


def put_findings(found: Any, source: str, output: str | None, as_json: bool) -> None:
    """Print the result, or write its whole table or its chart to `output`."""
    from pgm.cli.tables import put_table

    if output is None and not as_json:
        is_frame = hasattr(found, "to_string")
        text = found.to_string(float_format="{:.4g}".format) if is_frame else repr(found)
        click.echo("\n".join(map(str.rstrip, text.splitlines())))
        return
    if output is not None:
        check_output(output, _TABLES + _PICTURES, source)
    if output is None or output.lower().endswith(tuple(_TABLES)):
        put_table(found.to_frame().reset_index(allow_duplicates=True), output, as_json)
        return
    from pgm.plot.figures import rendered
    from pgm.plot.request import Request

    content = rendered(found, None, Request(), output.lower().rpartition(".")[2], _DPI)
    with atomic_path(output) as path, open(path, "wb") as file:
        file.write(content)
