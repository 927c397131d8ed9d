"""Best assignments and log Z of wide models, from the command line."""

import json
from pathlib import Path

import numpy as np
import pytest

import pgm
from tests.reference import wide


@pytest.fixture
def image(shell):
    grid = pgm.ising(60, 0.5, np.random.default_rng(0).normal(size=(60, 60)))
    pgm.save(grid, "image.json")
    return grid


def test_an_assignment_is_printed_without_its_probability(shell, image):
    found = shell.json("most-probable image.json")
    expected = image.most_probable().assignment
    assert found == {"assignment": expected, "log_probability": None, "probability": None}
    assert shell("most-probable image.json").endswith("log Z is out of reach\n")


def test_an_assignment_does_not_wait_minutes_for_its_probability(shell):
    pgm.save(pgm.ising(30, 0.5, 0.1), "square.json")
    assert shell.json("most-probable square.json")["log_probability"] is None


def test_an_assignment_is_saved_drawn_and_read_back(shell, image):
    assert shell("most-probable image.json -g x0_0=1 -o best.json") == ""
    found = image.search_most_probable({"x0_0": 1})
    assert json.loads(Path("best.json").read_text()) == found.assignment
    weight = shell.json("log-partition image.json -g x0_0=1 -e best.json")["log_partition"]
    assert weight == pytest.approx(found.log_weight)
    assert shell("most-probable image.json -g x0_0=1 --search -o best.svg").endswith("yes\n")
    assert ">column<" in Path("best.svg").read_text()


def test_search_and_bounds(shell):
    glass = wide.spin_glass(40)
    pgm.save(glass, "glass.json")
    found = shell.json("most-probable glass.json --search --effort 0.01 --seed 3")
    assert found == glass.search_most_probable(effort=0.01, seed=3)._asdict()
    bounds = shell.json("log-partition glass.json --bounds --effort 0.01")
    assert bounds == glass.bound_log_partition(effort=0.01)._asdict()
    assert "--bounds" in shell.error("log-partition glass.json --memory-limit 10MB")


def test_log_partition_in_every_way(shell):
    exact = pgm.example("asia").log_partition({"xray": "yes"})
    assert shell("log-partition asia -g xray=yes").split()[-1] == f"{exact:.10g}"
    found = shell.json("log-partition asia -g xray=yes --bounds --anneal --seed 0")
    assert found == pytest.approx(
        {"lower": exact, "upper": exact, "estimate": exact, "error": 0}, abs=1e-9
    )


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("most-probable asia --search --top 2", "does not go with --top"),
        ("most-probable asia --effort 2", "goes with --search"),
        ("most-probable asia --search --effort nan", "effort must be a number"),
        ("most-probable asia -o best.png", "write a .json file"),
        ("most-probable asia -o best.txt", "extension"),
        ("most-probable asia -o best.json --top 2", "one assignment"),
        ("explain asia lung -g xray=yes --json -o why.png", "does not go with --output"),
        ("query asia lung --range 0.9", "this model has none"),
        ("log-partition asia --effort 2", "goes with --bounds"),
        ("log-partition asia --seed 2", "goes with --anneal"),
    ],
)
def test_options_that_do_not_go_together(shell, line, words):
    assert words in shell.error(line)
