import math
from itertools import product

import numpy as np
import pytest

import pgm
from pgm.bayesnet.structure.filling import redraw
from pgm.data.cases import Cases
from pgm.data.counts import family_counts


def test_the_draws_follow_the_marginal_likelihood():
    variables = tuple(
        pgm.Variable(name, size) for name, size in zip("ABCK", (2, 3, 2, 1), strict=True)
    )
    codes = np.array([[0, 0, 1, 1, 0], [0, 0, 2, 1, 0], [0, 0, 1, 1, 1], [0] * 5], np.int8)
    gaps, families = ([0, 1, 2], [4, 4, 3]), [[0], [0, 1], [0, 1, 3, 2], [3]]
    arrows, observed = np.zeros((4, 4), bool), np.ones(codes.shape, bool)
    arrows[[1, 2, 2, 2], [0, 0, 1, 3]], observed[gaps] = True, False
    filled, exact = Cases(variables, codes), np.zeros((2, 3, 2))
    log_gamma = np.vectorize(math.lgamma)
    for states in product(*map(range, exact.shape)):
        codes[gaps] = states
        for table in family_counts(filled, families):
            exact[states] += log_gamma(table + 1 / table.shape[-1]).sum()
            exact[states] -= log_gamma(table.sum(axis=-1) + 1).sum()
    rng, seen = np.random.default_rng(0), np.zeros(exact.shape)
    for _ in range(3000):
        redraw(filled, observed, arrows, 2, rng)
        seen[tuple(codes[gaps])] += 1 / 3000
    assert seen == pytest.approx(np.exp(exact) / np.exp(exact).sum(), abs=0.03)
