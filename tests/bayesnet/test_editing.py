import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import pgm

ASIA = pgm.example("asia")
GRAPH = "A -> C <- B; A -> B; C -> D; E"


def random_net(seed):
    """With one-state variables, zeros and an unconnected part."""
    rng = np.random.default_rng(seed)
    net = pgm.BayesNet.random(
        GRAPH, dict(zip("ABCDE", rng.integers(1, 4, 5).tolist(), strict=True)), seed
    )
    tables = (
        cpt.values
        * ((rng.random(cpt.values.shape) < 0.7) | (cpt.values == cpt.values.max(-1, keepdims=True)))
        for cpt in net.factors
    )
    return pgm.BayesNet(
        pgm.CPT(cpt.child, t / t.sum(-1, keepdims=True), cpt.parents)
        for cpt, t in zip(net.factors, tables, strict=True)
    )


def gated():
    causes = [pgm.Variable(name, ["yes", "no"]) for name in "XYZW"]
    gate = pgm.CPT.noisy_or(
        pgm.Variable("F", ["yes", "no"]), dict(zip(causes[:3], [0.9, 0.5, 0.3], strict=True)), 0.1
    )
    return pgm.BayesNet([*(pgm.CPT(cause, [0.3, 0.7]) for cause in causes), gate])


def same_distribution(one, other):
    return np.allclose(one.joint().values, other.query(list(one.variables)).values)


@pytest.mark.parametrize("seed", range(8))
def test_adding_an_edge_keeps_the_distribution_and_removing_it_undoes_that(seed):
    net = random_net(seed)
    wider = net.with_edge("E", "C")
    assert wider.cpt("C").names == (*net.cpt("C").names[:-1], "E", "C")
    assert same_distribution(net, wider)
    assert_allclose(wider.without_edge("E", "C").cpt("C").values, net.cpt("C").values)


@pytest.mark.parametrize("seed", range(8))
def test_removing_an_edge_leaves_the_conditional_on_the_other_parents(seed):
    net = random_net(seed)
    joint, narrower = net.joint(), net.without_edge("A", "C")
    assert_allclose(
        narrower.query(["B", "C"]).values, joint.marginal(["B", "C"]).values, atol=1e-12
    )
    assert narrower.cpt("D") == net.cpt("D")
    smaller = net.without(["A", "B"])
    assert_allclose(smaller.query(["C", "D"]).values, joint.marginal(["C", "D"]).values, atol=1e-12)
    assert set(smaller.variables) == set("CDE")


def test_a_gate_stays_a_gate():
    net = gated()
    wider, narrower = net.with_edge("W", "F"), net.without(["X", "Y"])
    assert same_distribution(net, wider)
    assert_allclose(narrower.cpt("F").values, net.conditional("F", on="Z").values)
    renamed = net.rename({"F": "Fever"}, states={"F": {"yes": "high"}})
    assert_allclose(renamed.cpt("Fever").values, net.cpt("F").values)
    assert all(
        hasattr(cpt, "leak") for cpt in [wider.cpt("F"), narrower.cpt("F"), renamed.cpt("Fever")]
    )
    with pytest.raises(pgm.InvalidInput, match="noisy gate"):
        net.cpt("F").with_row(dict.fromkeys("XYZ", "no"), [1, 0])


def test_what_was_declared_survives_every_edit():
    age = pgm.Variable("Age", ["young", "old"], title="In years", cuts=[40])
    ill = pgm.Variable("Ill", 2)
    cpts = [
        pgm.CPT(age, [0.5, 0.5]),
        pgm.CPT(ill, [[0.9, 0.1], [0.6, 0.4]], age),
        pgm.CPT(pgm.Variable("Spare", 2), [1, 0]),
    ]
    net = pgm.BayesNet(
        cpts,
        title="Ward",
        positions={"Age": (1, 2), "Spare": (0, 0)},
        exposure="Age",
        unobserved="Spare",
    )
    sheet = pgm.CPT.from_frame({"Age=old": [0.8], "Age=young": [0.2]})
    edited = (
        net.with_cpts(sheet).with_edge("Spare", "Ill").without("Spare").rename({"Age": "Years"})
    )
    assert (edited.title, dict(edited.positions), dict(edited.marks)) == (
        "Ward",
        {"Years": (1, 2)},
        {"exposure": {"Years"}},
    )
    assert edited.variables["Years"].title == "In years"
    assert edited.query("Ill", {"Years": 70})[1] == pytest.approx(0.4)
    assert edited.query("Years").to_dict() == {"young": 0.2, "old": 0.8}


