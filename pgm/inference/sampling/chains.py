"""Many Markov chains side by side: running them, and judging whether they have converged.

One chain cannot tell that it is stuck. Chains from dispersed starts can: if they have forgotten
where they began they agree, and if they have not they differ by more than their errors allow.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from pgm.core.evidence import UNOBSERVED, Domain, Evidence
from pgm.core.names import counted
from pgm.data.cases import Cases, Codes, code_type, labelled
from pgm.inference.sampling.diagnostics import (
    BatchCounts,
    batch_means,
    batches_per_chain,
    merged,
    split_r_hat,
)
from pgm.inference.sampling.estimates import Sampled, Summary, named_by_size
from pgm.inference.sampling.transition import Transition
from pgm.runtime.arrays import Array, Floats, Ints, frozen
from pgm.runtime.checks import as_count
from pgm.runtime.errors import Advice, NotConverged, TooLarge
from pgm.runtime.kernel import SLICE_WORK
from pgm.runtime.memory import require_memory
from pgm.runtime.parallel import map_blocks, spans
from pgm.runtime.progress import Progress
from pgm.runtime.rng import Keys, settle_seed, stream_keys
from pgm.runtime.settings import current_settings

if TYPE_CHECKING:
    import pandas as pd

MOST_R_HAT = 1.05
_MOST_SWEEPS = 2**31 - 1  # what the counts can hold
_START, _BURN_IN, _SAMPLING = range(3)  # streams of the seed


@dataclass(frozen=True, eq=False, repr=False)
class Chains(Sampled):
    """The result of `gibbs` or `metropolis`. Estimates use every sweep, not only the kept draws.

    >>> grid = pgm.ising(30, coupling=0.2, field=0.1)
    >>> chains = grid.gibbs(2000, given={"x0_0": 1}, keep=100, seed=0)
    >>> round(chains.marginals()["x15_15"][1], 1)
    0.6
    >>> chains.extend(3000)
    <Chains: 16 of 5,000 sweeps each, 100 kept, 899 variables sampled>
    """

    count: int
    """How many chains there are."""
    sweeps: int
    """How many sweeps each has made since its burn-in."""
    kept_sweeps: Ints
    """The sweeps, counted from 1, whose draws are stored."""
    _domain: Domain
    _evidence: Evidence
    _sweeper: Transition[Any]
    _seed: int
    _keep: int
    _states: list[Any]
    _batches: list[BatchCounts]
    _draws: Codes  # shaped (variable, kept, chain)

    @property
    def sampled(self) -> int:
        """How many variables the chains move. The others are fixed, or drawn exactly."""
        free = (self._evidence.states == UNOBSERVED) & (self._domain.sizes > 1)
        return getattr(self._sweeper, "sampled", int(free.sum()))

    def extend(self, sweeps: int) -> Chains:
        """These chains after more sweeps each, as a new result."""
        sweeps = _as_sweeps(sweeps, "sweeps")
        total = _as_sweeps(self.sweeps + sweeps, "sweeps")
        staying = _evenly(len(self.kept_sweeps), self._keep * self.sweeps // total)
        kept = _evenly(sweeps, self._keep - len(staying))
        shape = len(self._draws), len(staying) + len(kept), self.count
        draws = np.empty(shape, self._draws.dtype, order="F")  # Each draw lies in one run.
        draws[:, : len(staying)] = self._draws[:, staying]
        most = batches_per_chain(self.count)
        states = self._states
        batches = list(self._batches)
        done = 0
        with Progress("Sampling", sweeps) as progress:
            for stop in (_evenly(sweeps, most) + 1).tolist():
                first, last = np.searchsorted(kept, [done, stop])
                states, counts = self._advance(
                    states,
                    (_SAMPLING, self.sweeps + done),
                    stop - done,
                    kept[first:last] - done,
                    draws[:, len(staying) + first : len(staying) + last],
                    progress,
                )
                batches.append(BatchCounts(stop - done, counts))
                done = stop
        return replace(
            self,
            sweeps=total,
            kept_sweeps=frozen(np.append(self.kept_sweeps[staying], self.sweeps + kept + 1)),
            _states=states,
            _batches=merged(batches, most),
            _draws=frozen(draws),
        )

    def to_frame(self) -> pd.DataFrame:
        """The kept draws as labels: a column for each variable, indexed by chain and sweep."""
        import pandas as pd

        levels = [range(self.count), self.kept_sweeps]
        index = pd.MultiIndex.from_product(levels, names=["chain", "sweep"])
        codes = self._draws.transpose(0, 2, 1).copy().reshape(len(self._draws), -1)
        return Cases(self._domain.variables, codes, index=index).to_frame()

    def trace(self, name: str) -> pd.DataFrame:
        """One variable's kept draws as labels: a row for each sweep, a column for each chain."""
        import pandas as pd

        number = self._domain.number(name)
        columns = map(partial(labelled, self._domain.variables[number]), self._draws[number].T)
        frame = pd.DataFrame(dict(enumerate(columns)), index=self.kept_sweeps)
        return frame.rename_axis(index="sweep", columns="chain")

    def __repr__(self) -> str:
        return (
            f"<Chains: {self.count:,} of {counted(self.sweeps, 'sweep')} each, "
            f"{len(self.kept_sweeps):,} kept, {counted(self.sampled, 'variable')} sampled>"
        )

    def _advance(
        self,
        states: list[Any],
        stream: tuple[int, ...],
        sweeps: int,
        kept: Ints,
        draws: Codes,
        progress: Progress,
    ) -> tuple[list[Any], Array]:
        """The states after more sweeps, and those sweeps' counts. The kept ones go in `draws`."""
        transition, states = self._sweeper, list(states)
        blocks = spans(self.count, transition.block_size)
        counts = np.zeros((self._domain.state_starts[-1], self.count), np.int32)
        at_a_time = max(1, int(2 * SLICE_WORK / (transition.work * transition.block_size)))
        for part in spans(sweeps, at_a_time):
            keys = stream_keys(self._seed, self.count, *stream, part.start)
            first, last = np.searchsorted(kept, [part.start, part.stop])
            task = partial(
                _sweep, transition, part.stop - part.start, kept[first:last] - part.start
            )
            jobs = [(state, keys[block]) for state, block in zip(states, blocks, strict=True)]
            for number, (state, seen, drawn) in enumerate(map_blocks(task, jobs)):
                states[number] = state
                counts[:, blocks[number]] += seen.astype(np.int32, copy=False)
                draws[:, first:last, blocks[number]] = drawn
            progress.advance(part.stop - part.start)
        return states, counts

    @cached_property
    def _summary(self) -> Summary:
        return batch_means(self._batches)

    @cached_property
    def _r_hats(self) -> Floats:
        return self._by_variable(np.maximum, split_r_hat(self._batches))

    @property
    def _most_effective(self) -> float:
        return float(self.count * self.sweeps)

    def _columns(self) -> dict[str, Floats]:
        return {"r_hat": self._r_hats, **super()._columns()}

    def _failure(self, tolerance: float) -> NotConverged | None:
        if self.count == 1:
            return NotConverged(
                "one chain cannot show that it is not stuck",
                Advice("run several", "gibbs", chains=16),
            )
        if self._r_hats.max() <= MOST_R_HAT:
            return None
        names = named_by_size(self._domain, self._r_hats, self._r_hats > MOST_R_HAT)
        return NotConverged(
            f"the chains disagree (R-hat reaches {self._r_hats.max():.3g}) about {names}",
            self._call_for_more(10),
            Advice("cross between modes", "gibbs", temperatures=8),
            Advice("hold the chains in one mode at a time", "gibbs", given=...),
        )

    def _call_for_more(self, times: float) -> Advice:
        return Advice("sample for longer", "extend", sweeps=math.ceil(self.sweeps * (times - 1)))


