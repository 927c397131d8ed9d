"""The best assignments, read backward from the messages of a run that maximised.

Going through the buckets in reverse, each variable takes the state that makes its bucket's product
largest, given the states already chosen. Taking another state costs a known regret. So the
runners-up are found best first by changing one choice of an earlier answer and completing it
(Lawler, 1972).
"""

import heapq
from collections.abc import Iterator

import numpy as np

from pgm.core.potential import Operator
from pgm.inference.elimination.bucket_tree import BucketTree
from pgm.inference.elimination.run import Eliminated
from pgm.runtime.arrays import Floats, Ints
from pgm.runtime.kernel import helper, kernel


def best_assignments(done: Eliminated, operators: Ints, count: int) -> Iterator[tuple[Ints, float]]:
    """Up to `count` possible assignments of the maximised variables, with their log weights."""
    buckets = done.buckets
    last = len(buckets.variables) - 1
    first_max = last - int(np.count_nonzero(operators == Operator.MAX))  # These come last.
    bucket_sizes = buckets.sizes[buckets.variables[first_max:last]]
    bucket_of = np.repeat(np.arange(first_max, last), bucket_sizes)  # for each entry of `regrets`
    ends = np.cumsum(bucket_sizes)
    complete = complete_assignment.sized(10 * len(done.run.starts) + 10 * len(bucket_of))

    # A candidate: its regret, a tie-breaker, the answer it changes, and at which bucket to what.
    waiting = [(0.0, 0, np.zeros(len(buckets.sizes), np.int64), last, 0)]
    made = 1
    for wanted in range(count - 1, -1, -1):
        if not waiting:
            return
        regret, _, states, bucket, state = heapq.heappop(waiting)
        states = states.copy()
        if bucket < last:
            states[buckets.variables[bucket]] = state
        regrets = np.empty(np.searchsorted(bucket_of, bucket))
        complete(
            buckets,
            done.run.arena,
            done.run.starts,
            done.in_logs,
            first_max,
            bucket,
            states,
            regrets,
        )
        yield states, done.log_scale - regret

        cheapest = np.argsort(regrets, kind="stable")[:wanted] if wanted else regrets[:0]
        for entry in cheapest.tolist():
            if regrets[entry] < np.inf:
                at = bucket_of[entry] - first_max
                change = int(bucket_of[entry]), int(entry - ends[at] + bucket_sizes[at])
                heapq.heappush(waiting, (regret + float(regrets[entry]), made, states, *change))
                made += 1
        if len(waiting) > 4 * wanted:
            waiting = heapq.nsmallest(wanted, waiting)


@kernel
@helper
def complete_assignment(
    buckets: BucketTree,
    arena: Floats,
    starts: Ints,
    in_logs: bool,
    first: int,
    stop: int,
    states: Ints,
    regrets: Floats,
) -> None:
    """Choose states for the buckets before `stop`, and note the regret of each other choice."""
    scope_starts = buckets.scope_starts
    end = len(regrets)
    for bucket in range(stop - 1, first - 1, -1):
        variable = buckets.variables[bucket]
        scores = regrets[end - buckets.sizes[variable] : end]
        end -= len(scores)
        tables = buckets.inputs[buckets.input_starts[bucket] : buckets.input_starts[bucket + 1]]
        best = 0
        for state in range(len(scores)):
            states[variable] = state
            scores[state] = 0.0
            for table in tables:
                cell = 0
                for other in buckets.scopes[scope_starts[table] : scope_starts[table + 1]]:
                    cell = cell * buckets.sizes[other] + states[other]
                value = arena[starts[table] + cell]
                scores[state] += value if in_logs else np.log(value)
            if scores[state] > scores[best]:
                best = state
        states[variable], top = best, scores[best]
        for state in range(len(scores)):
            scores[state] = np.inf if state == best else top - scores[state]
