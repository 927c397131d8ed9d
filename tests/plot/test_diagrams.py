import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.colors import to_rgb, to_rgba
from matplotlib.path import Path

import pgm
from pgm.plot import style
from pgm.plot.canvas import Canvas
from pgm.plot.nodes import Node, bars_of
from pgm.plot.tables import percentage
from tests.plot.measuring import edges_through_nodes, faults, labels, overlapping_nodes, paths

ASIA = pgm.example("asia")
ODD_NAMES = ["$x_1$", "<b>", 'a"b', r"\N", "$\\frac$", "a&b"]


def _picture(net, kind):
    if kind == "explanation":
        order = net.graph.topological_order
        return pgm.draw(net.graph.explain_separation(order[0], order[-2], order[-1]))
    if kind in ("moral", "cpdag"):
        return pgm.draw(getattr(net.graph, kind)())
    return pgm.draw(net, kind)


KINDS = [
    "graph",
    "marginals",
    "explanation",
    "factor_graph",
    "junction_tree",
    "moral",
    "cpdag",
    "cpts",
]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("name", ["asia", "alarm"])
def test_nothing_overlaps(data, name, kind):
    assert faults(_picture(pgm.load(data / "bif" / f"{name}.bif.gz"), kind)) == {}


@pytest.mark.parametrize("kind", ["explanation", "junction_tree"])
def test_nothing_overlaps_in_200_nodes(data, kind):
    assert faults(_picture(pgm.load(data / "bif" / "andes.bif.gz"), kind)) == {}


@pytest.mark.parametrize(("kind", "inches"), [("graph", (18, 12)), ("marginals", (29, 19))])
def test_70_nodes_take_the_shape_of_a_screen(data, kind, inches):
    ax = pgm.draw(pgm.load(data / "bif" / "hepar2.bif.gz"), kind)
    assert (ax.figure.get_size_inches() < inches).all()
    assert faults(ax) == {}


@pytest.mark.parametrize("graph", ["A", "A; B; C", "A -> B"])
def test_the_compact_layout_of_next_to_nothing(graph):
    assert faults(pgm.draw(pgm.DAG(graph), layout="compact")) == {}


@pytest.mark.parametrize("layout", ["down", "across", "compact", "springs", "positions"])
@pytest.mark.parametrize("seed", range(4))
def test_no_edge_crosses_a_node_of_a_random_graph(layout, seed):
    rng = np.random.default_rng(seed)
    names = ["n" * rng.integers(1, 12) + str(i) for i in range(14)]
    edges = [(a, b) for i, a in enumerate(names) for b in names[i + 1 :] if rng.random() < 0.25]
    places = {name: divmod(cell, 4) for name, cell in zip(names, rng.permutation(16), strict=False)}
    ax = pgm.draw(pgm.DAG(edges, names, positions=places), layout=layout)
    assert len(paths(ax, "edges")) == len(paths(ax, "arrows")) == len(edges)
    assert edges_through_nodes(ax) == overlapping_nodes(ax) == []


def test_the_measurements_see_faults():
    canvas = Canvas()
    Node("first").draw(canvas, 0, 0)
    Node("second").draw(canvas, 20, 0)
    canvas.write(0, -12, "far too wide for its node", 8)
    canvas.add("edges", Path([(-90, 0), (90, 0)]), style.PLAIN)
    canvas.paint(pyplot.figure().add_subplot())
    assert set(faults(pyplot.gca())) == {"labels", "outside", "nodes", "edges"}


def test_letters_follow_the_size_of_the_axes():
    figure, (left, right) = pyplot.subplots(1, 2, figsize=(5, 3))
    assert pgm.draw(ASIA, given={"smoke": "yes"}, ax=left) is left
    pgm.draw(ASIA, "junction_tree", ax=right)
    assert faults(left) == faults(right) == {}
    small = left.texts[0].get_fontsize()
    figure.set_size_inches(10, 6)
    figure.draw_without_rendering()
    assert left.texts[0].get_fontsize() == pytest.approx(2 * small)
    assert pyplot.get_fignums() == [figure.number]


