"""`pgm decide`, and the other commands on influence diagrams."""

from pathlib import Path

import pytest

import pgm
from tests.decision.diagrams import pigs


def test_json_has_every_part(shell):
    answer = shell.json("decide oil --options --risk --information Oil --before Drill")
    assert (answer["expected_utility"], answer["is_maximum"]) == (22.5, True)
    assert answer["policies"]["Test"] == [{"given": {}, "choose": "yes"}]
    assert {"given": {"Result": "diffuse"}, "choose": "no"} in answer["policies"]["Drill"]
    assert answer["options"]["Test"][1] == {"given": {}, "option": "no", "expected_utility": 20}
    assert dict(answer["risk_profile"])[-80] == pytest.approx(0.2)
    assert answer["value_of_information"] == {"Oil": 32.5}


def test_evidence_and_one_decision(shell):
    printed = shell("decide oil Drill -g Test=yes -g Result=diffuse --options")
    assert printed.split("\n\n")[:2] == [
        "Maximum expected utility: -10",
        "Policy for Drill\nDrill\nno",
    ]
    assert "Give the option taken for Test too" in shell.error("decide oil -g Result=open")


def test_recall_follows_the_file_unless_it_is_asked_for(shell):
    pgm.save(pigs(4), "pigs.xmlbif")
    assert "726.812" in shell("decide pigs.xmlbif")
    assert "knows only its parents" in shell("decide pigs.xmlbif")
    assert "729.225" in shell("decide pigs.xmlbif --recall")
    assert "knows only its parents" not in shell("decide pigs.xmlbif --recall")


def test_too_many_strategies_lead_to_the_search(shell):
    pgm.save(pigs(20), "pigs.json")
    assert "--search" in shell.error("decide pigs.json")
    assert "lower bound" in shell("decide pigs.json --search --restarts 0")
    assert "--seed goes with --search" in shell.error("decide pigs.json --seed 1")


def test_the_network_under_the_strategy_answers_queries(shell):
    assert "pgm decide" in shell.error("query oil Drill")
    shell("decide oil --output acting.bif")
    assert shell.json("query acting.bif Drill")["Drill"]["yes"] == pytest.approx(0.59)
    assert "nothing to decide" in shell.error("decide acting.bif")


def test_info_convert_and_draw(shell):
    shell("convert oil oil.xmlbif")
    facts = shell.json("info oil.xmlbif")
    assert (facts["decisions"], facts["utilities"], facts["recall"]) == (2, 2, True)
    assert facts["by_name"]["Drill"]["kind"] == "decision"
    assert "-70" in shell("info oil Payoff Drill")
    assert "utility" in shell("info oil")
    shell("draw oil.xmlbif -g Test=no -o oil.svg")
    assert "Maximum expected utility: 20" in Path("oil.svg").read_text()
    shell("draw oil --kind risk_profile -o risk.svg")
    assert "expected 22.5" in Path("risk.svg").read_text()


def test_an_assumed_order_is_said_exactly_when_there_is_recall(shell):
    unordered = pgm.example("oil").with_nodes(pgm.Decision(pgm.Variable("Insure", 2)))
    pgm.save(unordered, "with.json")
    pgm.save(unordered.with_recall(False), "without.net")
    for arguments in ["with.json", "without.net --recall"]:
        assert "so it is Test, Drill, Insure" in shell(f"decide {arguments}")
    for arguments in ["with.json --no-recall", "without.net"]:
        assert "order" not in shell(f"decide {arguments}")


def test_information_names_its_decision_and_needs_the_maximum(shell):
    assert "information before Drill" in shell("decide oil -g Test=no --information Oil")
    assert "may miss the maximum" in shell.error("decide oil --information Oil --search")
