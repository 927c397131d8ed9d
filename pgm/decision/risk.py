"""The risk profile: the distribution of the total utility under a strategy.

It comes from the shared elimination loop, over potentials that hold a lottery for each joint state.
Combining two adds their prizes in every pair, and summing out a variable mixes its lotteries.
Totals that agree to twelve digits count as one, since rounding depends on the order of adding.

A lottery has a probability for every prize in every state, which is wasteful for a large utility
whose cells all differ. Such a one waits until the end, when all but its parents have gone.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pgm.core.factor import MOST_ROWS_PRINTED, Factor
from pgm.core.potential import Operator
from pgm.core.variable import Variable
from pgm.decision.elimination import KNOW_MORE, structure_of, tables_of
from pgm.decision.problem import Problem, Table, table_over
from pgm.decision.relevance import without_barren
from pgm.decision.tables import utility_text
from pgm.inference.elimination.planner import plan_elimination
from pgm.inference.elimination.potentials import eliminate_potentials
from pgm.runtime.arrays import Array, Floats, Ints, log_of, log_sum_exp
from pgm.runtime.checks import as_floats
from pgm.runtime.errors import Advice, InvalidInput, TooLarge
from pgm.runtime.memory import format_count, require_memory

MOST_TOTALS = 1_000_000

_COARSER = Advice("round each utility to a coarser grid", "risk_profile", step=...)
_DIGITS_KEPT, _SAME_TOTAL = 14, 1e-12
_MANY_PRIZES = 100
_NO_PRIZE = np.zeros(1)


class RiskProfile(Factor):
    """The probability of each total utility, from the lowest: a factor over one variable.

    >>> profile = pgm.example("oil").solve().risk_profile()
    >>> round(profile.sd, 2), round(profile.probability_below(0), 2)
    (87.46, 0.61)
    """

    @property
    def totals(self) -> Floats:
        """The totals that can come about."""
        return np.array(self.variables[0].states)

    @property
    def mean(self) -> float:
        """The expected utility."""
        return float(self.values @ self.totals)

    @property
    def sd(self) -> float:
        """The standard deviation."""
        return math.hypot(*(np.sqrt(self.values) * (self.totals - self.mean)))

    def probability_below(self, total: float) -> float:
        """The probability of ending with less than this."""
        limit = as_floats(total, "the total")
        if limit.ndim or np.isnan(limit):
            raise InvalidInput(f"the total must be one number, not {total!r}")
        return float(self.values[self.totals < limit].sum())

    def printed_rows(self, most: int | None = MOST_ROWS_PRINTED) -> tuple[list[list[str]], int]:
        """Both columns are numbers."""
        lines, _ = super().printed_rows(most)
        lines[0][-1] = "probability"
        for line, total in zip(lines[1:][:most], self.totals, strict=False):
            line[0] = utility_text(total)
        return lines, 0


class Lotteries(NamedTuple):
    """A potential: for each joint state of the scope, a weight and a distribution of prizes."""

    scope: tuple[str, ...]
    log_weights: Floats
    prizes: Floats
    """In rising order."""
    probabilities: Floats
    """Shaped (*scope, prize)."""

    def __mul__(self, other: Lotteries) -> Lotteries:  # type: ignore[override]
        if len(other.prizes) > len(self.prizes):
            return other * self
        sizes = dict(zip(self.scope + other.scope, self._shape + other._shape, strict=True))
        scope = tuple(sizes)
        cells = math.prod(sizes.values())
        prizes, places = _sums(other.prizes, self.prizes)
        _require_room(cells, len(prizes))
        mine = self._over(scope, self.probabilities)
        its = other._over(scope, other.probabilities)
        probabilities = np.zeros((*sizes.values(), len(prizes)))
        for prize, row in enumerate(places):
            firsts = np.flatnonzero(np.diff(row, prepend=-1))  # A huge prize swallows small ones.
            probabilities[..., row[firsts]] += np.add.reduceat(
                mine * its[..., prize, None], firsts, -1
            )
        log_weights = self._over(scope, self.log_weights) + other._over(scope, other.log_weights)
        return _trimmed(scope, np.asarray(log_weights), prizes, probabilities)

    def eliminate(self, name: str, operator: Operator) -> Lotteries:
        """Mix the lotteries of a chance variable's states."""
        axis = self.scope.index(name)
        log_totals = log_sum_exp(self.log_weights, axis)
        shifts = np.expand_dims(np.where(log_totals > -np.inf, log_totals, 0.0), axis)
        mixed = (np.exp(self.log_weights - shifts)[..., None] * self.probabilities).sum(axis)
        return _trimmed(self.scope[:axis] + self.scope[axis + 1 :], log_totals, self.prizes, mixed)

    @property
    def _shape(self) -> tuple[int, ...]:
        return self.log_weights.shape

    def _over(self, scope: Sequence[str], table: Array) -> Array:
        """One of this potential's tables, ready to broadcast over a scope that holds its own."""
        axes = [self.scope.index(name) for name in scope if name in self.scope]
        table = table.transpose([*axes, *range(len(axes), table.ndim)])
        return np.expand_dims(table, [i for i, name in enumerate(scope) if name not in self.scope])


