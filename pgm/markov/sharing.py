"""Scopes that share one table, as the steps of a chain or the edges of a grid do."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

import numpy as np

from pgm.core.evidence import UNOBSERVED
from pgm.core.variable import Variable
from pgm.data.cases import Cases, code_type
from pgm.inference.parameter_map import ParameterMap
from pgm.markov.parts import Scope, connected_groups
from pgm.runtime.arrays import Ints, starts_of
from pgm.runtime.errors import Advice, InvalidInput


def shared_axes(scopes: Sequence[Scope], tied_to: Sequence[int]) -> list[list[int]]:
    """The groups of variables that stand on one axis of a tied table."""
    return connected_groups(
        pair
        for scope, first in zip(scopes, tied_to, strict=True)
        for pair in zip(scope, scopes[first], strict=True)
        if pair[0] != pair[1]
    )


def require_alike(variables: Sequence[Variable]) -> None:
    """Refuse variables on one axis whose states suggest that a scope is in the wrong order."""
    widest = max(variables, key=len)
    for variable in variables:
        if variable.cuts != widest.cuts:
            reason = "have different bins"
            advice = Advice("give them the same cuts", bins=...)
        elif set(variable.states).isdisjoint(widest.states) and len(variable) > 1:
            reason = "have no state in common"
            advice = Advice("list all of both", states=...)
        else:
            continue
        raise InvalidInput(
            f"{widest.name} and {variable.name} share an axis of a tied table, but {reason}",
            Advice("list the variables of tied scopes in the same order"),
            advice,
        )


def with_common_states(cases: Cases, axes: list[list[int]], ordered: Collection[str] = ()) -> Cases:
    """The cases, with the same states for all the variables on each of these shared axes.

    A word that never occurs at one position of a sequence is still a state there. The states come
    in one order too, except that the `ordered` variables keep their own first.
    """
    variables, recodings = list(cases.variables), {}
    for group in axes:
        own = [variables[member] for member in group]
        common = [state for variable in [max(own, key=len), *own] for state in variable.states]
        common = list(dict.fromkeys(common))
        for member, old in zip(group, own, strict=True):
            states = dict.fromkeys([*old.states, *common]) if old.name in ordered else common
            if old.states != tuple(states):
                variables[member] = new = Variable(old.name, list(states), title=old.title)
                recodings[member] = np.array([*map(new.index, old.states), UNOBSERVED])
    if not recodings:
        return cases
    codes = cases.codes.astype(code_type(map(len, variables)))
    for member, recoding in recodings.items():
        codes[member] = recoding[codes[member]]
    return replace(cases, variables=tuple(variables), codes=codes)


def parameter_map(cells: Ints, tied_to: Iterable[int]) -> ParameterMap:
    """For tables with so many cells: each entry is that of the first table that it is tied to."""
    _, examples, kinds = np.unique(list(tied_to), return_index=True, return_inverse=True)
    starts = starts_of(cells[examples])
    entries = np.arange(cells.sum())
    parameters = entries + np.repeat(starts[kinds] - starts_of(cells)[:-1], cells)
    return ParameterMap(entries, parameters, len(entries), int(starts[-1]))
