"""Netica's DNET format.

Netica computes with a node's table, even where an equation made it, so the table is what is read.
Constants, which Netica also uses for captions, are left out. A decision recalls the earlier ones.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

from pgm.bayesnet import BayesNet
from pgm.core.variable import State, Variable
from pgm.formats.shared.annotations import PREFIX, STATE_TYPE
from pgm.formats.shared.diagram_builder import DECISION, KINDS, UTILITY, DiagramBuilder
from pgm.formats.shared.labels import (
    TEXT,
    LabelRule,
    Labels,
    interval_states,
    numeric_states,
    state_type,
)
from pgm.formats.shared.netica_tables import function_table, has_unfilled_rows, probability_table
from pgm.formats.shared.netica_text import entries_in, string_of, text_of, without_any_comments
from pgm.formats.shared.network_builder import (
    UNTITLED,
    DeclaredTable,
    missing_table,
    unsupported,
)
from pgm.formats.shared.numbers import nested_text, words_in
from pgm.formats.shared.repairs import FILLED
from pgm.formats.shared.tokens import Tokens, listed_in
from pgm.runtime.errors import FormatError

if TYPE_CHECKING:
    from pgm.decision import InfluenceDiagram
    from pgm.formats.shared.outline import Outline

_NAME = LabelRule(
    "[A-Za-z][A-Za-z0-9_]{0,29}", "at most 30 ASCII letters, digits and _, with a letter first"
)
LABELS = Labels(names=_NAME, states=TEXT, types=("int", "float"))

_USER_FIELD = f"user.{PREFIX}"
_NO_TABLE = "given by an equation that was never turned into a table"

NodeFields = Mapping[str, str]


def read(text: str) -> BayesNet | InfluenceDiagram:
    """The network or the diagram in the text of a .dne file."""
    tokens = Tokens(without_any_comments(text))
    builder = DiagramBuilder()
    classes: dict[str, NodeFields] = {}
    while tokens.accept("define"):
        _read_class(tokens, classes)
        tokens.accept(";")
    tokens.expect("bnet")
    name = tokens.word()
    fields: dict[str, str] = {}
    for _ in tokens.block():
        if tokens.accept("node"):
            line, node = tokens.line, tokens.word()
            _add_node(node, _take_fields(tokens, node, classes), line, builder)
        elif tokens.accept("define"):
            _read_class(tokens, classes)
        else:
            tokens.add_field(fields)
    tokens.accept(";")
    if tokens.next:
        raise tokens.unexpected("the end of the file after its one network")
    builder.title = text_of(fields.get("title", name))
    return builder.model(recall=True)


def _read_class(tokens: Tokens, classes: dict[str, NodeFields]) -> None:
    if tokens.accept("node"):
        name = tokens.word()
        classes[name] = _take_fields(tokens, name, classes)
    else:
        tokens.value()


def _take_fields(tokens: Tokens, name: str, classes: dict[str, NodeFields]) -> NodeFields:
    """Take `(class, class) { ... }`. A node's own fields replace those that it inherits."""
    if not tokens.accept("("):
        return tokens.fields()
    line = tokens.line
    bases = words_in(tokens.until(")"))
    own, inherited = tokens.fields(), dict[str, str]()
    for base in bases:
        if base not in classes:
            raise FormatError(f"{name} inherits from {base}, which is not defined", line=line)
        for key, value in classes[base].items():
            if inherited.setdefault(key, value) != value and key not in own:
                raise FormatError(f"{name} inherits two values of {key}", line=line)
    return inherited | own


def _add_node(name: str, fields: NodeFields, line: int, builder: DiagramBuilder) -> None:
    kind = fields.get("kind", "nature").lower()
    if kind == "constant":
        return
    if kind in KINDS:
        builder.kinds[name] = kind
    elif kind != "nature":
        raise unsupported(name, f"a {kind} node", line)
    if "persist" in fields or set(words_in(fields.get("delays", ""))) - {"0"}:
        raise unsupported(name, "part of a dynamic network with time delays", line)
    continuous = fields.get("discrete", "").lower() == "false"
    levels = listed_in(fields.get("levels", ""))
    if continuous and not levels and kind != UTILITY:
        raise unsupported(name, "a continuous node", line)
    title = text_of(fields.get("title", ""))
    position = listed_in(fields.get("visual.center", ""))
    annotations = {
        key.removeprefix("user."): text_of(fields[key])
        for key in fields
        if key.startswith(_USER_FIELD)
    }
    states = _states(fields, levels, continuous)
    builder.declare(name, states, line, title, position, annotations)
    if kind in KINDS:
        numbers = "" if kind == DECISION else _utilities(name, fields, line)
        builder.define_kind(name, listed_in(fields.get("parents", "")), numbers, line)
    else:
        builder.define(name, _table(name, fields, levels, continuous, line))