def risk_profile(problem: Problem, step: float | None) -> RiskProfile:
    """The profile of a problem with no decision left. `step` is the grid that utilities go on."""
    problem = without_barren(problem)
    utilities = [_on_grid(utility, step) for utility in problem.utilities]
    last = _taken_last(utilities)
    others = [utility for utility in utilities if utility is not last]
    totals, probabilities = _adding(last, _eliminated(problem._replace(utilities=others), last))
    return RiskProfile.unchecked((Variable("Utility", totals.tolist()),), probabilities)


def _taken_last(utilities: Sequence[Table]) -> Table:
    """The utility with the most prizes, if those are many. Otherwise one that adds nothing."""
    counts = [len(np.unique(utility.values)) for utility in utilities]
    if max(counts, default=0) < _MANY_PRIZES:
        return table_over((), np.zeros(()))
    return utilities[int(np.argmax(counts))]


def _eliminated(problem: Problem, last: Table) -> Lotteries:
    """The lottery of the problem's utilities in each joint state of the last one's parents."""
    structure = structure_of(problem, tables_of(problem))
    plan = plan_elimination(structure, np.array(last.scope, np.int64), advice=[KNOW_MORE])
    require_memory(3 * plan.memory(keep_messages=True), "the risk profile", KNOW_MORE)
    potentials = [_weights(table) for table in (*problem.cpts.values(), *problem.findings)]
    potentials += map(_prizes, problem.utilities)
    units = [
        _without_prize((str(variable),), np.zeros(structure.sizes[variable]))
        for variable in plan.buckets.variables[:-1]
    ]
    units.append(_without_prize(_names(last), np.zeros(last.values.shape)))
    names = [str(variable) for variable in range(len(problem.sizes))]
    return eliminate_potentials(plan, potentials, names, units)[-1]


def _adding(utility: Table, rest: Lotteries) -> tuple[Floats, Floats]:
    """The totals and their probabilities, from the lotteries over the utility's own parents."""
    log_weights = rest._over(_names(utility), rest.log_weights)
    can_arise = log_weights > -np.inf
    weights = np.exp(log_weights[can_arise] - log_weights.max())
    joint = weights[:, None] * rest._over(_names(utility), rest.probabilities)[can_arise]
    prizes, prize_of_state = np.unique(utility.values[can_arise], return_inverse=True)
    totals, places = _sums(prizes, rest.prizes)
    probabilities = np.bincount(places[prize_of_state].ravel(), joint.ravel(), len(totals))
    can_come = probabilities > 0
    _require_room(1, int(can_come.sum()))
    return totals[can_come], probabilities[can_come] / weights.sum()


def _names(table: Table) -> tuple[str, ...]:
    return tuple(map(str, table.scope))


def _weights(table: Table) -> Lotteries:
    return _without_prize(_names(table), log_of(table.values))


def _without_prize(scope: tuple[str, ...], log_weights: Floats) -> Lotteries:
    return Lotteries(scope, log_weights, _NO_PRIZE, np.ones((*log_weights.shape, 1)))


def _on_grid(utility: Table, step: float | None) -> Table:
    if step is None:
        return utility
    with np.errstate(over="ignore"):
        steps = np.rint(utility.values / step)
    return utility._replace(values=np.where(np.isfinite(steps), steps * step, utility.values))


def _prizes(utility: Table) -> Lotteries:
    values = utility.values
    prizes = np.unique(utility.values)
    _require_room(values.size, len(prizes))
    certain = np.asarray(values[..., None] == prizes, np.float64)
    return Lotteries(_names(utility), np.zeros(values.shape), prizes, certain)


def _sums(first: Floats, second: Floats) -> tuple[Floats, Ints]:
    """The different sums of two prizes in rising order, and the place of each pair's among them.

    Each sum is rounded by the size of its own terms, so that decimals add up as they do on paper,
    and a huge penalty elsewhere in a table costs no digit.
    """
    require_memory(100 * len(first) * len(second), "the risk profile", _COARSER)
    sizes = np.maximum(np.abs(first)[:, None], np.abs(second))
    decimals = _DIGITS_KEPT - np.ceil(np.log10(np.maximum(sizes, 1e-280)))
    up = 10.0 ** np.maximum(decimals, 0)
    down = 10.0 ** np.maximum(-decimals, 0)
    sums = np.rint((first[:, None] + second) * up / down) * down / up + 0.0
    sums = np.maximum.accumulate(sums, axis=1).ravel()
    order = sums.argsort(kind="stable")
    sums = sums[order]
    slack = _SAME_TOTAL * sizes.ravel()[order]
    is_new = np.append(True, np.diff(sums) > np.minimum(slack[:-1], slack[1:]))
    places = np.empty(len(sums), np.int64)
    places[order] = is_new.cumsum() - 1
    return sums[is_new], places.reshape(sizes.shape)


def _trimmed(
    scope: tuple[str, ...], log_weights: Floats, prizes: Floats, probabilities: Floats
) -> Lotteries:
    """Without the prizes that no possible state can bring."""
    can_come = probabilities[log_weights > -np.inf].any(axis=0)
    if can_come.all():
        return Lotteries(scope, log_weights, prizes, probabilities)
    return Lotteries(scope, log_weights, prizes[can_come], probabilities[..., can_come])


def _require_room(cells: int, prizes: int) -> None:
    what = f"the risk profile, with {format_count(prizes)} different totals so far,"
    if prizes > MOST_TOTALS:
        raise TooLarge(f"{what} is over the limit of {MOST_TOTALS:,}", _COARSER)
    require_memory(40 * cells * prizes, what, _COARSER)
