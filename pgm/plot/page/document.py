"""The page as one HTML document: its template, style and scripts, with a model's data inside."""

from __future__ import annotations

import html
import json
from dataclasses import dataclass
from importlib.resources import files
from string import Template
from typing import Any, get_args

from pgm.bayesnet import BayesNet
from pgm.core.evidence import Given
from pgm.core.names import unknown_name
from pgm.graphs.dag import DAG
from pgm.graphs.graph import Graph
from pgm.model import DiscreteModel
from pgm.plot.diagram import Arrangement
from pgm.plot.page.scene import require_showable, scene_of
from pgm.plot.page.tables import guard_of, printed_factors, tree_of
from pgm.runtime.checks import as_count
from pgm.runtime.display import with_article
from pgm.runtime.errors import Advice, InvalidInput

_SCRIPTS = [
    "elements",
    "figures",
    "propagate",
    "answers",
    "separation",
    "address",
    "viewport",
    "cards",
    "panel",
    "controls",
    "main",
]


@dataclass(frozen=True, repr=False)
class Page:
    """An interactive page. A notebook shows it, and `pgm.save` writes it as `.html`."""

    html: str
    """The whole document, which needs no server and no other file."""
    height: int
    """Its height in a notebook, in pixels."""

    def _repr_html_(self) -> str:
        """The sandbox keeps the page's script and style apart from the notebook's."""
        return (
            f'<iframe title="An interactive network" sandbox="allow-scripts" allow="fullscreen" '
            f'style="width: 100%; height: {self.height}px; border: 1px solid #8c939a66" '
            f'srcdoc="{html.escape(self.html)}"></iframe>'
        )

    def __repr__(self) -> str:
        return "<Page: a notebook shows it, and pgm.save(page, 'name.html') writes it>"


def explore(
    model: DiscreteModel | DAG | Graph,
    given: Given = None,
    *,
    layout: Arrangement = "auto",
    trust_tables: bool = False,
    height: int = 620,
) -> Page:
    """A page on which a click observes or forces a state, and every posterior follows.

    Args:
        model: A model of discrete variables. A `DAG` or `Graph` gets the separation view alone.
        given: The states that are observed when the page opens.
        layout: As for `pgm.draw`.
        trust_tables: Show every intervention on a learned network, as `do` would with this.
        height: The page's height in a notebook, in pixels.

    Raises:
        TooLarge: If a browser could not answer a click promptly.

    >>> page = pgm.explore(pgm.example("asia"), given={"dysp": "yes"})
    >>> pgm.save(page, "asia.html")
    """
    if layout not in get_args(Arrangement):
        raise unknown_name(layout, get_args(Arrangement), "layout")
    height = as_count(height, "the height")
    if isinstance(model, DiscreteModel):
        content = _model_content(model, given, layout, trust_tables)
    elif isinstance(model, BayesNet):
        raise InvalidInput(
            "a page has bars, and no densities for continuous variables",
            Advice("draw the network", "pgm.draw"),
        )
    elif not isinstance(model, DAG | Graph):
        raise InvalidInput(
            "a page shows a model of discrete variables, a DAG or a Graph, not "
            + with_article(type(model).__name__)
        )
    elif given is not None:
        raise InvalidInput("a graph has no states to observe: pick its Z on the page")
    else:
        content = scene_of(model, {}, layout) | {"title": "Graph", "given": [], "tree": None}
    return Page(_document(content), height)


def _model_content(
    model: DiscreteModel, given: Given, layout: Arrangement, trust_tables: bool
) -> dict[str, Any]:
    require_showable(len(model.variables), sum(map(len, model.variables.values())))
    if getattr(model, "inputs", ()):
        raise InvalidInput(
            "a page lets any variable go unobserved, which a conditional random field does not",
            Advice("draw it for given inputs", "pgm.draw"),
        )
    states, weights = model._domain.evidence(given)
    if len(weights):
        raise InvalidInput("a page observes one state of a variable, and not a set of them")
    tree = tree_of(model)  # It comes first, since it refuses a large model soonest.
    forced = model.forced if isinstance(model, BayesNet) else frozenset()
    return scene_of(model.graph, model.variables, layout, forced) | {
        "title": model.title or ("Bayesian network" if model._directed else "Markov network"),
        "given": [[node, state] for node, state in enumerate(states.tolist()) if state >= 0],
        "tree": tree,
        "factors": printed_factors(model),
        "guard": None if trust_tables else guard_of(model),
        "trusted": bool(trust_tables),
    }


def _document(content: dict[str, Any]) -> str:
    """Users' text enters only as JSON with no "<" in it, so it cannot end or open a tag."""
    data = json.dumps(content, separators=(",", ":"), allow_nan=False).replace("<", r"\u003c")
    script = "\n".join(_asset(f"{name}.js") for name in _SCRIPTS)
    return Template(_asset("page.html")).substitute(
        style=_asset("page.css"), data=data, script=script
    )


def _asset(name: str) -> str:
    return (files("pgm.plot.page") / "assets" / name).read_text(encoding="utf-8")
