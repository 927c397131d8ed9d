"""An influence diagram as a format's writer is to spell it out.

Programs differ on what the arcs into a decision mean. Hugin and aGrUM take them as all that it
knows, so for them the arcs that recall implies are written out. GeNIe assumes recall, and wants a
path through the decisions. An annotation tells pgm's readers which arcs were drawn.
"""

import numpy as np

from pgm.bayesnet import BayesNet
from pgm.core.cpt import CPT
from pgm.core.variable import Variable
from pgm.decision import Decision, InfluenceDiagram, Utility
from pgm.decision.declaring import unordered_pairs
from pgm.formats.shared.diagram_builder import DRAWN_ARCS, NO_RECALL, UTILITY, forgets
from pgm.formats.shared.outline import Outline
from pgm.graphs.dag import DAG
from pgm.runtime.errors import Advice, FormatError

_UTILITY_STATES = (UTILITY, "unused")  # Two, since some formats would add a second.


def stand_in_network(diagram: InfluenceDiagram) -> BayesNet:
    """A network with all the diagram's labels, in which decisions and utilities have no parents."""
    cpts = [node if isinstance(node, CPT) else _stand_in(node) for node in diagram.nodes.values()]
    return BayesNet(cpts, title=diagram.title, positions=diagram.positions)


def _stand_in(node: Decision | Utility) -> CPT:
    if isinstance(node, Decision):
        variable = node.variable
    else:
        variable = Variable(node.name, _UTILITY_STATES, title=node.title)
    return CPT(variable, np.full(len(variable), 1 / len(variable)))


def with_decisions(net: Outline, diagram: InfluenceDiagram, assumes_recall: bool) -> Outline:
    """The outline of the stand-in network, completed."""
    written = {old: net.cpts[new].child for old, new in zip(diagram.nodes, net.cpts, strict=True)}
    knows, utilities = {}, {}
    for name, known in _arcs_into_decisions(diagram, assumes_recall).items():
        knows[written[name].name] = [written[parent].name for parent in known]
        if diagram.recall:
            drawn = str(len(diagram.decisions[name].knows))
            net.annotations[written[name].name][DRAWN_ARCS] = drawn
        elif assumes_recall:
            net.annotations[written[name].name][NO_RECALL] = "true"
    for name, utility in diagram.utilities.items():
        parents = [written[parent.name] for parent in utility.parents]
        values = net.in_file_order(utility.values, [parent.name for parent in parents])
        utilities[written[name].name] = Utility(name, values, parents)

    net = net._replace(knows=knows, utilities=utilities)
    edges = [(parent, name) for name in net.cpts for parent in net.parents_of(name)]
    order = DAG(edges, list(net.cpts)).topological_order
    return net._replace(parents_first=list(order))


def _arcs_into_decisions(diagram: InfluenceDiagram, assumes_recall: bool) -> dict[str, list[str]]:
    """Those that were drawn, then those that the format's programs need to read it the same way."""
    arcs = {name: list(decision.knows) for name, decision in diagram.decisions.items()}
    if not assumes_recall:
        return {name: list(dict.fromkeys([*arcs[name], *diagram.known_at(name)])) for name in arcs}
    if forgets(diagram):
        raise FormatError(
            "in this format every decision recalls the earlier ones, unlike those of this diagram",
            advice=[Advice("save as .net, .xmlbif or .json")],
        )
    for first, then in unordered_pairs(diagram.nodes):
        arcs[then].append(first)
    return arcs
