"""A model's calibrated junction tree, ready for queries, and whether it beats elimination."""

import math

import numpy as np

from pgm.core.evidence import Evidence
from pgm.inference.factor_graph import FactorGraph, Tables
from pgm.inference.junction_tree.calibrate import WITHOUT_IT, CalibratedTree, calibrate
from pgm.inference.junction_tree.cliques import find_cliques
from pgm.inference.junction_tree.packing import pack_states
from pgm.inference.junction_tree.propagate import EVERY_VARIABLE, propagate
from pgm.runtime.arrays import Floats
from pgm.runtime.errors import TooLarge

_MOST_VARIABLES, _MOST_TABLE_CELLS = 2_000, 4e5  # of a model that gets a tree without asking
_NANOSECONDS_PER_LINK = 0.5


class TreeEngine:
    """Answers queries about one variable, all of them, or the weight of the evidence."""

    def __init__(self, graph: FactorGraph, tree: CalibratedTree) -> None:
        self._graph = graph
        self._arrays = tuple(tree.sparse), tuple(pack_states(tree))
        self._work = 2 * len(tree.sparse.slots)
        self._log_total = 0.0 if graph.directed else tree.log_total
        self._state_count = int(graph.state_starts[-1])

    def ask(self, evidence: Evidence, wanted: int) -> tuple[float, Floats] | None:
        """The evidence's log weight and the marginals, or None if underflow may have lost digits.

        `wanted` is a variable, `EVERY_VARIABLE` or `WEIGHT_ONLY`.
        """
        if wanted >= 0:
            marginals = np.empty(len(self._graph.variables[wanted].states))
        else:
            marginals = np.empty(self._state_count if wanted == EVERY_VARIABLE else 0)
        tree, packing = self._arrays
        observed, likelihoods = self._graph.padded(evidence)
        run = propagate.sized(self._work)
        log_share = run(tree, packing, observed, likelihoods, wanted, marginals)
        return None if math.isnan(log_share) else (log_share + self._log_total, marginals)


def any_tree(graph: FactorGraph) -> TreeEngine | None:
    """The tree, whatever it costs. None if all weights are zero."""
    cliques = find_cliques(graph.tables.structure)
    if cliques is None:
        raise TooLarge("this model's junction tree is beyond any memory", WITHOUT_IT)
    tree = calibrate(cliques, graph.log_tables)
    return tree and TreeEngine(graph, tree)


def quick_tree(graph: FactorGraph, most_cells: float) -> TreeEngine | None:
    """A tree that answers sooner than an elimination can be planned, if one is within `most_cells`.

    Evidence can make an elimination as cheap as its planning, so only such a tree is sure to win.
    """
    tables = graph.tables
    if len(tables.sizes) > _MOST_VARIABLES or len(tables.values) > _MOST_TABLE_CELLS:
        return None
    most_links = _nanoseconds_of_planning(tables) / _NANOSECONDS_PER_LINK
    if not graph.has_zero.any():  # Then every cell is an entry, and has a link.
        most_cells = min(most_cells, 2 * most_links)
    cliques = find_cliques(tables.structure, most_cells)
    tree = cliques and calibrate(cliques, graph.log_tables)
    return TreeEngine(graph, tree) if tree and len(tree.sparse.slots) < most_links else None


def _nanoseconds_of_planning(tables: Tables) -> float:
    return 30_000 + 300 * len(tables.scopes) + len(tables.values) / 2
