"""A Bayesian network as a format's writer is to spell it out.

Where the format's own programs would reject the network as it is, the outline differs from it in
ways that change no probability: a label has a stand-in, a gate's states are in another order, or a
variable with one state gains an unused one. Annotations tell pgm's readers how to undo that.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pgm.bayesnet import BayesNet
from pgm.core.cpt import CPT
from pgm.core.factor import Factor
from pgm.core.noisy_max import NoisyMax
from pgm.core.variable import Variable
from pgm.formats.shared.annotations import CUTS, NAME, STATE_TYPE, STATES, numbers_text, pairs_text
from pgm.formats.shared.labels import LabelRule, Labels, problem_with, state_type, without_controls
from pgm.formats.shared.noisy_gates import Gate, arrange
from pgm.formats.shared.provenance import annotations_of
from pgm.formats.shared.respelling import respelt
from pgm.formats.shared.tokens import Position
from pgm.runtime.arrays import Floats
from pgm.runtime.errors import Advice
from pgm.runtime.memory import format_count, require_memory

if TYPE_CHECKING:
    from pgm.decision import Utility

_BYTES_A_CELL = 200  # As a Python float, and as text in a row, a group of rows and a table.
_UNUSED = "unused"


class Outline(NamedTuple):
    """Everything is under the names that are written."""

    title: str
    cpts: dict[str, CPT]
    """In the declared order. Only a gate that the format can hold is still a `NoisyMax`."""
    parents_first: list[str]
    positions: dict[str, Position]
    annotations: dict[str, dict[str, str]]
    state_orders: dict[str, Sequence[int]]
    """For a variable whose states have moved, where the model has each of the written ones."""
    knows: Mapping[str, Sequence[str]] = MappingProxyType({})
    """The parents of each decision. Its entry in `cpts` gives only its labels."""
    utilities: Mapping[str, Utility] = MappingProxyType({})
    """The table of each utility. Its entry in `cpts`, too, gives only its labels."""
    later: Mapping[str, tuple[Sequence[str], Floats]] | None = None
    """For a dynamic network: some nodes' parents in the step before, and their tables with them."""

    def kind_of(self, name: str, chance: str) -> str:
        """The word for a decision or a utility, or else the format's own for a chance node."""
        return "decision" if name in self.knows else "utility" if name in self.utilities else chance

    def in_file_order(self, table: Floats, names: Sequence[str]) -> Floats:
        """A copy of a model's table, with the written states of these variables along its axes."""
        axes = zip(names, table.shape, strict=True)
        return table[np.ix_(*(self.state_orders.get(name, range(size)) for name, size in axes))]

    def parents_of(self, name: str) -> Sequence[str]:
        """The parents of a node of any kind."""
        if name in self.knows:
            return self.knows[name]
        return [parent.name for parent in self.utilities.get(name, self.cpts[name]).parents]


def outline_of(net: BayesNet, rules: Labels, relabel: bool) -> Outline:
    """The network within a format's rules. Without `relabel`, its labels must already be so."""
    gates = (cpt for cpt in net.factors if isinstance(cpt, NoisyMax))
    kept_gates, orders = arrange(gates, rules.gates) if rules.gates else (set(), {})
    require_room(cpt for cpt in net.factors if cpt.child.name not in kept_gates)

    meant = [cpt.child for cpt in net.factors]
    if relabel:
        meant = _relabelled(meant, rules)
    names = _within(tuple(variable.name for variable in meant), rules.written_names)
    annotations = annotations_of(net)
    written: dict[str, Variable] = {}
    for old, variable, name in zip(net.variables, meant, names, strict=True):
        if len(variable) < rules.least_states:
            orders[old] = [0, 0]
        written[old], stand_ins = _as_written(variable, name, orders.get(old), rules)
        annotations[old] = stand_ins | annotations.get(old, {})

    cpts = (
        _rewritten(cpt, written, orders, as_gate=cpt.child.name in kept_gates)
        for cpt in net.factors
    )
    return Outline(
        without_controls(net.title),
        dict(zip(names, cpts, strict=True)),
        [written[old].name for old in net.graph.topological_order],
        {written[old].name: place for old, place in net.positions.items()},
        {written[old].name: annotations[old] for old in written},
        {written[old].name: order for old, order in orders.items()},
    )


def require_room(tables: Iterable[Factor]) -> None:
    """Raise if spelling out every cell of these tables would pass the memory limit."""
    cells = sum(math.prod(map(len, table.variables)) for table in tables)
    what = f"writing {format_count(cells)} cells"
    require_memory(_BYTES_A_CELL * cells, what, Advice("save as .npz"))


def _relabelled(variables: list[Variable], rules: Labels) -> list[Variable]:
    """Under the nearest labels that the format can hold. An old name becomes a title."""
    names = respelt(tuple(variable.name for variable in variables), rules.names)
    return [
        Variable(
            name,
            respelt(tuple(map(str, old.states)), rules.states)
            if problem_with(old, rules)
            else old.states,
            title=without_controls(old.title or ("" if name == old.name else old.name)),
            cuts=old.cuts,
        )
        for name, old in zip(names, variables, strict=True)
    ]


def _within(labels: tuple[str, ...], spelling: LabelRule | None) -> tuple[str, ...]:
    return respelt(labels, spelling) if spelling else labels


def _as_written(
    variable: Variable, name: str, order: Sequence[int] | None, rules: Labels
) -> tuple[Variable, dict[str, str]]:
    """The variable in the file, and the annotations that lead back from it."""
    annotations = {}
    if kind := state_type(variable):
        annotations[STATE_TYPE] = kind
    if variable.cuts:
        annotations[CUTS] = numbers_text(variable.cuts)
    if name != variable.name:
        annotations[NAME] = pairs_text([(name, variable.name)])
    meant = tuple(map(str, variable.states))
    if len(variable) < rules.least_states:
        states = respelt((*meant, _UNUSED), rules.written_states or rules.states)
        in_file, meant = states, (*meant, "")
    else:
        states = _within(meant, rules.written_states)
        in_file = states if order is None else tuple(states[position] for position in order)
    if in_file != meant:
        annotations[STATES] = pairs_text(zip(states, meant, strict=True))
    elif name == variable.name:
        return variable, annotations
    return Variable(name, in_file, title=variable.title), annotations


def _rewritten(
    cpt: CPT, written: dict[str, Variable], orders: dict[str, Sequence[int]], as_gate: bool
) -> CPT:
    """The same distribution over the written variables."""
    family = tuple([written[variable.name] for variable in cpt.variables])
    if type(cpt) is CPT and all(map(operator.is_, family, cpt.variables)):
        return cpt
    if not (as_gate or (orders and orders.keys() & cpt.names)):
        return CPT.unchecked(family, cpt.values)
    picks = [orders.get(variable.name, range(len(variable))) for variable in cpt.variables]
    if as_gate and isinstance(cpt, NoisyMax):
        return Gate.of(cpt).picked(picks).over(family)
    table = cpt.values[np.ix_(*picks)]
    table[..., len(cpt.child) :] = 0  # The unused state, if there is one.
    return CPT.unchecked(family, table)
