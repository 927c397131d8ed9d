"""query, most-probable, dsep and info."""

import json
import math
import subprocess
import sys
from pathlib import Path

import pytest

import pgm

ASIA = pgm.example("asia")


def test_one_target(shell):
    printed = shell("query asia lung --given smoke=yes --given dysp=yes")
    assert printed.split() == ["lung", "probability", "yes", "0.148334", "no", "0.851666"]


def test_no_target_gives_every_marginal(shell, data):
    path = data / "bif" / "child.bif.gz"
    expected = pgm.load(path).marginals({"CO2Report": ">=7.5", "Age": "0-3_days"}).to_dict()
    assert shell.json(f"query {path} -g 'CO2Report=>=7.5,Age=0-3_days'") == expected


def test_joint_is_printed_whole_and_in_the_order_asked(shell):
    names = list(ASIA.variables)[::-1]
    assert len(shell(f"query asia {','.join(names)}").splitlines()) == 1 + 256
    for cell in shell.json("query asia tub smoke -g xray=yes"):
        assert list(cell["assignment"]) == ["tub", "smoke"]
        expected = ASIA.probability(cell["assignment"], {"xray": "yes"})
        assert cell["probability"] == pytest.approx(expected)
    assert list(shell.json("query asia tub,smoke --each")) == ["tub", "smoke"]


def test_soft_evidence_goes_by_label(shell):
    expected = ASIA.query("lung", likelihood={"xray": {"yes": 4, "no": 1}}).to_dict()
    assert shell.json("query asia lung -l 'xray=no:1, YES:4'")["lung"] == pytest.approx(expected)


def test_evidence_files(shell):
    pgm.save_evidence({"smoke": "no"}, "case.evid", ASIA)
    Path("case.json").write_text(json.dumps({"smoke": "no", "xray": None}))
    for file in ("case.evid", "case.json"):
        assert shell.json(f"query asia lung -e {file}")["lung"]["yes"] == pytest.approx(0.01)
        assert "both no and yes" in shell.error(f"query asia lung -e {file} -g smoke=yes")


def test_labels_with_signs_and_types(shell):
    odd, level = pgm.Variable("a=b,c", ["x,y=z", "12:30"]), pgm.Variable("level", [1.0, 2.5])
    cpts = [pgm.CPT(odd, [0.5, 0.5]), pgm.CPT(level, [[0.1, 0.9], [0.7, 0.3]], [odd])]
    pgm.save(pgm.BayesNet(cpts), "odd.json")
    assert shell.json("query odd.json level -g a=b,c=x,y=z")["level"]["1.0"] == pytest.approx(0.1)
    assert shell.json("query odd.json a=b,c -g level=1")["a=b,c"]["12:30"] == pytest.approx(7 / 8)
    soft = shell.json("query odd.json a=b,c -l a=b,c=x,y=z:1,12:30:3")
    assert soft["a=b,c"]["12:30"] == pytest.approx(0.75)


def test_plan_and_memory_limit(shell):
    assert shell.json("query chain E --plan")["width"] == 1
    assert "--memory-limit" in shell.error("query chain --memory-limit 10B")
    assert "of 1 KiB" in shell.error("query asia asia,tub,smoke,lung,bronc --memory-limit 1KiB")
    assert shell("query chain --memory-limit 1.5gb")


def test_estimates_are_named_and_have_errors(shell):
    found = shell.json("query chain A --gibbs 2000 --seed 0")
    exact = pgm.example("chain").query("A")[0]
    assert abs(found["estimate"]["A"]["0"] - exact) < 4 * found["error"]["A"]["0"] < 0.05
    assert "longer with --gibbs 200, " in shell.error("query chain --gibbs 20 --seed 0")


@pytest.mark.parametrize(
    ("line", "needed"),
    [
        ("query asia lung", set()),
        ("info asia", set()),
        ("cpt asia lung", set()),
        ("explain asia lung -g xray=yes", set()),
        ("sensitivity asia lung yes", set()),
        ("draw asia -o asia.svg", {"matplotlib", "networkx"}),
    ],
)
def test_a_small_job_imports_little(shell, line, needed):
    program = (
        "import sys; from pgm.cli import main; "
        f"main({line.split()}, standalone_mode=False); print(*sys.modules)"
    )
    loaded = set(subprocess.check_output([sys.executable, "-c", program], text=True).split())
    heavy = {"matplotlib", "networkx", "numba", "pandas", "scipy", "tqdm", "pgm.rbm"}
    assert loaded & heavy == needed


