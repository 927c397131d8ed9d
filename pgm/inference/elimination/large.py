"""A large sum: plan a contraction, hold it to the limits of memory and work, and run it."""

from typing import NamedTuple

import numpy as np

from pgm.inference.elimination.bucket_tree import build_buckets
from pgm.inference.elimination.contraction.conditioning import contract
from pgm.inference.elimination.contraction.planner import (
    ContractionPlan,
    bytes_held,
    plan_contraction,
)
from pgm.inference.elimination.contraction.run import OutOfRange
from pgm.inference.elimination.contraction.tree import axes_needed, tree_from_buckets
from pgm.inference.elimination.planner import EliminationPlan
from pgm.inference.elimination.run import require_precision
from pgm.inference.elimination.summing import (
    Sum,
    Summed,
    by_buckets,
    fits,
    format_work,
    plan_buckets,
)
from pgm.inference.factor_graph import Tables
from pgm.inference.log_tables import strides_of
from pgm.runtime.arrays import Floats, Ints, log_of, starts_of
from pgm.runtime.errors import Advice, TooLarge
from pgm.runtime.memory import RAISE_THE_LIMIT, format_bytes, format_count, require_memory
from pgm.runtime.settings import current_settings

_COST_OF_BUCKET_WORK = 0.3  # in the units of a contraction's work, as are the next two
_COST_OF_BUCKET_WORK_IN_LOGS, _COST_OF_PRODUCT_IN_LOGS = 2.0, 10.0
_LEAST_WORK_PER_TABLE = 10_000  # Below this, the time goes on the many tables and not on a few.


class LargePlan(NamedTuple):
    """A contraction, and the tables and kept variables that it is for."""

    contraction: ContractionPlan
    tables: Tables
    kept: Ints


def plan_large(wanted: Sum, plan: EliminationPlan) -> LargePlan | None:
    """A contraction that starts from these buckets. None if it could not improve on them."""
    sizes = wanted.tables.sizes
    kept = wanted.kept[sizes[wanted.kept] > 1]
    table_count = len(wanted.tables.scope_starts)
    result = sizes[kept].prod(dtype=np.float64)
    held = wanted.beside + bytes_held(plan.costs.given, table_count, axes_needed(plan.buckets))
    held += 24 * result  # for adding up the runs
    if held + 16 * result > current_settings().memory_limit:
        return None
    if fits(wanted, plan) and plan.costs.work < _LEAST_WORK_PER_TABLE * table_count:
        return None
    tables = _with_units(wanted.tables, kept, wanted.in_logs)
    buckets, _ = build_buckets(tables.structure, plan.buckets.variables[:-1], kept)
    tree = tree_from_buckets(tables.structure, buckets, kept)
    return LargePlan(plan_contraction(tree, kept, wanted.backward, held), tables, kept)


def sum_large(wanted: Sum, plan: EliminationPlan) -> Summed | None:
    """The answer by a contraction, or by these buckets if they are the better way after all."""
    large = plan_large(wanted, plan)
    if large is None:
        return by_buckets(wanted, plan_buckets(wanted, thorough=True))
    if not wanted.in_logs:
        try:
            return _by_the_cheaper(wanted, plan, large, in_logs=False)
        except OutOfRange:
            large = large._replace(tables=large.tables._replace(values=log_of(large.tables.values)))
    return _by_the_cheaper(wanted, plan_buckets(wanted, thorough=True), large, in_logs=True)


def _by_the_cheaper(
    wanted: Sum, plan: EliminationPlan, large: LargePlan, in_logs: bool
) -> Summed | None:
    contraction, tables, kept = large
    work, bucket_work = contraction.work, _COST_OF_BUCKET_WORK * plan.costs.work
    if in_logs:  # Then no step is a matrix product.
        tree = contraction.tree
        work *= 1 + _COST_OF_PRODUCT_IN_LOGS * tree.products.sum() / tree.work
        bucket_work = _COST_OF_BUCKET_WORK_IN_LOGS * plan.costs.work
    is_too_large = contraction.memory > current_settings().memory_limit
    is_too_long = bool(contraction.cutset) and work > current_settings().work_limit
    bucket_work *= contraction.passes
    if fits(wanted, plan) and (is_too_large or is_too_long or bucket_work < work):
        return by_buckets(wanted, plan)
    if is_too_long or (is_too_large and contraction.is_hopeless):
        raise _too_long(wanted, plan, work, is_whole=not is_too_large)
    require_memory(contraction.memory, "exact inference", *wanted.advice)

    share = contract(contraction, tables, kept, in_logs)
    if share is None:
        return None
    require_precision(share.log_weight)
    summed = Summed(share.result, True, share.log_weight)
    if wanted.state_starts is None:
        return summed
    marginals = _marginals(tables, share.posteriors, wanted.state_starts)
    return summed._replace(marginals=marginals, tables=share.posteriors)


def _too_long(wanted: Sum, plan: EliminationPlan, work: float, is_whole: bool) -> TooLarge:
    now = current_settings()
    return TooLarge(
        f"exact inference, whose largest table has {format_count(plan.costs.largest)} cells, is "
        f"over the memory limit of {format_bytes(now.memory_limit + now.reserved)}. Conditioning "
        f"on a cutset would take {'about' if is_whole else 'more than'} {format_work(work)} "
        f"operations, over the work limit of {format_work(now.work_limit)}",
        *wanted.advice,
        Advice("allow more work", "pgm.settings", work_limit=...),
        RAISE_THE_LIMIT,
    )


def _with_units(tables: Tables, kept: Ints, in_logs: bool) -> Tables:
    """The tables, and then tables of ones, so that every variable has two tables to be summed from.

    A kept variable needs only one. Two constants make sure that the tree has a step.
    """
    sizes, scope_starts, scopes, value_starts, values = tables
    holders = np.bincount(np.append(scopes, kept), minlength=len(sizes))
    lacking = np.arange(len(sizes)).repeat((2 - holders).clip(0) * (sizes > 1))
    arities = np.append(np.ones_like(lacking), [0, 0])
    cell_starts = starts_of(np.append(sizes[lacking], [1, 1]))
    return Tables(
        sizes,
        np.append(scope_starts, len(scopes) + arities.cumsum()),
        np.append(scopes, lacking),
        np.append(value_starts, len(values) + cell_starts[1:]),
        np.append(values, np.full(cell_starts[-1], 0.0 if in_logs else 1.0)),
    )


def _marginals(tables: Tables, posteriors: Floats, state_starts: Ints) -> Floats:
    """Each variable's marginal, from the posterior of the first table that holds it."""
    marginals = np.zeros(state_starts[-1])
    strides = strides_of(tables)
    variables, slots = np.unique(tables.scopes, return_index=True)
    holders = tables.scope_starts.searchsorted(slots, "right") - 1
    for variable, stride, table in zip(variables, strides[slots], holders, strict=True):
        cells = posteriors[tables.value_starts[table] : tables.value_starts[table + 1]]
        start, size = state_starts[variable], tables.sizes[variable]
        marginals[start : start + size] = cells.reshape(-1, size, stride).sum(axis=(0, 2))
    return marginals
