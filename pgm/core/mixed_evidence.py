"""Evidence on a model with continuous variables: from labels and numbers to one row of floats."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from pgm.core.continuous import AnyVariable, Continuous, as_discrete
from pgm.core.evidence import UNOBSERVED, Domain, Evidence, Given, Likelihood, observed_in
from pgm.core.names import as_mapping
from pgm.runtime.arrays import Floats
from pgm.runtime.errors import ImpossibleEvidence, InvalidInput

_NO_WEIGHTS = np.empty(0)


class MixedEvidence(NamedTuple):
    """The evidence of one query."""

    values: Floats
    """For each variable: its number, or the position of its state, or NaN."""
    soft: dict[int, Floats]
    """A likelihood for each state of some discrete variables."""


class MixedDomain(Domain):
    """Numbered variables, among which each continuous one has its placeholder."""

    def __init__(self, variables: Iterable[AnyVariable]) -> None:
        self.meant = tuple(variables)
        """The variables themselves."""
        super().__init__(tuple(map(as_discrete, self.meant)))

    def mixed_evidence(self, given: Given = None, likelihood: Likelihood = None) -> MixedEvidence:
        """Check and encode the evidence of one query."""
        values = np.full(len(self.meant), np.nan)
        labels = {}
        for name, finding in observed_in(given).items():
            number = self.number(name)
            if isinstance(variable := self.meant[number], Continuous):
                values[number] = variable.value(finding)
            else:
                labels[name] = finding
        if not labels and likelihood is None:
            return MixedEvidence(values, {})
        for name in () if likelihood is None else as_mapping(likelihood, "a likelihood has names"):
            if isinstance(self.meant[self.number(name)], Continuous):
                raise InvalidInput(
                    f"{name} is continuous, so it has no states to weigh. A noisy reading of it is "
                    "a child with a LinearGaussian of its own"
                )
        evidence = self.evidence(labels, likelihood)
        starts = self.state_starts
        np.copyto(values, evidence.states, where=evidence.states >= 0)
        soft = {n: evidence.weights[starts[n] : starts[n + 1]] for n in self.weighed(evidence)}
        return MixedEvidence(values, soft)

    def on_placeholders(self, evidence: MixedEvidence) -> Evidence:
        """The evidence without its numbers, which says only which of them are observed."""
        states = np.where(self.sizes > 1, evidence.values, 0 * evidence.values)
        weights = np.ones(self.state_starts[-1]) if evidence.soft else _NO_WEIGHTS
        for number, own in evidence.soft.items():
            weights[self.state_starts[number] : self.state_starts[number + 1]] = own
        return Evidence(np.nan_to_num(states, nan=UNOBSERVED).astype(np.int64), weights)

    def impossible_values(self, evidence: MixedEvidence) -> ImpossibleEvidence:
        """The error for evidence that has neither probability nor density."""
        hard = {
            v.name: value if isinstance(v, Continuous) else v.states[int(value)]
            for v, value in zip(self.meant, evidence.values.tolist(), strict=True)
            if value == value
        }
        return self._impossible(hard, list(evidence.soft))
