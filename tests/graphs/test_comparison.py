from itertools import combinations

import numpy as np
import pytest

import pgm
from tests.reference.structure import distance


@pytest.mark.parametrize("seed", range(40))
def test_the_distance_is_that_of_the_cpdags(seed):
    rng, names = np.random.default_rng(seed), list("ABCDEF")
    ours, theirs = (
        pgm.DAG([e for e in combinations(rng.permutation(names), 2) if rng.random() < 0.3], names)
        for _ in range(2)
    )
    found = ours.compare(theirs)
    assert found.distance == len(found.to_frame()) == distance(ours, theirs)
    assert found.distance == theirs.compare(ours).distance
    assert found.distance == ours.cpdag().compare(theirs.cpdag()).distance
    own, other = (set(map(frozenset, graph.edges)) for graph in (ours, theirs))
    assert set(map(frozenset, found.extra)) == own - other
    assert set(map(frozenset, found.missing)) == other - own
    assert not any(ours.compare(same).distance for same in ours.cpdag().dags())


def test_the_other_may_be_a_model_or_partly_directed():
    asia = pgm.example("asia")
    assert asia.graph.without_edge("asia", "tub").compare(asia).missing == (("asia", "tub"),)
    assert pgm.DAG("A -> B -> C").compare("B -> A; B -- C").distance == 0
    square = pgm.DAG("A -> B -> C; A -> D -> C").compare("A -- B -- C -- D -- A")
    assert square.reversed == (("B", "C"), ("D", "C"))


def test_a_node_with_edges_must_be_in_both():
    assert pgm.DAG("A -> B; C").compare("A -> B").distance == 0
    with pytest.raises(pgm.InvalidInput, match="Rename 'Rain' to 'rain'"):
        pgm.DAG("Rain -> Wet").compare("rain -> Wet")


def test_a_bidirected_edge_is_the_same_from_either_end():
    dag = pgm.DAG("X <-> Y; Z -> X")
    assert dag.compare(pgm.DAG("Y <-> X; Z -> X")).distance == 0
    assert dag.compare(pgm.DAG("Y <-> X; Z")).extra == (("Z", "X"),)


def test_a_notebook_shows_names_as_text():
    found = pgm.DAG([("<b>", "B")]).compare(pgm.DAG(nodes=["<b>", "B"]))
    html = found._repr_mimebundle_()["text/html"]
    assert "&lt;b&gt; – B" in html
    assert "Distance 1" in html
