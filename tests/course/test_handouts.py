import json
import shutil
import zipfile
from pathlib import Path

import nbformat
import pytest

from daglings.cli import main
from daglings.course import Course
from daglings.course.archives import zipped
from daglings.course.handouts import ASSIGNMENT_NOTEBOOK, shows_current_task
from daglings.course.workspace import Workspace

WORK = Path("work")


@pytest.fixture
def course(tmp_path, monkeypatch):
    """An instructor's course, and a student's workspace from its first hand-out."""
    monkeypatch.chdir(tmp_path)
    for name in ("first", "second", "third"):
        assert main(["new", name, "--course", "own"]) == 0
    assert main(["handout", "week.zip", "first", "second", "--course", "own"]) == 0
    assert main(["init", "work", "--course", "week.zip"]) == 0
    return Course(tmp_path / "own")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_notebook_has_each_task_its_panel_and_how_to_submit(course):
    notebook = nbformat.read(WORK / ASSIGNMENT_NOTEBOOK, as_version=4)
    nbformat.validate(notebook)
    text = "\n".join(cell.source for cell in notebook.cells)
    for name in ("first", "second"):
        assert course.exercise(name).task().partition("\n")[2].strip() in text
        assert f'exercise("{name}"' in text
    assert ("third" in text, "daglings submit" in text) == (False, True)


@pytest.mark.parametrize("corrected", ["new.zip", "new"])
def test_a_corrected_handout_keeps_edits_and_is_not_needed_afterwards(course, corrected):
    first, second = course.exercise("first"), course.exercise("second")
    (WORK / first.path / first.main_file).write_text("mine")
    for exercise in (first, second):
        (course.root / exercise.path / exercise.main_file).write_text("corrected")
        (course.root / exercise.path / "README.md").write_text("# Corrected\n\nA new task.\n")
    first.grader.write_text("def test_corrected(): ...\n")
    assert main(["handout", corrected, "--course", "own"]) == 0
    assert main(["init", "work", "--course", corrected]) == main(["init", "work", "--course", corrected]) == 0
    for path in {*Path().iterdir()} - {WORK}:
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    workspace = Workspace(WORK.rename("moved"))
    now = workspace.course.exercises
    assert [workspace.answer(now[name])[f"{name}.py"] for name in ("first", "second")] == [
        "mine",
        "corrected",
    ]
    assert [one.status for one in workspace.standings().values()] == ["failed", "not_started", "not_started"]
    assert "test_corrected" in now["first"].grader.read_text()
    assert shows_current_task(workspace.root, now["first"])
    assert len(contents(workspace.root / "updates")) == 1


def test_an_edited_notebook_is_kept_and_known_to_be_out_of_date(course, capsys):
    notebook = json.loads((WORK / ASSIGNMENT_NOTEBOOK).read_bytes())
    notebook["cells"][0]["source"] = "My notes"
    (WORK / ASSIGNMENT_NOTEBOOK).write_text(json.dumps(notebook))
    (course.root / course.exercise("first").path / "README.md").write_text("# First\n\nA new task.\n")
    assert main(["handout", "new.zip", "first", "--course", "own"]) == 0
    assert main(["init", "work", "--course", "new.zip"]) == 0
    assert "second is no longer in the assignment" in capsys.readouterr().out
    assert "My notes" in (WORK / ASSIGNMENT_NOTEBOOK).read_text()
    assert not shows_current_task(WORK, Workspace(WORK).course.exercise("first"))


@pytest.mark.parametrize("folder", ["work", "own", "lessons"])
def test_another_assignment_does_not_replace_what_a_folder_holds(course, capsys, folder):
    assert main(["init", "lessons"]) == main(["handout", "other.zip", "third", "--course", "own"]) == 0
    before = contents(Path(folder))
    assert main(["init", folder, "--course", "other.zip"]) == 2
    assert "Name a new folder" in capsys.readouterr().err
    assert contents(Path(folder)) == before


@pytest.mark.parametrize(
    ("damage", "advice"),
    [
        (lambda content: content[: len(content) // 2], "Download the hand-out again"),
        (lambda content: content[:100] + bytes(200) + content[300:], "Download the hand-out again"),
        (lambda content: zipped({"essay.txt": b"mine"}), "not one hand-out"),
        (lambda content: zipped({".course/exercises/course.toml": b"version = 99"}), "newer Daglings"),
    ],
)
def test_a_bad_zip_changes_nothing(course, capsys, damage, advice):
    Path("bad.zip").write_bytes(damage(Path("week.zip").read_bytes()))
    before = contents(WORK)
    assert main(["init", "work", "--course", "bad.zip"]) == 2
    assert advice in capsys.readouterr().err
    assert contents(WORK) == before


def test_a_zip_that_was_packed_again_opens_and_writes_only_in_the_workspace(course, tmp_path):
    with zipfile.ZipFile("week.zip") as archive:
        files = {f"Downloads/{name}": archive.read(name) for name in archive.namelist()}
    extras = {"__MACOSX/Downloads/week/.course/exercises/._course.toml": b"", f"../..{tmp_path}/outside": b""}
    Path("AGAIN.ZIP").write_bytes(zipped(files | extras))
    assert main(["init", "my wörk", "--course", "AGAIN.ZIP"]) == 0
    assert list(Workspace(Path("my wörk")).course.exercises) == ["first", "second"]
    assert not Path("outside").exists()


@pytest.mark.parametrize("name", ["solution", "solution_rate"])
def test_an_id_may_start_as_a_solutions_copy_does(course, name):
    assert main(["new", name, "--course", "own"]) == 0
    course = Course(course.root)
    Workspace(course.root).copy_solution(course.exercise("first"))
    assert main(["handout", "week", "--course", "own"]) == 0
    assert Workspace(Path("week")).answer(course.exercise(name)) == course.exercise(name).starter()
    assert not any(b"params.table }}" in content for content in contents(Path("week")).values())


def test_an_exercise_with_no_starter_is_not_handed_out(course, capsys):
    (course.root / course.exercise("third").path / "third.py").unlink()
    assert main(["handout", "week", "--course", "own"]) == 2
    assert "third.py is missing" in capsys.readouterr().err


@pytest.mark.parametrize(("excess", "code"), [(0, 0), (1, 2)])
def test_a_zip_is_made_only_if_it_can_be_opened(course, monkeypatch, capsys, excess, code):
    with zipfile.ZipFile("week.zip") as archive:
        size = sum(entry.file_size for entry in archive.infolist())
    monkeypatch.setattr("daglings.course.handouts.MAX_HANDOUT_BYTES", size - excess)
    assert main(["init", "again", "--course", "week.zip"]) == code
    assert main(["handout", "again.zip", "first", "second", "--course", "own"]) == code
    assert capsys.readouterr().err.count("over 500 MB") == 2 * excess
