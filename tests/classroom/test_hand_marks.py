"""The marks file."""

import os

import pytest

pytestmark = pytest.mark.usefixtures("stand_in")

CLASS = {
    "kingada_11_900_greet.py": "good good",
    "kingada_11_901_load.py": "good",
    "ruizzoë_LATE_12_902_greet.py": "good good good",
    "unsure_15_903_work.rar": "",
}


@pytest.fixture
def regrade(grade, make_zip):
    source = make_zip(CLASS)
    return lambda *options: grade(source, *options, exercises=["1"])


def test_the_file_starts_with_a_row_for_each_total_and_each_missing_mark(regrade):
    assert [row[:3] for row in regrade().sheet("marks.csv")[1:]] == [
        ["kingada", "11", "total"],
        ["ruizzoë", "12", "total"],
        *(["unsure", "15", name] for name in ("greet", "load", "total")),
    ]


def test_hand_marks_reach_every_output_and_survive_every_regrade(regrade, course):
    first = regrade()
    first.mark_by_hand(
        "kingada,11,load,2.5,,<b>Close</b>",
        "ruizzoë,12,total,,-0.3,=One day late",
        "unsure,15,greet,3,,Opened by hand",
        "unsure,15,load,0,,",
    )
    written = first.text("marks.csv")
    assert first.status == 1
    for _ in range(2):
        outputs = regrade()
        assert (outputs.status, outputs.scores) == (0, {"kingada": 4.5, "ruizzoë": 2.7, "unsure": 3})
        assert [row[3] for row in outputs.sheet("canvas.csv")[2:]] == ["4.5", "2.7", "3"]
        assert outputs.sheet("grades.csv")[1][3:8] == [
            "4.5",
            "6",
            "2",
            "2.5",
            "wrong: greet; load set to 2.5: <b>Close</b>",
        ]
        for page in ("index.html", "feedback/kingada.html"):
            assert "&lt;b&gt;Close" in outputs.text(page)
        assert "2.7 of 6 points" in (late := outputs.text("feedback/ruizzoë.html"))
        assert "One day late" in late and "handed in late" in late
        assert "handed in late" not in outputs.text("feedback/unsure.html")
        assert outputs.text("marks.csv") == written
        course.exercise("greet").grader.write_text("# Edited\n")


@pytest.mark.parametrize(
    ("rows", "score"),
    [
        (["unsure,15,total,4,,"], 4),
        (["unsure,,TOTAL,4,,", ",15.0,total,,+1,", "Unsure,15,total,,\N{MINUS SIGN}0.5,"], 4.5),
        (["unsure,15,total,1,,", "unsure,15,total,,-2,"], 0),
        (["unsure,15,greet,3,,"], None),
        (["unsure,15,total,,1,"], None),
    ],
)
def test_only_a_mark_settles_an_undecided_student(regrade, rows, score):
    regrade().mark_by_hand(*rows)
    outputs = regrade()
    assert (outputs.scores["unsure"], outputs.status) == (score, score is None)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_it_is_read_as_a_spreadsheet_saves_it(regrade, encoding):
    text = "Week 1;;\r\n;;\r\nMark;Exercise;Student;Comment\r\n1,5;Greet;RUIZZOË;Café\r\n;;\r\n"
    (regrade().folder / "marks.csv").write_bytes(text.encode(encoding))
    assert regrade().rows["ruizzoë"]["reason"] == "missing: load; greet set to 1.5: Café"


@pytest.mark.parametrize(
    ("row", "advice"),
    [
        ("kingadda,,greet,1,,", "Did you mean kingada?"),
        ("kingada,12,greet,1,,", "the id 12 is ruizzoë's"),
        ("kingada,11,gret,1,,", "one of: total, greet, load"),
        ("kingada,11,,1,,", "one of: total, greet, load"),
        ("kingada,11,greet,30,,", "from 0 to 3"),
        ("kingada,11,greet,+1,,", "from 0 to 3"),
        ("kingada,11,total,,-10%,", "from -6 to 6"),
        ("kingada,11,greet,1,5,", "a mark or an adjustment"),
        ("kingada,11,greet,1,,Good,but late", "'but late' in column 7"),
        ("kingada,11,greet,1,,\nkingada,11,greet,2,,", "an earlier row"),
        ("kingada;11;greet;1;;", "not separated as the headings are"),
        ("kingada,11,total,,-1,5", "the comment is only a number"),
        ("kingada,11,greet,1,,#NAME?", "took the comment for a formula"),
        ("kingada,11,greet,02.05.2026,,", "not formatted as a date"),
        ("1.23457E+11,,greet,1,,", "has rounded this number"),
        ("ruizzoÃ«,12,greet,1,,", "CSV UTF-8"),
        ('kingada,11,greet,1,,"Good\nunsure,15,total,2,,', "quote"),
    ],
)
def test_an_unclear_row_changes_nothing(regrade, capsys, row, advice):
    before = (first := regrade()).text("canvas.csv")
    first.mark_by_hand(row)
    assert (regrade().status, first.text("canvas.csv")) == (2, before)
    assert advice in capsys.readouterr().err


