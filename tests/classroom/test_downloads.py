"""Who handed in what. The downloads are built here, from each LMS's naming rules."""

import io
import os
import stat
import zipfile
from functools import partial
from pathlib import Path

import pytest

from daglings.classroom.answers import find_answers
from daglings.classroom.course_index import CourseIndex
from daglings.classroom.uploads import Upload
from daglings.course import Course
from daglings.course.archives import LABEL, zipped

pytestmark = pytest.mark.usefixtures("stand_in")

ONE, TWO, FULL = "good", "good good", "good good good"
IN_PLACE = "exercises/01_own/greet"


@pytest.mark.parametrize("wrapper", ["", "week 1/submissions/", "greet/"])
@pytest.mark.parametrize("kind", ["make_zip", "make_folder"])
@pytest.mark.parametrize(
    ("files", "scores"),
    [
        ({"ada/greet.py": ONE, f"Zoë/repo/{IN_PLACE}/greet.py": TWO}, {"ada": 1, "Zoë": 2}),
        (
            {
                "ada.zip": zipped({"greet.py": b"good"}),
                "bo.ZIP": zipped({"x.zip": zipped({"greet.py": b""})}),
            },
            {"ada": 1, "bo": 0},
        ),
        (
            {
                "lovelaceada_11_900_greet.py": ONE,
                "de_la_cruzzoë_LATE_12_901_greet-1.py": TWO,
                "LATE_anon_aB3xZ_902_submission.zip": zipped({"greet.py": FULL.encode()}),
                "typist_13_text.html": "<p>Sorry</p>",
            },
            {"lovelaceada": 1, "de_la_cruzzoë": 2, "anon_aB3xZ": 3, "typist": None},
        ),
        (
            {
                "Ada King_7_assignsubmission_file/greet.py": ONE,
                "Ada King_8_assignsubmission_file_/greet.py": TWO,
                "Zoë O_Neil_9_assignsubmission_file_greet.py": FULL,
                "Zoë O_Neil_9_assignsubmission_onlinetext/onlinetext.html": "",
            },
            {"Ada King (7)": 1, "Ada King (8)": 2, "Zoë O_Neil": 3},
        ),
        (
            {
                "HW_1_ada_k_attempt_2025-03-14-10-00-00.txt": "Name: Ada King (ada_k)\nAssignment: HW_1\n",
                "HW_1_ada_k_attempt_2025-03-14-10-00-00_greet.py": ONE,
                "HW_1_bo_k_attempt_2025-03-14-10-00-00_greet.py": TWO,
            },
            {"Ada King (ada_k)": 1, "k": 2},
        ),
        (
            {"ada_2025_3_greet.zip": zipped({"greet.py": b"good"}), "bo_2025_3_greet.zip": zipped({})},
            {"ada_2025_3_greet": 1, "bo_2025_3_greet": 0},
        ),
    ],
    ids=["folders", "zips", "canvas", "moodle", "blackboard", "dates that look like canvas"],
)
def test_each_layout_is_recognised(grade, request, kind, wrapper, files, scores):
    files = {wrapper + name: content for name, content in files.items()}
    source = request.getfixturevalue(kind)(files | {"__MACOSX/x/._greet.py": b"\0", ".DS_Store": b"\0"})
    assert grade(source).scores == scores


def test_one_students_zip_is_one_student(grade, make_zip):
    source = make_zip({LABEL: '{"version": 1}', f"{IN_PLACE}/greet.py": TWO}, "ada.zip")
    assert grade(source).scores == {"ada": 2}


def test_a_class_of_one_keeps_the_name(grade, make_folder):
    assert grade(make_folder({f"ada/workspace/{IN_PLACE}/greet.py": TWO})).scores == {"ada": 2}


@pytest.mark.parametrize(
    "name", ["GREET.PY", "greet (2).py", "greet.py.txt", "Ada-Greet_final.py", "a/b/greet.py", "greet/x.py"]
)
def test_a_renamed_file_is_found(grade, make_folder, name):
    outputs = grade(make_folder({f"ada/{name}": TWO, "bo/load.py": ONE}), exercises=["1"])
    assert [result["score"] for result in outputs.rows["ada"]["results"]] == [2, 0]


def test_a_file_is_known_by_its_dag_and_never_taken_for_another_exercise(grade, make_folder):
    outputs = grade(make_folder({"ada/a.py": 'DAG("greet") good', "ada/b.py": "other", "bo/load.py": FULL}))
    assert outputs.scores == {"ada": 1, "bo": 0}
    assert "Matched to no exercise: b.py." in outputs.rows["ada"]["notes"]


