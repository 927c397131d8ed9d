import io
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import pgm

NAMES = ["from", "to", "A b", "7", "parent", "x,y"]


def random_graphs(seed):
    rng = np.random.default_rng(seed)
    names = rng.permutation(NAMES)[: 1 + seed % 6].tolist()
    dag = pgm.DAG([pair for pair in combinations(names, 2) if rng.random() < 0.4], names)
    return dag, dag.cpdag(), dag.skeleton()


@pytest.mark.parametrize("seed", range(30))
def test_tables_and_matrices_give_the_graph_back(seed):
    for graph in random_graphs(seed):
        kind, matrix = type(graph), graph.to_matrix()
        assert kind(matrix).nodes == graph.nodes
        assert kind(matrix) == kind(matrix.iloc[::-1]) == kind(matrix.astype(bool)) == graph
        assert kind(matrix.to_numpy(), nodes=graph.nodes) == graph
        assert kind(matrix.to_numpy().tolist(), nodes=graph.nodes) == graph
        assert kind(pd.read_csv(io.StringIO(matrix.to_csv()), dtype=str)) == graph
        assert kind(graph.to_frame()) == graph
        assert pgm.PDAG(graph.to_frame()) == pgm.PDAG(graph)


def test_the_labels_tell_a_list_of_edges_from_a_matrix():
    assert pgm.DAG(pd.DataFrame({"To": [2, 3], "From": [1, 2]})) == pgm.DAG("1 -> 2 -> 3")
    assert pgm.DAG(pd.DataFrame({"from": [1, 3], "to": [2, None]})) == pgm.DAG("1 -> 2; 3")
    assert pgm.DAG(pd.DataFrame(np.eye(3, k=1), columns=list("ABC"))) == pgm.DAG("A -> B -> C")
    assert pgm.DAG(np.array([[0, 1], [1, 2]])) == pgm.DAG("0 -> 1 -> 2")
    both_ways = pd.DataFrame({"from": ["A", "B", "B"], "to": ["B", "A", "C"]})
    assert pgm.PDAG(both_ways) == pgm.PDAG("A -- B; B -> C")
    assert pgm.Graph(both_ways) == pgm.Graph("A -- B -- C")


@pytest.mark.parametrize(
    ("kind", "source", "nodes", "message"),
    [
        (pgm.Graph, pd.DataFrame({"source": [0, 1], "target": [1, 0]}), (), "could be"),
        (pgm.DAG, pd.DataFrame({"a": ["A"], "b": ["B"]}), (), "neither"),
        (pgm.DAG, pd.DataFrame(np.eye(2, k=1), ["A", "C"], ["A", "B"]), (), "neither"),
        (pgm.DAG, pd.DataFrame([[0, 1], [2, 0]]), (), "only 0 and 1"),
        (pgm.DAG, pd.DataFrame({"from": [None], "to": ["B"]}), (), "nothing under 'from'"),
        (pgm.DAG, pd.DataFrame({"from": ["A"], "to": ["B"], "directed": [2]}), (), "true or false"),
        (pgm.DAG, pgm.Graph("A -- B").to_frame(), (), "needs a directed"),
        (pgm.DAG, pgm.Graph("A -- B").to_matrix(), (), "cycle"),
        (pgm.Graph, pgm.DAG("A -> B").to_matrix(), (), "symmetric"),
        (pgm.DAG, np.eye(3, k=1), (), "needs names"),
        (pgm.DAG, np.eye(3, k=1), list("ABCD"), "must be 4 × 4"),
        (pgm.DAG, np.eye(3, k=1), set("ABC"), "order matters"),
        (pgm.DAG, np.eye(3, k=1) * np.nan, list("ABC"), "only 0 and 1"),
        (pgm.PDAG, np.eye(3), list("ABC"), "to itself"),
        (pgm.DAG, "pdag { A -> B -- C }", (), "B -- C"),
        (pgm.DAG, "X -> A\ndag { A -> B }", (), "cannot read"),
    ],
)
def test_what_is_unclear_is_refused(kind, source, nodes, message):
    with pytest.raises(pgm.InvalidInput, match=message):
        kind(source, nodes=nodes)


def test_pasted_text_keeps_marks_and_positions():
    dag = pgm.DAG('dag {\nX [exposure,pos="1,2"]\nY [outcome]\nX -> Y\nX <-> Y\n}')
    assert (dag.exposure, dag.unobserved, dag.positions["X"]) == ({"X"}, {"U_X_Y"}, (1, 2))
    assert pgm.DAG('// A -> C\ndigraph G { A -> {B "C d"} }') == pgm.DAG("A -> B, C d")
    assert pgm.Graph("graph { node [shape=box]; A -- B }") == pgm.Graph("A -- B")
    assert pgm.PDAG("pdag { A -> B -- C }") == pgm.PDAG("A -> B; B -- C")


def test_fitting_takes_the_same_forms():
    rows, edges = {"A": [0, 1, 1], "B": [0, 1, 0]}, pd.DataFrame({"from": ["A"], "to": ["B"]})
    for graph in (edges, pgm.DAG(edges).to_matrix(), "digraph { A -> B }"):
        assert pgm.BayesNet.fit(rows, graph).graph == pgm.DAG("A -> B")
    assert pgm.MarkovNet.fit(rows, edges).graph == pgm.Graph("A -- B")


@pytest.mark.parametrize(("kind", "link"), [(pgm.DAG, "->"), (pgm.Graph, "--"), (pgm.PDAG, "->")])
def test_edits_keep_marks_and_positions(kind, link):
    graph = kind(f"A {link} B; C", unobserved="A", outcome="B", positions={"A": (1, 2)})
    joined = graph.with_edge("B", "C")
    assert joined == kind(f"A {link} B {link} C", unobserved="A", outcome="B")
    assert joined.without_edge("B", "C") == graph == graph.with_edge("A", "B")
    swapped = joined.rename({"A": "B", "B": "A"})
    assert swapped == kind(f"B {link} A {link} C", unobserved="B", outcome="A")
    assert swapped.positions == {"B": (1, 2)}
    assert joined.without("A") == kind(f"B {link} C", outcome="B")
    for edit, message in [
        (lambda: graph.with_edge("A", "D"), "no variable 'D'"),
        (lambda: graph.without_edge("A", "C"), "no edge"),
        (lambda: graph.rename({"A": "B"}), "twice"),
        (lambda: graph.rename({"a": "D"}), "did you mean 'A'"),
    ]:
        with pytest.raises(pgm.InvalidInput, match=message):
            edit()


def test_an_edit_minds_the_direction():
    with pytest.raises(pgm.InvalidInput, match="one from A to B"):
        pgm.DAG("A -> B").without_edge("B", "A")
    with pytest.raises(pgm.InvalidInput, match="cycle"):
        pgm.DAG("A -> B").with_edge("B", "A")
    assert pgm.Graph("A -- B").without_edge("B", "A") == pgm.Graph("A; B")
    assert pgm.PDAG("A -> B").with_edge("B", "A", directed=False) == pgm.PDAG("A -- B")
