"""Influence diagrams in pgm's own format: the variables, and a record for each node."""

from collections.abc import Mapping

from pgm.core.cpt import CPT
from pgm.core.names import ByName
from pgm.core.variable import Variable, as_variables
from pgm.decision import Decision, InfluenceDiagram, Utility
from pgm.decision.declaring import Node
from pgm.formats.native.networks import (
    factor_fields,
    factor_from,
    variable_fields,
    variable_from,
)
from pgm.formats.native.record import Fields, Record, attributes
from pgm.runtime.errors import FormatError


def diagram_fields(diagram: InfluenceDiagram) -> Fields:
    """The kind, variables and nodes of a diagram."""
    return {
        "kind": "InfluenceDiagram",
        "variables": list(map(variable_fields, diagram.variables.values())),
        "nodes": list(map(_node_fields, diagram.nodes.values())),
        **attributes(diagram, "recall", "title", "positions"),
    }


def diagram_from(record: Record) -> InfluenceDiagram:
    """The inverse of `diagram_fields`."""
    declared = as_variables(map(variable_from, record.records("variables")), "the variables")
    variables = ByName({variable.name: variable for variable in declared})
    nodes = [_node(item, variables) for item in record.records("nodes")]
    diagram = InfluenceDiagram(nodes, record.get("recall", bool), **record.title_and_positions())
    if missing := [name for name in variables if name not in diagram.variables]:
        raise FormatError(f"{missing[0]} has no probability table and is no decision")
    return diagram


def _node_fields(node: Node) -> Fields:
    if isinstance(node, Decision):
        return {"kind": "Decision", **attributes(node, "name", "knows")}
    if isinstance(node, Utility):
        title = attributes(node, "title") if node.title else {}
        parents = [parent.name for parent in node.parents]
        return {
            "kind": "Utility",
            "name": node.name,
            **title,
            "parents": parents,
            "values": node.values,
        }
    return factor_fields(node)


def _node(record: Record, variables: Mapping[str, Variable]) -> Node:
    kind = record.get("kind", str)
    if kind == "Decision":
        return Decision(variables[record.get("name", str)], record.names("knows"))
    if kind == "Utility":
        parents = [variables[name] for name in record.names("parents")]
        name = record.get("name", str)
        title = record.get("title", str, "")
        return Utility(name, record.array("values"), parents, title=title)
    if not isinstance(cpt := factor_from(record, variables), CPT):
        raise record.error("kind", "that of a CPT, a decision or a utility")
    return cpt
