"""A table of cases, coded once into small integers.

Everything that learns or predicts works on `Cases`. `pgm.data.encoding` is the way in from the
user's labels, and `Cases.to_frame` is the way back.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from pgm.core.continuous import Placeholder
from pgm.core.evidence import UNOBSERVED, Evidence
from pgm.core.variable import State, Variable
from pgm.runtime.arrays import Flags, Floats, Ints
from pgm.runtime.budget import block_length
from pgm.runtime.memory import FEWER_ROWS, require_memory
from pgm.runtime.parallel import spans

if TYPE_CHECKING:
    import pandas as pd

Codes = NDArray[np.signedinteger[Any]]
"""Positions of states, with `UNOBSERVED` (−1) for a missing value."""

Rows = Any
"""A pandas or polars DataFrame, a mapping of columns, a list of records, or a CSV or TSV path."""

LARGEST_INT8 = 127
_ROWS_SORTED_AT_ONCE = 2**18
_BYTES_PER_ROW_SORTED = 64


def code_type(sizes: Iterable[int]) -> type[np.signedinteger[Any]]:
    """The type of the codes of variables with these numbers of states."""
    return np.int8 if max(sizes, default=0) <= LARGEST_INT8 else np.int32


@dataclass(frozen=True, eq=False)
class Cases:
    """Rows of states of some variables. Treat the arrays as read-only.

    A continuous variable has a `Placeholder`, whose code says only whether it is observed.
    """

    variables: tuple[Variable, ...]
    codes: Codes
    """Shaped (variable, row) in C order, so that one variable's rows lie side by side."""
    weights: Floats | None = None
    """How many cases each row stands for; None is one each."""
    index: pd.Index | None = None
    """The rows' own labels; None is 0, 1, ..."""
    values: Mapping[str, Floats] = field(default_factory=dict)
    """The numbers of each continuous variable that has a column, with NaN for a missing one."""

    def __len__(self) -> int:
        return int(self.codes.shape[1])

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The names of the variables."""
        return tuple(variable.name for variable in self.variables)

    @cached_property
    def numbers(self) -> Mapping[str, int]:
        """Each variable's position, by name."""
        return {name: number for number, name in enumerate(self.names)}

    @property
    def sizes(self) -> Ints:
        """For each variable, its number of states."""
        return np.array([len(variable) for variable in self.variables], np.int64)

    @property
    def is_continuous(self) -> Flags:
        """For each variable, whether it is continuous."""
        return np.array([isinstance(variable, Placeholder) for variable in self.variables])

    @property
    def nbytes(self) -> int:
        """The memory that the codes, the numbers and the weights take."""
        floats = len(self.values) + (self.weights is not None)
        return self.codes.nbytes + 8 * len(self) * floats

    @property
    def total_weight(self) -> float:
        """How many cases the rows stand for."""
        return float(len(self) if self.weights is None else self.weights.sum())

    @property
    def row_weights(self) -> Floats:
        """The weight of each row, also where `weights` is None."""
        return np.ones(len(self)) if self.weights is None else self.weights

    @property
    def has_missing(self) -> Flags:
        """For each variable, whether any row misses it."""
        return np.asarray(self.codes.min(axis=1, initial=0) < 0)

    def take(self, rows: slice | Ints | Flags) -> Cases:
        """A copy of some of the rows."""
        if isinstance(rows, slice):
            codes = np.ascontiguousarray(self.codes[:, rows])
        elif (picked := np.asarray(rows)).dtype == np.bool_:
            codes = np.empty((len(self.codes), np.count_nonzero(picked)), self.codes.dtype)
            for own, states in zip(codes, self.codes, strict=True):
                own[:] = states[picked]
        else:
            codes = self.codes.take(np.asarray(rows, np.int64), axis=1)
        return Cases(
            self.variables,
            codes,
            None if self.weights is None else self.weights[rows],
            None if self.index is None else self.index[rows],
            {name: column[rows] for name, column in self.values.items()},
        )

    def only(self, numbers: Sequence[int]) -> Cases:
        """The same rows of these variables, in this order."""
        variables = tuple(self.variables[number] for number in numbers)
        values = {v.name: self.values[v.name] for v in variables if v.name in self.values}
        return Cases(variables, self.codes[list(numbers)], self.weights, self.index, values)

    def matrix(self, rows: slice = slice(None)) -> Floats:
        """Shaped (row, variable): a number or the position of a state, or NaN if it is missing."""
        codes = self.codes[:, rows]
        cells = np.where(codes < 0, np.nan, codes)
        for number, name in enumerate(self.names):
            if name in self.values:
                cells[number] = self.values[name][rows]
        return np.ascontiguousarray(cells.T)

    @staticmethod
    def from_matrix(
        variables: tuple[Variable, ...], matrix: Floats, weights: Floats | None = None
    ) -> Cases:
        """The inverse of `matrix`."""
        codes = np.empty(matrix.shape[::-1], code_type(map(len, variables)))
        values = {}
        for variable, own, cells in zip(variables, codes, matrix.T, strict=True):
            if isinstance(variable, Placeholder):
                values[variable.name], cells = cells.copy(), 0 * cells
            own[:] = np.where(np.isnan(cells), UNOBSERVED, cells)
        return Cases(variables, codes, weights, None, values)

    def condensed(self, among: Flags | None = None) -> Cases:
        """The same evidence in fewer rows: repeats merge into weights, and weights of zero go.

        With `among`, only the rows that it marks are kept. The variables must all be discrete.
        """
        kept = [np.empty(0, np.int64)]
        weights = [np.empty(0)]
        count = 0
        per_row = len(self.codes) * self.codes.itemsize + 32
        for rows in spans(len(self), block_length(_BYTES_PER_ROW_SORTED, _ROWS_SORTED_AT_ONCE)):
            examples, kinds = distinct_rows(self.codes[:, rows])
            own = None if self.weights is None else self.weights[rows]
            if among is not None:
                own = np.where(among[rows], 1.0 if own is None else own, 0.0)
            merged = np.bincount(kinds, own)
            kept.append(rows.start + examples[merged > 0])
            weights.append(merged[merged > 0].astype(np.float64))
            count += len(kept[-1])
            require_memory(self.nbytes + count * per_row, "merging repeated rows", FEWER_ROWS)
        codes = self.codes.take(np.hstack(kept), axis=1)
        return Cases(self.variables, codes, np.hstack(weights))

    def to_frame(self) -> pd.DataFrame:
        """A column of numbers or a categorical one for each variable. It may share their memory."""
        import pandas as pd

        columns = {
            v.name: self.values[v.name] if v.name in self.values else labelled(v, codes)
            for v, codes in zip(self.variables, self.codes, strict=True)
        }
        return pd.DataFrame(columns, index=self.index, copy=False)


