"""`pgm sensitivity`: which of a network's numbers an answer depends on most."""

from __future__ import annotations

from typing import Any

import click

from pgm.cli.evidence import do_option, evidence_options, intervened, read_findings
from pgm.cli.findings import check_findings_output, findings_output_option, put_findings
from pgm.cli.inputs import read_network, require_discrete
from pgm.cli.options import encoding_option, json_option, memory_option


@click.command(short_help="Which numbers an answer depends on most.")
@click.argument("source", metavar="MODEL")
@click.argument("target")
@click.argument("state")
@evidence_options
@do_option
@click.option(
    "--spread", default=0.5, show_default=True, metavar="X", help="How far off each is: 0.5 is 50%."
)
@click.option("--derivatives", is_flag=True, help="Derivatives, in place of swings.")
@findings_output_option
@memory_option
@encoding_option
@json_option
def sensitivity(
    source: str,
    target: str,
    state: str,
    do: tuple[str, ...],
    spread: float,
    derivatives: bool,
    output: str | None,
    as_json: bool,
    **evidence: Any,
) -> None:
    """How far P(TARGET = STATE | evidence) moves if each number in the CPTs is off, one at a time.

    \b
    Examples:
      pgm sensitivity asia lung yes --given xray=yes
      pgm sensitivity asia lung yes --given xray=yes --spread 0.2 --output tornado.svg
    """
    check_findings_output(output, source)
    net: Any = intervened(require_discrete(read_network(source), source), do)
    query = target, state, *read_findings(net, **evidence)
    found = net.sensitivity(*query) if derivatives else net.tornado(*query, spread=spread)
    put_findings(found, output, as_json)
