"""Pictures of influence diagrams and their strategies.

By custom a chance variable is an ellipse, a decision a box and a utility a diamond.
"""

from __future__ import annotations

from collections.abc import Callable, Container
from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from pgm.decision import InfluenceDiagram
from pgm.decision.numbering import likelihoods_in
from pgm.decision.risk import RiskProfile
from pgm.decision.strategy import Strategy
from pgm.decision.tables import utility_text
from pgm.plot import graphs, style
from pgm.plot.canvas import one_line, with_minus
from pgm.plot.charts import Chart, panels, tidy
from pgm.plot.diagram import Caption, Diagram, Meaning
from pgm.plot.request import Request
from pgm.plot.style import Look
from pgm.plot.tables import policy_table

DecisionSubject = InfluenceDiagram | Strategy | RiskProfile

DECISION, UTILITY = Look(fill="#bfe7dc"), Look(fill="#fbe9c0")
KNOWN = Look(dashes=style.DASHES)

_MOST_STEMS, _BINS = 60, 40


def decision_kinds(
    thing: DecisionSubject, request: Request
) -> dict[str, Callable[[], Diagram | Chart]]:
    """The pictures of a diagram, a strategy or a risk profile, the default first."""
    if isinstance(thing, RiskProfile):
        return {"risk_profile": lambda: risk_chart(thing)}

    def strategy() -> Strategy:
        return (
            thing if isinstance(thing, Strategy) else thing.solve(request.given, request.likelihood)
        )

    solved: dict[str, Callable[[], Diagram | Chart]] = {
        "policies": lambda: strategy_diagram(strategy(), request),
        "risk_profile": lambda: risk_chart(strategy().risk_profile()),
    }
    if isinstance(thing, Strategy):
        return solved

    def graph() -> Diagram:
        thing._domain.evidence(request.given, request.likelihood)  # Wrong states are refused.
        return influence_diagram(thing, request, request.observed, request.weighed)

    return solved | {"graph": graph} if request.has_evidence else {"graph": graph} | solved


def influence_diagram(
    diagram: InfluenceDiagram, request: Request, given: Container[str], soft: Container[str]
) -> Diagram:
    """Each node in the shape of its kind. Arcs into decisions are dashed: they cause nothing."""
    picture = graphs.graph_diagram(diagram.graph, request.only, given, soft)
    nodes = list(picture.nodes)
    for number, node in enumerate(nodes):
        if node.label in diagram.decisions:
            look = DECISION if node.look == style.PLAIN else node.look
            nodes[number] = replace(node, shape="box", look=look)
        elif node.label in diagram.utilities:
            nodes[number] = replace(node, shape="diamond", look=UTILITY)
    edges = [
        edge._replace(look=KNOWN) if nodes[edge.head].label in diagram.decisions else edge
        for edge in picture.edges
    ]
    meanings = [
        Meaning("chance", style.PLAIN),
        Meaning("decision", DECISION, "box"),
        Meaning("utility", UTILITY, "diamond"),
        Meaning("known when deciding", KNOWN, "line"),
    ]
    looks = {node.look for node in nodes} | {edge.look for edge in edges if edge.look == KNOWN}
    key = [meaning for meaning in meanings if meaning.look in looks]
    picture = picture._replace(nodes=nodes, edges=edges, key=[*key, *picture.key])
    if any(len(diagram.known_at(name)) > len(d.knows) for name, d in diagram.decisions.items()):
        recalled = Caption("Each decision also knows the earlier ones, and all that they knew.")
        order = [Caption(f"{note[0].upper()}{note[1:]}.") for note in diagram._order_notes]
        picture = picture._replace(captions=[recalled, *order])
    if not request.titles:
        return picture
    titles = {name: variable.title for name, variable in diagram.variables.items()}
    titles |= {name: utility.title for name, utility in diagram.utilities.items()}
    return graphs.with_titles(picture, titles)._replace(title=diagram.title)


def strategy_diagram(strategy: Strategy, request: Request) -> Diagram:
    """Each decision shows its policy, and each utility its expected value."""
    domain, evidence = strategy.diagram._domain, strategy._conditioned.evidence
    given = {} if evidence is None else domain.assignment(evidence.states)
    weighed = {} if evidence is None else likelihoods_in(domain, evidence)
    soft = [domain.variables[number].name for number in weighed]
    picture = influence_diagram(strategy.diagram, request, given, soft)
    nodes = list(picture.nodes)
    breakdown = strategy.breakdown()
    for number, node in enumerate(nodes):
        if node.label in given:
            nodes[number] = node.noted(one_line(given[node.label], 22))
        elif node.label in strategy.policies:
            nodes[number] = replace(node, table=policy_table(strategy.policies[node.label]))
        elif node.label in breakdown:
            nodes[number] = node.noted(with_minus(utility_text(breakdown[node.label])))
    return picture._replace(nodes=nodes, captions=[Caption(strategy.summary), *picture.captions])


def risk_chart(profile: RiskProfile) -> Chart:
    """The probability of each total, and beside it that of ending with no more than a total."""
    totals, probabilities = profile.totals, profile.values

    def fill(ax: Axes) -> None:
        each, running = panels(ax, [(0.75, 0.55, 0.2, 0.4)] * 2)
        if len(totals) <= _MOST_STEMS:
            each.vlines(totals, 0, probabilities, color=style.BLUE, lw=5)
        else:
            each.hist(totals, _BINS, weights=probabilities, color=style.BLUE, rwidth=0.9)
        each.set_title("probability", size="large")
        each.set_ylim(bottom=0)
        margin = 0.05 * (np.ptp(totals) or abs(totals[0]) or 1)
        steps = [totals[0] - margin, *totals, totals[-1] + margin]
        running.step(steps, [0, *probabilities.cumsum(), 1], where="post", color=style.BLUE)
        running.set_title("probability of this or less", size="large")
        running.set_ylim(0, 1.03)
        for panel in (each, running):
            mean = f"expected {with_minus(utility_text(profile.mean))}"
            panel.axvline(profile.mean, color=style.VERMILION, ls="--", lw=1, label=mean)
            panel.set_xlabel("total utility")
            panel.yaxis.set_major_formatter(PercentFormatter(1))
            tidy(panel, whole_numbers=False)
        running.legend(frameon=False, fontsize="small", loc="best")

    return Chart((8.0, 3.3), fill)
