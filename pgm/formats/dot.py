"""Graphviz's DOT language, read for its nodes and edges.

An edge counts as it is drawn: `dir=none` is undirected, `dir=both` a hidden common cause, and an
invisible one only shapes the layout. Nodes are marked by attributes such as `latent=true`, or as
DoWhy and causal-learn draw them.

Graphviz's own parser is not used, because it reports faults on the terminal and may then return
half a graph.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping

from pgm.formats.shared.graph_grammar import (
    AnyGraph,
    Sketch,
    circle_end,
    graph_from,
    nodes_of,
    unwritable,
)
from pgm.formats.shared.labels import TEXT
from pgm.graphs.dag import DAG
from pgm.graphs.graph import Graph
from pgm.graphs.pdag import PDAG
from pgm.runtime.errors import FormatError

_SIGNS = {(True, False): "->", (False, True): "<-", (True, True): "<->", (False, False): "--"}
_ENDS = {
    "forward": (True, False),
    "back": (False, True),
    "both": (True, True),
    "none": (False, False),
}
_UNWRITABLE = re.compile(r'\\(?:["\n]|\Z)|\A%')  # DOT escapes nothing but the quote.


def read(text: str) -> AnyGraph:
    """The graph in the text of a DOT file."""
    sketch = Sketch(text, _decoded, is_dot=True)
    sketch.tokens.accept("strict")
    directed = sketch.tokens.accept("digraph")
    if not directed and not sketch.tokens.accept("graph"):
        raise sketch.tokens.unexpected("'digraph' or 'graph'")
    sketch.read_body()
    _mark_latent_nodes(sketch)
    names = _names(sketch.nodes)
    links = [
        (names[a], _as_drawn(sign, attributes, line) if attributes else sign, names[b])
        for (a, sign, b), attributes, line in sketch.links
        if "invis" not in attributes.get("style", "")
    ]
    kind = PDAG if sketch.attributes.get("class") == "pdag" else DAG if directed else Graph
    return graph_from(kind, {names[node]: value for node, value in sketch.nodes.items()}, links)


def _decoded(token: str) -> str:
    if token[0] == '"':
        return re.sub(r"\\(.)", _unescaped, token[1:-1], flags=re.DOTALL)
    return token[1:-1] if token[0] == "<" else token


def _unescaped(escape: re.Match[str]) -> str:
    return {'"': '"', "\n": ""}.get(escape[1], escape[0])


def _names(nodes: Mapping[str, Mapping[str, str]]) -> dict[str, str]:
    """Each node's name: its identifier, or its label if all are numbered and labelled."""
    labels = {node: attributes.get("label", "") for node, attributes in nodes.items()}
    numbered = all(node.isdecimal() and label.strip() for node, label in labels.items())
    if numbered and len(set(labels.values()) - {r"\N"}) == len(nodes):
        return labels
    return {node: node for node in nodes}


def _mark_latent_nodes(sketch: Sketch) -> None:
    """DoWhy labels its hidden confounder. causal-learn, known by its edges, draws them square."""
    from_causal_learn = all(map(str.isdecimal, sketch.nodes)) and all(
        attributes.keys() >= {"dir", "arrowhead", "arrowtail"} for _, attributes, _ in sketch.links
    )
    for node, attributes in sketch.nodes.items():
        if attributes.get("label", node) == "Unobserved Confounders" or (
            from_causal_learn and sketch.links and attributes.get("shape") == "square"
        ):
            attributes.setdefault("latent", "true")


def _as_drawn(sign: str, attributes: Mapping[str, str], line: int) -> str:
    direction = attributes.get("dir")
    head_shape = attributes.get("arrowhead", "")
    tail_shape = attributes.get("arrowtail", "")
    if "odot" in head_shape or "odot" in tail_shape:
        raise circle_end(line)
    if direction and direction not in _ENDS:
        raise FormatError(f"dir must be one of {', '.join(_ENDS)}, not {direction!r}", line=line)
    if not direction and tail_shape == "normal":
        reason = "an edge has an arrowtail but no dir: write dir=both if it is bidirected"
        raise FormatError(reason + ", or else dir=forward", line=line)
    head, tail = _ENDS[direction] if direction else (sign.endswith(">"), sign.startswith("<"))
    return _SIGNS[head and head_shape != "none", tail and tail_shape != "none"]


def write(graph: AnyGraph) -> Iterator[str]:
    """The lines of a DOT file."""
    undirected = isinstance(graph, Graph)
    yield "graph {" if undirected else "digraph {"
    if isinstance(graph, PDAG):
        yield "  class=pdag;"
    graph, bidirected = graph._folded()
    for name, place, marks in nodes_of(graph):
        if _UNWRITABLE.search(name) or not TEXT.allows(name):
            raise unwritable(name, "DOT")
        shown = name.replace("\\", "\\\\").replace("&", "&amp;")
        attributes = [f"{mark}=true" for mark in marks]
        if "latent" in marks:
            attributes.append("style=dashed")
        if shown != name:
            attributes.append(f"label={_quoted(shown)}")
        if place:
            attributes.append(f'pos="{place}"')
        yield f"  {_quoted(name)}" + (f" [{', '.join(attributes)}];" if attributes else ";")
    arrows, lines = graph.arrows_and_lines()
    yield from (f"  {_quoted(a)} -> {_quoted(b)};" for a, b in arrows)
    line = "  {} -- {};" if undirected else "  {} -> {} [dir=none];"
    yield from (line.format(_quoted(a), _quoted(b)) for a, b in lines)
    arc = "  {} -> {} [dir=both, style=dashed, constraint=false];"
    yield from (arc.format(_quoted(a), _quoted(b)) for a, b in bidirected)
    yield "}"


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '\\"') + '"'
