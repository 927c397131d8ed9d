"""Continuous, dynamic, decision and causal jobs at two sizes.

Each job runs at the size in its row and at a tenth of it, so a growth of 10× is linear. "First" is
the small job's first call in a new process that has compiled kernels on disk, imports included.
Commands read their files and write their output, in a process that has already started.
"""

import contextlib
import io
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import pgm
from benchmarks.harness import Row, best_time, duration, limited
from pgm.cli import main


class Subject:
    """Models, rows and files of one size, each made on first use."""

    def __init__(self, size: int, folder: Path) -> None:
        self.size, self.folder = size, folder

    def ladder(self, length: int) -> pgm.BayesNet:
        """A Gaussian chain, each link of which has a reading. One switch shifts all readings."""
        switch = pgm.Variable("S", 2)
        distributions, earlier = [pgm.CPT(switch, [0.5, 0.5])], {}
        for number in range(length):
            link, reading = pgm.Continuous(f"X{number}"), pgm.Continuous(f"Y{number}")
            distributions.append(pgm.LinearGaussian(link, 0, earlier, sd=1))
            distributions.append(
                pgm.LinearGaussian(reading, [0, 1], {link: 1}, sd=1, parents=switch)
            )
            earlier = {link: 0.8}
        return pgm.BayesNet(distributions)

    @cached_property
    def long(self) -> pgm.BayesNet:
        return self.ladder(self.size // 2)

    @cached_property
    def readings(self) -> dict[str, float]:
        return {f"Y{number}": 0.5 for number in range(self.size // 2)}

    @cached_property
    def short(self) -> pgm.BayesNet:
        return self.ladder(5)

    @cached_property
    def rows(self) -> pd.DataFrame:
        return self.short.sample(self.size, seed=0)

    @cached_property
    def gaps(self) -> pd.DataFrame:
        return self.rows.mask(np.random.default_rng(0).random(self.rows.shape) < 0.1)

    @cached_property
    def hmm(self) -> pgm.DynamicNet:
        return pgm.hmm([0.5, 0.5], [[0.9, 0.1], [0.2, 0.8]], [[0.7, 0.2, 0.1], [0.1, 0.3, 0.6]])

    @cached_property
    def symbols(self) -> pd.DataFrame:
        return self.hmm.sample(self.size, seed=0)[["Observation"]]

    @cached_property
    def level(self) -> pgm.DynamicNet:
        level, flow = pgm.Continuous("Level"), pgm.Continuous("Flow")
        drift = pgm.LinearGaussian(level, 0, {level.previous: 0.9}, sd=1)
        return pgm.DynamicNet(
            [pgm.LinearGaussian(level, sd=2)],
            [drift, pgm.LinearGaussian(flow, 0, {level: 1}, sd=1)],
        )

    @cached_property
    def flows(self) -> pd.DataFrame:
        return self.level.sample(self.size, seed=0)[["Flow"]]

    @cached_property
    def stages(self) -> pgm.InfluenceDiagram:
        """A machine that is seen, and then perhaps repaired, at each stage."""
        state = pgm.Variable("M0", 2)
        nodes: list[Any] = [pgm.CPT(state, [0.9, 0.1])]
        for stage in range(self.size):
            repair, after = pgm.Variable(f"R{stage}", 2), pgm.Variable(f"M{stage + 1}", 2)
            nodes.append(pgm.Decision(repair, knows=[state]))
            nodes.append(pgm.Utility(f"U{stage}", [[5, 2], [0, -1]], parents=[state, repair]))
            nodes.append(
                pgm.CPT(after, [[[0.8, 0.2], [1, 0]], [[0, 1], [0.9, 0.1]]], [state, repair])
            )
            state = after
        return pgm.InfluenceDiagram(nodes)

    @cached_property
    def asia(self) -> pd.DataFrame:
        return pgm.example("asia").sample(self.size, seed=0)

    def file(self, name: str) -> str:
        """The path of a file that holds one of the attributes."""
        thing = getattr(self, name)
        path = (
            self.folder
            / f"{name}{self.size}.{'csv' if isinstance(thing, pd.DataFrame) else 'json'}"
        )
        if not path.exists():
            thing.to_csv(path, index=False) if path.suffix == ".csv" else pgm.save(thing, path)
        return str(path)


def command(*arguments: str) -> None:
    """Run a command in this process."""
    with contextlib.redirect_stdout(io.StringIO()):
        main(list(arguments), standalone_mode=False)


ASIA, CHAIN = pgm.example("asia").graph, "State[-1] -> State -> Observation"
VARIABLES, ROWS, STEPS, DECISIONS = (
    (10_000, "variables"),
    (100_000, "rows"),
    (100_000, "steps"),
    (300, "decisions"),
)
FEWER_ROWS, FEWER_STEPS = (10_000, "rows"), (10_000, "steps")

JOBS: dict[str, tuple[tuple[int, str], Callable[[Subject], Any]]] = {
    "mixed `marginals`": (VARIABLES, lambda s: s.long.marginals(s.readings).to_dict()),
    "mixed `sample`": (ROWS, lambda s: s.short.sample(s.size, {"Y4": 1}, seed=0)),
    "mixed `predict`, with gaps": (ROWS, lambda s: s.short.predict(s.gaps, "S")),
    "mixed `impute`": (ROWS, lambda s: s.short.impute(s.gaps)),
    "mixed `log_likelihood`": (ROWS, lambda s: s.short.log_likelihood(s.rows)),
    "mixed `fit`": (ROWS, lambda s: pgm.BayesNet.fit(s.rows, s.short.graph)),
    "mixed `fit`, with gaps": (FEWER_ROWS, lambda s: pgm.BayesNet.fit(s.gaps, s.short.graph)),
    "mixed `learn_structure`": (ROWS, lambda s: pgm.learn_structure(s.rows, seed=0)),
    "mixed `check_structure`": (ROWS, lambda s: pgm.check_structure(s.rows, s.short.graph)),
    "`pgm query`, mixed": (VARIABLES, lambda s: command("query", s.file("long"), "-g", "Y0=1")),
    "`pgm predict`, mixed": (
        ROWS,
        lambda s: command("predict", s.file("short"), s.file("gaps"), "X0"),
    ),
    "`pgm learn`, mixed": (ROWS, lambda s: command("learn", s.file("rows"), "--seed", "0")),
    "HMM `smooth`": (STEPS, lambda s: s.hmm.smooth(s.symbols)["State"]),
    "HMM `most_probable`": (STEPS, lambda s: s.hmm.most_probable(s.symbols)),
    "HMM `sample`": (STEPS, lambda s: s.hmm.sample(s.size, seed=0)),
    "HMM `fit`": (
        FEWER_STEPS,
        lambda s: pgm.DynamicNet.fit(s.symbols, CHAIN, latent={"State": 2}, seed=0),
    ),
    "Kalman `smooth`": (STEPS, lambda s: s.level.smooth(s.flows)["Level"]),
    "`unroll`": (FEWER_STEPS, lambda s: s.hmm.unroll(s.size)),
    "`pgm time smooth`": (
        STEPS,
        lambda s: command("time", "smooth", s.file("level"), s.file("flows")),
    ),
    "`solve`": (DECISIONS, lambda s: s.stages.solve().expected_utility),
    "`pgm decide`": (DECISIONS, lambda s: command("decide", s.file("stages"))),
    "`estimate_effect`": (
        ROWS,
        lambda s: pgm.estimate_effect(s.asia, ASIA, "bronc", "dysp", seed=0),
    ),
    "`bound_effect`": (
        ROWS,
        lambda s: pgm.bound_effect(s.asia, "bronc -> dysp; bronc <-> dysp", "bronc", "dysp"),
    ),
    "`pgm effect`": (ROWS, lambda s: command("effect", "asia", s.file("asia"), "bronc", "dysp")),
    "`learn_markov_structure`": (ROWS, lambda s: pgm.learn_markov_structure(s.asia, seed=0)),
    "`pgm learn-markov`": (ROWS, lambda s: command("learn-markov", s.file("asia"))),
}


def first_call(name: str, folder: Path) -> float:
    """The seconds of the small job, with what it needs to make first."""
    (size, _), job = JOBS[name]
    start = time.perf_counter()
    job(Subject(size // 10, folder))
    return time.perf_counter() - start


def job_row(name: str, folder: Path) -> Row:
    """The large job comes first, so that the small one finds its kernels loaded."""
    (size, unit), job = JOBS[name]
    subjects = Subject(size, folder), Subject(size // 10, folder)
    large, small = (best_time(lambda own=own: job(own), 0.1) for own in subjects)
    note = f"growth {large / small:.0f}×; first {duration(limited(first_call, name, folder))}"
    return Row(f"{name}, {size:,} {unit}", large, note=note)


def rows() -> Iterator[Row]:
    """Each job."""
    with tempfile.TemporaryDirectory() as folder:
        yield from (job_row(name, Path(folder)) for name in JOBS)
