"""Maximum likelihood for a Markov network whose log entries are sums of fewer parameters.

The gradient by the entries is the same as in any Markov network, and the parameter map carries it
back. That fits Boltzmann machines, and any other log-linear model.
"""

from collections.abc import Sequence

from pgm.data.cases import Cases
from pgm.inference.parameter_map import ParameterMap
from pgm.inference.rows.expected_counts import ExpectedCounts
from pgm.markov.ascent import Peak, maximise
from pgm.markov.likelihood import log_likelihood
from pgm.markov.parts import Scope, part_over
from pgm.runtime.arrays import Floats


def fit_log_linear(
    cases: Cases, scopes: Sequence[Scope], tying: ParameterMap, start: Floats, penalties: Floats
) -> Peak:
    """The peak nearest to `start`, whose `point` is the parameters.

    Half of each penalty, times its parameter squared, is taken from the total log-likelihood.
    """
    graph, cases = part_over(cases, scopes)
    counts = ExpectedCounts(graph, cases)
    total = cases.total_weight

    def objective(parameters: Floats) -> tuple[float, Floats]:
        value, by_entry = log_likelihood(graph, counts, total, tying.to_entries(parameters))
        return value, tying.to_parameters(by_entry)

    return maximise(objective, start, total, penalty=penalties)
