"""A model's factors as a few flat arrays: all that an engine ever sees."""

from __future__ import annotations

import math
from array import array
from collections.abc import Iterable, Mapping
from copy import copy
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pgm.core.cpt import CPT
from pgm.core.evidence import UNOBSERVED, Domain, Evidence
from pgm.core.factor import Factor
from pgm.core.structured import AnyFactor, Compound, Stack
from pgm.core.variable import Variable
from pgm.runtime.arrays import SMALLEST, Array, Flags, Floats, Ints, log_of, starts_of
from pgm.runtime.memory import require_memory
from pgm.runtime.ragged import Ragged, grouped

_MOST_LOG = 700.0
_PLAIN = (Factor, CPT)  # Asking `isinstance` about an abstract class is slow.
_BYTES_PER_STACKED_TABLE = 200


class Structure(NamedTuple):
    """The scopes of some potentials, without their numbers: all that a plan is made from."""

    sizes: Ints
    """For each variable, its number of states."""
    scope_starts: Ints
    scopes: Ints
    """The variables of potential t are `scopes[scope_starts[t]:scope_starts[t + 1]]`."""


class Tables(NamedTuple):
    """Tables end to end. Each is in C order: the last variable of its scope runs fastest.

    For f(X₁, X₀) and g(X₀), where X₀ has 3 states and X₁ has 2, `scope_starts` is [0, 2, 3],
    `scopes` [1, 0, 0] and `value_starts` [0, 6, 9]. The cell f(x₁, x₀) is `values[3 x₁ + x₀]`.
    """

    sizes: Ints
    """For each variable, its number of states."""
    scope_starts: Ints
    scopes: Ints
    """The variables of table t are `scopes[scope_starts[t]:scope_starts[t + 1]]`."""
    value_starts: Ints
    values: Floats
    """The cells of table t are `values[value_starts[t]:value_starts[t + 1]]`."""

    @property
    def structure(self) -> Structure:
        """The scopes alone."""
        return Structure(self.sizes, self.scope_starts, self.scopes)


class FactorGraph:
    """Numbered variables and the tables over them. Treat every array as read-only.

    The model's weight is the product of `tables`, times exp(`log_scale`). The model's own
    variables come first; any after them are auxiliary, brought in by a compound factor.
    """

    def __init__(self, domain: Domain, factors: Iterable[AnyFactor], directed: bool) -> None:
        """The factors' variables must be those of the domain, with states in the same order.

        `directed` says that each table is the CPT of the last variable of its scope.
        """
        self.directed = directed
        self.own_count = len(domain.variables)
        """How many variables are the model's own."""
        builder = _Builder(domain, factors)
        self.tables = builder.tables()
        self.variables = builder.variables
        """The model's own, then the auxiliary ones."""
        has_auxiliary = len(self.variables) > self.own_count
        self.state_starts = starts_of(self.tables.sizes) if has_auxiliary else domain.state_starts
        """Where each variable's states start when all states lie end to end."""
        self.log_scale = math.fsum(builder.shifts)
        self._exact_logs = builder.exact_logs
        self.needs_logs = bool(builder.exact_logs)
        """Whether a table spans more than floats can, so that only `log_tables` is exact."""

    @staticmethod
    def of_structure(variables: tuple[Variable, ...], structure: Structure) -> FactorGraph:
        """Tables of ones over these scopes, ready for `with_logs`."""
        graph = FactorGraph(Domain(()), (), directed=False)
        sizes, scope_starts, scopes = structure
        value_starts = starts_of(np.multiply.reduceat(sizes[scopes], scope_starts[:-1]))
        graph.tables = Tables(*structure, value_starts, np.ones(value_starts[-1]))
        graph.variables, graph.own_count = variables, len(variables)
        graph.state_starts = starts_of(sizes)
        return graph

    @cached_property
    def names(self) -> list[str]:
        """For messages and plans."""
        return [variable.name for variable in self.variables]

    @cached_property
    def log_tables(self) -> Tables:
        """`tables` with the logs of the weights."""
        logs = log_of(self.tables.values)
        for start, exact in self._exact_logs:
            logs[start : start + len(exact)] = exact
        return self.tables._replace(values=logs)

    @cached_property
    def touching(self) -> Ragged:
        """For each variable, the tables that it is in."""
        sizes, starts, scopes = self.tables[:3]
        arities = starts[1:] - starts[:-1]
        return grouped(len(sizes), scopes, np.arange(len(arities)).repeat(arities))

    @cached_property
    def has_zero(self) -> Flags:
        """For each table, whether it forbids any joint state."""
        zero = self.log_tables.values == -np.inf if self.needs_logs else self.tables.values == 0
        starts = self.tables.value_starts[:-1]
        return np.logical_or.reduceat(zero, starts) if len(starts) else zero

    @cached_property
    def cpt_of(self) -> Ints:
        """For each variable, the number of its CPT. Empty unless the model is directed."""
        if not self.directed:
            return np.empty(0, np.int64)
        return self.tables.scopes[self.tables.scope_starts[1:] - 1].argsort()

    def with_logs(self, logs: Floats) -> FactorGraph:
        """The same scopes with other weights, given as logs and laid out like `tables.values`."""
        other = copy(self)
        other.__dict__.pop("has_zero", None)
        other.log_scale = 0.0
        other.log_tables = self.tables._replace(values=logs)
        other.needs_logs = bool((np.abs(logs[logs > -np.inf]) > _MOST_LOG).any())
        other.tables = self.tables._replace(values=np.exp(np.minimum(logs, _MOST_LOG)))
        return other

    def padded(self, evidence: Evidence) -> Evidence:
        """Evidence on the model's own variables, extended to say nothing of auxiliary ones."""
        extra = len(self.tables.sizes) - len(evidence.states)
        if not extra:
            return evidence
        states, weights = evidence
        if len(weights):
            weights = np.append(weights, np.ones(self.state_starts[-1] - len(weights)))
        return Evidence(np.append(states, np.full(extra, UNOBSERVED)), weights)


