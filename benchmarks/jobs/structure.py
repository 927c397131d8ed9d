"""Structure learning.

Both sides get the same 20,000 sampled rows, already read: pgm from a DataFrame, whose coding is
timed, and pyAgrum into a `BNLearner`, whose building is not. Both may use every core.
"Hill climbing" is `score="bic", effort=0`. "Search" adds the default effort, and is the row to
hold against the target, since one greedy climb may end above or below another by luck. Scores are
BIC in nats, less pyAgrum's. The distance is the number of pairs of nodes on which the CPDAG differs
from the true one; there, both sides run with their defaults, which is MIIC for pyAgrum. The default
score was chosen on other samples of these networks and four more.
"""

import time
from collections.abc import Iterator

import pandas as pd

import pgm
from benchmarks.harness import DATA, Failed, Row, best_time, limited, mean_row
from pgm.runtime.parallel import thread_count

NETWORKS = ["alarm", "hepar2", "andes"]
ROWS = 20_000


def rows() -> Iterator[Row]:
    """Speed with BIC, then how near the defaults come to the truth."""
    nets = {name: pgm.load(DATA / "bif" / f"{name}.bif.gz") for name in NETWORKS}
    samples = {name: net.sample(ROWS, seed=0) for name, net in nets.items()}
    pairs = [_with_bic(name, samples[name]) for name in NETWORKS]
    for group, job, target in zip(
        zip(*pairs, strict=True), ["hill climbing", "search"], [None, 10], strict=True
    ):
        yield from group
        yield mean_row(f"{job} with BIC, mean", group, target)
    for name in NETWORKS:
        yield _by_default(name, samples[name], nets[name].graph)
    yield from _sachs()
    yield _titanic()


def _with_bic(name: str, frame: pd.DataFrame) -> list[Row]:
    theirs, their_dag = limited(_pyagrum, frame, "climbing")
    their_score = pgm.score_structure(frame, their_dag, score="bic")
    found = []
    for job, effort in [("hill climbing", 0), ("search", 1)]:
        ours, dag = _pgm(frame, score="bic", effort=effort)
        lead = ROWS * (pgm.score_structure(frame, dag, score="bic") - their_score)
        found.append(Row(f"{job} with BIC, {name}", ours, "pyAgrum", theirs, note=f"{lead:+,.0f}"))
    return found


def _by_default(name: str, frame: pd.DataFrame, truth: pgm.DAG) -> Row:
    ours, dag = _pgm(frame)
    job, note = f"default method, {name}", f"distance {dag.compare(truth).distance}"
    try:
        theirs, their_dag = limited(_pyagrum, frame, "MIIC", seconds=240)
    except Failed as failure:
        return Row(job, ours, "pyAgrum", note=f"{note}; pyAgrum: {failure}")
    return Row(
        job, ours, "pyAgrum", theirs, note=f"{note}; pyAgrum {their_dag.compare(truth).distance}"
    )


def _sachs() -> Iterator[Row]:
    frame = pd.read_csv(DATA / "csv" / "sachs.discrete.tsv", sep="\t")
    lines = (DATA / "csv" / "sachs.ground-truth.txt").read_text().splitlines()
    truth = pgm.DAG([tuple(line.split()[1::2]) for line in lines if "-->" in line])
    true_pairs = set(map(frozenset, truth.edges))

    def verdict(dag: pgm.DAG) -> str:
        pairs = set(map(frozenset, dag.edges))
        found, extra = len(pairs & true_pairs), len(pairs - true_pairs)
        return f"{found} of 20 joined, {extra} extra, distance {dag.compare(truth).distance}"

    for job, score, method in [("default method", None, "MIIC"), ("BIC", "bic", "climbing")]:
        (ours, dag), (theirs, their_dag) = _pgm(frame, score=score), _pyagrum(frame, method)
        note = f"{verdict(dag)}; pyAgrum {verdict(their_dag)}"
        yield Row(f"{job}, Sachs (5,400 measured rows)", ours, "pyAgrum", theirs, note=note)


def _titanic() -> Row:
    unused = ["PassengerId", "Name", "Ticket", "Cabin"]
    frame = pd.read_csv(DATA / "csv" / "titanic_train.csv").drop(columns=unused)
    binned = pgm.discretize(frame, ["Age", "Fare", "SibSp", "Parch"], 3).apply(frame)
    seconds = best_time(lambda: pgm.edge_strength(binned, seed=0), seconds=3)
    return Row("edge_strength, Titanic with missing values", seconds, note="100 replicates")


def _pgm(frame: pd.DataFrame, **options: object) -> tuple[float, pgm.DAG]:
    dag = pgm.learn_structure(frame, seed=0, **options)
    return best_time(lambda: pgm.learn_structure(frame, seed=0, **options), warm_up=False), dag


def _pyagrum(frame: pd.DataFrame, method: str) -> tuple[float, pgm.DAG]:
    import pyagrum

    learner = pyagrum.BNLearner(frame.astype(str))
    learner.setNumberOfThreads(thread_count())
    if method == "climbing":
        learner.useGreedyHillClimbing().useScoreBIC().useNoPrior()
    start = time.perf_counter()
    arcs = learner.learnDAG().arcs()
    seconds = time.perf_counter() - start
    return seconds, pgm.DAG([tuple(map(learner.nameFromId, arc)) for arc in arcs], list(frame))
