"""`pgm learn`: a Bayesian network from a table of cases."""

from __future__ import annotations

from typing import Any

import click

import pgm
from pgm.cli.columns import (
    bins_option,
    continuous_option,
    latent_option,
    read_columns,
    read_latent,
    states_option,
    weights_option,
)
from pgm.cli.inputs import read_dag, split_names
from pgm.cli.learning import (
    CONSTRAINTS,
    constraint_options,
    print_learned,
    prior_option,
    read_search,
)
from pgm.cli.options import (
    encoding_option,
    ignore_option,
    json_option,
    memory_option,
    not_with,
    only_with,
    relabel_option,
    seed_option,
    typed,
)
from pgm.cli.outputs import MODELS, check_output, model_output_option

_FOR_A_SEARCH = (
    "--method",
    "--score",
    "--target",
    "--start",
    *CONSTRAINTS,
    "--allowed",
    "--ignore",
)


@click.command(short_help="Learn a Bayesian network from a table.")
@click.argument("table", metavar="TABLE")
@model_output_option
@click.option("--graph", metavar="GRAPH", help="Fit this graph (a file or text); learn none.")
@click.option(
    "--method",
    type=click.Choice(["auto", "search", "order", "exact", "pc", "chow_liu", "tan"]),
    help="How to learn the graph.  [default: auto]",
)
@click.option("--score", metavar="NAME", help="What a search maximises, such as bic or bdeu.")
@click.option("--target", metavar="NAME", help="The class variable of --method tan.")
@click.option("--start", metavar="GRAPH", help="A DAG for the search to set out from.")
@constraint_options
@click.option(
    "--allowed", metavar="EDGES", help="The only others that may be; A -- B is either way."
)
@prior_option
@states_option
@bins_option
@continuous_option
@latent_option
@weights_option
@ignore_option
@seed_option
@relabel_option
@memory_option
@encoding_option
@json_option
def learn(
    table: str,
    output: str | None,
    graph: str | None,
    equivalent_sample_size: float | None,
    states: tuple[str, ...],
    bins: tuple[str, ...],
    continuous: tuple[str, ...],
    latent: tuple[str, ...],
    weights: str | None,
    ignore: tuple[str, ...],
    seed: int | None,
    relabel: bool,
    as_json: bool,
    **search: Any,
) -> None:
    """Learn a Bayesian network's graph and numbers from a table. Values may be missing.

    The edges are printed as their equivalence class: A -- B where the cases cannot tell which way
    an edge points.

    \b
    Examples:
      pgm learn cases.csv --output net.json
      pgm learn cases.csv --ignore id --max-parents 2 --forbidden "age -> sex" -o net.bif
      pgm learn people.xlsx --bins Age=18,65 --bins Income=5 --output net.json
      pgm learn cases.csv --graph "smoke -> lung -> xray" --output net.json
    """
    from pgm.cli.tables import read_table

    not_with("--graph", "fixes the graph", *_FOR_A_SEARCH)
    only_with("--graph", "--latent")
    check_output(output, MODELS, table, graph, search["start"])
    rows = read_table(table)
    shared = read_columns(rows, states, bins, continuous)
    shared |= {"weights": weights, "seed": seed}
    if graph is None:
        passed_over = split_names(ignore, rows.names)
        dag = pgm.learn_structure(rows, ignore=passed_over, **shared, **read_search(search))
    else:
        dag = read_dag(graph, "--graph")
    net = pgm.BayesNet.fit(rows, dag, equivalent_sample_size, latent=read_latent(latent), **shared)
    if output is not None:
        pgm.save(net, output, relabel=relabel)

    # Constraints and TAN direct edges that the cases alone would not.
    is_directed = typed("--graph", "--required", "--forbidden", "--allowed", "--target")
    edges = (dag if is_directed else dag.cpdag()).arrows_and_lines()
    print_learned(net, {"rows": len(rows.frame), "saved_as": output}, as_json, *edges)
