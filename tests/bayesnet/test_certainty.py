"""Counts, updating and credible intervals."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import beta

import pgm

ASIA = pgm.example("asia")


@pytest.mark.parametrize("prior", [{}, {"pseudocount": 2}, {"equivalent_sample_size": 30}])
def test_updating_equals_fitting_all_the_rows_at_once(prior, tmp_path):
    rows = ASIA.sample(900, seed=0).assign(w=np.random.default_rng(0).random(900))
    options = {"states": ASIA.variables, "weights": "w"} | prior
    pgm.save(pgm.BayesNet.fit(rows[:50], ASIA.graph, **options), tmp_path / "net.json")
    stepwise = (
        pgm.load(tmp_path / "net.json")
        .update(rows[50:400], weights="w")
        .update(rows[400:], weights="w")
    )
    whole = pgm.BayesNet.fit(rows, ASIA.graph, **options)
    for name in ASIA.variables:
        assert_allclose(stepwise.cpt(name).values, whole.cpt(name).values)
        assert_allclose(stepwise.counts(name).values, whole.counts(name).values)


def test_the_later_rows_may_have_missing_values():
    rows, graph = ASIA.sample(600, seed=0), "smoke -> bronc -> dysp"
    rows.loc[300:, "bronc"] = rows.loc[300:, "bronc"].mask(np.arange(300) % 2 == 0)
    stepwise = pgm.BayesNet.fit(rows[:300], graph).update(rows[300:], tolerance=1e-13)
    whole = pgm.BayesNet.fit(rows, graph, tolerance=1e-13)
    assert_allclose(stepwise.joint().values, whole.joint().values, atol=1e-5)


def test_counts_are_the_cross_table():
    rows = ASIA.sample(300, seed=0)
    counts = pgm.BayesNet.fit(rows, "smoke -> dysp").counts("dysp")
    assert (
        counts.to_frame().to_numpy().tolist()
        == pd.crosstab(rows.smoke, rows.dysp).to_numpy().tolist()
    )
    assert f"({counts['yes', 'no']:.0f})" in counts._repr_mimebundle_()["text/html"]


@pytest.mark.parametrize(("heads", "prior"), [(7, 1), (0, 1), (0, 0.01)])
def test_one_row_s_interval_is_that_of_its_beta_distribution(heads, prior):
    coin = pgm.BayesNet.fit({"C": [1] * heads + [0] * (20 - heads)}, "C", prior, states={"C": 2})
    found = coin.credible_interval("C", 1, level=0.8, draws=4000, seed=0)
    tails = beta(heads + prior / 2, 20 - heads + prior / 2).cdf([found.lower, found.upper])
    assert_allclose(tails, [0.1, 0.9], atol=0.02)
    assert found == coin.credible_interval({"C": [1]}, level=0.8, draws=4000, seed=0)


@pytest.mark.parametrize("missing", [0, 0.3])
def test_intervals_cover_at_their_level(missing):
    hits = []
    for seed in range(60):
        truth = pgm.BayesNet.random("A -> B -> C; D", 2, seed)
        rows = truth.sample(150, seed=seed)
        rows = rows.mask(np.random.default_rng(seed).random(rows.shape) < missing)
        net = pgm.BayesNet.fit(rows, truth.graph, pseudocount=1, states=truth.variables, restarts=0)
        found = net.credible_interval("A", 1, {"C": 0}, level=0.7, draws=100, seed=seed)
        hits.append(found.lower <= truth.query("A", {"C": 0})[1] <= found.upper)
    assert 0.55 < np.mean(hits) < 0.92


def test_tables_written_by_hand_add_no_doubt():
    net = pgm.BayesNet.fit(ASIA.sample(100, seed=0), "smoke")
    gate = pgm.CPT.noisy_or(pgm.Variable("Cough", ["yes", "no"]), {net.variables["smoke"]: 0.5})
    smoke, cough = (
        net.with_cpts(gate).credible_interval(name, "yes", seed=0) for name in ("smoke", "Cough")
    )
    assert_allclose(cough[:3], np.array(smoke[:3]) / 2, rtol=0.03)


def test_what_has_no_interval_is_refused():
    rows = ASIA.sample(200, seed=0)
    with pytest.raises(pgm.InvalidInput, match="no sampling error"):
        ASIA.credible_interval("lung", "yes")
    with pytest.raises(pgm.NotIdentified, match="latent"):
        pgm.BayesNet.fit(rows, "bronc <- H -> dysp", latent={"H": 2}, seed=0).credible_interval(
            "dysp", "yes"
        )
    with pytest.raises(pgm.InvalidInput, match="draws=20000"):
        pgm.BayesNet.fit(rows, "dysp").credible_interval("dysp", "yes", level=0.999)
