from pathlib import Path

import pandas as pd
import pytest

import pgm

DIET = '"Age -> Diet, Sport; Sport, Diet, Genes -> Health"'


def test_adjust_lists_and_checks_sets(shell):
    question = f"adjust {DIET} Diet Health"
    found = shell.json(question)
    assert (found["sets"], found["optimal"]) == ([["Age"], ["Sport"]], ["Genes", "Sport"])
    assert shell.json(f"{question} --unobserved Sport --required Genes")["sets"] == [
        ["Age", "Genes"]
    ]
    assert len(shell.json(f"{question} --all")["sets"]) == 6
    assert not shell.json(f"{question} --most 1")["complete"]
    assert shell.json(f"{question} --given Age")["valid"]
    assert not shell.json(f"{question} --given ''")["valid"]
    assert shell.json(f"{question} --unobserved Age,Sport")["sets"] == []
    assert shell(f"{question} --unobserved Age,Sport").startswith("No set of observed nodes")
    assert shell.json('adjust "dag { X [exposure] Y [outcome] X -> Y }"')["sets"] == [[]]
    assert "both X and Y" in shell.error(f"adjust {DIET} Diet")
    assert "must be an arrow" in shell.error('adjust "A -- B" A B')


def test_check_gives_the_tests_of_the_library(shell):
    shell("sample asia 2000 --seed 0 --output cases.csv")
    assert shell.json("check asia cases.csv")["holds"]
    wrong, line = "smoke -> lung; bronc", 'check "smoke -> lung; bronc" cases.csv'
    expected, found = pgm.check_structure("cases.csv", wrong), shell.json(line)
    assert (found["holds"], found["rejected"]) == (False, len(expected.rejected))
    assert [test["adjusted"] for test in found["tests"]] == expected.to_frame().adjusted.tolist()
    assert shell(f"{line} --output tests.csv") == f"{expected}\n"
    assert pd.read_csv("tests.csv").rejected.sum() == found["rejected"]
    assert shell.json('check "U -> smoke, bronc" cases.csv --unobserved U')["tests"] == []


@pytest.mark.parametrize(
    "graph", [pgm.DAG("A -> C <- B; D"), pgm.PDAG("A -> C <- B; A -- D"), pgm.Graph("A -- C -- B")]
)
def test_a_graph_may_be_a_csv_file(shell, graph):
    graph.to_matrix().to_csv("matrix.csv")
    graph.to_frame().to_csv("edges.tsv", sep="\t", index=False)
    for file in ("matrix.csv", "edges.tsv"):
        shell(f"convert {file} graph.dot")
        assert pgm.load("graph.dot") == graph
    assert "the extension must be" in shell.error("query matrix.csv A")


def test_diff_prints_and_draws(shell):
    line = 'diff "A -> B -> C; D" "A -> B <- C -> D"'
    turned = [["A", "B"], ["B", "C"]]
    assert shell.json(line) == {
        "distance": 3,
        "missing": [["C", "D"]],
        "extra": [],
        "reversed": turned,
    }
    shell(f"{line} --picture differences.svg")
    assert "only in the other" in Path("differences.svg").read_text(encoding="utf-8")


def test_learn_takes_a_start_and_lists_of_edges_in_files(shell):
    shell("sample asia 2000 --seed 0 --output cases.csv")
    Path("allowed.csv").write_text("from,to\nsmoke,lung\nlung,smoke\ntub,either\n")
    found = shell.json('learn cases.csv --allowed allowed.csv --start "smoke -> lung" --seed 0')
    assert sorted(map(sorted, found["directed"])) == [["either", "tub"], ["lung", "smoke"]]
    assert "takes no start" in shell.error("learn cases.csv --start asia --method pc")
