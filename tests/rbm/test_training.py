import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import pgm
from pgm.rbm import RBMStack
from tests.reference.layers import VIEWERS, random_rbm

PLAIN = {"schedule": "constant", "weight_decay": 0, "centring": False, "averaging": 0}
BEST = (4 * np.log(1 / 3) + 2 * np.log(1 / 6)) / 6  # The viewers' own frequencies score this.


def flat(rbm):
    return np.concatenate([rbm.weights.ravel(), rbm.visible_bias, rbm.hidden_bias])


def step(rbm, rows, **options):
    """The change that one update at rate 1 makes."""
    options = PLAIN | {"learning_rate": 1, "epochs": 1, "batch_size": len(rows)} | options
    return flat(pgm.RBM.fit(rows, start=rbm, seed=0, **options)) - flat(rbm)


def finite_differences(rbm, rows):
    def score(numbers):
        weights, a, b = np.split(numbers, np.cumsum([rbm.weights.size, len(rbm.weights)]))
        model = pgm.RBM(weights.reshape(rbm.weights.shape), a, b, rbm.visible_scale)
        return model.log_likelihood(rows).mean()

    nudges = 1e-5 * np.eye(len(flat(rbm)))
    return np.array([score(flat(rbm) + n) - score(flat(rbm) - n) for n in nudges]) / 2e-5


@pytest.mark.parametrize("hidden", [2, 7])
def test_the_exact_gradient_is_the_textbook_s(hidden):
    rbm = random_rbm(0, 6, hidden)
    plain = pgm.textbook.exact_gradient(rbm, VIEWERS)
    assert_allclose(step(rbm, VIEWERS, method="exact"), flat(plain), atol=2e-6)


@pytest.mark.parametrize("k", [1, 3])
def test_contrastive_divergence_is_the_textbook_s_on_average(k):
    rbm, rows = random_rbm(5, 6, 3, size=2), np.tile(VIEWERS, (5000, 1))
    plain = pgm.textbook.contrastive_divergence(rbm, rows, k, seed=0)
    assert_allclose(step(rbm, rows, method="cd", k=k), flat(plain), atol=0.012)


def test_exact_training_of_gaussian_units_ends_where_the_gradient_is_zero():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(100, 2)) + rng.integers(2, size=(100, 1)) * [3, -2]
    rbm = pgm.RBM.fit(rows, 1, visible_units="gaussian", method="exact", weight_decay=0, seed=0)
    assert_allclose(finite_differences(rbm, rows), 0, atol=5e-3)


def test_the_mean_contrastive_gradient_tends_to_the_exact_one():
    rbm, rows = random_rbm(5, 6, 3, size=2), np.tile(VIEWERS, (5000, 1))
    exact = step(rbm, VIEWERS, method="exact")
    gaps = [np.abs(step(rbm, rows, method="cd", k=k) - exact).max() for k in (1, 2, 60)]
    assert gaps[0] > gaps[1] > 2 * gaps[2]
    assert gaps[2] < 0.01


@pytest.mark.parametrize("method", ["pcd", "pt"])
def test_persistent_chains_give_the_exact_gradient_on_average(method):
    rbm, rate = random_rbm(1, 6, 3, size=1.5), 1e-5
    found = step(rbm, VIEWERS, method=method, learning_rate=rate, epochs=300, chains=200, k=2)
    assert_allclose(found / (300 * rate), step(rbm, VIEWERS, method="exact"), atol=0.03)


def test_tempering_weighs_modes_that_single_chains_cannot_leave():
    rbm, rows = pgm.RBM(np.full((8, 1), 10.0), np.full(8, -5.0), [-40]), np.eye(2)[[0, 1, 1, 1]]
    rows, options = rows[:, [1] * 8], {"learning_rate": 1e-4, "epochs": 500, "chains": 48}
    exact = step(rbm, rows, method="exact")
    assert np.abs(step(rbm, rows, method="pt", **options) / 0.05 - exact).max() < 0.1
    assert np.abs(step(rbm, rows, method="pcd", **options) / 0.05 - exact).max() > 0.15


def test_decay_and_momentum_follow_their_formulas():
    rbm = random_rbm(0, 6, 2)
    gradient = step(rbm, VIEWERS, method="exact")
    decayed = step(rbm, VIEWERS, method="exact", weight_decay=0.1)
    assert_allclose((gradient - decayed)[:12], 0.1 * rbm.weights.ravel(), atol=1e-6)
    twice = step(rbm, VIEWERS, method="exact", momentum=0.5, epochs=2, learning_rate=1e-3)
    assert_allclose(twice / 1e-3, 2.5 * gradient, atol=0.01)


