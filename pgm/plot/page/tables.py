"""The page's numbers: a junction tree, the tables to show, and what the cases cannot vouch for."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from pgm.bayesnet import BayesNet
from pgm.core.cpt import CPT
from pgm.core.factor import Factor
from pgm.core.names import listed
from pgm.inference.elimination.ordering import HOPELESS
from pgm.inference.junction_tree.cliques import Cliques, find_cliques
from pgm.model import DiscreteModel
from pgm.plot.page.scene import SHOW_THE_GRAPH
from pgm.runtime.errors import TooLarge
from pgm.runtime.memory import format_count
from pgm.runtime.ragged import Ragged

MOST_ENTRIES = 1_000_000
"""Of the model's own tables, which the file holds as text."""
MOST_STEPS = 10_000_000
"""Of one pass over the tree. The browser keeps an index for each step."""

_MOST_ROWS_SHOWN = 500


def tree_of(model: DiscreteModel) -> dict[str, Any]:
    """The cliques, children first, and the logs of the tables, as `propagate.js` takes them.

    Variables are numbered as the model declares them, with the auxiliary ones of gates after.
    """
    graph = model._solver.graph
    if (entries := len(graph.tables.values)) > MOST_ENTRIES:
        raise TooLarge(
            f"a page holds tables of {MOST_ENTRIES:,} entries at most, and this model has "
            f"{entries:,}",
            SHOW_THE_GRAPH,
        )
    cliques = _affordable(find_cliques(graph.tables.structure))
    sizes, scope_starts, scopes, value_starts, logs = graph.log_tables
    clique_scopes = _lists(cliques.scopes)
    smallest_first = np.argsort(cliques.cells, kind="stable").tolist()
    home = {variable: c for c in reversed(smallest_first) for variable in clique_scopes[c]}
    return {
        "sizes": sizes.tolist(),
        "homes": [home[variable] for variable in range(graph.own_count)],
        "cliques": [
            {"scope": scope, "separator": separator, "parent": parent}
            for scope, separator, parent in zip(
                clique_scopes, _lists(cliques.separators), cliques.parents.tolist(), strict=True
            )
        ],
        "tables": [
            {
                "scope": scope,
                "clique": clique,
                "child": scope[-1] if graph.directed else None,
                # JSON has no infinity, so a weight of zero is null.
                "logs": [log if log > -math.inf else None for log in logs[start:stop].tolist()],
            }
            for scope, clique, start, stop in zip(
                _lists(Ragged(scope_starts, scopes)),
                cliques.of_table.tolist(),
                value_starts[:-1],
                value_starts[1:],
                strict=True,
            )
        ],
    }


def _affordable(cliques: Cliques | None) -> Cliques:
    """A pass visits a clique's cells for each of its variables, tables and children."""
    if cliques is None:
        raise TooLarge(
            f"a click would take over {format_count(HOPELESS)} steps on this model's junction "
            f"tree, and a page allows {MOST_STEPS:,}",
            SHOW_THE_GRAPH,
        )
    inputs = np.concatenate([cliques.of_table, cliques.parents[:-1]])
    visits = np.diff(cliques.scopes.starts) + np.bincount(inputs, minlength=len(cliques.cells))
    if (steps := float(cliques.cells @ visits)) > MOST_STEPS:
        raise TooLarge(
            f"this model's junction tree has {format_count(cliques.cells.sum())} cells, so a click "
            f"would take {format_count(steps)} steps, and a page allows {MOST_STEPS:,}",
            SHOW_THE_GRAPH,
        )
    return cliques


def _lists(lists: Ragged) -> list[list[int]]:
    return [lists.of(number).tolist() for number in range(len(lists.starts) - 1)]


def printed_factors(model: DiscreteModel) -> list[dict[str, Any]]:
    """Each factor that is a table or a gate, as it prints, with the nodes that show it."""
    printed = []
    for factor in model.factors:
        if isinstance(factor, Factor):
            rows, label_columns = factor.printed_rows(_MOST_ROWS_SHOWN)
            scope = [model._domain.number(name) for name in factor.names]
            nodes = scope[-1:] if model._directed else scope
            if isinstance(factor, CPT):  # The panel names the child above the table.
                rows[0][label_columns:] = map(str, factor.child.states)
            printed.append({"nodes": nodes, "rows": rows, "labelColumns": label_columns})
    return printed


def guard_of(model: DiscreteModel) -> dict[str, Any] | None:
    """What `answers.js` needs to withhold every answer that `bayesnet.effects` could refuse.

    That guard asks how much of an answer rests on unsupported rows of the CPTs that it needs, and
    passes any share within the sampling error. The page counts the rows of all the CPTs below the
    forced variables, so its share is never the smaller. It cannot test latent variables or
    selection, and so with those it withholds whatever an intervention could change.
    """
    if not isinstance(model, BayesNet) or (provenance := model.provenance) is None:
        return None
    number, obstacle = model._domain.number, None
    if provenance.latent or provenance.through_latent:
        obstacle = f"they do not observe {listed(sorted(provenance.latent)) or 'every variable'}"
    elif model.graph.selected:
        obstacle = f"they were selected on {listed(sorted(model.graph.selected))}"
    return {
        "obstacle": obstacle,
        "forced": sorted(map(number, provenance.forced)),
        "trustsForced": provenance.trusted,
        "samplingError": math.sqrt(provenance.resolution) / 2,
        "unsupportedRows": [
            [number(name), np.flatnonzero(~learned.supported).tolist()]
            for name, learned in provenance.tables.items()
            if name not in provenance.forced and not learned.supported.all()
        ],
    }
