"""`pgm draw`: a picture in a file."""

from __future__ import annotations

import re
from typing import Any

import click

import pgm
from pgm.cli.evidence import do_option, evidence_options, intervened, read_findings
from pgm.cli.inputs import read_source, split_names
from pgm.cli.options import encoding_option, memory_option
from pgm.cli.outputs import DPI, PICTURES, check_output, save_picture

_KINDS = [
    "graph",
    "marginals",
    "cpts",
    "factor_graph",
    "triangulation",
    "junction_tree",
    "weights",
    "history",
    "policies",
    "risk_profile",
    "trellis",
]


def _as_shape(_: click.Context, __: click.Parameter, text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    sides = re.fullmatch(r"\s*(\d+)\s*[x×,]\s*(\d+)\s*", text)
    if sides is None:
        raise click.BadParameter(f"{text!r} is not rows and columns, such as 28x28")
    return int(sides[1]), int(sides[2])


def _by_node(
    _: click.Context, __: click.Parameter, texts: tuple[str, ...]
) -> dict[str, str] | None:
    """Names may hold an equals sign, and colours do not."""
    colors = {}
    for text in texts:
        name, _sign, color = text.rpartition("=")
        if not name:
            raise click.BadParameter(f"{text!r} does not end in a colour, such as =red")
        colors[name.strip()] = color.strip()
    return colors or None


def _by_edge(
    context: click.Context, option: click.Parameter, texts: tuple[str, ...]
) -> dict[tuple[str, str], str] | None:
    colors = {}
    for edge, color in (_by_node(context, option, texts) or {}).items():
        parent, arrow, child = edge.partition("->")
        if not arrow:
            raise click.BadParameter(f"{edge!r} is not an edge, such as A->B")
        colors[parent.strip(), child.strip()] = color
    return colors or None


def _widths_in(
    _: click.Context, __: click.Parameter, path: str | None
) -> dict[tuple[str, str], float] | None:
    if path is None:
        return None
    import csv

    with open(path, newline="", encoding="utf-8-sig") as file:
        try:
            return {
                (row["parent"], row["child"]): float(row.get("width") or row["strength"])
                for row in csv.DictReader(file, restval="")
            }
        except (KeyError, ValueError, csv.Error):
            raise click.BadParameter(
                f"{path} must be a CSV file with names under parent and child, and numbers under "
                "width or strength"
            ) from None


@click.command(short_help="Draw a model or a graph.")
@click.argument("source", metavar="MODEL")
@click.option("-o", "--output", required=True, metavar="FILE", help="A .png, .svg or .pdf file.")
@click.option("--kind", type=click.Choice(_KINDS), help="The default follows the model's size.")
@evidence_options
@do_option
@click.option("--only", multiple=True, metavar="NAMES", help="Show only these variables.")
@click.option(
    "--layout",
    type=click.Choice(["auto", "down", "across", "compact", "springs", "positions"]),
    default="auto",
    help="Layers, packed to fit a screen, springs, or the positions in the file.",
)
@click.option("--shape", callback=_as_shape, metavar="RxC", help="That of an RBM's filters.")
@click.option("--title", help="A heading in place of the model's title.")
@click.option("--titles/--no-titles", default=True, help="Show titles, or names alone.")
@click.option("--exposure", multiple=True, metavar="NAMES", help="Mark these as the exposure.")
@click.option("--outcome", multiple=True, metavar="NAMES", help="Mark these as the outcome.")
@click.option(
    "--node-color",
    "node_colors",
    multiple=True,
    callback=_by_node,
    metavar="NAME=COLOR",
    help="A fill such as gold or #ffd700. Repeatable.",
)
@click.option(
    "--edge-color",
    "edge_colors",
    multiple=True,
    callback=_by_edge,
    metavar="A->B=COLOR",
    help="An edge's colour. Repeatable.",
)
@click.option(
    "--edge-widths",
    callback=_widths_in,
    metavar="FILE",
    help="A CSV file with the columns parent, child, and width or strength.",
)
@click.option(
    "--dpi",
    type=click.IntRange(30, 1200),
    default=DPI,
    show_default=True,
    metavar="N",
    help="Dots per inch of a PNG.",
)
@memory_option
@encoding_option
def draw(
    source: str,
    output: str,
    do: tuple[str, ...],
    given: tuple[str, ...],
    likelihood: tuple[str, ...],
    evidence: str | None,
    **options: Any,
) -> None:
    """Draw a model, with posterior bars and the evidence marked, or a graph.

    \b
    Examples:
      pgm draw asia --given smoke=yes --given dysp=yes --output asia.png
      pgm draw asia --do lung=yes --kind cpts --output forced.png
      pgm draw alarm.bif --kind junction_tree --output tree.pdf
      pgm draw "A -> C <- B" --given C --output collider.svg
    """
    check_output(output, PICTURES)
    thing = intervened(read_source(source), do)
    names = getattr(thing, "nodes", ())
    if not isinstance(thing, pgm.DiscreteModel | pgm.BayesNet | pgm.InfluenceDiagram):
        if likelihood or evidence:
            raise click.UsageError(
                "only a model takes states: mark a graph's nodes with --given NAMES"
            )
        options["given"] = split_names(given, names)
    elif given or likelihood or evidence:
        options |= read_findings(thing, given, likelihood, evidence)._asdict()
    for option in ("only", "exposure", "outcome"):
        options[option] = split_names(options[option], names) if options[option] else None
    save_picture(thing, output, **options)
