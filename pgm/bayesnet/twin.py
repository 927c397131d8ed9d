"""The twin network: the world as it was, beside the world as it would have been.

The two share every variable that the intervention cannot change, and all of their noise (Balke and
Pearl, 1994). So evidence on the first tells about the second. What that needs of each mechanism is
the joint distribution of its two copies:

- An exact function of the parents needs nothing more.
- A linear-Gaussian variable has one standard normal noise, which both copies use.
- A noisy gate is the highest of independent links, each of which is a small CPT.
- A CPT gives the same state in both worlds if its parents are the same. If they differ, and one of
  the two rows is certain, the other row is as it says. If both rows are random, the CPT does not
  say how the two draws go together.

The twin takes such draws as independent, and lists the places in `couplings` for others to check.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from pgm.bayesnet.editing import relabelled
from pgm.bayesnet.forcing import is_random
from pgm.bayesnet.network import BayesNet
from pgm.core.continuous import Continuous
from pgm.core.cpt import CPT
from pgm.core.evidence import positions_in
from pgm.core.factor import require_table
from pgm.core.linear_gaussian import Distribution, LinearGaussian
from pgm.core.noisy_max import NoisyMax
from pgm.core.variable import Variable
from pgm.graphs.districts import ancestral
from pgm.runtime.arrays import Flags, Floats
from pgm.runtime.errors import NotIdentified


class Coupling(NamedTuple):
    """The two copies of a plain CPT, whose parents are shared or differ between the worlds."""

    owner: str
    """The variable of the user's network that it belongs to."""
    variables: tuple[Variable, ...]
    """The shared parents, the others as they were and as they would be, then the two children."""
    rows: Floats
    """The CPT, shaped (state of the shared parents, state of the others, child)."""

    @property
    def is_open(self) -> Flags:
        """Shaped (shared, others as they were, as they would be): where both rows are random."""
        random = np.count_nonzero(self.rows, axis=-1) > 1
        return np.asarray(
            random[:, :, None] & random[:, None] & ~np.eye(random.shape[1], dtype=bool)
        )

    @property
    def independent(self) -> Floats:
        """The second child's CPT with independent draws, shaped like `is_open` and the children."""
        _, others, states = self.rows.shape
        same_parents = np.eye(others, dtype=bool)[:, :, None, None]
        return np.where(same_parents, np.eye(states), self.rows[:, None, :, None, :])


