from daglings.course import Course


def test_every_exercise_and_grader_on_disk_is_in_the_manifest():
    course = Course.bundled()
    folders = {path.name for path in course.root.glob("exercises/*/*") if path.is_dir()}
    graders = {path.stem.removeprefix("test_") for path in course.root.glob("tests/graders/*/test_*.py")}
    assert folders == graders == set(course.exercises)
