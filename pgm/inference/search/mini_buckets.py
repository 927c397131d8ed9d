"""Upper bounds by weighted mini-buckets (Liu and Ihler, 2011), for the maximum and for log Z.

The maximum of a product is at most the product of the maxima. For sums, Hölder's inequality says
the same of power sums whose weights add up to one. So one pass over mini-buckets gives a bound,
whatever the weights, and however tables over a split variable are shifted between its copies.

Further passes tune the shifts and weights, which is dual decomposition. With the smallest
mini-buckets that approaches the bound of the linear-programming relaxation, and with larger ones a
tighter bound, up to the exact answer when nothing is split. Every pass gives a valid bound, so
nothing rests on convergence.
"""

from __future__ import annotations

from functools import cached_property
from itertools import pairwise

import numpy as np

from pgm.inference.factor_graph import Structure, Tables
from pgm.inference.log_tables import mentioned
from pgm.inference.search import power_sums
from pgm.inference.search.partition import UNUSED, Partition, mini_buckets
from pgm.runtime.arrays import Array, Floats, Ints, starts_of
from pgm.runtime.interrupts import stop_if_abandoned
from pgm.runtime.kernel import SLICE_WORK
from pgm.runtime.memory import require_memory
from pgm.runtime.ragged import Ragged, grouped

SUM_WORK = 3
"""How many times longer a pass takes when it sums."""

_WORK_PER_TABLE = 50  # beside its cells
_MOST_BITS = 28
_MOST_MOMENTUM = 0.99
_PASSES_BEFORE_RESTART = 10  # After so many with no gain, the momentum is dropped.
_PATIENCE, _STALLED = 40, 1e-4
_SETTLED = 1e-6  # A step that changes the bound on log Z by less is the last.
_FIRST_STEP, _LEAST_STEP = 0.5, 1e-3
_WEIGHT_STEP = 2.0
_LEAST_SHARE = 1e-2  # of an even share


def work_of(partition: Partition) -> float:
    """Roughly the nanoseconds of one pass forward and one back, when maximising."""
    products, taken_by = partition.products, partition.taken_by
    cells = 2 * products.sum() + products[taken_by[taken_by != UNUSED]].sum()
    return float(cells + _WORK_PER_TABLE * len(taken_by))


def coarsest(structure: Structure, order: Ints, work: float, room: float) -> Partition:
    """The largest mini-buckets whose passes take at most this work and memory, or the smallest."""
    low = 0
    high = min(int(work).bit_length(), _MOST_BITS)
    best = None
    while low < high:  # Bisect on the power of two that limits each product.
        bits = (low + high + 1) // 2
        partition = mini_buckets(structure, order, 2**bits)
        if work_of(partition) <= work and memory_of(partition) <= room:
            low, best = bits, partition
        else:
            high = bits - 1
    return best or mini_buckets(structure, order, 1)


def memory_of(partition: Partition) -> float:
    """The bytes of `MiniBuckets` for this partition."""
    scratch = 2 * partition.products.max(initial=0)
    return float(4 * work_of(partition) + 8 * (4 * partition.cells.sum() + scratch))


