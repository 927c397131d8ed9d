"""Summing out the auxiliary variables of noisy gates, before a search for the best assignment.

A gate is laid out as a chain over auxiliary variables, whose sum is its table. Maximising over them
too would answer another query. So each chain that the evidence has left becomes one table again.
"""

import numpy as np

from pgm.core.evidence import Evidence
from pgm.inference.connectivity import parts_of
from pgm.inference.elimination.planner import plan_elimination
from pgm.inference.elimination.run import eliminate
from pgm.inference.factor_graph import FactorGraph
from pgm.inference.log_tables import (
    holding,
    joined,
    mentioned,
    picked,
    reordered,
    scopes_within,
    tables_from,
)
from pgm.inference.search.subproblems import Subproblem, conditioned
from pgm.runtime.errors import Advice
from pgm.runtime.memory import require_memory
from pgm.runtime.ragged import grouped

_FEWER_PARENTS = Advice("observe some of the parents of the widest noisy gate")
_BYTES_PER_CELL = 32


def problem_of(graph: FactorGraph, evidence: Evidence) -> Subproblem | None:
    """What the evidence leaves, over the model's own variables. None if it is seen impossible."""
    problem = conditioned(graph, evidence)
    return problem and _with_whole_gates(problem, graph.own_count)


def _with_whole_gates(problem: Subproblem, own_count: int) -> Subproblem | None:
    tables = problem.tables
    is_auxiliary = (np.arange(len(tables.sizes)) >= own_count) & (tables.sizes > 1)
    if not is_auxiliary.any():
        return problem
    links = scopes_within(tables, is_auxiliary)
    in_chain = holding(tables, is_auxiliary)
    parts = parts_of(links)
    chain_of = parts[links.scopes[links.scope_starts[:-1][in_chain]]]
    chains = grouped(len(parts), chain_of, np.flatnonzero(in_chain))
    scopes, values, cells = [], [], 0.0
    for number in np.unique(chain_of):
        chain = reordered(tables, chains.of(number))
        chain = chain._replace(sizes=np.where(is_here := mentioned(chain), tables.sizes, 1))
        kept = np.flatnonzero(is_here & ~is_auxiliary)
        cells += np.prod(tables.sizes[kept], dtype=np.float64)
        require_memory(
            _BYTES_PER_CELL * cells, "searching over the parents of noisy gates", _FEWER_PARENTS
        )
        done = eliminate(plan_elimination(chain.structure, kept), chain, in_logs=True)
        if done is None:
            return None
        scopes.append(kept.tolist())
        values.append(done.result + done.log_scale)
    sizes = np.where(is_auxiliary, 1, tables.sizes)
    rest = picked(tables, ~in_chain)._replace(sizes=sizes)
    stays = problem.positions < sizes[problem.variable_of]
    return Subproblem(joined(rest, tables_from(sizes, scopes, values)), problem.origins[stays])
