"""The public methods, against brute force, exact elimination and published answers."""

import csv
import math
import pickle

import numpy as np
import pytest
from scipy.special import logsumexp

import pgm
from pgm.inference.search import best, pruning
from tests.reference import joint, wide


@pytest.mark.parametrize("with_targets", [False, True])
def test_search_against_brute_force(everything_is_wide, monkeypatch, with_targets):
    if not with_targets:
        monkeypatch.setattr(pruning, "cheap_order", lambda *_: None)
    proofs = impossible = 0
    for model, given, likelihood, logs in wide.questions(60):
        if logs.max() == -np.inf:
            impossible += 1
            with pytest.raises((pgm.ImpossibleEvidence, pgm.NotConverged)):
                model.search_most_probable(given, likelihood, effort=0.003, seed=0)
            continue
        found = model.search_most_probable(given, likelihood, effort=0.003, seed=0)
        assert set(found.assignment) == set(model.variables) - set(given)
        assert found.log_weight == pytest.approx(
            wide.log_weight_at(model, logs, given | found.assignment)
        )
        assert found.log_weight == pytest.approx(logs.max())
        assert found.upper_bound >= found.log_weight
        proofs += found.proved
    assert proofs > 30
    assert impossible > 3


def test_most_probable_against_brute_force(everything_is_wide, monkeypatch):
    """With no local search, the bound must keep every state that the best assignment needs."""
    monkeypatch.setattr(best.LocalSearch, "_resolved", lambda self, problem, states: states)
    monkeypatch.setattr(best.LocalSearch, "improved", lambda self, states: states)
    monkeypatch.setattr(pruning, "cheap_order", lambda *_: None)
    for model, given, likelihood, logs in wide.questions(80):
        if logs.max() == -np.inf:
            with pytest.raises(pgm.ImpossibleEvidence):
                model.most_probable(given, likelihood)
            continue
        assignment, log_probability = model.most_probable(given, likelihood)
        assert wide.log_weight_at(model, logs, given | assignment) == pytest.approx(logs.max())
        assert log_probability == pytest.approx(logs.max() - logsumexp(logs), abs=1e-8)


def test_bounds_against_brute_force(everything_is_wide):
    for model, given, likelihood, logs in wide.questions(40):
        if logs.max() == -np.inf:
            with pytest.raises((pgm.ImpossibleEvidence, pgm.NotConverged)):
                model.bound_log_partition(given, likelihood, effort=1e-4)
        else:
            lower, upper = model.bound_log_partition(given, likelihood, effort=1e-4)
            assert lower <= logsumexp(logs) <= upper


def test_narrow_models_are_solved_outright():
    for model, given, likelihood, logs in wide.questions(20):
        if logs.max() == -np.inf:
            for ask in model.search_most_probable, model.bound_log_partition:
                with pytest.raises(pgm.ImpossibleEvidence):
                    ask(given, likelihood)
            continue
        found = model.search_most_probable(given, likelihood)
        assert found.proved
        assert found.upper_bound == found.log_weight == pytest.approx(logs.max())
        total = logsumexp(logs)
        assert model.bound_log_partition(given, likelihood) == pytest.approx(
            (total, total), abs=1e-7
        )


def test_gates_are_summed_not_maximised(everything_is_wide):
    rng = np.random.default_rng(1)
    causes = [pgm.Variable(f"C{i}", 2) for i in range(7)]
    gates = [
        pgm.CPT.noisy_or(
            pgm.Variable(f"E{i}", 2),
            {causes[j]: rng.random() for j in rng.permutation(7)[:5]},
            leak=0.1,
        )
        for i in range(4)
    ]
    net = pgm.BayesNet([pgm.CPT(cause, [0.6, 0.4]) for cause in causes] + gates)
    for given in {"E0": 1, "E1": 1, "E2": 0}, {}:
        logs = joint.log_weights(net, given)
        assert net.search_most_probable(given, effort=0.01, seed=0).log_weight == pytest.approx(
            logs.max()
        )
        assert net.most_probable(given).log_probability == pytest.approx(
            logs.max() - logsumexp(logs)
        )
        lower, upper = net.bound_log_partition(given, effort=1e-4)
        assert lower <= logsumexp(logs) <= upper


