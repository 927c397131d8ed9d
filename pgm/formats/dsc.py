"""DSC, the format of Microsoft's belief network tools, as bnlearn and GeNIe write it too.

Rows are labelled by the positions of the parents' states. There are no free properties, so pgm's
annotations are comments.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING

from pgm.bayesnet import BayesNet
from pgm.core.noisy_max import NoisyMax
from pgm.core.variable import Variable
from pgm.formats.shared.annotations import Annotations, comment_lines, in_comments
from pgm.formats.shared.labels import IDENTIFIER, TEXT, Labels
from pgm.formats.shared.network_builder import UNTITLED, DeclaredTable, NetworkBuilder, unsupported
from pgm.formats.shared.numbers import flat_table, row_texts
from pgm.formats.shared.rows import (
    LabelledRows,
    labelled_gate,
    labelled_table,
    row_lines,
    take_family,
)
from pgm.formats.shared.tokens import (
    Tokens,
    labels_in,
    listed_in,
    quoted,
    unquoted,
    without_comments,
)
from pgm.runtime.errors import InvalidInput

if TYPE_CHECKING:
    from pgm.formats.shared.outline import Outline

LABELS = Labels(names=IDENTIFIER, states=TEXT, types=(), gates="lowest first")

_NUMBER = re.compile(r"[\d.+-]")


def read(text: str) -> BayesNet:
    """The network in the text of a DSC file."""
    tokens = Tokens(without_comments(text, "//"))
    builder = NetworkBuilder()
    annotations = in_comments(text, "//")
    if not tokens.accept("belief"):
        tokens.accept("diagnostic")
    tokens.expect("network")
    builder.title = tokens.word() if tokens.next.startswith('"') else ""
    while tokens.next:
        if tokens.accept("node"):
            _read_node(tokens, builder, annotations)
        elif tokens.accept("probability"):
            _read_probability(tokens, builder)
        elif tokens.accept("properties") or tokens.next == "{":
            tokens.skip_block()
        else:
            raise tokens.unexpected("'node' or 'probability'")
    return builder.network()


def _read_node(
    tokens: Tokens, builder: NetworkBuilder, annotations: Mapping[str, Annotations]
) -> None:
    line, name = tokens.line, tokens.word()
    states: list[str] = []
    fields: dict[str, str] = {}
    for _ in tokens.block():
        if not tokens.accept("type"):
            tokens.add_field(fields)
            continue
        _pass_sign(tokens)
        if not tokens.accept("discrete"):
            raise unsupported(name, f"of type {tokens.word('a type')}", line)
        count = tokens.count()
        _pass_sign(tokens)
        tokens.expect("{")
        states = tokens.counted_labels(count, name)
    title = unquoted(fields.get("name", ""))
    position = listed_in(fields.get("position", ""))
    builder.declare(name, states, line, title, position, annotations.get(name))


def _read_probability(tokens: Tokens, builder: NetworkBuilder) -> None:
    line = tokens.line
    name, parents = take_family(tokens)
    rows = LabelledRows([], [], _position)
    default = None
    function = None
    for _ in tokens.block():
        if tokens.accept("function"):
            _pass_sign(tokens)
            function = tokens.value().lower()
        elif default is None and tokens.accept("default"):
            _pass_sign(tokens)
            default = tokens.value()
        elif not parents and _NUMBER.match(tokens.next):
            rows.keys.append("")
            rows.numbers.append(tokens.value())
        else:
            rows.take(tokens)
    if function not in (None, "max"):
        raise unsupported(name, f"given by the function {function!r}", line)
    if not function and default is None and len(rows.keys) > 1 and _all_zeros(rows.keys):
        note = "rows all labelled 0, so taken in GeNIe's order, the last parent fastest"
        in_order = partial(flat_table, " ".join(rows.numbers))
        builder.define(
            name, DeclaredTable(parents, in_order, line, note=note if len(parents) > 1 else "")
        )
    else:
        make = partial(labelled_gate if function else labelled_table, rows, default)
        builder.define(name, DeclaredTable(parents, make, line, is_gate=bool(function)))


def _all_zeros(keys: list[str]) -> bool:
    """Whether every row is labelled (0, 0, ...), as some versions of GeNIe leave them."""
    return all(set(labels_in(key)) == {"0"} for key in keys)


def _pass_sign(tokens: Tokens) -> None:
    if not tokens.accept(":"):
        tokens.accept("=")


def _position(parent: Variable, label: str) -> int:
    if not (label.isdecimal() and len(label) < 19 and int(label) < len(parent)):
        raise InvalidInput(
            f"a row names state {label[:40]!r} of {parent.name}, "
            f"whose states are numbered 0 to {len(parent) - 1}"
        )
    return int(label)


def write(net: Outline) -> Iterator[str]:
    """The lines of a DSC file."""
    yield f"belief network {quoted(net.title or UNTITLED)}"
    yield from comment_lines(net.annotations, "//")
    for name, cpt in net.cpts.items():
        variable = cpt.child
        yield f"node {name} {{"
        if variable.title:
            yield f"  name : {quoted(variable.title)};"
        states = ", ".join(quoted(str(state)) for state in variable.states)
        yield f"  type : discrete [ {len(variable)} ] = {{ {states} }};"
        if name in net.positions:
            yield "  position : ({}, {});".format(*map(round, net.positions[name]))
        yield "}"
    for name, cpt in net.cpts.items():
        parents = cpt.names[:-1]
        yield f"probability ( {name}{' | ' if parents else ''}{', '.join(parents)} ) {{"
        if isinstance(cpt, NoisyMax):
            yield from _gate_lines(cpt)
        elif parents:
            yield from row_lines(cpt, [list(map(str, range(len(p)))) for p in cpt.parents], " :")
        else:
            yield f"  {next(row_texts(cpt.values, ', '))};"
        yield "}"


def _gate_lines(gate: NoisyMax) -> Iterator[str]:
    """The leak, and then a row for each state of each parent but its first."""
    yield "  function : max;"
    idle = ["0"] * len(gate.parents)
    yield f"  ({', '.join(idle)}) : {next(row_texts(gate.leak, ', '))};"
    for number, effect in enumerate(gate.effects):
        for state, row in enumerate(row_texts(effect[1:], ", "), start=1):
            key = [*idle[:number], str(state), *idle[number + 1 :]]
            yield f"  ({', '.join(key)}) : {row};"