def test_names_and_states_can_be_swapped():
    swapped = ASIA.rename(
        {"tub": "lung", "lung": "tub"}, states={"smoke": {"yes": "no", "no": "yes"}}
    )
    assert swapped.query("tub", {"smoke": "no"})["yes"] == pytest.approx(0.1)


def test_counts_follow_their_tables(tmp_path):
    rows = ASIA.sample(500, seed=0)
    net = pgm.BayesNet.fit(rows, "smoke -> dysp <- bronc; smoke -> bronc; xray")
    edited = net.without_edge("smoke", "dysp").with_edge("smoke", "xray").rename({"dysp": "D"})
    edited = edited.with_cpts(net.cpt("smoke").with_row({}, [0.5, 0.5]))
    pgm.save(edited, tmp_path / "net.json")
    for own in edited, pgm.load(tmp_path / "net.json"):
        assert (
            own.counts("D").to_frame().to_numpy().tolist()
            == pd.crosstab(rows.bronc, rows.dysp).to_numpy().tolist()
        )
        for name, reason in ("xray", "its parents changed"), ("smoke", "not learned"):
            with pytest.raises(pgm.InvalidInput, match=reason):
                own.counts(name)
        assert own.update(rows.rename(columns={"dysp": "D"})).counts("D").values.sum() == 1000


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda net: net.with_edge("dysp", "smoke"), "cycle"),
        (lambda net: net.with_edge("smoke", "smoke"), "smoke"),
        (lambda net: net.without_edge("lung", "smoke"), "no edge lung -> smoke"),
        (lambda net: net.without(list(net.variables)), "at least one variable"),
        (lambda net: net.rename({"tub": "lung"}), "lung"),
        (lambda net: net.rename(states={"tub": {"yes": "no"}}), "states of tub"),
        (
            lambda net: net.with_cpts(pgm.CPT(pgm.Variable("smoke", 3), [1, 0, 0])),
            "different states",
        ),
        (lambda net: net.with_cpts([net.cpt("tub")]), "for each argument"),
        (lambda net: net.cpt("dysp").with_row({"bronc": "no"}, [1, 0]), "needs a state for"),
        (lambda net: net.cpt("smoke").with_row({}, [1, 1]), "sum to 2"),
    ],
)
def test_bad_edits_are_refused(edit, message):
    with pytest.raises(pgm.InvalidInput, match=message):
        edit(ASIA)


def test_forced_variables_are_remembered_until_their_tables_change(tmp_path):
    forced = ASIA.do({"smoke": "yes", "tub": "no"})
    pgm.save(forced, tmp_path / "net.json")
    assert pgm.load(tmp_path / "net.json").forced == {"smoke", "tub"}
    assert forced.with_cpts(ASIA.cpt("tub")).rename({"smoke": "S"}).forced == {"S"}
    with pytest.raises(pgm.InvalidInput, match="Edit it first"):
        pgm.BayesNet.fit(ASIA.sample(200, seed=0), "smoke -> bronc").do({"smoke": "yes"}).without(
            "bronc"
        )


@pytest.mark.parametrize("name", ["smoke", "dysp"])
@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_a_cpt_goes_through_a_spreadsheet(name, suffix, tmp_path):
    cpt, path = ASIA.cpt(name), tmp_path / f"table.{suffix}"
    frame, has_parents = cpt.to_frame(), bool(cpt.parents)
    assert pgm.CPT.from_frame(frame) == cpt == pgm.CPT.from_frame(frame.iloc[::-1, ::-1])
    if suffix == "xlsx":
        pytest.importorskip("openpyxl")
    (frame.to_csv if suffix == "csv" else frame.to_excel)(
        path, index=has_parents
    )  # Excel merges cells.
    assert pgm.CPT.from_frame(path, name) == cpt == pgm.CPT.from_frame(path, cpt.child, cpt.parents)


def test_a_sheet_as_people_fill_it_in():
    sheet = pd.DataFrame(
        {"Dose": [0, 1], "cured = TRUE": ["10%", " 62.5 %"], "Cured=FALSE": [0.9, 0.375]}
    )
    assert pgm.CPT.from_frame(sheet)[1, True] == 0.625
    for rows, message in [
        (sheet.assign(Dose=[1, 1]), "Dose=1 has two rows"),
        (sheet.assign(**{"Cured=FALSE": [0.9, None]}), "Dose=1 has an empty cell"),
        (sheet.assign(**{"Cured=FALSE": [90, 37.5]}), "sum to"),
        (sheet.set_axis(["Dose", "yes", "no"], axis=1), "whose states they are"),
    ]:
        with pytest.raises(pgm.InvalidInput, match=message):
            pgm.CPT.from_frame(rows)


