"""Queries about a table of cases at once: labels to codes, the row engine, codes to labels."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, Literal, get_args

import numpy as np
import pandas as pd

from pgm.core.evidence import UNOBSERVED
from pgm.core.names import Names, as_ordered_names, check_choice, spelled
from pgm.data.cases import Cases, Codes, Rows, distinct_rows, evidence_of, row_name, state_type
from pgm.data.decoding import as_column, as_prediction, bytes_per_row, replaced
from pgm.data.encoding import read_evidence
from pgm.data.frames import Unseen as Unseen
from pgm.data.frames import UserTable
from pgm.data.matching import evidence_columns
from pgm.inference.rows.engine import Answers, row_completions, row_posteriors
from pgm.runtime.arrays import Floats
from pgm.runtime.errors import Advice, ImpossibleEvidence, InvalidInput

if TYPE_CHECKING:
    from pgm.model.discrete import DiscreteModel
    from pgm.model.model import Model

Impossible = Literal["error", "nan"]

_BYTES_PER_ROW_DECODED = 20  # One column's codes and labels, on their way back to the user's type.


def predict_proba(
    model: DiscreteModel, table: UserTable, targets: Names, impossible: Impossible, ignore: Names
) -> pd.DataFrame:
    """Each row's distribution of a target, or of several side by side."""
    names, frames = target_names(model, targets), []
    held = 8 * sum(len(model.variables[name]) for name in names)
    cases = read_evidence(table, model._domain.variables, ignore=ignore, unread=names)
    for name in names:
        states = state_type(model.variables[name]).categories.rename(name)
        blocks = _row_posteriors(model, table, cases, name, impossible, held)  # Checks the memory.
        posteriors = np.empty((len(cases), len(states)))
        for block in blocks:
            posteriors[block.rows] = block.values
            posteriors[block.rows][np.isneginf(block.log_weights)] = np.nan
        frames.append(pd.DataFrame(posteriors, cases.index, states, copy=False))
    return side_by_side(frames, names, targets)


def side_by_side(frames: list[pd.DataFrame], names: list[str], targets: Names) -> pd.DataFrame:
    """One target's distributions, or those of a list of targets, each under its name."""
    if is_one(targets):
        return frames[0]
    return pd.concat(frames, axis=1, keys=names, names=["variable", "state"])


def predict(
    model: DiscreteModel, table: UserTable, targets: Names, impossible: Impossible, ignore: Names
) -> pd.Series | pd.DataFrame:
    """Each row's most probable state of a target, or of each of several."""
    names, columns = target_names(model, targets), []
    held = _BYTES_PER_ROW_DECODED * len(names)
    cases = read_evidence(table, model._domain.variables, ignore=ignore, unread=names)
    for name in names:
        blocks = _row_posteriors(model, table, cases, name, impossible, held)  # Checks the memory.
        states = np.empty(len(cases), cases.codes.dtype)
        for block in blocks:
            best = block.values.argmax(axis=1)
            states[block.rows] = np.where(np.isneginf(block.log_weights), UNOBSERVED, best)
        cells = as_prediction(table, model.variables[name], states)
        columns.append(pd.Series(cells, cases.index, cells.dtype, name=name, copy=False))
    return columns[0] if is_one(targets) else pd.concat(columns, axis=1)


def is_one(targets: Names) -> bool:
    """Whether this is one name, and not a list of them."""
    return isinstance(spelled(targets), str)


def target_names(model: Model, targets: Names) -> list[str]:
    """The names of a prediction's targets, checked."""
    if not (names := as_ordered_names(targets, "the targets")):
        raise InvalidInput("a prediction needs at least one target")
    return [model.variables[name].name for name in names]


