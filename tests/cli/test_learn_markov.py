import pytest

import pgm


@pytest.fixture
def table(shell):
    pgm.example("chain").sample(2000, seed=0).rename_axis("id").to_csv("cases.csv")


def test_the_graph_and_factors_are_learned_and_saved(shell, table):
    learned = shell.json("learn-markov cases.csv --ignore id -o mrf.json")
    assert learned["undirected"] == [["A", "B"], ["B", "C"], ["C", "D"], ["D", "E"]]
    expected = pgm.example("chain").query("E", {"A": 0}).values
    assert pgm.load("mrf.json").query("E", {"A": 0}).values == pytest.approx(expected, abs=0.05)


def test_a_given_graph_with_more_scopes(shell, table):
    printed = shell("learn-markov cases.csv --graph 'A -- B' --scope C,D,E")
    assert printed.endswith("A -- B\nC -- D\nC -- E\nD -- E\n")


def test_a_crf_needs_its_inputs(shell, table):
    shell("learn-markov cases.csv --tied 'A,B; E,D' --scope B,D --inputs A,E -o crf.json")
    assert shell("query crf.json B --given A=0 --given E=1")
    assert "no state is given for E" in shell.error("query crf.json B --given A=0")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--graph 'A -> B'", "undirected"),
        ("--scope A,B --alpha 0.1", "--alpha"),
        ("--tied 'A,B; C'", "differ in length"),
        ("--tied ''", "tied"),
        ("--scope A,Z", "'Z'"),
    ],
)
def test_mistakes(options, message, shell, table):
    assert message in shell.error(f"learn-markov cases.csv {options}")


def test_a_query_past_the_work_limit_names_the_option(shell):
    pgm.save(pgm.ising(19, 0.2), "grid.json")
    query = "query grid.json x9_9 --memory-limit 8MiB"
    assert "--work-limit" in shell.error(f"{query} --work-limit 1e6")
    assert "0.5" in shell(query)
    assert shell.json(f"{query} --plan")["contraction"]["runs"] > 1


def test_relabel_lets_it_save_as_uai(shell):
    shell("sample sprinkler 500 --seed 0 -o cases.csv")
    assert "--relabel" in shell.error("learn-markov cases.csv -o mrf.uai")
    shell("learn-markov cases.csv -o mrf.uai --relabel")
    assert len(pgm.load("mrf.uai").variables) == 4
