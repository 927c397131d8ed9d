"""The restricted Boltzmann machine."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, partial
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from pgm.core.names import ByName, Names, refuse_repeats
from pgm.core.variable import State, Variable
from pgm.data.matrix import Data, Matrix
from pgm.graphs.base import Positions
from pgm.graphs.graph import Graph
from pgm.inference.sampling.ais import Estimate
from pgm.model import Model
from pgm.rbm import generating, scores, transforms
from pgm.rbm.engine.enumeration import log_partition
from pgm.rbm.engine.layers import Layers
from pgm.rbm.training.history import Epoch, as_epochs, history_frame
from pgm.rbm.training.hyperparameters import Hyperparameters
from pgm.rbm.units import checked_parameters, declared_layer, hidden_names_beside, unit_names
from pgm.rbm.visible import VisibleLayer
from pgm.runtime.arrays import Array, Floats
from pgm.runtime.rng import settle_seed

if TYPE_CHECKING:
    import pandas as pd

    from pgm.data.encoding import States
    from pgm.model.rows import Impossible


class RBM(Model):
    """A restricted Boltzmann machine: visible units joined to binary hidden units.

    The energy is −(aᵀv + bᵀh + vᵀWh), where a categorical unit has an entry of v for each state,
    and one of them is 1. A Gaussian unit's terms are (vᵢ − aᵢ)² / 2σᵢ² − Σⱼ(vᵢ / σᵢ)Wᵢⱼhⱼ.

    With no Gaussian unit the machine is a `DiscreteRBM`, which answers all that a `MarkovNet` does.
    With one it is a `GaussianRBM`. With `missing="unstored"` it is a `RatingsRBM`.

    Where a method takes rows, an array in gives an array out, and a table gives a DataFrame.

    Args:
        weights: W, with a row for each entry of v and a column for each hidden unit.
        visible_bias: a.
        hidden_bias: b.
        visible_scale: σ for every visible unit, or a mapping with σ for some. It makes them
            Gaussian.
        states: A mapping with the labels of some visible units. It makes them categorical.
        missing: "unobserved" units are summed out. "unstored" ones are no part of a row's machine.
        visible_names: By default the keys of `states` if those are all, or else v0, v1, ...
        hidden_names: By default h0, h1, ...
        epochs: The record of training, which `history` shows as a table.
        title: A description.
        positions: The (x, y) of any units.

    >>> rbm = pgm.RBM([[np.log(5)]], [0], [0])
    >>> round(rbm.probability({"v0": 1}), 3)
    0.75
    """

    weights: Floats
    """Shaped (visible, hidden), where a categorical unit has a row for each state."""
    visible_bias: Floats
    hidden_bias: Floats
    visible_scale: Floats | ByName[float] | None
    """σ: an array if all visible units are Gaussian, by name if some are, and else None."""
    states: ByName[tuple[State, ...]]
    """The labels of each categorical unit."""
    missing: str
    visible_names: tuple[str, ...]
    hidden_names: tuple[str, ...]
    epochs: tuple[Epoch, ...]
    _visible: VisibleLayer

    def __new__(
        cls,
        weights: object = None,
        visible_bias: object = None,
        hidden_bias: object = None,
        visible_scale: object = None,
        missing: object = None,
        **_: object,
    ) -> RBM:
        from pgm.rbm import DiscreteRBM, GaussianRBM, RatingsRBM

        if cls is not RBM:
            return super().__new__(cls)
        if missing == "unstored":
            return super().__new__(RatingsRBM)
        return super().__new__(DiscreteRBM if visible_scale is None else GaussianRBM)

    def __init__(
        self,
        weights: ArrayLike,
        visible_bias: ArrayLike,
        hidden_bias: ArrayLike,
        visible_scale: ArrayLike | Mapping[str, float] | None = None,
        *,
        states: States = None,
        missing: str = "unobserved",
        visible_names: Iterable[str] | None = None,
        hidden_names: Iterable[str] | None = None,
        epochs: Iterable[Sequence[Any]] = (),
        title: str = "",
        positions: Positions | None = None,
    ) -> None:
        matrix = checked_parameters(weights, "the weights", None)
        visible, hidden = matrix.shape
        layer, scale = declared_layer(visible, visible_names, visible_scale, states, missing)
        if hidden_names is None:
            hidden_names = hidden_names_beside(layer.names, hidden)
        hidden_names = unit_names(hidden_names, "h", hidden, "hidden_names")
        refuse_repeats(names := layer.names + hidden_names, "the names of the units")
        super().__init__(dict.fromkeys(names), title, positions)
        self._set(
            weights=matrix,
            visible_bias=checked_parameters(visible_bias, "visible_bias", (visible,)),
            hidden_bias=checked_parameters(hidden_bias, "hidden_bias", (hidden,)),
            visible_scale=scale,
            states=ByName({name: unit.states for name, unit in layer.categorical.items()}),
            missing=missing,
            visible_names=layer.names,
            hidden_names=hidden_names,
            epochs=as_epochs(epochs),
            _visible=layer,
        )

    @property
    def visible_units(self) -> str | ByName[str]:
        """'binary', 'gaussian' or 'categorical', or the kind of each unit if they differ."""
        kinds = {name: self._visible.kind(name) for name in self.visible_names}
        return ByName(kinds) if len(set(kinds.values())) > 1 else kinds[self.visible_names[0]]

    @cached_property
    def variables(self) -> ByName[Any]:
        """The visible units, then the hidden ones. A binary unit has the states 0 and 1."""
        visible = {name: self._visible.variable(name) for name in self.visible_names}
        return ByName(visible | {name: Variable(name, 2) for name in self.hidden_names})

    @cached_property
    def graph(self) -> Graph:
        """The bipartite graph that joins every visible unit to every hidden one."""
        edges = list(product(self.visible_names, self.hidden_names))
        return Graph(edges, self.visible_names + self.hidden_names, positions=self.positions)

    @property
    def history(self) -> pd.DataFrame:
        """A row for each epoch of training, scored on a fixed sample of the rows.

        A run that chose its own length, and took many epochs, has rows for only some of them.

        | column | what it holds |
        |---|---|
        | `updates` | how many have been made |
        | `reconstruction_error` | a row's squared distance from its reconstruction |
        | `pseudo_log_likelihood` | as the method of that name; higher is better |
        | `valid_pseudo_log_likelihood` | the same on the rows of `valid=` |
        | `free_energy_gap` | their free energy less that of the training rows |
        | `log_likelihood`, `valid_log_likelihood` | exact, in the epochs where that is cheap |
        """
        return history_frame(self.epochs)

    @staticmethod
    def fit(
        data: Data,
        hidden: int | None = None,
        *,
        visible_units: str | Mapping[str, str] | None = None,
        states: States = None,
        missing: str | None = None,
        method: str = Hyperparameters.method,
        k: int = Hyperparameters.k,
        epochs: int | None = None,
        batch_size: int = Hyperparameters.batch_size,
        learning_rate: float | None = None,
        schedule: str | None = None,
        momentum: float = Hyperparameters.momentum,
        weight_decay: float | None = None,
        sparsity: float | None = None,
        sparsity_cost: float = Hyperparameters.sparsity_cost,
        centring: bool | None = None,
        averaging: float | None = None,
        chains: int | None = None,
        temperatures: int = Hyperparameters.temperatures,
        start: RBM | None = None,
        valid: Data = None,
        patience: int | None = None,
        callback: Callable[[RBM], object] | None = None,
        check: bool | None = None,
        device: str | None = None,
        seed: int | None = None,
    ) -> RBM:
        """Learn an RBM by stochastic gradient ascent on the log-likelihood.

        Args:
            data: A 2-D array, memory map or sparse matrix, a table, an iterable of such chunks, or
                a function that yields them afresh. NaN is unobserved. Binary units take values
                from 0 to 1.
            hidden: The number of hidden units.
            visible_units: "binary" (the default), "gaussian" or "categorical", or a mapping from
                columns to those kinds, in which the columns left out are binary.
            states: The labels of some categorical units, in place of those in the data.
            missing: "unstored" is for ratings: a sparse matrix whose unstored cells are missing.
            method: The negative phase. "auto" is "exact" for a small layer, and else "pcd"
                (persistent contrastive divergence) with jumps between modes. The others are "pt"
                (parallel tempering), "cd" (contrastive divergence) and "plain_cd", which is "cd"
                as the books give it, with no centring, decay, schedule or averaging.
            k: The steps of block Gibbs sampling for each update.
            epochs: Passes over the data. By default, until the fit stops improving.
            batch_size: The most rows in a batch. Each gradient is a mean over its batch.
            learning_rate: One rate for all parameters at the start. By default each has its own,
                from the size of the model and the variances of its units.
            schedule: "linear" (the default) lowers the rate to zero; "constant" keeps it.
            momentum: The share of each step that is carried into the next.
            weight_decay: λ in the penalty ½λΣW² for each row. By default it is learned.
            sparsity: A target for the mean activity of each hidden unit.
            sparsity_cost: The strength of the pull towards it.
            centring: Whether the gradient is taken about the units' means, as it is by default.
            averaging: The model is the mean of the parameters over this last share of the run,
                by default 0.3.
            chains: The persistent chains of "pcd" and "pt". By default, a batch's worth.
            temperatures: The levels of "pt".
            start: A model to go on from.
            valid: Held-out rows, for `history` and `patience`.
            patience: Stop after this many epochs with no gain in the pseudo-log-likelihood of
                `valid`, and return the best epoch's model.
            callback: Called with the model after each epoch. A true result stops training.
            check: Whether to compare the finished model with the data, and repair it. By default
                yes, but not with contrastive divergence, a `learning_rate`, a `sparsity`, or few
                `epochs`. A run with `patience`, or that a callback stops, is never checked.
            device: A PyTorch device, such as "cuda". By default PyTorch is not used.
            seed: The seed.

        Raises:
            NotConverged: If the weights run away, or if the finished model is plainly unlike the
                data. In that case its `.model` holds the model.
            KeyboardInterrupt: On Ctrl-C. Its `.model` holds the work done.

        >>> rows = [[1, 1, 0, 0], [0, 0, 1, 1]] * 3
        >>> pgm.RBM.fit(rows, hidden=2, seed=0).reconstruct(rows[:2]).round()
        array([[1., 1., 0., 0.],
               [0., 0., 1., 1.]])
        """
        from pgm.rbm.training.starting import new_training

        options = Hyperparameters.of(locals())
        training = new_training(data, hidden, visible_units, states, missing, start, options, seed)
        return training.run(epochs, valid, patience, callback, check)

    # From one layer to the other

    def encode(self, visible: Data) -> Any:
        """P(hidden unit on | row), for each row. float32 rows are worked on in float32.

        Missing values are summed out exactly, which needs at most 25 hidden units, or as few
        states of the row's missing units.

        >>> pgm.RBM([[2.0], [-2.0]], [0, 0], [0]).encode([[1, 0], [1, 1]]).round(3)
        array([[0.881],
               [0.5  ]])
        """
        return transforms.encode(self, visible)

    def decode(self, hidden: Data) -> Any:
        """The mean of each visible unit, for each row of hidden states or probabilities.

        A categorical unit has a column for each state, named like "Sky=rain".
        """
        return transforms.decode(self, hidden)

    def reconstruct(self, visible: Data) -> Any:
        """`decode(encode(visible))`."""
        return transforms.reconstruct(self, visible)

    def sample_hidden(self, visible: Data, *, seed: int | None = None) -> Any:
        """A draw of the hidden layer for each row."""
        return transforms.sample_hidden(self, visible, seed)

    def sample_visible(self, hidden: Data, *, seed: int | None = None) -> Any:
        """A draw of the visible layer for each row of hidden states."""
        return transforms.sample_visible(self, hidden, seed)

    def gibbs_steps(self, visible: Data, steps: int = 1, *, seed: int | None = None) -> Any:
        """Where each row is after some steps of block Gibbs sampling, up and then down."""
        return transforms.gibbs_steps(self, visible, steps, seed)

    def generate(
        self,
        n: int,
        given: Any = None,
        *,
        steps: int = 1000,
        seed: int | None = None,
        check: bool = True,
    ) -> Any:
        """Visible rows made by the model: exact draws if a binary layer has at most 25 free units.

        In a larger machine each row comes from a chain of its own. The rows are an array, or with
        categorical units a DataFrame of labels.

        Args:
            n: How many rows.
            given: Units to hold fixed: a mapping from names to values, or one visible row with NaN
                for the free units.
            steps: The steps of each chain. For the first half it cools from independent units.
            seed: The seed.
            check: False gives the rows without testing whether the chains have mixed.

        Raises:
            NotConverged: If chains that began in different ways end up unlike each other.

        >>> rbm = pgm.RBM([[12.0], [12.0]], [-6, -6], [-12])
        >>> rbm.generate(2, given={"h0": 1}, seed=0)
        array([[1., 1.],
               [1., 1.]])
        """
        return generating.generate(self, n, given, steps, seed, check)

    # One visible unit from the others

    def predict_proba(
        self, rows: Data, target: str, *, impossible: Impossible = "error", ignore: Names = ()
    ) -> pd.DataFrame:
        """Each row's distribution of a binary or categorical unit, a column for each state.

        It is exact, by free energies, at any size. The target's own column is not used. Other
        missing values are summed out, as in `encode`. No row is impossible.

        >>> rbm = pgm.RBM([[4.0], [4.0], [0.0]], [-2, -2, 0], [-4], states={"v1": ["on", "off"]})
        >>> rbm.predict_proba({"v0": [0, 1]}, "v1").round(2)
        v1    on   off
        0   0.21  0.79
        1   0.79  0.21
        """
        from pgm.rbm import classifying

        _check_impossible(impossible)
        unit = classifying.visible_target(self, target)
        return classifying.as_frame(*self._probabilities(rows, unit, ignore), unit)

    def predict(
        self, rows: Data, target: str, *, impossible: Impossible = "error", ignore: Names = ()
    ) -> pd.Series:
        """Each row's most probable state of the target, by `predict_proba`."""
        from pgm.rbm import classifying

        _check_impossible(impossible)
        unit = classifying.visible_target(self, target)
        return classifying.as_labels(*self._probabilities(rows, unit, ignore), unit, rows)

    def _probabilities(self, rows: Data, unit: Variable, ignore: Names) -> tuple[Floats, Matrix]:
        from pgm.rbm import classifying

        return classifying.probabilities(self, rows, unit, ignore)

    # Energies and likelihoods. Each has one value for each row.

    def energy(self, visible: Data, hidden: Data) -> Any:
        """E(v, h) for each pair of rows. A lone row is paired with all rows of the other layer.

        Two tables with the same row labels are paired by those, in the order of `visible`.
        """
        return scores.energy(self, visible, hidden)

    def free_energy(self, visible: Data) -> Any:
        """−log Σₕ exp(−E(v, h)) for each row: its log-likelihood is −free energy − log Z."""
        return scores.free_energy(self, visible)

    def pseudo_log_likelihood(self, visible: Data) -> Any:
        """Σᵢ log p(vᵢ | the other visible units) for each row: exact, and with no need of Z."""
        return scores.pseudo_log_likelihood(self, visible)

    def log_likelihood(
        self, rows: Data, *, impossible: Impossible = "error", ignore: Names = ()
    ) -> Any:
        """The exact log probability, or log density, of each row's visible units.

        Missing values are summed out, and so are the units in `ignore`. No other column is read.
        Every row is possible, so `impossible` has nothing to act on.

        Raises:
            TooLarge: Unless a binary layer has at most 25 units.

        >>> pgm.RBM([[np.log(5)]], [0], [0]).log_likelihood([[1], [0], [np.nan]]).round(3) + 0
        array([-0.288, -1.386,  0.   ])
        """
        _check_impossible(impossible)
        return self._log_likelihoods(rows, ignore, partial(scores.exact_sum, self)).value

    def estimate_log_likelihood(
        self,
        rows: Data,
        *,
        runs: int = 128,
        steps: int | None = None,
        seed: int | None = None,
        check: bool = True,
    ) -> Estimate[Any]:
        """`log_likelihood` at any size, by `estimate_log_partition`, whose options these are.

        All rows share the error in log Z, so averaging over rows does not shrink it.
        """
        seed = settle_seed(seed)
        summed = partial(scores.estimated_sum, runs=runs, steps=steps, seed=seed, check=check)
        return self._log_likelihoods(rows, (), summed)

    def _log_likelihoods(self, rows: Data, ignore: Names, summed: scores.Summed) -> Estimate[Any]:
        return scores.log_likelihoods(self, rows, ignore, summed)

    def estimate_missing(
        self, rows: Data, *, chains: int = 16, steps: int = 200, seed: int | None = None
    ) -> Estimate[Any]:
        """The rows with each missing value (NaN) replaced by its mean given the rest of its row.

        For a binary unit that is the probability of 1. A categorical unit has its expected value if
        its states are numbers, and else a column for the probability of each.

        It is exact, with an `.error` of 0, where a row misses few units or the hidden layer is
        small. Any other row gets `chains` chains of `steps` steps, and `.error` says how far they
        disagree. It does not shrink with more chains if they are stuck in separate modes.

        >>> rbm = pgm.RBM([[4.0], [4.0]], [-2, -2], [-4])
        >>> rbm.estimate_missing([[1, np.nan], [0, np.nan]], seed=0).value.round(2)
        array([[1.  , 0.79],
               [0.  , 0.21]])
        """
        return scores.estimate_missing(self, rows, chains, steps, seed)

    # The layers as the engine sees them

    @cached_property
    def _layers(self) -> Layers:
        """Gaussian units are (v − a) / σ there."""
        hidden_bias = self.hidden_bias + (self._centres / self._scales) @ self.weights
        visible_bias = self.visible_bias - self._centres
        return Layers(self.weights, visible_bias, hidden_bias, self._visible.kinds)

    @cached_property
    def _log_layer_total(self) -> float:
        return log_partition(self._layers)

    @cached_property
    def _centres(self) -> Floats:
        """For each column, a if it is Gaussian, and else 0."""
        centres = np.zeros(len(self.weights))
        columns = self._visible.kinds.gaussian
        centres[columns] = self.visible_bias[columns]
        return centres

    @cached_property
    def _scales(self) -> Floats:
        """For each column, σ if it is Gaussian, and else 1."""
        scales = np.ones(len(self.weights))
        given = self.visible_scale
        if given is not None:
            numbers = list(given.values()) if isinstance(given, Mapping) else given
            scales[self._visible.kinds.gaussian] = numbers
        return scales

    @property
    def _log_scales(self) -> Floats:
        """What each column adds to a log partition in the data's units."""
        return np.log(self._scales)

    def _to_layers(self, values: Array) -> Floats:
        """Rows of visible values as the columns of `_layers`."""
        columns = self._visible.expanded(np.asarray(values, np.float64))
        return columns if self.visible_scale is None else (columns - self._centres) / self._scales

    def _from_layers(self, columns: Floats) -> Floats:
        """The columns of `_layers` in the data's units."""
        return columns if self.visible_scale is None else self._centres + self._scales * columns

    def __repr__(self) -> str:
        title = f" {self.title!r}" if self.title else ""
        kinds = self.visible_units
        kind = kinds.replace("gaussian", "Gaussian") if isinstance(kinds, str) else "mixed"
        sizes = f"{len(self.visible_names):,} {kind} visible and {len(self.hidden_names):,} hidden"
        return f"<RBM{title} with {sizes} units>"


def _check_impossible(impossible: Impossible) -> None:
    if impossible != "error":  # The check loads pandas, which rows in an array do not need.
        from pgm.model.rows import check_impossible

        check_impossible(impossible)
