import json

import pytest

from daglings.course import Course
from daglings.course.copies import copy_record, hand_out
from daglings.errors import DaglingsError

NOTEBOOK = "notebooks/01_a.ipynb"
EXERCISE = "exercises/01_a/one/one.py"


def notebook(source, **cell):
    return json.dumps({"cells": [{"cell_type": "code", "source": source, "outputs": [], **cell}]})


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


@pytest.fixture
def course(tmp_path):
    files = {
        "exercises/course.toml": "version = 1",
        EXERCISE: "old",
        NOTEBOOK: notebook("old", outputs=["seen"]),
    }
    write(tmp_path / "course", files)
    return Course(tmp_path / "course")


@pytest.fixture
def work(course, tmp_path):
    hand_out(course, tmp_path / "work")
    return tmp_path / "work"


def test_stored_outputs_are_not_handed_out(work):
    assert "seen" not in (work / NOTEBOOK).read_text()


def test_untouched_files_are_replaced_and_new_ones_added(course, work):
    assert not copy_record(work).read().is_behind(course)
    write(course.root, {EXERCISE: "new", "dags/extra.py": "extra"})
    assert copy_record(work).read().is_behind(course)
    hand_out(course, work)
    assert [(work / name).read_text() for name in (EXERCISE, "dags/extra.py")] == ["new", "extra"]


def test_an_edit_is_kept_through_every_update(course, work):
    write(work, {EXERCISE: "mine"})
    assert not hand_out(course, work).set_aside
    for version in ("new", "newer"):
        write(course.root, {EXERCISE: version})
        [aside] = hand_out(course, work).set_aside.values()
        assert ((work / EXERCISE).read_text(), (work / aside).read_text()) == ("mine", version)
        assert not hand_out(course, work).set_aside


@pytest.mark.parametrize(("source", "replaced"), [("old", True), ("my notes", False)])
def test_running_a_notebook_is_not_an_edit(course, work, source, replaced):
    ran = json.loads(notebook([source], outputs=["mine"], execution_count=3))
    ran["cells"].append({"cell_type": "code", "source": []})
    write(work, {NOTEBOOK: json.dumps(ran)})
    write(course.root, {NOTEBOOK: notebook("new")})
    hand_out(course, work)
    assert ("new" in (work / NOTEBOOK).read_text()) == replaced


def test_files_that_were_there_before_are_not_overwritten(course, tmp_path):
    write(tmp_path / "used", {EXERCISE: "mine"})
    hand_out(course, tmp_path / "used")
    assert (tmp_path / "used" / EXERCISE).read_text() == "mine"


@pytest.mark.parametrize("edited", [None, "dags/tools/old.py", "dags/tools/__init__.py"])
def test_a_renamed_file_in_dags_is_removed_unless_an_edit_may_need_it(course, work, edited):
    write(course.root, {"dags/tools/__init__.py": "import old", "dags/tools/old.py": "code"})
    hand_out(course, work)
    write(work, {"dags/tools/own.py": "mine"} | ({edited: "edit"} if edited else {}))
    (course.root / "dags/tools/old.py").rename(course.root / "dags/tools/new.py")
    write(course.root, {"dags/tools/__init__.py": "import new"})
    for _ in range(2):
        assert bool(hand_out(course, work).obsolete) == bool(edited)
        left = {path.stem for path in work.glob("dags/tools/*")}
        assert left == {"__init__", "new", "own"} | ({"old"} if edited else set())


def test_an_update_that_is_run_again_after_an_interruption_sets_one_copy_aside(course, work):
    write(work, {EXERCISE: "mine"})
    write(course.root, {EXERCISE: "new"})
    record = copy_record(work).read()
    first = hand_out(course, work).set_aside
    copy_record(work).write(record)
    assert hand_out(course, work).set_aside == first != {}


def test_a_damaged_notebook_in_the_course_is_named(course, work):
    write(course.root, {NOTEBOOK: "<<<<<<< HEAD"})
    with pytest.raises(DaglingsError, match=f"{NOTEBOOK} is not a valid notebook"):
        hand_out(course, work)
