import os
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from daglings import grading
from daglings.authoring.verification import verify
from daglings.course import Course
from daglings.grading.draw import Draw
from daglings.grading.runner import reference_reports

ANNOUNCE = Course.bundled().exercise("announce_file")
SOLUTION = ANNOUNCE.solution()["announce_file.py"]


@pytest.fixture
def with_grader(tmp_path):
    """The exercise announce_file in a course of its own, with another grader or guide."""

    def make(grader, guide=""):
        files = {
            "exercises/course.toml": 'version = 1\n[[lesson]]\nfolder = "1_a"\ntitle = "A"\nexercises = ["announce_file"]',
            "exercises/1_a/announce_file/README.md": "# Title",
            "exercises/1_a/announce_file/announce_file.py": ANNOUNCE.starter()["announce_file.py"],
            "solutions/1_a/announce_file/announce_file.py": SOLUTION,
            "solutions/1_a/announce_file/guide.toml": guide,
            "tests/graders/1_a/test_announce_file.py": textwrap.dedent(grader),
        }
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        return Course(tmp_path).exercise("announce_file")

    return make


def test_feedback_gives_input_expected_and_got_and_no_grader_source():
    result = grading.check(
        ANNOUNCE, {"announce_file.py": SOLUTION.replace("{{ params.filename }}", "gauges.csv")}
    )
    assert (result.status, result.score, result.max_score) == ("failed", 2, 3)
    ran_with, expected, got = result.checks[-1].message.splitlines()
    assert ran_with == f'ran with   filename = "{expected.split()[-1]}"'
    assert got == "got        Reading gauges.csv"


def test_a_broken_file_fails_with_its_line():
    result = grading.check(ANNOUNCE, {"announce_file.py": "\n\nimport nothing_here"})
    assert (result.status, result.score) == ("failed", 0)
    assert "No module named 'nothing_here' (announce_file.py:3)" in result.checks[0].message


def test_a_missing_file_still_has_a_maximum():
    result = grading.check(ANNOUNCE, {})
    assert (result.status, result.max_score) == ("missing", 3)


def test_points_and_a_time_limit_that_keeps_the_rest(with_grader):
    exercise = with_grader("""
        import pytest
        @pytest.mark.points(5)
        def test_fine(submission):
            assert submission.parse().settings["params"]
        def test_hangs(submission):
            submission.run(dag="while True: pass", timeout=0.5)
    """)
    result = grading.check(exercise, exercise.solution())
    assert (result.score, result.max_score, [check.limit for check in result.checks]) == (
        5,
        6,
        [None, "time"],
    )


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux refuses the memory")
def test_a_memory_error_counts_as_meeting_the_limit(with_grader):
    exercise = with_grader("def test_a(submission): submission.run(dag='bytearray(3 * 2**30)')")
    assert [check.limit for check in grading.check(exercise, exercise.solution()).checks] == ["memory"]


def test_checks_keep_their_order_however_many_runs_each_makes(with_grader):
    exercise = with_grader("""
        import os
        def test_long(submission):
            for number in range(6):
                assert submission.parse(conf={"n": number}).conf["n"] < 5
        def test_never_the_same_twice(submission):
            submission.parse(conf={"n": os.urandom(8).hex()})
        def test_none(submission):
            assert submission.files
    """)
    checks = grading.check(exercise, exercise.solution()).checks
    assert [(check.name, check.passed) for check in checks] == [
        ("test_long", False),
        ("test_never_the_same_twice", True),
        ("test_none", True),
    ]


@pytest.mark.parametrize(
    "grader", ["def test_a(submission): oops", "def test_a(:", "def test_a(no_such_fixture): pass", ""]
)
def test_a_faulty_grader_is_our_error_and_not_a_fail(with_grader, grader):
    exercise = with_grader(grader)
    assert grading.check(exercise, exercise.solution()).status == "error"


