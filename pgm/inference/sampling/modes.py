"""A search for the modes of a model, and a lower bound on log Z from the heaviest.

A heavy mode can be so narrow that no random start leads to it: the one class of a mixture whose
features are all sharp, or the ordered phase of a grid. So mean field is run from starts that aim at
such modes:

- each state of the hubs, the variables that pull on many others, with all the rest following;
- each state in which all variables agree;
- uniform beliefs, for a broad mode.

Each connected part is ranked by itself. The search has a fixed seed and counts work, never time.

A chain that starts in a mode of no weight may never leave it, and the answer would be refused for
nothing. Where a few hubs select the mode, its weight also has an upper bound: for any beliefs q,
log Z ≤ E[log weight − log q] over the mode's own states. A negligible mode is dropped.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from pgm.inference.connectivity import breadth_first, parts_of
from pgm.inference.factor_graph import Tables
from pgm.inference.log_tables import log_ranges, softened, working_memory
from pgm.inference.sampling.conditionals import ChainStates, Conditionals
from pgm.inference.sampling.mean_field import FORBIDDEN, UNFORCED, MeanField
from pgm.inference.sampling.updates import padded, plan_updates, run_updates
from pgm.runtime.arrays import Flags, Floats, Ints, log_of, starts_of
from pgm.runtime.memory import require_memory
from pgm.runtime.rng import generator, stream_keys

NOT_FOUND = -1

_HUB = 2.0  # A hub pulls this many times as hard as the median variable.
_USUAL_STARTS, _MOST_STARTS = 32, 1024  # of each kind; a hub with more states gets one for each
_WORK = 2e8  # of one relaxation, unless a single sweep takes more
_APART = 0.25  # Two modes differ by at least this in some belief.
_SETTLING_SWEEPS = 16
_NEGLIGIBLE = 7.0  # how far below another mode, in log weight


class Modes(NamedTuple):
    """What the search found."""

    states: ChainStates
    """A typical state of each mode, shaped (variable, mode), the highest bound first. A connected
    part with fewer modes than another has `NOT_FOUND` in the last ones."""
    log_lower_bound: float
    """The log of the summed weight of the tables is at least this."""


def find_modes(explored: Conditionals, most: int, sweeps: int) -> Modes:
    """Up to `most` distinct modes, after at most `sweeps` sweeps of mean field from each start."""
    tables = explored.tables
    is_constant = np.diff(tables.scope_starts) == 0
    constant = float(tables.values[tables.value_starts[:-1][is_constant]].sum())
    if not len(explored.variables):
        return Modes(np.empty((len(tables.sizes), 0), np.int32), constant)
    parts = np.zeros(len(tables.sizes), np.int64)
    of_explored = parts_of(tables)[explored.variables]
    parts[explored.variables] = np.unique(of_explored, return_inverse=True)[1]
    hubs, leaders = _hubs_and_leaders(explored, parts)
    field = MeanField(explored, breadth_first(tables, leaders, together=True), parts)
    beliefs, bounds = _relaxed_starts(field, tables, hubs, leaders, sweeps)
    states, lanes = _distinct_draws(explored, parts, beliefs, bounds, most)
    if hubs.any() and states.size:
        draws = _settling(explored, hubs, states)
        found = states != NOT_FOUND
        if hubs.sum() == 1 or np.log(tables.sizes[hubs]).sum() <= np.log(_USUAL_STARTS):
            upper = np.mean(
                [_log_ratios(explored, parts, beliefs, lanes, seen) for seen in draws], axis=0
            )
            lower = np.take_along_axis(bounds, lanes, axis=1)
            upper += np.abs(upper - lower)  # So few draws may not have shown all of the mode.
            found &= ~(upper + _NEGLIGIBLE < lower[:, :1])[parts]
        states = np.where(found, draws[-1], NOT_FOUND)[:, found.any(axis=0)]
    return Modes(states, constant + float(bounds.max(axis=1).sum()))


def _hubs_and_leaders(explored: Conditionals, parts: Ints) -> tuple[Flags, Ints]:
    """Flags for the hubs; and those with the strongest variable of each part, strongest first."""
    strengths = log_ranges(softened(explored.tables), least_arity=2)
    ranked = explored.variables[np.argsort(-strengths[explored.variables], kind="stable")]
    hubs = strengths > _HUB * np.median(strengths[ranked])
    leading = hubs[ranked]
    leading[np.unique(parts[ranked], return_index=True)[1]] = True
    return hubs, ranked[leading]


def _relaxed_starts(
    field: MeanField, tables: Tables, hubs: Flags, leaders: Ints, sweeps: int
) -> tuple[Floats, Floats]:
    """The beliefs that mean field reaches from each start, and their bounds for each part.

    Mean field underrates a mode whose variables are correlated, and might leave it. So the starts
    that the hubs lead are kept twice: with the hubs held in their states, and with them free.
    """
    sizes = tables.sizes
    forced = _starting_states(sizes[leaders], _MOST_STARTS if hubs.any() else _USUAL_STARTS)
    if hubs.sum() > 1:  # Hubs may have to agree, so let them follow the first, and choose freely.
        following = np.full((len(leaders), min(sizes[leaders[0]], _USUAL_STARTS) + 1), UNFORCED)
        following[0, :-1] = np.arange(following.shape[1] - 1)
        forced = np.hstack([forced, following])
    agreeing = min(int(sizes.max()), _USUAL_STARTS)
    lanes = 2 * forced.shape[1] + agreeing + 1
    require_memory(working_memory(tables) + 24 * lanes * int(sizes.sum()), "the search for modes")
    sweeps = int(np.clip(_WORK / (lanes * field.work), 1, sweeps))
    greedy = field.greedy(forced)
    held_bounds = field.relax(greedy, hubs, sweeps) if hubs.any() else None
    plain = np.zeros((len(greedy), agreeing))
    for state in range(agreeing):
        plain[field.state_starts[:-1] + np.minimum(state, sizes - 1), state] = 1
    beliefs = np.hstack([greedy, plain, field.uniform(1)])
    bounds = field.relax(beliefs, np.zeros_like(hubs), sweeps)
    if held_bounds is None:
        return beliefs, bounds
    return np.hstack([beliefs, greedy]), np.hstack([bounds, held_bounds])


def _starting_states(sizes: Ints, most: int) -> Ints:
    """States shaped (variable, lane): every joint state of the first few, and all of each other."""
    joint = np.exp(np.minimum(np.log(sizes).cumsum(), 20)).round().astype(np.int64)
    lanes = min(max(int(sizes.max()), min(int(joint[-1]), _USUAL_STARTS)), most)
    forced = generator(0).permuted(np.arange(lanes) % sizes[:, None], axis=1)
    listed = joint <= lanes
    forced[listed] = np.arange(lanes) // (joint // sizes)[listed, None] % sizes[listed, None]
    return forced


def _distinct_draws(
    explored: Conditionals, parts: Ints, beliefs: Floats, bounds: Floats, most: int
) -> tuple[ChainStates, Ints]:
    """A draw from the best lane of each part, then from the best that is unlike it, and so on.

    The lanes come too, shaped (part, mode).
    """
    sizes, rng = explored.tables.sizes, generator(0)
    state_starts = starts_of(sizes)
    chosen = [np.empty((len(bounds), 0), np.int64)]
    is_explored = np.zeros(len(sizes), np.bool_)
    is_explored[explored.variables] = True
    part_of_state = np.repeat(parts, sizes)
    explored_state = np.repeat(is_explored, sizes)
    left = bounds > FORBIDDEN * 1e-6
    draws = [np.empty((len(sizes), 0), np.int32)]
    while left.any() and len(draws) <= most:
        lanes = np.where(left, bounds, -np.inf).argmax(axis=1)
        chosen.append(lanes[:, None])
        belief = beliefs[np.arange(len(beliefs)), lanes[part_of_state]]
        points = np.arange(len(sizes)) + rng.uniform(1e-6, 1 - 1e-6, len(sizes))
        drawn = np.searchsorted(belief.cumsum(), points) - state_starts[:-1]
        found = is_explored & np.any(left, axis=1).take(parts)
        draws.append(np.where(found, drawn, NOT_FOUND).astype(np.int32)[:, None])
        for lane in np.flatnonzero(left.any(axis=0)):
            apart = (np.abs(beliefs[:, lane] - belief) >= _APART) & explored_state
            left[:, lane] &= np.bincount(part_of_state[apart], minlength=len(left)) > 0
    return np.hstack(draws), np.hstack(chosen)


def _settling(explored: Conditionals, hubs: Flags, states: ChainStates) -> list[ChainStates]:
    """The states after each of the later half of some Gibbs sweeps with the hubs held.

    Independent draws lack the mode's correlations, so a hub would leave it at its first move.
    """
    others = np.flatnonzero(~hubs[explored.variables])
    held = explored._replace(
        variables=explored.variables[others], terms=explored.terms.picked(others)
    )
    updates = plan_updates(held, 0)
    count = states.shape[1]
    keys = padded(stream_keys(0, count))
    state = np.ascontiguousarray(np.maximum(states, 0)[:, np.arange(len(keys)) % count])
    draws = []
    for _ in range(_SETTLING_SWEEPS):
        run_updates.sized(_SETTLING_SWEEPS * updates.work * len(keys))(updates, state, keys, 1.0)
        draws.append(state[:, :count].copy())
    return draws[_SETTLING_SWEEPS // 2 :]


def _log_ratios(
    explored: Conditionals, parts: Ints, beliefs: Floats, lanes: Ints, states: ChainStates
) -> Floats:
    """log weight − log q at these states, shaped (part, mode); q is that mode's lane of beliefs."""
    tables = explored.tables
    variables = explored.variables
    ratios = np.zeros(lanes.shape)
    joined = np.flatnonzero(np.diff(tables.scope_starts))
    firsts = tables.scope_starts[joined]
    state_starts = starts_of(tables.sizes)[variables]
    for mode, state in enumerate(states.T):
        offsets = np.add.reduceat(explored.strides * state[tables.scopes], firsts)
        logs = np.maximum(tables.values[tables.value_starts[joined] + offsets], FORBIDDEN)
        believed = beliefs[state_starts + state[variables], lanes[parts[variables], mode]]
        ratios[:, mode] = np.bincount(parts[tables.scopes[firsts]], logs, len(lanes))
        ratios[:, mode] -= np.bincount(parts[variables], log_of(believed), len(lanes))
    return ratios
