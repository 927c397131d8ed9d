import re
from pathlib import Path

import pytest


def _drawn(shell, line):
    shell(f"draw {line} -o picture.svg")
    svg = Path("picture.svg").read_text("utf-8")
    return set(re.findall(r">([^<>]+)</text>", svg)), svg


def test_an_intervention_with_its_cpts(shell):
    words, _ = _drawn(shell, "asia --do smoke=no --kind cpts --exposure smoke --outcome dysp")
    assert {"Asia", "forced to no", "exposure", "outcome", "causal path", "98.0%"} <= words
    assert "Asia" not in _drawn(shell, "asia --no-titles --layout compact")[0]


def test_colours_and_widths(shell):
    Path("widths.csv").write_text(",parent,child,strength\n0,A,B,0.75\n1,B,C,0.25\n")
    styles = "--node-color A=#123456 --edge-color 'B -> C=#abcdef' --edge-widths widths.csv"
    words, svg = _drawn(shell, f"'A -> B -> C' {styles}")
    assert {"0.25", "0.75"} <= words
    assert "fill: #123456" in svg
    assert "stroke: #abcdef" in svg


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--node-color A", "does not end in a colour"),
        ("--node-color A=reddish", "is no colour"),
        ("--edge-color A=red", "is not an edge"),
        ("--edge-widths other.csv", "under parent and child"),
        ("--edge-widths absent.csv", "absent.csv"),
        ("--do A=1", "needs a Bayesian network"),
    ],
)
def test_bad_options(shell, options, words):
    Path("other.csv").write_text("a,b\n1,2\n")
    assert words in shell.error(f"draw 'A -> B' {options} -o picture.svg")
