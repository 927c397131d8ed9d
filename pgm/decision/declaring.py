"""Checking a diagram's nodes against each other, and putting them in the order of time."""

from collections.abc import Iterable, Mapping
from heapq import heapify, heappop, heappush

from pgm.core.cpt import CPT
from pgm.core.variable import Variable
from pgm.decision.nodes import Decision, Utility, refuse_continuous
from pgm.runtime.errors import Advice, InvalidInput

Node = CPT | Decision | Utility

_KINDS = "pgm.CPT, pgm.Decision and pgm.Utility"


def name_of(node: Node) -> str:
    """A CPT goes by the name of its child."""
    return node.child.name if isinstance(node, CPT) else node.name


def parents_of(node: Node) -> tuple[str, ...]:
    """The names at the tails of the arcs into a node."""
    if isinstance(node, Decision):
        return node.knows
    return tuple([parent.name for parent in node.parents])


def by_name(nodes: Iterable[Node]) -> dict[str, Node]:
    """The nodes by name, if each is of a known kind and has a name of its own."""
    if not isinstance(nodes, Iterable) or isinstance(nodes, str):
        raise InvalidInput(f"an InfluenceDiagram takes a list of {_KINDS}")
    found: dict[str, Node] = {}
    for node in nodes:
        if not isinstance(node, Node):
            refuse_continuous([node, getattr(node, "child", None)])
            raise InvalidInput(
                f"an InfluenceDiagram is built from {_KINDS} objects, not {type(node).__name__}"
            )
        if name_of(node) in found:
            raise InvalidInput(f"two nodes are named {name_of(node)}")
        found[name_of(node)] = node
    return found


def variables_of(nodes: Mapping[str, Node]) -> dict[str, Variable]:
    """The chance variables and decisions, if every parent is one of them."""
    variables = {
        name: node.child if isinstance(node, CPT) else node.variable
        for name, node in nodes.items()
        if not isinstance(node, Utility)
    }
    if not variables:
        raise InvalidInput("an influence diagram needs at least one CPT or Decision")
    for name, node in nodes.items():
        for parent in parents_of(node):
            if parent in variables:
                continue
            if parent in nodes:
                raise InvalidInput(f"{parent} is a utility, so it cannot be a parent of {name}")
            raise InvalidInput(
                f"{parent} is a parent of {name} but is not in the diagram",
                Advice("add a CPT or a Decision for it"),
            )
    return variables


def as_declared(node: Node, variables: Mapping[str, Variable]) -> Node:
    """The node, with its parents' states in the order of their own declarations."""
    if isinstance(node, Decision):
        return node
    declared = tuple([variables[parent.name] for parent in node.parents])
    if declared == node.parents:
        return node
    if isinstance(node, Utility):
        return node.over(declared)
    aligned = node.aligned([*declared, node.child])
    assert isinstance(aligned, CPT)
    return aligned


def in_time(nodes: Mapping[str, Node]) -> list[str]:
    """The variables, parents first. Decisions that no path orders go as they are listed."""
    rank = {
        name: (isinstance(node, Decision), position, name)
        for position, (name, node) in enumerate(nodes.items())
        if not isinstance(node, Utility)
    }
    children: dict[str, list[str]] = {name: [] for name in rank}
    waiting = {}
    for name in rank:
        parents = parents_of(nodes[name])
        waiting[name] = len(parents)
        for parent in parents:
            children[parent].append(name)
    ready = [rank[name] for name in rank if not waiting[name]]
    order = []
    heapify(ready)
    while ready:
        order.append(heappop(ready)[-1])
        for child in children[order[-1]]:
            waiting[child] -= 1
            if not waiting[child]:
                heappush(ready, rank[child])
    if len(order) < len(rank):
        from pgm.graphs.dag import DAG

        DAG(edges_of(nodes))  # This names the cycle.
    return order


def edges_of(nodes: Mapping[str, Node]) -> list[tuple[str, str]]:
    """The arcs as drawn."""
    return [(parent, name) for name, node in nodes.items() for parent in parents_of(node)]


def unordered_pairs(nodes: Mapping[str, Node]) -> list[tuple[str, str]]:
    """The decisions, one straight after the other, that no directed path joins."""
    decisions: list[str] = []
    last_upstream: dict[str, int] = {}  # For each variable, the turn of its latest decision, from 1
    pairs = []
    for name in in_time(nodes):
        turn = max((last_upstream[parent] for parent in parents_of(nodes[name])), default=0)
        if isinstance(nodes[name], Decision):
            if turn < len(decisions):
                pairs.append((decisions[-1], name))
            decisions.append(name)
            turn = len(decisions)
        last_upstream[name] = turn
    return pairs


def still_recalling(nodes: Mapping[str, Node], before: Iterable[Decision]) -> dict[str, Node]:
    """Where a CPT has replaced a decision, the next one gets arcs for what it recalled of that."""
    nodes, recalled = dict(nodes), list[str]()
    for decision in before:
        node = nodes[decision.name]
        if isinstance(node, CPT):
            recalled += [*decision.knows, decision.name]
        elif isinstance(node, Decision) and recalled:
            nodes[node.name], recalled = also_knowing(node, recalled), []
    return nodes


def also_knowing(decision: Decision, names: Iterable[str]) -> Decision:
    """The decision with arcs from these too."""
    return Decision(decision.variable, list(dict.fromkeys([*decision.knows, *names])))
