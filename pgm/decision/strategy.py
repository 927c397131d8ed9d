"""A solved diagram: a policy for each decision, and what follows from keeping to them."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from pgm.core.cpt import CPT
from pgm.core.names import ByName
from pgm.decision.elimination import expected_utilities, solve_with_recall
from pgm.decision.numbering import Conditioned
from pgm.decision.options import option_values
from pgm.decision.problem import (
    IMPOSSIBLE,
    Problem,
    Rule,
    following,
    members_of,
    remembering,
)
from pgm.decision.relevance import requisite
from pgm.decision.tables import Options, Policy, utility_text
from pgm.runtime.checks import as_number
from pgm.runtime.errors import Advice, InvalidInput
from pgm.runtime.immutable import Immutable

if TYPE_CHECKING:
    from pgm.bayesnet import BayesNet
    from pgm.decision.diagram import InfluenceDiagram
    from pgm.decision.risk import RiskProfile

_MOST_POLICIES_PRINTED = 12


class Strategy(Immutable):
    """What `InfluenceDiagram.solve` returns. Everything here is given the evidence."""

    diagram: InfluenceDiagram
    expected_utility: float
    """The expected total of the utilities, when every decision keeps to its policy."""
    _conditioned: Conditioned
    _find_rules: Callable[[], dict[int, Rule]]

    def __init__(
        self,
        diagram: InfluenceDiagram,
        conditioned: Conditioned,
        expected_utility: float,
        find_rules: Callable[[], dict[int, Rule]],
    ) -> None:
        if math.isnan(expected_utility):
            assert conditioned.evidence is not None
            raise diagram._domain.impossible(conditioned.evidence)
        self._set(
            diagram=diagram,
            expected_utility=expected_utility,
            _conditioned=conditioned,
            _find_rules=find_rules,
        )

    @cached_property
    def policies(self) -> ByName[Policy]:
        """The policy of each decision, earliest first. One that was given has that option."""
        variables, policies = self.diagram._domain.variables, {}
        for name in self.diagram.decisions:
            number = self._number(name)
            if number in self._conditioned.states:
                scope, choices = Rule((), np.array(self._conditioned.states[number]))
            else:
                scope, choices = self._rules[number]
            policies[name] = Policy(variables[number], [variables[v] for v in scope], choices)
        return ByName(policies)

    def policy(self, decision: str) -> Policy:
        """The option to take in each situation that can arise.

        >>> pgm.example("oil").solve().policy("Drill")
        Result   Drill
        closed   yes
        open     yes
        diffuse  no
        none     yes
        """
        return self.policies[self.diagram.decision(decision).name]

    def options(self, decision: str) -> Options:
        """The expected total utility of each option, if the other decisions keep to their policies.

        There is a row for each joint state of what is known and can matter. In a row that only a
        departure from the strategy leads to, the decisions that lead there are taken at random.

        >>> pgm.example("oil").solve().options("Drill")
        Test  Result   Drill=yes  Drill=no
        yes   closed        77.5       -10
        yes   open       22.8571       -10
        yes   diffuse   -40.4878       -10
        no    none            20         0
        """
        number = self._number(decision)
        variables = self.diagram._domain.variables
        if number in self._conditioned.states:
            raise InvalidInput(
                f"{variables[number].name} was given, so it has no options left",
                Advice("solve without giving it"),
            )
        known = [variables[v] for v in members_of(self._requisite.parents[number])]
        values = option_values(self._requisite, self._rules, number)
        return Options(variables[number], known, values)

    def breakdown(self) -> dict[str, float]:
        """The expected value of each utility. They add up to `expected_utility`.

        >>> {name: round(part, 6) for name, part in pgm.example("oil").solve().breakdown().items()}
        {'Cost': -10.0, 'Payoff': 32.5}
        """
        acting = self._acting
        return {
            name: float(expected_utilities(acting._replace(utilities=[utility])))
            for name, utility in zip(self.diagram.utilities, acting.utilities, strict=True)
        }

    def risk_profile(self, step: float | None = None) -> RiskProfile:
        """The probability of each total utility.

        Many utilities can make more totals than fit. With `step`, each utility is first rounded to
        a multiple of it.

        >>> pgm.example("oil").solve().risk_profile()
        Utility  probability
            -80          0.2
            -10         0.41
             40         0.21
            190         0.18
        """
        from pgm.decision.risk import risk_profile

        grid = None if step is None else as_number(step, "step", positive=True)
        return risk_profile(self._acting, grid)

    @cached_property
    def network(self) -> BayesNet:
        """The Bayesian network in which each decision has its policy as its CPT.

        It holds no evidence, so give a query what was given to `solve`.

        >>> round(pgm.example("oil").solve().network.query("Drill")["yes"], 2)
        0.59
        """
        from pgm.bayesnet import BayesNet

        diagram = self.diagram
        cpts = [
            node if isinstance(node := diagram.nodes[name], CPT) else self.policies[name].cpt
            for name in diagram.variables
        ]
        positions = {
            name: xy for name, xy in diagram.positions.items() if name in diagram.variables
        }
        return BayesNet(cpts, title=diagram.title, positions=positions)

    def _number(self, decision: str) -> int:
        return self.diagram._domain.numbers[self.diagram.decision(decision).name]

    @cached_property
    def _rules(self) -> dict[int, Rule]:
        return {decision: _simplest(rule) for decision, rule in self._find_rules().items()}

    @cached_property
    def _requisite(self) -> Problem:
        return requisite(self._conditioned.problem, self.diagram.recall)

    @cached_property
    def _acting(self) -> Problem:
        return following(self._conditioned.problem, self._rules)

    @property
    def summary(self) -> str:
        """The expected utility in one line."""
        return f"Maximum expected utility: {utility_text(self.expected_utility)}"

    def __repr__(self) -> str:
        policies = list(self.policies.values())
        more = len(policies) - _MOST_POLICIES_PRINTED
        parts = [self.summary, *map(repr, policies[:_MOST_POLICIES_PRINTED])]
        if more > 0:
            parts.append(f"({more:,} more decisions)")
        return "\n\n".join(parts + [f"Note: {note}" for note in self.diagram._order_notes])


class SearchedStrategy(Strategy):
    """What `InfluenceDiagram.search_strategy` returns: a better strategy may exist."""

    @property
    def lower_bound(self) -> float:
        """Its `expected_utility`, which is exact. The best strategy is worth at least that."""
        return self.expected_utility

    @cached_property
    def upper_bound(self) -> float:
        """The maximum if decisions recalled what mattered to earlier ones. Solved on first use."""
        bound = solve_with_recall(remembering(self._requisite)).expected_utility
        return max(bound, self.expected_utility)

    @property
    def summary(self) -> str:
        """The expected utility in one line."""
        value = utility_text(self.expected_utility)
        return f"Expected utility: {value}, a lower bound on the maximum"


def _simplest(rule: Rule) -> Rule:
    """The rule without the variables that never change its choice, the earliest dropped first."""
    scope, choices = list(rule.scope), rule.choices
    for variable in rule.scope:
        axis = scope.index(variable)
        merged = choices.max(axis, keepdims=True)
        if ((choices == merged) | (choices == IMPOSSIBLE)).all():
            choices = merged.squeeze(axis)
            del scope[axis]
    return Rule(tuple(scope), choices)
