"""Why an answer failed, in an instructor's own course."""

import json

import pytest

from daglings import grading
from daglings.authoring.scaffolding import scaffold
from daglings.authoring.verification import verify
from daglings.course import Course
from daglings.course.excerpts import for_learners, with_solutions, write_files
from daglings.engine.suites import Order, run_suite
from daglings.grading import signatures

DAG = """from airflow.sdk import DAG, task

with DAG("trial"):
    @task
    def total(params):
        {body}

    total()
"""
GRADER = '''
def test_total(submission, draw):
    """It adds up the numbers."""
    numbers = [draw.number(10, 19), draw.number(20, 29), draw.number(30, 39)]
    assert submission.run(conf={"numbers": numbers})["total"].result == sum(numbers)
'''
SKIPPED = "The first number is left out."


def answer(body):
    return {"trial.py": DAG.format(body=body)}


def wrong(why, new, cause):
    edits = f"[{{ old = \"return sum(params['numbers'])\", new = {json.dumps(new)} }}]"
    return f'[[wrong]]\nwhy = "{why}"\nfails = "test_total"\ncause = "{cause}"\nedits = {edits}\n'


GUIDE = wrong("slice", "return sum(params['numbers'][1:])", SKIPPED)
GUIDE += wrong("print", "print(sum(params['numbers']))", "The sum is printed, and not returned.")


@pytest.fixture
def exercise(tmp_path):
    scaffold(tmp_path / "course", "trial", None)
    found = Course(tmp_path / "course").exercise("trial")
    write_files(found.course_root / found.path, {"trial.py": DAG.format(body="pass").encode()})
    solution = DAG.format(body="return sum(params['numbers'])")
    write_files(found.solution_folder, {"trial.py": solution.encode(), "guide.toml": GUIDE.encode()})
    found.grader.write_text(GRADER)
    return found


def causes(exercise, body, **options):
    result = grading.check(exercise, answer(body), **options)
    assert result.status == "failed"
    return [one.message for one in result.findings if one.kind == "known-mistake"]


LOOP = "return sum(params['numbers'][index] for index in range(1, 3))"


def test_other_source_with_the_same_behaviour_gets_the_cause_on_a_workers_copy(exercise, tmp_path):
    write_files(tmp_path / "worker", with_solutions(exercise))
    assert causes(Course(tmp_path / "worker").exercise("trial"), LOOP, seed="secret") == [SKIPPED]


@pytest.mark.parametrize("body", ["return max(params['numbers'])", "pass  # Later.", "return 1 / 0"])
def test_another_mistake_gets_no_variants_cause(exercise, body):
    assert causes(exercise, body) == []


def test_a_cause_that_a_rule_and_a_variant_both_name_is_shown_once(exercise):
    misspelt, called = "return sum(params['number'])", "return sum(params['numbers'].values())"
    guide = wrong("key", misspelt, "A key is wrong.") + wrong("call", called, "A list has no values.")
    (exercise.solution_folder / "guide.toml").write_text(guide)
    shown = [grading.check(exercise, answer(body)).findings for body in (misspelt, called)]
    assert [[(one.kind, one.line) for one in found] for found in shown] == [
        [("param-not-found", 6)],
        [("known-mistake", 6)],
    ]


def test_an_error_that_a_check_wants_is_not_explained(exercise):
    body = "return sum(params['numbers'].values())"
    for state, kinds in (("failed", []), ("success", ["unsupported-operation"])):
        check = f"assert submission.run(conf={{'numbers': [1]}}).state == {state!r}"
        exercise.grader.write_text(f"def test_other(submission):\n    {check}\n")
        assert [one.kind for one in grading.check(exercise, answer(body), stop_early=True).findings] == kinds


def test_a_cause_that_the_grader_names_is_the_only_one(exercise):
    raising = "submission.run(conf={'numbers': [1]})\n    raise Mistake('Seen.', 'The cause.', 6)"
    imports = "from daglings.grading.submission import Mistake"
    exercise.grader.write_text(f"{imports}\ndef test_total(submission):\n    {raising}\n")
    result = grading.check(exercise, answer("return 0"))
    assert [(one.file, one.line, one.message) for one in result.findings] == [("trial.py", 6, "The cause.")]
    assert "Seen." in result.checks[0].message


def test_an_answer_that_still_behaves_as_the_starter_gets_the_starters_cause(exercise):
    (exercise.solution_folder / "guide.toml").write_text(
        f'starter_cause = "Nothing is added up yet."\n{GUIDE}'
    )
    assert causes(exercise, "numbers = params['numbers']") == ["Nothing is added up yet."]
    assert causes(exercise, LOOP) == [SKIPPED]


def test_a_handout_has_no_causes_and_no_signatures(exercise, tmp_path):
    signatures.record(exercise, {})
    write_files(tmp_path / "handout", for_learners([exercise], with_hints=True))
    assert causes(Course(tmp_path / "handout").exercise("trial"), LOOP) == []
    assert list((tmp_path / "handout").rglob(signatures.FILE_NAME)) == []


def test_variants_that_behave_alike_fail_verify_and_name_no_cause(exercise):
    twin = wrong("subtraction", "return sum(params['numbers']) - params['numbers'][0]", "Another sentence.")
    (exercise.solution_folder / "guide.toml").write_text(GUIDE + twin)
    [(_, _, problems)] = verify([exercise], seeds=1)
    assert [problem.partition(" does,")[0] for problem in problems] == [
        "wrong variant (slice) behaves as wrong variant (subtraction)",
        "wrong variant (subtraction) behaves as wrong variant (slice)",
    ]
    assert causes(exercise, LOOP) == []


def test_old_signatures_give_no_wrong_cause_and_verify_reports_them(exercise):
    assert next(verify([exercise], seeds=1, record=True))[2] == []
    assert len(signatures.recorded(exercise)) == 4
    exercise.grader.write_text(GRADER.replace("== sum(numbers)", "== sum(numbers), 'Add them all.'"))
    assert causes(exercise, "return 0") == []
    assert causes(exercise, LOOP) == [SKIPPED]
    assert next(verify([exercise], seeds=1))[2] == [
        "Its signatures are out of date. Run `daglings verify --record trial`."
    ]


@pytest.mark.parametrize("name", ["guide.toml", signatures.FILE_NAME])
def test_a_damaged_file_of_the_authors_changes_no_verdict(exercise, name):
    (exercise.solution_folder / name).write_text("[[")
    assert grading.check(exercise, answer(LOOP)).status == "failed"


def test_no_finding_points_into_a_file_that_the_grader_swapped_in(exercise):
    helper = "from airflow.sdk import Variable\\nVariable.get('a', default=1)"
    exercise.grader.write_text(
        f'def test_total(submission):\n    assert not submission.parse(files={{"helper.py": "{helper}"}}).findings'
    )
    result = grading.check(
        exercise, {"trial.py": f"import helper\n{DAG.format(body='pass')}", "helper.py": ""}
    )
    assert not result.checks[0].passed, "The run itself has a finding."
    assert result.findings == []


def test_an_error_in_a_learners_own_test_is_explained():
    source = "def test_total():\n    with pytest.raises(ValueError):\n        int('x')\n"
    [outcome] = run_suite({"test_mine.py": source}, Order("test_mine.py", explain=True))
    assert [(one.line, one.fix) for one in outcome.findings] == [(2, "Add `import pytest` at the top.")]
