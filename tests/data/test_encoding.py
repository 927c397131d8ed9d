import numpy as np
import pandas as pd
import polars as pl
import pytest

import pgm
from pgm.data import cases as cases_module
from pgm.data import counts
from pgm.data.cases import Cases, distinct_rows
from pgm.data.encoding import read_cases, read_evidence

RAIN, LEVEL = pgm.Variable("Rain", ["yes", "no"]), pgm.Variable("Level", [10, 2])
COLUMNS = {"Level": [2, None, 10], "Rain": ["no", "yes", None]}


@pytest.mark.parametrize(
    "rows",
    [
        COLUMNS,
        pd.DataFrame(COLUMNS),
        pd.DataFrame(COLUMNS).convert_dtypes(),
        pd.DataFrame(COLUMNS).astype("category"),
        pd.DataFrame(COLUMNS).to_dict("records"),
        pl.DataFrame(COLUMNS),
        pl.DataFrame(COLUMNS, schema={"Level": pl.Int8, "Rain": pl.Categorical}),
        pl.DataFrame(COLUMNS, schema={"Level": pl.Float64, "Rain": pl.Enum(["no", "yes"])}),
        {" level": ["2.0", "NA", "10"], "RAIN": ["No ", "YES", "?"]},
    ],
)
def test_every_form_of_table_gives_the_same_codes(rows):
    assert read_evidence(rows, [RAIN, LEVEL]).codes.tolist() == [[1, 0, -1], [1, -1, 0]]


@pytest.mark.parametrize(
    ("cells", "states"),
    [
        ([1.0, np.nan, 0.0], (0, 1)),
        (["10", "9", "1.0", "", "1"], ("1", "9", "10")),
        (["7", "07"], ("07", "7")),
        ([0.5, 1.0], (0.5, 1.0)),
        ([True, None, False], (False, True)),
        (["b", "None", " a", "a", "NA", "?"], ("a", "b", "None")),
        (["caf\u00e9", "cafe\u0301"], ("café",)),
        (["1", "2", "3+"], ("1", "2", "3+")),
        (pd.Categorical(["low"], ["low", "NA", "high", "?"]), ("low",)),
        (pd.Categorical(["NA", "high", "low"], ["low", "NA", "high", "?"]), ("low", "NA", "high")),
        (["1", "1.0", "2.5"], ("1", "2.5")),
        ([1, "1"], (1,)),
    ],
)
def test_inferred_states(cells, states):
    cases = read_cases({"X": cells})
    assert repr(cases.variables[0].states) == repr(states)
    assert (read_evidence({"X": cells}, cases.variables).codes == cases.codes).all()


def test_a_text_for_a_blank_is_a_state_if_the_variable_has_it():
    cases = read_cases({"X": ["NA", "EU", "?", ""]}, states={"X": ["EU", "NA"]})
    assert cases.codes.tolist() == [[1, 0, -1, -1]]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["yes", "Yes"], "both 'yes' and 'Yes'"),
        (["1", "1.0", "many"], "both '1' and '1.0'"),
        (np.linspace(0, 1, 12).repeat(50), "bins="),
        (np.arange(80).repeat(50), "bins="),
        ([f"id{i}" for i in range(15)], "identifiers"),
        (["1", "2", "-"], "has '-'"),
        (["yes", "#N/A"], "has '#N/A'"),
        ([None, "?"], "has no values"),
        ([[1], [2]], "one label"),
        ([], "no rows"),
    ],
)
def test_states_that_cannot_be_inferred(cells, message):
    with pytest.raises(pgm.InvalidInput, match=message):
        read_cases({"X": cells})


def test_declared_states_settle_spellings():
    rows = {"X": ["yes", "Yes"]}
    assert read_cases(rows, states={"X": ["yes"]}).codes.tolist() == [[0, 0]]
    assert read_cases(rows, states={"X": ["yes", "Yes"]}).codes.tolist() == [[0, 1]]


def test_many_states_get_wider_codes_and_come_back():
    cases = read_cases({"A": ["x", "y"], "B": [299, 5]}, states={"B": 300})
    assert cases.to_frame().to_dict("list") == {"A": ["x", "y"], "B": [299, 5]}


