"""The grammar that DOT and dagitty share, and the graph that its nodes and links make.

A statement is a chain such as `A -> {B C} -> D [key=value]`. A link is `->`, `<-`, `--` or `<->`.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from decimal import Decimal
from itertools import product

from pgm.formats.shared.tokens import MOST_NESTING, STRING, Tokens, position_from, too_deep
from pgm.graphs.base import BYTES_AN_EDGE
from pgm.graphs.dag import DAG
from pgm.graphs.graph import Graph
from pgm.graphs.marks import marks_in
from pgm.graphs.pdag import PDAG
from pgm.graphs.text import Edge
from pgm.runtime.errors import Advice, FormatError
from pgm.runtime.memory import require_memory

AnyGraph = DAG | Graph | PDAG
Attributes = dict[str, str]
Link = tuple[str, str, str]

_LINKS = ("->", "<-", "--", "<->")
_WORD = r"[\w.]++|-[\d.]++"
_HTML = r"<(?:[^<>]++|<[^<>]*+>)*+>"
_SPACE = r"(?:\s++|(?://|#)[^\n]*+|/\*.*?\*/)*+"
_TOKEN = re.compile(rf"{_SPACE}({STRING}|<->|->|<-|--|{_WORD}|{_HTML}|.|\Z)", re.DOTALL)
_NAME = re.compile(rf"{STRING}|{_WORD}|(?!<-){_HTML}")
_SET = ("true", "1")
_SHORT_MARKS = {  # dagitty's other spellings.
    "l": "unobserved",
    "u": "unobserved",
    "s": "selected",
    "a": "adjusted",
    "e": "exposure",
    "source": "exposure",
    "o": "outcome",
    "target": "outcome",
}


class Sketch:
    """The nodes and links of a graph as they are read, with their attributes."""

    def __init__(self, text: str, decode: Callable[[str], str], is_dot: bool) -> None:
        """`decode` gives the text of a name as it is written."""
        self.tokens = Tokens(text, _TOKEN)
        self.nodes: dict[str, Attributes] = {}
        self.links: list[tuple[Link, Mapping[str, str], int]] = []
        """Each with its attributes and its line."""
        self.attributes: Attributes = {}
        self._decode, self._is_dot = decode, is_dot

    def read_body(self) -> None:
        """Take the graph's name if it has one, and its statements, which must end the file."""
        if self.tokens.next != "{":
            self._name()
        self._group({"node": {}, "edge": {}, "graph": self.attributes}, 0)
        self.tokens.accept(";")
        if self.tokens.next:
            raise self.tokens.unexpected("the end of the file after its one graph")

    def _group(self, defaults: dict[str, Attributes], depth: int) -> list[str]:
        """Take statements in braces, and give the nodes that they name."""
        tokens, members = self.tokens, dict[str, None]()
        if depth > MOST_NESTING:
            raise too_deep(tokens.line)
        for _ in tokens.block():
            if self._is_dot and tokens.next.lower() in defaults:
                kind = tokens.take().lower()
                defaults[kind].update(self._attributes())
            elif not tokens.accept(","):
                members.update(dict.fromkeys(self._chain(defaults, depth)))
        return list(members)

    def _chain(self, defaults: dict[str, Attributes], depth: int) -> list[str]:
        tokens, line = self.tokens, self.tokens.line
        groups, signs = [self._end(defaults, depth)], []
        while tokens.next in _LINKS:
            signs.append(tokens.take())
            groups.append(self._end(defaults, depth))
        own = self._attributes()
        attributes = {**defaults["edge"], **own}
        for left, sign, right in zip(groups, signs, groups[1:], strict=False):
            require_edges(len(self.links) + len(left) * len(right))
            self.links += (((a, sign, b), attributes, line) for a, b in product(left, right))
        for name in () if signs else groups[0]:
            self.nodes[name].update(own)
        return [name for group in groups for name in group]

    def _end(self, defaults: dict[str, Attributes], depth: int) -> list[str]:
        """Take what a link can join, or a setting `key = value`, which names no node."""
        tokens = self.tokens
        if self._is_dot and tokens.accept("subgraph") and tokens.next != "{":
            self._name()
        elif tokens.next != "{":
            names = [self._name()]
            if tokens.accept("="):
                defaults["graph"][names[0]] = self._name()
                return []
            while self._is_dot and tokens.next in (":", ","):
                is_port, name = tokens.take() == ":", self._name()
                names += [] if is_port else [name]
            for name in names:
                self.nodes.setdefault(name, dict(defaults["node"]))
            return names
        return self._group({kind: dict(values) for kind, values in defaults.items()}, depth + 1)

    def _attributes(self) -> Attributes:
        tokens, attributes = self.tokens, {}
        while tokens.accept("["):
            while not tokens.accept("]"):
                if not (tokens.accept(",") or tokens.accept(";")):
                    key = self._name().lower()
                    value = self._name() if tokens.accept("=") else "true"
                    attributes[_SHORT_MARKS.get(key, key) if value in _SET else key] = value
        return attributes

    def _name(self) -> str:
        pieces: list[str] = []
        while not pieces or self.tokens.accept("+"):
            if self.tokens.next == "@":
                raise circle_end(self.tokens.line)
            if not _NAME.fullmatch(self.tokens.next):
                raise self.tokens.unexpected("a name (in quotes, if it has other signs)")
            pieces.append(self._decode(self.tokens.take()))
        return "".join(pieces)


