import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import pgm
from tests.reference.layers import VIEWERS

pytest.importorskip("sklearn")
from sklearn.utils.estimator_checks import check_estimator

from pgm.rbm.sklearn import RBMTransformer


def failures(estimator):
    results = check_estimator(estimator, on_fail=None, on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 10
    return {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}


def test_gaussian_units_pass_every_estimator_check():
    assert failures(RBMTransformer(3, visible_units="gaussian", epochs=2)) == {}


def test_binary_units_fail_only_the_checks_that_feed_values_out_of_range():
    for name, error in failures(RBMTransformer(3, epochs=2)).items():
        assert "between 0 and 1" in f"{error} {error.__cause__}", name


def test_partial_fit_learns_over_many_calls():
    transformer = RBMTransformer(2, random_state=0)
    for _ in range(200):
        transformer.partial_fit(VIEWERS)
    assert transformer.rbm_.epochs[-1].updates == 200
    assert transformer.rbm_.log_likelihood(VIEWERS).mean() > -2
    assert_array_equal(transformer.transform(VIEWERS), transformer.rbm_.encode(VIEWERS))


def test_a_fitted_transformer_keeps_no_rows_and_can_go_on():
    transformer = RBMTransformer(2, epochs=1).fit(np.tile(VIEWERS, (1000, 1)))
    assert len(pickle.dumps(transformer)) < 5000
    assert transformer.partial_fit(VIEWERS).rbm_.epochs[-1].updates == 61


def test_frames_name_the_units_and_the_output():
    frame = pd.DataFrame(VIEWERS, columns=list("abcdef"))
    transformer = RBMTransformer(2, epochs=2).set_output(transform="pandas")
    assert list(transformer.fit_transform(frame)) == ["rbmtransformer0", "rbmtransformer1"]
    assert transformer.rbm_.visible_names == tuple("abcdef")
    for unscaled in frame * np.float32(2), 2 * frame - 1:
        with pytest.raises(pgm.InvalidInput, match="between 0 and 1"):
            transformer.transform(unscaled)


def test_a_scaler_before_it_cross_validates():
    from sklearn.datasets import load_wine
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import cross_val_score
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import MinMaxScaler

    steps = MinMaxScaler(), RBMTransformer(10, random_state=0), LogisticRegression()
    scores = cross_val_score(
        make_pipeline(*steps), *load_wine(return_X_y=True), cv=3, error_score="raise"
    )
    assert scores.mean() > 0.85


def test_labels_are_transformed():
    frame = pd.DataFrame({"Sky": ["sun", "rain"] * 5, "Heat": np.arange(10.0)})
    kinds = {"Sky": "categorical", "Heat": "gaussian"}
    transformer = RBMTransformer(2, visible_units=kinds, epochs=2).partial_fit(frame)
    assert_array_equal(
        transformer.partial_fit(frame).transform(frame), transformer.rbm_.encode(frame)
    )
