import csv
import json
import zipfile
from pathlib import Path

import pytest

from daglings.classroom import grade as grade_module
from daglings.classroom.executors import Executor
from daglings.cli import main
from daglings.course import Course
from daglings.course.excerpts import write_files
from daglings.results import Check, Result

STARTER = """\
from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

with DAG("greet", params={"name": "world"}):
    BashOperator(task_id="hello", bash_command="echo TODO")
"""
SOLUTION = STARTER.replace("TODO", "Olá {{ params.name }}")
GRADER = '''\
def test_has_the_task(submission):
    """There is a task called `hello`."""
    assert submission.run(timeout=2).task_ids == ["hello"]


def test_default(submission):
    """It greets the world."""
    assert submission.run(timeout=2)["hello"].output == ["Olá world"]


def test_follows_the_run(submission, draw):
    """It greets whoever the run names."""
    secret_of_the_grader = draw.word()
    run = submission.run(conf={"name": secret_of_the_grader}, timeout=2)
    assert run["hello"].output == [f"Olá {secret_of_the_grader}"]
'''
MANIFEST = 'version = 1\n[[lesson]]\nfolder = "01_own"\ntitle = "Own"\nexercises = ["greet", "load"]\n'


def as_bytes(files):
    return {
        name: content.encode() if isinstance(content, str) else content for name, content in files.items()
    }


@pytest.fixture
def course(tmp_path):
    """A private course. `greet` is worth three points, and `load` has a second file."""
    files = {
        "exercises/course.toml": MANIFEST,
        "exercises/01_own/greet/README.md": "# Greet\n",
        "exercises/01_own/greet/greet.py": STARTER,
        "solutions/01_own/greet/greet.py": SOLUTION,
        "tests/graders/01_own/test_greet.py": GRADER,
        "exercises/01_own/load/README.md": "# Load\n",
        "exercises/01_own/load/load.py": "# TODO\n",
        "exercises/01_own/load/scripts/copy.sh": "# TODO\n",
        "tests/graders/01_own/test_load.py": "def test_parses(submission):\n    assert submission.parse()\n",
    }
    write_files(tmp_path / "course", as_bytes(files))
    return Course(tmp_path / "course")


@pytest.fixture
def one_run(course):
    """Leaves out the check that draws inputs, so the grader has two points and needs one run."""
    grader = course.exercise("greet").grader
    grader.write_text(grader.read_text().partition("def test_follows")[0])


@pytest.fixture
def solution():
    return SOLUTION


@pytest.fixture
def make_zip(tmp_path):
    def make(files, name="download.zip"):
        with zipfile.ZipFile(tmp_path / name, "w", zipfile.ZIP_DEFLATED) as archive:
            for entry, content in files.items():
                archive.writestr(entry, content)
        return tmp_path / name

    return make


@pytest.fixture
def make_folder(tmp_path):
    def make(files):
        write_files(tmp_path / "class", as_bytes(files))
        return tmp_path / "class"

    return make


class Outputs:
    def __init__(self, folder: Path, status: int):
        self.folder, self.status = folder, status

    @property
    def rows(self):
        return {row["student"]: row for row in json.loads((self.folder / "results.json").read_bytes())}

    @property
    def scores(self):
        return {name: row["score"] for name, row in self.rows.items()}

    def text(self, name):
        return (self.folder / name).read_text(encoding="utf-8")

    def mark_by_hand(self, *rows, header="student,lms_id,exercise,mark,adjustment,comment"):
        (self.folder / "marks.csv").write_text("\n".join([header, *rows]), encoding="utf-8")

    def sheet(self, name):
        with (self.folder / name).open(encoding="utf-8-sig", newline="") as file:
            return list(csv.reader(file))


@pytest.fixture
def grade(course, tmp_path):
    """Runs `daglings grade`. It goes on unconfined, so that these tests run on any system."""

    def run(source, *options, exercises=("greet",), out="results", unconfined=True):
        arguments = ["grade", source, "--out", tmp_path / out, "--course", course.root, *options]
        arguments += [f"--exercise={name}" for name in exercises] + ["--unconfined"] * unconfined
        return Outputs(tmp_path / out, main(list(map(str, arguments))))

    return run


class StandIn:
    """Stands in for the engine where a test is about files: an answer gets a point for each `good` in it."""

    def __init__(self):
        self.answers = []
        self.seeds = []
        self.protections = ["files", "network", "processes"]
        self.before_each = lambda files: None

    def check(self, exercise, files, seed):
        if not files:
            return Result(id=exercise.id, status="missing", max_score=3)
        if files == exercise.solution():
            score = 3
        else:
            self.before_each(files)
            self.answers.append(files)
            self.seeds.append(seed)
            score = "".join(files.values()).count("good")
        checks = [Check(name=f"test_{n}", title=f"Check {n}", passed=n < score) for n in range(3)]
        status = "passed" if score == 3 else "failed"
        return Result(id=exercise.id, status=status, score=score, max_score=3, checks=checks)


@pytest.fixture
def stand_in(monkeypatch):
    fake = StandIn()
    monkeypatch.setattr(grade_module, "local_executor", lambda: Executor(fake.check, 1, fake.protections))
    return fake
