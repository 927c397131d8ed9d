"""`pgm adjust`: what to adjust for, to find the effect of a cause."""

from __future__ import annotations

from itertools import islice
from typing import Any

import click

from pgm.cli.inputs import read_dag, split_names
from pgm.cli.nodes import (
    read_given_nodes,
    read_x_and_y,
    unobserved_option,
    x_and_y_arguments,
)
from pgm.cli.options import encoding_option, json_option, memory_option, not_with
from pgm.cli.printing import print_json, print_table
from pgm.core.names import NameSet
from pgm.graphs import adjustment
from pgm.graphs.dag import DAG


@click.command(short_help="The adjustment sets for the effect of X on Y.")
@click.argument("source", metavar="GRAPH")
@x_and_y_arguments
@click.option(
    "-g", "--given", multiple=True, metavar="NAMES", help="Check this set; '' is the empty one."
)
@click.option("--direct", is_flag=True, help="For the effect along the arrow from X to Y alone.")
@unobserved_option
@click.option("--required", multiple=True, metavar="NAMES", help="What every set must hold.")
@click.option("--all", "every", is_flag=True, help="List every valid set, not only minimal ones.")
@click.option(
    "--most",
    type=click.IntRange(min=1),
    default=100,
    show_default=True,
    metavar="N",
    help="The most sets to list.",
)
@memory_option
@encoding_option
@json_option
def adjust(
    source: str,
    x: str | None,
    y: str | None,
    given: tuple[str, ...],
    direct: bool,
    unobserved: tuple[str, ...],
    required: tuple[str, ...],
    every: bool,
    most: int,
    as_json: bool,
) -> None:
    """List the sets of variables to adjust for, to find the effect of X on Y.

    GRAPH is a model, a graph file, or edges as text. X and Y are names between commas, and default
    to the exposure and the outcome that the graph marks. The optimal set gives the estimate of
    least variance.

    \b
    Examples:
      pgm adjust "Age -> Diet, Sport; Sport, Diet, Genes -> Health" Diet Health
      pgm adjust study.dagitty --unobserved Income --json
      pgm adjust asia lung dysp --given smoke
    """
    not_with("--given", "checks one set", "--required", "--all")
    graph = read_dag(source, "GRAPH")
    xs, ys = read_x_and_y(graph, x, y)
    graph.numbered_query(xs, ys, split_names(required, graph))
    dag = DAG(
        graph, unobserved=split_names(unobserved, graph), adjusted=split_names(required, graph)
    )
    if given:
        zs = NameSet(read_given_nodes(dag, given))
        verdict = dag.is_adjustment_set(xs, ys, zs, direct=direct)
        if as_json:
            reasons = {"valid": verdict.holds, "reason": verdict.reason}
            print_json({"x": xs, "y": ys, "given": zs} | reasons)
        else:
            click.echo(verdict)
    else:
        _list_sets(dag, xs, ys, not every, direct, most, as_json)


def _list_sets(
    dag: DAG, xs: NameSet, ys: NameSet, minimal: bool, direct: bool, most: int, as_json: bool
) -> None:
    sets = list(islice(dag.adjustment_sets(xs, ys, minimal=minimal, direct=direct), most + 1))
    sets, complete = sorted(sets[:most], key=lambda s: (len(s), list(s))), len(sets) <= most
    answer: dict[str, Any] = {"x": xs, "y": ys, "sets": sets, "complete": complete}
    optimal = dag.optimal_adjustment_set(xs, ys, direct=direct) if sets else None
    if as_json:
        print_json(answer | {"optimal": optimal})
        return
    if optimal is None:
        reason = adjustment.effect_of(dag, xs, ys, None, (), direct)[0].no_adjustment().cause
        click.echo(f"{reason[0].upper()}{reason[1:].rstrip('.')}.")
        return
    rows = [["minimal" if minimal else "valid", _text(names)] for names in sets]
    print_table([["optimal", _text(optimal)], *rows])
    if not complete:
        click.echo("There are more: raise --most to see them.")


def _text(names: NameSet) -> str:
    return "{" + ", ".join(names) + "}" if names else "{} (no adjustment is needed)"
