"""Tables of cases in, and tables of results out: aligned, or as CSV or JSON.

A spreadsheet runs a cell that starts with =, +, - or @ as a formula. In CSV such a text gets an
apostrophe in front, which pgm's own reader takes off again. Numbers are left alone.
"""

from __future__ import annotations

import io
import re
import sys
from collections.abc import Iterator
from typing import TextIO

import click
import numpy as np
import pandas as pd

from pgm.cli.printing import print_table
from pgm.core.label_values import number_of
from pgm.data.csv import ENCODING, read_delimited, read_stream
from pgm.data.csv_layout import SEPARATORS
from pgm.data.frames import UserTable, is_other_format
from pgm.formats.shared.atomic import atomic_path
from pgm.runtime.budget import block_length
from pgm.runtime.errors import Advice, InvalidInput
from pgm.runtime.parallel import spans

_FORMULA = re.compile(r"\s*'*[-=+@]")
_MOST_ALIGNED = 1_000
_CELLS_AT_A_TIME = 2**20
_BYTES_PER_CELL = 128


def read_table(path: str, empty_lines: bool = False) -> UserTable:
    """The table in a file, or with "-" in CSV on standard input."""
    if is_other_format(path):
        return UserTable(path)
    if path != "-":
        return UserTable(read_delimited(path, empty_lines), verbatim=True)
    stream = io.TextIOWrapper(sys.stdin.buffer, ENCODING, newline="")
    return UserTable(read_stream(stream, "standard input", empty_lines), verbatim=True)


def side_by_side(*parts: pd.DataFrame) -> pd.DataFrame:
    """The columns of tables that have the same rows, such as those of `--keep` and the answers."""
    joined = pd.concat([part.reset_index(drop=True) for part in parts], axis=1)
    if joined.columns.has_duplicates:
        twice = joined.columns[joined.columns.duplicated()][0]
        raise InvalidInput(
            f"the result would have two columns named {twice}", Advice("keep only one")
        )
    return joined


def kept_columns(rows: UserTable, positions: list[int]) -> pd.DataFrame:
    """These columns, after the rows' names if the file's first column had no heading."""
    kept = rows.frame.iloc[:, positions].reset_index(drop=True)
    if not pd.api.types.is_integer_dtype(rows.frame.index):
        kept.insert(0, "", rows.frame.index)
    return kept


def put_table(frame: pd.DataFrame, output: str | None, as_json: bool) -> None:
    """Write the table to `output`, or else print it."""
    if output is not None:
        with atomic_path(output) as path, open(path, "w", encoding="utf-8", newline="") as file:
            _write(frame, file, "\t" if output.lower().endswith(".tsv") else ",")
    elif as_json:
        _print_records(frame)
    elif sys.stdout.isatty() and len(frame) <= _MOST_ALIGNED:
        cells = frame.astype(object).where(frame.notna(), "")
        print_table([list(frame.columns), *cells.to_numpy().tolist()])
    else:
        _write(frame, sys.stdout, ",")


def _blocks(frame: pd.DataFrame) -> Iterator[pd.DataFrame]:
    width = frame.shape[1]
    step = block_length(_BYTES_PER_CELL * width, _CELLS_AT_A_TIME // width)
    return (frame.iloc[rows] for rows in spans(len(frame), step))


def _print_records(frame: pd.DataFrame) -> None:
    import json

    click.echo("[", nl=False)
    for number, block in enumerate(_blocks(frame)):
        cells = block.astype(object).where(block.notna(), None)
        records = map(json.dumps, cells.to_dict("records"))
        click.echo(",\n " * bool(number) + ",\n ".join(records), nl=False)
    click.echo("]")


def _write(frame: pd.DataFrame, file: TextIO, separator: str) -> None:
    """Each distinct label is quoted once, which takes half the time of `DataFrame.to_csv`."""
    alone = frame.shape[1] == 1  # A row of one blank cell must not be an empty line.
    file.write(separator.join(_cell(name, alone) for name in frame.columns) + "\n")
    for block in _blocks(frame):
        columns = []
        for _, column in block.items():
            picks, labels = pd.factorize(column)
            numbers = labels.dtype.kind == "f"
            texts = [str(x) if numbers else _cell(x, alone) for x in labels.to_numpy()]
            columns.append(np.array([*texts, _cell("", alone)], object)[picks].tolist())
        file.write("\n".join(map(separator.join, zip(*columns, strict=True))) + "\n")


def _cell(label: object, alone: bool) -> str:
    text = str(label)
    text = "'" + text.lstrip() if _FORMULA.match(text) and number_of(text) is None else text
    # Every separator is quoted, so that no reader can take another for the file's own.
    quoted = any(sign in text for sign in SEPARATORS + '"\r\n') or (alone and not text.strip())
    return '"' + text.replace('"', '""') + '"' if quoted else text
