"""Judging a given DAG against cases: by its score, or by testing what it claims.

Each missing edge is a claim: the later of its two ends is independent of the earlier, given its own
parents. Many claims are tested, so some would fail by accident. Holm's correction keeps the
probability of rejecting any claim of a true DAG below the stated level.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import compress

import numpy as np
import pandas as pd

from pgm.bayesnet.mixed.learning import blank_distribution
from pgm.bayesnet.network import BayesNet
from pgm.bayesnet.structure.constraints import require_room
from pgm.bayesnet.structure.g_squared import (
    Tests,
    as_level,
    run_tests,
    workspace_for,
    workspace_memory,
)
from pgm.bayesnet.structure.learning import cases_to_learn_from
from pgm.bayesnet.structure.scores import ScoreName, family_score, score_for
from pgm.core.continuous import Continuous, as_meant
from pgm.core.independence import Independence
from pgm.core.names import Names, counted, listed
from pgm.core.verdict import Verdict
from pgm.data.cases import Rows
from pgm.data.discretize import Binning
from pgm.data.encoding import States, Weights
from pgm.data.frames import as_table
from pgm.data.matching import match_columns
from pgm.graphs.base import Edges
from pgm.graphs.dag import DAG, dag_of
from pgm.runtime.arrays import Floats
from pgm.runtime.display import text_table
from pgm.runtime.errors import Advice, InvalidInput, NoSeparator

_MOST_PRINTED = 20
_BYTES_PER_CLAIM = 900
_COMPARE_FITS = Advice("fit each DAG and compare log_likelihood on held-out rows")

Claim = tuple[str, ...]
"""X, Y, then the variables that are given."""


def score_structure(
    rows: Rows,
    graph: DAG | Edges,
    *,
    score: ScoreName | None = None,
    equivalent_sample_size: float | None = None,
    states: States = None,
    bins: Binning | None = None,
    continuous: Names = (),
    weights: Weights = None,
) -> float:
    """A DAG's score for each case: the higher, the better. No value may be missing.

    The arguments are those of `learn_structure`. Compare only DAGs over the same variables. A DAG
    with `unobserved` or `selected` nodes is refused, since its score is no sum over families.

    >>> rows = {"Rain": [1, 1, 0, 0, 0] * 40, "Wet": [1, 1, 1, 0, 0] * 40}
    >>> pgm.score_structure(rows, "Rain -> Wet") > pgm.score_structure(rows, "Rain; Wet")
    True
    """
    dag = dag_of(graph)
    for mark, marked in ("unobserved", dag.unobserved), ("selected", dag.selected):
        if marked:
            raise InvalidInput(
                f"a score needs every node observed in an unselected sample, and the DAG marks "
                f"{listed(marked)} as {mark}",
                Advice("test the DAG", "pgm.check_structure"),
                *([_COMPARE_FITS] if mark == "unobserved" else []),
            )
    cases = cases_to_learn_from(
        rows, dag.nodes, states, *_as_declared(graph, bins, continuous), None, weights
    )
    if cases.has_missing.any():
        incomplete = listed(compress(dag.nodes, cases.has_missing))
        raise InvalidInput(
            f"a score needs complete rows, and values of {incomplete} are missing", _COMPARE_FITS
        )
    families = [[child, *dag.parent_lists.of(child).tolist()] for child in range(len(dag.nodes))]
    for child, *parents in families if cases.values else ():
        # This refuses a discrete child of a continuous parent.
        blank_distribution(
            as_meant(cases.variables[child]), [as_meant(cases.variables[p]) for p in parents]
        )
    chosen = score_for(cases, score, equivalent_sample_size)
    return float(sum(family_score(chosen, cases, f) for f in families) / cases.total_weight)


class StructureCheck(Verdict):
    """Tests of a DAG's independencies: true if none is rejected. Print it for the worst ones."""

    rejected: tuple[Independence, ...]
    """The claims that the cases contradict, worst first. The first is the `counterexample`."""
    untested: tuple[Independence, ...]
    """The claims on which the cases say nothing, as when X never varies once Z is known."""
    _claims: list[Claim]
    _tests: Tests
    _adjusted: Floats

    def __init__(self, claims: list[Claim], tests: Tests, alpha: float) -> None:
        order = np.lexsort((-tests.statistic, tests.p_values))
        claims = [claims[i] for i in order]
        tests = Tests(*(column[order] for column in tests))
        tested = int(np.count_nonzero(tests.informative))
        rivals = np.maximum(tested - np.arange(len(claims)), 1)
        adjusted = np.minimum(np.maximum.accumulate(rivals * tests.p_values), 1)
        rejected = tuple(map(_statement, compress(claims, adjusted <= alpha)))
        untested = tuple(map(_statement, compress(claims, ~tests.informative)))
        reason = f"{len(rejected):,} of {counted(tested, 'claim')} rejected at level {alpha:g}"
        if untested:
            reason += f"; the cases cannot test {len(untested):,} more"
        super().__init__(not rejected, reason, rejected[0] if rejected else None)
        self._set(rejected=rejected, untested=untested)
        self._set(_claims=claims, _tests=tests, _adjusted=adjusted)

    def to_frame(self) -> pd.DataFrame:
        """A row for each claim, worst first.

        `expected` is the mean of G² if the claim holds, and `adjusted` the p-value after Holm's
        correction.
        """
        return pd.DataFrame(
            {
                "x": [claim[0] for claim in self._claims],
                "y": [claim[1] for claim in self._claims],
                "given": [claim[2:] for claim in self._claims],
                "cases": self._tests.cases,
                "g_squared": self._tests.statistic,
                "expected": self._tests.mean,
                "freedom": self._tests.freedom.astype(np.int64),
                "p_value": self._tests.p_values,
                "adjusted": self._adjusted,
            }
        )

    def __repr__(self) -> str:
        if self.holds:
            return super().__repr__()
        worst = self.rejected[:_MOST_PRINTED]
        columns = worst, self._tests.statistic, self._tests.mean, self._adjusted
        rows = [["claim", "G²", "expected", "adjusted p"]] + [
            [repr(claim), f"{statistic:.1f}", f"{mean:.1f}", f"{p:.2g}"]
            for claim, statistic, mean, p in zip(*columns, strict=False)
        ]
        return f"{super().__repr__()}\n{text_table(rows, 1)}"


