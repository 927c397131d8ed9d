"""`pgm sample`: independent exact draws."""

from __future__ import annotations

from typing import Any

import click

from pgm.cli.evidence import do_option, evidence_options, intervened, read_findings
from pgm.cli.inputs import read_model
from pgm.cli.options import encoding_option, json_option, memory_option, seed_option
from pgm.cli.outputs import check_table_output, table_output_option


@click.command(short_help="Independent exact draws, as a table.")
@click.argument("source", metavar="MODEL")
@click.argument("count", type=click.IntRange(min=1), default=10, metavar="[COUNT]")
@evidence_options
@do_option
@seed_option
@table_output_option
@memory_option
@encoding_option
@json_option
def sample(
    source: str,
    count: int,
    do: tuple[str, ...],
    seed: int | None,
    output: str | None,
    as_json: bool,
    **evidence: Any,
) -> None:
    """COUNT independent exact draws (10 by default) that agree with the evidence.

    The table is aligned on a terminal, and CSV in a pipe or a file.

    \b
    Examples:
      pgm sample asia 5 --given xray=yes
      pgm sample asia 10000 --seed 0 --output cases.csv
    """
    from pgm.cli.tables import put_table

    check_table_output(output)
    model = intervened(read_model(source), do)
    given, likelihood = read_findings(model, **evidence)
    put_table(model.sample(count, given=given, likelihood=likelihood, seed=seed), output, as_json)
