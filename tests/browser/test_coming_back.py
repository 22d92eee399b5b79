"""A learner who returns to the course, on a small screen. The tests share a server, and each has its own lesson."""

import re
import shutil

import pytest
from playwright.sync_api import expect

pytestmark = [pytest.mark.system, pytest.mark.xdist_group("coming_back")]

# Scrolls through the visible notebook, and returns the text of each block that is cut off or is a wrapped diagram.
UNREADABLE = """async (notebook) => {
    const found = new Set();
    for (const cell of notebook.querySelectorAll(".jp-Cell")) {
        if (!cell.checkVisibility() || cell.getBoundingClientRect().bottom > innerHeight) {
            cell.scrollIntoView();
            for (const _ of [1, 2, 3]) await new Promise(requestAnimationFrame);
        }
        for (const block of cell.querySelectorAll(".cm-scroller, .jp-MarkdownOutput, .jp-MarkdownOutput pre")) {
            if (block.scrollWidth > block.clientWidth + 1) found.add(block.textContent.slice(0, 80));
        }
        for (const diagram of cell.querySelectorAll(".jp-MarkdownOutput pre code:not([class*=language-])")) {
            if (getComputedStyle(diagram).whiteSpace !== "pre") found.add(diagram.textContent.slice(0, 80));
        }
    }
    return [...found];
}"""


@pytest.fixture
def workspace(shared_lab):
    return shared_lab[1]


@pytest.fixture
def lab(browser, shared_lab):
    return shared_lab[0].visit(browser, 1366, 768)


def open_exercise(lab, name):
    panel = lab.run(f'exercise("{name}")')
    panel.get_by_role("button", name=f"Open {name}.py").click()
    expect(lab.page.locator(".lm-TabBar-tab.jp-mod-current")).to_have_text(f"{name}.py")
    return panel


def solution(workspace, name):
    return workspace.course.exercise(name).solution()[f"{name}.py"]


def test_a_saved_lesson_goes_on_after_a_restart_of_lab(lab, workspace):
    page = lab.open("05_dates")
    expect(lab.run('exercise("day_folder")')).to_contain_text("not started")
    with page.expect_response(lambda one: one.request.method == "PUT" and "05_dates.ipynb" in one.url):
        page.keyboard.press("ControlOrMeta+s")
    lab.server.stop()
    expect(page.locator(".dl-verdict .dl-box")).to_be_hidden()

    lab.server.start()
    lab.open("05_dates")
    panel = lab.cell('exercise("day_folder")')
    expect(panel).to_contain_text("This panel stopped")
    expect(lab.run("%%template --date 2024-03-01")).to_contain_text("2024-02-29")
    expect(lab.run("rerun(data=last_run().files)")).to_contain_text(re.compile(r"(2025-03-14,765\s*){2}"))
    panel.get_by_role("button", name="Start it again").click()
    expect(panel).to_contain_text("day_folder · not started")


def test_a_stopped_panel_shows_no_verdict_and_the_start_page_counts(lab, workspace):
    def passed():
        return sum(one.status == "passed" for one in workspace.standings().values())

    page, before = lab.open("00_start"), passed()
    count = page.get_by_text(re.compile(r"\d+ of \d+ exercises passed"))
    expect(count).to_have_text(re.compile(f"^{before} of"))
    page.get_by_role("link", name="Your first DAG").click()
    panel = open_exercise(lab, "first_task")
    lab.write(solution(workspace, "first_task"))
    expect(panel).to_contain_text("first_task · passed")
    page.get_by_role("tab", name="00_start.ipynb").click()
    expect(count).to_have_text(re.compile(f"^{before + 1} of"))

    page.get_by_role("tab", name="01_first_dag.ipynb").click()
    lab.restart_kernel()
    lab.write("broken(")
    expect(panel).to_contain_text("This panel stopped")
    expect(panel).not_to_contain_text("passed")
    panel.get_by_role("button", name="Start it again").click()
    expect(panel).to_contain_text("first_task · 0 of")
    page.get_by_role("tab", name="00_start.ipynb").click()
    expect(count).to_have_text(re.compile(f"^{before} of"))


def test_rerun_and_tinker_take_the_dag_above(lab):
    lab.open("07_safe_shell")

    def title(output):
        return output.locator(".dl-title b").text_content().partition(" · ")[0]

    first, second = title(lab.run('%%dag --conf \'{"filename"')), title(lab.run("%%dag --conf AWKWARD"))
    assert title(lab.run("highest_first")) not in (first, second)
    assert title(lab.run("rerun(conf=")) == first
    form = lab.run("tinker(filename=")
    form.get_by_role("button", name="Run").click()
    assert title(form) == second


