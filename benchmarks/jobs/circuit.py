"""All marginals, against a compiled arithmetic circuit.

The queries are those of the `exact` group. compiled-knowledge needs Python 3.12 or later, and has
60 s for each network to compile and answer. Compiling is not timed. Where its default compiler
gives a total weight other than one, as on alarm and munin2, its elimination compiler is used.
"""

import math
import sys
from collections.abc import Iterator

import pgm
from benchmarks.harness import DATA, MID_SIZE, Failed, Row, limited, time_each
from benchmarks.jobs.exact import Query, Timing, largest_gap, queries_for, time_pgm

NETWORKS = ["asia", "child", *MID_SIZE, "water", "andes", "mildew", "munin2"]


def time_circuit(net: pgm.BayesNet, queries: list[Query]) -> Timing:
    """The mean time and the answers."""
    from ck.pgm import PGM
    from ck.pgm_circuit.marginals_program import MarginalsProgram
    from ck.pgm_compiler import DEFAULT_PGM_COMPILER, variable_elimination

    model = PGM()
    variables = {name: model.new_rv(name, v.states) for name, v in net.variables.items()}
    for cpt in net.factors:
        table = model.new_factor(*(variables[name] for name in reversed(cpt.names))).set_dense()
        table.set_flat(*cpt.values.T.ravel().tolist())
    program = MarginalsProgram(DEFAULT_PGM_COMPILER(model))
    if not math.isclose(program.z, 1):
        program = MarginalsProgram(variable_elimination.compile_pgm(model))
    conditions = [[variables[name](state) for name, state in given.items()] for _, given in queries]
    seconds, _ = time_each(lambda condition: program.compute_conditioned(*condition), conditions)
    return seconds, [[m.copy() for m in program.marginal_for_rvs(model.rvs, c)] for c in conditions]


def rows() -> Iterator[Row]:
    """Each network."""
    if sys.version_info < (3, 12):
        yield Row("not run", note="compiled-knowledge needs Python 3.12")
        return
    for name in NETWORKS:
        net = pgm.load(DATA / "bif" / f"{name}.bif.gz")
        queries = queries_for(net, 50)
        ours, answers = time_pgm(net, queries, every=True)
        try:
            theirs, their_answers = limited(time_circuit, net, queries, seconds=60)
        except Failed as failure:
            yield Row(name, ours, note=f"compiled-knowledge: {failure}")
        else:
            yield Row(
                name,
                ours,
                "compiled-knowledge",
                theirs,
                4,
                f"{largest_gap(answers, their_answers):.0e}",
            )
