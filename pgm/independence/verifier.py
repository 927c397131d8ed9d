"""Checks a proof line by line against the axioms as printed. It uses nothing of the search."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pgm.core.independence import Independence, Statements, as_statements
from pgm.core.verdict import Verdict

if TYPE_CHECKING:
    from collections.abc import Iterable

    from pgm.independence.proofs import Step


def verify(steps: Iterable[Step], premises: Statements, positive: bool = False) -> Verdict:
    """Whether each line is a premise, or follows by its axiom from the earlier lines that it cites.

    The counterexample is the first line that does not.

    >>> from pgm.independence import Step, verify
    >>> verify([Step("A ⟂ B,C", "premise"), Step("A ⟂ B | D", "weak union", (1,))], "A ⟂ B,C")
    False: line 2, A ⟂ B | D, does not follow as 'weak union'.
    """
    granted = set(as_statements(premises))
    lines = list[Independence]()
    for step in steps:
        text, axiom, cited = step
        (line,) = as_statements(text)
        sound = all(1 <= number <= len(lines) for number in cited) and (
            line in granted
            if axiom == "premise"
            else _follows(line, axiom, [lines[number - 1] for number in cited], positive)
        )
        lines.append(line)
        if not sound:
            return Verdict(False, f"line {len(lines)}, {line}, does not follow as {axiom!r}.", step)
    return Verdict(True, "every line follows.")


def _follows(line: Independence, axiom: str, cited: list[Independence], positive: bool) -> bool:
    x, y, z = line.x, line.y, line.given
    match axiom, cited:
        case "symmetry", [a]:
            return (a.y, a.x, a.given) == (x, y, z)
        case "decomposition", [a]:
            return a.x == x and a.y >= y and a.given == z
        case "weak union", [a]:
            return a.x == x and a.y >= y and a.given | (a.y - y) == z
        case "contraction", [a, b]:
            return a.x == b.x == x and a.y | b.y == y and (a.given, b.given) == (z, z | a.y)
        case "intersection", [a, b] if positive:
            return a.x == b.x == x and a.y | b.y == y and (a.given, b.given) == (z | b.y, z | a.y)
    return False
