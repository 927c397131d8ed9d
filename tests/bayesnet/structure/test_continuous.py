"""Learning and checking a graph from continuous and mixed columns."""

import itertools
import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import pgm
from pgm.bayesnet.structure.regressor import regressor_for
from pgm.bayesnet.structure.scores import Score, regression_score
from pgm.data.encoding import read_cases
from tests.reference.mixed import public_network, random_network


def pairs(edges):
    return set(map(frozenset, edges))


def rows_of(seed, count=400, **options):
    net = random_network(np.random.default_rng(seed), **options)
    return net, net.sample(count, seed=seed)


@pytest.mark.parametrize(
    "options", [{}, {"score": "bic"}, {"method": "order"}, {"method": "search"}]
)
def test_the_marks_give_the_butterfly(data, options):
    path = data / "gaussian" / "marks.csv"
    known = json.loads((data / "gaussian" / "answers.json").read_text())["marks.csv"]
    dag = pgm.learn_structure(path, seed=0, **options)
    assert pairs(dag.edges) == pairs(known["butterfly"])
    assert 88 * pgm.score_structure(path, dag, score="bic") == pytest.approx(known["butterfly_bic"])
    assert pgm.check_structure(path, dag)


@pytest.mark.parametrize("method", ["exact", "order"])
def test_the_search_reaches_the_optimum_of_sachs(data, method):
    rows = np.log(pd.read_csv(data / "gaussian" / "sachs.continuous.tsv", sep="\t"))
    dag = pgm.learn_structure(rows, method=method, score="bic", seed=0)
    score = len(rows) * pgm.score_structure(rows, dag, score="bic")
    assert score == pytest.approx(-115733.094657, abs=1e-4 if method == "exact" else 30)


def test_a_real_network_is_nearly_recovered(data):
    net = public_network(data / "gaussian" / "ecoli70.json")
    dag = pgm.learn_structure(net.sample(10_000, seed=0), seed=0)
    assert len(pairs(dag.edges) ^ pairs(net.graph.edges)) <= 3


@pytest.mark.parametrize("seed", range(4))
def test_the_score_is_the_penalised_likelihood(seed, both_ways):
    net, rows = rows_of(seed, 3000, nodes=4)
    fitted = pgm.BayesNet.fit(rows, net.graph, equivalent_sample_size=0)
    expected = fitted.log_likelihood(rows).mean() - fitted.free_parameters * np.log(3000) / 6000
    assert pgm.score_structure(rows, net.graph, score="bic") == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(4))
def test_exact_search_beats_every_dag(seed, both_ways):
    _, rows = rows_of(seed, 100, nodes=3)
    scores = []
    for order in itertools.permutations(rows):
        for kept in itertools.product([False, True], repeat=3):
            edges = list(itertools.compress(itertools.combinations(order, 2), kept))
            if all(rows[a].dtype != float or rows[b].dtype == float for a, b in edges):
                scores.append(pgm.score_structure(rows, pgm.DAG(edges, order)))
    for method in "exact", "order":
        dag = pgm.learn_structure(rows, method=method, seed=0)
        assert pgm.score_structure(rows, dag) == pytest.approx(max(scores))


@pytest.mark.parametrize("method", ["order", "search", "exact", "pc", "chow_liu"])
@pytest.mark.parametrize("gaps", [0, 0.1])
def test_every_method_gives_a_graph_that_can_be_fitted(data, method, gaps):
    net = public_network(data / "gaussian" / "waste.json")
    rows = net.sample(500, seed=0)
    rows = rows.mask(np.random.default_rng(0).random(rows.shape) < gaps)
    dag = pgm.learn_structure(rows, method=method, seed=0)
    assert len(pairs(dag.edges) & pairs(net.graph.edges)) >= (
        5 if method in ("pc", "chow_liu") else 8
    )
    assert pgm.BayesNet.fit(rows, dag).log_likelihood(rows).notna().all()


