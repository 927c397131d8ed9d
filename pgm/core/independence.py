"""A statement of conditional independence, X ⟂ Y | Z, and the axioms as single steps.

    symmetry        X ⟂ Y | Z                          gives  Y ⟂ X | Z
    decomposition   X ⟂ Y,W | Z                        gives  X ⟂ Y | Z
    weak union      X ⟂ Y,W | Z                        gives  X ⟂ Y | Z,W
    contraction     X ⟂ Y | Z    and  X ⟂ W | Z,Y      give   X ⟂ Y,W | Z
    intersection    X ⟂ Y | Z,W  and  X ⟂ W | Z,Y      give   X ⟂ Y,W | Z

The first four hold in every distribution. Intersection needs a strictly positive one.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import product

from pgm.core.names import Names, NameSet, as_names, check_name, listed, refuse_overlap
from pgm.core.statement_text import read_statement, split_statements, written
from pgm.runtime.errors import Advice, InvalidInput
from pgm.runtime.immutable import Immutable


class Independence(Immutable):
    """The statement that X is independent of Y given Z. It equals its mirror image.

    >>> s = pgm.Independence("X1", {"X3", "X4"}, given="X2")
    >>> s
    X1 ⟂ X3,X4 | X2
    >>> s == pgm.Independence.parse("X4, X3 _||_ X1 | X2")
    True
    >>> s.weak_union("X3")
    X1 ⟂ X4 | X2,X3
    """

    x: NameSet
    y: NameSet
    given: NameSet

    def __init__(self, x: Names, y: Names, given: Names | None = ()) -> None:
        left, right, condition = (
            NameSet(map(check_name, as_names(part, "a statement"))) for part in (x, y, given)
        )
        if not left or not right:
            raise InvalidInput("a statement needs at least one variable on each side of ⟂")
        if left & right or left & condition or right & condition:
            refuse_overlap(left, right, condition)
        self._set(x=left, y=right, given=condition)

    @staticmethod
    def parse(text: str) -> Independence:
        """Read `"A ⟂ B,C | D"`. The sign may also be `_||_`, `_|_`, `⊥` or `⫫`.

        Names are joined by commas or `∪`, and may stand in braces or parentheses. LaTeX's commands
        for the signs will do too. A name that holds a comma, a bar or the like goes in double
        quotes, as it is printed.

        >>> pgm.Independence.parse("X ⊥ {Y, V} ∪ W | ∅")
        X ⟂ V,W,Y
        """
        return Independence(*read_statement(text))

    @property
    def names(self) -> NameSet:
        """All of its variables."""
        return NameSet(self.x | self.y | self.given)

    def symmetry(self) -> Independence:
        """The mirror image."""
        return Independence(self.y, self.x, self.given)

    def decomposition(self, drop: Names) -> Independence:
        """Leave these variables out of their side."""
        return Independence(*self._sides_without(as_names(drop), "decomposition"), self.given)

    def weak_union(self, move: Names) -> Independence:
        """Move these variables from their side into the condition."""
        moved = as_names(move)
        return Independence(*self._sides_without(moved, "weak union"), self.given.union(moved))

    def contraction(self, other: Independence | str) -> Independence:
        """From X ⟂ Y | Z and X ⟂ W | Z,Y, in either order, conclude X ⟂ Y,W | Z.

        >>> pgm.Independence("A", "B").contraction("A ⟂ C | B")
        A ⟂ B,C
        """
        for first, second in self._aligned_with(other):
            if second.given == first.given | first.y:
                return Independence(first.x, first.y | second.y, first.given)
        raise InvalidInput(
            f"contraction needs X ⟂ Y | Z and X ⟂ W | Z,Y, which {self} and {other} are not"
        )

    def intersection(self, other: Independence | str, *, positive: bool = False) -> Independence:
        """From X ⟂ Y | Z,W and X ⟂ W | Z,Y conclude X ⟂ Y,W | Z, if told that there are no zeros.

        >>> pgm.Independence("E", "A", "C").intersection("E ⟂ C | A", positive=True)
        E ⟂ A,C
        """
        if not positive:
            raise InvalidInput(
                "intersection holds only in strictly positive distributions",
                Advice("say that yours is one", positive=True),
            )
        for first, second in self._aligned_with(other):
            if first.names == second.names and first.y.isdisjoint(second.y):
                return Independence(first.x, first.y | second.y, first.given & second.given)
        raise InvalidInput(
            f"intersection needs X ⟂ Y | Z,W and X ⟂ W | Z,Y, which {self} and {other} are not"
        )

    def _sides_without(self, names: tuple[str, ...], axiom: str) -> tuple[Names, Names]:
        if strangers := set(names) - self.x - self.y:
            raise InvalidInput(f"{listed(sorted(strangers))} is on neither side of {self}")
        left = self.x.difference(names)
        right = self.y.difference(names)
        if not left or not right:
            raise InvalidInput(f"{axiom} must leave a variable on each side of {self}")
        return left, right

    def _aligned_with(
        self, other: Independence | str
    ) -> Iterator[tuple[Independence, Independence]]:
        """The two statements in each order, mirrored so that they have the same left side."""
        other = as_statement(other)
        for one, two in product([self, self.symmetry()], [other, other.symmetry()]):
            if one.x == two.x:
                yield from [(one, two), (two, one)]

    def _key(self) -> tuple[frozenset[NameSet], NameSet]:
        return frozenset([self.x, self.y]), self.given

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Independence) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def __repr__(self) -> str:
        sides = f"{written(self.x)} ⟂ {written(self.y)}"
        return f"{sides} | {written(self.given)}" if self.given else sides


Statements = Independence | str | Iterable[Independence | str]
"""One statement or several, as objects or text. One text may hold several, between semicolons."""


def as_statement(statement: Independence | str) -> Independence:
    """A statement, from itself or from its text."""
    if isinstance(statement, str):
        return Independence.parse(statement)
    if not isinstance(statement, Independence):
        raise InvalidInput(
            f"a statement is a pgm.Independence or text such as 'A ⟂ B | C', not {statement!r}"
        )
    return statement


def as_statements(statements: Statements) -> tuple[Independence, ...]:
    """The statements without repeats, in an order that is the same on every run."""
    if isinstance(statements, str):
        statements = split_statements(statements)
    elif isinstance(statements, set | frozenset):
        statements = sorted(statements, key=str)
    elif not isinstance(statements, Iterable):
        statements = [statements]
    return tuple(dict.fromkeys(map(as_statement, statements)))
