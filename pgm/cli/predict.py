"""`pgm predict`: an exact answer for every row of a table."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

import pgm
from pgm.cli.inputs import read_model, require_discrete, split_names
from pgm.cli.options import encoding_option, ignore_option, json_option, keep_option, memory_option
from pgm.cli.outputs import check_table_output, table_output_option

if TYPE_CHECKING:
    import pandas as pd

    from pgm.core.continuous import AnyVariable
    from pgm.data.frames import UserTable


@click.command(
    short_help="Predict a variable, or fill the missing values, in every row of a table."
)
@click.argument("source", metavar="MODEL")
@click.argument("table", metavar="TABLE")
@click.argument("targets", nargs=-1)
@ignore_option
@keep_option
@click.option(
    "--impossible",
    type=click.Choice(["error", "nan", "blank"]),
    default="error",
    show_default=True,
    help="What a row of probability zero gives: an error, or empty cells (nan or blank).",
)
@click.option(
    "--unseen",
    type=click.Choice(["error", "missing"]),
    default="error",
    show_default=True,
    help="What a label that is no state of its variable counts as.",
)
@table_output_option
@memory_option
@encoding_option
@json_option
def predict(
    source: str,
    table: str,
    targets: tuple[str, ...],
    ignore: tuple[str, ...],
    keep: tuple[str, ...],
    impossible: str,
    unseen: str,
    output: str | None,
    as_json: bool,
) -> None:
    """For each row of a table: the most probable state of each of TARGETS, and its distribution.

    A continuous target gets its mean and standard deviation.
    Missing values are unobserved, and no target's own column is used. With no TARGETS, the
    table comes back with each row's missing values filled by their jointly most probable states.

    \b
    Examples:
      pgm predict asia cases.csv lung
      pgm predict net.json new.csv Survived --keep PassengerId --output scored.csv
      pgm predict asia gaps.csv --output filled.csv
    """
    from pgm.cli.tables import kept_columns, put_table, read_table, side_by_side

    check_table_output(output, table)
    model: Any = read_model(source)
    is_network = isinstance(model, pgm.DiscreteModel | pgm.BayesNet)
    if not (targets or is_network):
        require_discrete(model, source)
    rows = read_table(table)
    kept = [rows.position(name) for name in split_names(keep, rows.names)]
    used = {rows.find(name) for name in model.variables}
    passed_over = split_names(ignore, rows.names) + [rows.names[i] for i in kept if i not in used]
    options = {"impossible": "error" if impossible == "error" else "nan", "ignore": passed_over}
    options |= {"unseen": unseen} if is_network else {}
    if not targets:
        result = side_by_side(kept_columns(rows, []), model.impute(rows, **options))
    else:
        names = [model.variables[name].name for name in split_names(targets, model.variables)]
        found = model.predict_proba(rows, names[0] if len(names) == 1 else names, **options)
        answers = [
            _answers(rows, model.variables[name], found if len(names) == 1 else found[name])
            for name in names
        ]
        result = side_by_side(kept_columns(rows, kept), *answers)
    put_table(result, output, as_json)


def _answers(rows: UserTable, target: AnyVariable, posteriors: pd.DataFrame) -> pd.DataFrame:
    import numpy as np
    import pandas as pd

    from pgm.data.decoding import as_prediction

    values = posteriors.to_numpy()
    if isinstance(target, pgm.Continuous):
        return pd.DataFrame(values, columns=[f"predicted {target.name}", f"sd({target.name})"])
    answers = pd.DataFrame(
        values, columns=[f"P({target.name}={s})" for s in target.states], copy=False
    )
    best = values.argmax(axis=1)
    best[np.isnan(values[:, 0])] = -1
    answers.insert(0, f"predicted {target.name}", as_prediction(rows, target, best))
    return answers
