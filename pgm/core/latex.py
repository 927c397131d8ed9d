"""Tables and formulas as LaTeX, in which users' names stay text."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

_ESCAPED = {sign: "\\" + sign for sign in "&%$#_{}"} | dict.fromkeys("\r\n\t", " ")
_IN_TEXT = str.maketrans(
    _ESCAPED
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    | {"[": "{[}", "*": "{*}"}  # At the start of a row, these would belong to the `\\` before it.
)
_IN_MATHS = str.maketrans(
    _ESCAPED | {"\\": r"\backslash{}", "^": r"\hat{}", "~": r"{\sim}", " ": "\\ ", "-": "{-}"}
)


@dataclass(frozen=True, repr=False)
class Formula:
    """Prints as text, is typeset in a notebook, and gives its source with `to_latex`."""

    text: str
    latex: str

    def to_latex(self) -> str:
        """The source, for maths mode."""
        return self.latex

    def _repr_latex_(self) -> str:
        return f"${self.latex}$"

    def __repr__(self) -> str:
        return self.text


def probability(names: Sequence[str], given: Sequence[str] = ()) -> Formula:
    """P(names | given)."""
    text, latex = ", ".join(names), _symbols(names)
    if given:
        text = f"{text} | {', '.join(given)}"
        latex = rf"{latex} \mid {_symbols(given)}"
    return Formula(f"P({text})", f"P({latex})")


def potential(number: int, names: Sequence[str]) -> Formula:
    """The numbered factor φ(names)."""
    return Formula(f"φ{number}({', '.join(names)})", rf"\phi_{{{number}}}({_symbols(names)})")


def product_equation(left: Formula, terms: Sequence[Formula]) -> Formula:
    """That `left` is the product of the terms."""
    text = " ".join(term.text for term in terms) or "1"
    latex = r"\, ".join(term.latex for term in terms) or "1"
    return Formula(f"{left.text} = {text}", f"{left.latex} = {latex}")


def tabular(rows: Sequence[Sequence[str]], labels: int) -> str:
    """A heading and rows, whose first columns hold labels and the rest numbers."""
    heading, *body = (" & ".join(cell.translate(_IN_TEXT) for cell in row) + r" \\" for row in rows)
    columns = "l" * labels + "r" * (len(rows[0]) - labels)
    lines = [rf"\begin{{tabular}}{{{columns}}}", heading, r"\hline", *body, r"\end{tabular}"]
    return "\n".join(lines)


def _symbols(names: Sequence[str]) -> str:
    return ", ".join(map(symbol, names))


def symbol(name: str) -> str:
    """A letter in italics, and a longer name upright. Maths mode has no letters beyond ASCII."""
    if not name.isascii():
        return rf"\textrm{{{name.translate(_IN_TEXT)}}}"
    return name if len(name) == 1 and name.isalpha() else rf"\mathrm{{{name.translate(_IN_MATHS)}}}"
