"""The best strategy, against brute force and published answers."""

import json
import pickle

import numpy as np
import pytest

import pgm
from pgm.core.potential import Operator
from pgm.decision import elimination
from pgm.decision.relevance import requisite
from pgm.inference.elimination.planner import Stage, plan_elimination
from pgm.inference.elimination.potentials import eliminate_potentials
from pgm.textbook.decisions import DecisionPotential
from tests.decision.diagrams import from_json, from_uai, pigs, random_diagram
from tests.reference.strategies import (
    best_of_all_strategies,
    joint_under,
    known,
    strategy_count,
)

MOST_STRATEGIES = 1100


def assert_is_best(diagram, expected, **evidence):
    """Ties are common, so a policy is judged by what it earns and by what it may know."""
    best = diagram.solve(**evidence)
    joint, totals = joint_under(best, **evidence)
    assert best.expected_utility == pytest.approx(expected, abs=1e-10)
    assert (joint * totals).sum() == pytest.approx(expected, abs=1e-10)
    for name, policy in best.policies.items():
        assert {parent.name for parent in policy.parents} <= set(known(diagram)[name])


def small_diagrams(seeds, recall, **sizes):
    diagrams = (random_diagram(seed, recall, **sizes) for seed in seeds)
    return [diagram for diagram in diagrams if strategy_count(diagram) <= MOST_STRATEGIES]


@pytest.mark.parametrize("recall", [True, False])
def test_random_diagrams_agree_with_trying_every_strategy(both_ways, recall):
    diagrams = small_diagrams(range(120), recall)
    assert len(diagrams) > 50
    assert recall or sum(not diagram.is_soluble for diagram in diagrams) > 10
    for diagram in diagrams:
        assert_is_best(diagram, best_of_all_strategies(diagram))


def test_larger_diagrams_agree_with_the_textbook():
    for seed in range(150):
        diagram = random_diagram(seed, True, count=12, decisions=4)
        assert_is_best(diagram, pgm.textbook.decision_elimination(diagram).expected_utility)


@pytest.mark.parametrize("recall", [True, False])
def test_evidence_is_right_or_refused_for_its_reason(recall):
    outcomes = set()
    for seed, diagram in enumerate(small_diagrams(range(200, 360), recall)):
        rng = np.random.default_rng(seed)
        *hard, soft = rng.permutation(list(diagram.variables))[:3].tolist()
        given = {name: int(rng.integers(len(diagram.variables[name]))) for name in hard}
        row = rng.random(len(diagram.variables[soft])).tolist()
        evidence = {"given": given, "likelihood": {soft: row} if soft in diagram.cpts else {}}
        drawn = pgm.DAG([e for e in diagram.graph.edges if e[1] in diagram.cpts], diagram.nodes)
        causes = drawn.ancestors(
            [n for n in [*given, *evidence["likelihood"]] if n in diagram.cpts]
        )
        if causes & diagram.decisions.keys() - given.keys():
            outcomes.add("too early")
            with pytest.raises(pgm.InvalidInput, match="still open"):
                diagram.solve(**evidence)
        elif np.isnan(expected := best_of_all_strategies(diagram, **evidence)):
            outcomes.add("impossible")
            with pytest.raises(pgm.ImpossibleEvidence):
                diagram.solve(**evidence)
        else:
            outcomes.add("solved")
            assert_is_best(diagram, expected, **evidence)
    assert len(outcomes) == 3


def test_the_shared_loop_runs_the_textbook_potential():
    oil = pgm.example("oil")
    names, problem = list(oil._domain.numbers), oil._problem
    stages = [("Drill", Operator.MAX), ("Result", Operator.SUM), ("Test", Operator.MAX)]
    plan = plan_elimination(
        elimination.structure_of(problem, elimination.tables_of(problem)),
        later=[Stage(np.array([names.index(name)]), operator) for name, operator in stages],
    )
    pairs = [DecisionPotential.of_cpt(cpt) for cpt in oil.cpts.values()]
    pairs += [DecisionPotential.of_utility(u.parents, u.values) for u in oil.utilities.values()]
    unit = DecisionPotential.of_utility([], np.zeros(()))
    assert eliminate_potentials(plan, pairs, names, [unit] * 5)[-1].utility == pytest.approx(22.5)


