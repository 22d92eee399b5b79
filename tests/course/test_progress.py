import os
import subprocess
import sys
from unittest.mock import Mock

import pytest

from daglings import answers
from daglings.course.copies import copy_record
from daglings.course.workspace import Standing
from daglings.errors import DaglingsError
from daglings.files import MAX_TEXT_BYTES
from daglings.grading import causes
from daglings.results import Result


@pytest.fixture
def exercise(workspace):
    return workspace.course.exercise("announce_file")


@pytest.fixture
def file(workspace, exercise):
    return workspace.folder(exercise) / exercise.main_file


def test_a_failed_verdict_is_given_before_its_cause_is_looked_for(workspace, monkeypatch):
    exercise, steps = workspace.course.exercise("announce_file"), []
    wrong = exercise.solution()[exercise.main_file].replace("Reading", "Writing")
    (workspace.folder(exercise) / exercise.main_file).write_text(wrong)
    explained = causes.explained
    monkeypatch.setattr(causes, "explained", lambda *given: steps.append("search") or explained(*given))
    assert answers.check(workspace, exercise, on_verdict=steps.append).status == "failed"
    assert steps == ["✗ announce_file · 1 of 3 checks pass", "search"]


def test_a_pass_goes_stale_with_the_file(workspace, exercise, file):
    assert workspace.standing(exercise) == Standing("not_started")
    file.write_text("right")
    workspace.record(exercise, workspace.answer(exercise), "passed")
    file.write_text("changed")
    assert workspace.standing(exercise) == Standing("failed", stale=True)
    file.write_text("right")
    assert workspace.standing(exercise) == Standing("passed")
    file.unlink()
    assert workspace.standing(exercise) == Standing("missing")


def test_a_failure_says_when_the_task_has_changed_since_it_was_handed_out(workspace, exercise, file):
    file.write_text("oops")
    assert answers.check(workspace, exercise).message == ""
    with copy_record(workspace.root).editing() as record:
        record.files[f"{exercise.path}/README.md"] = "the fingerprint of an older task"
    assert "`daglings update`" in answers.check(workspace, exercise).message


def test_a_slow_check_of_an_older_save_leaves_a_newer_pass(workspace, exercise, file, monkeypatch):
    def check(exercise, answer, **options):
        if answer[file.name] == "older":
            file.write_text("newer")
            answers.check(workspace, exercise)
        return Result(id=exercise.id, status="passed" if answer[file.name] == "newer" else "failed")

    monkeypatch.setattr(answers.grading, "check", check)
    file.write_text("older")
    assert answers.check(workspace, exercise).status == "failed"
    assert workspace.standing(exercise) == Standing("passed")


def test_two_writers_lose_nothing(workspace):
    script = """
import sys
from daglings.course.workspace import Workspace
workspace = Workspace.find()
for exercise in list(workspace.course.exercises.values())[int(sys.argv[1]) :: 2]:
    workspace.record(exercise, workspace.answer(exercise), "passed")
"""
    writers = [subprocess.Popen([sys.executable, "-c", script, half]) for half in "01"]
    assert [writer.wait() for writer in writers] == [0, 0]
    assert {standing.status for standing in workspace.standings().values()} == {"passed"}


def test_a_crash_in_the_middle_of_a_write_loses_nothing(workspace, exercise):
    workspace.take_hint(exercise)
    script = """
import os
from daglings.course.workspace import Workspace
os.fsync = lambda descriptor: os._exit(9)
workspace = Workspace.find()
workspace.take_hint(workspace.course.exercise("announce_file"))
"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 9
    assert len(workspace.take_hint(exercise)) == 2


@pytest.mark.parametrize(("content", "words"), [('{"version": 99}', "newer Daglings"), ("{", "damaged")])
def test_unreadable_progress_is_explained_and_left_alone(workspace, exercise, content, words):
    progress = workspace.root / ".daglings/progress.json"
    progress.write_text(content)
    with pytest.raises(DaglingsError, match=words):
        workspace.take_hint(exercise)
    assert progress.read_text() == content


def test_version_one_progress_opens(workspace, exercise):
    stored = (
        '{"version": 1, "exercises": {"announce_file": {"hints_taken": 2, "status": null, "checked": null}}}'
    )
    (workspace.root / ".daglings/progress.json").write_text(stored)
    assert len(workspace.hints_taken(exercise)) == 2


def test_every_reset_keeps_a_backup(workspace, exercise, file):
    for attempt in (b"first\r\n", b"\xff\xfes\x00"):
        file.write_bytes(attempt)
        assert (workspace.reset(exercise) / file.name).read_bytes() == attempt
        assert workspace.answer(exercise) == exercise.starter()
    assert len(list((workspace.root / "backups").iterdir())) == 2


def test_the_solution_goes_beside_the_answer_and_overwrites_nothing(workspace, exercise, file):
    first = workspace.copy_solution(exercise) / file.name
    assert workspace.answer(exercise) == exercise.starter()
    first.write_text("my notes")
    assert workspace.copy_solution(exercise) != first.parent
    assert first.read_text() == "my notes"


def test_an_interrupted_reset_keeps_the_answer_and_its_pass(workspace, exercise, file, monkeypatch):
    file.write_text("mine")
    workspace.record(exercise, workspace.answer(exercise), "passed")
    monkeypatch.setattr("daglings.course.workspace.write_atomically", Mock(side_effect=KeyboardInterrupt))
    with pytest.raises(KeyboardInterrupt):
        workspace.reset(exercise)
    (workspace.root / "backups" / exercise.id / file.name).rename(file)
    assert workspace.standing(exercise) == Standing("passed")


def test_reset_does_not_read_a_file_that_is_far_too_large(workspace, exercise, file):
    os.truncate(file, 2**40)
    assert (workspace.reset(exercise) / file.name).stat().st_size == 2**40
    assert workspace.answer(exercise) == exercise.starter()


@pytest.mark.parametrize(
    ("sizes", "one_more", "words"),
    [
        ([0] * 100, "more.txt", "over 100 files"),
        ([MAX_TEXT_BYTES], "announce_file.py", "limit of 2 MB"),
        ([MAX_TEXT_BYTES] * 25, "more.txt", "over 50 MB"),
    ],
)
def test_an_answer_may_reach_its_limits_and_not_pass_them(workspace, exercise, file, sizes, one_more, words):
    for number, size in enumerate(sizes):
        (file.with_name(f"{number}.txt") if number else file).write_text("x" * size)
    assert sum(map(len, workspace.answer(exercise).values())) == sum(sizes)
    with file.with_name(one_more).open("a") as last:
        last.write("x")
    assert words in answers.check(workspace, exercise).message