@pytest.fixture(scope="module")
def learned():
    return pgm.BayesNet.fit(ASIA.sample(300, seed=1), ASIA.graph)


def test_a_cpt_in_another_letter_case_is_not_added_beside_the_old_one():
    sheet = {"smoke": ["yes", "no"], "Lung=yes": [0.9, 0.5], "Lung=no": [0.1, 0.5]}
    with pytest.raises(pgm.InvalidInput, match="the network has 'lung'"):
        ASIA.with_cpts(pgm.CPT.from_frame(sheet))


def test_unchanged_rows_keep_their_cases(learned):
    sheet = learned.cpt("lung").with_row({"smoke": "no"}, [0.5, 0.5]).to_frame().iloc[::-1]
    edited = learned.with_cpts(pgm.CPT.from_frame(sheet))
    assert edited.counts("lung").values.tolist() == [list(learned.counts("lung").values[0]), [0, 0]]
    before, after = (
        net.credible_interval("lung", "yes", {"smoke": "yes"}, seed=0) for net in (learned, edited)
    )
    assert after == pytest.approx(before, abs=0.01)
    updated = edited.update({"smoke": ["no"] * 10, "lung": ["no"] * 10}, restarts=0)
    assert updated.cpt("lung")["no", "yes"] == pytest.approx(0.25)


def test_an_answer_that_rests_on_no_cases_has_no_interval(learned):
    with pytest.raises(pgm.InvalidInput, match="no sampling error"):
        learned.with_cpts(ASIA.cpt("lung")).credible_interval("lung", "yes", {"smoke": "yes"})


def test_a_new_title_keeps_the_bins_and_the_counts_below():
    people = {"Age": [4, 17, 23, 38, 45, 71], "Votes": list("nnyyny")}
    net = pgm.BayesNet.fit(people, "Age -> Votes", bins={"Age": [18]})
    age = pgm.Variable("Age", [">=18", "<18"], title="Years")
    edited = net.with_cpts(pgm.CPT(age, [0.8, 0.2]))
    assert edited.variables["Age"].title == "Years"
    assert edited.probability({"Age": 30}) == pytest.approx(0.8)
    assert edited.counts("Votes") == net.counts("Votes")


def test_an_update_leaves_a_forced_variable_forced(learned):
    rows = ASIA.do({"smoke": "no"}).sample(100, seed=0)
    for net in ASIA, learned:
        assert net.do({"smoke": "no"}).update(rows).query("smoke")["no"] == 1


@pytest.mark.parametrize("name", ["smoke", "dysp"])
@pytest.mark.parametrize(("suffix", "way"), [("parquet", "to_parquet"), ("xlsx", "to_excel")])
def test_a_sheet_written_on_the_defaults_of_pandas(name, suffix, way, tmp_path):
    getattr(ASIA.cpt(name).to_frame(), way)(path := tmp_path / f"table.{suffix}")
    assert pgm.CPT.from_frame(path, name) == ASIA.cpt(name)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("dose,yes,no\n0,.1,.9\n1,.5,.5\n", "parents="),
        ("smoke;yes;no\nyes;0,1;0,9\nno;0,01;0,99\n", "decimal point"),
        ("smoke,mild,bad,no\nyes,.1,.1,.8\nno,-,.5,.5\n", "mild has '-'"),
        ("smoke,tub=yes,tub=no\nyes,.1,.9\nno,.5,.5\n", "states of tub"),
    ],
)
def test_a_doubtful_sheet_names_its_cause(text, message, tmp_path):
    (path := tmp_path / "lung.csv").write_text(text)
    with pytest.raises(pgm.InvalidInput, match=message):
        pgm.CPT.from_frame(path, "lung")


def test_empty_rows_of_a_sheet_are_passed_over(tmp_path):
    (path := tmp_path / "lung.csv").write_text("smoke,yes,no\nyes,.1,.9\n,,\nno,.01,.99\n,,\n")
    assert pgm.CPT.from_frame(path, "lung") == ASIA.cpt("lung")


def test_bounds_in_the_headings_of_a_sheet_are_states():
    sheet = pd.DataFrame({"Age<=40": [0.6], "Age>=41": [0.4]})
    assert pgm.CPT.from_frame(sheet, "Band").child.states == ("Age<=40", "Age>=41")
    with pytest.raises(pgm.InvalidInput, match="do not say whose states"):
        pgm.CPT.from_frame(sheet)
