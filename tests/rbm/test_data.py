import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import pgm
from tests.reference.layers import VIEWERS, random_rbm

FILMS = pd.DataFrame(VIEWERS, list("uvwxyz"), ["Alien", "h0", "Coco", "Dune", "Elf", "Fargo"])


def learned(data, **options):
    return pgm.RBM.fit(data, 2, epochs=3, seed=0, **options)


def test_tables_align_by_name_and_keep_their_index():
    rbm = learned(FILMS)
    assert (rbm.visible_names, rbm.hidden_names) == (tuple(FILMS), ("hh0", "hh1"))
    shuffled = FILMS.iloc[:, ::-1].rename(columns=str.upper).assign(note="x")
    codes = rbm.encode(shuffled)
    assert_allclose(codes, rbm.encode(VIEWERS))
    assert list(codes.index) == list(rbm.log_likelihood(shuffled).index) == list("uvwxyz")
    assert_allclose(rbm.decode(codes.iloc[:, ::-1]), rbm.reconstruct(VIEWERS))
    assert_allclose(rbm.encode(FILMS.iloc[0, ::-1]), codes.iloc[0])
    assert list(rbm.estimate_missing(shuffled).value) == list(FILMS)
    with pytest.raises(pgm.InvalidInput, match="no column 'Dune'"):
        rbm.encode(FILMS.drop(columns="Dune"))


def test_every_form_of_the_same_rows_gives_the_same_model(tmp_path):
    FILMS.to_csv(tmp_path / "films.csv", index=False)
    np.save(tmp_path / "films.npy", VIEWERS.astype(np.uint8))
    forms = [
        VIEWERS.tolist(),
        VIEWERS.astype(bool),
        np.asfortranarray(VIEWERS, np.float16),
        np.load(tmp_path / "films.npy", mmap_mode="r"),
        FILMS.astype("boolean"),
        FILMS.astype("category"),
        FILMS.to_dict("list"),
        tmp_path / "films.csv",
        [VIEWERS],
        iter([FILMS]),
        lambda: FILMS,
    ]
    for form in forms:
        assert_array_equal(learned(form).weights, learned(VIEWERS).weights)


def test_chunks_are_seen_in_every_epoch():
    def refilled():
        buffer = np.empty((3, 6))
        for buffer[:] in np.split(VIEWERS, 2):
            yield buffer

    for chunks in refilled, refilled(), [VIEWERS[:3], VIEWERS[:0], VIEWERS[3:]]:
        rbm = learned(chunks, batch_size=2)
        assert rbm.history["updates"].tolist() == [4, 8, 12]
        assert rbm.epochs[-1][2] == pytest.approx(rbm.pseudo_log_likelihood(VIEWERS).mean())
    spent = refilled()
    with pytest.raises(pgm.InvalidInput, match="start afresh"):
        learned(lambda: spent)


def test_bytes_are_never_copied_into_floats_as_a_whole():
    rows = np.zeros((40_000, 200), np.uint8)
    learned(rows[:500])
    tracemalloc.start()
    pgm.RBM.fit(rows, 2, epochs=1, batch_size=500)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < rows.nbytes


@pytest.mark.parametrize("count", [0, 1])
def test_any_number_of_rows_will_do(count):
    rbm, rows = random_rbm(0, 6, 2), VIEWERS[:count]
    for method in rbm.reconstruct, rbm.gibbs_steps, rbm.estimate_missing:
        assert np.shape(method(rows)) == (count, 6)
    for method in rbm.free_energy, rbm.pseudo_log_likelihood, rbm.log_likelihood:
        assert method(rows).shape == (count,)
    assert learned(VIEWERS[:1]).weights.shape == (6, 2)


def test_float32_rows_are_encoded_in_float32():
    rbm = random_rbm(0, 6, 2)
    codes = rbm.encode(VIEWERS.astype(np.float32))
    assert codes.dtype == np.float32
    assert_allclose(codes, rbm.encode(VIEWERS), rtol=1e-5)


def test_what_cannot_be_meant_is_refused():
    rbm, row = random_rbm(0, 2, 1), [[1, np.nan]]
    for method in rbm.sample_hidden, rbm.free_energy, lambda rows: rbm.energy(rows, [[1]]):
        with pytest.raises(pgm.InvalidInput, match=r"column 1 \(v1\) is missing in row 0"):
            method(row)
    with pytest.raises(pgm.InvalidInput, match=r"has 0\.5 .* only the states 0 and 1"):
        rbm.log_likelihood([[1, 0.5]])
    with pytest.raises(pgm.InvalidInput, match="3 columns, but the layer has 2"):
        rbm.encode([[1, 0, 1]])
    with pytest.raises(pgm.InvalidInput, match="flattened"):
        learned(np.zeros((2, 3, 3)))
    with pytest.raises(pgm.InvalidInput, match="no rows"):
        learned(np.zeros((0, 3)))
    with pytest.raises(pgm.InvalidInput, match="v1 is missing in every row"):
        learned(row, visible_units="gaussian")


def test_evidence_may_be_a_series_and_may_come_by_position():
    rbm, given = random_rbm(0), {"v3": 1, "v0": 0}
    series = pd.Series(given)
    assert rbm.log_partition(series) == rbm.log_partition(given=given)
    estimate = rbm.estimate_log_partition(series, steps=32, seed=0)
    assert estimate == rbm.estimate_log_partition(given=given, steps=32, seed=0)
    assert_array_equal(rbm.generate(3, series, steps=2)[:, [3, 0]], [[1, 0]] * 3)
    chains = rbm.gibbs(5, series), rbm.metropolis(5, series)
    for frame in rbm.sample(5, series), *(run.to_frame() for run in chains):
        assert set(frame["v3"]) == {1}
    assert rbm.loopy_bp(series).marginals()["v3"][1] == 1


def test_energy_pairs_the_rows_of_two_tables_by_label():
    rbm = learned(FILMS)
    codes = rbm.encode(FILMS)
    assert rbm.energy(FILMS, codes[::-1]).equals(rbm.energy(FILMS, codes))
    assert_allclose(rbm.energy(FILMS, codes.reset_index(drop=True)), rbm.energy(FILMS, codes))
