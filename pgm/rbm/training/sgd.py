"""One step of stochastic gradient ascent on the weights, with momentum and weight decay:

    velocity = momentum × velocity + rate × (the centred gradient − decay × weights)
    weights += velocity

On a processor it is one pass over the matrix, since that pass is most of a small batch's time.
"""

from typing import NamedTuple

import numpy as np

from pgm.rbm.engine.backend import Backend, Tensor
from pgm.rbm.engine.set_bits import Lists, Rounded, SetBits, rounded, sum_listed
from pgm.runtime.arrays import Array
from pgm.runtime.kernel import helper, kernel, reordering

_NEGLIGIBLE = np.float32(1e-30)  # Smaller velocities are zeroed, since denormal floats are slow.
_ZERO, _ONE = np.float32(0), np.float32(1)


class Step(NamedTuple):
    """What turns the product P = visibleᵀ · hidden into a step.

    Weight [i, j] moves by `shares`[i] × (P[i, j] − `visible_centre`[i] × `by_hidden`[j]), and
    shrinks by the fraction `shares`[i] × `decays`[j] of itself, but never past zero.
    """

    shares: Tensor
    by_hidden: Tensor
    decays: Tensor
    visible_centre: Tensor
    hidden_centre: Tensor
    momentum: np.float32


class Shifts(NamedTuple):
    """What a step adds to each layer's fields, at the other layer's centre."""

    visible: Tensor
    hidden: Tensor


def step_weights(
    backend: Backend, weights: Tensor, velocity: Tensor, visible: Tensor, hidden: Tensor, step: Step
) -> Shifts:
    """Change the weights and their velocity in place. `visible` may be `SetBits`."""
    if not isinstance(weights, np.ndarray):
        slopes = (visible.T @ hidden).addr_(step.visible_centre, step.by_hidden, alpha=-1)
        velocity.mul_(float(step.momentum)).addcmul_(slopes, step.shares[:, None])
        weights += velocity.sub_(step.shares.outer(step.decays).clamp_(max=1).mul_(weights))
        return Shifts(velocity @ step.hidden_centre, step.visible_centre @ velocity)
    shifts = Shifts(np.empty(len(weights), np.float32), np.zeros(hidden.shape[1], np.float32))
    if isinstance(visible, SetBits):
        _step_by_bits.compiled(weights, velocity, visible.by_column, rounded(hidden), step, shifts)
    else:
        _step.compiled(weights, velocity, backend.product(visible.T, hidden), step, shifts)
    return shifts


@kernel
def _step(weights: Array, velocity: Array, product: Array, step: Step, shifts: Shifts) -> None:
    for i in range(len(weights)):
        _step_row(weights[i], velocity[i], product[i], _ONE, i, step, shifts)


@kernel
def _step_by_bits(
    weights: Array, velocity: Array, by_column: Lists, hidden: Rounded, step: Step, shifts: Shifts
) -> None:
    """Each row of the product is used as soon as it is summed, so it never leaves the cache."""
    total = np.empty(hidden.integers.shape[1], np.int32)
    for i in range(len(weights)):
        sum_listed(by_column, i, hidden.integers, total)
        _step_row(weights[i], velocity[i], total, hidden.unit, i, step, shifts)


@helper
@reordering
def _step_row(
    row: Array, speeds: Array, product: Array, unit: np.float32, i: int, step: Step, shifts: Shifts
) -> None:
    """The product comes in multiples of `unit`. With no momentum, `speeds` is never touched."""
    shares, by_hidden, decays, visible_centre, hidden_centre, momentum = step
    share, centre, shift, hidden_shifts = shares[i], visible_centre[i], _ZERO, shifts.hidden
    for j in range(len(row)):
        slope = unit * np.float32(product[j]) - centre * by_hidden[j]
        change = share * slope - min(share * decays[j], _ONE) * row[j]
        if momentum:
            change += momentum * speeds[j]
            change = speeds[j] = change if abs(change) > _NEGLIGIBLE else _ZERO
        row[j] += change
        shift += change * hidden_centre[j]
        hidden_shifts[j] += change * centre
    shifts.visible[i] = shift
