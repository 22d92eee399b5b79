import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.system


def test_the_playground_follows_the_keyboard(jupyterlab):
    page = jupyterlab.open("playground")
    jupyterlab.run_all()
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
