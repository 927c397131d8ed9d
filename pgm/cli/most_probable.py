"""`pgm most-probable`: the best explanations of the evidence."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import click

import pgm
from pgm.cli.evidence import do_option, evidence_options, intervened, read_findings
from pgm.cli.inputs import read_model, require_discrete, split_names
from pgm.cli.options import (
    effort_option,
    encoding_option,
    json_option,
    memory_option,
    not_with,
    only_with,
    seed_option,
)
from pgm.cli.outputs import PICTURES, check_output, save_picture
from pgm.cli.printing import print_facts, print_json, print_table
from pgm.core.variable import State
from pgm.runtime.arrays import SMALLEST
from pgm.runtime.errors import InvalidInput, TooLarge

if TYPE_CHECKING:
    from pgm.model.assignments import Assignment
    from pgm.model.wide import BestFound

_WORK_FOR_A_PROBABILITY = 1e10  # Some seconds. The assignment should not wait minutes for log Z.


@click.command("most-probable", short_help="The most probable joint states.")
@click.argument("source", metavar="MODEL")
@evidence_options
@do_option
@click.option("--over", multiple=True, metavar="NAMES", help="Only these; the rest are summed out.")
@click.option("--top", type=click.IntRange(min=1), metavar="N", help="The N best, best first.")
@click.option(
    "--search", is_flag=True, help="The best that a search finds, with a bound, for any width."
)
@effort_option
@seed_option
@click.option(
    "-o",
    "--output",
    metavar="FILE",
    help="Write the states to a .json file, or a grid's to a picture, in place of printing them.",
)
@memory_option
@encoding_option
@json_option
def most_probable(
    source: str,
    do: tuple[str, ...],
    over: tuple[str, ...],
    top: int | None,
    search: bool,
    effort: float,
    seed: int | None,
    output: str | None,
    as_json: bool,
    **evidence: Any,
) -> None:
    """The most probable joint state of the variables that are not given.

    Its probability is conditional on the evidence. A model that is too wide for log Z can still get
    its exact assignment, but no probability.

    \b
    Examples:
      pgm most-probable asia --given xray=yes
      pgm most-probable asia --given xray=yes --over lung,tub --top 3
      pgm most-probable wide.uai --search --effort 10 --seed 0
      pgm most-probable grid.json --output labels.png
    """
    not_with("--search", "finds one state of all the variables", "--over", "--top")
    only_with("--search", "--effort", "--seed")
    not_with("--output", "writes one assignment", "--top")
    if not search:
        not_with("--output", "writes the assignment in place of printing it", "--json")
    check_output(output, (".json", *PICTURES), source, evidence["evidence"])
    model: Any = read_model(source)
    if search or top or not isinstance(model, pgm.BayesNet):
        require_discrete(model, source)
    model = intervened(model, do)
    if output and output.lower().endswith(PICTURES) and (over or not hasattr(model, "image")):
        raise InvalidInput("only a whole grid's assignment is a picture: write a .json file")
    findings = read_findings(model, **evidence)
    if search:
        found = model.search_most_probable(*findings, effort=effort, seed=seed)
        if output is not None:
            _write(output, model, found.assignment, findings.given)
        _print_found(found, output is None, as_json)
        return
    names = split_names(over, model.variables) if over else None
    best = (
        model.top_assignments(top, *findings, over=names)
        if top
        else [model.most_probable(*findings, over=names)]
    )
    if output is None:
        _print_best(best, bool(top), as_json)
    else:
        _write(output, model, best[0].assignment, findings.given)


def _print_best(best: list[Assignment], is_list: bool, as_json: bool) -> None:
    answers = [{"assignment": found.assignment, **_probabilities(found)} for found in best]
    if as_json:
        print_json(answers if is_list else answers[0])
        return
    heading = [f"#{rank}" for rank in range(1, len(best) + 1)] if is_list else ["state"]
    rows = [[name, *(str(found.assignment[name]) for found in best)] for name in best[0].assignment]
    last: list[object] = ["probability", "unknown: log Z is out of reach"]
    for key in "log_probability", "probability":
        if all(answer[key] is not None for answer in answers):
            last = [key.replace("_", " "), *(answer[key] for answer in answers)]
    print_table([["variable", *heading], *rows, [""] * len(last), last])


def _probabilities(found: Assignment) -> dict[str, float | None]:
    """None stands for one that is out of reach, or too small for a float."""
    try:
        with pgm.settings(work_limit=_WORK_FOR_A_PROBABILITY):
            log = found.log_probability
    except TooLarge:
        return {"log_probability": None, "probability": None}
    return {
        "log_probability": log,
        "probability": math.exp(log) if log >= math.log(SMALLEST) else None,
    }


def _print_found(found: BestFound, with_states: bool, as_json: bool) -> None:
    facts = found._asdict()
    if not (with_states and as_json):
        del facts["assignment"]
    if as_json:
        print_json(facts)
        return
    if with_states:
        print_table([["variable", "state"], *([n, str(s)] for n, s in found.assignment.items())])
        click.echo()
    figures = {name: f"{facts[name]:.10g}" for name in ("log_weight", "upper_bound")}
    print_facts(figures | {"proved": "yes" if found.proved else "no"}, as_json=False)


def _write(
    path: str, model: pgm.DiscreteModel, assignment: dict[str, State], given: dict[str, Any]
) -> None:
    """A picture, or JSON that `--evidence` reads."""
    if path.lower().endswith(PICTURES):
        save_picture(model, path, assignment=assignment, given=given)
        return
    import json

    from pgm.formats.shared.atomic import atomic_path

    with atomic_path(path) as temporary:
        temporary.write_text(json.dumps(assignment, indent=2) + "\n", encoding="utf-8")
