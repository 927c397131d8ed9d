import numpy as np
import pandas as pd
import pytest

import pgm
from pgm.bayesnet.mixed.moments import log_likelihood
from pgm.dynamic.learning.baum_welch import expectation
from tests.dynamic.test_unrolled import KINDS, cases, engine  # noqa: F401


@pytest.mark.parametrize("kind", KINDS)
def test_expected_statistics_give_the_gradient(kind, engine):  # noqa: F811
    """Fisher's identity: the expected complete log-likelihood has the slope of the true one."""
    rng = np.random.default_rng(0)
    for dbn, rows in cases(kind, 8):
        slices, sequences = dbn._slices, dbn._read([rows, rows[:2]], None, ()).sequences
        now = [family.distribution for family in slices.families]
        if not all(isinstance(own, pgm.CPT) or np.all(own.sd) for own in now):
            continue
        _, statistics = expectation(slices, sequences, now)
        tables = [own.values if isinstance(own, pgm.CPT) else own.numbers for own in now]
        ways, sides = [rng.normal(size=table.shape) for table in tables], []
        for step in (1e-5, -1e-5):
            moved, expected = [], 0
            for own, table, way, counts in zip(now, tables, ways, statistics, strict=True):
                new = table * (1 + step * way)
                if isinstance(own, pgm.CPT):
                    new /= new.sum(axis=-1, keepdims=True)
                    expected += counts[counts > 0] @ np.log(new[counts > 0])
                else:
                    expected += log_likelihood(counts, new)
                moved.append(own.unchecked(own.variables, new))
            sides.append([expected, expectation(slices, sequences, moved)[0]])
        slopes = np.subtract(*sides) / 2e-5
        assert slopes[0] == pytest.approx(slopes[1], abs=1e-5)


def machine():
    wear = {"ok": [0.955, 0.045], "worn": [0, 1]}
    return pgm.hmm(
        {"ok": 1, "worn": 0}, wear, [[0.85, 0.15], [0.25, 0.75]], symbols=["quiet", "loud"]
    )


def test_one_wear_rate_is_learned_for_all_weeks():
    rows = machine().sample(20, sequences=400, seed=1).drop(columns="State")
    graph = "Wear[-1] -> Wear -> Observation"
    found = pgm.DynamicNet.fit(rows, graph, latent={"Wear": 2}, by="sequence", seed=0)
    new = found.first["Wear"].values.argmax()
    assert found.transition["Wear"].values[new, 1 - new] == pytest.approx(0.045, abs=0.008)
    assert np.all(np.diff(found.fitting.history) > -1e-12)


@pytest.mark.parametrize("share", [0.02, 0.5])
def test_some_labels_name_the_states(share):
    rows = machine().sample(20, sequences=300, seed=2)
    rows["State"] = rows["State"].mask(np.random.default_rng(0).random(len(rows)) > share)
    found = pgm.DynamicNet.fit(rows, "State[-1] -> State -> Observation", by="sequence", seed=0)
    assert found.transition["State"]["ok", "worn"] == pytest.approx(0.045, abs=0.01)


def test_complete_sequences_are_counted_without_joining_them():
    rows = [{"A": list("aab")}, {"A": list("abba")}]
    found = pgm.DynamicNet.fit(rows, "A[-1] -> A", 0)
    np.testing.assert_allclose(found.transition["A"].values, [[1 / 3, 2 / 3], [0.5, 0.5]])
    assert found.first["A"].values.tolist() == [1, 0]
    with pytest.raises(pgm.InvalidInput, match="undefined"):
        pgm.DynamicNet.fit({"A": list("aab")}, "A[-1] -> A", 0)


def test_an_autoregression_is_least_squares():
    values = np.random.default_rng(0).normal(size=200).cumsum()
    found = pgm.DynamicNet.fit({"X": values}, "X[-1] -> X")
    np.testing.assert_allclose(
        found.transition["X"].numbers[1::-1], np.polyfit(values[:-1], values[1:], 1)
    )
    assert found.first["X"].sd == pytest.approx(values.std())
    values[[0, 50, 51]] = np.nan
    gapped = pgm.DynamicNet.fit({"X": values}, "X[-1] -> X").transition["X"]
    np.testing.assert_allclose(gapped.numbers, found.transition["X"].numbers, atol=0.02)