def require_edges(count: int) -> None:
    """Refuse a graph that would pass the memory limit."""
    require_memory(BYTES_AN_EDGE * count, f"a graph of {count:,} edges")


def circle_end(line: int) -> FormatError:
    """The error for an edge of a partial ancestral graph."""
    return FormatError(
        "an edge ends in a circle, as in a PAG: it may be a cause or a hidden confounder, and no "
        "DAG can leave that open",
        line=line,
    )


def unwritable(name: str, language: str) -> FormatError:
    """The error for a name that would not be read back."""
    return FormatError(
        f"{language} cannot hold the name {name!r}", advice=[Advice("save as .json")]
    )


def graph_from(
    kind: type[AnyGraph], nodes: dict[str, Attributes], links: Iterable[Link]
) -> AnyGraph:
    """A graph of this kind if it can hold the links, and otherwise a `PDAG`.

    `A <-> B` becomes a common parent that is marked unobserved.
    """
    positions = {
        name: place
        for name, attributes in nodes.items()
        if (place := position_from(attributes.get("pos", "").rstrip("!").split(",")))
    }
    marks = marks_in(nodes.items())
    arrows = list[Edge]()
    lines = list[Edge]()
    confounded = list[Edge]()
    for a, sign, b in links:
        if sign == "--":
            lines.append((a, b))
        elif sign != "<->":
            arrows.append((a, b) if sign == "->" else (b, a))
        elif a != b:
            confounded.append((a, b))
    names = list(nodes)
    if confounded and lines:
        raise FormatError(
            f"the graph has both an undirected edge, {' -- '.join(lines[0])}, and a bidirected "
            f"one, {' <-> '.join(confounded[0])}: only a DAG has hidden common causes, so direct "
            "the first"
        )
    if confounded or (kind is DAG and not lines):
        return DAG(arrows, names, bidirected=confounded, positions=positions, **marks)
    if kind is Graph and not arrows:
        return Graph(lines, names, positions=positions, **marks)
    return PDAG(arrows, lines, names, positions=positions, **marks)


def nodes_of(graph: AnyGraph) -> Iterator[tuple[str, str, list[str]]]:
    """Each node's name, its position as "x,y" or "", and its marks as dagitty spells them."""
    positions = graph.positions
    marks = dict[str, list[str]]()
    for mark, names in graph.marks.items():
        for name in names:
            marks.setdefault(name, []).append("latent" if mark == "unobserved" else mark)
    for name in graph.nodes:
        place = ",".join(map(_plain, positions[name])) if name in positions else ""
        yield name, place, marks.get(name, [])


def _plain(number: float) -> str:
    """The number with no exponent, which dagitty would misread."""
    return format(Decimal(repr(number)), "f")