@pytest.mark.parametrize(
    "files",
    [
        {"ada_1_100_greet.py": ONE, "ada_1_99_greet.py": FULL},
        {"ada_1_100_greet-1.py": ONE, "ada_1_99_greet.py": FULL},
        {
            "A_ada_attempt_2025-03-15-09-00-00_greet.py": ONE,
            "A_ada_attempt_2025-03-14-10-00-00_greet.py": FULL,
        },
    ],
)
def test_the_latest_resubmission_counts(grade, make_zip, files):
    outputs = grade(make_zip(files))
    assert outputs.scores == {"ada": 1}
    assert "not the earlier greet.py" in outputs.rows["ada"]["notes"][0]


def test_two_different_answers_wait_for_the_instructor(grade, make_folder, capsys):
    outputs = grade(make_folder({"ada/greet.py": ONE, "ada/greet (1).py": TWO, "bo/greet.py": ONE}))
    assert (outputs.status, outputs.scores) == (1, {"ada": None, "bo": 1})
    assert outputs.rows["ada"]["reason"] == "undecided: greet"
    for shown in (capsys.readouterr().out, outputs.text("index.html")):
        assert "any could be the answer: greet (1).py, greet.py" in shown


def test_a_copy_or_an_untouched_starter_raises_no_doubt(grade, make_folder, course):
    starter = course.exercise("greet").starter()["greet.py"]
    files = {"ada/greet.py": starter, "ada/greet (1).py": TWO, "bo/greet.py": ONE, "bo/old/greet.py": ONE}
    outputs = grade(make_folder(files | {"cy/greet.py": starter.replace("\n", "\r\n"), "cy/notes.txt": FULL}))
    assert outputs.scores == {"ada": 2, "bo": 1, "cy": 0}
    assert outputs.rows["cy"]["results"][0]["status"] == "not_started"


def test_a_workspaces_backups_and_solution_copies_are_not_answers(grade, make_folder, course):
    starter, solution = course.exercise("greet").starter(), course.exercise("greet").solution()
    copies = {IN_PLACE: starter, f"updates/{IN_PLACE}": starter, "backups/greet": {"greet.py": FULL}}
    copies |= {f"{IN_PLACE}/solution": solution, "solutions/01_own/greet": solution}
    files = {f"{folder}/greet.py": texts["greet.py"] for folder, texts in copies.items()}
    outputs = grade(make_folder({f"ada/{name}": text for name, text in files.items()}))
    assert (outputs.rows["ada"]["reason"], outputs.rows["ada"]["notes"]) == ("not started: greet", [])


def test_an_answers_other_files_are_put_back_in_place(grade, make_zip, stand_in):
    files = {"ada_1_5_load.py": "a", "ada_1_6_Copy-1.sh": "b", "ada_1_7_greet.py": "c", "bo_2_8_load.py": "d"}
    outputs = grade(make_zip(files), exercises=["load"])
    assert stand_in.answers == [
        {"load.py": "a", "scripts/copy.sh": "b"},
        {"load.py": "d", "scripts/copy.sh": "# TODO\n"},
    ]
    assert "the starter's was used" in outputs.rows["bo"]["notes"][0]


def test_a_change_to_only_the_other_file_is_graded(grade, make_folder):
    assert grade(make_folder({"ada/copy.sh": TWO, "bo/load.py": ONE}), exercises=["load"]).scores["ada"] == 2


def test_everybody_gets_a_row_and_strays_are_listed(grade, make_folder):
    source = make_folder(
        {"ada/greet.py": b"\0\1\2\xff" * 9, "bo/.git/HEAD": "", "cy/a.pdf": "", "mine.py": FULL}
    )
    (source / "di").mkdir()
    outputs = grade(source)
    assert {name: row["reason"] for name, row in outputs.rows.items()} == {
        "ada": "undecided: greet",
        "bo": "handed in nothing",
        "cy": "undecided: greet",
        "di": "handed in nothing",
    }
    assert "not a text file" in outputs.text("feedback/ada.html")
    assert "mine.py belongs to no student" in outputs.text("index.html")


def test_a_file_of_another_kind_in_an_exercises_folder_is_listed(grade, make_folder):
    outputs = grade(make_folder({"ada/greet/work.ipynb": "", "ada/greet/greet.py": ONE}))
    assert (outputs.scores, outputs.rows["ada"]["notes"]) == (
        {"ada": 1},
        ["Matched to no exercise: greet/work.ipynb."],
    )


