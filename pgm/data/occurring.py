"""Cases cut down to what their cells show, so that what is learned depends on nothing else.

A categorical column keeps its categories when rows are filtered out, and lists them in an order of
its own. Neither is in the cells, so neither may change a score, a test or a random draw.
"""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from pgm.core.evidence import UNOBSERVED
from pgm.core.variable import Variable
from pgm.data.cases import Cases, Codes
from pgm.runtime.arrays import Ints, starts_of
from pgm.runtime.kernel import SLICE_WORK, kernel
from pgm.runtime.parallel import spans


def counted_rows(cases: Cases) -> Cases:
    """The rows that have any weight, without their labels, and without weights that are all one."""
    cases = replace(cases, index=None)
    if cases.values and cases.has_missing.all():  # A row may be wholly empty.
        is_filled = cases.codes.max(axis=0) >= 0
        cases = cases.take(is_filled) if is_filled.any() else cases
    if cases.weights is not None and not cases.weights.all():
        cases = cases.take(cases.weights > 0)
    if cases.weights is not None and (cases.weights == 1).all():
        return replace(cases, weights=None)
    return cases


def occurring_states(cases: Cases, reorder: bool, whole: Collection[str] = ()) -> Cases:
    """The same rows over only the states that occur in them.

    Args:
        cases: The rows, which are copied only if a variable changes.
        reorder: Whether to put the states in the order of their first rows.
        whole: Variables that keep all of their states, as does any that is never observed.
    """
    starts = starts_of(cases.sizes)
    variables = list(cases.variables)
    codes = cases.codes
    firsts = np.full(starts[-1], len(cases))
    for span in spans(len(variables), SLICE_WORK // (len(cases) + 1) + 1):
        _find_first_rows.sized(codes.size // 4)(codes[span], starts[span.start :], firsts)
    has_unseen = np.maximum.reduceat(firsts, starts[:-1]) == len(cases)
    for number in np.flatnonzero(has_unseen | reorder).tolist():
        variable, own = variables[number], firsts[starts[number] : starts[number + 1]]
        kept = np.argsort(own, kind="stable") if reorder else np.arange(len(own))
        if variable.name not in whole and own.min() < len(cases):
            kept = kept[own[kept] < len(cases)]
        if not np.array_equal(kept, np.arange(len(own))):
            recoded = np.full(len(own) + 1, UNOBSERVED, codes.dtype)
            recoded[kept] = np.arange(len(kept))
            codes = codes.copy() if codes is cases.codes else codes
            codes[number] = recoded[codes[number]]
            variables[number] = Variable(variable.name, [variable.states[s] for s in kept])
    return replace(cases, variables=tuple(variables), codes=codes)


@kernel
def _find_first_rows(codes: Codes, starts: Ints, firsts: Ints) -> None:
    """Lower each state's entry in `firsts` from the number of rows to the first row that has it."""
    for variable in range(len(codes)):
        own = firsts[starts[variable] : starts[variable + 1]]
        unseen = len(own)
        for row in range(codes.shape[1]):
            state = codes[variable, row]
            if state >= 0 and own[state] > row:
                own[state] = row
                unseen -= 1
                if not unseen:
                    break
