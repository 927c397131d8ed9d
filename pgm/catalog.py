"""The built-in textbook models."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Literal, overload

import numpy as np
from numpy.typing import ArrayLike

from pgm.bayesnet import BayesNet, DiscreteBayesNet
from pgm.core.cpt import CPT
from pgm.core.factor import Factor
from pgm.core.names import plain_text, unknown_name
from pgm.core.variable import Variable
from pgm.markov.network import MarkovNet

if TYPE_CHECKING:
    from pgm.decision import InfluenceDiagram


@overload
def example(name: Literal["oil"]) -> InfluenceDiagram: ...  # type: ignore[overload-overlap]
@overload
def example(name: str) -> DiscreteBayesNet | MarkovNet: ...
def example(name: str) -> Any:
    """A textbook model: "asia", "sprinkler", "earthquake_radio", "chain", or the diagram "oil".

    >>> pgm.example("earthquake_radio").graph
    DAG('E -> R; E -> A; B -> A; A -> C')
    """
    if plain_text(name) not in EXAMPLES:
        raise unknown_name(name, EXAMPLES, "example")
    return EXAMPLES[plain_text(name)]()


def _asia() -> BayesNet:
    """The chest clinic of Lauritzen and Spiegelhalter (1988), with the published figures."""
    return _yes_or_no(
        "Asia",
        {
            "asia": 0.01,
            "tub | asia": [0.05, 0.01],
            "smoke": 0.5,
            "lung | smoke": [0.1, 0.01],
            "bronc | smoke": [0.6, 0.3],
            "either | lung tub": [[1, 1], [1, 0]],
            "xray | either": [0.98, 0.05],
            "dysp | bronc either": [[0.9, 0.8], [0.7, 0.1]],
        },
    )


def _sprinkler() -> BayesNet:
    """Wet grass, from the sprinkler or from rain, both of which depend on the clouds."""
    return _yes_or_no(
        "Sprinkler",
        {
            "Cloudy": 0.5,
            "Sprinkler | Cloudy": [0.1, 0.5],
            "Rain | Cloudy": [0.8, 0.2],
            "WetGrass | Sprinkler Rain": [[0.99, 0.9], [0.9, 0]],
        },
    )


def _earthquake_radio() -> BayesNet:
    """An Earthquake or a Burglary sets off the Alarm, which brings a Call; Radio reports quakes.

    The numbers are positive and all differ, and the graph is a perfect map of them.
    """
    return _yes_or_no(
        "Earthquake and radio",
        {
            "E": 0.02,
            "R | E": [0.9, 0.001],
            "B": 0.05,
            "A | E B": [[0.97, 0.3], [0.94, 0.01]],
            "C | A": [0.8, 0.04],
        },
    )


def _chain() -> MarkovNet:
    """A–B–C–D–E. No table has rank one, so the graph is a perfect map of the numbers."""
    variables = [Variable(name, 2) for name in "ABCDE"]
    tables = [[[5, 1], [1, 2]], [[3, 1], [2, 4]], [[1, 6], [3, 1]], [[4, 1], [2, 7]]]
    return MarkovNet(map(Factor, pairwise(variables), tables), title="Chain")


def _oil() -> InfluenceDiagram:
    """Raiffa's oil wildcatter (1968), who may pay for a seismic test before choosing to drill."""
    from pgm.decision import Decision, InfluenceDiagram, Utility

    oil = Variable("Oil", ["dry", "wet", "soaking"])
    result = Variable("Result", ["closed", "open", "diffuse", "none"])
    test = Variable("Test", ["yes", "no"])
    drill = Variable("Drill", ["yes", "no"])
    if_tested = [[0.1, 0.3, 0.6, 0], [0.3, 0.4, 0.3, 0], [0.5, 0.4, 0.1, 0]]
    return InfluenceDiagram(
        [
            CPT(oil, [0.5, 0.3, 0.2]),
            Decision(test),
            CPT(result, np.array([if_tested, [[0, 0, 0, 1]] * 3]), [test, oil]),
            Decision(drill, knows=[test, result]),
            Utility("Cost", [-10, 0], [test]),
            Utility("Payoff", [[-70, 0], [50, 0], [200, 0]], [oil, drill]),
        ],
        title="Oil wildcatter",
    )


def _yes_or_no(title: str, probabilities: Mapping[str, ArrayLike]) -> BayesNet:
    """A network from P(child = yes) for each "child | parents", with yes first on every axis."""
    cpts = []
    for family, yes in probabilities.items():
        child, *parents = (
            Variable(name, ["yes", "no"]) for name in family.replace("|", "").split()
        )
        table = np.stack([yes, np.round(1 - np.asarray(yes), 12)], axis=-1)
        cpts.append(CPT(child, table, parents))
    return BayesNet(cpts, title=title)


EXAMPLES: dict[str, Callable[[], Any]] = {
    "asia": _asia,
    "sprinkler": _sprinkler,
    "earthquake_radio": _earthquake_radio,
    "chain": _chain,
    "oil": _oil,
}
