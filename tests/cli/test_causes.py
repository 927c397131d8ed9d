import json
from pathlib import Path

import pytest

import pgm

TRIAL = "Z,X,Y,n\n0,0,0,74\n0,0,1,11514\n1,0,0,34\n1,0,1,2385\n1,1,0,12\n1,1,1,9663\n"
GRAPH = "'Z -> X -> Y; X <-> Y'"
INSTRUMENT = f"{GRAPH} X Y"


def test_identify(shell):
    assert "Σ_{X′}" in shell("identify 'X -> M -> Y; X <-> Y' X Y")
    assert r"\sum" in shell("identify asia lung dysp --unobserved smoke --latex")
    assert "Z is an instrument." in shell(f"identify {INSTRUMENT} --picture hedge.svg")
    assert "in the hedge" in Path("hedge.svg").read_text()
    found = json.loads(shell(f"identify {INSTRUMENT} --given Z --json"))
    assert (found["identified"], found["hedge"]) == (False, {"nodes": ["X", "Y"], "inner": ["Y"]})


def test_adjust_for_a_direct_effect(shell):
    assert json.loads(shell("adjust 'X -> M, Y; M -> Y' X Y --direct --json"))["sets"] == [["M"]]


def test_effect_and_the_advice_of_its_refusal(shell):
    Path("trial.csv").write_text(TRIAL)
    line = f"effect {GRAPH} trial.csv X Y --weights n"
    refusal = shell.run(line).output
    assert "--instrument Z --assume monotonicity" in refusal
    assert "--bounds" in refusal
    found = json.loads(shell(f"{line} --instrument Z --assume monotonicity --json"))
    assert found["value"] == pytest.approx(0.003228, abs=1e-6)
    assert "-0.1946 ≤" in shell(f"{line} --bounds")
    assert shell.run(f"{line} --bounds --level 0.9").exit_code == 2
    found = json.loads(shell("effect 'Z -> X, Y; X -> Y' trial.csv X Y --weights n -g Z=1 --json"))
    assert found["value"] == pytest.approx(9663 / 9675 - 2385 / 2419)
    assert found["formula"] == "P(Y | do(X), Z) = P(Y | Z, X)"


def test_counterfactual(shell):
    line = "counterfactual asia lung --do smoke=no --given smoke=yes,lung=yes"
    assert "--bounds" in shell.run(line).output
    assert json.loads(shell(f"{line} --bounds --json"))["upper"]["yes"] == pytest.approx(0.1)
    found = json.loads(shell("counterfactual asia lung --do smoke=no -g smoke=yes --json"))
    assert found["lung"]["yes"] == pytest.approx(0.01)
    assert shell("counterfactual asia lung --do smoke=no") == shell("query asia lung --do smoke=no")


@pytest.mark.parametrize("command", ["dsep", "adjust", "identify"])
def test_a_graph_takes_no_states(shell, command):
    assert "write --given smoke" in shell.error(f"{command} asia lung dysp --given smoke=yes")


def test_do_takes_a_distribution(shell):
    expected = pgm.example("asia").do({"smoke": {"yes": 0.2, "no": 0.8}}).query("lung")["yes"]
    assert f"{expected:.6g}" in shell("query asia lung --do smoke=yes:0.2,no:0.8")
    shell("draw asia --do smoke=yes:0.2,no:0.8 -o drawn.svg")
    assert "drawn at random" in Path("drawn.svg").read_text()
