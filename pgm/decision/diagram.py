"""An influence diagram: what is uncertain, what can be chosen, and what the outcomes are worth."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property, partial
from types import MappingProxyType
from typing import TYPE_CHECKING

from pgm.core.cpt import CPT
from pgm.core.evidence import Domain, Given, Likelihood
from pgm.core.names import ByName, Names, as_names, counted, listed, spelled, unknown_name
from pgm.core.variable import Variable
from pgm.decision import declaring
from pgm.decision.declaring import Node
from pgm.decision.elimination import KNOW_MORE, expected_utilities, solve_reduced, solve_with_recall
from pgm.decision.limited_memory import SEARCH, as_with_recall, groups_of, solve_limited
from pgm.decision.nodes import Decision, Utility
from pgm.decision.numbering import Conditioned, problem_of, with_evidence
from pgm.decision.options import with_departures
from pgm.decision.policy_updating import search_policies
from pgm.decision.problem import Problem, Rule, following, is_gain, members_of
from pgm.decision.relevance import descendants, relevance_graph, requisite
from pgm.decision.strategy import SearchedStrategy, Strategy
from pgm.graphs.base import Positions, checked_positions
from pgm.runtime.checks import as_count
from pgm.runtime.display import Displayed
from pgm.runtime.errors import Advice, InvalidInput, TooLarge
from pgm.runtime.immutable import Immutable

if TYPE_CHECKING:
    from pgm.graphs.dag import DAG

_FORGET = Advice("let each decision know only its parents", "with_recall", recall=False)


class InfluenceDiagram(Immutable, Displayed):
    """A CPT for each chance variable, a `Decision` for each choice, and any number of `Utility`s.

    Args:
        nodes: Those, in any order. Decisions that no directed path orders are taken as listed.
        recall: Whether a decision also knows the earlier ones, and all that they knew. Without
            that it knows its parents alone, which makes a limited-memory influence diagram.
        title: A name for pictures and files.
        positions: The (x, y) of any nodes, for pictures and files.

    >>> rain, umbrella = (pgm.Variable(name, ["yes", "no"]) for name in ["Rain", "Umbrella"])
    >>> diagram = pgm.InfluenceDiagram([
    ...     pgm.CPT(rain, [0.3, 0.7]),
    ...     pgm.Decision(umbrella),
    ...     pgm.Utility("Comfort", [[70, 0], [80, 100]], parents=[rain, umbrella]),
    ... ])
    >>> diagram.solve()
    Maximum expected utility: 77
    <BLANKLINE>
    Umbrella
    yes
    """

    nodes: ByName[Node]
    """Every node by name, in the order declared."""
    variables: ByName[Variable]
    """The variables of the CPTs and decisions, in the order declared."""
    decisions: ByName[Decision]
    """The decisions, in the order in which they are taken."""
    recall: bool
    title: str
    _positions: dict[str, tuple[float, float]]
    _domain: Domain
    _problem: Problem

    def __init__(
        self,
        nodes: Iterable[Node],
        recall: bool = True,
        *,
        title: str = "",
        positions: Positions | None = None,
    ) -> None:
        if recall not in (True, False):
            raise InvalidInput(f"recall must be True or False, not {recall!r}")
        named = declaring.by_name(nodes)
        variables = declaring.variables_of(named)
        named = {name: declaring.as_declared(node, variables) for name, node in named.items()}
        order = declaring.in_time(named)
        domain = Domain(tuple([variables[name] for name in order]))
        self._set(
            nodes=ByName(named),
            variables=ByName(variables),
            decisions=ByName({n: node for n in order if isinstance(node := named[n], Decision)}),
            recall=bool(recall),
            title=str(title),
            _positions=checked_positions(positions, named),
            _domain=domain,
            _problem=problem_of(named, domain, recall),
        )

    # Reading

    @cached_property
    def cpts(self) -> ByName[CPT]:
        """The CPTs, by the name of the child."""
        return ByName({name: node for name, node in self.nodes.items() if isinstance(node, CPT)})

    @cached_property
    def utilities(self) -> ByName[Utility]:
        """The utilities, by name."""
        return ByName({n: node for n, node in self.nodes.items() if isinstance(node, Utility)})

    def decision(self, name: str) -> Decision:
        """One decision."""
        if not isinstance(spelled(name), str) or name not in self.decisions:
            raise unknown_name(name, self.decisions, "decision")
        return self.decisions[name]

    @property
    def positions(self) -> Positions:
        """The (x, y) of each node that was given one, for pictures and files."""
        return MappingProxyType(self._positions)

    @cached_property
    def graph(self) -> DAG:
        """Every node, and the arcs as drawn: without those that recall implies."""
        from pgm.graphs.dag import DAG

        return DAG(declaring.edges_of(self.nodes), list(self.nodes), positions=self.positions)

    def known_at(self, decision: str) -> tuple[str, ...]:
        """All that a decision knows, by its arcs or by recall, the earliest first."""
        return self._parents(self._problem, decision)

    def requisite(self, decision: str) -> tuple[str, ...]:
        """What a decision knows that can matter to it, for some numbers in the tables.

        >>> pgm.example("oil").requisite("Drill")
        ('Test', 'Result')
        """
        return self._parents(self._requisite, decision)

    @cached_property
    def is_soluble(self) -> bool:
        """Whether the decisions can be solved one by one, as they always can with recall."""
        if self.recall:
            return True
        return all(len(group) == 1 for group in groups_of(relevance_graph(self._requisite)))

    @cached_property
    def _requisite(self) -> Problem:
        return requisite(self._problem, self.recall)

    @cached_property
    def _order_notes(self) -> tuple[str, ...]:
        """With recall the order of decisions matters, so a result says where it was assumed."""
        if not self.recall or not declaring.unordered_pairs(self.nodes):
            return ()
        return (f"the arcs leave the order of decisions open, so it is {listed(self.decisions)}",)

    def _parents(self, problem: Problem, decision: str) -> tuple[str, ...]:
        parents = problem.parents[self._domain.numbers[self.decision(decision).name]]
        return tuple(self._domain.variables[parent].name for parent in members_of(parents))

    # Solving

    def solve(self, given: Given = None, likelihood: Likelihood = None) -> Strategy:
        """The strategy of maximum expected utility.

        Args:
            given: What is known before any open decision is taken: the states of chance variables,
                and the options taken for decisions that are settled.
            likelihood: Soft evidence on chance variables.

        Raises:
            TooLarge: If the tables do not fit. Without recall, also if decisions rely on each
                other and have too many policies to try; `search_strategy` then still works.

        >>> oil = pgm.example("oil")
        >>> oil.solve().expected_utility
        22.5
        >>> oil.solve(given={"Test": "yes", "Result": "diffuse"}).policy("Drill")
        Drill
        no
        """
        conditioned = self._conditioned(given, likelihood)
        if self.recall:
            solved = solve_with_recall(conditioned.problem, self._advice)
        elif (reduced := as_with_recall(conditioned.problem)) is not None:
            solved = solve_reduced(reduced)
        else:
            rules = solve_limited(conditioned.problem, list(self._domain.numbers))
            policies = partial(with_departures, requisite(conditioned.problem, recall=False), rules)
            return Strategy(self, conditioned, _value(conditioned, rules), policies)
        return Strategy(self, conditioned, solved.expected_utility, solved.rules)

    def search_strategy(
        self,
        given: Given = None,
        likelihood: Likelihood = None,
        *,
        restarts: int = 20,
        seed: int | None = None,
    ) -> SearchedStrategy:
        """A strategy that no one decision can improve on. Its value is a lower bound on the best.

        This is single policy updating, for diagrams without recall that `solve` finds too large.
        It starts once from acting at random, and `restarts` times from random policies.

        >>> found = pgm.example("oil").with_recall(False).search_strategy(seed=0)
        >>> found.lower_bound, found.upper_bound
        (22.5, 22.5)
        """
        conditioned = self._conditioned(given, likelihood)
        problem = requisite(conditioned.problem, self.recall)
        rules = search_policies(
            problem, as_count(restarts, "restarts", least=0), seed, self._advice
        )
        return SearchedStrategy(self, conditioned, _value(conditioned, rules), rules.copy)

    def value_of_information(
        self,
        names: Names,
        before: str | None = None,
        given: Given = None,
        likelihood: Likelihood = None,
    ) -> float:
        """How much the maximum expected utility rises if these are known before a decision.

        That is the most that learning them is worth. `before` is by default the first decision
        that is not given.

        >>> pgm.example("oil").value_of_information("Oil", before="Drill")
        32.5
        """
        conditioned = self._conditioned(given, likelihood)
        if before is None:
            if not (still_open := conditioned.problem.decisions):
                raise InvalidInput("no decision is open, so information has nothing to change")
            before = self._domain.variables[still_open[0]].name
        decision = self.decision(before)
        numbers = [self._domain.number(name) for name in as_names(names)]
        later = descendants(self._problem.parents, 1 << self._domain.numbers[decision.name])
        learned = [self._domain.variables[number].name for number in numbers]
        for name, number in zip(learned, numbers, strict=True):
            if later >> number & 1:
                raise InvalidInput(
                    f"{name} is not settled until {decision.name} has been decided, so it cannot "
                    "be known before that"
                )
        knowing = self.with_nodes(declaring.also_knowing(decision, learned))
        try:
            informed = knowing.solve(given, likelihood).expected_utility
            uninformed = self.solve(given, likelihood).expected_utility
        except TooLarge as error:  # Two lower bounds say nothing about their difference.
            advice = [way for way in error.advice if way is not SEARCH]
            raise TooLarge(error.reason, *advice) from None
        return informed - uninformed if is_gain(uninformed, informed) else 0.0

    @property
    def _advice(self) -> list[Advice]:
        """The ways on when the tables do not fit."""
        return [_FORGET, KNOW_MORE] if self.recall and len(self.decisions) > 1 else [KNOW_MORE]

    def _conditioned(self, given: Given, likelihood: Likelihood) -> Conditioned:
        if given is None and likelihood is None:
            return Conditioned(self._problem, {}, None)
        return with_evidence(self._problem, self._domain, self._domain.evidence(given, likelihood))

    # Edits. Each gives a new diagram.

    def with_nodes(self, *nodes: Node) -> InfluenceDiagram:
        """The diagram with these nodes, each in place of the one of its name, or added.

        If a CPT replaces a decision, the later decisions still know all that they did.

        >>> oil = pgm.example("oil")
        >>> dearer = pgm.Utility("Cost", {"yes": -15, "no": 0}, parents=oil.variables["Test"])
        >>> oil.with_nodes(dearer).solve().policy("Test")
        Test
        no
        """
        in_turn = iter(self.decisions)  # They keep their order, wherever the arcs allow.
        names = [next(in_turn) if name in self.decisions else name for name in self.nodes]
        changed = {name: self.nodes[name] for name in names} | declaring.by_name(nodes)
        if self.recall:
            changed = declaring.still_recalling(changed, self.decisions.values())
        return InfluenceDiagram(
            changed.values(), self.recall, title=self.title, positions=self.positions
        )

    def with_recall(self, recall: bool) -> InfluenceDiagram:
        """The same nodes and arcs, with or without perfect recall."""
        return InfluenceDiagram(
            self.nodes.values(), recall, title=self.title, positions=self.positions
        )

    def __repr__(self) -> str:
        title = f" {self.title!r}" if self.title else ""
        utilities = (
            "1 utility" if len(self.utilities) == 1 else f"{len(self.utilities):,} utilities"
        )
        return (
            f"<InfluenceDiagram{title} with {counted(len(self.cpts), 'chance variable')}, "
            f"{counted(len(self.decisions), 'decision')} and {utilities}"
            f"{'' if self.recall else ', without recall'}>"
        )


def _value(conditioned: Conditioned, rules: dict[int, Rule]) -> float:
    return float(expected_utilities(following(conditioned.problem, rules)))
