"""A Bayesian network as a file declares it: pieces in any order, checked once all are there.

Every reader fills a `NetworkBuilder`, so the same fault gets the same message in every format, and
no table is made before the size of all of them is known to be reasonable.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from pgm.bayesnet import BayesNet
from pgm.core.continuous import Continuous
from pgm.core.cpt import CPT, continuous_parent
from pgm.core.factor import MOST_AXES
from pgm.core.linear_gaussian import LinearGaussian
from pgm.core.names import refuse_repeats, unknown_name
from pgm.core.variable import State, Variable
from pgm.formats.shared.annotations import (
    CUTS,
    NAME,
    STATE_TYPE,
    STATES,
    Annotations,
    meant_name,
    meant_states,
    numbers_in,
)
from pgm.formats.shared.equations import Equation, linear_gaussian
from pgm.formats.shared.labels import typed_states
from pgm.formats.shared.noisy_gates import Gate
from pgm.formats.shared.notes import noted
from pgm.formats.shared.provenance import annotated_network
from pgm.formats.shared.repairs import FILLED, repaired, require_impossible
from pgm.formats.shared.tokens import Position, position_from
from pgm.runtime.arrays import Flags, Floats
from pgm.runtime.errors import Error, FormatError, InvalidInput, TooLarge
from pgm.runtime.memory import format_count, require_memory

Family = tuple[Variable, ...]
"""The parents, then the child."""

UNTITLED = "unknown"
"""What stands for the title of a network that has none."""

BYTES_A_STATE = 400
"""Its label, and its entries in the tables that look labels up."""

_BYTES_A_CELL = 24  # The table, and two copies of it while it is rescaled.


class DeclaredTable(NamedTuple):
    """A CPT that can be made once its variables are declared."""

    parents: Sequence[str]
    make: Callable[[Family], Floats | Gate]
    """Gives the numbers as the file has them, with an axis for each variable."""
    line: int
    is_gate: bool = False
    """Whether it is a noisy gate, which is never expanded."""
    are_weights: bool = False
    """Whether its rows may have any sum."""
    note: str = ""
    """What the reader had to assume."""
    equations: Callable[[], list[Equation]] | None = None
    """In place of `make`, for a child that is continuous."""


def missing_table(parents: Sequence[str], line: int) -> DeclaredTable:
    """Equal probabilities, which Netica and Hugin use until a table is filled in."""

    def make(family: Family) -> Floats:
        return np.full([len(variable) for variable in family], 1 / len(family[-1]))

    return DeclaredTable(parents, make, line, note=f"no table, so {FILLED}")


class NetworkBuilder:
    """The variables and tables read so far, each with its line."""

    def __init__(self) -> None:
        self.title = ""
        self._variables: dict[str, Any] = {}
        self._meant: dict[str, Any] = {}
        """What each written variable stands for. Most often that is the variable itself."""
        self._picks: dict[str, list[int]] = {}
        """Where the file has each meant state, if they are not simply its states in order."""
        self._lines: dict[str, int] = {}
        self._positions: dict[str, Position] = {}
        self._annotations: dict[str, Annotations] = {}
        self._state_count = 0
        self._notes: list[str] = []
        self._undefined: dict[str, Flags] = {}
        self._tables: dict[str, DeclaredTable] = {}

    def declare(
        self,
        name: str,
        states: Sequence[State] | None,
        line: int,
        title: str = "",
        position: Sequence[str | float] = (),
        annotations: Annotations | None = None,
    ) -> None:
        """Add a variable, which is continuous if its states are None.

        States that all lack a name are 0, 1, ...; a bad position is dropped.
        """
        if name in self._variables:
            raise FormatError(f"{name} is declared twice", line=line)
        title = "" if title == name else title
        meant: Any
        written: Any
        try:
            if states is None:
                meant = written = Continuous(name, title=title)
            else:
                meant = written = self._discrete(name, states, title)
                if annotations:
                    meant = self._meaning(written, annotations)
                    self._annotations[meant.name] = annotations
        except (InvalidInput, TooLarge) as error:
            raise at_line(error, line) from None
        self._variables[name], self._meant[name], self._lines[name] = written, meant, line
        if place := position_from(position):
            self._positions[meant.name] = place

    def _discrete(self, name: str, states: Sequence[State], title: str) -> Variable:
        if all(state == "" for state in states):
            states = range(len(states))
        self._state_count += len(states)
        if isinstance(states, range):  # A few digits can ask for any number of these.
            what = f"declaring {format_count(self._state_count)} states"
            require_memory(BYTES_A_STATE * self._state_count, what)
        return Variable(name, states, title=title)

    def _meaning(self, written: Variable, annotations: Annotations) -> Variable:
        if not annotations.keys() & {NAME, STATES, STATE_TYPE, CUTS}:
            return written
        states = list(map(str, written.states))
        if STATES in annotations:
            states, picks = meant_states(states, annotations)
            if picks != list(range(len(written))):
                self._picks[written.name] = picks
        typed = typed_states(states, annotations.get(STATE_TYPE))
        name = meant_name(written.name, annotations)
        if CUTS in annotations:
            with suppress(ValueError):  # The cuts may no longer fit the states.
                cuts = tuple(numbers_in(annotations[CUTS]))
                return Variable(name, typed, title=written.title, cuts=cuts)
        return Variable(name, typed, title=written.title)

    def define(self, name: str, table: DeclaredTable) -> None:
        """Add a variable's parents and probabilities."""
        if name in self._tables:
            raise FormatError(f"{name} has two probability tables", line=table.line)
        self._tables[name] = table

    def network(self) -> BayesNet:
        """The network, with its variables in the order of their declarations."""
        if not self._variables:
            raise FormatError("the file declares no variables")
        families: dict[str, Family] = {}
        cpts: dict[str, Any] = {}
        cells = 0
        try:
            for name, table in self._tables.items():
                refuse_repeats(tuple(table.parents), f"the parents of {name}")
                families[name] = tuple(map(self._variable, (*table.parents, name)))
                if any(isinstance(variable, Continuous) for variable in families[name]):
                    cpts[name] = self._continuous(table, name)
                elif not table.is_gate:
                    cells += _cells(families[name], cells)
            for name, table in self._tables.items():
                if name not in cpts:
                    cpts[name] = self._cpt(table, families[name])
        except (InvalidInput, TooLarge) as error:
            raise at_line(error, table.line) from None
        for name, line in self._lines.items():
            if name not in cpts:
                raise FormatError(f"{name} has no probability table", line=line)
        title = "" if self.title.lower() == UNTITLED else self.title
        in_order = [cpts[name] for name in self._lines]
        net = annotated_network(in_order, self._annotations, title, self._positions)
        for name, rows in self._undefined.items():
            try:
                require_impossible(net, self._meant[name].name, rows)
            except (InvalidInput, TooLarge) as error:
                raise at_line(error, self._tables[name].line) from None
        return noted(net, self._notes)

    def _cpt(self, table: DeclaredTable, written: Family) -> CPT:
        """The CPT over the variables that are meant."""
        numbers = table.make(written)
        family = tuple([self._meant[variable.name] for variable in written])
        if self._picks and any(variable.name in self._picks for variable in written):
            picks = [self._picks.get(v.name, range(len(v))) for v in written]
            numbers = (
                numbers.picked(picks) if isinstance(numbers, Gate) else numbers[np.ix_(*picks)]
            )
        cpt: CPT
        if isinstance(numbers, Gate):
            cpt, notes = _repaired_gate(numbers, family)
        else:
            numbers, notes, undefined = repaired(numbers, family, table.are_weights)
            cpt = CPT.unchecked(family, np.ascontiguousarray(numbers))
            if undefined is not None:
                self._undefined[written[-1].name] = undefined
        self._notes += [f"{family[-1].name}: {note}" for note in (table.note, *notes) if note]
        return cpt

    def _continuous(self, table: DeclaredTable, name: str) -> LinearGaussian:
        """The distribution of a family that has a continuous variable."""
        family = [self._meant[own] for own in (*table.parents, name)]
        if not isinstance(family[-1], Continuous):
            raise continuous_parent(next(v.name for v in family if isinstance(v, Continuous)), name)
        if table.equations is None:
            raise InvalidInput(f"{name} is continuous, and has no normal distribution")
        self._notes += [f"{name}: {table.note}"] * bool(table.note)
        return linear_gaussian(family, table.equations(), table.parents)

    def _variable(self, name: str) -> Any:
        if name not in self._variables:
            raise unknown_name(name, self._variables)
        return self._variables[name]


