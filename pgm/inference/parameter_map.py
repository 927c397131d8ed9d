"""Parameters apart from table entries: a linear map from the one to the other.

The engines know only entries. They give the gradient of a log weight by every entry at once, and
the map's transpose turns that into the gradient by the parameters. So one engine serves every way
of tying entries together:

| model | a parameter is | the map gives |
|---|---|---|
| plain CPTs or factors | an entry | itself |
| noisy gates | the probability that a cause yields a level | the entries of a chain of tables |
| Boltzmann machines | a weight or a bias | the logs of the entries |
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pgm.runtime.arrays import Floats, Ints, totals


class ParameterMap(NamedTuple):
    """A sparse matrix of ones: parameter `parameters[k]` is a term of entry `entries[k]`.

    >>> tied = ParameterMap(np.array([0, 1, 2, 2]), np.array([0, 0, 0, 1]), 4, 2)
    >>> tied.to_entries(np.array([5.0, 2.0]))
    array([5., 5., 7., 0.])
    >>> tied.to_parameters(np.array([1.0, 10.0, 100.0, 1000.0]))
    array([111., 100.])
    """

    entries: Ints
    parameters: Ints
    entry_count: int
    parameter_count: int

    @staticmethod
    def identity(count: int) -> ParameterMap:
        """Each entry is a parameter."""
        each = np.arange(count)
        return ParameterMap(each, each, count, count)

    @staticmethod
    def joined(maps: Sequence[ParameterMap]) -> ParameterMap:
        """One map for tables that lie end to end, and whose parameters do too."""
        entries, parameters, entry_count, parameter_count = [], [], 0, 0
        for part in maps:
            entries.append(entry_count + part.entries)
            parameters.append(parameter_count + part.parameters)
            entry_count += part.entry_count
            parameter_count += part.parameter_count
        return ParameterMap(
            np.concatenate(entries), np.concatenate(parameters), entry_count, parameter_count
        )

    def to_entries(self, values: Floats) -> Floats:
        """The entries at these values of the parameters."""
        return totals(self.entries, values[self.parameters], self.entry_count)

    def to_parameters(self, gradient: Floats) -> Floats:
        """A gradient by the entries, as a gradient by the parameters."""
        return totals(self.parameters, gradient[self.entries], self.parameter_count)
