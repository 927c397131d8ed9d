"""The check after training: does the model, left to itself, make rows like the data?

At a peak of the likelihood every unit has the data's mean, and the data is no less likely than
under independent units, nor much less likely than the model's own rows. A model that has lost a
mode, or has grown one of its own, fails in these.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from pgm.rbm.engine.backend import Backend
from pgm.rbm.engine.block_gibbs import BlockGibbs
from pgm.rbm.engine.enumeration import draw_exactly, enumeration_work
from pgm.rbm.engine.exploring import cooled, mixed, pilot_rows
from pgm.rbm.engine.kinds import softmax
from pgm.rbm.engine.layers import Layers, free_energy, hidden_means
from pgm.rbm.training.update import Trainer
from pgm.runtime.arrays import Array, Floats, log_sum_exp

MOST_EXACT_WORK = 2**32
"""The most terms in a log Z that training sums exactly: about a second's worth."""

_EXACT_DRAWS, _CHAINS, _MOST_CELLS = 8192, 512, 2**20
_COOLED_CHAINS, _STEPS = 128, 200
_PENALTY = 0.1
_ERRORS_ALLOWED = 4.0
_SLIGHT_GAP, _SEVERE_GAP = 0.01, 0.1  # gaps between means, beyond the errors allowed
_SEVERE_SHORTFALL, _SEVERE_LEAD = 0.02, 0.1  # shares of the log-likelihood of independent units


class Misfit(NamedTuple):
    """A way in which a model is unlike its data."""

    reason: str
    is_severe: bool
    """Whether the model has failed, and not just fallen short."""
    draws: Array
    """Rows from the model. Chains that start from these show the gradient what is wrong."""
    correction: Floats
    """A change in the hidden biases that brings the weights of the modes closer to the data's."""


def find_misfit(
    trainer: Trainer,
    rows: Floats,
    log_likelihood: float | None,
    baseline: float,
    rng: np.random.Generator,
) -> Misfit | None:
    """`rows` are some of the data. They score `baseline` under independent units."""
    layers, scale = trainer.parameters()
    draws = _draws(layers, rows, trainer.independent, rng)
    size = abs(baseline + np.log(trainer.scaling.sd).sum())  # whatever the data's units
    gap, reason = _worst_mean(trainer, scale, draws)
    is_severe = gap > _SEVERE_GAP
    if log_likelihood is not None:
        if baseline - log_likelihood > _SEVERE_SHORTFALL * size + _SEVERE_GAP:
            reason = f"its log-likelihood is {log_likelihood:.4g}, and independent units have "
            reason, is_severe = f"{reason}{baseline:.4g}", True
    elif (lead := _lead_of_draws(layers, rows, draws)) > _SEVERE_LEAD * size + 1:
        reason, is_severe = f"it finds its own rows {lead:.3g} nats more likely than the data", True
    if not is_severe and gap < _SLIGHT_GAP:
        return None
    return Misfit(reason, is_severe, draws, _correction(layers, rows, draws))


def _worst_mean(trainer: Trainer, scale: Floats, draws: Array) -> tuple[float, str]:
    """The widest gap between a column's mean and the data's, beyond noise, and that in words.

    A Gaussian unit's gap is in twice its standard deviation, as a fair coin's is.
    """
    scaling, dataset = trainer.scaling, trainer.dataset
    ends = np.sort([scaling.mean, scaling.smoothed_mean], axis=0)
    means = draws.mean(axis=0, dtype=float)
    errors = draws.std(axis=0) / np.sqrt(len(draws))
    gaps = np.abs(means - means.clip(*ends)) - _ERRORS_ALLOWED * errors
    gaps *= np.where(scaling.is_gaussian, scale / scaling.sd / 2, 1)
    gaps[dataset.seen < dataset.count] = 0  # The values that are seen need not be typical.
    worst = int(gaps.argmax())
    mean = scaling.shift[worst] + scale[worst] * means[worst]
    return float(gaps[worst]), (
        f"{dataset.layer.column_names[worst]} has a mean of {mean:.3g} under the model, and "
        f"{dataset.mean[worst]:.3g} in the data"
    )


def _lead_of_draws(layers: Layers, rows: Floats, draws: Array) -> float:
    """How much higher the draws' mean log probability is than the data's, beyond noise."""
    theirs = free_energy(layers, rows)
    ours = free_energy(layers, draws)
    error = np.sqrt(theirs.var() / len(theirs) + ours.var() / len(ours))
    return float(theirs.mean() - ours.mean() - _ERRORS_ALLOWED * error)


def _correction(layers: Layers, rows: Floats, draws: Array) -> Floats:
    """The likelihood's peak in the hidden biases, found by reweighting the draws.

    A penalty leaves single units much as they are, and moves the groups that mark a mode.
    """
    from scipy.optimize import minimize

    wanted = hidden_means(layers, rows).mean(axis=0)
    hidden = hidden_means(layers, draws)

    def loss(change: Floats) -> tuple[float, Floats]:
        logs = hidden @ change
        value = log_sum_exp(logs) - wanted @ change + _PENALTY * change @ change / 2
        return float(value), softmax(logs) @ hidden - wanted + _PENALTY * change

    return np.asarray(minimize(loss, np.zeros(len(wanted)), jac=True, method="L-BFGS-B").x)


def _draws(layers: Layers, rows: Floats, base: Floats, rng: np.random.Generator) -> Array:
    """Exact draws, or chains that can jump to the data's modes and to any that a pilot finds."""
    affordable = max(_MOST_CELLS // max(layers.weights.shape), 64)
    if enumeration_work(layers) <= MOST_EXACT_WORK:
        return draw_exactly(layers, min(_EXACT_DRAWS, affordable), rng)[0]
    gibbs = BlockGibbs(layers, Backend(int(rng.integers(2**63))))
    starts = gibbs.backend.array(rows[np.arange(min(_CHAINS, affordable)) % len(rows)])
    anchors = [starts, pilot_rows(layers), cooled(gibbs, base, _COOLED_CHAINS, 2 * _STEPS)]
    return np.asarray(mixed(gibbs, starts, np.concatenate(anchors), _STEPS))
