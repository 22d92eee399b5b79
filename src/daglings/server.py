"""Runs a real Airflow on a workspace, with the practice services. It listens on loopback only."""

import contextlib
import json
import os
import secrets
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import requests
from filelock import FileLock, Timeout
from msgspec import field

from daglings import proxy
from daglings.course import SOLUTION_COPY
from daglings.course.practice import Endpoint, service_page
from daglings.course.practice.hosting import PracticeServices, listen
from daglings.course.state import StateFile, Versioned
from daglings.course.workspace import Workspace
from daglings.engine import processes
from daglings.errors import DaglingsError
from daglings.files import read_text, write_atomically

# Every process of Airflow's imports this file as it starts.
_LOCAL_SETTINGS = b"from daglings import offline_smallcat as _smallcat\n\n_smallcat.install()\n"
_API_SERVER = "api-server"
_START_SECONDS = 600
_STOP_SECONDS = 10

USUAL_PORT = 8080
USER = "admin"
PASSWORDS = "passwords.json"
_INHERITED = ("HOME", "LANG", "LC_ALL", "TMPDIR")


class Addresses(Versioned):
    """Kept for the next start, so that open tabs and the links of waiting tasks go on working."""

    web_port: int = 0
    services: dict[str, Endpoint] = field(default_factory=dict)


@dataclass(frozen=True)
class Deployment:
    address: str
    """For the learner's browser, as are the services' addresses."""
    user: str
    password: str
    data_folder: Path
    logs: Path
    services: dict[str, str]
    """The address of each practice service that has web pages."""
    components: dict[str, "subprocess.Popen[bytes]"]

    def check_alive(self) -> None:
        for name, process in self.components.items():
            if process.poll() is not None:
                raise DaglingsError(f"Airflow's {name} has ended. Its reason is in {self.logs / name}.log.")


@contextlib.contextmanager
def running(workspace: Workspace, port: int | None) -> Iterator[Deployment]:
    """Start Airflow, and wait until it is ready. If `port` is taken, another is used."""
    home, data = workspace.root / ".daglings" / "airflow", workspace.root / "airflow_data"
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    data.mkdir(exist_ok=True)
    with contextlib.ExitStack() as stack:
        try:
            stack.enter_context(FileLock(home / "running.lock", timeout=0))
        except Timeout:
            raise DaglingsError(
                "Airflow is already running on this workspace. `daglings stop` ends it."
            ) from None
        _ignore_copies(workspace)
        port, services = _open_ports(home, data, port)
        environment = _environment(workspace, home, port) | services.environment()
        write_atomically(home / "config" / "airflow_local_settings.py", _LOCAL_SETTINGS)
        password = _password(home / PASSWORDS)
        components: dict[str, subprocess.Popen[bytes]] = {}
        stack.callback(_end, components)

        def start(name: str, *arguments: str) -> "subprocess.Popen[bytes]":
            with (home / f"{name}.log").open("wb") as log:
                components[name] = subprocess.Popen(
                    [sys.executable, "-P", "-m", "airflow", name, *arguments],
                    env=environment,
                    cwd=data,
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    start_new_session=True,
                    # Ends the child if this process is killed. Safe, since the services' threads start later.
                    preexec_fn=lambda: processes.signal_when_parent_ends(signal.SIGTERM),
                )
            return components[name]

        if start("db", "migrate").wait() != 0:
            raise DaglingsError(f"Airflow could not set up its database; see {home / 'db.log'}.")
        del components["db"]
        # A DAG file cannot make a pool, and a task in a missing pool is never started.
        if (pools := workspace.root / "dags" / "pools.json").exists():
            if start("pools", "import", str(pools)).wait() != 0:
                raise DaglingsError(f"Airflow could not import {pools}; see {home / 'pools.log'}.")
            del components["pools"]
        pages = {name: service_page(services.hosted[name].endpoint).address for name in ("fund", "review")}
        deployment = Deployment(_web_address(port), USER, password, data, home, pages, components)
        start(_API_SERVER)
        start("dag-processor")
        # A task that was waiting when Airflow last ended starts at once, and fails if the API does not answer.
        _wait_until_healthy(deployment, port, "metadatabase")
        for name in ("scheduler", "triggerer"):
            # Without this option, each opens a port on every network interface.
            start(name, "--skip-serve-logs")
        stack.enter_context(services)
        _wait_until_healthy(deployment, port, "scheduler", "triggerer", "dag_processor")
        yield deployment


def _open_ports(home: Path, data: Path, wanted: int | None) -> tuple[int, PracticeServices]:
    """A free port for the web UI, and the services."""
    remedy = "Delete that file. The review service then gets a new address."
    with StateFile(home / "addresses.json", Addresses, remedy).editing() as last:
        if wanted is None:
            # Airflow opens its port many seconds later. On a hub, a whole class would find the usual one free.
            wanted = last.web_port if proxy.public_url() else USUAL_PORT
        services = PracticeServices(data, {"mail": {"save": True}}, last.services)
        with listen(wanted) as probe:
            last.web_port = probe.getsockname()[1]
        last.services = {name: one.endpoint for name, one in services.hosted.items() if one.has_server}
    return last.web_port, services