@pytest.mark.parametrize(
    "text",
    [
        "kingada,11,greet,1.5,,It’s close\nstudent,lms_id,exercise,mark,adjustment,comment",
        '"student,lms_id,exercise,mark,adjustment,comment"\n"kingada,11,greet,1.5,,It’s close"',
        "student,exercise,mark,comment\nkingada,greet,1.50E+00,It’s close",
    ],
    ids=["sorted with its headings", "each row in one cell", "exponent"],
)
def test_what_a_spreadsheet_does_to_the_file_loses_no_mark(regrade, text):
    (regrade().folder / "marks.csv").write_text(text, encoding="utf-8")
    assert regrade().rows["kingada"]["reason"].endswith("greet set to 1.5: It’s close")


def test_a_students_number_survives_a_spreadsheet(grade, make_folder, capsys):
    source = make_folder({f"{name}/greet.py": "good" for name in ("0042", "007", "7", "202600001234")})
    outputs = grade(source)
    assert [row[0] for row in outputs.sheet("marks.csv")[1:]] == ["'0042", "'007", "'202600001234", "7"]
    outputs.mark_by_hand("42,,total,2,,", "'007,,total,3,,", "'7,,total,0,,")
    assert grade(source).scores == {"0042": 2, "007": 3, "7": 0, "202600001234": 1}
    outputs.mark_by_hand("7,,total,2,,")
    assert grade(source).status == 2
    assert "several students have this name" in capsys.readouterr().err


@pytest.mark.parametrize("name", ["marks.xlsx", "marks (1).csv", "Marks.txt"])
def test_marks_saved_under_another_name_are_not_passed_over(regrade, capsys, name):
    (outputs := regrade()).mark_by_hand("unsure,15,total,4,,")
    (outputs.folder / name).write_bytes(b"PK")
    os.utime(outputs.folder / "marks.csv", (0, 0))
    assert regrade().status == 2
    assert f"{name} is newer" in capsys.readouterr().err
    os.utime(outputs.folder / name, (0, 0))
    assert regrade().scores["unsure"] == 4


def test_marks_are_not_lost_with_their_file_or_their_row(regrade, capsys):
    regrade().mark_by_hand("kingada,11,total,5,,")
    written = (outputs := regrade()).text("marks.csv")
    (outputs.folder / "marks.csv").unlink()
    assert (regrade().status, outputs.scores["kingada"]) == (2, 5)
    assert "last_marks.csv over it" in capsys.readouterr().err
    assert outputs.text(".kept/last_marks.csv") == written
    outputs.mark_by_hand()
    assert regrade().scores["kingada"] == 3
    assert "total 5 → 3; your row for total is no longer in marks.csv" in capsys.readouterr().out
    assert [path.read_text() for path in outputs.folder.glob("earlier/*/marks.csv")] == [written]


@pytest.mark.parametrize("name", ["grades.csv", "canvas.csv"])
def test_an_edit_to_an_output_is_reported(regrade, capsys, name):
    regrade().mark_by_hand("unsure,15,total,4,,")
    sheet = regrade().folder / name
    resaved = sheet.read_text(encoding="utf-8-sig").replace(",3", ",3.00")
    sheet.write_bytes(resaved.encode("cp1252"))
    assert regrade().status == 0
    sheet.write_text(edited := resaved.replace(",3.00", ",5", 1), encoding="utf-8")
    outputs = regrade()
    assert outputs.status == 1
    assert f"{name}: It was edited, in these rows: kingada." in (shown := capsys.readouterr().out)
    assert "Make them in marks.csv" in shown
    assert max(outputs.folder.glob(f"earlier/*/{name}")).read_text(encoding="utf-8") == edited


def test_new_work_under_a_hand_mark_is_pointed_out(regrade, grade, make_zip, capsys):
    regrade().mark_by_hand("kingada,11,greet,1,,")
    regrade()
    later = make_zip({"kingada_11_950_greet.py": "good good good"}, "later.zip")
    assert grade(later, exercises=["1"]).scores["kingada"] == 2
    assert "the grader's greet 2 → 3, but your mark in marks.csv still counts" in capsys.readouterr().out


def test_a_total_is_not_carried_over_to_another_assignment(grade, make_zip, capsys):
    grade(source := make_zip(CLASS)).mark_by_hand("kingada,11,total,1,,")
    assert grade(source, exercises=["load"]).status == 2
    assert "a new --out for each assignment" in capsys.readouterr().err
