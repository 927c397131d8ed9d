"""Marks and the record of learning survive every format, so causal answers do not change."""

import numpy as np
import pyagrum as gum
import pytest

import pgm
from pgm.formats import reading_notes
from tests.formats.test_networks import EXTENSIONS

ALL = [*EXTENSIONS, "uai"]


@pytest.fixture(scope="module")
def confounded():
    truth = pgm.BayesNet.random("U -> X -> Y; U -> Y", seed=1)
    rows = truth.sample(200, seed=0)[["X", "Y"]]
    return pgm.BayesNet.fit(rows, truth.graph, latent={"U": 2}, restarts=0, iterations=5, seed=0)


def stratified():
    rows = {"Z": ["a"] * 60 + ["b"] * 40, "X": [0, 1] * 30 + [0] * 40, "Y": [0, 1, 1, 0] * 25}
    return pgm.BayesNet.fit(rows, "Z -> X -> Y; Z -> Y")


def name_in(loaded, net, name):
    """UAI numbers its variables."""
    return name if name in loaded.variables else str(list(net.variables).index(name))


@pytest.mark.parametrize("extension", ALL)
def test_marks_survive(round_trip, extension):
    marks = {"unobserved": "class", "selected": "S", "adjusted": "S", "exposure": "X"}
    net = pgm.BayesNet.random(pgm.DAG("class -> X -> Y -> S; class -> Y", **marks), seed=0)
    loaded = round_trip(net, extension, relabel=True)
    assert loaded.graph.marks == {m: {name_in(loaded, net, name)} for m, name in marks.items()}


@pytest.mark.parametrize("extension", ALL)
def test_an_undetermined_effect_is_still_refused(round_trip, confounded, extension):
    for net in confounded, stratified():
        loaded = round_trip(round_trip(net, extension, relabel=True), "json")
        assert loaded.fitting == net.fitting
        for name, table in net.provenance.tables.items():
            again = loaded.provenance.tables[name_in(loaded, net, name)]
            assert all(map(np.array_equal, again, table))
        assert loaded.provenance.resolution == net.provenance.resolution
        with pytest.raises(pgm.NotIdentified):
            loaded.do({name_in(loaded, net, "X"): 1}).query(name_in(loaded, net, "Y"))


@pytest.mark.parametrize("extension", ["bif", "bifxml", "net"])
def test_pyagrum_passes_over_the_record(tmp_path, confounded, extension):
    pgm.save(confounded, tmp_path / f"net.{extension}")
    assert gum.loadBN(str(tmp_path / f"net.{extension}")).names() == {"U", "X", "Y"}


def test_a_network_whose_cases_support_it_all_is_written_plain(tmp_path):
    net = pgm.BayesNet.fit({"A": list("xxyy"), "B": list("uvuv")}, "A -> B")
    pgm.save(net.do({"A": "x"}), tmp_path / "net.bif")
    assert "pgm_" not in (tmp_path / "net.bif").read_text()


def test_an_intervened_network_is_saved_only_if_trusted(round_trip):
    with pytest.raises(pgm.FormatError, match="trust_tables=True"):
        round_trip(stratified().do({"X": 0}), "bif")
    trusted = stratified().do({"X": 1}, trust_tables=True)
    assert round_trip(trusted, "bif").query("Y") == trusted.query("Y")


def test_counts_that_no_longer_fit_are_noted(tmp_path, load_text):
    pgm.save(stratified(), tmp_path / "net.bif")
    text = (tmp_path / "net.bif").read_text().replace("pgm_counts = 60 40", "pgm_counts = 60")
    assert reading_notes(load_text("bif", text))[0].startswith("Z: its counts no longer fit")


def test_a_table_that_gained_a_parent_is_still_known_to_rest_on_a_latent_one(
    round_trip, confounded
):
    wider = confounded.with_cpts(pgm.CPT(pgm.Variable("W", 2), [0.5, 0.5])).with_edge("W", "Y")
    assert round_trip(wider, "bif").provenance.through_latent == wider.provenance.through_latent
