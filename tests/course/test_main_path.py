"""Optional exercises are off the main path, and a passed project skips what comes before it."""

import json
import shutil
import tomllib

import pytest

from daglings import answers
from daglings.cli import main
from daglings.course import MANIFEST, Course
from daglings.course.copies import copy_record
from daglings.course.first_page import first_page
from daglings.course.workspace import Workspace
from daglings.notebook import exercises, widgets
from daglings.results import Result

OPTIONAL = [one.id for one in Course.bundled().exercises.values() if one.is_optional]
OPTIONAL_IN_NINE = next(one.id for one in Course.bundled().select(["9"]) if one.is_optional)


def mark_passed(workspace, *names):
    for exercise in workspace.course.select(list(names)):
        (workspace.folder(exercise) / exercise.main_file).write_text("# Mine\n")
        workspace.record(exercise, workspace.answer(exercise), "passed")


@pytest.fixture
def listed(capfd):
    def run(*options):
        capfd.readouterr()
        assert main(["list", *options]) == 0
        return capfd.readouterr().out

    return run


def test_a_project_is_next_after_its_lessons(workspace):
    mark_passed(workspace, "1", "2", "3", "4")
    assert workspace.next_exercise().id == "delivery_report"


def test_a_passed_project_skips_all_before_it_until_it_is_changed(workspace, listed):
    mark_passed(workspace, "2", "flood_bulletin")
    # Lesson 9's first exercise is optional.
    assert workspace.next_exercise().id == "honest_fetch"
    headings = [line for line in listed().splitlines() if "skipped, since you passed flood_bulletin" in line]
    assert [line.split()[0] for line in headings] == ["1.", "3.", "4.", "Project", "5.", "6.", "7.", "8."]
    project = workspace.course.exercise("flood_bulletin")
    (workspace.folder(project) / project.main_file).write_text("# Changed\n")
    assert workspace.next_exercise().id == "first_task"
    assert first_page(workspace) == project.notebook


def test_optional_exercises_are_counted_apart(workspace, listed):
    required = len(workspace.course.exercises) - len(OPTIONAL)
    mark_passed(workspace, "first_task", OPTIONAL[0])
    lines = listed().splitlines()
    assert lines[-1] == f"1 of {required} passed, and 1 of {len(OPTIONAL)} optional. Next: morning_order"
    assert [line.split()[1] for line in lines if line.endswith("(optional)")] == OPTIONAL
    assert [row["id"] for row in json.loads(listed("--json")) if row["optional"]] == OPTIONAL


def test_the_map_and_the_panel_show_what_is_optional_and_what_is_next(workspace, monkeypatch):
    shown = []
    monkeypatch.setattr(widgets, "show", lambda text, rich: shown.extend([text, rich]))
    mark_passed(workspace, "delivery_report")
    exercises.course_map()
    text, page = shown
    assert "Catalogs: 0 of 5 passed, and 0 of 3 optional" in text
    assert "Jinja: 0 of 5 passed (skipped, since you passed delivery_report)" in text
    assert "Dates</a> <b>← next</b>" in page
    assert 'title="safe_where (optional): not started">(○)<' in page
    panel = exercises.Panel(workspace, workspace.course.exercise("safe_where"))
    assert "Optional exercise · safe_where" in panel.task.outputs[0]["data"]["text/html"]


def test_an_update_adds_the_projects_to_an_older_workspace(workspace, listed, capfd):
    mark_passed(workspace, "first_task")
    shutil.rmtree(workspace.root / "exercises/projects")
    with copy_record(workspace.root).editing() as record:
        record.files = {name: one for name, one in record.files.items() if "/projects/" not in name}
    assert "`daglings update` adds them" in listed()
    assert main(["check", "delivery_report"]) == 1
    assert "`daglings update` adds it" in capfd.readouterr().out
    assert main(["update"]) == 0
    standings = workspace.standings()
    assert (standings["first_task"].status, standings["delivery_report"].status) == ("passed", "not_started")
    assert "daglings update" not in listed()


@pytest.mark.parametrize(("names", "version"), [(["13"], 1), (["13", "approved_release"], 2)])
def test_all_of_a_handout_is_required(tmp_path, names, version):
    assert main(["handout", str(tmp_path / "week"), *names]) == 0
    week = Workspace(tmp_path / "week")
    assert tomllib.loads((week.root / MANIFEST).read_text())["version"] == version
    assert [one.id for one in week.course.exercises.values() if one.is_optional] == []
    mark_passed(week, *names[1:])
    assert week.next_exercise().id == "catalog_not_found"
    assert all((week.root / one.notebook).is_file() for one in week.course.exercises.values())


@pytest.mark.parametrize(
    ("names", "optional_status", "code"),
    [
        (["9"], "not_started", 0),
        (["9"], "passed", 0),
        (["9"], "failed", 1),
        (["9"], "error", 2),
        (["9", "--json"], "not_started", 0),
        (["9", OPTIONAL_IN_NINE], "not_started", 1),
        ([OPTIONAL_IN_NINE], "not_started", 1),
    ],
)
def test_an_optional_exercise_counts_for_the_exit_code_if_started_or_named(
    workspace, monkeypatch, names, optional_status, code
):
    def check(workspace, exercise, **options):
        return Result(id=exercise.id, status=optional_status if exercise.is_optional else "passed")

    mark_passed(workspace, "9")
    monkeypatch.setattr(answers, "check", check)
    assert main(["check", *names]) == code
