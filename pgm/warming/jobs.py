"""A tiny job of each kind, which between them call every kernel as real jobs do."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

import numpy as np

import pgm
from pgm.bayesnet import DiscreteBayesNet

if TYPE_CHECKING:
    import pandas as pd

_GIVEN = {"dysp": "yes"}


def _rows(missing: bool = False) -> pd.DataFrame:
    """Made without a sampler, so that no job compiles another's kernels."""
    import pandas as pd

    rng = np.random.default_rng(0)
    names = list(pgm.example("sprinkler").variables)
    states = rng.integers(2, size=(400, len(names))).astype(float)
    states[:, 1:] = np.where(rng.random((400, len(names) - 1)) < 0.5, states[:, :1], states[:, 1:])
    if missing:
        states[rng.random(states.shape) < 0.3] = np.nan
    return pd.DataFrame(states, columns=names)


def _network() -> DiscreteBayesNet:
    return pgm.BayesNet.random(pgm.example("sprinkler").graph, seed=0)


def _wide_grid() -> pgm.MarkovNet:
    """Anything narrower would be solved exactly."""
    return pgm.ising(26, coupling=0.1)


def _elimination() -> None:
    pgm.example("asia").marginals(_GIVEN, engine="elimination")
    pgm.example("asia").most_probable(_GIVEN)


def _contraction() -> None:
    pgm.ising(19, coupling=0.1).log_partition()


def _junction_tree() -> None:
    pgm.example("asia").marginals(_GIVEN, engine="junction_tree")


def _sampling() -> None:
    pgm.example("asia").sample(10_000, seed=0)


def _structure() -> None:
    pgm.BayesNet.fit(_rows(), _network().graph)
    pgm.learn_structure(_rows(), method="search", seed=0)


def _prediction() -> None:
    _network().predict_proba(_rows(missing=True), "Rain")


def _markov_chains() -> None:
    _wide_grid().gibbs(10, seed=0)


def _rbm() -> None:
    rbm = pgm.RBM.fit(np.eye(4), hidden=128, method="pcd", epochs=1, batch_size=4, seed=0)
    pgm.MarkovNet(rbm.factors).most_probable()
    wide = pgm.RBM.fit(np.eye(32), hidden=128, epochs=1, seed=0)
    wide.estimate_log_likelihood(np.eye(32), steps=1, check=False)
    pgm.RBM.fit(np.eye(4) + 1, hidden=2, missing="unstored", epochs=1, seed=0)


def _missing_values() -> None:
    _network().update(_rows(missing=True), iterations=1)
    _network().impute(_rows(missing=True))


def _graphs() -> None:
    dag = pgm.DAG(pgm.example("asia").graph)
    dag.d_separated(["tub"], "smoke")
    dag.d_separated_many([("tub", "smoke")])
    dag.explain_separation("tub", "smoke", "dysp")
    dag.minimum_separator("asia", "dysp")
    dag.ancestors("dysp")
    dag.cpdag()


def _other_estimates() -> None:
    grid = _wide_grid()
    grid.gibbs(10, temperatures=2, seed=0)
    grid.loopy_bp()
    with suppress(pgm.NotConverged):
        grid.estimate_log_partition(runs=16, steps=16, seed=0)
    pgm.example("asia").likelihood_weighting(100, _GIVEN, seed=0)
    pgm.BoltzmannMachine.fit(np.eye(3), method="pcd", updates=1, seed=0)


def _other_structure() -> None:
    for method in ("exact", "pc", "chow_liu"):
        pgm.learn_structure(_rows(), method=method, seed=0)
    pgm.learn_structure(_rows(missing=True), seed=0)
    pgm.score_structure(_rows(), pgm.example("sprinkler").graph)


def _search() -> None:
    grid = pgm.potts(26, 3, coupling=-0.5, field=np.sin(np.arange(26 * 26 * 3)).reshape(26, 26, 3))
    grid.search_most_probable(effort=0.01, seed=0)
    grid.bound_log_partition(effort=0.01)
    pgm.ising(26, field=np.sin(np.arange(26 * 26)).reshape(26, 26)).search_most_probable()


def _decisions() -> None:
    pgm.example("oil").solve()


def _continuous() -> None:
    rows = dict(zip("XY", np.random.default_rng(0).normal(size=(2, 40)), strict=True))
    pgm.BayesNet.fit(rows, "X -> Y").marginals({"Y": 0.0})
    for method in ("order", "exact", "pc"):
        pgm.learn_structure(rows, method=method, seed=0)
    pgm.score_structure(rows, "X -> Y")


def _time() -> None:
    for states in (5, 2):
        chain = pgm.hmm([1 / states] * states, np.eye(states), np.eye(states) * 0.9 + 0.1 / states)
        chain.most_probable(chain.sample(3, seed=0)[["Observation"]])
        chain.smooth([0, 1])
    chain.smooth([0] * 120)  # The other state fades so far that this is done again in logs.
    level = pgm.Continuous("Level")
    walk = pgm.LinearGaussian(level, 0, {level.previous: 1}, sd=1)
    pgm.DynamicNet([pgm.LinearGaussian(level, sd=1)], [walk]).smooth({"Level": [None, 1.0]})
    regime = pgm.Variable("Regime", ["low", "high"])
    reading = pgm.LinearGaussian(level, [0, 1], sd=1, parents=[regime])
    first = pgm.CPT(regime, [0.5, 0.5])
    stay = pgm.CPT(regime, np.eye(2), [regime.previous])
    pgm.DynamicNet([first], [stay, reading]).smooth({"Level": [0.0, 1.0]})


def _layout() -> None:
    from pgm.plot.annealing import annealed

    annealed(np.full((2, 2), 30.0), [(0, 1, True)], np.eye(2))


JOBS: list[Callable[[], None]] = [
    _structure,
    _markov_chains,
    _rbm,
    _prediction,
    _missing_values,
    _other_structure,
    _continuous,
    _layout,
    _decisions,
    _time,
    _contraction,
    _other_estimates,
    _search,
    _graphs,
    _sampling,
    _junction_tree,
    _elimination,
]
"""In the order for a spare core. The user's own process is likely to start from the other end."""
