"""Diagrams of graphs: their marks, and the titles, posterior bars or CPTs in their nodes."""

from __future__ import annotations

from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import replace
from typing import Any

import networkx as nx
import numpy as np

from pgm.bayesnet.forcing import is_random
from pgm.core.continuous import AnyVariable
from pgm.core.cpt import CPT
from pgm.core.factor import Factor
from pgm.core.linear_gaussian import Distribution
from pgm.core.mixtures import Mixture
from pgm.core.names import Names, NameSet, as_names, plain_text
from pgm.graphs.base import CHILD, NamedGraph
from pgm.graphs.bidirected import CommonCauses
from pgm.graphs.dag import DAG
from pgm.graphs.triangulation import Triangulation
from pgm.plot import style
from pgm.plot.canvas import one_line
from pgm.plot.densities import curve_of
from pgm.plot.diagram import Diagram, Line, Meaning
from pgm.plot.layout import require_drawable
from pgm.plot.nodes import Node, bars_of
from pgm.plot.style import Look
from pgm.plot.tables import cpt_table
from pgm.runtime.arrays import Floats

_NODE_MEANINGS = {
    style.GIVEN: "given",
    style.SOFT: "soft evidence",
    style.FORCED: "intervention",
    style.UNOBSERVED: "unobserved",
    style.X_SET: "X",
    style.Y_SET: "Y",
    style.PRUNED: "pruned",
    style.CLOSED: "closed valve",
}
_EDGE_MEANINGS = {
    style.CUT: "cut edge",
    style.OPEN: "open path",
    style.FILL_IN: "fill-in",
    style.CAUSAL: "causal path",
    style.BIDIRECTED: "hidden common cause",
}


def graph_diagram(
    graph: NamedGraph,
    only: Names | None = None,
    given: Container[str] = (),
    soft: Container[str] = (),
    marks: Mapping[str, NameSet] | None = None,
) -> Diagram:
    """A `DAG`, `PDAG` or `Graph`, or the part of it among the nodes in `only`.

    `marks` stand in for the graph's own.
    """
    marks = graph.marks if marks is None else marks
    names = graph.nodes if only is None else [graph.nodes[i] for i in sorted(graph.numbered(only))]
    require_drawable(len(names), 0)
    number = {name: i for i, name in enumerate(names)}
    arrows, lines = (
        [(number[a], number[b]) for a, b in pairs if a in number and b in number]
        for pairs in graph.arrows_and_lines()
    )
    require_drawable(len(names), len(arrows) + len(lines))
    looks = [
        (given, style.GIVEN),
        (soft, style.SOFT),
        (marks.get("unobserved", ()), style.UNOBSERVED),
        (marks.get("exposure", ()), style.EXPOSURE),
        (marks.get("outcome", ()), style.OUTCOME),
    ]
    nodes = [_marked_node(marks, name, first_look(name, looks)) for name in names]
    edges = [Line(a, b, True) for a, b in arrows] + _downward(lines, arrows, len(names))
    if isinstance(graph, Triangulation):
        fill_in = set(map(frozenset, graph.fill_in))
        edges = [
            e._replace(look=style.FILL_IN) if {names[e.tail], names[e.head]} in fill_in else e
            for e in edges
        ]
    places = _places(graph, names, arrows)
    return keyed(Diagram(nodes, edges, places=places, layered=bool(arrows)))


def with_arcs(diagram: Diagram, causes: CommonCauses) -> Diagram:
    """Add those of these bidirected edges whose ends are both drawn."""
    number = {node.label: i for i, node in enumerate(diagram.nodes)}
    arcs = {
        cause: Line(number[a], number[b], True, style.BIDIRECTED)
        for cause, (a, b) in causes.items()
        if a in number and b in number
    }
    require_drawable(len(number), len(diagram.edges) + len(arcs))
    return keyed(diagram._replace(arcs=arcs))


def with_causal_paths(diagram: Diagram, dag: DAG, exposure: NameSet, outcome: NameSet) -> Diagram:
    """Stress each edge of a directed path that leaves the exposure and reaches the outcome."""
    onward = dag._without(dag._edges_at(CHILD, dag.numbered(exposure)))
    caused = exposure | onward.descendants(exposure)
    causing = outcome | onward.ancestors(outcome)
    causal = {(a, b) for a, b in onward.edges if a in caused and b in causing}
    edges = [
        e._replace(look=style.CAUSAL) if diagram.ends(e) in causal else e for e in diagram.edges
    ]
    return keyed(diagram._replace(edges=edges))


def with_forced(diagram: Diagram, cpts: Mapping[str, Distribution]) -> Diagram:
    """Mark the variables of an intervention, with the states that these CPTs make certain."""
    nodes = list(diagram.nodes)
    for number, node in enumerate(nodes):
        if node.label in cpts:
            cpt = cpts[node.label]
            if isinstance(cpt, CPT):
                state = one_line(cpt.child.states[int(cpt.values.argmax())], 22)
            else:
                state = f"{cpt.numbers[0]:.6g}"
            note = "drawn at random" if is_random(cpt) else f"forced to {state}"
            nodes[number] = replace(node, look=style.FORCED).noted(note)
    return keyed(diagram._replace(nodes=nodes))


