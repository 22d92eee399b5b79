"""The gradebooks here are written after Canvas's and Moodle's source. Neither service is involved."""

import zipfile

import pytest

pytestmark = pytest.mark.usefixtures("stand_in")

CANVAS_FILES = {
    "kingada_11_900_greet.py": "good good",
    "ruizzoë_LATE_12_901_greet.py": "good good good",
    "excused_14_902_greet.py": "good",
    "unsure_15_903_work.rar": "",
    "visitor_99_904_greet.py": "good",
}
CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,Essay (70),Week 1 (71),Current Score
,,,,,,Manual Posting,
    Points Possible,,,,,10.00,30.00,(read only)
"King, Ada",11,s1,ada,A,9.00,,90.00
"Ruiz, Zoë",12,s2,zoe,A,8.00,5.00,80.00
"Away, Cy",13,s3,cy,B,7.00,,70.00
"Excused, Di",14,s4,di,B,,EX,
=Unsure,15,s5,ed,B,,4.00,
"""
MOODLE_FILES = {
    "Ada King_7_assignsubmission_file/greet.py": "good good",
    "Zoë Ruiz_8_assignsubmission_file/greet.py": "good good good",
}
MOODLE = """\
Identifier,Full name,Email address,Status,Grade,Maximum Grade,Last modified (grade),Feedback comments
Participant 7,Ada King,ada@example.org,Submitted,,100.00,-,
Participant 8,Zoë Ruiz,zoe@example.org,Submitted,,100.00,-,- Tidy work
Participant 9,@Cy,cy@example.org,No submission,,100.00,-,
"""
TRANSLATED = """\
ID;Name;Matrikel;Status;Bewertung;Bestwertung;Geändert;Kommentar
Teilnehmer/in7;Ada King;501;Abgegeben;;10,00;Montag, 3. März 2025, 10:00;
Teilnehmer/in8;Zoë Ruiz;502;Abgegeben;;10,00;-;
"""


@pytest.fixture
def fill(grade, make_zip, tmp_path):
    def run(files, book, *options, **settings):
        (tmp_path / "book.csv").write_bytes(book if isinstance(book, bytes) else book.encode())
        return grade(make_zip(files), "--gradebook", tmp_path / "book.csv", *options, **settings)

    return run


def test_a_canvas_download_alone_gives_a_file_to_import(grade, make_zip):
    outputs = grade(make_zip(CANVAS_FILES), "--assignment=Week 1")
    header, points, *rows = outputs.sheet("canvas.csv")
    assert (header, points) == (["Student", "ID", "Section", "Week 1"], ["Points Possible", "", "", "3"])
    assert {row[1]: row[3] for row in rows} == {"11": "2", "12": "3", "14": "1", "15": "", "99": "1"}
    assert [name for name, row in outputs.rows.items() if row["late"]] == ["ruizzoë"]


def test_canvas_gets_one_scaled_column_and_keeps_what_has_no_mark(fill):
    outputs = fill(CANVAS_FILES, CANVAS, "--assignment=week 1")
    assert outputs.sheet("canvas.csv") == [
        ["Student", "ID", "Section", "Week 1 (71)"],
        ["Points Possible", "", "", "30.00"],
        ["King, Ada", "11", "A", "20.00"],
        ["Ruiz, Zoë", "12", "A", "5.00"],
        ["Away, Cy", "13", "B", ""],
        ["Excused, Di", "14", "B", "EX"],
        ["'=Unsure", "15", "B", "4.00"],
    ]
    assert outputs.rows["Away, Cy"]["reason"] == "handed in nothing"
    assert "Not in the gradebook" in outputs.rows["visitor"]["notes"][0]


@pytest.mark.parametrize(
    "saved",
    [
        MOODLE,
        MOODLE.encode("utf-8-sig"),
        MOODLE.replace(",", "\t").encode("utf-16"),
        MOODLE.replace(",", ";").replace("\n", "\r\n").encode("cp1252"),
        "Week 1\n,,,,,,,\n" + MOODLE.replace("\n", "\n\n"),
    ],
    ids=["as downloaded", "bom", "utf-16 with tabs", "european excel", "title and empty rows"],
)
def test_moodles_worksheet_is_filled_in(fill, saved):
    expected = [line.split(",") for line in MOODLE.replace("@Cy", "'@Cy").splitlines()]
    expected[1][4], expected[1][7] = "66.67", "Daglings: 2 of 3 points; wrong: greet."
    expected[2][4] = "100.00"
    assert fill(MOODLE_FILES, saved).sheet("moodle.csv") == expected


def test_columns_are_found_by_their_headings(fill):
    backwards = "\n".join(",".join(line.split(",")[::-1]) for line in MOODLE.splitlines())
    header, ada, zoe, _ = fill(MOODLE_FILES, backwards).sheet("moodle.csv")
    assert (header[3], ada[3], zoe[0]) == ("Grade", "66.67", "- Tidy work")


def test_a_translated_worksheet_keeps_its_headings_and_decimal_comma(fill):
    outputs = fill(MOODLE_FILES, TRANSLATED)
    assert [row[4] for row in outputs.sheet("moodle.csv")] == ["Bewertung", "6,67", "10,00"]
    assert outputs.scores == {"Ada King": 2, "Zoë Ruiz": 3}


def test_moodle_gets_each_page_under_the_participants_id(fill):
    outputs = fill(MOODLE_FILES, MOODLE)
    with zipfile.ZipFile(outputs.folder / "moodle_feedback.zip") as archive:
        pages = {name.split("_")[1]: archive.read(name).decode() for name in archive.namelist()}
    assert pages == {"7": outputs.text("feedback/ada_king.html"), "8": outputs.text("feedback/zoë_ruiz.html")}


@pytest.mark.parametrize(
    ("files", "book", "options", "advice"),
    [
        (CANVAS_FILES, CANVAS, ["--assignment=Week 2"], "one of: Essay (70); Week 1 (71)"),
        (
            CANVAS_FILES,
            CANVAS.replace("30.00", '"1,000"'),
            ["--assignment=Week 1"],
            "Points Possible is '1,000'",
        ),
        (CANVAS_FILES, CANVAS.replace(",12,", ",11,"), [], "id 11 has two rows"),
        (CANVAS_FILES, CANVAS.replace(",12,", ",1.2E+17,"), [], "not a Canvas ID"),
        (CANVAS_FILES, MOODLE, [], "No submission is from a student in that gradebook"),
        (MOODLE_FILES, MOODLE.replace("Maximum Grade", "Scale").replace("100.00", "Pass"), [], "grade type"),
        (MOODLE_FILES, TRANSLATED.replace("502", "501"), [], "not clear which column"),
        (MOODLE_FILES, "a,b,c,d\n1,2,3,4\n", [], "neither Canvas's gradebook"),
        (MOODLE_FILES, MOODLE.encode("mac_roman"), [], "not in UTF-8"),
        (MOODLE_FILES, "", [], "no row of headings"),
    ],
)
def test_a_doubtful_gradebook_stops_it_before_any_run(fill, stand_in, capsys, files, book, options, advice):
    assert fill(files, book, *options).status == 2
    assert advice in capsys.readouterr().err
    assert stand_in.answers == []


def test_a_gradebooks_scale_never_rests_on_what_was_started(fill, capsys):
    assert fill(MOODLE_FILES, MOODLE, exercises=[]).status == 2
    assert "say which count with --exercise" in capsys.readouterr().err


def test_a_different_grade_in_the_gradebook_waits_until_the_marks_file_settles_it(fill, capsys):
    files = {name: text for name, text in CANVAS_FILES.items() if "unsure" not in name}
    outputs = fill(files, CANVAS, "--assignment=Week 1")
    assert outputs.status == 1
    assert "total to 3 to export 30.00, or 0.5 to keep 5.00" in capsys.readouterr().out
    for total, cell in (("0.5", "5.00"), ("3", "30.00")):
        outputs.mark_by_hand(f",12,total,{total},,", ",13,greet,1,,")
        outputs = fill(files, CANVAS, "--assignment=Week 1")
        assert (outputs.status, [row[3] for row in outputs.sheet("canvas.csv")[3:5]]) == (0, [cell, "10.00"])


def test_a_grade_that_was_imported_from_here_is_replaced(fill):
    imported = fill(MOODLE_FILES, MOODLE).text("moodle.csv")
    outputs = fill({"Ada King_7_assignsubmission_file/greet.py": "good"}, imported)
    assert (outputs.status, [row[4] for row in outputs.sheet("moodle.csv")[1:]]) == (
        0,
        ["33.33", "100.00", ""],
    )


GROUP_FILES = {
    "Team Red_2_assignsubmission_file/greet.py": "good good good",
    "Blue team_7_assignsubmission_file/greet.py": "good",
    "Default group_assignsubmission_file/greet.py": "good good",
}
GROUPS = """\
Identifier,Full name,Status,Group,Grade,Maximum Grade,Feedback comments
Participant 1,Ada King,Submitted for grading - 2 hours late,Team Red,,30.00,
Participant 2,Bo Lind,Submitted for grading,Blue_team,,30.00,
Participant 3,Cy Mora,Submitted for grading - 2 hours late,Team Red,,30.00,
Participant 4,Di Noor,Submitted for grading,Default group,,30.00,
Participant 7,Ed Ochs,No submission,Team Green,,30.00,
"""


@pytest.mark.parametrize(
    "header", [GROUPS.partition("\n")[0], "ID,Name,Stand,Gruppe,Bewertung,Bestwertung,Kommentar"]
)
def test_each_member_gets_the_groups_mark_and_feedback(fill, header):
    outputs = fill(GROUP_FILES, f"{header}\n{GROUPS.partition(chr(10))[2]}")
    assert [row[4] for row in outputs.sheet("moodle.csv")[1:]] == ["30.00", "10.00", "30.00", "20.00", ""]
    with zipfile.ZipFile(outputs.folder / "moodle_feedback.zip") as archive:
        pages = {name.split("_")[1]: archive.read(name).decode() for name in archive.namelist()}
    assert {key: "Team Red" in page for key, page in pages.items()} == {
        "1": True,
        "2": False,
        "3": True,
        "4": False,
    }


def test_a_group_can_be_marked_by_hand_and_its_lateness_is_read(fill):
    fill(GROUP_FILES, GROUPS).mark_by_hand(
        "Cy Mora,,greet,1,,", "team red,,greet,2,,", "Team Red,,total,,-0.5,<i>"
    )
    outputs = fill(GROUP_FILES, GROUPS)
    assert {name: row["score"] for name, row in outputs.rows.items() if row["late"]} == {
        "Ada King": 1.5,
        "Cy Mora": 0.5,
    }
    assert outputs.sheet("moodle.csv")[1][6].endswith("total adjusted by -0.5: &lt;i&gt;.")


def test_without_a_worksheet_no_feedback_is_sent_by_a_number_that_may_be_a_groups(grade, make_zip):
    assert not (grade(make_zip(GROUP_FILES)).folder / "moodle_feedback.zip").exists()


@pytest.mark.parametrize(
    ("files", "book", "sheet", "student"),
    [
        (MOODLE_FILES | {"Team Red_9_assignsubmission_file/greet.py": "good"}, MOODLE, "moodle.csv", "@Cy"),
        (CANVAS_FILES | {"teamred_13_905_greet.py": "good"}, CANVAS, "canvas.csv", "Away, Cy"),
    ],
)
def test_a_name_that_disagrees_with_its_id_is_never_matched(fill, files, book, sheet, student):
    outputs = fill(files, book)
    assert (outputs.status, outputs.scores[student]) == (1, None)
    [row] = [row for row in outputs.sheet(sheet) if student in "".join(row)]
    assert row[4 if sheet == "moodle.csv" else 3] == ""
    assert "Team Red" not in outputs.text(outputs.rows[student]["feedback"])


@pytest.mark.parametrize(
    ("name", "comment", "encoding"),
    [
        ("Paweł Żak", "Świetnie", "cp1250"),
        ("Иван Петров", "Хорошо", "cp1251"),
        ("Νίκος Λάππας", "Καλά", "cp1253"),
    ],
)
def test_a_code_page_is_known_by_the_names_in_the_download(fill, capsys, name, comment, encoding):
    book = MOODLE.replace("Zoë Ruiz", name).replace("Tidy work", comment).encode(encoding)
    files = {"Ada King_7_assignsubmission_file/greet.py": "good"}
    assert fill(files, book).status == 2
    assert "not in UTF-8" in capsys.readouterr().err
    row = fill(files | {f"{name}_8_assignsubmission_file/greet.py": "good"}, book).sheet("moodle.csv")[2]
    assert (row[1], row[7]) == (name, f"- {comment}")


def test_work_with_no_id_is_matched_by_the_whole_name_and_never_chosen_by_chance(fill):
    by_mail = {"Ada King/greet.py": "good", "cy/greet.py": "good", "Zoë/greet.py": "good"}
    outputs = fill(MOODLE_FILES | by_mail, MOODLE)
    assert outputs.scores == {"@Cy": 1, "Ada King": None, "Zoë": 1, "Zoë Ruiz": 3}


TEAM_FILES = {"team1_12_900_greet.py": "good good", "équipe2_LATE_13_901_greet.py": "good"}
TEAMS = """\
name,canvas_user_id,login_id,sections,group_name,canvas_group_id
"King, Ada",11,ada,A,Team 1,501
"Ruiz, Zoë",12,zoe,A,Team 1,501
"Away, Cy",13,cy,B,Équipe 2,502
"Excused, Di",14,di,B,E\u0301quipe 2,502
=Unsure,15,ed,B,,
"""


@pytest.fixture
def fill_teams(fill, tmp_path):
    def run(files=TEAM_FILES, teams=TEAMS, book=CANVAS):
        (tmp_path / "teams.csv").write_text(teams, encoding="utf-8")
        return fill(files, book, "--groups", tmp_path / "teams.csv")

    return run


def test_in_canvas_each_member_gets_the_groups_mark(fill_teams):
    outputs = fill_teams(TEAM_FILES | {"unsure_15_902_greet.py": "good good good"})
    assert (outputs.status, [row[3] for row in outputs.sheet("canvas.csv")[2:]]) == (0, list("22113"))
    assert [name for name, row in outputs.rows.items() if row["late"]] == ["Away, Cy", "Excused, Di"]
    outputs.mark_by_hand("Team 1,,total,,0.5,")
    assert [row[3] for row in fill_teams().sheet("canvas.csv")[2:4]] == ["2.5", "2.5"]


def test_in_canvas_a_groups_work_must_have_the_id_of_a_member(fill_teams):
    outputs = fill_teams(teams=TEAMS.replace("zoe,A,Team 1", "zoe,A,"))
    assert (outputs.status, outputs.scores["King, Ada"], outputs.scores["Away, Cy"]) == (1, None, 1)


def test_in_canvas_group_work_without_the_groups_says_what_to_add(fill, capsys):
    assert set(fill(TEAM_FILES, CANVAS).scores.values()) == {None, 0}
    assert "--groups" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("given", "advice"),
    [
        ({"teams": CANVAS}, "the columns canvas_user_id and group_name"),
        ({"teams": TEAMS.replace(",12,", ",11,")}, "id 11 has two rows"),
        ({"files": MOODLE_FILES, "book": MOODLE}, "needs Canvas's gradebook"),
    ],
)
def test_a_doubtful_roster_of_groups_is_refused(fill_teams, capsys, given, advice):
    assert fill_teams(**given).status == 2
    assert advice in capsys.readouterr().err


def test_two_new_assignments_get_two_titles_and_a_folder_keeps_its_own(grade, make_zip):
    source = make_zip({"ada_1_9_greet.py": "good", "ada_1_10_load.py": "good"})
    titles = [
        grade(source, exercises=[name], out=out).sheet("canvas.csv")[0][3]
        for name, out in (("greet", "a"), ("1", "b"), ("1", "a"))
    ]
    assert titles == ["Daglings: greet", "Daglings: greet to load", "Daglings: greet"]
