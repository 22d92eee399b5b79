"""axe-core's checks of our own panels and pages, in light and dark colours. JupyterLab's own parts are left out."""

import sys
from pathlib import Path

import nbformat
import pytest
import requests
from playwright.sync_api import expect

from daglings.classroom.sample import sample_results
from daglings.course.practice import calls, service_page
from daglings.course.practice.hosting import Hosted

pytestmark = pytest.mark.system

AXE = Path(sys.prefix, "node/node_modules/axe-core/axe.min.js")
DAG = """%%dag
from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

with DAG("panels", params={"filename": "a.csv"}):
    first = BashOperator(task_id="first", bash_command="seq 60; echo {{ params.filename }}")
    first >> BashOperator(task_id="second", bash_command="echo {{ ds_nodsh }}")
"""
CELLS = [
    "from daglings.notebook import *",
    "course_map()",
    DAG,
    'tinker(filename="b.csv")',
    'predict("f_string_braces")',
    'exercise("announce_file")',
    'exercise("whose_braces")',
    'playground("cat $(date) {{ var.value.file }}" + "\\n." * 40, shell=True)',
    'playground("{{ ds_nodsh }}")',
    'context_explorer("date")',
    "timeline(intervals=True)",
    "%%dag --live --answers {}\nfrom airflow.providers.standard.operators.hitl import HITLEntryOperator\n"
    "from airflow.sdk import DAG, Param\n\n"
    'with DAG("asks"):\n    HITLEntryOperator(task_id="ask", subject="Which?", params={"n": Param(1, type="integer")})',
]


@pytest.fixture
def violations():
    if not AXE.exists():
        pytest.skip("This needs npm's axe-core, which .ci/run installs.")

    def find(page, within="html"):
        page.evaluate(AXE.read_text())
        report = page.evaluate("within => axe.run(within)", within)
        assert report["passes"]
        return [
            f"{rule['id']}: {node['html'][:150]} {' '.join(node['failureSummary'].split())[:250]}"
            for rule in report["violations"]
            for node in rule["nodes"]
        ]

    return find


def test_the_panels(violations, jupyterlab, workspace):
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code) for code in CELLS])
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(notebook, workspace.root / "notebooks/panels.ipynb")
    right, wrong = (workspace.course.exercise(name) for name in ("announce_file", "whose_braces"))
    (workspace.root / right.path / right.main_file).write_text(right.solution()[right.main_file])
    (workspace.root / wrong.path / wrong.main_file).write_text(
        f"{wrong.starter()[wrong.main_file]}# Tried.\n"
    )
    # axe-core judges colours only where they are in view.
    jupyterlab.page.set_viewport_size({"width": 1366, "height": 8000})
    page = jupyterlab.open("panels")
    jupyterlab.run_all()
    for text in ("announce_file · passed", "checks pass", "Which?"):
        expect(page.locator(".dl", has_text=text).first).to_be_visible()
    jupyterlab.cell("whose_braces").get_by_role("button", name="Hint").click()
    found = []
    for theme in ("JupyterLab Light", "JupyterLab Dark"):
        jupyterlab.choose_theme(theme)
        found += [f"{theme}, {one}" for one in violations(page, ".dl, .dl-panel")]
    jupyterlab.restart_kernel()
    found += violations(page, ".dl-stopped")
    assert not found, "\n".join(found)


def test_the_pages(violations, browser, tmp_path, monkeypatch):
    monkeypatch.setattr(calls, "_open", {})
    results, hosted = sample_results(), Hosted("review", tmp_path / "work", {})
    hosted.start()
    review = service_page(hosted.endpoint).address
    for subject in ("First", "Second"):
        requests.post(f"{review}api/reviews", json={"subject": subject, "body": "Text."}, timeout=120)
    found = []
    try:
        page = browser.new_page()
        page.goto(review)
        page.get_by_role("button", name="Reject").first.click()
        expect(page.get_by_role("status")).to_be_visible()
        files = [results / "index.html", *sorted(results.glob("feedback/*.html"))[:2]]
        for address in (review, *(file.as_uri() for file in files)):
            page.goto(address)
            for colours in ("light", "dark"):
                page.emulate_media(color_scheme=colours)
                found += [f"{page.title()}, {colours}, {one}" for one in violations(page)]
    finally:
        # Chromium keeps connections open, and the service does not wait for them.
        browser.close()
        hosted.stop()
    assert not found, "\n".join(found)
