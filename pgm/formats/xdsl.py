"""XDSL, the format of GeNIe and SMILE: the model, and then how GeNIe draws it.

In a table the last parent runs faster than the others. aGrUM writes them the other way round, so
a file that names aGrUM as its maker is read that way. A decision recalls the earlier ones.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from pgm.bayesnet import BayesNet
from pgm.core.names import counted
from pgm.core.noisy_max import NoisyMax
from pgm.formats.shared.diagram_builder import KINDS
from pgm.formats.shared.equations import genie_equation
from pgm.formats.shared.labels import LabelRule, Labels
from pgm.formats.shared.network_builder import (
    UNTITLED,
    DeclaredTable,
    Family,
    missing_table,
    unsupported,
)
from pgm.formats.shared.noisy_gates import Gate
from pgm.formats.shared.numbers import deterministic_table, flat_table, probabilities_of, row_texts
from pgm.formats.shared.temporal_builder import TemporalBuilder
from pgm.formats.shared.tokens import Position, position_from
from pgm.formats.shared.xdsl_utilities import MAU, utility_weights
from pgm.formats.shared.xml_tree import DECLARATION, Element, escaped, parse
from pgm.runtime.arrays import Floats
from pgm.runtime.errors import FormatError, InvalidInput

if TYPE_CHECKING:
    from pgm.decision import InfluenceDiagram
    from pgm.dynamic import DynamicNet
    from pgm.formats.shared.outline import Outline

LABELS = Labels(
    names=LabelRule(r"[^\W\d_]\w*", "letters, digits and _, with a letter first"),
    states=LabelRule(r"\w+", "letters, digits and _"),
    least_states=2,
    gates="highest first",
)
ASSUMES_RECALL = True

_HALF_WIDTH, _HALF_HEIGHT = 40, 20
_COLUMN_WIDTH, _LAYER_HEIGHT = 120, 90
_PLACED = "pgm_placed"  # The network's property that lists the nodes without a position.
_STEPS_SHOWN = 10  # How far GeNIe unrolls a dynamic network.
_LAST_KNOWN_AGRUM = (3, 3, 1)


def read(content: bytes) -> BayesNet | InfluenceDiagram | DynamicNet:
    """The network, dynamic or not, or the diagram in an XDSL file."""
    root = parse(content, "smile")
    builder = TemporalBuilder()
    drawings = [genie for part in root.all("extensions") for genie in part.all("genie")]
    drawn = {node.get("id"): node for genie in drawings for node in genie.descendants("node")}
    builder.title = (drawings[0].get("name") if drawings else "") or root.get("id")
    maker = drawings[0].get("app") if drawings else ""
    placed = _placed_by_us(root) if maker == "pgm" else set()
    for node in root.one("nodes").children:
        name = node.get("id")
        if node.get("dynamic") == "plate":
            builder.in_plate.add(name)
        elif node.get("dynamic") not in ("", "normal"):
            raise unsupported(name, f"a temporal node of the kind {node.get('dynamic')}", node.line)
        if node.tag == MAU:
            continue
        if node.tag in KINDS:
            builder.kinds[name], parents = node.tag, node.text_of("parents").split()
            builder.define_kind(name, parents, node.text_of("utilities"), node.line)
        else:
            builder.define(name, _in_makers_order(_table(node), maker))
        annotations = {note.get("id"): note.text for note in node.all("property")}
        states = [state.get("id") or state.get("label") for state in node.all("state")]
        look = drawn.get(name, node)
        centre = [] if name in placed else _centre(look)
        declared = None if node.tag == "equation" else states
        builder.declare(name, declared, node.line, look.text_of("name"), centre, annotations)
    for node in (node for part in root.all("dynamic") for node in part.children):
        if node.get("order") != "1" or node.tag == "noisymax":
            what = "a temporal noisy gate" if node.tag == "noisymax" else "not of the first order"
            raise unsupported(node.get("id"), what, node.line)
        builder.later[node.get("id")] = _table(node)
    builder.weights = utility_weights(root.one("nodes").children)
    return builder.model(ASSUMES_RECALL)


def _placed_by_us(root: Element) -> set[str]:
    notes = (note for part in root.all("properties") for note in part.all("property"))
    return {name for note in notes if note.get("id") == _PLACED for name in note.text.split()}


def _table(node: Element) -> DeclaredTable:
    make: Callable[[Family], Floats | Gate]
    if node.tag == "cpt":
        make = partial(flat_table, node.one("probabilities").text)
    elif node.tag == "deterministic":
        make = partial(_deterministic_table, node.one("resultingstates").text)
    elif node.tag == "noisymax":
        make = partial(_gate, node.text_of("strengths"), node.one("parameters").text)
    elif node.tag == "equation":
        return _equation(node)
    else:
        raise unsupported(node.get("id"), f"a {node.tag} node", node.line)
    return DeclaredTable(node.text_of("parents").split(), make, node.line, node.tag == "noisymax")


def _equation(node: Element) -> DeclaredTable:
    definition = node.one("definition")
    has_bounds = any(re.search(r"\d", definition.get(side)) for side in ("lower", "upper"))
    return missing_table(node.text_of("parents").split(), node.line)._replace(
        equations=partial(genie_equation, definition.text, node.get("id")),
        note="its bounds are not applied, so it can take any value" * has_bounds,
    )


def _in_makers_order(table: DeclaredTable, maker: str) -> DeclaredTable:
    if len(table.parents) < 2 or not maker.startswith("aGrUM"):
        return table
    if tuple(map(int, re.findall(r"\d{1,9}", maker)))[:3] > _LAST_KNOWN_AGRUM:
        raise FormatError(
            f"{maker} wrote this, and its earlier versions order a table's rows unlike GeNIe, so "
            "the order is in doubt: save it from there as BIF",
            line=table.line,
        )
    return table._replace(parents=table.parents[::-1])


def _deterministic_table(text: str, family: Family) -> Floats:
    return deterministic_table(list(map(family[-1].index, text.split())), family)


def _gate(strengths: str, parameters: str, family: Family) -> Gate:
    """The child's highest level is first. A parent's rows go by strength, and the leak is last."""
    *parents, child = family
    ranked = strengths.split() or [str(state) for p in parents for state in range(len(p))]
    numbers = np.array(probabilities_of(parameters, child))
    count = sum(map(len, parents))
    if len(ranked) != count or len(numbers) != (count + 1) * len(child):
        raise InvalidInput(
            f"the noisy-MAX of {child.name} needs {counted(count, 'strength')} "
            f"and {counted((count + 1) * len(child), 'parameter')}"
        )
    rows = numbers.reshape(-1, len(child))
    effects = []
    start = 0
    for parent in parents:
        row_of = {state: start + i for i, state in enumerate(ranked[start : start + len(parent)])}
        states = list(map(str, range(len(parent))))
        if row_of.keys() != set(states):
            raise InvalidInput(f"{child.name} must rank each state of {parent.name} once")
        effects.append(rows[[row_of[state] for state in states]])
        start += len(parent)
    return Gate(effects, rows[-1], range(len(child))[::-1])


def _centre(node: Element) -> list[float]:
    box = node.text_of("position").split()
    first = position_from(box[:2])
    last = position_from(box[2:])
    return [(first[0] + last[0]) / 2, (first[1] + last[1]) / 2] if first and last else []


def write(net: Outline) -> Iterator[str]:
    """The lines of an XDSL file. SMILE needs parents before their children."""
    identifier = net.title if LABELS.names.allows(net.title) else UNTITLED
    yield f'{DECLARATION}\n<smile version="1.0" id="{identifier}">'
    if placed := " ".join(name for name in net.cpts if name not in net.positions):
        yield f'  <properties>\n    <property id="{_PLACED}">{placed}</property>\n  </properties>'
    yield "  <nodes>"
    plate = "" if net.later is None else ' dynamic="plate"'
    for name in net.parents_first:
        cpt = net.cpts[name]
        tag = net.kind_of(name, "noisymax" if isinstance(cpt, NoisyMax) else "cpt")
        yield f'    <{tag} id="{name}"{plate}>'
        if name not in net.utilities:
            yield from (f'      <state id="{state}" />' for state in cpt.child.states)
        if parents := net.parents_of(name):
            yield f"      <parents>{' '.join(parents)}</parents>"
        if isinstance(cpt, NoisyMax):
            yield from _gate_lines(Gate.of(cpt))
        elif name in net.utilities:
            yield f"      <utilities>{' '.join(row_texts(net.utilities[name].values))}</utilities>"
        elif name not in net.knows:
            yield f"      <probabilities>{' '.join(row_texts(cpt.values))}</probabilities>"
        for key, value in net.annotations[name].items():
            yield f'      <property id="{key}">{escaped(value)}</property>'
        yield f"    </{tag}>"
    yield "  </nodes>"
    if net.later is not None:
        yield from _dynamic_lines(net.later)
    yield "  <extensions>"
    yield f'    <genie version="1.0" app="pgm" name="{escaped(net.title or UNTITLED)}">'
    positions = _with_every_position(net)
    if net.later is not None:
        right, bottom = (round(max(side)) for side in zip(*positions.values(), strict=True))
        box = f"0 0 {right + 2 * _COLUMN_WIDTH} {bottom + _LAYER_HEIGHT}"
        yield f'      <plate leftwidth="{_HALF_WIDTH}" rightwidth="{_HALF_WIDTH}">{box}</plate>'
    for name, cpt in net.cpts.items():
        x, y = map(round, positions[name])
        yield (
            f'      <node id="{name}">\n        <name>{escaped(cpt.child.title or name)}</name>\n'
            '        <interior color="e5f6f7" />\n        <outline color="000080" />\n'
            '        <font color="000000" name="Arial" size="8" />\n'
            f"        <position>{x - _HALF_WIDTH} {y - _HALF_HEIGHT} "
            f"{x + _HALF_WIDTH} {y + _HALF_HEIGHT}</position>\n      </node>"
        )
    yield "    </genie>\n  </extensions>\n</smile>"


def _dynamic_lines(later: Mapping[str, tuple[Sequence[str], Floats]]) -> Iterator[str]:
    yield f'  <dynamic numslices="{_STEPS_SHOWN}">'
    for name, (parents, table) in later.items():
        yield f'    <cpt id="{name}" order="1">\n      <parents>{" ".join(parents)}</parents>'
        yield f"      <probabilities>{' '.join(row_texts(table))}</probabilities>\n    </cpt>"
    yield "  </dynamic>"


def _gate_lines(gate: Gate) -> Iterator[str]:
    """GeNIe takes each parent's last state by strength to be one with no effect."""
    strengths, rows = list[int](), []
    for effect, idle in zip(gate.effects, gate.idle_states(), strict=True):
        ranked = sorted(range(len(effect)), key=idle.__contains__)
        strengths += ranked
        rows.append(effect[ranked])
    yield f"      <strengths>{' '.join(map(str, strengths))}</strengths>"
    yield f"      <parameters>{' '.join(row_texts(np.vstack([*rows, gate.leak])))}</parameters>"


def _with_every_position(net: Outline) -> dict[str, Position]:
    """GeNIe needs one for each node. The rest go in layers, by depth, below those with one."""
    positions = dict(net.positions)
    depths = dict[str, int]()
    widths = Counter[int]()
    top = max((y for _, y in positions.values()), default=0)
    for name in net.parents_first:
        if name not in positions:
            above = (depths.get(parent, 0) for parent in net.parents_of(name))
            depth = depths[name] = 1 + max(above, default=0)
            widths[depth] += 1
            positions[name] = widths[depth] * _COLUMN_WIDTH, top + depth * _LAYER_HEIGHT
    return positions