@pytest.mark.parametrize(
    "second",
    [
        "def test_b(): pytest.exit('Enough.')",
        "def test_b(submission): assert Unprintable() == 1",
    ],
)
def test_a_grader_that_stops_after_a_pass_has_given_no_verdict(with_grader, second):
    unprintable = "class Unprintable:\n    def __repr__(self): raise OSError"
    exercise = with_grader(f"import pytest\n{unprintable}\ndef test_a(): pass\n{second}")
    result = grading.check(exercise, exercise.solution())
    assert result.status == "error"
    assert "stopped before its last check" in result.message


@pytest.mark.parametrize("points", ["0.5", "'2'", ""])
def test_points_must_be_a_whole_number(with_grader, points):
    exercise = with_grader(f"import pytest\n@pytest.mark.points({points})\ndef test_a(): pass")
    assert "test_a: give a whole number" in grading.check(exercise, exercise.solution()).message


def test_pytests_own_ways_to_fail_are_the_answers_failures(with_grader):
    exercise = with_grader("""
        import pytest
        def test_fail(submission):
            pytest.fail(f"It is called {submission.parse().task_ids[0]}.")
        def test_raises(submission):
            with pytest.raises(LookupError):
                submission.parse()["announce"]
        def test_subtests(submission, subtests):
            with subtests.test():
                assert submission.files
            with subtests.test():
                assert not submission.parse().tasks
    """)
    result = grading.check(exercise, exercise.solution(), hidden=False)
    assert (result.status, [check.passed for check in result.checks]) == ("failed", [False] * 3)
    assert "It is called announce." in result.checks[0].message


def test_a_kept_report_is_not_used_after_a_change_to_a_file_that_the_grader_reads(with_grader):
    exercise = with_grader("""
        from daglings.grading.plugin import exercise_of
        def test_a(request):
            assert "helper.py" in exercise_of(request.path).solution()
    """)

    def status():
        return reference_reports(exercise, [{"announce_file.py": ""}], "0")[0].result.status

    assert status() == "failed"
    (exercise.solution_folder / "helper.py").write_text("")
    assert status() == "passed"


def test_verify_notices_a_grader_that_passes_anything(with_grader):
    guide = '[[wrong]]\nwhy = "w"\nfails = "test_a"\nedits = [{ old = "Reading", new = "Writing" }]'
    exercise = with_grader("def test_a(submission): assert submission.parse().tasks", guide)
    [(_, _, problems)] = verify([exercise], seeds=1)
    assert [problem.split(" passes")[0] for problem in problems] == ["the starter", "wrong variant (w)"]


@pytest.mark.parametrize(
    ("text", "status"),
    [pytest.param(SOLUTION, 0, marks=pytest.mark.system), (SOLUTION.replace("Reading", "Read"), 1)],
    ids=["right", "wrong"],
)
def test_plain_pytest_grades_a_submission(tmp_path, text, status):
    (tmp_path / "announce_file.py").write_text(text)
    (tmp_path / "conftest.py").write_text("raise SystemExit(7)")
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-pno:cacheprovider",
        str(ANNOUNCE.grader),
        f"--submission={tmp_path}",
    ]
    finished = subprocess.run(command, capture_output=True, text=True, check=False)
    assert finished.returncode == status
    assert ("got        Read gauges.csv" in finished.stdout) == bool(status)


def test_the_two_cases_repeat_and_never_agree():
    def values(seed, case):
        draw = Draw(seed, case)
        return [draw.word(), draw.filename(), draw.date(), draw.number(1, 2)]

    for seed in ["", "wörd/1", *map(str, range(200))]:
        assert values(seed, 0) == values(seed, 0)
        assert all(first != second for first, second in zip(values(seed, 0), values(seed, 1), strict=True))


