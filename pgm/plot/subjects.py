"""Which pictures there are of each thing, and which of them is the default."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from typing import Any

import numpy as np

import pgm
from pgm.core.factor import Factor
from pgm.core.joint_mixture import JointMixture
from pgm.core.marginals import Marginals
from pgm.core.mixtures import Mixture
from pgm.core.names import Names, as_mapping, listed
from pgm.core.structured import Coupling
from pgm.graphs.base import BYTES_AN_EDGE, NamedGraph
from pgm.graphs.dag import DAG
from pgm.graphs.dseparation.explanation import Explanation
from pgm.graphs.junction_tree import JunctionTree
from pgm.graphs.marks import merged_marks
from pgm.model import DiscreteModel, Model
from pgm.model.model import kind_of
from pgm.plot import graphs
from pgm.plot.canvas import Canvas
from pgm.plot.charts import Chart, history_chart, traces_chart
from pgm.plot.densities import density_chart, joint_chart
from pgm.plot.diagram import Diagram
from pgm.plot.layout import require_drawable
from pgm.plot.request import Request
from pgm.plot.separation import explanation_diagram
from pgm.plot.structures import factor_graph_diagram, junction_tree_diagram
from pgm.runtime.display import with_article
from pgm.runtime.errors import Advice, InvalidInput, NotIdentified, TooLarge
from pgm.runtime.memory import require_memory

Picture = Canvas | Chart

MOST_WITH_BARS = 60
_MOST_UNITS_IN_A_LAYER, _MOST_UNITS_IN_A_RING = 16, 12
_MOST_STATES_IN_A_LAYER = 8  # Their names, such as smoke=yes, are long.
_MOST_EDGES_BUILT = 2_000_000
_MARGINALS = "marginals must map names to distributions, as chains.marginals() does"


def picture_of(thing: Any, kind: str | None, request: Request) -> Picture:
    """The picture of this kind, or else the one that suits the thing and its size.

    Any object can be drawn if its `_drawn_as()` returns another thing and the options of `draw` for
    it. The caller's own options come first.
    """
    if hasattr(thing, "_drawn_as"):
        other, options = thing._drawn_as()
        defaults = {option: value for option, value in options.items() if option != "kind"}
        return picture_of(other, kind or options.get("kind"), request.over(defaults))
    if isinstance(thing, Model) and request.titles:
        request = request.over({"title": thing.title})
    kinds = _kinds(thing, request)
    name = with_article(kind_of(thing))
    if kind is not None and kind not in kinds:
        raise InvalidInput(f"{name} has no picture {kind!r}; its kinds are {listed(kinds)}")
    kind = kind or next(iter(kinds))
    _refuse_unused_options(thing, kind, request)
    found = kinds[kind]()
    if isinstance(found, Chart):
        return found if request.title is None else found._replace(title=request.title)
    if isinstance(found, Canvas):
        return found
    if request.is_styled:
        found = request.styled(found, _names_of(thing))
    if request.titles and kind != "junction_tree":
        found = graphs.with_titles(found, _titles_in(thing))
    return request.drawn(found)


def _refuse_unused_options(thing: Any, kind: str, request: Request) -> None:
    name = with_article(kind_of(thing))
    marks_evidence = kind in ("marginals", "cpts") or (kind == "graph" and not _is_machine(thing))
    shows_evidence = kind == "image" or (marks_evidence and isinstance(thing, Model | NamedGraph))
    if request.has_evidence and not (shows_evidence or isinstance(thing, pgm.InfluenceDiagram)):
        raise InvalidInput(f"the picture {kind!r} of {name} does not show evidence")
    if request.marginals is not None and not (kind == "marginals" and isinstance(thing, Model)):
        raise InvalidInput("marginals fill the bars of a model's picture 'marginals' only")
    if request.shape is not None and not (
        kind == "weights" and isinstance(thing, pgm.RBM | pgm.rbm.RBMStack)
    ):
        raise InvalidInput("a shape is only for the picture 'weights' of an RBM")
    of_variables = kind in ("marginals", "cpts", "policies", "triangulation") or marks_evidence
    if request.is_styled and not of_variables:
        raise InvalidInput(f"the picture {kind!r} of {name} takes no colours or widths")
    has_roles = request.exposure is not None or request.outcome is not None
    if has_roles and not (of_variables and isinstance(thing, Model | NamedGraph)):
        raise InvalidInput(f"the picture {kind!r} of {name} takes no exposure or outcome")


Kinds = dict[str, Callable[[], Diagram | Picture]]


def _kinds(thing: Any, request: Request) -> Kinds:
    """The pictures of a thing, the default first."""
    only = request.only
    if request.assignment is not None:
        from pgm.plot.labelling import labelling_chart

        return {"image": lambda: labelling_chart(thing, request)}
    if isinstance(thing, NamedGraph):
        return {"graph": lambda: _with_bidirected(thing, request)}
    if isinstance(thing, JunctionTree):
        return {"junction_tree": lambda: junction_tree_diagram(thing, only)}
    if isinstance(thing, Explanation):
        return {"graph": lambda: explanation_diagram(thing, only)}
    if isinstance(thing, Marginals):
        return {"marginals": lambda: graphs.marginals_diagram(thing, only)}
    if isinstance(thing, Mixture):
        return {"density": lambda: density_chart(thing)}
    if isinstance(thing, JointMixture):
        return {"density": lambda: joint_chart(thing)}
    if isinstance(thing, Model):
        return _kinds_of_model(thing, request)
    return _kinds_of_other(thing, request)


def _kinds_of_other(thing: Any, request: Request) -> Kinds:
    """The pictures of rarer things, whose modules a picture of a network does not wait for."""
    from pgm.plot import machines
    from pgm.plot.decisions import DecisionSubject, decision_kinds
    from pgm.plot.findings import Findings, findings_chart
    from pgm.plot.time import TimeSubject, time_kinds

    only = request.only
    if isinstance(thing, Findings):
        return {"chart": lambda: findings_chart(thing, only)}
    if isinstance(thing, pgm.DynamicNet):
        return {**time_kinds(thing, request), "history": lambda: _fitting_chart(thing.fitting)}
    if isinstance(thing, TimeSubject):
        return {**time_kinds(thing, request)}
    if isinstance(thing, DecisionSubject):
        return {**decision_kinds(thing, request)}
    if isinstance(thing, pgm.rbm.RBMStack):
        return {"weights": lambda: machines.stack_weights(thing, only, request.shape)}
    if hasattr(thing, "kept_sweeps"):
        return {"traces": lambda: traces_chart(thing, only)}
    if hasattr(thing, "select_dtypes"):
        return {"history": lambda: history_chart(thing)}
    if isinstance(getattr(thing, "history", None), tuple):
        return {"history": lambda: _fitting_chart(thing)}
    raise InvalidInput(
        "draw takes a graph, a model, marginals, a junction tree, an explanation, chains or a "
        "training history, and what dynamic networks and influence diagrams answer; "
        f"not {with_article(kind_of(thing))}"
    )


def _kinds_of_model(model: Model, request: Request) -> Kinds:
    only = request.only
    kinds: Kinds = {}
    if isinstance(model, DiscreteModel | pgm.BayesNet):
        kinds["graph"] = lambda: _marked_model(model, request)
        kinds["marginals"] = lambda: _with_marginals(model, request)
        kinds |= _kinds_of_discrete(model, request) if isinstance(model, DiscreteModel) else {}
        kinds["history"] = lambda: _fitting_chart(getattr(model, "fitting", None))
    if isinstance(model, pgm.BayesNet):
        kinds["cpts"] = lambda: graphs.with_cpts(_marked_model(model, request), model.cpt)
    if _is_machine(model):
        own = _kinds_of_machine(model, request)
        kinds, default = kinds | own, next(iter(own))
    else:
        default = "marginals" if len(only or model.variables) <= MOST_WITH_BARS else "graph"
    if request.has_evidence or request.marginals is not None:
        default = "marginals" if "marginals" in kinds else default
    return {default: kinds[default]} | kinds


def _kinds_of_discrete(model: DiscreteModel, request: Request) -> Kinds:
    only = request.only
    return {
        "factor_graph": lambda: factor_graph_diagram(model, only),
        "triangulation": lambda: _marked(_drawable_tree(model, only).triangulation, request),
        "junction_tree": lambda: junction_tree_diagram(_drawable_tree(model, only), only),
    }


def _kinds_of_machine(model: Any, request: Request) -> Kinds:
    from pgm.plot import machines

    only = request.only
    kinds: Kinds = {}
    if isinstance(model, pgm.RBM):
        kinds["graph"] = lambda: request.drawn(*machines.rbm_diagram(model, only))
        kinds["weights"] = lambda: machines.rbm_weights(model, only, request.shape)
        kinds["history"] = lambda: history_chart(model.history)
        most = _MOST_STATES_IN_A_LAYER if model.states else _MOST_UNITS_IN_A_LAYER
        small = max(model.weights.shape) <= most and request.shape is None
        default = "graph" if small else "weights"
    else:
        kinds["graph"] = lambda: machines.boltzmann_diagram(model, only)
        kinds["weights"] = lambda: machines.boltzmann_weights(model, only)
        default = "graph" if len(only or model.weights) <= _MOST_UNITS_IN_A_RING else "weights"
    return {default: kinds[default]} | kinds


def _is_machine(thing: object) -> bool:
    """A graph or a network is known to be none without importing the machines."""
    if isinstance(thing, NamedGraph | pgm.BayesNet):
        return False
    return isinstance(thing, pgm.RBM | pgm.BoltzmannMachine)


def _names_of(thing: Any) -> Collection[str]:
    """The variables of a model, of marginals, of a graph or of an explanation."""
    if isinstance(thing, Model):
        return thing.variables
    thing = getattr(thing, "diagram", thing)  # That of a strategy.
    return thing if isinstance(thing, Marginals) else set(getattr(thing, "graph", thing).nodes)


def _titles_in(thing: Any) -> dict[str, str]:
    """The title of each variable of a model or of marginals."""
    if isinstance(thing, Marginals):
        return {name: graphs.variable_of(factor).title for name, factor in thing.items()}
    if isinstance(thing, DiscreteModel | pgm.BayesNet):
        return {name: variable.title for name, variable in thing.variables.items()}
    return {}


def _graph_of(model: Any, only: Names | None) -> NamedGraph:
    """A model's graph, which is not built if it is sure to be too large."""
    require_drawable(len(model.variables) if only is None else 0, 0)
    edges = sum(int(np.count_nonzero(f.weights)) for f in model.factors if isinstance(f, Coupling))
    require_drawable(0, edges if only is None or edges > _MOST_EDGES_BUILT else 0)
    require_memory(BYTES_AN_EDGE * edges, f"a graph of {edges:,} edges")
    graph: NamedGraph = model.graph
    return graph


