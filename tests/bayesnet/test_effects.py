"""`do` on a learned network gives the true effect or refuses."""

import copy
import pickle

import numpy as np
import pandas as pd
import pytest

import pgm

BOW = "U -> X, Y; X -> Y"
FRONT_DOOR = "U -> X, Y; X -> M -> Y"


def population(truth, hidden=(), cases=1e6):
    """Each joint state of the observed variables, weighted by its exact share of the cases."""
    names = [name for name in truth.variables if name not in hidden]
    table = {states: p for states, p in truth.query(names).to_dict().items() if p}
    return pd.DataFrame(list(table), columns=names).assign(n=cases * np.array([*table.values()]))


def fitted(truth, hidden=(), **options):
    latent = dict.fromkeys(hidden, 2)
    rows = population(truth, hidden)
    return pgm.BayesNet.fit(rows, truth.graph, latent=latent, weights="n", seed=0, **options)


def binary(tables):
    """A network of two-state variables from {family: P(child = 1 | parents)}."""
    cpts = []
    for family, ones in tables.items():
        *parents, child = (pgm.Variable(name, 2) for name in family)
        cpts.append(pgm.CPT(child, np.stack([1 - np.array(ones), ones], -1), parents))
    return pgm.BayesNet(cpts)


@pytest.mark.parametrize(
    ("graph", "hidden", "given"),
    [
        (FRONT_DOOR, "U", {}),
        (FRONT_DOOR, "U", {"M": 1}),
        ("U -> Z, Y; Z -> X -> Y", "U", {}),
        ("Z -> X, Y; X -> Y, W; U -> X, W", "U", {}),  # The effect on W is not identified.
        ("X -> U -> Y", "U", {}),
        ("U -> W, X; V -> W, Y; W -> Z -> X -> Y", "UV", {}),
        ("U -> X, M; X -> M -> Y", "U", {"M": 0}),
    ],
)
def test_identified_effects_are_the_true_ones(graph, hidden, given):
    truth = pgm.BayesNet.random(graph, seed=3)
    net = fitted(truth, hidden, restarts=1, tolerance=1e-8)
    if "X, M" in graph:  # No effect of X is identified by itself, so force it with another cause.
        with pytest.raises(pgm.NotIdentified):
            net.do({"X": 1})
        net = net.do({"X": 1}, trust_tables=True).do({})
    else:
        net = net.do({"X": 1})
    assert net.query("Y", given)[1] == pytest.approx(
        truth.do({"X": 1}).query("Y", given)[1], abs=0.01
    )


@pytest.mark.parametrize(
    ("graph", "hidden"),
    [
        (BOW, "U"),
        ("Z -> X; " + BOW, "U"),
        ("U -> X, M; X -> M -> Y", "U"),
        ("U -> X, Z; V -> Z, Y; X -> Z -> Y", "UV"),
        ("U -> X, V; V -> Y; X -> Y", "UV"),
    ],
)
def test_confounded_effects_are_refused(graph, hidden):
    net = fitted(pgm.BayesNet.random(graph, seed=0), hidden, restarts=0, iterations=5)
    with pytest.raises(
        pgm.NotIdentified, match=r"do not observe U.*confounds X.*trust_tables=True"
    ):
        net.do({"X": 1})
    by_hand = pgm.BayesNet(net.factors).do({"X": 1})
    assert net.do({"X": 1}, trust_tables=True).query("Y") == by_hand.query("Y")


@pytest.fixture(scope="module")
def half_known():
    """The effect of X on Y is identified, and that on W is not."""
    truth = pgm.BayesNet.random("Z -> X, Y; X -> Y, W; U -> X, W", seed=0)
    return fitted(truth, "U", restarts=0, iterations=20).do({"X": 1})


@pytest.mark.parametrize(
    "ask",
    [
        lambda net: net.query("W"),
        lambda net: net.query(["Y", "W"]),
        lambda net: net.query("U", {"W": 1}),
        lambda net: net.query("U", likelihood={"W": [1, 2]}),
        lambda net: net.query("W", {"U": 1}),
        lambda net: net.marginals(),
        lambda net: net.joint(),
        lambda net: net.probability({"W": 1}),
        lambda net: net.log_partition({"W": 1}),
        lambda net: net.most_probable(over="W"),
        lambda net: net.mutual_information("W"),
        lambda net: net.impacts("W", {"Z": 1}),
        lambda net: net.sensitivity("W", 1),
        lambda net: net.sample(5, seed=0),
        lambda net: net.likelihood_weighting(100, seed=0),
        lambda net: net.gibbs(100, seed=0),
        lambda net: net.metropolis(100, seed=0),
        lambda net: net.loopy_bp(),
        lambda net: net.estimate_log_partition({"W": 1}, seed=0),
        lambda net: net.predict({"Z": [0]}, "W"),
        lambda net: net.predict_proba({"Z": [0]}, "W"),
        lambda net: net.impute({"W": [0, None]}),
        lambda net: net.log_likelihood({"W": [0]}),
        lambda net: net.do({"Z": 0}).query("W"),
        lambda net: net.update({"Y": [0]}, restarts=0).query("W"),
    ],
)
def test_no_method_answers_the_part_that_is_not_identified(half_known, ask):
    with pytest.raises(pgm.NotIdentified, match="U"):
        ask(half_known)


