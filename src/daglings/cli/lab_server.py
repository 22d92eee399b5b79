"""Runs JupyterLab for `daglings lab`: as the learner's own server, or as a student's server on JupyterHub."""

import contextlib
import logging
import os
import re
import secrets
import subprocess
import sys
import threading
import webbrowser
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from jupyter_server.base.handlers import JupyterHandler
from jupyter_server.serverapp import ServerApp
from jupyter_server_proxy.handlers import AddSlashHandler, LocalProxyHandler
from jupyterlab.labapp import LabApp
from tornado import web
from traitlets.config import Config

from daglings import proxy
from daglings.course.first_page import first_page, lab_url
from daglings.course.workspace import Workspace
from daglings.engine.processes import socket_owners


class FirstPageHandler(JupyterHandler):
    """A hub's server can run for days, so the page is chosen at each visit."""

    @web.authenticated
    def get(self) -> None:
        self.redirect(self.base_url + lab_url(first_page(Workspace(Path.cwd()))))


class OwnPortProxyHandler(LocalProxyHandler):  # type: ignore[misc]
    """Refuses other users' ports. Their server would get the learner's cookies, and its pages their rights."""

    async def prepare(self) -> None:
        await super().prepare()
        if self.current_user and socket_owners(int(self.path_args[0]), listening=True) != {os.getuid()}:
            self.set_status(404)
            self.set_header("Content-Type", "text/plain")
            self.finish(
                "Nothing of yours is running at this address. The page of a run ends with that run. "
                "Run its cell, or `daglings airflow`, again."
            )


class LoginLinkHandler(web.RequestHandler):
    """Gives the token to the browser that we start. Other users can read its command line, so this works once."""

    def initialize(self, addresses: list[str]) -> None:
        self._addresses = addresses

    def get(self) -> None:
        _, port = self.request.connection.context.address  # type: ignore[union-attr]
        # Root can read the token anyway, and it is who passes on the requests of a browser outside WSL.
        if not self._addresses or socket_owners(port) - {os.getuid(), 0}:
            self.set_status(403)
            self.finish("This link works only once. Open the address that `daglings lab` printed.")
        else:
            self.redirect(self._addresses.pop())


def _shell_command() -> list[str]:
    """The terminal's shell. Its PATH starts with this server's, which has `daglings`."""
    shell = os.environ.get("SHELL") or "/bin/sh"
    if sys.stdout.isatty() or Path(shell).name not in ("bash", "zsh"):
        return [shell]
    # A server that no terminal started has not read the user's profile. A profile may replace PATH.
    return [shell, "-l", "-c", 'PATH="$1:$PATH" exec "$0"', shell, os.environ["PATH"]]


def _initialize(app: Any, arguments: list[str]) -> ServerApp:
    config = Config({"ServerApp": {"terminado_settings": {"shell_command": _shell_command()}}})
    # The extension's own routes lead to every port.
    extensions = {app.get_extension_package(): True, "jupyter_server_proxy": False}
    server: ServerApp = app.make_serverapp(jpserver_extensions=extensions, config=config)
    server.initialize(arguments, starter_extension=app.name)
    base = re.escape(server.base_url)
    routes: list[Any] = [(f"{base}?", FirstPageHandler)]
    if proxy.public_url():
        routes += [
            (rf"{base}proxy/(?:absolute/)?\d+", AddSlashHandler),
            (rf"{base}proxy/(\d{{1,5}})(/.*)", OwnPortProxyHandler),
            (rf"{base}proxy/absolute/(\d{{1,5}})(/.*)", OwnPortProxyHandler, {"absolute_url": True}),
        ]
    server.web_app.add_handlers(".*", routes)  # type: ignore[no-untyped-call]
    return server


def _run_on_hub(arguments: list[str]) -> None:
    from jupyterhub.singleuser.extension import JupyterHubSingleUser

    # Ends the engine and a real Airflow. The pipe closes when this process ends, even if it is killed.
    stop = ["/bin/sh", "-c", 'read -r line; exec "$0" -P -m daglings stop', sys.executable]
    with subprocess.Popen(stop, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, start_new_session=True):
        _initialize(JupyterHubSingleUser, arguments).start()


def _run_alone(arguments: list[str]) -> None:
    """Prints the address in place of the log."""
    logging.disable(logging.WARNING)
    server = _initialize(LabApp, arguments)
    server.log.addFilter(lambda record: "To access the server" not in record.getMessage())
    address = urlsplit(server.local_url)
    if public_url := proxy.public_url():
        address = urlsplit(public_url)._replace(path=address.path, query=address.query)
    server.io_loop.add_callback(lambda: print(f"\n    {address.geturl()}\n", flush=True))
    if server.open_browser:
        server.open_browser = False
        _open_browser(server)
    server.start()


def _open_browser(server: ServerApp) -> None:
    """Jupyter would open a file, which a browser in a sandbox cannot read."""
    path = f"login/{secrets.token_hex(16)}"
    route = (re.escape(server.base_url + path), LoginLinkHandler, {"addresses": [server.local_url]})
    server.web_app.add_handlers(".*", [route])  # type: ignore[no-untyped-call]
    with contextlib.suppress(webbrowser.Error):
        browser = webbrowser.get(server.browser or None)
        threading.Thread(
            target=browser.open_new_tab, args=[server.connection_url + path], daemon=True
        ).start()


if __name__ == "__main__":
    {"hub": _run_on_hub, "own": _run_alone}[sys.argv[1]](sys.argv[2:])
