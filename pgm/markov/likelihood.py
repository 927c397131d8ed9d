"""The exact log-likelihood of a Markov network, and its gradient by the logs of the entries."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from pgm.core.evidence import UNOBSERVED, Evidence
from pgm.inference.factor_graph import FactorGraph
from pgm.inference.rows.expected_counts import ExpectedCounts
from pgm.inference.table_solver import TableSolver
from pgm.runtime.arrays import Floats
from pgm.runtime.errors import TooLarge
from pgm.runtime.settings import current_settings, settings

_STEPS_EXPECTED = 1000  # They share the work limit of the fit.


@contextmanager
def _as_one_step() -> Iterator[None]:
    """Hold inference to a step's share of the work limit, and refuse in the words of a fit."""
    try:
        with settings(work_limit=current_settings().work_limit / _STEPS_EXPECTED):
            yield
    except TooLarge as error:
        reason = error.reason
        ways = [way for way in error.advice if way.function == "pgm.settings"]
        if any("work_limit" in way.arguments for way in ways):
            reason += f" for one step of a fit, which gets 1/{_STEPS_EXPECTED} of the whole limit"
        raise TooLarge(reason, *ways) from None


def log_likelihood(
    graph: FactorGraph, counts: ExpectedCounts, cases: float, logs: Floats
) -> tuple[float, Floats]:
    """The cases' log weights less log Z for each, and their counts less those the model expects."""
    nothing = Evidence(np.full(graph.own_count, UNOBSERVED), np.empty(0))
    with _as_one_step():
        log_weights, in_the_cases = counts(logs)
        answer = TableSolver(graph.with_logs(logs)).table_posteriors(nothing)
    assert answer is not None  # Every case is possible.
    log_partition, in_the_model = answer
    return log_weights - cases * log_partition, in_the_cases - cases * in_the_model


def conditional_log_likelihood(
    counts: ExpectedCounts, given_inputs: ExpectedCounts, logs: Floats
) -> tuple[float, Floats]:
    """The same given the inputs: each case has a Z of its own, the weight of its inputs alone."""
    with _as_one_step():
        log_weights, in_the_cases = counts(logs)
        log_partitions, in_the_model = given_inputs(logs)
    return log_weights - log_partitions, in_the_cases - in_the_model
