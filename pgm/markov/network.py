"""A Markov network: the joint distribution is a product of factors, divided by their total Z."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from itertools import chain, compress
from typing import TYPE_CHECKING, cast

from pgm.core.factor import Factor
from pgm.core.names import Names, NameSet, as_ordered_names, spelled
from pgm.core.structured import AnyFactor, Compound, edges_of
from pgm.core.variable import Variable, as_variables
from pgm.graphs.base import Edges, Positions
from pgm.graphs.graph import Graph
from pgm.graphs.marks import merged_marks
from pgm.markov.inputs import InputGuard
from pgm.model import DiscreteModel
from pgm.model.declaring import domain_of
from pgm.runtime.errors import InvalidInput

if TYPE_CHECKING:
    from pgm.data.cases import Rows
    from pgm.data.discretize import Binning
    from pgm.data.encoding import States, Weights
    from pgm.data.fitting import Fitting
    from pgm.markov.parameters import MarkovMethod
    from pgm.model.guard import Guard


class MarkovNet(DiscreteModel):
    """A Markov network, built from any factors. Several may share a scope.

    Args:
        factors: The factors.
        variables: Variables to declare first, in this order, whether or not a factor has them.
        title: A description.
        positions: The (x, y) of any variables.
        unobserved: A mark, as for a `DAG`.
        selected: Likewise.
        adjusted: Likewise.
        exposure: Likewise.
        outcome: Likewise.
        inputs: For a conditional random field, the variables that every query must observe.

    >>> a, b = pgm.Variable("A", 2), pgm.Variable("B", 2)
    >>> mrf = pgm.MarkovNet([pgm.Factor([a, b], [[5, 1], [1, 3]])])
    >>> round(mrf.probability({"A": 0}), 3), round(np.exp(mrf.log_partition()))
    (0.6, 10)
    """

    fitting: Fitting | None = None
    """How the factors were learned, if they came from `fit`."""
    inputs: NameSet = NameSet()
    """In a conditional random field, the variables that it models the others given."""

    def __init__(
        self,
        factors: Iterable[AnyFactor],
        variables: Iterable[Variable] = (),
        *,
        title: str = "",
        positions: Positions | None = None,
        unobserved: Names = (),
        selected: Names = (),
        adjusted: Names = (),
        exposure: Names = (),
        outcome: Names = (),
        inputs: Names = (),
    ) -> None:
        if not isinstance(factors, Iterable) or isinstance(factors, str):
            raise InvalidInput("a MarkovNet takes a list of pgm.Factor")
        factors = tuple(factors)
        declared = as_variables(variables, "a network's variables")
        for factor in factors:
            if not isinstance(factor, Factor | Compound):
                kind = type(factor).__name__
                raise InvalidInput(f"a MarkovNet is built from pgm.Factor objects, not {kind}")
        domain = domain_of(_first_declarations(declared, factors))
        super().__init__(
            domain.numbers,
            title,
            positions,
            unobserved=unobserved,
            selected=selected,
            adjusted=adjusted,
            exposure=exposure,
            outcome=outcome,
        )
        self._declare(domain, factors)
        if named := as_ordered_names(inputs, "inputs"):
            self._set(inputs=NameSet(self.variables[name].name for name in named))

    @staticmethod
    def fit(
        rows: Rows,
        scopes: Graph | Iterable[Names] = (),
        penalty: float = 0,
        *,
        tied: Iterable[Iterable[Names]] = (),
        inputs: Names = (),
        method: MarkovMethod = "auto",
        states: States = None,
        bins: Binning | None = None,
        latent: States = None,
        weights: Weights = None,
        seed: int | None = None,
    ) -> MarkovNet:
        """Learn one factor for each scope from cases. The result's `fitting` says by which method.

        Args:
            rows: A DataFrame, a mapping of columns, or the path of a CSV or TSV file.
            scopes: The names in each factor; or for a factor on each edge, a `Graph`, its text or
                a networkx graph.
            penalty: This times half the sum of the squared log weights is taken from the total
                log-likelihood. With none, a joint state that no case shows gets weight zero.
            tied: Groups of more scopes. Those of a group share one table, axis by axis.
            inputs: Variables to condition on and not to model, for a conditional random field.
            method: "likelihood" or "pseudo-likelihood". By default, each connected part gets the
                first if exact inference is cheap enough to run at every step. A part with missing
                values never gets the second unasked, since that assumes more about them.
            states: The states of any variables. Otherwise they come from the columns.
            bins: For columns of measurements, as in `BayesNet.fit`.
            latent: The number of states of each variable that has no column.
            weights: How many cases each row stands for: a column's name, or the numbers.
            seed: The same seed gives the same random starts, which only latent variables need.

        >>> mrf = pgm.MarkovNet.fit({"A": [0, 0, 0, 1, 1], "B": [0, 0, 1, 0, 1]}, [("A", "B")])
        >>> round(mrf.probability({"A": 0, "B": 0}), 4), mrf.fitting.method
        (0.4, 'likelihood')
        """
        from pgm.data.encoding import read_cases
        from pgm.markov.parameters import fit_factors
        from pgm.markov.scopes import as_scopes, as_tied_groups, with_tied

        if isinstance(scopes, str) or hasattr(scopes, "is_directed") or hasattr(scopes, "columns"):
            scopes = scopes if isinstance(scopes, Graph) else Graph(cast(Edges, scopes))
        groups = as_tied_groups(tied)
        given = set(as_ordered_names(inputs, "inputs"))
        checked, tied_to = with_tied(as_scopes(scopes, may_be_empty=bool(groups)), groups)
        graph = scopes if isinstance(scopes, Graph) else Graph()
        names = dict.fromkeys(chain(graph.nodes, *checked))
        cases = read_cases(rows, names, states=states, bins=bins, latent=latent, weights=weights)
        declared = {spelled(name) for name in states or ()}
        factors, fitting = fit_factors(
            cases, checked, penalty, method, seed, declared, tied_to, given
        )
        never_observed = list(compress(cases.names, cases.codes.max(axis=1) < 0))
        marks = merged_marks(graph.marks, {"unobserved": never_observed})
        variables = {v.name: v for factor in factors for v in factor.variables}
        network = MarkovNet(
            factors,
            [variables[name] for name in cases.names],
            title="",
            positions=graph.positions,
            inputs=sorted(given),
            **marks,
        )
        network._set(fitting=fitting)
        return network

    @cached_property
    def graph(self) -> Graph:
        """The graph that joins every two variables that share a table."""
        edges = [edge for factor in self.factors for edge in edges_of(factor)]
        return Graph(edges, list(self.variables), positions=self.positions, **self.marks)

    @cached_property
    def _guard(self) -> Guard | None:
        return InputGuard(self._domain, self.inputs) if self.inputs else None

    def maximal_cliques(self) -> list[NameSet]:
        """The maximal cliques of `graph`."""
        return self.graph.maximal_cliques()


def _first_declarations(
    declared: tuple[Variable, ...], factors: tuple[AnyFactor, ...]
) -> Iterable[Variable]:
    """For each name, the first variable that has it."""
    if len(factors) == 1 and not declared:  # A grid's million sites need no look-up.
        return factors[0].variables
    by_name = {variable.name: variable for variable in declared}
    for factor in factors:
        for variable in factor.variables:
            by_name.setdefault(variable.name, variable)
    return by_name.values()