def test_a_misspelt_header_never_drops_evidence():
    rows = {"id": [1], "Rian": ["yes"], "Level": [2]}
    with pytest.raises(pgm.InvalidInput, match="'Rian' matches no variable; did you mean 'Rain'"):
        read_evidence(rows, [RAIN, LEVEL])
    with pytest.raises(pgm.InvalidInput, match="no column 'Rain'; did you mean 'Rian'"):
        read_cases(rows, ["Rain", "Level"])
    with pytest.raises(pgm.InvalidInput, match="no column 'Levl'"):
        read_evidence(rows, [LEVEL], ignore="Levl")
    assert read_evidence(rows, [RAIN, LEVEL], ignore=["id", "Rian"]).codes.tolist() == [[-1], [1]]
    assert read_evidence(rows, [LEVEL], ignore="Level").codes.tolist() == [[-1]]
    assert read_evidence(rows, [LEVEL]).codes.tolist() == [[1]]


def test_names_that_differ_in_case():
    a, big_a = pgm.Variable("a", 2), pgm.Variable("A", 2)
    assert read_evidence({"A": [1]}, [a, big_a]).codes.tolist() == [[-1], [1]]
    with pytest.raises(pgm.InvalidInput, match="several columns could be Rain"):
        read_evidence({"rain": ["yes"], "RAIN": ["no"]}, [RAIN])


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (pd.DataFrame({"Rain": ["no", "0"]}, index=["a", "b"]), "row 'b', Rain has no state '0'"),
        ({"Rain": "yes"}, "lists of equal length"),
        (np.zeros((2, 1)), "not ndarray"),
    ],
)
def test_bad_tables(rows, message):
    with pytest.raises(pgm.InvalidInput, match=message):
        read_evidence(rows, [RAIN])


@pytest.mark.usefixtures("both_ways")
def test_counts_skip_rows_that_are_blank_in_the_family(monkeypatch):
    monkeypatch.setattr(counts, "_CELLS_PER_BLOCK", 1)
    rng = np.random.default_rng(0)
    codes, weights = rng.integers(-1, 3, (3, 5000), np.int8), rng.random(5000)
    cases = Cases(tuple(pgm.Variable(name, 3) for name in "ABC"), codes, weights)
    families = [[2, 0], [1], [0, 1, 2]]
    for family, found in zip(families, counts.family_counts(cases, families), strict=True):
        expected = np.zeros([4] * len(family))
        np.add.at(expected, tuple(codes[family]), weights)
        assert found == pytest.approx(expected[(slice(3),) * len(family)])


def test_distinct_rows_wider_than_one_key(monkeypatch):
    rng = np.random.default_rng(0)
    codes = rng.integers(-1, 2, (100, 30), np.int8)[:, rng.integers(30, size=200)]
    examples, kinds = distinct_rows(codes)
    assert len(examples) == np.unique(codes, axis=1).shape[1]
    assert (codes[:, examples[kinds]] == codes).all()
    monkeypatch.setattr(cases_module, "_ROWS_SORTED_AT_ONCE", 64)
    merged = Cases((), codes).condensed()
    assert (merged.codes @ merged.weights == codes.sum(axis=1)).all()


def test_a_whole_number_finds_its_state_among_fractions():
    doses = pgm.Variable("Dose", [0.5, 1.0])
    assert read_evidence({"Dose": ["1", "0.5"]}, [doses]).codes.tolist() == [[1, 0]]


def test_evidence_in_the_index_is_not_dropped():
    rows = pd.DataFrame({"Rain": ["no"], "Level": [2]}).set_index("Rain")
    with pytest.raises(pgm.InvalidInput, match="Rain is in the table's index"):
        read_evidence(rows, [RAIN, LEVEL])
    assert read_evidence(rows, [RAIN, LEVEL], ignore="Rain").codes.tolist() == [[-1], [1]]


def test_equal_states_of_different_types_come_back_as_their_own():
    rows = {"A": [0, 1], "B": [False, True], "C": [0, 1]}
    frame = read_cases(rows, states={"C": [0.0, 1.0]}).to_frame()
    assert repr(frame.to_dict("list")) == repr(rows | {"C": [0.0, 1.0]})
