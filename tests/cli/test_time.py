import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pgm


@pytest.fixture
def weeks(shell):
    net = pgm.hmm(
        {"ok": 1, "worn": 0},
        [[0.9, 0.1], [0, 1]],
        [[0.9, 0.1], [0.2, 0.8]],
        symbols=["quiet", "loud"],
    )
    pgm.save(net, "wear.json")
    shell("time sample wear.json 12 --sequences 40 --seed 0 -o all.csv")
    rows = pd.read_csv("all.csv").assign(week=list(range(12)) * 40).drop(columns="State")
    rows.to_csv("weeks.csv", index=False)
    return net, rows.drop(columns="week")


def table(text):
    return pd.read_csv(io.StringIO(text))


@pytest.mark.parametrize("command", ["filter", "smooth"])
def test_posteriors(shell, weeks, command):
    net, rows = weeks
    found = table(
        shell(f"time {command} wear.json weeks.csv --by sequence --keep week --picture p.svg")
    )
    assert list(found) == ["sequence", "week", "P(State=ok)", "P(State=worn)"]
    np.testing.assert_allclose(
        found.iloc[:, 2:], getattr(net, command)(rows, by="sequence")["State"]
    )
    assert "worn" in Path("p.svg").read_text()


def test_paths_forecasts_and_likelihoods(shell, weeks):
    (net, rows), rest = weeks, "wear.json weeks.csv --by sequence --ignore week"
    path = table(shell(f"time most-probable {rest}"))["State"]
    assert path.tolist() == net.most_probable(rows, by="sequence")["State"].tolist()
    ahead = table(shell(f"time forecast {rest} State --steps 2"))
    assert ahead[["sequence", "ahead"]][:3].to_numpy().tolist() == [[0, 1], [0, 2], [1, 1]]
    np.testing.assert_allclose(ahead.iloc[:, 2:], net.forecast(rows, 2, by="sequence")["State"])
    (total,) = shell.json(f"time log-likelihood {rest} --total")
    assert total["log_likelihood"] == pytest.approx(net.log_likelihood(rows, by="sequence").sum())


def test_learning(shell, weeks):
    graph = "--graph 'S[-1] -> S -> Observation' --latent S=2"
    free = shell.json(f"time learn weeks.csv {graph} --by sequence --seed 0 -o free.xdsl")
    tied = shell.json("time refit wear.json weeks.csv --by sequence --ignore week -o tied.json")
    assert 0 <= free["log_likelihood"] - tied["log_likelihood"] + 1e-3 < 5
    assert pgm.load("tied.json").transition["State"]["ok", "worn"] == pytest.approx(0.1, abs=0.04)
    assert "State[-1] -> State" in shell("time learn all.csv --by sequence --seed 0")


def test_other_commands_take_a_dynamic_network_or_point_to_time(shell, weeks):
    assert shell.json("info wear.json")["interface"] == 1
    assert "State[-1]" in shell("info wear.json State")
    for kind in ("graph", "trellis"):
        shell(f"draw wear.json --kind {kind} -o {kind}.svg")
    assert "`pgm time`" in shell.error("query wear.json State")
    shell("time unroll wear.json 3 -o three.json")
    assert "0.19" in shell("query three.json State[2]")
    assert "--ignore week" in shell.error("time smooth wear.json weeks.csv --by sequence")
    assert "needs a dynamic network" in shell.error("time smooth asia weeks.csv")


def test_keeping_an_id_does_not_make_one_sequence_of_many(shell, weeks):
    assert "several sequences" in shell.error(
        "time smooth wear.json weeks.csv --keep sequence,week"
    )
    found = shell("time smooth wear.json weeks.csv --keep sequence,week --ignore sequence,week")
    assert list(table(found))[:2] == ["sequence", "week"]


def test_an_empty_line_is_a_step(shell, weeks):
    Path("one.csv").write_text("Observation\nquiet\n\nloud\n")
    assert len(table(shell("time filter wear.json one.csv"))) == 3


@pytest.mark.parametrize("form", ["{}", "{}-03-01"])
def test_a_kept_column_of_times_is_the_axis_of_the_picture(shell, form):
    pgm.save(pgm.hmm([0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]], [[0.8, 0.2], [0.3, 0.7]]), "hmm.json")
    times = map(form.format, range(1900, 1912))
    Path("rows.csv").write_text("when,Observation\n" + "".join(f"{time},1\n" for time in times))
    shell("time smooth hmm.json rows.csv --keep when --picture p.svg")
    assert "when (smoothed)" in Path("p.svg").read_text()
    assert ">190" in Path("p.svg").read_text()
