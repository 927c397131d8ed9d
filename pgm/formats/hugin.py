"""Hugin's NET language, which SamIam, UnBBayes, bnlearn and aGrUM write too.

A file is one network, or classes that hold instances of each other. Those are flattened: the nodes
of an instance are named `instance.node`, except where the instance binds them to outer names.
A decision knows only its parents.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from pgm.bayesnet import BayesNet
from pgm.core.names import listed
from pgm.core.variable import State
from pgm.formats.shared.annotations import PREFIX
from pgm.formats.shared.diagram_builder import KINDS
from pgm.formats.shared.equations import hugin_equations
from pgm.formats.shared.labels import IDENTIFIER, TEXT, Labels, interval_states, numeric_states
from pgm.formats.shared.network_builder import (
    DeclaredTable,
    missing_table,
    unsupported,
)
from pgm.formats.shared.numbers import flat_table, nested_text, words_in
from pgm.formats.shared.rows import take_family
from pgm.formats.shared.temporal_builder import TemporalBuilder
from pgm.formats.shared.tokens import (
    MOST_NESTING,
    Tokens,
    listed_in,
    quoted,
    too_deep,
    unquoted,
    without_comments,
)
from pgm.runtime.errors import FormatError

if TYPE_CHECKING:
    from pgm.decision import InfluenceDiagram
    from pgm.dynamic import DynamicNet
    from pgm.formats.shared.outline import Outline

_KEYWORDS = (  # Those of Hugin, then those that only SamIam or aGrUM has.
    "class continuous decision discrete function instance net node potential temporal utility "
    "NaN __Map__ data experience"
)
LABELS = Labels(
    names=IDENTIFIER, states=TEXT, written_names=IDENTIFIER.without(_KEYWORDS), least_states=2
)
ASSUMES_RECALL = False
MOST_FLATTENED = 1_000_000
"""The most nodes, states, tables and instances that classes may unfold into."""

_OTHER_KINDS = ("function",)
_FIRST_ROWS_COMMENT = re.compile(r"potential \( (\w++) \|[^{}%]{1,9999}+\{[^{}%]*+%(.*)")


class _Block(NamedTuple):
    """A node or a potential."""

    name: str
    parents: list[str]
    fields: dict[str, str]
    line: int
    kind: str = "discrete"


class _Instance(NamedTuple):
    name: str
    of_class: str
    inputs: dict[str, str]
    outputs: dict[str, str]
    """Like `inputs`: from a node of the class to its name outside."""
    line: int


class _Class(NamedTuple):
    fields: dict[str, str]
    nodes: list[_Block]
    potentials: list[_Block]
    instances: list[_Instance]


def read(text: str) -> BayesNet | InfluenceDiagram | DynamicNet:
    """The network or the diagram in the text of a .net file."""
    tokens = Tokens(without_comments(text, "%"))
    builder = TemporalBuilder()
    classes: dict[str, _Class] = {}
    while tokens.accept("class"):
        name = tokens.word()
        classes[name] = body = _Class({}, [], [], [])
        for _ in tokens.block():
            if not _read_element(tokens, body):
                tokens.add_field(body.fields)
    if not classes:
        classes[""] = body = _Class(tokens.fields() if tokens.accept("net") else {}, [], [], [])
        while _read_element(tokens, body):
            pass
    if tokens.next:
        raise tokens.unexpected("'class'" if "" not in classes else "'node' or 'potential'")
    used = {instance.of_class for body in classes.values() for instance in body.instances}
    outermost = [name for name in classes if name not in used]
    if len(outermost) != 1:
        raise FormatError(f"exactly one class must hold the others, among {listed(classes)}")
    main = classes[outermost[0]]
    if main.fields.get("software", "").startswith('"aGrUM'):
        _order_parents_as_commented(main.potentials, text)
    _flattened_size(main, classes, {}, 0)
    _flatten(main, classes, builder, _Instance("", "", {}, {}, 0))
    builder.title = unquoted(main.fields.get("name") or main.fields.get("label") or outermost[0])
    return builder.model(ASSUMES_RECALL)


def _read_element(tokens: Tokens, body: _Class) -> bool:
    """Take a node, a potential or an instance, if one is next."""
    line = tokens.line
    tokens.accept("discrete")
    variable_kind = "continuous" if tokens.accept("continuous") else "discrete"
    if (kind := tokens.next.lower()) in _OTHER_KINDS:
        tokens.take()
        tokens.accept("node")
        raise unsupported(tokens.word(), f"a {kind} node", line)
    if tokens.accept("node"):
        body.nodes.append(_Block(tokens.word(), [], tokens.fields(), line, variable_kind))
    elif tokens.accept("temporal"):  # The node that it stands for is kept as its parent.
        tokens.accept("node")
        name = tokens.word()
        tokens.expect(":")
        body.nodes.append(_Block(name, [tokens.word()], tokens.fields(), line, "temporal"))
    elif kind in KINDS:
        tokens.take()
        tokens.accept("node")
        body.nodes.append(_Block(tokens.word(), [], tokens.fields(), line, kind))
    elif tokens.accept("potential"):
        body.potentials.append(_Block(*take_family(tokens), tokens.fields(), line))
    elif tokens.accept("instance"):
        name = tokens.word()
        tokens.expect(":")
        of_class = tokens.word()
        tokens.expect("(")
        inputs, _, outputs = tokens.until(")").replace("=", " ").partition(";")
        ins = words_in(inputs)
        outs = words_in(outputs)[::-1]
        if len(ins) % 2 or len(outs) % 2:
            raise FormatError(f"each binding of {name} must be 'name = name'", line=line)
        bindings = (dict(zip(words[::2], words[1::2], strict=True)) for words in (ins, outs))
        body.instances.append(_Instance(name, of_class, next(bindings), next(bindings), line))
        tokens.fields()
    else:
        return False
    return True


def _order_parents_as_commented(potentials: list[_Block], text: str) -> None:
    """Older aGrUM runs the first parent fastest. Every version comments rows fastest first."""
    comments = dict(_FIRST_ROWS_COMMENT.findall(text))
    for name, parents, *_ in potentials:
        fastest_first = [word.partition("=")[0] for word in comments.get(name, "").split()]
        if fastest_first == parents:
            parents.reverse()


def _flattened_size(
    body: _Class, classes: dict[str, _Class], sizes: dict[str, int], depth: int
) -> int:
    """How much a class unfolds into. Too much, or too deep, is refused before any is made."""
    size = sum(1 + len(_states(block.fields)) for block in body.nodes + body.potentials)
    for name, of_class, inputs, outputs, line in body.instances:
        if of_class not in classes:
            raise FormatError(f"{name} needs the class {of_class}, which is not here", line=line)
        if depth > MOST_NESTING:
            raise too_deep(line)
        if of_class not in sizes:
            sizes[of_class] = _flattened_size(classes[of_class], classes, sizes, depth + 1)
        size += 1 + sizes[of_class]
        if size > MOST_FLATTENED:
            raise FormatError(f"the classes unfold into over {MOST_FLATTENED:,} parts", line=line)
        if odd := {*inputs, *outputs} - _own_names(classes[of_class]):
            raise FormatError(f"the class {of_class} has no node {min(odd)}", line=line)
    return size


def _own_names(body: _Class) -> set[str]:
    outputs = (name for instance in body.instances for name in instance.outputs.values())
    return {*(node.name for node in body.nodes), *outputs}


def _flatten(
    body: _Class, classes: dict[str, _Class], builder: TemporalBuilder, at: _Instance
) -> None:
    """Add one instance of a class. Its name is a prefix; an input that is bound is not added."""

    def outer(name: str) -> str:
        return at.inputs.get(name) or at.outputs.get(name) or at.name + name

    if at.name.count(".") > MOST_NESTING:
        raise too_deep(at.line)
    own_nodes = {node.name: node for node in body.nodes}
    for name, masters, fields, line, kind in body.nodes:
        if masters:
            if masters[0] not in own_nodes:
                raise FormatError(f"{name} is a clone of {masters[0]}, which is no node", line=line)
            builder.masters[outer(name)] = outer(masters[0])
            fields, kind = own_nodes[masters[0]].fields, own_nodes[masters[0]].kind
        if name not in at.inputs:
            if kind in KINDS:
                builder.kinds[outer(name)] = kind
            position = () if at.name else listed_in(fields.get("position", ""))
            title = unquoted(fields.get("label", ""))
            annotations = {key: unquoted(fields[key]) for key in fields if key.startswith(PREFIX)}
            states = None if kind == "continuous" else _states(fields)
            builder.declare(outer(name), states, line, title, position, annotations)
    for name, parents, fields, line, _ in body.potentials:
        if words_in(fields.get("model_data", "")):
            raise unsupported(name, "given by an expression", line)
        if name in at.inputs:
            continue
        parents = list(map(outer, parents))
        if outer(name) in builder.kinds:
            builder.define_kind(outer(name), parents, fields.get("data", ""), line)
        else:
            table = _table(parents, fields, line)
            equations = partial(hugin_equations, fields.get("data", ""), name, outer)
            builder.define(outer(name), table._replace(equations=equations))
    for instance in body.instances:
        inner = instance._replace(
            name=f"{at.name}{instance.name}.",
            inputs={node: outer(name) for node, name in instance.inputs.items()},
            outputs={node: outer(name) for node, name in instance.outputs.items()},
        )
        _flatten(classes[instance.of_class], classes, builder, inner)


def _states(fields: dict[str, str]) -> Sequence[State]:
    labels = listed_in(fields.get("states", ""))
    subtype = fields.get("subtype")
    values = listed_in(fields.get("state_values", ""))
    if not any(labels):
        if subtype == "boolean":
            return ["false", "true"]
        if subtype in ("number", "interval") and values:
            return numeric_states(values) if subtype == "number" else interval_states(values)
    return labels


def _table(parents: list[str], fields: dict[str, str], line: int) -> DeclaredTable:
    """Hugin rescales every row, so one may hold counts, percentages or its starting ones."""
    if "data" not in fields:
        return missing_table(parents, line)
    return DeclaredTable(parents, partial(flat_table, fields["data"]), line, are_weights=True)


def write(net: Outline) -> Iterator[str]:
    """The lines of a .net file."""
    yield "net\n{"
    if net.title:
        yield f"  name = {quoted(net.title)};"
    yield "}"
    for name, cpt in net.cpts.items():
        variable = cpt.child
        yield f"{net.kind_of(name, 'node')} {name}\n{{"
        if name not in net.utilities:
            yield f"  states = ({' '.join(quoted(str(state)) for state in variable.states)});"
        if variable.title:
            yield f"  label = {quoted(variable.title)};"
        if name in net.positions:
            yield "  position = ({} {});".format(*map(round, net.positions[name]))
        yield from (f'  {key} = "{value}";' for key, value in net.annotations[name].items())
        yield "}"
    for name, cpt in net.cpts.items():
        parents = net.parents_of(name)
        values = net.utilities.get(name, cpt).values
        yield f"potential ({' '.join([name, '|', *parents]) if parents else name})\n{{"
        if name not in net.knows:
            yield "  data = " + nested_text(values, " ", "\n    ") + ";"
        yield "}"
