"""An RBM's rows on their way in, and through some work a block at a time."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from pgm.data.matrix import Data, Matrix, read_matrix
from pgm.rbm.engine.backend import Backend
from pgm.rbm.engine.block_gibbs import BlockGibbs
from pgm.runtime.arrays import Array
from pgm.runtime.memory import FEWER_ROWS, require_memory
from pgm.runtime.progress import Progress

if TYPE_CHECKING:
    from pgm.rbm.rbm import RBM


def read_hidden(rbm: RBM, data: Data) -> Matrix:
    """Rows of the hidden layer's states or probabilities."""
    rows = read_matrix(data, rbm.hidden_names)
    rows.check(binary=True)
    return rows


def sampler(rbm: RBM, seed: int | None) -> BlockGibbs:
    """Block Gibbs sampling on the machine's layers."""
    return BlockGibbs(rbm._layers, Backend(seed))


def by_blocks(
    rbm: RBM,
    rows: Matrix,
    work: Callable[[Array], Array],
    names: Sequence[str] = (),
    width: int = 0,
) -> Any:
    """Work on a few rows at a time, the fewer the greater the `width` of the work on each.

    `names` are those of the result's columns, if it has any.
    """
    blocks = rows.blocks(max(width, *rbm.weights.shape))
    return rows.like(gathered(rows.values, blocks, work), names)


def gathered(rows: Any, blocks: Sequence[slice], work: Callable[[Any], Array]) -> Array:
    """The results of the work on each block of the rows, as one array."""
    count, result = blocks[-1].stop, None
    with Progress("Rows", count) as progress:
        for block in blocks:
            piece = work(rows[block])
            if result is None:
                require_memory(count * piece[:1].nbytes, "the result", FEWER_ROWS)
                result = np.empty((count, *piece.shape[1:]), piece.dtype)
            result[block] = piece
            progress.advance(len(piece))
    assert result is not None
    return result
