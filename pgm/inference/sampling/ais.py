"""Annealed importance sampling: log Z, and its error, for a model too wide to sum.

A path joins a distribution that is easy to draw from (β = 0) to the model (β = 1). Each run starts
with an exact draw and walks the path, making one Markov move at each β and multiplying its weight
by how much more the next distribution weighs its state. The mean weight is an unbiased estimate of
Z over the start's Z, however badly the moves mix (Neal, 2001). Bad mixing shows as a few runs
holding all the weight. A heavy mode that no run reaches does not show, so the estimate is held
against bounds on Z, and the path is also walked backward from the modes that a search finds.
Reversed, such a walk is one that a forward run could have made. If it would have far outweighed
them all, the forward runs have missed it.

A short pilot finds where along the path the weights spread, and the real walk slows down there.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any, Generic, Protocol, TypeVar, runtime_checkable

import numpy as np

from pgm.runtime.arrays import Array, Floats, Ints, log_sum_exp
from pgm.runtime.checks import as_count
from pgm.runtime.errors import Advice, NotConverged
from pgm.runtime.kernel import SLICE_WORK
from pgm.runtime.memory import require_memory
from pgm.runtime.parallel import map_blocks, spans
from pgm.runtime.progress import Progress
from pgm.runtime.rng import Keys, settle_seed, stream_keys

S = TypeVar("S")
V = TypeVar("V")

_KNOTS = np.linspace(0, 1, 33) ** 2  # The β at the ends of each segment of the path.
_FIRST_STEPS = 1024
_MOST_STEPS = 2**18
_MOST_WORK = 4e10  # of one walk whose length was not asked for
_EFFECTIVE_NEEDED = 10, 200  # A third of the runs, but within these bounds.
_SLACK = 0.01  # How far rounding may leave an estimate below its floor.
_BOUNDING_SHARE = 0.03
_BACKWARD_RUNS = 16
_CURABLE = 8.0  # A longer walk may close a gap of this much log weight between the two directions.
_ROUNDING = 1e-12  # The error when every weight is the same.
_BY_MODE = Advice("estimate each mode by itself", "estimate_log_partition", given=...)
_UNCHECKED = Advice("take the figure anyway", check=False)


class AnnealingPath(Protocol[S]):
    """Distributions fᵦ for β from 0 to 1. `S` is the state of a block of runs; both must pickle.

    `memory(runs)` is optional: the bytes of the path's own arrays and of that many runs' states.
    """

    @property
    def log_start(self) -> float:
        """The log of the summed weight of f₀."""

    @property
    def work(self) -> float:
        """Roughly the nanoseconds that one update of one run takes."""

    @property
    def block_size(self) -> int:
        """How many runs to walk together."""

    def log_lower_bound(self) -> float:
        """A number that the log of the summed weight of f₁ is sure to reach."""

    def start(self, keys: Keys) -> S:
        """An exact draw from f₀ for each key."""

    def walk(self, state: S, keys: Keys, betas: Floats) -> tuple[S, Floats]:
        """The new state and each run's gain in log weight; `state` itself stays as it is.

        For each β after the first: add log fᵦ − log f at the β before, then move under fᵦ. Every
        call gets fresh keys, one for each run.
        """


@runtime_checkable
class ReversiblePath(AnnealingPath[S], Protocol[S]):
    """A path that can also be checked from its far end. Its `walk` takes falling β too."""

    def start_at_modes(self, keys: Keys) -> S:
        """A state for each key, shared out among the heavy modes of f₁."""


@runtime_checkable
class BoundedPath(Protocol):
    """A path that can bound the summed weight at its end from both sides."""

    def log_bounds(self, work: float) -> tuple[float, float]:
        """A lower and an upper bound on its log, found in roughly so many nanoseconds."""


@dataclass(frozen=True, repr=False)
class Estimate(Generic[V]):
    """A figure found by sampling, or an array or table of them, with the standard error of each.

    It unpacks as `value, error`, and converts and indexes as its `value` does.
    """

    value: V
    error: V

    def __float__(self) -> float:
        return float(np.asarray(self.value))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.value, dtype=dtype, copy=copy)

    def __getitem__(self: Estimate[Any], key: Any) -> Any:
        return self.value[key]

    def __iter__(self) -> Iterator[V]:
        return iter((self.value, self.error))

    def __repr__(self) -> str:
        if isinstance(self.value, float):
            return f"Estimate(value={self.value:.8g}, error={self.error:.2g})"
        return f"Estimate(value=\n{self.value},\nerror=\n{self.error})"


def effective_size(log_weights: Floats) -> float:
    """The effective sample size of importance weights."""
    if not (log_weights > -np.inf).any():
        return 0.0
    weights = np.exp(log_weights - log_weights.max())
    return float(weights.sum() ** 2 / np.square(weights).sum())


def log_mean_weight(log_weights: Floats) -> Estimate[float]:
    """The log of the mean weight, with its error by the delta method."""
    count = len(log_weights)
    effective = effective_size(log_weights)
    spread = max(count / effective - 1, 0) / (count - 1) if effective and count > 1 else math.inf
    return Estimate(float(log_sum_exp(log_weights)) - math.log(count), math.sqrt(spread))


def anneal(
    path: AnnealingPath[Any], runs: int, steps: int | None, seed: int | None, check: bool
) -> Estimate[float]:
    """Estimate the log of the summed weight at the end of a path.

    With `steps=None` the walk is made four times longer until the weights are even and agree with
    a shorter walk and a backward one, or the next would pass a fixed amount of work. `check`
    refuses collapsed weights, and a figure that is seen to have missed a mode.
    """
    runs = as_count(runs, "runs", least=_EFFECTIVE_NEEDED[0] if check else 2)
    seed = settle_seed(seed)
    steps = None if steps is None else as_count(steps, "steps")
    size = 32 * len(_KNOTS) * runs + (path.memory(runs) if hasattr(path, "memory") else 0)
    require_memory(size, f"annealing {runs:,} runs", Advice("use fewer", runs=...))
    most = steps or min(_MOST_STEPS, max(_FIRST_STEPS // 4, int(_MOST_WORK / (runs * path.work))))
    length = steps or min(_FIRST_STEPS, most)
    shares = _shared_out(length // 8, np.ones(len(_KNOTS) - 1))
    increments = _walk(path, runs, shares, seed, 0)
    while True:
        before = log_mean_weight(increments.sum(axis=0))
        shares = _shared_out(length, _difficulty(increments, shares))
        increments = _walk(path, runs, shares, seed, length)
        log_weights = increments.sum(axis=0)
        found = log_mean_weight(log_weights)
        effective = effective_size(log_weights)
        agree = abs(found.value - before.value) <= 3 * math.hypot(found.error, before.error) + 1e-9
        is_last = 4 * length > most
        enough = effective >= np.clip(runs / 3, *_EFFECTIVE_NEEDED)
        if is_last or (effective >= runs / 2 and agree):
            excess = _backward_excess(path, log_weights, shares, seed) if check and enough else 0
            if is_last or not 0 < excess < _CURABLE:
                break
        length *= 4
    longer = Advice("walk more slowly", steps=4 * length)
    if not effective:
        raise NotConverged(
            "no annealing run ended in a state of positive weight, so the evidence is impossible "
            "or very rare",
            longer,
        )
    if check and not enough:
        raise NotConverged(
            f"the weights collapsed: after {length:,} steps, {runs:,} annealing runs have an "
            f"effective sample size of {effective:.1f}",
            longer,
            Advice("average more runs", runs=8 * runs),
            _UNCHECKED,
        )
    value = found.value + float(path.log_start)
    margin = 5 * found.error + _SLACK + 1e-6 * abs(value)
    missed = f"annealing missed a heavy mode: it found {value:.6g}, but"
    lower, upper = _bounds(path, runs * length * path.work) if check else (-math.inf, math.inf)
    if value + margin < lower:
        way = _BY_MODE if isinstance(path, ReversiblePath) else longer
        raise NotConverged(f"{missed} log Z is at least {lower:.6g}", way, _UNCHECKED)
    if value - margin > upper:
        raise NotConverged(
            f"annealing found {value:.6g}, but log Z is at most {upper:.6g}", longer, _UNCHECKED
        )
    if excess > 0:
        raise NotConverged(
            f"{missed} a walk back from a mode outweighs all {runs:,} runs",
            longer if excess < _CURABLE else _BY_MODE,
            _UNCHECKED,
        )
    return Estimate(value, max(found.error, _ROUNDING * (1 + abs(value))))


def _bounds(path: AnnealingPath[Any], annealing_work: float) -> tuple[float, float]:
    """What log Z is sure to lie between, for a small part of the work of the estimate."""
    if not isinstance(path, BoundedPath):
        return path.log_lower_bound(), math.inf
    lower, upper = path.log_bounds(_BOUNDING_SHARE * annealing_work)
    return max(lower, path.log_lower_bound()), upper


def _backward_excess(
    path: AnnealingPath[Any], log_weights: Floats, shares: Ints, seed: int
) -> float:
    """By how much the heaviest backward walk passes the range that the forward weights allow it.

    If forward log weights are normal with variance σ², those of walks from f₁ are too, with a mean
    that is higher by σ².
    """
    if not isinstance(path, ReversiblePath):
        return 0.0
    settling = np.ones(int(shares.sum()) // 16 + 2)
    segments = [settling, *(betas[::-1].copy() for betas in _segments(shares)[::-1])]
    runs = min(_BACKWARD_RUNS, path.block_size)
    state = path.start_at_modes(stream_keys(seed, runs, 1, 0))
    backward = -_follow(path, [state], runs, segments, seed, (1, 1))[1:].sum(axis=0)
    forward = log_weights[log_weights > -np.inf]
    spread = float(forward.std())
    return float(backward.max() - (forward.mean() + spread**2 + 4 * spread + 1))


def _shared_out(steps: int, difficulty: Floats) -> Ints:
    """The steps for each segment: at least one, and more where it is more difficult."""
    even = 1 / len(difficulty)
    shares = 0.8 * difficulty / difficulty.sum() + 0.2 * even
    return np.asarray(np.maximum(np.rint(shares * steps), 1), np.int64)


def _difficulty(increments: Floats, shares: Ints) -> Floats:
    """A segment of difficulty d, walked in n steps, adds d² / n to the log weights' variance."""
    alive = np.isfinite(increments).all(axis=0)
    if not alive.any():
        return np.ones(len(shares))
    return np.asarray(np.sqrt(increments[:, alive].var(axis=1) * shares) + _ROUNDING)