def _drawable_tree(model: DiscreteModel, only: Names | None) -> JunctionTree:
    _graph_of(model, only)
    return model.junction_tree()


def _marked(graph: NamedGraph, request: Request) -> Diagram:
    given, soft, exposure, outcome = (
        graph.named(graph.numbered(names))
        for names in (request.observed, request.weighed, request.exposure, request.outcome)
    )
    marks = merged_marks(graph.marks, {"exposure": exposure, "outcome": outcome})
    diagram = graphs.graph_diagram(graph, request.only, given, soft, marks)
    has_effect = "exposure" in marks and "outcome" in marks
    if isinstance(graph, DAG) and has_effect and request.edge_colors is None:
        return graphs.with_causal_paths(diagram, graph, marks["exposure"], marks["outcome"])
    return diagram


def _with_bidirected(graph: NamedGraph, request: Request) -> Diagram:
    """A node that stands for a bidirected edge is drawn as that edge, unless an option names it."""
    coloured = as_mapping(
        {} if request.node_colors is None else request.node_colors,
        "node_colors maps names to colours",
    )
    named = {*request.observed, *request.weighed, *(request.only or ()), *coloured}
    causes = {name: ends for name, ends in graph._common_causes.items() if name not in named}
    if not causes:
        return _marked(graph, request)
    return graphs.with_arcs(_marked(graph.without(list(causes)), request), causes)


