"""Independent draws: one pass of updates in which each variable depends only on those before it."""

from __future__ import annotations

from functools import partial

import numpy as np

from pgm.data.cases import Codes, code_type
from pgm.inference.sampling.collapse import Numbering
from pgm.inference.sampling.conditionals import ChainStates, Conditionals, log_weights
from pgm.inference.sampling.updates import Updates, padded, plan_updates, run_updates
from pgm.runtime.arrays import Floats, Ints
from pgm.runtime.errors import Advice
from pgm.runtime.kernel import kernel
from pgm.runtime.memory import require_memory
from pgm.runtime.parallel import map_blocks, spans, thread_count
from pgm.runtime.rng import Keys, stream_keys

_LANES = 64
_CELLS_IN_A_BLOCK = 2**21


def draw_rows(
    conditionals: Conditionals,
    numbering: Numbering,
    count: int,
    seed: int,
    held: Ints | None = None,
    weighed_by: Conditionals | None = None,
) -> tuple[Codes, Floats]:
    """`count` draws of the model's own variables, shaped (variable, row).

    Variables that no update draws stay in their state in `held`, or else their first. With
    `weighed_by`, each row's log weight under those tables comes too; without, nothing.
    """
    own_count = len(numbering.starts) - 1
    kind = code_type(np.diff(numbering.starts).tolist())
    held = np.zeros_like(conditionals.tables.sizes) if held is None else held
    row_bytes = own_count * np.dtype(kind).itemsize + 8 * (weighed_by is not None)
    rows = _LANES * max(16, _CELLS_IN_A_BLOCK // (_LANES * len(held)))
    in_flight = min(count, (2 * thread_count() + 2) * rows)
    size = (count + in_flight) * row_bytes + conditionals.tables.values.nbytes
    require_memory(size, f"a table of {count:,} draws", Advice("draw fewer at a time", count=...))
    codes = np.empty((own_count, count), kind)
    logs = np.empty(0 if weighed_by is None else count)
    task = partial(
        _draw_block, plan_updates(conditionals, count), weighed_by, numbering, held, kind, seed
    )
    blocks = spans(count, rows)
    for block, (drawn, weights) in zip(blocks, map_blocks(task, blocks, "Sampling"), strict=True):
        codes[:, block], logs[block] = drawn, weights
    return codes, logs


def _draw_block(
    updates: Updates,
    weighed_by: Conditionals | None,
    numbering: Numbering,
    held: Ints,
    kind: type,
    seed: int,
    rows: slice,
) -> tuple[Codes, Floats]:
    count = rows.stop - rows.start
    keys = padded(stream_keys(seed, min(_LANES, count), rows.start))
    codes = np.empty((len(numbering.starts) - 1, count), kind)
    logs = np.empty(0 if weighed_by is None else count)
    state = np.repeat(held.astype(np.int32)[:, None], len(keys), axis=1)
    draw = _draw.sized(2 * updates.work * count)
    draw(updates, weighed_by or updates.conditionals, numbering, state, keys, codes, logs)
    return codes, logs


@kernel
def _draw(
    updates: Updates,
    weighed_by: Conditionals,
    numbering: Numbering,
    state: ChainStates,
    keys: Keys,
    codes: Codes,
    logs: Floats,
) -> None:
    for first in range(0, codes.shape[1], len(keys)):
        run_updates(updates, state, keys, 1.0)
        lanes = min(len(keys), codes.shape[1] - first)
        for variable in range(len(codes)):
            row, states = codes[variable, first:], numbering.states[numbering.starts[variable] :]
            for lane in range(lanes):
                row[lane] = states[np.uint32(state[variable, lane])]
        if len(logs):
            weights = log_weights(weighed_by, state)
            for lane in range(lanes):
                logs[first + lane] = weights[lane]
