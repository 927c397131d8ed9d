"""Each entry's states as fields of one integer, so that one comparison holds it to the evidence.

In the clique {A, B}, with three states for A and two for B, A's field has the mask 0b011 and B's
0b100. The entry A=2, B=1 is then 0b110, and it agrees with B=1 since its bits under B's mask do.
"""

from typing import NamedTuple

import numpy as np

from pgm.inference.elimination.product import Offsets, lay_out
from pgm.inference.junction_tree.calibrate import CalibratedTree
from pgm.runtime.arrays import Ints, starts_of
from pgm.runtime.kernel import kernel
from pgm.runtime.ragged import Ragged

_BITS = 32


class Packing(NamedTuple):
    """The fields of each clique, and the packed states of each entry."""

    field_starts: Ints
    variables: Ints
    masks: Ints
    """A field for which no bits are left has the mask 0, and so rules no entry out."""
    states: Offsets


def pack_states(tree: CalibratedTree) -> Packing:
    """The packed states of a tree's entries."""
    sizes, scopes = tree.cliques.plan.buckets.sizes, tree.cliques.scopes
    widths = np.ceil(np.log2(sizes[scopes.items])).astype(np.int64)
    bit_starts = starts_of(widths)
    shifts = bit_starts[:-1] - np.repeat(bit_starts[scopes.starts[:-1]], np.diff(scopes.starts))
    masks: Ints = np.where(shifts + widths <= _BITS, (2**widths - 1) << shifts, 0)
    scratch = np.empty(int(tree.cliques.cells.max()), np.uint32)
    pack = _pack.sized(2 * tree.cliques.cells.sum())
    return Packing(
        *scopes, masks, pack(sizes, scopes, np.bitwise_and(masks, -masks), tree.entries, scratch)
    )


@kernel
def _pack(
    sizes: Ints, scopes: Ragged, lowest_bits: Ints, entries: Ragged, cells: Offsets
) -> Offsets:
    states = np.empty(len(entries.items), np.uint32)
    for clique in range(len(scopes.starts) - 1):
        start, stop = scopes.starts[clique], scopes.starts[clique + 1]
        lay_out(sizes, scopes.items[start:stop], lowest_bits[start:stop], cells)
        for entry in range(entries.starts[clique], entries.starts[clique + 1]):
            states[entry] = cells[entries.items[entry]]
    return states
