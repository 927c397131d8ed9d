"""The queries of a model of discrete variables: labels to numbers, a solver, and back."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Literal, get_args

import numpy as np

from pgm.core.cpt import CPT, conditional_of
from pgm.core.evidence import Domain, Evidence, Given, Likelihood, observed_in
from pgm.core.factor import Factor, require_table
from pgm.core.marginals import Marginals
from pgm.core.names import ByName, Names, as_ordered_names, check_choice
from pgm.core.structured import AnyFactor
from pgm.core.variable import State
from pgm.inference.solver import Engine, Solver
from pgm.inference.table_solver import TableSolver
from pgm.model.assignments import Assignment, as_probability, top_assignments
from pgm.model.declaring import as_declared
from pgm.model.guard import Guard
from pgm.model.model import Model
from pgm.model.solvers import solver_for
from pgm.runtime.arrays import Ints
from pgm.runtime.checks import as_count
from pgm.runtime.errors import Advice, ImpossibleEvidence, InvalidInput

if TYPE_CHECKING:
    import pandas as pd

    from pgm.core.verdict import Verdict
    from pgm.data.cases import Rows
    from pgm.graphs.junction_tree import JunctionTree
    from pgm.independence.distributions import Condition
    from pgm.inference.belief_propagation.messages import Beliefs
    from pgm.inference.elimination.report import Plan
    from pgm.inference.sampling.ais import Estimate
    from pgm.inference.sampling.chains import Chains
    from pgm.inference.sampling.likelihood_weighting import WeightedDraws
    from pgm.inference.sampling.metropolis import Proposal
    from pgm.inference.sampling.transition import Transition
    from pgm.inference.search.bounds import LogPartitionBounds
    from pgm.model.influence import Impacts, Sensitivity, Waterfall
    from pgm.model.rows import Impossible, Unseen
    from pgm.model.wide import BestFound

_ENGINES = get_args(Engine)


class DiscreteModel(Model):
    """A `Model` whose factors are tables, or products of tables.

    Where a method takes `rows`, that is a pandas or polars DataFrame, a mapping of columns, or the
    path of a table. Missing values are unobserved, and so is a variable with no column;
    but then a column that matches no variable must be listed in `ignore`, in case it is misspelt.
    Results keep the rows' index. A row of probability zero raises `ImpossibleEvidence`, or with
    `impossible="nan"` gets NaN. A label that is no state is an error, or with `unseen="missing"` is
    a missing value.
    """

    _directed: ClassVar[bool] = False
    """Whether the factors are the CPTs of a Bayesian network."""

    # Exact inference

    def query(
        self,
        targets: Names,
        given: Given = None,
        likelihood: Likelihood = None,
        *,
        engine: Engine = "auto",
        order: Names | None = None,
    ) -> Factor:
        """The distribution of one variable, or the joint distribution of a list of them.

        Args:
            targets: A name, or names in the order of the result's axes.
            given: The observed states.
            likelihood: Soft evidence.
            engine: "elimination" or "junction_tree", in place of the choice by cost.
            order: The order in which to eliminate the other variables.

        This is the fast form of `pgm.textbook.variable_elimination`.

        >>> asia = pgm.example("asia")
        >>> asia.query("lung", given={"smoke": "yes", "dysp": "yes"})
        lung     value
        yes   0.148334
        no    0.851666
        """
        domain = self._domain
        if type(targets) is str:
            numbers = [domain.number(targets)]
        else:
            if not (numbers := self._numbers(targets, "the targets")):
                every_one = Advice("get every variable's distribution", "marginals")
                raise InvalidInput("query needs at least one target", every_one)
            require_table([domain.variables[n] for n in numbers], "the joint distribution")
        if order is not None and engine == "junction_tree":
            raise InvalidInput("an order is for engine='elimination'")
        evidence = domain.evidence(given, likelihood)
        table = self._solver.posterior(numbers, evidence, self._engine(engine), self._order(order))
        cells, in_logs = domain.possible(table, evidence)
        scope = tuple([domain.variables[number] for number in numbers])
        if self._guard:
            self._guard.require([variable.name for variable in scope], evidence)
        return Factor.unchecked(scope, cells.reshape([len(v.states) for v in scope]), in_logs)

    def joint(self, given: Given = None, likelihood: Likelihood = None) -> Factor:
        """The joint distribution of all the variables, as one table."""
        return self.query(list(self.variables), given, likelihood)

    def marginals(
        self, given: Given = None, likelihood: Likelihood = None, *, engine: Engine = "auto"
    ) -> Marginals:
        """The distribution of every variable, observed ones too, for the price of two or three."""
        evidence = self._domain.evidence(given, likelihood)
        probabilities = self._solver.marginals(evidence, self._engine(engine))
        marginals = Marginals(self._domain, self._domain.possible(probabilities, evidence))
        if self._guard:
            self._guard.require_each(self.variables, evidence)
        return marginals

    def conditional(
        self,
        target: str,
        on: Names = (),
        given: Given = None,
        likelihood: Likelihood = None,
        *,
        impossible: Literal["error", "uniform"] = "error",
    ) -> CPT:
        """The target's distribution for each joint state of the variables `on`, as a CPT.

        A joint state of probability zero has none. It raises `ImpossibleEvidence`, or with
        `impossible="uniform"` gets a uniform row.

        >>> pgm.example("asia").conditional("lung", on="xray")
        xray     lung=yes   lung=no
        yes      0.488711  0.511289
        no    0.00123636  0.998764
        """
        joint = self.query([*as_ordered_names(on, "on"), target], given, likelihood)
        return conditional_of(joint, impossible)

    def probability(
        self,
        event: Mapping[str, Any],
        given: Given = None,
        likelihood: Likelihood = None,
        *,
        engine: Engine = "auto",
    ) -> float:
        """The probability of these states, or of one in each list. An impossible event has 0.

        >>> round(pgm.example("asia").probability({"smoke": "yes", "lung": "yes"}), 6)
        0.05
        """
        return as_probability(self.log_probability(event, given, likelihood, engine=engine))

    def log_probability(
        self,
        event: Mapping[str, Any],
        given: Given = None,
        likelihood: Likelihood = None,
        *,
        engine: Engine = "auto",
    ) -> float:
        """The natural log of `probability`, however small that is; −inf for an impossible event."""
        evidence = self._domain.evidence(given, likelihood)
        engine = self._engine(engine)
        asked = self._domain.evidence(event)
        whole = self._log_weight(evidence, engine)
        if self._guard:
            self._guard.require(
                [self.variables[name].name for name in observed_in(event)], evidence
            )
        both = evidence.joined(asked)
        part = None if both is None else self._solver.log_weight(both, engine)
        return -math.inf if part is None else min(part - whole, 0.0)

    def log_partition(
        self, given: Given = None, likelihood: Likelihood = None, *, engine: Engine = "auto"
    ) -> float:
        """The log of the summed weight of the assignments that agree with the evidence.

        With no evidence this is log Z. For a Bayesian network it is the evidence's log-probability.
        """
        evidence = self._domain.evidence(given, likelihood)
        log_weight = self._log_weight(evidence, self._engine(engine))
        if self._guard:
            self._guard.require_findings(evidence)
        return log_weight + self._solver.graph.log_scale

    def most_probable(
        self, given: Given = None, likelihood: Likelihood = None, *, over: Names | None = None
    ) -> Assignment:
        """The most probable joint state of the variables that are not given.

        With `over`, of those variables alone, with the rest summed out (marginal MAP). Without, a
        model too wide to eliminate is first tried by a minimum cut and by `search_most_probable`.
        The answer is exact either way.

        >>> best = pgm.example("asia").most_probable({"xray": "yes"}, over=["lung", "tub"])
        >>> best.assignment, round(best.probability, 3)
        ({'tub': 'no', 'lung': 'yes'}, 0.484)
        """
        return self.top_assignments(1, given, likelihood, over=over)[0]

    def top_assignments(
        self,
        count: int,
        given: Given = None,
        likelihood: Likelihood = None,
        *,
        over: Names | None = None,
    ) -> list[Assignment]:
        """The `count` best answers to `most_probable`, best first, or all that are possible."""
        evidence = self._domain.evidence(given, likelihood)
        best = top_assignments(self._domain, self._solver, evidence, over, count)
        if self._guard:
            self._guard.require(best[0].assignment, evidence)
        return best

    def plan(
        self,
        targets: Names = (),
        given: Given = None,
        likelihood: Likelihood = None,
        *,
        order: Names | None = None,
        prune: bool = True,
    ) -> Plan:
        """The steps that elimination takes for `query`, or with no target for `log_partition`.

        Nothing large is allocated, so this also shows why a query is too large. With
        `prune=False`, every unobserved variable gets its step, as in the books.

        >>> pgm.example("chain").plan("E", order=["A", "B", "C", "D"])
        step  sum out  multiply      result  cells
        1     A        f(A,B)        m1(B)       4
        2     B        f(B,C) m1(B)  m2(C)       4
        3     C        f(C,D) m2(C)  m3(D)       4
        4     D        f(D,E) m3(D)  m4(E)       4
        5     -        m4(E)         m5(E)       2
        Width 1; 18 cells in all; memory ...
        """
        from pgm.inference.elimination.report import describe

        evidence = self._domain.evidence(given, likelihood)
        numbers = self._numbers(targets, "the targets")
        graph = self._solver.graph
        planned = TableSolver(graph).plan(numbers, evidence, self._order(order), prune)
        reduced, plan = self._domain.possible(planned, evidence)
        return describe(plan, reduced, graph, tuple(graph.names[number] for number in numbers))

    def junction_tree(self, order: Names | None = None) -> JunctionTree:
        """The junction tree of the model's moral graph: its cliques, separators and fill-in.

        `order` is the elimination order of all the variables. The default is the planner's.

        >>> pgm.example("chain").junction_tree(order=list("ABCDE")).separators
        ({'B'}, {'C'}, {'D'})
        """
        from pgm.inference.junction_tree.cliques import full_order

        if order is None:
            numbers = full_order(self._solver.graph)
            order = [self._domain.variables[number].name for number in numbers]
        return self.graph.triangulate(order).junction_tree()

    # Models too wide for elimination

    def search_most_probable(
        self,
        given: Given = None,
        likelihood: Likelihood = None,
        *,
        effort: float = 1,
        seed: int | None = None,
    ) -> BestFound:
        """The best assignment that a search finds, an upper bound, and whether that proves it.

        Time grows in proportion to `effort`, from a few seconds, and ends early with a proof.

        >>> best = pgm.example("asia").search_most_probable({"xray": "yes"}, seed=0)
        >>> best.assignment["lung"], round(best.log_weight, 3), best.proved
        ('yes', -3.652, True)
        """
        from pgm.model.wide import search_most_probable

        return search_most_probable(self, self._domain.evidence(given, likelihood), effort, seed)

    def bound_log_partition(
        self, given: Given = None, likelihood: Likelihood = None, *, effort: float = 1
    ) -> LogPartitionBounds:
        """A `.lower` and an `.upper` bound on `log_partition`, which close in as `effort` grows.

        >>> lower, upper = pgm.ising(30, coupling=0.2).bound_log_partition(effort=0.1)
        >>> 655 < lower < upper < 665
        True
        """
        from pgm.model.wide import bound_log_partition

        return bound_log_partition(self, self._domain.evidence(given, likelihood), effort)

    # What an answer depends on

    def mutual_information(
        self, target: str, given: Given = None, likelihood: Likelihood = None
    ) -> ByName[float]:
        """How much each unobserved variable would tell about the target, in nats, most first.

        >>> told = pgm.example("asia").mutual_information("lung", given={"dysp": "yes"})
        >>> list(told)[:2], round(told["xray"], 3)
        (['either', 'xray'], 0.209)
        """
        from pgm.model.influence import mutual_information

        evidence = self._domain.evidence(given, likelihood)
        found = mutual_information(self._domain, self._solver, target, evidence)
        if self._guard:
            for other in found:
                self._guard.require([self.variables[target].name, other], evidence)
        return found

    def impacts(self, target: str, given: Given = None, likelihood: Likelihood = None) -> Impacts:
        """How far each finding, hard or soft, moves the target given all the others, most first.

        >>> moved = pgm.example("asia").impacts("lung", given={"xray": "yes", "smoke": "yes"})
        >>> {name: round(impact.change, 3) for name, impact in moved.items()}
        {'xray': 0.546, 'smoke': 0.157}
        >>> round(moved["xray"].shift["no"], 3)
        -0.546
        """
        from pgm.model.influence import impacts

        return impacts(self, target, given, likelihood)

    def explain(
        self,
        target: str,
        given: Given = None,
        likelihood: Likelihood = None,
        *,
        state: State | None = None,
    ) -> Waterfall:
        """What moved one prediction: its probability as the findings come in, the strongest first.

        The changes add up to the whole way from no evidence. Of two findings that tell the same,
        the first gets the credit. `state` is by default the most probable. A finding on the target
        itself is not used, so `given` can be a row of a table.

        >>> pgm.example("asia").explain("lung", given={"smoke": "yes", "xray": "yes"})
        finding      probability  change
        no evidence        0.055       0
        xray=yes          0.4887  0.4337
        smoke=yes          0.646  0.1573
        P(lung=yes) as the findings come in, the strongest first.
        """
        from pgm.model.influence import waterfall

        return waterfall(self, target, state, given, likelihood)

    def sensitivity(
        self, target: str, state: State, given: Given = None, likelihood: Likelihood = None
    ) -> Sensitivity:
        """The derivative of P(target = state | evidence) by every entry of every CPT.

        As an entry rises, the rest of its row makes way in proportion, or evenly if it is all
        zero. Each array is shaped like the variable's CPT, and the variable with the steepest
        entry comes first. A noisy gate's array is shaped like its `rows`: the leak, then a row for
        each state of each parent.

        >>> slopes = pgm.example("asia").sensitivity("lung", "yes")
        >>> slopes["smoke"].round(2)
        array([ 0.09, -0.09])
        """
        from pgm.model.influence import sensitivity

        return sensitivity(self, target, state, given, likelihood)

    # Independence

    def independent(
        self, x: Names, y: Names, given: Condition = (), *, tolerance: float | None = None
    ) -> Verdict:
        """Whether X is independent of Y, as whole sets, under the model's own numbers.

        Args:
            x: One variable or several.
            y: One variable or several.
            given: Names, to test all their possible states; or a mapping from each name to the one
                state to test, or to None for all.
            tolerance: How far P(x | y, z) / P(x | z) may be from one. The default is 1e-10.

        Returns:
            A verdict. If it is false, its `counterexample` has states at which the two differ.

        Raises:
            ImpossibleEvidence: If the states named in `given` have probability zero.

        >>> asia = pgm.example("asia")
        >>> bool(asia.independent("tub", "lung", given={"either": "no"}))
        True
        >>> asia.independent("tub", "lung", given="either")
        False: P(tub=no | lung=no, either=yes) = 0, but P(tub=no | either=yes) = 0.8396.
        """
        from pgm.independence.distributions import independent

        return independent(self, x, y, given, tolerance)

    def is_positive(self) -> Verdict:
        """Whether every assignment is possible. The counterexample is a few states that are not.

        >>> pgm.example("asia").is_positive()
        False: P(lung=yes, tub=yes, either=no) = 0.
        """
        from pgm.independence.positivity import is_positive

        return is_positive(self)

    # Many rows at once

    def predict_proba(
        self,
        rows: Rows,
        target: Names,
        *,
        impossible: Impossible = "error",
        ignore: Names = (),
        unseen: Unseen = "error",
    ) -> pd.DataFrame:
        """Each row's distribution of the target, a column for each state.

        A list of targets gives each one's distribution, under its name. No target's column is used.

        >>> rows = {"smoke": ["yes", "no", None], "xray": ["yes", None, "no"]}
        >>> pgm.example("asia").predict_proba(rows, "lung").round(3)
        lung    yes     no
        0     0.646  0.354
        1     0.010  0.990
        2     0.001  0.999
        """
        from pgm.model.one_row import one_row_posterior
        from pgm.model.rows import predict_proba, table_for

        is_plain = impossible == unseen == "error" and isinstance(ignore, tuple) and not ignore
        if is_plain and (found := one_row_posterior(self, rows, target)) is not None:
            return found
        return predict_proba(self, table_for(self, rows, unseen), target, impossible, ignore)

    def predict(
        self,
        rows: Rows,
        target: Names,
        *,
        impossible: Impossible = "error",
        ignore: Names = (),
        unseen: Unseen = "error",
    ) -> Any:
        """Each row's most probable state of the target, whose own column is not used.

        The Series has the type of that column, if there is one. A tie goes to the first state. A
        list of targets gives a DataFrame with each one's own most probable state.

        >>> list(pgm.example("asia").predict({"smoke": ["yes", "no"]}, "dysp"))
        ['yes', 'no']
        """
        from pgm.model.rows import predict, table_for

        return predict(self, table_for(self, rows, unseen), target, impossible, ignore)

    def impute(
        self,
        rows: Rows,
        *,
        impossible: Impossible = "error",
        ignore: Names = (),
        unseen: Unseen = "error",
    ) -> pd.DataFrame:
        """A copy of the table, with each row's missing values at their most probable joint state.

        Columns keep their types. Variables with no column are summed out.
        With "nan", an impossible row keeps its missing values.

        >>> pgm.example("asia").impute({"smoke": ["yes", None], "dysp": [None, "no"]})
          smoke dysp
        0   yes  yes
        1    no   no
        """
        from pgm.model.rows import impute, table_for

        return impute(self, table_for(self, rows, unseen), impossible, ignore)

    def log_likelihood(
        self,
        rows: Rows,
        *,
        impossible: Impossible = "error",
        ignore: Names = (),
        unseen: Unseen = "error",
    ) -> pd.Series:
        """The natural log of each row's probability, with its missing values summed out.

        >>> np.exp(pgm.example("asia").log_likelihood({"smoke": ["yes"], "lung": ["yes"]})).round(4)
        0    0.05
        Name: log_likelihood, dtype: float64
        """
        from pgm.model.rows import log_likelihood, table_for

        return log_likelihood(self, table_for(self, rows, unseen), impossible, ignore)

    # Draws and estimates

    def sample(
        self,
        count: int,
        given: Given = None,
        likelihood: Likelihood = None,
        *,
        seed: int | None = None,
    ) -> pd.DataFrame:
        """Independent exact draws, with a categorical column for each variable.

        Unlike `pgm.textbook.rejection_sampling`, it costs no more when the evidence is rare.

        Raises:
            TooLarge: If exact inference, or the table of draws, would not fit in memory. A
                Bayesian network with no evidence needs no inference.

        >>> rows = pgm.example("asia").sample(1000, given={"xray": "yes"}, seed=0)
        >>> rows.shape, set(rows["xray"])
        ((1000, 8), {'yes'})
        """
        from pgm.data.cases import Cases
        from pgm.runtime.rng import settle_seed

        count = as_count(count, "the number of draws", least=0)
        seed = settle_seed(seed)
        with self._assuming(given, likelihood) as evidence:
            codes = self._solver.draw(evidence, count, seed)
        return Cases(self._domain.variables, codes).to_frame()

    def likelihood_weighting(
        self,
        count: int,
        given: Given = None,
        likelihood: Likelihood = None,
        *,
        seed: int | None = None,
    ) -> WeightedDraws:
        """Draws from a Bayesian network with the evidence held, weighed by its probability.

        This is the fast form of `pgm.textbook.likelihood_weighting`.

        >>> draws = pgm.example("asia").likelihood_weighting(100_000, given={"xray": "yes"}, seed=0)
        >>> round(draws.marginals()["lung"]["yes"], 1)
        0.5
        >>> round(float(np.exp(draws.estimate_log_evidence().value)), 2)
        0.11
        """
        from pgm.inference.sampling.likelihood_weighting import weigh_draws
        from pgm.runtime.rng import settle_seed

        if not self._directed:
            raise InvalidInput(
                "likelihood weighting draws parents before children, so it needs a Bayesian "
                "network",
                Advice("draw exactly", "sample", count=...),
                Advice("run chains", "gibbs", sweeps=...),
            )
        count = as_count(count, "the number of draws")
        seed = settle_seed(seed)
        with self._assuming(given, likelihood) as evidence:
            return weigh_draws(
                self._solver.graph, self.factors, self._domain, evidence, count, seed
            )

    def gibbs(
        self,
        sweeps: int,
        given: Given = None,
        likelihood: Likelihood = None,
        *,
        chains: int = 16,
        burn_in: int | None = None,
        keep: int = 1000,
        temperatures: int | Iterable[float] = 1,
        blocks: bool = True,
        seed: int | None = None,
    ) -> Chains:
        """Gibbs sampling: redraw each variable in turn, given all the others.

        This is the fast form of `pgm.textbook.gibbs`.

        Args:
            sweeps: How many times each chain redraws every variable, after its burn-in.
            given: Observed states.
            likelihood: Soft evidence.
            chains: How many chains to run. Some start at the modes that a search finds.
            burn_in: Sweeps to discard first. The default is a fifth of `sweeps`, and at least 20.
            keep: How many evenly spaced draws of each chain to store, as far as a quarter of the
                memory limit holds them. The marginals use every sweep.
            temperatures: Above 1, parallel tempering with this many temperatures; or a list of
                them that rises from 1. For models with several modes.
            blocks: Draw exactly each part of the model for which that is cheap, and move tied
                variables together. False is the textbook sampler, which ties can trap. The
                result's `sampled` says how many variables were left to the chains.
            seed: The same seed gives the same draws, on any number of threads.

        >>> chains = pgm.ising(30, coupling=0.2, field=0.1).gibbs(3000, seed=0)
        >>> round(chains.marginals()["x15_15"][1], 1), chains.sampled
        (0.6, 900)
        """
        from pgm.inference.sampling.chains import run_chains
        from pgm.inference.sampling.gibbs import table_transition

        with self._assuming(given, likelihood) as evidence:
            if blocks and _is_one(temperatures):
                transition = self._solver.transition(evidence)
            else:
                transition = table_transition(self._solver.graph, evidence, blocks, temperatures)
        return run_chains(transition, self._domain, evidence, sweeps, chains, burn_in, keep, seed)

    def metropolis(
        self,
        sweeps: int,
        given: Given = None,
        likelihood: Likelihood = None,
        *,
        proposal: Proposal | None = None,
        chains: int = 16,
        burn_in: int | None = None,
        keep: int = 1000,
        temperatures: int | Iterable[float] = 1,
        blocks: bool = True,
        seed: int | None = None,
    ) -> Chains:
        """Metropolis–Hastings: propose a change, and accept it by the ratio of the weights.

        With no `proposal`, this is the fast form of `pgm.textbook.metropolis`. With one, a
        sweep is one call `proposal(state, rng)`, which gets the labels and a NumPy generator. It
        returns a mapping of the changes or, if it is not symmetric, a pair of those and
        log q(old | new) − log q(new | old). The other arguments are those of `gibbs`.

        >>> def flip_one(state, rng):
        ...     name = f"x0_{rng.integers(2)}"
        ...     return {name: -state[name]}
        >>> pair = pgm.ising((1, 2), coupling=0.5, field=0.2)
        >>> chains = pair.metropolis(500, proposal=flip_one, seed=0)
        >>> round(chains.marginals(tolerance=0.05)["x0_0"][1], 1)
        0.6
        """
        from pgm.inference.sampling.chains import run_chains
        from pgm.inference.sampling.gibbs import table_transition
        from pgm.inference.sampling.metropolis import ProposalTransition

        if proposal is not None and not _is_one(temperatures):
            raise InvalidInput(
                "a proposal runs at one temperature", Advice("keep the proposal", temperatures=1)
            )
        with self._assuming(given, likelihood) as evidence:
            transition: Transition[Any]
            if proposal is None:
                transition = table_transition(
                    self._solver.graph, evidence, blocks, temperatures, metropolis=True
                )
            else:
                transition = ProposalTransition(proposal, self._solver, self._domain, evidence)
        return run_chains(transition, self._domain, evidence, sweeps, chains, burn_in, keep, seed)

    def loopy_bp(
        self,
        given: Given = None,
        likelihood: Likelihood = None,
        *,
        damping: float = 0.3,
        iterations: int = 1000,
        tolerance: float = 1e-6,
    ) -> Beliefs:
        """Loopy belief propagation: exact with no loops, and otherwise fast but with no error bar.

        Args:
            given: Observed states.
            likelihood: Soft evidence.
            damping: The share of its old log that a message keeps. More calms oscillation.
            iterations: The most times to send every message.
            tolerance: The beliefs have settled when no log probability changes by more.

        >>> beliefs = pgm.ising(20, coupling=0.2, field=0.1).loopy_bp()
        >>> round(beliefs.marginals()["x10_10"][1], 2)
        0.64
        """
        from pgm.inference.belief_propagation.messages import propagate
        from pgm.inference.sampling.collapse import conditioned

        with self._assuming(given, likelihood) as evidence:
            target = conditioned(self._solver.graph, evidence)
            return propagate(target, self._domain, damping, iterations, tolerance)

    def estimate_log_partition(
        self,
        given: Given = None,
        likelihood: Likelihood = None,
        *,
        runs: int = 128,
        steps: int | None = None,
        seed: int | None = None,
        check: bool = True,
    ) -> Estimate[float]:
        """Estimate `log_partition` by annealed importance sampling: a `.value` and its `.error`.

        Args:
            given: Observed states.
            likelihood: Soft evidence.
            runs: How many independent runs to average.
            steps: About how many temperatures each passes. The default grows until the runs agree.
            seed: The same seed gives the same estimate.
            check: False gives the figure even if it cannot be trusted.

        Raises:
            NotConverged: If a few runs hold all the weight, or all are seen to have missed a mode.

        Parts of the model that are cheap to sum are summed exactly, and add no error.

        >>> estimate = pgm.ising(24, coupling=0.1).estimate_log_partition(seed=0)
        >>> round(estimate.value, 1), 0.001 < estimate.error < 0.05
        (404.8, True)
        """
        from pgm.inference.sampling.ais import anneal

        with self._assuming(given, likelihood) as evidence:
            return anneal(self._solver.annealing_path(evidence), runs, steps, seed, check)

    # From labels to numbers

    def _declare(self, domain: Domain, factors: Iterable[AnyFactor]) -> None:
        """For a constructor: the variables, and the factors with their states in that order."""
        variables = ByName(dict(zip(domain.numbers, domain.variables, strict=True)))
        self._set(variables=variables, _domain=domain, factors=as_declared(factors, domain))

    @cached_property
    def _domain(self) -> Domain:
        return Domain(tuple(self.variables.values()))

    @cached_property
    def _guard(self) -> Guard | None:
        return None

    @cached_property
    def _solver(self) -> Solver:
        return solver_for(self._domain, self.factors, self._directed)

    def _engine(self, engine: Engine) -> Engine:
        if engine == "auto":
            return self._solver.engine_for_next_query()
        check_choice(engine, "engine", _ENGINES)
        return engine

    def _log_weight(self, evidence: Evidence, engine: Engine) -> float:
        return self._domain.possible(self._solver.log_weight(evidence, engine), evidence)

    def _numbers(self, names: Names, what: str) -> list[int]:
        return list(map(self._domain.number, as_ordered_names(names, what)))

    def _order(self, order: Names | None) -> Ints | None:
        return None if order is None else np.array(self._numbers(order, "the order"), np.int64)

    @contextmanager
    def _assuming(self, given: Given, likelihood: Likelihood) -> Iterator[Evidence]:
        """The evidence for a sampler, whose proof that it is impossible gets its labels here."""
        evidence = self._domain.evidence(given, likelihood)
        if self._guard:  # The draws may be asked about any variables afterwards.
            self._guard.require_observable(evidence)
            self._guard.require_findings(evidence)
        try:
            yield evidence
        except ImpossibleEvidence:
            raise self._domain.impossible(evidence) from None


def _is_one(temperatures: int | Iterable[float]) -> bool:
    return not isinstance(temperatures, Iterable) and as_count(temperatures, "temperatures") == 1