def with_titles(diagram: Diagram, titles: Mapping[str, str]) -> Diagram:
    """Titles head their nodes. A name that says something else stays, in small, for queries."""
    nodes = list(diagram.nodes)
    for number, node in enumerate(nodes):
        if title := titles.get(node.label, "").strip():
            same = _letters(title) == _letters(node.label)
            name = "" if same else one_line(node.label)
            nodes[number] = replace(node, title=title, note=name).noted(node.note)
    return diagram._replace(nodes=nodes)


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, plain_text(text)))


def with_cpts(diagram: Diagram, cpt_of: Callable[[str], Distribution]) -> Diagram:
    """Each variable shows its CPT."""
    nodes = [replace(n, shape="box", table=cpt_table(cpt_of(n.label))) for n in diagram.nodes]
    return keyed(diagram._replace(nodes=nodes))


def with_bars(diagram: Diagram, marginals: Mapping[str, Factor | Mixture]) -> Diagram:
    """Each variable that has a distribution here shows it."""
    nodes = list(diagram.nodes)
    for number, node in enumerate(nodes):
        if node.label in marginals:
            factor = marginals[node.label]
            if isinstance(factor, Mixture):
                nodes[number] = replace(node, shape="box", curve=curve_of(factor))
                continue
            bars = bars_of(factor.variables[0].states, factor.values.tolist())
            nodes[number] = replace(node, shape="box", bars=bars)
    return keyed(diagram._replace(nodes=nodes))


def marginals_diagram(marginals: Mapping[str, Factor], only: Names | None) -> Diagram:
    """Distributions side by side, in reading order."""
    names = (
        list(marginals)
        if only is None
        else [variable_of(marginals[n]).name for n in as_names(only)]
    )
    require_drawable(len(names), 0)
    row, column = np.divmod(np.arange(len(names)), max(round(len(names) ** 0.5), 1))
    places = np.stack([column, -row / 2], axis=1)
    return with_bars(Diagram(list(map(Node, names)), [], places=places), marginals)


def variable_of(posterior: Factor | Mixture) -> AnyVariable:
    """The variable of a distribution over one."""
    return posterior.variable if isinstance(posterior, Mixture) else posterior.variables[0]


def _marked_node(marked: Mapping[str, NameSet], name: str, look: Look) -> Node:
    """Marks are written under the name. A box, by custom, is a node that is conditioned on."""
    marks = [mark for mark, names in marked.items() if name in names]
    held = "selected" in marks or "adjusted" in marks
    if look == style.UNOBSERVED:  # The key explains its dashes.
        marks.remove("unobserved")
    return Node(name, look, "box" if held else "ellipse", ", ".join(marks))


def first_look(
    member: object, looks: Sequence[tuple[Container[Any], Look]], otherwise: Look = style.PLAIN
) -> Look:
    """The look of the first group that has this member."""
    return next((look for members, look in looks if member in members), otherwise)


def keyed(diagram: Diagram) -> Diagram:
    """The diagram with a key to the looks that it uses."""
    shapes = {node.look: node.shape for node in diagram.nodes}
    if any(look.fill == style.GIVEN.fill for look in shapes):
        shapes.setdefault(style.GIVEN, "ellipse")
    if any(look.line == style.CLOSED.line for look in shapes):
        shapes.setdefault(style.CLOSED, "ellipse")
    if any(look.dashes == style.PRUNED.dashes for look in shapes):
        shapes.setdefault(style.PRUNED, "ellipse")
    lines = {edge.look for edge in (*diagram.edges, *diagram.arcs.values())}
    key = [Meaning(w, look, shapes[look]) for look, w in _NODE_MEANINGS.items() if look in shapes]
    key += [Meaning(w, look, "line") for look, w in _EDGE_MEANINGS.items() if look in lines]
    return diagram._replace(key=sorted(key, key=lambda meaning: meaning.words not in "XY"))


def _downward(
    lines: list[tuple[int, int]], arrows: list[tuple[int, int]], count: int
) -> list[Line]:
    """Undirected edges, each turned to agree with one order that the arrows follow."""
    graph = nx.DiGraph(arrows)
    graph.add_nodes_from(range(count))
    rank = {node: i for i, node in enumerate(nx.lexicographical_topological_sort(graph))}
    return [Line(*sorted(line, key=rank.__getitem__)) for line in lines]  # type: ignore[arg-type]


def _places(
    graph: NamedGraph, names: Sequence[str], arrows: list[tuple[int, int]]
) -> Floats | None:
    """The graph's positions, if all nodes have one. Programs differ on which way y grows."""
    if not all(name in graph.positions for name in names):
        return None
    places = np.array([graph.positions[name] for name in names]).reshape(-1, 2)
    rising = sum(np.sign(places[b, 1] - places[a, 1]) for a, b in arrows)
    return places * [1, -1] if rising > 0 else places
