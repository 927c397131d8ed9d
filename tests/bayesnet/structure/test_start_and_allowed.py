from itertools import permutations

import numpy as np
import pandas as pd
import pytest

import pgm

ASIA = pgm.example("asia")
ROWS = ASIA.sample(2000, seed=0)


@pytest.mark.parametrize("missing", [0, 0.1])
@pytest.mark.parametrize("method", ["auto", "search", "exact", "pc", "chow_liu", "tan"])
def test_allowing_some_edges_is_forbidding_the_others(method, missing):
    rng, pairs = np.random.default_rng(0), list(permutations(ROWS, 2))
    rows = ROWS.mask(rng.random(ROWS.shape) < missing)
    allowed = [pair for pair in pairs if rng.random() < 0.5]
    options = {"method": method, "seed": 0, "target": "lung" if method == "tan" else None}
    table = pd.DataFrame(allowed, columns=["from", "to"])
    found = pgm.learn_structure(rows, allowed=table, **options)
    assert set() < set(found.edges) <= set(allowed)
    assert found == pgm.learn_structure(rows, forbidden=set(pairs) - set(allowed), **options)


def test_required_edges_are_allowed_and_an_undirected_one_goes_either_way():
    found = pgm.learn_structure(ROWS, allowed="lung -- smoke", required="asia -> dysp", seed=0)
    assert set(found.skeleton().maximal_cliques()) >= {
        frozenset({"lung", "smoke"}),
        frozenset({"asia", "dysp"}),
    }
    assert len(found.edges) == 2
    assert not pgm.learn_structure(ROWS, allowed=[]).edges
    strength = pgm.edge_strength(ROWS, allowed="smoke -> lung; bronc -- dysp", replicates=5, seed=0)
    assert strength.to_frame().direction.tolist() == [1, 0.5]


def test_a_start_leads_where_climbing_cannot_and_loses_its_false_edges():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.integers(2, size=(500, 3)), columns=list("ABD"))
    rows["C"], rows["K"] = rows.A ^ rows.B, 1
    options = {"effort": 0, "score": "bic", "seed": 0}
    assert not pgm.learn_structure(rows, **options).edges
    start = "A, B -> C; K -> D; D -> A; B"
    assert pgm.learn_structure(rows, start=start, **options) == pgm.DAG("A, B -> C; D; K")
    assert pgm.edge_strength(rows, start=start, replicates=3, **options)["A", "C"] == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "pc"}, "takes no start"),
        ({"method": "exact"}, "takes no start"),
        ({"forbidden": "smoke -> lung"}, "smoke → lung, which the constraints rule out"),
        ({"allowed": "smoke -> lung"}, "rule out"),
        ({"required": "dysp -> smoke"}, "cycle"),
        ({"max_parents": 1}, "more starting parents"),
    ],
)
def test_a_start_that_cannot_be_used_is_refused(options, message):
    with pytest.raises(pgm.InvalidInput, match=message):
        pgm.learn_structure(ROWS, start=ASIA, **options)


def test_bins_are_the_same_as_a_binned_table():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"Age": rng.normal(40, 10, 400), "Coin": rng.integers(2, size=400)})
    rows["Old"] = rows.Age + rng.normal(0, 5, 400) > 45
    bins, dag = pgm.discretize(rows, "Age", 3), "Age -> Old; Coin"
    binned = bins.apply(rows)
    assert pgm.learn_structure(rows, bins={"Age": 3}) == pgm.learn_structure(binned)
    assert pgm.score_structure(rows, dag, bins=bins) == pgm.score_structure(binned, dag)
    tests = pgm.check_structure(binned, dag).to_frame()
    assert pgm.check_structure(rows, dag, bins=bins).to_frame().equals(tests)
    net = pgm.BayesNet.fit(rows, dag, states=bins.variables)
    assert sorted(pgm.check_structure(rows, net).to_frame().p_value) == sorted(tests.p_value)
    options = {"replicates": 5, "seed": 0}
    strength = pgm.edge_strength(rows, bins=bins, **options)
    assert strength.to_frame().equals(pgm.edge_strength(binned, **options).to_frame())
    assert "<td" in strength._repr_mimebundle_()["text/html"]
