"""Every kind of query on awkward shapes.

The shapes are random Bayesian networks: a star with 5,000 children, a chain of four variables with
1,000 states each, 10,000 unconnected pairs, a 10 × 200 grid, one table over 19 binary variables,
and a chain of 10,000. A fifth of the variables are given, and tables have 200 rows. Each job also
runs on a shape a tenth the size, so a growth of 10× is linear. A row gives the slowest shape and
the worst growth among the shapes that take over 20 ms. The last rows set all marginals beside
pyAgrum, which has 10 s.
"""

import contextlib
import gc
import io
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

import pgm
from benchmarks.harness import Failed, Row, limited
from benchmarks.jobs.exact import largest_gap, time_pgm, time_pyagrum
from pgm.cli import main

SHAPES: dict[str, Callable[[float], tuple[list[tuple[int, int]], int]]] = {
    "star": lambda size: ([(0, i + 1) for i in range(int(5000 * size))], 2),
    "many states": lambda size: ([(0, 1), (1, 2), (2, 3)], int(1000 * size**0.5)),
    "parts": lambda size: ([(2 * i, 2 * i + 1) for i in range(int(10_000 * size))], 2),
    "grid": lambda size: (
        [(i, i + d) for i in range(int(2000 * size)) for d in (1, 10) if d > 1 or i % 10 < 9],
        2,
    ),
    "wide table": lambda size: ([(i + 1, 0) for i in range(round(18 + np.log2(size)))], 2),
    "chain": lambda size: ([(i, i + 1) for i in range(int(10_000 * size))], 2),
}


class Subject:
    """A network of one shape and size, with evidence, rows and files to go with it."""

    def __init__(self, shape: str, size: float, folder: Path) -> None:
        pairs, states = SHAPES[shape](size)
        self.edges = [(f"X{a}", f"X{b}") for a, b in pairs]
        self.net = pgm.BayesNet.random(self.edges, states, seed=0)
        self.graph, self.last = self.net.graph, list(self.net.variables)[-1]
        observed = [
            name for name in list(self.net.variables)[2::5] if name not in ("X0", "X1", self.last)
        ]
        self.given = dict.fromkeys(observed, 0)
        self.rows = self.net.sample(200, seed=0)
        self.incomplete = self.rows.copy()
        self.incomplete[["X0", self.last]] = np.nan
        self.far = "X2" if shape == "wide table" else self.last
        self.stem = folder / f"{shape} {size}"
        pgm.save(self.net, f"{self.stem}.bif")
        pgm.save(self.net, f"{self.stem}.json")

    def command(self, name: str, *arguments: str) -> None:
        """Run a command on the network's BIF file, in this process."""
        with contextlib.redirect_stdout(io.StringIO()):
            main([name, f"{self.stem}.bif", *arguments], standalone_mode=False)


