"""`daglings lab` on the second day, in its terminal, and behind a forwarded port."""

import contextlib
import json
import os
import subprocess
import sys
from pathlib import Path
from urllib.parse import urljoin, urlsplit

import pytest
import requests
from playwright.sync_api import expect

from daglings.course import Course

pytestmark = pytest.mark.system

ROOT = Course.bundled().root
LAB = [sys.executable, "-m", "daglings", "lab", "--port=0"]


@pytest.fixture
def serving(tmp_path):
    """Runs a command that starts JupyterLab, and gives the first address that is printed."""

    @contextlib.contextmanager
    def serve(command, marker="://", **variables):
        own = {name: str(tmp_path / "jupyter") for name in ("JUPYTER_CONFIG_DIR", "JUPYTER_RUNTIME_DIR")}
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, text=True, env=os.environ | own | variables
        ) as server:
            try:
                yield next(line.split()[-1] for line in server.stdout if marker in line)
            finally:
                server.terminate()

    return serve


def title(page):
    return page.locator(".jp-Notebook h1:visible").first


def test_lab_opens_where_the_learner_was(browser, workspace, serving):
    for was, goes_to in [("1. Your first DAG", "05_dates"), ("5. ", "02_jinja")]:
        with serving([*LAB, "--no-browser"]) as address:
            assert address.startswith("http://127.0.0.1:")
            page = browser.new_page(viewport={"width": 1366, "height": 768})
            page.goto(address)
            expect(title(page)).to_contain_text(was)
            layout = f'"current":"notebook:notebooks/{goes_to}'
            with page.expect_response(
                lambda reply, layout=layout: layout in (reply.request.post_data or ""), timeout=180_000
            ):
                page.goto(urljoin(address, f"{goes_to}.ipynb"))
            assert goes_to in page.request.get(urljoin(address, "/")).url
            page.close()


@pytest.mark.parametrize("shell", ["/bin/bash", "/bin/sh"])
def test_the_terminal_finds_daglings_though_the_profile_replaces_the_path(
    browser, workspace, serving, terminal, tmp_path, shell
):
    (tmp_path / ".profile").write_text("export PATH=/usr/bin:/bin")
    with serving([*LAB, "--no-browser"], HOME=str(tmp_path), SHELL=shell) as address:
        page = browser.new_page()
        # A terminal needs only the page's cookies, so JupyterLab's scripts are not loaded.
        page.route("**/static/**", lambda route: route.abort())
        page.goto(address)
        assert str(Path(sys.executable).with_name("daglings")) in terminal(page)("command -v daglings")


def test_the_browsers_command_line_has_no_token_and_its_link_works_once(workspace, serving):
    with serving(LAB, marker="opened", BROWSER="echo opened %s") as link:
        first, second = (requests.get(link, timeout=120) for _ in range(2))
    assert "token" not in link
    assert (urlsplit(first.url).path, first.status_code) == ("/lab/tree/notebooks/01_first_dag.ipynb", 200)
    assert second.status_code == 403


def test_the_dev_containers_commands_serve_lesson_15_through_one_forwarded_port(
    browser, serving, http_proxy, free_ports, start_a_review, tmp_path, monkeypatch
):
    """A local HTTPS proxy stands in for Codespaces, and no container is built."""
    port, forwarded, control = free_ports(3)
    monkeypatch.chdir(tmp_path)
    Path("daglings").symlink_to(ROOT / "daglings")
    Path(".devcontainer").mkdir()
    for file in (ROOT / ".devcontainer").iterdir():
        Path(".devcontainer", file.name).write_text(file.read_text().replace("8888", str(port)))
    container = json.loads(Path(".devcontainer/devcontainer.json").read_bytes())
    assert container["forwardPorts"] == [port]
    subprocess.run(container["onCreateCommand"], shell=True, check=True)
    certificate = (
        "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout key.pem -out cert.pem"
    )
    subprocess.run(certificate.split(), check=True, capture_output=True)
    forward = f"--ip 127.0.0.1 --port {forwarded} --api-ip 127.0.0.1 --api-port {control} --change-origin"
    forward += f" --ssl-key key.pem --ssl-cert cert.pem --default-target http://127.0.0.1:{port}"
    attach = ["sh", "-c", f"exec {container['postAttachCommand']}"]
    codespace = {"CODESPACE_NAME": "my", "GITHUB_CODESPACES_PORT_FORWARDING_DOMAIN": f"localhost:{forwarded}"}
    public = f"https://my-{port}.localhost:{forwarded}/"

    with contextlib.ExitStack() as stack:
        secret = {"CONFIGPROXY_AUTH_TOKEN": os.urandom(16).hex()}
        forwarder = stack.enter_context(
            subprocess.Popen([http_proxy, *forward.split()], env=os.environ | secret)
        )
        stack.callback(forwarder.terminate)
        assert stack.enter_context(serving(attach, **codespace)).startswith(f"{public}lab/tree/")
        page = browser.new_page(viewport={"width": 1366, "height": 768}, ignore_https_errors=True)
        page.set_default_timeout(180_000)
        # The learner connects a second time, while JupyterLab is still running.
        with serving(attach, **codespace) as address:
            page.goto(address)
        expect(title(page)).to_contain_text("1. Your first DAG")
        review = start_a_review(page, public)
        assert review.url.startswith(f"{public}proxy/")
        review.get_by_role("button", name="Approve").click()
        expect(page.locator(".dl-panel", has_text="in_the_loop · success")).to_be_attached()
