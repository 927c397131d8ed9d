"""Distributions on standard output: each variable's own, or a joint one."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import product
from typing import TYPE_CHECKING, Any

import click

from pgm.cli.printing import print_json, print_table
from pgm.core.factor import Factor
from pgm.runtime.errors import Advice
from pgm.runtime.memory import require_memory

if TYPE_CHECKING:
    from pgm.core.joint_mixture import JointMixture
    from pgm.core.mixtures import Mixture

_BYTES_A_PRINTED_CELL = 200


def print_each(names: list[str], columns: dict[str, Mapping[str, Factor]], as_json: bool) -> None:
    """Each column has a figure for every state of every named variable."""
    figures = {
        heading: {name: column[name].to_dict() for name in names}
        for heading, column in columns.items()
    }
    first, *others = figures.values()
    if as_json:
        print_json(figures if others else first)
    else:
        _print_by_variable(names, "state", figures)


def print_summaries(
    names: list[str], marginals: Mapping[str, Factor | Mixture], mass: float | None, as_json: bool
) -> None:
    """The mean and sd of each continuous variable, and the probabilities of each discrete one.

    With `mass`, also the central range that holds so much probability.
    """
    figures: dict[str, dict[Any, float]] = {name: marginals[name].to_dict() for name in names}
    for name, own in figures.items():
        if mass is not None and not isinstance(posterior := marginals[name], Factor):
            own |= posterior.interval(mass)._asdict()
    if as_json:
        print_json(figures)
    else:
        _print_by_variable(list(figures), "figure", {"value": figures})


def _print_by_variable(
    names: list[str], label_heading: str, columns: dict[str, dict[str, dict[Any, float]]]
) -> None:
    """A row for each label of each variable. A column maps names, then labels, to figures."""
    first = next(iter(columns.values()))
    rows = [
        ["" if position else name, str(label), *(own[name][label] for own in columns.values())]
        for name in names
        for position, label in enumerate(first[name])
    ]
    print_table([["variable", label_heading, *columns], *rows], 2)


def print_joint(joint: Factor | JointMixture, as_json: bool) -> None:
    """A row for each joint state, or the moments of continuous variables."""
    if not isinstance(joint, Factor):
        if as_json:
            table = joint.to_frame().reset_index().astype(object)
            print_json(table.where(table.notna(), None).to_dict("records"))
        else:
            click.echo(joint)
        return
    names = joint.names
    size = _BYTES_A_PRINTED_CELL * joint.values.size * (len(names) + 1)
    require_memory(
        size,
        "printing the joint distribution",
        Advice("print each target's own", each=True),
        Advice("name fewer targets"),
    )
    states = product(*(variable.states for variable in joint.variables))
    cells = zip(states, joint.values.ravel().tolist(), strict=True)
    if as_json:
        print_json(
            [
                {"assignment": dict(zip(names, labels, strict=True)), "probability": probability}
                for labels, probability in cells
            ]
        )
    else:
        rows = [[*map(str, labels), probability] for labels, probability in cells]
        print_table([[*names, "probability"], *rows], len(names))
