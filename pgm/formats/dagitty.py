"""dagitty's text for causal diagrams: `dag { A -> B <-> C }`, and its older list of vertices."""

from __future__ import annotations

import re
from collections.abc import Iterator
from urllib.parse import unquote

from pgm.core.names import unknown_name
from pgm.formats import dot
from pgm.formats.shared.graph_grammar import (
    AnyGraph,
    Attributes,
    Link,
    Sketch,
    graph_from,
    nodes_of,
    require_edges,
    unwritable,
)
from pgm.formats.shared.labels import TEXT
from pgm.formats.shared.tokens import quoted, unquoted
from pgm.graphs.dag import DAG
from pgm.graphs.graph import Graph
from pgm.graphs.marks import marks_in
from pgm.graphs.pdag import PDAG
from pgm.runtime.errors import FormatError

_KINDS: dict[str, type[AnyGraph]] = {"dag": DAG, "pdag": PDAG, "graph": Graph}
_HEADER = re.compile(
    r'^[ \t]*+(?:strict\s++)?(p?dag|[mp]ag|(?:di)?graph)\b\s*+(?:\w++|"[^"]*+")?\s*+\{',
    re.MULTILINE | re.IGNORECASE,
)
_VERTEX = re.compile(r"(\S+)\s+([EOUA]+|[\d.]+)(?:\s+@(\S+))?")
_STATUSES = {"E": "exposure", "O": "outcome", "U": "unobserved", "A": "adjusted"}
_ARROW = re.compile(r"(<->|->|<-|--)")
_RESERVED = ("graph", "node")


def read(text: str) -> AnyGraph:
    """The graph in dagitty's text. Lines above its header, such as a title, are passed over."""
    header = _HEADER.search(text)
    if header is None:
        return _read_statements(text) if "->" in text or "<-" in text else _read_vertex_list(text)
    lines_above = text.count("\n", 0, header.start())
    kind = header[1].lower()
    text = "\n" * lines_above + text[header.start() :]
    if kind == "digraph":
        return dot.read(text)
    if kind not in _KINDS:
        reason = f"this is a {kind.upper()}, whose edges mean something else than a DAG's"
        raise FormatError(reason, line=lines_above + 1)
    sketch = Sketch(text, unquoted, is_dot=False)
    sketch.tokens.accept("strict")
    sketch.tokens.expect(kind)
    sketch.read_body()
    links = [link for link, _, _ in sketch.links]
    if _are_settings(sketch.nodes.get("graph", {})) and not any("graph" in link for link in links):
        del sketch.nodes["graph"]
    return graph_from(_KINDS[kind], sketch.nodes, links)


def read_pasted(text: str) -> AnyGraph | None:
    """The graph in dagitty's or DOT's text, or None if the text starts as neither does."""
    header = _HEADER.search(text)
    if header is None:
        return None
    if header[1].lower() in ("graph", "digraph"):
        return dot.read(text)
    return None if _ARROW.search(text, 0, header.start()) else read(text)


def _are_settings(attributes: Attributes) -> bool:
    """Whether these are a page's attributes, as in `graph [bb="0,0,1,1"]`, and not a node's."""
    return bool(attributes) and "pos" not in attributes and not marks_in([("graph", attributes)])


def _read_statements(text: str) -> AnyGraph:
    """A DAG's statements without the `dag { }` around them.

    Such text may also be meant as `pgm.DAG` reads it, where "A -> B, C" is two edges and
    "Wet grass" one name. If that would give another graph, it is refused.
    """
    if text.lstrip().startswith("Graph Nodes:"):
        raise FormatError("this is the text of Tetrad or causal-learn: have it write DOT instead")
    for number, line in enumerate(text.split("\n"), 1):
        for statement in line.split(";"):
            if _has_loose_name(statement):
                raise FormatError(
                    f"{statement.strip()[:40]!r} can be read two ways: write each edge on its own "
                    "line, and put quotes around names with spaces",
                    line=number,
                )
    return read("dag {" + text + "\n}")


def _has_loose_name(statement: str) -> bool:
    """Whether a name beside an edge is an end of none, as C is in "A -> B C"."""
    sides = _ARROW.split(statement)[::2]
    if len(sides) == 1 or re.search(r'[\[\]{}"#/]', statement):
        return False
    first, *middle, last = (len(side.replace(",", " ").split()) for side in sides)
    return max(first, last) > 1 or max(middle, default=0) > 2


def _read_vertex_list(text: str) -> AnyGraph:
    """`name status @x,y` for each node, a blank line, then children as lists or as a matrix."""
    lines = list(enumerate(map(str.strip, text.split("\n")), 1))
    start = next((number for number, line in lines if line), 1) - 1
    stop = next((number - 1 for number, line in lines[start:] if not line), len(lines))
    nodes: dict[str, Attributes] = {}
    for number, line in lines[start : max(stop, start + 1)]:
        if not (vertex := _VERTEX.fullmatch(line)):
            reason = f"expected a graph such as 'dag {{ A -> B }}', but found {line[:40]!r}"
            raise FormatError(reason, line=number)
        marks = {_STATUSES[letter]: "true" for letter in vertex[2] if letter in _STATUSES}
        nodes[unquote(vertex[1])] = {"pos": vertex[3] or "", **marks}
    rows = [(number, line.split()) for number, line in lines[stop:] if line]
    names, links = list(nodes), list[Link]()
    if rows and all({*row} <= {"0", "1"} for _, row in rows) and not {"0", "1"} & {*names}:
        if [len(row) for _, row in rows] != [len(names)] * len(names):
            raise FormatError(f"the matrix must be {len(names)} × {len(names)}", line=rows[0][0])
        require_edges(sum(row.count("1") for _, row in rows))
        for parent, (_, row) in zip(names, rows, strict=True):
            links += ((parent, "->", c) for c, cell in zip(names, row, strict=True) if cell == "1")
        return graph_from(DAG, nodes, links)
    require_edges(sum(len(row) for _, row in rows))
    for number, row in rows:
        parent, *children = [unquote(row[0]), *(unquote(w) for w in row[1:] if w[0] != "@")]
        for name in (parent, *children):
            if name not in nodes:
                raise FormatError(str(unknown_name(name, nodes, "node")), line=number)
        links += ((parent, "->", child) for child in children)
    both_ways = set(links).intersection(link[::-1] for link in links)  # Their form of `<->`.
    links = [(a, "<->" if a != b and (a, to, b) in both_ways else to, b) for a, to, b in links]
    return graph_from(DAG, nodes, links)


def write(graph: AnyGraph) -> Iterator[str]:
    """The lines of dagitty's text."""
    yield next(word for word, kind in _KINDS.items() if isinstance(graph, kind)) + " {"
    graph, bidirected = graph._folded()
    for name, place, marks in nodes_of(graph):
        if name in _RESERVED or not TEXT.allows(name):
            raise unwritable(name, "dagitty")
        attributes = marks + [f'pos="{place}"'] * bool(place)
        yield _spelt(name) + (f" [{','.join(attributes)}]" if attributes else "")
    arrows, lines = graph.arrows_and_lines()
    yield from (f"{_spelt(a)} -> {_spelt(b)}" for a, b in arrows)
    yield from (f"{_spelt(a)} -- {_spelt(b)}" for a, b in lines)
    yield from (f"{_spelt(a)} <-> {_spelt(b)}" for a, b in bidirected)
    yield "}"


def _spelt(name: str) -> str:
    return name if re.fullmatch("[A-Za-z0-9_.]+", name) else quoted(name)
