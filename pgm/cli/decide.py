"""`pgm decide`: the best strategy in an influence diagram."""

from __future__ import annotations

from typing import Any

import click

import pgm
from pgm.cli.evidence import evidence_options, read_findings
from pgm.cli.inputs import read_source, split_names
from pgm.cli.options import (
    encoding_option,
    json_option,
    memory_option,
    not_with,
    only_with,
    relabel_option,
    seed_option,
)
from pgm.cli.outputs import MODELS, check_output
from pgm.cli.printing import print_json, print_table
from pgm.core.factor import MOST_ROWS_PRINTED
from pgm.decision.strategy import Strategy
from pgm.decision.tables import Options, Policy, utility_text
from pgm.formats import reading_notes
from pgm.runtime.errors import InvalidInput


@click.command(short_help="The best strategy in an influence diagram.")
@click.argument("source", metavar="DIAGRAM")
@click.argument("decisions", nargs=-1)
@evidence_options
@click.option(
    "--recall/--no-recall",
    default=None,
    help="Whether a decision knows the earlier ones and all they knew.  [default: the file's]",
)
@click.option("--options", "with_options", is_flag=True, help="Each option's expected utility too.")
@click.option("--risk", is_flag=True, help="The probability of each total utility too.")
@click.option("--step", type=float, metavar="X", help="For --risk, round utilities to multiples.")
@click.option(
    "--information",
    multiple=True,
    metavar="NAMES",
    help="What it is worth to learn these together. Repeatable.",
)
@click.option("--before", metavar="DECISION", help="When they are learned.  [default: the first]")
@click.option("--search", is_flag=True, help="Find a good strategy, which may not be the best.")
@click.option(
    "--restarts", type=click.IntRange(min=0), metavar="N", help="Further runs of --search."
)
@seed_option
@click.option("--all", "whole", is_flag=True, help=f"Print more than {MOST_ROWS_PRINTED} rows.")
@click.option("-o", "--output", metavar="FILE", help="Save the network that follows the strategy.")
@relabel_option
@memory_option
@encoding_option
@json_option
def decide(
    source: str,
    decisions: tuple[str, ...],
    recall: bool | None,
    with_options: bool,
    risk: bool,
    step: float | None,
    information: tuple[str, ...],
    before: str | None,
    search: bool,
    restarts: int | None,
    seed: int | None,
    whole: bool,
    output: str | None,
    relabel: bool,
    as_json: bool,
    **evidence: Any,
) -> None:
    """The maximum expected utility, and the policy of each decision or of those in DECISIONS.

    --given takes what is known before any open decision, and the options already taken.

    \b
    Examples:
      pgm decide oil
      pgm decide oil Drill --options --risk
      pgm decide oil --given Test=yes --given Result=open
      pgm decide oil --information Oil --before Drill
      pgm decide farm.net --search --seed 0
    """
    only_with("--risk", "--step")
    only_with("--information", "--before")
    only_with("--search", "--restarts", "--seed")
    not_with("--search", "may miss the maximum", "--information")
    check_output(output, MODELS, source)
    diagram = read_source(source)
    if not isinstance(diagram, pgm.InfluenceDiagram):
        raise InvalidInput(f"{source} has no decisions or utilities, so there is nothing to decide")
    diagram, notes = _with_recall(diagram, recall)
    names = [diagram.decision(name).name for name in split_names(decisions, diagram.decisions)]
    names = names or list(diagram.decisions)
    found = read_findings(diagram, **evidence)

    strategy: Strategy
    if search:
        effort = {} if restarts is None else {"restarts": restarts}
        strategy = diagram.search_strategy(found.given, found.likelihood, seed=seed, **effort)
    else:
        strategy = diagram.solve(*found)
    policies = {name: strategy.policy(name) for name in names}
    options = {n: strategy.options(n) for n in names if with_options and n not in found.given}
    profile = strategy.risk_profile(step) if risk else None
    worth = {
        text: diagram.value_of_information(split_names([text], diagram.variables), before, *found)
        for text in information
    }
    if output is not None:
        pgm.save(strategy.network, output, relabel=relabel)

    if as_json:
        answer = {
            "expected_utility": strategy.expected_utility,
            "is_maximum": not search,
            "recall": diagram.recall,
            "policies": {name: _policy_records(policy) for name, policy in policies.items()},
        }
        extras = {
            "options": {name: _option_records(table) for name, table in options.items()},
            "risk_profile": profile and list(profile.to_dict().items()),
            "value_of_information": worth,
            "notes": notes,
        }
        print_json(answer | {key: extra for key, extra in extras.items() if extra})
        return
    click.echo(strategy.summary)
    tables: dict[str, Any] = {}
    for name in names:
        tables[f"Policy for {name}"] = policies[name]
        tables[f"Expected utility of each option for {name}"] = options.get(name)
    for heading, table in (tables | {"Risk profile": profile}).items():
        if table is not None:
            click.echo(f"\n{heading}")
            print_table(*table.printed_rows(None if whole else MOST_ROWS_PRINTED))
    if worth:
        first_open = next((name for name in diagram.decisions if name not in found.given), None)
        click.echo(f"\nValue of information before {before or first_open}")
        rows = [[text, utility_text(value)] for text, value in worth.items()]
        print_table([["learning", "is worth"], *rows], right_from=1)
    if notes:
        click.echo("\nNotes:")
        click.echo("\n".join(f"  {note}" for note in notes))


def _with_recall(
    diagram: pgm.InfluenceDiagram, recall: bool | None
) -> tuple[pgm.InfluenceDiagram, list[str]]:
    """The diagram as asked for, and the assumptions that then hold."""
    notes = list(reading_notes(diagram))
    if recall is not None and recall != diagram.recall:
        from pgm.formats.shared.diagram_builder import assumptions

        overruled = assumptions(diagram)
        notes = [note for note in notes if note not in overruled]
        diagram = diagram.with_recall(recall)
    return diagram, list(dict.fromkeys([*notes, *diagram._order_notes]))


def _policy_records(policy: Policy) -> list[dict[str, Any]]:
    return [{"given": situation, "choose": policy[situation]} for situation in policy.situations()]


def _option_records(options: Options) -> list[dict[str, Any]]:
    name = options.decision.name
    return [
        {"given": known, "option": option, "expected_utility": options[known | {name: option}]}
        for known in options.situations()
        for option in options.decision.states
    ]
