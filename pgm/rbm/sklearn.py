"""An RBM as a scikit-learn transformer. This module needs the extra `pgm[sklearn]`."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, check_random_state, validate_data

from pgm.data.matrix import Data, as_named, is_sparse, read_matrix
from pgm.rbm.engine.layers import hidden_means
from pgm.rbm.rbm import RBM
from pgm.rbm.rows import by_blocks
from pgm.rbm.training.dataset import Dataset
from pgm.rbm.training.hyperparameters import Hyperparameters
from pgm.rbm.training.loop import Training
from pgm.rbm.training.starting import new_training
from pgm.rbm.training.update import Trainer
from pgm.runtime.checks import as_count
from pgm.runtime.errors import InvalidInput

_MOST_FAR_OUT = 0.2  # The share of values other than 0 that may be below −0.5 or above 1.5.


class RBMTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Learns an RBM, and turns rows into the means of its hidden units.

    The arguments are those of `RBM.fit`, with scikit-learn's names `n_components` for `hidden` and
    `random_state` for `seed`. The learned `RBM` is the attribute `rbm_`.

    >>> from sklearn.linear_model import LogisticRegression
    >>> from sklearn.pipeline import make_pipeline
    >>> from pgm.rbm.sklearn import RBMTransformer
    >>> rows, labels = [[1, 1, 0, 0], [0, 0, 1, 1]] * 3, ["left", "right"] * 3
    >>> steps = make_pipeline(RBMTransformer(2, random_state=0), LogisticRegression())
    >>> steps.fit(rows, labels).predict([[0, 0, 0, 1]]).tolist()
    ['right']
    """

    def __init__(
        self,
        n_components: int = 100,
        *,
        visible_units: str | Mapping[str, str] = "binary",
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
        check: bool | None = None,
        device: str | None = None,
        random_state: Any = None,
    ) -> None:
        self.__dict__.update({name: value for name, value in locals().items() if name != "self"})

    def fit(self, X: Any, y: Any = None) -> Self:  # noqa: N803
        """Learn a new RBM from the rows."""
        self.__dict__.pop("rbm_", None)
        self._training: Training | None = None
        self._learn(X, self.epochs, self.check)
        self._training = None  # It holds the rows, which a fitted estimator must not.
        return self

    def partial_fit(self, X: Any, y: Any = None) -> Self:  # noqa: N803
        """Make one pass over the rows in batches, at a constant rate and with no averaging.

        It goes on from any earlier fit. Chains and momentum carry over from one call to the next.
        """
        self._learn(X, 1, False, schedule="constant", averaging=0.0)
        return self

    def _learn(self, data: Any, epochs: int | None, check: bool | None, **changes: Any) -> None:
        training = getattr(self, "_training", None)
        rows: Data = self._checked(data, reset=not hasattr(self, "rbm_"))
        options = Hyperparameters.of(self.get_params() | changes)
        if training is None:
            hidden = as_count(self.n_components, "n_components")
            start = getattr(self, "rbm_", self.start)
            if hasattr(self, "feature_names_in_"):
                names = tuple(self.feature_names_in_)
                if names != getattr(start, "visible_names", names):
                    raise InvalidInput("the columns must be the visible units of start, in order")
                rows = self._named(rows, names)
            seed = check_random_state(self.random_state).randint(2**31 - 1)
            training = new_training(
                rows, hidden, self.visible_units, None, None, start, options, seed
            )
        else:
            trainer = training.learner
            assert isinstance(trainer, Trainer)
            trainer.follow(options, Dataset(rows, trainer.dataset.layer))
        self.rbm_: RBM = training.run(epochs, check=check)
        self._training, self._n_features_out = training, len(self.rbm_.hidden_bias)
        self.components_ = self.rbm_.weights.T

    def transform(self, X: Any) -> Any:  # noqa: N803
        """`RBM.encode`.

        For binary units it also takes new rows that stray outside 0 to 1, as they do when a scaler
        has been fitted on other rows. Rows that were plainly never scaled are refused.
        """
        check_is_fitted(self)
        rbm, rows = self.rbm_, self._checked(X)
        if not self._strays(rows):
            return rbm.encode(rows)
        codes = by_blocks(rbm, read_matrix(rows), partial(hidden_means, rbm._layers))
        return codes.astype(np.float32) if rows.dtype == np.float32 else codes

    def _strays(self, rows: Any) -> bool:
        """Whether binary units have values outside 0 to 1, but few of them far outside."""
        if self.rbm_.visible_units != "binary" or 0 <= rows.min() <= rows.max() <= 1:
            return False
        cells = rows.data if is_sparse(rows) else rows
        far = np.count_nonzero(np.abs(cells - 0.5) > 1)
        return bool(far <= _MOST_FAR_OUT * np.count_nonzero(cells) + 1)

    def inverse_transform(self, X: Any) -> Any:  # noqa: N803
        """`RBM.decode`."""
        check_is_fitted(self)
        return self.rbm_.decode(np.asarray(X))

    def score_samples(self, X: Any) -> Any:  # noqa: N803
        """`RBM.pseudo_log_likelihood`. For binary units, each value counts as the nearer state."""
        check_is_fitted(self)
        rows = self._checked(X)
        if self.rbm_.visible_units == "binary":
            if not self._strays(rows):
                read_matrix(rows).check(binary=True)
            rows = rows > 0.5
        return self.rbm_.pseudo_log_likelihood(rows)

    def score(self, X: Any, y: Any = None) -> float:  # noqa: N803
        """The mean of `score_samples`, for a search over settings."""
        return float(self.score_samples(X).mean())

    @property
    def _takes_labels(self) -> bool:
        return self.visible_units not in ("binary", "gaussian")

    def _named(self, rows: Any, names: tuple[str, ...]) -> Data:
        return as_named(rows, names) if self._takes_labels else read_matrix(rows, names)

    def _checked(self, data: Any, reset: bool = False) -> Any:
        kind = None if self._takes_labels else "numeric"
        return validate_data(self, data, reset=reset, accept_sparse="csr", dtype=kind)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
