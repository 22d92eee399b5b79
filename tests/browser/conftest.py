import os
import re
import shutil
import subprocess
import sys

import pytest
from playwright.sync_api import expect, sync_playwright

PATIENCE_MS = 180_000


@pytest.fixture
def browser():
    program = os.environ.get("DAGLINGS_CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
    assert program, "Install Chromium, or set DAGLINGS_CHROMIUM to its path."
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update"]
        yield playwright.chromium.launch(executable_path=program, args=quiet)


class JupyterLab:
    def __init__(self, page, address):
        self.page = page
        self.address = address

    def open(self, notebook=None):
        """Go to the address that `daglings lab` printed, or to another notebook there."""
        self.page.goto(re.sub(r"(?<=notebooks/)\w+", notebook, self.address) if notebook else self.address)
        self.page.wait_for_selector(".jp-Notebook .jp-Cell")
        self.page.get_by_text("| Idle").wait_for()
        return self.page

    def run_all(self):
        self.page.get_by_role("menuitem", name="Run", exact=True).click()
        self.page.locator('.lm-Menu [data-command="runmenu:run-all"]').click()
        self.page.locator(".jp-InputPrompt", has_text="[1]").wait_for(state="attached")
        expect(self.page.locator(".jp-InputPrompt", has_text="*")).to_have_count(0)
        self.page.get_by_text("| Idle").wait_for()


@pytest.fixture
def jupyterlab(browser, workspace, tmp_path):
    """Real JupyterLab on a fresh workspace, started as a learner starts it."""
    command = [sys.executable, "-m", "daglings", "lab", str(workspace.root), "--no-browser", "--port=0"]
    environment = os.environ | {"JUPYTER_CONFIG_DIR": str(tmp_path / "jupyter")}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as server:
        try:
            address = next(line.strip() for line in server.stdout if "http://" in line)
            page = browser.new_page(viewport={"width": 1500, "height": 1100})
            page.set_default_timeout(PATIENCE_MS)
            yield JupyterLab(page, address)
        finally:
            server.terminate()
