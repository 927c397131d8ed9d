"""Ising and Potts models: variables on a grid, each pulled toward its four neighbours.

The tables are held as two arrays, one for the sites and one for the edges, so a large image needs
no Python object for each edge.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from pgm.core.evidence import UNOBSERVED, Given, observed_in
from pgm.core.factor import Factor
from pgm.core.marginals import Marginals
from pgm.core.names import listed
from pgm.core.structured import Compound, Stack
from pgm.core.variable import State, Variable
from pgm.markov.network import MarkovNet
from pgm.runtime.arrays import Array, Floats, Ints, frozen
from pgm.runtime.checks import as_count, as_floats
from pgm.runtime.errors import Advice, InvalidInput
from pgm.runtime.memory import require_memory

if TYPE_CHECKING:
    from pgm.model.assignments import Assignment
    from pgm.model.wide import BestFound

Couplings = ArrayLike | tuple[ArrayLike, ArrayLike]

_BYTES_PER_SITE = 1000  # for its Variable, its name and the dictionaries that hold them
_LARGEST = 1e15  # of a field or coupling: sums of them must not overflow
_MOST_SITES_PLACED = 10_000  # No picture of more can be read.
_NEEDS_EVERY_SITE = (
    "image needs an assignment or every site's marginal, as in image(grid.most_probable()) or "
    "image(chains.marginals())"
)


class Lattice(Compound):
    """The factor of a grid: exp(Σ field[site, state] + Σ coupling[edge] · agreement[states])."""

    field: Floats
    edges: Ints
    couplings: Floats
    agreement: Floats

    def __init__(
        self,
        variables: tuple[Variable, ...],
        field: Floats,
        edges: Ints,
        couplings: Floats,
        agreement: Floats,
    ) -> None:
        self._set(variables=variables, field=frozen(field), edges=frozen(edges))
        self._set(couplings=frozen(couplings), agreement=frozen(agreement))

    def parts(self) -> list[Stack]:
        """A table for each site and one for each edge."""
        sites = np.arange(len(self.variables))[:, None]
        pairs = np.multiply.outer(self.couplings, self.agreement)
        return [Stack(sites, self.field), Stack(self.edges, pairs)]

    def __repr__(self) -> str:
        return f"<Lattice of {len(self.variables):,} sites and {len(self.edges):,} edges>"


class Grid(MarkovNet):
    """A Markov network from `ising` or `potts`. The site in row 2, column 5 is named "x2_5"."""

    shape: tuple[int, int]

    def image(
        self, answer: Mapping[str, Any] | Assignment | BestFound, given: Given = None
    ) -> Array:
        """An answer about every site, as an array.

        An assignment gives the states, shaped (row, column). It has none for the sites that were
        `given`, so pass those here too. Marginals give probabilities, shaped (row, column, state).

        >>> grid = pgm.ising((2, 3), coupling=0.2, field=[[1, 1, -1], [1, -1, -1]])
        >>> grid.image(grid.most_probable())
        array([[ 1,  1, -1],
               [ 1, -1, -1]])
        >>> grid.image(grid.marginals()).shape
        (2, 3, 2)
        """
        sites = self._domain.variables
        if isinstance(answer, Marginals) and answer._domain is self._domain:
            return answer._probabilities.reshape(*self.shape, -1).copy()
        found = getattr(answer, "assignment", answer)
        if not isinstance(found, Mapping):
            raise InvalidInput(_NEEDS_EVERY_SITE)
        if not isinstance(next(iter(found.values()), None), Factor):
            return self._labels_at(self._positions_of(found, given))
        if not self._domain.numbers.keys() <= set(found):
            raise InvalidInput(_NEEDS_EVERY_SITE)
        return np.array([found[site.name].values for site in sites]).reshape(*self.shape, -1)

    def _positions_of(self, answer: Any, given: Given) -> Ints:
        """The position of each site's state in an assignment, shaped (row, column)."""
        assignment = getattr(answer, "assignment", answer)
        if not isinstance(assignment, Mapping):
            raise InvalidInput("an assignment maps names to states, as most_probable() gives them")
        states = self._domain.evidence(observed_in(given) | dict(assignment)).states
        if len(missing := np.flatnonzero(states == UNOBSERVED)):
            names = listed(self._domain.variables[site].name for site in missing)
            raise InvalidInput(
                f"the assignment has no state for {names}",
                Advice("add the observed states", given=...),
            )
        return states.reshape(self.shape)

    def _labels_at(self, positions: Ints) -> Array:
        """Labels of mixed types stay as they are, where NumPy would make them all text."""
        labels = self._domain.variables[0].states
        is_mixed = len(set(map(type, labels))) > 1
        return np.array(labels, object if is_mixed else None)[positions]


