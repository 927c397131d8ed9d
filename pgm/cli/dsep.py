"""`pgm dsep`: separation in a graph, with its reasons."""

from __future__ import annotations

from typing import Any

import click

from pgm.cli.inputs import read_graph
from pgm.cli.nodes import given_nodes_option, read_given_nodes, read_x_and_y, x_and_y_arguments
from pgm.cli.options import encoding_option, json_option, memory_option
from pgm.cli.outputs import PICTURES, check_output, picture_option, save_picture
from pgm.cli.printing import print_json
from pgm.core.independence import Independence
from pgm.core.names import NameSet
from pgm.graphs.dag import DAG
from pgm.graphs.dseparation.explanation import Explanation, separated_when_selected, verdict
from pgm.graphs.dseparation.valves import Path
from pgm.graphs.graph import Graph


@click.command(short_help="Whether two sets of variables are d-separated, and why.")
@click.argument("source", metavar="GRAPH")
@x_and_y_arguments
@given_nodes_option
@click.option("--explain", is_flag=True, help="Show the pruning test, and an open path.")
@click.option("--all-paths", is_flag=True, help="Explain, and list every path with its valves.")
@picture_option
@memory_option
@encoding_option
@json_option
def dsep(
    source: str,
    x: str | None,
    y: str | None,
    given: tuple[str, ...],
    explain: bool,
    all_paths: bool,
    picture: str | None,
    as_json: bool,
) -> None:
    """Whether X and Y, which are names between commas, are d-separated.

    GRAPH is a model, a graph file, or edges as text. In an undirected graph the query is plain
    separation. X and Y default to the exposure and the outcome that the graph marks.

    \b
    Examples:
      pgm dsep asia tub,lung bronc --given smoke,xray --explain
      pgm dsep "E -> R; E -> A; B -> A; A -> C" R B --given C --picture why.svg
      pgm dsep study.dagitty --json
    """
    check_output(picture, PICTURES, source)
    graph = read_graph(source)
    if not isinstance(graph, DAG | Graph):
        graph = graph.to_dag()  # All the DAGs of a PDAG have the same d-separations.
    xs, ys = read_x_and_y(graph, x, y)
    zs = NameSet(read_given_nodes(graph, given))
    reasons = None
    if explain or all_paths or picture:
        reasons = graph.explain_separation(xs, ys, zs, all_paths=all_paths)
    separated = graph.implies(Independence(xs, ys, zs))
    if picture:
        save_picture(reasons, picture)
    shown = reasons if explain or all_paths else None
    if as_json:
        answer = {"x": xs, "y": ys, "given": zs, "separated": separated}
        if graph.selected:
            answer["separated_when_selected"] = separated_when_selected(graph, xs, ys, zs)
        print_json(answer | _described(shown))
    elif shown is not None:
        click.echo(shown)
    else:
        click.echo(verdict(graph, xs, ys, zs))


def _described(reasons: Explanation | None) -> dict[str, Any]:
    if reasons is None:
        return {}
    open_path = None if reasons.open_path is None else _path(reasons.open_path)
    paths = {} if reasons.paths is None else {"paths": list(map(_path, reasons.paths))}
    return {"pruned": reasons.pruned, "cut": reasons.cut, "open_path": open_path, **paths}


def _path(path: Path) -> dict[str, Any]:
    valves = [valve._asdict() for valve in path.valves]
    return {"nodes": path.nodes, "edges": path.edges, "valves": valves, "open": path.open}
