from daglings.authoring.scaffolding import scaffold
from daglings.authoring.verification import verify
from daglings.course import Course

SABOTAGE = """
from unittest import mock
mock.patch("daglings.findings.Analysis", side_effect=ZeroDivisionError).start()
"""


def test_a_bug_in_findings_fails_verify(tmp_path):
    scaffold(tmp_path, "trial", None)
    exercise = Course(tmp_path).exercise("trial")
    (exercise.solution_folder / "guide.toml").unlink()
    solution = exercise.solution_folder / exercise.main_file
    solution.write_text(solution.read_text() + SABOTAGE)
    [(_, _, [problem])] = verify([exercise], seeds=1)
    assert "looking for findings in the solution" in problem
    assert "ZeroDivisionError" in problem


def test_a_further_seed_finds_luck_and_runs_only_checks_that_draw(tmp_path):
    scaffold(tmp_path, "trial", None)
    exercise, seen = Course(tmp_path).exercise("trial"), tmp_path / "seen"
    (exercise.solution_folder / "guide.toml").unlink()
    exercise.grader.write_text(f"""
def test_fixed(submission, request):
    with open({str(seen)!r}, "a") as file:
        file.write(request.config.getoption("--grading-seed"))
    assert "params" in submission.files["trial.py"]

def test_lucky(submission, draw, request):
    submission.parse()
    assert request.config.getoption("--grading-seed") == "0"
""")
    [(_, _, [problem])] = verify([exercise], seeds=2)
    assert problem.startswith("the solution must pass, with no finding, on seed 1")
    assert set(seen.read_text()) == {"0"}
