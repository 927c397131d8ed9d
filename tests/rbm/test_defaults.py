"""Default training on kinds of data that fixed settings get wrong."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.stats import norm

import pgm
from pgm.rbm.engine.backend import Backend
from pgm.rbm.engine.block_gibbs import BlockGibbs
from pgm.rbm.engine.jumps import Jumps
from pgm.rbm.engine.layers import Layers, free_energy
from pgm.rbm.training.recycling import merged_repeats
from tests.reference.layers import VIEWERS, frequencies, random_rbm

SHARES = [0.6, 0.3, 0.1]


def independent_score(train, test):
    means = (train.sum(axis=0) + 0.5) / (len(train) + 1)
    return (test @ np.log(means) + (1 - test) @ np.log(1 - means)).mean()


def clusters(width=60):
    rng = np.random.default_rng(1)
    centres = rng.random((3, width)) < 0.5
    return centres, centres[rng.choice(3, 2000, p=SHARES)] ^ (rng.random((2000, width)) < 0.04)


@pytest.mark.parametrize("hidden", [4, 14, 40])
def test_clusters_keep_their_shares(hidden):
    centres, rows = clusters()
    drawn = pgm.RBM.fit(rows, hidden, seed=0).generate(1500, steps=200, seed=0)
    nearest = (drawn[:, None] != centres).sum(axis=2).argmin(axis=1)
    assert_allclose(np.bincount(nearest) / 1500, SHARES, atol=0.06)


@pytest.mark.parametrize("gaussian", [False, True])
def test_jumps_alone_bring_chains_to_the_model(gaussian):
    rbm = random_rbm(0, 5, 3, gaussian=gaussian)
    gibbs = BlockGibbs(rbm._layers, Backend(0))
    jumps, hidden = Jumps(gibbs, gibbs.draw_visible(gibbs.coins(30))), 0 * gibbs.coins(20_000)
    for _ in range(40):
        hidden = jumps(hidden)
    assert_allclose(frequencies(hidden), rbm.query(rbm.hidden_names).values.ravel(), atol=0.012)


def test_merging_repeated_units_leaves_the_model_as_it_was():
    centres, rows = clusters()
    feature = 1.0 * centres[0] - centres[1]
    weights = np.outer(feature, [2, -3, 1, 0.1, 0.1])
    biases = -weights.T @ (centres[0] / 2 + centres[1] / 2) + [0, 0, 0, 50, -50]
    layers, rows = (
        Layers(weights, np.zeros(60), biases),
        rows[(rows != centres[2]).sum(axis=1) > 15],
    )
    merged, freed = merged_repeats(layers, rows)
    assert freed.tolist() == [1, 2, 3, 4]
    assert np.ptp(free_energy(merged, rows) - free_energy(layers, rows)) < 0.01


def test_rare_features_are_learned():
    rng = np.random.default_rng(0)
    own = np.arange(160) // 40 == rng.integers(4, size=(3000, 1))
    rows = (rng.random(own.shape) < np.where(own, 0.07, 0.001)).astype(float)
    rbm = pgm.RBM.fit(sparse.csr_array(rows[:2000]), 5, epochs=60, seed=0)
    assert (
        rbm.log_likelihood(rows[2000:]).mean() > independent_score(rows[:2000], rows[2000:]) + 1.8
    )


@pytest.mark.parametrize("shape", [(15, 120), (15, 6), (150, 60)])
def test_noise_is_not_learned(shape):
    rng = np.random.default_rng(0)
    rows = (rng.random((shape[0] + 500, shape[1])) < rng.random(shape[1]) / 2).astype(float)
    train, test = rows[: shape[0]], rows[shape[0] :]
    score = pgm.RBM.fit(train, 12, seed=0).log_likelihood(test).mean()
    assert score > 1.02 * independent_score(train, test)


def test_gaussian_noise_is_not_learned():
    train, test = np.split(np.random.default_rng(0).normal(size=(520, 10)), [20])
    independent = norm(train.mean(axis=0), train.std(axis=0)).logpdf(test).sum(axis=1).mean()
    rbm = pgm.RBM.fit(train, 8, visible_units="gaussian", seed=0)
    assert rbm.log_likelihood(test).mean() > 1.02 * independent


def test_grey_levels_give_features_that_tell_groups_apart():
    rng = np.random.default_rng(0)
    group = rng.integers(2, size=400)
    grey = 0.4 + 0.2 * np.outer(group, np.ones(6)) + rng.normal(0, 0.05, (400, 6))
    codes = pgm.RBM.fit(grey, 3, seed=0).encode(grey)
    best = codes[:, codes.std(axis=0).argmax()]
    assert best.std() > 0.03
    assert abs(np.corrcoef(best, group)[0, 1]) > 0.9


def test_a_model_unlike_its_data_is_refused_and_handed_over():
    _, rows = clusters()
    options = {"learning_rate": 1e-7, "epochs": 30, "start": random_rbm(0, 60, 3), "seed": 0}
    with pytest.raises(pgm.NotConverged, match=r"independent units have .* check=False") as caught:
        pgm.RBM.fit(rows, check=True, **options)
    assert len(caught.value.model.history) == 30
    assert pgm.RBM.fit(rows, check=False, **options).log_likelihood(rows).mean() < -50


def test_history_has_the_exact_likelihood_where_it_is_cheap():
    _, rows = clusters()
    small, larger = (pgm.RBM.fit(rows, hidden, epochs=30, seed=0) for hidden in (4, 18))
    assert small.history["log_likelihood"].notna().all()
    assert larger.history["log_likelihood"].notna().tolist() == [False] * 29 + [True]
    for rbm in small, larger:
        assert rbm.epochs[-1].log_likelihood == pytest.approx(rbm.log_likelihood(rows).mean())


def test_a_few_rows_that_never_stop_gaining_take_few_updates_and_fewer_scores(tmp_path):
    pets = {"Kilos": [3.5, 4, 4.5, 5, 22, 25, 28, 31] * 25, "Dog": ([0] * 4 + [1] * 4) * 25}
    rbm = pgm.RBM.fit(pets, 2, visible_units={"Kilos": "gaussian"}, seed=0)
    assert rbm.epochs[-1].updates < 2**15
    assert len(rbm.history) < 300 < len(rbm.epochs) == rbm.history.index[-1]
    assert (rbm.history["updates"] == 2 * rbm.history.index).all()
    assert rbm.history.notna().all(axis=None)
    for name in "pets.json", "pets.npz":
        pgm.save(rbm, tmp_path / name)
        assert pgm.load(tmp_path / name).epochs == rbm.epochs


def test_plain_contrastive_divergence_is_the_textbook_s_on_average():
    rbm, rows = random_rbm(5, 6, 3, size=2), np.tile(VIEWERS, (5000, 1))
    stepped = pgm.RBM.fit(
        rows, start=rbm, method="plain_cd", epochs=1, batch_size=len(rows), seed=0
    )
    plain = pgm.textbook.contrastive_divergence(rbm, rows, 1, seed=0)
    assert_allclose((stepped.weights - rbm.weights) / 0.1, plain.weights, atol=0.012)


def test_a_sparse_matrix_is_never_made_dense_and_gives_the_same_model():
    words = sparse.random_array((3000, 2000), density=2e-3, rng=np.random.default_rng(0)) > 0
    with pgm.settings(memory_limit=20 * 2**20):
        rbm = pgm.RBM.fit(words, 3, epochs=1, seed=0)
        codes, energies = rbm.encode(words), rbm.free_energy(words)
    dense = words.toarray()
    assert_array_equal(rbm.weights, pgm.RBM.fit(dense, 3, epochs=1, seed=0).weights)
    assert_allclose(codes, rbm.encode(dense))
    assert_allclose(energies, rbm.free_energy(dense))
    with pytest.raises(pgm.InvalidInput, match="has 2 in row"):
        rbm.encode(2 * words)


def test_chains_that_have_not_mixed_are_refused(monkeypatch):
    """All on is far heavier than all off. With no jumps, quenched chains fall into both."""
    monkeypatch.setattr(Jumps, "__call__", lambda self, hidden: hidden)
    rbm = pgm.RBM(np.ones((30, 30)), np.full(30, -14.8), np.full(30, -15))
    with pytest.raises(pgm.NotConverged, match="have not mixed"):
        rbm.generate(10, seed=0)
    assert rbm.generate(10, seed=0, check=False).shape == (10, 30)
    monkeypatch.undo()
    assert rbm.generate(200, seed=0).mean() > 0.97


def test_a_stack_generates_rows_like_its_data():
    centres, rows = clusters(30)
    drawn = pgm.rbm.RBMStack.fit(rows, [12, 4], seed=0).generate(1000, seed=0)
    distances = (drawn[:, None] != centres).sum(axis=2)
    assert distances.min(axis=1).mean() < 2
    assert_allclose(np.bincount(distances.argmin(axis=1)) / 1000, SHARES, atol=0.06)
