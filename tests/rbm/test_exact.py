import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import logsumexp, softmax

import pgm
from pgm.rbm.engine import enumeration
from pgm.rbm.engine.solver import LayerSolver
from tests.reference import joint
from tests.reference.layers import energies, free_energies, frequencies, random_rbm, states

SHAPES = [(5, 3), (3, 5), (1, 1), (4, 4)]


@pytest.mark.parametrize("size", [1, 30, 500])
@pytest.mark.parametrize("shape", SHAPES)
def test_scores_match_brute_force(shape, size, both_ways):
    rbm, rows, hidden = random_rbm(size, *shape, size), states(shape[0]), states(shape[1])
    table, free = energies(rbm, rows), free_energies(rbm, rows)
    close = {"rtol": 1e-10, "atol": 1e-9}
    assert_allclose(rbm.energy(rows, hidden[-1]), table[:, -1], **close)
    assert_allclose(rbm.free_energy(rows), free, **close)
    assert_allclose(rbm.log_partition(), logsumexp(-free), **close)
    assert_allclose(rbm.log_likelihood(rows), -free - logsumexp(-free), **close)
    assert_allclose(rbm.encode(rows), softmax(-table, axis=1) @ hidden, **close)
    assert_allclose(rbm.decode(hidden), softmax(-table, axis=0).T @ rows, **close)
    flips = [free_energies(rbm, np.abs(rows - unit)) for unit in np.eye(shape[0])]
    pseudo = -np.logaddexp(0, free - flips).sum(axis=0)
    assert_allclose(rbm.pseudo_log_likelihood(rows), pseudo, **close)


@pytest.mark.parametrize("seed", range(8))
def test_questions_match_brute_force(seed, monkeypatch):
    monkeypatch.setattr(enumeration, "_MOST_LOWS", 2)
    monkeypatch.setattr(enumeration, "_STATES_IN_A_BLOCK", 4)
    rbm, rng = random_rbm(seed, *SHAPES[seed % 4], size=3), np.random.default_rng(seed)
    evidence = joint.random_evidence(rng, rbm)
    total = logsumexp(joint.log_weights(rbm, *evidence))
    if total == -np.inf:
        with pytest.raises(pgm.ImpossibleEvidence):
            rbm.marginals(*evidence)
        return
    for model in rbm, pgm.MarkovNet(rbm.factors):
        assert_allclose(model.log_partition(*evidence), total, atol=1e-10)
        for name, found in model.marginals(*evidence).items():
            assert_allclose(found.values, joint.posterior(rbm, [name], *evidence), rtol=1e-9)
        pair = ["h0", "v0"]
        assert_allclose(model.query(pair, *evidence).values, joint.posterior(rbm, pair, *evidence))
    best = rbm.most_probable(*evidence).log_probability
    assert_allclose(best, joint.log_weights(rbm, *evidence).max() - total, atol=1e-10)


def test_the_graph_is_bipartite_and_its_separations_hold():
    rbm = random_rbm(0, 3, 2)
    assert rbm.graph == pgm.MarkovNet(rbm.factors).graph
    assert rbm.independent("v0", "v1", given=["h0", "h1"])
    assert not rbm.independent("v0", "v1", given="h0")


def test_a_wide_machine_is_exact_through_its_small_layer():
    """Copies of one visible unit give a closed form, and products that would overflow."""
    weights, copies = np.random.default_rng(0).normal(0, 3, 12), 600
    rbm = pgm.RBM(np.tile(weights, (copies, 1)), np.full(copies, -1.0), -300 * weights)
    fields = states(12) @ weights
    logs = copies * np.logaddexp(0, fields - 1) - 300 * fields
    assert_allclose(rbm.log_partition(), logsumexp(logs), rtol=1e-12)
    assert_allclose(rbm.query("h3")[1], softmax(logs) @ states(12)[:, 3], rtol=1e-8)


def test_two_large_layers_are_refused_until_evidence_shrinks_one():
    rbm = random_rbm(0, 30, 26)
    for question in rbm.log_partition, rbm.marginals, lambda: rbm.sample(1):
        with pytest.raises(pgm.TooLarge, match="at most 25"):
            question()
    with pytest.raises(pgm.TooLarge, match="estimate_log_likelihood"):
        rbm.log_likelihood(np.ones((1, 30)))
    found = rbm.query("h0", given=dict.fromkeys(rbm.visible_names, 1))[1]
    assert_allclose(found, rbm.encode(np.ones(30))[0])


def test_zero_weights_let_elimination_answer_for_large_layers():
    rbm = pgm.RBM(np.log(5) * np.eye(30), np.zeros(30), np.zeros(30))
    assert_allclose(rbm.log_partition(), 30 * np.log(8))
    assert_allclose(rbm.log_likelihood(np.ones(30)), 30 * np.log(0.75))


