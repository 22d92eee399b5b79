"""Feedback on a project holds for any design, and an exam keeps its causes back."""

import json

import pytest
from msgspec.structs import replace

from daglings import answers, grading
from daglings.cli import main
from daglings.course import Course, Exercise, Guide
from daglings.grading import causes
from daglings.notebook.exercises import Panel

PROJECT = Course.bundled().exercise("delivery_report")
EXAM = Course.bundled().exercise("price_watch")
REMOVED_ARGUMENT = """
from airflow.sdk import DAG

with DAG("price_watch", schedule_interval="@daily"):
    pass
"""


def other_design(old, new):
    """The right variant, which has one TaskFlow task, with a mistake in it."""
    files = PROJECT.edited(PROJECT.starter(), PROJECT.guide().right[0].edits)
    assert files[PROJECT.main_file].count(old) == 1
    return {PROJECT.main_file: files[PROJECT.main_file].replace(old, new)}


def test_a_known_mistake_is_named_in_another_design():
    result = grading.check(PROJECT, other_design('params["files"], 1)', 'params["files"])'))
    assert [(one.file, one.message) for one in result.findings] == [
        (PROJECT.main_file, "The files are numbered from 0, and the team counts from 1.")
    ]


def test_no_task_or_arrow_is_compared_with_the_solutions(monkeypatch):
    """The ids are the solution's, in the opposite order. The guide has no variant to disagree with it."""
    monkeypatch.setattr(Exercise, "guide", lambda exercise: Guide())
    files = PROJECT.solution()
    swapped = files[PROJECT.main_file].replace('"archive"', '"x"').replace('"report"', '"archive"')
    files[PROJECT.main_file] = swapped.replace('"x"', '"report"')
    assert grading.check(PROJECT, files).status == "passed"
    files["write_report.sh"] = files["write_report.sh"].replace("Nothing arrived", "Nothing came")
    result = grading.check(PROJECT, files)
    assert (result.status, result.findings) == ("failed", [])
    [finding] = grading.check(replace(PROJECT, project=None), files).findings
    assert "arrow" in finding.message


def test_a_failure_that_the_ticket_asks_for_is_not_shown_as_an_error():
    result = grading.check(PROJECT, other_design("retries=2", "retries=1"))
    [failed] = [check for check in result.checks if not check.passed]
    assert "This is the number of tries" in failed.message
    assert "FileNotFoundError" not in failed.message


@pytest.fixture
def failed_exam(workspace):
    (workspace.folder(EXAM) / EXAM.main_file).write_text(REMOVED_ARGUMENT)
    return workspace


def test_the_command_shows_an_exams_causes_only_on_request(failed_exam, capfd):
    def findings(*options):
        assert main(["check", EXAM.id, "--json", *options]) == 1
        return json.loads(capfd.readouterr().out)[0]["findings"]

    assert (findings(), bool(findings("--causes"))) == ([], True)
    main(["check", EXAM.id])
    shown = capfd.readouterr().out
    assert ("➤" in shown, "--causes" in shown) == (False, True)


def test_a_cause_that_is_hidden_is_not_looked_for(workspace, monkeypatch):
    exam, compared = replace(PROJECT, project=replace(PROJECT.project, exam=True)), []
    wrong = other_design('params["files"], 1)', 'params["files"])')
    (workspace.folder(exam) / exam.main_file).write_text(wrong[exam.main_file])
    reports = causes.reference_reports
    monkeypatch.setattr(causes, "reference_reports", lambda *given: compared.append(given) or reports(*given))
    hidden = answers.check(workspace, exam)
    assert (hidden.status, compared) == ("failed", [])
    shown = answers.check(workspace, exam, wants_causes=True)
    assert (shown.score, shown.checks, bool(compared)) == (hidden.score, hidden.checks, True)


def test_the_panel_shows_an_exams_causes_only_on_request(failed_exam):
    panel = Panel(failed_exam, EXAM)
    assert panel.show_status().findings == []
    assert "<b>Fix:</b>" not in panel.result.value
    panel.toggle_causes().join()
    assert "<b>Fix:</b>" in panel.result.value
    assert "<b>Hint" not in panel.help.value
