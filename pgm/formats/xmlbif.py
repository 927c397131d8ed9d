"""XMLBIF. In version 0.3 the child runs fastest in a table; before that it ran slowest.

In an influence diagram a decision knows only its parents, as in aGrUM. That program's diagrams may
also hold percentages, so their rows are rescaled as Hugin's are.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from pgm.bayesnet import BayesNet
from pgm.formats.shared.diagram_builder import KINDS, DiagramBuilder
from pgm.formats.shared.labels import TRIMMED_TEXT, Labels
from pgm.formats.shared.network_builder import UNTITLED, DeclaredTable, unsupported
from pgm.formats.shared.numbers import flat_table, row_texts
from pgm.formats.shared.properties import declare, key_and_value, properties_of
from pgm.formats.shared.xml_tree import DECLARATION, escaped, parse
from pgm.runtime.errors import FormatError

if TYPE_CHECKING:
    from pgm.decision import InfluenceDiagram
    from pgm.formats.shared.outline import Outline

LABELS = Labels(names=TRIMMED_TEXT, states=TRIMMED_TEXT)
ASSUMES_RECALL = False

_BEFORE_XML_1_0 = b'<?XML VERSION="1.0"?>'  # JavaBayes wrote this, and no parser now takes it.


def read(content: bytes) -> BayesNet | InfluenceDiagram:
    """The network or the diagram in an XMLBIF file."""
    root = parse(content.replace(_BEFORE_XML_1_0, b"", 1), "bif")
    network = root.one("network")
    builder = DiagramBuilder()
    builder.title = network.text_of("name")
    for variable in network.all("variable"):
        name = variable.one("name").text
        kind = (variable.get("type") or variable.text_of("type")).lower()
        if kind in KINDS:
            builder.kinds[name] = kind
        elif kind not in ("", "nature", "discrete", "chance"):
            raise unsupported(name, f"a {kind} node", variable.line)
        states = variable.texts("outcome") or variable.texts("value")
        properties = dict(map(key_and_value, variable.texts("property")))
        declare(builder, name, states, properties, variable.line)
    for table in network.all("definition") + network.all("probability"):
        name = table.one("for").text
        parents = table.texts("given")
        if table.all("entry") or table.all("default"):
            raise FormatError(
                f"{name} has <ENTRY> or <DEFAULT>: write one <TABLE>", line=table.line
            )
        if name in builder.kinds:
            builder.define_kind(name, parents, table.text_of("table"), table.line)
            continue
        old = table.tag == "probability" and root.get("version") < "0.3"
        make = partial(flat_table, table.one("table").text, child_slowest=old)
        builder.define(
            name, DeclaredTable(parents, make, table.line, are_weights=bool(builder.kinds))
        )
    return builder.model(ASSUMES_RECALL)


def write(net: Outline) -> Iterator[str]:
    """The lines of an XMLBIF 0.3 file."""
    yield f'{DECLARATION}\n<BIF VERSION="0.3">\n<NETWORK>'
    yield f"<NAME>{escaped(net.title or UNTITLED)}</NAME>"
    for name, cpt in net.cpts.items():
        yield f'<VARIABLE TYPE="{net.kind_of(name, "nature")}">\n  <NAME>{escaped(name)}</NAME>'
        states = [0] if name in net.utilities else cpt.child.states  # aGrUM wants one.
        yield from (f"  <OUTCOME>{escaped(state)}</OUTCOME>" for state in states)
        yield from (f"  <PROPERTY>{escaped(p)}</PROPERTY>" for p in properties_of(name, net, str))
        yield "</VARIABLE>"
    for name, cpt in net.cpts.items():
        yield f"<DEFINITION>\n  <FOR>{escaped(name)}</FOR>"
        yield from (f"  <GIVEN>{escaped(parent)}</GIVEN>" for parent in net.parents_of(name))
        if name not in net.knows:
            rows = row_texts(net.utilities.get(name, cpt).values)
            yield "  <TABLE>\n    " + "\n    ".join(rows) + "\n  </TABLE>"
        yield "</DEFINITION>"
    yield "</NETWORK>\n</BIF>"