def _marked_model(model: DiscreteModel | pgm.BayesNet, request: Request) -> Diagram:
    checked = getattr(model._domain, "mixed_evidence", model._domain.evidence)
    checked(request.given, request.likelihood)  # Wrong states are refused.
    diagram = _marked(_graph_of(model, request.only), request)
    if isinstance(model, pgm.BayesNet):
        return graphs.with_forced(diagram, {name: model.cpt(name) for name in model.forced})
    return diagram


def _with_marginals(model: DiscreteModel | pgm.BayesNet, request: Request) -> Diagram:
    diagram = _marked_model(model, request)
    marginals = request.marginals
    if marginals is None:
        try:
            marginals = model.marginals(request.given, request.likelihood)
        except (TooLarge, NotIdentified) as error:
            raise type(error)(
                error.reason, Advice("draw no bars", kind="graph"), *error.advice
            ) from None
    elif not isinstance(marginals, Mapping) or not all(
        isinstance(factor, Mixture | Factor)
        and len(getattr(factor, "names", [name])) == 1
        and graphs.variable_of(factor).name == model.variables[name].name
        for name, factor in marginals.items()
    ):
        raise InvalidInput(_MARGINALS)
    return graphs.with_bars(diagram, as_mapping(marginals, _MARGINALS))


def _fitting_chart(fitting: Any) -> Chart:
    import pandas as pd

    objective = getattr(fitting, "history", ())
    steps = pd.RangeIndex(1, len(objective) + 1, name="step")
    return history_chart(pd.DataFrame({"objective per case": objective}, steps))
