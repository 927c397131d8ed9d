"""`pgm check`: test a DAG against a table of cases."""

from __future__ import annotations

import click

import pgm
from pgm.cli.columns import bins_option, read_bins, read_states, states_option, weights_option
from pgm.cli.inputs import read_source, require_dag, split_names
from pgm.cli.nodes import unobserved_option
from pgm.cli.options import LEVEL, encoding_option, json_option, memory_option
from pgm.cli.outputs import check_table_output, table_output_option
from pgm.cli.printing import print_json


@click.command(short_help="Test a DAG's independencies against a table.")
@click.argument("source", metavar="GRAPH")
@click.argument("table", metavar="TABLE")
@click.option(
    "--alpha",
    type=LEVEL,
    default=0.05,
    show_default=True,
    metavar="LEVEL",
    help="The accepted probability of rejecting any claim of a true DAG.",
)
@unobserved_option
@states_option
@bins_option
@weights_option
@table_output_option
@memory_option
@encoding_option
@json_option
def check(
    source: str,
    table: str,
    alpha: float,
    unobserved: tuple[str, ...],
    states: tuple[str, ...],
    bins: tuple[str, ...],
    weights: str | None,
    output: str | None,
    as_json: bool,
) -> None:
    """Test the independence that each missing edge of a DAG claims, and print the rejected ones.

    GRAPH is a model, a graph file, or edges as text. --json and --output give every test. The exit
    status is 0 whether or not a claim is rejected.

    \b
    Examples:
      pgm check "smoke -> lung, bronc; bronc -> dysp" cases.csv
      pgm check study.dagitty cases.csv --alpha 0.01 --output tests.csv
      pgm check "Age -> Income; Region" people.csv --bins Age --bins Income=5 --json
    """
    from pgm.cli.tables import put_table, read_table

    check_table_output(output, source, table)
    found = read_source(source)
    graph = require_dag(getattr(found, "graph", found), "GRAPH")
    dag = pgm.DAG(graph, unobserved=split_names(unobserved, graph))
    rows = read_table(table)
    binning = read_bins(bins, rows) or getattr(found, "bins", None)
    result = pgm.check_structure(
        rows, dag, alpha=alpha, states=read_states(states, rows), bins=binning, weights=weights
    )
    tests = result.to_frame()
    tests["rejected"] = tests["adjusted"] <= alpha
    if as_json:
        counts = {"rejected": len(result.rejected), "untested": len(result.untested)}
        print_json({"holds": result.holds, **counts, "tests": tests.to_dict("records")})
        return
    if output is not None:
        put_table(tests.assign(given=tests["given"].map(", ".join)), output, as_json=False)
    click.echo(result)
