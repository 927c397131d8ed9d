"""The reasons behind a separation answer: what pruning did, and which valves are open."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from pgm.core.independence import Independence
from pgm.core.names import Names, NameSet, listed
from pgm.graphs.base import set_text
from pgm.graphs.dag import DAG
from pgm.graphs.dseparation.pruning import Pruning, pruning_test
from pgm.graphs.dseparation.valves import WITHOUT_PATHS, Path, Valves
from pgm.graphs.graph import Graph
from pgm.graphs.independence_graph import IndependenceGraph
from pgm.runtime.display import Displayed
from pgm.runtime.errors import TooLarge
from pgm.runtime.memory import require_memory

MOST_PATHS = 10_000
_MOST_LISTED = 200
_BYTES_A_VALVE = 400


@dataclass(frozen=True, repr=False)
class Explanation(Displayed):
    """A separation answer with its reasons. It is truthy when the sets are separated."""

    graph: IndependenceGraph
    x: NameSet
    y: NameSet
    given: NameSet
    separated: bool
    pruned: tuple[str, ...]
    """The nodes deleted: a DAG's leaves, in order, or an undirected graph's given nodes."""
    cut: tuple[tuple[str, str], ...]
    """The edges deleted after that, because they leave a given node."""
    open_path: Path | None
    """A shortest open path, if the sets are not separated."""
    paths: tuple[Path, ...] | None
    """Every path between the sets, if they were asked for."""

    @property
    def pruned_graph(self) -> DAG | Graph:
        """What is left of the graph, in which the sets are connected or not."""
        graph = self.graph
        deleted = set(self.pruned)
        cut = set(self.cut)
        nodes = [node for node in graph.nodes if node not in deleted]
        edges = [edge for edge in graph.edges if deleted.isdisjoint(edge) and edge not in cut]
        positions = {node: place for node, place in graph.positions.items() if node not in deleted}
        marks = {mark: names - deleted for mark, names in graph.marks.items()}
        return (DAG if graph.is_directed() else Graph)(edges, nodes, positions=positions, **marks)

    def __bool__(self) -> bool:
        return self.separated

    @property
    def verdict(self) -> str:
        """The answer in a sentence, and in a second that for the selected cases if it differs."""
        return verdict(self.graph, self.x, self.y, self.given)

    def __repr__(self) -> str:
        lines = [self.verdict, *(f"{n}. {step}" for n, step in enumerate(self._steps(), 1))]
        if self.open_path is not None:
            lines.append(f"An open path: {self.open_path}")
            if self.graph.is_directed():
                valves = self.open_path.valves or ["one edge has no valve"]
                lines += [f"  {valve}" for valve in valves]
        if self.paths is not None:
            lines.append(f"Every path ({len(self.paths)}):")
            for path in self.paths:
                lines.append(f"  {path}: {'open' if path.open else 'closed'}")
                lines += [f"    {valve}" for valve in path.valves if not valve.open]
        return "\n".join(lines)

    def _steps(self) -> list[str]:
        deleted = listed(self.pruned, _MOST_LISTED) or "none"
        outcome = "disconnected" if self.separated else "connected"
        last = f"In what is left, {set_text(self.x)} and {set_text(self.y)} are {outcome}."
        if not self.graph.is_directed():
            return [f"Given nodes deleted: {deleted}", last]
        cut = listed((f"{parent} → {child}" for parent, child in self.cut), _MOST_LISTED) or "none"
        return [
            f"Leaves deleted: {deleted}",
            f"Edges cut, because they leave a given node: {cut}",
            last,
        ]


def explain(
    graph: IndependenceGraph, x: Names, y: Names, given: Names | None, all_paths: bool
) -> Explanation:
    """Do the pruning test step by step, and if the sets are connected, show an open path."""
    xs, ys, zs = graph.numbered_query(x, y, given)
    x = graph.named(xs)
    y = graph.named(ys)
    given = graph.named(zs)
    if isinstance(graph, DAG):
        test = pruning_test(graph, x, y, given)
    else:
        test = Pruning(graph._separated(x, y, given), deleted=tuple(given), cut=())
    valves = Valves(graph, zs)
    open_path = None if test.separated else valves.shortest_open_path(xs, ys)
    paths = _kept(valves.all_paths(xs, ys)) if all_paths else None
    return Explanation(graph, x, y, given, test.separated, test.deleted, test.cut, open_path, paths)


def _kept(paths: Iterable[Path]) -> tuple[Path, ...]:
    """The paths, unless they are too many to read or to hold."""
    kept, valves = list[Path](), 0
    for path in paths:
        if len(kept) == MOST_PATHS:
            raise TooLarge(f"there are over {MOST_PATHS:,} paths", WITHOUT_PATHS)
        kept.append(path)
        valves += len(path.nodes)
        require_memory(_BYTES_A_VALVE * valves, "listing the paths", WITHOUT_PATHS)
    return tuple(kept)


def verdict(graph: IndependenceGraph, x: NameSet, y: NameSet, given: NameSet) -> str:
    """The answer to a separation query in words."""
    word = "d-separated" if graph.is_directed() else "separated"
    answers = {True: word, False: f"not {word}"}
    separated = graph.implies(Independence(x, y, given))
    condition = set_text(given) if given else "nothing"
    text = f"{set_text(x)} and {set_text(y)} are {answers[separated]} given {condition}."
    if graph.selected and separated_when_selected(graph, x, y, given) != separated:
        selected = set_text(graph.selected)
        text += f" Among the cases selected on {selected}, they are {answers[not separated]}."
    return text


def separated_when_selected(
    graph: IndependenceGraph, x: NameSet, y: NameSet, given: NameSet
) -> bool:
    """The answer with the graph's selected nodes given too."""
    return graph.implies(Independence(x, y, given | graph.selected - x - y))