NO_WORK_GRADER = """
    def test_the_starter_passes_this(submission):
        assert submission.parse().task_ids == ["announce"]
    def test_an_empty_file_passes_this(submission):
        assert "gauges.csv\\"" not in submission.files["announce_file.py"]
    def test_has_a_param(submission):
        assert "filename" in submission.parse().settings["params"]
    def test_uses_it(submission):
        assert submission.run(conf={"filename": "a.csv"})["announce"].output == ["Reading a.csv"]
"""
STARTER = ANNOUNCE.starter()["announce_file.py"]


@pytest.mark.parametrize(
    ("text", "passes", "score"),
    [
        (STARTER, 1, 0),
        (f"{STARTER}# I tried.\n", 1, 0),
        ("", 1, 0),
        (STARTER.replace("gauges.csv", "other.csv"), 2, 0),
        (SOLUTION.replace("Reading", "Read"), 2, 2),
    ],
    ids=["starter", "comment", "empty", "what both pass", "a real step"],
)
def test_an_answer_that_does_no_more_than_the_starter_scores_nothing(with_grader, text, passes, score):
    result = grading.check(with_grader(NO_WORK_GRADER), {"announce_file.py": text})
    assert (sum(check.passed for check in result.checks), result.score, result.max_score) == (
        passes,
        score,
        4,
    )


def test_what_the_starter_passes_is_found_again_when_the_starter_changes(with_grader):
    exercise, step = with_grader(NO_WORK_GRADER), SOLUTION.replace("Reading", "Read")
    assert grading.check(exercise, {"announce_file.py": step}).score == 2
    (exercise.course_root / exercise.path / exercise.main_file).write_text(f"{step}# TODO\n")
    assert grading.check(exercise, {"announce_file.py": step}).score == 0


def test_verify_notices_points_for_no_work(with_grader):
    exercise = with_grader("""
        def test_right(submission):
            assert submission.parse().settings["params"]
        def test_has_a_comment(submission):
            assert submission.files["announce_file.py"].endswith(("comment.\\n", ")\\n\\n"))
    """)
    problems = next(verify([exercise], seeds=1))[2]
    assert "the starter scores 1 with a comment added" in problems[0]


def test_verify_notices_a_starter_that_fails_only_hidden_checks(with_grader):
    exercise = with_grader("""
        import pytest
        def test_parses(submission):
            submission.parse()
        @pytest.mark.hidden
        def test_right(submission):
            assert submission.parse().settings["params"]
    """)
    [problem] = next(verify([exercise], seeds=1))[2]
    assert problem.startswith("the starter passes every check that is not hidden")


@pytest.mark.parametrize(
    "slip",
    [
        "submission.parse()['announce'].outptu",
        "submission.parse().tsaks",
        "submission.parse(); submission.prase()",
        "submission.parse(); submission.parse(cnof={})",
        "submission.parse(); draw.wrod()",
        "submission.parse(); import json; json.laods('1')",
    ],
)
def test_a_typing_mistake_in_a_grader_is_not_blamed_on_the_answer(with_grader, slip):
    result = grading.check(
        with_grader(f"def test_a(submission, draw): {slip}"), {"announce_file.py": STARTER}
    )
    assert result.status == "error"


def test_a_result_of_the_wrong_type_is_the_answers_fault(with_grader):
    exercise = with_grader("def test_a(submission): submission.parse()['announce'].result.keys()")
    assert grading.check(exercise, exercise.solution()).status == "failed"


@pytest.mark.parametrize("victim", ["the worker", "its command"])
def test_a_run_that_is_killed_from_outside_is_made_again(with_grader, victim):
    exercise = with_grader("def test_a(submission): assert submission.run()['announce'].output")
    command = ["sleep", f"1.{os.getpid()}"]
    answer = {"announce_file.py": SOLUTION.replace("echo", f"{' '.join(command)} && echo")}
    with ThreadPoolExecutor() as pool:
        result, found = pool.submit(grading.check, exercise, answer), []
        while not found and not result.done():
            found = [one for one in psutil.process_iter(["cmdline"]) if one.info["cmdline"] == command]
        (found[0] if victim == "its command" else found[0].parent().parent()).kill()
        assert result.result().status == "passed"
