"""An expression as text or LaTeX. A summed name gets a prime if it is already in use outside."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from pgm.core.latex import symbol
from pgm.graphs.identification.expressions import Probability, Product, Ratio, Sum, Term, summed


class Notation(NamedTuple):
    """How each part is written. `%s` stands for what it holds."""

    name: Callable[[str], str]
    prime: str
    bar: str
    times: str
    word: str
    sum: str
    brackets: str
    ratio: str
    for_any: str


TEXT = Notation(str, "′", " | ", " ", "%s", "Σ_{%s} %s", "[%s]", "[%s] / [%s]", ", for any %s")
LATEX = Notation(
    name=symbol,
    prime="'",
    bar=r" \mid ",
    times=r"\, ",
    word=r"\mathrm{%s}",
    sum=r"\sum_{%s} %s",
    brackets=r"\left[%s\right]",
    ratio=r"\frac{%s}{%s}",
    for_any=r"\quad \textrm{for any } %s",
)

Scope = Mapping[str, int]
"""The names in use, each with its number of primes."""


class Printer:
    """Writes in one notation. Names come in the order of `nodes`, and effects before causes."""

    def __init__(self, notation: Notation, nodes: Sequence[str], selected: bool) -> None:
        """If the cases are `selected`, every probability is conditional on that."""
        self._notation = notation
        self._rank = {name: rank for rank, name in enumerate(nodes)}
        self._always_given = [notation.word % "selected"] * selected

    def effect(self, x: Iterable[str], y: Iterable[str], given: Iterable[str]) -> str:
        """P(y | do(x), given)."""
        forced = f"{self._notation.word % 'do'}({self.names(x, {})})"
        return self._probability(self.names(y, {}), [forced, self.names(given, {})])

    def product(self, terms: Product, scope: Scope) -> str:
        """A sum reaches to the end of its product, so only the last needs no brackets."""
        ordered = sorted(terms, key=self._place)
        parts = [self._term(term, scope) for term in ordered]
        for place, term in enumerate(ordered):
            is_open = isinstance(term, Sum) and place < len(ordered) - 1
            if is_open or (isinstance(term, Ratio) and len(ordered) > 1 and self._notation is TEXT):
                parts[place] = self._notation.brackets % parts[place]
        return self._notation.times.join(parts) or "1"

    def names(self, names: Iterable[str], scope: Scope) -> str:
        """The names between commas."""
        ordered = sorted(names, key=self._rank.__getitem__)
        notation = self._notation
        return ", ".join(notation.name(n) + notation.prime * scope.get(n, 0) for n in ordered)

    def _term(self, term: Term, scope: Scope) -> str:
        if isinstance(term, Probability):
            given = [self.names(term.given, scope), *self._always_given]
            return self._probability(self.names(term.head, scope), given)
        if isinstance(term, Ratio):
            top = term.terms
            bottom = summed(term.terms, term.head)
            return self._notation.ratio % (self.product(top, scope), self.product(bottom, scope))
        inner = {**scope, **{name: scope.get(name, -1) + 1 for name in term.over}}
        return self._notation.sum % (self.names(term.over, inner), self.product(term.terms, inner))

    def _probability(self, head: str, given: list[str]) -> str:
        condition = ", ".join(filter(None, given))
        return f"P({head}{self._notation.bar}{condition})" if condition else f"P({head})"

    def _place(self, term: Term) -> tuple[bool, int]:
        names = term.over if isinstance(term, Sum) else term.head
        return isinstance(term, Sum), -max(map(self._rank.__getitem__, names))
