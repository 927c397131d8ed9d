import numpy as np
import pandas as pd
import pytest

import pgm
from pgm.bayesnet import peaks
from pgm.inference.rows import routing
from tests.reference import joint
from tests.reference.rows import expected_counts, random_rows, summed_onto, total_log_likelihood

ROWS = {"A": list("xxxy"), "B": list("ppqq")}


@pytest.mark.parametrize(
    ("prior", "p_given_x", "p_given_y"),
    [
        ({}, 2.25 / 3.5, 0.25 / 1.5),
        ({"equivalent_sample_size": 8}, 4 / 7, 2 / 5),
        ({"equivalent_sample_size": 0}, 2 / 3, 0),
        ({"pseudocount": 1}, 3 / 5, 1 / 3),
    ],
)
def test_priors(prior, p_given_x, p_given_y):
    net = pgm.BayesNet.fit(ROWS, "A -> B", **prior)
    assert net.cpt("B").values[:, 0] == pytest.approx([p_given_x, p_given_y])
    assert (net.fitting.method, net.fitting.cases) == ("counting", 4)


def test_weights_are_repeats():
    rows = pd.DataFrame({"A": ["x", "y", None, "y"], "B": list("pqqp"), "n": [3, 1, 2, 0]})
    repeated = pgm.BayesNet.fit(rows.loc[rows.index.repeat(rows.n)], "A -> B").joint().values
    for weights in ("n", rows.n, [3, 1, 2, 0]):
        weighted = pgm.BayesNet.fit(rows, "A -> B", weights=weights)
        assert weighted.joint().values == pytest.approx(repeated)


@pytest.mark.parametrize(
    "rows",
    [
        {"A": list("xx"), "B": list("pq")},
        {"A": list("xxx"), "B": ["p", "q", None]},
        {"A": list("xxy"), "B": ["p", "q", None]},
    ],
)
def test_maximum_likelihood_names_a_row_with_no_data(rows):
    with pytest.raises(pgm.InvalidInput, match="about B given A=y"):
        pgm.BayesNet.fit(rows, "A -> B", 0, states={"A": ["x", "y"]})


@pytest.mark.parametrize("overhead", [-1e12, np.inf], ids=["tree", "solver"])
@pytest.mark.parametrize("seed", range(8))
def test_em_reaches_a_fixed_point_of_brute_force_and_never_falls(seed, overhead, monkeypatch):
    monkeypatch.setattr(routing, "_TREE_OVERHEAD", overhead)
    rng = np.random.default_rng(seed)
    labelled = joint.random_bayes_net(rng, nodes=5)
    sizes = {name: len(variable) for name, variable in labelled.variables.items()}
    true = pgm.BayesNet.random(labelled.graph, sizes, seed=seed)
    rows = random_rows(rng, true, 20)
    latent = {name: v for name, v in true.variables.items() if name not in rows}
    options = {"states": true.variables, "latent": latent, "restarts": 1, "seed": 0}
    net = pgm.BayesNet.fit(rows, true.graph, pseudocount=0.5, **options)
    counts = expected_counts(net, rows)
    for cpt in net.factors:
        own = summed_onto(net, counts, cpt.names) + 0.5
        assert cpt.values == pytest.approx(own / own.sum(-1, keepdims=True), abs=1e-4)
    assert (np.diff(net.fitting.history) > -1e-12).all()
    if net.fitting.history:
        prior = 0.5 * sum(cpt.log_values.sum() for cpt in net.factors)
        assert 20 * net.fitting.history[-1] == pytest.approx(
            total_log_likelihood(net, rows) + prior
        )


def latent_classes():
    kind = pgm.Variable("H", 2)
    signs = [pgm.CPT(pgm.Variable(x, 2), [[0.9, 0.1], [0.2, 0.8]], [kind]) for x in "ABCD"]
    true = pgm.BayesNet([pgm.CPT(kind, [0.3, 0.7]), *signs])
    table = true.query(list("ABCD")).to_dict()
    return true, pd.DataFrame(list(table), columns=list("ABCD")), list(table.values())


