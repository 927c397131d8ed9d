"""The states and numbers that show a dependence."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pgm.core.names import listed
from pgm.core.variable import State, Variable
from pgm.runtime.arrays import SMALLEST

JointState = dict[str, State]
"""A state for each of some variables."""


class Witness(NamedTuple):
    """States at which P(x | y, given) differs from P(x | given)."""

    x: JointState
    y: JointState
    given: JointState
    log_with_y: float
    log_without_y: float

    def __str__(self) -> str:
        logs = self.log_with_y, self.log_without_y
        digits = next((n for n in range(4, 17) if len({_as_text(p, n) for p in logs}) == 2), 17)
        return (
            f"{probability_text(self.x, self.y | self.given)} = {_as_text(logs[0], digits)}, but "
            f"{probability_text(self.x, self.given)} = {_as_text(logs[1], digits)}"
        )


def states_at(variables: Sequence[Variable], cell: int) -> JointState:
    """The joint state at a flat position of a table over these variables."""
    positions = np.unravel_index(cell, [len(variable) for variable in variables])
    return {v.name: v.states[i] for v, i in zip(variables, positions, strict=True)}


def assignment_text(states: JointState) -> str:
    """Such as 'A=yes, B=no'."""
    return listed(f"{name}={state}" for name, state in states.items())


def probability_text(event: JointState, given: JointState | None = None) -> str:
    """Such as 'P(A=yes | B=no)'."""
    condition = f" | {assignment_text(given)}" if given else ""
    return f"P({assignment_text(event)}{condition})"


def _as_text(log: float, digits: int) -> str:
    if -math.inf < log < math.log(SMALLEST):
        return f"exp({log:.{digits}g})"
    return f"{math.exp(log):.{digits}g}"