class MiniBuckets:
    """A tree of mini-buckets over tables of logs. Ask it for one of the two bounds."""

    def __init__(self, tables: Tables, partition: Partition) -> None:
        require_memory(memory_of(partition), "bounding the model's weight")
        self._tables, self._partition = tables, partition
        self._work = work_of(partition)
        self.spent = 2 * self._work
        """The work done so far."""
        self._tree = tree = _new_tree(tables, partition)
        axes, strides, stride_of = np.zeros((3, len(tables.sizes)), np.int64)
        power_sums.fill_offsets.sized(self._work / 4)(partition, tree, axes, strides, stride_of)
        self._constants = tree.value_starts[:-1][partition.taken_by == UNUSED]
        self._given = len(tables.value_starts) - 1
        self._parents = partition.taken_by[self._given :]
        # A context matters only to the copies of a split variable, and on the way down to them.
        self._needs_context = partition.copies[partition.variables] > 1
        power_sums.mark_ancestors.sized(len(self._parents))(self._parents, self._needs_context)
        done = tree.product_starts[tree.bucket_starts] + _WORK_PER_TABLE * tree.bucket_starts
        cuts = np.flatnonzero(np.diff(done // (SLICE_WORK // 20))) + 1
        self._slices = list(pairwise([0, *cuts.tolist(), len(done) - 1]))

    def bound_maximum(self, work: float, enough: float) -> float:
        """A bound on the best log weight, after this much work or once it is down to `enough`.

        If no mini-bucket hands down more than its whole belief, no pass raises the bound. But it
        then falls slowly, so each pass adds some of the last one's change (Nesterov, 1983).
        """
        tree = self._tree
        moving = tree.shifts, tree.contexts[len(self._tables.values) :]
        before = [logs.copy() for logs in moving]
        bests = [self._forward(1.0)]
        best_shifts = tree.shifts.copy()
        since_restart = 0
        since_gain = 0
        for _ in range(self._passes_in(work)):
            if bests[-1] <= enough or _has_stalled(bests):
                break
            self._hand_down()
            since_restart = 0 if since_gain == _PASSES_BEFORE_RESTART else since_restart + 1
            momentum = min(since_restart / (since_restart + 3), _MOST_MOMENTUM)
            for logs, old in zip(moving, before, strict=True):
                power_sums.extrapolate.sized(len(logs))(logs, old, momentum)
            bound = self._forward(1.0)
            since_gain = since_gain + 1
            if bound < bests[-1]:
                best_shifts[:], since_gain = tree.shifts, 0
            bests.append(min(bound, bests[-1]))
        if not since_gain:
            return bests[-1]
        tree.shifts[:] = best_shifts
        return self._forward(0.0)

    def bound_sum(self, work: float) -> float:
        """A bound on log Z, after this much work. A step that raises it is undone and halved."""
        tree = self._tree
        tree.weights[:] = tree.shares
        self._work *= SUM_WORK
        best = self._forward(_FIRST_STEP)
        step = _FIRST_STEP
        is_new = True
        for _ in range(self._passes_in(work)):
            if best == -np.inf or step < _LEAST_STEP:
                break
            if is_new:
                ratios = self._needs_context * tree.shares / tree.shares[self._parents]
                self._backward(tree, 0.0, ratios)
                shifts = tree.shifts.copy()
                shares = tree.shares.copy()
            tree.shifts[:] = shifts
            tree.weights[:] = tree.shares[:] = self._reweighed(shares, step)
            gain = best - self._forward(step)
            if is_new := gain >= 0:
                best, step = best - gain, min(1.25 * step, 1.0)
            else:
                step /= 2
            if abs(gain) < _SETTLED:
                break
        return best + float(np.log(self._tables.sizes[~mentioned(self._tables)]).sum())

    def _passes_in(self, work: float) -> int:
        """If no variable is split, the first pass is exact."""
        return int(work / self._work) if self._needs_context.any() else 0

    @cached_property
    def _shares_handed_down(self) -> tuple[Floats, Floats]:
        """For a pass back: each copy's share of its variable's belief, and each input's of that.

        Belief goes to the copies that have inputs to hand it on to, as in TRW-S (Kolmogorov, 2006).
        """
        parents, starts = self._parents, self._tree.bucket_starts
        receives = self._needs_context & (parents != UNUSED)
        receivers = np.bincount(parents[receives], minlength=len(parents))
        copies = np.diff(starts).repeat(np.diff(starts))
        in_all = self._by_bucket(receivers)
        shares = (receivers + (copies - in_all).clip(0) / copies) / np.maximum(in_all, copies)
        return shares, self._needs_context / receivers[parents].clip(1)

    def _by_bucket(self, values: Array) -> Array:
        """For each mini-bucket, the sum over all those of its variable."""
        starts = self._tree.bucket_starts
        return np.add.reduceat(values, starts[:-1]).repeat(np.diff(starts))

    def _hand_down(self) -> None:
        """A pass back that cannot raise the bound on the maximum."""
        shares, ratios = self._shares_handed_down
        self._backward(self._tree._replace(shares=shares), 1.0, ratios)

    def _forward(self, step: float) -> float:
        self.spent += self._work
        for first, stop in self._slices:
            stop_if_abandoned()
            power_sums.forward.sized(self._work)(self._tree, first, stop, step)
        return float(self._tree.values[self._constants].sum())

    def _backward(
        self, tree: power_sums.Tree, step: float, ratios: Floats, of_given: float = 0.0
    ) -> None:
        ratios = np.append(np.full(self._given, of_given), ratios)
        for first, stop in reversed(self._slices):
            stop_if_abandoned()
            power_sums.backward.sized(self._work)(tree, first, stop, step, ratios)

    def _reweighed(self, shares: Floats, step: float) -> Floats:
        """Weight moved toward the mini-buckets in which it costs the least."""
        entropies = self._tree.entropies
        copies = self._by_bucket(np.ones(len(shares)))
        slopes = entropies - self._by_bucket(shares * entropies)
        moved: Floats = np.maximum(
            shares * np.exp(-_WEIGHT_STEP * step * slopes), _LEAST_SHARE / copies
        )
        return moved / self._by_bucket(moved)

    def decoded(self) -> Ints:
        """An assignment that the messages favour. It may have weight zero."""
        states = np.zeros(len(self._tables.sizes), np.int64)
        power_sums.decode.sized(self._work / 20)(self._partition, self._tree, states)
        return states

    def regrets(self) -> tuple[Floats, Floats]:
        """How far the bound on the maximum falls with each cell and each state. Call it last.

        A cell gets the whole tree's belief. A state gets the sum over its copies, each of which
        may then have only its share.
        """
        tree, variables = self._tree, self._partition.variables
        self._backward(tree, 0.0, np.ones(len(variables)), of_given=1.0)
        of_cells = -(tree.contexts[: len(self._tables.values)] + self._tables.values)
        of_cells[self._constants[self._constants < len(of_cells)]] = 0
        self._hand_down()
        state_starts = starts_of(self._tables.sizes)
        states = Ragged(state_starts, variables).places(variables).items
        return of_cells, -np.bincount(states, tree.marginals, state_starts[-1]).astype(np.float64)

    def shifted(self) -> Floats:
        """The values of the tables with the shifts added, from which a later bound starts tight."""
        values = self._tables.values.copy()
        power_sums.absorb_shifts.sized(3 * len(values))(self._partition, self._tree, values)
        return values


def _has_stalled(bests: list[float]) -> bool:
    """Whether the later half of the passes made almost none of the gain."""
    late_gain = bests[len(bests) // 2] - bests[-1]
    return len(bests) >= _PATIENCE and late_gain <= _STALLED * (bests[0] - bests[-1])


def _new_tree(tables: Tables, partition: Partition) -> power_sums.Tree:
    variables, taken_by = partition.variables, partition.taken_by
    products = partition.products.astype(np.int64)
    used = np.flatnonzero(taken_by != UNUSED)
    value_starts = starts_of(partition.cells.astype(np.int64))
    values = np.zeros(value_starts[-1])
    values[: len(tables.values)] = tables.values
    offset_starts = starts_of(np.append(products, 0)[taken_by])
    shift_starts = starts_of(tables.sizes[variables])
    return power_sums.Tree(
        bucket_starts=np.append(np.flatnonzero(np.diff(variables, prepend=-1)), len(variables)),
        inputs=grouped(len(variables), taken_by[used], used),
        value_starts=value_starts,
        values=values,
        contexts=np.zeros(len(values)),
        offset_starts=offset_starts,
        offsets=np.empty(offset_starts[-1], np.uint32),
        product_starts=starts_of(products),
        products=np.empty(products.sum()),
        shift_starts=shift_starts,
        shifts=np.zeros(shift_starts[-1]),
        marginals=np.zeros(shift_starts[-1]),
        shares=1 / partition.copies[variables],
        weights=np.zeros(len(variables)),
        entropies=np.zeros(len(variables)),
        scratch=np.empty((2, products.max(initial=0))),
    )