def _utilities(name: str, fields: NodeFields, line: int) -> str:
    """The numbers of a utility's table, with NaN where the parents' states cannot occur."""
    text = fields.get("functable", "")
    if "probs" in fields:
        raise unsupported(name, "a utility with probabilities of its own", line)
    if not text and "equation" in fields:
        raise unsupported(name, _NO_TABLE, line)
    if has_unfilled_rows(text):
        raise FormatError(f"some utilities of {name} have not been entered", line=line)
    return text.replace("@imposs", "nan")


def _states(fields: NodeFields, levels: list[str], continuous: bool) -> Sequence[State]:
    """The states' names, or failing those their titles, their levels or their count."""
    labels = entries_in(fields.get("states", ""))
    if labels and not labels[-1]:
        labels.pop()  # After a last comma.
    if any(labels) or any(labels := entries_in(fields.get("statetitles", ""))):
        labels = [label or f"#{position}" for position, label in enumerate(labels)]
        if len(set(labels)) == len(labels) or "states" in fields:
            return labels
    if levels:
        return interval_states(levels) if continuous else numeric_states(levels)
    digits = fields.get("numstates", "")
    return range(int(digits) if re.fullmatch("[0-9]{1,18}", digits) else len(labels))


def _table(
    name: str, fields: NodeFields, levels: list[str], continuous: bool, line: int
) -> DeclaredTable:
    parents = listed_in(fields.get("parents", ""))
    if text := fields.get("probs"):
        make = partial(probability_table, text)
    elif text := fields.get("functable"):
        make = partial(function_table, text, levels, continuous)
    elif "equation" in fields:
        raise unsupported(name, _NO_TABLE, line)
    else:
        return missing_table(parents, line)
    note = f"rows that nobody had entered {FILLED}" if has_unfilled_rows(text) else ""
    return DeclaredTable(parents, make, line, note=note)


def write(net: Outline) -> Iterator[str]:
    """The lines of a .dne file, with parents before their children."""
    yield "// ~->[DNET-1]->~\n"
    yield f"bnet {net.title if _NAME.allows(net.title) else UNTITLED} {{"
    if net.title:
        yield f"title = {string_of(net.title)};"
    if net.positions:
        yield "visual V1 {\n\tdefdispform = BELIEFBARS;\n\t};"
    for name in net.parents_first:
        cpt = net.cpts[name]
        yield f"\nnode {name} {{\n\tkind = NATURE;\n\tdiscrete = TRUE;\n\tchance = CHANCE;"
        yield from _state_lines(cpt.child)
        yield f"\tparents = ({', '.join(cpt.names[:-1])});"
        yield "\tprobs =\n\t\t" + nested_text(cpt.values, ", ", ",\n\t\t") + ";"
        if cpt.child.title:
            yield f"\ttitle = {string_of(cpt.child.title)};"
        yield from _user_lines(net.annotations[name])
        if name in net.positions:
            x, y = map(round, net.positions[name])
            yield f"\tvisual V1 {{\n\t\tcenter = ({x}, {y});\n\t\t}};"
        yield "\t};"
    yield "};"


def _user_lines(annotations: NodeFields) -> list[str]:
    """Levels already show the type of the states."""
    lines = [f'\t\t{key} = "{value}";' for key, value in annotations.items() if key != STATE_TYPE]
    return ["\tuser U1 {", *lines, "\t\t};"] if lines else []


def _state_lines(variable: Variable) -> Iterator[str]:
    """Numbers are levels, and texts that are not names in Netica are titles."""
    labels = list(map(str, variable.states))
    if state_type(variable):
        yield f"\tlevels = ({', '.join(labels).replace('inf', 'INFINITY')});"
    elif all(map(_NAME.allows, labels)):
        yield f"\tstates = ({', '.join(labels)});"
    else:
        yield f"\tnumstates = {len(labels)};"
        yield f"\tstatetitles = ({', '.join(map(string_of, labels))});"
