"""What each option of a decision is worth, while the other decisions keep to their policies.

A strategy's value does not depend on what it would do in situations that it never leads to, so a
search over whole strategies leaves anything there. But people depart from plans, and a printed
policy is read as advice for every row. `with_departures` gives those rows their best options.
"""

from collections.abc import Mapping

import numpy as np

from pgm.decision.elimination import expected_utilities
from pgm.decision.problem import (
    IMPOSSIBLE,
    Mask,
    Problem,
    Rule,
    at_random,
    following,
    is_gain,
    mask_of,
    members_of,
)
from pgm.decision.relevance import ancestors, relied_on, utilities_after
from pgm.runtime.arrays import Floats


def option_values(
    problem: Problem, rules: Mapping[int, Rule], decision: int, every_row: bool = False
) -> Floats:
    """The expected utilities, over what the decision knows and then its options; NaN if impossible.

    For a row that the strategy never leads to, earlier decisions are taken at random: as few as
    will do, and those that this one relies on only if `every_row` is wanted.
    """
    known = problem.parents[decision]
    group = mask_of(rules)
    earlier = ancestors(problem.parents, known) & group
    steady = relied_on(problem, decision)
    departures = [known & group & ~steady, earlier & ~steady] + [earlier] * every_row

    def values_if(departing: Mask) -> Floats:
        free = {decision, *members_of(departing)}
        kept = {other: rule for other, rule in rules.items() if other not in free}
        acting = following(at_random(problem, free), kept)
        return expected_utilities(acting, [*members_of(known), decision])

    values = values_if(0)
    for departing in dict.fromkeys(departures):
        if departing and np.isnan(values).any():
            values = np.where(np.isnan(values), values_if(departing), values)
    return values


def with_departures(problem: Problem, rules: Mapping[int, Rule]) -> dict[int, Rule]:
    """The policies, with a best option wherever any strategy can lead, and none elsewhere."""
    rules = dict(rules)
    for decision in reversed(problem.decisions):
        judged = problem._replace(utilities=utilities_after(problem, 1 << decision))
        values = option_values(judged, rules, decision, every_row=True)
        scope = members_of(problem.parents[decision])
        old = rules[decision]
        new_axes = [axis for axis, variable in enumerate(scope) if variable not in old.scope]
        choices = np.expand_dims(np.maximum(old.choices, 0), new_axes)
        earned = np.take_along_axis(values, choices[..., None], -1)[..., 0]
        choices = np.where(is_gain(earned, values.max(-1)), values.argmax(-1), choices)
        rules[decision] = Rule(tuple(scope), np.where(np.isnan(earned), IMPOSSIBLE, choices))
    return rules
