"""Many rows at once, and EM.

Posteriors: 10,000 sampled cases, each with its own random fifth of the variables observed, go to
`predict_proba` as a DataFrame, once for each of six random targets. Reading the table and planning
are included. pyAgrum answers ten of the rows for each target, a query at a time with the fastest of
its engines, and its time is scaled to 10,000. EM: one pass from the same start, with one
pseudocount, on 2,000 cases with a fifth of the cells missing; both sides read the same CSV file.
The notes give the largest difference between the answers.
"""

import tempfile
import time
import tracemalloc
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import pgm
from benchmarks.harness import DATA, MID_SIZE, Row, best_time, limited, mean_row, time_each
from benchmarks.jobs.exact import in_pyagrum, largest_gap, time_pyagrum

ROWS = 10_000


def network(name: str) -> pgm.BayesNet:
    """One of the public networks."""
    return pgm.load(DATA / "bif" / f"{name}.bif.gz")


def with_missing(net: pgm.BayesNet, count: int, share: float) -> pd.DataFrame:
    """Sampled cases, each with this share of its cells missing."""
    width = len(net.variables)
    ranks = np.random.default_rng(0).random((count, width)).argsort(axis=1)
    return net.sample(count, seed=0).mask(ranks < round(share * width))


def posterior_rows(name: str) -> tuple[Row, Row]:
    """With categorical columns, and with columns of text."""
    net = network(name)
    table = with_missing(net, ROWS, 0.8)
    targets = np.random.default_rng(0).permutation(list(net.variables))[:6].tolist()
    queries = [
        (target, table.iloc[row].drop(target).dropna().to_dict())
        for row in range(10)
        for target in targets
    ]
    seconds, theirs = limited(time_pyagrum, net, queries, False)

    def timed(job: str, rows: pd.DataFrame) -> Row:
        net.predict_proba(rows, targets[0])
        ours, answers = time_each(lambda target: net.predict_proba(rows, target), targets)
        found = [[answer.to_numpy()[row]] for row in range(10) for answer in answers]
        return Row(job, ours, "pyAgrum", ROWS * seconds, 150, f"{largest_gap(found, theirs):.0e}")

    return timed(f"posteriors for 10,000 rows, {name}", table), timed(name, table.astype("str"))


def one_row() -> Iterator[Row]:
    """A fifth of alarm's variables are observed, and each has a cell."""
    net = network("alarm")
    table = with_missing(net, 1, 0.8)
    forms = {"a record": table.to_dict("records"), "a DataFrame of text": table.astype(object)}
    for form, rows in (forms | {"a DataFrame of categories": table}).items():
        ours = best_time(partial(net.predict_proba, rows, "HYPOVOLEMIA"))
        note = "target 200 µs" + " **missed**" * (ours > 2e-4)
        yield Row(f"posterior for one row, alarm, {form}", ours, note=note)


def pyagrum_em(net: pgm.BayesNet, path: Path) -> tuple[float, list[Any]]:
    """The time of one pass, and the CPTs after it."""
    import pyagrum

    template = in_pyagrum(net)
    start = time.perf_counter()
    learner = pyagrum.BNLearner(str(path), template, ["?"])
    learner.useSmoothingPrior(1)
    learner.useEMWithRateCriterion(1e-10, 0.0)
    learner.EMsetMaxIter(1)
    fitted = learner.learnParameters(template.dag())
    seconds = (time.perf_counter() - start) / learner.EMnbrIterations()
    axes = [list(reversed(cpt.names)) for cpt in net.factors]
    return seconds, [fitted.cpt(names[0]).reorganize(names).toarray().ravel() for names in axes]


def em_row() -> Row:
    """One pass on alarm."""
    net = network("alarm")
    table = with_missing(net, 2000, 0.2)
    states = {name: [f"s{i}" for i in range(len(v))] for name, v in net.variables.items()}
    for name, labels in states.items():
        table[name] = table[name].cat.rename_categories(labels)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "cases.csv"
        table.to_csv(path, index=False, na_rep="?")

        def one_pass() -> pgm.BayesNet:
            return pgm.BayesNet.fit(path, net.graph, pseudocount=1, states=states, iterations=1)

        ours, fitted = best_time(one_pass), one_pass()
        seconds, theirs = limited(pyagrum_em, net, path)
    found = [fitted.cpt(cpt.child.name).aligned(renamed(cpt, fitted)).values for cpt in net.factors]
    gap = largest_gap([[table.ravel() for table in found]], [theirs])
    return Row("one EM pass, alarm, 2,000 rows", ours, "pyAgrum", seconds, 200, f"{gap:.0e}")


def renamed(cpt: pgm.CPT, net: pgm.BayesNet) -> list[pgm.Variable]:
    """A CPT's family as another network declares it."""
    return [net.variables[name] for name in cpt.names]


def large_rows() -> Iterator[Row]:
    """Ten million cases of alarm, and the most memory held beyond the user's own table."""
    net = network("alarm")
    table = net.sample(10_000_000, seed=0)
    coded = table.size
    jobs = {
        "fit": lambda: pgm.BayesNet.fit(table, net.graph),
        "predict": lambda: net.predict(table, "HYPOVOLEMIA"),
    }
    for job, call in jobs.items():
        tracemalloc.start()
        call()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        note = f"peak {peak / 1e6:.0f} MB; the coded table is {coded / 1e6:.0f} MB"
        yield Row(f"{job}, alarm, ten million rows", best_time(call, warm_up=False), note=note)


def rows() -> Iterator[Row]:
    """The rows of the table."""
    categorical, text = zip(*map(posterior_rows, MID_SIZE), strict=True)
    yield from categorical
    yield mean_row("posteriors for 10,000 rows, mid-size mean", categorical, 100)
    yield mean_row("the same, from columns of text", text, 100)
    yield from one_row()
    yield em_row()
    yield from large_rows()
