"""What the cases can tell about a continuous family, and what stands in where they cannot.

A joint state of the discrete parents that few cases show cannot fix its own regression. Such a row
keeps its own means, and borrows a few imagined cases that are spread like those within the other
rows. A parent that is constant within a row has no effect there.

A count that was zero in every case of a row gets one imagined case of ½. A rate of zero would make
any other count impossible, which is what the prior of a CPT is there to avoid.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from pgm.bayesnet.mixed.moments import (
    Regression,
    merged,
    packed,
    pooled,
    regress,
    rescaled,
    unpacked,
)
from pgm.core.linear_gaussian import ContinuousDistribution, Poisson
from pgm.core.names import counted, listed
from pgm.core.table_literals import describe_row
from pgm.data.cases import Cases
from pgm.runtime.arrays import Flags, Floats, frozen
from pgm.runtime.errors import Advice, InvalidInput

SPARE_CASES = 3
"""A row needs so many cases more than it has coefficients, to say anything about its noise."""

FEWEST_FOR_A_POINT_MASS = 20
"""Fewer cases may have the same value by accident, or by rounding."""

_NEGLIGIBLE = 1e-6


class Support(NamedTuple):
    """For each row of a distribution."""

    thin: Flags
    """Whether its own cases are too few, or too alike."""
    exact: Flags
    """Whether it has no noise."""
    borrowed: Floats | None
    """The moments of the imagined cases, if there are any."""


_WHOLE = Support(frozen(np.array(False)), frozen(np.array(False)), None)


def support_of(
    own: ContinuousDistribution,
    moments: Floats,
    fit: Regression,
    cases: Cases,
    advice: Advice | None,
) -> Support:
    """Judge the rows of a family, whose earlier numbers are `own`. Raises if the whole is unfit.

    With `advice`, which says how to ask for it, borrowing is not allowed.
    """
    weights, terms = moments[..., 0, 0], moments.shape[-1] - 1
    if moments.ndim == 2 and weights > terms and not any(fit.dependent.tolist()):
        return _WHOLE
    if isinstance(own, Poisson):
        thin = np.asarray(weights <= 0)
        exact = np.zeros(weights.shape, np.bool_)
    else:
        was_exact = fit.dependent[..., -1] & (own.numbers[..., -1] == 0) & (weights > 0)
        exact = np.asarray(_point_masses(own, moments, fit, cases) | was_exact)
        least = terms + (SPARE_CASES if advice is None and own.discrete_parents else 1)
        thin = np.asarray(((weights < least) | fit.dependent[..., -1]) & ~exact)
    is_doubtful = thin | (fit.dependent[..., :-1].any(axis=-1) & ~exact)
    if is_doubtful.any():
        _require_regression(own, pooled(moments))
    if thin.any() and advice is not None:
        row = describe_row(own.discrete_parents, map(int, np.argwhere(thin)[0]))
        raise InvalidInput(
            f"the cases with {row} are too few or too alike to tell the distribution of "
            f"{own.child.name}, so maximum likelihood leaves it undefined",
            advice,
        )
    borrowed = None
    if thin.any():
        borrowed = rescaled(_like_the_others(moments), np.where(thin, terms + 1.0, 0.0))
    if isinstance(own, Poisson) and advice is None:
        is_silent = (moments[..., 0, 1] == 0) & (own.rate > 0) & ~thin
        half = packed(1.0 * is_silent, np.full((*thin.shape, 1), 0.5), np.zeros((1, 1)))
        borrowed = half if borrowed is None else merged(borrowed, half)
    return Support(thin, exact, borrowed)


def _point_masses(
    own: ContinuousDistribution, moments: Floats, fit: Regression, cases: Cases
) -> Flags:
    """The rows whose many cases all have one value, which no case of another row has.

    A point mass outweighs any density, so it would claim those other cases too.
    """
    is_constant = fit.constant[..., -1] & bool(own.discrete_parents)
    found = np.asarray(is_constant & (moments[..., 0, 0] >= FEWEST_FOR_A_POINT_MASS))
    if found.any() and own.child.name in cases.values:
        codes = cases.codes[[cases.numbers[parent.name] for parent in own.discrete_parents]]
        is_elsewhere = (codes >= 0).all(axis=0) & ~found[tuple(codes)]
        found &= ~np.isin(moments[..., 0, -1], cases.values[own.child.name][is_elsewhere])
    return found


def _like_the_others(moments: Floats) -> Floats:
    """For each row: its own means, with the spread within the rows. An empty one gets the whole."""
    whole = pooled(moments)
    weights, means, scatter = unpacked(moments)
    freedom = np.clip(weights - 1, 0, None).sum()
    within = packed(freedom, whole[0, 1:], scatter.reshape(-1, *scatter.shape[-2:]).sum(axis=0))
    spread = whole if freedom < SPARE_CASES or regress(within).dependent.any() else within
    own = packed(spread[0, 0], means, spread[1:, 1:])
    return np.where(weights[..., None, None] > 0, own, whole)


def _require_regression(own: ContinuousDistribution, moments: Floats) -> None:
    names, name = own.names[own.numbers.ndim - 1 :], own.child.name
    least = 1 if isinstance(own, Poisson) else len(names) + 1
    if moments[0, 0] < least:
        raise InvalidInput(
            f"learning {name} from {counted(len(names) - 1, 'continuous parent')} takes at least "
            f"{counted(least, 'case')}, and there are {moments[0, 0]:g}"
        )
    if not isinstance(own, Poisson):
        require_independent(names, moments)


def require_independent(names: tuple[str, ...], moments: Floats, ignorable: bool = False) -> None:
    """Refuse constant and collinear columns. With `ignorable`, `ignore=` can leave one out."""
    fit = regress(moments)
    for place in np.flatnonzero(fit.dependent).tolist():
        name = names[place]
        leave = Advice("leave it out", ignore=name) if ignorable else Advice(f"leave {name} out")
        if fit.constant[place]:
            raise InvalidInput(
                f"the column {name} is constant, at {moments[0, place + 1]:g}, so it has no spread "
                "to learn",
                leave,
            )
        slopes = regress(moments[: place + 2, : place + 2]).numbers[1:-1]
        spreads = np.sqrt(moments.diagonal()[1 : place + 2])
        others = np.flatnonzero(np.abs(slopes) * spreads[:-1] > _NEGLIGIBLE * spreads[-1])
        raise InvalidInput(
            f"the column {name} is a linear function of {listed(names[at] for at in others)}, so "
            "their effects cannot be told apart and no noise is left to learn",
            leave,
        )
