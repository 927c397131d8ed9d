"""A Bayesian network as a scikit-learn classifier. This module needs the extra `pgm[sklearn]`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, check_random_state, validate_data

import pgm
from pgm.core.label_values import as_state
from pgm.core.names import check_choice
from pgm.data.discretize import Bins, as_bins
from pgm.graphs.dag import DAG, dag_of
from pgm.runtime.errors import Advice, InvalidInput

_STRUCTURES = ("tan", "naive", "search")
_MOST_LEVELS = 10  # A column with more different numbers than this holds measurements.


class BayesNetClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Learns a Bayesian network over the features and the class, and predicts by exact inference.

    Features may be labels or numbers, and any may be missing. A label that training did not see
    counts as missing. The learned `BayesNet` is the attribute `network_`, and its class variable
    is named `target_`, after `y` if that is a Series.

    Args:
        graph: "tan" (tree-augmented naive Bayes), "naive", "search" (`pgm.learn_structure`), or a
            DAG over the class and the columns to use.
        bins: How many bins to cut each column of measurements into. Or what `BayesNet.fit` takes,
            and then no other column is cut.
        pseudocount: The imagined cases in each cell of each CPT.
        random_state: The seed of the search and of EM.

    >>> from pgm.bayesnet.sklearn import BayesNetClassifier
    >>> rows = pgm.example("asia").sample(2000, seed=0)
    >>> classifier = BayesNetClassifier().fit(rows.drop(columns="bronc"), rows["bronc"])
    >>> classifier.classes_.tolist(), classifier.network_.graph.parents("smoke") >= {"bronc"}
    (['no', 'yes'], True)
    """

    def __init__(
        self,
        graph: Any = "tan",
        *,
        bins: Any = 4,
        pseudocount: float = 0.5,
        random_state: Any = None,
    ) -> None:
        self.graph, self.bins = graph, bins
        self.pseudocount, self.random_state = pseudocount, random_state

    def fit(self, X: Any, y: Any) -> Self:  # noqa: N803
        """Choose the bins, learn the graph, and fit its CPTs."""
        name = getattr(y, "name", None)
        cells, labels = validate_data(self, X, y, dtype=None, ensure_all_finite=False)
        check_classification_targets(labels)
        self.classes_ = np.unique(labels)
        self.target_ = name if isinstance(name, str) else "Class"
        rows = self._table(X, cells).dropna(axis=1, how="all")
        if self.target_ in rows:
            raise InvalidInput(f"{self.target_} is the class, and a feature too", Advice("drop it"))
        rows[self.target_] = labels
        target = pgm.Variable(self.target_, list(map(as_state, self.classes_)))
        seed = check_random_state(self.random_state).randint(2**31 - 1)
        binned = self._bins(rows.drop(columns=target.name)).variables
        shared: dict[str, Any] = {"states": {**binned, target.name: target}, "seed": seed}
        dag = self._graph(rows, shared)
        self.network_ = pgm.BayesNet.fit(rows, dag, pseudocount=self.pseudocount, **shared)
        return self

    def predict_proba(self, X: Any) -> Any:  # noqa: N803
        """Each row's probability of each of `classes_`."""
        check_is_fitted(self)
        rows = self._table(
            X, validate_data(self, X, reset=False, dtype=None, ensure_all_finite=False)
        )
        unused = [column for column in rows if column not in self.network_.variables]
        found = self.network_.predict_proba(rows, self.target_, ignore=unused, unseen="missing")
        return found.to_numpy(copy=True)

    def predict(self, X: Any) -> Any:  # noqa: N803
        """Each row's most probable class."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def _table(self, given: Any, cells: Any) -> pd.DataFrame:
        """A DataFrame keeps its columns' own types."""
        names = getattr(self, "feature_names_in_", [f"x{i}" for i in range(self.n_features_in_)])
        frame = given if isinstance(given, pd.DataFrame) else pd.DataFrame(cells).infer_objects()
        return frame.set_axis(list(names), axis=1).reset_index(drop=True)

    def _bins(self, features: pd.DataFrame) -> Bins:
        if isinstance(self.bins, Bins | Mapping):
            return as_bins(features, self.bins)
        numbers = features.select_dtypes("number")
        measured = [name for name, column in numbers.items() if _holds_measurements(column)]
        return as_bins(features, dict.fromkeys(map(str, measured), self.bins))

    def _graph(self, rows: pd.DataFrame, shared: dict[str, Any]) -> DAG:
        if not isinstance(self.graph, str) or "->" in self.graph or "<-" in self.graph:
            if self.target_ not in (dag := dag_of(self.graph)).nodes:
                raise InvalidInput(f"the graph has no node for the class, which is {self.target_}")
            return dag
        check_choice(self.graph, "kind of graph", _STRUCTURES)
        if self.graph == "naive":
            features = [name for name in rows if name != self.target_]
            return DAG([(self.target_, name) for name in features], list(map(str, rows)))
        if self.graph == "search":
            return pgm.learn_structure(rows, **shared)
        return pgm.learn_structure(rows, method="tan", target=self.target_, **shared)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        return tags


def _holds_measurements(column: pd.Series) -> bool:
    """Many different numbers, or any fractions: a new row is unlikely to repeat those exactly."""
    values = column.dropna().unique()
    return len(values) > _MOST_LEVELS or (len(values) > 2 and bool((values % 1).any()))
