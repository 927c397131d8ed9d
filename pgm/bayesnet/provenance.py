"""What a learned network remembers of its cases, so that it knows what they cannot tell."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from pgm.core.linear_gaussian import Distribution
from pgm.core.names import NameSet, counted
from pgm.runtime.arrays import Flags, Floats, frozen

IMMATERIAL = 0.03
"""The largest share of a table or an answer that may rest on something other than cases."""

SAMPLE_SIZE_BY_HAND = 10.0
"""As how many cases a row counts by default if no cases stand behind it."""

_EVERY_ROW = frozen(np.array(True))


class Learned(NamedTuple):
    """What stands behind one learned CPT."""

    counts: Floats
    """The cases in each cell, without the prior's. Where values were missing, the expected ones."""
    supported: Flags
    """For each row, whether a case observed it, or a CPT written by hand supplied it."""
    through_latent: bool = False
    """Whether the table was learned through a latent variable in its family."""
    sample_size: Floats | None = None
    """For each row, the cases and the prior's imagined ones. None if the table has no counts."""
    inferred: Floats | None = None
    """For each row, how much of that EM inferred from cases that missed part of the family."""
    moments: Floats | None = None
    """For a continuous variable, those of its cases. Its `counts` have one column."""
    observed_moments: Floats | None = None
    """Those of the cases that observe its whole family."""

    @staticmethod
    def uncounted(through_latent: bool, supported: Flags = _EVERY_ROW) -> Learned:
        """A table with no counts by row: a noisy gate, or one that has gained a parent."""
        return Learned(frozen(np.zeros(1)), supported, through_latent)

    @staticmethod
    def by_em(
        counts: Floats, observed: Floats, prior: Floats, supported: Flags, through_latent: bool
    ) -> Learned:
        """A CPT with these expected counts, of which some cases `observed` the whole family."""
        sample_size = np.asarray((counts + prior).sum(axis=-1))
        inferred = np.asarray((counts - observed).sum(axis=-1).clip(min=0))
        return Learned(frozen(counts), supported, through_latent, sample_size, inferred)

    def after(self, earlier: Learned | None, weight: float | None) -> Learned:
        """This record of new cases, joined to that of the table whose rows were worth `weight`.

        With None they were worth what the earlier record says. A table written by hand has no
        such record, and supports all of its rows.
        """
        if weight == 0:
            return self
        if earlier is None:
            return self._replace(supported=self.supported | True)
        before = np.broadcast_to(row_weights(earlier, weight), self.supported.shape).sum()
        outweighed = before <= IMMATERIAL * float(self.counts.sum())
        inferred = self.inferred
        if weight is None and earlier.inferred is not None:
            inferred = earlier.inferred if inferred is None else inferred + earlier.inferred
        return self._replace(
            counts=frozen(self.counts + earlier.counts),
            supported=self.supported | earlier.supported,
            through_latent=self.through_latent or (earlier.through_latent and not outweighed),
            inferred=inferred,
        )


def row_weights(learned: Learned | None, weight: float | None) -> Floats:
    """As how many earlier cases each row of a table counts in `update`."""
    if weight is None and learned is not None and learned.sample_size is not None:
        return learned.sample_size
    return np.array(SAMPLE_SIZE_BY_HAND if weight is None else weight)


class Provenance(NamedTuple):
    """Where a network's tables came from, kept on it as `provenance`."""

    tables: Mapping[str, Learned]
    """A record for each learned CPT, by its child. Tables written by hand have none."""
    latent: NameSet
    """The variables that the cases never observed, or too seldom to tell their states apart."""
    resolution: float
    """The share of the total weight that one case has."""
    replaced: tuple[Any, ...] = ()
    """The CPTs that the variables forced by `do` had before. Their records are of these."""
    trusted: bool = False
    """Whether the last `do` was told to take the tables as the truth."""

    @property
    def through_latent(self) -> NameSet:
        """The variables whose CPTs were learned through latent variables."""
        return NameSet(name for name, table in self.tables.items() if table.through_latent)

    @property
    def forced(self) -> NameSet:
        """The variables that `do` has forced."""
        return NameSet(cpt.child.name for cpt in self.replaced)

    def updated(
        self, new: Provenance, cpts: Iterable[Distribution], weight: float | None
    ) -> Provenance:
        """The record of these CPTs after `update`, whose cases have the record `new`."""
        tables, forced = dict(self.tables), self.forced
        for name, table in new.tables.items():
            if name not in forced:
                tables[name] = table.after(tables.get(name), weight)
        resolution = min(self.resolution, new.resolution) if weight != 0 else new.resolution
        after = self._replace(tables=tables, resolution=resolution)
        through_latent = after.through_latent
        families = (
            cpt.names for cpt in (*cpts, *self.replaced) if cpt.child.name in through_latent
        )
        still_latent = self.latent & set().union(*families)
        return after._replace(latent=NameSet(new.latent | still_latent))

    def intervened(self, replaced: Iterable[Distribution], trusted: bool) -> Provenance:
        """The record after `do` has replaced these CPTs, some of which it may have made itself."""
        forced = self.forced
        natural = (cpt for cpt in replaced if cpt.child.name not in forced)
        return self._replace(replaced=(*self.replaced, *natural), trusted=bool(trusted))

    def __repr__(self) -> str:
        latent = f", with {self.latent} latent" if self.latent else ""
        return f"<Provenance of {counted(len(self.tables), 'learned table')}{latent}>"