def test_a_gate_too_wide_to_search_is_refused_with_advice_that_works():
    causes = [pgm.Variable(f"C{i}", 2) for i in range(60)]
    gate = pgm.CPT.noisy_or(pgm.Variable("E", 2), dict.fromkeys(causes, 0.3), leak=0.01)
    net = pgm.BayesNet([gate, *(pgm.CPT(cause, [0.9, 0.1]) for cause in causes)])
    with pytest.raises(pgm.TooLarge, match="Observe some of the parents"):
        net.search_most_probable({"E": 1})
    assert net.search_most_probable({"E": 1} | {cause.name: 0 for cause in causes[10:]}).proved


def test_a_tight_memory_limit_is_kept():
    grid = wide.spin_glass(50)
    with pgm.settings(memory_limit=2e7):
        lower, upper = grid.bound_log_partition(effort=0.01)
    roomy = grid.bound_log_partition(effort=0.01)
    assert max(lower, roomy.lower) < min(upper, roomy.upper) < math.inf
    with pgm.settings(memory_limit=3e6), pytest.raises(pgm.TooLarge, match="searching the model"):
        grid.search_most_probable()


def test_more_effort_gives_tighter_bounds():
    grid = wide.spin_glass(16)
    exact = grid.log_partition()
    low, middle, high = (grid.bound_log_partition(effort=e) for e in (0.001, 0.01, 1))
    assert low.lower < middle.lower < high.lower < exact < high.upper < middle.upper < low.upper
    assert high.upper - high.lower < 1e-6


def test_the_result_depends_on_the_seed_alone():
    grid, found = wide.spin_glass(40), []
    for threads in 1, 3:
        with pgm.settings(threads=threads):
            found.append(grid.search_most_probable(effort=0.02, seed=5))
    assert found[0] == found[1]
    assert not found[0].proved
    assert (
        found[0].upper_bound
        > found[0].log_weight
        == pytest.approx(grid.log_partition(found[0].assignment))
    )
    assert "... 1,592 more}" in repr(found[0])


