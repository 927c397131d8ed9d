"""GeNIe's multi-attribute utility nodes, which weigh and add utilities, or other such nodes.

The total is the sum of the nodes that no other takes in. So each utility has one weight in it.
"""

from collections.abc import Container, Sequence

from pgm.formats.shared.diagram_builder import UTILITY
from pgm.formats.shared.network_builder import at_line, unsupported
from pgm.formats.shared.numbers import as_numbers
from pgm.formats.shared.xml_tree import Element
from pgm.runtime.errors import FormatError, InvalidInput

MAU = "mau"


def utility_weights(nodes: Sequence[Element]) -> dict[str, float]:
    """The weight of each utility whose weight is not one. Parents come before their children."""
    terms: dict[str, list[tuple[str, float]]] = {}
    for node in nodes:
        if node.tag in (UTILITY, MAU):
            terms[node.get("id")] = _weighted_parents(node, terms) if node.tag == MAU else []
    weights: dict[str, float] = {}
    for name in reversed(terms):
        for parent, weight in terms[name]:
            weights[parent] = weights.get(parent, 0.0) + weight * weights.get(name, 1.0)
    utilities = (node.get("id") for node in nodes if node.tag == UTILITY)
    return {name: weights[name] for name in utilities if weights.get(name, 1.0) != 1}


def _weighted_parents(node: Element, utilities: Container[str]) -> list[tuple[str, float]]:
    name = node.get("id")
    parents = node.text_of("parents").split()
    if node.all("expressions") or node.all("expression"):
        raise unsupported(name, "given by an expression", node.line)
    for parent in parents:
        if parent not in utilities:
            reason = f"{name} can only weigh earlier utilities, and {parent} is not one"
            raise FormatError(reason, line=node.line)
    try:
        weights = as_numbers(node.text_of("weights").split(), f"the weights of {name}")
    except InvalidInput as error:
        raise at_line(error, node.line) from None
    if len(weights) != len(parents):
        raise FormatError(f"{name} needs one weight for each parent", line=node.line)
    return list(zip(parents, weights, strict=True))
