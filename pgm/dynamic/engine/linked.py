"""Linked continuous variables of which some are missing: a Kalman filter for each hidden state."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping
from itertools import product

import numpy as np

from pgm.bayesnet.mixed.moments import merged
from pgm.data.cases import distinct_rows
from pgm.dynamic.engine.emissions import Summaries, mixed, weighted_moments
from pgm.dynamic.engine.interface import SHORTER
from pgm.dynamic.engine.kalman import Series
from pgm.dynamic.engine.state_space import Regimes, Run, run_kalman, systems_of
from pgm.dynamic.engine.terms import Term
from pgm.dynamic.sequences import Sequences
from pgm.dynamic.slices import Family, Slices
from pgm.runtime.arrays import Array, Floats
from pgm.runtime.errors import Advice, InvalidInput
from pgm.runtime.memory import require_memory


class Linked:
    """Some families, by position. `weights` are the posterior of the term's scope at each step."""

    def __init__(
        self,
        slices: Slices,
        families: Mapping[int, Family],
        sequences: Sequences,
        hidden: Collection[int],
        smoothing: bool,
    ) -> None:
        self._slices, self._families, self._sequences = slices, families, sequences
        count, steps = len(slices.variables), len(sequences)
        self.children = tuple(sorted({family.scope[-1] for family in families.values()}))
        self.carried = tuple(v for v in self.children if v in slices.interface)
        self._previous = [v - count for v in self.carried]
        parents = sorted({v for family in families.values() for v in family.discrete_scope})
        self._switches = tuple(v for v in parents if v % count in hidden)
        self._opening = self._belief_before()
        self._require_exact()
        states = math.prod(slices.sizes[v] for v in self._switches)
        size = 40 * (states + 1) * steps * len(self.children)
        require_memory(size, f"following {slices.variables[self.children[0]].name}", SHORTER)
        self._series, known = self._steps([v for v in parents if v not in self._switches])
        self._regimes = []
        for state in product(*(range(slices.sizes[v]) for v in self._switches)):
            own = {
                v: np.full(len(known.is_first), s)
                for v, s in zip(self._switches, state, strict=True)
            }
            self._regimes.append(known._replace(states=known.states | own))
        self._runs = [self._run(regimes, smoothing) for regimes in self._regimes]
        self._require_densities()
        logs = np.stack([run.track.logs for run in self._runs], axis=1)
        self.term = Term(self._switches, logs, np.arange(steps, dtype=np.int32))

    def _steps(self, inputs: list[int]) -> tuple[Series, Regimes]:
        """The series, and the regimes that its steps choose by their observed discrete parents."""
        sequences = self._sequences
        is_first = sequences.holds(at_first=True, later=False)
        choices = np.array([is_first, *map(sequences.codes, inputs)], sequences.cases.codes.dtype)
        if inputs:
            examples, systems = distinct_rows(choices)
            choices = choices[:, examples]
        else:
            choices = np.array([[0, 1]])
            systems = is_first.astype(np.int64)
        regimes = Regimes(choices[0] > 0, dict(zip(inputs, choices[1:], strict=True)))
        codes = sequences.cases.codes[list(self.children)]
        repeats = sequences.numbering < 0
        repeats[1:] &= (systems[1:] == systems[:-1]) & (codes[:, 1:] == codes[:, :-1]).all(axis=0)
        values = np.ascontiguousarray(np.array(list(map(sequences.values, self.children))).T)
        return Series(values, systems.astype(np.int32), repeats, sequences.numbering), regimes

    def _run(self, regimes: Regimes, smoothing: bool, weights: Floats | None = None) -> Run:
        families = list(self._families.values())
        children = list(self.children)
        systems = systems_of(families, children, self._previous, list(self.carried), regimes)
        return run_kalman(systems, self._series, self._opening, smoothing, weights)

    def _belief_before(self) -> tuple[Floats, Floats]:
        sequences, size = self._sequences, len(self.carried)
        if sequences.belief and self.carried in sequences.belief.gaussians:
            return sequences.belief.gaussians[self.carried]
        means = np.zeros((sequences.count, size))
        for column, variable in enumerate(self._previous):
            means[:, column] = sequences.values(variable)[sequences.starts[:-1]]
        return means, np.zeros((sequences.count, size, size))

    @property
    def closing(self) -> tuple[Floats, Floats] | None:
        """The belief after each sequence, if it is one Gaussian whatever was observed."""
        return self._runs[0].closing if len(self._runs) == 1 else None

    def _require_exact(self) -> None:
        sequences, variables = self._sequences, self._slices.variables
        switches = [v for v in self._switches if self._slices.sizes[v] > 1]
        for column, previous in enumerate(self._previous):
            unknown = (sequences.codes(previous) < 0) & bool(switches)
            unknown[sequences.starts[:-1]] = np.isnan(self._opening[0][:, column])
            if unknown.any():
                name = variables[previous].name
                switch = variables[switches[0]].name if switches else "its discrete parents"
                raise InvalidInput(
                    f"{sequences.name_of(int(unknown.argmax()))} depends on a value of {name} "
                    f"that is not observed, and that on {switch}, which is not always observed "
                    f"either. So {name} is a mixture with a Gaussian for each path of {switch}, "
                    "which no exact method can follow",
                    Advice(f"give {switch} at every step, or {name} at every step but the last"),
                    Advice("query a few steps as an ordinary network", "unroll"),
                )

    def _require_densities(self) -> None:
        """A probability cannot be weighed against a density."""
        if len(self._runs) == 1:
            return
        counts = np.array([run.track.determined for run in self._runs])
        is_possible = np.array([run.track.logs for run in self._runs]) > -np.inf
        differs = (is_possible & (counts < (counts * is_possible).max(axis=0))).any(axis=0)
        if differs.any():
            switch = self._slices.variables[self._switches[0]].name
            raise InvalidInput(
                f"a value in {self._sequences.name_of(int(differs.argmax()))} is certain in some "
                f"states of {switch}, and has a density in others",
                Advice("make every sd of that variable more than 0"),
            )

    def summarise(self, weights: Floats, summaries: Summaries) -> None:
        """Put in the means and the sds of those children that `summaries` has."""
        tracks = [run.track for run in self._runs]
        for column, child in enumerate(self.children):
            if child in summaries and len(tracks) == 1:
                summaries[child] = tracks[0].means[:, column], tracks[0].sds[:, column]
            elif child in summaries:
                means = np.array([track.means[:, column] for track in tracks])
                sds = np.array([track.sds[:, column] for track in tracks])
                is_missing = self._sequences.codes(child) < 0
                for own, found in zip(summaries[child], mixed(weights.T, means, sds), strict=True):
                    np.copyto(own, found, where=is_missing)

    def moments(self, weights: Floats) -> dict[int, Floats]:
        """Each family's expected moments, by its position."""
        found: dict[int, Floats] = {}
        place = {v: at for at, v in enumerate([*self.children, *self._previous])}
        carried = [place[v] for v in self.carried]
        for regimes, own in zip(self._regimes, weights.T, strict=True):
            run = self._run(regimes, True, own)
            means = run.track.means.T
            means = np.vstack([means, np.roll(means[carried], 1, axis=1)])
            for position, family in self._families.items():
                members = [place[v] for v in family.continuous_scope]
                covariances = run.covariances[:, members][:, :, members]
                moments = _family_moments(
                    family, regimes, self._series.systems, means[members], covariances, own
                )
                found[position] = merged(found[position], moments) if position in found else moments
        return found


def _family_moments(
    family: Family,
    regimes: Regimes,
    systems: Array,
    means: Floats,
    covariances: Floats,
    weights: Floats,
) -> Floats:
    """The moments of the smoothed means, with the smoothed covariances added to their scatter."""
    shape = family.distribution.numbers.shape[:-1]
    holds = regimes.holding(family)
    rows = np.zeros(len(holds), np.int64)
    rows[holds] = np.ravel_multi_index(regimes.rows(family, holds), shape) if shape else 0
    steps = holds[systems]
    moments = weighted_moments(
        means[:, steps], weights[steps, None], rows[systems[steps]], math.prod(shape)
    )[:, 0]
    np.add.at(moments[:, 1:, 1:], rows[holds], covariances[holds])
    return moments.reshape(*shape, *moments.shape[1:])
