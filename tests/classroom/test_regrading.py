"""Several downloads into one results folder, other software, and folders from earlier releases."""

import json

import pytest
from msgspec.structs import replace

from daglings.classroom import executors
from daglings.course.excerpts import write_files

pytestmark = pytest.mark.usefixtures("stand_in")

ONE, TWO, FULL = "good", "good good", "good good good"
WEEK = {"ada/greet.py": ONE, "ada/load.py": ONE, "bo/greet.py": TWO}


def test_a_late_download_adds_to_the_class_and_the_others_are_regraded_too(grade, make_zip, course, stand_in):
    grade(week := make_zip(WEEK), exercises=["1"])
    week.unlink()
    course.exercise("greet").grader.write_text("# Edited\n")
    stand_in.answers.clear()
    late = make_zip({"cy/greet.py": FULL}, "late.zip")
    outputs = grade(late, exercises=[])
    assert (outputs.status, outputs.scores) == (0, {"ada": 2, "bo": 2, "cy": 3})
    assert {row["max_score"] for row in outputs.rows.values()} == {6}
    assert len(stand_in.answers) == 3
    assert "Kept the earlier work of 2 students" in outputs.text("index.html")
    assert grade(late, "--replace").scores == {"cy": 3}


def test_a_resubmission_outlives_a_regrade_of_the_first_download(grade, make_zip, capsys):
    week, later = make_zip(WEEK), make_zip({"ada/greet.py": FULL}, "later.zip")
    grade(week, exercises=["1"])
    assert grade(later, exercises=["1"]).scores == {"ada": 4, "bo": 2}
    assert "ada: total 2 → 4; greet 1 → 3." in capsys.readouterr().out
    for source in (week, make_zip(WEEK, "copy.zip"), make_zip(WEEK | {"ada/load.py": "# good\n"})):
        outputs = grade(source, exercises=["1"])
        assert outputs.scores == {"ada": 4, "bo": 2}
        assert "For greet, the work in later.zip counts." in outputs.rows["ada"]["notes"]


def test_canvas_orders_downloads_that_are_graded_in_the_wrong_order(grade, make_zip):
    grade(make_zip({"ada_LATE_1_20_greet.py": TWO}, "later.zip"))
    outputs = grade(make_zip({"ada_1_10_greet.py": FULL, "bo_2_11_greet.py": ONE}))
    assert (outputs.scores, outputs.rows["ada"]["late"]) == ({"ada": 2, "bo": 1}, True)


def test_a_folder_that_is_edited_counts_as_it_is_now(grade, make_folder):
    scores = [grade(make_folder(WEEK | {"ada/greet.py": text})).scores["ada"] for text in (ONE, TWO, ONE)]
    assert scores == [1, 2, 1]


def test_unpacking_by_hand_settles_an_undecided_student(grade, make_zip, make_folder):
    week = make_zip({"ada_1_10_greet.py": ONE, "ada_1_11_work.rar": "", "bo_2_12_greet.py": ONE})
    assert grade(week, exercises=["1"]).scores == {"ada": None, "bo": 1}
    for source in (make_folder({"ada_1_10_greet.py": FULL}), week):
        outputs = grade(source, exercises=["1"])
        assert (outputs.status, outputs.scores) == (0, {"ada": 3, "bo": 1})


@pytest.mark.parametrize("name", ["work.rar", "greet.ipynb", "greet.py"])
def test_a_later_download_that_is_unclear_takes_the_mark_away(grade, make_zip, course, name):
    grade(make_zip(WEEK))
    later = make_zip({f"ada/{name}": course.exercise("greet").starter()["greet.py"]}, "later.zip")
    assert grade(later).scores == {"ada": None, "bo": 2}


@pytest.mark.parametrize("part", ["record.py", "linting.py", "readings.csv", "ruff", "pandas"])
def test_any_change_to_the_software_regrades(grade, make_zip, stand_in, monkeypatch, request, capsys, part):
    grade(week := make_zip(WEEK))
    files, versions = executors.package_files(), executors.library_versions()
    changed = {name: text + b"#" * name.endswith(part) for name, text in files.items()}
    monkeypatch.setattr(executors, "package_files", lambda: changed)
    monkeypatch.setattr(
        executors, "library_versions", lambda: [one.replace(f"{part}==", "==") for one in versions]
    )
    executors.code_fingerprint.cache_clear()
    request.addfinalizer(executors.code_fingerprint.cache_clear)
    grade(week)
    assert len(stand_in.answers) == 4
    assert "Daglings or a library has changed" in capsys.readouterr().out


def test_a_crash_is_never_reused(grade, make_zip, stand_in):
    def crash(exercise, files, seed):
        result = check(exercise, files, seed)
        return replace(
            result, checks=[replace(one, limit=None if one.passed else "crash") for one in result.checks]
        )

    check, stand_in.check = stand_in.check, crash
    assert grade(week := make_zip(WEEK)).rows["ada"]["reason"] == "stopped: greet"
    stand_in.check = check
    assert grade(week).rows["ada"]["reason"] == "wrong: greet"


def version_1_row(name, key, status, score):
    result = {"id": "greet", "status": status, "score": score, "max_score": 3, "checks": [], "message": "Why"}
    return {
        **{"version": 1, "student": name, "lms_id": key, "late": False, "score": score, "max_score": 3},
        **{"reason": "", "notes": [], "feedback": f"feedback/{name}.html", "results": [result]},
    }


def test_a_folder_of_version_1_keeps_its_marks_and_says_which_moved(grade, make_zip, tmp_path, capsys):
    rows = [("ada", "1", "failed", 2), ("bo", "2", "passed", 3), ("cy", "3", "error", None)]
    old = {
        "grading.json": {"version": 1, "seed": "s", "protections": [], "exercises": ["greet"]},
        "results.json": [version_1_row(*row) for row in rows],
        "canvas.csv": "",
    }
    write_files(tmp_path / "results", {name: json.dumps(value).encode() for name, value in old.items()})
    source = make_zip({"ada_1_10_greet.py": ONE})
    outputs = grade(source)
    assert outputs.scores == grade(source).scores == {"ada": 1, "bo": 3, "cy": None}
    assert [row[3] for row in outputs.sheet("canvas.csv")[2:]] == ["1", "3", ""]
    assert outputs.sheet("canvas.csv")[0][3] == "Daglings"
    shown = capsys.readouterr().out
    assert "made with an earlier release" in shown and "ada: total 2 → 1" in shown
    assert "The marks of 2 students are as an earlier release gave them" in shown
    assert grade(source, exercises=["1"]).scores["bo"] is None
