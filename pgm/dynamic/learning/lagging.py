"""Sequences as a table of pairs of steps, which is what the tools for ordinary networks read."""

from __future__ import annotations

import numpy as np

from pgm.core.continuous import as_discrete, as_meant
from pgm.core.evidence import UNOBSERVED
from pgm.data.cases import Cases
from pgm.dynamic.sequences import Sequences
from pgm.runtime.errors import InvalidInput


def paired(sequences: Sequences) -> Cases:
    """Each row beside the one before it. Before the first row of a sequence, all is missing."""
    cases, firsts = sequences.cases, sequences.starts[:-1]
    earlier = tuple(as_discrete(as_meant(variable).previous) for variable in cases.variables)
    codes = np.roll(cases.codes, 1, axis=1)
    values = dict(cases.values)
    codes[:, firsts] = UNOBSERVED
    for now, before in zip(cases.variables, earlier, strict=True):
        if now.name in cases.values:
            values[before.name] = np.roll(cases.values[now.name], 1)
            values[before.name][firsts] = np.nan
    return Cases(cases.variables + earlier, np.vstack([cases.codes, codes]), None, None, values)


def require_transitions(sequences: Sequences) -> Sequences:
    """The sequences, if some step follows another."""
    if len(sequences) == sequences.count:
        raise InvalidInput("no sequence has a second row, so none shows how a step follows another")
    return sequences
