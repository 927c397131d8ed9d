"""Ancestral sampling through time: each variable after its parents, step after step."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd

from pgm.core.continuous import LARGEST, Continuous
from pgm.core.cpt import CPT
from pgm.core.linear_gaussian import Poisson
from pgm.data.cases import code_type, labelled
from pgm.dynamic.engine.interface import SHORTER, slices_of_work
from pgm.dynamic.slices import Slices, parents_first
from pgm.runtime.arrays import Floats, Ints, starts_of
from pgm.runtime.checks import as_count
from pgm.runtime.errors import InvalidInput
from pgm.runtime.kernel import helper, kernel
from pgm.runtime.memory import require_memory
from pgm.runtime.rng import generator, settle_seed

_MOST_RATE = 1e18  # NumPy draws no larger counts.


class _Families(NamedTuple):
    """Those of the first slice and then those of the later ones, each with parents first."""

    scope_starts: Ints
    scopes: Ints
    discrete_parents: Ints
    """How many of each family's parents are discrete. Those come first."""
    is_discrete: Ints
    number_starts: Ints
    numbers: Floats
    """The cumulative rows of a CPT, or the rows of a continuous distribution."""
    sizes: Ints


def sample(slices: Slices, steps: int, sequences: int | None, seed: int | None) -> pd.DataFrame:
    """See `DynamicNet.sample`."""
    steps = as_count(steps, "steps")
    count = len(slices.variables)
    rows = steps * (1 if sequences is None else as_count(sequences, "sequences"))
    require_memory(24 * rows * count, f"a sample of {rows:,} steps", SHORTER)
    counts = {f.scope[-1] for f in slices.families if isinstance(f.distribution, Poisson)}
    cells = np.zeros((rows, count))
    seed = settle_seed(seed)
    for number, variable in enumerate(slices.variables):
        if not isinstance(variable, Continuous):
            cells[:, number] = generator(seed, number).random(rows)
        elif number not in counts:  # With no noise, a count gets its rate.
            cells[:, number] = generator(seed, number).standard_normal(rows)
    families = _families(slices)
    work = 4 * len(families.scopes)
    for span in slices_of_work(rows, work, "Sampling"):
        _draw.sized(rows * work)(families, cells.ravel(), steps, span.start, span.stop)

    columns: dict[str, object] = {}
    if sequences is not None:
        name = "sequence"
        while name in slices.numbers:
            name += "_"
        columns[name] = np.arange(rows) // steps
    for number, (variable, column) in enumerate(zip(slices.variables, cells.T, strict=True)):
        if not isinstance(variable, Continuous):
            columns[variable.name] = labelled(variable, column.astype(code_type([len(variable)])))
        elif not np.abs(column).max() <= (_MOST_RATE if number in counts else LARGEST):
            raise InvalidInput(f"{variable.name} grows too large for a number to hold", SHORTER)
        else:
            columns[variable.name] = (
                generator(seed, number).poisson(column) if number in counts else column.copy()
            )
    return pd.DataFrame(columns, copy=False)


def _families(slices: Slices) -> _Families:
    families = [*parents_first(slices.families, True), *parents_first(slices.families, False)]
    is_discrete = [isinstance(family.distribution, CPT) for family in families]
    tables = []
    for family, discrete in zip(families, is_discrete, strict=True):
        if discrete:
            sums = family.distribution.values.cumsum(axis=-1)
            tables.append((sums / sums[..., -1:]).ravel())
        else:
            tables.append(family.distribution.numbers.ravel())
    return _Families(
        starts_of(len(family.scope) for family in families),
        np.array([v for family in families for v in family.scope], np.int64),
        np.array([len(family.discrete_scope) for family in families], np.int64) - is_discrete,
        np.array(is_discrete, np.int64),
        starts_of(map(len, tables)),
        np.concatenate(tables),
        np.array(slices.sizes, np.int64),
    )


@kernel
@helper
def _draw(families: _Families, cells: Floats, steps: int, start: int, stop: int) -> None:
    """Replace the noise in some rows by values. Rows lie end to end, so a negative looks back."""
    count, scopes, numbers = len(families.sizes), families.scopes, families.numbers
    for step in range(start, stop):
        here = step * count
        first = count if step % steps else 0
        for family in range(first, first + count):
            begin, last = families.scope_starts[family], families.scope_starts[family + 1] - 1
            middle, child, row = begin + families.discrete_parents[family], scopes[last], 0
            for slot in range(begin, middle):
                row = row * families.sizes[scopes[slot]] + int(cells[here + scopes[slot]])
            if families.is_discrete[family]:
                place, state = families.number_starts[family] + row * families.sizes[child], 0
                while cells[here + child] >= numbers[place + state]:
                    state += 1
                cells[here + child] = state
            else:
                place = families.number_starts[family] + row * (last - middle + 2)
                value = numbers[place] + numbers[place + last - middle + 1] * cells[here + child]
                for slot in range(middle, last):
                    value += numbers[place + 1 + slot - middle] * cells[here + scopes[slot]]
                cells[here + child] = value