def test_a_switching_autoregression():
    mode, x = pgm.Variable("Mode", 2), pgm.Continuous("X")
    step = pgm.LinearGaussian(x, [0, 1], {x.previous: [0.8, -0.3]}, sd=[0.3, 1], parents=[mode])
    stay = pgm.CPT(mode, [[0.97, 0.03], [0.05, 0.95]], [mode.previous])
    rows = pgm.DynamicNet(
        [pgm.CPT(mode, [1, 0]), pgm.LinearGaussian(x, sd=1)], [stay, step]
    ).sample(3000, seed=0)
    found = pgm.DynamicNet.fit(
        rows, "Mode[-1] -> Mode -> X; X[-1] -> X".replace("Mode", "M"), latent={"M": 2}, seed=0
    )
    np.testing.assert_allclose(found.transition["X"].numbers, step.numbers, atol=0.1)


def test_a_dynamic_factor():
    f, a, b = map(pgm.Continuous, "FAB")
    truth = [
        pgm.LinearGaussian(f, 0, {f.previous: 0.8}, sd=1),
        pgm.LinearGaussian(a, 100, {f: 20}, sd=10),
        pgm.LinearGaussian(b, 0, {f: -0.01}, sd=0.02),
    ]
    rows = pgm.DynamicNet([pgm.LinearGaussian(f, sd=1)], truth).sample(2000, seed=0)[["A", "B"]]
    found = pgm.DynamicNet.fit(
        rows, "F[-1] -> F -> A; F -> B", latent={"F": "continuous"}, restarts=1, seed=0
    )
    for own in truth:
        np.testing.assert_allclose(
            found.transition[own.child.name].numbers[1:], own.numbers[1:], rtol=0.2
        )


def test_refit_keeps_zeros_and_what_is_fixed():
    rows = machine().sample(20, sequences=50, seed=0).drop(columns="State")
    found = machine().refit(rows, by="sequence", fixed="Observation")
    assert found.transition["Observation"] == machine().transition["Observation"]
    assert found.transition["State"]["worn", "ok"] == 0
    assert found.transition["State"]["ok", "worn"] != 0.045


def test_structure_within_and_between_slices():
    a, b, c = (pgm.Variable(name, 2) for name in "ABC")
    same, either = [[0.9, 0.1], [0.1, 0.9]], [[[0.9, 0.1], [0.5, 0.5]], [[0.5, 0.5], [0.1, 0.9]]]
    transition = [
        pgm.CPT(a, same, [a.previous]),
        pgm.CPT(b, either, [a, c.previous]),
        pgm.CPT(c, same, [b.previous]),
    ]
    truth = pgm.DynamicNet([pgm.CPT(v, [0.5, 0.5]) for v in (a, b, c)], transition)
    rows = truth.sample(10, sequences=500, seed=0)
    found = pgm.DynamicNet.learn_structure(rows, by="sequence", score="bic", seed=0)
    assert set(found.edges) == set(truth.graph.edges)


def test_structure_of_a_vector_autoregression():
    x, y = pgm.Continuous("X"), pgm.Continuous("Y")
    transition = [
        pgm.LinearGaussian(x, 0, {x.previous: 0.7}, sd=1),
        pgm.LinearGaussian(y, 0, {x.previous: 1}, sd=1),
    ]
    truth = pgm.DynamicNet([pgm.LinearGaussian(v, sd=1) for v in (x, y)], transition)
    found = pgm.DynamicNet.learn_structure(truth.sample(2000, seed=0), seed=0)
    assert set(found.edges) == set(truth.graph.edges)


@pytest.mark.parametrize(
    ("graph", "options", "message"),
    [
        ("S[-1] -> S; A -> S", {"latent": {"S": 2}}, "no row observes S or anything"),
        ("A[-2] -> A", {}, "at most one step back"),
        ("A -> A[-1]", {}, "points into the step before"),
        ("S[-1] -> S -> A", {}, "latent={'S': 2}"),
        ("S[-1] -> S -> A", {"latent": {"S": ["x", "y"]}}, "which state of S is 'x'"),
        ("A[-1] -> A", {"by": "id"}, "no sequence has a second row"),
        ("A[-1] -> A -> N", {"poisson": "N"}, "N is a count, but row 1 has 1.5"),
        ("A[-1] -> A", {"by": "gap"}, "row 2 has no gap"),
    ],
)
def test_mistakes(graph, options, message):
    rows = pd.DataFrame({"A": list("aba"), "N": [1, 1.5, 2], "id": [1, 2, 3], "gap": [1, 1, None]})
    with pytest.raises(pgm.InvalidInput) as caught:
        pgm.DynamicNet.fit(rows, graph, **options)
    assert message in str(caught.value)