def test_the_search_over_orders_keeps_to_constraints():
    _, rows = rows_of(0, nodes=7, discrete=0, density=0.7)
    dag = pgm.learn_structure(
        rows,
        method="order",
        required="N3 -> N1 -> N5",
        tiers=[["N0"], ["N2", "N4"]],
        max_parents=2,
        seed=0,
    )
    assert {("N3", "N1"), ("N1", "N5")} <= set(dag.edges)
    assert not {"N2", "N4"} & dag.parents("N0")
    assert max(len(dag.parents(name)) for name in dag.nodes) == 2


def test_the_graph_depends_on_neither_units_nor_the_order_of_columns():
    _, rows = rows_of(1, nodes=16, discrete=0, density=0.2)
    other = (rows * 10.0 ** np.linspace(-8, 8, 16)).iloc[:, ::-1]
    assert (
        pgm.learn_structure(rows, seed=0).compare(pgm.learn_structure(other, seed=0)).distance == 0
    )


def test_the_p_value_is_that_of_partial_correlation(both_ways):
    rng = np.random.default_rng(0)
    z = rng.normal(size=30)
    rows = {"Z": z, "X": z + rng.normal(size=30), "Y": z + rng.normal(size=30)}
    left = [rows[name] - np.polyval(np.polyfit(z, rows[name], 1), z) for name in "XY"]
    r = np.corrcoef(*left)[0, 1]
    expected = 2 * stats.t.sf(abs(r) * np.sqrt(27 / (1 - r * r)), 27)
    found = pgm.check_structure(rows, "X <- Z -> Y").to_frame()
    assert found["p_value"].item() == pytest.approx(expected, rel=2e-3)


@pytest.mark.parametrize("discrete", [0, 0.5])
def test_true_graphs_keep_their_level(discrete):
    p_values = []
    for seed in range(100):
        net, rows = rows_of(seed, 120, discrete=discrete, density=0.3)
        found = pgm.check_structure(rows, net).to_frame()
        p_values += found["p_value"][found["freedom"] > 0].tolist()
    assert np.mean(np.array(p_values) < 0.05) == pytest.approx(0.05, abs=0.02)


def test_a_label_that_shifts_a_mean_is_found():
    rng = np.random.default_rng(0)
    kind = rng.integers(3, size=200)
    assert not pgm.check_structure({"K": kind, "X": (kind == 1) + rng.normal(size=200)}, "K; X")


def test_the_bootstrap_is_sure_of_strong_edges(data):
    strength = pgm.edge_strength(data / "gaussian" / "marks.csv", replicates=30, seed=0)
    assert strength["ALG", "ANL"] > 0.9 > 0.3 > strength["MECH", "STAT"]


def test_columns_that_cannot_be_used_are_named():
    _, rows = rows_of(0, discrete=0)
    with pytest.raises(pgm.InvalidInput, match=r"Sum is a linear function of N1, N2.*ignore='Sum'"):
        pgm.learn_structure(rows.assign(Sum=rows["N1"] - 3 * rows["N2"]))
    with pytest.raises(pgm.InvalidInput, match="One is constant"):
        pgm.learn_structure(rows.assign(One=0.1), continuous="One")
    with pytest.raises(pgm.InvalidInput, match=r"identifiers.*ignore='Id'"):
        pgm.learn_structure(rows.assign(Id=np.arange(400)))
    with pytest.raises(pgm.InvalidInput, match="is for discrete variables"):
        pgm.learn_structure(rows, score="bdeu")
    with pytest.raises(pgm.InvalidInput, match="no continuous parent"):
        pgm.learn_structure(rows.assign(Sign=rows["N0"] > 0), required="N0 -> Sign")


def test_a_regression_does_not_depend_on_the_ones_before_it(both_ways):
    rng = np.random.default_rng(0)
    values = rng.standard_normal((50, 5)) @ rng.standard_normal((5, 5))
    cases = read_cases(pd.DataFrame(values), continuous=())
    regressor = regressor_for(cases, np.zeros(1, np.int64))
    for _ in range(200):
        child, *parents = family = rng.permutation(5)[: rng.integers(1, 6)]
        design = np.column_stack([np.ones(50), values[:, parents]])
        (residual,) = np.linalg.lstsq(design, values[:, child])[1]
        expected = -25 * (np.log(2 * np.pi * residual / 50) + 1)
        found = regression_score.sized(100)(Score(0.0), regressor, family)
        assert found == pytest.approx(expected)