def test_centred_training_treats_data_and_its_inverse_alike():
    rbm, options = random_rbm(0, 6, 2), {"method": "exact", "epochs": 20}
    inverse = pgm.RBM(-rbm.weights, -rbm.visible_bias, rbm.hidden_bias + rbm.weights.sum(axis=0))
    one = pgm.RBM.fit(VIEWERS, start=rbm, **options).log_likelihood(VIEWERS)
    other = pgm.RBM.fit(1 - VIEWERS, start=inverse, **options).log_likelihood(1 - VIEWERS)
    assert_allclose(one, other, atol=1e-4)


def test_six_viewers_fall_into_their_two_tastes():
    successes = 0
    for seed in range(4):
        rbm = pgm.RBM.fit(VIEWERS, hidden=2, seed=seed)
        codes = [tuple(code) for code in rbm.encode([*VIEWERS, [0, 0, 0, 1, 1, 0]]) > 0.5]
        successes += len(set(codes[:3])) == len(set(codes[3:])) == 1 and codes[0] != codes[3]
    assert successes == 4


@pytest.mark.parametrize("device", [None, "cpu"])
@pytest.mark.parametrize("method", ["cd", "pcd", "pt", "exact"])
def test_every_method_learns_on_every_device(method, device):
    if device:
        pytest.importorskip("torch").set_num_threads(1)
    options = {"method": method, "epochs": 400, "weight_decay": 0.01, "device": device}
    rbm = pgm.RBM.fit(VIEWERS, 2, seed=0, **options)
    assert BEST - 0.4 < rbm.log_likelihood(VIEWERS).mean() < BEST


def test_the_sparse_update_of_a_wide_layer_is_the_dense_one():
    pytest.importorskip("torch").set_num_threads(1)
    rows = np.tile(VIEWERS, 2)[:, :10]
    options = {
        "start": random_rbm(0, 10, 130, 0.1),
        "method": "exact",
        "epochs": 3,
        "momentum": 0.5,
    }
    ours, theirs = (pgm.RBM.fit(rows, device=device, **options) for device in (None, "cpu"))
    assert_allclose(flat(ours), flat(theirs), atol=1e-4)


def test_torch_takes_the_same_exact_steps():
    pytest.importorskip("torch").set_num_threads(1)
    rbm = random_rbm(0, 6, 2, gaussian=True)
    rows = rbm.generate(20, steps=5, seed=0)
    options = {"start": rbm, "method": "exact", "epochs": 5, "momentum": 0.5, "sparsity": 0.2}
    ours, theirs = (pgm.RBM.fit(rows, device=device, **options) for device in (None, "cpu"))
    assert_allclose(flat(theirs), flat(ours), rtol=1e-3, atol=1e-4)
    with pytest.raises(pgm.InvalidInput, match="device='abacus'"):
        pgm.RBM.fit(VIEWERS, 2, device="abacus")


@pytest.mark.parametrize("method", ["pcd", "pt"])
def test_gaussian_units_learn_data_in_its_own_units(method):
    rng, scale = np.random.default_rng(0), np.array([1, 100, 0.01])
    rows = (rng.normal(size=(1000, 3)) + rng.integers(2, size=(1000, 1)) * [4, -4, 2]) * scale
    rows += [2e6, 0, 7]
    options = {"visible_units": "gaussian", "method": method, "epochs": 100, "seed": 0}
    rbm = pgm.RBM.fit(rows, 2, **options)
    assert_allclose(rbm.visible_scale, scale, rtol=0.15)
    entropy = 1.5 * np.log(2 * np.pi * np.e) + np.log(2)
    assert rbm.log_likelihood(rows).mean() > -entropy - 0.1
    again = pgm.RBM.fit(rows, start=rbm, epochs=1, learning_rate=1e-9)
    assert_allclose(again.log_likelihood(rows), rbm.log_likelihood(rows), atol=1e-3)


def test_rare_outliers_and_constant_columns_do_not_collapse_the_scale():
    rows = np.zeros((1000, 2))
    rows[:2, 0] = 50
    rbm = pgm.RBM.fit(rows, 1, visible_units="gaussian", epochs=100, seed=0)
    assert rbm.log_likelihood(rows).mean() > -2 * 1.42 - np.log(rows[:, 0].std())


def test_blanks_in_training_data_are_unobserved():
    rng = np.random.default_rng(0)
    rows = np.abs(rng.integers(2, size=(2000, 1)) - (rng.random((2000, 8)) < 0.1)).astype(float)
    holed = np.where(rng.random(rows.shape) < 0.6, np.nan, rows)
    whole, partial = (pgm.RBM.fit(data, 2, epochs=150, seed=0) for data in (rows, holed))
    assert partial.log_likelihood(rows).mean() > whole.log_likelihood(rows).mean() - 0.03
    assert np.isfinite(partial.history).all(axis=None)


def test_ratings_that_are_mostly_blank_train_stably(data):
    rows = np.load(data / "rbm" / "jester.npz")["train"][:4000]
    holed = np.where(np.random.default_rng(0).random(rows.shape) < 0.85, np.nan, rows)
    rbm = pgm.RBM.fit(holed, 10, epochs=60, seed=0)
    assert rbm.log_likelihood(rows).mean() > -59  # Independent units score −64.


