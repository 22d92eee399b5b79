"""Real PostgreSQL and Azurite on loopback, and an Airflow that has their providers."""

import base64
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import tomllib
from pathlib import Path

import pytest

HERE = Path(__file__).parent


def call(*command, **options):
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options)
    assert done.returncode == 0, done.stdout[-6000:]
    return done.stdout


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@pytest.fixture(scope="session")
def providers(tmp_path_factory, dags):
    """A folder with the three optional providers. They go in bare, which keeps Teradata's driver out."""
    folder = tmp_path_factory.mktemp("providers")
    extras = tomllib.loads((dags.parent / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    install = [sys.executable, "-m", "uv", "pip", "install", "--python", sys.executable, "--target", folder]
    call(*install, "--no-deps", *(extras[name][-1] for name in ("azure", "postgres", "teradata")))
    call(*install, "--constraints", dags.parent / "pins.txt", "--requirements", HERE / "drivers.txt")
    assert not list(folder.glob("teradatasql*"))
    return folder


@pytest.fixture(scope="session")
def python(providers):
    """Run Python with the providers, and with none of the user's settings or credentials."""

    def run(*arguments, path=(), **env):
        search = os.pathsep.join(map(str, [providers, *path]))
        clean = {"PATH": os.defpath, "HOME": str(providers), "PYTHONPATH": search, "LC_ALL": "C.UTF-8"}
        return call(sys.executable, *arguments, env=clean | env)

    return run


@pytest.fixture(scope="session")
def airflow(tmp_path_factory, python, dags):
    home = tmp_path_factory.mktemp("airflow")
    settings = {"AIRFLOW_HOME": str(home), "AIRFLOW__CORE__LOAD_EXAMPLES": "False"}
    python("-m", "airflow", "db", "migrate", **settings)
    # Each run parses its whole folder, so the DAG under test is put there alone.
    shutil.copytree(dags, home / "dags", ignore=shutil.ignore_patterns("*.py", "plugins"))

    def run(name, confs, path=(), **env):
        for old in home.glob("dags/*.py"):
            old.unlink()
        arguments = (shutil.copy(dags / name, home / "dags"), json.dumps(confs), home / "report.json")
        log = python(HERE / "plain_airflow.py", *arguments, path=[dags / "plugins", *path], **settings | env)
        print(log)
        return json.loads((home / "report.json").read_text())

    return run


@pytest.fixture(scope="session")
def postgres():
    """The URI of an empty database."""
    tools = max(Path("/usr/lib/postgresql").glob("*/bin"), default=None)
    assert tools, "PostgreSQL is needed: apt install postgresql"
    port = free_port()
    # PostgreSQL refuses to run as root, and another user cannot enter pytest's own folder.
    with tempfile.TemporaryDirectory() as folder:
        owner = {"cwd": folder}
        if os.geteuid() == 0:
            shutil.chown(folder, "postgres")
            owner["user"] = "postgres"
        call(
            tools / "initdb", "-D", "data", "-U", "loader", "-A", "trust", "-E", "UTF8", "--no-sync", **owner
        )
        options = f"-h 127.0.0.1 -p {port} -k '' -c fsync=off"
        call(tools / "pg_ctl", "-D", "data", "-l", "log", "-o", options, "-w", "start", **owner)
        yield f"postgres://loader@127.0.0.1:{port}/postgres"
        call(tools / "pg_ctl", "-D", "data", "-m", "immediate", "-w", "stop", **owner)


@pytest.fixture(scope="session")
def azurite(tmp_path_factory):
    """A connection string for Microsoft's emulator of Blob Storage."""
    program = shutil.which("azurite-blob")
    assert program, "Azurite is needed: npm install --global azurite"
    port, key = free_port(), base64.b64encode(os.urandom(32)).decode()
    options = f"--blobHost 127.0.0.1 --blobPort {port} --silent --skipApiVersionCheck --disableTelemetry"
    with subprocess.Popen(
        [program, *options.split()],
        cwd=tmp_path_factory.mktemp("azurite"),
        env={"PATH": os.environ["PATH"], "AZURITE_ACCOUNTS": f"gauges:{key}"},
        stdout=subprocess.DEVNULL,
    ) as server:
        try:
            while not _listening(port):
                assert server.poll() is None, "Azurite did not start."
                time.sleep(0.2)
            endpoint = f"http://127.0.0.1:{port}/gauges"
            yield f"DefaultEndpointsProtocol=http;AccountName=gauges;AccountKey={key};BlobEndpoint={endpoint}"
        finally:
            server.kill()


def _listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
