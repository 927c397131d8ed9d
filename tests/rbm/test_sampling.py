import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, softmax

import pgm
from pgm.rbm import generating, scores
from pgm.rbm.engine import chains
from pgm.rbm.engine.backend import Backend
from pgm.rbm.engine.chains import path_to
from pgm.rbm.engine.enumeration import log_partition
from pgm.rbm.engine.jumps import Jumps
from tests.reference.layers import energies, frequencies, random_rbm, states, visible_distribution


@pytest.fixture
def _as_if_large(monkeypatch):
    """Sample even from layers that are small enough to enumerate."""
    for module in chains, generating, scores:
        monkeypatch.setattr(module, "can_enumerate", lambda layers: False)
    monkeypatch.setattr(scores, "_MOST_EXACT_WORK", 0)


@pytest.mark.parametrize("shape", [(1, 3, 130), (7, 131, 129), (40, 200, 128)])
def test_products_match_numpy(shape):
    rng, backend = np.random.default_rng(0), Backend(0)
    rows = backend.array(rng.random(shape[:2]) * (rng.random(shape[:2]) < 0.15))
    matrix = backend.array(rng.normal(size=shape[1:]))
    with pgm.settings(threads=1):
        fields = backend.product(rows, matrix)
        assert_allclose(fields, rows @ matrix, atol=1e-4)
        assert_allclose(backend.product(rows.T, fields), rows.T @ fields, atol=1e-3)
        assert_allclose(backend.product_transposed(fields, matrix), fields @ matrix.T, atol=1e-3)


def test_the_fast_sigmoid_is_accurate_and_flips_repeat(both_ways):
    backend = Backend(0)
    fields = backend.array(np.linspace(-50, 50, 401)[None])
    assert_allclose(backend.sigmoid(fields.copy(), 0 * fields[0]), expit(fields), rtol=1e-5)
    chances = backend.array([[0, 1] * 50])
    assert_array_equal(backend.bernoulli(chances), chances)


def test_layers_are_drawn_from_their_conditionals():
    rbm = random_rbm(0)
    visible, hidden = np.tile([1, 0, 1, 1, 0], (20_000, 1)), np.tile([0, 1, 1], (20_000, 1))
    assert_allclose(rbm.sample_hidden(visible, seed=0).mean(0), rbm.encode(visible[0]), atol=0.015)
    assert_allclose(rbm.sample_visible(hidden, seed=0).mean(0), rbm.decode(hidden[0]), atol=0.015)
    assert_array_equal(rbm.sample_hidden(visible, seed=1), rbm.sample_hidden(visible, seed=1))


def test_steps_follow_the_transition_matrix():
    rbm = random_rbm(1, 3, 2, size=2)
    table = -energies(rbm, states(3))
    transition = softmax(table, axis=1) @ softmax(table, axis=0).T
    drawn = rbm.gibbs_steps(np.zeros((20_000, 3)), steps=2, seed=0)
    assert_allclose(frequencies(drawn), (transition @ transition)[0], atol=0.015)


@pytest.mark.usefixtures("_as_if_large")
def test_generated_rows_follow_the_model():
    rbm = random_rbm(2, 4, 3)
    drawn = rbm.generate(10_000, steps=30, seed=0)
    assert_allclose(frequencies(drawn), visible_distribution(rbm), atol=0.015)
    given = {"v1": 1, "h0": 0}
    drawn = rbm.generate(10_000, given=given, steps=30, seed=0)
    expected = rbm.query(rbm.visible_names, given).values.ravel()
    assert_allclose(frequencies(drawn), expected, atol=0.015)
    assert rbm.generate(2, given=[1, 0, 1, 1], steps=1).tolist() == [[1, 0, 1, 1]] * 2


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.usefixtures("_as_if_large")
def test_annealing_lands_within_its_error(seed):
    rbm = random_rbm(seed, 20, 10, size=1 + seed / 2)
    evidence = {"given": {"v0": 1, "h1": 0}, "likelihood": {"v1": {0: 1, 1: 5}}} if seed % 2 else {}
    value, error = rbm.estimate_log_partition(**evidence, seed=seed)
    assert abs(value - rbm.log_partition(**evidence)) < 4 * error < 0.2


@pytest.mark.parametrize("scale", [None, np.ones(12)])
@pytest.mark.usefixtures("_as_if_large")
def test_annealing_finds_both_of_two_far_modes(scale):
    weights = np.full((12, 1), 8.0 if scale is None else 3.0)
    rbm = pgm.RBM(weights, -weights[:, 0] / 2, [-48.0 if scale is None else 0.0], scale)
    value, error = rbm.estimate_log_partition(seed=0)
    assert abs(value - rbm.log_partition()) < 4 * error < 0.3


