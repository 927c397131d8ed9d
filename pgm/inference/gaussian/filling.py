"""Filling the gaps in rows of evidence, each given those before it. The rows must be possible."""

from __future__ import annotations

import numpy as np

from pgm.inference.gaussian.equations import MixedGraph
from pgm.inference.gaussian.solver import batches
from pgm.runtime.arrays import Flags, Floats


def with_states(
    graph: MixedGraph, values: Floats, among: Flags, rng: np.random.Generator | None = None
) -> Floats:
    """The rows with a state for the discrete variables `among` these: the likeliest, or a draw."""
    values = values.copy()
    has_gaps = np.isnan(values).any(axis=0) & among & ~graph.is_continuous[: len(among)]
    for variable in np.flatnonzero(has_gaps).tolist():
        gaps = np.flatnonzero(np.isnan(values[:, variable]))
        for rows, batch in batches(graph, values[gaps], np.array([variable])):
            table = batch.posteriors().tables[variable]
            scores = table if rng is None else table / rng.standard_exponential(table.shape)
            values[gaps[rows], variable] = scores.argmax(axis=1)
    return values


def with_draws(graph: MixedGraph, values: Floats, rng: np.random.Generator) -> Floats:
    """The rows with an exact draw of all that they miss."""
    values = with_states(graph, values, np.ones(values.shape[1], np.bool_), rng)
    if len(targets := np.flatnonzero(np.isnan(values).any(axis=0))):
        for rows, batch in batches(graph, values, targets):
            values[np.ix_(rows, targets)] = batch.draw(rng)
    return values
