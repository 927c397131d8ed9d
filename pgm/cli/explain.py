"""`pgm explain`: which findings an answer depends on."""

from __future__ import annotations

from typing import Any

import click

from pgm.cli.evidence import do_option, evidence_options, intervened, read_findings
from pgm.cli.findings import check_findings_output, findings_output_option, put_findings
from pgm.cli.inputs import read_discrete_model
from pgm.cli.options import encoding_option, json_option, memory_option


@click.command(short_help="Which findings moved an answer.")
@click.argument("source", metavar="MODEL")
@click.argument("target")
@click.argument("state", required=False)
@evidence_options
@do_option
@click.option("--impacts", is_flag=True, help="What each finding adds to all the others, instead.")
@findings_output_option
@memory_option
@encoding_option
@json_option
def explain(
    source: str,
    target: str,
    state: str | None,
    do: tuple[str, ...],
    impacts: bool,
    output: str | None,
    as_json: bool,
    **evidence: Any,
) -> None:
    """The probability of TARGET's STATE as the findings come in, the strongest first.

    STATE is by default the most probable one.

    \b
    Examples:
      pgm explain asia lung --given smoke=yes,xray=yes,asia=yes
      pgm explain asia lung --given smoke=yes,xray=yes --output why.png
    """
    if impacts and state is not None:
        raise click.UsageError("--impacts covers every state, so it takes no STATE")
    check_findings_output(output, source)
    model = intervened(read_discrete_model(source), do)
    query = target, *read_findings(model, **evidence)
    found = model.impacts(*query) if impacts else model.explain(*query, state=state)
    put_findings(found, output, as_json)