def test_names_that_nearly_match_are_not_merged(grade, make_folder):
    one, two = zipped({"greet.py": b"good"}), zipped({"greet.py": b"good good"})
    outputs = grade(make_folder({"ada.zip": one, "ada (1).zip": two, "ada/greet.py": FULL}))
    assert sorted(outputs.scores.values()) == [1, 2, 3]
    assert len({row["feedback"] for row in outputs.rows.values()}) == 3
    assert all("nearly this name" in row["notes"][0] for row in outputs.rows.values())


def test_a_name_from_macos_keeps_its_accent(grade, tmp_path):
    (tmp_path / "mac.zip").write_bytes(
        zipped({"ZoXXX/greet.py": b"good"}).replace(b"XXX", "e\u0308".encode())
    )
    assert grade(tmp_path / "mac.zip").scores == {"Zoë": 1}


def test_links_and_pipes_are_not_followed(grade, make_folder, tmp_path, stand_in):
    (tmp_path / "greet.py").write_text(FULL)
    link = zipfile.ZipInfo("greet.py")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr(link, str(tmp_path / "greet.py"))
    source = make_folder({"ada/a.pdf": "", "bo.zip": buffer.getvalue(), "cy/a.pdf": ""})
    (source / "ada/greet.py").symlink_to(tmp_path / "greet.py")
    os.mkfifo(source / "cy/greet.py")
    (source / "di").symlink_to(tmp_path)
    outputs = grade(source)
    assert stand_in.answers == []
    assert outputs.scores == dict.fromkeys(["ada", "bo", "cy", "di"])
    assert all("was not followed" in row["notes"][0] for row in outputs.rows.values())


def test_a_path_cannot_climb_out_of_a_zip(grade, make_zip, tmp_path, stand_in):
    outputs = grade(
        make_zip({"ada/greet.py": ONE, "ada/../../out.py": "x", "../up.py": "x", "bo\\greet.py": TWO})
    )
    assert outputs.scores == {"ada": 1, "bo": 2}
    assert [list(answer) for answer in stand_in.answers] == [["greet.py"], ["greet.py"]]
    assert "points outside its zip" in outputs.rows["ada"]["notes"][0]
    assert not list(tmp_path.rglob("out.py"))


def test_an_archive_that_cannot_be_read_is_not_a_zero(grade, make_folder):
    archives = {
        "cut.zip": (zipped({"greet.py": b"good"})[:50], "damaged"),
        "other.7z": (b"7z", "not a zip"),
        "newer.zip": (zipped({LABEL: b'{"version": 2}', "greet.py": b""}), "newer Daglings"),
    }
    outputs = grade(make_folder({name: content for name, (content, _) in archives.items()}))
    for name, (_, reason) in archives.items():
        [result] = outputs.rows[name.partition(".")[0]]["results"]
        assert result["score"] is None
        assert reason in result["message"]


def test_by_default_what_anybody_started_counts(grade, make_folder, capsys):
    outputs = grade(make_folder({"ada/greet.py": ONE, "bo/load.py": "# TODO\n"}), exercises=[])
    assert [result["id"] for result in outputs.rows["bo"]["results"]] == ["greet"]
    assert "1 of the course's 2 exercises" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("files", "name", "advice"),
    [
        ({"a.txt": ""}, "nowhere", "There is nothing at"),
        ({"a.zip": "PK"}, "a.zip", "neither a folder nor a whole zip"),
        ({"a.txt": ""}, ".", "holds no submissions"),
        ({"ada/other.py": ""}, ".", "Nobody has started"),
    ],
)
def test_a_wrong_source_is_explained(grade, make_folder, capsys, files, name, advice):
    assert grade(make_folder(files) / name, exercises=[]).status == 2
    assert advice in capsys.readouterr().err


@pytest.mark.parametrize("layout", ["workspace", "loose files"])
def test_every_answer_of_the_real_course_arrives_whole(layout):
    index = CourseIndex(Course.bundled())
    for exercise in index.course.exercises.values():
        solution = exercise.solution()
        paths = {
            name: exercise.path / name if layout == "workspace" else Path(Path(name).name)
            for name in solution
        }
        files = [
            Upload(paths[name].parts, partial(io.BytesIO, text.encode())) for name, text in solution.items()
        ]
        answers = find_answers(files, index).answers
        assert {name: answer.files for name, answer in answers.items()} == {exercise.id: solution}
