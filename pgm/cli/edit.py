"""`pgm edit`: a changed copy of a Bayesian network."""

from __future__ import annotations

import click

import pgm
from pgm.cli.info import summary
from pgm.cli.inputs import read_network, split_names
from pgm.cli.options import encoding_option, json_option, memory_option, relabel_option
from pgm.cli.outputs import MODELS, check_output
from pgm.cli.printing import print_facts


@click.command(short_help="Change a network's CPTs, edges or names, or update it with cases.")
@click.argument("source", metavar="MODEL")
@click.option("-o", "--output", required=True, metavar="FILE", help="Where to save the result.")
@click.option("--remove", multiple=True, metavar="NAMES", help="Variables to take out.")
@click.option("--remove-edges", metavar="EDGES", help='Arrows to take out: "A -> B; C -> B".')
@click.option("--add-edges", metavar="EDGES", help="Arrows to add, with no effect yet.")
@click.option(
    "--cpt", "cpts", multiple=True, metavar="FILE", help="A table as `pgm cpt` writes it."
)
@click.option("--update", metavar="TABLE", help="More cases to learn from.")
@click.option("--rename", multiple=True, metavar="OLD=NEW", help="A variable's new name.")
@relabel_option
@memory_option
@encoding_option
@json_option
def edit(
    source: str,
    output: str,
    remove: tuple[str, ...],
    remove_edges: str | None,
    add_edges: str | None,
    cpts: tuple[str, ...],
    update: str | None,
    rename: tuple[str, ...],
    relabel: bool,
    as_json: bool,
) -> None:
    """Save a changed copy of a Bayesian network. The changes are made in the order listed below.

    \b
    Examples:
      pgm edit asia --remove asia --add-edges "smoke -> tub" --output mine.json
      pgm edit mine.json --cpt tub.csv --rename tub=TB --output filled.json
      pgm edit net.json --update more_cases.csv --output updated.json
    """
    check_output(output, MODELS, source, update, *cpts)
    net = read_network(source)
    if remove:
        net = net.without(split_names(remove, net.variables))
    for edge in pgm.DAG(remove_edges).edges if remove_edges else ():
        net = net.without_edge(*edge)
    for edge in pgm.DAG(add_edges).edges if add_edges else ():
        net = net.with_edge(*edge)
    if cpts:
        net = net.with_cpts(*map(pgm.CPT.from_frame, cpts))
    if update is not None:
        net = net.update(update)
    if rename:
        net = net.rename(dict(map(_old_and_new, rename)))
    pgm.save(net, output, relabel=relabel)
    print_facts(summary(net) | {"saved_as": output}, as_json)


def _old_and_new(text: str) -> tuple[str, str]:
    old, equals, new = text.partition("=")
    if not equals:
        raise click.UsageError(f"write --rename like tub=TB, not {text!r}")
    return old.strip(), new.strip()
