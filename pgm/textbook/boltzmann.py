"""A binary RBM: the gradient of its log-likelihood, and an estimate of its partition function.

With the energy −(aᵀv + bᵀh + vᵀWh), the gradient by W is

    ⟨v hᵀ⟩ under the data  −  ⟨v hᵀ⟩ under the model,

and likewise ⟨v⟩ for a and ⟨h⟩ for b. The first term, the positive phase, is easy. The second, the
negative phase, is a sum over every visible state. Contrastive divergence (Hinton, 2002) replaces
that sum by k steps of block Gibbs sampling away from the data. The fast form is
`pgm.rbm.training`.

Annealed importance sampling (Neal, 2001) multiplies the energy by β, which rises from 0 to 1. At 0
every state weighs one, so Z is known and sampling is easy. Each rise multiplies a run's weight by
how much more its state now weighs, and a step of block Gibbs sampling then moves the state. The
mean weight is an unbiased estimate of Z at 1 over Z at 0. The fast form, `estimate_log_partition`,
takes any model, and refuses an estimate that it cannot trust.
"""

from itertools import pairwise, product
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike

from pgm.runtime.arrays import Floats, log_sum_exp
from pgm.runtime.checks import as_count, as_floats
from pgm.runtime.display import with_article
from pgm.runtime.errors import Advice, InvalidInput
from pgm.runtime.memory import require_memory
from pgm.runtime.rng import generator


class Machine(Protocol):
    """A binary `pgm.RBM`, or anything else with its three arrays."""

    weights: Floats
    visible_bias: Floats
    hidden_bias: Floats


class Gradient(NamedTuple):
    """The gradient of the mean log-likelihood of a row, and the rows of its negative phase."""

    weights: Floats
    visible_bias: Floats
    hidden_bias: Floats
    negative_phase: list[Floats]
    """For contrastive divergence, the visible rows after each step; else every visible state."""


class Annealing(NamedTuple):
    """What `annealed_importance_sampling` found, and how."""

    log_partition: float
    betas: Floats
    """The β of each step, from 0 to 1."""
    log_weights: Floats
    """Each run's log weight so far, shaped (β, run)."""


def contrastive_divergence(
    rbm: Machine, rows: ArrayLike, k: int = 1, *, seed: int | None = None
) -> Gradient:
    """CD-k: the data's statistics, less those after k steps of block Gibbs sampling.

    >>> rbm = pgm.RBM([[0.0], [0.0]], visible_bias=[-40, -40], hidden_bias=[0])
    >>> pgm.textbook.contrastive_divergence(rbm, [[1, 1], [1, 0]], seed=0).visible_bias
    array([1. , 0.5])
    """
    data = _checked_rows(rbm, rows)
    rng = generator(seed)
    visible, chain = data, []
    for _ in range(as_count(k, "k")):
        visible = _block_gibbs_step(rbm, visible, rng)
        chain.append(visible)
    return _gradient(rbm, data, visible, np.full(len(data), 1 / len(data)), chain)


def exact_gradient(rbm: Machine, rows: ArrayLike) -> Gradient:
    """The data's statistics, less the model's own: a sum over all 2ⁿ visible states.

    >>> rbm = pgm.RBM([[0.0], [0.0]], visible_bias=[0, 0], hidden_bias=[0])
    >>> pgm.textbook.exact_gradient(rbm, [[1, 1], [1, 0]]).weights.ravel()
    array([0.25, 0.  ])
    """
    data = _checked_rows(rbm, rows)
    count = len(rbm.visible_bias)
    size = 64 * 2**count * sum(rbm.weights.shape)
    require_memory(size, "every visible state", Advice("estimate it", "contrastive_divergence"))
    states = np.array(list(product([0.0, 1.0], repeat=count)))
    free_energies = _free_energy(rbm, states)
    weights = np.exp(free_energies.min() - free_energies)
    return _gradient(rbm, data, states, weights / weights.sum(), [states])


