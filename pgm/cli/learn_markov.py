"""`pgm learn-markov`: a Markov network or a conditional random field from a table of cases."""

from __future__ import annotations

from typing import Any

import click

import pgm
from pgm.cli.columns import (
    bins_option,
    read_columns,
    states_option,
    weights_option,
)
from pgm.cli.inputs import read_graph, split_names
from pgm.cli.learning import (
    print_learned,
)
from pgm.cli.options import (
    LEVEL,
    encoding_option,
    ignore_option,
    json_option,
    memory_option,
    not_with,
    relabel_option,
    work_option,
)
from pgm.cli.outputs import MODELS, check_output, model_output_option


@click.command("learn-markov", short_help="Learn a Markov network from a table.")
@click.argument("table", metavar="TABLE")
@model_output_option
@click.option("--graph", metavar="GRAPH", help="Fit a factor to each of these edges; learn none.")
@click.option("--scope", multiple=True, metavar="A,B,...", help="Fit this factor. Repeatable.")
@click.option(
    "--tied",
    multiple=True,
    metavar="SCOPES",
    help='Fit factors that share one table: "Y1,Y2; Y2,Y3". Repeatable.',
)
@click.option(
    "--inputs",
    multiple=True,
    metavar="NAMES",
    help="Condition on these, for a CRF, between commas.",
)
@click.option(
    "--alpha",
    type=LEVEL,
    default=0.05,
    show_default=True,
    metavar="LEVEL",
    help="About the probability of any false edge.",
)
@click.option("--guess", is_flag=True, help="Take a graph even if many others fit as well.")
@click.option(
    "--penalty",
    type=click.FloatRange(min=0),
    default=1.0,
    metavar="X",
    help="On the squared log weights; 0 is maximum likelihood.  [default: 1]",
)
@click.option(
    "--method",
    type=click.Choice(["auto", "likelihood", "pseudo-likelihood"]),
    default="auto",
    help="What the factors maximise.  [default: auto]",
)
@states_option
@bins_option
@weights_option
@ignore_option
@relabel_option
@memory_option
@work_option
@encoding_option
@json_option
def learn_markov(
    table: str,
    output: str | None,
    graph: str | None,
    scope: tuple[str, ...],
    tied: tuple[str, ...],
    inputs: tuple[str, ...],
    alpha: float,
    guess: bool,
    penalty: float,
    method: Any,
    states: tuple[str, ...],
    bins: tuple[str, ...],
    weights: str | None,
    ignore: tuple[str, ...],
    relabel: bool,
    as_json: bool,
) -> None:
    """Learn a Markov network's graph and factors from a table, or fit the factors that you name.

    \b
    Examples:
      pgm learn-markov cases.csv --ignore id --output mrf.json
      pgm learn-markov cases.csv --graph "A -- B -- C -- A" --output mrf.json
      pgm learn-markov tags.csv --tied "X1,Y1; X2,Y2" --scope Y1,Y2 --inputs X1,X2 -o crf.json
    """
    from pgm.cli.tables import read_table
    from pgm.markov.scopes import as_scopes

    for flag in "--graph", "--scope", "--tied":
        not_with(flag, "fixes the graph", "--alpha", "--guess", "--ignore")
    check_output(output, MODELS, table, graph)
    rows = read_table(table)
    shared = read_columns(rows, states, bins)
    shared["weights"] = weights
    scopes: Any = [split_names([text], rows.names) for text in scope]
    if graph is not None:
        scopes = [*as_scopes(_undirected(graph)), *scopes] if scopes else _undirected(graph)
    elif not (scope or tied):
        passed_over = split_names(ignore, rows.names)
        scopes = pgm.learn_markov_structure(
            rows, alpha=alpha, ignore=passed_over, guess=guess, **shared
        )
    groups = [
        [split_names([text], rows.names) for text in group.split(";") if text.strip()]
        for group in tied
    ]
    given = split_names(inputs, rows.names)
    net = pgm.MarkovNet.fit(
        rows, scopes, penalty, tied=groups, inputs=given, method=method, **shared
    )
    if output is not None:
        pgm.save(net, output, relabel=relabel)

    fitted_by = net.fitting and net.fitting.method
    facts = {"rows": len(rows.frame), "method": fitted_by, "saved_as": output}
    print_learned(net, facts, as_json, undirected=net.graph.edges)


def _undirected(source: str) -> pgm.Graph:
    graph = read_graph(source)
    if isinstance(graph, pgm.Graph):
        return graph
    raise pgm.InvalidInput("--graph must be undirected, as in 'A -- B -- C'")
