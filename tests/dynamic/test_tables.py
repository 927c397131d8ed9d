"""Tables as people bring them: with ids, dates, skipped steps and empty lines."""

import numpy as np
import pandas as pd
import pytest

import pgm

GRAPH = "State[-1] -> State -> Observation"
WEAR = pgm.hmm([1, 0], [[0.955, 0.045], [0, 1]], means=[60, 66], sds=3)


def machines():
    rows = WEAR.sample(20, sequences=200, seed=0).rename(columns={"sequence": "machine"})
    return rows.assign(week=np.tile(pd.date_range("2024-01-01", periods=20, freq="7D"), 200))


def readings(index):
    return pd.Series(60.0, index)


def rate(net):
    return net.transition["State"][0, 1]


@pytest.mark.parametrize("first", ["machine", "week"])
def test_a_forgotten_id_is_refused_and_both_ways_on_work(first):
    rows = machines().sort_values(first, kind="stable").drop(columns="week")
    for job in [
        lambda **k: pgm.DynamicNet.fit(rows, GRAPH, **k),
        lambda **k: WEAR.refit(rows, **k),
    ]:
        with pytest.raises(pgm.InvalidInput, match="by='machine'"):
            job()
        assert rate(job(by="machine")) == pytest.approx(0.045, abs=0.01)
    assert pgm.DynamicNet.fit(rows, GRAPH, ignore="machine").fitting.cases == len(rows)


def test_the_id_may_be_a_level_of_the_index():
    rows = machines().set_index(["machine", "week"])
    with pytest.raises(pgm.InvalidInput, match="several sequences"):
        WEAR.smooth(rows)
    assert WEAR.smooth(rows, by="machine")["State"].index.equals(rows.index)
    plain = pgm.DynamicNet.fit(machines(), GRAPH, by="machine")
    assert rate(pgm.DynamicNet.fit(rows, GRAPH, by="machine")) == rate(plain)


def test_several_id_columns_get_an_error_of_ours():
    with pytest.raises(pgm.InvalidInput, match="one column"):
        WEAR.smooth(machines(), by=["machine", "week"])


def test_newest_first_is_refused_in_a_column_an_index_and_a_file(tmp_path):
    rows = machines()[::-1]
    rows.to_csv(path := tmp_path / "weeks.csv", index=False)
    for table in [rows, rows.set_index("week"), path]:
        with pytest.raises(pgm.InvalidInput, match="back from 2024-05-13 to 2024-05-06"):
            WEAR.filter(table, by="machine", ignore="week")


@pytest.mark.parametrize(
    "dates",
    [
        pd.date_range("2024-01-01", periods=30, freq="7D"),
        pd.date_range("2024-01-01", periods=30, freq="MS"),
        pd.date_range("2024-03-30", periods=60, freq="h", tz="Europe/London"),
        pd.period_range("2024-01-01", periods=30, freq="D"),
    ],
)
def test_a_skipped_step_is_refused(dates):
    assert len(WEAR.smooth(readings(dates))["State"]) == len(dates)
    short = readings(dates.delete(5).rename("when"))
    with pytest.raises(pgm.InvalidInput, match=r"jumps .* ignore='when'"):
        WEAR.smooth(short)
    assert len(WEAR.smooth(short, ignore="when")["State"]) == len(short)
    with pytest.raises(pgm.InvalidInput, match="twice"):
        WEAR.smooth(readings(dates.insert(5, dates[5])))


def test_working_days_and_irregular_events_are_steps():
    days = pd.bdate_range("2024-01-01", periods=200, tz="Europe/London").delete(40)
    minutes = np.random.default_rng(0).integers(50, 100, 200).cumsum()
    for dates in [days, pd.to_datetime(minutes, unit="m")]:
        assert len(WEAR.smooth(readings(dates))["State"]) == len(dates)


TIMES = {
    "Year": np.arange(1990, 2020),
    "time (s)": np.random.default_rng(0).random(30).cumsum(),
    "date": pd.date_range("2024-01-20", periods=30).strftime("%Y%m%d").astype(int),
    "month": np.arange(5, 35) % 12 + 1,
    "reading no": np.arange(30) / 10,
    "elapsed": pd.to_timedelta(np.arange(30), unit="h"),
    "in Leeds": pd.date_range("2024-01-01", periods=30, freq="MS").strftime("%d/%m/%Y"),
    "in Boston": pd.date_range("2024-01-01", periods=30, freq="7h").strftime("%m/%d/%Y %H:%M"),
}


@pytest.mark.parametrize("name", TIMES)
def test_a_time_of_any_kind_shows_a_shuffled_or_reversed_table(name, tmp_path):
    rows = WEAR.sample(30, seed=1).assign(**{name: TIMES[name]})

    def spellings(table):
        table.to_csv(path := tmp_path / "rows.csv", index=False)
        return [table, table.set_index(name)] + [path] * (name != "elapsed")

    for table in spellings(rows):
        assert pgm.DynamicNet.fit(table, "State[-1] -> State").fitting.cases == 30
    for wrong in (rows.sample(frac=1, random_state=0), rows[::-1]):
        for table in spellings(wrong):
            with pytest.raises(pgm.InvalidInput, match="goes back"):
                pgm.DynamicNet.fit(table, "State[-1] -> State")
            with pytest.raises(pgm.InvalidInput, match="goes back"):
                WEAR.smooth(table, ignore=name)


