"""All that follows from some statements by the graphoid axioms.

A statement is elementary if it has one variable on each side. X ⟂ Y | Z follows exactly when
a ⟂ b | K does for every a in X, b in Y, and K from Z up to the rest of X ∪ Y ∪ Z (Matúš, 1992).
Among elementary statements, decomposition, weak union and contraction come down to one rule,

    a ⟂ b | K,c   and   a ⟂ c | K      give   a ⟂ c | K,b   and   a ⟂ b | K

and intersection to another,

    a ⟂ b | K,c   and   a ⟂ c | K,b    give   a ⟂ b | K     and   a ⟂ c | K.

So a closure is one long integer for each pair a, b. Read K as a binary number: bit K says whether
a ⟂ b | K. Adding c to every K is then a shift, and one `&` applies a rule for all K at once.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Set
from functools import cached_property
from itertools import combinations, permutations, product
from typing import Any

import numpy as np

from pgm.core.independence import Independence, Statements, as_statement, as_statements
from pgm.core.names import counted, nearest
from pgm.independence.masks import Alphabet, Triple, members
from pgm.runtime.errors import Advice, TooLarge
from pgm.runtime.immutable import Immutable
from pgm.runtime.memory import require_memory
from pgm.runtime.progress import Progress

MOST_VARIABLES = 20
_MOST_BITS_COUNTED = 2**34
_ROWS_AT_WORK = 10

_ASK_THE_GRAPH = Advice("ask the graph that they come from", "implies", statement=...)

_Table = list[list[int]]


def closure(premises: Statements, positive: bool = False) -> Closure:
    """Every statement that follows by symmetry, decomposition, weak union and contraction.

    These axioms are sound but not complete: a statement outside the closure may still hold in every
    distribution that satisfies the premises.

    Args:
        premises: Statements or their texts, over at most 20 variables.
        positive: Also use intersection, which holds in strictly positive distributions.

    >>> follows = pgm.closure(["A ⟂ B", "A ⟂ C | B"])
    >>> "A ⟂ B | C" in follows, "B ⟂ C" in follows, len(follows)
    (True, False, 5)
    """
    return Closure(premises, positive)


class Closure(Immutable, Set[Independence]):
    """A read-only set of statements, held compactly. Mirror images count once."""

    premises: tuple[Independence, ...]
    positive: bool
    _alphabet: Alphabet
    _table: _Table

    def __init__(self, premises: Statements, positive: bool = False) -> None:
        premises = premises.basis if isinstance(premises, Closure) else as_statements(premises)
        alphabet = Alphabet(premises)
        count = len(alphabet.names)
        if count > MOST_VARIABLES:
            raise TooLarge(
                f"a closure doubles with each variable, and these statements have {count}; the "
                f"limit is {MOST_VARIABLES}",
                _ASK_THE_GRAPH,
            )
        rows = count * (count + 1) // 2 + _ROWS_AT_WORK
        require_memory(rows * 2**count / 7, f"a closure over {count} variables", _ASK_THE_GRAPH)
        table = [[0] * count for _ in range(count)]
        for premise in premises:
            for a, b, conditions in _elementary_parts(alphabet.triple(premise)):
                table[a][b] = table[b][a] = table[a][b] | conditions
        _close(table, positive)
        self._set(premises=premises, positive=bool(positive), _alphabet=alphabet, _table=table)

    @property
    def basis(self) -> tuple[Independence, ...]:
        """Statements from which all the others follow without intersection."""
        return tuple(self.elementary()) if self.positive else self.premises

    def elementary(self) -> Iterator[Independence]:
        """The statements with one variable on each side."""
        for a, b in combinations(range(len(self._table)), 2):
            yield from self._statements(1 << a, 1 << b, self._table[a][b])

    def __contains__(self, statement: Any) -> bool:
        typed = isinstance(statement, str)
        statement = as_statement(statement)
        if typed:  # A name that looks like a slip of the pen is an error, not a no.
            strangers = sorted(statement.names - self._alphabet.bits.keys())
            self._alphabet.require(
                name for name in strangers if nearest(name, self._alphabet.names)
            )
        return statement.names <= self._alphabet.bits.keys() and all(
            self._table[a][b] & conditions == conditions
            for a, b, conditions in _elementary_parts(self._alphabet.triple(statement))
        )

    def __iter__(self) -> Iterator[Independence]:
        for x, y, conditions in _sides(self._table):
            yield from self._statements(x, y, conditions)

    def __len__(self) -> int:
        return self._count

    def __bool__(self) -> bool:
        return bool(self.premises)

    @cached_property
    def _count(self) -> int:
        count = bits = 0
        for _, _, conditions in _sides(self._table):
            count += conditions.bit_count()
            bits += conditions.bit_length()
            if bits > _MOST_BITS_COUNTED:
                raise TooLarge(
                    f"this closure has too many statements to count, over {count:,}",
                    Advice("test them with `in`"),
                    Advice("loop over the simplest", "elementary"),
                )
        return count

    def _statements(self, x: int, y: int, conditions: int) -> Iterator[Independence]:
        packed = np.frombuffer(conditions.to_bytes(conditions.bit_length() // 8 + 1, "little"), "B")
        for z in np.flatnonzero(np.unpackbits(packed, bitorder="little")).tolist():
            yield self._alphabet.statement(Triple(x, y, z))

    @classmethod
    def _from_iterable(cls, statements: Iterable[Any]) -> Any:
        """What `&`, `|` and `-` return: their results need not be closed."""
        return frozenset(statements)

    def __repr__(self) -> str:
        kind = "graphoid" if self.positive else "semi-graphoid"
        sizes = counted(len(self.premises), "statement"), counted(len(self._table), "variable")
        return f"<{kind} closure of {sizes[0]} over {sizes[1]}>"


def _between(least: int, optional: int) -> int:
    """A bit for each set that holds `least` and any part of `optional`."""
    sets = 1
    for variable in members(optional):
        sets |= sets << (1 << variable)
    return sets << least


def _elementary_parts(triple: Triple) -> Iterator[tuple[int, int, int]]:
    x, y, z = triple
    for a, b in product(members(x), members(y)):
        yield a, b, _between(z, (x | y) & ~(1 << a | 1 << b))


def _close(table: _Table, positive: bool) -> None:
    """Apply the two rules until nothing changes."""
    count = len(table)
    lacking = [_between(0, (1 << count) - 1 - (1 << c)) for c in range(count if positive else 0)]
    fresh = {(a, b) for a, b in permutations(range(count), 2) if table[a][b]}

    def add(a: int, b: int, conditions: int) -> None:
        if (more := table[a][b] | conditions) != table[a][b]:
            table[a][b] = table[b][a] = more
            fresh.update([(a, b), (b, a)])

    with Progress("closure", None) as progress:
        while fresh:
            changed = fresh.copy()
            fresh.clear()
            for a, b, c in permutations(range(count), 3):
                if table[a][b] and table[a][c] and ((a, b) in changed or (a, c) in changed):
                    given_c = table[a][b] >> (1 << c)
                    both = given_c & table[a][c]
                    if positive:
                        both |= given_c & table[a][c] >> (1 << b) & lacking[b] & lacking[c]
                    add(a, b, both)
                    add(a, c, both << (1 << b))
            progress.advance()


def _sides(table: _Table) -> Iterator[tuple[int, int, int]]:
    """Each X and Y, with the first variable in X, and the bits of the Z for which X ⟂ Y | Z.

    Both sides grow a variable at a time: X ⟂ Y,b | Z is X ⟂ Y | Z together with X ⟂ b | Z,Y.
    """

    def grow_x(x: int, singles: dict[int, int]) -> Iterator[tuple[int, int, int]]:
        """`singles` has, for each b with any, the bits of the Z for which X ⟂ b | Z."""
        for b, conditions in singles.items():
            yield from grow_y(x, 1 << b, conditions, singles)
        for a in range(x.bit_length(), len(table)):
            if fewer := {b: z for b, old in singles.items() if (z := old & table[a][b] >> x)}:
                yield from grow_x(x | 1 << a, fewer)

    def grow_y(
        x: int, y: int, conditions: int, singles: dict[int, int]
    ) -> Iterator[tuple[int, int, int]]:
        yield x, y, conditions
        for b, single in singles.items():
            if 1 << b > y and (fewer := conditions & single >> y):
                yield from grow_y(x, y | 1 << b, fewer, singles)

    for a, row in enumerate(table):
        yield from grow_x(1 << a, {b: row[b] for b in range(a + 1, len(row)) if row[b]})
