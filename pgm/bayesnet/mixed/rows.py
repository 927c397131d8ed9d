"""Queries on a mixed network about a table of cases at once."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pgm.core.continuous import Continuous
from pgm.core.evidence import UNOBSERVED
from pgm.core.mixed_evidence import MixedEvidence
from pgm.core.names import Names
from pgm.data.cases import Cases, state_type
from pgm.data.decoding import as_column, as_prediction, replaced
from pgm.data.encoding import read_evidence
from pgm.data.frames import UserTable
from pgm.data.matching import evidence_columns
from pgm.inference.gaussian.equations import MixedGraph
from pgm.inference.gaussian.filling import with_states
from pgm.inference.gaussian.solver import Batch, PartPosterior, batches
from pgm.model.rows import (
    Impossible,
    check_impossible,
    impossible_row,
    is_one,
    require_each_row,
    side_by_side,
    target_names,
)
from pgm.runtime.arrays import NONE, Flags, Floats, Ints
from pgm.runtime.budget import block_length
from pgm.runtime.memory import FEWER_ROWS, require_memory
from pgm.runtime.parallel import map_blocks, spans

if TYPE_CHECKING:
    from pgm.bayesnet.mixed.network import MixedBayesNet

Figures = dict[int, Floats]
"""For each target, shaped (figure, row): the probability of each state, or the mean and the sd."""

_CELLS_AT_ONCE = 2**19
_MEAN_AND_SD = ["mean", "sd"]


def predict_proba(
    net: MixedBayesNet, table: UserTable, targets: Names, impossible: Impossible, ignore: Names
) -> pd.DataFrame:
    """Each row's distribution of a target, or of several side by side."""
    names, frames = target_names(net, targets), []
    cases = read_evidence(table, net._domain.variables, ignore=ignore, unread=names)
    figures = _figures(net, cases, names, impossible)
    for name in names:
        variable = net.variables[name]
        own = figures[net._domain.number(name)]
        is_continuous = isinstance(variable, Continuous)
        labels = pd.Index(_MEAN_AND_SD) if is_continuous else state_type(variable).categories
        frames.append(pd.DataFrame(own.T, cases.index, labels.rename(name), copy=False))
    return side_by_side(frames, names, targets)


def predict(
    net: MixedBayesNet, table: UserTable, targets: Names, impossible: Impossible, ignore: Names
) -> pd.Series | pd.DataFrame:
    """Each row's mean or most probable state of a target, or of each of several."""
    names, columns = target_names(net, targets), {}
    cases = read_evidence(table, net._domain.variables, ignore=ignore, unread=names)
    check_impossible(impossible)
    if (linear := _linear(net, cases, names)) is not None:
        frame = pd.DataFrame(linear[0].T, cases.index, names, copy=False)
        return frame[names[0]] if is_one(targets) else frame
    figures = _figures(net, cases, names, impossible)
    for name in names:
        variable = net.variables[name]
        own = figures[net._domain.number(name)]
        cells: Any = own[0]
        if not isinstance(variable, Continuous):
            states = np.where(np.isnan(own[0]), UNOBSERVED, own.argmax(axis=0))
            cells = as_prediction(table, variable, states)
        columns[name] = pd.Series(cells, cases.index, cells.dtype, name=name, copy=False)
    return columns[names[0]] if is_one(targets) else pd.concat(columns.values(), axis=1)


def log_likelihood(
    net: MixedBayesNet, table: UserTable, impossible: Impossible, ignore: Names
) -> pd.Series:
    """The log of each row's density."""
    cases = read_evidence(table, net._domain.variables, ignore=ignore)
    if net._guard:
        net._guard.require(evidence_columns(table, cases.names, ignore), net._domain.evidence())
    logs = np.empty(len(cases))
    for rows, own, _ in _answers(net, cases, NONE, impossible):
        logs[rows] = np.where(own > -np.inf, own, np.nan)
    return pd.Series(logs, cases.index, name="log_likelihood", copy=False)


def impute(
    net: MixedBayesNet, table: UserTable, impossible: Impossible, ignore: Names
) -> pd.DataFrame:
    """The table with its missing values filled."""
    cases = read_evidence(table, net._domain.variables, ignore=ignore)
    columns = evidence_columns(table, cases.names, ignore)
    require_each_row(net, cases, list(columns))
    require_memory(table.size + 24 * cases.codes.size, "the filled table", FEWER_ROWS)
    values = cases.matrix()
    asked = np.isin(cases.names, list(columns))
    for rows, logs, _ in _answers(net, cases, NONE, impossible):
        possible = rows.start + np.flatnonzero(logs > -np.inf)
        values[possible] = _filled(net._mixed_graph, values[possible], asked)
    filled = Cases.from_matrix(cases.variables, values)
    cells = {}
    for variable, codes, has_gaps in zip(
        cases.variables, filled.codes, cases.has_missing, strict=True
    ):
        if variable.name in columns and has_gaps:
            position = columns[variable.name]
            if variable.name in filled.values:
                cells[position] = filled.values[variable.name]
            else:
                cells[position] = as_column(table.column(position), variable, codes, keep=True)
    return replaced(table, cells)


