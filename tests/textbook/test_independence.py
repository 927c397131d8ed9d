"""The plain closure and minimal I-map, against d-separation and against their fast forms."""

from itertools import product

import numpy as np
import pytest

import pgm
from pgm import textbook
from tests.reference import joint


def every_statement(names):
    for roles in product("xyz-", repeat=len(names)):
        x, y, z = ([n for n, role in zip(names, roles, strict=True) if role == r] for r in "xyz")
        if x and y:
            yield pgm.Independence(x, y, z)


@pytest.mark.parametrize("seed", range(10))
def test_the_closure_of_the_markov_assumptions_is_d_separation(seed):
    dag = joint.random_dag(np.random.default_rng(seed), 5, density=0.4)
    separations = {s for s in every_statement(dag.nodes) if dag.d_separated(s.x, s.y, s.given)}
    assert textbook.graphoid_closure(dag.markov_assumptions()).statements == separations


@pytest.mark.parametrize("positive", [False, True])
def test_the_closure_is_its_fast_form_and_uses_only_earlier_steps(positive):
    statements = list(every_statement("ABCDE"))
    for seed in range(30):
        premises = list(np.random.default_rng(seed).choice(statements, 5))
        run, earlier = textbook.graphoid_closure(premises, positive), set()
        assert run.statements == set(pgm.closure(premises, positive))
        for statement, _, sources in run.steps:
            assert statement in (pgm.closure(sources, positive) if sources else premises)
            assert earlier.issuperset(sources)
            earlier.add(statement)


def test_a_closure_that_cannot_be_listed_is_refused():
    with pytest.raises(pgm.TooLarge, match=r"pgm\.closure"):
        textbook.graphoid_closure(pgm.Independence("X", [f"Y{i}" for i in range(18)]))


@pytest.mark.parametrize("seed", range(30))
def test_the_imap_is_minimal_even_with_zeros(seed):
    rng = np.random.default_rng(seed)
    net = joint.random_bayes_net(rng)
    order = [str(name) for name in rng.permutation(list(net.variables))]
    assert textbook.minimal_imap(net.joint(), order).graph.is_minimal_imap(net)


@pytest.mark.parametrize("seed", range(10))
def test_the_imap_of_a_positive_distribution_is_its_fast_form(seed):
    rng = np.random.default_rng(seed)
    dag = joint.random_dag(rng, 5, density=0.4)
    net, order = pgm.BayesNet.random(dag, seed=seed), list(map(str, rng.permutation(dag.nodes)))
    run = textbook.minimal_imap(net.joint(), order)
    assert run.graph == pgm.minimal_imap(net, order)
    assert all(dag.implies(claim) == holds for step in run.steps for claim, holds in step.tests)


@pytest.mark.parametrize(("order", "message"), [("EBRA", "also hold C"), ("EBRACE", "twice")])
def test_the_order_must_hold_every_variable_once(order, message):
    with pytest.raises(pgm.InvalidInput, match=message):
        textbook.minimal_imap(pgm.example("earthquake_radio").joint(), list(order))
