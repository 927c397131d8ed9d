"""Score search when values are missing: stochastic structural EM.

Scores of families that were counted on different rows cannot be compared, and dropping incomplete
rows may leave none. So the gaps are filled in. First they are drawn from each column's own
frequencies. Then, in turns, a graph is learnt from the filled table and the gaps are drawn again
from that graph: by Gibbs sampling, or exactly if any variable is continuous.
This assumes that they are missing at random.

Drawn values follow the graph that drew them, so they could keep a spurious edge alive. Therefore an
edge stays only if it raises the score on the rows where both of its ends were really observed.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from pgm.bayesnet.structure import mixed_filling
from pgm.bayesnet.structure.constraints import Arrows, require_room
from pgm.bayesnet.structure.filling import FILLING, redraw
from pgm.bayesnet.structure.scores import Score, table_score
from pgm.data.cases import Cases, Codes
from pgm.data.counts import count_family
from pgm.data.occurring import occurring_states
from pgm.runtime.arrays import Flags, Floats, Ints
from pgm.runtime.errors import Advice
from pgm.runtime.kernel import kernel
from pgm.runtime.memory import require_memory, room_beside, within
from pgm.runtime.progress import Progress
from pgm.runtime.rng import generator

Learn = Callable[[Cases], Arrows]

_ROUNDS = 12
_SWEEPS = 4  # in a round


def structural_em(
    cases: Cases, draft: Learn, final: Learn, score: Score, required: Arrows, seed: int
) -> Arrows:
    """Learn by `draft` while the filled-in values settle, and then by `final`."""
    # The random draws go by position, so the states are put in an order that the cells decide.
    filled = occurring_states(_one_case_to_a_row(cases), reorder=True)
    held = cases.nbytes + filled.codes.size
    require_room(filled, held + filled.nbytes + 16 * len(filled), 0, FILLING)
    filled = replace(filled, codes=filled.codes.copy())
    observed = filled.codes >= 0
    rng = generator(seed, 1)
    arrows = np.zeros_like(required)
    with (
        within(room_beside(held, FILLING)),
        Progress("filling missing values", _ROUNDS) as progress,
    ):
        for turn in range(1, _ROUNDS + 1):
            if cases.values:
                filled = mixed_filling.redrawn(filled, observed, arrows, rng)
            else:
                redraw(filled, observed, arrows, _SWEEPS if arrows.any() else 1, rng)
            arrows = (final if turn == _ROUNDS else draft)(filled)
            _drop_unsupported(arrows, required, filled, observed, score)
            progress.advance()
    return arrows


def _one_case_to_a_row(cases: Cases) -> Cases:
    """Split each heavy row that lacks values, since each of its cases needs a draw of its own."""
    if cases.weights is None:
        return cases
    copies = np.where((cases.codes < 0).any(axis=0), np.ceil(cases.weights), 1)
    require_memory(
        copies.sum() * (3 * len(cases.variables) + 64),
        f"{FILLING} of every case that the weights stand for",
        Advice("scale the weights so that they sum to the number of cases"),
    )
    rows = np.repeat(np.arange(len(cases)), copies.astype(np.int64))
    weights = cases.weights[rows] / copies[rows]
    return replace(cases.take(rows), weights=None if (weights == 1).all() else weights)


def _drop_unsupported(
    arrows: Arrows, required: Arrows, filled: Cases, observed: Flags, score: Score
) -> None:
    """Remove, weakest first, the edges that the rows with both ends observed do not support."""
    sizes = filled.sizes
    is_continuous = filled.is_continuous
    incomplete = ~observed.all(axis=1)
    weights = filled.row_weights
    # Only a family that has drawn values is in doubt.
    for child in np.flatnonzero(incomplete | arrows[:, incomplete].any(axis=1)).tolist():
        while (optional := (arrows[child] & ~required[child]).nonzero()[0]).size:
            family = np.append(child, arrows[child].nonzero()[0])
            if is_continuous[child]:
                gains = mixed_filling.edge_gains(score, filled, observed, family, optional)
            else:
                find = _edge_gains.sized(len(filled) * len(optional) * (len(family) + 3))
                gains = find(score, filled.codes, sizes, weights, observed, family, optional)
            if gains.min() > score.tolerance:
                break
            arrows[child, optional[gains.argmin()]] = False


@kernel
def _edge_gains(
    score: Score,
    codes: Codes,
    sizes: Ints,
    weights: Floats,
    observed: Flags,
    family: Ints,
    parents: Ints,
) -> Floats:
    """What each of these parents adds to the score of a family, which has its child first."""
    child, cells = family[0], 1
    for member in family:
        cells *= sizes[member]
    gains = np.empty(len(parents))
    seen = np.empty(len(weights))
    scope = family.copy()
    for slot, parent in enumerate(parents):
        for row in range(len(weights)):
            seen[row] = weights[row] * (observed[child, row] & observed[parent, row])
        for axis, member in enumerate(family):
            scope[axis] = family[-1] if member == parent else member
        scope[-1] = parent
        counts = np.zeros(cells)
        without = np.zeros(cells // sizes[parent])
        count_family(codes, sizes, seen, scope, counts)
        for cell in range(cells):
            without[cell // sizes[parent]] += counts[cell]
        gains[slot] = table_score(score, counts, sizes[child], len(family) - 1)
        gains[slot] -= table_score(score, without, sizes[child], len(family) - 2)
    return gains