@pytest.mark.parametrize("shape", [(4, 2), (2, 4)])
def test_exact_draws_follow_the_joint(shape, monkeypatch):
    monkeypatch.setattr(enumeration, "_MOST_LOWS", 2)
    monkeypatch.setattr(enumeration, "_STATES_IN_A_BLOCK", 2)
    rbm = random_rbm(1, *shape)
    for given in {}, {"v1": 1}:
        drawn = frequencies(rbm.sample(20_000, given=given, seed=0))
        assert_allclose(drawn, rbm.joint(given).values.ravel(), atol=0.012)


def test_blanks_are_summed_out():
    rbm, row = random_rbm(2), [1, np.nan, 0, np.nan, 1]
    given = {"v0": 1, "v2": 0, "v4": 1}
    assert_allclose(rbm.log_likelihood([row]), rbm.log_probability(given))
    means = [rbm.query(name, given)[1] for name in rbm.visible_names]
    assert_allclose(rbm.estimate_missing([row], seed=0), [means])


def test_questions_about_many_rows_take_an_array():
    rbm, rows = random_rbm(2), states(5)
    assert_allclose(rbm.predict_proba(rows, "h1")[1], rbm.encode(rows)[:, 1])


class TestGaussian:
    """Two visible units, so that a grid integrates them."""

    rbm = random_rbm(3, 2, 3, gaussian=True)
    axes = rbm.visible_bias[:, None] + rbm.visible_scale[:, None] * np.arange(-16, 16, 0.25)
    grid = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, 2)
    steps = np.log(rbm.visible_scale / 4)
    logs = -free_energies(rbm, grid).reshape(128, 128)
    total = logsumexp(logs) + steps.sum()
    row = (axes[0, 60], axes[1, 70])

    def test_scores(self):
        rbm, logs, here = self.rbm, self.logs, self.logs[60, 70]
        assert_allclose(rbm.energy(self.row, states(3)), energies(rbm, [self.row])[0])
        assert_allclose(rbm.encode(self.row), softmax(-energies(rbm, [self.row])[0]) @ states(3))
        assert_allclose(rbm.log_partition(), self.total)
        assert_allclose(rbm.log_likelihood(self.row), here - self.total)
        pseudo = 2 * here - logsumexp(logs[60]) - logsumexp(logs[:, 70]) - self.steps.sum()
        assert_allclose(rbm.pseudo_log_likelihood(self.row), pseudo)

    def test_blanks(self):
        row = [self.row[0], np.nan]
        marginal = logsumexp(self.logs[60]) + self.steps[1] - self.total
        assert_allclose(self.rbm.log_likelihood(row), marginal)
        assert_allclose(self.rbm.estimate_missing(row)[1], softmax(self.logs[60]) @ self.axes[1])

    def test_sampling(self):
        rbm, chances = self.rbm, softmax(self.logs).ravel()
        estimate = rbm.estimate_log_partition(seed=0)
        assert abs(estimate.value - self.total) < 4 * estimate.error < 0.1
        drawn = rbm.generate(4000, steps=60, seed=0)
        assert_allclose((drawn.mean(axis=0) - chances @ self.grid) / rbm.visible_scale, 0, atol=0.1)

    def test_it_is_a_model_and_claims_nothing_discrete(self):
        rbm = self.rbm
        assert isinstance(rbm, pgm.RBM)
        assert isinstance(rbm, pgm.Model)
        assert not isinstance(rbm, pgm.DiscreteModel)
        assert not hasattr(rbm, "most_probable")
        assert rbm.variables["v0"] == pgm.Continuous("v0")
        assert {v.name for f in rbm.factors for v in f.variables} == set(rbm.graph.nodes)
        assert pickle.loads(pickle.dumps(rbm)).log_partition() == rbm.log_partition()

    def test_queries(self):
        rbm, given, soft = self.rbm, {"v0": self.row[0], "h1": 1}, {"h0": {0: 1, 1: 3}}
        rows, hidden = self.grid.reshape(128, 128, 2)[60], states(3)
        weights = np.exp(-energies(rbm, rows)) * hidden[:, 1] * (1 + 2 * hidden[:, 0])
        assert_allclose(rbm.log_partition(given, soft), np.log(weights.sum()) + self.steps[1])
        weights /= weights.sum()
        marginals, of_v1 = rbm.marginals(given, soft), weights.sum(axis=1)
        mean = of_v1 @ self.axes[1]
        assert_allclose(marginals["v1"].mean, mean)
        assert_allclose(marginals["v1"].sd ** 2, of_v1 @ (self.axes[1] - mean) ** 2)
        assert_allclose(
            marginals["v1"].pdf(self.axes[1]) * np.exp(self.steps[1]), of_v1, atol=1e-12
        )
        assert_allclose(marginals["v1"].cdf(self.axes[1]), of_v1.cumsum() - of_v1 / 2, atol=2e-3)
        assert (marginals["v0"].mean, marginals["v0"].sd) == (self.row[0], 0)
        joint = rbm.query(["h2", "h1", "h0"], given, soft)
        assert_allclose(joint.values, weights.sum(axis=0).reshape(2, 2, 2).T)

        draws = rbm.sample(20_000, given, soft, seed=0)
        assert set(draws["v0"]) == {self.row[0]}
        assert_allclose(draws["v1"].mean(), mean, atol=marginals["v1"].sd / 30)
        assert_allclose((draws["h0"] == 1).mean(), marginals["h0"][1], atol=0.02)
        estimate = rbm.estimate_log_partition(given, soft, seed=0)
        assert abs(estimate.value - rbm.log_partition(given, soft)) < 4 * estimate.error

    def test_what_has_no_answer_is_refused(self):
        with pytest.raises(pgm.InvalidInput, match="one visible unit, or hidden units"):
            self.rbm.query(["v0", "h0"])
        with pytest.raises(pgm.InvalidInput, match="finite number"):
            self.rbm.query("h0", {"v0": "high"})
        with pytest.raises(pgm.TooLarge, match="at most 25"):
            random_rbm(0, 2, 30, gaussian=True).query("v0")


