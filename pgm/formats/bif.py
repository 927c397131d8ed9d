"""BIF, the Bayesian Interchange Format, in the dialects of bnlearn, aGrUM and JavaBayes.

A table is either rows labelled by the parents' states, perhaps with a `default` row, or one
`table` in which the child runs slowest.

JavaBayes has a grammar with no quotes and one with quotes everywhere, and aGrUM reads only the
first. So pgm writes bare words, with a stand-in for each label that is not one.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache, partial
from typing import TYPE_CHECKING

from pgm.bayesnet import BayesNet
from pgm.core.variable import Variable
from pgm.formats.shared.labels import TEXT, LabelRule, Labels
from pgm.formats.shared.network_builder import UNTITLED, DeclaredTable, NetworkBuilder, unsupported
from pgm.formats.shared.numbers import flat_table, row_texts
from pgm.formats.shared.properties import declare, key_and_value, properties_of
from pgm.formats.shared.respelling import respelt
from pgm.formats.shared.rows import (
    LabelledRows,
    labelled_gate,
    labelled_table,
    row_lines,
    take_family,
)
from pgm.formats.shared.tokens import STRING, Tokens, labels_in, quoted, unquoted, without_comments
from pgm.runtime.errors import FormatError

if TYPE_CHECKING:
    from pgm.formats.shared.outline import Outline

_KEYWORDS = "network variable probability property type discrete default table"
_WORD = LabelRule("[A-Za-z_][A-Za-z0-9_-]*", "words").without(_KEYWORDS)
LABELS = Labels(
    names=TEXT,
    states=TEXT,
    written_names=_WORD,
    written_states=LabelRule(f"{_WORD.pattern}|[0-9]+", "words and whole numbers"),
    least_states=2,
)

_PROPERTY = re.compile(rf'(?:[^;"\n}}]++|{STRING})*+')  # Some writers leave out the semicolon.
_SEMICOLON = r"\073"  # A bare one would end a property, even inside quotes.


def read(text: str) -> BayesNet:
    """The network in the text of a BIF file."""
    tokens = Tokens(without_comments(text, "//"))
    builder = NetworkBuilder()
    while tokens.next:
        if tokens.accept("variable"):
            _read_variable(tokens, builder)
        elif tokens.accept("probability"):
            _read_probability(tokens, builder)
        elif tokens.accept("network"):
            builder.title = " ".join(labels_in(tokens.until("{")))
            while not tokens.accept("}"):
                tokens.expect("property")
                key, value = _take_property(tokens)
                builder.title = value if key == "label" else builder.title
        elif not tokens.accept(";"):
            raise tokens.unexpected("'network', 'variable' or 'probability'")
    return builder.network()


def _read_variable(tokens: Tokens, builder: NetworkBuilder) -> None:
    line, name = tokens.line, tokens.word()
    states: list[str] = []
    properties = []
    for _ in tokens.block():
        if tokens.accept("property"):
            properties.append(_take_property(tokens))
            continue
        tokens.expect("type")
        if not tokens.accept("discrete"):
            raise unsupported(name, f"of type {tokens.word('a type')}", line)
        count = tokens.count()
        tokens.expect("{")
        states = tokens.counted_labels(count, name)
    declare(builder, name, states, dict(properties), line)


def _read_probability(tokens: Tokens, builder: NetworkBuilder) -> None:
    line = tokens.line
    name, parents = take_family(tokens)
    rows = LabelledRows([], [], Variable.index)
    table = None
    default = None
    properties = []
    for _ in tokens.block():
        if tokens.accept("property"):
            properties.append(_take_property(tokens))
        elif table is None and tokens.accept("table"):
            table = tokens.value()
        elif default is None and tokens.accept("default"):
            default = tokens.value()
        else:
            rows.take(tokens)
    function = dict(properties).get("function")
    if table is not None:
        if rows.keys:
            raise FormatError(f"{name} has both a table and labelled rows", line=line)
        builder.define(
            name, DeclaredTable(parents, partial(flat_table, table, child_slowest=True), line)
        )
    elif function in (None, "max"):
        make = partial(labelled_gate if function else labelled_table, rows, default)
        builder.define(name, DeclaredTable(parents, make, line, is_gate=bool(function)))
    else:
        raise unsupported(name, f"given by the function {function!r}", line)


def _take_property(tokens: Tokens) -> tuple[str, str]:
    match = tokens.match(_PROPERTY)
    tokens.accept(";")
    return _property(match[0] if match else "")


@lru_cache(maxsize=1024)  # Variables repeat their properties.
def _property(text: str) -> tuple[str, str]:
    """JavaBayes quotes the whole property, and others only its value."""
    key, value = key_and_value(unquoted(text.strip()))
    pieces = (piece.replace(_SEMICOLON, ";") for piece in value.split("\\\\"))
    return key, unquoted("\\\\".join(pieces))


def write(net: Outline) -> Iterator[str]:
    """The lines of a BIF file."""
    (word,) = respelt((net.title or UNTITLED,), _WORD)
    yield f"network {word} {{"
    if net.title not in ("", word):
        yield f"  property label = {_quoted(net.title)};"
    yield "}"
    states = {name: list(map(str, cpt.child.states)) for name, cpt in net.cpts.items()}
    for name in net.cpts:
        yield f"variable {name} {{"
        yield f"  type discrete [ {len(states[name])} ] {{ {', '.join(states[name])} }};"
        yield from (f"  property {text};" for text in properties_of(name, net, _quoted))
        yield "}"
    for name, cpt in net.cpts.items():
        if parents := cpt.names[:-1]:
            yield f"probability ( {name} | {', '.join(parents)} ) {{"
            yield from row_lines(cpt, [states[parent] for parent in parents])
        else:
            yield f"probability ( {name} ) {{"
            yield f"  table {next(row_texts(cpt.values, ', '))};"
        yield "}"


def _quoted(title: str) -> str:
    return quoted(title).replace(";", _SEMICOLON)
