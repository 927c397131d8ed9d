"""Graphs as tables: adjacency matrices, and from/to tables with a row for each edge.

The labels tell which of the two a table is. A matrix has the same names down its side as along its
top, and a from/to table has two columns that say which end they hold. In either, an edge that is
there in both directions is undirected, unless the graph must be directed.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pgm.core.label_values import value_of
from pgm.core.names import Names, as_ordered_names, check_name, listed, refuse_repeats
from pgm.data.frames import UserTable, as_table
from pgm.graphs.base import BYTES_AN_EDGE
from pgm.graphs.text import Edge, Links
from pgm.runtime.errors import Advice, InvalidInput
from pgm.runtime.memory import require_memory

if TYPE_CHECKING:
    from pgm.graphs.base import NamedGraph

_ENDS = [("from", "to"), ("parent", "child"), ("source", "target")]
_NAME_THE_ENDS = Advice("name the columns of a list of edges 'from' and 'to'")
_NAME_THE_ROWS = Advice("give a matrix's rows the same names as its columns")


def read_frame(frame: Any, directed: bool | None) -> Links:
    """The nodes and edges of a DataFrame of either form."""
    table = as_table(frame)
    frame, names = table.frame, table.names
    side = list(map(str, frame.index))
    if names and sorted(side) == sorted(names):
        return _read_matrix(frame.to_numpy(), side, names, directed)
    if len(names) > 1 and tuple(names) not in _ENDS:
        first = list(map(str, frame.iloc[:, 0]))
        if sorted(first) == sorted(names[1:]):
            return _read_matrix(frame.iloc[:, 1:].to_numpy(), first, names[1:], directed)

    ends = _end_columns(table)
    # Rows with no names can only be in the order of the columns.
    may_be_matrix = side == list(map(str, range(len(names))))
    if may_be_matrix and ends is None and len(names) != 2:
        return _read_matrix(frame.to_numpy(), names, names, directed)
    if may_be_matrix and all(value_of(cell) in (0, 1) for cell in frame.to_numpy().flat):
        raise InvalidInput(
            "this table could be an adjacency matrix or a list of edges",
            _NAME_THE_ROWS,
            Advice("give the edges as pairs"),
        )
    if ends is None:
        raise InvalidInput(
            f"a table with the columns {listed(names)} is neither a list of edges nor an "
            "adjacency matrix",
            _NAME_THE_ENDS,
            _NAME_THE_ROWS,
        )
    return _read_edge_list(table, ends, directed)


def read_array(cells: Any, nodes: Names, directed: bool | None) -> Links:
    """The edges of a matrix whose rows and columns are both in the order of `nodes`."""
    names = as_ordered_names(nodes, "the nodes of a matrix")
    if not names:
        raise InvalidInput("an adjacency matrix needs names", Advice("give them", nodes=...))
    if {len(cells), *map(np.size, cells)} != {len(names)}:
        size = len(names)
        raise InvalidInput(f"the adjacency matrix of {size} nodes must be {size} × {size}")
    return _read_matrix(np.asarray(cells), names, names, directed)


def _read_matrix(
    cells: Any, parents: Sequence[str], children: Sequence[str], directed: bool | None
) -> Links:
    refuse_repeats(tuple(children), "the columns of the matrix")
    rows, columns = np.nonzero(cells != 0 if cells.dtype.kind in "biuf" else _not_zero(cells))
    require_memory(BYTES_AN_EDGE * len(rows), f"a graph of {len(rows):,} edges")
    places = zip(rows.tolist(), columns.tolist(), strict=True)
    edges = [(parents[row], children[column]) for row, column in places]
    for (parent, child), cell in zip(edges, cells[rows, columns].tolist(), strict=True):
        if value_of(cell) != 1:
            raise InvalidInput(
                f"an adjacency matrix holds only 0 and 1, but the row {parent} has {cell!r} in the "
                f"column {child}",
                Advice(
                    "put 1 wherever the row's node is a parent of the column's, and 0 elsewhere"
                ),
            )
    links = Links(list(children), edges, [])
    if directed:
        return links
    links = _with_both_ways_undirected(links)
    if directed is False and links.arrows:
        a, b = links.arrows[0]
        raise InvalidInput(
            f"an undirected graph's matrix is symmetric, but this joins {a} to {b} and not {b} to "
            f"{a}",
            Advice("put 1 in both cells"),
        )
    return links


def _not_zero(cells: Any) -> Any:
    """For cells of mixed types, or a file's text."""
    picks, labels = pd.factorize(cells.ravel(), use_na_sentinel=False)
    return np.array([value_of(label) != 0 for label in labels])[picks].reshape(cells.shape)


