"""The manual's examples that a doctest cannot check: shell sessions, scripts and pictures."""

import doctest
import io
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from matplotlib import rc_context

import pgm
from pgm.cli import main
from tests.reference import manual

PAGES = sorted(page.name for page in manual.FOLDER.glob("*.md"))
LOOSELY = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE

# The blocks that need files of the reader's own, with the test that makes those and runs each.
SCRIPTS = [
    ("cases.md", "python", "test_cluster.py"),
    ("command-line.md", "sh", "cli/test_rbm.py"),
    ("command-line.md", "sh", "test_manual.py"),
    ("continuous.md", "sh", "test_manual.py"),
    ("course.md", "sh", "test_manual.py"),
    ("validation.md", "python", "cli/test_modelling.py"),
    ("validation.md", "sh", "cli/test_modelling.py"),
]

# For each picture that a page draws, in order, some words that it must show.
PICTURES = {
    "tutorial.md": ["69.9%"],
    "decisions.md": ["expected 22.5", "diffuse"],
    "identification.md": ["hedge"],
    "textbook.md": ["97.0%", "fill-in", "tub, lung, either", "the most probable path"],
    "wide-models.md": ["160 column"],
    "explaining.md": ["xray=yes", "P(lung=yes | smoke=yes)"],
    "pictures.md": [
        "14.8%",
        "d-separated",
        "Asia's junction tree",
        "48.9%",
        "DAG",
        "moral graph",
        "70.0% 30.0%",
        "exposure",
        "closes",
        "doubtful",
    ],
}


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run_python(page, up_to_the_last):
    text, mark, rest = (manual.FOLDER / page).read_text("utf-8").rpartition(up_to_the_last)
    text += mark + rest.partition("```")[0]
    names = {"pgm": pgm, "np": np}
    for example in doctest.DocTestParser().get_examples(text):
        if example.exc_msg is None:
            exec(example.source, names)


@pytest.mark.parametrize("page", [page for page in PAGES if manual.blocks(page, "console")])
def test_shell_sessions_print_and_write_what_they_show(page):
    run_python(page, up_to_the_last="```console")  # It may write files that the commands read.
    sessions = "".join(manual.blocks(page, "console"))
    for line, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", sessions, re.MULTILINE):
        program, *arguments = shlex.split(line)
        assert program == "pgm"
        result = CliRunner().invoke(main, arguments, catch_exceptions=False)
        printed = result.output
        assert doctest.OutputChecker().check_output(shown, printed, LOOSELY), f"{line}\n{printed}"
        assert bool(result.exit_code) == shown.startswith("Error: "), line
        for name in re.findall(r" (?:--output|--picture|-o|convert \S+) (\S+)", line):
            assert Path(name).stat().st_size, line


def test_every_script_has_a_test():
    kinds = ("python", "sh")
    shown = [(page, kind) for page in PAGES for kind in kinds for _ in manual.blocks(page, kind)]
    assert shown == [(page, kind) for page, kind, _ in SCRIPTS]
    for page, _, test in SCRIPTS:
        assert f'manual.blocks("{page}"' in (Path(__file__).parent / test).read_text("utf-8")


def run_commands(script):
    """Run lines that must succeed, and give the table that the last one prints."""
    for line in script.splitlines():
        result = CliRunner().invoke(main, shlex.split(line)[1:], catch_exceptions=False)
        assert result.exit_code == 0, result.output
    return pd.read_csv(io.StringIO(result.stdout))


def test_the_course_names_a_lesson_that_is_there():
    (script,) = manual.blocks("course.md", "sh")
    assert (manual.FOLDER.parent / script.removeprefix("python ").strip()).is_file()


def test_the_commands_for_time():
    truth = pgm.hmm([1, 0], [[0.9, 0.1], [0, 1]], means=[60, 70], sds=3)
    rows = truth.sample(20, sequences=50, seed=0)
    columns = {
        "machine": rows["sequence"],
        "week": list(range(20)) * 50,
        "Noise": rows["Observation"],
    }
    pd.DataFrame(columns).to_csv("weeks.csv", index=False)
    (script,) = (block for block in manual.blocks("command-line.md", "sh") if "pgm time" in block)
    run_commands(script)
    assert pgm.load("wear.json").transition["Wear"][0, 1] == pytest.approx(0.1, abs=0.03)
    assert Path("wear.png").read_bytes().startswith(b"\x89PNG")


def test_the_commands_for_continuous_variables():
    rng = np.random.default_rng(0)
    height = rng.normal(170, 9, 2000)
    people = pd.DataFrame({"Height": height, "Weight": 0.8 * height - 60 + rng.normal(0, 9, 2000)})
    people.to_csv("people.csv", index=False)
    pd.DataFrame({"Height": [160, 180]}).to_csv("new.csv", index=False)
    (script,) = manual.blocks("continuous.md", "sh")
    predicted = run_commands(script)["predicted Weight"]
    assert predicted.tolist() == pytest.approx([68, 84], abs=1)


@pytest.mark.parametrize("page", PICTURES)
def test_pictures_show_what_the_page_says(page, monkeypatch):
    draw, pictures = pgm.draw, []

    def draw_and_keep(*arguments, **options):
        ax = draw(*arguments, **options)
        with rc_context({"svg.fonttype": "none"}):
            ax.figure.savefig(svg := io.StringIO(), format="svg")
        pictures.append(" ".join(re.findall(r">([^<]*)</text>", svg.getvalue())))
        return ax

    monkeypatch.setattr(pgm, "draw", draw_and_keep)
    run_python(page, up_to_the_last="pgm.draw(")
    for words, picture in zip(PICTURES[page], pictures, strict=True):
        assert words in picture
