"""Long sequences, outliers, evidence too faint for a float, and what is refused."""

import gc
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import pgm
from tests.reference.dynamic import random_cpt

STICKY = [[0.9, 0.1], [0.2, 0.8]]


def test_a_million_steps_with_an_outlier():
    model = pgm.hmm([0.5, 0.5], STICKY, means=[0, 3], sds=1)
    values = model.sample(1_000_000, seed=0)["Observation"].to_numpy().copy()
    values[500_000] = 1e6
    smoothed, nearby = model.smooth(values)["State"], values[499_900:500_100]
    np.testing.assert_allclose(smoothed[499_990:500_010], model.smooth(nearby)["State"][90:110])
    assert model.log_likelihood(values)[500_000] == pytest.approx(-((1e6 - 3) ** 2) / 2)
    assert model.most_probable(values)["State"][500_000] == 1


def test_a_state_comes_back_from_below_the_smallest_float(both_ways):
    constant = pgm.hmm([0.5, 0.5], np.eye(2), [[0.999, 0.001], [0.001, 0.999]])
    seen = [0] * 150 + [1] * 151
    assert constant.smooth(seen)["State"][1][0] == pytest.approx(0.999)
    assert constant.forecast(seen, 1)["State"][1][1] == pytest.approx(0.999)
    assert set(constant.most_probable(seen)["State"]) == {1}
    total = 150 * np.log(0.999 * 0.001) + np.log(0.5)
    assert constant.log_likelihood(seen).sum() == pytest.approx(total)


def test_an_outlier_that_only_an_unreachable_state_would_explain(both_ways):
    model = pgm.hmm([1, 0, 0], [[0.5, 0.5, 0], [0, 0.5, 0.5], [0, 0, 1]], means=[0, 1, 1e4], sds=1)
    assert model.filter([0, 1e4])["State"].iloc[1].tolist() == [0, 1, 0]
    online = pgm.hmm([0.5, 0.5], np.eye(2), means=[0, 100], sds=1).online()
    for value in (0, 100):
        online.update({"Observation": value})
    np.testing.assert_allclose(online["State"], [0.5, 0.5])


def test_an_outlier_costs_the_other_evidence_no_digits():
    state, wild, tame = pgm.Variable("State", 3), pgm.Continuous("Wild"), pgm.Continuous("Tame")
    readings = [
        pgm.LinearGaussian(wild, sd=[1, 9, 9], parents=[state]),
        pgm.LinearGaussian(tame, [0, 0, 1], sd=1, parents=[state]),
    ]
    stay = pgm.CPT(state, np.eye(3), [state.previous])
    model = pgm.DynamicNet([pgm.CPT(state, [0.5, 0.25, 0.25])], [stay, *readings])
    found = model.smooth({"Wild": [1e12, 0], "Tame": [1.5, 0.5]})["State"]
    np.testing.assert_allclose(found, [[0, 1 / (1 + np.e), np.e / (1 + np.e)]] * 2)


@pytest.mark.parametrize("query", ["filter", "smooth", "most_probable", "log_likelihood"])
def test_an_impossible_row_is_named(query):
    model, rows = pgm.hmm([1, 0], np.eye(2), np.eye(2)), pd.Series([0, 0, 1, 0], list("abcd"))
    with pytest.raises(pgm.ImpossibleEvidence, match="row 'c' has probability zero"):
        getattr(model, query)(rows)


def test_the_online_filter_keeps_nothing_and_survives_a_bad_row():
    online = pgm.hmm([1, 0], np.eye(2), [[0.5, 0.5, 0], [0, 0, 1]]).online()
    sizes = []
    for _ in range(2):
        for _ in range(100):
            online.update({"Observation": 1})
        gc.collect()
        sizes.append(len(pickle.dumps(online)))
    assert sizes[0] == sizes[1]
    for bad in ({"Observation": 2}, {"Observation": 9}, {"Observaton": 0}):
        with pytest.raises(pgm.Error):
            online.update(bad)
    assert (online.steps, online.log_likelihood) == (200, pytest.approx(200 * np.log(0.5)))
    assert online.forecast(1)["Observation"].iloc[0].tolist() == [0.5, 0.5, 0]


def switching():
    mode, level, reading = pgm.Variable("Mode", 2), pgm.Continuous("Level"), pgm.Continuous("Y")
    return pgm.DynamicNet(
        [pgm.CPT(mode, [0.5, 0.5]), pgm.LinearGaussian(level, sd=1)],
        [
            pgm.CPT(mode, STICKY, [mode.previous]),
            pgm.LinearGaussian(level, [0, 1], {level.previous: 0.5}, sd=1, parents=[mode]),
            pgm.LinearGaussian(reading, 0, {level: 1}, sd=1),
        ],
    )


def test_switching_continuous_states_are_refused():
    with pytest.raises(pgm.InvalidInput, match="a Gaussian for each path of Mode"):
        switching().filter({"Y": [0.1, 0.2, 0.3]})
    with pytest.raises(pgm.InvalidInput, match="a Gaussian for each path of Mode"):
        switching().forecast({"Level": [0.1, 0.2, 0.3]}, 2)
    ahead = switching().forecast({"Level": [0.1, 2.0], "Mode": [0, 1]}, 1)
    assert ahead["Level"]["mean"][1] == pytest.approx(1 + 0.8)


