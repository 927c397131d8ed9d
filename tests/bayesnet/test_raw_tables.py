"""Bins in the model, labels that were never seen, several targets, and other kinds of file."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import pgm

RNG = np.random.default_rng(0)
AGES = RNG.uniform(0, 90, 300).round(1)
RAW = pd.DataFrame(
    {
        "Age": AGES,
        "Ill": np.where(RNG.random(300) < AGES / 90, "yes", "no"),
        "Town": RNG.choice(["None", "Ely"], 300),
    }
)
BINS = pgm.discretize(RAW, "Age", [18, 65])


def fitted(rows=RAW, bins=BINS):
    return pgm.BayesNet.fit(rows, "Age -> Ill; Town", bins=bins)


def test_bins_are_saved_with_the_model_and_a_number_is_evidence(tmp_path):
    pgm.save(fitted(), tmp_path / "net.json")
    net, binned = pgm.load(tmp_path / "net.json"), fitted(BINS.apply(RAW), None)
    assert net.bins.cuts == BINS.cuts == fitted(bins={"age": [18, 65]}).bins.cuts
    for age, label in (17.99, "<18"), (18, "18..65"), ("65", ">=65"), (np.float32(-1), "<18"):
        assert net.query("Ill", {"Age": age}) == binned.query("Ill", {"Age": label})
    assert_allclose(net.predict_proba(RAW, "Ill"), binned.predict_proba(BINS.apply(RAW), "Ill"))
    assert net.update(RAW).counts("Age").values.sum() == 600
    for odd in "old", True:
        with pytest.raises(pgm.UnknownName, match="or a number"):
            net.query("Ill", {"Age": odd})


def test_a_binned_variable_is_predicted_and_filled_as_its_bin():
    rows = pd.DataFrame({"Age": [70.5, np.nan, 30], "Ill": ["yes", "yes", "no"]})
    assert fitted().predict(rows, "Age").tolist() == [">=65", ">=65", "18..65"]
    assert fitted().impute(rows)["Age"].tolist() == [70.5, ">=65", 30]


def test_bins_that_would_be_misread_are_refused():
    for states, cuts in (["a", "b"], [1, 2]), (["a", "b", "c"], [2, 1]), ([0, 1], [5]):
        with pytest.raises(pgm.InvalidInput, match="Age"):
            pgm.Variable("Age", states, cuts=cuts)
    with pytest.raises(pgm.InvalidInput, match=r"bins=\{'Age': 4\}"):
        fitted(bins=None)


@pytest.mark.parametrize(
    ("suffix", "needs"), [("csv", "pandas"), ("xlsx", "openpyxl"), ("parquet", "pyarrow")]
)
def test_every_kind_of_file_gives_the_same_network(suffix, needs, tmp_path):
    pytest.importorskip(needs)
    path = tmp_path / f"raw.{suffix}"
    getattr(RAW, f"to_{suffix.replace('xlsx', 'excel')}")(path, index=False)
    assert fitted(path).factors == fitted().factors
    if suffix != "csv":
        path.write_text("not a table")
        with pytest.raises(pgm.FormatError, match="pandas cannot read it"):
            fitted(path)


def test_unseen_labels_are_missing_values_on_request():
    net, rows = fitted(), pd.DataFrame({"Age": [None, 70], "Town": ["Rye", "Ely"], "Ill": "yes"})
    blank = pd.DataFrame({"Age": [None, 70], "Town": [None, "Ely"], "Ill": "yes"})
    with pytest.raises(pgm.UnknownName, match="unseen='missing'"):
        net.predict(rows, "Ill")
    assert net.predict_proba(rows, "Ill", unseen="missing").equals(net.predict_proba(blank, "Ill"))
    assert net.log_likelihood(rows, unseen="missing").equals(net.log_likelihood(blank))
    assert net.impute(rows, unseen="missing")["Town"][0] in ("Ely", "None")


def test_several_targets_read_none_of_their_columns():
    asia = pgm.example("asia")
    rows = asia.sample(30, seed=0)
    both, best = (
        asia.predict_proba(rows, ["lung", "either"]),
        asia.predict(rows, ["lung", "either"]),
    )
    for name in "lung", "either":
        others = rows.drop(columns=["lung", "either"])
        assert_allclose(both[name], asia.predict_proba(others, name))
        assert best[name].tolist() == asia.predict(others, name).tolist()


@pytest.mark.parametrize("seed", range(5))
def test_a_set_of_states_is_their_union(seed):
    net = pgm.BayesNet.random("A -> B -> C; D", {"A": 3, "B": 4, "C": 3, "D": 1}, seed)
    joint = net.query(list("ABC")).values
    inside = joint[:, [0, 3]][:, :, [1, 2]]
    given = {"B": {3, 0}, "C": np.array([1, 2]), "D": [0], "A": None}
    assert_allclose(net.query("A", given).values, inside.sum((1, 2)) / inside.sum())
    assert_allclose(net.probability({"B": (0, 1)}, given), inside[:, 0].sum() / inside.sum())
    assert set(net.sample(50, given, seed=0)["B"]) <= {0, 3}
    with pytest.raises(pgm.ImpossibleEvidence):
        net.query("A", {"B": []})
    for refuse in (
        lambda: net.do({"B": [0, 1]}),
        lambda: net.do({"B": None}),
        lambda: net.independent("A", "C", {"B": [0, 1]}),
    ):
        with pytest.raises(pgm.InvalidInput, match="one state"):
            refuse()


def test_a_table_s_row_is_evidence():
    net = fitted()
    for missing in None, np.nan, pd.NA:
        row = pd.Series({"Age": missing, "Ill": "yes", "Town": missing})
        assert net.marginals(row).to_dict() == net.marginals({"Ill": "yes"}).to_dict()


@pytest.mark.parametrize(
    "row",
    [
        {"Age": 70.5, "Town": "Ely", "Ill": "what"},
        {"Age": 3, "Town": None, "Id": 7},
        {"Age": "NA", "Town": " ely"},
        {"age": np.float32(18)},
        {"Town": ""},
    ],
)
def test_one_row_is_answered_as_it_is_among_others(row):
    net, frame = fitted(), pd.DataFrame([row, row], ["a", "b"])
    expected = net.predict_proba(frame, "Ill")[:1]
    pd.testing.assert_frame_equal(net.predict_proba(frame[:1], "Ill"), expected)
    for rows in [row], {name: [cell] for name, cell in row.items()}:
        pd.testing.assert_frame_equal(
            net.predict_proba(rows, "Ill"), expected.reset_index(drop=True)
        )
    with pytest.raises(pgm.UnknownName, match="did you mean 'Age'"):
        net.predict_proba([{"Agee": 3}], "Ill")


def voters():
    people = {"Age": [4, 17, 23, 38, 45, 71], "Votes": ["no", "no", "yes", "yes", "no", "yes"]}
    return pgm.BayesNet.fit(people, "Age -> Votes", bins={"Age": [17.5, 65]})


@pytest.mark.parametrize("extension", ["bif", "xmlbif", "net", "xdsl", "dne", "dsc"])
def test_other_formats_keep_the_cuts(extension, tmp_path):
    pgm.save(voters(), path := tmp_path / f"net.{extension}", relabel=True)
    assert pgm.load(path).query("Votes", {"Age": 68}) == voters().query("Votes", {"Age": 68})


def test_bins_follow_renamed_states():
    net = voters().rename(states={"Age": {"<17.5": "child"}})
    assert list(net.bins.apply({"Age": [3]})["Age"]) == ["child"]


def test_a_mistyped_measurement_is_no_unseen_label():
    with pytest.raises(pgm.UnknownName, match="4,5"):
        voters().predict({"Age": ["4,5", "30"]}, "Votes", unseen="missing")


def test_text_in_excel_stays_text(tmp_path):
    pd.DataFrame({"Code": ["07", "7"], "Size": [1, 2]}).to_excel(tmp_path / "t.xlsx", index=False)
    net = pgm.BayesNet.fit(tmp_path / "t.xlsx", "Code -> Size")
    assert [own.states for own in net.variables.values()] == [("07", "7"), (1, 2)]
