"""A dynamic Bayesian network: a first slice, and a transition from each slice to the next."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING

from pgm.core.continuous import AnyVariable
from pgm.core.linear_gaussian import Distribution
from pgm.core.names import ByName, Names, counted, listed
from pgm.dynamic.slices import Slices, slices_of
from pgm.graphs.dag import DAG, dag_of
from pgm.runtime.checks import as_count
from pgm.runtime.display import Displayed
from pgm.runtime.immutable import Immutable

if TYPE_CHECKING:
    import pandas as pd

    from pgm.bayesnet import BayesNet
    from pgm.bayesnet.structure.scores import ScoreName
    from pgm.data.cases import Rows
    from pgm.data.discretize import Binning
    from pgm.data.encoding import States
    from pgm.data.fitting import Fitting
    from pgm.dynamic.online import OnlineFilter
    from pgm.dynamic.reading import Recording
    from pgm.dynamic.results import Posteriors
    from pgm.graphs.base import Edges


class DynamicNet(Immutable, Displayed):
    """Discrete and continuous variables that change in steps, by the same rules at every step.

    Its queries take `rows`: a table with a row for each step, in order, in which any cell may be
    missing. Several sequences are a list of tables, or one table and `by`, the column that names
    them. `ignore` names columns that are no variables, such as dates.

    Args:
        first: Distributions for the first step. A variable with none uses its transition's.
        transition: A `CPT`, `LinearGaussian` or `Poisson` for each variable. A parent in the step
            before is written `variable.previous`.
        title: A description.

    >>> rain, umbrella = (pgm.Variable(name, ["yes", "no"]) for name in ["Rain", "Umbrella"])
    >>> dbn = pgm.DynamicNet(
    ...     first=[pgm.CPT(rain, [0.5, 0.5])],
    ...     transition=[
    ...         pgm.CPT(rain, [[0.7, 0.3], [0.3, 0.7]], parents=[rain.previous]),
    ...         pgm.CPT(umbrella, [[0.9, 0.1], [0.2, 0.8]], parents=[rain]),
    ...     ],
    ... )
    >>> dbn.filter({"Umbrella": ["yes", "yes"]})["Rain"]["yes"].round(3).tolist()
    [0.818, 0.883]
    """

    title: str
    fitting: Fitting | None = None
    """How the numbers were learned, if they came from `fit` or `refit`."""
    _slices: Slices

    def __init__(
        self, first: Iterable[Distribution], transition: Iterable[Distribution], *, title: str = ""
    ) -> None:
        self._set(_slices=slices_of(first, transition), title=str(title))

    @cached_property
    def variables(self) -> ByName[AnyVariable]:
        """The variables of a slice, by name."""
        return ByName({variable.name: variable for variable in self._slices.variables})

    @cached_property
    def first(self) -> ByName[Distribution]:
        """The distributions that hold only at the first step, by their children's names."""
        families = (family for family in self._slices.families if not family.later)
        return ByName({own.distribution.child.name: own.distribution for own in families})

    @cached_property
    def transition(self) -> ByName[Distribution]:
        """Each variable's distribution at later steps."""
        families = (family for family in self._slices.families if family.later)
        return ByName({own.distribution.child.name: own.distribution for own in families})

    @property
    def interface(self) -> tuple[str, ...]:
        """The variables with a child in the next slice. Their number sets the cost of a step."""
        return tuple(self._slices.variables[v].name for v in sorted(self._slices.interface))

    @cached_property
    def graph(self) -> DAG:
        """The transition's graph, in which the step before has names such as "Rain[-1]"."""
        edges = [(p, name) for name, own in self.transition.items() for p in own.names[:-1]]
        earlier = [self.variables[name].previous.name for name in self.interface]
        return DAG(edges, [*earlier, *self.variables])

    @property
    def free_parameters(self) -> int:
        """How many numbers it takes to fill the distributions."""
        return sum(family.distribution.free_parameters for family in self._slices.families)

    def __repr__(self) -> str:
        title = f" {self.title!r}" if self.title else ""
        carried = f", carrying {listed(self.interface)}" if self.interface else ""
        return f"<DynamicNet{title} of {counted(len(self.variables), 'variable')}{carried}>"

    # Queries

    def _read(self, rows: Rows, by: str | None, ignore: Names) -> Recording:
        from pgm.dynamic.reading import read_observations

        return read_observations(rows, self._slices, by, ignore)

    def filter(
        self, rows: Rows, targets: Names | None = None, *, by: str | None = None, ignore: Names = ()
    ) -> Posteriors:
        """Each step's posteriors, given that row and those before it, and never a later one.

        >>> coin = pgm.hmm([0.5, 0.5], [[1, 0], [0, 1]], [[0.5, 0.5], [0, 1]])
        >>> coin.filter([1, 1, 0])["State"][0].round(2).tolist()
        [0.33, 0.2, 1.0]
        """
        from pgm.dynamic.queries import posteriors

        return posteriors(self._slices, self._read(rows, by, ignore), targets, smoothing=False)

    def smooth(
        self, rows: Rows, targets: Names | None = None, *, by: str | None = None, ignore: Names = ()
    ) -> Posteriors:
        """Each step's posteriors, given its whole sequence.

        >>> coin = pgm.hmm([0.5, 0.5], [[1, 0], [0, 1]], [[0.5, 0.5], [0, 1]])
        >>> coin.smooth([1, 1, 0])["State"][0].round(2).tolist()
        [1.0, 1.0, 1.0]
        """
        from pgm.dynamic.queries import posteriors

        return posteriors(self._slices, self._read(rows, by, ignore), targets, smoothing=True)

    def most_probable(
        self, rows: Rows, targets: Names | None = None, *, by: str | None = None, ignore: Names = ()
    ) -> pd.DataFrame:
        """The most probable path of the targets together (Viterbi): a column for each.

        By default the targets are the variables that have children. The others are readings, and
        a missing reading is summed out, so that it favours no state. A continuous target gets its
        mean, given the path of the discrete ones.

        >>> coin = pgm.hmm([0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]], [[0.9, 0.1], [0.1, 0.9]])
        >>> coin.most_probable([0, 0, 1, 0, None, 0])["State"].tolist()
        [0, 0, 0, 0, 0, 0]
        """
        from pgm.dynamic.queries import most_probable

        return most_probable(self._slices, self._read(rows, by, ignore), targets)

    def forecast(
        self,
        rows: Rows,
        steps: int,
        targets: Names | None = None,
        *,
        by: str | None = None,
        ignore: Names = (),
    ) -> Posteriors:
        """The posteriors of so many steps after each sequence, numbered from 1.

        If some future values are known, add them as rows and `filter` instead.

        >>> coin = pgm.hmm([0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]], [[1, 0], [0, 1]])
        >>> coin.forecast([0], 2)["Observation"][0].round(2).tolist()
        [0.9, 0.82]
        """
        from pgm.dynamic.queries import forecast

        return forecast(self._slices, self._read(rows, by, ignore), steps, targets)

    def log_likelihood(self, rows: Rows, *, by: str | None = None, ignore: Names = ()) -> pd.Series:
        """For each row, the log of its probability or density, given the earlier rows.

        Their sum is the log-likelihood of the sequences, and a low one marks a surprise.

        >>> coin = pgm.hmm([0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]], [[1, 0], [0, 1]])
        >>> coin.log_likelihood([0, 0, 1]).round(2).tolist()
        [-0.69, -0.11, -2.3]
        """
        from pgm.dynamic.queries import log_likelihood

        return log_likelihood(self._slices, self._read(rows, by, ignore))

    def online(self, *, ignore: Names = ()) -> OnlineFilter:
        """A filter that takes one row at a time, and keeps only its present belief.

        >>> online = pgm.hmm([0.5, 0.5], [[1, 0], [0, 1]], [[0.5, 0.5], [0, 1]]).online()
        >>> online.update({"Observation": 1})["State"].round(2).tolist()
        [0.33, 0.67]
        """
        from pgm.dynamic.online import OnlineFilter

        return OnlineFilter(self._slices, ignore)

    def sample(
        self, steps: int, *, sequences: int | None = None, seed: int | None = None
    ) -> pd.DataFrame:
        """A random sequence. With `sequences`, so many, numbered in the column "sequence".

        >>> pgm.hmm([1, 0], [[0, 1], [1, 0]], rates=[1, 9]).sample(4, seed=0)["State"].tolist()
        [0, 1, 0, 1]
        """
        from pgm.dynamic.sampling import sample

        return sample(self._slices, steps, sequences, seed)

    def unroll(self, steps: int) -> BayesNet:
        """An ordinary network of so many steps, with names such as "Rain[0]" and "Rain[1]".

        >>> list(pgm.hmm([1, 0], [[0, 1], [1, 0]], [[1, 0], [0, 1]]).unroll(2).variables)
        ['State[0]', 'Observation[0]', 'State[1]', 'Observation[1]']
        """
        from pgm.dynamic.unrolling import unroll

        return unroll(self._slices, as_count(steps, "steps"), self.title)

    # Learning

    @staticmethod
    def fit(
        rows: Rows,
        graph: DAG | Edges,
        equivalent_sample_size: float | None = None,
        *,
        by: str | None = None,
        ignore: Names = (),
        latent: States = None,
        states: States = None,
        bins: Binning | None = None,
        continuous: Names = (),
        poisson: Names = (),
        restarts: int | None = None,
        iterations: int | None = None,
        tolerance: float = 1e-9,
        seed: int | None = None,
    ) -> DynamicNet:
        """Learn one set of numbers for all the steps: by counting, or else by Baum–Welch.

        Args:
            rows: The sequences. A state may be labelled in some rows and missing in others.
            graph: The edges into a step, such as "Rain[-1] -> Rain -> Umbrella". The first step has
                those within a step.
            equivalent_sample_size: The imagined cases spread over each CPT: by default 1, or next
                to none if a variable is latent, so that EM finds the peak of the likelihood itself.
            by: The column that names the sequences.
            ignore: Columns outside the graph that look like an id or uneven dates, but are to be
                passed over like the rest.
            latent: For each variable that has no column, its number of states, or "continuous".
            states: The states of any others. Otherwise they come from the columns.
            bins: Cuts for columns of measurements, as for `BayesNet.fit`.
            continuous: Columns that are Gaussian, though they might pass for states.
            poisson: Columns of counts.
            restarts: Further runs of EM from other guesses: by default 9 if a variable is seldom
                or never observed.
            iterations: Stop EM after this many passes, even if it has not converged.
            tolerance: EM has converged when a pass gains no more than this per row.
            seed: The same seed gives the same guesses.

        >>> rows = {"Calls": [0, 1, 0, 2, 1, 9, 12, 8, 11, 10, 1, 0, 1, 2, 0]}
        >>> graph = "Busy[-1] -> Busy -> Calls"
        >>> dbn = pgm.DynamicNet.fit(rows, graph, latent={"Busy": 2}, poisson="Calls", seed=0)
        >>> dbn.transition["Calls"].rate.round(1).tolist()
        [0.8, 10.0]
        """
        from pgm.bayesnet.peaks import Search
        from pgm.dynamic.learning.fitting import Columns, fit

        columns = Columns(by, ignore, states, bins, latent, continuous, poisson)
        search = Search(tolerance, iterations, restarts, seed)
        learned = fit(rows, dag_of(graph), columns, equivalent_sample_size, search)
        return from_slices(learned.slices, "", learned.fitting)

    def refit(
        self,
        rows: Rows,
        weight: float | None = None,
        *,
        by: str | None = None,
        ignore: Names = (),
        fixed: Names = (),
        keep: Names = (),
        iterations: int | None = None,
        tolerance: float = 1e-9,
    ) -> DynamicNet:
        """The network at the peak of the likelihood that Baum–Welch climbs to from this one.

        A probability or an sd of zero stays so, and the states keep their meanings. Too few
        sequences cannot tell how a continuous variable starts, so that is then kept too.

        Args:
            rows: The sequences.
            weight: How many cases each row of the present CPTs is worth; by default next to none.
            by: The column that names the sequences.
            ignore: Columns to pass over.
            fixed: Variables whose distributions stay as they are.
            keep: Kinds of number that stay: "first", "intercepts", "coefficients" or "sds".
            iterations: As for `fit`.
            tolerance: As for `fit`.

        >>> guess = pgm.hmm([1, 0], [[0.5, 0.5], [0, 1]], [[1, 0], [0, 1]])
        >>> guess.refit([0, 0, 0, 0, 1, 1]).transition["State"].values.round(2).tolist()
        [[0.75, 0.25], [0.0, 1.0]]
        """
        from pgm.bayesnet.peaks import Search
        from pgm.dynamic.learning.refitting import refit

        sequences = self._read(rows, by, ignore).sequences
        search = Search(tolerance, iterations, restarts=0, seed=0)
        learned = refit(self._slices, sequences, fixed, keep, weight, search)
        return from_slices(learned.slices, self.title, learned.fitting)

    @staticmethod
    def learn_structure(
        rows: Rows,
        *,
        by: str | None = None,
        ignore: Names = (),
        states: States = None,
        bins: Binning | None = None,
        continuous: Names = (),
        score: ScoreName | None = None,
        effort: int | None = None,
        required: Edges = None,
        forbidden: Edges = None,
        tiers: Iterable[Names] | None = None,
        max_parents: int | None = None,
        seed: int | None = None,
    ) -> DAG:
        """Learn the edges within a step and from the step before, as a graph for `fit`.

        The options are those of `pgm.learn_structure`, with names such as "A[-1]" in edges.

        >>> a = [0, 0, 0, 1, 0, 1, 1, 1] * 30
        >>> pgm.DynamicNet.learn_structure({"A": a[1:], "B": a[:-1]})
        DAG('A[-1] -> B; A')
        """
        from pgm.dynamic.learning.structure import learn_transition

        reading = {"states": states, "bins": bins, "continuous": continuous}
        search = {"score": score, "effort": effort, "max_parents": max_parents, "seed": seed}
        limits = {"required": required, "forbidden": forbidden, "tiers": tiers}
        return learn_transition(rows, by, ignore, reading, search | limits)


def from_slices(slices: Slices, title: str, fitting: Fitting | None) -> DynamicNet:
    """A network of slices that are already checked, with the record of its learning."""
    net = DynamicNet.__new__(DynamicNet)
    net._set(_slices=slices, title=title, fitting=fitting)
    return net
