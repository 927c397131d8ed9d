import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import logsumexp

import pgm
from tests.reference.layers import states


def random_machine(seed, units=4, hidden=0):
    rng = np.random.default_rng(seed)
    upper = np.triu(rng.normal(size=(units, units)), 1)
    return pgm.BoltzmannMachine(upper + upper.T, rng.normal(size=units), hidden)


def test_the_distribution_follows_the_energy():
    machine, rows = random_machine(0, hidden=1), states(4)
    energies = [-(machine.bias @ s + s @ machine.weights @ s / 2) for s in rows]
    logs = np.negative(energies) - logsumexp(np.negative(energies))
    assert_allclose(machine.energy(rows), energies)
    assert_allclose(machine.joint().log_values.ravel(), logs)
    assert_allclose(machine.log_likelihood(states(3)), logsumexp(logs.reshape(8, 2), axis=1))
    assert machine.graph.nodes == ("v0", "v1", "v2", "h0")


@pytest.mark.parametrize(("method", "tolerance"), [("exact", 1e-6), ("pcd", 0.01)])
def test_fitting_matches_the_moments_of_the_data(method, tolerance):
    rows = random_machine(1).sample(500, seed=0).astype(int).set_axis(list("abcd"), axis=1)
    machine = pgm.BoltzmannMachine.fit(rows, method=method, weight_decay=0, updates=2000, seed=0)
    chances = machine.query(list("abcd")).values.reshape(-1, 1)
    assert_allclose(states(4).T @ (chances * states(4)), rows.T @ rows / 500, atol=tolerance)


@pytest.mark.parametrize("method", ["exact", "pcd"])
def test_blanks_are_unobserved(method):
    """The likeliest model shares the blank rows out evenly, as the whole rows with b = 1 are."""
    cells = [[0, 0]] * 3 + [[0, 1], [1, 0], [1, 1]] + [[np.nan, 1]] * 4
    rows = pd.DataFrame(cells * 20, columns=["a", "b"])
    machine = pgm.BoltzmannMachine.fit(rows, method=method, weight_decay=0, updates=1500, seed=0)
    assert_allclose(machine.joint().values.ravel(), [0.3, 0.3, 0.1, 0.3], atol=0.015)


def test_hidden_units_learn_what_pairs_cannot():
    parity = [[0, 0, 0], [0, 1, 1], [1, 0, 1], [1, 1, 0]] * 100
    pairs, deeper = (pgm.BoltzmannMachine.fit(parity, hidden, seed=0) for hidden in (0, 3))
    assert_allclose(pairs.log_likelihood(parity), np.log(1 / 8), atol=1e-4)
    assert deeper.log_likelihood(parity).mean() > np.log(1 / 5)


@pytest.mark.parametrize(
    ("weights", "message"),
    [([[0, 1], [2, 0]], "symmetric"), ([[1, 0], [0, 0]], "diagonal"), ([[0, 1]], "square")],
)
def test_bad_weights_are_refused(weights, message):
    with pytest.raises(pgm.InvalidInput, match=message):
        pgm.BoltzmannMachine(weights, [0, 0])


@pytest.mark.parametrize("method", ["exact", "pcd"])
def test_spins_give_the_couplings_of_an_ising_model(method, tmp_path):
    truth = pgm.ising((1, 3), coupling=0.6, field=0.3)
    rows = truth.sample(20_000, seed=0).astype(float)
    rows.iloc[:50, 0] = np.nan
    machine = pgm.BoltzmannMachine.fit(rows, method=method, updates=1500, seed=0)
    assert machine.weights[0].tolist() == pytest.approx([0, 0.6, 0], abs=0.05)
    assert machine.bias.tolist() == pytest.approx([0.3] * 3, abs=0.05)
    pgm.save(machine, tmp_path / "spins.json")
    machine, state = pgm.load(tmp_path / "spins.json"), {"x0_0": -1, "x0_1": 1, "x0_2": -1}
    log_probability = -machine.energy([-1, 1, -1]) - machine.log_partition()
    assert machine.log_probability(state) == pytest.approx(log_probability)
    assert machine.log_likelihood([[-1, 1, -1]])[0] == pytest.approx(log_probability)
