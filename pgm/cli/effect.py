"""`pgm effect`: the effect of a cause, estimated or bounded from a table."""

from __future__ import annotations

import re
from dataclasses import fields
from typing import Any

import click

import pgm
from pgm.cli.columns import (
    bins_option,
    continuous_option,
    read_columns,
    states_option,
    weights_option,
)
from pgm.cli.inputs import read_dag, split_names
from pgm.cli.nodes import (
    read_x_and_y,
    unobserved_option,
    x_and_y_arguments,
)
from pgm.cli.options import (
    LEVEL,
    encoding_option,
    json_option,
    memory_option,
    not_with,
    seed_option,
    typed_values,
)
from pgm.cli.printing import print_json

_FOR_ESTIMATES = (
    "--direct",
    "--instrument",
    "--assume",
    "--level",
    "--draws",
    "--continuous",
    "--seed",
)


@click.command(short_help="Estimate or bound the effect of X on Y from a table.")
@click.argument("source", metavar="GRAPH")
@click.argument("table", metavar="TABLE")
@x_and_y_arguments
@click.option(
    "-g", "--given", multiple=True, metavar="NAME=STATE", help="Only for such cases. Repeatable."
)
@click.option("--treated", metavar="VALUE", help="The value of X whose effect is sought.")
@click.option("--control", metavar="VALUE", help="The value of X to compare it with.")
@click.option("--state", metavar="STATE", help="The state of Y whose probability is compared.")
@click.option("--bounds", is_flag=True, help="Give bounds, which need no formula.")
@click.option("--direct", is_flag=True, help="The effect along the arrow from X to Y alone.")
@click.option("--instrument", metavar="NAME", help="Use this instrument; it needs --assume.")
@click.option(
    "--assume",
    type=click.Choice(["linear", "monotonicity"]),
    help="That effects are linear, or that the instrument moves all one way.",
)
@click.option("--level", type=LEVEL, metavar="LEVEL", help="That of the interval.  [default: 0.95]")
@click.option("--draws", type=int, metavar="N", help="Bootstrap resamples.  [default: 2000]")
@click.option(
    "--missing",
    type=click.Choice(["error", "drop"]),
    help="Whether to leave out the rows that miss a value.  [default: error]",
)
@unobserved_option
@states_option
@bins_option
@continuous_option
@weights_option
@seed_option
@memory_option
@encoding_option
@json_option
def effect(
    source: str,
    table: str,
    x: str | None,
    y: str | None,
    given: tuple[str, ...],
    bounds: bool,
    unobserved: tuple[str, ...],
    states: tuple[str, ...],
    bins: tuple[str, ...],
    continuous: tuple[str, ...],
    as_json: bool,
    **options: Any,
) -> None:
    """How much Y would differ if X were forced to one value rather than another.

    GRAPH is a model, a graph file, or edges as text, in which A <-> B is a hidden common cause. A
    node with no column counts as unobserved.

    \b
    Examples:
      pgm effect "smoke -> lung, bronc; lung, bronc -> dysp" cases.csv bronc dysp --seed 1
      pgm effect "smoke -> bronc -> dysp; bronc <-> dysp" cases.csv bronc dysp --bounds
    """
    from pgm.cli.tables import read_table

    not_with("--bounds", "gives no estimate", *_FOR_ESTIMATES)
    options = typed_values(options)
    graph = read_dag(source, "GRAPH")
    rows = read_table(table)
    xs, ys = read_x_and_y(graph, x, y)
    dag = pgm.DAG(graph, unobserved=split_names(unobserved, graph))
    options |= read_columns(rows, states, bins, continuous)
    find = pgm.bound_effect if bounds else pgm.estimate_effect
    found = find(rows, dag, xs, ys, _conditions(given, dag), **options)
    if as_json:
        facts = {field.name: getattr(found, field.name) for field in fields(found)}
        print_json(facts | ({"formula": str(facts["formula"])} if facts.get("formula") else {}))
    else:
        click.echo(found)


def _conditions(arguments: tuple[str, ...], dag: pgm.DAG) -> dict[str, str]:
    """Names and states may hold commas or equals signs, so the graph's names decide the splits."""
    names = "|".join(map(re.escape, sorted(dag.nodes, key=len, reverse=True)))
    conditions: dict[str, str] = {}
    for text in (part for whole in arguments for part in re.split(rf",\s*(?=(?:{names})=)", whole)):
        if not (found := re.fullmatch(rf"({names}|[^=]*)=(.*)", text, re.DOTALL)):
            raise click.UsageError(f"write --given like Sex=female, not {text!r}")
        name, state = found[1].strip(), found[2]
        if conditions.setdefault(name, state) != state:
            raise click.UsageError(f"{name} is given twice")
    return conditions
