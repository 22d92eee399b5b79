"""Every notebook runs as stored, and shows a pass for every exercise once the solutions are in place."""

import json
import re
import shutil
import subprocess
import sys

import pytest

from daglings import questions
from daglings.authoring.notebooks import execute
from daglings.course import Course

COURSE = Course.bundled()
NOTEBOOKS = sorted((COURSE.root / "notebooks").glob("*.ipynb"))
QUESTIONS = {name: one.question for name, one in questions.all_questions(COURSE).items()}
each_lesson = pytest.mark.parametrize("lesson", COURSE.lessons, ids=lambda lesson: lesson.folder)


def cells(path, kind):
    return [
        "".join(cell["source"])
        for cell in json.loads(path.read_bytes())["cells"]
        if cell["cell_type"] == kind
    ]


def calls(lesson, function):
    return re.findall(
        rf'^{function}\("(\w+)"\)', "\n".join(cells(COURSE.root / lesson.notebook, "code")), re.M
    )


def quick_or_system(values, quick):
    return [pytest.param(one, marks=() if one in quick else pytest.mark.system) for one in values]


# These two have each kind of cell that most lessons have.
@pytest.mark.parametrize(
    "path",
    quick_or_system(NOTEBOOKS, [COURSE.root / one.notebook for one in COURSE.lessons[1:3]]),
    ids=lambda path: path.stem,
)
def test_stored_outputs_hold_under_nbval(path, workspace):
    copy = shutil.copy(path, workspace.root / "notebooks")
    command = [
        sys.executable,
        "-m",
        "pytest",
        "--nbval",
        "--nbval-current-env",
        "-pno:cacheprovider",
        "-q",
        copy,
    ]
    finished = subprocess.run(command, capture_output=True, text=True, check=False)
    assert finished.returncode == 0, f"If the change is meant, run `daglings refresh`.\n{finished.stdout}"
    assert "NBVAL_" not in path.read_text()


# The graders' own tests already pass every solution, so one lesson is enough for the quick run.
@pytest.mark.parametrize(
    "lesson", quick_or_system(COURSE.sections, [COURSE.lessons[2]]), ids=lambda section: section.notebook.stem
)
def test_every_exercise_shows_a_pass_with_its_solution(lesson, workspace):
    for name in lesson.exercises:
        exercise = COURSE.exercises[name]
        shutil.copytree(exercise.solution_folder, workspace.folder(exercise), dirs_exist_ok=True)
    notebook = execute(workspace.root / lesson.notebook, workspace.root)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    shown = "\n".join(output.get("data", {}).get("text/plain", "") for output in outputs)
    assert re.findall(r"^✓ (\w+) · passed", shown, re.M) == lesson.exercises


@each_lesson
def test_a_lesson_asks_for_predictions(lesson):
    assert len(calls(lesson, "predict")) >= 2


@each_lesson
def test_a_lesson_has_a_quiz_on_itself_and_on_earlier_lessons(lesson):
    [cell] = [one for one in cells(COURSE.root / lesson.notebook, "code") if one.startswith("quiz(")]
    asked = [one.lesson for one in questions.find_questions(COURSE, *re.findall(r'"(\w+)"', cell))]
    assert asked.count(lesson.folder) >= 3
    assert max(asked) == lesson.folder
    assert min(asked) < lesson.folder or lesson.number == 1


def kind_of(question):
    return (
        bool(question.dag),
        bool(question.template),
        question.native,
        re.search(r":\w+", question.observe)[0],
    )


ONE_OF_EACH_KIND = {kind_of(question): name for name, question in QUESTIONS.items()}


@pytest.mark.parametrize("name", quick_or_system(QUESTIONS, ONE_OF_EACH_KIND.values()))
def test_airflow_picks_exactly_one_option(name):
    assert questions.answer(QUESTIONS[name]).right in QUESTIONS[name].options
