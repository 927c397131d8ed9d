"""Sums over units whose field is x[a] + y[b], for every pair of an a and a b.

1 + exp(x + y) = (1 + exp x) · (σ(−x) + σ(x) · exp y) needs no exp for each pair, and a product of
such terms needs one log for hundreds of units. A categorical unit's sum factors in the same way.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from pgm.rbm.engine.kinds import sigmoid, softmax, softplus
from pgm.runtime.arrays import Floats, log_sum_exp
from pgm.runtime.kernel import kernel

_WIDEST_PRODUCT = 600.0  # in logs; a float holds 709
_TILE = 32  # units, whose rows of exp y stay in the cache together


def softplus_sums(x: Floats, y: Floats) -> Floats:
    """sums[a, b] = Σᵢ softplus(x[a, i] + y[b, i])."""
    reach = np.abs(y).max(axis=0, initial=0)
    tame = reach <= _WIDEST_PRODUCT / 2
    sums = np.zeros((len(x), len(y)))
    if not tame.all():
        for unit in np.flatnonzero(~tame):
            sums += softplus(x[:, unit, None] + y[:, unit])
        x, y, reach = x[:, tame], y[:, tame], reach[tame]
    sums += softplus(x).sum(axis=1)[:, None]
    x = np.ascontiguousarray(x)  # The kernel is compiled for one layout.
    off = sigmoid(-x)
    on = sigmoid(x)
    boosts = np.exp(y.T, order="C")
    for first, stop in _safe_runs(reach):
        products = np.ones_like(sums)
        _multiply.sized(sums.size * len(reach))(off, on, boosts, first, stop, products)
        sums += np.log(products, out=products)
    return sums


def softmax_sums(x: Floats, y: Floats) -> Floats:
    """sums[a, b] = Σᵢ log Σₖ exp(x[a, k, i] + y[b, k, i])."""
    reach = np.abs(y).max(axis=(0, 1))
    tame = reach <= _WIDEST_PRODUCT / 2
    sums = np.zeros((len(x), len(y)))
    for wild in np.flatnonzero(~tame):
        for a, fields in enumerate(x[:, :, wild]):
            sums[a] += log_sum_exp(fields + y[:, :, wild], axis=1)
    x, y = x[:, :, tame], y[:, :, tame]
    sums += log_sum_exp(x, axis=1).sum(axis=1)[:, None]
    shares = softmax(x, axis=1).transpose(2, 0, 1).copy()
    boosts = np.exp(y.T, order="C")
    for first, stop in _safe_runs(reach[tame]):
        products = np.ones_like(sums)
        for unit in range(first, stop):
            products *= shares[unit] @ boosts[unit]
        sums += np.log(products, out=products)
    return sums


def peak_sums(x: Floats, y: Floats) -> Floats:
    """sums[a, b] = Σᵢ max(0, x[a, i] + y[b, i])."""
    sums = np.zeros((len(x), len(y)))
    _add_peaks.sized(sums.size * x.shape[1])(x.copy(), y.T.copy(), sums)
    return sums


def _safe_runs(reach: Floats) -> Iterator[tuple[int, int]]:
    """Runs of units whose product stays within the range of floats, if their logs reach so far."""
    groups = np.cumsum(reach) // (_WIDEST_PRODUCT / 2)
    first = 0
    while first < len(groups):
        stop = int(np.searchsorted(groups, groups[first], "right"))
        yield first, stop
        first = stop


@kernel
def _multiply(
    off: Floats, on: Floats, boosts: Floats, first: int, stop: int, products: Floats
) -> None:
    """`off` and `on` are shaped (a, unit), `boosts` (unit, b) and `products` (a, b)."""
    for tile in range(first, stop, _TILE):
        for a in range(len(products)):
            for unit in range(tile, min(tile + _TILE, stop)):
                p, q = off[a, unit], on[a, unit]
                for b in range(products.shape[1]):
                    products[a, b] *= p + q * boosts[unit, b]


@kernel
def _add_peaks(x: Floats, y: Floats, sums: Floats) -> None:
    """`x` is shaped (a, unit), and `y` (unit, b)."""
    for tile in range(0, len(y), _TILE):
        for a in range(len(sums)):
            for unit in range(tile, min(tile + _TILE, len(y))):
                field = x[a, unit]
                for b in range(sums.shape[1]):
                    sums[a, b] += max(field + y[unit, b], 0.0)
