"""The plain RBM algorithms against brute force. tests/rbm holds training to the gradients."""

from itertools import product

import numpy as np
import pytest

import pgm
from pgm import textbook
from tests.reference import layers

ROWS = layers.VIEWERS[:, :5]
PARAMETERS = ["weights", "visible_bias", "hidden_bias"]


def mean_log_likelihood(arrays):
    probabilities = layers.visible_distribution(pgm.RBM(*arrays))
    return layers.frequencies(ROWS) @ np.log(probabilities)


def test_the_exact_gradient_matches_finite_differences():
    rbm = layers.random_rbm(0)
    gradient = textbook.exact_gradient(rbm, ROWS)
    before = mean_log_likelihood([getattr(rbm, name) for name in PARAMETERS])
    for number, name in enumerate(PARAMETERS):
        for place in np.ndindex(getattr(rbm, name).shape):
            arrays = [getattr(rbm, each).copy() for each in PARAMETERS]
            arrays[number][place] += 1e-7
            slope = (mean_log_likelihood(arrays) - before) / 1e-7
            assert getattr(gradient, name)[place] == pytest.approx(slope, abs=1e-6)


def test_contrastive_divergence_is_biased_and_tends_to_the_exact_gradient():
    rbm, many = layers.random_rbm(1, size=1.5), np.tile(ROWS, (3000, 1))
    exact = textbook.exact_gradient(rbm, ROWS).weights
    first, last = (textbook.contrastive_divergence(rbm, many, k, seed=0) for k in (1, 30))
    assert np.abs(last.weights - exact).max() < 0.015 < np.abs(first.weights - exact).max()
    assert len(last.negative_phase) == 30


@pytest.mark.parametrize(("runs", "steps"), [(20_000, 1), (4000, 10), (400, 200)])
@pytest.mark.parametrize("seed", range(4))
def test_annealing_is_unbiased_however_few_its_steps(seed, runs, steps):
    rbm = layers.random_rbm(seed)
    visible, hidden = (np.array(list(product([0, 1], repeat=n))) for n in rbm.weights.shape)
    logs = visible @ rbm.weights @ hidden.T + hidden @ rbm.hidden_bias
    total = np.exp(logs.T + visible @ rbm.visible_bias).sum()
    run = textbook.annealed_importance_sampling(rbm, runs, steps, seed=seed)
    weights = np.exp(run.log_weights[-1])
    error = weights.std() / weights.mean() / np.sqrt(runs)
    assert abs(run.log_partition - np.log(total)) < 4 * error < 0.3
    assert run.log_weights.shape == (len(run.betas), runs) == (steps + 1, runs)


def test_annealing_agrees_with_its_fast_form_where_nothing_can_be_summed():
    rng = np.random.default_rng(0)
    rbm = pgm.RBM(rng.normal(0, 0.3, (30, 28)), rng.normal(size=30), rng.normal(size=28))
    plain = textbook.annealed_importance_sampling(rbm, 100, 500, seed=0).log_partition
    assert plain == pytest.approx(rbm.estimate_log_partition(seed=0).value, abs=0.15)


def test_the_rows_and_the_machine_must_be_binary():
    with pytest.raises(pgm.InvalidInput, match="from 0 to 1"):
        textbook.contrastive_divergence(layers.random_rbm(0), 255 * ROWS)
    with pytest.raises(pgm.InvalidInput, match="Gaussian"):
        textbook.exact_gradient(layers.random_rbm(0, gaussian=True), ROWS)
    labels = pgm.RBM([[1.0], [0.0]], [0, 0], [0], states={"Sky": ["rain", "sun"]})
    with pytest.raises(pgm.InvalidInput, match="categorical"):
        textbook.exact_gradient(labels, [[1, 0]])
    with pytest.raises(pgm.InvalidInput, match="categorical"):
        textbook.annealed_importance_sampling(labels, 10, 10)
    with pytest.raises(pgm.InvalidInput, match="needs an RBM"):
        textbook.annealed_importance_sampling(pgm.ising(2), 10, 10)
