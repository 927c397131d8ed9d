"""Exact inference on the 24 Bayesian networks.

The evidence is a random fifth of the variables of a sampled case, new for every call, and the
target is one of the others. The model is loaded and pgm is compiled. pyAgrum's time is the best of
lazy propagation and either elimination (one posterior) or Shafer–Shenoy (all marginals), each both
reused and built afresh. Every answer is compared, and so are the marginals with no evidence; the
note gives the largest difference.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

import pgm
from benchmarks.harness import DATA, MID_SIZE, Failed, Row, limited, mean_row, time_each

Query = tuple[str, dict[str, Any]]
Timing = tuple[float, list[Any]]


def queries_for(net: pgm.BayesNet, count: int) -> list[Query]:
    """Seeded (target, evidence) pairs."""
    rng, names, queries = np.random.default_rng(0), list(net.variables), []
    for case in net.sample(count, seed=0).to_dict("records"):
        target, *others = (names[i] for i in rng.permutation(len(names)))
        queries.append((target, {name: case[name] for name in others[: round(len(names) / 5)]}))
    return queries


def in_pyagrum(net: pgm.BayesNet) -> Any:
    """The same network with the same digits, which pyAgrum's own reader would round."""
    import pyagrum

    theirs = pyagrum.BayesNet()
    for name, variable in net.variables.items():
        theirs.add(pyagrum.LabelizedVariable(name, "", [f"s{i}" for i in range(len(variable))]))
    for cpt in net.factors:
        for parent in reversed(cpt.parents):
            theirs.addArc(parent.name, cpt.child.name)
        theirs.cpt(cpt.child.name).fillWith(cpt.values.ravel().tolist())
    return theirs


def time_pyagrum(net: pgm.BayesNet, queries: list[Query], every: bool) -> Timing:
    """The mean time and the answers of the engine that is fastest on the first queries."""
    import pyagrum

    theirs = in_pyagrum(net)
    numbered = [
        (t, {n: net.variables[n].index(s) for n, s in given.items()}) for t, given in queries
    ]

    def asker(kind: Any, reuse: bool) -> Callable[[Query], Any]:
        kept = kind(theirs) if reuse else None

        def ask(query: Query) -> Any:
            target, given = query
            engine = kept or kind(theirs)
            engine.setEvidence(given)
            if not every:
                engine.setTargets({target})
            engine.makeInference()
            return [
                engine.posterior(name).toarray() for name in (net.variables if every else [target])
            ]

        return ask

    kinds = [
        pyagrum.LazyPropagation,
        pyagrum.ShaferShenoyInference if every else pyagrum.VariableElimination,
    ]
    trials = []
    for kind in kinds:
        for reuse in [True, False]:
            if not trials or min(trials)[0] < 0.3:
                ask = asker(kind, reuse)
                trials.append((time_each(ask, numbered[:5], 0.02)[0], len(trials), ask))
    return time_each(min(trials)[2], numbered, 0.2)


def time_pgm(net: pgm.BayesNet, queries: list[Query], every: bool) -> Timing:
    """The mean time and the answers."""

    def ask(query: Query) -> Any:
        return net.marginals(query[1]) if every else net.query(*query)

    rounds = [time_each(ask, queries, 0.2) for _ in range(5)]  # The first ones load the kernels.
    seconds, answers = min(rounds, key=lambda timing: timing[0])
    return seconds, [[f.values for f in (a.values() if every else [a])] for a in answers]


def largest_gap(ours: list[Any], theirs: list[Any]) -> float:
    """The largest difference between two lists of answers."""
    pairs = zip(ours, theirs, strict=True)
    return max(float(np.abs(np.concatenate(a) - np.concatenate(b)).max()) for a, b in pairs)


def pyagrum_answers(net: pgm.BayesNet, queries: list[Query]) -> list[Timing]:
    """One posterior, then all marginals."""
    return [time_pyagrum(net, queries, every) for every in [False, True]]


def pyagrum_priors(net: pgm.BayesNet) -> list[Any]:
    """Every marginal with no evidence."""
    import pyagrum

    theirs = in_pyagrum(net)
    engine = pyagrum.LazyPropagation(theirs)
    return [engine.posterior(name).toarray() for name in net.variables]


def network_rows(name: str) -> tuple[Row, Row]:
    """The two rows of one network."""
    net = pgm.load(DATA / "bif" / f"{name}.bif.gz")
    queries = queries_for(
        net, 50 if len(net.variables) < 120 and net.free_parameters < 80_000 else 6
    )
    ours = [time_pgm(net, queries, every) for every in [False, True]]
    priors = [marginal.values for marginal in net.marginals().values()]
    jobs = f"one posterior, {name}", f"all marginals, {name}"
    try:
        theirs = limited(pyagrum_answers, net, queries, seconds=60)
    except Failed as failure:
        return tuple(
            Row(job, a[0], "pyAgrum", note=f"pyAgrum: {failure}")
            for job, a in zip(jobs, ours, strict=True)
        )
    try:
        gap = largest_gap([priors], [limited(pyagrum_priors, net, seconds=20)])
        prior_note = f"; {gap:.0e} with no evidence"
    except Failed as failure:
        prior_note = f"; with no evidence, pyAgrum: {failure}"
    return tuple(
        Row(job, a[0], "pyAgrum", b[0], 2, f"{largest_gap(a[1], b[1]):.0e}{note}")
        for job, a, b, note in zip(jobs, ours, theirs, ["", prior_note], strict=True)
    )


def rows() -> Iterator[Row]:
    """Each network, then the means over the six mid-size ones."""
    names = sorted(path.name.split(".")[0] for path in (DATA / "bif").glob("*.bif.gz"))
    pairs = {name: network_rows(name) for name in names}
    for kind, (job, target) in enumerate([("one posterior", 10), ("all marginals", 50)]):
        yield mean_row(
            f"**{job}, mid-size mean**", (pairs[name][kind] for name in MID_SIZE), target
        )
        yield from (pair[kind] for pair in pairs.values())