def test_the_identified_part_is_answered(half_known):
    plain = pgm.BayesNet(half_known.factors)
    for target, given in [("Y", {}), ("Y", {"W": 1}), ("Z", {"Y": 0}), ("U", {}), ("X", {})]:
        assert half_known.query(target, given).values == pytest.approx(
            plain.query(target, given).values, abs=1e-15
        )
    rows = {"Z": [0, 1]}
    assert half_known.predict_proba(rows, "Y").equals(plain.predict_proba(rows, "Y"))


def test_the_front_door_is_sampled_but_its_latent_variable_is_not_forced_or_given():
    net = fitted(pgm.BayesNet.random(FRONT_DOOR, seed=3), "U", restarts=0, iterations=20)
    forced = net.do({"X": 1})
    assert forced.sample(4000, seed=0).Y.astype(int).mean() == pytest.approx(
        forced.marginals()["Y"][1], abs=0.03
    )
    with pytest.raises(pgm.NotIdentified, match="about U"):
        forced.query("Y", {"U": 0})
    with pytest.raises(pgm.NotIdentified, match="states stand for nothing"):
        net.do({"U": 0})


@pytest.mark.parametrize("pseudocount", [None, 1])
def test_the_front_door_needs_each_mediator_with_each_cause(pseudocount):
    truth = binary({"U": 0.5, "UX": [0.2, 0.8], "XM": [0.0, 1.0], "UMY": [[0.1, 0.3], [0.5, 0.7]]})
    net = fitted(truth, "U", restarts=0, iterations=50, pseudocount=pseudocount)
    with pytest.raises(pgm.NotIdentified, match="no case shows Y given X=0, M=1"):
        net.do({"X": 1}).query("Y")


def stratum(share, risk):
    """Nobody with Z = 1 is treated."""
    return binary({"Z": share, "ZX": [0.5, 0.0], "ZXY": np.full((2, 2), risk)})


@pytest.mark.parametrize(
    ("share", "risk", "refused"),
    [(0.1, 0.5, True), (0.01, 0.5, False), (0.01, 0.005, True), (0.0001, 0.005, False)],
)
def test_an_empty_stratum_is_refused_if_it_matters(share, risk, refused):
    net = fitted(stratum(share, risk))
    assert net.do({"X": 0}).query("Y")[1] == pytest.approx(risk, rel=0.01)
    if refused:
        with pytest.raises(pgm.NotIdentified, match="no case shows Y given Z=1, X=1"):
            net.do({"X": 1})
    else:
        assert net.do({"X": 1}).query("Y")[1] == pytest.approx(risk, rel=0.02)


def test_evidence_or_a_second_intervention_can_lead_into_a_small_empty_stratum():
    net = fitted(stratum(0.001, 0.3))
    treated = net.do({"X": 1})
    for ask in (
        lambda: treated.query("Y", {"Z": 1}),
        lambda: treated.query("Y", likelihood={"Z": [1, 1000]}),
        lambda: treated.predict_proba({"Z": [0, 1]}, "Y"),
        lambda: treated.do({"Z": 1}),
        lambda: net.do({"Z": 1}).do({"X": 1}),
    ):
        with pytest.raises(pgm.NotIdentified, match="Z=1, X=1"):
            ask()
    assert treated.do({"X": 0}).query("Y", {"Z": 1})[1] == pytest.approx(0.3, abs=0.01)


def test_cases_that_miss_the_outcome_do_not_support_its_row():
    rows = {"X": [0] * 50 + [1] * 50, "Y": [0, 1] * 25 + [None] * 50}
    with pytest.raises(pgm.NotIdentified, match="no case shows Y given X=1"):
        pgm.BayesNet.fit(rows, "X -> Y").do({"X": 1})


def test_a_handful_of_labels_does_not_make_a_confounder_observed():
    rows = pgm.BayesNet.random(BOW, seed=0).sample(500, seed=0).astype(float)
    rows.loc[6:, "U"] = np.nan
    net = pgm.BayesNet.fit(rows, BOW, states={"U": 2}, restarts=0, iterations=5)
    with pytest.raises(pgm.NotIdentified, match="confounds"):
        net.do({"X": 1})


