import pytest

from daglings.course import MANIFEST, Course, Edit, read_tables
from daglings.errors import DaglingsError


def test_every_exercise_and_grader_on_disk_is_in_the_manifest():
    course = Course.bundled()
    folders = {path.name for path in course.root.glob("exercises/*/*") if path.is_dir()}
    graders = {path.stem.removeprefix("test_") for path in course.root.glob("tests/graders/*/test_*.py")}
    assert folders == graders == set(course.exercises)


LESSON = '[[lesson]]\nfolder = "01_a"\ntitle = "A"\nexercises = ["one", "two"]\n'


def course_with(root, manifest):
    (root / MANIFEST).parent.mkdir()
    (root / MANIFEST).write_text(manifest)
    return Course(root)


def test_version_one_has_no_optional_exercise_and_no_project(tmp_path):
    course = course_with(tmp_path, f"version = 1\n{LESSON}")
    assert [(one.id, one.kind) for one in course.exercises.values()] == [
        ("one", "Exercise"),
        ("two", "Exercise"),
    ]


@pytest.mark.parametrize(
    ("manifest", "words"),
    [
        (f'version = 2\n{LESSON}optional = ["three"]', "three is in `optional`, so it must be"),
        (
            f'version = 2\n{LESSON}[[project]]\nid = "one"\ntitle = "P"\nafter = 1\npage = "p"',
            "lists one twice",
        ),
        (f'version = 2\n{LESSON}[[projects]]\nid = "three"', "with no s"),
        (f"version = 3\n{LESSON}new_key = 1", "newer Daglings"),
    ],
)
def test_a_manifest_that_cannot_be_used_says_why(tmp_path, manifest, words):
    with pytest.raises(DaglingsError, match=words):
        course_with(tmp_path, manifest).select(["1"])


def test_a_project_follows_its_lesson_and_is_not_selected_by_its_number():
    course = Course.bundled()
    names = list(course.exercises)
    assert names[names.index("delivery_report") - 1] == course.lessons[3].exercises[-1]
    assert [one.id for one in course.select(["4"])] == course.lessons[3].exercises


def test_an_edit_without_old_gives_the_whole_file():
    exercise = Course.bundled().exercise("delivery_report")
    edited = exercise.edited(
        {exercise.main_file: "a", "b.sh": "b"}, [Edit(new="c"), Edit(file="d.sh", new="d")]
    )
    assert edited == {exercise.main_file: "c", "b.sh": "b", "d.sh": "d"}


def test_a_lesson_may_have_the_number_zero(tmp_path):
    course = course_with(tmp_path, f"version = 1\ntitle = 'Mine'\n{LESSON.replace('01', '00')}")
    assert [one.id for one in course.select(["0"])] == ["one", "two"]


def test_a_mistake_in_a_named_table_is_reported_with_the_name(tmp_path):
    (tmp_path / "edits.toml").write_text('[first]\nnew = "a"\n[second]\nold = "b"')
    with pytest.raises(DaglingsError, match=r"in \[second\]: Object missing required field `new`"):
        read_tables(tmp_path / "edits.toml", Edit)
