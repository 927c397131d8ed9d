"""A unit that is ignored, or given as None, is the same as one whose values are missing."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.sparse import csr_array

import pgm

NAMES = ["A", "B", "C"]
STARS = dict.fromkeys(NAMES, (1, 2))
KINDS = {
    "binary": (3, {}),
    "gaussian": (3, {"visible_scale": [1, 2, 3]}),
    "mixed": (4, {"visible_scale": {"A": 2}, "states": {"B": [1, 2]}}),
    "categorical": (6, {"states": STARS}),
    "ratings": (6, {"states": STARS, "missing": "unstored"}),
}


def machine(kind):
    rng, (width, options) = np.random.default_rng(0), KINDS[kind]
    arrays = rng.normal(size=(width, 2)), rng.normal(size=width), rng.normal(size=2)
    return pgm.RBM(*arrays, visible_names=NAMES, **options)


def rows_of(kind):
    rows = np.array([[0.0, 1, 1], [1, 0, 1], [1, 1, 0]])
    return rows + [unit in machine(kind).states for unit in NAMES]


@pytest.mark.parametrize("kind", KINDS)
def test_an_ignored_unit_is_missing(kind):
    rbm, rows = machine(kind), rows_of(kind)
    gaps, table = rows * [1, np.nan, 1], pd.DataFrame(rows, list("xyz"), NAMES)
    forms = [rows, table, table.assign(B="junk"), table.drop(columns="B")]
    for form in forms + [csr_array(rows)] * (kind == "ratings"):
        found = rbm.log_likelihood(form, ignore="B")
        assert isinstance(found, pd.Series if isinstance(form, pd.DataFrame) else np.ndarray)
        assert_allclose(found, rbm.log_likelihood(gaps))
        if kind != "gaussian":
            assert_allclose(rbm.predict_proba(form, "C", ignore="B"), rbm.predict_proba(gaps, "C"))
    assert not np.allclose(rbm.log_likelihood(rows), rbm.log_likelihood(gaps))
    assert rbm.log_likelihood(rows[0], ignore="B") == pytest.approx(rbm.log_likelihood(gaps[0]))
    assert_allclose(rbm.log_likelihood(table.assign(Id=7), ignore="Id"), rbm.log_likelihood(rows))


def test_it_is_so_for_a_markov_network_of_the_same_factors():
    rbm, table = machine("binary"), pd.DataFrame(rows_of("binary"), columns=NAMES)
    general = pgm.MarkovNet(rbm.factors).log_likelihood(table, ignore=["A", "C"])
    assert_allclose(rbm.log_likelihood(table, ignore=["A", "C"]), general)


@pytest.mark.parametrize("kind", ["binary", "mixed", "ratings"])
def test_a_misspelt_option_is_refused(kind):
    rbm, rows = machine(kind), rows_of(kind)
    with pytest.raises(pgm.UnknownName):
        rbm.log_likelihood(rows, ignore="Bee")
    with pytest.raises(pgm.InvalidInput, match="impossible rows"):
        rbm.log_likelihood(rows, impossible="skip")
    with pytest.raises(pgm.InvalidInput, match="impossible rows"):
        rbm.predict(rows, "C", impossible="skip")
    assert_allclose(rbm.log_likelihood(rows, impossible="nan"), rbm.log_likelihood(rows))


@pytest.mark.parametrize("nothing", [None, np.nan])
def test_an_item_that_is_not_rated_stays_out_of_the_machine_of_a_query(nothing):
    rbm = machine("ratings")
    expected = rbm.predict_proba([[2, np.nan, np.nan]], "C").iloc[0]
    assert_allclose(rbm.query("C", {"A": 2, "B": nothing}).values, expected)
