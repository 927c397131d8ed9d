"""The course runs, and gets the right answers.

Lessons and solutions assert their own results, where a student can see them. The lines here also
hold each lesson to the figures that its text quotes, which are published or worked by hand.
"""

import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
LESSONS = sorted((ROOT / "examples").glob("*.py"))

PRINTED = {
    "01": ["0.8 = 0.036811", "10 free parameters", "'yes'}) = 0.433", "'R': 'yes'}) = 0.137"],
    "02": [
        "2. R ⟂ A | E decomposition of 1",
        "41 statements follow",
        "nothing given: None",
        "Out ⟂ In,Mid? False",
    ],
    "03": ["{'xray': 'yes'}) = 0.489", "Leaves deleted: ('dysp',)", "Separated: True", "all 420"],
    "04": [
        "The parents of E: A, B",
        "4 edges",
        "5 edges",
        "9 edges",
        "causal graph: a P-map? True",
        "20 out of 20",
    ],
    "05": ["Z = 1848", "f(E) = [ 636. 1212.]", "Hub last: Width 1;", "Hub first: Width 40;"],
    "06": [
        "Width: 2",
        "4 -> 3 over bronc, either",
        "tub=yes | evidence) = 0.0878",
        "bronc=yes | evidence) = 0.8114",
    ],
    "07": ["The exact answer is 0.708", "either=yes weighs 0.0098", "Exact: 0.338"],
    "08": ["1 0.832018", "NotConverged: the chains disagree", "16% before, 2% after"],
    "09": ["[1 0 1] energy 1.5 probability 0.038", "CD-1 is off the exact gradient by 4"],
    "10": [
        "Independent pixels -19.5",
        "The true process scores about -10.1",
        "scores -10.1, against -10.1",
    ],
    "11": [
        "Cloudy -> Sprinkler: P(rain | see it on) = 0.3, P(rain | turn it on) = 0.5",
        "Sprinkler -> Cloudy: P(rain | see it on) = 0.3, P(rain | turn it on) = 0.3",
    ],
    "12": ["mean 70.0 and the sd 7.1", "mean 66.2 and the sd 5.3", "Mark=80) = 0.35"],
    "13": ["0.818 0.867 Tue", "0.883 0.820 Wed", "['yes', 'yes', 'no', 'yes', 'yes']", "at 1.59"],
    "14": ["utility is 22.5", "open yes diffuse no", "would add 32.5", "probability 0.61"],
    "15": ["open 0.832546", "keyhole: 0.054", "0.3035 by the formula", "NotIdentified"],
}

each_lesson = pytest.mark.parametrize("lesson", LESSONS, ids=lambda path: path.stem)


@pytest.fixture
def output_of(tmp_path, monkeypatch, capsys):
    """Run a script in an empty folder, and give what it prints with single spaces."""
    monkeypatch.chdir(tmp_path)

    def run(script):
        runpy.run_path(str(script), run_name="__main__")
        return " ".join(capsys.readouterr().out.split())

    return run


@each_lesson
def test_lesson(lesson, output_of, tmp_path):
    number, printed = lesson.stem[:2], output_of(lesson)
    assert [line for line in PRINTED[number] if line not in printed] == []
    assert list(tmp_path.glob(f"{number}_*.png"))


@each_lesson
def test_every_exercise_has_a_solution_that_checks_its_result(lesson, output_of):
    solutions = lesson.parent / "solutions" / lesson.name
    _, exercises = lesson.read_text("utf-8").split("# ## Exercises")
    _, *answers = re.split(r"# ## Exercise \d", solutions.read_text("utf-8"))
    assert len(answers) == len(re.findall(r"^# \d\. ", exercises, re.MULTILINE)) >= 3
    assert all("assert " in answer for answer in answers)
    assert output_of(solutions)


@each_lesson
def test_a_lesson_runs_a_textbook_algorithm_and_checks_a_result(lesson):
    code = re.sub(r"^#.*", "", lesson.read_text("utf-8"), flags=re.MULTILINE)
    assert re.search(r"textbook\.\w+\(.*\bassert ", code, re.DOTALL)


def test_the_manual_lists_every_lesson():
    listed = re.findall(r"`(\d\d_\w+\.py)`", (ROOT / "docs" / "course.md").read_text("utf-8"))
    assert listed == [lesson.name for lesson in LESSONS]
