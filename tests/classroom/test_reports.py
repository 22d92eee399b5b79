import shutil

import pytest
from bs4 import BeautifulSoup
from msgspec.structs import replace

from daglings.classroom.grade import grade_class
from daglings.classroom.report import common_findings
from daglings.course import Course
from daglings.record import Finding
from daglings.results import FIRST_DIFFERENCE, NAMED_BY_GRADER

CLASS = {
    "=cmd|'x'!A1/greet.py": "good",
    "<img src=x onerror=alert(1)>/greet.py": "good good good",
    'Zoë, "Z"/greet.py': "good",
    'Zoë, "Z"/<script>.txt.bak': "",
}


def test_the_spreadsheet_keeps_names_as_text(grade, make_folder, stand_in):
    outputs = grade(make_folder(CLASS))
    assert (outputs.folder / "grades.csv").read_bytes().startswith(b"\xef\xbb\xbfstudent,")
    assert [row[:1] + row[3:7] for row in outputs.sheet("grades.csv")] == [
        ["student", "score", "max_score", "greet", "reason"],
        ["<img src=x onerror=alert(1)>", "3", "3", "3", "all passed"],
        ["'=cmd|'x'!A1", "1", "3", "1", "wrong: greet"],
        ['Zoë, "Z"', "1", "3", "1", "wrong: greet"],
    ]
    assert {row["version"] for row in outputs.rows.values()} == {1}


def test_the_pages_keep_names_as_text_and_load_nothing(grade, make_folder, stand_in):
    outputs = grade(make_folder(CLASS))
    for name, row in outputs.rows.items():
        for path in ("index.html", row["feedback"]):
            page = BeautifulSoup(outputs.text(path), "html.parser")
            assert name in page.main.text
            assert page.select("script, link, [src]") == []


def test_the_report_counts_scores_and_failures(grade, make_folder, stand_in):
    page = BeautifulSoup(grade(make_folder(CLASS)).text("index.html"), "html.parser")
    bars = [bar.get_text(" ", strip=True) for bar in page.select(".bars > div")]
    assert [bar for bar in bars if " " in bar] == ["2 30–39%", "1 100%"]
    failures = [row.get_text(" ", strip=True) for row in page.select(".checks .ranked")]
    assert failures == [f"2 of 3 Check {n} greet =cmd|'x'!A1 ; Zoë, \"Z\"" for n in (1, 2)]
    links = ["feedback/cmd_x_a1.html#greet", "feedback/zo%C3%AB_z.html#greet"]
    assert [link["href"] for link in page.select(".checks a")] == links * 2
    assert [link["href"] for link in page.select(".heat .cell a")][1:] == links
    assert [cell.text for cell in page.select(".heat .cell")] == ["✓ 3", "✗ 1", "✗ 1"]


def test_a_rule_is_counted_once_and_a_graders_causes_are_kept_apart(grade, make_folder, stand_in):
    def check(exercise, files, seed):
        kinds = ("single-braces", NAMED_BY_GRADER, FIRST_DIFFERENCE) if files else ()
        found = [Finding(kind=kind, file="", line=None, message=str(files), fix="") for kind in kinds]
        return replace(plain(exercise, files, seed), findings=found)

    plain, stand_in.check = stand_in.check, check
    outputs = grade(
        make_folder({"ada/greet.py": "a", "ada/load.py": "b", "bo/greet.py": "c"}), exercises=["1"]
    )
    rows = BeautifulSoup(outputs.text("index.html"), "html.parser").select(".mistakes .ranked")
    assert [[bold.text for bold in row.select("b")] for row in rows] == [
        ["2 students", "single-braces"],
        *(["1 student", name] for name in ("greet", "load", "greet")),
    ]


def test_feedback_names_the_mistake_and_gives_nothing_away(make_folder, tmp_path):
    exercise = Course.bundled().exercise("whose_braces")
    attempt = exercise.starter()["whose_braces.py"] + "# I cannot see it.\n"
    source = make_folder({"ada/whose_braces.py": attempt, "bo/whose_braces.py": attempt})
    graded = grade_class(source, tmp_path / "out", Course.bundled(), [exercise.id], unconfined=True)
    [common] = common_findings(graded)
    assert (len(common.students), common.lesson) == (2, "Lesson 3: BashOperator and params")
    page, report = (
        BeautifulSoup((tmp_path / "out" / name).read_bytes(), "html.parser").main.text
        for name in ("feedback/ada.html", "index.html")
    )
    # The pages show as code what the message has in backticks.
    shown = common.example.message.replace("`", "")
    assert shown in page and shown in report
    assert "Reading /srv/inbox/{ params.filename }" in page
    private = [
        *exercise.grader.read_text().splitlines(),
        *exercise.solution()["whose_braces.py"].splitlines(),
    ]
    assert [line for line in private if len(line.strip()) > 10 and line.strip() in page] == []


@pytest.mark.system
def test_the_report_leads_to_feedback_in_a_browser(grade, make_folder, stand_in):
    from playwright.sync_api import sync_playwright

    outputs, requests = grade(make_folder(CLASS)), []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 400, "height": 800})
        page.on("request", lambda request: requests.append(request.url))
        page.goto((outputs.folder / "index.html").as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") <= 400
        page.locator(".heat .cell a").last.click()
        page.wait_for_url("**/feedback/*")
        assert page.inner_text("h1") == 'Feedback for Zoë, "Z"'
        assert page.inner_text(".lead") == "1 of 3 points"
    assert len(requests) == 2
