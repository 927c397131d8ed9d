"""Which labels a format can hold, and how the type of a state survives being written as text."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from pgm.core.names import listed
from pgm.core.variable import State, Variable
from pgm.runtime.errors import Advice, FormatError

if TYPE_CHECKING:
    from pgm.bayesnet import BayesNet
    from pgm.formats.shared.noisy_gates import GateLayout

_CONTROL = "\0-\x08\x0b-\x1f\x7f\ud800-\udfff\ufffe\uffff"
_TITLE = f"[^{_CONTROL}]*"
_matches = lru_cache(maxsize=4096)(re.fullmatch)  # Variables repeat their states.
_READERS: dict[str, Callable[[str], State]] = {
    "int": int,
    "float": float,
    "bool": {"True": True, "False": False}.__getitem__,
}


class LabelRule(NamedTuple):
    """A kind of label."""

    pattern: str
    description: str

    def allows(self, label: str) -> bool:
        """Whether the label is of this kind."""
        return _matches(self.pattern, label) is not None

    def without(self, reserved: str) -> LabelRule:
        """The same kind, but for these words between spaces."""
        return self._replace(pattern=rf"(?!(?:{'|'.join(reserved.split())})\Z)(?:{self.pattern})")


TEXT = LabelRule(f"[^{_CONTROL}]+", "not empty and free of control characters")
TRIMMED_TEXT = LabelRule(rf"(?!\s){TEXT.pattern}(?<!\s)", f"{TEXT.description} and outer spaces")
IDENTIFIER = LabelRule("[A-Za-z_][A-Za-z0-9_]*", "ASCII letters, digits and _, with no digit first")


class Labels(NamedTuple):
    """What one format can hold."""

    names: LabelRule
    states: LabelRule
    types: tuple[str, ...] = tuple(_READERS)
    """The types of state that it keeps, beside text."""
    written_names: LabelRule | None = None
    """The names that its programs accept, if pgm is to write a stand-in for any other."""
    written_states: LabelRule | None = None
    least_states: int = 1
    gates: GateLayout | None = None


def cannot_hold(what: str) -> FormatError:
    """The error for a label that would not come back as it is."""
    return FormatError(
        f"this format cannot hold {what}",
        advice=[Advice("save as .json"), Advice("have such labels changed", relabel=True)],
    )


def require_labels(net: BayesNet, rules: Labels) -> None:
    """Raise unless every name, state and title would come back from the format unchanged."""
    variables = [cpt.child for cpt in net.factors]
    for variable in variables:
        name = variable.name
        if not rules.names.allows(name):
            raise cannot_hold(f"the name {name!r}: its names are {rules.names.description}")
        if problem := problem_with(variable, rules):
            raise cannot_hold(
                f"the states of {name}, {listed(map(repr, variable.states))}: {problem}"
            )
    for title in [net.title, *(variable.title for variable in variables)]:
        if title and not re.fullmatch(_TITLE, title):
            raise cannot_hold(f"the control characters in the title {title!r}")


def problem_with(variable: Variable, rules: Labels) -> str | None:
    """Why the format cannot hold a variable's states, if it cannot."""
    return _problem_with(rules, *variable.states)


@lru_cache(maxsize=1024, typed=True)  # Variables repeat their states.
def _problem_with(rules: Labels, *states: State) -> str | None:
    types = {type(state).__name__ for state in states}
    if len(types) > 1:
        return "it cannot mix types in one variable"
    if not types <= {"str", *rules.types}:
        return "they would come back as text"
    if not all(map(rules.states.allows, map(str, states))):
        return f"its states are {rules.states.description}"
    return None


def without_controls(title: str) -> str:
    """The title with a space for each character that no format holds."""
    return re.sub(f"[{_CONTROL}]", " ", title)


def state_type(variable: Variable) -> str:
    """The name of the type of a variable's states, or "" if they are text."""
    return "" if isinstance(variable.states[0], str) else type(variable.states[0]).__name__


def typed_states(states: Sequence[str], note: str | None) -> Sequence[State]:
    """The states in the type that `state_type` named, unless somebody has since edited them."""
    try:
        return states if note is None else list(map(_READERS[note], states))
    except (KeyError, ValueError):
        return states


def numeric_states(words: Sequence[str]) -> Sequence[State]:
    """States that a file gives as numbers: integers if all are written as such."""
    states = typed_states(words, "int")
    return typed_states(words, "float") if states is words else states


def interval_states(bounds: Sequence[str]) -> list[str]:
    """A label for each interval between these bounds."""
    return [f"{low} to {high}" for low, high in pairwise(bounds)]
