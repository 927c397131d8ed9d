"""Errors as one line, with the library's advice put in the terms of the command line."""

from collections.abc import Iterator
from contextlib import contextmanager

import click

from pgm.cli.advice import in_shell_terms
from pgm.runtime.errors import Error


class Commands(click.Group):
    """A group whose commands fail with one line."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _one_line_errors(ctx):
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> object:
        with _one_line_errors(ctx):
            return super().invoke(ctx)


@contextmanager
def _one_line_errors(ctx: click.Context) -> Iterator[None]:
    """A faulty command line exits with status 2, and any other failure with 1."""
    try:
        yield
    except (BrokenPipeError, click.exceptions.NoArgsIsHelpError):
        raise  # Click ends quietly on the one, and prints the help on the other.
    except click.UsageError as error:
        hint = f" See '{error.ctx.command_path} --help'." if error.ctx else ""
        message = error.format_message()
        if not message.endswith("--help'."):  # An inner group has added the hint already.
            message += ("" if message.endswith((".", "?", "?)")) else ".") + hint
        raise _failure(message, 2) from None
    except Error as error:
        raise _failure(in_shell_terms(error, _running(ctx))) from None
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        raise _failure(place + (error.strerror or str(error))) from None
    except MemoryError:
        raise _failure("this machine ran out of memory: set a lower --memory-limit") from None


def _running(ctx: click.Context) -> click.Command:
    """The subcommand that was invoked, or else the group itself."""
    group, name = ctx.command, ctx.invoked_subcommand
    return (name and isinstance(group, click.Group) and group.get_command(ctx, name)) or group


def _failure(message: str, status: int = 1) -> click.ClickException:
    line = " ".join(map(str.strip, message.splitlines()))
    return click.UsageError(line) if status == 2 else click.ClickException(line)
