"""A dynamic network as GeNIe and Hugin declare it.

GeNIe gives every node a table for the first step, and some a second table whose last parents are
in the step before. A node outside its temporal plate is the same at every step.

Hugin gives a node a temporal clone, which stands for it in the step before. The clones' own tables
describe a step before the first, so the first step is what is left when they are summed out.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from pgm.bayesnet import BayesNet, DiscreteBayesNet
from pgm.bayesnet.editing import relabelled
from pgm.core.cpt import CPT
from pgm.core.names import refuse_repeats
from pgm.formats.shared.diagram_builder import DiagramBuilder
from pgm.formats.shared.network_builder import DeclaredTable, at_line
from pgm.formats.shared.notes import noted
from pgm.runtime.errors import FormatError, InvalidInput, TooLarge

if TYPE_CHECKING:
    from pgm.decision import InfluenceDiagram
    from pgm.dynamic import DynamicNet


class TemporalBuilder(DiagramBuilder):
    """A `DiagramBuilder` that takes temporal nodes and tables too."""

    def __init__(self) -> None:
        super().__init__()
        self.in_plate: set[str] = set()
        """GeNIe's nodes that have a value at each step."""
        self.later: dict[str, DeclaredTable] = {}
        """GeNIe's second tables, each with only its parents in the step before."""
        self.masters: dict[str, str] = {}
        """For each of Hugin's clones, the node that it stands for."""

    def model(self, recall: bool) -> BayesNet | InfluenceDiagram | DynamicNet:  # type: ignore[override]
        """A `DynamicNet` if any node is temporal."""
        if not (self.in_plate or self.later or self.masters):
            return super().model(recall)
        from pgm.dynamic import DynamicNet

        net = None if self.kinds else self.network()
        if not isinstance(net, DiscreteBayesNet):
            raise FormatError(
                "a dynamic network is read from this format only if all its nodes are discrete "
                "chance nodes"
            )
        first, transition = self._from_clones(net) if self.masters else self._from_plate(net)
        return noted(DynamicNet(first, transition, title=net.title), self._notes)

    def _from_plate(self, net: DiscreteBayesNet) -> tuple[list[CPT], list[CPT]]:
        for name, table in self.later.items():
            if odd := [node for node in (name, *table.parents) if node not in self.in_plate]:
                raise FormatError(f"{odd[0]} is not in the temporal plate", line=table.line)
        first, transition = [], []
        for name, child in self._meant.items():
            cpt: Any = net.cpt(child.name)
            within, line = self._tables[name].parents, self._lines[name]
            if name in self.in_plate and name not in self.later:
                transition.append(cpt)
                continue
            first.append(cpt)
            if name not in self.in_plate:
                if not self.in_plate.isdisjoint(within):
                    raise FormatError(f"{name} is outside the plate of its parent", line=line)
                transition.append(
                    CPT.from_function(cpt.child, lambda same: same, cpt.child.previous)
                )
                continue
            table = self.later[name]
            try:
                refuse_repeats(tuple(table.parents), f"the temporal parents of {name}")
                self._undefined.pop(name, None)
                later = self._cpt(
                    table, tuple(map(self._variable, (*within, *table.parents, name)))
                )
                if name in self._undefined:
                    raise InvalidInput(
                        f"the temporal table of {name} has a row without probabilities"
                    )
            except (InvalidInput, TooLarge) as error:
                raise at_line(error, table.line) from None
            earlier = [parent.previous for parent in later.variables[len(within) : -1]]
            transition.append(relabelled(later, (*cpt.parents, *earlier, cpt.child)))
        return first, transition

    def _from_clones(self, net: DiscreteBayesNet) -> tuple[list[CPT], list[CPT]]:
        earlier = {}
        for clone, master in self.masters.items():
            if master in self.masters:
                raise FormatError(
                    f"{clone} is two steps back, and pgm's parents are at most one",
                    line=self._lines[clone],
                )
            if not self.masters.keys() >= set(self._tables[clone].parents):
                raise FormatError(
                    f"{clone} is a temporal clone, so its parents must be too",
                    line=self._lines[clone],
                )
            earlier[self._meant[clone].name] = self._meant[master].previous
        present: dict[str, Any] = {n: net.cpt(n) for n in net.variables if n not in earlier}
        # Summing the clones out ties together their children, which the chain rule then parts.
        first, tied = [], dict[str, None]()
        for name in net.graph.topological_order:
            if name in present and not earlier.keys().isdisjoint(present[name].names):
                tied |= dict.fromkeys(p for p in present[name].names[:-1] if p not in earlier)
                first.append(net.conditional(name, on=list(tied), impossible="uniform"))
                tied[name] = None
        transition: list[Any] = [
            relabelled(cpt, tuple(earlier.get(v.name, v) for v in cpt.variables))
            for cpt in present.values()
        ]
        return first, transition
