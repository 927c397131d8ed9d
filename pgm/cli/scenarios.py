"""`pgm scenarios`: the same targets under several scenarios, side by side."""

from __future__ import annotations

from typing import Any

import click

from pgm.cli.evidence import intervened, read_findings
from pgm.cli.findings import check_findings_output, findings_output_option, put_findings
from pgm.cli.inputs import read_discrete_model, split_names
from pgm.cli.options import encoding_option, json_option, memory_option


@click.command(short_help="Distributions under several scenarios, side by side.")
@click.argument("source", metavar="MODEL")
@click.argument("targets", nargs=-1)
@click.option(
    "-s",
    "--scenario",
    multiple=True,
    metavar="NAME=STATE,...",
    help="A column in which these states are observed. Repeatable.",
)
@click.option(
    "--do", multiple=True, metavar="NAME=STATE,...", help="A column in which they are forced."
)
@findings_output_option
@memory_option
@encoding_option
@json_option
def scenarios(
    source: str,
    targets: tuple[str, ...],
    scenario: tuple[str, ...],
    do: tuple[str, ...],
    output: str | None,
    as_json: bool,
) -> None:
    """The distributions of the TARGETS with no evidence, and in each scenario.

    With no TARGETS, every variable is shown.

    \b
    Examples:
      pgm scenarios asia lung,bronc -s smoke=yes -s smoke=yes,xray=yes
      pgm scenarios asia smoke -s lung=yes --do lung=yes --output seeing_and_doing.png
    """
    check_findings_output(output, source)
    model = read_discrete_model(source)
    columns: dict[str, Any] = {"no evidence": {}}
    columns |= {text: read_findings(model, (text,), option="--scenario").given for text in scenario}
    columns |= {f"do({text})": intervened(model, (text,)) for text in do}
    names = split_names(targets, model.variables) or None
    put_findings(model.compare(columns, names), output, as_json)
