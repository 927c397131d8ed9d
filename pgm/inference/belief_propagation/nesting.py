"""Remove the loops that lie only in how a model was written down.

Two tables over the same pair of variables form a loop in the factor graph, though the model's own
graph has one edge there. Multiplying each table into one whose scope contains its own removes such
loops, so a model whose graph is a tree gets a factor graph that is a tree.
"""

from __future__ import annotations

from collections import defaultdict
from itertools import combinations

import numpy as np

from pgm.inference.factor_graph import Tables
from pgm.inference.log_tables import by_table, picked, table_of
from pgm.runtime.arrays import Flags, Ints


def without_nested(tables: Tables) -> Tables:
    """Tables of log weights with the same product, up to a constant.

    None is constant, and none over several variables has its scope within another's.
    """
    lowest = by_table(tables, np.minimum, tables.values)
    needed = lowest < by_table(tables, np.maximum, tables.values)
    candidates = _sharing_a_pair(tables, needed)
    if len(candidates):
        tables = tables._replace(values=tables.values.copy())
    hosts: dict[int, list[int]] = defaultdict(list)  # for each variable, the tables kept so far
    for table in candidates[np.argsort(-np.diff(tables.scope_starts)[candidates])].tolist():
        scope, logs = table_of(tables, table)
        for host in min((hosts[variable] for variable in scope), key=len):
            host_scope, host_logs = table_of(tables, host)
            if set(scope) <= set(host_scope):
                axes = np.argsort([host_scope.index(variable) for variable in scope])
                lacking = [axis for axis, other in enumerate(host_scope) if other not in scope]
                host_logs += np.expand_dims(logs.transpose(axes), lacking)
                needed[table] = False
                break
        else:
            for variable in scope:
                hosts[variable].append(table)
    return picked(tables, needed)


def _sharing_a_pair(tables: Tables, among: Flags) -> Ints:
    """The tables that have two variables in common with another."""
    arities = np.diff(tables.scope_starts)
    numbers = [np.empty(0, np.int64)]
    pairs = [np.empty(0, np.int64)]
    for arity in np.flatnonzero(np.bincount(arities[among])).tolist():
        alike = np.flatnonzero(among & (arities == arity))
        columns = [tables.scopes[tables.scope_starts[alike] + axis] for axis in range(arity)]
        for one, other in combinations(columns, 2):
            numbers.append(alike)
            pairs.append(np.minimum(one, other) * len(tables.sizes) + np.maximum(one, other))
    every = np.concatenate(pairs)
    ordered = np.sort(every)
    repeated = np.isin(every, ordered[1:][ordered[1:] == ordered[:-1]])
    return np.unique(np.concatenate(numbers)[repeated])
