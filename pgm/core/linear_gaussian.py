"""The distributions of continuous variables in a Bayesian network.

A linear-Gaussian child is a weighted sum of its continuous parents, plus Gaussian noise. Its
numbers may differ with the states of its discrete parents, which makes the network conditional
linear-Gaussian (Koller and Friedman, 5.5).
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from pgm.core.continuous import LARGEST, AnyVariable, Continuous
from pgm.core.cpt import CPT
from pgm.core.factor import MOST_ROWS_PRINTED, labelled_rows, require_table, state_index
from pgm.core.names import ByName, in_order, refuse_repeats
from pgm.core.table_literals import TableLiteral, as_array
from pgm.core.variable import Variable, as_variables
from pgm.runtime.arrays import Floats, frozen
from pgm.runtime.display import Displayed, text_table
from pgm.runtime.errors import InvalidInput
from pgm.runtime.immutable import Immutable

if TYPE_CHECKING:
    import pandas as pd


class ContinuousDistribution(Immutable, Displayed):
    """The distribution of a continuous variable given its parents."""

    variables: tuple[AnyVariable, ...]
    """The discrete parents, the continuous parents, and then the child."""
    numbers: Floats
    """An axis for each discrete parent, then one for the intercept, the coefficients and the sd."""

    @classmethod
    def unchecked(cls, variables: tuple[AnyVariable, ...], numbers: Floats) -> Self:
        """A distribution that takes over numbers known to be valid: the engines' way in."""
        distribution = cls.__new__(cls)
        distribution._set(variables=variables, numbers=frozen(numbers))
        return distribution

    @property
    def child(self) -> Continuous:
        """The variable whose distribution this is."""
        return self.variables[-1]  # type: ignore[return-value]

    @property
    def parents(self) -> tuple[AnyVariable, ...]:
        """The discrete parents, then the continuous ones."""
        return self.variables[:-1]

    @property
    def discrete_parents(self) -> tuple[Variable, ...]:
        """The parents whose states pick a row of numbers."""
        return self.variables[: self.numbers.ndim - 1]  # type: ignore[return-value]

    @property
    def continuous_parents(self) -> tuple[Continuous, ...]:
        """The parents that have coefficients."""
        return self.variables[self.numbers.ndim - 1 : -1]  # type: ignore[return-value]

    @property
    def names(self) -> tuple[str, ...]:
        """The names of `variables`."""
        return tuple([variable.name for variable in self.variables])

    @property
    def terms(self) -> list[str]:
        """What the free numbers of a row are called."""
        raise NotImplementedError

    @property
    def rows(self) -> Floats:
        """The free numbers, shaped (joint state of the discrete parents, term)."""
        return self.numbers.reshape(-1, self.numbers.shape[-1])[:, : len(self.terms)]

    @property
    def free_parameters(self) -> int:
        """How many numbers can be chosen freely."""
        return self.rows.size

    def aligned(self, variables: Sequence[AnyVariable]) -> Self:
        """The same distribution over other declarations of its variables, in the same order."""
        numbers = self.numbers
        for axis, (new, old) in enumerate(zip(variables, self.variables, strict=True)):
            if isinstance(new, Variable) and isinstance(old, Variable):
                numbers = numbers.take(new.positions_in(old), axis)
            elif new != old:
                raise InvalidInput(f"{new.name} is declared both discrete and continuous")
        return self.unchecked(tuple(variables), numbers)

    def to_frame(self) -> pd.DataFrame:
        """The printed table: a row for each joint state of the discrete parents."""
        import pandas as pd

        terms = pd.Index(self.terms, name=self.child.name)
        return pd.DataFrame(self.rows, state_index(self.discrete_parents), terms, copy=True)

    def to_latex(self) -> str:
        """The printed table, in full, as a `tabular` that needs no package."""
        from pgm.core.latex import tabular

        return tabular(*self.printed_rows(most=None))

    def printed_rows(self, most: int | None = MOST_ROWS_PRINTED) -> tuple[list[list[str]], int]:
        """The heading and rows of the printed table, and how many columns hold labels."""
        first, *others = self.terms
        headings, parents = [f"{self.child.name}: {first}", *others], self.discrete_parents
        return labelled_rows(parents, headings, self.rows, most), len(parents)

    def _column(self, term: int) -> Any:
        """One number, or an array over the discrete parents."""
        return self.numbers[..., term] if self.numbers.ndim > 1 else float(self.numbers[term])

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, type(self)):
            return NotImplemented
        return self.variables == other.variables and np.array_equal(self.numbers, other.numbers)

    def __hash__(self) -> int:
        return hash(self.names)

    def __repr__(self) -> str:
        return text_table(*self.printed_rows())


Distribution = CPT | ContinuousDistribution
"""What a Bayesian network has for each variable."""


