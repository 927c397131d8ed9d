"""`pgm diff`: how two graphs differ."""

from __future__ import annotations

import click

from pgm.cli.inputs import read_graph
from pgm.cli.options import encoding_option, json_option, memory_option
from pgm.cli.outputs import PICTURES, check_output, picture_option, save_picture
from pgm.cli.printing import print_json, print_table
from pgm.graphs.comparison import Comparison


@click.command(short_help="How a graph differs from another.")
@click.argument("source", metavar="GRAPH")
@click.argument("other", metavar="OTHER")
@picture_option
@memory_option
@encoding_option
@json_option
def diff(source: str, other: str, picture: str | None, as_json: bool) -> None:
    """The structural Hamming distance between two graphs' CPDAGs, and the edges that make it up.

    Each is a model, a graph file, or edges as text. An edge is missing if only OTHER has it, and
    extra if only GRAPH has it. The exit status is 0 whether or not they differ.

    \b
    Examples:
      pgm diff learned.json expert.dagitty --picture differences.svg
      pgm diff "A -> B -> C" "A -> B <- C" --json
    """
    check_output(picture, PICTURES, source, other)
    comparison = Comparison(read_graph(source), read_graph(other))
    if picture is not None:
        save_picture(comparison, picture)
    if as_json:
        parts = ["distance", "missing", "extra", "reversed"]
        print_json({part: getattr(comparison, part) for part in parts})
        return
    click.echo(comparison.summary)
    if comparison.distance:
        print_table(comparison.printed_rows()[0])
