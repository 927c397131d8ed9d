"""The arguments that name a graph's nodes: X and Y, and those that are given or unobserved."""

from __future__ import annotations

import click

from pgm.cli.inputs import split_names
from pgm.cli.options import together
from pgm.core.names import NameSet
from pgm.graphs.base import NamedGraph
from pgm.runtime.errors import InvalidInput

x_and_y_arguments = together(
    click.argument("x", required=False), click.argument("y", required=False)
)
given_nodes_option = click.option(
    "-g", "--given", multiple=True, metavar="NAMES", help="The nodes that are observed."
)
unobserved_option = click.option(
    "--unobserved", multiple=True, metavar="NAMES", help="Nodes that cannot be measured."
)


def read_x_and_y(graph: NamedGraph, x: str | None, y: str | None) -> tuple[NameSet, NameSet]:
    """The names between commas, or else the graph's exposure and outcome."""
    if x is not None and y is not None:
        return NameSet(split_names([x], graph)), NameSet(split_names([y], graph))
    if x is None and graph.exposure and graph.outcome:
        return graph.exposure, graph.outcome
    raise click.UsageError("give both X and Y, or a graph that marks an exposure and an outcome")


def read_given_nodes(graph: NamedGraph, given: tuple[str, ...]) -> list[str]:
    """The names in `--given`, which on a graph has no states."""
    names = split_names(given, graph)
    for name in names:
        if "=" in name and name not in graph:
            raise InvalidInput(f"a graph takes no states: write --given {name.split('=')[0]}")
    return names
