"""`pgm convert`: from one file format to another."""

import click

import pgm
from pgm.cli.inputs import read_source
from pgm.cli.options import encoding_option, memory_option, relabel_option
from pgm.cli.outputs import MODELS, check_output


@click.command(short_help="Save a model or a graph in another format.")
@click.argument("source", metavar="MODEL")
@click.argument("output")
@relabel_option
@memory_option
@encoding_option
def convert(source: str, output: str, relabel: bool) -> None:
    """Save a model or a graph as OUTPUT, in the format that its extension gives.

    \b
    Models: .bif .xmlbif .net .xdsl .dne .dsc .uai .json .npz
    Graphs: .dot .dagitty .json
    An interactive page for a browser: .html
    Add .gz to compress any of them.

    \b
    Examples:
      pgm convert alarm.net alarm.bif
      pgm convert asia asia.uai --relabel
      pgm convert asia asia.html
      pgm convert "A -> B -> C" chain.dot
    """
    check_output(output, MODELS, source)
    pgm.save(read_source(source), output, relabel=relabel)
