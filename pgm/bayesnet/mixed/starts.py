"""Where EM sets out from: the table with every gap filled by a rough guess.

The states of a hidden discrete variable start as k-means clusters of its neighbours. A hidden
continuous one starts as their principal component. Any other gap gets a value from its column.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from pgm.bayesnet.mixed.em import Family, Units, maximised
from pgm.bayesnet.mixed.moments import merged, pooled, rescaled, statistics_of
from pgm.core.cpt import CPT
from pgm.core.linear_gaussian import Distribution
from pgm.data.cases import Cases
from pgm.runtime.arrays import Floats, Ints

_MOST_ROWS = 5000
_BLUR = 0.05  # The share of a start's cases that is spread over all rows, since EM lifts no zero.
_NOISE = 0.3
_LLOYD_STEPS = (10, 1, 3, 0)  # by turns: more steps give a better start, and fewer more variety


def random_starts(
    cases: Cases, families: Sequence[Family], hidden: Sequence[str], rng: np.random.Generator
) -> Iterator[list[Distribution]]:
    """Starts without end. `hidden` names the variables that few cases observe, or none."""
    numbers = cases.numbers
    scopes = [[numbers[name] for name in family.shape.names] for family in families]
    if len(cases) > _MOST_ROWS:
        labels = (cases.codes[[numbers[name] for name in hidden]] >= 0).sum(axis=0)
        cases = cases.take(np.argsort(-(labels + rng.random(len(cases))))[:_MOST_ROWS])
    for turn in itertools.count():
        filled = filled_roughly(cases, scopes, [numbers[name] for name in hidden], turn, rng)
        yield start_from(filled, families)


def start_from(
    filled: Cases, families: Sequence[Family], blur: float = _BLUR
) -> list[Distribution]:
    """The distributions that a complete table gives, a little blurred."""
    statistics = statistics_of(filled, [family.shape for family in families])
    for number, (family, own) in enumerate(zip(families, statistics, strict=True)):
        if family.prior is None:
            continue
        if isinstance(family.shape, CPT):
            statistics[number] = own + blur * own.mean()
        else:
            imagined = np.full(own.shape[:-2], blur * own[..., 0, 0].mean())
            statistics[number] = merged(own, rescaled(pooled(own), imagined))
    return maximised(families, statistics)


def filled_roughly(
    cases: Cases,
    scopes: Sequence[Sequence[int]],
    hidden: Sequence[int],
    turn: int,
    rng: np.random.Generator,
) -> Cases:
    """A complete table. `scopes` are the families, and `turn` counts the starts so far."""
    matrix = cases.matrix()
    is_continuous = cases.is_continuous
    sizes = cases.sizes
    for number, column in enumerate(matrix.T):
        if number not in hidden and (gaps := np.isnan(column)).any():
            column[gaps] = rng.choice(column[~gaps] if not gaps.all() else [0.0], gaps.sum())
    waiting, factors = set(hidden), list[Floats]()
    for number in sorted(hidden, key=lambda own: not is_continuous[own]):
        near = sorted({other for scope in scopes if number in scope for other in scope} - waiting)
        near = [other for other in near if other not in hidden] or near
        features = _features(matrix, near, np.where(is_continuous, 0, sizes), rng)
        column = matrix[:, number]
        gaps = np.isnan(matrix[:, number])
        if is_continuous[number]:
            factors.append(guess := _principal_component(features, factors, turn, rng))
            column[gaps] = _like(column, guess)[gaps]
        else:
            steps = _LLOYD_STEPS[turn % len(_LLOYD_STEPS)]
            column[gaps] = _k_means(features, column, int(sizes[number]), steps, rng)[gaps]
        waiting.remove(number)
    return Cases.from_matrix(cases.variables, matrix, cases.weights)


def _features(matrix: Floats, near: list[int], sizes: Ints, rng: np.random.Generator) -> Floats:
    """Standardised numbers, and a column for each state. A size of 0 means continuous."""
    columns = [1e-3 * rng.standard_normal((len(matrix), 1))]  # This breaks ties.
    for number in near:
        own = matrix[:, number, None]
        columns.append(own == np.arange(sizes[number]) if sizes[number] else own / (own.std() or 1))
    features = np.hstack(columns)
    return np.asarray(features - features.mean(axis=0))


def _principal_component(
    features: Floats, earlier: list[Floats], turn: int, rng: np.random.Generator
) -> Floats:
    """That of what the earlier factors leave, with noise so that no family starts out exact."""
    for factor in earlier:
        features = features - np.outer(factor, factor @ features) / (factor @ factor)
    if turn % 2:
        features = features * rng.random(features.shape[1])
    scores = features @ np.linalg.eigh(features.T @ features).eigenvectors[:, -1]
    return np.asarray(scores / (scores.std() or 1) + _NOISE * rng.standard_normal(len(scores)))


def _like(column: Floats, guess: Floats) -> Floats:
    """The guess in the units, and with the sign, of the values that the column has."""
    known = ~np.isnan(column)
    if known.sum() < 2:
        return guess
    deviations = column[known] - column[known].mean()
    sign = -1 if deviations @ guess[known] < 0 else 1
    return np.asarray(column[known].mean() + sign * deviations.std() * guess)


def _k_means(
    features: Floats, labels: Floats, count: int, steps: int, rng: np.random.Generator
) -> Floats:
    """Clusters from centres that are drawn far apart (k-means++), or that labelled rows give."""
    centres = np.zeros((count, features.shape[1]))
    nearest = np.full(len(features), np.inf)
    for state in sorted(range(count), key=lambda own: not (labels == own).any()):
        if (known := labels == state).any():
            centres[state] = features[known].mean(axis=0)
        else:
            odds = np.ones(len(nearest)) if np.isinf(nearest[0]) else nearest + 1e-12
            centres[state] = features[rng.choice(len(odds), p=odds / odds.sum())]
        nearest = np.minimum(nearest, np.square(features - centres[state]).sum(axis=1))
    for _ in range(steps + 1):
        closest = (np.square(centres).sum(axis=1) - 2 * features @ centres.T).argmin(axis=1)
        states = np.where(np.isnan(labels), closest, labels)
        for state in np.unique(states).astype(int):
            centres[state] = features[states == state].mean(axis=0)
    return states


def units_of(cases: Cases) -> Mapping[str, Units]:
    """Each continuous variable's mean and sd. One that has no values gets 0 and 1."""
    units = {}
    for name, is_continuous in zip(cases.names, cases.is_continuous, strict=True):
        if is_continuous:
            values = cases.values.get(name, np.empty(0))
            known = values[~np.isnan(values)]
            centre = float(known.mean()) if len(known) else 0.0
            spread = float(known.std()) if len(known) else 0.0
            units[name] = Units(centre, spread or abs(centre) or 1.0)
    return units