@pytest.mark.usefixtures("_as_if_large")
def test_estimated_likelihoods_share_the_error():
    rbm, rows = random_rbm(0), [[1, 0, 1, 0, 0], [np.nan, 1, 1, np.nan, 0]]
    estimate = rbm.estimate_log_likelihood(rows, seed=0)
    assert (np.abs(estimate.value - rbm.log_likelihood(rows)) < 4 * estimate.error).all()


def test_gibbs_marginals_agree_with_the_exact_ones():
    rbm, given = random_rbm(3), {"v0": 1, "h2": 0}
    run = rbm.gibbs(3000, given=given, seed=0)
    for name, exact in rbm.marginals(given).items():
        assert_allclose(run.marginals()[name].values, exact.values, atol=0.02)
    assert set(run.to_frame()["v0"]) == {1}


@pytest.mark.usefixtures("_as_if_large")
def test_sampled_blanks_land_within_their_errors():
    rbm, row = random_rbm(4, 5, 14, size=0.7), [1, np.nan, 0, np.nan, np.nan]
    marginals = rbm.marginals({"v0": 1, "v2": 0})
    found = rbm.estimate_missing([row, [1] * 5], seed=0)
    exact = [[marginals[name][1] for name in rbm.visible_names], [1] * 5]
    assert (np.abs(found.value - exact) <= 4 * found.error + 1e-12).all()
    assert 0 < found.error.max() < 0.02


def test_one_figure_and_many_are_the_same_kind_of_estimate():
    rbm = random_rbm(0, 2, 1)
    one, many = rbm.estimate_log_partition(steps=32), rbm.estimate_missing([[1, np.nan]] * 2)
    assert type(one) is type(many)
    assert (float(one), many[0, 1]) == (one.value, many.value[0, 1])
    for estimate in one, many:
        value, error = estimate
        assert value is estimate.value
        assert error is estimate.error


@pytest.mark.usefixtures("_as_if_large")
def test_blanks_whose_chains_are_stuck_get_a_wide_error():
    """All on is far heavier than all off, but as many chains fall into each."""
    rbm, row = pgm.RBM(np.ones((20, 14)), np.full(20, -6.7), np.full(14, -10)), np.full(20, np.nan)
    found = rbm.estimate_missing(row, chains=64, seed=0)
    assert abs(found.value[0] - rbm.query("v0")[1]) < 2 * found.error[0]


def needle():
    """One row has 95% of the weight, and only the hidden unit leads to it."""
    weights = np.resize([[6.0], [-6.0]], (60, 1))
    return pgm.RBM(weights, np.zeros(60), [60 * np.log(2) + 3 - np.logaddexp(0, weights).sum()])


def test_gibbs_sees_a_mode_that_no_visible_start_leads_to():
    assert needle().query("h0")[1] > 0.95
    with pytest.raises(pgm.NotConverged, match="the chains disagree"):
        needle().gibbs(1000, seed=0).marginals()


@pytest.mark.usefixtures("_as_if_large")
def test_annealing_reaches_a_needle_by_jumps_and_is_refused_without(monkeypatch):
    value, error = needle().estimate_log_partition(seed=0)
    assert abs(value - needle().log_partition()) < 4 * error
    monkeypatch.setattr(Jumps, "__call__", lambda self, hidden: hidden)
    with pytest.raises(pgm.NotConverged, match="missed a heavy mode"):
        needle().estimate_log_partition(seed=0)


@pytest.mark.parametrize("gaussian", [False, True])
@pytest.mark.usefixtures("_as_if_large")
def test_the_floor_of_annealing_lies_a_little_below_log_z(gaussian):
    for seed in range(5):
        layers = random_rbm(seed, 6, 4, size=seed / 2, gaussian=gaussian)._layers
        assert -1e-9 < log_partition(layers) - path_to(layers).log_lower_bound() < 2


def test_a_small_layer_makes_estimates_and_generated_rows_exact():
    rbm = needle()
    assert rbm.estimate_log_partition(seed=0).value == pytest.approx(rbm.log_partition())
    first_pair = rbm.generate(4000, seed=0)[:, :2].mean(axis=0)
    assert_allclose(first_pair, [rbm.query(name)[1] for name in ("v0", "v1")], atol=0.015)


def test_rounding_past_the_ends_of_the_range_is_accepted():
    rows = np.array([[np.nextafter(1, 2), -1e-17], [0.0, 1.0]])
    assert pgm.RBM.fit(rows, 2, epochs=2, seed=0).encode(rows).shape == (2, 2)
    with pytest.raises(pgm.InvalidInput, match="between 0 and 1"):
        pgm.RBM.fit(rows + 0.001, 2)
