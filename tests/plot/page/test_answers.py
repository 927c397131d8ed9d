"""What the page shows is what Python answers."""

import math
from itertools import pairwise

import numpy as np
import pytest

import pgm

HOSTILE = [
    "</script><script>throw 1</script>",
    "<!--<script>",
    "<img src=x onerror='throw 2'>",
    "\"quoted\" 'twice' \\",
    "__proto__",
    "constructor",
    "🙂 雨",
    "a&b=c#d%20+e\u2028f\ng",
    "$data ${script}",
    "long " * 60 + "name",
]


def random_findings(model, rng, most):
    names = list(model.variables)
    picked = [names[i] for i in rng.permutation(len(names))[: rng.integers(most + 1)]]
    states = [model.variables[name].states for name in picked]
    return {name: own[rng.integers(len(own))] for name, own in zip(picked, states, strict=True)}


def assert_matches(reader, model, given):
    try:
        expected = model.marginals(given)
    except pgm.ImpossibleEvidence:
        assert "This evidence is impossible" in reader.panel()
        assert not any(reader.bars().values())
        return
    for name, shown in reader.bars().items():
        np.testing.assert_allclose(shown, expected[name].values, rtol=1e-9, atol=0)
    if given:
        assert reader.log_evidence() == pytest.approx(model.log_probability(given), abs=1e-9)


def assert_random_queries_match(reader, model, count=12):
    rng, directed = np.random.default_rng(0), isinstance(model, pgm.BayesNet)
    assert_matches(reader, model, {})
    for _ in range(count):
        forced = random_findings(model, rng, 2) if directed else {}
        given = {n: s for n, s in random_findings(model, rng, 5).items() if n not in forced}
        reader.ask(given, forced)
        assert_matches(reader, model.do(forced) if forced else model, given)


@pytest.mark.parametrize("name", ["asia", "alarm", "hepar2"])
def test_public_networks(open_page, data, name):
    net = pgm.load(data / "bif" / f"{name}.bif.gz")
    assert_random_queries_match(open_page(net), net)


def test_hostile_names_stay_text_and_survive_a_reload(open_page):
    graph = pgm.DAG(list(pairwise(HOSTILE)))
    cpts = pgm.BayesNet.random(graph, HOSTILE[:8], seed=0).factors
    net = pgm.BayesNet(cpts, title=HOSTILE[0])
    reader = open_page(net)
    assert reader.tab.title() == HOSTILE[0]
    assert reader.tab.locator(".heading").all_text_contents() == list(net.variables)
    assert_random_queries_match(reader, net, count=6)

    reader.ask({}, {})
    given = dict(zip(HOSTILE[:8], HOSTILE[:8], strict=True))
    for position, name in enumerate(given):
        reader.card(name).locator(".state").nth(position).dispatch_event("click")
    reader.tab.reload()
    assert_matches(reader, net, given)
    reader.card(HOSTILE[2]).locator(".heading").click()
    assert HOSTILE[1] in reader.panel()
    assert reader.tab.locator("img").count() == 0


def test_gates_zeros_single_states_and_unconnected_parts(open_page):
    causes = [pgm.Variable(f"C{i}", ["yes", "no"]) for i in range(6)]
    effect, only = pgm.Variable("Effect", ["yes", "no"]), pgm.Variable("Only", ["one"])
    net = pgm.BayesNet(
        [
            pgm.CPT.noisy_or(effect, {c: 0.1 * (i + 1) for i, c in enumerate(causes)}),
            *(pgm.CPT(cause, [0.2, 0.8]) for cause in causes),
            pgm.CPT(only, [1]),
            pgm.CPT(pgm.Variable("Sign", 3), [[[0, 0.5, 0.5]], [[1, 0, 0]]], [effect, only]),
            pgm.CPT(pgm.Variable("Apart", [True, False]), [0, 1]),
        ]
    )
    reader = open_page(net)
    assert_random_queries_match(reader, net, count=30)
    reader.ask({"Sign": 1}, {"Effect": "yes"})
    assert_matches(reader, net.do({"Effect": "yes"}), {"Sign": 1})


@pytest.mark.parametrize(
    "build", [lambda: pgm.example("chain"), lambda: pgm.ising((3, 3), 0.4, 0.2)]
)
def test_markov_networks_are_observed_but_never_forced(open_page, build):
    model = build()
    reader = open_page(model)
    assert_random_queries_match(reader, model, count=6)
    assert reader.tab.get_by_role("button", name="Intervene").count() == 0
    name, variable = next(iter(model.variables.items()))
    reader.ask({}, {name: variable.states[0]})
    assert "ignored" in reader.panel()
    assert_matches(reader, model, {})


def test_evidence_below_the_range_of_floats(open_page):
    cause = pgm.Variable("Cause", 2)
    rows = [[1e-100, 1], [3e-100, 1]]
    signs = [pgm.CPT(pgm.Variable(f"S{i}", 2), rows, [cause]) for i in range(5)]
    net = pgm.BayesNet([pgm.CPT(cause, [0.5, 0.5]), *signs])
    reader, given = open_page(net), {f"S{i}": 0 for i in range(5)}
    reader.ask(given, {})
    assert_matches(reader, net, given)
    assert "1.220e-498" in reader.panel()