def check_structure(
    rows: Rows,
    graph: DAG | Edges,
    *,
    alpha: float = 0.05,
    states: States = None,
    bins: Binning | None = None,
    continuous: Names = (),
    weights: Weights = None,
) -> StructureCheck:
    """Test the independencies that a DAG implies: one for each pair of nodes with no edge.

    Each test uses the rows that observe all of its variables: G² for discrete ones, and otherwise
    partial correlation or the analysis of covariance. The DAG's `unobserved` nodes need
    no columns, and a pair that only they could separate makes no claim. Every claim is given the
    `selected` nodes; one that has no column is taken to be the same in all rows.

    Args:
        rows: The table of cases.
        graph: A `DAG`, or anything that builds one. A network brings its own bins.
        alpha: The accepted probability of rejecting any claim of a true DAG.
        states: As for `learn_structure`.
        bins: Likewise.
        continuous: Likewise.
        weights: Likewise.

    >>> rows = {"Rain": [1, 1, 0, 0, 0] * 40, "Wet": [1, 1, 1, 0, 0] * 40}
    >>> pgm.check_structure(rows, "Rain; Wet").rejected
    (Wet ⟂ Rain,)
    """
    dag, alpha = dag_of(graph), as_level(alpha)
    table = as_table(rows)
    absent = dag.unobserved | (dag.selected - match_columns(table, dag.selected).keys())
    observed = [name for name in dag.topological_order if name not in absent]
    cases = cases_to_learn_from(
        table, observed, states, *_as_declared(graph, bins, continuous), None, weights
    )
    require_room(cases, workspace_memory(cases), _BYTES_PER_CLAIM / 2, "testing every missing edge")
    numbers = cases.numbers
    by_length = defaultdict[int, list[Claim]](list)
    for claim in _claims(dag, [name for name in observed if name not in dag.selected]):
        by_length[sum(name in numbers for name in claim)].append(claim)
    workspace = workspace_for(cases)
    results = [np.zeros((len(Tests._fields), 0))]
    for claims in by_length.values():
        scopes = np.array(
            [[numbers[name] for name in claim if name in numbers] for claim in claims]
        )
        results.append(np.array(run_tests(workspace, scopes)))
    claims = [claim for alike in by_length.values() for claim in alike]
    return StructureCheck(claims, Tests(*np.hstack(results)), alpha)


def _as_declared(
    graph: Edges, bins: Binning | None, continuous: Names
) -> tuple[Binning | None, Names]:
    """The bins and the continuous variables that were given, or else those of a network."""
    if bins is not None or continuous or not isinstance(graph, BayesNet):
        return bins, continuous
    observed = (own for name, own in graph.variables.items() if name not in graph.graph.unobserved)
    return graph.bins, [own.name for own in observed if isinstance(own, Continuous)]


def _claims(dag: DAG, observed: list[str]) -> Iterator[Claim]:
    for position, later in enumerate(observed):
        parents = dag.parents(later)
        given = tuple(parents)
        suffice = not dag.selected and parents.isdisjoint(dag.unobserved)
        for earlier in observed[:position]:
            if earlier in parents:
                continue
            if suffice:
                yield later, earlier, *given
            else:
                with suppress(NoSeparator):
                    yield later, earlier, *dag.minimum_separator(later, earlier)


def _statement(claim: Claim) -> Independence:
    return Independence(claim[0], claim[1], claim[2:])