def _repaired_gate(gate: Gate, family: Family) -> tuple[CPT, Sequence[str]]:
    rows, notes, undefined = repaired(np.vstack([*gate.effects, gate.leak]), family[-1:])
    if undefined is not None:
        raise InvalidInput(f"the noisy-MAX of {family[-1].name} has a row without probabilities")
    *effects, leak = np.split(rows, np.cumsum([len(parent) for parent in family[:-1]], dtype=int))
    return Gate(effects, leak[0], gate.levels).over(family), notes


def _cells(family: Family, earlier: int) -> int:
    """The size of a table, if there is room for it beside the earlier ones."""
    name = family[-1].name
    if len(family) >= MOST_AXES:
        raise TooLarge(f"{name} has {len(family) - 1:,} parents, too many for a table")
    cells = math.prod([len(variable.states) for variable in family])
    what = f"reading up to the table of {name}, which has {format_count(cells)} cells,"
    require_memory(_BYTES_A_CELL * (earlier + cells), what)
    return cells


def at_line(error: Error, line: int) -> FormatError:
    """An error in what a file holds, as a fault of the file at this line."""
    return FormatError(error.reason, line=line, advice=error.advice)


def unsupported(name: str, what: str, line: int) -> FormatError:
    """The error for something that pgm does not model."""
    return FormatError(f"{name} is {what}, which pgm does not model", line=line)
