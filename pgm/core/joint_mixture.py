"""The joint posterior of several variables, at least one of which is continuous."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pgm.core.continuous import AnyVariable, Continuous
from pgm.core.factor import Factor
from pgm.core.mixtures import mixture_of
from pgm.core.names import ByName
from pgm.core.variable import Variable
from pgm.runtime.arrays import Floats, Ints, frozen
from pgm.runtime.checks import as_floats
from pgm.runtime.display import Displayed, text_table
from pgm.runtime.errors import InvalidInput
from pgm.runtime.immutable import Immutable

if TYPE_CHECKING:
    import pandas as pd


class JointComponents(NamedTuple):
    """The components of a `JointMixture`. Each array has the component as its first axis."""

    weights: Floats
    states: Ints
    """The position of the state of each discrete variable."""
    means: Floats
    covariances: Floats


class JointMixture(Immutable, Displayed):
    """The joint distribution of several variables, at least one of which is continuous.

    `mean`, `sd`, `covariance` and `correlation` are arrays over the continuous ones, in the order
    in which they were asked for. `joint[name]` is one variable's own distribution.
    """

    discrete: tuple[Variable, ...]
    continuous: tuple[Continuous, ...]
    components: JointComponents

    def __init__(
        self,
        discrete: tuple[Variable, ...],
        continuous: tuple[Continuous, ...],
        components: JointComponents,
    ) -> None:
        protected = JointComponents._make(map(frozen, components))
        self._set(discrete=discrete, continuous=continuous, components=protected)

    @property
    def mean(self) -> Floats:
        """The expected values."""
        weights, _, means, _ = self.components
        return np.asarray(means[0] + weights @ (means - means[0]))

    @property
    def covariance(self) -> Floats:
        """The covariance within the components, and between them."""
        weights, _, means, covariances = self.components
        offsets = means - self.mean
        return np.asarray(np.tensordot(weights, covariances, 1) + offsets.T * weights @ offsets)

    @property
    def sd(self) -> Floats:
        """The standard deviations."""
        return np.sqrt(self.covariance.diagonal())

    @property
    def correlation(self) -> Floats:
        """The correlations, which are NaN for a variable that is known exactly."""
        with np.errstate(invalid="ignore", divide="ignore"):
            return np.asarray(self.covariance / np.outer(self.sd, self.sd)).clip(-1, 1)

    def pdf(self, x: ArrayLike) -> float | Floats:
        """The density of the continuous variables at a point, or at each row of points.

        A mapping, a Series or a DataFrame goes by its names, and an array by position.
        """
        if hasattr(x, "keys"):
            named: ByName[Any] = ByName(dict(x))  # type: ignore[arg-type]
            x = np.stack([as_floats(named[own.name], "x") for own in self.continuous], axis=-1)
        weights, _, means, covariances = self.components
        points = as_floats(x, "x")
        size = len(self.continuous)
        if points.shape[-1:] != (size,):
            raise InvalidInput(f"a point has {size} numbers, one for each continuous variable")
        try:
            roots = np.linalg.cholesky(covariances)
        except np.linalg.LinAlgError:
            raise InvalidInput(
                "the variables obey an exact equation, so they have no density"
            ) from None
        log_heights = -np.log(roots.diagonal(0, 1, 2) * math.sqrt(2 * math.pi)).sum(axis=1)
        whiten, densities = np.linalg.inv(roots), []
        for point in points.reshape(-1, size):
            scores = np.matmul(whiten, (point - means)[..., None])[..., 0]
            densities.append(float(weights @ np.exp(log_heights - np.square(scores).sum(1) / 2)))
        return np.reshape(densities, points.shape[:-1]) if points.ndim > 1 else densities[0]

    def __getitem__(self, name: str) -> Any:
        weights, states, means, covariances = self.components
        variables: list[AnyVariable] = [*self.discrete, *self.continuous]
        variable = ByName({own.name: own for own in variables})[name]
        if isinstance(variable, Variable):
            own = states[:, self.discrete.index(variable)]
            return Factor(variable, np.bincount(own, weights, len(variable)))
        at = self.continuous.index(variable)
        return mixture_of(variable, weights, means[:, at], np.sqrt(covariances[:, at, at]))

    __iter__ = None

    def to_frame(self) -> pd.DataFrame:
        """The printed table.

        With no discrete variable, a row has a variable's mean, sd and correlations. Otherwise it
        has a possible joint state, its probability, and the means and sds given that state.
        """
        import pandas as pd

        (headings, *rows), labels = self._records()
        return pd.DataFrame(rows, columns=headings).set_index(headings[:labels])

    def _records(self) -> tuple[list[list[Any]], int]:
        names = [variable.name for variable in self.continuous]
        if not self.discrete:
            headings = ["variable", "mean", "sd", *(f"corr({name})" for name in names)]
            figures = np.column_stack([self.mean, self.sd, self.correlation]).tolist()
            return [headings, *([name, *own] for name, own in zip(names, figures, strict=True))], 1
        headings = [f"{figure}({name})" for name in names for figure in ("mean", "sd")]
        rows: list[list[Any]] = [[*(v.name for v in self.discrete), "probability", *headings]]
        weights, states, means, covariances = self.components
        for joint_state in np.unique(states, axis=0):
            own = (states == joint_state).all(axis=1)
            total = float(weights[own].sum())
            given = JointComponents(weights[own] / total, states[own], means[own], covariances[own])
            part = JointMixture(self.discrete, self.continuous, given)
            labels = [v.states[state] for v, state in zip(self.discrete, joint_state, strict=True)]
            rows.append([*labels, total, *np.column_stack([part.mean, part.sd]).ravel().tolist()])
        return rows, len(self.discrete)

    def printed_rows(self) -> tuple[list[list[str]], int]:
        """The heading and rows of the printed table, and how many columns hold labels."""
        (headings, *rows), labels = self._records()
        lines = [[*map(str, row[:labels]), *(f"{x:.6g}" for x in row[labels:])] for row in rows]
        return [headings, *lines], labels

    def __repr__(self) -> str:
        return text_table(*self.printed_rows())
