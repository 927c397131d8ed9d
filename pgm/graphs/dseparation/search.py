"""The fast form of `pgm.textbook.pruning_test`: one search over flat arrays.

Deleting leaves keeps exactly X ∪ Y ∪ Z and their ancestors. So nothing is copied or deleted here:
walk up from those nodes, and join each node with its parents, except across an edge that leaves Z.
X and Y are d-connected as soon as they are in one component.

To keep a call cheap, all that it needs comes in two flat arrays:

- `links`: the parents of node i are `links[links[i] : links[i + 1]]`.
- `query`: how many nodes X, Y and Z have, then their numbers.

For 0 → 1 → 2, `links` is [4, 4, 5, 6, 0, 1]: node 1 has the parent at place 4. The query "0 and 2,
given 1" is [1, 1, 1, 0, 2, 1].
"""

import numpy as np
from numpy.typing import NDArray

from pgm.runtime.arrays import Ints
from pgm.runtime.kernel import helper, kernel
from pgm.runtime.ragged import Ragged, grouped

CONNECTED, SEPARATED, ILL_POSED = 0, 1, 2

_IN_X, _IN_Y, _IN_Z, _ANCESTOR = 1, 2, 3, 4
_Marks = NDArray[np.uint8]


def packed_links(count: int, parents: Ints, children: Ints) -> Ints:
    """The `links` array for the edges parents[i] → children[i]."""
    lists = grouped(count, children, parents)
    return np.concatenate([lists.starts + len(lists.starts), lists.items])


@kernel
def answer_one(links: Ints, query: Ints) -> int:
    """`SEPARATED`, `CONNECTED`, or `ILL_POSED` if the sets overlap or X or Y is empty."""
    count = links[0] - 1
    first_y, first_z = 3 + query[0], 3 + query[0] + query[1]
    sets = query[3:first_y], query[first_y:first_z], query[first_z:]
    return _answer(links, sets, np.zeros(count, np.uint8), np.empty(2 * count, np.int64))


@kernel
def answer_many(links: Ints, xs: Ragged, ys: Ragged, zs: Ragged) -> _Marks:
    """`answer_one` for each query, whose three sets are lists of these."""
    count = links[0] - 1
    marks = np.zeros(count, np.uint8)
    room = np.empty(2 * count, np.int64)
    answers = np.empty(len(xs.starts) - 1, np.uint8)
    for i in range(len(answers)):
        sets = (
            xs.items[xs.starts[i] : xs.starts[i + 1]],
            ys.items[ys.starts[i] : ys.starts[i + 1]],
            zs.items[zs.starts[i] : zs.starts[i + 1]],
        )
        answers[i] = _answer(links, sets, marks, room)
    return answers


@helper
def _answer(links: Ints, sets: tuple[Ints, Ints, Ints], marks: _Marks, room: Ints) -> int:
    """Answer with clear `marks`, and leave them clear."""
    queue, leaders = room[: len(marks)], room[len(marks) :]
    well_posed, kept = len(sets[0]) > 0 and len(sets[1]) > 0, 0
    for part in range(3):
        role = (_IN_X, _IN_Y, _IN_Z)[part]
        for node in sets[part]:
            if marks[node] == 0:
                marks[node], queue[kept] = role, node
                leaders[node] = node if role == _IN_Z else sets[part][0]
                kept += 1
            elif marks[node] != role:
                well_posed = False

    answer = SEPARATED if well_posed else ILL_POSED
    done = 0
    while done < kept and answer == SEPARATED:
        node = queue[done]
        done += 1
        for parent in links[links[node] : links[node + 1]]:
            if marks[parent] == 0:
                marks[parent], leaders[parent], queue[kept] = _ANCESTOR, leaders[node], parent
                kept += 1
            elif marks[parent] != _IN_Z and leaders[parent] != leaders[node]:
                leaders[_leader(leaders, parent)] = _leader(leaders, node)
                if _leader(leaders, sets[0][0]) == _leader(leaders, sets[1][0]):
                    answer = CONNECTED
    for node in queue[:kept]:
        marks[node] = 0
    return answer


@helper
def _leader(leaders: Ints, node: int) -> int:
    """The node that stands for a component (union-find, with path halving)."""
    while leaders[node] != node:
        leaders[node] = leaders[leaders[node]]
        node = leaders[node]
    return node