def tracker():
    place, speed, seen = map(pgm.Continuous, ["Place", "Speed", "Seen"])
    return pgm.DynamicNet(
        [pgm.LinearGaussian(place, sd=1e8), pgm.LinearGaussian(speed, sd=1e8)],
        [
            pgm.LinearGaussian(place, 0, {place.previous: 1, speed.previous: 1}, sd=0),
            pgm.LinearGaussian(speed, 0, {speed.previous: 1}, sd=0),
            pgm.LinearGaussian(seen, 0, {place: 1}, sd=2),
        ],
    )


def test_a_noiseless_tracker_is_least_squares(both_ways):
    times = np.arange(200)
    seen = 5 + 0.3 * times + np.random.default_rng(0).normal(0, 2, 200)
    (slope, intercept), covariance = np.polyfit(times, seen, 1, cov="unscaled")
    found = tracker().smooth(seen)
    np.testing.assert_allclose(found["Place"]["mean"], intercept + slope * times, rtol=1e-7)
    np.testing.assert_allclose(found["Speed"]["sd"], 2 * covariance[0, 0] ** 0.5, rtol=1e-7)


def test_a_determined_value_must_agree():
    assert tracker().log_likelihood({"Place": [0.1, 0.4, 0.7]})[2] == 0
    with pytest.raises(pgm.ImpossibleEvidence, match="row 2"):
        tracker().filter({"Place": [0.1, 0.4, 0.8]})


def test_slices_of_work_and_settled_gains_change_nothing(monkeypatch):
    rng = np.random.default_rng(0)
    rows = switching().sample(400, seed=0).drop(columns="Level").assign(Mode=[0] * 250 + [1] * 150)
    rows.loc[120:123, "Y"] = np.nan
    chain = pgm.hmm([0.5, 0.5], STICKY, STICKY), rng.integers(0, 2, 400)
    faint = pgm.hmm([0.5, 0.5], np.eye(2), STICKY), [0] * 200 + [1] * 200
    jobs = [(switching(), rows), chain, faint]
    whole = [(net.smooth(own).to_frame(), net.most_probable(own)) for net, own in jobs]
    monkeypatch.setattr("pgm.dynamic.engine.interface.SLICE_WORK", 1)
    for (net, own), (smoothed, path) in zip(jobs, whole, strict=True):
        np.testing.assert_allclose(net.smooth(own).to_frame(), smoothed, atol=1e-11)
        pd.testing.assert_frame_equal(net.most_probable(own), path)


@pytest.mark.parametrize("states", [1, 3, 4, 5, 7, 8, 9])
def test_the_sweeps_of_every_size_agree_with_the_planned_slice(states, monkeypatch, both_ways):
    rng = np.random.default_rng(states)
    shapes = [(states, None), (states, states), (3, states)]
    model = pgm.hmm(*(rng.dirichlet(np.ones(size), rows) for size, rows in shapes))
    seen = [rng.integers(0, 3, length) for length in (6, 1, 4)]

    def answers():
        learned = model.refit(seen, iterations=1).transition["State"].values
        return model.smooth(seen)["State"], model.most_probable(seen).astype(int), learned

    by_matrices = answers()
    monkeypatch.setattr("pgm.dynamic.engine.answers.solve_flattened", lambda chain: None)
    for found, expected in zip(by_matrices, answers(), strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-12)


def ring(count, coupled=True):
    rng, xs = np.random.default_rng(0), [pgm.Variable(f"x{n}", 2) for n in range(count)]
    moves = [
        random_cpt(rng, x, [x.previous, xs[n - 1].previous][: 1 + coupled])
        for n, x in enumerate(xs)
    ]
    return pgm.DynamicNet([random_cpt(rng, x, []) for x in xs], moves)


def test_only_hidden_chains_that_are_coupled_cost():
    nothing = pd.DataFrame(index=range(3))
    assert len(ring(40, coupled=False).smooth(nothing)) == 40
    assert np.isfinite(ring(40).log_likelihood(ring(40).sample(5, seed=0))).all()
    with pytest.raises(pgm.TooLarge, match="fewer hidden variables"):
        ring(40).smooth(nothing)


def test_a_wide_interface_agrees_with_the_unrolled_network():
    net = ring(10)
    rows = net.sample(3, seed=0)[["x0", "x5"]].mask(np.eye(3, 2) > 0)
    given = {f"{name}[{t}]": s for name in rows for t, s in rows[name].dropna().items()}
    expected = net.unroll(3).query("x3[1]", given).values
    np.testing.assert_allclose(net.smooth(rows)["x3"].iloc[1], expected)


def test_blocks_of_sequences_run_on_an_executor(monkeypatch):
    model = pgm.hmm([0.5, 0.5], STICKY, means=[0, 3], sds=1)
    rows = model.sample(7, sequences=30, seed=0)
    rows.loc[40:, "State"] = rows.loc[150:160, "Observation"] = np.nan

    def answers():
        learned = model.refit(rows, by="sequence", iterations=2).transition["Observation"].numbers
        ahead = model.forecast(rows, 2, by="sequence").to_frame()
        return learned, ahead, model.smooth(rows, by="sequence").to_frame()

    class Pickling(ThreadPoolExecutor):
        def submit(self, *job):
            return super().submit(*pickle.loads(pickle.dumps(job)))

    together = answers()
    monkeypatch.setattr("pgm.dynamic.sequences._STEPS_IN_A_BLOCK", 30)
    with Pickling(2) as executor, pgm.settings(executor=executor):
        for found, expected in zip(answers(), together, strict=True):
            np.testing.assert_allclose(found, expected, atol=1e-12)
