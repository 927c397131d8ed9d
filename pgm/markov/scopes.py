"""The scopes that a user asks to have fitted, plain and tied, checked and put in one list."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from pgm.core.names import Names, as_ordered_names, in_order, listed
from pgm.graphs.graph import Graph
from pgm.runtime.errors import InvalidInput

NamedScope = tuple[str, ...]


def as_scopes(scopes: Graph | Iterable[Names], may_be_empty: bool = False) -> list[NamedScope]:
    """The user's scopes, checked. A graph stands for its edges and its lone nodes."""
    if isinstance(scopes, Graph):
        joined = {name for edge in scopes.edges for name in edge}
        return [*scopes.edges, *((name,) for name in scopes.nodes if name not in joined)]
    if isinstance(scopes, Mapping):
        raise InvalidInput("scopes is a list, as in [('A', 'B'), ('B', 'C')], and not a mapping")
    found = [
        as_ordered_names(sorted(scope) if isinstance(scope, set | frozenset) else scope, "a scope")
        for scope in in_order(scopes, "the scopes")
    ]
    if not (found or may_be_empty) or not all(found):
        raise InvalidInput(
            "give at least one scope, each with names, as in [('A', 'B'), ('B', 'C')]"
        )
    return found


def as_tied_groups(tied: Iterable[Iterable[Names]]) -> list[list[NamedScope]]:
    """The user's groups of scopes that share a table, checked."""
    groups = []
    for group in in_order(tied, "tied"):
        own = [] if isinstance(group, str | Graph) else list(in_order(group, "a group of tied"))
        if not own or any(isinstance(scope, str | set | frozenset) for scope in own):
            raise InvalidInput(
                "tied is a list of groups, each a list of scopes with their names in order, as in "
                "[[('Y1', 'Y2'), ('Y2', 'Y3')]]"
            )
        groups.append(as_scopes(own))
    return groups


def with_tied(
    scopes: list[NamedScope], groups: list[list[NamedScope]]
) -> tuple[list[NamedScope], list[int]]:
    """All the scopes, the tied ones last, and for each the place of the first with its table.

    A plain scope over the same variables as a tied one gives way to it.
    """
    tied = {frozenset(scope) for group in groups for scope in group}
    every = [scope for scope in scopes if frozenset(scope) not in tied]
    tied_to = list(range(len(every)))
    for group in groups:
        if odd := [scope for scope in group if len(scope) != len(group[0])]:
            raise InvalidInput(
                f"the scopes ({listed(group[0])}) and ({listed(odd[0])}) differ in length, so "
                "they cannot share a table"
            )
        tied_to += [len(every)] * len(group)
        every += group
    return every, tied_to
