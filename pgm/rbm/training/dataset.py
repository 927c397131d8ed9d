"""Training data, in one piece or in chunks, read as often as there are epochs."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

import numpy as np

from pgm.data.matrix import Data, Matrix, is_table
from pgm.rbm.training.declaration import Declaration
from pgm.rbm.visible import VisibleLayer
from pgm.runtime.arrays import Array, Flags, Floats, Ints, starts_of
from pgm.runtime.errors import Advice, InvalidInput
from pgm.runtime.memory import require_memory

_ROUNDING = 1e-5


class Dataset:
    """Training rows in one piece or in chunks, checked and summarised in a first pass."""

    layer: VisibleLayer
    count = 0
    seen: Floats
    """For each column, how many values are not missing."""
    mean: Floats
    variance: Floats

    def __init__(self, data: Data, layer: VisibleLayer | Declaration) -> None:
        """`layer` is that of a model, or else says how to make one from the first chunk."""
        self._declaration = layer
        self._held: list[Matrix] = []
        self._restart: Callable[[], Iterable[Data]] | None = None
        if callable(data):
            self._restart = data
        elif not _is_chunked(data):
            self._held = [self._read(data)]
        elif isinstance(data, Iterator | list | tuple):
            self._hold(data)
        else:
            self._restart = data.__iter__
        self._summarise()

    @property
    def has_missing(self) -> bool:
        """Whether any value is missing."""
        return bool((self.seen < self.count).any())

    @property
    def observed(self) -> float:
        """The share of the values that are not missing."""
        return float(self.seen.mean() / self.count)

    @cached_property
    def fractional(self) -> Flags:
        """For each column, whether it is binary and has values between 0 and 1."""
        binary = self.layer.kinds.binary(len(self.mean))
        return binary & (self.variance < self.mean * (1 - self.mean) * (1 - _ROUNDING))

    @cached_property
    def states(self) -> Ints:
        """For each column of a discrete unit, how many states the unit has."""
        states = np.full(len(self.mean), 2)
        for group in self.layer.kinds.categorical:
            states[group] = len(group)
        return states

    def chunks(self) -> Iterator[Matrix]:
        """One pass over the data."""
        return (chunk for _, chunk in self.numbered_chunks())

    def numbered_chunks(
        self, rng: np.random.Generator | None = None
    ) -> Iterator[tuple[int, Matrix]]:
        """Each chunk after the number of its first row. `rng` shuffles those held in memory."""
        if self._restart is None:
            firsts = starts_of(len(chunk.values) for chunk in self._held)
            for number in rng.permutation(len(self._held)) if rng else range(len(self._held)):
                yield firsts[number], self._held[number]
            return
        rows = 0
        for chunk in map(self._read, _as_chunks(self._restart())):
            rows += len(chunk.values)
            if self.count and rows > self.count:
                break
            yield rows - len(chunk.values), chunk
        if self.count and rows != self.count:
            raise InvalidInput(
                f"the chunks had {self.count:,} rows on the first pass, but not on a later one. "
                "They must start afresh each time, as from `lambda: read_chunks(path)`"
            )

    def sample(self, size: int, rng: np.random.Generator) -> Array:
        """The columns of up to `size` of the rows, in random order."""
        wanted = np.sort(rng.choice(self.count, min(size, self.count), replace=False))
        pieces = []
        for chunk in self.chunks():
            pieces.append(chunk.values[wanted[(wanted >= 0) & (wanted < len(chunk.values))]])
            wanted -= len(chunk.values)
        rows = rng.permutation(np.concatenate(pieces))
        return self.layer.expanded(rows.astype(np.float64 if self.layer.gaussian else np.float32))

    def _read(self, data: Data) -> Matrix:
        if isinstance(self._declaration, Declaration):
            self._declaration, data = self._declaration.layer_for(data)
        self.layer = self._declaration
        return self.layer.read(data, missing=True)

    def _hold(self, chunks: Iterable[Data]) -> None:
        size, borrowed = 0, isinstance(chunks, Iterator)
        for chunk in map(self._read, chunks):
            if borrowed:  # A generator may fill one buffer again and again.
                chunk = chunk._replace(values=chunk.values.copy())
                size += chunk.values.nbytes
                advice = Advice("pass a function that yields the chunks afresh")
                require_memory(size, "keeping the chunks of an iterator for later epochs", advice)
            self._held.append(chunk)

    def _summarise(self) -> None:
        """Each block's means and squared deviations are merged into those so far."""
        count = 0
        seen = np.zeros(1)
        mean = np.zeros(1)
        squares = np.zeros(1)
        for chunk in self.chunks():
            count += len(chunk.values)
            for block in chunk.blocks(self.layer.starts[-1]):
                cells = self.layer.expanded(chunk.values[block])
                known, centre, own = _moments(cells, bool(self.layer.gaussian))
                share = known / np.maximum(seen + known, 1)
                squares = squares + own + np.square(centre - mean) * seen * share
                seen, mean = seen + known, mean + (centre - mean) * share
        if not count:
            raise InvalidInput("the data has no rows")
        self.count, self.seen, self.mean = count, seen, mean
        self.variance = squares / np.maximum(seen, 1)


def as_dataset(data: Data, layer: VisibleLayer | Declaration) -> Dataset:
    """The rows as a `Dataset`, unless they are one already."""
    return data if isinstance(data, Dataset) else Dataset(data, layer)


def _moments(cells: Array, precise: bool) -> tuple[Floats, Floats, Floats]:
    """Each column's count of known cells, their mean, and their summed squared deviations."""
    cells = np.asarray(cells, np.float64 if precise else np.float32)
    known = np.full(cells.shape[1], float(len(cells)))
    total = cells.sum(axis=0)
    if np.isnan(total).any():
        known = (cells == cells).sum(axis=0, dtype=float)
        total = np.nansum(cells, axis=0)
        cells = np.where(cells == cells, cells, total / np.maximum(known, 1) if precise else 0)
    centre = total / np.maximum(known, 1)
    if precise:
        return known, centre, np.square(cells - centre).sum(axis=0)
    return known, centre, np.einsum("ij,ij->j", cells, cells) - known * np.square(centre)


def _is_chunked(data: Data) -> bool:
    if (
        isinstance(data, Matrix)
        or is_table(data)
        or hasattr(data, "shape")
        or not isinstance(data, Iterable)
    ):
        return False
    if isinstance(data, list | tuple):
        return bool(data) and (is_table(data[0]) or len(getattr(data[0], "shape", ())) == 2)
    return True


def _as_chunks(given: Data) -> Iterable[Data]:
    """What the user's function gave: chunks, or all the rows in one piece."""
    return given if _is_chunked(given) else [given]
