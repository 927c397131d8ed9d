"""The arguments that the causal commands share: a graph, its cause and its outcome."""

from __future__ import annotations

import click

from pgm.cli.inputs import split_names
from pgm.core.names import NameSet
from pgm.graphs.dag import DAG

unobserved_option = click.option(
    "--unobserved", multiple=True, metavar="NAMES", help="Nodes that cannot be measured."
)


def cause_and_outcome(graph: DAG, x: str | None, y: str | None) -> tuple[NameSet, NameSet]:
    """The names between commas, or else the graph's exposure and outcome."""
    if (y is None and x is not None) or (x is None and not (graph.exposure and graph.outcome)):
        raise click.UsageError(
            "give both X and Y, or a graph that marks an exposure and an outcome"
        )
    xs = graph.exposure if x is None else NameSet(split_names([x], graph))
    return xs, graph.outcome if y is None else NameSet(split_names([y], graph))
