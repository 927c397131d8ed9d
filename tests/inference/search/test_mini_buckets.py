"""Each bound by itself, at every size of mini-bucket, against brute force."""

import numpy as np
import pytest
from scipy.special import logsumexp

from pgm.inference.elimination.planner import plan_elimination
from pgm.inference.log_tables import scopes_within
from pgm.inference.search.mini_buckets import MiniBuckets, work_of
from pgm.inference.search.partition import cutset, mini_buckets
from pgm.inference.search.structured_mean_field import lower_bound
from pgm.inference.search.subproblems import conditioned
from pgm.runtime.kernel import Kernel
from tests.reference import wide

LIMITS = [1, 12, 10**6]


def problems(count):
    """What the evidence leaves, a random order, and all the log weights of that."""
    rng = np.random.default_rng(0)
    for model, given, likelihood, logs in wide.questions(count):
        graph = model._solver.graph
        if problem := conditioned(graph, model._domain.evidence(given, likelihood)):
            logs = logs[np.ix_(*np.split(problem.origins, problem.state_starts[1:-1]))]
            yield (
                problem,
                problem.outward(rng.permutation(logs.ndim)),
                logs - graph.log_scale,
            )


def tree_of(problem, order, limit):
    partition = mini_buckets(problem.tables.structure, order, limit)
    return MiniBuckets(problem.tables, partition), work_of(partition)


@pytest.mark.parametrize("limit", LIMITS)
def test_bounds_on_the_maximum_its_cells_and_its_states(limit):
    for problem, order, logs in problems(40):
        buckets, work = tree_of(problem, order, limit)
        bound, states = buckets.bound_maximum(30 * work, -np.inf), buckets.decoded()
        shifted = problem.with_values(buckets.shifted())
        of_cells, of_states = buckets.regrets()
        assert bound >= logs.max() - 1e-8
        if limit == LIMITS[-1]:
            assert bound == pytest.approx(logs.max()) == logs[tuple(states)]
        for cell in np.argsort(-logs, axis=None)[:20]:
            states = np.array(np.unravel_index(cell, logs.shape))
            assert shifted.log_weight(states) == pytest.approx(logs.flat[cell], abs=1e-8)
            regret = max(
                of_cells[problem.cells_at(states)].max(initial=0),
                of_states[problem.marked(states)].max(),
            )
            assert bound - regret >= logs.flat[cell] - 1e-8


@pytest.mark.parametrize("limit", LIMITS)
def test_bounds_on_the_sum(limit):
    for problem, order, logs in problems(40):
        buckets, work = tree_of(problem, order, limit)
        first, tuned = tree_of(problem, order, limit)[0].bound_sum(0), buckets.bound_sum(60 * work)
        total = logsumexp(logs)
        assert first >= tuned >= total - 1e-8
        if total > -np.inf:
            start = np.array(np.unravel_index(logs.argmax(), logs.shape))
            lower = lower_bound(problem, start, order, limit, 1e6)
            assert logs.max() - 1e-8 <= lower <= total + 1e-8
            if limit == LIMITS[-1]:
                assert lower == pytest.approx(total) == tuned


def test_interpreted_and_compiled_bounds_are_the_same(monkeypatch):
    grid, order, found = wide.spin_glass(4), np.arange(16), []
    problem = conditioned(grid._solver.graph, grid._domain.evidence())
    for way in "interpreted", "compiled":
        monkeypatch.setattr(Kernel, "sized", lambda self, work, way=way: getattr(self, way))
        (summing, work), (maximising, _) = tree_of(problem, order, 8), tree_of(problem, order, 8)
        found.append((summing.bound_sum(20 * work), maximising.bound_maximum(5 * work, -np.inf)))
    assert found[0] == pytest.approx(found[1], rel=1e-12)


def test_products_keep_to_the_limit():
    grid = wide.spin_glass(20)
    problem = conditioned(grid._solver.graph, grid._domain.evidence())
    order = problem.outward(np.array([210]))
    assert mini_buckets(problem.tables.structure, order, 256).products.max() == 256
    is_free = ~cutset(problem.tables.structure, order, 256)
    plan = plan_elimination(scopes_within(problem.tables, is_free), order=order)
    assert plan.costs.largest <= 128
    assert is_free.mean() > 0.75
