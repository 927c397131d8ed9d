"""Gibbs and Metropolis sweeps over any tables, with parallel tempering if asked.

This is the fast form of `textbook.gibbs` and `textbook.metropolis`.
A sweep updates each variable of the explored part in turn, then draws the summed-out variables
exactly.

With tempering, each chain is a ladder of copies. The copy on a higher level sees the weights raised
to a power β below 1, so it crosses between modes easily, and neighbours on the ladder swap states
by Metropolis's rule. Only the bottom level is recorded (Geyer, 1991).
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from pgm.core.evidence import Evidence
from pgm.data.cases import Codes, code_type
from pgm.inference.factor_graph import FactorGraph
from pgm.inference.log_tables import log_ranges, softened, working_memory
from pgm.inference.sampling.collapse import Collapsed, Numbering, conditioned, for_chains
from pgm.inference.sampling.conditionals import ChainStates, Conditionals, log_weights
from pgm.inference.sampling.starts import Starts
from pgm.inference.sampling.updates import (
    Updates,
    accepts,
    padded,
    plan_updates,
    renew,
    run_metropolis_updates,
    run_updates,
)
from pgm.runtime.arrays import Array, Floats, Ints
from pgm.runtime.checks import as_count, as_floats
from pgm.runtime.errors import InvalidInput, TooLarge
from pgm.runtime.kernel import kernel
from pgm.runtime.rng import Keys

MOST_TEMPERATURES = 1000
_USES = 2**14  # how often an update is taken to be made, in deciding on a look-up


class _Sweep(NamedTuple):
    explored: Updates
    metropolis: bool  # Whether the explored part moves by Metropolis's rule.
    rest: Updates
    numbering: Numbering
    nonbinary: Ints  # The model's own variables that have over two states left.


class _Ladder(NamedTuple):
    betas: Floats  # One for each level, falling from 1.
    heated: Updates  # Those of the higher levels, in which a zero is only a small weight.


class _Record(NamedTuple):
    counts: ChainStates  # Shaped (states end to end, lane), for the `nonbinary` variables.
    sums: ChainStates  # Of the others' states, flat: adding a whole state is one vectorised pass.
    kept: Ints
    draws: Codes  # Shaped (lane, kept, variable), so that each is written in one run.


class TableTransition:
    """The `Transition` of any model. A block's state is shaped (level, variable, chain)."""

    block_size = 8

    def __init__(
        self, target: Collapsed, metropolis: bool = False, temperatures: int | Iterable[float] = 1
    ) -> None:
        conditionals = target.explored
        self.sampled = target.sampled
        self._ladder = _ladder(conditionals, temperatures)
        self._levels = len(self._ladder.betas) if self._ladder else 1
        self._starts = Starts(target, conditionals)
        explored = plan_updates(conditionals, 0 if metropolis else _USES)
        self._sizes = target.tables.sizes[: len(target.numbering.starts) - 1]
        self._kind = code_type(np.diff(target.numbering.starts).tolist())
        rest = plan_updates(target.rest, _USES)
        nonbinary = np.flatnonzero(self._sizes > 2)
        self._sweep = _Sweep(explored, metropolis, rest, target.numbering, nonbinary)
        self.work = explored.work + rest.work + len(self._sizes) / 4
        if self._ladder:
            self.work += 2 * self._levels * self._ladder.heated.work

    def memory(self, chains: int) -> float:
        """See `Transition`."""
        explored, rest = self._sweep.explored, self._sweep.rest
        shared = working_memory(explored.conditionals.tables)
        shared += rest.conditionals.tables.values.nbytes
        shared += explored.lookups.thresholds.nbytes + rest.lookups.thresholds.nbytes
        return shared + 12 * self._levels * len(explored.conditionals.tables.sizes) * max(chains, 8)

    def start(self, keys: Keys, first: int) -> ChainStates:
        """See `Transition`."""
        return np.repeat(self._starts.draw(keys, first)[None], self._levels, axis=0)

    def sweep(
        self, state: ChainStates, keys: Keys, count: int, kept: Ints
    ) -> tuple[ChainStates, Array, Array]:
        """See `Transition`."""
        state = state.copy()
        sizes = self._sizes
        starts, labels = self._sweep.numbering
        chains, keys = len(keys), padded(keys)
        counts = np.zeros((starts[-1], len(keys)), np.int32)
        sums = np.zeros((len(sizes), len(keys)), np.int32)
        draws = np.empty((len(keys), len(kept), len(sizes)), self._kind)
        record = _Record(counts, sums.ravel(), kept, draws)
        run = _run.sized(2 * self.work * count * len(keys))
        run(self._sweep, self._ladder, state, keys, count, record)
        binary = np.flatnonzero(sizes <= 2)
        firsts, seconds = starts[binary], sums[binary]
        counts[firsts + labels[firsts + sizes[binary] - 1]] = seconds
        counts[firsts + labels[firsts]] = count - seconds
        return state, counts[:, :chains], draws[:chains].T


