import itertools

import numpy as np
import pytest
from matplotlib.colors import to_rgba

import pgm
from pgm.plot import style
from pgm.plot.tables import cpt_table, percentage, percentages
from tests.plot.measuring import faults, labels

ASIA = pgm.example("asia")


def _binary(name, **options):
    return pgm.Variable(name, ["yes", "no"], **options)


def _value(figure):
    if figure.startswith("1−"):
        return 1 - float(figure[2:])
    return float(figure[:-1]) / 100 if figure.endswith("%") else float(figure)


def test_a_risk_and_its_complement_keep_two_digits():
    for risk in [*np.geomspace(1e-12, 0.5, 300), 9.96e-3, 9.96e-6, 1e-5]:
        assert _value(percentage(risk)) == pytest.approx(risk, rel=0.05)
        assert 1 - _value(percentage(1 - risk)) == pytest.approx(risk, rel=0.051)


def test_near_certainty_is_not_certainty():
    assert percentages([1.0, 3e-40]) == ["1−3.0e-40", "3.0e-40"]
    assert percentages([1.0]) == ["100%"]
    ax = pgm.draw(ASIA, given={"smoke": "no", "xray": "no"})
    assert {"0.044%", "99.956%"} <= set(labels(ax))
    assert faults(ax) == {}


def test_titles_head_the_picture_and_the_nodes():
    first, second = _binary("n1", title="Costs $5 or $6"), _binary("wet_grass", title="Wet grass")
    net = pgm.BayesNet([pgm.CPT(first, [0.5, 0.5]), pgm.CPT(second, [1, 0])], title="Lawn")
    assert labels(pgm.draw(net, "graph")) == ["Costs $5 or $6", "n1", "Wet grass", "Lawn"]
    assert labels(pgm.draw(net, "graph", titles=False)) == ["n1", "wet_grass"]
    assert "Lawn" not in labels(pgm.draw(net, title=""))
    assert "Wet grass" in labels(pgm.draw(net.marginals()))
    assert faults(pgm.draw(net, node_colors={"n1": "black"})) == {}


def test_a_cpt_has_a_row_for_each_state_of_the_parents():
    cpt = ASIA.cpt("dysp")
    headings, *rows = cpt_table(cpt).rows
    assert (headings, len(rows)) == ([*cpt.names[:2], "yes", "no"], 4)
    assert all(_value(yes) == pytest.approx(cpt[a, b, "yes"]) for a, b, yes, _ in rows)


def test_large_tables_say_what_is_left_out():
    wide = pgm.BayesNet.random("A -> C <- B", 10, seed=0)
    assert cpt_table(wide.cpt("C")).footnote == "(92 more rows, 2 more states)"
    deep = pgm.BayesNet.random([(f"P{i}", "C") for i in range(7)], seed=0)
    assert "128 rows for 7 parents" in labels(pgm.draw(deep, "cpts"))
    assert faults(pgm.draw(wide, "cpts")) == {}


def test_a_gate_shows_its_own_numbers():
    causes = {_binary(f"C{i}"): 0.8 for i in range(60)}
    table = cpt_table(pgm.CPT.noisy_or(_binary("Fever"), causes, leak=0.01))
    assert table.rows[1:3] == [["leak", "", "1.0%", "99.0%"], ["C0", "yes", "80.0%", "20.0%"]]
    assert table.footnote == "(53 more rows)"


@pytest.mark.parametrize("kind", ["graph", "marginals", "cpts"])
def test_forced_nodes_are_not_observed_ones(kind):
    ax = pgm.draw(ASIA.do({"lung": "no"}), kind, given={"smoke": None})
    assert {"forced to no", "intervention"} <= set(labels(ax))
    assert "given" not in labels(ax)
    assert faults(ax) == {}


def test_causal_paths_join_exposure_and_outcome():
    dag = pgm.DAG("Z -> X -> M -> Y -> D; Z -> Y; X -> Y; M -> E", exposure="Z")
    ax = pgm.draw(dag, exposure="X", outcome="Y")
    (edges,) = (c for c in ax.collections if c.get_gid() == "edges")
    assert (edges.get_edgecolor() == to_rgba(style.CAUSAL.line)).all(axis=1).sum() == 3
    words = labels(ax)
    assert [words[words.index(mark) - 1] for mark in ("exposure", "outcome")] == ["X", "Y"]
    with pytest.raises(pgm.InvalidInput, match="both exposure and outcome"):
        pgm.draw(dag, outcome="Z")


def test_each_closed_path_names_its_valve():
    ax = pgm.draw(ASIA.graph.explain_separation("lung", "bronc", "smoke"))
    words = labels(ax)
    assert words[words.index("smoke") + 1] == "divergent: closes path 1"
    assert words[words.index("dysp") + 1] == "convergent: closes path 2"
    assert {"1. lung ← smoke → bronc", "2. lung → either → dysp ← bronc"} <= set(words)
    assert faults(ax) == {}


def test_the_closed_paths_shown_are_the_shortest():
    from pgm.plot.separation import explanation_diagram

    rng, names, seen = np.random.default_rng(0), list("ABCDEFG"), 0
    for _ in range(80):
        dag = pgm.DAG([e for e in itertools.combinations(names, 2) if rng.random() < 0.45], names)
        x, y, *given = rng.permutation(names)[:4].tolist()
        if every := dag.explain_separation(x, y, given, all_paths=True):
            captions = explanation_diagram(dag.explain_separation(x, y, given)).captions
            shown = [caption.words[3:] for caption in captions if caption.details]
            assert set(shown) <= set(map(str, every.paths))
            assert list(map(len, shown)) == sorted(len(str(path)) for path in every.paths)[:6]
            seen += len(shown)
    assert seen > 30