def _filled(graph: MixedGraph, values: Floats, asked: Flags) -> Floats:
    """Labels first, and then the means given those. Variables with no column are summed out."""
    is_continuous = graph.is_continuous[: len(asked)]
    values = with_states(graph, values, asked)
    targets = np.flatnonzero(asked & is_continuous & np.isnan(values).any(axis=0))
    for target, own in _answer_block((graph, values, targets))[1].items():
        np.copyto(values[:, target], own[0], where=np.isnan(values[:, target]))
    return values


def _figures(net: MixedBayesNet, cases: Cases, names: list[str], impossible: Impossible) -> Figures:
    check_impossible(impossible)
    targets = net._numbers(names)
    if (linear := _linear(net, cases, names)) is not None:
        return {
            target: np.stack([means, np.full(len(cases), sd)])
            for target, means, sd in zip(targets.tolist(), *linear, strict=True)
        }
    require_each_row(net, cases, *([name] for name in names))
    heights = np.where(net._mixed_graph.is_continuous[targets], 2, net._domain.sizes[targets])
    require_memory(cases.nbytes + 16 * heights.sum() * len(cases), "the results", FEWER_ROWS)
    figures = {t: np.empty((h, len(cases))) for t, h in zip(targets.tolist(), heights, strict=True)}
    for rows, logs, found in _answers(net, cases, targets, impossible):
        for target, own in found.items():
            figures[target][:, rows] = np.where(logs > -np.inf, own, np.nan)
    return figures


def _linear(net: MixedBayesNet, cases: Cases, names: list[str]) -> tuple[Floats, Floats] | None:
    """The targets' means, shaped (target, row), and their sds, if a short cut gives them.

    In one Gaussian, the means are linear in the observed values, and the sds do not depend on them.
    So if no value is missing, a few rows show that map, and a matrix product does the rest.
    """
    graph = net._mixed_graph
    observed = list(cases.values)
    if not net._is_one_gaussian or net._guard or len(cases) < 4 * (len(observed) + 1):
        return None
    numbers = net._numbers(observed)
    targets = net._numbers(names)
    if not observed or cases.codes[numbers].min() < 0:
        return None
    require_memory(8 * len(cases) * (len(observed) + len(names)), "the results", FEWER_ROWS)
    (prior,) = Batch(graph, np.full((1, len(cases.variables)), np.nan), numbers).posteriors().parts
    centre = prior.means[0, 0]
    steps = np.abs(prior.means[0, 0]) + np.sqrt(prior.variances[0, 0])
    offsets = np.stack([np.ones(len(cases)), *cases.values.values()])
    offsets[1:] -= centre[:, None]
    probes = np.full((len(observed) + 1, len(cases.variables)), np.nan)
    probes[:, numbers] = centre + np.diag(steps, -1)[:, :-1]
    found = [batch.posteriors().parts[0] for _, batch in batches(graph, probes, targets)]
    slopes = np.concatenate([part.means[:, 0] for part in found])
    slopes[1:] = (slopes[1:] - slopes[0]) / steps[:, None]
    return slopes.T @ offsets, np.sqrt(found[0].variances[0, 0])


def _answers(
    net: MixedBayesNet, cases: Cases, targets: Ints, impossible: Impossible
) -> Iterator[tuple[slice, Floats, Figures]]:
    """Each block's rows, their log densities and figures. An impossible row may stop it."""
    check_impossible(impossible)
    width = len(cases.variables)
    blocks = spans(len(cases), block_length(64 * width, _CELLS_AT_ONCE // width + 1))
    jobs = ((net._mixed_graph, cases.matrix(rows), targets) for rows in blocks)
    results = map_blocks(_answer_block, list(jobs) if len(blocks) == 1 else jobs, "Rows")
    for rows, (logs, figures) in zip(blocks, results, strict=True):
        if impossible == "error" and (zero := logs == -np.inf).any():
            row = rows.start + int(zero.argmax())
            evidence = MixedEvidence(cases.matrix(slice(row, row + 1))[0], {})
            raise impossible_row(net._domain.impossible_values(evidence), cases, row)
        yield rows, logs, figures


def _answer_block(job: tuple[MixedGraph, Floats, Ints]) -> tuple[Floats, Figures]:
    graph, values, targets = job
    logs, figures = np.empty(len(values)), Figures()
    for rows, batch in batches(graph, values, targets):
        found = batch.posteriors()
        logs[rows] = found.log_densities
        own = {target: table.T for target, table in found.tables.items()}
        for part in found.parts:
            own |= zip(part.targets.tolist(), _mean_and_sd(part), strict=True)
        for target, cells in own.items():
            figures.setdefault(target, np.empty((len(cells), len(values))))[:, rows] = cells
    return logs, figures


def _mean_and_sd(part: PartPosterior) -> Floats:
    """Shaped (target, figure, row)."""
    means = np.einsum("rc,rct->rt", part.weights, part.means)
    squares = part.variances + np.square(part.means - means[:, None])
    return np.stack([means.T, np.sqrt(np.einsum("rc,rct->tr", part.weights, squares))], axis=1)