def distinct_rows(codes: Codes) -> tuple[Ints, Ints]:
    """One example of each different row, and for every row the number of its example."""
    keys, room = np.zeros(codes.shape[1], np.int64), 1
    for states in codes:
        size = int(states.max(initial=0)) + 2
        if room * size >= 2**63:
            keys, room = np.unique(keys, return_inverse=True)[1], len(keys)
        keys, room = keys * size + states + 1, room * size
    _, examples, kinds = np.unique(keys, return_index=True, return_inverse=True)
    return examples, kinds


def evidence_of(codes: Codes, row: int) -> Evidence:
    """One row as the evidence of one query."""
    return Evidence(codes[:, row].astype(np.int64), np.empty(0))


def row_name(index: pd.Index | None, row: int) -> str:
    """A row by its label, for a message."""
    return f"row {row if index is None else index[row : row + 1].tolist()[0]!r}"


def labelled(variable: Variable, codes: Codes) -> pd.Categorical:
    """One variable's codes as its labels, in their declared order and with their own types."""
    import pandas as pd

    return pd.Categorical.from_codes(codes, dtype=state_type(variable), validate=False)


def state_type(variable: Variable) -> pd.CategoricalDtype:
    """The pandas type whose categories are a variable's states, none of them converted."""
    return _categories(variable.states, tuple(map(type, variable.states)))


@lru_cache(maxsize=64)
def _categories(states: tuple[State, ...], types: tuple[type, ...]) -> pd.CategoricalDtype:
    """The types are part of the key, since 1, 1.0 and True are equal."""
    import pandas as pd

    return pd.CategoricalDtype(pd.Index(states, dtype=object if len(set(types)) > 1 else None))
