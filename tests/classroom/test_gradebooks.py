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
        ["Ruiz, Zoë", "12", "A", "30.00"],
        ["Away, Cy", "13", "B", ""],
        ["Excused, Di", "14", "B", "EX"],
        ["'=Unsure", "15", "B", "4.00"],
    ]
    assert outputs.rows["Away, Cy"]["reason"] == "handed in nothing"
    assert outputs.rows["Ruiz, Zoë"]["notes"] == ["canvas.csv replaces the gradebook's 5.00 with 30.00."]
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
