"""How sure each edge is: learn again from resampled rows, and count how often it comes back.

A replicate's DAG stands for its whole equivalence class. So an edge that neither the class nor the
constraints direct counts half for each direction.

A bootstrap sample repeats cases, and a test of independence would take the repeats for evidence.
So PC gets a random half of the cases instead, which varies as much from sample to sample.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pgm.bayesnet.structure.constraints import as_dag, require_room
from pgm.bayesnet.structure.directing import directed_fully, draw_arrow, pairs_of
from pgm.bayesnet.structure.learning import (
    Learner,
    cases_to_learn_from,
    learner_for,
    sorted_by_name,
)
from pgm.core.names import ByName, Names, counted
from pgm.data.cases import Cases, Rows
from pgm.data.discretize import Binning
from pgm.data.encoding import States, Weights
from pgm.data.fitting import are_survey_weights
from pgm.data.occurring import counted_rows
from pgm.graphs.dag import DAG
from pgm.graphs.orientation import Pattern, apply_meek_rules
from pgm.graphs.pdag import PDAG
from pgm.graphs.text import Edge
from pgm.runtime.arrays import Floats, Ints, frozen
from pgm.runtime.budget import map_within
from pgm.runtime.checks import as_count
from pgm.runtime.display import Displayed, text_table
from pgm.runtime.errors import InvalidInput
from pgm.runtime.immutable import Immutable
from pgm.runtime.memory import room_beside
from pgm.runtime.rng import generator, settle_seed

_MOST_PRINTED = 40
_CLEAR = 0.75  # An edge that half of the replicates direct, and the rest leave open, has this.
_BYTES_PER_PAIR = 24  # of variables, for the votes
_BYTES_PER_DRAW = 16


class EdgeStrength(Immutable, Displayed):
    """The share of bootstrap replicates that had each edge. `strength["A", "B"]` reads one."""

    names: tuple[str, ...]
    replicates: int
    _shares: Floats
    """Shaped (child, parent)."""

    def __init__(self, names: Sequence[str], shares: Floats, replicates: int) -> None:
        self._set(names=tuple(names), replicates=replicates, _shares=frozen(shares))

    def __getitem__(self, pair: tuple[str, str]) -> float:
        """The share of replicates in which the two are joined, in either direction."""
        if not isinstance(pair, tuple) or len(pair) != 2:
            raise InvalidInput(f"give the two ends of an edge, not {pair!r}")
        numbers = ByName({name: number for number, name in enumerate(self.names)})
        a, b = numbers[pair[0]], numbers[pair[1]]
        return float(self._shares[a, b] + self._shares[b, a])

    __iter__ = None

    def to_frame(self) -> pd.DataFrame:
        """A row for each pair that was ever joined, strongest first, in its commoner direction.

        `strength` is the share of replicates that join the pair, and `direction` the share of
        those that point from `parent` to `child`.
        """
        forward, backward = self._shares, self._shares.T
        commoner = (forward > backward) | np.tril((forward == backward) & (forward > 0))
        children, parents = np.nonzero(commoner)
        names = np.array(self.names, object)
        strength = (forward + backward)[commoner]
        frame = pd.DataFrame(
            {
                "parent": names[parents],
                "child": names[children],
                "strength": strength.round(12),
                "direction": (forward[commoner] / strength).round(12),
            }
        )
        return frame.sort_values(["strength", "direction"], ascending=False, ignore_index=True)

    def consensus(self, threshold: float = 0.5) -> DAG:
        """A DAG of the edges with at least this strength.

        Edges that clearly point one way are drawn first, surest first, and the rest are directed
        so as to make no new collider. One that would close a cycle is turned round if replicates
        had it so, and is otherwise left out. A node may get more parents than any replicate gave
        it.
        """
        if not isinstance(threshold, int | float) or not 0 < threshold <= 1:
            raise InvalidInput(f"threshold must be above 0 and at most 1, not {threshold!r}")
        order = np.argsort(self.names)  # Ties go by name, as in `learn_structure`.
        shares = self._shares[np.ix_(order, order)]
        columns = np.argsort(order)
        joined = (shares + shares.T).round(12)
        direction = (shares / np.where(joined > 0, joined, 1)).round(12)
        pattern = Pattern(len(shares), undirected=pairs_of(joined >= threshold))
        clear = np.argwhere((joined >= threshold) & (direction >= _CLEAR)).tolist()
        for child, parent in sorted(clear, key=lambda e: (-direction[*e], -joined[*e])):
            if not draw_arrow(pattern, parent, child) and direction[child, parent] == 1:
                pattern.remove(parent, child)
        return as_dag(directed_fully(pattern)[np.ix_(columns, columns)], self.names)

    def printed_rows(self) -> tuple[list[list[str]], int]:
        """A heading and the edges as text, and how many columns hold labels."""
        return [["edge", "strength", "direction"]] + [
            [f"{parent} → {child}", f"{strength:.2f}", f"{direction:.2f}"]
            for parent, child, strength, direction in self.to_frame().to_numpy()
        ], 1

    def _drawn_as(self) -> tuple[PDAG, dict[str, Any]]:
        """The consensus, with arrowheads only where the direction is clear."""
        numbers = {name: number for number, name in enumerate(self.names)}
        arrows = list[Edge]()
        lines = list[Edge]()
        widths = {}
        for parent, child in self.consensus().edges:
            a, b = numbers[parent], numbers[child]
            widths[parent, child] = strength = float(self._shares[a, b] + self._shares[b, a])
            is_clear = round(self._shares[b, a] / strength, 12) >= _CLEAR
            (arrows if is_clear else lines).append((parent, child))
        title = f"Edges in at least half of {counted(self.replicates, 'replicate')}"
        return PDAG(arrows, lines, self.names), {"edge_widths": widths, "title": title}

    def __repr__(self) -> str:
        rows, labels = self.printed_rows()
        rest = len(rows) - 1 - _MOST_PRINTED
        weaker = f"\nand {counted(rest, 'weaker edge')}" if rest > 0 else ""
        return text_table(rows[: _MOST_PRINTED + 1], labels) + weaker


def edge_strength(
    rows: Rows,
    *,
    replicates: int = 100,
    states: States = None,
    bins: Binning | None = None,
    continuous: Names = (),
    ignore: Names | None = None,
    weights: Weights = None,
    seed: int | None = None,
    **options: Any,
) -> EdgeStrength:
    """Learn a graph from each of many bootstrap samples, and count the edges.

    Replicates run in parallel, on threads or on the executor of `pgm.settings`. The result
    depends on the seed alone.

    Args:
        rows: The table of cases.
        replicates: How many samples to draw, each with as many cases as the table; for PC, half.
        states: As for `learn_structure`.
        bins: Likewise. They are chosen once, on the whole table.
        continuous: Likewise.
        ignore: Likewise.
        weights: Likewise.
        seed: The same seed gives the same result.
        **options: The method, its options and the constraints, as for `learn_structure`.

    >>> rows = {"Rain": [1, 1, 0, 0, 0] * 40, "Wet": [1, 1, 1, 0, 0] * 40}
    >>> pgm.edge_strength(rows, replicates=20, seed=0)
    edge        strength  direction
    Rain → Wet      1.00       0.50
    """
    replicates = as_count(replicates, "replicates")
    cases, columns = sorted_by_name(
        cases_to_learn_from(rows, None, states, bins, continuous, ignore, weights)
    )
    learner = learner_for(cases, True, **options)
    names = cases.names
    replicate = partial(_replicate, cases, learner, settle_seed(seed))
    drawing = cases.nbytes + _BYTES_PER_DRAW * len(cases)
    require_room(cases, drawing, _BYTES_PER_PAIR, "the bootstrap")
    room = room_beside(cases.nbytes + _BYTES_PER_PAIR * len(names) ** 2, "the bootstrap")
    votes = np.zeros((len(names),) * 2)
    for halves in map_within(room, drawing, replicate, range(replicates), "bootstrap"):
        np.add.at(votes, (halves[:, 1], halves[:, 0]), 0.5)
    shares = votes[np.ix_(columns, columns)] / replicates
    return EdgeStrength([names[number] for number in columns], shares, replicates)


def _with_replacement(cases: Cases, rng: np.random.Generator) -> Cases:
    if cases.weights is None:
        return cases.take(rng.integers(len(cases), size=len(cases)))
    total = cases.total_weight
    drawn = rng.multinomial(max(round(total), 1), cases.weights / total)
    return counted_rows(replace(cases, weights=drawn.astype(np.float64)))


def _half(cases: Cases, rng: np.random.Generator) -> Cases:
    if cases.weights is None or are_survey_weights(cases.weights):
        return cases.take(rng.permutation(len(cases))[len(cases) // 2 :])
    drawn = rng.binomial(np.rint(cases.weights).astype(np.int64), 0.5)
    return replace(cases, weights=drawn.astype(np.float64))


def _replicate(cases: Cases, learner: Learner, seed: int, number: int) -> Ints:
    """Two half votes for each edge of one replicate, as rows of (parent, child)."""
    rng = generator(seed, number)
    sample = (_half if learner.by_tests else _with_replacement)(cases, rng)
    arrows = learner.learn(sample, int(rng.integers(2**63)))

    pattern = as_dag(arrows, cases.names).cpdag().pattern()
    for child, parent in np.argwhere(arrows & ~learner.constraints.allowed.T).tolist():
        pattern.orient(parent, child)
    apply_meek_rules(pattern)
    open_edges = pattern.undirected()
    halves = 2 * pattern.directed() + open_edges + [(b, a) for a, b in open_edges]
    return np.array(halves, np.int64).reshape(-1, 2)
