"""The sigmoid, the softplus and coin flips in float32, written so that loops are vectorised."""

import numpy as np

from pgm.runtime.arrays import Array
from pgm.runtime.kernel import helper, kernel, reordering
from pgm.runtime.rng import random_bits

_FACTORS_IN_A_PRODUCT = 112  # Each is at most 2, and a float32 holds 2¹²⁷.

_ZERO, _ONE, _HALF = np.float32(0), np.float32(1), np.float32(0.5)
_SATURATED = np.float32(60)
_LOG2_E, _LOG_2 = np.float32(np.log2(np.e)), np.float32(np.log(2))
_SIXTH, _BY_24, _BY_120, _BY_720 = (np.float32(1 / n) for n in (6, 24, 120, 720))


@helper
def _exp(x: np.float32) -> np.float32:
    """A power of two times a short series. Unlike the library's exp, it is vectorised."""
    x = min(max(x, -_SATURATED), _SATURATED)
    twos = np.floor(x * _LOG2_E + _HALF)
    x -= twos * _LOG_2
    tail = _SIXTH + x * (_BY_24 + x * (_BY_120 + x * _BY_720))
    series = _ONE + x * (_ONE + x * (_HALF + x * tail))
    return np.float32(series * np.int32((np.int32(twos) + 127) << 23).view(np.float32))


@helper
def sigmoid_of(x: np.float32) -> np.float32:
    """1 / (1 + exp(−x))."""
    return np.float32(_ONE / (_ONE + _exp(-x)))


@helper
@reordering
def softplus_sum(fields: Array, factors: Array) -> float:
    """Σ log(1 + exp x) over the fields. `factors` is room for as many numbers.

    Each term is max(x, 0) + log(1 + exp −|x|), and many such logs are the log of one product.
    """
    peaks = _ZERO
    for unit in range(len(fields)):
        peaks += max(fields[unit], _ZERO)
        factors[unit] = _ONE + _exp(-abs(fields[unit]))
    total = np.float64(peaks)
    for first in range(0, len(fields), _FACTORS_IN_A_PRODUCT):
        part, product = factors[first : first + _FACTORS_IN_A_PRODUCT], _ONE
        for unit in range(len(part)):
            product *= part[unit]
        total += np.log(product)
    return total


@kernel
def sigmoids(fields: Array, bias: Array) -> None:
    """Replace each row of fields by the sigmoid of its sum with the bias."""
    for row in range(len(fields)):
        for unit in range(len(bias)):
            fields[row, unit] = sigmoid_of(fields[row, unit] + bias[unit])


@kernel
def softplus_sums(fields: Array, bias: Array, sums: Array) -> None:
    """For each row of fields, the `softplus_sum` of its sum with the bias."""
    whole = np.empty_like(bias)
    factors = np.empty_like(bias)
    for row in range(len(fields)):
        for unit in range(len(bias)):
            whole[unit] = fields[row, unit] + bias[unit]
        sums[row] = softplus_sum(whole, factors)


@kernel
def flips(probabilities: Array, key: np.uint64, bits: Array) -> None:
    """Set each bit with its probability."""
    for cell in range(len(bits)):
        level = np.float32(np.int32(random_bits(key, cell) >> np.uint64(41))) + _HALF
        bits[cell] = level < probabilities[cell] * np.float32(2**23)


@kernel
def centre_and_scale(rows: Array, centre: Array, by_row: Array, by_column: Array) -> None:
    """See `Backend.centre_and_scale`."""
    for row in range(len(rows)):
        factor = by_row[row]
        for column in range(len(centre)):
            rows[row, column] = (rows[row, column] - centre[column]) * factor * by_column[column]