def test_a_sparsity_target_is_approached():
    rows = np.random.default_rng(0).random((500, 10)) < 0.5
    rbm = pgm.RBM.fit(
        rows, start=random_rbm(0, 10, 4, 0.1), sparsity=0.1, sparsity_cost=1, epochs=40
    )
    assert_allclose(rbm.encode(rows).mean(axis=0), 0.1, atol=0.03)


def test_a_seed_gives_one_model():
    one, other, third = (pgm.RBM.fit(VIEWERS, 2, epochs=9, seed=seed) for seed in (1, 1, 2))
    assert_array_equal(flat(one), flat(other))
    assert (flat(one) != flat(third)).all()


def test_history_scores_each_epoch_and_goes_on_with_the_model():
    valid = [[0, 0, 0, 1, 1, 0]]
    rbm = pgm.RBM.fit(VIEWERS, 2, epochs=20, valid=valid, seed=0)
    expected = {
        "updates": 20,
        "reconstruction_error": np.square(rbm.reconstruct(VIEWERS) - VIEWERS).sum() / 6,
        "pseudo_log_likelihood": rbm.pseudo_log_likelihood(VIEWERS).mean(),
        "valid_pseudo_log_likelihood": rbm.pseudo_log_likelihood(valid)[0],
        "free_energy_gap": rbm.free_energy(valid)[0] - rbm.free_energy(VIEWERS).mean(),
        "log_likelihood": rbm.log_likelihood(VIEWERS).mean(),
        "valid_log_likelihood": rbm.log_likelihood(valid)[0],
    }
    assert rbm.history.loc[20].to_dict() == pytest.approx(expected)
    assert pgm.RBM.fit(VIEWERS, start=rbm, epochs=2).history["updates"].tolist() == [*range(1, 23)]
    assert random_rbm(0).history.empty


def test_early_stopping_returns_the_best_epoch():
    rows = np.random.default_rng(0).random((40, 30)) < 0.5
    rbm = pgm.RBM.fit(rows[:20], 10, valid=rows[20:], patience=5, seed=0)
    scores = rbm.history["valid_pseudo_log_likelihood"]
    assert len(scores) == scores.idxmax() + 5
    assert rbm.pseudo_log_likelihood(rows[20:]).mean() == pytest.approx(scores.max())


def test_a_callback_can_stop_training_and_so_can_ctrl_c():
    rbm = pgm.RBM.fit(VIEWERS, 2, callback=lambda model: len(model.epochs) == 3, seed=0)
    assert len(rbm.history) == 3

    def press(model):
        if len(model.epochs) == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt) as caught:
        pgm.RBM.fit(VIEWERS, 2, callback=press, seed=0)
    assert_array_equal(flat(caught.value.model), flat(rbm))


@pytest.mark.parametrize("method", ["pcd", "exact"])
@pytest.mark.parametrize(("units", "rate"), [("gaussian", 50), ("binary", 1e6), ("binary", 1e300)])
def test_divergence_names_the_learning_rate(units, rate, method):
    with pytest.raises(pgm.NotConverged, match="learning_rate="):
        pgm.RBM.fit(
            VIEWERS, 3, visible_units=units, method=method, learning_rate=rate, batch_size=1, seed=0
        )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "how many hidden"),
        ({"hidden": 0}, "hidden must be"),
        ({"hidden": 2, "method": "pdc"}, "did you mean"),
        ({"hidden": 2, "momentum": 1}, "below 1"),
        ({"hidden": 2, "learning_rate": 0}, "above 0"),
        ({"hidden": 2, "patience": 3}, "valid="),
        ({"hidden": 2, "callback": 3}, "callback"),
        ({"hidden": 2, "start": random_rbm(0, 6, 3)}, "start has 3 hidden"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(pgm.InvalidInput, match=message):
        pgm.RBM.fit(VIEWERS, **options)


@pytest.mark.parametrize(
    "options", [{"hidden": 10**10}, {"hidden": 2, "chains": 10**10, "method": "pcd"}]
)
def test_sizes_past_the_memory_limit_are_refused_at_once(options):
    with pytest.raises(pgm.TooLarge):
        pgm.RBM.fit(VIEWERS, **options)


def test_a_stack_trains_each_machine_on_the_codes_of_the_last():
    chunks = (rows for rows in [VIEWERS, np.where(np.eye(6), np.nan, VIEWERS)])
    stack = RBMStack.fit(chunks, [4, 2], epochs=300, valid=VIEWERS, seed=0)
    lower, upper = stack.machines
    assert_array_equal(stack.encode(VIEWERS), upper.encode(lower.encode(VIEWERS)))
    assert_array_equal(stack.reconstruct(VIEWERS[[0, 3]]).round(), VIEWERS[[0, 3]])
    with pytest.raises(pgm.InvalidInput, match="needs 2 binary visible units"):
        RBMStack([upper, lower])