def test_small_probabilities_are_readable(open_page):
    rest = 1 - 4.4e-4 - 9.99e-8
    net = pgm.BayesNet([pgm.CPT(pgm.Variable("Risk", 4), [4.4e-4, 9.99e-8, 0, rest])])
    figures = open_page(net).tab.locator(".figure").all_text_contents()
    assert figures == ["0.044%", "1.0e-7", "0%", ">99.9%"]


def learned(kind):
    graph = pgm.DAG("U -> X, Y; X -> M -> Y -> W")
    rows = pgm.BayesNet.random(graph, seed=3).sample(2_000, seed=0)
    if kind == "latent":
        return pgm.BayesNet.fit(rows.drop(columns="U"), graph, latent={"U": 2}, restarts=0, seed=0)
    if kind == "selected":
        return pgm.BayesNet.fit(rows, pgm.DAG(graph.edges, selected="W"))
    return pgm.BayesNet.fit(rows[(rows.U == 0) | (rows.M == 0)] if kind == "gap" else rows, graph)


@pytest.mark.parametrize("kind", ["latent", "selected", "gap", "whole"])
def test_no_intervention_is_shown_that_python_refuses(open_page, kind):
    net, rng, withheld = learned(kind), np.random.default_rng(1), 0
    reader = open_page(net)
    for _ in range(30):
        forced = random_findings(net, rng, 2)
        given = {n: s for n, s in random_findings(net, rng, 2).items() if n not in forced}
        reader.ask(given, forced)
        bars = reader.bars()
        withheld += None in bars.values()
        assert (None in bars.values()) <= ("may not determine" in reader.panel())
        try:
            checked = net.do(forced)
        except pgm.NotIdentified:
            checked = net  # Only what the intervention leaves alone may be shown.
        for name in bars.keys() - given.keys() - forced.keys():
            if bars[name]:
                np.testing.assert_allclose(bars[name], checked.query(name, given).values, rtol=1e-9)
    assert bool(withheld) == (kind != "whole")


def test_a_gap_matters_only_where_the_intervention_leads_into_it(open_page):
    net = learned("gap")
    reader = open_page(net)
    reader.ask({}, {"M": 0})
    assert_matches(reader, net.do({"M": 0}), {})
    reader.ask({}, {"M": 1})
    assert reader.bars()["Y"] is None


def test_a_network_that_was_forced_in_python_keeps_its_guard(open_page):
    net = learned("latent")
    reader = open_page(net.do({"X": 1}))
    assert reader.bars()["Y"] is None
    assert "forced" in reader.card("X").inner_text()
    trusted = net.do({"X": 1}, trust_tables=True)
    assert_matches(open_page(trusted), trusted, {})

    reader = open_page(net, pgm.explore(net, trust_tables=True))
    reader.ask({}, {"X": 1})
    assert_matches(reader, trusted, {})
    assert "taken as the truth" in reader.panel()


@pytest.mark.parametrize("seed", range(3))
def test_the_pruning_test_and_its_open_path(open_page, seed):
    rng, names = np.random.default_rng(seed), [f"N{i}" for i in range(11)]
    pairs = [(a, b) for i, a in enumerate(names) for b in names[i + 1 :] if rng.random() < 0.25]
    dag = pgm.DAG(pairs, names)
    reader, verdicts = open_page(dag), set()
    for _ in range(40):
        ends = np.cumsum([rng.integers(1, 3), rng.integers(1, 3), rng.integers(4)])
        x, y, z, _ = (part.tolist() for part in np.split(rng.permutation(names), ends))
        sets = {"x": x, "y": y, "z": z}
        reader.follow([(role, name) for role, members in sets.items() for name in members])
        separated = reader.tab.inner_text("#verdict") == "d-separated"
        assert separated == dag.d_separated(x, y, z)
        verdicts.add(separated)
        deleted = reader.tab.locator('.card[data-look="deleted"] .heading').all_text_contents()
        assert set(deleted) == set(pgm.textbook.pruning_test(dag, x, y, z).deleted)
        if not separated:
            assert_open(dag, reader.tab.inner_text("#path").split(), x, y, z)
    assert verdicts == {True, False}


def assert_open(dag, words, x, y, z):
    nodes, arrows = words[::2], words[1::2]
    assert nodes[0] in x
    assert nodes[-1] in y
    assert len(set(nodes)) == len(nodes)
    for (a, b), arrow in zip(pairwise(nodes), arrows, strict=True):
        assert ((a, b) if arrow == "→" else (b, a)) in dag.edges
    for node, around in zip(nodes[1:-1], pairwise(arrows), strict=True):
        if around == ("→", "←"):
            assert {node, *dag.descendants(node)} & set(z)
        else:
            assert node not in z


def test_separation_without_arrows(open_page):
    reader = open_page(pgm.Graph("A -- B -- C -- D -- A"))
    reader.follow([("x", "A"), ("y", "C"), ("z", "B")])
    assert reader.tab.inner_text("#path") == "A — D — C"
    reader.follow([("x", "A"), ("y", "C"), ("z", "B"), ("z", "D")])
    assert reader.tab.inner_text("#verdict") == "separated"


def test_evidence_given_in_python_can_be_cleared_for_good(open_page):
    asia = pgm.example("asia")
    reader = open_page(asia, pgm.explore(asia, given={"smoke": "yes"}))
    assert reader.log_evidence() == pytest.approx(math.log(0.5))
    reader.tab.get_by_role("button", name="Clear all").click()
    reader.tab.reload()
    assert_matches(reader, asia, {})
