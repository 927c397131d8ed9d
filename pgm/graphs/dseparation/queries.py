"""D-separation queries on their way to the kernel of `search`: names become numbers."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence, Sized
from functools import partial
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

import numpy as np

from pgm.core.independence import Independence, as_statement
from pgm.core.names import Names, NameSet, as_names
from pgm.graphs.dseparation.search import ILL_POSED, SEPARATED, answer_many, answer_one
from pgm.runtime.arrays import Flags, starts_of
from pgm.runtime.errors import InvalidInput
from pgm.runtime.kernel import SLICE_WORK
from pgm.runtime.progress import Progress
from pgm.runtime.ragged import Ragged

if TYPE_CHECKING:
    from pgm.graphs.dag import DAG

Query = Sequence[Names] | Independence
"""(x, y), (x, y, given), a statement or its text."""

COLLECTIONS = frozenset([list, tuple, set, frozenset, NameSet])
"""The types that need no checking before their names are looked up."""

_MOST_AT_ONCE = 2**12


def answer(dag: DAG, x: Names, y: Names, given: Names | None) -> bool:
    """Whether X and Y are d-separated."""
    links = dag._links
    encoded = _encoded(dag, x, y, given)
    found = answer_one.sized(len(links))(links, np.array(encoded, np.int64))
    if found == ILL_POSED:
        raise _ill_posed(dag, encoded)
    return found == SEPARATED


def answer_all(dag: DAG, queries: Iterable[Query]) -> Flags:
    """`answer` for each query."""
    if isinstance(queries, str) or not isinstance(queries, Iterable):
        raise InvalidInput(f"d_separated_many takes a list of queries, not {queries!r}")
    links, answers = dag._links, [np.empty(0, np.uint8)]
    waiting: Iterator[Any] = iter(queries)
    total = len(queries) if isinstance(queries, Sized) else None
    at_once = min(1 + SLICE_WORK // len(links), _MOST_AT_ONCE)  # Ctrl-C is heard in between.
    with Progress("D-separation", total) as progress:
        while some := list(islice(waiting, at_once)):
            if not (set(map(type, some)) <= {tuple, list} and set(map(len, some)) == {3}):
                some = list(map(_three_sets, some))
            sets = map(partial(_numbered_sets, dag), zip(*some, strict=True), ["x", "y", "given"])
            found = answer_many.sized(len(links) * (total or len(some)))(links, *sets)
            if (found == ILL_POSED).any():
                raise _ill_posed(dag, _encoded(dag, *some[found.argmax()]))
            answers.append(found)
            progress.advance(len(found))
    return np.asarray(np.concatenate(answers) == SEPARATED)


def _numbered_sets(dag: DAG, sets: Sequence[Any], what: str) -> Ragged:
    """One of the three sets of each query. For common inputs, no loop runs in Python."""
    kinds = set(map(type, sets))
    if kinds == {str}:
        starts, names = np.arange(len(sets) + 1), sets
    else:
        sets = sets if kinds <= COLLECTIONS else [as_names(own, what) for own in sets]
        starts = starts_of(np.fromiter(map(len, sets), np.int64, len(sets)))
        names = list(chain.from_iterable(sets))
    try:
        return Ragged(
            starts, np.fromiter(map(dag._numbers.__getitem__, names), np.int64, len(names))
        )
    except (KeyError, TypeError):
        return Ragged(starts, np.array([dag.numbered([name])[0] for name in names], np.int64))


def _encoded(dag: DAG, x: Names, y: Names, given: Names | None) -> list[int]:
    """The layout that `search` reads. Common inputs take a short way."""
    xs: Any = (x,) if type(x) is str else x if type(x) in COLLECTIONS else as_names(x, "x")
    ys: Any = (y,) if type(y) is str else y if type(y) in COLLECTIONS else as_names(y, "y")
    zs: Any = given if type(given) in COLLECTIONS else as_names(given, "given")
    query, numbers = [len(xs), len(ys), len(zs)], dag._numbers
    try:
        for name in (*xs, *ys, *zs):
            query.append(numbers[name])
    except (KeyError, TypeError):
        query[3:] = [int(dag.numbered([name])[0]) for name in (*xs, *ys, *zs)]
    return query


def _three_sets(query: Query) -> tuple[Names, Names, Names]:
    if isinstance(query, Independence | str):
        statement = as_statement(query)
        return statement.x, statement.y, statement.given
    if not isinstance(query, tuple | list | np.ndarray) or len(query) not in (2, 3):
        raise InvalidInput(f"a query is (x, y) or (x, y, given), not {query!r}")
    return query[0], query[1], query[2] if len(query) == 3 else ()


def _ill_posed(dag: DAG, query: list[int]) -> InvalidInput:
    """The error, in words, for a query that the kernel turned down."""
    names = [dag.nodes[number] for number in query[3:]]
    first_y, first_z = query[0], query[0] + query[1]
    try:
        dag.numbered_query(names[:first_y], names[first_y:first_z], names[first_z:])
    except InvalidInput as error:
        return error
    raise AssertionError("the kernel refused a sound query")