JOBS: dict[str, Callable[[Subject], Any]] = {
    "DAG": lambda s: pgm.DAG(s.edges),
    "BayesNet": lambda s: pgm.BayesNet(s.net.factors),
    "d_separated": lambda s: s.graph.d_separated("X1", s.far, list(s.given)[1:]),
    "explain_separation": lambda s: str(s.graph.explain_separation("X1", s.far)),
    "markov_blanket": lambda s: s.graph.markov_blanket("X0"),
    "moral": lambda s: s.graph.moral(),
    "cpdag": lambda s: s.graph.cpdag(),
    "minimum_separator": lambda s: s.graph.minimum_separator("X1", s.far),
    "adjustment_sets": lambda s: next(s.graph.adjustment_sets("X1", s.far), None),
    "is_imap": lambda s: s.graph.is_imap(s.net),
    "independent": lambda s: s.net.independent("X1", s.far),
    "query": lambda s: s.net.query("X1", s.given),
    "marginals": lambda s: s.net.marginals(s.given).to_dict(),
    "log_probability": lambda s: s.net.log_probability(s.given),
    "most_probable": lambda s: s.net.most_probable(s.given),
    "top_assignments": lambda s: s.net.top_assignments(10, s.given),
    "plan": lambda s: str(s.net.plan("X1", s.given)),
    "do": lambda s: s.net.do({"X1": 0}),
    "mutual_information": lambda s: s.net.mutual_information("X1", s.given),
    "sensitivity": lambda s: s.net.sensitivity("X1", 0, s.given),
    "conditional": lambda s: s.net.conditional("X1", "X0", s.given),
    "compare": lambda s: s.net.compare({"before": {}, "after": s.given}),
    "explain": lambda s: s.net.explain("X1", dict(list(s.given.items())[:20])),
    "tornado": lambda s: s.net.tornado("X1", 0, s.given),
    "junction_tree": lambda s: s.net.junction_tree(),
    "without_edge": lambda s: s.net.without_edge(*s.edges[0]),
    "rename": lambda s: s.net.rename({"X1": "Y"}),
    "DAG.compare": lambda s: s.graph.compare(s.graph.without_edge(*s.edges[0])),
    "identify": lambda s: str(s.graph.identify("X1", s.far)),
    "counterfactual": lambda s: s.net.counterfactual(s.far, {"X1": 0}),
    "search_most_probable": lambda s: s.net.search_most_probable(s.given, seed=0),
    "bound_log_partition": lambda s: s.net.bound_log_partition(s.given),
    "sample": lambda s: s.net.sample(200, given=s.given, seed=0),
    "likelihood_weighting": lambda s: s.net.likelihood_weighting(200, given=s.given, seed=0),
    "gibbs": lambda s: s.net.gibbs(50, given=s.given, seed=0).marginals(check=False),
    "metropolis": lambda s: s.net.metropolis(50, given=s.given, seed=0),
    "loopy_bp": lambda s: s.net.loopy_bp(given=s.given, iterations=20),
    "estimate_log_partition": lambda s: s.net.estimate_log_partition(
        given=s.given, runs=16, steps=20, seed=0, check=False
    ),
    "predict_proba": lambda s: s.net.predict_proba(s.incomplete, "X1"),
    "impute": lambda s: s.net.impute(s.incomplete),
    "log_likelihood": lambda s: s.net.log_likelihood(s.incomplete),
    "BayesNet.fit": lambda s: pgm.BayesNet.fit(s.rows, s.graph, states=s.net.variables),
    "update": lambda s: s.net.update(s.rows, weight=10),
    "save BIF": lambda s: pgm.save(s.net, f"{s.stem}.bif"),
    "load BIF": lambda s: pgm.load(f"{s.stem}.bif"),
    "save JSON": lambda s: pgm.save(s.net, f"{s.stem}.json"),
    "load JSON": lambda s: pgm.load(f"{s.stem}.json"),
    "pgm query": lambda s: s.command("query"),
    "pgm info": lambda s: s.command("info"),
}


def timed(job: Callable[[Subject], Any], subject: Subject) -> float | None:
    """One run's time, or None for a refusal. Finding no separator is an answer."""
    start = time.perf_counter()
    try:
        with contextlib.suppress(pgm.NoSeparator):
            job(subject)
    except pgm.TooLarge:
        return None
    return time.perf_counter() - start


def job_row(name: str, subjects: dict[str, list[Subject]]) -> Row:
    """One job over all shapes. A first run loads kernels, so quick runs are made twice."""
    times, growths, refused = {}, {}, []
    for shape, (small, large) in subjects.items():
        short = min(timed(JOBS[name], small) or np.inf for _ in range(2))
        long = timed(JOBS[name], large)
        if long is None:
            refused.append(shape)
            continue
        times[shape] = long if long < 15 * short else timed(JOBS[name], large)
        if times[shape] > 0.02:
            growths[shape] = times[shape] / short
    notes = [max(times, key=times.get)]
    if growths:
        notes.append(f"growth {max(growths.values()):.0f}× ({max(growths, key=growths.get)})")
    if refused:
        notes.append(f"refused: {', '.join(refused)}")
    return Row(f"`{name}`", max(times.values()), note="; ".join(notes))


def rows() -> Iterator[Row]:
    """Each job, then each shape beside pyAgrum."""
    with tempfile.TemporaryDirectory() as folder:
        subjects = {
            shape: [Subject(shape, size, Path(folder)) for size in (0.1, 1)] for shape in SHAPES
        }
        gc.freeze()  # Otherwise a job pays for the collector to scan all the other subjects.
        yield from (job_row(name, subjects) for name in JOBS)
    for shape, (_, subject) in subjects.items():
        job = f"all marginals, {shape}"  # Two queries, lest pyAgrum repeat its last answer.
        queries = [("X1", dict.fromkeys(subject.given, state)) for state in (0, 1)]
        ours, answers = time_pgm(subject.net, queries, every=True)
        try:
            theirs, their_answers = limited(time_pyagrum, subject.net, queries, True, seconds=10)
        except Failed as failure:
            yield Row(job, ours, note=f"pyAgrum: {failure}")
        else:
            yield Row(job, ours, "pyAgrum", theirs, 2, f"{largest_gap(answers, their_answers):.0e}")
