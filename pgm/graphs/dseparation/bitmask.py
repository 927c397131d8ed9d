"""D-separation of two nodes in a small graph, with each set of nodes as the bits of an integer.

A fast form of `pgm.textbook.pruning_test`. On a few dozen nodes it is done before a call to the
kernel of `search` would have begun.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pgm.graphs.dag import DAG

MOST_NODES = 60


class BitmaskDAG:
    """A DAG as masks. Node i is bit i."""

    __slots__ = ("_by_bit_length", "_by_name")

    def __init__(self, dag: DAG) -> None:
        bits = [1 << node for node in range(len(dag.nodes))]
        parents = [0] * len(bits)
        children = [0] * len(bits)
        above = bits.copy()
        for child in dag.order.tolist():
            for parent in dag.parent_lists.of(child).tolist():
                parents[child] |= bits[parent]
                children[parent] |= bits[child]
                above[child] |= above[parent]
        self._by_name = dict(zip(dag.nodes, zip(bits, above, strict=True), strict=True))
        self._by_bit_length = [(0, 0, 0), *zip(bits, parents, children, strict=True)]

    def separated(self, x_name: str, y_name: str, given: Iterable[str]) -> bool | None:
        """The answer, or None if a name is unknown or in two of the sets."""
        by_name = self._by_name
        try:
            x, above_x = by_name[x_name]
            y, above_y = by_name[y_name]
            z, kept = 0, above_x | above_y
            for name in given:
                node, above = by_name[name]
                z |= node
                kept |= above
        except (KeyError, TypeError):
            return None
        if x == y or z & (x | y):
            return None
        if above_x & above_y and not z & (above_x | above_y):
            return False  # Nothing closes the path through a common ancestor.
        by_bit_length, waiting, unreached, not_z = self._by_bit_length, x, kept ^ x, ~z
        while waiting:
            node, parents, children = by_bit_length[waiting.bit_length()]
            reached = unreached & (parents & not_z if node & z else parents & not_z | children)
            if reached & y:
                return False
            unreached ^= reached
            waiting ^= node | reached
        return True
