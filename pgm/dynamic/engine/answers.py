"""One query about some sequences: split into independent chains, whose answers are joined."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import partial, reduce
from typing import NamedTuple

import numpy as np

from pgm.bayesnet.mixed.moments import merged
from pgm.core.continuous import Continuous
from pgm.core.cpt import CPT
from pgm.dynamic.engine.continuous import Part, continuous_parts
from pgm.dynamic.engine.emissions import Summaries
from pgm.dynamic.engine.flattened import solve_flattened
from pgm.dynamic.engine.interface import SHORTER, solve_by_slices
from pgm.dynamic.engine.linked import Linked
from pgm.dynamic.engine.terms import (
    Chain,
    Scope,
    Split,
    Task,
    Term,
    evidence_terms,
    subtract_maxima,
    table_term,
)
from pgm.dynamic.sequences import Belief, Sequences
from pgm.dynamic.slices import Slices, connected_groups
from pgm.runtime.arrays import Array, Floats
from pgm.runtime.errors import Advice, ImpossibleEvidence
from pgm.runtime.memory import require_memory
from pgm.runtime.parallel import map_blocks

_FEWER_TARGETS = Advice("ask about fewer variables", targets=...)


class Answer(NamedTuple):
    """Variables that every step observes are in neither `states` nor `summaries`."""

    logs: Floats
    """For each step, log P(its evidence | the earlier steps). Not for smoothing or a path."""
    states: dict[int, Array]
    """Each discrete target's posterior at each step; for a path, its state."""
    summaries: Summaries
    statistics: list[Floats]
    """If the task is to count, each family's expected counts or moments."""
    beliefs: list[Belief]
    """After scoring or filtering, one for each of the sequences' blocks."""


class _Chains(NamedTuple):
    """The solutions of all the chains."""

    logs: Floats
    probed: dict[Scope, Array]
    counts: dict[int, Floats]
    closing: dict[Scope, Floats]


def answer(
    slices: Slices, sequences: Sequences, task: Task, targets: Collection[int] = ()
) -> Answer:
    """Blocks of whole sequences run on the executor."""
    targets = sequences.incomplete.intersection(targets)
    blocks = sequences.blocks
    if len(blocks) == 1:
        return answer_block(slices, task, targets, blocks[0])
    _require_room(slices, targets, len(sequences), task, copies=2)
    work = partial(answer_block, slices, task, targets)
    return joined(slices, list(map_blocks(work, blocks, "Sequences")))


def _require_room(
    slices: Slices, targets: Collection[int], steps: int, task: Task, copies: int
) -> None:
    cells = sum(2 if task == "path" else max(slices.sizes[v], 2) for v in targets)
    require_memory(
        8 * copies * steps * cells, f"the answers for {steps:,} steps", SHORTER, _FEWER_TARGETS
    )


def joined(slices: Slices, parts: Sequence[Answer]) -> Answer:
    """The answers for some blocks, as one."""
    statistics = parts[0].statistics
    for part in parts[1:] if statistics else ():
        statistics = [
            some + more if isinstance(family.distribution, CPT) else merged(some, more)
            for family, some, more in zip(slices.families, statistics, part.statistics, strict=True)
        ]
    summaries = {}
    for v in parts[0].summaries:
        means, sds = zip(*(part.summaries[v] for part in parts), strict=True)
        summaries[v] = np.concatenate(means), np.concatenate(sds)
    return Answer(
        np.concatenate([part.logs for part in parts]),
        {v: np.concatenate([part.states[v] for part in parts]) for v in parts[0].states},
        summaries,
        statistics,
        [belief for part in parts for belief in part.beliefs],
    )


