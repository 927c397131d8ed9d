import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import pgm

pytest.importorskip("sklearn")
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import CategoricalNB
from sklearn.utils.estimator_checks import check_estimator

from pgm.bayesnet.sklearn import BayesNetClassifier


@pytest.mark.parametrize("graph", ["tan", "naive"])
def test_it_passes_every_estimator_check(graph):
    results = check_estimator(BayesNetClassifier(graph), on_fail=None, on_skip=None)
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}
    assert sum(result["status"] == "passed" for result in results) > 40


def test_naive_bayes_is_scikit_learn_s():
    rng = np.random.default_rng(0)
    features, labels = rng.integers(3, size=(80, 4)), rng.integers(3, size=80)
    prior = (np.bincount(labels) + 1) / 83
    theirs = CategoricalNB(class_prior=prior).fit(features, labels).predict_proba(features)
    ours = BayesNetClassifier("naive", pseudocount=1).fit(features, labels).predict_proba(features)
    assert_allclose(ours, theirs)


def test_a_given_graph_picks_its_columns_and_unseen_labels_are_missing():
    rows = pgm.example("asia").sample(300, seed=0).astype(str)
    classifier = BayesNetClassifier("smoke -> bronc -> dysp").fit(
        rows.drop(columns="bronc"), rows["bronc"]
    )
    fresh = rows.drop(columns="bronc")[:1].assign(smoke="pipe", dysp=None)
    assert_allclose(classifier.predict_proba(fresh)[0], classifier.network_.query("bronc").values)
    with pytest.raises(pgm.InvalidInput, match="a feature too"):
        BayesNetClassifier().fit(rows, rows["bronc"])


@pytest.mark.parametrize("graph", ["tan", "search"])
def test_the_raw_titanic_table_is_cross_validated(graph, data):
    rows = pd.read_csv(data / "csv" / "titanic_train.csv")
    features = rows[["Pclass", "Sex", "Age", "SibSp", "Parch", "Fare", "Embarked"]]
    classifier = BayesNetClassifier(graph, random_state=0)
    assert (
        cross_val_score(classifier, features, rows["Survived"], cv=3, error_score="raise").mean()
        > 0.76
    )
