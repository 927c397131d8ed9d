"""The few operations in which sampling and training two layers spend their time.

Everything else is written with the operators that NumPy and PyTorch share, so another device
needs only another `Backend`. Arrays are float32 with a row for each case or chain.

A product goes to BLAS, or else to `few_rows` or `set_bits` where those are quicker.

Kernels that reorder their sums are always compiled, so that a seed gives one result.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from pgm.rbm.engine import elementwise, few_rows, set_bits
from pgm.rbm.engine.few_rows import FEW_ROWS, NARROWEST
from pgm.rbm.engine.kinds import softmax
from pgm.rbm.engine.set_bits import SetBits
from pgm.runtime.arrays import Array
from pgm.runtime.parallel import thread_count
from pgm.runtime.rng import generator

Tensor = Any
"""An array on the device of some `Backend`."""

_SPARSE_ENOUGH = 0.25  # The share of set bits at which BLAS on one thread is as fast.
_LISTED_BELOW = 0.7  # The same for sums in 16 bits.


class Backend:
    """NumPy and kernels on the processor, with one stream of random numbers."""

    def __init__(self, seed: int | None, *stream: int) -> None:
        self.rng = generator(seed, *stream)

    def array(self, values: Array) -> Tensor:
        """The values in float32 on the device. They are copied only if they must be."""
        return np.ascontiguousarray(values, np.float32)

    def numpy(self, values: Tensor) -> Array:
        """A float64 copy in NumPy."""
        return np.array(values, np.float64)

    def stack(self, pieces: list[Tensor]) -> Tensor:
        """The rows of all the pieces."""
        return np.concatenate(pieces)

    def listed(self, bits: Tensor, width: int) -> Tensor | SetBits:
        """Rows of zeros and ones, in the best form for rough products with `width` columns."""
        is_large = width >= NARROWEST and len(bits) > FEW_ROWS
        if is_large and _share_set(bits) < _LISTED_BELOW / thread_count():
            return set_bits.set_bits(bits)
        return bits

    def product(self, rows: Tensor | SetBits, matrix: Tensor) -> Tensor:
        """`rows @ matrix`."""
        if isinstance(rows, SetBits):
            return set_bits.product(rows, matrix)
        if not _is_sparse_faster(rows, matrix):
            return rows @ matrix
        out = np.empty((len(rows), matrix.shape[1]), np.float32)
        few_rows.sparse_product.compiled(rows, matrix, out)
        return out

    def product_transposed(self, rows: Tensor, matrix: Tensor) -> Tensor:
        """`rows @ matrix.T`."""
        if len(rows) > FEW_ROWS or matrix.shape[1] < NARROWEST:
            return rows @ matrix.T
        out = np.empty((len(rows), len(matrix)), np.float32)
        few_rows.product_transposed.compiled(rows, matrix, out)
        return out

    def centre_and_scale(
        self, rows: Tensor, centre: Tensor, by_row: Tensor, by_column: Tensor
    ) -> None:
        """In place, take the centre off each row, and scale by row and by column."""
        elementwise.centre_and_scale.sized(3 * rows.size)(rows, centre, by_row, by_column)

    def sigmoid(self, fields: Tensor, bias: Tensor) -> Tensor:
        """1 / (1 + exp(−fields − bias)), overwriting `fields`."""
        elementwise.sigmoids.sized(20 * fields.size)(fields, bias)
        return fields

    def softmax(self, fields: Tensor) -> Tensor:
        """Log weights as probabilities along the second axis."""
        return softmax(fields, axis=1)

    def softplus_sums(self, fields: Tensor, bias: Tensor) -> Array:
        """For each row, Σ log(1 + exp(fields + bias)), as float64 in NumPy."""
        sums = np.zeros(len(fields))
        elementwise.softplus_sums.compiled(fields, bias, sums)
        return sums

    def bernoulli(self, probabilities: Tensor) -> Tensor:
        """Ones with these probabilities, and zeros."""
        bits = np.empty(probabilities.shape, np.float32)
        key = np.uint64(self.rng.bit_generator.random_raw())
        elementwise.flips.sized(10 * bits.size)(probabilities.reshape(-1), key, bits.reshape(-1))
        return bits

    def uniform(self, shape: tuple[int, ...]) -> Tensor:
        """Draws between 0 and 1."""
        return self.rng.random(shape, np.float32)

    def noise(self, shape: tuple[int, ...]) -> Tensor:
        """Standard normal draws."""
        return self.rng.standard_normal(shape, np.float32)


def _is_sparse_faster(rows: Array, matrix: Array) -> bool:
    if matrix.shape[1] < NARROWEST or not rows.size:
        return False
    if min(rows.shape) <= FEW_ROWS:
        return True
    return thread_count() == 1 and _share_set(rows) < _SPARSE_ENOUGH


def _share_set(rows: Array) -> float:
    """The share of entries that are not zero, in a few of the rows."""
    probe = rows[:: len(rows) // 8 + 1]
    return int(np.count_nonzero(probe != 0)) / probe.size