class _Builder:
    """Collects tables one by one or stack by stack."""

    def __init__(self, domain: Domain, factors: Iterable[AnyFactor]) -> None:
        self._domain, self.variables = domain, domain.variables
        self._auxiliary: list[Variable] = []
        self._scope_starts = array("q", [0])
        self._value_starts = array("q", [0])
        self._scopes = array("q")
        self._values: list[Array] = []
        self.shifts: list[float] = []
        self.exact_logs: list[tuple[int, Floats]] = []
        for factor in factors:
            if type(factor) in _PLAIN or not isinstance(factor, Compound):
                self._add_table(factor, domain.numbers)  # type: ignore[arg-type]
            else:
                self._add_parts(factor)
        self.variables += tuple(self._auxiliary)

    def _add_table(self, factor: Factor, number_of: Mapping[str, int]) -> None:
        scopes = self._scopes
        for variable in factor.variables:
            scopes.append(number_of[variable.name])
        self._scope_starts.append(len(scopes))
        logs = factor.logs
        cells = factor.values.ravel() if logs is None else self._weights(logs.reshape(1, -1))
        self._values.append(cells)
        self._value_starts.append(self._value_starts[-1] + len(cells))

    def _add_parts(self, factor: Compound) -> None:
        """A compound's auxiliary variables are its own, whatever else has their names."""
        numbers: range | list[int] = range(len(self.variables))
        if factor.variables != self.variables:  # A grid's million sites need no look-up.
            numbers = [self._domain.numbers[variable.name] for variable in factor.variables]
        by_identity: dict[int, int] = {}
        for part in factor.parts():
            if isinstance(part, Stack):
                self._add_stack(np.array(numbers, np.int64), part)
                continue
            by_identity = by_identity or dict(zip(map(id, factor.variables), numbers, strict=True))
            for variable in part.variables:
                if id(variable) not in by_identity:
                    by_identity[id(variable)] = len(self.variables) + len(self._auxiliary)
                    self._auxiliary.append(variable)
            self._add_table(part, {v.name: by_identity[id(v)] for v in part.variables})

    def _add_stack(self, numbers: Ints, stack: Stack) -> None:
        count, arity = stack.scopes.shape
        if count:
            size = _BYTES_PER_STACKED_TABLE * count + 40 * stack.logs.size
            require_memory(size, f"laying out {count:,} tables")
            ends = np.arange(1, count + 1, dtype=np.int64)
            self._values.append(self._weights(stack.logs.reshape(count, -1)))
            self._scopes.frombytes(numbers[stack.scopes].tobytes())
            for starts, step in (
                (self._scope_starts, arity),
                (self._value_starts, stack.logs[0].size),
            ):
                starts.frombytes((starts[-1] + step * ends).tobytes())

    def _weights(self, logs: Floats) -> Floats:
        """Rows of logs as weights, each row scaled so that its largest is one."""
        tops = logs.max(axis=1, keepdims=True)
        tops[tops == -np.inf] = 0
        self.shifts.append(tops.sum())
        shifted = (logs - tops).ravel()
        weights: Floats = np.exp(shifted)
        if ((weights < SMALLEST) & (shifted > -np.inf)).any():
            self.exact_logs.append((self._value_starts[-1], shifted))
        return weights

    def tables(self) -> Tables:
        require_memory(16 * self._value_starts[-1], "laying out the model's tables")
        sizes = self._domain.sizes
        if self._auxiliary:
            sizes = np.append(sizes, [len(variable) for variable in self._auxiliary])
        return Tables(
            sizes,
            np.array(self._scope_starts, np.int64),
            np.array(self._scopes, np.int64),
            np.array(self._value_starts, np.int64),
            np.concatenate(self._values or [np.empty(0)]),
        )