def test_a_markov_network_of_two_layers_gets_the_matrix_engine():
    rbm, rng = random_rbm(0, 60, 12), np.random.default_rng(0)
    scale = pgm.Factor(rbm.variables["h3"], [5, 5])
    variables = [rbm.variables[str(name)] for name in rng.permutation(list(rbm.variables))]
    network = pgm.MarkovNet([scale, *rbm.factors[::-1]], variables)
    assert type(network._solver) is type(rbm._solver) is LayerSolver

    given, soft = {"v1": 1, "h0": 0}, {"v2": {0: 1, 1: 4}}
    exact = network.marginals(given, soft, engine="elimination")
    log_weight = network.log_partition(given, soft, engine="elimination")
    assert_allclose(network.log_partition(given, soft), log_weight)
    assert_allclose(rbm.log_partition(given, soft) + np.log(5), log_weight)
    estimate = network.estimate_log_partition(given, soft, seed=0)
    assert abs(estimate.value - log_weight) < 4 * estimate.error
    assert network.most_probable(given).assignment == rbm.most_probable(given).assignment
    enumerated, draws = network.marginals(given, soft), network.sample(5000, given, soft, seed=0)
    for name in network.variables:
        assert_allclose(enumerated[name].values, exact[name].values, atol=1e-12)
        assert_allclose((draws[name] == 1).mean(), exact[name][1], atol=0.03)

    weak = random_rbm(0, 6, 3, size=0.5)
    shuffled = pgm.MarkovNet(weak.factors, list(weak.variables.values())[::-1])
    sampled = shuffled.gibbs(3000, given, seed=0).marginals()
    for name, marginal in weak.marginals(given).items():
        assert_allclose(sampled[name].values, marginal.values, atol=0.02)


def test_a_machine_is_immutable_and_pickles():
    rbm = random_rbm(0)
    with pytest.raises(ValueError, match="read-only"):
        rbm.weights[0, 0] = 1
    assert pickle.loads(pickle.dumps(rbm)).log_partition() == rbm.log_partition()


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (([1, 2], [0, 0], [0]), {}, "matrix"),
        (([[1, 2]], [0, 0], [0]), {}, r"visible_bias must have shape \(1,\)"),
        (([[np.nan]], [0], [0]), {}, "finite"),
        (([[1]], [0], [0], [0]), {}, "positive"),
        (([[1]], [0], [0]), {"visible_names": ["a"], "hidden_names": ["a"]}, "twice"),
    ],
)
def test_bad_parameters_are_refused(arguments, options, message):
    with pytest.raises(pgm.InvalidInput, match=message):
        pgm.RBM(*arguments, **options)


@pytest.mark.parametrize("seed", range(8))
def test_the_best_assignments_match_elimination(seed, monkeypatch, both_ways):
    monkeypatch.setattr(enumeration, "_MOST_LOWS", 2)
    monkeypatch.setattr(enumeration, "_STATES_IN_A_BLOCK", 4)
    rbm = random_rbm(seed, *SHAPES[seed % 4], size=2)
    evidence = ({"v0": 1}, {"h0": {0: 1, 1: 3}}) if seed > 3 else ()
    for over in None, rbm.visible_names, [*rbm.hidden_names, "v0"], ["h0"], ["h0", "v0"]:
        found = rbm.top_assignments(12, *evidence, over=over)
        expected = pgm.MarkovNet(rbm.factors).top_assignments(12, *evidence, over=over)
        assert [best.assignment for best in found] == [best.assignment for best in expected]
        assert_allclose([best[1] for best in found], [best[1] for best in expected], atol=1e-10)


def test_the_best_assignment_of_a_wide_machine_needs_no_large_table():
    rbm, hidden = random_rbm(0, 300, 14, size=0.3), states(14)
    peaks = np.maximum(hidden @ rbm.weights.T + rbm.visible_bias, 0).sum(axis=1)
    with pgm.settings(memory_limit=2**24):
        best, few = rbm.most_probable(), rbm.most_probable(over=["v0", "h0"])
    assert_allclose(few.probability, rbm.query(["v0", "h0"]).values.max())
    top = (peaks + hidden @ rbm.hidden_bias).max()
    assert_allclose(best.log_probability, top - rbm.log_partition())
    assert_allclose(best.log_probability, rbm.log_probability(best.assignment))