def _node_at(ax, point):
    """The name in the node whose outline is nearest to a point."""
    nodes = paths(ax, "nodes")
    outlines = [np.concatenate([c(np.linspace(0, 1)) for c, _ in n.iter_bezier()]) for n in nodes]
    distances = [np.hypot(*(outline - point).T).min() for outline in outlines]
    assert min(distances) < 3
    return next(
        t.get_text()
        for t in ax.texts
        if nodes[np.argmin(distances)].contains_point(t.get_position())
    )


@pytest.mark.parametrize("layout", ["down", "across", "springs"])
def test_arrows_run_from_parent_to_child(layout):
    ax = pgm.draw(ASIA.graph, layout=layout)
    ends = zip(paths(ax, "edges"), paths(ax, "arrows"), strict=True)
    drawn = {
        (_node_at(ax, line.vertices[0]), _node_at(ax, head.vertices[0])) for line, head in ends
    }
    assert drawn == set(ASIA.graph.edges)


def test_a_pdag_has_arrowheads_only_on_its_arrows():
    ax = pgm.draw(ASIA.graph.cpdag())
    assert (len(paths(ax, "edges")), len(paths(ax, "arrows"))) == (8, 5)


def test_bars_show_the_posterior():
    soft = {"xray": {"yes": 1, "no": 1}}
    ax = pgm.draw(ASIA, given={"smoke": "yes", "dysp": "yes"}, likelihood=soft, only=["lung"])
    assert labels(ax) == ["yes", "14.8%", "no", "85.2%", "lung", "Asia"]
    track, bar = (np.ptp(path.vertices[:, 0]) for path in paths(ax, "marks")[2:4])
    assert bar / track == pytest.approx(0.148334, abs=1e-6)
    assert {"given", "soft evidence"} <= set(
        labels(pgm.draw(ASIA, given={"smoke": "no"}, likelihood=soft))
    )


def test_bars_from_elsewhere():
    posterior = ASIA.marginals({"smoke": "no"})
    assert "1.0%" in labels(pgm.draw(ASIA, marginals=posterior, only="lung"))
    assert faults(pgm.draw(posterior)) == {}


def test_figures_never_overstate():
    figures = list(map(percentage, [0, 1e-9, 0.5, 1 - 1e-9, 1]))
    assert figures == ["0%", "1.0e-9", "50.0%", "1−1.0e-9", "100%"]
    bars = bars_of(range(20), [i / 190 for i in range(20)])
    assert [state for state, _ in bars] == [*map(str, range(13, 20)), "(13 others)"]
    assert sum(share for _, share in bars) == pytest.approx(1)


def test_an_explanation_marks_each_role():
    reasons = ASIA.graph.explain_separation("asia", "bronc", "xray")
    ax = pgm.draw(reasons)
    (nodes,) = (c for c in ax.collections if c.get_gid() == "nodes")
    fills = dict(zip(ASIA.graph.nodes, map(tuple, nodes.get_facecolor()), strict=True))
    roles = {"asia": style.X_SET, "bronc": style.Y_SET, "xray": style.GIVEN, "dysp": style.PRUNED}
    assert all(fills[name] == to_rgba(look.fill) for name, look in roles.items())
    (edges,) = (c for c in ax.collections if c.get_gid() == "edges")
    stressed = (edges.get_edgecolor() == to_rgba(style.OPEN.line)).all(axis=1)
    assert stressed.sum() == len(reasons.open_path.edges) == 5
    words = labels(ax)
    assert words[words.index("either") + 1] == "convergent valve"
    assert reasons.verdict in words


def test_roles_differ_in_grey():
    looks = [style.X_SET, style.Y_SET, style.GIVEN, style.PLAIN]
    greys = [np.dot(to_rgb(look.fill), [0.299, 0.587, 0.114]) for look in looks]
    assert np.diff(greys).min() > 0.12


def test_positions_are_kept_whichever_way_y_grows():
    for sign in (1, -1):
        places = {"A": (0, 0), "B": (5, sign), "C": (-5, sign)}
        ax = pgm.draw(pgm.DAG("A -> B, C", positions=places))
        a, b, c = (text.get_position() for text in ax.texts)
        assert c[0] < a[0] < b[0]
        assert a[1] > b[1] == c[1]


def test_a_chain_lies_straight():
    x, y = np.transpose(
        [text.get_position() for text in pgm.draw(pgm.example("chain").graph).texts]
    )
    assert (np.diff(x) > 0).all()
    assert not np.ptp(y)


