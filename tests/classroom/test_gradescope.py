"""The exported autograder, in a simulated /autograder folder. Gradescope itself is not involved."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

import psutil
import pytest

from daglings.classroom.executors import Executor
from daglings.classroom.gradescope import autograder
from daglings.cli import main
from daglings.course import Course
from daglings.course.excerpts import write_files
from daglings.errors import DaglingsError

DEFAULT_MEMORY = 768 * 1024 * 1024


def lay_out(root, *options):
    assert main(["gradescope", str(root / "autograder.zip"), *map(str, options)]) == 0
    with zipfile.ZipFile(root / "autograder.zip") as archive:
        for entry in archive.infolist():
            Path(archive.extract(entry, root / "source")).chmod(entry.external_attr >> 16)
    (root / "results").mkdir()


@pytest.mark.usefixtures("one_run")
def test_the_zip_holds_no_solution(course, tmp_path):
    lay_out(tmp_path, "--course", course.root)
    files = [path for path in (tmp_path / "source").rglob("*") if path.is_file()]
    assert [
        path for path in files if "Olá {{".encode() in path.read_bytes() or "solutions" in path.parts
    ] == []
    assert os.access(tmp_path / "source/run_autograder", os.X_OK)
    assert main(["gradescope", str(tmp_path / "autograder.zip")]) == 2


@pytest.mark.parametrize(
    ("protections", "reason"), [([], "--unconfined"), (["files"], "could not be graded")]
)
@pytest.mark.usefixtures("one_run")
def test_our_fault_gives_no_score(course, tmp_path, monkeypatch, protections, reason):
    monkeypatch.setattr(autograder, "local_executor", lambda: Executor(None, 1, protections))
    lay_out(tmp_path, "--course", course.root)
    next(tmp_path.glob("source/course/tests/graders/*/test_greet.py")).write_text("def broken(:")
    write_files(tmp_path / "submission", {"greet.py": b"# Mine"})
    with pytest.raises(DaglingsError, match=reason):
        autograder.grade_submission(tmp_path)


def memory_of_engine_and(process, engine_home):
    """Shared pages count once, as they do towards a container's limit."""
    total, family = 0, {process}
    for one in psutil.process_iter(["cwd"]):
        with contextlib.suppress(psutil.Error):
            if Path(one.info["cwd"] or "/").is_relative_to(engine_home):
                family |= {one, *one.children(recursive=True)}
    for one in family:
        with contextlib.suppress(psutil.Error):
            total += one.memory_full_info().pss
    return total


@pytest.mark.system
@pytest.mark.skipif(sys.platform != "linux", reason="Gradescope runs Linux")
def test_it_installs_and_grades_within_the_default_memory(tmp_path):
    lay_out(tmp_path, "--exercise=3", "--unconfined")
    exercises = Course.bundled().select(["3"])
    for exercise in exercises[:-1]:
        write_files(
            tmp_path / "submission", {name: text.encode() for name, text in exercise.solution().items()}
        )
    with tempfile.TemporaryDirectory(dir="/tmp") as home:
        # With uv on the path, setup.sh installs no system package.
        path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
        environment = os.environ | {
            "AUTOGRADER_ROOT": str(tmp_path),
            "DAGLINGS_ENGINE_HOME": home,
            "PATH": path,
        }
        subprocess.run(["bash", tmp_path / "source/setup.sh"], env=environment, check=True)
        peak = 0
        with psutil.Popen([tmp_path / "source/run_autograder"], env=environment, cwd=tmp_path) as process:
            while process.poll() is None:
                peak = max(peak, memory_of_engine_and(process, home))
                time.sleep(0.1)
    print(f"Peak memory: {peak // 1024**2} MB")
    tests = json.loads((tmp_path / "results/results.json").read_bytes())["tests"]
    assert [test["status"] for test in tests] == ["passed"] * (len(exercises) - 1) + ["failed"]
    assert [test["score"] for test in tests] == [test["max_score"] for test in tests[:-1]] + [0]
    assert "was not handed in" in tests[-1]["output"]
    # Airflow alone takes over the lower figure, so this also shows that the engine was counted.
    assert 150 * 1024 * 1024 < peak < DEFAULT_MEMORY


def test_a_hidden_check_is_shown_only_after_publishing(course, tmp_path, solution):
    grader = course.exercise("greet").grader
    hidden = "import pytest\n@pytest.mark.hidden\n@pytest.mark.points(4)\ndef test_follows"
    grader.write_text(grader.read_text().replace("def test_follows", hidden))
    lay_out(tmp_path, "--course", course.root, "--exercise=greet", "--unconfined")

    def tests_for(answer):
        write_files(tmp_path / "submission", {"greet.py": answer.encode()})
        return autograder.grade_submission(tmp_path)["tests"]

    shown, later = tests_for(solution.replace("{{ params.name }}", "world"))
    assert [(one["score"], one["max_score"], one["visibility"]) for one in (shown, later)] == [
        (2, 2, "visible"),
        (0, 4, "after_published"),
    ]
    assert ("whoever" in shown["output"], "whoever" in later["output"]) == (False, True)
    assert [test["score"] for test in tests_for(solution)] == [2, 4]
    assert [test["score"] for test in tests_for(solution.replace("Olá", "Hi"))] == [0, 0]


@pytest.mark.usefixtures("one_run")
def test_a_grader_that_fails_its_solution_is_not_exported(course, tmp_path, capsys):
    grader = course.exercise("greet").grader
    grader.write_text(grader.read_text().replace('["hello"].output', '["helo"].output'))
    assert main(["gradescope", str(tmp_path / "autograder.zip"), "--course", str(course.root)]) == 2
    assert "The solution fails its grader" in capsys.readouterr().err


@pytest.mark.usefixtures("one_run")
def test_undecided_work_has_no_score_or_keeps_the_last_that_was_graded(course, tmp_path, solution):
    lay_out(tmp_path, "--course", course.root, "--exercise=greet", "--unconfined")
    write_files(tmp_path / "submission", {"greet.py": solution.encode()})
    passed = autograder.grade_submission(tmp_path)
    write_files(tmp_path / "submission", {"greet (1).py": b"# Another"})

    def after(*earlier):
        submissions = [
            {"submission_time": f"2026-03-{day:02}T10:00:00.5-07:00", "results": one} for day, one in earlier
        ]
        (tmp_path / "submission_metadata.json").write_text(json.dumps({"previous_submissions": submissions}))
        return autograder.grade_submission(tmp_path)

    undecided = after((1, None))
    assert undecided["tests"][0].keys().isdisjoint({"score", "status"})
    assert "greet was not graded. These differ" in undecided["output"]
    failed = {"tests": [passed["tests"][0] | {"score": 0}]}
    kept = after((2, passed), (1, failed), (3, undecided))
    assert (passed["score"], kept["score"], kept["tests"][0]["score"]) == (2, 2, 2)
    assert "keeps the points" in kept["output"]
    assert after((1, {"tests": [passed["tests"][0] | {"max_score": 9}]})) == undecided


def test_a_target_that_cannot_be_written_is_refused_before_any_solution_is_graded(
    course, monkeypatch, capsys
):
    graded = []
    monkeypatch.setattr(autograder.grading, "check", lambda *given: graded.append(given))
    target = course.exercise("greet").grader / "autograder.zip"
    assert (main(["gradescope", str(target), "--course", str(course.root)]), graded) == (2, [])
    assert "test_greet.py" in capsys.readouterr().err
