"""Output files: checked before the work begins, and replaced in one step when it has ended."""

from __future__ import annotations

import errno
import os
from collections.abc import Collection
from typing import Any

import click

from pgm.cli.options import not_with
from pgm.formats.registry import FORMATS
from pgm.runtime.errors import FormatError, InvalidInput

DPI = 150
PICTURES = (".png", ".svg", ".pdf")
TABLES = (".csv", ".tsv")
MODELS = tuple(extension + packing for packing in ("", ".gz") for extension in FORMATS)

table_output_option = click.option(
    "-o", "--output", metavar="FILE", help="Write a .csv or .tsv file in place of printing."
)
model_output_option = click.option(
    "-o", "--output", metavar="FILE", help="Where to save the model, such as net.json."
)
picture_option = click.option(
    "--picture", metavar="FILE", help="Draw the answer too, as .png, .svg or .pdf."
)


def check_output(path: str | None, extensions: Collection[str], *inputs: str | None) -> None:
    """Refuse a path if writing to it is bound to fail, or would destroy one of the inputs."""
    if path is None:
        return
    if not path.lower().endswith(tuple(extensions)):
        choices = ", ".join(extension for extension in extensions if not extension.endswith(".gz"))
        raise FormatError(f"the extension must be one of {choices}", path)
    target = os.path.realpath(os.path.expanduser(path))
    if not os.path.isdir(os.path.dirname(target)):
        raise FileNotFoundError(errno.ENOENT, "there is no such folder", os.path.dirname(path))
    for source in map(os.path.expanduser, filter(None, inputs)):
        if os.path.exists(target) and os.path.exists(source) and os.path.samefile(source, target):
            raise InvalidInput(f"{path} is also an input: write to another file")


def check_table_output(path: str | None, *inputs: str | None) -> None:
    """As `check_output`, for a table that is printed if there is no path."""
    not_with("--json", "prints the table", "--output")
    check_output(path, TABLES, *inputs)


def save_picture(
    thing: object, path: str, kind: str | None = None, dpi: int = DPI, **options: Any
) -> None:
    """Draw with the options of `pgm.draw`, in the format that the path's extension gives."""
    from pgm.formats.shared.atomic import atomic_path
    from pgm.plot.figures import rendered
    from pgm.plot.request import Request

    content = rendered(thing, kind, Request(**options), path.lower()[-3:], dpi)
    with atomic_path(path) as temporary:
        temporary.write_bytes(content)
