"""Learning a Boltzmann machine (Ackley, Hinton and Sejnowski, 1985).

The gradient for a weight is how often its two units are on together with the data clamped, less how
often they are when the machine runs free. As sᵢ² = sᵢ, the biases are the diagonal of the same
matrix of moments. Small machines are fitted exactly, as Markov networks; large ones sample both.
"""

from __future__ import annotations

import numpy as np

from pgm.core.evidence import UNOBSERVED
from pgm.core.names import check_choice
from pgm.core.variable import Variable
from pgm.data.cases import Cases
from pgm.inference.parameter_map import ParameterMap
from pgm.rbm.engine.kinds import log_odds
from pgm.rbm.training.hyperparameters import RUNAWAY, diverged
from pgm.runtime.arrays import Array, Flags, Floats
from pgm.runtime.checks import as_count, as_number
from pgm.runtime.errors import Advice, InvalidInput, NotConverged, TooLarge
from pgm.runtime.kernel import helper, kernel
from pgm.runtime.memory import require_memory
from pgm.runtime.progress import Progress
from pgm.runtime.rng import generator

_MOST_EXACT_UNITS = 16  # for "auto"
_MOST_EXACT_WORK = 2**16 * 40  # the same in states × (units + patterns of missing values)
_CHAINS, _CLAMPED_SWEEPS = 100, 3
_MOMENTUM = 0.9


def learn(
    data: Array,
    hidden: int,
    method: str,
    decay: float | None,
    updates: int,
    rate: float,
    seed: int | None,
) -> tuple[Floats, Floats]:
    """The weights and biases. `BoltzmannMachine.fit` describes the arguments."""
    check_choice(method, "method", ["auto", "exact", "pcd"])
    as_number(rate, "learning_rate", positive=True)
    if not len(data):
        raise InvalidInput("the data has no rows")
    as_number(decay := 0.1 / len(data) if decay is None else decay, "weight_decay")
    rng, count = generator(seed), data.shape[1] + hidden
    require_memory(
        count * (48.0 * count + 4 * len(data)), "training", Advice("use fewer units or rows")
    )
    rows = np.full((len(data), count), UNOBSERVED, np.int8)
    np.copyto(rows[:, : data.shape[1]], data, "unsafe", where=data == data)
    means = ((rows == 1).sum(axis=0) + 1) / ((rows >= 0).sum(axis=0) + 2)
    # Hidden units start well away from zero weights, which are a saddle or a local optimum.
    weights = np.triu(rng.normal(0, 3 / count**0.5, (count, count)), 1)
    weights[:, : data.shape[1]] = 0
    weights += weights.T
    start = weights + np.diag(log_odds(means) - weights @ means)
    if method == "exact" or (method == "auto" and _is_quick_to_sum(rows)):
        matrix = _by_exact_likelihood(rows, start, decay)
    else:
        matrix = _by_chains(rows, start, means, decay, as_count(updates, "updates"), rate, rng)
    return _off_diagonal(matrix), matrix.diagonal()


def _is_quick_to_sum(rows: Array) -> bool:
    count = rows.shape[1]
    if count > _MOST_EXACT_UNITS:
        return False
    patterns = len(np.unique(rows == UNOBSERVED, axis=0))
    return bool(2**count * (count + patterns) <= _MOST_EXACT_WORK)


def _off_diagonal(matrix: Floats) -> Floats:
    return matrix - np.diag(matrix.diagonal())


def _by_exact_likelihood(rows: Array, start: Floats, decay: float) -> Floats:
    """The fit of a Markov network whose log entries are tied to the weights and biases.

    The biases are the diagonal of `start` and of the result.
    """
    from pgm.markov.log_linear import fit_log_linear

    count = len(start)
    first, second = np.triu_indices(len(start))
    units = tuple(Variable(f"unit {number}", 2) for number in range(count))
    scopes = [(a,) if a == b else (a, b) for a, b in np.transpose([first, second]).tolist()]
    # In each table, only the last entry, where all its units are on, has a parameter.
    ends = np.cumsum([2 ** len(scope) for scope in scopes])
    tying = ParameterMap(ends - 1, np.arange(len(scopes)), int(ends[-1]), len(scopes))
    penalties = np.where(first == second, 0, decay * len(rows))
    cases = Cases(units, np.ascontiguousarray(rows.T))
    try:
        peak = fit_log_linear(cases, scopes, tying, start[first, second], penalties)
    except TooLarge as error:
        raise TooLarge(error.reason, Advice("sample instead", method="pcd")) from None
    if not peak.settled:
        raise NotConverged(
            f"the likelihood was still rising after {len(peak.history):,} steps",
            Advice("keep the weights from drifting", weight_decay=max(10 * decay, 1 / len(rows))),
        )
    matrix = np.zeros((count, count))
    matrix[first, second] = matrix[second, first] = peak.point
    return matrix


def _by_chains(
    rows: Array,
    matrix: Floats,
    centre: Floats,
    decay: float,
    updates: int,
    rate: float,
    rng: np.random.Generator,
) -> Floats:
    """Centred stochastic gradient ascent. Each row keeps its unobserved units between visits."""
    unobserved = rows == UNOBSERVED
    rows[unobserved] = rng.integers(2, size=np.count_nonzero(unobserved), dtype=np.int8)
    chains = rows[rng.integers(len(rows), size=_CHAINS)]
    velocity = np.zeros_like(matrix)
    sweep = _sweep.sized(updates * chains.size * len(matrix))
    all_free = np.ones(chains.shape, np.bool_)
    with Progress("Training", updates) as progress:
        for update in range(updates):
            picks = rng.integers(len(rows), size=_CHAINS)
            batch = rows[picks]
            for _ in range(_CLAMPED_SWEEPS if unobserved[picks].any() else 0):
                sweep(matrix, batch, unobserved[picks], rng.logistic(size=batch.shape))
            rows[picks] = batch
            sweep(matrix, chains, all_free, rng.logistic(size=chains.shape))
            clamped, free = batch - centre, chains - centre
            gradient = _off_diagonal(
                (clamped.T @ clamped - free.T @ free) / _CHAINS - decay * matrix
            )
            gradient += np.diag(clamped.mean(axis=0) - free.mean(axis=0) - gradient @ centre)
            velocity = _MOMENTUM * velocity + rate * (1 - update / updates) * gradient
            matrix = matrix + velocity
            if not np.abs(matrix).max() < RUNAWAY:
                raise diverged(update + 1, rate)
            progress.advance()
    return (matrix + matrix.T) / 2


@kernel
def _sweep(matrix: Floats, states: Array, free: Flags, noise: Floats) -> None:
    """Redraw each free unit in turn: it is on if its field beats a logistic draw."""
    for row in range(len(states)):
        fields = np.diag(matrix).copy()
        for unit in range(len(matrix)):
            if states[row, unit]:
                _pass_on(matrix, unit, 1, fields)
        for unit in range(len(matrix)):
            change = int(fields[unit] > noise[row, unit]) - states[row, unit]
            if change and free[row, unit]:
                states[row, unit] += change
                _pass_on(matrix, unit, change, fields)


@helper
def _pass_on(matrix: Floats, unit: int, change: int, fields: Floats) -> None:
    """Pass a unit's change of state on to the fields of the others."""
    own = fields[unit]
    for other in range(len(fields)):
        fields[other] += change * matrix[unit, other]
    fields[unit] = own
