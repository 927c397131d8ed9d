"""`pgm rbm`: train a restricted Boltzmann machine, and use one."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import click
import numpy as np

import pgm
from pgm.cli.failures import Commands
from pgm.cli.info import summary
from pgm.cli.inputs import read_source
from pgm.cli.matrices import file_of, read_data
from pgm.cli.options import (
    encoding_option,
    ignore_option,
    json_option,
    memory_option,
    seed_option,
    typed_values,
)
from pgm.cli.outputs import check_output, check_table_output, table_output_option
from pgm.cli.printing import print_facts
from pgm.data.matrix import is_table, read_matrix
from pgm.rbm import RBMStack
from pgm.rbm.training.hyperparameters import METHOD_NAMES
from pgm.rbm.visible import Readout
from pgm.runtime.display import with_article
from pgm.runtime.errors import InvalidInput

_scale_option = click.option(
    "--divide-by",
    type=click.FloatRange(min=0, min_open=True),
    metavar="X",
    help="Divide every cell, as by 255 for grey levels.",
)


def _as_sizes(context: click.Context, option: click.Parameter, text: str) -> list[int]:
    try:
        return [int(size) for size in text.split(",")]
    except ValueError:
        raise click.BadParameter(f"write whole numbers, like 20 or 500,200, not {text!r}") from None


@click.group(cls=Commands, short_help="Train and use restricted Boltzmann machines.")
def rbm() -> None:
    """Restricted Boltzmann machines.

    DATA is a CSV or TSV file, a .npy file, a sparse matrix that SciPy saved, or an array in a .npz
    file, written as FILE.npz:NAME. Images are flattened.

    \b
    Examples:
      pgm rbm train votes.csv --hidden 20 --output rbm.npz
      pgm rbm train mnist.npz:train_images --divide-by 255 --hidden 500 -o rbm.npz
      pgm rbm train survey.csv --categorical --unit Age=gaussian --hidden 10 -o rbm.npz
      pgm rbm encode rbm.npz votes.csv --output features.csv
      pgm predict rbm.npz survey.csv Party
      pgm draw rbm.npz --output filters.png
    """


@rbm.command(short_help="Learn an RBM from data.")
@click.argument("data")
@click.option(
    "--hidden",
    callback=_as_sizes,
    required=True,
    metavar="N",
    help="The number of hidden units. Several, as in 500,200, make a stack.",
)
@click.option("-o", "--output", required=True, metavar="FILE", help="A .npz or .json file.")
@click.option(
    "--gaussian",
    "visible_units",
    flag_value="gaussian",
    help="Real-valued visible units, in place of binary.",
)
@click.option("--categorical", "visible_units", flag_value="categorical", help="Columns of labels.")
@click.option(
    "--unit",
    "units",
    multiple=True,
    metavar="COLUMN=KIND",
    help="One column's own kind: binary, gaussian or categorical.",
)
@click.option(
    "--ratings",
    "missing",
    flag_value="unstored",
    help="Ratings: a row's empty or unstored cells are no part of its machine.",
)
@click.option("--method", type=click.Choice(METHOD_NAMES), help="[default: auto]")
@click.option("-k", type=int, metavar="N", help="Gibbs steps for each update.  [default: 1]")
@click.option(
    "--epochs", type=int, metavar="N", help="Passes over the data.  [default: until settled]"
)
@click.option("--batch-size", type=int, metavar="N", help="The most rows in a batch.")
@click.option("--learning-rate", type=float, metavar="X", help="The rate at the start.")
@click.option("--weight-decay", type=float, metavar="X", help="The penalty on large weights.")
@click.option("--valid", metavar="DATA", help="Held-out rows, scored after each epoch.")
@click.option("--patience", type=int, metavar="N", help="Stop after N epochs with no gain on them.")
@click.option("--no-check", "check", flag_value=False, default=None, help="Do not check the model.")
@click.option("--device", metavar="NAME", help="A PyTorch device, such as cuda.")
@_scale_option
@ignore_option
@seed_option
@memory_option
@json_option
def train(
    data: str,
    hidden: list[int],
    output: str,
    visible_units: str | None,
    units: tuple[str, ...],
    valid: str | None,
    divide_by: float | None,
    ignore: tuple[str, ...],
    as_json: bool,
    **options: Any,
) -> None:
    """Learn an RBM from DATA, and print the scores of its last epoch.

    \b
    Examples:
      pgm rbm train votes.csv --hidden 20 --seed 0 --output rbm.npz
      pgm rbm train stars.npz --ratings --hidden 50 --output rbm.npz
      pgm rbm train dna.npz:train --valid dna.npz:valid --patience 10 --hidden 23 -o rbm.npz
    """
    check_output(output, [".npz", ".json", ".json.gz"], file_of(data), valid and file_of(valid))
    rows = read_data(data, divide_by, ignore)
    options = typed_values(options)
    options["visible_units"] = _kinds(rows, visible_units, units)
    options["valid"] = None if valid is None else read_data(valid, divide_by, ignore)
    if len(hidden) > 1:
        machine: pgm.RBM | RBMStack = RBMStack.fit(rows, hidden, **options)
    else:
        machine = pgm.RBM.fit(rows, hidden[0], **options)
    pgm.save(machine, output)
    scores = _ends(machine)[1].epochs[-1]._asdict()
    print_facts(summary(machine) | scores | {"saved_as": output}, as_json)


def _kinds(rows: Any, usual: str | None, units: tuple[str, ...]) -> str | dict[str, str] | None:
    """`visible_units`, from the kind of most columns and the options that name the others."""
    if not units:
        return usual
    if is_table(rows):
        names = getattr(rows, "frame", rows).columns
    else:
        names = (f"v{i}" for i in range(read_matrix(rows).values.shape[1]))
    kinds = dict.fromkeys(map(str, names), usual or "binary")
    for text in units:
        name, equals, kind = text.rpartition("=")
        if not equals:
            raise click.UsageError(f"write --unit like Age=gaussian, not {text!r}")
        kinds[name.strip()] = kind.strip().lower()
    return kinds


@rbm.command(short_help="The hidden units' probabilities for each row.")
@click.argument("source", metavar="RBM")
@click.argument("data")
@_scale_option
@table_output_option
@memory_option
@encoding_option
@json_option
def encode(
    source: str, data: str, divide_by: float | None, output: str | None, as_json: bool
) -> None:
    """For each row of DATA, the probability that each hidden unit is on.

    \b
    Examples:
      pgm rbm encode rbm.npz votes.csv --output features.csv
    """
    check_table_output(output, file_of(data))
    machine = _read_machine(source)
    lowest, top = _ends(machine)
    features = machine.encode(read_data(data, divide_by, names=lowest.visible_names))
    _put(features, top.hidden_names, output, as_json)


@rbm.command(short_help="Each missing value's mean, such as a predicted rating.")
@click.argument("source", metavar="RBM")
@click.argument("data")
@_scale_option
@seed_option
@table_output_option
@memory_option
@encoding_option
@json_option
def fill(
    source: str,
    data: str,
    divide_by: float | None,
    seed: int | None,
    output: str | None,
    as_json: bool,
) -> None:
    """DATA with each missing value replaced by its mean, given the rest of its row.

    A categorical unit has its expected value if its states are numbers, and else the probability
    of each state. If any figure is an estimate, the largest error goes to standard error.

    \b
    Examples:
      pgm rbm fill rbm.npz stars.npz --output predicted.csv
    """
    check_table_output(output, file_of(data))
    if not isinstance(machine := _read_machine(source), pgm.RBM):
        raise InvalidInput(f"{source} holds a stack, and this command needs a single RBM")
    rows = read_data(data, divide_by, names=machine.visible_names)
    means, errors = machine.estimate_missing(rows, seed=seed)
    _put(means, Readout(machine._visible).names, output, as_json)
    if largest := np.asarray(errors).max(initial=0):
        click.echo(f"These are estimates, with standard errors of up to {largest:.2g}.", err=True)


@rbm.command(short_help="New rows from the model.")
@click.argument("source", metavar="RBM")
@click.argument("count", type=click.IntRange(min=1), default=10, metavar="[COUNT]")
@click.option(
    "--steps", default=1000, show_default=True, metavar="N", help="Gibbs steps for each row."
)
@click.option(
    "--no-check", "check", flag_value=False, default=True, help="Do not check the chains."
)
@seed_option
@table_output_option
@memory_option
@encoding_option
@json_option
def generate(
    source: str,
    count: int,
    steps: int,
    check: bool,
    seed: int | None,
    output: str | None,
    as_json: bool,
) -> None:
    """COUNT rows of the visible units (10 by default): exact draws, or the ends of Gibbs chains.

    \b
    Examples:
      pgm rbm generate rbm.npz 100 --seed 0 --output dreams.csv
    """
    check_table_output(output)
    machine = _read_machine(source)
    rows = machine.generate(count, steps=steps, seed=seed, check=check)
    lowest = _ends(machine)[0]
    binary = lowest.visible_units == "binary"
    _put(rows.astype(np.int8) if binary else rows, lowest.visible_names, output, as_json)


def _read_machine(source: str) -> pgm.RBM | RBMStack:
    machine = read_source(source)
    if not isinstance(machine, pgm.RBM | RBMStack):
        raise InvalidInput(f"{source} holds {with_article(type(machine).__name__)}, not an RBM")
    return machine


def _ends(machine: pgm.RBM | RBMStack) -> tuple[pgm.RBM, pgm.RBM]:
    """The lowest machine and the top one."""
    machines = machine.machines if isinstance(machine, RBMStack) else (machine,)
    return machines[0], machines[-1]


def _put(values: Any, names: Sequence[str], output: str | None, as_json: bool) -> None:
    import pandas as pd

    from pgm.cli.tables import put_table

    put_table(pd.DataFrame(values, columns=list(names)), output, as_json)
