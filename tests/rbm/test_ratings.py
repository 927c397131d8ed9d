"""Machines with missing="unstored"."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.sparse import coo_array, csr_array

import pgm
from pgm.rbm.engine.ratings import Tables, add_gradient, conditional_logs, hidden_fields
from tests.reference.mixed_layers import distribution, log_total, posterior

N = np.nan
STARS = np.array([[0, N, 5, N], [N, N, N, N], [2, 2, 0, 5], [N, 5, N, N]])
SPARSE = csr_array((STARS[STARS == STARS], np.nonzero(STARS == STARS)), STARS.shape)


def random_machine(seed=0, hidden=3):
    rng = np.random.default_rng(seed)
    weights, a, b = (rng.normal(size=shape) for shape in [(12, hidden), 12, hidden])
    return pgm.RBM(weights, a, b, states=dict.fromkeys("ABCD", (0, 2, 5)), missing="unstored")


def low_rank_stars(users, items, share, seed=0):
    rng = np.random.default_rng(seed)
    tastes = 0.45 * rng.normal(size=(users, 3)) @ rng.normal(size=(3, items))
    stars = np.rint(3 + tastes + rng.normal(0, 0.5, tastes.shape)).clip(1, 5)
    return stars, csr_array(stars * (rng.random(stars.shape) < share))


@pytest.mark.parametrize("rows", [SPARSE, SPARSE.tocoo(), SPARSE.todok(), STARS])
def test_each_row_is_answered_in_its_own_machine(rows):
    rbm = random_machine()
    codes, logs, pseudo = (
        rbm.encode(rows),
        rbm.log_likelihood(rows),
        rbm.pseudo_log_likelihood(rows),
    )
    means, last = rbm.estimate_missing(rows).value, rbm.predict_proba(rows, "D")
    for number, cells in enumerate(STARS):
        given = {name: cell for name, cell in zip("ABCD", cells, strict=True) if cell == cell}
        for place, name in enumerate("ABCD"):
            expected = distribution(rbm.restricted_to({*given, name}), name, given)
            assert_allclose(means[number, place], np.dot(expected, [0, 2, 5]))
            assert_allclose(rbm.query(name, given).values, expected, atol=1e-12)
        others = {name: cell for name, cell in given.items() if name != "D"}
        assert_allclose(
            last.iloc[number], distribution(rbm.restricted_to({*given, "D"}), "D", others)
        )
        if given:
            own = rbm.restricted_to(list(given))
            assert_allclose(codes[number], posterior(own, given)[2])
            assert_allclose(logs[number], log_total(own, given) - log_total(own))
            assert_allclose(pseudo[number], own.pseudo_log_likelihood([given])[0])
    assert logs[1] == pytest.approx(0) == pseudo[1]


def test_the_gradient_matches_finite_differences():
    rows = csr_array(
        (np.searchsorted([0, 2, 5], SPARSE.data).astype(np.int32), SPARSE.indices, SPARSE.indptr)
    )
    tables = Tables.of(random_machine()._layers)
    single = Tables(*(values.astype(np.float32) for values in tables))
    gradient, places = Tables(*map(np.zeros_like, single)), (rows.indptr, rows.indices)
    add_gradient.compiled(
        single, hidden_fields(single, rows), *(p.astype(int) for p in places), rows.data, gradient
    )
    gradient.weights[:] += gradient.visible_bias[:, :, None] / 2  # Undo the centring.
    for part, found in enumerate(gradient):
        for cell in np.ndindex(found.shape):
            sums = []
            for nudge in 1e-5, -1e-5:
                moved = Tables(*(values.copy() for values in tables))
                moved[part][cell] += nudge
                sums.append(conditional_logs(moved, rows).sum())
            assert found[cell] == pytest.approx((sums[0] - sums[1]) / 2e-5, abs=1e-4)


def test_low_rank_ratings_are_predicted():
    stars, rated = low_rank_stars(600, 60, 0.4)
    rbm = pgm.RBM.fit(rated, 16, visible_units="categorical", missing="unstored", seed=0)
    misses = (rbm.estimate_missing(rated).value - stars)[rated.toarray() == 0]
    assert np.sqrt(np.square(misses).mean()) < 0.66  # The noise is 0.57, and the mean gives 0.93.
    assert rbm.states["v0"] == (1, 2, 3, 4, 5)
    again = pgm.RBM.fit(rated, start=rbm, epochs=1, learning_rate=1e-9, valid=rated[:50])
    assert_allclose(again.encode(rated), rbm.encode(rated), atol=1e-4)
    assert again.history["valid_pseudo_log_likelihood"].iloc[-1] < 0


def test_memory_follows_the_ratings_and_not_the_cells():
    rng, shape = np.random.default_rng(0), (20_000, 5000)
    places = np.unravel_index(rng.choice(10**8, 40_000, replace=False), shape)
    rated = coo_array((rng.integers(1, 6, 40_000), places), shape)
    pgm.RBM.fit(SPARSE, 2, missing="unstored", epochs=1)
    tracemalloc.start()
    codes = pgm.RBM.fit(rated, 4, missing="unstored", epochs=1).encode(rated)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert codes.shape == (20_000, 4)
    assert peak < 20e6  # One byte for each cell would be 100e6.


def test_a_table_keeps_its_labels_and_the_machine_is_saved(tmp_path):
    table = pd.DataFrame(STARS / 2, list("wxyz"), list("ABCD"))
    rbm = pgm.RBM.fit(table, 2, missing="unstored", epochs=3, seed=0)
    pgm.save(rbm, tmp_path / "stars.json")
    filled = pgm.load(tmp_path / "stars.json").estimate_missing(table.iloc[:, ::-1]).value
    assert filled.equals(rbm.estimate_missing(table).value)
    assert (list(filled.index), filled.loc["w", "C"]) == (list("wxyz"), 2.5)


def test_what_has_no_meaning_is_refused():
    rbm = random_machine()
    for ask in rbm.marginals, rbm.log_partition, lambda: rbm.generate(1), lambda: rbm.sample(1):
        with pytest.raises(pgm.InvalidInput, match="restricted_to"):
            ask()
    with pytest.raises(pgm.UnknownName, match="in row 1, a rating has no state 3"):
        rbm.encode([[0, 0, 0, 0], [N, 3, N, N]])
    with pytest.raises(pgm.InvalidInput, match="row 0 has two ratings in column 1"):
        rbm.encode(coo_array(([2, 0], ([0, 0], [1, 1])), (1, 4)))
    for options in {"visible_units": "gaussian"}, {"method": "pt"}:
        with pytest.raises(pgm.InvalidInput, match="unstored"):
            pgm.RBM.fit(SPARSE, 2, missing="unstored", **options)
    with pytest.raises(pgm.InvalidInput, match="take 100 different values"):
        pgm.RBM.fit(np.arange(1.0, 101).reshape(10, 10), 2, missing="unstored")


def test_one_user_s_row_is_still_sparse():
    rbm = random_machine()
    assert_allclose(
        rbm.estimate_missing(SPARSE[[3]].reshape(-1)).value, rbm.estimate_missing(STARS[3]).value
    )


def test_the_target_s_own_cell_is_not_read():
    rbm, table = random_machine(), pd.DataFrame(STARS, columns=list("ABCD"))
    for rows in table.drop(columns="A"), table.assign(A="?"), table.assign(A=-1).to_numpy():
        assert_allclose(rbm.predict_proba(rows, "A"), rbm.predict_proba(SPARSE, "A"))


def test_ratings_held_out_from_the_same_users_are_predicted_from_their_others():
    known, held = np.where([1, 1, 1, 0], STARS, N), np.where([0, 0, 0, 1], STARS, N)
    rbm = pgm.RBM.fit(known, start=random_machine(), valid=held, epochs=1, seed=0)
    expected = np.log(rbm.predict_proba(known, "D")[5][2]) / 4
    assert rbm.epochs[-1].valid_pseudo_log_likelihood == pytest.approx(expected, abs=1e-5)


def test_zeros_that_may_stand_for_no_rating_are_refused():
    with pytest.raises(pgm.InvalidInput, match="could be a rating or stand for none"):
        pgm.RBM.fit(np.nan_to_num(STARS), 2, missing="unstored")
