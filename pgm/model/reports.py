"""What the results that explain an answer share: a table, as text, in a notebook and as a frame."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from pgm.core.cpt import CPT
from pgm.core.evidence import Given, Likelihood, observed_in
from pgm.core.noisy_max import NoisyMax
from pgm.core.table_literals import describe_row
from pgm.runtime.display import Displayed, text_table

if TYPE_CHECKING:
    import pandas as pd

MOST_PRINTED = 20


class Report(Displayed):
    """A table of findings, the most important first. It can be drawn too."""

    __slots__ = ()
    _headings: ClassVar[tuple[str, ...]]
    _labels: ClassVar[int] = 1
    """How many of the columns say what a row is about."""
    summary: str
    """What the table is about, in one line."""

    def _records(self) -> Iterator[Sequence[Any]]:
        raise NotImplementedError

    def to_frame(self) -> pd.DataFrame:
        """The whole table, with what each row is about as its index."""
        import pandas as pd

        frame = pd.DataFrame(self._records(), columns=list(self._headings))
        return frame.set_index(list(self._headings[: self._labels]))

    def printed_rows(self) -> tuple[list[list[str]], int]:
        """The heading and the first rows, and how many columns hold labels."""
        rows = [list(self._headings)]
        for record in islice(self._records(), MOST_PRINTED + 1):
            rows.append(
                [*map(str, record[: self._labels]), *(f"{x:.4g}" for x in record[self._labels :])]
            )
        if len(rows) > MOST_PRINTED + 1:
            rows[-1] = ["(more rows)"] + [""] * (len(self._headings) - 1)
        return rows, self._labels

    def __repr__(self) -> str:
        return f"{text_table(*self.printed_rows())}\n{self.summary}"


def describe_findings(given: Given, likelihood: Likelihood) -> dict[str, str]:
    """Each variable's finding in words, such as 'Sky=rain or snow'."""
    words = {
        name: f"soft evidence on {name}"
        for name in ({} if likelihood is None else likelihood.keys())
    }
    for name, finding in observed_in(given).items():
        is_several = np.iterable(finding) and not isinstance(finding, str)
        labels = sorted(map(str, finding)) if is_several else [str(finding)]
        words[name] = f"{name}={' or '.join(labels)}"
    return words


def describe_query(event: str, given: Given, likelihood: Likelihood) -> str:
    """Such as 'P(Grass=wet | Rain=yes)'. Many findings are just called the evidence."""
    findings = list(describe_findings(given, likelihood).values())
    condition = ", ".join(findings) if len(findings) <= 3 else "the evidence"
    return f"P({event} | {condition})" if findings else f"P({event})"


def describe_parameter(cpt: CPT, place: Sequence[int]) -> str:
    """The number at a place among `parameters_of` a CPT."""
    own = f"{cpt.child.name}={cpt.child.states[place[-1]]}"
    if isinstance(cpt, NoisyMax):
        causes = [f"{parent.name}={state}" for parent in cpt.parents for state in parent.states]
        return f"P({own} by {['the leak', *causes][place[0]]})"
    return f"P({own} | {describe_row(cpt.parents, place)})" if cpt.parents else f"P({own})"
