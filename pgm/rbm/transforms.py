"""An RBM as a machine: rows go up to the hidden layer, and come down again."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from pgm.data.matrix import Data, Matrix, SparseRows, row_blocks
from pgm.rbm.engine.incomplete import exact_means, shared_states
from pgm.rbm.engine.layers import hidden_means, visible_means
from pgm.rbm.rows import by_blocks, gathered, read_hidden, sampler
from pgm.runtime.arrays import Array, Floats
from pgm.runtime.checks import as_count

if TYPE_CHECKING:
    from pgm.rbm.rbm import RBM


def encode(rbm: RBM, visible: Data) -> Any:
    """P(h | v), with missing values summed out."""
    rows = rbm._visible.read(visible, missing=True)
    layers = rbm._layers
    if layers.kinds.are_binary and not rows.has_missing():
        if isinstance(rows.values, SparseRows):
            return _encode_sparse(rbm, rows.values.matrix)
        if rows.values.dtype == np.float32:
            return by_blocks(rbm, rows, sampler(rbm, 0).hidden_means, rbm.hidden_names)
    return by_blocks(rbm, rows, partial(_hidden_means, rbm), rbm.hidden_names)


def _encode_sparse(rbm: RBM, matrix: Any) -> Floats:
    """At a cost in proportion to the stored cells."""
    blocks = row_blocks(matrix.shape[0], len(rbm.hidden_bias))
    return gathered(matrix, blocks, partial(hidden_means, rbm._layers))


def decode(rbm: RBM, hidden: Data) -> Any:
    """The mean of v given h."""
    rows = read_hidden(rbm, hidden)
    return by_blocks(rbm, rows, partial(_visible_means, rbm), rbm._visible.column_names)


def reconstruct(rbm: RBM, visible: Data) -> Any:
    """Up and down again, by means."""
    rows = rbm._visible.read(visible, missing=True)
    names = rbm._visible.column_names
    return by_blocks(rbm, rows, lambda v: _visible_means(rbm, _hidden_means(rbm, v)), names)


def sample_hidden(rbm: RBM, visible: Data, seed: int | None) -> Any:
    """A draw from P(h | v)."""
    gibbs = sampler(rbm, seed)

    def draw(rows: Array) -> Array:
        backend = gibbs.backend
        return backend.numpy(gibbs.draw_hidden(backend.array(rbm._to_layers(rows))))

    return by_blocks(rbm, rbm._visible.read(visible), draw, rbm.hidden_names)


def sample_visible(rbm: RBM, hidden: Data, seed: int | None) -> Any:
    """A draw from P(v | h)."""
    gibbs = sampler(rbm, seed)
    return _drawn(
        rbm, read_hidden(rbm, hidden), lambda h: gibbs.draw_visible(gibbs.backend.array(h))
    )


def gibbs_steps(rbm: RBM, visible: Data, steps: int, seed: int | None) -> Any:
    """Up and down again, by draws."""
    gibbs = sampler(rbm, seed)
    steps = as_count(steps, "steps")
    rows = rbm._visible.read(visible)
    return _drawn(rbm, rows, lambda v: gibbs.run(gibbs.backend.array(rbm._to_layers(v)), steps))


def _drawn(rbm: RBM, rows: Matrix, draw: Callable[[Array], Array]) -> Any:
    """A visible row for each of the rows, as the user's labels."""

    def values(block: Array) -> Floats:
        return rbm._visible.collapsed(rbm._from_layers(draw(block).astype(np.float64)))

    return rbm._visible.labelled(by_blocks(rbm, Matrix(rows.values), values), rows)


def _hidden_means(rbm: RBM, visible: Array) -> Floats:
    layers = rbm._layers
    columns = rbm._to_layers(visible)
    means = hidden_means(layers, columns)
    open_rows = np.flatnonzero(np.isnan(columns).any(axis=1))
    for part in Matrix(columns[open_rows]).blocks(shared_states(layers)) if len(open_rows) else ():
        means[open_rows[part]] = exact_means(layers, columns[open_rows[part]], of_hidden=True)
    return means


def _visible_means(rbm: RBM, hidden: Array) -> Array:
    return rbm._from_layers(visible_means(rbm._layers, hidden))