@pytest.fixture
def answers(data):
    return json.loads((data / "decision/answers.json").read_text())


def test_published_diagrams_with_and_without_recall(data, answers):
    names = [name for name in answers if name.endswith(".json")]
    assert len(names) == 8
    for name in names:
        for recall, key in [(True, "perfect_recall"), (False, "as_drawn")]:
            assert_is_best(from_json(data / "decision" / name, recall), answers[name][key])


def test_pigs_by_months(answers):
    for months, answer in answers["pigs_by_months"].items():
        for recall, key in [(True, "perfect_recall"), (False, "as_drawn")]:
            assert pigs(int(months), recall).solve().expected_utility == pytest.approx(answer[key])


def test_benchmark_diagrams(data, answers):
    names = [name for name in answers if name.startswith("uai/")]
    assert len(names) == 16
    for name in names:
        best = from_uai(data / "decision" / name).solve()
        assert best.expected_utility == pytest.approx(answers[name]["perfect_recall"], rel=1e-9)
        if answers[name]["largest_table"] < 1e6:
            assert sum(best.breakdown().values()) == pytest.approx(best.expected_utility)


def test_a_run_in_slices_gives_the_same_strategy(monkeypatch):
    diagram = pigs(7, recall=True)
    whole = diagram.solve()
    monkeypatch.setattr(elimination, "SLICE_WORK", 1)
    sliced = diagram.solve()
    assert sliced.expected_utility == whole.expected_utility
    assert sliced.policy("d6").to_dict() == whole.policy("d6").to_dict()


@pytest.mark.parametrize("recall", [True, False])
def test_evidence_of_probability_below_any_float(both_ways, recall):
    """Half the signs speak for each state, but for one more on the first side."""
    state, bet = pgm.Variable("State", 2), pgm.Variable("Bet", 2)
    signs = [pgm.Variable(f"Sign{i}", 2) for i in range(20)]
    tell = pgm.Variable("Tell", 2)
    nodes = [pgm.CPT(sign, [[1, 1e-50], [1e-50, 1]], state) for sign in signs]
    nodes += [pgm.CPT(state, [0.5, 0.5]), pgm.CPT(tell, [[0.75, 0.25], [0.25, 0.75]], state)]
    nodes += [pgm.Decision(bet, tell), pgm.Utility("Win", [[8, 0], [0, 8]], [state, bet])]
    given = {sign.name: i % 2 for i, sign in enumerate(signs)}
    best = pgm.InfluenceDiagram(nodes, recall).solve(given)
    assert best.expected_utility == pytest.approx(6)
    assert best.policy("Bet").to_dict() == {0: 0, 1: 1}
    assert best.risk_profile().to_dict() == pytest.approx({0: 0.25, 8: 0.75})


def test_a_noisy_gate_is_never_expanded():
    causes = [pgm.Variable(f"Cause{i}", ["yes", "no"]) for i in range(80)]
    guard, failure = pgm.Variable("Guard", ["yes", "no"]), pgm.Variable("Failure", ["yes", "no"])
    gate = pgm.CPT.noisy_or(failure, dict.fromkeys(causes, 0.1) | {guard: {"no": 0.5}})
    nodes = [*(pgm.CPT(cause, [0.1, 0.9]) for cause in causes), gate, pgm.Decision(guard)]
    nodes += [pgm.Utility("Loss", [-100, 0], failure), pgm.Utility("Cost", [-5, 0], guard)]
    best = pgm.InfluenceDiagram(nodes).solve()
    assert best.expected_utility == pytest.approx(-5 - 100 * (1 - 0.99**80))
    assert best.risk_profile().mean == pytest.approx(best.expected_utility)


