"""Logistic regressions of variables on each other, for all variables at once, as matrix products.

In a pairwise Markov network, each variable given the others is a multinomial logistic regression
on their states. Here a variable with k states is k − 1 features, its principal components, which
have mean zero and variance one. The states' scores are in the same basis:

    score of xᵢ = basisᵢ[xᵢ] · (Σ over j of Θᵢⱼ basisⱼ[xⱼ] + βᵢ)

So the curvature of the likelihood is near one in every direction, however rare a state is, and a
gradient method needs few steps. The coefficients are one matrix, [Θ β], with a row per feature.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np
from scipy.linalg.blas import dgemm

from pgm.data.cases import Cases
from pgm.runtime.arrays import Flags, Floats, Ints, starts_of
from pgm.runtime.parallel import spans

BYTES_PER_FEATURE_CELL = 40

_SCORES_AT_ONCE = 2**16
_FEWEST_ROWS_AT_ONCE = 256
_MOST_SCORE = 600.0  # Its exp is still a float.


class Coding(NamedTuple):
    """How each variable's states become features."""

    bases: Sequence[Floats]
    """For each variable, shaped (state, feature)."""

    @property
    def starts(self) -> Ints:
        """Where each variable's features start, and then their count."""
        return starts_of([basis.shape[1] for basis in self.bases])

    @property
    def owners(self) -> Ints:
        """For each feature, its variable."""
        return np.arange(len(self.bases)).repeat(np.diff(self.starts))


def principal_components(cases: Cases) -> Coding:
    """The eigenvectors of the covariance of each variable's indicators, centred and scaled."""
    bases = []
    for codes, size in zip(cases.codes, cases.sizes, strict=True):
        counts = np.bincount(codes + np.int64(1), cases.weights, size + 1)[1:]
        shares = counts / (counts.sum() or 1) + 0.1 / (size * len(cases))
        shares /= shares.sum()
        variances, vectors = np.linalg.eigh(np.diag(shares) - np.outer(shares, shares))
        basis = vectors[:, 1:] / np.sqrt(variances[1:])
        bases.append(basis - shares @ basis)
    return Coding(bases)


def features_of(cases: Cases, coding: Coding) -> Floats:
    """Shaped (feature, row), with a last feature of ones. A missing value has the mean, zero."""
    starts = coding.starts
    features = np.ones((starts[-1] + 1, len(cases)))
    for codes, basis, start in zip(cases.codes, coding.bases, starts, strict=False):
        by_code = np.vstack([basis, np.zeros(basis.shape[1])]).T
        by_code.take(codes, axis=1, out=features[start : start + len(by_code)], mode="wrap")
    return features


def matrix_product(a: Floats, b: Floats) -> Floats:
    """a @ b by the BLAS that L-BFGS uses, SciPy's. The threads of NumPy's own would fight it."""
    a_by_rows, b_by_rows = a.flags.c_contiguous, b.flags.c_contiguous
    first = b.T if b_by_rows else b
    second = a.T if a_by_rows else a
    return np.asarray(dgemm(1.0, first, second, trans_a=not b_by_rows, trans_b=not a_by_rows).T)


class _Targets(NamedTuple):
    """The regressions of some variables that have the same number of states."""

    places: Ints
    """Shaped (variable, feature): their rows of the coefficients."""
    to_scores: Floats
    """Shaped (variable, state, feature), for all states but the first, whose score is zero."""
    seen: Floats
    """Shaped (variable, state, any feature): its weighted sum over the rows that show the state."""
    weights: Floats
    """Shaped (variable, row); zero where a row does not count."""
    barred: Floats | None
    """Shaped (variable, state, row), for all states: −inf where one is impossible, or else 0."""


class Regressions:
    """The summed log-likelihoods of the targets, which are the first variables of the cases."""

    def __init__(
        self,
        cases: Cases,
        coding: Coding,
        usable: Flags,
        barred: Sequence[Flags] | None = None,
    ) -> None:
        """`usable` is shaped (target, row), and each target's `barred` is shaped (state, row)."""
        features = features_of(cases, coding)
        sizes, starts = cases.sizes[: len(usable)], coding.starts
        length = max(_SCORES_AT_ONCE // starts[len(usable)], _FEWEST_ROWS_AT_ONCE)
        self._blocks = [(rows, features[:, rows].copy()) for rows in spans(len(cases), length)]
        self._groups = []
        weights = np.where(usable, 1.0 if cases.weights is None else cases.weights, 0.0)
        for size in np.unique(sizes[sizes > 1]):
            members = np.flatnonzero(sizes == size)
            bases = np.array([coding.bases[member] for member in members.tolist()])
            own = weights[members]
            shown = (cases.codes[members, None] == np.arange(1, size)[:, None]) * own[:, None]
            seen = matrix_product(shown.reshape(-1, len(cases)), features.T)
            logs = None
            if barred is not None:
                logs = np.where([barred[m] & usable[m] for m in members.tolist()], -np.inf, 0.0)
            places = starts[members, None] + np.arange(size - 1)
            to_scores = bases[:, 1:] - bases[:, :1]
            seen = seen.reshape(*places.shape, -1)
            self._groups.append(_Targets(places, to_scores, seen, own, logs))

    def __call__(self, coefficients: Floats) -> tuple[float, Floats]:
        """The value at these coefficients, and its gradient."""
        value, gradient = 0.0, np.zeros_like(coefficients)
        for targets in self._groups:
            slopes = targets.to_scores @ coefficients[targets.places]
            log_totals, expected = self._expectations(targets, slopes)
            value += float((targets.seen * slopes).sum()) - log_totals
            gradient[targets.places] = targets.to_scores.mT @ (targets.seen - expected)
        return value, gradient

    def correlations(self) -> Floats:
        """Those of the features, with each row counted once."""
        sums = reduce(np.add, (matrix_product(own, own.T) for _, own in self._blocks))
        return np.asarray(sums[:-1, :-1] / sums[-1, -1])

    def _expectations(self, targets: _Targets, slopes: Floats) -> tuple[float, Floats]:
        """The weighted sum of the logs of the normalisers, and what `seen` is expected to be."""
        matrix = slopes.reshape(-1, slopes.shape[-1])
        log_totals, expected = 0.0, np.zeros_like(matrix)
        for rows, features in self._blocks:
            weights = targets.weights[:, rows]
            scores = matrix_product(matrix, features).reshape(*slopes.shape[:2], -1)
            first: Floats | float = 1.0  # the weight of the first state
            if targets.barred is not None or scores.max() > _MOST_SCORE:
                first_score = np.zeros_like(weights)
                if targets.barred is not None:
                    first_score = targets.barred[:, 0, rows]
                    scores += targets.barred[:, 1:, rows]
                tops = np.maximum(first_score, scores.max(axis=1))
                first = np.exp(first_score - tops)
                scores = scores - tops[:, None]
                log_totals += np.einsum("vr,vr->", weights, tops)
            np.exp(scores, out=scores)
            totals = first + (scores[:, 0] if scores.shape[1] == 1 else scores.sum(axis=1))
            scores *= (weights / totals)[:, None]
            log_totals += np.einsum("vr,vr->", weights, np.log(totals, out=totals))
            expected += matrix_product(scores.reshape(len(matrix), -1), features.T)
        return float(log_totals), expected.reshape(slopes.shape)