def test_shuffled_short_sequences_are_refused_whatever_their_count_is_called():
    rows = machines().assign(week=None, n=np.tile(np.arange(20), 200)).query("n < 3")
    assert len(WEAR.smooth(rows, by="machine")["State"]) == 600
    with pytest.raises(pgm.InvalidInput, match="n goes back"):
        WEAR.smooth(rows.sample(frac=1, random_state=0), by="machine")


def test_a_time_that_is_a_variable_shows_the_order_too():
    rows = WEAR.sample(30, seed=0).assign(year=np.delete(np.arange(1990, 2021), 5))
    graph = "Observation[-1] -> Observation; year -> Observation"
    assert pgm.DynamicNet.fit(rows, graph, continuous="year").fitting.cases == 30
    with pytest.raises(pgm.InvalidInput, match="year goes back"):
        pgm.DynamicNet.fit(rows[::-1], graph, continuous="year")
    with pytest.raises(pgm.InvalidInput, match="year goes back"):
        pgm.DynamicNet.learn_structure(rows.sample(frac=1, random_state=0))


def test_a_skipped_year_is_refused():
    rows = {"year": [1990, 1991, 1992, 1995, 1996], "Observation": [60] * 5}
    with pytest.raises(pgm.InvalidInput, match=r"jumps from 1992 to 1995.* ignore='year'"):
        pgm.DynamicNet.fit(rows, "Observation[-1] -> Observation")
    assert len(WEAR.smooth(rows, ignore="year")["State"]) == 5


def test_numbers_that_are_not_the_time_do_no_harm():
    rng, rows = np.random.default_rng(0), WEAR.sample(50, seed=0)
    rows = rows.assign(noise=rng.normal(size=50), dice=rng.integers(6, size=50), gone=np.nan)
    expected = WEAR.log_likelihood(rows[["State", "Observation"]]).sum()
    sorted_by_time = rows.assign(ticket=rng.permutation(50), at=rng.random(50).cumsum())
    for table in (rows, rows.set_axis(rng.permutation(50)), sorted_by_time):
        assert WEAR.log_likelihood(table).sum() == expected


def test_dates_that_are_not_the_time_do_no_harm():
    rows = machines()
    made = pd.Timestamp("2020-01-01") - pd.to_timedelta(rows["machine"], unit="D")
    rows = rows.assign(made=made, due=rows["week"].to_numpy()[::-1])
    assert rate(pgm.DynamicNet.fit(rows, GRAPH, by="machine")) == pytest.approx(0.045, abs=0.01)


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_an_empty_line_in_a_file_of_one_column_is_a_step(tmp_path, end):
    (path := tmp_path / "one.csv").write_text("Observation\n\n60\n\n\n66\n\n", newline=end)
    expected = WEAR.smooth([None, 60, None, None, 66])["State"]
    np.testing.assert_allclose(WEAR.smooth(path)["State"], expected)


def test_a_series_named_for_the_state_is_the_state():
    found = WEAR.smooth(pd.Series([0, 1], name="State"))
    assert found["Observation"]["mean"].tolist() == [60, 66]


def test_a_list_of_files_names_the_one_that_is_not_there(tmp_path):
    with pytest.raises(pgm.FormatError, match="nowhere"):
        WEAR.smooth([str(tmp_path / "nowhere.csv")])


@pytest.mark.parametrize(("count", "is_certain"), [(12, False), (30, True)])
def test_sequences_may_all_start_at_one_value(count, is_certain):
    rng = np.random.default_rng(0)
    walks = [{"X": np.append(0, rng.normal(size=19).cumsum())} for _ in range(count)]
    net = pgm.DynamicNet.fit(walks, "X[-1] -> X")
    assert (net.first["X"].sd == 0) == is_certain
    assert net.refit(walks).transition["X"].sd == pytest.approx(1, abs=0.1)


def test_a_value_that_another_state_shows_too_is_no_point_mass():
    rng = np.random.default_rng(0)
    rows = {"On": ["no"] * 40 + ["yes"] * 40, "X": [0.0] * 41 + list(rng.normal(size=39))}
    assert pgm.DynamicNet.fit(rows, "On[-1] -> On -> X", continuous="X").transition["X"].sd.all()


def test_dates_on_a_picture_do_not_overlap():
    dates = pd.date_range("2024-01-01", periods=20, freq="7D")
    figure = pgm.draw(WEAR.smooth(readings(dates))).figure
    figure.canvas.draw()
    boxes = [text.get_window_extent() for text in figure.axes[-1].get_xticklabels()]
    assert len(boxes) > 2
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)
