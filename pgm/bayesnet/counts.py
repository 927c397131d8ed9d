"""The cases behind a learned CPT."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pgm.bayesnet.provenance import Provenance
from pgm.core.cpt import CPT
from pgm.core.factor import MOST_ROWS_PRINTED, Factor, state_index
from pgm.runtime.errors import Advice, InvalidInput

if TYPE_CHECKING:
    import pandas as pd


class Counts(Factor):
    """The cases in each cell of a CPT. It prints them beside the probabilities.

    The prior's imagined cases are left out. Where values were missing, the counts are EM's
    expected ones, and need not be whole.
    """

    cpt: CPT

    def to_frame(self) -> pd.DataFrame:
        """The counts, laid out as `CPT.to_frame` has the probabilities."""
        import pandas as pd

        *parents, child = self.variables
        rows = self.values.reshape(-1, len(child))
        return pd.DataFrame(rows, state_index(parents), state_index([child]), copy=True)

    def printed_rows(self, most: int | None = MOST_ROWS_PRINTED) -> tuple[list[list[str]], int]:
        """The CPT's rows, with each count in brackets, and then the row's total."""
        lines, labels = self.cpt.printed_rows(most)
        rows = self.values.reshape(-1, len(self.cpt.child))[:most]
        for line, counts in zip(lines[1:], rows, strict=False):
            cells = zip(line[labels:], counts, strict=True)
            line[labels:] = [f"{float(text):.3g} ({_cases(count)})" for text, count in cells]
        totals = ["cases", *map(_cases, rows.sum(axis=1)), ""]
        return [[*line, total] for line, total in zip(lines, totals, strict=False)], labels


def _cases(count: float) -> str:
    return f"{count:,.1f}".removesuffix(".0")


def counts_of(cpt: CPT, provenance: Provenance | None) -> Counts:
    """The counts that a network remembers for one of its CPTs."""
    name = cpt.child.name
    if provenance is None or name not in provenance.tables or name in provenance.forced:
        raise InvalidInput(
            f"the CPT of {name} has no counts: it was not learned, or came through a file format "
            "that does not keep them, as pgm's own does"
        )
    if (learned := provenance.tables[name]).sample_size is None:
        raise InvalidInput(
            f"the CPT of {name} has no counts by row: it is a noisy gate, or its parents changed",
            Advice("learn a table for it", "BayesNet.fit", rows=..., graph=...),
        )
    counts = Counts.unchecked(cpt.variables, learned.counts)
    counts._set(cpt=cpt)
    return counts
