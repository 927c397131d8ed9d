"""A Bayesian network: the joint distribution is the product of one for each variable."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self, TypeVar, overload

import numpy as np

import pgm
from pgm.bayesnet.forcing import forced_distribution, is_random
from pgm.bayesnet.random_tables import random_cpts
from pgm.core.continuous import Continuous
from pgm.core.cpt import CPT
from pgm.core.evidence import Domain
from pgm.core.linear_gaussian import ContinuousDistribution, Distribution, Poisson
from pgm.core.names import Names, NameSet, as_mapping, as_names
from pgm.core.variable import State, Variable
from pgm.graphs.base import Edges, Positions
from pgm.graphs.marks import merged_marks
from pgm.model import Model
from pgm.model.declaring import domain_of
from pgm.runtime.errors import Advice, InvalidInput
from pgm.runtime.ragged import Ragged, sorted_topologically

if TYPE_CHECKING:
    from pgm.bayesnet.counterfactuals import CounterfactualBounds
    from pgm.bayesnet.counts import Counts
    from pgm.bayesnet.discrete import DiscreteBayesNet
    from pgm.bayesnet.effects import Effects
    from pgm.bayesnet.provenance import Provenance
    from pgm.core.evidence import Given
    from pgm.core.latex import Formula
    from pgm.data.cases import Rows
    from pgm.data.discretize import Binning, Bins
    from pgm.data.encoding import States, Weights
    from pgm.data.fitting import Fitting
    from pgm.graphs.dag import DAG

Net = TypeVar("Net", bound="BayesNet")


class BayesNet(Model):
    """A Bayesian network, built from one distribution for each variable, in any order.

    With CPTs alone, the result is a `DiscreteBayesNet`. With any `LinearGaussian` or `Poisson`, it
    is a `MixedBayesNet`.

    `unobserved`, `selected`, `adjusted`, `exposure` and `outcome` mark nodes of its `graph`, as
    for a `DAG`. Another graph's marks are passed on by `**graph.marks`.

    >>> rain, grass = pgm.Variable("Rain", ["yes", "no"]), pgm.Variable("Grass", ["wet", "dry"])
    >>> net = pgm.BayesNet([
    ...     pgm.CPT(rain, [0.2, 0.8]),
    ...     pgm.CPT(grass, {"yes": [0.9, 0.1], "no": [0.1, 0.9]}, parents=[rain]),
    ... ])
    >>> round(net.query("Rain", given={"Grass": "wet"})["yes"], 3)
    0.692
    """

    factors: tuple[Any, ...]
    """The distributions, in the order of `variables`."""
    fitting: Fitting | None = None
    """How they were learned, if they came from `fit` or `update`."""
    provenance: Provenance | None = None
    """The counts behind the learned ones, and which were learned through latent variables."""
    forced: NameSet = NameSet()
    """The variables that `do` has forced."""
    _domain: Domain

    @overload
    def __new__(cls, cpts: Iterable[CPT], **declared: Any) -> DiscreteBayesNet: ...
    @overload
    def __new__(cls, cpts: Iterable[Distribution], **declared: Any) -> BayesNet: ...
    def __new__(cls, cpts: Iterable[Distribution], **declared: Any) -> BayesNet:
        """The distributions decide the class, and an iterator can be read only once."""
        by_child, is_discrete = _by_child(cpts)
        kinds = pgm.bayesnet
        net = super().__new__(kinds.DiscreteBayesNet if is_discrete else kinds.MixedBayesNet)
        net._set(factors=tuple(by_child.values()))
        return net

    def __init__(
        self,
        cpts: Iterable[Distribution],
        *,
        title: str = "",
        positions: Positions | None = None,
        unobserved: Names = (),
        selected: Names = (),
        adjusted: Names = (),
        exposure: Names = (),
        outcome: Names = (),
    ) -> None:
        domain = self._domain_of([own.variables[-1] for own in self.factors])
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
        _require_dag(self.factors, domain)
        self._declare(domain, self.factors)

    _domain_of = staticmethod(domain_of)

    @cached_property
    def graph(self) -> DAG:
        """The DAG with an arrow from each parent of a CPT to its child."""
        from pgm.graphs.dag import DAG

        return DAG(
            _edges(self.factors), list(self.variables), positions=self.positions, **self.marks
        )

    def factorization(self) -> Formula:
        """The chain rule on the network's graph, which prints as text and gives its LaTeX."""
        return self.graph.factorization()

    @staticmethod
    def random(
        graph: DAG | Edges,
        states: int | Iterable[State] | Mapping[str, Any] = 2,
        seed: int | None = None,
    ) -> DiscreteBayesNet:
        """A network on this graph whose CPT rows are drawn uniformly from all distributions.

        Args:
            graph: A `DAG`, or anything that builds one.
            states: A count or a list of labels for every variable, or a mapping from each name to
                its own, such as another model's `variables`.
            seed: The same seed gives the same tables.
        """
        from pgm.graphs.dag import dag_of

        dag = dag_of(graph)
        if hasattr(states, "items"):
            states_of = as_mapping(states, "states maps names to their states")
        else:
            states_of = dict.fromkeys(dag.nodes, Variable("each variable", states))
        dag.numbered(as_names(list(states_of), "the index or keys of states"))
        if missing := [name for name in dag.nodes if name not in states_of]:
            raise InvalidInput(f"states has no entry for {missing[0]}")
        variables = [
            Variable(name, getattr(states_of[name], "states", states_of[name]))
            for name in dag.nodes
        ]
        families = [
            (*(variables[parent] for parent in dag.parent_lists.of(number)), child)
            for number, child in enumerate(variables)
        ]
        cpts = random_cpts(families, seed)
        return pgm.bayesnet.DiscreteBayesNet(cpts, title="", positions=dag.positions, **dag.marks)

    @staticmethod
    def fit(
        rows: Rows,
        graph: DAG | Edges,
        equivalent_sample_size: float | None = None,
        *,
        pseudocount: float | None = None,
        states: States = None,
        bins: Binning | None = None,
        continuous: Names = (),
        latent: States = None,
        weights: Weights = None,
        restarts: int | None = None,
        iterations: int | None = None,
        tolerance: float = 1e-9,
        seed: int | None = None,
    ) -> Any:
        """Learn each node's distribution from cases, and by EM if any value is missing.

        A CPT is learned by counting. A column of measurements becomes a continuous variable, whose
        `LinearGaussian` is learned by least squares.

        Args:
            rows: A DataFrame, a mapping of columns, or the path of a CSV or TSV file.
            graph: A `DAG`, or anything that builds one. A network that has continuous variables
                brings its own variables.
            equivalent_sample_size: The imagined cases that the BDeu prior spreads over each CPT.
                The default is 1, and 0 gives maximum likelihood.
            pseudocount: In place of that, imagined cases for every cell; 1 is Laplace's rule.
            states: The states of any variables. Otherwise they come from the columns.
            bins: To make measurements discrete: the result of `pgm.discretize`, or a mapping from
                each column to a number of bins or a list of cuts. The network keeps them.
            continuous: Columns to take for measurements, though they have few different values.
            latent: The number of states of each variable that has no column, or "continuous". The
                network's graph marks these as unobserved.
            weights: How many cases each row stands for: a column's name, or the numbers.
            restarts: Further runs of EM from random CPTs: by default 7 if a variable or a family
                is seldom observed, and otherwise none. More also lengthen the search after them.
            iterations: Stop EM after this many passes, even if it has not converged.
            tolerance: EM has converged when a pass gains no more than this per case.
            seed: The same seed gives the same random starts.

        >>> rows = {"Rain": ["yes", "no", "no", None], "Grass": ["wet", "wet", "dry", "dry"]}
        >>> net = pgm.BayesNet.fit(rows, "Rain -> Grass", equivalent_sample_size=0)
        >>> round(net.query("Rain")["yes"], 3), net.fitting.method
        (0.25, 'em')
        """
        from pgm.bayesnet.parameters import fit_cpts
        from pgm.bayesnet.peaks import Search
        from pgm.data.encoding import read_cases
        from pgm.graphs.dag import dag_of

        dag = dag_of(graph)
        earlier = graph.factors if isinstance(graph, BayesNet) else ()
        is_declared = states is not None or bins is not None or bool(as_names(continuous))
        if isinstance(graph, BayesNet) and not (
            is_declared or isinstance(graph, pgm.DiscreteModel)
        ):
            states = graph.variables
        cases = read_cases(
            rows,
            dag.nodes,
            states=states,
            bins=bins,
            latent=latent,
            continuous=as_names(continuous, "continuous"),
            weights=weights,
        )
        no_column = as_names([] if latent is None else list(latent.keys()), "latent")
        no_column = tuple(name for name in no_column if name in dag.nodes)
        marks = merged_marks(dag.marks, {"unobserved": no_column})
        search = Search(tolerance, iterations, restarts, seed)
        options = cases, dag, no_column, equivalent_sample_size, pseudocount, search
        if cases.is_continuous.any():
            from pgm.bayesnet.mixed.learning import fit_distributions

            counts = [own.child.name for own in earlier if isinstance(own, Poisson)]
            fit = fit_distributions(*options, counts)
        else:
            fit = fit_cpts(*options)
        net = BayesNet(fit.cpts, title="", positions=dag.positions, **marks)
        return remembering(net, fit.fitting, fit.provenance)

    def update(
        self,
        rows: Rows,
        weight: float | None = None,
        *,
        fixed: Names = (),
        weights: Weights = None,
        ignore: Names = (),
        restarts: int | None = None,
        iterations: int | None = None,
        tolerance: float = 1e-9,
        seed: int | None = None,
    ) -> Self:
        """The network after new cases.

        A learned CPT remembers how many cases each of its rows stands for. So if the earlier rows
        were complete, the result is that of fitting all the rows at once. A row written by hand is
        worth 10 cases. With `weight`, every row is worth that many.

        The CPTs of the `fixed` variables stay as they are, and so do those that `do` has forced. A
        noisy gate stays a gate, and its own numbers are learned. Rows are read as by `predict`,
        and the other options are those of `fit`.

        >>> coin = pgm.BayesNet([pgm.CPT(pgm.Variable("Toss", ["heads", "tails"]), [0.5, 0.5])])
        >>> coin.update({"Toss": ["heads", "heads"]}, weight=8).query("Toss")["heads"]
        0.6
        """
        from pgm.bayesnet.peaks import Search
        from pgm.data.encoding import read_evidence

        cases = read_evidence(rows, self._domain.variables, ignore=ignore, weights=weights)
        kept = {self.variables[name].name for name in as_names(fixed, "fixed")} | self.forced
        search = Search(tolerance, iterations, restarts, seed)
        if cases.is_continuous.any():
            from pgm.bayesnet.mixed.learning import update_distributions

            fit = update_distributions(cases, self, weight, kept, search)
        else:
            from pgm.bayesnet.parameters import update_cpts

            fit = update_cpts(cases, self.factors, self.provenance, weight, kept, search)
        return remembering(self._with(fit.cpts), fit.fitting, fit.provenance)

    def _with(self, cpts: Iterable[Distribution], forced: Iterable[str] = ()) -> Self:
        """A network with all that was declared of this one, whose variables have no new parents."""
        net = object.__new__(type(self))
        net._set(title=self.title, _positions=self._positions, _marks=self._marks)
        net._set(variables=self.variables, _domain=self._domain, factors=tuple(cpts))
        if forced := self.forced.union(forced):
            net._set(forced=NameSet(forced))
        return net

    @cached_property
    def _guard(self) -> Effects | None:
        """After `do`, a learned network answers only what its cases determine."""
        if self.provenance is None or not self.provenance.replaced or self.provenance.trusted:
            return None
        from pgm.bayesnet.effects import Effects
        from pgm.bayesnet.mixed.placeholders import without_numbers

        drawn = {name for name in self.provenance.forced if is_random(self.cpt(name))}
        learned = without_numbers(self.factors, self.graph, self.provenance)
        return Effects(self._domain, *learned, randomised=drawn)

    def cpt(self, name: str) -> Any:
        """The CPT of one variable, or the distribution of a continuous one."""
        return self.factors[self._domain.number(name)]

    @property
    def bins(self) -> Bins:
        """The bins of the variables that have them."""
        from pgm.data.discretize import Bins

        return Bins.of(self._domain.variables)

    @property
    def free_parameters(self) -> int:
        """How many numbers it takes to fill the distributions."""
        return sum(cpt.free_parameters for cpt in self.factors)

    # How sure it is

    def counts(self, name: str) -> Counts:
        """The cases behind a learned CPT, as a factor that prints them beside its probabilities.

        >>> rows = {"Rain": ["yes", "no", "no", "no"], "Grass": ["wet", "wet", "dry", "dry"]}
        >>> pgm.BayesNet.fit(rows, "Rain -> Grass").counts("Grass")
        Rain  Grass=dry  Grass=wet  cases
        no    0.643 (2)  0.357 (1)      3
        yes   0.167 (0)  0.833 (1)      1
        """
        from pgm.bayesnet.counts import counts_of

        if isinstance(self.variables[name], Continuous):
            raise InvalidInput(
                f"{name} is continuous, so it has no CPT", Advice("see its cases", "estimates")
            )
        return counts_of(self.cpt(name), self.provenance)

    # Edits. Each gives a new network, with the titles, positions, marks, bins and gates of this.

    def with_cpts(self, *cpts: Distribution) -> Any:
        """The network with these CPTs, each in place of its child's, or for a new variable.

        >>> asia = pgm.example("asia")
        >>> asia.with_cpts(asia.cpt("smoke").with_row({}, [0.2, 0.8])).query("smoke")["yes"]
        0.2
        """
        from pgm.bayesnet import editing

        return editing.with_cpts(self, cpts)

    def with_edge(self, parent: str, child: str) -> BayesNet:
        """The network with one more arrow, and the same distribution.

        The child's rows are repeated for each state of its new last parent, ready to be changed. In
        a noisy gate the new cause has no effect yet, and a continuous one has the coefficient 0.
        """
        from pgm.bayesnet import editing

        return editing.with_edge(self, parent, child)

    def without_edge(self, parent: str, child: str) -> BayesNet:
        """The network without an arrow. The child's CPT becomes P(child | its other parents).

        That is the closest distribution with the new graph. Rows of probability zero average over
        the parent's own distribution. A noisy gate takes the cause's average effect into its leak.
        A continuous child gets the regression on its other parents.
        """
        from pgm.bayesnet import editing

        return editing.without_edge(self, parent, child)

    def without(self, names: Names) -> Any:
        """The network without these variables. Each arrow out of them goes as in `without_edge`.

        No arrow is added, so any dependence that ran through them is lost.
        """
        from pgm.bayesnet import editing

        return editing.without(self, names)

    def rename(
        self,
        names: Mapping[str, str] | None = None,
        *,
        states: Mapping[str, Mapping[Any, State]] | None = None,
    ) -> BayesNet:
        """The network with new names, and for some variables, by their old names, new states.

        >>> net = pgm.example("asia").rename({"tub": "TB"}, states={"tub": {"yes": "present"}})
        >>> net.variables["TB"].states
        ('present', 'no')
        """
        from pgm.bayesnet import editing

        return editing.rename(self, names, states)

    def do(self, forced: Mapping[str, Any], *, trust_tables: bool = False) -> Self:
        """The network in which these variables are forced to these states.

        Every arrow is taken as causal. A forced variable loses its parents, so it tells nothing
        about its causes, unlike an observed one.

        Args:
            forced: The state or the number of each variable that is forced. Or a distribution to
                draw it from: its states' probabilities, a `Factor` or a `LinearGaussian`.
            trust_tables: Take learned CPTs as the truth, as those written by hand always are.

        Raises:
            NotIdentified: If the CPTs were learned, and the cases determine none of the effects.
                Where they determine some, the result raises it for a query about the others.

        >>> asia = pgm.example("asia")
        >>> asia.do({"lung": "yes"}).query("smoke")["yes"]
        0.5
        """
        values = {} if forced is None else as_mapping(forced, "do maps names to their states")
        cpts, replaced = list(self.factors), []
        for number, value in sorted((self._domain.number(n), v) for n, v in values.items()):
            replaced.append(cpts[number])
            cpts[number] = forced_distribution(cpts[number].child, value)
        names = [cpt.child.name for cpt in replaced]
        if self.provenance is None:
            return self._with(cpts, names)
        provenance = self.provenance.intervened(replaced, trust_tables)
        net = remembering(self._with(cpts, names), self.fitting, provenance)
        if net._guard:
            net._guard.require_some(names)
        return net

    def counterfactual(
        self,
        targets: Names,
        do: Mapping[str, Any],
        given: Given = None,
        *,
        trust_tables: bool = False,
    ) -> Any:
        """What the targets would have been under an intervention, in a case that showed `given`.

        The arguments and the result are as for `do` and `query`. The answer is exact where the
        mechanisms are known: for functions of noise variables, noisy gates and linear Gaussians.

        Raises:
            NotIdentified: If it depends on more than a plain CPT says. `counterfactual_bounds`
                then gives its range.

        >>> flu, fever = pgm.Variable("Flu", ["yes", "no"]), pgm.Variable("Fever", ["yes", "no"])
        >>> net = pgm.BayesNet([pgm.CPT(flu, [0.1, 0.9]), pgm.CPT.noisy_or(fever, {flu: 0.5}, 0.2)])
        >>> net.counterfactual("Fever", do={"Flu": "no"}, given={"Flu": "yes", "Fever": "yes"})
        Fever     value
        yes    0.333333
        no     0.666667
        """
        from pgm.bayesnet.counterfactuals import Counterfactual

        return Counterfactual(self, targets, do, given, trust_tables).distribution()

    def counterfactual_bounds(
        self, target: str, do: Mapping[str, Any], given: Given = None, *, trust_tables: bool = False
    ) -> CounterfactualBounds:
        """The range of `counterfactual` over all mechanisms that yield these CPTs.

        >>> asia = pgm.example("asia")
        >>> asia.counterfactual_bounds("lung", {"smoke": "no"}, {"smoke": "yes", "lung": "yes"})
        lung  lower  upper
        yes       0    0.1
        no      0.9      1
        The bounds are sharp.
        """
        from pgm.bayesnet.counterfactuals import Counterfactual

        return Counterfactual(self, target, do, given, trust_tables).bounds()


