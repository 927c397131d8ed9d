"""Exact inference against published answers and pyAgrum, and at scale."""

import math
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations, pairwise

import numpy as np
import pytest

import pgm
from benchmarks.jobs import exact, uai

QUICK_UAI = [
    "CSP_12",
    "DBN_11",
    "Grids_14",
    "ObjectDetection_74",
    "Pedigree_11",
    "Promedus_12",
    "Segmentation_11",
    "linkage_21",
]


@pytest.mark.parametrize("name", QUICK_UAI)
def test_uai_models_match_the_published_answers(name, data):
    assert uai.run_pgm(name)[1]


@pytest.mark.parametrize(
    ("number", "log10_z"), [(2, 6242.661595), (3, 376.716566), (5, 4371.588438)]
)
def test_log_z_far_beyond_floats(number, log10_z, data):
    model, given = uai.load(f"relational_{number}")
    assert model.log_partition(given) / math.log(10) == pytest.approx(log10_z, abs=1e-6)


@pytest.mark.parametrize(
    "name", ["alarm", "child", "hailfinder", "insurance", "pathfinder", "water", "munin2"]
)
@pytest.mark.parametrize("engine", ["elimination", "junction_tree"])
def test_networks_agree_with_pyagrum(name, engine, data):
    pyagrum = pytest.importorskip("pyagrum")
    net = pgm.load(data / "bif" / f"{name}.bif.gz")
    theirs = exact.in_pyagrum(net)
    peer = pyagrum.LazyPropagation(theirs)
    for given in [{}, exact.queries_for(net, 1)[0][1]]:
        peer.setEvidence({name: net.variables[name].index(state) for name, state in given.items()})
        for variable, marginal in net.marginals(given, engine=engine).items():
            np.testing.assert_allclose(
                marginal.values, peer.posterior(variable).toarray(), atol=1e-9
            )


def test_the_built_in_asia_is_the_published_one(data):
    published, ours = pgm.load(data / "bif" / "asia.bif.gz"), pgm.example("asia")
    assert list(ours.variables.values()) == list(published.variables.values())
    assert ours.factors == published.factors


def test_a_chain_of_a_hundred_thousand():
    variables = [pgm.Variable(f"X{i}", 2) for i in range(100_000)]
    table = np.array([[3.0, 1.0], [1.0, 3.0]])
    chain = pgm.MarkovNet([pgm.Factor.unchecked(pair, table) for pair in pairwise(variables)])
    assert chain.log_partition() == pytest.approx(math.log(2) + 99_999 * math.log(4))
    assert chain.marginals({"X0": 0})["X3"][0] == pytest.approx(0.5 + 0.5**4)
    assert set(chain.most_probable({"X0": 1}).assignment.values()) == {1}


@pytest.mark.parametrize(
    ("count", "message"),
    [(60, r"5\.76e17 cells.* over the work limit"), (120, "beyond any memory")],
)
def test_a_wide_model_is_refused_with_its_size(count, message):
    variables = [pgm.Variable(f"X{i}", 2) for i in range(count)]
    dense = pgm.MarkovNet(
        [pgm.Factor(pair, [[2, 1], [1, 2]]) for pair in combinations(variables, 2)]
    )
    with pytest.raises(pgm.TooLarge, match=message):
        dense.marginals()
    others = {variable.name: 0 for variable in variables[1:]}
    assert dense.query("X0", others).energies[1] == pytest.approx((count - 1) * math.log(2))


def test_a_plan_shows_what_a_bad_order_costs():
    hub, *leaves = (pgm.Variable(name, 2) for name in "HABCDE")
    star = pgm.MarkovNet([pgm.Factor([hub, leaf], [[2, 1], [1, 2]]) for leaf in leaves])
    assert star.plan("E").width == 1
    assert star.plan("E", order=list("HABCD")).width == 5
    with pytest.raises(pgm.InvalidInput, match="must also hold C, D"):
        star.plan("E", order=list("HAB"))


@pytest.mark.parametrize("engine", ["junction_tree", "elimination"])
def test_eight_threads_get_the_digits_that_one_gets(engine):
    def network():
        return pgm.BayesNet.random(
            [(f"N{i}", f"N{i + step}") for i in range(30) for step in (1, 4)], 3, seed=0
        )

    def answers(net, seed):
        given = {f"N{i}": int(i % 3) for i in np.random.default_rng(seed).choice(30, 6)}
        return net.marginals(given, engine=engine).to_dict(), net.query(
            "N33", given, engine=engine
        ).to_dict()

    alone, shared = network(), network()
    with ThreadPoolExecutor(8) as pool:
        together = list(pool.map(lambda seed: answers(shared, seed), range(64)))
    assert together == [answers(alone, seed) for seed in range(64)]


def test_a_tree_is_built_only_after_many_queries_and_changes_no_answer():
    asia, given = pgm.BayesNet(pgm.example("asia").factors), {"dysp": "yes"}
    first = asia.query("lung", given)
    assert "_quick_tree" not in vars(asia._solver)
    later = [asia.query("lung", given) for _ in range(20)]
    assert vars(asia._solver)["_quick_tree"] is not None
    np.testing.assert_allclose(later[-1].values, first.values, rtol=1e-14)


def test_a_model_that_is_asked_very_often_keeps_its_answers(data):
    net, given = pgm.load(data / "bif" / "water.bif.gz"), {"CKNI_12_45": "20_MG_L"}
    first = net.marginals(given).to_frame()
    for _ in range(1000):
        net.log_partition()
    assert net._solver._quick_tree is not None
    assert np.allclose(net.marginals(given).to_frame(), first, rtol=1e-12, atol=0)