def ising(
    shape: int | Sequence[int],
    coupling: Couplings = 1.0,
    field: ArrayLike = 0.0,
    *,
    periodic: bool = False,
) -> Grid:
    """Spins −1 and 1 on a grid, with weight exp(Σ coupling · sᵢsⱼ + Σ field · sᵢ).

    Args:
        shape: (rows, columns), or one number for a square.
        coupling: A number for every edge, or a pair (across, down) of numbers or arrays.
            `across[r, c]` joins site (r, c) to (r, c + 1), and `down[r, c]` joins it to (r + 1, c).
        field: A number, or one for each site.
        periodic: Join the last row and column to the first, which gives them edges too.

    >>> noisy = np.array([[1, 1, 1], [1, -1, 1], [1, 1, 1]])
    >>> grid = pgm.ising(noisy.shape, coupling=0.8, field=0.7 * noisy)
    >>> round(grid.query("x1_1")[1], 2)
    0.99
    """
    size = _as_shape(shape, 2)
    spins = np.array([-1.0, 1.0])
    pulls = _for_each_site(field, size, "field")[..., None] * spins
    return _grid((-1, 1), pulls, coupling, np.outer(spins, spins), periodic)


def potts(
    shape: int | Sequence[int],
    states: int | Iterable[State],
    coupling: Couplings = 1.0,
    field: ArrayLike = 0.0,
    *,
    periodic: bool = False,
) -> Grid:
    """Labels on a grid, with weight exp(Σ coupling · [xᵢ = xⱼ] + Σ field[site, xᵢ]).

    Args:
        shape: As for `ising`.
        states: The labels, or how many there are.
        coupling: As for `ising`.
        field: Log weights, shaped (rows, columns, states), or (states,) for every site alike.
        periodic: As for `ising`.

    >>> grid = pgm.potts((1, 2), ["sea", "land", "sky"], coupling=np.log(4))
    >>> round(grid.probability({"x0_1": "sky"}, given={"x0_0": "sky"}), 3)
    0.667
    """
    labels = Variable("each site", states).states
    pulls = _for_each_site(
        field, (*_as_shape(shape, len(labels)), len(labels)), "field", shared_axes=1
    )
    return _grid(labels, pulls, coupling, np.eye(len(labels)), periodic)


def _grid(
    states: tuple[State, ...], field: Floats, coupling: Couplings, agreement: Floats, periodic: bool
) -> Grid:
    rows, columns, _ = field.shape
    names = [f"x{row}_{column}" for row in range(rows) for column in range(columns)]
    variables, places = _sites(names, states), None
    if len(names) <= _MOST_SITES_PLACED:
        places = {name: (site % columns, -(site // columns)) for site, name in enumerate(names)}
    edges, couplings = _edges((rows, columns), coupling, periodic)
    lattice = Lattice(variables, field.reshape(len(variables), -1), edges, couplings, agreement)
    grid = Grid([lattice], positions=places)
    grid._set(shape=(rows, columns))
    return grid


def _sites(names: list[str], states: tuple[State, ...]) -> tuple[Variable, ...]:
    """Variables that differ in name alone, so their states are checked and indexed only once."""
    first = Variable(names[0], states)
    first.index(states[0])
    shared = vars(first)
    sites = tuple(object.__new__(Variable) for _ in names)
    for site, name in zip(sites, names, strict=True):
        vars(site).update(shared, name=name)
    return sites


def _edges(shape: tuple[int, int], coupling: Couplings, periodic: bool) -> tuple[Ints, Floats]:
    """The pairs of sites with a coupling other than zero, and those couplings."""
    if periodic and min(shape) < 3:
        raise InvalidInput(f"a periodic grid needs at least 3 rows and 3 columns, not {shape}")
    both: Any = coupling.tolist() if isinstance(coupling, np.ndarray) else coupling
    both = both if isinstance(both, tuple | list) else [both, both]
    if len(both) != 2:
        raise InvalidInput("coupling must be one number, or a pair (across, down)")
    sites = np.arange(shape[0] * shape[1]).reshape(shape)
    pairs, strengths = [], []
    for axis, name, numbers in zip((1, 0), ("across", "down"), both, strict=True):
        ends = np.stack([sites, np.roll(sites, -1, axis)], axis=-1)
        ends = ends if periodic else np.delete(ends, -1, axis)
        pairs.append(ends.reshape(-1, 2))
        strengths.append(_for_each_site(numbers, ends.shape[:2], f"the coupling {name}").ravel())
    couplings = np.concatenate(strengths)
    return np.concatenate(pairs)[couplings != 0], couplings[couplings != 0]


def _as_shape(shape: int | Sequence[int], states: int) -> tuple[int, int]:
    sides = tuple(shape) if isinstance(shape, tuple | list) else (shape, shape)
    if len(sides) != 2 or isinstance(shape, np.ndarray):
        raise InvalidInput("shape must be (rows, columns)", Advice("pass an image", field=...))
    rows, columns = (as_count(side, "each side of a grid") for side in sides)
    size = rows * columns * (_BYTES_PER_SITE + 48 * states**2)
    require_memory(size, f"a {rows:,} × {columns:,} grid", Advice("use fewer sites or states"))
    return rows, columns


def _for_each_site(
    numbers: ArrayLike, shape: tuple[int, ...], what: str, shared_axes: int = 0
) -> Floats:
    """Finite numbers in this shape, from one number, the whole array, or only its last axes."""
    array = as_floats(numbers, what)
    if array.shape not in ((), shape, shape[len(shape) - shared_axes :]):
        raise InvalidInput(f"{what} must be one number or have shape {shape}, not {array.shape}")
    if not (np.abs(array) <= _LARGEST).all():
        raise InvalidInput(
            f"{what} must be finite and within ±{_LARGEST:g}",
            Advice("fix a site's state in a query", "marginals", given=...),
        )
    return np.broadcast_to(array, shape)