def test_a_noisy_potts_image_is_restored():
    rng = np.random.default_rng(0)
    clean = np.add.outer(np.arange(40) // 20, 2 * (np.arange(40) // 20))
    noisy = np.where(rng.random(clean.shape) < 0.3, rng.integers(4, size=clean.shape), clean)
    grid = pgm.potts(clean.shape, 4, coupling=1.1, field=2.0 * np.eye(4)[noisy])
    assert np.mean(grid.image(grid.most_probable()) != clean) < 0.02


def test_the_probability_in_a_wide_model_is_right_or_an_error():
    field = np.random.default_rng(0).normal(size=(100, 100))
    found = pgm.ising(100, 0.5, field).most_probable()
    assert isinstance(found, pgm.model.assignments.Assignment)
    assert "not yet computed" in repr(found)
    assert pickle.loads(pickle.dumps(found)).assignment == found.assignment == found[0]
    for read in (
        lambda: found.log_probability,
        lambda: found.probability,
        lambda: found[1],
        found._asdict,
    ):
        with pytest.raises(pgm.TooLarge, match=r"needs log Z.*bound_log_partition"):
            read()


def test_a_wide_assignment_is_a_pair_like_any_other(everything_is_wide):
    asia = pgm.example("asia")
    found, expected = asia.most_probable(), asia.top_assignments(2)[0]
    assert found._asdict() == {
        "assignment": expected.assignment,
        "log_probability": pytest.approx(expected[1]),
    }
    assert found == tuple(found) == found._replace() == asia.most_probable()
    assert found != asia.top_assignments(2)[1]


def test_a_wide_assignment_is_compared_without_log_z():
    grid = pgm.ising(60, 0.5, 0.1)
    found = grid.most_probable()
    assert found == grid.most_probable() == pickle.loads(pickle.dumps(found))
    assert found != pgm.ising(60, 0.5, -0.1).most_probable()


def test_a_wide_assignment_holds_its_probability(everything_is_wide):
    found, colder = (pgm.ising(3, coupling, 0.1).most_probable() for coupling in (0.5, 0.6))
    assert found.assignment == colder.assignment
    assert found != colder
    assert "%s %s" % found == "{} {}".format(*found)  # noqa: UP031
    assert found.index(found.log_probability) == 1
    saved = pickle.dumps(found)
    assert b"Solver" not in saved
    assert repr(pickle.loads(saved)) == repr(found)
    assert repr(found).endswith(f"={found.log_probability})")


@pytest.mark.parametrize("labels", [2, 3])
def test_a_conflict_that_swamps_the_rest_proves_nothing(labels):
    field, across = np.random.default_rng(0).normal(size=(30, 30, labels)), np.full((30, 29), 0.7)
    field[3, 3, 0], field[3, 4, 1], across[3, 3] = 1e15, 1e15, 5e14
    grid = pgm.potts(30, labels, (across, 0.7), field)
    for ask in grid.most_probable, grid.search_most_probable:
        with pytest.raises(pgm.TooLarge, match=r"^the factors .* conflict.*Use smaller energies"):
            ask()


def test_a_search_that_lacks_memory_says_so():
    grid = pgm.potts(60, 3, 0.5, 2 * np.random.default_rng(0).normal(size=(60, 60, 3)))
    with pgm.settings(memory_limit=5e6), pytest.raises(pgm.TooLarge, match=r"^searching.*raise"):
        grid.most_probable()
    with pgm.settings(memory_limit=2e7):
        assert len(grid.most_probable().assignment) == 60**2


def test_a_list_of_assignments_is_refused_before_log_z_is_summed(monkeypatch):
    grid = pgm.ising(30, 0.5, 0.1)
    monkeypatch.setattr(grid._solver, "log_weight", None)
    with pytest.raises(pgm.TooLarge) as refusal:
        grid.top_assignments(2)
    assert "log_partition" not in str(refusal.value)


def test_an_exact_query_gives_up_a_search_that_makes_no_headway(monkeypatch):
    rounds, run_round = [], best._Search.run_round

    def noted(self, number, work):
        rounds.append(number)
        run_round(self, number, work)

    monkeypatch.setattr(best._Search, "run_round", noted)
    monkeypatch.setattr(best, "_WORK", 3e8)
    spins = [pgm.Variable(number, [-1, 1]) for number in range(60)]
    weights = np.triu(np.random.default_rng(0).normal(size=(60, 60)), 1)
    glass = pgm.MarkovNet([pgm.Coupling(spins, spins, weights)])
    with pytest.raises(pgm.TooLarge, match="search_most_probable"):
        glass.most_probable()
    assert rounds == [0, 1]
    glass.search_most_probable(seed=0)
    assert rounds[2:] == [0, 1, 2]


def test_an_unproved_assignment_is_refused(monkeypatch):
    monkeypatch.setattr(best, "_WORK", 1e7)
    with pytest.raises(pgm.TooLarge, match="search_most_probable"):
        wide.spin_glass(60).most_probable()


@pytest.mark.parametrize("effort", [0, -1, math.inf, math.nan, "much", None])
def test_effort_must_be_a_positive_number(effort):
    for ask in pgm.ising(2).search_most_probable, pgm.ising(2).bound_log_partition:
        with pytest.raises(pgm.InvalidInput, match="effort"):
            ask(effort=effort)


def load(folder, name):
    model = pgm.load(folder / f"{name}.uai.gz")
    return model, pgm.load_evidence(folder / f"{name}.uai.evid", model)


@pytest.mark.parametrize(
    "name", ["Promedas_35", "Promedas_60", "Segmentation_17", "ImageAlignment_12"]
)
def test_published_optima(data, name):
    with open(data / "uai_map" / "INDEX.tsv") as index:
        row = next(row for row in csv.DictReader(index, delimiter="\t") if row["name"] == name)
    model, given = load(data / "uai_map", name)
    log_weight = model.log_partition(given | model.most_probable(given).assignment)
    assert log_weight == pytest.approx(float(row["toulbar2_log_weight"]), abs=1e-5)


@pytest.mark.parametrize("name", ["Grids_15", "linkage_14", "Pedigree_11", "DBN_11"])
def test_published_partition_functions(data, name):
    model, given = load(data / "uai", name)
    published = float((data / "uai" / f"{name}.uai.PR").read_text().split()[1]) * math.log(10)
    lower, upper = model.bound_log_partition(given, effort=0.05)
    assert lower - 1e-3 < published < upper + 1e-3  # It has six digits.