def answer_block(
    slices: Slices, task: Task, targets: Collection[int], sequences: Sequences
) -> Answer:
    """The answer for one block."""
    variables, sizes, steps = slices.variables, slices.sizes, len(sequences)
    discrete = {v for v, own in enumerate(variables) if not isinstance(own, Continuous)}
    unknown = sequences.incomplete | (sequences.unknown_before & slices.interface)
    # A variable without children is summed out where it is missing, unless a path must include it.
    hidden = (discrete & unknown) - slices.childless.difference(targets if task == "path" else ())
    _require_room(slices, targets, steps, task, copies=1)
    splits = {
        position: Split.of(family.scope, hidden, sizes)
        for position, family in enumerate(slices.families)
        if isinstance(family.distribution, CPT)
    }
    parts = list(continuous_parts(slices, sequences, hidden, task in ("smooth", "path")))
    terms = [table_term(slices.families[at], split, sequences) for at, split in splits.items()]
    for part in parts:
        # An outlier's huge logs would swamp all other digits, so what they share is set apart.
        _, maxima = subtract_maxima(part.term.logs, overwrite=True)
        terms += [part.term, Term((), maxima[:, None], part.term.picks)]
    terms += evidence_terms(hidden, slices.interface, sequences)

    leaves = discrete.intersection(targets, sequences.incomplete) - hidden
    of_leaves = [at for at in splits if slices.families[at].scope[-1] in leaves]
    asked = [
        part for part in parts if task == "count" or not set(part.children).isdisjoint(targets)
    ]
    probes = {(v,) for v in hidden.intersection(targets)} | {splits[at].hidden for at in of_leaves}
    probes |= {part.term.scope for part in asked}
    found = _solve_chains(slices, sequences, task, terms, probes)

    states = {
        v: _observed(sequences, v, sizes[v], task) for v in discrete.intersection(targets) - hidden
    }
    states |= {v: found.probed[v,] for v in hidden.intersection(targets)}
    for position in of_leaves:
        _predict_leaf(slices, position, splits[position], sequences, found, states)
    summaries = {
        v: (sequences.values(v).copy(), np.zeros(steps)) for v in targets if v not in discrete
    }
    statistics: dict[int, Floats] = {}
    for part in asked:
        weights = _weights(found, part.term, task)
        if task == "count":
            statistics |= part.moments(weights)
        else:
            part.summarise(weights, summaries)
    for number, (position, split) in enumerate(splits.items() if task == "count" else ()):
        statistics[position] = split.unstacked(found.counts[number][:-1])
    beliefs = [_belief(sequences, found, parts)] if task in ("score", "filter") else []
    return Answer(
        found.logs, states, summaries, [statistics[at] for at in sorted(statistics)], beliefs
    )


def _solve_chains(
    slices: Slices, sequences: Sequences, task: Task, terms: Sequence[Term], probes: set[Scope]
) -> _Chains:
    found = _Chains(np.empty(0), {}, {}, {})
    logs = []
    count = len(slices.variables)
    for number, term in enumerate(terms):
        if not term.scope:
            logs.append(term.logs[:, 0].take(term.picks))
            if task == "count":
                uses = np.bincount(term.picks, minlength=len(term.logs))
                found.counts[number] = uses[:, None].astype(np.float64)
    for group in connected_groups([term.scope for term in terms], count):
        hidden = tuple(sorted({v % count for number in group for v in terms[number].scope}))
        carried = tuple(v for v in hidden if v in slices.interface)
        own = sorted(scope for scope in probes if scope and scope[0] % count in hidden)
        chain = Chain(
            hidden, carried, slices.sizes, [terms[n] for n in group], sequences, task, own
        )
        solution = solve_flattened(chain) or solve_by_slices(chain)
        logs.append(solution.logs)
        found.probed.update(zip(own, solution.probed, strict=False))
        found.counts.update(zip(group, solution.counts, strict=False))
        if carried:
            found.closing[carried] = solution.closing
    found = found._replace(logs=reduce(np.add, logs))
    if not found.logs.min() > -np.inf:
        row = sequences.name_of(int((found.logs > -np.inf).argmin()))
        raise ImpossibleEvidence(f"{row} has probability zero, given the rows before it")
    return found


def _weights(found: _Chains, term: Term, task: Task) -> Floats:
    """The posterior of a term's scope at each step."""
    if not term.scope:
        return np.ones((len(term.picks), 1))
    probed = found.probed[term.scope]
    return one_hot(probed, term.logs.shape[1]) if task == "path" else probed


def one_hot(codes: Array, size: int) -> Floats:
    """For each code, the distribution that is certain of it; zeros for a missing one."""
    return np.asarray(codes[:, None] == np.arange(size), np.float64)


def _observed(sequences: Sequences, variable: int, size: int, task: Task) -> Array:
    codes = sequences.codes(variable)
    return codes if task == "path" else one_hot(codes, size)


def _predict_leaf(
    slices: Slices,
    position: int,
    split: Split,
    sequences: Sequences,
    found: _Chains,
    states: dict[int, Array],
) -> None:
    """Where a childless variable is missing, average its CPT over its parents' posterior."""
    family = slices.families[position]
    child = family.scope[-1]
    missing = sequences.holds(family.at_first, family.later) & (sequences.codes(child) < 0)
    tables = split.stacked(family.distribution.values)
    tables = tables.reshape(-1, slices.sizes[child], tables.shape[1])
    rows = sequences.picks(split.observed[:-1])
    for row in np.unique(rows[missing]):
        steps = missing & (rows == row)
        weights = found.probed[split.hidden][steps] if split.hidden else np.ones((1, 1))
        states[child][steps] = weights @ tables[row].T


def _belief(sequences: Sequences, found: _Chains, parts: Sequence[Part]) -> Belief:
    linked = (part for part in parts if isinstance(part, Linked) and part.carried)
    gaussians = {part.carried: part.closing for part in linked if part.closing}
    return Belief(sequences.last_rows, found.closing, gaussians)
