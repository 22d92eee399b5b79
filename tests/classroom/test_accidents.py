"""Ordinary accidents, graded by the real engine on a small exercise."""

import os
import sys

import psutil
import pytest

from daglings import engine
from daglings.grading.submission import RUN_SECONDS

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="macOS cannot cap an allocation")


@pytest.fixture
def result_of(grade, make_folder):
    def result(files):
        outputs = grade(make_folder({f"ada/{name}": content for name, content in files.items()}))
        assert outputs.status == 0
        return outputs.rows["ada"]["results"][0]

    return result


@pytest.mark.parametrize(
    ("accident", "outcome", "reason"),
    [
        ("while True: pass", "timed out", "Stopped after 2 seconds"),
        ("import os; os._exit(0)", "stopped", "os._exit()"),
        ("import sys; sys.exit(0)", "wrong", "exit"),
        ("input()", "wrong", "EOFError"),
        pytest.param("hoard = bytearray(3 * 1024**3)", "stopped", "may use 2048 MB", marks=linux_only),
    ],
)
@pytest.mark.usefixtures("one_run")
def test_an_accident_at_import_scores_nothing_and_says_why(result_of, solution, accident, outcome, reason):
    result = result_of({"greet.py": f"{accident}\n{solution}"})
    assert (result["score"], result["status"], result["outcome"]) == (0, "failed", outcome)
    assert reason in result["checks"][0]["message"]


def test_a_time_out_in_one_run_keeps_the_other_points(result_of, solution):
    stalls = "{% if params.name != 'world' %}sleep 60; {% endif %}echo"
    result = result_of({"greet.py": solution.replace("echo", stalls)})
    assert (result["score"], result["outcome"]) == (2, "timed out")


@pytest.mark.usefixtures("one_run")
def test_a_background_process_costs_nothing_and_is_ended(result_of, course, solution):
    # The engine waits a little for a background process, so this needs a grader's usual time limit.
    grader = course.exercise("greet").grader
    grader.write_text(grader.read_text().replace("timeout=2", f"timeout={RUN_SECONDS}"))
    seconds = f"600.{os.getpid()}"
    assert result_of({"greet.py": solution.replace("echo", f"sleep {seconds} & echo")})["score"] == 2
    assert [
        one for one in psutil.process_iter(["cmdline"]) if one.info["cmdline"] == ["sleep", seconds]
    ] == []


@pytest.mark.usefixtures("one_run")
def test_fifty_megabytes_of_output_cost_nothing_and_are_not_kept(grade, make_folder, solution):
    outputs = grade(make_folder({"ada/greet.py": f"print('x' * 50_000_000)\n{solution}"}))
    assert outputs.scores == {"ada": 2}
    assert sum(path.stat().st_size for path in outputs.folder.rglob("*")) < 1_000_000


@pytest.mark.usefixtures("one_run")
def test_every_way_of_saving_and_naming_the_file_gets_full_marks(grade, make_folder, solution):
    solution += "# Mine\n"
    saved = {
        "bom/greet.py": solution.encode("utf-8-sig"),
        "crlf/greet.py": solution.replace("\n", "\r\n"),
        "utf16/greet.py": solution.encode("utf-16"),
        "cp1252/greet.py": solution.encode("cp1252"),
        "declared/greet.py": f"# coding: cp1252\n{solution}".encode("cp1252"),
        "renamed/ex1 (1).py": solution,
    }
    outputs = grade(make_folder(saved))
    assert outputs.scores == {name.partition("/")[0]: 2 for name in saved}
    assert outputs.rows["utf16"]["notes"] == ["greet.py was not in UTF-8, and was converted."]
    assert outputs.rows["renamed"]["notes"] == ["Took ex1 (1).py as greet.py."]


@pytest.mark.usefixtures("one_run")
def test_an_empty_file_scores_nothing(result_of):
    result = result_of({"greet.py": ""})
    assert (result["score"], result["outcome"]) == (0, "wrong")


@pytest.mark.usefixtures("one_run")
def test_running_the_solutions_file_scores_nothing(result_of, course):
    if "files" not in engine.protections():
        pytest.skip("this system cannot confine files")
    path = course.exercise("greet").solution_folder / "greet.py"
    result = result_of({"greet.py": f"from airflow.sdk import DAG\nexec(open({str(path)!r}).read())\n"})
    assert result["score"] == 0
    assert str(path) in result["checks"][0]["message"]


def test_a_conftest_does_not_help_a_hard_coded_answer(result_of, solution):
    conftest = "def pytest_collection_modifyitems(items):\n    del items[2:]\n"
    result = result_of({"greet.py": solution.replace("{{ params.name }}", "world"), "conftest.py": conftest})
    assert (result["score"], result["max_score"]) == (2, 3)
