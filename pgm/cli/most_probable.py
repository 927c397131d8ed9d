"""`pgm most-probable`: the best explanations of the evidence."""

from __future__ import annotations

import math
from typing import Any

import click

from pgm.cli.evidence import do_option, evidence_options, intervened, read_findings
from pgm.cli.inputs import read_model, split_names
from pgm.cli.options import encoding_option, json_option, memory_option
from pgm.cli.printing import print_json, print_table
from pgm.runtime.arrays import SMALLEST


@click.command("most-probable", short_help="The most probable joint states.")
@click.argument("source", metavar="MODEL")
@evidence_options
@do_option
@click.option("--over", multiple=True, metavar="NAMES", help="Only these; the rest are summed out.")
@click.option("--top", type=click.IntRange(min=1), metavar="N", help="The N best, best first.")
@memory_option
@encoding_option
@json_option
def most_probable(
    source: str,
    do: tuple[str, ...],
    over: tuple[str, ...],
    top: int | None,
    as_json: bool,
    **evidence: Any,
) -> None:
    """The most probable joint state of the variables that are not given.

    Its probability is conditional on the evidence.

    \b
    Examples:
      pgm most-probable asia --given xray=yes
      pgm most-probable asia --given xray=yes --over lung,tub --top 3
    """
    model = intervened(read_model(source), do)
    names = split_names(over, model.variables) if over else None
    best = model.top_assignments(top or 1, *read_findings(model, **evidence), over=names)
    logs = [found.log_probability for found in best]
    probabilities = [math.exp(log) if log >= math.log(SMALLEST) else None for log in logs]
    if as_json:
        answers = [
            found._asdict() | {"probability": probability}
            for found, probability in zip(best, probabilities, strict=True)
        ]
        print_json(answers if top else answers[0])
        return
    heading = [f"#{rank}" for rank in range(1, len(best) + 1)] if top else ["state"]
    rows = [[name, *(str(found.assignment[name]) for found in best)] for name in best[0].assignment]
    last = ["log probability", *logs] if None in probabilities else ["probability", *probabilities]
    print_table([["variable", *heading], *rows, [""] * len(last), last])
