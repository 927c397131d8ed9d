"""`pgm info`: what a model or a graph holds."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import click

import pgm
from pgm.cli.inputs import read_source, split_names
from pgm.cli.options import encoding_option, json_option, memory_option
from pgm.cli.printing import print_facts, print_json, print_table
from pgm.core.names import ByName, listed
from pgm.formats import reading_notes
from pgm.graphs.base import NamedGraph
from pgm.model.model import kind_of

_MOST_LISTED = 100


@click.command(short_help="What a model or a graph holds.")
@click.argument("source", metavar="MODEL")
@click.argument("names", nargs=-1)
@click.option("--all", "whole", is_flag=True, help=f"List more than {_MOST_LISTED} variables.")
@memory_option
@encoding_option
@json_option
def info(source: str, names: tuple[str, ...], whole: bool, as_json: bool) -> None:
    """The size of a model or a graph, and its variables with their states and parents.

    With NAMES, those variables alone, and their tables. Notes at the end name each table that had
    to be filled in or rescaled.

    \b
    Examples:
      pgm info asia
      pgm info asia dysp
      pgm info munin.bif.gz --json
    """
    thing = read_source(source)
    facts = summary(thing)
    variables = ByName(_variables(thing))
    chosen = {name: variables[name] for name in split_names(names, variables)}
    notes = reading_notes(thing)
    if as_json:
        print_json(
            facts | {"by_name": chosen or dict(variables)} | ({"notes": notes} if notes else {})
        )
        return
    if chosen:
        _print_variables(chosen)
        for factor in _tables_of(thing, chosen):
            click.echo(f"\n{factor}")
    else:
        print_facts(facts, as_json=False)
        if variables and facts["kind"] != "RBM":
            click.echo()
            _print_variables(dict(list(variables.items())[: None if whole else _MOST_LISTED]))
            if not whole and len(variables) > _MOST_LISTED:
                click.echo(f"({len(variables) - _MOST_LISTED:,} more, which --all lists)")
    if notes:
        click.echo("\nNotes on reading the file:")
        click.echo("\n".join(f"  {note}" for note in notes))


def summary(thing: Any) -> dict[str, object]:
    """The kind and size of a model or a graph."""
    facts: dict[str, object] = {"kind": kind_of(thing)}
    if title := getattr(thing, "title", ""):
        facts["title"] = title
    return facts | _size(thing)


def _size(thing: Any) -> dict[str, object]:
    """Common kinds come first, since naming a class imports its package."""
    if isinstance(thing, NamedGraph):
        return {"variables": len(thing.nodes), "edges": sum(map(len, thing.arrows_and_lines()))}
    if isinstance(thing, pgm.BayesNet):
        return {
            "variables": len(thing.variables),
            "edges": len(thing.graph.edges),
            "most_parents": max(len(cpt.parents) for cpt in thing.factors),
            "free_parameters": thing.free_parameters,
        }
    if isinstance(thing, pgm.MarkovNet | pgm.BoltzmannMachine):
        return {"variables": len(thing.variables), "factors": len(thing.factors)}
    if isinstance(thing, pgm.RBM):
        return {
            "kind": "RBM",
            "visible": len(thing.visible_names),
            "visible_units": kinds if isinstance(kinds := thing.visible_units, str) else "mixed",
            "hidden": len(thing.hidden_names),
            "epochs": len(thing.epochs),
        }
    if isinstance(thing, pgm.InfluenceDiagram):
        return {
            "chance_variables": len(thing.cpts),
            "decisions": len(thing.decisions),
            "utilities": len(thing.utilities),
            "recall": thing.recall,
        }
    if isinstance(thing, pgm.DynamicNet):
        return {
            "variables": len(thing.variables),
            "edges": len(thing.graph.edges),
            "interface": len(thing.interface),
            "free_parameters": thing.free_parameters,
        }
    hidden = [len(machine.hidden_names) for machine in thing.machines]  # It is a stack of RBMs.
    return _size(thing.machines[0]) | {"kind": kind_of(thing), "hidden": hidden}


def _variables(thing: Any) -> dict[str, dict[str, Any]]:
    if isinstance(thing, NamedGraph):
        return _nodes_of_graph(thing)
    if isinstance(thing, pgm.BayesNet):
        return _families(thing.factors)
    if isinstance(thing, pgm.Model):
        return {
            name: {"states": variable.states} if isinstance(variable, pgm.Variable) else {}
            for name, variable in thing.variables.items()
        }
    if isinstance(thing, pgm.InfluenceDiagram):
        return _nodes_of_diagram(thing)
    if isinstance(thing, pgm.DynamicNet):
        return _families(thing.transition.values())
    return {}


def _families(cpts: Iterable[Any]) -> dict[str, dict[str, Any]]:
    return {
        cpt.child.name: {
            "states": getattr(cpt.child, "states", ["continuous"]),
            "parents": cpt.names[:-1],
        }
        for cpt in cpts
    }


def _nodes_of_graph(graph: NamedGraph) -> dict[str, dict[str, Any]]:
    arrows, lines = graph.arrows_and_lines()
    kinds = {"DAG": ["parents"], "Graph": ["neighbours"], "PDAG": ["parents", "neighbours"]}
    found: dict[str, Any] = {n: {kind: [] for kind in kinds[kind_of(graph)]} for n in graph.nodes}
    for parent, child in arrows:
        found[child]["parents"].append(parent)
    for a, b in lines:
        found[a]["neighbours"].append(b)
        found[b]["neighbours"].append(a)
    return found


def _nodes_of_diagram(diagram: pgm.InfluenceDiagram) -> dict[str, dict[str, Any]]:
    from pgm.decision.declaring import parents_of

    kinds = dict.fromkeys(diagram.decisions, "decision") | dict.fromkeys(diagram.cpts, "chance")
    return {
        name: {
            "kind": kinds.get(name, "utility"),
            "states": diagram.variables[name].states if name in kinds else (),
            "parents": parents_of(node),
        }
        for name, node in diagram.nodes.items()
    }


def _print_variables(variables: dict[str, dict[str, Any]]) -> None:
    rows = [
        [name, *(fact if isinstance(fact, str) else listed(fact, 8) for fact in facts.values())]
        for name, facts in variables.items()
    ]
    print_table([["variable", *next(iter(variables.values()))], *rows])


def _tables_of(thing: Any, names: dict[str, Any]) -> list[Any]:
    if isinstance(thing, pgm.BayesNet):
        return [thing.cpt(name) for name in names]
    if isinstance(thing, pgm.DynamicNet):
        return [
            own[name] for name in names for own in (thing.first, thing.transition) if name in own
        ]
    if isinstance(thing, pgm.InfluenceDiagram):
        return [thing.nodes[name] for name in names if name not in thing.decisions]
    factors = thing.factors if isinstance(thing, pgm.MarkovNet) else ()
    return [factor for factor in factors if any(v.name in names for v in factor.variables)]