class LinearGaussian(ContinuousDistribution):
    """child = intercept + Σ coefficient × continuous parent + Gaussian noise.

    Each of the numbers is either one for all cases, or a table over the discrete parents, by
    position or by label as for a `CPT`.

    Args:
        child: The variable.
        intercept: The mean when the continuous parents are zero.
        coefficients: The coefficient of each continuous parent.
        sd: The standard deviation of the noise. With 0, the child is an exact function.
        parents: The discrete parents, in order.

    >>> sex = pgm.Variable("Sex", ["f", "m"])
    >>> height, weight = pgm.Continuous("Height"), pgm.Continuous("Weight")
    >>> pgm.LinearGaussian(weight, {"f": -70, "m": -65}, {height: 0.8}, sd=9, parents=[sex])
    Sex  Weight: intercept  × Height  sd
    f                  -70       0.8   9
    m                  -65       0.8   9
    """

    def __init__(
        self,
        child: Continuous,
        intercept: TableLiteral = 0.0,
        coefficients: Mapping[Continuous, TableLiteral] | None = None,
        *,
        sd: TableLiteral,
        parents: Variable | Iterable[Variable] = (),
    ) -> None:
        coefficients = {} if coefficients is None else coefficients
        if not isinstance(coefficients, Mapping) or not all(
            isinstance(parent, Continuous) for parent in coefficients
        ):
            raise InvalidInput(
                "coefficients maps each pgm.Continuous parent to its number. A discrete parent "
                "goes in parents"
            )
        discrete = _discrete_parents(child, parents, list(coefficients))
        numbers = np.empty((*map(len, discrete), len(coefficients) + 2))
        numbers[..., 0] = _table(intercept, discrete, f"the intercept of {child.name}")
        for term, (parent, table) in enumerate(coefficients.items(), 1):
            what = f"the coefficient of {parent.name} in {child.name}"
            numbers[..., term] = _table(table, discrete, what)
        numbers[..., -1] = sds = _table(sd, discrete, f"the sd of {child.name}", signed=False)
        if np.count_nonzero((sds > 0) & (sds < 1 / LARGEST)):
            raise InvalidInput(f"the sd of {child.name} must be 0, or at least {1 / LARGEST:g}")
        self._set(variables=(*discrete, *coefficients, child), numbers=frozen(numbers))

    @property
    def terms(self) -> list[str]:
        """What the numbers of a row are called."""
        return ["intercept", *(f"× {parent.name}" for parent in self.continuous_parents), "sd"]

    @property
    def intercept(self) -> Any:
        """A number, or an array with an axis for each discrete parent."""
        return self._column(0)

    @property
    def coefficients(self) -> ByName[Any]:
        """The same for each continuous parent, by name."""
        parents = enumerate(self.continuous_parents, 1)
        return ByName({parent.name: self._column(term) for term, parent in parents})

    @property
    def sd(self) -> Any:
        """The same for the standard deviation of the noise."""
        return self._column(-1)


class Poisson(ContinuousDistribution):
    """A count with no upper limit, whose rate depends on discrete parents. It has no children.

    >>> season = pgm.Variable("Season", ["calm", "stormy"])
    >>> pgm.Poisson(pgm.Continuous("Claims"), [2, 9], parents=[season])
    Season  Claims: rate
    calm               2
    stormy             9
    """

    def __init__(
        self, child: Continuous, rate: TableLiteral, parents: Variable | Iterable[Variable] = ()
    ) -> None:
        discrete = _discrete_parents(child, parents, [])
        rates = np.empty(tuple(map(len, discrete)))
        rates[...] = _table(rate, discrete, f"the rate of {child.name}", signed=False)
        self._set(variables=(*discrete, child), numbers=frozen(poisson_numbers(rates)))

    @property
    def terms(self) -> list[str]:
        """What the one free number of a row is called."""
        return ["rate"]

    @property
    def rate(self) -> Any:
        """The mean count: a number, or an array with an axis for each parent."""
        return self._column(0)


def poisson_numbers(rates: Floats) -> Floats:
    """The `numbers` of a `Poisson`: its mean, and its standard deviation."""
    return np.stack([rates, np.sqrt(rates)], axis=-1)


def _discrete_parents(
    child: Continuous, parents: Variable | Iterable[Variable], continuous: list[Continuous]
) -> tuple[Variable, ...]:
    if not isinstance(child, Continuous):
        raise InvalidInput(f"the child must be a pgm.Continuous, not {child!r}")
    what = f"the parents of {child.name}"
    given = (parents,) if isinstance(parents, Variable | Continuous) else in_order(parents, what)
    for parent in given:
        if isinstance(parent, Continuous):
            raise InvalidInput(
                f"parents lists the discrete parents of {child.name}, and {parent.name} is "
                "continuous: a LinearGaussian takes it in coefficients"
            )
    discrete = as_variables(given, what) if given else ()
    family: list[AnyVariable] = [*discrete, *continuous, child]
    refuse_repeats(tuple([variable.name for variable in family]), f"the family of {child.name}")
    if discrete:
        require_table(discrete, f"the numbers of {child.name}", copies=2 * len(continuous) + 4)
    return discrete


def _table(table: Any, parents: Sequence[Variable], what: str, signed: bool = True) -> Any:
    """One number, or an array over the parents, checked."""
    if type(table) in (int, float) and (-LARGEST if signed else 0) <= table <= LARGEST:
        return table
    is_one = getattr(table, "ndim", 1) == 0 or isinstance(table, int | float)
    numbers = as_array(table, () if is_one else parents, what)
    if not (np.abs(numbers) <= LARGEST).all():
        raise InvalidInput(f"{what} must be finite, and no larger than {LARGEST:g}")
    if not signed and (numbers < 0).any():
        raise InvalidInput(f"{what} must not be negative")
    return numbers
