"""The review service's page, in Chromium."""

import functools
import http.server
import threading
from urllib.parse import urljoin

import pytest
import requests
from playwright.sync_api import expect

from daglings.course.practice import access, calls, service_page
from daglings.course.practice.hosting import Hosted

pytestmark = pytest.mark.system

MARKUP = "<img src=x onerror=alert(1)> & co"


@pytest.fixture
def address(browser, tmp_path, monkeypatch):
    monkeypatch.setattr(calls, "_open", {})
    hosted = Hosted("review", tmp_path / "work", {})
    hosted.start()
    address = service_page(hosted.endpoint).address
    for subject in ("First", MARKUP):
        requests.post(f"{address}api/reviews", json={"subject": subject, "body": MARKUP}, timeout=120)
    yield address
    # Chromium keeps connections open, and the service does not wait for them.
    browser.close()
    hosted.stop()


def decisions(address):
    return [
        (one["status"], one["comment"]) for one in requests.get(f"{address}api/reviews", timeout=120).json()
    ]


def test_a_person_decides_and_configures(browser, address):
    page = browser.new_page()
    page.goto(address)
    expect(page.get_by_role("heading", name=MARKUP)).to_be_visible()
    assert page.locator("img").count() == 0

    page.get_by_label("Comment").first.fill("Trop haut, désolé")
    page.get_by_label("Comment").first.press("Enter")
    page.get_by_role("button", name="Reject").first.click()
    expect(page.get_by_role("status")).to_contain_text("Review 1 is rejected")
    page.get_by_role("button", name="Approve").click()
    expect(page.get_by_text("No review is waiting")).to_be_visible()
    assert decisions(address) == [("rejected", "Trop haut, désolé"), ("approved", "")]

    page.get_by_label("Maximum").fill("2.5")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("status")).to_contain_text("gauges is saved")
    assert requests.get(f"{address}api/configurations/gauges", timeout=120).json()["maximum"] == 2.5


def test_a_reload_repeats_nothing_and_a_refused_form_keeps_what_was_typed(browser, address):
    page, saved = browser.new_page(), f"{address}api/configurations/gauges"

    def save(**fields):
        for label, value in fields.items():
            page.get_by_label(label).fill(value)
        page.get_by_role("button", name="Save").click()

    def limits():
        settings = requests.get(saved, timeout=120).json()
        return settings["minimum"], settings["maximum"]

    def somebody_else_saves(maximum):
        requests.put(saved, json={"column": "level_m", "minimum": 0, "maximum": maximum}, timeout=120)

    page.goto(address)
    save(Maximum="2")
    expect(page.get_by_role("status")).to_be_visible()
    somebody_else_saves(50)
    page.reload()
    expect(page.get_by_label("Maximum")).to_have_value("50.0")

    save(Minimum="70", Column=MARKUP)
    expect(page.get_by_role("alert")).to_contain_text("minimum is above maximum")
    expect(page.get_by_label("Minimum")).to_have_value("70")
    expect(page.get_by_label("Column")).to_have_value(MARKUP)

    somebody_else_saves(60)
    save(Minimum="7")
    expect(page.get_by_role("alert")).to_contain_text("gauges is now level_m from 0.0 to 60.0")
    page.reload()
    assert limits() == (0, 60)
    save()
    expect(page.get_by_role("status")).to_be_visible()
    assert limits() == (7, 50)


def test_another_site_cannot_post_to_it(browser, address, tmp_path, monkeypatch):
    # Only in a test is the browser a child of the service's process.
    monkeypatch.setattr(access, "is_from_a_task", lambda scope: False)
    root = urljoin(address, "/")
    form = f'<form method="post" action="{root}reviews/1"><button name="status" value="approved">Win</button>'
    (tmp_path / "index.html").write_text(form)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as other_site:
        threading.Thread(target=other_site.serve_forever, daemon=True).start()
        page = browser.new_page()
        page.goto(address)
        page.goto(f"http://127.0.0.1:{other_site.server_port}/")
        post = """url => fetch(url, {method: "POST", mode: "no-cors", body: '{"status": "approved"}'})"""
        page.evaluate(post, f"{root}api/reviews/2/decision")
        page.get_by_role("button").click()
        expect(page.get_by_text("needs its owner's secret")).to_be_visible()
        other_site.shutdown()
    assert decisions(address) == [("pending", ""), ("pending", "")]