def _end_columns(table: UserTable) -> tuple[int, int] | None:
    pairs = [(table.find(tail), table.find(head)) for tail, head in _ENDS]
    found = [(tail, head) for tail, head in pairs if tail is not None and head is not None]
    if len(found) > 1:
        spellings = listed("/".join(table.names[end] for end in pair) for pair in found)
        raise InvalidInput(f"the edges could be in any of {spellings}", Advice("keep only one"))
    return found[0] if found else None


def _read_edge_list(table: UserTable, ends: tuple[int, int], directed: bool | None) -> Links:
    rows = len(table.frame)
    kinds = table.find("directed")
    require_memory(BYTES_AN_EDGE * rows, f"a graph of {rows:,} edges")
    tails, heads = ([_name_in(cell) for cell in table.arrays[end]] for end in ends)
    flags = [directed is not False] * rows if kinds is None else table.arrays[kinds]
    links = Links([], [], [])
    for tail, head, flag in zip(tails, heads, flags, strict=True):
        if tail is None and head is not None:
            raise InvalidInput(f"an edge to {head} has nothing under {table.names[ends[0]]!r}")
        links.nodes.extend(filter(None, (tail, head)))
        if tail is not None and head is not None:
            if (is_arrow := value_of(flag)) not in (0, 1):
                raise InvalidInput(
                    f"'directed' must be true or false, but from {tail} to {head} it is {flag!r}"
                )
            (links.arrows if is_arrow else links.lines).append((tail, head))
    return _with_both_ways_undirected(links) if directed is None else links


def _name_in(cell: Any) -> str | None:
    if pd.isna(cell) is True or cell == "":
        return None
    # An empty cell turns a column of whole numbers into floats.
    return check_name(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def _with_both_ways_undirected(links: Links) -> Links:
    present = set(links.arrows)
    arrows, lines = list[Edge](), links.lines
    for a, b in links.arrows:
        (lines if (b, a) in present else arrows).append((a, b))
    return Links(links.nodes, arrows, lines)


def matrix_of(graph: NamedGraph) -> pd.DataFrame:
    """The adjacency matrix, with a row for each parent and a column for each child."""
    count = len(graph.nodes)
    arrows, lines = graph.arrows_and_lines()
    require_memory(
        8 * count**2, f"a matrix of {count:,} nodes", Advice("list the edges", "to_frame")
    )
    cells = np.zeros((count, count), np.int64)
    cells[*graph._numbered_edges([*arrows, *lines])] = 1
    cells[*graph._numbered_edges(lines)[::-1]] = 1
    return pd.DataFrame(cells, list(graph.nodes), list(graph.nodes), copy=False)


def edge_list_of(graph: NamedGraph, with_kinds: bool) -> pd.DataFrame:
    """The from/to table, with the column `directed` if asked."""
    arrows, lines = graph.arrows_and_lines()
    joined = {name for edge in (*arrows, *lines) for name in edge}
    alone = [(name, None) for name in graph.nodes if name not in joined]
    frame = pd.DataFrame([*arrows, *lines, *alone], columns=["from", "to"])
    if with_kinds:
        frame["directed"] = np.arange(len(frame)) < len(arrows)
    return frame
