"""`pgm time learn` and `pgm time refit`: a dynamic network from sequences."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

import pgm
from pgm.cli.columns import (
    bins_option,
    continuous_option,
    latent_option,
    read_columns,
    read_latent,
    states_option,
)
from pgm.cli.inputs import read_dag, read_dynamic, split_names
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
)
from pgm.cli.outputs import MODELS, check_output, model_output_option

if TYPE_CHECKING:
    from pgm.data.frames import UserTable

_MOST_TABLES_PRINTED = 12

by_option = click.option("--by", metavar="COLUMN", help="The column that names the sequences.")
_iterations_option = click.option(
    "--iterations", type=click.IntRange(min=1), metavar="N", help="Stop EM after so many passes."
)


@click.command(short_help="Learn a dynamic network from sequences.")
@click.argument("table", metavar="TABLE")
@model_output_option
@click.option(
    "--graph", metavar="GRAPH", help='Fit this graph, such as "A[-1] -> A -> B"; learn none.'
)
@by_option
@latent_option
@states_option
@bins_option
@continuous_option
@click.option("--poisson", multiple=True, metavar="COLUMNS", help="Columns of counts, in --graph.")
@constraint_options
@prior_option
@click.option("--restarts", type=click.IntRange(min=0), metavar="N", help="Further runs of EM.")
@_iterations_option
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
    by: str | None,
    latent: tuple[str, ...],
    states: tuple[str, ...],
    bins: tuple[str, ...],
    continuous: tuple[str, ...],
    poisson: tuple[str, ...],
    equivalent_sample_size: float | None,
    restarts: int | None,
    iterations: int | None,
    ignore: tuple[str, ...],
    seed: int | None,
    relabel: bool,
    as_json: bool,
    **search: Any,
) -> None:
    """Learn one set of numbers for all the steps, and without --graph the edges too.

    \b
    Examples:
      pgm time learn quakes.csv --graph "S[-1] -> S -> count" --latent S=2 --poisson count
      pgm time learn weeks.csv --by machine --ignore week --output net.json
    """
    from pgm.cli.tables import read_table

    not_with("--graph", "fixes the graph", *CONSTRAINTS)
    only_with("--graph", "--latent", "--poisson")
    check_output(output, MODELS, table, graph)
    rows = read_table(table, empty_lines=True)
    shared = read_columns(rows, states, bins, continuous)
    shared |= {"by": by, "ignore": split_names(ignore, rows.names), "seed": seed}
    if graph is None:
        dag = pgm.DynamicNet.learn_structure(rows, **shared, **read_search(search))
    else:
        dag = read_dag(graph, "--graph")
    net = pgm.DynamicNet.fit(
        rows,
        dag,
        equivalent_sample_size,
        latent=read_latent(latent),
        poisson=split_names(poisson, rows.names),
        restarts=restarts,
        iterations=iterations,
        **shared,
    )
    used = set(map(rows.find, net.variables))
    unused = [name for position, name in enumerate(rows.names) if position not in used]
    _report(net, rows, by, unused, output, relabel, as_json)


@click.command(short_help="Improve a dynamic network's numbers, by Baum–Welch.")
@click.argument("source", metavar="MODEL")
@click.argument("table", metavar="TABLE")
@model_output_option
@by_option
@click.option("--fixed", multiple=True, metavar="NAMES", help="Variables whose numbers stay.")
@click.option(
    "--hold",
    "keep",
    multiple=True,
    metavar="KINDS",
    help="Numbers that stay: first, intercepts, coefficients or sds.",
)
@_iterations_option
@ignore_option
@relabel_option
@memory_option
@encoding_option
@json_option
def refit(
    source: str,
    table: str,
    output: str | None,
    by: str | None,
    fixed: tuple[str, ...],
    keep: tuple[str, ...],
    iterations: int | None,
    ignore: tuple[str, ...],
    relabel: bool,
    as_json: bool,
) -> None:
    """Climb the likelihood from a network's own numbers. Zeros stay, as do the states' meanings.

    \b
    Examples:
      pgm time refit guess.xdsl weeks.csv --by machine --output net.xdsl
      pgm time refit level.json nile.csv --ignore year --hold intercepts,coefficients
    """
    from pgm.cli.tables import read_table

    check_output(output, MODELS, source, table)
    start = read_dynamic(source)
    rows = read_table(table, empty_lines=True)
    unused = split_names(ignore, rows.names)
    held = split_names(fixed, start.variables)
    net = start.refit(
        rows, by=by, ignore=unused, fixed=held, keep=split_names(keep), iterations=iterations
    )
    _report(net, rows, by, unused, output, relabel, as_json)


def _report(
    net: pgm.DynamicNet,
    rows: UserTable,
    by: str | None,
    unused: list[str],
    output: str | None,
    relabel: bool,
    as_json: bool,
) -> None:
    if output is not None:
        pgm.save(net, output, relabel=relabel)
    total = float(net.log_likelihood(rows, by=by, ignore=unused).sum())
    facts = {"rows": len(rows.frame), "log_likelihood": total, "saved_as": output}
    print_learned(net, facts, as_json, directed=net.graph.edges)
    if not as_json and len(net.variables) <= _MOST_TABLES_PRINTED:
        click.echo("".join(f"\n{table}\n" for table in net.transition.values()), nl=False)