def annealed_importance_sampling(
    rbm: Machine, runs: int, steps: int, *, seed: int | None = None
) -> Annealing:
    """Estimate log Z by cooling so many runs from the uniform distribution to the model.

    >>> rbm = pgm.RBM([[2.0], [-1.0]], visible_bias=[0, 1], hidden_bias=[-1])
    >>> run = pgm.textbook.annealed_importance_sampling(rbm, runs=200, steps=100, seed=0)
    >>> round(run.log_partition, 1), round(rbm.log_partition(), 1)
    (2.6, 2.6)
    """
    _require_binary(rbm)
    betas = np.linspace(0, 1, as_count(steps, "steps") + 1)
    rng = generator(seed)
    size = 32 * as_count(runs, "runs") * (steps + sum(rbm.weights.shape))
    require_memory(size, "the runs and their trace", Advice("make fewer runs or steps"))
    visible = rng.integers(2, size=(runs, len(rbm.visible_bias))).astype(float)
    log_weights = [np.zeros(runs)]
    for before, beta in pairwise(betas):
        gain = _free_energy(rbm, visible, before) - _free_energy(rbm, visible, beta)
        log_weights.append(log_weights[-1] + gain)
        visible = _block_gibbs_step(rbm, visible, rng, beta)
    log_start = sum(rbm.weights.shape) * np.log(2)
    log_mean_weight = log_sum_exp(log_weights[-1]) - np.log(runs)
    return Annealing(float(log_start + log_mean_weight), betas, np.array(log_weights))


def _block_gibbs_step(
    rbm: Machine, visible: Floats, rng: np.random.Generator, beta: float = 1.0
) -> Floats:
    """Draw the hidden layer and then the visible one, with the energy multiplied by β."""
    hidden = rng.binomial(1, _sigmoid(beta * (rbm.hidden_bias + visible @ rbm.weights)))
    drawn = rng.binomial(1, _sigmoid(beta * (rbm.visible_bias + hidden @ rbm.weights.T)))
    return np.asarray(drawn, float)


def _free_energy(rbm: Machine, visible: Floats, beta: float = 1.0) -> Floats:
    """−log Σₕ exp(−β E(v, h)) for each row."""
    hidden = np.logaddexp(0, beta * (rbm.hidden_bias + visible @ rbm.weights)).sum(axis=1)
    return np.asarray(-beta * visible @ rbm.visible_bias - hidden)


def _gradient(
    rbm: Machine, data: Floats, negative: Floats, probabilities: Floats, trace: list[Floats]
) -> Gradient:
    positive_phase = _statistics(rbm, data, np.full(len(data), 1 / len(data)))
    negative_phase = _statistics(rbm, negative, probabilities)
    weights, visible, hidden = map(np.subtract, positive_phase, negative_phase)
    return Gradient(weights, visible, hidden, trace)


def _statistics(rbm: Machine, visible: Floats, probabilities: Floats) -> list[Floats]:
    """⟨v hᵀ⟩, ⟨v⟩ and ⟨h⟩ over rows that have these probabilities."""
    hidden = _sigmoid(rbm.hidden_bias + visible @ rbm.weights)
    return [(visible.T * probabilities) @ hidden, probabilities @ visible, probabilities @ hidden]


def _sigmoid(fields: Floats) -> Floats:
    return np.asarray(np.exp(-np.logaddexp(0, -fields)))


def _require_binary(rbm: Machine) -> None:
    if not hasattr(rbm, "hidden_bias"):
        raise InvalidInput(f"this needs an RBM, not {with_article(type(rbm).__name__)}")
    if getattr(rbm, "visible_units", "binary") != "binary":
        raise InvalidInput("this needs binary visible units, not Gaussian or categorical ones")


def _checked_rows(rbm: Machine, rows: ArrayLike) -> Floats:
    _require_binary(rbm)
    if hasattr(rows, "columns") and list(rows.columns) != list(getattr(rbm, "visible_names", ())):
        raise InvalidInput("pass an array, or a table whose columns are the visible units in order")
    data = as_floats(rows, "the rows")
    count = len(rbm.visible_bias)
    if not data.size or data.shape[1:] != (count,) or not ((data >= 0) & (data <= 1)).all():
        raise InvalidInput(f"the rows must each hold {count:,} numbers from 0 to 1")
    return data
