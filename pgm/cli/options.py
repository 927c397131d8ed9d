"""The options that several commands share, and the checks of which options go together."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import click

from pgm.core.names import listed
from pgm.runtime.settings import settings

Command = TypeVar("Command", bound=Callable[..., Any])

ENCODING = "pgm.encoding"
"""Where `--encoding` is kept in the context."""

LEVEL = click.FloatRange(0, 1, min_open=True, max_open=True)
"""The type of a significance level, or of the level of an interval."""

_SIZE = re.compile(r"(\d+\.?\d*|\.\d+) *(?:([kmgt])(i?b)?|b)", re.IGNORECASE)


def together(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    """One decorator that adds all these options, in this order."""

    def add(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return add


def typed(*flags: str) -> list[str]:
    """Those of the running command's options that are on the command line."""
    context = click.get_current_context()
    names = {flag: str(option.name) for option in context.command.params for flag in option.opts}
    return [flag for flag in flags if _is_typed(names[flag])]


def typed_values(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that are on the command line. The library has the defaults of the others."""
    return {name: value for name, value in options.items() if _is_typed(name)}


def _is_typed(name: str) -> bool:
    source = click.get_current_context().get_parameter_source(name)
    return source is click.core.ParameterSource.COMMANDLINE


def only_with(flag: str, *others: str) -> None:
    """Refuse the other options unless `flag` is there too, since they would have no effect."""
    if not typed(flag) and (idle := typed(*others)):
        raise click.UsageError(f"{idle[0]} goes with {flag}")


def not_with(flag: str, what_it_does: str, *others: str) -> None:
    """Refuse the other options if `flag` is there too."""
    if typed(flag) and (clashing := typed(*others)):
        raise click.UsageError(f"{flag} {what_it_does}, so it does not go with {listed(clashing)}")


def _limit_memory(context: click.Context, _: click.Parameter, text: str | None) -> None:
    if text is None:
        return
    size = _SIZE.fullmatch(text.strip())
    if size is None or not float(size[1]):
        raise click.BadParameter(f"{text!r} is not a size with a unit, such as 500MB or 16GiB")
    power = "bkmgt".index((size[2] or "b").lower())
    base = 1000 if size[3] in ("b", "B") else 1024
    context.with_resource(settings(memory_limit=float(size[1]) * base**power))


def _limit_work(context: click.Context, _: click.Parameter, operations: float | None) -> None:
    context.with_resource(settings(work_limit=operations))


def _keep_encoding(context: click.Context, _: click.Parameter, encoding: str | None) -> None:
    context.meta[ENCODING] = encoding or "utf-8-sig"


memory_option = click.option(
    "--memory-limit",
    metavar="SIZE",
    callback=_limit_memory,
    expose_value=False,
    help="The most memory to plan for, such as 16GiB.  [default: 4GiB]",
)
work_option = click.option(
    "--work-limit",
    type=click.FloatRange(min=0),
    metavar="OPERATIONS",
    callback=_limit_work,
    expose_value=False,
    help="The most work to take on when past the memory limit.  [default: 1e12]",
)
encoding_option = click.option(
    "--encoding",
    metavar="NAME",
    callback=_keep_encoding,
    expose_value=False,
    help="That of the model's file, such as cp1252.  [default: UTF-8]",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for scripts.")
seed_option = click.option(
    "--seed", type=click.IntRange(min=0), metavar="N", help="The same seed gives the same result."
)
relabel_option = click.option(
    "--relabel", is_flag=True, help="Change the names and states that the format cannot hold."
)
ignore_option = click.option(
    "--ignore", multiple=True, metavar="COLUMNS", help="Columns to pass over, between commas."
)
keep_option = click.option(
    "--keep", multiple=True, metavar="COLUMNS", help="Columns to copy, such as an id or a date."
)
effort_option = click.option(
    "--effort",
    type=click.FloatRange(min=0, min_open=True),
    default=1.0,
    metavar="X",
    help="Work this many times as long as by default.",
)
