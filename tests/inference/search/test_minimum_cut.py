import itertools

import networkx as nx
import numpy as np
import pytest

import pgm
from pgm.inference.search import max_flow
from pgm.inference.search.minimum_cut import best_by_cut
from pgm.inference.search.subproblems import conditioned
from tests.reference import joint


def cut_of(model):
    """The log weight of the cut's assignment, or None if the model is not for a cut."""
    graph = model._solver.graph
    if (problem := conditioned(graph, model._domain.evidence())) is None:
        return -np.inf
    states = best_by_cut(problem.tables)
    return None if states is None else problem.log_weight(states) + graph.log_scale


def attractive_net(rng, nodes=9):
    """With states in either order, zeros, repeated pairs, and strengths of very different sizes."""
    variables = [pgm.Variable(f"N{i}", 2) for i in range(nodes)]
    swapped = rng.random(nodes) < rng.choice([0, 0.5])
    scales = [1.0] if rng.random() < 0.5 else [1e-7, 1, 1e4]
    factors = [
        pgm.Factor.from_energy(v, rng.choice(scales) * rng.normal(size=2)) for v in variables[1:]
    ]
    for _ in range(rng.integers(20)):
        pair = rng.permutation(nodes - 1)[:2] + 1
        energy = rng.normal(size=(2, 1)) + rng.normal(size=2) - 2 * rng.random() * np.eye(2)
        energy *= rng.choice(scales)
        if rng.random() < 0.15:
            energy[0, 1] = np.inf
        energy = np.flip(energy, np.flatnonzero(swapped[pair]))
        factors.append(pgm.Factor.from_energy([variables[i] for i in pair], energy))
    return pgm.MarkovNet(factors, variables)


def test_against_brute_force(both_ways):
    for seed in range(120):
        model = attractive_net(np.random.default_rng(seed))
        assert cut_of(model) == pytest.approx(joint.log_weights(model).max(), abs=1e-9, rel=1e-13)


def test_cuts_of_larger_graphs_are_those_of_networkx(both_ways, monkeypatch):
    monkeypatch.setattr(max_flow, "_STEPS_AT_ONCE", 7)  # Only the interpreter sees this.
    for seed in range(30):
        rng = np.random.default_rng(seed)
        graph = nx.gnm_random_graph(60, rng.choice([60, 120, 400]), seed=seed)
        firsts, seconds = np.array(graph.edges).T.copy()
        capacities = rng.integers(5, size=len(firsts)).astype(float)
        terminals = rng.integers(-20, 21, size=60) * (rng.random(60) < rng.choice([0.2, 1])) * 1.0
        side = max_flow.source_side(firsts, seconds, capacities, terminals)
        cost = capacities @ (side[firsts] != side[seconds])
        cost += np.where(side, -terminals, terminals).clip(0).sum()

        nx.set_edge_attributes(graph, dict(zip(graph.edges, capacities, strict=True)), "capacity")
        for node, pull in enumerate(terminals):
            graph.add_edge("source", node, capacity=max(pull, 0))
            graph.add_edge("sink", node, capacity=max(-pull, 0))
        assert cost == nx.minimum_cut_value(graph, "source", "sink")


def test_tables_over_one_pair_count_together():
    a, b = pgm.Variable("A", 2), pgm.Variable("B", 2)
    pulls = [pgm.Factor([a, b], [[5, 1], [1, 6]]), pgm.Factor([b, a], [[1, 2], [2, 1]])]
    assert cut_of(pgm.MarkovNet(pulls)) == pytest.approx(np.log(6))


def test_a_frustrated_loop_is_not_for_a_cut():
    spins = [pgm.Variable(name, 2) for name in "ABC"]
    repelling = [pgm.Factor(pair, [[1, 2], [2, 1]]) for pair in itertools.combinations(spins, 2)]
    assert cut_of(pgm.MarkovNet(repelling)) is None
    assert cut_of(pgm.MarkovNet(repelling[:2])) == pytest.approx(np.log(4))
    assert cut_of(pgm.potts(2, 3)) is None


def test_a_tie_is_broken_by_a_tiny_difference():
    field = np.zeros((30, 30))
    field[0, 0], field[-1, -1] = 1, -1 - 1e-11
    for sign in 1, -1:
        best = pgm.ising(30, coupling=5, field=sign * field).most_probable()
        assert set(best.assignment.values()) == {-sign}


def test_huge_fields_do_not_drown_small_ones():
    rng = np.random.default_rng(0)
    field, pins = rng.normal(size=(30, 30)), {"x3_3": 1, "x20_9": -1}
    expected = pgm.ising(30, 0.5, field).most_probable(pins).assignment | pins
    field[3, 3], field[20, 9] = 1e15, -1e15
    assert pgm.ising(30, 0.5, field).most_probable().assignment == expected


def test_small_fields_count_where_most_couplings_are_huge():
    def image_with(huge):
        field, down = 0.01 * np.random.default_rng(0).normal(size=(40, 40)), np.full((39, 40), 1e-3)
        field[0, 0], field[-1, 0], down[::2] = huge, -huge, huge
        grid = pgm.ising(40, (huge, down), field)
        return grid.image(grid.most_probable())

    assert (image_with(1e15) == image_with(1e3)).all()


def test_a_cut_needs_less_memory_than_a_search():
    grid = pgm.ising(60, 0.5, np.random.default_rng(0).normal(size=(60, 60)))
    expected = grid.most_probable()
    with pgm.settings(memory_limit=1200 * 60**2):  # That is what building the grid takes.
        assert grid.most_probable() == expected
