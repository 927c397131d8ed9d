"""Continuous variables in files: Hugin's nodes, GeNIe's equations, and pgm's own format."""

import numpy as np
import pytest

import pgm
from pgm.formats import reading_notes
from tests.reference.mixed import random_network


def test_the_waste_incinerator_gives_hugin_s_figures(data):
    net = pgm.load(data / "gaussian" / "WasteIncinerator.net")
    found = net.marginals({"W": "industrial", "C": -0.9, "L": 1.1})
    assert found["B"]["stable"] == pytest.approx(0.01225276, abs=5e-9)
    assert found["F"]["intact"] == pytest.approx(0.9995262722, abs=5e-11)
    hugin = {
        "E": (-3.8983382, 0.0058195),
        "D": (3.6076666, 0.1061789),
        "Mout": (4.1076666, 0.1181789),
    }
    for name, figures in hugin.items():
        assert (found[name].mean, found[name].variance) == pytest.approx(figures, abs=5e-8)
    assert net.variables["Mout"].title == "Metals emission"


def test_other_programs_files_are_read(data):
    net = pgm.load(data / "more_files" / "continuous_Example.net")
    assert net.cpt("D").rows == pytest.approx(np.array([[2, 2, 1], [0.5, 1.5, 2**0.5]]))
    assert len(pgm.load(data / "more_files" / "continuous_inference.net").variables) == 4
    assert pgm.load(data / "more_files" / "continuous_xy.xdsl").cpt("Y").rows.tolist() == [
        [0.5, 1.5, 0.5]
    ]
    net = pgm.load(data / "formats" / "xdsl" / "causaliq_gauss_equations.xdsl")
    assert dict(net.cpt("F").coefficients) == {"E": 1, "G": 1.5, "A": 2, "D": 1}
    assert reading_notes(net) == ("B: its bounds are not applied, so it can take any value",)


def genie(tmp_path, definition):
    (tmp_path / "net.xdsl").write_text(
        '<smile id="N"><nodes><equation id="X"><definition>X=Normal(0,1)</definition></equation>\n'
        f'<equation id="Y"><parents>X</parents><definition>{definition}</definition></equation>'
        "</nodes></smile>"
    )
    return pgm.load(tmp_path / "net.xdsl")


@pytest.mark.parametrize(
    ("definition", "numbers"),
    [
        ("Y=Normal(2*X-1,3)", [-1, 2, 3]),
        ("Y = -(X - 4)/2", [2, -0.5, 0]),
        ("Y=3*Normal(1,1)-Normal(0,4)+X*1e-1--X", [3, 1.1, 5]),
    ],
)
def test_linear_equations_are_understood(tmp_path, definition, numbers):
    assert genie(tmp_path, definition).cpt("Y").numbers == pytest.approx(numbers)


@pytest.mark.parametrize(
    ("definition", "words"),
    [
        ("Y=X*X", "a product of two variables"),
        ("Y=X*Normal(0,1)", "a product of two variables"),
        ("Y=Uniform(0,X)", "the function Uniform"),
        ("Y=X^2", "'\\^'"),
        ("Y=Normal(0,X)", "a spread"),
        ("Y=Z", "Z, which is no continuous parent"),
        ("Y=1/X", "a division"),
        ("Y=(X", "a missing end"),
        ("Y=" + "(" * 500, "more than 100 levels"),
    ],
)
def test_other_equations_are_refused_by_name(tmp_path, definition, words):
    with pytest.raises(pgm.FormatError, match=f"line 2: the equation of Y has {words}"):
        genie(tmp_path, definition)


@pytest.mark.parametrize("extension", ["json", "npz"])
@pytest.mark.parametrize("seed", range(4))
def test_pgm_s_own_format_holds_everything(tmp_path, seed, extension):
    truth, path = random_network(np.random.default_rng(seed)), tmp_path / f"net.{extension}"
    rows, last = truth.sample(300, seed=0), truth.graph.topological_order[-1]
    learned = pgm.BayesNet.fit(rows, truth.graph)
    counts = pgm.BayesNet([pgm.Poisson(pgm.Continuous("N", title="Count"), 2.5)])
    for net in truth, counts, learned.do({last: 1}), learned:
        pgm.save(net, path)
        assert pgm.load(path).factors == net.factors
    assert pgm.load(path).estimates(last).equals(learned.estimates(last))
    assert pgm.load(path).update(rows).factors == learned.update(rows).factors


@pytest.mark.parametrize("extension", ["bif", "net", "xdsl", "uai", "html"])
def test_other_formats_refuse_to_write_them(tmp_path, extension):
    with pytest.raises(pgm.FormatError, match="continuous"):
        pgm.save(random_network(np.random.default_rng(0)), tmp_path / f"net.{extension}")


def test_a_comment_in_a_code_page_does_no_harm(tmp_path):
    text = "% Größe\ncontinuous node X {} potential (X) { data = normal(1, 4); }"
    (tmp_path / "x.net").write_bytes(text.encode("cp1252"))
    assert pgm.load(tmp_path / "x.net").query("X").sd == pytest.approx(2)


def test_the_name_of_a_utility_is_not_guessed_from_a_code_page(tmp_path):
    text = "decision D { states = (a b); } utility Größe {} potential (Größe | D) { data = (1 2); }"
    (tmp_path / "x.net").write_bytes(text.encode("cp1252"))
    with pytest.raises(pgm.FormatError, match="encoding"):
        pgm.load(tmp_path / "x.net")
