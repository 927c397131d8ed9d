"""Maximising a smooth function, such as a penalised log-likelihood, by L-BFGS."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize

from pgm.runtime.arrays import Floats
from pgm.runtime.progress import Progress

Objective = Callable[[Floats], tuple[float, Floats]]
"""From a point to a value and its gradient."""

BYTES_PER_PARAMETER = 800
"""Most of these hold the steps and gradients that L-BFGS remembers."""

_MOST_STEPS, _STEPS_REMEMBERED = 10_000, 30
_GRADIENT_SOUGHT, _GRADIENT_ACCEPTED = 1e-9, 1e-5


class Peak(NamedTuple):
    """Where an ascent ended."""

    point: Floats
    height: float
    """The penalised objective per case."""
    history: list[float]
    """The height after each step."""
    settled: bool


def maximise(
    objective: Objective,
    start: Floats,
    cases: float,
    *,
    penalty: float | Floats = 0.0,
    scales: float | Floats = 1.0,
    precision: float = _GRADIENT_SOUGHT,
) -> Peak:
    """The peak nearest to `start`.

    Args:
        objective: A total over the cases.
        start: The first point.
        cases: How many there are.
        penalty: Half of this, times each coordinate squared, is taken from the objective.
        scales: The unit of each coordinate. The search is quickest if the curvature per case is
            about one in these units.
        precision: The search ends when no gradient per case, in those units, is larger.
    """

    def loss(scaled: Floats) -> tuple[float, Floats]:
        point = scaled * scales
        value, gradient = objective(point)
        pull = penalty * point
        return (float(pull @ point) / 2 - value) / cases, (pull - gradient) * scales / cases

    history = []
    with Progress("Fitting", None) as progress:

        def note(intermediate_result: Any) -> None:
            history.append(-float(intermediate_result.fun))
            progress.advance()

        limits = {"maxiter": _MOST_STEPS, "maxfun": 2 * _MOST_STEPS, "maxcor": _STEPS_REMEMBERED}
        options = {"gtol": precision, "ftol": 1e-15, **limits}
        found = minimize(
            loss, start / scales, jac=True, method="L-BFGS-B", callback=note, options=options
        )
    settled = bool(np.abs(found.jac / scales).max() <= _GRADIENT_ACCEPTED)
    return Peak(found.x * scales, -float(found.fun), history, settled)