def impute(
    model: DiscreteModel, table: UserTable, impossible: Impossible, ignore: Names
) -> pd.DataFrame:
    """The table with its missing values filled."""
    cases = read_evidence(table, model._domain.variables, ignore=ignore)
    columns = evidence_columns(table, cases.names, ignore)
    codes = cases.codes
    require_each_row(model, cases, list(columns))
    per_row = bytes_per_row(table, columns.values()) + _BYTES_PER_ROW_DECODED
    filled = np.isin(cases.names, list(columns))
    held = table.size + per_row * len(cases)
    blocks = row_completions(model._solver, codes, filled, held)
    for block in _possible_rows(model, blocks, cases, impossible):
        possible = ~np.isneginf(block.log_weights)
        np.copyto(codes[:, block.rows], block.values.T, where=possible)
    cells = {
        columns[v.name]: as_column(table.column(columns[v.name]), v, states, keep=True)
        for v, states in zip(cases.variables, codes, strict=True)
        if v.name in columns
    }
    return replaced(table, cells)


def log_likelihood(
    model: DiscreteModel, table: UserTable, impossible: Impossible, ignore: Names
) -> pd.Series:
    """The log of each row's probability, given its inputs if the model has any."""
    cases = read_evidence(table, model._domain.variables, ignore=ignore)

    def log_weights(codes: Codes, held: float) -> Floats:
        blocks = row_posteriors(model._solver, codes, held=held + table.size + 11 * len(cases))
        logs = np.empty(len(cases))  # Only once the line above has found room for it.
        for block in _possible_rows(model, blocks, cases, impossible):
            logs[block.rows] = block.log_weights
        logs[np.isneginf(logs)] = np.nan
        return logs

    log_total: Floats | float
    if inputs := getattr(model, "inputs", ()):
        require_each_row(model, cases, [])
        only_inputs = np.where(np.isin(cases.names, list(inputs))[:, None], cases.codes, UNOBSERVED)
        log_total = log_weights(only_inputs, only_inputs.nbytes)
    else:
        if model._guard:
            columns = evidence_columns(table, cases.names, ignore)
            model._guard.require(columns, model._domain.evidence())
        log_total = 0.0 if model._directed else model._log_weight(model._domain.evidence(), "auto")
    logs = log_weights(cases.codes, 0)
    logs -= log_total
    return pd.Series(
        np.minimum(logs, 0.0, out=logs), cases.index, name="log_likelihood", copy=False
    )


def table_for(model: Model, rows: Rows, unseen: Unseen) -> UserTable:
    """The rows with named columns, set to read labels that are no states as the user asks."""
    table = rows if isinstance(rows, UserTable) else UserTable(model._named_rows(rows))
    return table.with_unseen(unseen)


def _row_posteriors(
    model: DiscreteModel,
    table: UserTable,
    cases: Cases,
    target: str,
    impossible: Impossible,
    bytes_per_row: int,
) -> Iterator[Answers]:
    """`bytes_per_row` is what the caller's result takes."""
    require_each_row(model, cases, [target])
    held = table.size + bytes_per_row * len(cases)
    blocks = row_posteriors(model._solver, cases.codes, model._domain.number(target), held)
    return _possible_rows(model, blocks, cases, impossible)


def _possible_rows(
    model: DiscreteModel, blocks: Iterable[Answers], cases: Cases, impossible: Impossible
) -> Iterator[Answers]:
    """The blocks, stopping at the first impossible row unless the user asked for NaN."""
    check_impossible(impossible)
    for block in blocks:
        if impossible == "error" and (zero := np.isneginf(block.log_weights)).any():
            row = block.rows.start + int(zero.argmax())
            raise impossible_row(
                model._domain.impossible(evidence_of(cases.codes, row)), cases, row
            )
        yield block


def check_impossible(impossible: Impossible) -> None:
    """Refuse any other way with impossible rows."""
    check_choice(impossible, "way with impossible rows", get_args(Impossible))


def impossible_row(error: ImpossibleEvidence, cases: Cases, row: int) -> ImpossibleEvidence:
    """The error for one row's evidence, with the row's name."""
    return ImpossibleEvidence(
        f"in {row_name(cases.index, row)}, {error.reason}",
        *error.advice,
        Advice("leave such rows unanswered", impossible="nan"),
    )


def require_each_row(model: Any, cases: Cases, *queries: list[str]) -> None:
    """Ask a model's guard, if it has one, about each list of targets given each row."""
    if model._guard:
        for row in distinct_rows(cases.codes)[0]:
            for targets in queries:
                model._guard.require(targets, evidence_of(cases.codes, row))