def _ladder(explored: Conditionals, temperatures: int | Iterable[float]) -> _Ladder | None:
    """Given a count, the temperatures rise evenly in logs to where no variable is held hard."""
    heats = None
    if isinstance(temperatures, Iterable):
        heats = as_floats(list(temperatures), "temperatures")
        if heats.ndim != 1 or heats[:1].tolist() != [1] or not (heats[1:] > heats[:-1]).all():
            raise InvalidInput("temperatures must be a count, or a list that rises from 1")
    levels = as_count(temperatures if heats is None else len(heats), "temperatures")
    if levels > MOST_TEMPERATURES:
        raise TooLarge(f"there are {levels:,} temperatures; the limit is {MOST_TEMPERATURES:,}")
    if levels == 1:
        return None
    soft = softened(explored.tables)
    if heats is None:
        heats = np.geomspace(1, max(2, log_ranges(soft, least_arity=2).max() / 2), levels)
    return _Ladder(1 / heats, plan_updates(explored._replace(tables=soft), 0))


def table_transition(
    graph: FactorGraph,
    evidence: Evidence,
    blocks: bool = True,
    temperatures: int | Iterable[float] = 1,
    metropolis: bool = False,
) -> TableTransition:
    """Sweeps over what is left once cheap parts are collapsed, or without `blocks` over all."""
    target = (for_chains if blocks else conditioned)(graph, evidence)
    return TableTransition(target, metropolis, temperatures)


@kernel
def _run(
    sweep: _Sweep,
    ladder: _Ladder | None,
    states: ChainStates,
    keys: Keys,
    count: int,
    record: _Record,
) -> None:
    """Make `count` sweeps. With no ladder, Numba does not even compile the tempering."""
    state, (starts, labels), (counts, sums, kept, draws) = states[0], sweep.numbering, record
    flat, stored = state.reshape(-1), 0
    for number in range(count):
        if ladder is not None:
            _temper(ladder, sweep.explored.conditionals, states, keys)
        if sweep.metropolis:
            run_metropolis_updates(sweep.explored.conditionals, state, keys)
        else:
            run_updates(sweep.explored, state, keys, 1.0)
        run_updates(sweep.rest, state, keys, 1.0)
        for cell in range(len(sums)):
            sums[cell] += flat[cell]
        for variable in sweep.nonbinary:
            for lane in range(len(keys)):
                label = labels[np.uint64(starts[variable] + state[variable, lane])]
                counts[np.uint64(starts[variable] + label), lane] += 1
        if stored < len(kept) and kept[stored] == number:
            for lane in range(len(keys)):
                row = draws[lane, stored]
                for variable in range(len(row)):
                    row[variable] = labels[np.uint64(starts[variable] + state[variable, lane])]
            stored += 1


@kernel
def _temper(ladder: _Ladder, explored: Conditionals, states: ChainStates, keys: Keys) -> None:
    """From the top level down, move a copy and offer its state to the level below."""
    betas, heated = ladder
    for level in range(len(betas) - 1, 0, -1):
        upper, lower = states[level], states[level - 1]
        run_updates(heated, upper, keys, betas[level])
        offered = log_weights(heated.conditionals if level > 1 else explored, upper)
        held = log_weights(heated.conditionals, lower)
        for lane in range(len(keys)):
            gain = (betas[level - 1] - betas[level]) * (offered[lane] - held[lane])
            if accepts(gain, keys[lane], 1):
                for v in explored.variables:
                    upper[v, lane], lower[v, lane] = lower[v, lane], upper[v, lane]
        renew(keys)