def test_useless_positions_are_passed_over():
    heap = pgm.DAG("A -> B -> C", positions=dict.fromkeys("ABC", (1, 1)))
    assert faults(pgm.draw(heap)) == {}
    assert faults(pgm.draw(pgm.ising(4, periodic=True), "graph")) == {}


def test_the_junction_tree_of_asia():
    ax = pgm.draw(ASIA, "junction_tree")
    groups = [set(words.split(", ")) for words in labels(ax)[:-3]]
    assert (len(groups), len(paths(ax, "edges"))) == (6 + 5, 10)
    assert all(any(set(cpt.names) <= group for group in groups[:6]) for cpt in ASIA.factors)


def test_a_factor_graph_has_a_square_for_each_table():
    ax = pgm.draw(pgm.ising(3), "factor_graph")
    assert (len(paths(ax, "nodes")), len(paths(ax, "edges"))) == (9 + 9 + 12, 9 + 24)
    assert faults(ax) == {}


@pytest.mark.parametrize("kind", ["graph", "marginals", "cpts", "factor_graph", "junction_tree"])
def test_names_stay_text(kind):
    net = pgm.BayesNet.random(pgm.DAG(nodes=ODD_NAMES), ["$a$", "$\\oops$"], seed=0)
    ax = pgm.draw(net, kind, title="$\\oops$")
    assert faults(ax) == {}
    assert {*ODD_NAMES, "$\\oops$"} <= set(labels(ax))
    assert not any(text.get_parse_math() for text in ax.texts)


def test_long_names_wrap_and_control_signs_show():
    ax = pgm.draw(pgm.DAG([("word " * 500, "bell\a")]))
    assert faults(ax) == {}
    assert labels(ax)[-2:] == ["…", "bell\\x07"]


@pytest.mark.parametrize(
    ("thing", "options", "words"),
    [
        ("asia", {}, "not a str"),
        (pgm.DAG(), {}, "no nodes"),
        (ASIA, {"kind": "weights"}, "its kinds are"),
        (ASIA, {"layout": "sprigs"}, "did you mean 'springs'"),
        (ASIA, {"only": "lnug"}, "did you mean 'lung'"),
        (ASIA, {"only": []}, "nothing to draw"),
        (ASIA, {"kind": "graph", "given": {"smoke": "maybe"}}, "no state 'maybe'"),
        (ASIA, {"kind": "junction_tree", "given": {"smoke": "no"}}, "does not show evidence"),
        (ASIA, {"kind": "history"}, "no history"),
        (ASIA, {"marginals": {"lung": 0.5}}, "map names to distributions"),
        (ASIA, {"ax": []}, "one matplotlib Axes"),
    ],
)
def test_bad_requests_leave_no_figure(thing, options, words):
    with pytest.raises(pgm.InvalidInput, match=words):
        pgm.draw(thing, **options)
    assert not pyplot.get_fignums()


def test_what_cannot_be_read_is_refused():
    chain = pgm.DAG([(f"n{i}", f"n{i + 1}") for i in range(3000)])
    dense = pgm.DAG([(f"n{i}", f"n{j}") for j in range(90) for i in range(j)])
    deep = pgm.DAG(chain.edges[:600])
    for graph in (chain, dense, deep):
        with pytest.raises(pgm.TooLarge, match="only="):
            pgm.draw(graph)
        assert len(paths(pgm.draw(graph, only=["n0", "n1"]), "edges")) == 1


def test_marks_are_written_in_their_nodes():
    marks = {"selected": "S", "adjusted": "A", "exposure": "X", "outcome": "Y"}
    dag = pgm.DAG("U -> X -> Y; A -> X, S; U -> Y", unobserved="U", **marks)
    for thing in [dag, dag.cpdag(), dag.explain_separation("U", "Y")]:
        ax = pgm.draw(thing)
        assert set(marks) <= set(labels(ax))
        assert faults(ax) == {}


def test_node_zero_can_be_given():
    dag = pgm.DAG([(0, 1), (1, 2)])
    assert "given" in labels(pgm.draw(dag, given=0, only=[0, 1]))
    assert "given" not in labels(pgm.draw(dag, given={}))
    assert "given" in labels(pgm.draw(pgm.BayesNet.random(dag, seed=0), given={0: 1}))