def run_chains(
    transition: Transition[Any],
    domain: Domain,
    evidence: Evidence,
    sweeps: int,
    count: int,
    burn_in: int | None,
    keep: int,
    seed: int | None,
) -> Chains:
    """Start `count` chains, discard the burn-in, and record `sweeps` sweeps of each."""
    sweeps = _as_sweeps(sweeps, "sweeps")
    count = as_count(count, "chains")
    seed = settle_seed(seed)
    burn_in = max(20, sweeps // 5) if burn_in is None else _as_sweeps(burn_in, "burn_in", 0)
    draws = np.empty((len(domain.variables), 0, count), code_type(domain.sizes.tolist()))
    size = count * int(domain.state_starts[-1]) * (8 * batches_per_chain(count) + 24)
    size += transition.memory(count) if hasattr(transition, "memory") else 0
    require_memory(size, f"running {counted(count, 'chain')}", Advice("use fewer", chains=...))
    limit = current_settings().memory_limit  # `extend` holds the old draws beside the new.
    room = min(limit / 4, (limit - size) / 2) / (len(draws) * count * draws.itemsize)
    keep = int(min(as_count(keep, "keep", least=0), room))
    keys = stream_keys(seed, count, _START)
    jobs = [(keys[block], block.start) for block in spans(count, transition.block_size)]
    states = list(map_blocks(partial(_start, transition), jobs))
    nothing = np.empty(0, np.int64)
    chains = Chains(
        count=count,
        sweeps=0,
        kept_sweeps=nothing,
        _domain=domain,
        _evidence=evidence,
        _sweeper=transition,
        _seed=seed,
        _keep=keep,
        _states=states,
        _batches=[],
        _draws=draws,
    )
    with Progress("Burning in", burn_in) as progress:
        states, _ = chains._advance(states, (_BURN_IN,), burn_in, nothing, draws, progress)
    return replace(chains, _states=states).extend(sweeps)


def _as_sweeps(number: int, what: str, least: int = 1) -> int:
    if as_count(number, what, least) > _MOST_SWEEPS:
        raise TooLarge(
            f"{what} may be at most {_MOST_SWEEPS:,} for each chain",
            Advice("run more chains", "gibbs", chains=...),
        )
    return int(number)


def _evenly(total: int, most: int) -> Ints:
    """At most `most` evenly spaced numbers of range(total), ending with its last."""
    count = min(total, most)
    return np.arange(1, count + 1) * total // max(count, 1) - 1


def _start(transition: Transition[Any], job: tuple[Keys, int]) -> Any:
    return transition.start(*job)


def _sweep(
    transition: Transition[Any], sweeps: int, kept: Ints, job: tuple[Any, Keys]
) -> tuple[Any, Array, Array]:
    return transition.sweep(*job, sweeps, kept)
