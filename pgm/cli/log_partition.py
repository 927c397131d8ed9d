"""`pgm log-partition`: log Z, exactly or between bounds or by annealing."""

from __future__ import annotations

from typing import Any

import click

from pgm.cli.evidence import do_option, evidence_options, intervened, read_findings
from pgm.cli.inputs import read_model, require_discrete
from pgm.cli.options import (
    effort_option,
    encoding_option,
    json_option,
    memory_option,
    only_with,
    seed_option,
    work_option,
)
from pgm.cli.printing import print_facts


@click.command("log-partition", short_help="log Z, or bounds on it.")
@click.argument("source", metavar="MODEL")
@evidence_options
@do_option
@click.option("--bounds", is_flag=True, help="Guaranteed lower and upper bounds, for any width.")
@effort_option
@click.option("--anneal", is_flag=True, help="An estimate by annealing, with its standard error.")
@click.option(
    "--steps", type=click.IntRange(min=1), metavar="N", help="The length of the annealing."
)
@seed_option
@memory_option
@work_option
@encoding_option
@json_option
def log_partition(
    source: str,
    do: tuple[str, ...],
    bounds: bool,
    effort: float,
    anneal: bool,
    steps: int | None,
    seed: int | None,
    as_json: bool,
    **evidence: Any,
) -> None:
    """The natural log of the summed weight of the assignments that agree with the evidence.

    For a Bayesian network, that is the log of the evidence's probability.

    \b
    Examples:
      pgm log-partition asia --given xray=yes
      pgm log-partition wide.uai --bounds --effort 10
      pgm log-partition wide.uai --bounds --anneal --seed 0
    """
    only_with("--bounds", "--effort")
    only_with("--anneal", "--steps", "--seed")
    model = intervened(read_model(source), do)
    findings = read_findings(model, **evidence)
    facts: dict[str, float] = {}
    if bounds:
        between = require_discrete(model, source).bound_log_partition(*findings, effort=effort)
        facts |= between._asdict()
    if anneal:
        found = require_discrete(model, source).estimate_log_partition(
            *findings, steps=steps, seed=seed
        )
        facts |= {"estimate": found.value, "error": found.error}
    if not (bounds or anneal):
        facts["log_partition"] = model.log_partition(*findings)
    print_facts({name: x if as_json else f"{x:.10g}" for name, x in facts.items()}, as_json)
