"""The first query of a new network.

pgm builds a network from its CPTs, or intervenes on one variable, and then asks for one posterior.
pyAgrum copies the network and asks, with the faster of lazy propagation and elimination. The
queries are those of the `exact` group, and the note gives the largest difference.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

import pgm
from benchmarks.harness import DATA, Row, time_each
from benchmarks.jobs.exact import Query, in_pyagrum, queries_for

NETWORKS = ["asia", "alarm", "insurance", "hepar2", "win95pts"]


def built(net: pgm.BayesNet, query: Query) -> Any:
    """The answer of a network built from the CPTs."""
    return pgm.BayesNet(net.factors).query(*query).values


def intervened(net: pgm.BayesNet, query: Query) -> Any:
    """The answer once the first finding has been forced."""
    return net.do(dict([next(iter(query[1].items()))])).query(*query).values


def copied(theirs: Any, kind: Any, query: Query) -> Any:
    """pyAgrum's answer from a copy."""
    import pyagrum

    copy = pyagrum.BayesNet(theirs)
    engine = kind(copy)
    engine.setEvidence(query[1])
    engine.setTargets({query[0]})
    engine.makeInference()
    return engine.posterior(query[0]).toarray()


def rows() -> Iterator[Row]:
    """Each network, with pyAgrum on its default threads and on one."""
    import pyagrum

    pgm.warm()
    kinds, threads = [pyagrum.LazyPropagation, pyagrum.VariableElimination], (None, 1)
    for name in NETWORKS:
        net = pgm.load(DATA / "bif" / f"{name}.bif.gz")
        queries, theirs = queries_for(net, 50), in_pyagrum(net)
        numbered = [(t, {n: net.variables[n].index(s) for n, s in g.items()}) for t, g in queries]
        default, timings = pyagrum.getNumberOfThreads(), {}
        for count in threads:
            pyagrum.setNumberOfThreads(count or default)
            tried = (time_each(partial(copied, theirs, kind), numbered) for kind in kinds)
            timings[count] = min(tried, key=lambda timing: timing[0])
        pyagrum.setNumberOfThreads(default)
        (usual, expected), alone = timings[None], timings[1][0]
        seconds, answers = time_each(partial(built, net), queries)
        gap = max(np.abs(a - b).max() for a, b in zip(answers, expected, strict=True))
        note = f"{gap:.0e}; {alone / seconds:.2g}× pyAgrum on one thread"
        yield Row(f"build and query, {name}", seconds, "pyAgrum", usual, 2, note)
        seconds, _ = time_each(partial(intervened, net), queries)
        note = f"{alone / seconds:.2g}× pyAgrum on one thread"
        yield Row(f"intervene and query, {name}", seconds, "pyAgrum", usual, 2, note)