def remembering(net: Net, fitting: Fitting | None, provenance: Provenance) -> Net:
    """A newly built network, which has answered nothing yet, with the records of its learning."""
    net._set(fitting=fitting, provenance=provenance)
    return net


def _edges(cpts: Iterable[Distribution]) -> list[tuple[str, str]]:
    return [(parent.name, cpt.child.name) for cpt in cpts for parent in cpt.parents]


def _require_dag(cpts: tuple[Distribution, ...], domain: Domain) -> None:
    """Check on bare arrays, since building a `DAG` takes longer than a small query."""
    numbers, parents, starts = domain.numbers, [], [0]
    parents_come_first = True
    for number, cpt in enumerate(cpts):
        for parent in cpt.variables[:-1]:
            if parent.name not in numbers:
                raise InvalidInput(
                    f"{parent.name} is a parent of {cpt.child.name} but has no CPT of its own"
                )
            parents.append(numbers[parent.name])
            parents_come_first &= parents[-1] < number
        starts.append(len(parents))
    if parents_come_first:
        return
    lists = Ragged(np.array(starts, np.int64), np.array(parents, np.int64))
    if len(sorted_topologically.sized(len(starts) + len(parents))(lists)) < len(cpts):
        from pgm.graphs.dag import DAG

        DAG(_edges(cpts))  # This names the cycle.


def _by_child(cpts: Iterable[Distribution]) -> tuple[dict[str, Distribution], bool]:
    """The distributions by name, and whether all are CPTs."""
    if not isinstance(cpts, Iterable) or isinstance(cpts, str):
        raise InvalidInput("a BayesNet takes a list of pgm.CPT, one for each variable")
    by_child: dict[str, Distribution] = {}
    is_discrete = True
    for cpt in cpts:
        if not isinstance(cpt, CPT):
            is_discrete = False
            if not isinstance(cpt, ContinuousDistribution):
                raise InvalidInput(
                    "a BayesNet is built from pgm.CPT objects, and pgm.LinearGaussian or "
                    f"pgm.Poisson ones, not {type(cpt).__name__}"
                )
        name = cpt.variables[-1].name
        if name in by_child:
            raise InvalidInput(f"{name} has two CPTs")
        by_child[name] = cpt
    return by_child, is_discrete
