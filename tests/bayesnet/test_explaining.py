"""Scenarios, tornadoes, waterfalls, and the tables and charts of all such results."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import pgm
from pgm.inference.cpt_parameters import parameters_of
from pgm.model.reports import describe_parameter
from tests.bayesnet.test_editing import gated, random_net

ASIA = pgm.example("asia")
GIVEN = {"smoke": "yes", "xray": "yes", "asia": None, "dysp": ["yes"]}


def moved(cpt, place, factor):
    numbers = parameters_of(cpt).copy()
    value = numbers[place]
    numbers[place[:-1]] *= (1 - factor * value) / (1 - value)
    numbers[place] = factor * value
    return (
        cpt.with_rows(numbers) if hasattr(cpt, "leak") else pgm.CPT(cpt.child, numbers, cpt.parents)
    )


@pytest.mark.parametrize(
    ("net", "target"),
    [*((random_net(seed), "B") for seed in range(6)), (gated(), "X"), (ASIA, "lung")],
)
def test_a_tornado_matches_changing_each_number(net, target):
    row = net.sample(1, seed=0).iloc[0]
    state, given = row[target], {name: row[name] for name in ("D", "F", "dysp") if name in row}
    found = {swing.parameter: swing for swing in net.tornado(target, state, given, spread=0.3)}
    for cpt in net.factors:
        numbers = parameters_of(cpt)
        for place in np.ndindex(numbers.shape):
            if place[-1] != numbers[place[:-1]].argmax():
                ends = [
                    net.with_cpts(moved(cpt, place, f)).query(target, given)[state]
                    for f in (0.7, 1.3)
                ]
                swing = found.pop(describe_parameter(cpt, place), None)
                assert ends == pytest.approx([swing.low, swing.high] if swing else [ends[0]] * 2)
    assert not found


def test_a_waterfall_takes_the_strongest_finding_first_and_ends_at_the_answer():
    found = ASIA.explain("lung", GIVEN | {"lung": "no"}, {"bronc": {"yes": 1, "no": 3}})
    final = ASIA.query("lung", GIVEN, {"bronc": {"yes": 1, "no": 3}})["yes"]
    assert [step.finding for step in found.steps][:2] == ["no evidence", "xray=yes"]
    assert len(found.steps) == 5
    assert (
        0.055 + sum(step.change for step in found.steps)
        == pytest.approx(final)
        == found.probability
    )


def test_scenarios_are_evidence_or_other_models():
    table = ASIA.compare(
        {"seen": {"lung": "yes"}, "done": ASIA.do({"lung": "yes"})}, ["smoke", "lung"]
    )
    assert isinstance(table, pd.DataFrame)
    assert table.loc["smoke", "yes"].tolist() == pytest.approx([10 / 11, 0.5])
    with pytest.raises(pgm.ImpossibleEvidence, match="in the scenario 'odd'"):
        ASIA.compare({"odd": {"lung": "yes", "either": "no"}})


def results(net, target, state, given):
    return {
        "tornado": net.tornado(target, state, given),
        "sensitivity": net.sensitivity(target, state, given),
        "impacts": net.impacts(target, given),
        "waterfall": net.explain(target, given),
        "scenarios": net.compare({"$x^$": given, "_": {}}, target),
    }


def test_each_result_has_a_frame_that_holds_its_figures():
    found = results(ASIA, "lung", "yes", GIVEN)
    frames = {name: result.to_frame() for name, result in found.items()}
    assert frames["tornado"]["swing"].is_monotonic_decreasing
    assert (
        frames["sensitivity"].loc["P(lung=yes | smoke=yes)", "derivative"]
        == found["sensitivity"]["lung"][0, 0]
    )
    assert (
        frames["impacts"].loc[("xray=yes", "yes"), "shift"] == found["impacts"]["xray"].shift["yes"]
    )
    assert frames["waterfall"]["probability"].iloc[-1] == pytest.approx(
        frames["scenarios"].iloc[0, 0]
    )


@pytest.mark.parametrize("kind", ["tornado", "sensitivity", "impacts", "waterfall", "scenarios"])
def test_names_stay_text_in_notebooks_and_charts(kind):
    odd = "<b>$\\frac$"
    net = ASIA.rename({"xray": odd, "lung": "<i>$^$"})
    found = results(net, "<i>$^$", "yes", {odd: "yes"})[kind]
    page = found._repr_html_() if kind == "scenarios" else found._repr_mimebundle_()["text/html"]
    assert "&lt;" in page
    assert "<b>" not in page
    assert "<i>" not in page
    figure = pgm.draw(found).figure
    figure.canvas.draw()
    assert figure.axes[0].child_axes[0].patches
    plt.close(figure)
