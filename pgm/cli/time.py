"""`pgm time`: follow sequences with a dynamic network, and learn one from them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

import pgm
from pgm.cli.failures import Commands
from pgm.cli.inputs import read_dynamic, split_names
from pgm.cli.options import (
    encoding_option,
    ignore_option,
    json_option,
    keep_option,
    memory_option,
    relabel_option,
    seed_option,
    together,
)
from pgm.cli.outputs import (
    MODELS,
    PICTURES,
    check_output,
    check_table_output,
    picture_option,
    save_picture,
    table_output_option,
)
from pgm.cli.time_learning import by_option, learn, refit

if TYPE_CHECKING:
    import pandas as pd

    from pgm.dynamic.results import Posteriors

_model_and_table = together(
    click.argument("source", metavar="MODEL"),
    click.argument("table", metavar="TABLE"),
    by_option,
    ignore_option,
)
_targets_argument = click.argument("targets", nargs=-1)
_output_options = together(table_output_option, memory_option, encoding_option, json_option)


@click.group(cls=Commands, short_help="Dynamic networks, hidden Markov models and Kalman filters.")
def time() -> None:
    """Follow sequences with a dynamic network, and learn one from them.

    A TABLE has a row for each step, in order, and any cell may be empty.

    \b
    Examples:
      pgm time learn weeks.csv --graph "Wear[-1] -> Wear -> Noise" --latent Wear=2 -o wear.json
      pgm time smooth wear.json weeks.csv Wear --keep week --picture wear.png
      pgm time forecast wear.json weeks.csv --steps 4 --ignore week
    """


class _Job:
    """A model and a table, and where the result goes."""

    def __init__(
        self,
        source: str,
        table: str,
        by: str | None,
        ignore: tuple[str, ...],
        output: str | None,
        as_json: bool,
        keep: tuple[str, ...] = (),
        targets: tuple[str, ...] = (),
        picture: str | None = None,
    ) -> None:
        from pgm.cli.tables import kept_columns, read_table
        from pgm.data.frames import UserTable

        check_table_output(output, table)
        check_output(picture, PICTURES)
        self._output, self._as_json, self._picture = output, as_json, picture
        self.model = read_dynamic(source)
        self.rows = read_table(table, empty_lines=True)
        rows, variables = self.rows, self.model.variables
        kept = [*([] if by is None else [by]), *split_names(keep, rows.names)]
        positions = list(dict.fromkeys(map(rows.position, kept)))
        used = {rows.find(name) for name in variables}
        ignored = split_names(ignore, rows.names)
        used |= set(map(rows.position, ignored if by is None else [*ignored, by]))
        copied = [rows.frame.columns[position] for position in positions if position not in used]
        self.options: dict[str, Any] = {"by": by, "ignore": ignored}
        self._labels = kept_columns(rows, positions)
        if copied:  # As the index they are no variables, but still tell of the rows' order.
            self.rows = UserTable(rows.frame.set_index(copied, append=True), rows.verbatim)
            self.rows.from_file = rows.from_file
        self.targets = split_names(targets, variables) or None

    def put_posteriors(self, found: Posteriors) -> None:
        """By default, those of the variables that are not always observed."""
        import pandas as pd

        names = list(found) if self.targets else found.unknown or list(found)
        parts = []
        for name in names:
            is_number = isinstance(found.variables[name], pgm.Continuous)
            frame = found[name]
            headings = [f"{part}({name})" if is_number else f"P({name}={part})" for part in frame]
            parts.append(frame.set_axis(headings, axis=1))
        if self._picture is not None:
            save_picture(found, self._picture, only=self.targets)
        result = pd.concat(parts, axis=1)
        self.put(result, result.index.to_frame(index=False) if found.kind == "forecast" else None)

    def put(self, result: pd.DataFrame, labels: pd.DataFrame | None = None) -> None:
        """Print or write the result beside the labels of its rows: by default, the kept columns."""
        from pgm.cli.tables import put_table, side_by_side

        labels = self._labels if labels is None else labels
        put_table(side_by_side(labels, result), self._output, self._as_json)


@time.command("filter", short_help="Each step's posteriors, given the rows up to it.")
@_model_and_table
@_targets_argument
@keep_option
@picture_option
@_output_options
def filter_(**options: Any) -> None:
    """The posteriors of TARGETS at each step, given that row and the earlier ones.

    By default the targets are the variables that some row does not observe.

    \b
    Examples:
      pgm time filter wear.json weeks.csv --by machine --keep week
    """
    job = _Job(**options)
    job.put_posteriors(job.model.filter(job.rows, job.targets, **job.options))


@time.command(short_help="Each step's posteriors, given its whole sequence.")
@_model_and_table
@_targets_argument
@keep_option
@picture_option
@_output_options
def smooth(**options: Any) -> None:
    """The posteriors of TARGETS at each step, given all the rows of its sequence.

    By default the targets are the variables that some row does not observe.

    \b
    Examples:
      pgm time smooth wear.json weeks.csv Wear --keep week --picture wear.png
    """
    job = _Job(**options)
    job.put_posteriors(job.model.smooth(job.rows, job.targets, **job.options))


@time.command("most-probable", short_help="The most probable path (Viterbi).")
@_model_and_table
@_targets_argument
@keep_option
@_output_options
def most_probable(**options: Any) -> None:
    """The most probable path of TARGETS together: by default, the variables that have children.

    \b
    Examples:
      pgm time most-probable wear.json weeks.csv --keep week --output path.csv
    """
    job = _Job(**options)
    job.put(job.model.most_probable(job.rows, job.targets, **job.options))


@time.command(short_help="The posteriors of the steps after each sequence.")
@_model_and_table
@_targets_argument
@click.option(
    "--steps",
    type=click.IntRange(min=1),
    default=1,
    show_default=True,
    metavar="N",
    help="How far ahead.",
)
@picture_option
@_output_options
def forecast(steps: int, **options: Any) -> None:
    """The posteriors of TARGETS, by default all the variables, after each sequence has ended.

    \b
    Examples:
      pgm time forecast wear.json weeks.csv Wear --steps 4 --ignore week
    """
    job = _Job(**options)
    job.put_posteriors(job.model.forecast(job.rows, steps, job.targets, **job.options))


@time.command("log-likelihood", short_help="How probable each row is, given those before it.")
@_model_and_table
@keep_option
@click.option("--total", is_flag=True, help="Give only the sum over all the rows.")
@_output_options
def log_likelihood(total: bool, **options: Any) -> None:
    """The log of each row's probability or density, given the earlier rows of its sequence.

    \b
    Examples:
      pgm time log-likelihood wear.json weeks.csv --ignore week --total
    """
    import pandas as pd

    job = _Job(**options)
    logs = job.model.log_likelihood(job.rows, **job.options)
    if total:
        job.put(pd.DataFrame({logs.name: [logs.sum()]}), pd.DataFrame({"rows": [len(logs)]}))
    else:
        job.put(logs.to_frame())


@time.command(short_help="Random sequences, as a table.")
@click.argument("source", metavar="MODEL")
@click.argument("steps", type=click.IntRange(min=1), default=10, metavar="[STEPS]")
@click.option("--sequences", type=click.IntRange(min=1), metavar="N", help="Draw so many.")
@seed_option
@_output_options
def sample(
    source: str,
    steps: int,
    sequences: int | None,
    seed: int | None,
    output: str | None,
    as_json: bool,
) -> None:
    """A random sequence of STEPS steps, 10 by default.

    \b
    Examples:
      pgm time sample wear.json 52 --sequences 100 --seed 0 --output weeks.csv
    """
    from pgm.cli.tables import put_table

    check_table_output(output)
    put_table(read_dynamic(source).sample(steps, sequences=sequences, seed=seed), output, as_json)


@time.command(short_help="Save some steps as an ordinary network.")
@click.argument("source", metavar="MODEL")
@click.argument("steps", type=click.IntRange(min=1))
@click.option("-o", "--output", required=True, metavar="FILE", help="Such as unrolled.json.")
@relabel_option
@memory_option
@encoding_option
def unroll(source: str, steps: int, output: str, relabel: bool) -> None:
    """Save STEPS steps as a Bayesian network for the other commands, with names like Rain[0].

    \b
    Examples:
      pgm time unroll wear.json 5 --output five.json
    """
    check_output(output, MODELS, source)
    pgm.save(read_dynamic(source).unroll(steps), output, relabel=relabel)


time.add_command(learn)
time.add_command(refit)
