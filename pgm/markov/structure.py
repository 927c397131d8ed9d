"""Learning the graph of a Markov network by penalised neighbourhood regression.

A variable's neighbours are those that help to predict it when all the others are known
(Meinshausen and Bühlmann, 2006; Ravikumar, Wainwright and Lafferty, 2010). So each variable is
regressed on all the others, in two stages:

1. A group lasso, in `lasso`, proposes edges. Its penalty is light, so that it misses few.
2. The lasso shrinks true edges, and makes up for that with false ones beside them. So each proposed
   edge is kept only if the unshrunk regressions at its ends need it, by a likelihood-ratio test.

All that a regression learns about single edges comes from the rows that it predicts badly. Where
variables nearly always move together, those are so few that many graphs fit equally well.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import networkx as nx
import numpy as np
from scipy.special import chdtri

from pgm.core.names import Names, listed
from pgm.data.cases import Cases, Rows
from pgm.data.encoding import read_cases
from pgm.data.fitting import require_cases
from pgm.data.occurring import counted_rows, occurring_states
from pgm.graphs.graph import Graph
from pgm.markov.ascent import maximise
from pgm.markov.lasso import edge_norms, propose_edges
from pgm.markov.regression import (
    BYTES_PER_FEATURE_CELL,
    Coding,
    Regressions,
    features_of,
    principal_components,
)
from pgm.runtime.arrays import Floats
from pgm.runtime.checks import as_number
from pgm.runtime.errors import Advice, InvalidInput, NotIdentified
from pgm.runtime.memory import FEWER_ROWS, require_memory
from pgm.runtime.progress import Progress
from pgm.runtime.rng import settle_seed

if TYPE_CHECKING:
    from pgm.data.discretize import Binning
    from pgm.data.encoding import States, Weights

Edge = tuple[int, int]

_MOST_PASSES = 6
_RIDGE = 0.1  # keeps the coefficients finite where neighbours predict a variable without error
_PRECISION = 0.02  # of a gradient, in standard errors
_BYTES_PER_COEFFICIENT = 120

# A variable is all but determined if its neighbours leave so little of its log loss.
_LEAST_LOSS, _LEAST_SHARE_OF_LOSS = 150.0, 0.1  # The first is that of some twenty exceptions.
# A few such variables are common, as copies and logical gates are, and spoil only their own edges.
_MOST_DETERMINED, _MOST_SHARE_DETERMINED = 9, 0.25


def learn_markov_structure(
    rows: Rows,
    *,
    alpha: float = 0.05,
    states: States = None,
    bins: Binning | None = None,
    ignore: Names | None = None,
    weights: Weights = None,
    guess: bool = False,
    seed: int | None = None,
) -> Graph:
    """Learn the graph of a pairwise Markov network from a table of cases.

    The order of the columns plays no part, and nor do states that never occur. Each test uses the
    rows that observe its variables, so values must be missing completely at random.

    Args:
        rows: A DataFrame, a mapping of columns, or the path of a CSV or TSV file.
        alpha: About the probability of any false edge in the whole graph. More gives more edges.
        states: The states of some variables, where the columns should not decide them.
        bins: For columns of measurements: the result of `discretize`, or such as `{"Age": 4}`.
        ignore: Columns to leave out.
        weights: How many cases each row stands for: a column's name, or a number for each row.
        guess: Return one of the graphs that fit, even if the cases cannot tell them apart.
        seed: It has no effect, since nothing here is random: every seed gives the same graph.

    Raises:
        NotIdentified: Many variables are all but determined by others, so that edges are unsure.

    >>> rows = pgm.example("chain").sample(2000, seed=0)
    >>> pgm.learn_markov_structure(rows).edges
    (('A', 'B'), ('B', 'C'), ('C', 'D'), ('D', 'E'))
    """
    settle_seed(seed)
    if not 0 < as_number(alpha, "alpha") < 1:
        raise InvalidInput(f"alpha must be above 0 and below 1, not {alpha!r}")
    table = read_cases(rows, states=states, bins=bins, ignore=ignore, weights=weights)
    require_cases(table)
    shown = occurring_states(counted_rows(table), reorder=False)
    varies = (shown.sizes > 1) & (shown.codes.max(axis=1) >= 0)
    columns = sorted(np.flatnonzero(varies).tolist(), key=shown.names.__getitem__)
    found = _find_edges(shown.only(columns), alpha, guess) if len(columns) > 1 else []
    edges = sorted(sorted((columns[a], columns[b])) for a, b in found)
    return Graph([(table.names[a], table.names[b]) for a, b in edges], table.names)


def _find_edges(cases: Cases, alpha: float, guess: bool) -> list[Edge]:
    cases, features = cases.condensed(), float((cases.sizes - 1).sum())
    size = features * (BYTES_PER_FEATURE_CELL * len(cases) + _BYTES_PER_COEFFICIENT * features)
    fewer_columns = Advice("leave some columns out", ignore=...)
    require_memory(size, "learning a Markov network's graph", fewer_columns, FEWER_ROWS)
    coding = principal_components(cases)
    count = len(cases.variables)
    level = alpha / (count * (count - 1) / 2)
    tests = _Tests(cases, coding, level)
    graph = _pruned(propose_edges(cases, coding, level), tests)
    if not guess:
        _require_identified(graph, tests)
    return [*graph.edges, *_bridges(graph, tests)]


def _pruned(proposed: list[Edge], tests: _Tests) -> nx.Graph[int]:
    """The proposed edges that are needed beside the others, tested in turn until none changes."""
    graph = nx.empty_graph(len(tests.cases.variables))
    graph.add_edges_from(proposed)
    with Progress("Testing edges", None) as progress:
        for _ in range(_MOST_PASSES):
            changes = 0
            for a, b in proposed:
                is_needed = tests.is_needed((a, b), set(graph[a]) - {b}, set(graph[b]) - {a})
                changes += is_needed != graph.has_edge(a, b)
                if is_needed:
                    graph.add_edge(a, b)
                else:
                    graph.remove_edges_from([(a, b)])
                progress.advance()
            if not changes:
                break
    return graph


def _require_identified(graph: nx.Graph[int], tests: _Tests) -> None:
    names = [tests.cases.names[v] for v in graph if tests.is_determined(v, set(graph[v]))]
    if len(names) > max(_MOST_DETERMINED, _MOST_SHARE_DETERMINED * len(graph)):
        raise NotIdentified(
            f"{len(names)} of the {len(graph)} variables ({listed(names, 4)}) follow from the "
            "others in nearly every row, so the cases cannot tell their true edges from false ones",
            Advice("collect more rows"),
            Advice("leave out columns that repeat others", ignore=...),
            Advice("take one of the graphs that fit", guess=True),
        )


def _bridges(graph: nx.Graph[int], tests: _Tests) -> Iterator[Edge]:
    """Edges between parts that the graph calls independent, but that plainly are not.

    Nothing else helps to predict a column that has a copy, so such a pair would be left alone.
    """
    cases, coding = tests.cases, tests.coding
    features = features_of(cases, coding)[:-1]
    weights = 1.0 if cases.weights is None else cases.weights
    scores = edge_norms((features * weights) @ features.T, coding) ** 2 / cases.total_weight
    freedom = np.outer(cases.sizes - 1, cases.sizes - 1)
    first, second = np.nonzero(np.triu(scores > chdtri(freedom, tests.level), 1))
    parts = nx.utils.UnionFind()
    for a, b in graph.edges:
        parts.union(a, b)
    for place in np.argsort(-scores[first, second].round(6), kind="stable"):
        a, b = int(first[place]), int(second[place])
        if parts[a] != parts[b] and tests.is_needed((a, b), set(), set()):
            parts.union(a, b)
            yield a, b


class _Tests:
    """Likelihood-ratio tests of edges, which remember the regressions that they have fitted."""

    def __init__(self, cases: Cases, coding: Coding, level: float) -> None:
        self.cases, self.coding, self.level = cases, coding, level
        self._has_missing = cases.has_missing
        self._peaks: dict[tuple[int, frozenset[int], frozenset[int]], float] = {}

    def is_needed(self, edge: Edge, beside_first: set[int], beside_second: set[int]) -> bool:
        """Whether an edge adds enough to the regressions of its ends on these other neighbours."""
        a, b = edge
        # Each end's deviance is twice its gain, so this is the mean of the two.
        deviance = self._gain(a, b, beside_first) + self._gain(b, a, beside_second)
        freedom = (len(self.cases.variables[a]) - 1) * (len(self.cases.variables[b]) - 1)
        return bool(deviance > chdtri(freedom, self.level))

    def is_determined(self, target: int, neighbours: set[int]) -> bool:
        """Whether a variable varies, but its neighbours predict it in all but a few rows."""
        incomplete = self._incomplete_among(neighbours)
        loss = -self._peak(target, frozenset(neighbours), incomplete)
        loss_alone = -self._peak(target, frozenset(), incomplete)
        return loss < min(_LEAST_LOSS, _LEAST_SHARE_OF_LOSS * loss_alone)

    def _incomplete_among(self, members: Iterable[int]) -> frozenset[int]:
        return frozenset(member for member in members if self._has_missing[member])

    def _gain(self, target: int, added: int, others: set[int]) -> float:
        with_it = frozenset(others | {added})
        incomplete = self._incomplete_among(with_it)
        without_it = frozenset(others)
        return self._peak(target, with_it, incomplete) - self._peak(target, without_it, incomplete)

    def _peak(self, target: int, inputs: frozenset[int], observed: frozenset[int]) -> float:
        """The best log-likelihood of the target, over the rows that have the `observed` too."""
        if (key := (target, inputs, observed)) not in self._peaks:
            members = [target, *sorted(inputs)]
            is_whole = np.asarray(self.cases.codes[[target, *observed]].min(axis=0) >= 0)
            own = self.cases.only(members).condensed(is_whole)
            self._peaks[key] = _regress_first(own) if len(own) else 0.0
        return self._peaks[key]


def _regress_first(cases: Cases) -> float:
    """The best log-likelihood, less a slight ridge, of the first variable given the others."""
    coding = principal_components(cases)
    regression = Regressions(cases, coding, np.ones((1, len(cases)), np.bool_))
    own, width = len(cases.variables[0]) - 1, coding.starts[-1] + 1
    coefficients = np.zeros((own, width))

    def objective(point: Floats) -> tuple[float, Floats]:
        coefficients[:, own:] = point.reshape(own, -1)
        value, gradient = regression(coefficients)
        return value, gradient[:, own:].ravel()

    start = np.zeros(own * (width - own))
    total = cases.total_weight
    peak = maximise(objective, start, total, penalty=_RIDGE, precision=_PRECISION / total**0.5)
    return peak.height * total