def _segments(shares: Ints) -> list[Floats]:
    """The β of each segment, both ends included."""
    ends = pairwise(_KNOTS)
    return [np.linspace(*pair, count + 1) for pair, count in zip(ends, shares, strict=True)]


def _walk(path: AnnealingPath[Any], runs: int, shares: Ints, seed: int, stream: int) -> Floats:
    """The gains in log weight of new runs, shaped (segment, run)."""
    keys = stream_keys(seed, runs, stream)
    states = list(map_blocks(path.start, [keys[block] for block in spans(runs, path.block_size)]))
    return _follow(path, states, runs, _segments(shares), seed, (stream,))


def _follow(
    path: AnnealingPath[S],
    states: list[S],
    runs: int,
    segments: list[Floats],
    seed: int,
    stream: tuple[int, ...],
) -> Floats:
    """Move each block's state in `states` along the segments. Returns the gains, as `_walk`."""
    blocks = spans(runs, path.block_size)
    increments = np.zeros((len(segments), runs))
    at_a_time = max(1, int(2 * SLICE_WORK / (path.work * min(runs, path.block_size))))
    with Progress("Annealing", sum(map(len, segments)) - len(segments)) as progress:
        for segment, betas in enumerate(segments):
            for part in spans(len(betas) - 1, at_a_time):
                keys = stream_keys(seed, runs, *stream, segment, part.start)
                task = partial(_walk_block, path, betas[part.start : part.stop + 1])
                jobs = [(state, keys[block]) for state, block in zip(states, blocks, strict=True)]
                for number, (state, gain) in enumerate(map_blocks(task, jobs)):
                    states[number] = state
                    increments[segment, blocks[number]] += gain
                progress.advance(part.stop - part.start)
    return increments


def _walk_block(path: AnnealingPath[S], betas: Floats, job: tuple[S, Keys]) -> tuple[S, Floats]:
    return path.walk(*job, betas)
