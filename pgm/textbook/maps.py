"""A minimal I-map of a distribution, for an order (Koller and Friedman, §3.4.1).

The chain rule writes any distribution as the product of each variable given all the earlier ones.
Drop from each condition the variables that make no difference, and those that are left are the
parents. The fast form, `pgm.minimal_imap`, needs no joint table and does not try every subset.
"""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np

from pgm.core.factor import Factor
from pgm.core.independence import Independence
from pgm.core.names import Names, as_ordered_names, listed, refuse_repeats
from pgm.graphs.dag import DAG
from pgm.runtime.checks import require_kind
from pgm.runtime.errors import InvalidInput
from pgm.textbook.factors import variables_of

_ROUNDING = 1e-9  # Two probabilities that differ by this share of themselves count as equal.


class IMapStep(NamedTuple):
    """One variable's turn."""

    variable: str
    parents: tuple[str, ...]
    tests: list[tuple[Independence, bool]]
    """Each statement that was tried, and whether it holds."""


class MinimalIMap(NamedTuple):
    """What `minimal_imap` found, and how."""

    graph: DAG
    steps: list[IMapStep]


def minimal_imap(joint: Factor, order: Names) -> MinimalIMap:
    """Give each variable the fewest earlier ones that make it independent of the other earlier.

    >>> joint = pgm.example("earthquake_radio").joint()
    >>> run = pgm.textbook.minimal_imap(joint, ["C", "A", "B", "E", "R"])
    >>> run.graph
    DAG('C -> A; A -> B; A -> E; B -> E; E -> R')
    >>> run.steps[2].tests
    [(B ⟂ A,C, False), (B ⟂ A | C, False), (B ⟂ C | A, True)]
    """
    names, steps = _every_name(joint, order), []
    for position, variable in enumerate(names):
        earlier, tests = names[:position], []
        for parents in _smallest_first(earlier):
            if parents == earlier:
                break
            statement = Independence(variable, set(earlier) - set(parents), parents)
            tests.append((statement, holds := _holds(statement, joint)))
            if holds:
                break
        steps.append(IMapStep(variable, parents, tests))
    edges = [(parent, step.variable) for step in steps for parent in step.parents]
    return MinimalIMap(DAG(edges, names), steps)


def _holds(statement: Independence, joint: Factor) -> bool:
    """X ⟂ Y | Z says that P(x, y, z) P(z) = P(x, z) P(y, z)."""
    x, y, z = map(list, (statement.x, statement.y, statement.given))
    left = joint.marginal(x + y + z) * joint.marginal(z)
    right = joint.marginal(x + z) * joint.marginal(y + z)
    return np.allclose(left.log_values, right.aligned(left.variables).log_values, 0, _ROUNDING)


def _smallest_first(names: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    """Every subset."""
    for size in range(len(names) + 1):
        yield from combinations(names, size)


def _every_name(joint: Factor, order: Names) -> tuple[str, ...]:
    require_kind(joint, Factor, "a Factor, such as a model's .joint()")
    variables = variables_of([joint.normalize()])
    names = tuple(variables[name].name for name in as_ordered_names(order, "the order"))
    refuse_repeats(names, "the order")
    if missing := [name for name in variables if name not in names]:
        raise InvalidInput(f"the order must also hold {listed(missing)}")
    return names
