"""Linear equations with Gaussian noise, as Hugin and GeNIe write them: `2 * A + Normal(1, 0.5)`."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from pgm.core.continuous import AnyVariable, Continuous
from pgm.core.linear_gaussian import LinearGaussian
from pgm.core.names import counted
from pgm.core.variable import Variable
from pgm.formats.shared.tokens import MOST_NESTING, Tokens
from pgm.runtime.errors import InvalidInput

_TOKEN = re.compile(r"\s*+((?:\d++\.?+\d*+|\.\d++)(?:[eE][-+]?\d++)?|\w++|.|\Z)", re.DOTALL)


class Equation(NamedTuple):
    """intercept + Σ coefficient × name + noise."""

    intercept: float
    coefficients: dict[str, float]
    variance: float

    @property
    def is_constant(self) -> bool:
        """Whether it is only a number."""
        return not (self.coefficients or self.variance)

    def plus(self, other: Equation) -> Equation:
        """The sum, in which the two noises are independent."""
        coefficients = dict(self.coefficients)
        for name, coefficient in other.coefficients.items():
            coefficients[name] = coefficients.get(name, 0.0) + coefficient
        return Equation(
            self.intercept + other.intercept, coefficients, self.variance + other.variance
        )

    def times(self, factor: float) -> Equation:
        """The multiple."""
        coefficients = {name: factor * own for name, own in self.coefficients.items()}
        return Equation(factor * self.intercept, coefficients, factor * factor * self.variance)


class _Parser:
    """Recursive descent over sums, products and `normal(mean, spread)`."""

    def __init__(self, text: str, child: str, spread_is_variance: bool) -> None:
        self.tokens = Tokens(text, _TOKEN)
        self._child = child
        self._spread_is_variance, self._depth = spread_is_variance, 0

    def refusal(self, what: str) -> InvalidInput:
        return InvalidInput(
            f"the equation of {self._child} has {what}; pgm reads linear ones with normal noise"
        )

    def stray(self) -> InvalidInput:
        return self.refusal(repr(self.tokens.next[:40]) if self.tokens.next else "a missing end")

    def sum(self) -> Equation:
        total = self._product()
        while self.tokens.next in ("+", "-"):
            total = total.plus(self._product())
        return total

    def _product(self) -> Equation:
        product = self._factor()
        while (sign := self.tokens.next) in ("*", "/"):
            self.tokens.take()
            other = self._factor()
            if sign == "/" and not (other.is_constant and other.intercept):
                raise self.refusal("a division by a variable, or by zero")
            if other.is_constant:
                product = product.times(other.intercept if sign == "*" else 1 / other.intercept)
            elif product.is_constant:
                product = other.times(product.intercept)
            else:
                raise self.refusal("a product of two variables")
        return product

    def _factor(self) -> Equation:
        sign = 1
        while self.tokens.next in ("+", "-"):
            sign *= -1 if self.tokens.take() == "-" else 1
        word = self.tokens.next
        if word == "(":
            (inner,) = self._arguments(1)
            return inner.times(sign)
        if re.match(r"\.?[0-9]", word):
            return Equation(sign * float(self.tokens.take()), {}, 0.0)
        if not word.isidentifier():
            raise self.stray()
        self.tokens.take()
        if self.tokens.next != "(":
            return Equation(0.0, {word: sign}, 0.0)
        if word.lower() != "normal":
            raise self.refusal(f"the function {word}")
        mean, spread = self._arguments(2)
        if not spread.is_constant or spread.intercept < 0:
            raise self.refusal("a spread that is negative, or not a number")
        variance = spread.intercept * (1 if self._spread_is_variance else spread.intercept)
        return mean.plus(Equation(0.0, {}, variance)).times(sign)

    def _arguments(self, count: int) -> list[Equation]:
        self._depth += 1
        if self._depth > MOST_NESTING:
            raise self.refusal(f"more than {MOST_NESTING} levels of brackets")
        arguments = []
        for before in "(" + "," * (count - 1):
            if not self.tokens.accept(before):
                raise self.stray()
            arguments.append(self.sum())
        if not self.tokens.accept(")"):
            raise self.stray()
        self._depth -= 1
        return arguments


def genie_equation(text: str, child: str) -> list[Equation]:
    """`child = expression`, where `Normal` takes a standard deviation."""
    left, _, right = text.partition("=")
    parser = _Parser(right, child, spread_is_variance=False)
    if left.strip() != child:
        raise parser.refusal(f"another left side than {child}")
    equation = parser.sum()
    if parser.tokens.next:
        raise parser.stray()
    return [equation]


def hugin_equations(text: str, child: str, outer: Callable[[str], str]) -> list[Equation]:
    """Nested lists of `normal(mean, variance)`, one for each state of the discrete parents.

    `outer` gives the name that a node of a class has in the whole network.
    """
    parser = _Parser(text, child, spread_is_variance=True)
    equations = []
    while parser.tokens.next:
        if parser.tokens.next.lower() == "normal":
            own = parser.sum()
            coefficients = {outer(name): number for name, number in own.coefficients.items()}
            equations.append(own._replace(coefficients=coefficients))
        elif not (parser.tokens.accept("(") or parser.tokens.accept(")")):
            raise parser.stray()
    return equations


def linear_gaussian(
    family: Sequence[AnyVariable], equations: list[Equation], written: Sequence[str]
) -> LinearGaussian:
    """The distribution that these equations give. `written` has the family's names in the file."""
    *parents, child = family
    assert isinstance(child, Continuous)
    discrete = [parent for parent in parents if isinstance(parent, Variable)]
    continuous = {
        name: own
        for name, own in zip(written, parents, strict=False)
        if isinstance(own, Continuous)
    }
    shape = list(map(len, discrete))
    if len(equations) != math.prod(shape):
        raise InvalidInput(
            f"{child.name} needs {counted(math.prod(shape), 'normal distribution')}, one for each "
            f"joint state of its discrete parents, and has {len(equations):,}"
        )
    if others := {name for own in equations for name in own.coefficients} - continuous.keys():
        raise InvalidInput(
            f"the equation of {child.name} has {min(others)}, which is no continuous parent of it"
        )
    coefficients = {
        parent: np.reshape([own.coefficients.get(name, 0.0) for own in equations], shape)
        for name, parent in continuous.items()
    }
    intercepts, _, variances = zip(*equations, strict=True)
    sds = np.sqrt(np.reshape(variances, shape))
    return LinearGaussian(
        child, np.reshape(intercepts, shape), coefficients, sd=sds, parents=discrete
    )
