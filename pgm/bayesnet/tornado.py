"""Which of a network's numbers an answer depends on, if each is off by the same share."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from pgm.core.cpt import CPT
from pgm.core.evidence import Given, Likelihood
from pgm.core.variable import State
from pgm.inference.cpt_parameters import parameters_of
from pgm.inference.sensitivity import swings
from pgm.model.reports import Report, describe_parameter, describe_query
from pgm.runtime.arrays import Floats, starts_of
from pgm.runtime.checks import as_number
from pgm.runtime.memory import require_memory

if TYPE_CHECKING:
    import pandas as pd

    from pgm.bayesnet.discrete import DiscreteBayesNet

_ROUNDING = 1e-12  # A smaller swing, as a share of the answer, is none.
_BYTES_PER_SWING = 400


class Swing(NamedTuple):
    """What one number does to the answer."""

    parameter: str
    value: float
    """The number as it is."""
    low: float
    high: float
    """The answer with the number lowered, and with it raised."""
    swing: float
    """How far apart those are."""


class Tornado(Report):
    """A `Swing` for each number that moves the answer, the widest first.

    There may be millions, so each is put into words only when it is asked for.
    """

    _headings = Swing._fields

    def __init__(
        self,
        cpts: Sequence[CPT],
        ends: Sequence[Floats],
        query: str,
        probability: float,
        spread: float,
    ) -> None:
        """`ends` has for each CPT the answers with each number lowered, and with it raised."""
        self._cpts, self._ends = cpts, ends
        self.query, self.probability, self.spread = query, probability, spread
        self.summary = f"{query} = {probability:.4g}, with each number off by {spread:.0%}."
        widths = [np.abs(high - low) for low, high in ends]
        for cpt, own in zip(cpts, widths, strict=True):  # The largest in a row only makes way.
            np.put_along_axis(own, parameters_of(cpt).argmax(axis=-1)[..., None], 0, axis=-1)
        flat = np.concatenate(widths, axis=None)
        moving = np.flatnonzero(flat > _ROUNDING * probability)
        self._starts = starts_of(own.size for own in widths).tolist()
        self._ranked = moving[np.argsort(-flat[moving], kind="stable")]

    def __getitem__(self, rank: int | slice) -> Any:
        if isinstance(rank, slice):
            return tuple(map(self._swing, self._ranked[rank].tolist()))
        return self._swing(int(self._ranked[rank]))

    def __len__(self) -> int:
        return len(self._ranked)

    def _records(self) -> Iterator[Sequence[Any]]:
        return map(self._swing, map(int, self._ranked))

    def to_frame(self) -> pd.DataFrame:
        """The whole table, with the parameters as its index."""
        require_memory(_BYTES_PER_SWING * len(self), "listing the swings")
        return super().to_frame()

    def _swing(self, at: int) -> Swing:
        """That of a number, by its place among those of all the CPTs."""
        table = bisect_right(self._starts, at) - 1
        cpt = self._cpts[table]
        numbers = parameters_of(self._cpts[table])
        place = tuple(map(int, np.unravel_index(at - self._starts[table], numbers.shape)))
        low, high = (end.item(place) for end in self._ends[table])
        return Swing(
            describe_parameter(cpt, place), numbers.item(place), low, high, abs(high - low)
        )


def tornado(
    net: DiscreteBayesNet,
    target: str,
    state: State,
    given: Given,
    likelihood: Likelihood,
    spread: float,
) -> Tornado:
    """See `DiscreteBayesNet.tornado`."""
    spread = as_number(spread, "spread", positive=True, below=1)
    variable = net.variables[target]
    position = variable.index(state)
    net.query(target, given, likelihood)  # Raises if the evidence is impossible, or is refused.
    evidence = net._domain.evidence(given, likelihood)
    number = net._domain.number(target)
    probability, ends = swings(net._domain, net.factors, number, position, evidence, spread)
    query = describe_query(f"{variable.name}={variable.states[position]}", given, likelihood)
    return Tornado(net.factors, ends, query, probability, spread)