def test_a_latent_variable_is_recovered_and_the_seed_repeats():
    true, rows, weights = latent_classes()
    first, second = (
        pgm.BayesNet.fit(rows, true.graph, 0, latent={"H": 2}, weights=weights, seed=1)
        for _ in range(2)
    )
    assert sorted(first.cpt("H").values) == pytest.approx([0.3, 0.7], abs=1e-3)
    assert sorted(first.cpt("C").values[:, 0]) == pytest.approx([0.2, 0.9], abs=1e-3)
    assert first.factors == second.factors


def test_only_the_users_own_limit_ends_em_unconverged(monkeypatch):
    true, rows, weights = latent_classes()
    options = {"latent": {"H": 2}, "weights": weights, "restarts": 0, "seed": 0}
    fitting = pgm.BayesNet.fit(rows, true.graph, iterations=2, **options).fitting
    assert (len(fitting.history), fitting.converged) == (2, False)
    monkeypatch.setattr(peaks, "MOST_PASSES", 2)
    with pytest.raises(pgm.NotConverged, match="after 2 passes"):
        pgm.BayesNet.fit(rows, true.graph, **options)


def test_updating_with_blanks_keeps_zeros_and_what_the_rows_say_nothing_of():
    asia = pgm.example("asia")
    updated = asia.update({"smoke": ["yes"] * 10, "either": ["yes", None] * 5})
    assert updated.cpt("smoke")["yes"] == pytest.approx(0.75)
    assert updated.cpt("either").values == pytest.approx(asia.cpt("either").values, abs=0)
    assert updated.cpt("xray").values == pytest.approx(asia.cpt("xray").values)
    assert updated.cpt("lung")["yes", "yes"] > asia.cpt("lung")["yes", "yes"]


def test_updating_learns_what_was_thought_impossible():
    updated = pgm.example("asia").update({"lung": ["yes"], "either": ["no"]})
    assert updated.probability({"lung": "yes", "either": "no"}) > 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"equivalent_sample_size": 1, "pseudocount": 1}, "not both"),
        ({"equivalent_sample_size": -1}, "0 or more"),
        ({"pseudocount": np.nan}, "0 or more"),
        ({"weights": [0, 0, 0, 0]}, "nothing to learn from"),
        ({"weights": [1, 2]}, "each of the 4 rows"),
        ({"weights": [1, 2, 3, -1]}, "not negative"),
        ({"iterations": 0}, "1 or more"),
        ({"latent": {"A": 2}}, "has a column for it"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(pgm.InvalidInput, match=message):
        pgm.BayesNet.fit(ROWS, "A -> B", **options)


def test_a_gate_is_kept_whole_while_its_causes_are_updated():
    causes = [pgm.Variable(f"Part{i}", ["yes", "no"]) for i in range(40)]
    gate = pgm.CPT.noisy_or(pgm.Variable("Noise", ["yes", "no"]), dict.fromkeys(causes, 1.0))
    net = pgm.BayesNet([*(pgm.CPT(cause, [0.1, 0.9]) for cause in causes), gate])
    rows = {"Noise": ["no"] * 10}
    updated = net.update(rows, fixed=["Noise", "Part0"])
    assert updated.cpt("Noise") is gate
    assert [updated.cpt(f"Part{i}")["yes"] for i in range(2)] == pytest.approx([0.1, 0.05])
    with pytest.raises(pgm.ImpossibleEvidence, match="fixed CPTs"):
        net.update({"Noise": ["no"], "Part1": ["yes"]}, fixed="Noise")


def test_a_complete_row_that_a_fixed_cpt_rules_out():
    asia = pgm.example("asia")
    rows = asia.sample(1, given={"lung": "yes"}, seed=0).assign(either="no")
    with pytest.raises(pgm.ImpossibleEvidence, match="the fixed CPTs"):
        asia.update(rows, fixed="either")


def test_a_graph_with_no_nodes():
    with pytest.raises(pgm.InvalidInput, match="name a variable"):
        pgm.BayesNet.fit(ROWS, [])