def test_decisions_that_no_path_orders_go_as_listed():
    coin, first, second = (pgm.Variable(name, 2) for name in ["Coin", "Sees", "Guesses"])
    rest = [pgm.CPT(coin, [0.5, 0.5]), pgm.Utility("Right", np.eye(2), [coin, second])]
    sees, guesses = pgm.Decision(first, coin), pgm.Decision(second)
    assert pgm.InfluenceDiagram([sees, guesses, *rest]).solve().expected_utility == 1
    assert pgm.InfluenceDiagram([guesses, sees, *rest]).solve().expected_utility == 0.5


def test_many_agents_with_their_own_signals_are_solved_one_by_one():
    state = pgm.Variable("State", 2)
    nodes = [pgm.CPT(state, [0.5, 0.5])]
    for agent in range(40):
        signal, guess = pgm.Variable(f"Signal{agent}", 2), pgm.Variable(f"Guess{agent}", 2)
        nodes += [pgm.CPT(signal, [[0.8, 0.2], [0.2, 0.8]], state), pgm.Decision(guess, signal)]
        nodes.append(pgm.Utility(f"Right{agent}", np.eye(2), [state, guess]))
    diagram = pgm.InfluenceDiagram(nodes, recall=False)
    assert diagram.is_soluble
    assert diagram.solve().expected_utility == pytest.approx(32)


def test_what_a_whole_group_knows_does_not_multiply_its_strategies():
    game, a, b = pgm.Variable("Game", 500), pgm.Variable("A", 3), pgm.Variable("B", 3)
    payoffs = np.random.default_rng(0).normal(size=(500, 3, 3))
    nodes = [pgm.CPT(game, np.full(500, 0.002)), pgm.Utility("U", payoffs, [game, a, b])]
    diagram = pgm.InfluenceDiagram([*nodes, pgm.Decision(a, game), pgm.Decision(b, game)], False)
    assert not diagram.is_soluble
    assert_is_best(diagram, payoffs.max(axis=(1, 2)).mean())


def test_too_many_strategies_are_refused_and_the_search_gives_a_bound():
    diagram = pigs(30)
    with pytest.raises(pgm.TooLarge, match=r"d1, d2.*depend on each other.*search_strategy"):
        diagram.solve()
    found = diagram.search_strategy(restarts=0)
    assert "lower bound" in repr(found)
    assert sum(found.breakdown().values()) == pytest.approx(found.lower_bound)


def test_the_search_is_bounded_by_the_optimum_and_restarts_help(data):
    hard = from_json(data / "decision/pigs_hard.json", recall=False)
    assert hard.search_strategy(restarts=0).lower_bound == pytest.approx(109.07, abs=0.005)
    found = hard.search_strategy(seed=0)
    assert found.lower_bound == pytest.approx(163.418667)
    assert found.upper_bound == pytest.approx(164.012010)
    for diagram in small_diagrams(range(60), recall=False):
        found, best = diagram.search_strategy(restarts=1, seed=0), diagram.solve().expected_utility
        joint, totals = joint_under(found)
        assert (joint * totals).sum() == pytest.approx(found.lower_bound)
        assert found.lower_bound - 1e-9 <= best <= found.upper_bound + 1e-9
        assert not diagram.is_soluble or found.lower_bound == pytest.approx(best)


def test_the_memory_limit_is_checked_first():
    with pgm.settings(memory_limit=2**20), pytest.raises(pgm.TooLarge, match="solving the diagram"):
        pigs(12, recall=True).solve()


def test_diagrams_and_strategies_pickle():
    for diagram in (pigs(3), pigs(3, recall=True)):
        copy = pickle.loads(pickle.dumps(diagram.solve()))
        assert repr(copy) == repr(copy.diagram.solve()) == repr(diagram.solve())


@pytest.mark.parametrize("seed", range(40))
def test_what_is_requisite_with_recall_is_what_the_general_test_finds(seed):
    problem = random_diagram(seed, True, count=16, decisions=6)._problem
    assert requisite(problem, recall=True).parents == requisite(problem, recall=False).parents
