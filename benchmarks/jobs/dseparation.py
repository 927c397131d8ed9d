"""D-separation.

Random DAGs with up to three parents for each node. Each query has one node on each side and up
to three given, and is asked in a call of its own. pgm and networkx take names; pyAgrum and ciflypy
take node numbers, with their graphs and rules prepared beforehand. The chains show how the time
grows: their query is about the two ends, so every node is visited.
"""

from collections.abc import Iterator
from itertools import pairwise

import ciflypy
import networkx
import numpy as np

import pgm
from benchmarks.harness import Row, best_time, duration, time_each
from benchmarks.random_graphs import as_pyagrum, random_dag

_CIFLY_RULES = """
EDGES --> <--
SETS X, Z
START <-- AT X
OUTPUT ...

--> | <-- | current in Z
... | ... | current not in Z
"""


def rows() -> Iterator[Row]:
    """One query at three sizes, many in one call, then long chains."""
    for count, target in [(8, 2), (40, 2), (1000, 8)]:
        yield _random_queries(random_dag(count), target)
    for count, target in [(8, 3), (40, 10), (1000, 80)]:
        yield _many_queries(random_dag(count), target)
    for count in [10_000, 100_000, 1_000_000]:
        yield _chain(count)


def _cifly(dag: pgm.DAG):
    rules = ciflypy.Ruletable(_CIFLY_RULES, table_as_string=True)
    graph = ciflypy.Graph({"-->": list(zip(*dag.ends.tolist(), strict=True))}, rules)
    return lambda q: q[1] not in ciflypy.reach(graph, {"X": q[0], "Z": q[2]}, rules)


def _queries(dag: pgm.DAG, count: int) -> tuple[list[tuple], list[tuple]]:
    rng, names = np.random.default_rng(1), dag.nodes
    joined = np.unique(dag.ends)  # ciflypy knows a node only by its edges.
    draws = (rng.choice(joined, 2 + rng.integers(4), replace=False) for _ in range(count))
    numbered = [(x, y, given) for x, y, *given in map(np.ndarray.tolist, draws)]
    named = [(names[x], names[y], {names[z] for z in given}) for x, y, given in numbered]
    return numbered, named


def _many_queries(dag: pgm.DAG, target: float) -> Row:
    (numbered, named), agrum = _queries(dag, 20_000), as_pyagrum(dag)
    theirs, answers = time_each(lambda q: agrum.dSeparation(*q), numbered)
    assert dag.d_separated_many(named).tolist() == answers
    ours = best_time(lambda: dag.d_separated_many(named))
    job = f"20,000 queries in one call, {len(dag.nodes):,} nodes"
    return Row(job, ours, "pyAgrum", theirs * len(named), target)


def _random_queries(dag: pgm.DAG, target: float) -> Row:
    (numbered, named), names = _queries(dag, 300), dag.nodes
    agrum, digraph = as_pyagrum(dag), dag.to_networkx()

    for query in named * 100:  # Enough work for the kernel to be compiled.
        dag.d_separated(*query)
    ours, answers = time_each(lambda q: dag.d_separated(*q), named)
    peers = {
        "pyAgrum": time_each(lambda q: agrum.dSeparation(*q), numbered),
        "ciflypy": time_each(_cifly(dag), numbered),
        "networkx": time_each(lambda q: networkx.is_d_separator(digraph, *q), named),
    }
    assert all(theirs == answers for _, theirs in peers.values())
    fastest, *others = sorted(peers, key=lambda peer: peers[peer][0])
    note = ", ".join(f"{peer} {duration(peers[peer][0])}" for peer in others)
    return Row(
        f"random DAG of {len(names):,} nodes", ours, fastest, peers[fastest][0], target, note
    )


def _chain(count: int) -> Row:
    chain = pgm.DAG(pairwise(f"N{number}" for number in range(count)))
    first, last, cifly = chain.nodes[0], chain.nodes[-1], _cifly(chain)
    assert chain.d_separated(first, last) == cifly((0, count - 1, []))
    ours = best_time(lambda: chain.d_separated(first, last))
    theirs = best_time(lambda: cifly((0, count - 1, [])))
    note = f"{duration(ours / count)} a node"
    return Row(f"chain of {count:,} nodes", ours, "ciflypy", theirs, note=note)
