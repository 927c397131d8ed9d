"""Whether a format can hold what is being saved, asked before anything is written."""

from __future__ import annotations

import pgm
from pgm.bayesnet import BayesNet
from pgm.core.continuous import Continuous
from pgm.core.factor import Factor
from pgm.formats.registry import FORMATS
from pgm.formats.shared.labels import require_labels
from pgm.formats.shared.outline import Outline, outline_of, require_room
from pgm.graphs.base import NamedGraph
from pgm.model import DiscreteModel, Model
from pgm.model.model import kind_of
from pgm.runtime.display import with_article
from pgm.runtime.errors import Advice, FormatError


def as_writable(thing: object, extension: str, relabel: bool) -> object:
    """What the format's module is to write: the thing itself, its graph, or its outline."""
    kind = with_article(kind_of(thing))
    holds, module = FORMATS[extension].holds, FORMATS[extension].module
    if holds == "anything":
        return thing
    if not isinstance(thing, Model | NamedGraph):
        if isinstance(thing, pgm.InfluenceDiagram):
            return _diagram_as_writable(thing, extension, relabel)
        if isinstance(thing, pgm.DynamicNet):
            return _dynamic_as_writable(thing, extension, relabel)
        raise FormatError(f"only models and graphs can be saved in this format, not {kind}")
    if holds in ("a Bayesian network", "a model") and isinstance(thing, BayesNet):
        _require_discrete(thing)
    if holds == "a Bayesian network":
        if not isinstance(thing, BayesNet):
            raise FormatError(f"{extension} holds Bayesian networks, not {kind}: save as .json")
        return _network_as_writable(thing, extension, relabel)
    if holds == "a model":
        if not isinstance(thing, DiscreteModel):
            raise FormatError(f".uai holds discrete models, not {kind}: save as .json")
        _require_joint(thing)
        require_room(factor for factor in thing.factors if isinstance(factor, Factor))
        if not relabel:
            module.require_numbered(thing)
    elif isinstance(thing, Model):
        if holds == "only a graph":
            raise FormatError(f"{extension} holds only a graph: save {kind} as .json")
        return thing.graph
    return thing


def _require_joint(model: DiscreteModel) -> None:
    if getattr(model, "inputs", ()):
        raise FormatError(
            ".uai has no place for the inputs of a conditional random field, which would load "
            "as a joint model",
            advice=[Advice("save as .json or .npz")],
        )


def _require_discrete(net: BayesNet) -> None:
    for name, variable in net.variables.items():
        if isinstance(variable, Continuous):
            raise FormatError(
                f"{name} is continuous, and only pgm's own format is written with such variables: "
                "save as .json"
            )


def _network_as_writable(net: BayesNet, extension: str, relabel: bool) -> Outline:
    rules = FORMATS[extension].module.LABELS
    try:
        require_labels(net, rules)
    except FormatError:
        if not relabel:
            raise
        return outline_of(net, rules, relabel=True)
    return outline_of(net, rules, relabel=False)


def _diagram_as_writable(diagram: pgm.InfluenceDiagram, extension: str, relabel: bool) -> object:
    """The module of a format that holds decisions says whether its programs assume recall."""
    from pgm.formats.shared.diagram_outline import stand_in_network, with_decisions

    holds, module = FORMATS[extension].holds, FORMATS[extension].module
    if holds == "a graph":
        return diagram.graph
    if not hasattr(module, "ASSUMES_RECALL"):
        raise FormatError(
            f"pgm writes no influence diagram as {extension}",
            advice=[Advice("save as .net, .xdsl, .xmlbif or .json")],
        )
    outline = as_writable(stand_in_network(diagram), extension, relabel)
    assert isinstance(outline, Outline)
    return with_decisions(outline, diagram, module.ASSUMES_RECALL)


def _dynamic_as_writable(dynamic: pgm.DynamicNet, extension: str, relabel: bool) -> object:
    from pgm.formats.shared.temporal_outline import first_step, with_later_steps

    if FORMATS[extension].holds == "a graph":
        return dynamic.graph
    if extension != ".xdsl":
        raise FormatError(
            f"pgm writes no dynamic network as {extension}",
            advice=[Advice("save as .json or .xdsl"), Advice("save some steps of it", "unroll")],
        )
    outline = as_writable(first := first_step(dynamic), extension, relabel)
    assert isinstance(outline, Outline)
    return with_later_steps(outline, first, dynamic)
