"""What the commands that learn a network share: the limits on a search, and the report."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import click

from pgm.cli.info import summary
from pgm.cli.inputs import read_dag, read_edge_list
from pgm.cli.options import together, typed_values
from pgm.cli.printing import print_facts, print_json
from pgm.graphs.text import Edge

CONSTRAINTS = ("--max-parents", "--required", "--forbidden")

constraint_options = together(
    click.option("--max-parents", type=int, metavar="N", help="The most parents of any variable."),
    click.option("--required", metavar="EDGES", help='Edges that must be there: "A -> B; C -> B".'),
    click.option("--forbidden", metavar="EDGES", help="Edges that must not be there."),
)
prior_option = click.option(
    "--prior",
    "equivalent_sample_size",
    type=click.FloatRange(min=0),
    metavar="CASES",
    help="The imagined cases behind each CPT; 0 is maximum likelihood.  "
    "[default: 1, or near 0 for a dynamic network with latent variables]",
)


def read_search(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options of a structure search that were typed, with their graphs and edges read."""
    search = typed_values(options)
    for name in search.keys() & {"required", "forbidden", "allowed"}:
        search[name] = read_edge_list(search[name])
    if "start" in search:
        search["start"] = read_dag(search["start"], "--start")
    return search


def print_learned(
    net: object,
    facts: Mapping[str, object],
    as_json: bool,
    directed: Iterable[Edge] | None = None,
    undirected: Iterable[Edge] | None = None,
) -> None:
    """The network's size and these facts, then its edges of each kind that it can have."""
    arrows = sorted(directed or ())
    lines = sorted(map(sorted, undirected or ()))
    facts = {**summary(net), **facts}
    if as_json:
        facts |= {} if directed is None else {"directed": arrows}
        facts |= {} if undirected is None else {"undirected": lines}
        print_json(facts)
        return
    print_facts(facts, as_json=False)
    if edges := [*map(" -> ".join, arrows), *map(" -- ".join, lines)]:
        click.echo("\n" + "\n".join(edges))
