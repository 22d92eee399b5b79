"""Lessons and their widgets in JupyterLab. The tests share a server, and each has its own notebook."""

import io

import pytest
from matplotlib.image import imread
from playwright.sync_api import expect

pytestmark = [pytest.mark.system, pytest.mark.xdist_group("lessons")]


@pytest.fixture
def lab(browser, shared_lab):
    return shared_lab[0].visit(browser, 1500, 1100)


def test_the_first_choice_of_a_theme_is_applied_and_a_diagram_follows_it(lab):
    page = lab.open("03_bash_params")
    diagram = page.locator('.jp-MarkdownOutput img[src*="03_rendering.svg"]')

    def brightness():
        diagram.scroll_into_view_if_needed()
        expect(diagram).to_have_js_property("naturalWidth", 480)
        return imread(io.BytesIO(diagram.screenshot()))[..., :3].mean()

    assert brightness() > 0.8
    lab.choose_theme("JupyterLab Dark")
    expect(page.locator(".jp-Notebook:visible")).to_have_css("background-color", "rgb(17, 17, 17)")
    assert brightness() < 0.3
    page.emulate_media(color_scheme="dark")
    lab.choose_theme("JupyterLab Light")
    expect(page.locator(".jp-Notebook:visible")).to_have_css("background-color", "rgb(255, 255, 255)")
    assert brightness() > 0.8


def test_runs_wait_through_run_all_and_go_on_when_the_learner_acts(lab):
    page = lab.open("15_people")
    lab.run_all()

    def panel(dag_id):
        page.locator(".jp-CodeCell", has_text=f'DAG("{dag_id}"').first.scroll_into_view_if_needed()
        return page.locator(".dl-panel", has_text=f"{dag_id} ·")

    review = panel("in_the_loop")
    expect(review).to_contain_text("up_for_reschedule")
    with page.expect_popup() as opened:
        review.get_by_role("link").click()
    opened.value.get_by_role("button", name="Approve").click()
    expect(opened.value.get_by_role("status")).to_contain_text("approved")
    expect(review).to_contain_text("in_the_loop · success")

    approval = panel("sign_off")
    approval.get_by_role("button", name="Reject").click()
    expect(approval).to_contain_text("skipped")


def test_the_playground_follows_the_keyboard(lab):
    page = lab.open("playground")
    lab.run_all()
    page.locator(".jp-WindowedPanel-outer").first.evaluate("scroller => scroller.scrollTop = 0")
    form = page.locator(".dl-form").first
    template, outcome = form.get_by_label("template"), form.locator(".dl")
    expect(outcome).to_contain_text("reports/2025-03-14/gauges.csv")

    template.fill("")
    template.press_sequentially("{{ ds_nodsh }}")
    expect(outcome).to_contain_text("Did you mean ds_nodash?")
    expect(outcome.locator("mark")).to_have_text("ds_nodsh")

    template.fill("{{ ds_nodash }}")
    form.get_by_label("native rendering").check()
    expect(outcome).to_contain_text("rendered · int")
    form.get_by_label("logical date").fill("")
    expect(outcome).to_contain_text("no logical date")
    form.get_by_label("native rendering").uncheck()

    template.fill("{{ 9 ** (9 ** 9) }}")
    expect(outcome).to_contain_text("Stopped.")

    template.fill("cat {{ params.filename }} '<b>'")
    form.get_by_label("conf").fill('{"filename": "q3 report.csv"}')
    form.get_by_label("shell words").check()
    expect(outcome.locator(".dl-word code")).to_have_text(["cat", "q3", "report.csv", "<b>"])
    form.get_by_label("show whitespace").check()
    expect(outcome).to_contain_text("cat·q3·report.csv")


def test_a_quiz_leads_to_the_review_and_a_term_to_its_definition(lab):
    page = lab.open("01_first_dag")
    quiz = lab.run("quiz(")
    for number, button in enumerate(["Next question", "Next question", "Show my score"], 1):
        heading = quiz.get_by_text(f"Question {number} of 3")
        heading.wait_for()
        if number > 1:
            expect(heading).to_be_in_viewport(timeout=10_000)
        expect(quiz.get_by_role("button", name=button)).to_be_disabled()
        quiz.get_by_role("button", name="A", exact=True).click()
        expect(quiz.get_by_role("status")).to_be_in_viewport()
        quiz.get_by_role("button", name=button).evaluate("button => button.scrollIntoView()")
        quiz.get_by_role("button", name=button).click()
    expect(quiz).to_contain_text("Your score is")

    page.locator('a[href*="glossary.md"]', has_text="parse time").first.click()
    expect(page.locator(".jp-MarkdownViewer h2", has_text="parse time")).to_be_in_viewport()

    lab.open("review")
    expect(lab.run("review(")).to_contain_text("Question 1 of 3")
