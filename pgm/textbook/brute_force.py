"""Inference by enumeration: the definition of a posterior, carried out literally.

List every joint state that agrees with the evidence, weigh each by the product of its entries, and
add up the weights for each state of the target. The list doubles with every binary variable, which
`variable_elimination` avoids.
"""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pgm.core.evidence import Given
from pgm.core.factor import Factor
from pgm.core.structured import AnyFactor, as_tables
from pgm.runtime.errors import Advice
from pgm.runtime.memory import require_memory
from pgm.textbook.factors import JointState, checked, variables_of

_BYTES_AN_ENTRY = 128  # a variable's share of a term, which is a dictionary


class Term(NamedTuple):
    """One joint state, and the product of its entries."""

    state: JointState
    weight: float


class Enumeration(NamedTuple):
    """What `enumeration` found, and how."""

    result: Factor
    """The weight of the evidence and each state of the target. `normalize()` is the posterior."""
    terms: list[Term]


def enumeration(factors: Sequence[AnyFactor], target: str, given: Given = None) -> Enumeration:
    """Sum the product of the factors over every joint state that agrees with the evidence.

    >>> net = pgm.example("earthquake_radio")
    >>> run = pgm.textbook.enumeration(net.factors, "B", {"C": "yes"})
    >>> round(run.result.normalize()["yes"], 3), len(run.terms)
    (0.433, 16)
    """
    variables = variables_of(factors)
    evidence = checked(given, factors)
    choices = [[evidence[name]] if name in evidence else v.states for name, v in variables.items()]
    size = _BYTES_AN_ENTRY * len(choices) * math.prod(map(len, choices))
    require_memory(size, "listing every joint state", Advice("eliminate", "variable_elimination"))

    tables = as_tables(factors)
    wanted = variables[target]
    totals, terms = np.zeros(len(wanted)), []
    for states in itertools.product(*choices):
        state = dict(zip(variables, states, strict=True))
        weight = math.prod(table[{name: state[name] for name in table.names}] for table in tables)
        totals[wanted.index(state[wanted.name])] += weight
        terms.append(Term(state, weight))
    return Enumeration(Factor([wanted], totals), terms)
