"""Every exercise meets the course's standard, and its grader tells right from wrong."""

import pytest

from daglings.authoring.verification import verify
from daglings.course import Course

COURSE = Course.bundled()
each_exercise = pytest.mark.parametrize("exercise", COURSE.exercises.values(), ids=list(COURSE.exercises))


@each_exercise
def test_the_guide_is_complete(exercise):
    guide = exercise.guide()
    assert 2 <= len(guide.hints) <= 3
    assert guide.debrief.strip()
    assert len(guide.wrong) >= 3
    assert guide.right


@pytest.mark.system
@each_exercise
def test_the_grader_is_sound(exercise):
    [(_, _, problems)] = verify([exercise], seeds=2)
    assert not problems, "\n".join(problems)


def test_what_learners_take_to_work_does_not_import_daglings():
    files = [
        path for folder in ("exercises", "solutions", "dags") for path in (COURSE.root / folder).rglob("*.py")
    ]
    assert [
        path for path in files if "import daglings" in (text := path.read_text()) or "from daglings" in text
    ] == []