def test_most_probable(shell):
    best = ASIA.top_assignments(3, {"xray": "yes"}, over=["lung", "tub"])
    found = shell.json("most-probable asia -g xray=yes --over lung,tub --top 3")
    assert [(f["assignment"], f["probability"]) for f in found] == [
        (b.assignment, b.probability) for b in best
    ]
    assert shell("most-probable asia -g xray=yes --over lung,tub").split()[-1] == "0.483629"


def test_a_probability_too_small_for_a_float_is_never_zero(shell):
    coins = [pgm.CPT(pgm.Variable(f"c{i}", 100), [0.01] * 100) for i in range(200)]
    pgm.save(pgm.BayesNet(coins), "coins.json")
    found = shell.json("most-probable coins.json")
    assert found["probability"] is None
    assert found["log_probability"] == pytest.approx(200 * math.log(0.01))
    assert "log probability  -921.034" in shell("most-probable coins.json")


def test_dsep_follows_the_marks(shell):
    pgm.save(pgm.DAG("A -> S <- B", exposure="A", outcome="B", selected="S"), "study.dagitty")
    assert "selected on S, they are not d-separated" in shell("dsep study.dagitty")
    found = shell.json("dsep study.dagitty")
    assert (found["separated"], found["separated_when_selected"]) == (True, False)
    assert "give both X and Y" in shell.error("dsep asia tub")


def test_dsep_explains(shell):
    printed = shell("dsep asia tub,lung bronc --given smoke,xray --explain")
    assert "are d-separated" in printed
    found = shell.json("dsep asia tub,lung bronc --given smoke,xray --explain")
    assert (found["separated"], found["pruned"], found["open_path"]) == (True, ["dysp"], None)
    assert found["cut"] == [["smoke", "lung"], ["smoke", "bronc"]]
    paths = shell.json("dsep asia tub smoke -g xray --all-paths")["paths"]
    assert sorted(path["open"] for path in paths) == [False, True]


@pytest.mark.parametrize(
    ("graph", "answer"),
    [
        ("'A -> B <- C'", "A and C are not d-separated given B."),
        ("'A-->B-->C'", "A and C are d-separated given B."),
        ("'A -> B; B -- C'", "A and C are d-separated given B."),
        ("A--B--C", "A and C are separated given B."),
        ("chain", "A and C are separated given B."),
        ("collider.dot", "A and C are not d-separated given B."),
    ],
)
def test_dsep_takes_any_graph(shell, graph, answer):
    pgm.save(pgm.DAG("A -> B <- C"), "collider.dot")
    assert shell(f"dsep {graph} A C -g B") == answer + "\n"


def test_info(shell):
    found = shell.json("info earthquake_radio")
    assert (found["kind"], found["edges"], found["free_parameters"]) == ("BayesNet", 4, 10)
    assert found["by_name"]["A"] == {"states": ["yes", "no"], "parents": ["E", "B"]}
    assert str(ASIA.cpt("dysp")) in shell("info asia dysp")
    assert shell.json("info 'A -> B; B -- C'")["by_name"]["B"] == {
        "parents": ["A"],
        "neighbours": ["C"],
    }
    pgm.save(pgm.ising(11), "grid.json")
    assert "21 more" in shell("info grid.json")
    assert "x10_10" in shell("info grid.json --all")


def test_an_evidence_file_that_names_a_variable_twice(shell, tmp_path):
    (tmp_path / "case.json").write_text('{"smoke": "yes", "smoke": "no"}')
    assert "case.json: 'smoke' appears twice" in shell.error("query asia lung -e case.json")


def test_a_plan_is_for_one_distribution(shell):
    assert "name TARGETS" in shell.error("query asia --plan")
    assert "without --each" in shell.error("query asia tub,lung --each --plan")


def test_a_gaussian_rbm_answers_queries_and_gives_samples(shell):
    rbm = pgm.RBM([[2.0], [1.0]], [0, 0], [-2], visible_scale=[1, 1])
    pgm.save(rbm, "gaussian.json")
    expected = rbm.marginals({"v0": 1.5})
    found = shell.json("query gaussian.json --given v0=1.5")
    assert found["v1"] == pytest.approx({"mean": expected["v1"].mean, "sd": expected["v1"].sd})
    assert found["h0"]["1"] == pytest.approx(expected["h0"][1])
    assert {row["v0"] for row in shell.json("sample gaussian.json 3 --given v0=1.5,h0=1")} == {1.5}
