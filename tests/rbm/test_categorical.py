"""Categorical visible units, alone and mixed with binary and Gaussian ones."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import pgm
from pgm.rbm import generating, scores
from pgm.rbm.engine import chains, enumeration, incomplete
from tests.reference.mixed_layers import distribution, log_total, mixed_rbm, posterior

DISCRETE = ["3", "34", "b3b", "1b23", "2143"]
MIXED = ["g3", "bg", "3bg1", "4gb2"]
PLAIN = {"schedule": "constant", "weight_decay": 0, "centring": False, "averaging": 0}


def observed(row):
    return {name: value for name, value in row.items() if not pd.isna(value)}


def holed_rows(rbm, count=6):
    rows = rbm.sample(count, seed=0)[list(rbm.visible_names)].astype(object)
    return rows.mask(np.random.default_rng(0).random(rows.shape) < 0.4)


@pytest.fixture
def _as_if_large(monkeypatch):
    for module in chains, generating, scores:
        monkeypatch.setattr(module, "can_enumerate", lambda layers: False)
    monkeypatch.setattr(scores, "_MOST_EXACT_WORK", 0)
    monkeypatch.setattr(incomplete, "_SHARED_BITS", 0)


@pytest.mark.parametrize("hidden", [1, 3, 7])
@pytest.mark.parametrize("kinds", DISCRETE + MIXED)
def test_likelihoods_match_brute_force(kinds, hidden, monkeypatch):
    monkeypatch.setattr(enumeration, "_STATES_IN_A_BLOCK", 16)
    rbm = mixed_rbm(hidden, kinds, hidden, size=0.7)
    rows, total = holed_rows(rbm), log_total(rbm)
    assert_allclose(rbm.log_partition(), total)
    expected = [log_total(rbm, observed(row)) - total for _, row in rows.iterrows()]
    assert_allclose(rbm.log_likelihood(rows), expected, atol=1e-9)


@pytest.mark.parametrize("kinds", DISCRETE)
def test_huge_weights_do_not_overflow(kinds):
    rbm = mixed_rbm(0, kinds, 2, size=500)
    rows = holed_rows(rbm)
    expected = [log_total(rbm, observed(row)) - log_total(rbm) for _, row in rows.iterrows()]
    assert_allclose(rbm.log_likelihood(rows), expected, atol=1e-9)


@pytest.mark.parametrize("kinds", DISCRETE + MIXED)
def test_pseudo_likelihood_matches_brute_force(kinds):
    rbm = mixed_rbm(1, kinds)
    rows = rbm.generate(3, seed=0) if rbm.states else rbm.sample(3, seed=0)
    for (_, cells), found in zip(rows.iterrows(), rbm.pseudo_log_likelihood(rows), strict=True):
        row = cells[list(rbm.visible_names)]
        rests = (log_total(rbm, observed(row.drop(name))) for name in rbm.visible_names)
        assert_allclose(
            found, sum(log_total(rbm, observed(row)) - rest for rest in rests), atol=1e-9
        )


@pytest.mark.parametrize("shared", [12, 1])
@pytest.mark.parametrize("kinds", DISCRETE + MIXED)
def test_rows_with_missing_values_match_brute_force(kinds, shared, monkeypatch):
    monkeypatch.setattr(incomplete, "_SHARED_BITS", shared)
    rbm = mixed_rbm(2, kinds, 4)
    rows = holed_rows(rbm)
    codes, (means, errors) = rbm.encode(rows), rbm.estimate_missing(rows)
    assert not errors.to_numpy().any()
    for index, row in rows.iterrows():
        completed, probabilities, hidden = posterior(rbm, observed(row))
        assert_allclose(codes.loc[index], hidden)
        for column, mean in means.loc[index].items():
            name, _, label = column.partition("=")
            values = completed[name].astype(str) == label if label else completed[name]
            assert_allclose(mean, probabilities @ values, atol=1e-9)
    for name, kind in zip(rbm.visible_names, kinds, strict=True):
        if kind != "g":
            expected = [distribution(rbm, name, observed(r.drop(name))) for _, r in rows.iterrows()]
            assert_allclose(rbm.predict_proba(rows, name), expected)
            labels = np.array(rbm.variables[name].states, object)
            assert list(rbm.predict(rows, name)) == list(labels[np.argmax(expected, axis=1)])


@pytest.mark.parametrize("kinds", ["b3b", "2143", "3bg1", "4gb2"])
def test_queries_match_brute_force(kinds):
    rbm = mixed_rbm(3, kinds)
    last = rbm.variables[rbm.visible_names[-1]]
    given = {last.name: last.states[0]}
    marginals = rbm.marginals(given)
    for name, kind in zip(rbm.visible_names, kinds, strict=True):
        if kind == "g":
            rows, probabilities, _ = posterior(rbm, given)
            assert_allclose(marginals[name].mean, probabilities @ rows[name])
        else:
            assert_allclose(marginals[name].values, distribution(rbm, name, given), atol=1e-12)
    assert_allclose([marginals[name][1] for name in rbm.hidden_names], posterior(rbm, given)[2])


def test_soft_evidence_on_discrete_units_beside_a_gaussian_one():
    rbm = mixed_rbm(4, "3bg")
    soft = {"u0": {"sun": 2, "rain": 0, "snow": 0.5}, "u1": {0: 3, 1: 0.1}}
    pairs = [(sky, bit) for sky in ("sun", "snow") for bit in (0, 1)]
    weights = [
        soft["u0"][s] * soft["u1"][b] * np.exp(log_total(rbm, {"u0": s, "u1": b})) for s, b in pairs
    ]
    assert_allclose(rbm.log_partition(likelihood=soft), np.log(sum(weights)))
    assert_allclose(rbm.query("u0", likelihood=soft)["sun"], sum(weights[:2]) / sum(weights))
    with pytest.raises(pgm.ImpossibleEvidence):
        rbm.query("u1", {"u0": "rain"}, soft)


@pytest.mark.parametrize("by_chains", [False, True])
@pytest.mark.parametrize("kinds", ["34", "3bg1"])
def test_generated_rows_follow_the_model(kinds, by_chains, request):
    if by_chains:
        request.getfixturevalue("_as_if_large")
    rbm = mixed_rbm(5, kinds, 5)
    rows = rbm.generate(6000, steps=40, seed=0)
    assert_allclose(
        rows["u0"].value_counts(normalize=True, sort=False), distribution(rbm, "u0"), atol=0.025
    )
    held = rbm.generate(3000, {"u0": " SNOW"}, steps=40, seed=0)
    assert set(held["u0"]) == {"snow"}
    expected = distribution(rbm, "u1", {"u0": "snow"})
    assert_allclose(
        [(held["u1"] == s).mean() for s in rbm.variables["u1"].states], expected, atol=0.03
    )


@pytest.mark.usefixtures("_as_if_large")
@pytest.mark.parametrize("kinds", ["2143", "4gb2"])
def test_estimates_land_within_their_errors(kinds):
    rbm = mixed_rbm(6, kinds, 5)
    rows = holed_rows(rbm, 3)
    logs = rbm.estimate_log_likelihood(rows, steps=300, seed=0)
    expected = [log_total(rbm, observed(row)) - log_total(rbm) for _, row in rows.iterrows()]
    assert (np.abs(logs.value - expected) < 4 * logs.error + 1e-4).all()
    means = rbm.estimate_missing(rows.assign(u2=None), seed=0)
    for index, row in rows.iterrows():
        completed, probabilities, _ = posterior(rbm, observed(row.drop("u2")))
        miss = means.value.loc[index, "u2"] - probabilities @ completed["u2"]
        assert abs(miss) < 4.5 * means.error.loc[index, "u2"]


@pytest.mark.parametrize("device", [None, "cpu"])
@pytest.mark.parametrize("hidden", [2, 7])
@pytest.mark.parametrize("kinds", ["34", "1b23"])
def test_the_exact_gradient_matches_finite_differences(kinds, hidden, device):
    if device:
        pytest.importorskip("torch").set_num_threads(1)
    rbm = mixed_rbm(7, kinds, hidden)
    rows = mixed_rbm(8, kinds).generate(20, seed=0)
    options = PLAIN | {"method": "exact", "learning_rate": 1, "epochs": 1, "device": device}
    stepped = pgm.RBM.fit(rows, start=rbm, **options)
    assert_allclose(flat(stepped) - flat(rbm), finite_differences(rbm, rows), atol=1e-5)


@pytest.mark.parametrize(("method", "device"), [("exact", None), ("pcd", "cpu"), ("pt", None)])
def test_mixed_training_ends_where_the_gradient_is_zero(method, device):
    if device:
        pytest.importorskip("torch").set_num_threads(1)
    rng = np.random.default_rng(0)
    group = rng.integers(2, size=300)
    rows = pd.DataFrame(
        {
            "Sky": np.array(["sun", "rain", "snow"])[
                (group + (rng.random(300) < 0.3) * rng.integers(3, size=300)) % 3
            ],
            "Heat": rng.normal(3.0 * group),
            "Wet": (rng.random(300) < 0.2 + 0.6 * group).astype(int),
        }
    )
    kinds = {"Sky": "categorical", "Heat": "gaussian"}
    options = {"method": method, "device": device, "weight_decay": 0, "epochs": 400, "seed": 0}
    rbm = pgm.RBM.fit(rows, 1, visible_units=kinds, **options)
    assert dict(rbm.visible_units) == kinds | {"Wet": "binary"}
    assert rbm.visible_scale["Heat"] == pytest.approx(1, abs=0.12)
    assert_allclose(finite_differences(rbm, rows), 0, atol=0.03)


def flat(rbm):
    return np.concatenate([rbm.weights.ravel(), rbm.visible_bias, rbm.hidden_bias])


def finite_differences(rbm, rows):
    def score(numbers):
        weights, a, b = np.split(numbers, np.cumsum([rbm.weights.size, len(rbm.weights)]))
        names = {"states": rbm.states, "visible_names": rbm.visible_names}
        model = pgm.RBM(weights.reshape(rbm.weights.shape), a, b, rbm.visible_scale, **names)
        return model.log_likelihood(rows).mean()

    nudges = 1e-5 * np.eye(len(flat(rbm)))
    return np.array([score(flat(rbm) + n) - score(flat(rbm) - n) for n in nudges]) / 2e-5


def test_a_table_of_labels_is_learned_with_its_missing_values():
    asia = pgm.example("asia")
    rows, fresh = asia.sample(2000, seed=0), asia.sample(2000, seed=1)
    holed = rows.mask(np.random.default_rng(0).random(rows.shape) < 0.2)
    rbm = pgm.RBM.fit(holed, 6, visible_units="categorical", epochs=100, seed=0)
    assert rbm.states["lung"] == ("yes", "no")
    assert rbm.log_likelihood(fresh).mean() > asia.log_likelihood(fresh).mean() - 0.08
    assert (rbm.predict(fresh, "either") == fresh["either"]).mean() > 0.99


def test_sachs_is_modelled_better_than_by_a_tree(data):
    rows = pd.read_csv(data / "csv" / "sachs.discrete.tsv", sep="\t").sample(frac=1, random_state=0)
    train, test = rows[:4000], rows[4000:]
    tree = pgm.BayesNet.fit(train, pgm.learn_structure(train, method="chow_liu"))
    rbm = pgm.RBM.fit(train, 12, visible_units="categorical", epochs=60, seed=0)
    assert rbm.log_likelihood(test).mean() > tree.log_likelihood(test).mean()


def test_cells_are_labels_and_never_positions():
    rbm = mixed_rbm(9, "44")
    frame = pd.DataFrame({"u1": [1, 8], "u0": [2, 5]})
    for rows in [[2, 1], [5, 8]], np.array([[2.0, 1], [5, 8]]), np.array([["2", "1"], ["5", "8"]]):
        assert_allclose(rbm.encode(rows), rbm.encode(frame))
    assert_allclose(rbm.encode([2, 1]), rbm.encode(frame).iloc[0])
    assert_allclose(rbm.encode(frame.iloc[0]), rbm.encode(frame).iloc[0])
    assert list(rbm.reconstruct(frame))[:2] == ["u0=5", "u0=1"]
    assert set(rbm.gibbs_steps(frame, seed=0)["u0"]) <= {5, 1, 2, 8}
    with pytest.raises(pgm.UnknownName, match="in row 0, u0 has no state 0"):
        rbm.encode([[0, 1]])


@pytest.mark.parametrize("suffix", ["json", "npz"])
@pytest.mark.parametrize("kinds", ["2143", "4gb2", "bg"])
def test_machines_come_back_from_files(kinds, suffix, tmp_path):
    rbm = mixed_rbm(0, kinds)
    pgm.save(rbm, tmp_path / f"rbm.{suffix}")
    for again in pgm.load(tmp_path / f"rbm.{suffix}"), pickle.loads(pickle.dumps(rbm)):
        assert (again.states, again.visible_units) == (rbm.states, rbm.visible_units)
        assert again.log_partition() == rbm.log_partition()


def test_the_factors_make_a_markov_network_that_can_be_saved(tmp_path):
    rbm = mixed_rbm(0, "b34")
    pgm.save(pgm.MarkovNet(rbm.factors), tmp_path / "net.json")
    assert_allclose(pgm.load(tmp_path / "net.json").log_partition(), log_total(rbm))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"visible_units": "categorial"}, "did you mean"),
        ({"visible_units": {"Skye": "categorical"}}, "did you mean"),
        ({"visible_units": {"Heat": "gaussian"}}, "Sky must hold numbers"),
        ({"visible_units": {"Sky": "categorical"}}, "column Heat has 20"),
        ({"visible_units": "categorical", "states": {"Sky": ["sun"]}}, "no state 'rain'"),
        ({"visible_units": {"Sky": "gaussian"}, "states": {"Sky": ["sun"]}}, "declared gaussian"),
    ],
)
def test_a_wrong_declaration_is_refused(options, message):
    with pytest.raises(pgm.InvalidInput, match=message):
        pgm.RBM.fit({"Sky": ["sun", "rain"], "Heat": [20, 10]}, 2, **options)
