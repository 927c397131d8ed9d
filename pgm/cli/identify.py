"""`pgm identify`: a formula for the effect of a cause, or the reason why there is none."""

from __future__ import annotations

from typing import Any

import click

from pgm.cli.inputs import read_dag, split_names
from pgm.cli.nodes import (
    given_nodes_option,
    read_given_nodes,
    read_x_and_y,
    unobserved_option,
    x_and_y_arguments,
)
from pgm.cli.options import encoding_option, json_option, memory_option
from pgm.cli.outputs import PICTURES, check_output, picture_option, save_picture
from pgm.cli.printing import print_json
from pgm.core.names import listed
from pgm.graphs.dag import DAG
from pgm.graphs.identification import Hedge
from pgm.runtime.errors import NotIdentified


@click.command(short_help="A formula for the effect of X on Y, or the hedge.")
@click.argument("source", metavar="GRAPH")
@x_and_y_arguments
@given_nodes_option
@unobserved_option
@click.option("--latex", is_flag=True, help="Print the formula's LaTeX.")
@picture_option
@memory_option
@encoding_option
@json_option
def identify(
    source: str,
    x: str | None,
    y: str | None,
    given: tuple[str, ...],
    unobserved: tuple[str, ...],
    latex: bool,
    picture: str | None,
    as_json: bool,
) -> None:
    """Write P(Y | do(X)) in terms of what can be observed.

    GRAPH is a model, a graph file, or edges as text, in which A <-> B is a hidden common cause.
    If there is no formula, this shows the hedge that stands in the way, and any instruments.

    \b
    Examples:
      pgm identify "Smoking -> Tar -> Cancer; Smoking <-> Cancer" Smoking Cancer
      pgm identify "Z -> X -> Y; X <-> Y" X Y --picture hedge.png
      pgm identify asia lung dysp --unobserved smoke --latex
    """
    check_output(picture, PICTURES, source)
    graph = read_dag(source, "GRAPH")
    xs, ys = read_x_and_y(graph, x, y)
    dag = DAG(graph, unobserved=split_names(unobserved, graph), exposure=xs, outcome=ys)
    zs = read_given_nodes(dag, given)
    answer: dict[str, Any] = {"x": xs, "y": ys, "given": zs}
    try:
        formula = dag.identify(given=zs)
    except NotIdentified as error:
        drawn = error.hedge
        facts, text = _refusal(dag, error.hedge)
    else:
        facts = {"identified": True, "method": formula.method, "using": formula.using}
        facts |= {"formula": formula.text, "latex": formula.to_latex()}
        drawn = dag
        text = facts["latex" if latex else "formula"]
    if picture is not None:
        save_picture(drawn, picture, given=zs)
    if as_json:
        print_json(answer | facts)
    else:
        click.echo(text)


def _refusal(dag: DAG, hedge: Hedge) -> tuple[dict[str, Any], str]:
    instruments = dag.instruments() if len(hedge.x) == len(hedge.y) == 1 else {}
    facts = {"identified": False, "reason": hedge.reason, "instruments": instruments}
    facts["hedge"] = {"nodes": hedge.nodes, "inner": hedge.inner}
    lines = [
        f"{name} is an instrument" + (f", given {listed(needed)}." if needed else ".")
        for name, needed in instruments.items()
    ]
    return facts, "\n".join([repr(hedge), *lines])
