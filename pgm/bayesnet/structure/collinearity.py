"""Continuous columns that no graph can be learned over, since a regression would leave no noise."""

import numpy as np

from pgm.bayesnet.mixed.moments import COLLINEAR, packed
from pgm.bayesnet.mixed.support import SPARE_CASES, require_independent
from pgm.data.cases import Cases
from pgm.runtime.arrays import Floats
from pgm.runtime.errors import Advice, InvalidInput

_ROWS_CHECKED_PER_COLUMN = 2  # With fewer rows, some columns are collinear by necessity.


def require_spread(cases: Cases, ignorable: bool) -> None:
    """Refuse continuous columns that are empty, constant, or linear functions of others."""
    for name, column in cases.values.items():
        if np.isnan(column[0]) and np.isnan(column).all():
            raise InvalidInput(f"the column {name} has no values", Advice("leave it out"))
        if not np.any(column[:8] - column[0] > 0) and np.nanmin(column) == np.nanmax(column):
            constant = packed(np.ones(()), np.array([np.nanmin(column)]), np.zeros((1, 1)))
            require_independent((name,), constant, ignorable)
    names = tuple(cases.values)
    rows = np.arange(len(cases))
    if len(names) < 2:
        return
    if (has_missing := cases.has_missing & cases.is_continuous).any():
        rows = np.flatnonzero(cases.codes[has_missing].min(axis=0) >= 0)
    # What holds in all rows holds in a few, so most tables pass on those.
    for chosen in rows[: 4 * len(names) + 100], rows:
        if len(chosen) <= SPARE_CASES + 2:
            return
        values = np.array([cases.values[name][chosen] for name in names])
        means = values.mean(axis=1)
        scatter = (values - means[:, None]) @ (values - means[:, None]).T
        if not (suspects := _suspects(scatter, len(chosen))):
            return
    moments = packed(np.array(len(rows)), means[suspects], scatter[np.ix_(suspects, suspects)])
    require_independent(tuple(names[at] for at in suspects), moments, ignorable)


def _suspects(scatter: Floats, rows: int) -> list[int]:
    """Columns among which one may be a linear function of the others."""
    spreads = np.sqrt(scatter.diagonal())
    if not spreads.all():
        return [] if rows < 100 else np.flatnonzero(spreads).tolist()
    correlations = scatter / np.outer(spreads, spreads)
    if rows < _ROWS_CHECKED_PER_COLUMN * len(scatter):
        twins = np.argwhere(np.triu(1 - correlations**2 <= COLLINEAR, 1))
        return list(map(int, twins[:1].ravel()))
    try:
        is_clear = np.linalg.cholesky(correlations).diagonal().min() ** 2 > 100 * COLLINEAR
    except np.linalg.LinAlgError:
        is_clear = False
    return [] if is_clear else list(range(len(scatter)))
