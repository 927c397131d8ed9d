"""Every exact question against brute force."""

import numpy as np
import pytest
from scipy.special import logsumexp

import pgm
from tests.reference import joint

ENGINES = ["auto", "elimination", "junction_tree"]


def questions(count, nodes=6):
    """Models with zeros, one-state variables, unconnected parts and extreme values."""
    for seed in range(count):
        rng = np.random.default_rng(seed)
        make = joint.random_bayes_net if seed % 2 else joint.random_markov_net
        model = make(rng, nodes, extreme=seed % 3 == 0)
        for hard, soft in [(0, 0), (0.3, 0), (0.2, 0.3)]:
            yield rng, model, *joint.random_evidence(rng, model, hard, soft)


def possible_questions(count, nodes=6):
    for rng, model, given, likelihood in questions(count, nodes):
        logs = joint.log_weights(model, given, likelihood)
        if logs.max() > -np.inf:
            yield rng, model, given, likelihood, logsumexp(logs)


def some_names(rng, model, most):
    return [
        str(name) for name in rng.permutation(list(model.variables))[: rng.integers(1, most + 1)]
    ]


@pytest.mark.parametrize("engine", ENGINES)
def test_posteriors_and_weights(engine, both_ways):
    for rng, model, given, likelihood, total in possible_questions(40):
        assert model.log_partition(given, likelihood, engine=engine) == pytest.approx(
            total, rel=1e-10, abs=1e-10
        )
        for name, marginal in model.marginals(given, likelihood, engine=engine).items():
            expected = joint.posterior(model, [name], given, likelihood)
            np.testing.assert_allclose(marginal.values, expected, rtol=1e-9, atol=1e-200)
        names = some_names(rng, model, 3)
        found = model.query(names, given, likelihood, engine=engine)
        assert found.names == tuple(names)
        np.testing.assert_allclose(
            found.values, joint.posterior(model, names, given, likelihood), rtol=1e-9, atol=1e-200
        )


def test_a_clique_too_wide_to_pack_its_states_gives_the_same_marginals(monkeypatch):
    monkeypatch.setattr("pgm.inference.junction_tree.packing._BITS", 2)
    for _, model, given, likelihood, _ in possible_questions(20):
        for name, marginal in model.marginals(given, likelihood, engine="junction_tree").items():
            expected = joint.posterior(model, [name], given, likelihood)
            np.testing.assert_allclose(marginal.values, expected, rtol=1e-9, atol=1e-200)


@pytest.mark.parametrize("engine", ENGINES)
def test_impossible_evidence_always_raises(engine):
    tried = 0
    for _, model, given, likelihood in questions(150):
        if joint.log_weights(model, given, likelihood).max() == -np.inf:
            tried += 1
            for name in model.variables:
                with pytest.raises(pgm.ImpossibleEvidence):
                    model.query(name, given, likelihood, engine=engine)
            for ask in [model.marginals, model.log_partition, model.most_probable]:
                with pytest.raises(pgm.ImpossibleEvidence):
                    ask(given, likelihood)
    assert tried > 20


def test_log_probability_of_events():
    for rng, model, given, likelihood, total in possible_questions(60):
        event, _ = joint.random_evidence(rng, model, hard=0.5)
        cell = tuple(model.variables[name].index(state) for name, state in event.items())
        expected = joint.log_marginal(model, list(event), given, likelihood)[cell] - total
        assert model.log_probability(event, given, likelihood) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("marginal", [False, True])
def test_top_assignments(marginal, both_ways):
    for rng, model, given, likelihood, total in possible_questions(40):
        over = some_names(rng, model, 3) if marginal else None
        names = over or [name for name in model.variables if name not in given]
        logs = joint.log_marginal(model, names, given, likelihood) - total
        found = model.top_assignments(7, given, likelihood, over=over)
        expected = np.sort(logs[logs > -np.inf])[::-1][:7]
        np.testing.assert_allclose([best.log_probability for best in found], expected, atol=1e-9)
        cells = [
            tuple(model.variables[n].index(best.assignment[n]) for n in names) for best in found
        ]
        assert len(set(cells)) == len(cells)
        np.testing.assert_allclose([logs[cell] for cell in cells], expected, atol=1e-9)


def test_any_order_gives_the_same_answer():
    for rng, model, given, likelihood, _ in possible_questions(30):
        target, *order = map(str, rng.permutation(list(model.variables)))
        found = model.query(target, given, likelihood, order=order)
        np.testing.assert_allclose(
            found.values, joint.posterior(model, [target], given, likelihood), atol=1e-12
        )
        planned = model.plan(target, given, likelihood, order=order).order
        assert list(planned) == [name for name in order if name in planned]


@pytest.mark.parametrize("strength", [1, 400])
def test_tables_of_many_tiles_run_in_slices(strength, monkeypatch):
    monkeypatch.setattr("pgm.inference.elimination.run.SLICE_WORK", 3000)
    rng = np.random.default_rng(strength)
    variables = [pgm.Variable(f"V{i}", int(rng.choice([2, 2, 3]))) for i in range(14)]
    pairs = [(a, b) for i, a in enumerate(variables) for b in variables[:i] if rng.random() < 0.8]
    model = pgm.MarkovNet(
        [pgm.Factor.from_energy(p, rng.normal(0, strength, [len(v) for v in p])) for p in pairs]
    )
    logs = joint.log_weights(model)
    assert model.log_partition(engine="elimination") == pytest.approx(logsumexp(logs))
    assert model.most_probable().log_probability == pytest.approx(
        logs.max() - logsumexp(logs), abs=1e-9
    )
    weights = np.exp(logs - logsumexp(logs))
    np.testing.assert_allclose(model.joint().values, weights, atol=1e-11)
    for engine in ENGINES:
        for axis, marginal in enumerate(model.marginals(engine=engine).values()):
            others = tuple(set(range(14)) - {axis})
            np.testing.assert_allclose(marginal.values, weights.sum(others), atol=1e-11)
