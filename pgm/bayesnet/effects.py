"""Whether the cases that a network was learned from determine an answer after an intervention.

An answer that the intervention cannot change is the learned network's own, and is never refused.
Any other needs some of the CPTs. Selection must not have distorted those, latent variables must
leave their product determined, and the cases must support the rows that carry the answer.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence, Set

from pgm.bayesnet.overlap import TRUST, Overlap
from pgm.bayesnet.provenance import Provenance
from pgm.core.cpt import CPT
from pgm.core.evidence import Domain, Evidence
from pgm.core.names import NameSet, listed
from pgm.graphs.dag import DAG
from pgm.graphs.districts import ancestral, districts, hedge, joined, requisite
from pgm.graphs.identification import Hedge
from pgm.runtime.errors import NotIdentified


class Effects:
    """The `Guard` of one intervened network. Each raises `NotIdentified` or returns."""

    def __init__(
        self,
        domain: Domain,
        cpts: Sequence[CPT],
        graph: DAG,
        provenance: Provenance,
        randomised: Set[str] = frozenset(),
    ) -> None:
        """The `randomised` variables are those that were forced to a draw, not to one value."""
        self._domain = domain
        self._graph = graph
        self._learned = provenance.tables.keys()
        self._forced, self._latent = provenance.forced, provenance.latent
        self._through_latent = provenance.through_latent
        natural = {cpt.child.name: cpt for cpt in (*cpts, *provenance.replaced)}
        self._parents = {name: cpt.names[:-1] for name, cpt in natural.items()}
        self._fixed = self._forced - randomised
        self._after = self._parents | dict.fromkeys(randomised, ())
        self._affected = graph.descendants(self._forced)
        self._overlap = Overlap(domain, cpts, self._parents, provenance)

    def require(self, targets: Iterable[str], evidence: Evidence) -> None:
        """The joint distribution of the targets, given the evidence, must be determined."""
        targets = set(targets)
        if reason := self._obstacle(targets, evidence):
            effect = f"the effect of {_names(self._forced)} on {_names(targets)}"
            error = NotIdentified(f"the cases do not determine {effect}: {reason}", TRUST)
            error.hedge = self._hedge(targets, evidence)
            raise error

    def require_each(self, targets: Iterable[str], evidence: Evidence) -> None:
        """Each target's own distribution must be determined."""
        for target in targets:
            self.require([target], evidence)

    def require_observable(self, evidence: Evidence) -> None:
        """The joint distribution of all that is not latent must be determined."""
        self.require(self._parents.keys() - self._latent - self._forced, evidence)

    def require_findings(self, evidence: Evidence) -> None:
        """The probability of the evidence itself must be determined."""
        hard, soft = self._findings(evidence)
        self.require(hard | soft, self._domain.evidence())

    def require_some(self, causes: Sequence[str]) -> None:
        """If these forced variables affect anything, one of the nearest effects must be known."""
        below = self._graph.descendants(causes)
        nearest = self._graph.children({*causes, *(below & self._latent)})
        nothing = self._domain.evidence()
        outcomes = sorted(nearest - self._latent or nearest)
        if outcomes and all(self._obstacle({name}, nothing) for name in outcomes):
            self.require(outcomes[:1], nothing)

    def _findings(self, evidence: Evidence) -> tuple[set[str], set[str]]:
        """The variables that have hard evidence, and those that have soft evidence."""
        hard = set(self._domain.assignment(evidence.states))
        soft = self._domain.weighed(evidence)
        return hard, {self._domain.variables[number].name for number in soft}

    def _obstacle(self, targets: Set[str], evidence: Evidence) -> str | None:
        given, weighed = self._findings(evidence)
        asked = targets | weighed
        if self._affected.isdisjoint(asked | given):
            return None
        tables = self._tables(asked, given)
        return (
            self._selection(tables)
            or self._latent_states(tables, asked | given)
            or self._confounding(tables)
            or self._overlap.shortfall(tables & self._affected, targets, evidence)
        )

    def _tables(self, asked: Set[str], given: Set[str]) -> set[str]:
        """A randomised variable's table is known, but evidence below it tells about its value."""
        return requisite(self._after, asked, given, self._fixed) - self._forced

    def _selection(self, tables: Set[str]) -> str | None:
        """Selection distorts the CPTs of its ancestors, and those learned along with them."""
        for selected in self._graph.selected:
            relevant = ancestral(self._parents, {*tables, selected})
            causes = ancestral(self._parents, [selected])
            distorted = joined(self._parents, causes, relevant, by=self._latent)
            if needed := distorted & tables & self._learned:
                return (
                    f"they were selected on {selected}, which distorts what they say about "
                    f"{_names(needed)}"
                )
        return None

    def _latent_states(self, tables: Set[str], named: Set[str]) -> str | None:
        """A latent variable's states are made up, which matters once they meet a back door."""
        learned = tables & self._through_latent
        held = self._latent & set(learned).union(*(self._parents[name] for name in learned))
        if forced := held & self._forced:
            return f"they do not observe {_names(forced)}, so its states stand for nothing definite"
        back_doors = ancestral(self._parents, self._forced) & (held | tables)
        if back_doors and (asked := held & named):
            return f"the query is about {_names(asked)}, which they do not observe"
        return None

    def _confounding(self, tables: Set[str]) -> str | None:
        for district, tangled in self._hedges(tables):
            confounders = self._latent & (district | tangled)
            return (
                f"they do not observe {_names(confounders)}, which confounds "
                f"{_names(tangled & self._forced or tangled)} with "
                f"{_names(district - self._latent or district)}"
            )
        return None

    def _hedges(self, tables: Set[str]) -> Iterator[tuple[Set[str], Set[str]]]:
        """Each district that `DAG.identify` would refuse, with what it cannot be parted from."""
        for district in districts(self._parents, self._latent, tables):
            if not district.isdisjoint(self._through_latent) and (
                tangled := hedge(self._parents, self._latent, district)
            ):
                yield district, tangled

    def _hedge(self, targets: Set[str], evidence: Evidence) -> Hedge | None:
        """The first of those, for the error to show."""
        given, weighed = self._findings(evidence)
        for district, tangled in self._hedges(self._tables(targets | weighed, given)):
            edges = [(parent, child) for child, own in self._parents.items() for parent in own]
            graph = DAG(edges, list(self._parents), unobserved=self._latent)
            query = self._forced, NameSet(targets - self._forced), NameSet(given)
            return Hedge(graph, *query, district | tangled, district)
        return None


def _names(names: Iterable[str]) -> str:
    return listed(sorted(names))
