"""Matrix products with a few rows, for which BLAS spends most of its time repacking the matrix."""

import numpy as np

from pgm.runtime.arrays import Array
from pgm.runtime.kernel import helper, kernel, reordering

FEW_ROWS = 24
NARROWEST = 128
"""With fewer columns, finding the entries that are not zero costs more than it saves."""


@kernel
def sparse_product(rows: Array, matrix: Array, out: Array) -> None:
    """`rows @ matrix`, adding up the rows that the entries pick, four in a pass."""
    picked = np.zeros(len(matrix) + 4, np.int64)
    amounts = np.zeros(len(matrix) + 4, np.float32)
    for row in range(len(rows)):
        count = np.uint64(0)  # Unsigned, it needs no test for being a negative index.
        for unit in range(len(matrix)):
            picked[count], amounts[count] = unit, rows[row, unit]
            count += np.uint64(rows[row, unit] != 0)
        for spare in range(np.int64(count), np.int64(count) + 3):
            picked[spare], amounts[spare] = picked[0], 0
        for column in range(out.shape[1]):
            out[row, column] = 0
        for at in range(0, np.int64(count), 4):
            _add_four(matrix, picked, amounts, at, out[row])


@helper
@reordering
def _add_four(matrix: Array, picked: Array, amounts: Array, at: int, total: Array) -> None:
    a, b = matrix[picked[at]], matrix[picked[at + 1]]
    c, d = matrix[picked[at + 2]], matrix[picked[at + 3]]
    p, q, r, s = amounts[at], amounts[at + 1], amounts[at + 2], amounts[at + 3]
    for column in range(len(total)):
        total[column] += p * a[column] + q * b[column] + r * c[column] + s * d[column]


@kernel
@reordering
def product_transposed(rows: Array, matrix: Array, out: Array) -> None:
    """Two rows meet four of the matrix at a time, so each load serves several sums.

    At the edges the last row stands in for those that are missing.
    """
    last_row, last = len(rows) - 1, len(matrix) - 1
    for i in range(last // 4 * 4, -1, -4):  # An update has just left the last rows in the cache.
        j = min(i + 1, last)
        k = min(i + 2, last)
        m = min(i + 3, last)
        for a in range(0, len(rows), 2):
            b = min(a + 1, last_row)
            ai = aj = ak = am = bi = bj = bk = bm = np.float32(0)
            for unit in range(matrix.shape[1]):
                x, y = rows[a, unit], rows[b, unit]
                p, q, r, s = matrix[i, unit], matrix[j, unit], matrix[k, unit], matrix[m, unit]
                ai, aj, ak, am = ai + x * p, aj + x * q, ak + x * r, am + x * s
                bi, bj, bk, bm = bi + y * p, bj + y * q, bk + y * r, bm + y * s
            out[a, i], out[a, j], out[a, k], out[a, m] = ai, aj, ak, am
            out[b, i], out[b, j], out[b, k], out[b, m] = bi, bj, bk, bm