def test_the_panel_follows_files_that_come_and_go(lab, workspace):
    lab.open("04_template_files")
    panel = lab.run('exercise("ends_in_sh")')
    exercise = workspace.course.exercise("ends_in_sh")
    folder = workspace.folder(exercise)

    def agree(words, state):
        expect(panel.locator(".dl-verdict:not(.dl-busy)")).to_contain_text(words)
        assert workspace.standing(exercise).state == state

    agree("not started", "not_started")
    (folder / "more").mkdir()
    (folder / "more/notes.txt").write_text("mine")
    agree("checks pass", "failed")
    expect(panel.get_by_role("button", name="Open more/notes.txt")).to_be_visible()
    shutil.move(folder / "more", workspace.root)
    agree("not started", "not_started")
    expect(panel.get_by_role("button", name="Open more/notes.txt")).to_have_count(0)
    (folder / exercise.main_file).unlink()
    agree("is missing", "missing")


def test_files_share_one_pane_and_reset_keeps_every_edit(lab, workspace):
    page = lab.open("03_bash_params")
    for name in ("whose_braces", "read_the_list", "announce_file"):
        panel = open_exercise(lab, name)
    expect(page.locator("#jp-main-dock-panel .lm-TabBar")).to_have_count(2)
    expect(page.locator("#filebrowser")).to_be_hidden()
    assert page.locator(".jp-NotebookPanel").bounding_box()["width"] > 600

    page.locator(".jp-Notebook h1").first.scroll_into_view_if_needed()
    lab.write(solution(workspace, "announce_file").replace('"echo', 'f"echo'))
    expect(panel.locator(".dl-advice", has_text="f-string")).to_be_in_viewport(ratio=1)
    panel.get_by_role("button", name="Hint").click()
    expect(panel).to_contain_text("Hint 1 of 3")

    for backup, text in (("announce_file", "# not saved"), ("announce_file-2", "# again")):
        lab.write(text, save=False)
        panel.get_by_role("button", name="Reset").click()
        expect(lab.editor).to_contain_text("TODO")
        expect(panel).to_contain_text(f"backups/{backup}.")
        assert (workspace.root / "backups" / backup / "announce_file.py").read_text() == text

    # JupyterLab would ask before this save if the editor still held the file from before Reset.
    lab.write(solution(workspace, "announce_file"))
    expect(panel).to_contain_text("announce_file · passed · 3 of 3")
    assert workspace.standings()["announce_file"].status == "passed"
    panel.get_by_text("What to take from this").click()
    workspace.reset(workspace.course.exercise("announce_file"))
    expect(lab.editor).to_contain_text("TODO")


def test_every_lesson_reads_whole_beside_the_editor(lab, workspace):
    page = lab.open("06_params_secrets")
    open_exercise(lab, "optional_day")
    expect(lab.editor.locator(".cm-line").first).to_have_css("text-indent", re.compile("hanging"))
    unreadable = {}
    for lesson in workspace.course.lessons:
        # A lesson must join the other lessons, also when the editor has the focus.
        lab.editor.click()
        page.keyboard.press("ControlOrMeta+b")
        page.locator(".jp-DirListing-item", has_text=lesson.notebook.name).click(button="right")
        for entry in ("Open With", "Notebook (no kernel)"):
            page.locator(".lm-Menu").get_by_text(entry).click()
        notebook = page.locator(".jp-Notebook:visible")
        expect(notebook.locator("h1").first).to_contain_text(f"{lesson.number}. ")
        page.keyboard.press("ControlOrMeta+b")
        expect(page.locator("#filebrowser")).to_be_hidden()
        expect(notebook.locator(".jp-Cell-Placeholder")).to_have_count(0)
        assert notebook.bounding_box()["width"] < 700
        unreadable[lesson.folder] = notebook.evaluate(UNREADABLE)
    assert {folder: blocks for folder, blocks in unreadable.items() if blocks} == {}


def test_a_cells_error_and_a_questions_answer_come_into_view(lab):
    page = lab.open("08_xcom_types")

    def run_new(code):
        page.locator(".jp-Notebook h1").first.click()
        page.keyboard.press("b")
        page.keyboard.press("Enter")
        page.keyboard.insert_text(code)
        page.keyboard.press("ControlOrMeta+Enter")
        return page.locator(".jp-Cell.jp-mod-active .jp-Cell-outputArea")

    expect(run_new("%%dag --cnof '{}'\npass")).to_contain_text("no option --cnof. Did you mean --conf?")
    # The cell is taller than the screen, and its error must still come into view.
    error = run_new("# Mine\n%%dag\nnope" + "\npass" * 50).get_by_text("name 'nope' is not defined").first
    expect(error).to_be_in_viewport()
    expect(page.locator(".jp-Cell.jp-mod-active")).to_contain_text("cell.py, line 3")

    question = lab.run("predict(")
    last_option = question.get_by_role("button").last
    last_option.evaluate("button => button.scrollIntoView({block: 'end'})")
    last_option.click()
    expect(question.get_by_role("status")).to_be_in_viewport(ratio=0.95)
