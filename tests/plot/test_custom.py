import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.colors import to_rgba

import pgm
from pgm.plot import style
from tests.plot.measuring import faults, labels

DAG = pgm.DAG("A -> B -> C; A -> C")


def _layer(ax, name):
    (collection,) = (c for c in ax.collections if c.get_gid() == name)
    return collection


@pytest.mark.parametrize("thing", [DAG, pgm.BayesNet.random(DAG, seed=0)])
def test_names_stay_legible_on_any_fill(thing):
    colors = {"A": "navy", "B": {"color": "gold", "label": "$cause$"}, "C": (0, 0, 0, 0.1)}
    ax = pgm.draw(thing, node_colors=colors)
    inks = {text.get_text(): text.get_color() for text in ax.texts}
    assert [inks[name] for name in "ABC"] == [style.WHITE, style.INK, style.INK]
    assert "$cause$" in inks
    assert faults(ax) == {}


def test_edges_take_colours_dashes_and_words():
    missing = {"color": "red", "style": "dashed", "label": "missing"}
    ax = pgm.draw(DAG, edge_colors={("A", "B"): missing, ("C", "B"): missing})
    edges = _layer(ax, "edges")
    red = (edges.get_edgecolor() == to_rgba("red")).all(axis=1).tolist()
    assert red == [dashes is not None for _, dashes in edges.get_linestyle()]
    assert (sum(red), labels(ax).count("missing")) == (2, 1)


def test_widths_grow_with_their_numbers():
    ax = pgm.draw(DAG, edge_widths={("A", "B"): 10, ("B", "C"): 5, ("A", "C"): 0})
    assert list(_layer(ax, "edges").get_linewidth()) == pytest.approx([0.4, 2.0, 3.6])
    assert labels(ax)[-2:] == ["0", "10"]


def test_widths_from_edge_strength():
    rng = np.random.default_rng(0)
    cause = rng.integers(2, size=200)
    rows = {"A": cause, "B": cause, "C": rng.integers(2, size=200)}
    strength = pgm.edge_strength(rows, replicates=5, seed=0)
    widths = _layer(pgm.draw(DAG, edge_widths=strength), "edges").get_linewidth()
    assert list(widths) == pytest.approx(sorted(style.width_for(strength[e]) for e in DAG.edges))


def test_an_object_says_how_it_is_drawn():
    class Graphical:
        def _drawn_as(self):
            return DAG, {"title": "its own", "kind": "graph", "only": ["A", "B"]}

    assert labels(pgm.draw(Graphical())) == ["A", "B", "its own"]
    assert labels(pgm.draw(Graphical(), title="mine")) == ["A", "B", "mine"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"node_colors": {"a": "red"}}, "did you mean 'A'"),
        ({"node_colors": {"A": "reddish"}}, "is no colour"),
        ({"node_colors": "red"}, "maps names to colours"),
        ({"node_colors": {"A": {"colour": "red"}}}, "did you mean 'color'"),
        ({"edge_colors": {"A": "red"}}, "by a pair"),
        ({"edge_colors": {("A", "B"): {"style": "wavy"}}}, "no line style"),
        ({"edge_widths": {("A", "D"): 1}}, "no variable 'D'"),
        ({"edge_widths": {("A", "B"): float("nan")}}, "from 0 up"),
        ({"kind": "junction_tree", "node_colors": {"A": "red"}}, "takes no colours"),
    ],
)
def test_bad_styles(options, words):
    with pytest.raises(pgm.InvalidInput, match=words):
        pgm.draw(pgm.BayesNet.random(DAG, seed=0), **options)
    assert not pyplot.get_fignums()
