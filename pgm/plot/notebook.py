"""What a notebook shows: tables as HTML, and graphs as SVG.

Merely looking at something runs no inference. What is too large to lay out in a second or two
shows as its text.
"""

from __future__ import annotations

from collections.abc import Sequence
from html import escape
from itertools import islice
from typing import Any

from pgm.core.marginals import Marginals
from pgm.core.names import listed
from pgm.graphs.base import NamedGraph
from pgm.graphs.dseparation.explanation import Explanation
from pgm.runtime.errors import TooLarge

MOST_NODES, MOST_ROWS = 120, 200
_MOST_EDGES, _MOST_BENDS = 400, 1_500
_MOST_WEIGHTS = 1_000_000

# Notebooks typeset what stands between dollar signs unless an element has one of these classes.
_NO_MATHS = 'class="tex2jax_ignore mathjax_ignore"'


def representations(thing: Any) -> dict[str, str]:
    """The displays of a thing that are richer than its text, by MIME type."""
    if type(thing) is Marginals:
        return {"text/html": _marginals(thing)}
    if hasattr(thing, "printed_rows"):
        rows, labels = thing.printed_rows()
        notes = [f"({len(rows) - MOST_ROWS - 1:,} more rows)"] * (len(rows) > MOST_ROWS + 1)
        if skipped := getattr(thing, "skipped", ()):
            notes.append(f"Fixed or irrelevant, so skipped: {listed(skipped)}.")
        notes += [thing.summary] if hasattr(thing, "summary") else []
        return {"text/html": _table(rows[: MOST_ROWS + 1], labels, notes)}
    svg = _picture(thing)
    if svg is None:
        return {}
    if not isinstance(thing, Explanation):
        return {"image/svg+xml": svg}
    from base64 import b64encode

    image = f'<img alt="" src="data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}">'
    both = f"<div {_NO_MATHS}>{image}<pre>{_text(repr(thing))}</pre></div>"
    return {"text/html": both, "image/svg+xml": svg}


def _picture(thing: Any) -> str | None:
    kind: str | None = "graph"
    if hasattr(thing, "_drawn_as"):
        kind, small = None, _is_small(thing._drawn_as()[0])
    elif hasattr(thing, "weights"):
        kind, small = None, thing.weights.size <= _MOST_WEIGHTS
    elif isinstance(thing, NamedGraph) or len(getattr(thing, "variables", ())) <= MOST_NODES:
        small = _is_small(getattr(thing, "graph", thing))
    else:
        small = False
    if not small:
        return None
    from pgm.plot.figures import rendered
    from pgm.plot.request import Request

    try:
        return rendered(thing, kind, Request(most_bends=_MOST_BENDS), "svg", 100).decode()
    except TooLarge:
        return None


def _is_small(graph: Any) -> bool:
    if not (isinstance(graph, NamedGraph) and 0 < len(graph.nodes) <= MOST_NODES):
        return False
    return sum(map(len, graph.arrows_and_lines())) <= _MOST_EDGES


def _marginals(marginals: Marginals) -> str:
    rows = [["variable", "state", "probability"]]
    cells = (
        ["" if position else name, str(state), f"{probability:.6g}"]
        for name, factor in marginals.items()
        for position, (state, probability) in enumerate(
            zip(factor.variables[0].states, factor.values, strict=True)
        )
    )
    rows += islice(cells, MOST_ROWS)
    cut = next(cells, None) is not None
    return _table(rows, 2, [f"(the first {MOST_ROWS} rows of {len(marginals):,} variables)"] * cut)


def _table(rows: Sequence[Sequence[str]], labels: int, notes: Sequence[str]) -> str:
    def line(row: Sequence[str], tag: str) -> str:
        sides = ["left"] * labels + ["right"] * (len(row) - labels)
        cells = (
            f'<{tag} style="text-align: {side}">{_text(cell)}</{tag}>'
            for cell, side in zip(row, sides, strict=True)
        )
        return f"<tr>{''.join(cells)}</tr>"

    head = line(rows[0], "th")
    body = "".join(line(row, "td") for row in rows[1:])
    below = "".join(f"<p>{_text(note)}</p>" for note in notes)
    return (
        f"<div {_NO_MATHS}><table><thead>{head}</thead><tbody>{body}</tbody></table>{below}</div>"
    )


def _text(text: str) -> str:
    """Text that stays text. Maths is never sought across elements, so each `$` gets its own."""
    return escape(text).replace("$", "<span>$</span>")
