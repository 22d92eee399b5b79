"""Lesson 15's live runs, in real JupyterLab."""

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.system


def test_runs_wait_through_run_all_and_go_on_when_the_learner_acts(jupyterlab):
    page = jupyterlab.open("15_people")
    jupyterlab.run_all()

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