def test_updates_add_support_and_keep_what_was_latent():
    net = fitted(stratum(0.1, 0.3))
    with pytest.raises(pgm.NotIdentified):
        net.update({"Z": [0], "X": [0], "Y": [0]}).do({"X": 1})
    trial = net.update({"Z": [1], "X": [1], "Y": [0]})
    assert trial.provenance.tables["Y"].counts.sum() == pytest.approx(1e6 + 1)
    assert trial.do({"X": 1}).provenance.forced == {"X"}
    assert stratum(0.1, 0.3).update({"Z": [0], "X": [0], "Y": [0]}).do({"X": 1}).query("Y")[1] > 0

    truth = pgm.BayesNet.random(BOW, seed=0)
    blind = truth.update(population(truth, "U"), weights="n", restarts=0, iterations=5)
    half_blind = blind.update(population(truth), weights="n")
    for net in blind, blind.update({"U": [0], "X": [0], "Y": [0]}), half_blind:
        with pytest.raises(pgm.NotIdentified, match="confounds"):
            net.do({"X": 1})
    seeing = blind.update(population(truth), weights="n", weight=10).do({"X": 1})
    assert seeing.query("Y")[1] == pytest.approx(truth.do({"X": 1}).query("Y")[1], abs=1e-3)


@pytest.mark.parametrize(
    ("graph", "given", "refused"),
    [
        ("X -> Y -> S", {}, True),
        ("X -> Y; X -> S", {}, False),
        ("Z -> X, Y, S; X -> Y", {}, True),
        ("Z -> X, Y, S; X -> Y", {"Z": 1}, False),
    ],
)
def test_selected_cases(graph, given, refused):
    truth = pgm.BayesNet.random(pgm.DAG(graph + "; X -> W", selected="S"), seed=1)
    rows = population(truth).query("S == 1")
    forced = pgm.BayesNet.fit(rows, truth.graph, weights="n").do({"X": 1})
    true = truth.do({"X": 1}).query("Y", given)[1]
    if refused:
        with pytest.raises(pgm.NotIdentified, match="selected on S"):
            forced.query("Y", given)
    else:
        assert forced.query("Y", given)[1] == pytest.approx(true, abs=1e-3)


def copies(thing, folder):
    yield pickle.loads(pickle.dumps(thing))
    yield copy.deepcopy(thing)
    for name in "thing.json", "thing.npz":
        pgm.save(thing, folder / name)
        yield pgm.load(folder / name)


def test_copies_and_files_remember(half_known, tmp_path):
    for net in copies(half_known, tmp_path):
        assert net.query("Y", engine="elimination") == half_known.query("Y", engine="elimination")
        assert (net.fitting, net.graph) == (half_known.fitting, half_known.graph)
        assert net.provenance[1:] == half_known.provenance[1:]
        for name, table in half_known.provenance.tables.items():
            assert all(map(np.array_equal, table, net.provenance.tables[name]))
        with pytest.raises(pgm.NotIdentified, match="confounds"):
            net.query("W")
    for net in copies(fitted(stratum(0.1, 0.3)), tmp_path):
        with pytest.raises(pgm.NotIdentified, match="Z=1"):
            net.do({"X": 1})


def test_marks_survive(tmp_path):
    marks = {"selected": "S", "adjusted": "Z", "exposure": "X", "outcome": "Y"}
    dag = pgm.DAG("U -> X -> Y; Z -> X, S", unobserved="U", **marks)
    truth = pgm.BayesNet.random(dag, seed=0)
    rows = truth.sample(200, seed=0).drop(columns="U")
    net = pgm.BayesNet.fit(rows, pgm.DAG(dag.edges, **marks), latent={"U": 2}, restarts=0, seed=0)
    nets = [truth, net, net.update(rows, restarts=0), net.do({"X": 0}), truth.do({"X": 0})]
    for each in [*nets, *copies(truth, tmp_path), *copies(net, tmp_path)]:
        assert each.graph.marks == dag.marks
    for graph in dag, dag.cpdag(), dag.moral():
        assert list(copies(graph, tmp_path)) == [graph] * 4


def test_one_state_variables():
    rows = {"X": [0, 0, 0], "Y": [0, None, 0], "Z": [0, 1, 1]}
    net = pgm.BayesNet.fit(rows, "H -> X, Z; X -> Y -> Z", latent={"H": 1}, seed=0)
    assert net.update(rows).do({"X": 0}).query("Y")[0] == 1


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"counts": [', '"counts": [1, ', "'counts' in learned"),
        ('"supported": 1', '"supported": 2', "'supported' in learned"),
        ('"latent": ["U"]', '"latent": ["V"]', "'V'"),
        ('"method": "em"', '"method": "guess"', "'method' in learning"),
        ('"trusted": false', '"trusted": 0', "true or false"),
        ('"unobserved"', '"secret"', "no mark called 'secret'"),
    ],
)
def test_a_damaged_record_is_refused(half_known, tmp_path, old, new, message):
    pgm.save(half_known, path := tmp_path / "net.json")
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(pgm.FormatError, match=message):
        pgm.load(path)


def test_checking_and_saving_refuse_to_pass_the_memory_limit(tmp_path):
    rows = {name: np.arange(30) for name in "ABC"}
    net = pgm.BayesNet.fit(rows, "A, B -> C", states=dict.fromkeys(rows, 30))
    with pgm.settings(memory_limit=500_000):
        with pytest.raises(pgm.TooLarge, match="trust_tables=True"):
            net.do({"A": 0})
        for name in "net.json", "net.npz":
            with pytest.raises((pgm.TooLarge, pgm.FormatError), match="memory limit"):
                pgm.save(net, tmp_path / name)
