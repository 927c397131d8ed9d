"""Evidence as it is typed: `--given`, `--likelihood`, `--evidence` and `--do`.

Names and states may hold any sign, as the state ">=7.5" does, so the model's own labels decide
where an argument is split.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, cast

import click

import pgm
from pgm.cli.options import together
from pgm.core.continuous import Continuous
from pgm.core.names import refuse_repeats
from pgm.runtime.errors import FormatError, InvalidInput

if TYPE_CHECKING:
    from pgm.core.variable import State, Variable
    from pgm.decision import InfluenceDiagram
    from pgm.model import Model

M = TypeVar("M")

_WEIGHT = re.compile(r"(.+?):([^:,]+)(?:,|$)")

given_option = click.option(
    "-g",
    "--given",
    multiple=True,
    metavar="NAME=STATE",
    help="An observed state or number, or A|B for one of several. Repeatable.",
)
evidence_options = together(
    given_option,
    click.option(
        "-l",
        "--likelihood",
        multiple=True,
        metavar="NAME=STATE:WEIGHT,...",
        help="Soft evidence, with a weight for every state. Repeatable.",
    ),
    click.option(
        "-e",
        "--evidence",
        metavar="FILE",
        help='Observed states: a UAI .evid file, or a .json file such as {"smoke": "yes"}.',
    ),
)
"""The options whose values `read_findings` takes."""
do_option = click.option(
    "--do",
    multiple=True,
    metavar="NAME=STATE",
    help="A state that is forced, or STATE:P,... to draw one. Repeatable.",
)


class Findings(NamedTuple):
    """The `given` and `likelihood` of a query."""

    given: dict[str, Any]
    likelihood: dict[str, dict[State, float]]


def intervened(model: M, do: tuple[str, ...]) -> M:
    """The model after the interventions that `--do` names."""
    if not do:
        return model
    if not isinstance(model, pgm.BayesNet):
        raise InvalidInput("--do takes arrows for causes, so it needs a Bayesian network")
    return cast("M", model.do(read_interventions(model, do)))


def read_interventions(model: Model, do: tuple[str, ...]) -> dict[str, Any]:
    """What `--do` forces: a state, or as in smoke=yes:0.2,no:0.8 a draw."""
    drawn = {}
    for text in do:
        variable, rest = _split(text, model, "--do", "smoke=yes")
        if isinstance(variable, Continuous) or variable.matches(rest):
            continue
        if (typed := _WEIGHT.findall(rest)) and all(variable.matches(label) for label, _ in typed):
            drawn[text] = variable.name, _weights(variable, rest, "--do")
    states = tuple(text for text in do if text not in drawn)
    forced = read_findings(model, states, option="--do").given
    for name, probabilities in drawn.values():
        if forced.setdefault(name, probabilities) != probabilities:
            raise InvalidInput(f"{name} is forced in two ways")
    return forced


def read_findings(
    model: Model | InfluenceDiagram,
    given: tuple[str, ...],
    likelihood: tuple[str, ...] = (),
    evidence: str | None = None,
    option: str = "--given",
) -> Findings:
    """All the evidence on a command line. Two findings on one variable must agree."""
    found = Findings({}, {})
    pairs = list(_from_file(evidence, model).items()) if evidence is not None else []
    pairs += (pair for text in given for pair in _observations(text, model, option))
    for name, label in pairs:
        state = _finding(model.variables[name], label)
        if found.given.setdefault(name, state) != state:
            raise InvalidInput(f"{name} is given as both {found.given[name]} and {state}")
    for text in likelihood:
        variable, weights = _split(text, model, "--likelihood", "xray=yes:4,no:1")
        if isinstance(variable, Continuous):
            raise InvalidInput(f"{variable.name} is continuous, so it has no states to weigh")
        if variable.name in found.likelihood:
            raise InvalidInput(f"{variable.name} has two likelihoods: give their product")
        found.likelihood[variable.name] = _weights(variable, weights)
    return found


def _observations(
    text: str, model: Model | InfluenceDiagram, option: str
) -> Iterator[tuple[str, str]]:
    """NAME=STATE, or several of them between commas."""
    variable, label = _split(text, model, option, "smoke=yes")
    several = re.split(r",(?=[^,=]+=)", label)
    if len(several) == 1 or (not isinstance(variable, Continuous) and label in variable.states):
        yield variable.name, label
        return
    yield variable.name, several[0]
    for part in several[1:]:
        yield from _observations(part, model, option)


def _split(
    text: str, model: Model | InfluenceDiagram, option: str, example: str
) -> tuple[Variable | Continuous, str]:
    """The variable named before an equals sign, and the text after it."""
    cuts = [sign.start() for sign in re.finditer("=", text)]
    if not cuts:
        raise click.UsageError(f"{option} takes a name and '=', as in {example}, not {text!r}")
    cut = next((cut for cut in cuts if text[:cut].strip() in model.variables), cuts[0])
    return model.variables[text[:cut].strip()], text[cut + 1 :]


def _finding(variable: Variable | Continuous, label: Any) -> Any:
    """One state, or a list of those that a list or bars set side by side."""
    if isinstance(variable, Continuous) or variable.matches(label):
        return _state(variable, label)
    several = label if isinstance(label, list) else str(label).split("|")
    return [_state(variable, one) for one in several]


def _state(variable: Variable | Continuous, label: object) -> Any:
    if isinstance(variable, Continuous):
        return variable.value(label)
    return variable.states[variable.index(label)]


def _number(text: object) -> float | None:
    try:
        return float(str(text))
    except ValueError:
        return None


def _weights(variable: Variable, text: str, option: str = "--likelihood") -> dict[State, float]:
    typed = _WEIGHT.findall(text)
    if not typed or _WEIGHT.sub("", text) or any(_number(weight) is None for _, weight in typed):
        example = ",".join(f"{state}:1" for state in variable.states[:4])
        raise click.UsageError(
            f"{option} takes a weight for each state, as in {variable.name}={example}"
        )
    pairs = [(_state(variable, label), float(weight)) for label, weight in typed]
    if len(dict(pairs)) < len(pairs):
        raise InvalidInput(f"the likelihood of {variable.name} lists a state twice")
    return dict(pairs)


def _from_file(path: str, model: Model | InfluenceDiagram) -> dict[str, Any]:
    if not path.lower().endswith(".json"):
        if not isinstance(model, pgm.DiscreteModel):
            raise InvalidInput("evidence on this kind of model must be in a .json file")
        return pgm.load_evidence(path, model)
    import json

    with open(path, "rb") as file:
        try:
            findings = json.load(file, object_pairs_hook=_without_repeats)
        except InvalidInput as error:
            raise FormatError(error.reason, path, advice=error.advice) from None
        except (ValueError, RecursionError) as error:
            raise FormatError(f"this is not JSON: {error}", path) from None
    if not isinstance(findings, dict):
        raise FormatError('evidence maps names to states, as in {"smoke": "yes"}', path)
    return {name: state for name, state in findings.items() if state is not None}


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    refuse_repeats(tuple(name for name, _ in pairs), "the evidence")
    return dict(pairs)