class Twin:
    """The part of a twin network that bears on some targets.

    The imagined variables keep their names, and actual ones that may differ from them get new ones.
    """

    def __init__(
        self,
        net: BayesNet,
        forced: Mapping[str, Distribution],
        targets: Iterable[str],
        given: Mapping[str, Any],
    ) -> None:
        parents = {own.child.name: own.names[:-1] for own in net.factors}
        self._fresh = "′" * (1 + max(name.count("′") for name in parents))
        self.changed: set[str] = set()
        """The variables that may differ between the worlds."""
        for name in net.graph.topological_order:
            if name in forced:
                differs = not _is_as_observed(forced[name], given.get(name))
            else:
                differs = not self.changed.isdisjoint(parents[name])
            self.changed |= {name} if differs else set()
        after = {name: () if name in forced else own for name, own in parents.items()}
        self.imagined = ancestral(after, targets, self.changed)
        """The changed variables that the targets depend on."""
        self.couplings: list[Coupling] = []
        self.distributions: list[Distribution] = []
        seen = ancestral(parents, given)
        for own in net.factors:
            if (name := own.child.name) in self.imagined and name in seen and name not in forced:
                self._couple(own, name)
                continue
            self.distributions.append(self._in_actual_world(own))
            if name in self.imagined:
                self.distributions.append(forced.get(name, own))
        self.given = {self.actual_name(name): value for name, value in given.items()}
        self.net: Any = BayesNet(self.distributions)

    def actual_name(self, name: str) -> str:
        """What a variable is called in the world as it was."""
        return f"{name} (actual){self._fresh}" if name in self.changed else name

    def _actual(self, variable: Any) -> Any:
        if variable.name not in self.changed:
            return variable
        if isinstance(variable, Continuous):
            return Continuous(self.actual_name(variable.name))
        return Variable(self.actual_name(variable.name), variable.states, cuts=variable.cuts)

    def _in_actual_world(self, own: Distribution) -> Distribution:
        if self.changed.isdisjoint(own.names):
            return own
        return relabelled(own, tuple(map(self._actual, own.variables)))

    def _couple(self, own: Distribution, owner: str) -> None:
        """Add both copies of a mechanism whose actual value the evidence tells about."""
        if isinstance(own, NoisyMax):
            shared, *parts = self._links(own)
            self.distributions.append(shared)
            for part in parts:
                self._couple(part, owner)
        elif not is_random(own):
            self.distributions += [self._in_actual_world(own), own]
        elif isinstance(own, CPT):
            self._couple_table(own, owner)
        elif isinstance(own, LinearGaussian):
            noise = Continuous(f"noise of {owner}{self._fresh}")
            numbers = np.concatenate([own.numbers, np.zeros_like(own.numbers[..., :1])], axis=-1)
            exact = LinearGaussian.unchecked((*own.parents, noise, own.child), numbers)
            self.distributions += [
                LinearGaussian(noise, 0, sd=1),
                self._in_actual_world(exact),
                exact,
            ]
        else:
            raise NotIdentified(
                f"the Poisson distribution of {owner} does not say what the same case would have "
                "counted at another rate"
            )

    def _couple_table(self, own: CPT, owner: str) -> None:
        shared = [parent for parent in own.parents if parent.name not in self.changed]
        others = [parent for parent in own.parents if parent.name in self.changed]
        children = self._actual(own.child), own.child
        family = (*shared, *map(self._actual, others), *others, *children)
        require_table(family, f"the twin of {owner}", copies=4)
        table = own.aligned([*shared, *others, own.child]).values
        rows = table.reshape(-1, int(np.prod([len(other) for other in others])), len(own.child))
        coupling = Coupling(owner, family, rows)
        second = CPT.unchecked(family, coupling.independent.reshape([len(v) for v in family]))
        self.distributions += [self._in_actual_world(own), second]
        self.couplings += [coupling] * bool(coupling.is_open.any())

    def _links(self, gate: NoisyMax) -> list[CPT]:
        """A gate of the shared causes, then a link and a running maximum for each other cause."""
        child = gate.child
        causes = dict(zip(gate.parents, gate.effects, strict=True))
        others = [parent for parent in gate.parents if parent.name in self.changed]
        rank = np.array([gate.levels.index(state) for state in child.states])
        positions = np.arange(len(child))
        higher = np.eye(len(child))[np.where(rank[:, None] > rank, positions[:, None], positions)]

        def level(words: str) -> Variable:
            return Variable(f"{child.name} {words}{self._fresh}", child.states)

        so_far = level("from the rest")
        shared = {parent: effect for parent, effect in causes.items() if parent not in others}
        parts: list[CPT] = [NoisyMax(so_far, shared, gate.leak, gate.levels)]
        for parent in others:
            link = level(f"by {parent.name}")
            highest = child if parent is others[-1] else level(f"up to {parent.name}")
            parts.append(CPT.unchecked((parent, link), causes[parent]))
            parts.append(CPT.unchecked((so_far, link, highest), higher))
            self.changed |= {link.name, highest.name}
            so_far = highest
        return parts


def _is_as_observed(forced: Distribution, finding: Any) -> bool:
    """Whether the intervention sets the very value that was observed, and so changes nothing."""
    if finding is None or is_random(forced):
        return False
    if isinstance(forced, CPT):
        return positions_in(forced.child, finding) == [int(forced.values.argmax())]
    return bool(forced.child.value(finding) == forced.numbers[0])