def _web_address(port: int) -> str:
    return proxy.browser_address(port, absolute=True).removesuffix("/")


def _loopback_address(port: int) -> str:
    """Behind a proxy, Airflow serves everything below the prefix, also to its own tasks."""
    return f"http://127.0.0.1:{port}{urlsplit(_web_address(port)).path}"


def _password(file: Path) -> str:
    if not file.exists():
        write_atomically(file, json.dumps({USER: secrets.token_urlsafe(12)}).encode())
    return str(json.loads(file.read_bytes())[USER])


def _wait_until_healthy(deployment: Deployment, port: int, *parts: str) -> None:
    deadline = time.monotonic() + _START_SECONDS
    with requests.Session() as session:
        session.trust_env = False  # A proxy cannot reach our loopback.
        while time.monotonic() < deadline:
            deployment.check_alive()
            with contextlib.suppress(requests.RequestException):
                health = session.get(f"{_loopback_address(port)}/api/v2/monitor/health", timeout=5).json()
                if all(health[part]["status"] == "healthy" for part in parts):
                    return
            time.sleep(0.5)
    raise DaglingsError(
        f"Airflow was not ready after {_START_SECONDS} seconds. Its logs are in {deployment.logs}."
    )


def _end(components: dict[str, "subprocess.Popen[bytes]"]) -> None:
    alive = {name: process for name, process in components.items() if process.poll() is None}
    families = {name: processes.family(psutil.Process(process.pid)) for name, process in alive.items()}
    try:
        # The API server goes last, since a task that is ending reports to it.
        for names in (alive.keys() - {_API_SERVER}, alive.keys() & {_API_SERVER}):
            for name in names:
                alive[name].terminate()
            psutil.wait_procs([one for name in names for one in families[name]], timeout=_STOP_SECONDS)
    finally:
        # Also on a second Ctrl-C.
        for name, process in alive.items():
            processes.kill(families[name])
            process.wait()


def _dag_folders(workspace: Workspace) -> dict[str, Path]:
    folders = {"dags-folder": workspace.root / "dags"}
    if capstone := workspace.course.exercises.get("capstone"):
        folders["capstone"] = workspace.folder(capstone)
    return folders


def _ignore_copies(workspace: Workspace) -> None:
    """Keep Airflow from JupyterLab's checkpoints and from copies of a solution, which have the same DAG ids."""
    for folder in filter(Path.is_dir, _dag_folders(workspace).values()):
        patterns = [".ipynb_checkpoints/", *([f"{SOLUTION_COPY}*/"] if workspace.exercise_at(folder) else [])]
        file = folder / ".airflowignore"
        lines = read_text(file).splitlines() if file.exists() else []
        if missing := [pattern for pattern in patterns if pattern not in lines]:
            write_atomically(file, "\n".join([*lines, *missing, ""]).encode())


def _bundles(workspace: Workspace) -> list[dict[str, object]]:
    classpath = "airflow.dag_processing.bundles.local.LocalDagBundle"
    return [
        {"name": name, "classpath": classpath, "kwargs": {"path": str(path)}}
        for name, path in _dag_folders(workspace).items()
    ]


def _environment(workspace: Workspace, home: Path, port: int) -> dict[str, str]:
    """Airflow's settings. None of the user's own Airflow settings are passed on."""
    airflow = {
        "CORE__DAGS_FOLDER": workspace.root / "dags",
        "CORE__PLUGINS_FOLDER": workspace.root / "dags" / "plugins",
        "CORE__LOAD_EXAMPLES": False,
        # Each worker is a process of its own, and this is a laptop.
        "CORE__PARALLELISM": 4,
        "CORE__EXECUTION_API_SERVER_URL": f"{_loopback_address(port)}/execution/",
        "CORE__SIMPLE_AUTH_MANAGER_USERS": f"{USER}:admin",
        "CORE__SIMPLE_AUTH_MANAGER_PASSWORDS_FILE": home / PASSWORDS,
        "API__HOST": "127.0.0.1",
        "API__PORT": port,
        "API__BASE_URL": _web_address(port),
        "API_AUTH__JWT_SECRET": secrets.token_hex(32),
        "DAG_PROCESSOR__DAG_BUNDLE_CONFIG_LIST": json.dumps(_bundles(workspace)),
        "DAG_PROCESSOR__REFRESH_INTERVAL": 10,
        "DAG_PROCESSOR__PARSING_PROCESSES": 1,
    }
    return {
        **{name: os.environ[name] for name in _INHERITED if name in os.environ},
        **{f"AIRFLOW__{name}": str(value) for name, value in airflow.items()},
        "AIRFLOW_HOME": str(home),
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", os.defpath)]),
        "PYTHONUTF8": "1",
    }
