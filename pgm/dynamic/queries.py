"""The queries that a `DynamicNet` answers about sequences: labels to numbers, and back."""

from __future__ import annotations

from itertools import pairwise

import numpy as np
import pandas as pd

from pgm.core.continuous import Continuous
from pgm.core.evidence import UNOBSERVED
from pgm.core.names import Names, as_ordered_names, known_name
from pgm.data.cases import Cases
from pgm.dynamic.engine.answers import Answer, answer, answer_block, joined
from pgm.dynamic.engine.interface import SHORTER
from pgm.dynamic.reading import Recording
from pgm.dynamic.results import Posteriors, path_frame
from pgm.dynamic.sequences import Belief, Sequences
from pgm.dynamic.slices import Slices
from pgm.runtime.checks import as_count
from pgm.runtime.errors import Advice, InvalidInput
from pgm.runtime.memory import require_memory


def target_numbers(slices: Slices, targets: Names | None) -> list[int]:
    """The numbers of the targets; by default, of all the variables."""
    if targets is None:
        return list(range(len(slices.variables)))
    if not (names := as_ordered_names(targets, "the targets")):
        raise InvalidInput("name at least one target")
    return [slices.numbers[known_name(name, slices.numbers)] for name in names]


def posteriors(
    slices: Slices, recording: Recording, targets: Names | None, smoothing: bool
) -> Posteriors:
    """See `DynamicNet.filter` and `smooth`."""
    numbers = target_numbers(slices, targets)
    found = answer(slices, recording.sequences, "smooth" if smoothing else "filter", numbers)
    return Posteriors("smoothed" if smoothing else "filtered", slices, numbers, recording, found)


def log_likelihood(slices: Slices, recording: Recording) -> pd.Series:
    """See `DynamicNet.log_likelihood`."""
    logs = recording.restored(answer(slices, recording.sequences, "score").logs)
    return pd.Series(logs, recording.index, name="log_likelihood", copy=False)


def most_probable(slices: Slices, recording: Recording, targets: Names | None) -> pd.DataFrame:
    """See `DynamicNet.most_probable`."""
    numbers = target_numbers(slices, targets)
    if targets is None:
        numbers = [v for v in numbers if v not in slices.childless] or numbers
    for number in sorted(recording.sequences.incomplete - slices.childless - set(numbers)):
        if not isinstance(variable := slices.variables[number], Continuous):
            raise InvalidInput(
                f"{variable.name} is hidden and has children, so a path must "
                "include it: summing it out would tie all the steps together",
                Advice("add it", targets=[slices.variables[v].name for v in [*numbers, number]]),
            )
    return path_frame(
        slices, numbers, recording, answer(slices, recording.sequences, "path", numbers)
    )


def forecast(slices: Slices, recording: Recording, steps: int, targets: Names | None) -> Posteriors:
    """See `DynamicNet.forecast`."""
    beliefs = answer(slices, recording.sequences, "score").beliefs
    return forecast_from(slices, beliefs, recording.labels, steps, targets)


def forecast_from(
    slices: Slices,
    beliefs: list[Belief],
    labels: pd.Index | None,
    steps: int,
    targets: Names | None,
) -> Posteriors:
    """Filter rows that observe nothing. The beliefs are those of the blocks, in order."""
    numbers = target_numbers(slices, targets)
    steps = as_count(steps, "steps")
    ends = steps * np.cumsum([0, *(len(belief.last) for belief in beliefs)], dtype=object)
    require_memory(16 * ends[-1] * sum(slices.sizes), f"forecasting {ends[-1]:,} steps", SHORTER)
    index: pd.Index = pd.RangeIndex(1, steps + 1, name="ahead")
    if labels is not None:
        index = pd.MultiIndex.from_product([labels, index])
    last = beliefs[0].last
    codes = np.full((len(last.variables), len(index)), UNOBSERVED, last.codes.dtype)
    future = Sequences(
        Cases(last.variables, codes, None, index), np.arange(0, len(index) + 1, steps)
    )
    parts: list[Answer] = []
    for belief, (start, stop) in zip(beliefs, pairwise(ends), strict=True):
        starts = np.arange(0, stop - start + 1, steps)
        block = Sequences(future.cases.take(slice(start, stop)), starts, belief)
        parts.append(answer_block(slices, "filter", numbers, block))
    recording = Recording(future, index, None, labels)
    return Posteriors("forecast", slices, numbers, recording, joined(slices, parts))
