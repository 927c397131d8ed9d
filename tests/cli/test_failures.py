"""Errors, help, and output files."""

import os
import re
import subprocess
import sys
from pathlib import Path

import click
import pytest

import pgm
from pgm.cli import main


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("qury", "did you mean 'query'"),
        ("--nonsense", "--nonsense"),
        ("query", "Missing argument 'MODEL'"),
        ("query aisa", "did you mean 'asia'"),
        ("query missing.bif", "missing.bif: No such file"),
        ("query broken.bif", "broken.bif, line 1"),
        ("query folder.bif", "folder.bif: Is a directory"),
        ("query rows.csv", "the extension must be"),
        ("query 'A -> B'", "holds no probabilities"),
        ("query asia lnug", "did you mean 'lung'"),
        ("query asia -g smoke", "as in smoke=yes"),
        ("query asia -g smoke=maybe", "'yes', 'no'"),
        ("query asia -g tub=yes -g either=no", "probability zero"),
        ("query asia -l xray=4,1", "xray=yes:1,no:1"),
        ("query asia -l xray=yes:4", "xray=no is missing"),
        ("query asia -l xray=yes:4,YES:2,no:1", "a state twice"),
        ("query asia -l xray=yes:nan,no:1", "finite"),
        ("query asia -e broken.json", "not JSON"),
        ("query asia --memory-limit 16", "with a unit"),
        ("dsep asia tub lung -g smoke=yes", "write --given smoke"),
        ("dsep asia tub tub", "overlap"),
        ("dsep 'A -> B -> A' A B", "cycle"),
        ("sample asia 0", "x>=1"),
        ("sample asia 99999999999999", "memory limit"),
        ("sample asia -o rows.xlsx", ".csv, .tsv"),
        ("sample asia -o nowhere/rows.csv", "no such folder"),
        ("learn missing.csv", "missing.csv"),
        ("learn rows.csv --graph 'A -- B'", "must be an arrow"),
        ("learn rows.csv --graph 'A -> B' --max-parents 1", "--max-parents"),
        ("predict asia rows.csv lung -o ./rows.csv", "also an input"),
        ("rbm train broken.npy --hidden 2 -o rbm.npz", "not an array"),
        ("rbm encode asia rows.csv", "not an RBM"),
        ("convert asia asia.uai", "--relabel"),
        ("draw asia -o asia.gif", ".png, .svg, .pdf"),
        ("draw asia -o asia.png --layout positions", "choose with --layout auto"),
    ],
)
def test_an_error_is_one_line_that_names_the_cause(shell, line, words):
    for name in ("broken.bif", "broken.json", "broken.npy"):
        Path(name).write_text("network {")
    Path("rows.csv").write_text("A,B\n0,1\n")
    Path("folder.bif").mkdir()
    before = sorted(os.listdir())
    assert words in shell.error(line)
    assert sorted(os.listdir()) == before


@pytest.mark.parametrize(
    ("line", "output"),
    [
        ("sample asia -o", "old.csv"),
        ("convert asia", "old.bif"),
        ("draw 'A -> B' -o", "old.svg"),
    ],
)
def test_a_full_disk_leaves_the_old_file(shell, monkeypatch, line, output):
    def full(_):
        raise OSError(28, "No space left on device")

    Path(output).write_text("precious")
    monkeypatch.setattr(os, "fsync", full)
    assert "No space left" in shell.error(f"{line} {output}")
    assert (os.listdir(), Path(output).read_text()) == ([output], "precious")


def test_convert(shell):
    shell("convert asia asia.net")
    shell("convert asia.net asia.bif.gz")
    assert pgm.load("asia.bif.gz").factors == pgm.example("asia").factors
    shell("convert asia asia.uai --relabel")
    assert list(pgm.load("asia.uai").variables) == list("01234567")
    Path("old.dot").write_bytes('digraph { "café" -> b }'.encode("cp1252"))
    assert "--encoding cp1252" in shell.error("convert old.dot new.json")
    shell("convert old.dot new.json --encoding cp1252")
    assert pgm.load("new.json") == pgm.DAG("café -> b")


def test_draw(shell):
    shell("draw asia -g smoke=yes --only smoke,lung -o part.svg")
    words = re.findall(r">([^<>]+)</text>", Path("part.svg").read_text())
    assert {"lung", "10.0%", "given"} <= set(words)
    assert "bronc" not in words
    shell("draw 'A -> C <- B' -g C -o collider.PNG")
    assert Path("collider.PNG").read_bytes().startswith(b"\x89PNG")
    shell("dsep asia tub smoke -g dysp --picture why.pdf")
    assert Path("why.pdf").read_bytes().startswith(b"%PDF")


def _commands(group, path=""):
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        yield f"{path}{name}"
        if isinstance(command, click.Group):
            yield from _commands(command, f"{name} ")


@pytest.mark.parametrize("command", list(_commands(main)))
def test_help_has_examples(shell, command):
    assert f"pgm {command}" in shell(f"{command} --help").partition("Examples:")[2]


def test_a_terminal_that_lacks_arrows_and_a_pipe_that_closes():
    command = [sys.executable, "-m", "pgm", "dsep", "asia", "tub", "xray", "--explain"]
    printed = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert b"sequential valve" in printed
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


def test_a_guess_at_an_option_ends_with_its_question_mark(shell):
    assert "'--given'? See" in shell.error("sample asia --givn smoke=yes")
