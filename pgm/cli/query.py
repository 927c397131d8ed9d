"""`pgm query`: exact posterior distributions."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, cast

import click

from pgm.bayesnet import DiscreteBayesNet
from pgm.cli.distributions import print_each, print_joint, print_summaries
from pgm.cli.evidence import Findings, do_option, evidence_options, intervened, read_findings
from pgm.cli.inputs import read_model, split_names
from pgm.cli.options import (
    LEVEL,
    encoding_option,
    json_option,
    memory_option,
    seed_option,
    work_option,
)
from pgm.cli.printing import print_json
from pgm.core.factor import Factor
from pgm.model import DiscreteModel, Model
from pgm.runtime.errors import Advice, NotConverged

if TYPE_CHECKING:
    from pgm.inference.sampling.chains import Chains


@click.command(short_help="Exact posterior distributions.")
@click.argument("source", metavar="MODEL")
@click.argument("targets", nargs=-1)
@evidence_options
@do_option
@click.option("--each", is_flag=True, help="Each target's own distribution, not their joint one.")
@click.option("--plan", is_flag=True, help="Print the steps of elimination, and run nothing.")
@click.option(
    "--gibbs",
    type=click.IntRange(min=1),
    metavar="SWEEPS",
    help="Estimate each distribution by sampling, where exact inference is too large.",
)
@click.option(
    "--interval",
    type=LEVEL,
    metavar="LEVEL",
    help="For a learned network, credible intervals at this level, such as 0.95.",
)
@click.option(
    "--range",
    "mass",
    type=LEVEL,
    metavar="LEVEL",
    help="For a continuous variable, the range that holds this much probability, such as 0.9.",
)
@seed_option
@memory_option
@work_option
@encoding_option
@json_option
def query(
    source: str,
    targets: tuple[str, ...],
    do: tuple[str, ...],
    each: bool,
    plan: bool,
    gibbs: int | None,
    interval: float | None,
    mass: float | None,
    seed: int | None,
    as_json: bool,
    **evidence: Any,
) -> None:
    """The exact distribution of the TARGETS given the evidence.

    Several targets give their joint distribution. With none, every variable gives its own.

    \b
    Examples:
      pgm query asia lung --given smoke=yes --given dysp=yes
      pgm query asia lung,tub --likelihood xray=yes:4,no:1
      pgm query asia dysp --do smoke=no
      pgm query waste.net Mout --given W=industrial --given L=1.1 --range 0.9
      pgm query munin2.bif.gz --json
      pgm query grid.uai --evidence grid.uai.evid --memory-limit 16GiB
    """
    model = intervened(read_model(source), do)
    names = split_names(targets, model.variables)
    findings = read_findings(model, **evidence)
    if mass is not None and isinstance(model, DiscreteModel):
        raise click.UsageError("--range is for continuous variables, and this model has none")
    if mass is not None and len(names) > 1 and not each:
        raise click.UsageError("--range is for each variable on its own: use --each")
    if interval is not None:
        if plan or gibbs or not names or not isinstance(model, DiscreteBayesNet):
            raise click.UsageError("--interval is for named TARGETS of a discrete network, alone")
        _print_intervals(model, names, findings, interval, seed, as_json)
    elif not isinstance(model, DiscreteModel):
        if plan or gibbs is not None:
            raise click.UsageError("--plan and --gibbs need a model of discrete variables")
        _print_continuous(model, names, findings, each, mass, as_json)
    elif gibbs is not None:
        if plan or (len(names) > 1 and not each):
            raise click.UsageError("--gibbs has no plan and no joint distribution: use --each")
        shown = [model.variables[name].name for name in names or model.variables]
        chains = model.gibbs(gibbs, **findings._asdict(), keep=0, seed=seed)
        print_each(
            shown, {"estimate": _checked_marginals(chains), "error": chains.errors()}, as_json
        )
    elif plan:
        if not names or (each and len(names) > 1):
            raise click.UsageError("--plan is for one distribution: name TARGETS, without --each")
        _print_plan(model, names, findings, as_json)
    elif not names:
        print_each(list(model.variables), {"probability": model.marginals(*findings)}, as_json)
    elif each or (as_json and len(names) == 1):
        posteriors = {name: model.query(name, *findings) for name in names}
        print_each(list(posteriors), {"probability": posteriors}, as_json)
    else:
        print_joint(model.query(names, *findings), as_json)


def _print_plan(model: DiscreteModel, names: list[str], findings: Findings, as_json: bool) -> None:
    plan = model.plan(names, *findings)
    if not as_json:
        click.echo(plan)
        return
    costs: dict[str, object] = {"width": plan.width, "cells": plan.cells, "memory": plan.memory}
    if plan.contraction:
        costs["contraction"] = plan.contraction._asdict()
    print_json({"steps": [step._asdict() for step in plan.steps], **costs})


def _print_continuous(
    model: Model,
    names: list[str],
    findings: Findings,
    each: bool,
    mass: float | None,
    as_json: bool,
) -> None:
    """The answer of a model that has continuous variables."""
    if len(names) > 1 and not each:
        print_joint(model.query(names, *findings), as_json)
    elif names:
        print_summaries(
            names, {name: model.query(name, *findings) for name in names}, mass, as_json
        )
    else:
        print_summaries(list(model.variables), model.marginals(*findings), mass, as_json)


def _print_intervals(
    net: DiscreteBayesNet,
    names: list[str],
    findings: Findings,
    level: float,
    seed: int | None,
    as_json: bool,
) -> None:
    columns: dict[str, dict[str, Factor]] = {"probability": {}, "lower": {}, "upper": {}}
    variables = [net.variables[name] for name in names]
    draws = round(max(100 / (1 - level), 1000))
    for variable in variables:
        intervals = [
            net.credible_interval(
                variable.name, state, *findings, level=level, draws=draws, seed=seed
            )
            for state in variable.states
        ]
        for place, column in enumerate(columns.values()):
            column[variable.name] = Factor(variable, [found[place] for found in intervals])
    print_each([variable.name for variable in variables], dict(columns), as_json)


def _checked_marginals(chains: Chains) -> Mapping[str, Factor]:
    try:
        return chains.marginals()
    except NotConverged as error:
        raise NotConverged(
            error.reason, *(_as_rerun(way, chains) for way in error.advice)
        ) from None


def _as_rerun(advice: Advice, chains: Chains) -> Advice:
    """Advice on finished chains as options of this command, which cannot extend them."""
    if advice.function == "extend":
        return Advice(advice.action, gibbs=chains.sweeps + cast("int", advice.arguments["sweeps"]))
    return Advice(advice.action, **advice.arguments)
