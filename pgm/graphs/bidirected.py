"""Bidirected edges: `A <-> B` says that A and B have a common cause that nobody observes.

A DAG holds that cause as an ordinary node, `U_A_B`, marked unobserved. So d-separation, adjustment
and every other method treat it rightly with no code of their own. Text, files and pictures fold the
node back into an edge.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from pgm.graphs.text import Edge
from pgm.runtime.errors import InvalidInput

if TYPE_CHECKING:
    from pgm.graphs.dag import DAG

CommonCauses = Mapping[str, Edge]
"""The node that stands for each bidirected edge, and that edge's ends."""


def name_common_causes(
    pairs: Iterable[Edge], nodes: Iterable[str], known: Iterable[Edge] = ()
) -> CommonCauses:
    """A new node for each different pair that is not among the `known` ones.

    >>> name_common_causes([("A", "B"), ("B", "A")], nodes=["A", "B"])
    {'U_A_B': ('A', 'B')}
    """
    causes = dict[str, Edge]()
    taken = set(nodes)
    joined = set(map(frozenset, known))
    for a, b in pairs:
        if a == b:
            raise InvalidInput(f"a bidirected edge joins two different nodes, unlike {a} <-> {b}")
        if frozenset((a, b)) not in joined:
            joined.add(frozenset((a, b)))
            name = f"U_{a}_{b}"
            while name in taken or name in causes:
                name += "_"
            causes[name] = a, b
    return causes


def common_causes_in(dag: DAG) -> CommonCauses:
    """The nodes that are named as above, and of which the graph says nothing more."""
    marked = set[str]().union(*(names for mark, names in dag.marks.items() if mark != "unobserved"))
    causes = dict[str, Edge]()
    joined = set[frozenset[str]]()
    for number in sorted(dag.numbered(dag.unobserved - marked - dag.positions.keys()).tolist()):
        name = dag.nodes[number]
        children = dag.child_lists.of(number).tolist()
        if len(children) != 2 or len(dag.parent_lists.of(number)):
            continue
        ends = dag.nodes[children[0]], dag.nodes[children[1]]
        for a, b in (ends, ends[::-1]):
            if name.rstrip("_") == f"U_{a}_{b}".rstrip("_") and frozenset(ends) not in joined:
                causes[name] = a, b
                joined.add(frozenset(ends))
    return causes
