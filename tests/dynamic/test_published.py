"""The umbrella world, the earthquake counts, the geyser and the Nile."""

import json

import numpy as np
import pandas as pd
import pytest

import pgm


@pytest.fixture
def known(data):
    return json.loads((data / "temporal" / "answers.json").read_text())


@pytest.fixture
def table(data):
    return lambda name: pd.read_csv(data / "temporal" / f"{name}.csv")


def test_umbrella_world(known, both_ways):
    world = known["umbrella"]
    model = pgm.hmm(world["start"], world["transition"], world["emission"])
    for case in world["cases"]:
        seen = case["seen"]
        np.testing.assert_allclose(model.filter(seen)["State"], case["filtered"])
        np.testing.assert_allclose(model.smooth(seen)["State"], case["smoothed"])
        assert model.most_probable(seen)["State"].tolist() == case["best_path"]
        assert np.exp(model.log_likelihood(seen).sum()) == pytest.approx(case["likelihood"])


def published_start(start):
    count = len(start["mean"])
    emission = (
        {"means": start["mean"], "sds": start["sd"]} if start["sd"] else {"rates": start["mean"]}
    )
    return pgm.hmm([1 / count] * count, start["transition"], **emission)


@pytest.mark.parametrize("which", [0, 1])
@pytest.mark.parametrize(
    ("key", "file", "column"),
    [("earthquakes", "earthquakes", "count"), ("geyser_waiting", "geyser", "waiting")],
)
def test_traces_of_em(known, table, key, file, column, which):
    case, values = known[key][which], table(file)[column]
    start, trace = published_start(case["start"]), case["minus_loglik_after"]
    for passes in (0, 1, 2):
        model = start.refit(values, iterations=passes) if passes else start
        assert -model.log_likelihood(values).sum() == pytest.approx(trace[str(passes)], abs=1e-5)
    model = start.refit(values)
    assert -model.log_likelihood(values).sum() == pytest.approx(trace["1000"], abs=2e-5)
    np.testing.assert_allclose(
        model.transition["Observation"].numbers[:, 0], case["mean"], rtol=1e-4
    )
    np.testing.assert_allclose(model.transition["State"].values, case["transition"], atol=1e-3)
    found, published = model.most_probable(values)["State"], list(map(int, case["viterbi"]))
    # Two paths of the geyser tie, and rounding decides between them.
    assert log_of_path(model, found, values) == pytest.approx(
        log_of_path(model, published, values), abs=1e-9
    )


def log_of_path(model, path, values):
    return model.log_likelihood({"State": list(path), "Observation": values}).sum()


@pytest.mark.parametrize("states", [2, 3])
def test_defaults_find_the_optimum_of_the_earthquakes(known, table, states):
    rows, best = table("earthquakes")[["count"]], known["earthquakes"][states - 2]
    for seed in range(3):
        model = pgm.DynamicNet.fit(
            rows, "S[-1] -> S -> count", latent={"S": states}, poisson="count", seed=seed
        )
        assert -model.log_likelihood(rows).sum() == pytest.approx(
            best["minus_loglik_after"]["1000"], abs=1e-4
        )
        np.testing.assert_allclose(model.transition["count"].rate, best["mean"], rtol=1e-3)


@pytest.mark.parametrize("states", [2, 3])
def test_defaults_find_the_optimum_of_the_geyser(known, table, states):
    rows, best = table("geyser")[["waiting"]], known["geyser_waiting"][states - 2]
    model = pgm.DynamicNet.fit(
        rows, "S[-1] -> S -> waiting", latent={"S": states}, continuous="waiting", seed=0
    )
    assert -model.log_likelihood(rows).sum() == pytest.approx(
        best["minus_loglik_after"]["1000"], abs=1e-4
    )


def local_level(level_variance, noise_variance, first_variance, unit=1.0):
    level, flow = pgm.Continuous("level"), pgm.Continuous("flow")
    return pgm.DynamicNet(
        [pgm.LinearGaussian(level, sd=unit * first_variance**0.5)],
        [
            pgm.LinearGaussian(level, 0, {level.previous: 1}, sd=unit * level_variance**0.5),
            pgm.LinearGaussian(flow, 0, {level: 1}, sd=unit * noise_variance**0.5),
        ],
    )


@pytest.mark.parametrize("unit", [1, 1e6, 1e-6])
@pytest.mark.parametrize("which", ["all", "without_21_40_and_61_80"])
def test_the_nile(known, table, which, unit, both_ways):
    nile, flow = known["nile"], table("nile")["flow"] * float(unit)
    model = local_level(1469.1, 15099, 1e7, unit)
    if which == "all":
        np.testing.assert_allclose(
            model.filter(flow)["level"]["mean"] / unit, nile["filtered_mean"]
        )
    else:
        flow.iloc[np.r_[20:40, 60:80]] = np.nan
    level = model.smooth(flow)["level"] / unit
    np.testing.assert_allclose(level["mean"], nile[which]["smoothed_mean"], rtol=1e-9)
    np.testing.assert_allclose(level["sd"] ** 2, nile[which]["smoothed_variance"], rtol=1e-9)
    total = model.log_likelihood(flow).sum() + flow.count() * np.log(unit)
    assert total == pytest.approx(nile[which]["loglik"], abs=1e-8)


@pytest.mark.parametrize("unit", [1, 1e6, 1e-6])
def test_the_variances_of_the_nile_from_a_vague_start(known, table, unit):
    flow = table("nile")["flow"] * float(unit)
    diffuse = local_level(1469.1, 15099, 1e40, unit).log_likelihood(flow)[1:].sum()
    assert diffuse + 99 * np.log(unit) == pytest.approx(known["nile"]["diffuse_loglik"], abs=1e-8)
    model = local_level(100, 100, 1e20, unit).refit(flow, keep=["intercepts", "coefficients"])
    variances = [(model.transition[name].sd / unit) ** 2 for name in ("flow", "level")]
    np.testing.assert_allclose(variances, known["nile"]["diffuse_mle"], rtol=2e-3)
    assert model.transition["level"].coefficients["level[-1]"] == 1
