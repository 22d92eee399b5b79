"""A run's private folder: the DAG's files go in, and the working folder's come out."""

import functools
import json
import os
import re
import shutil
import sys
import sysconfig
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import msgspec
from msgspec.structs import replace

from daglings.engine import limits
from daglings.engine.home import HOME_VARIABLE, PACKAGE
from daglings.engine.services import open_services
from daglings.engine.worker import fonts
from daglings.engine.worker.masking import SecretMask, given_secrets
from daglings.record import RUN_FOLDER, Inputs, Request

_Value = TypeVar("_Value")
# A project may contain a virtual environment, a Python, or a checkout of Daglings.
_INSTALLED = re.compile(
    rf".*/(site|dist)-packages/|{re.escape(str(PACKAGE))}/|{re.escape(sysconfig.get_path('stdlib'))}/"
)
# The random end of the folder in which Airflow writes the script for a task that has another Python.
_SCRIPT_FOLDER = re.compile(rf"(?<={RUN_FOLDER}/tmp/venv-call)\w+")


def _substitute(value: _Value, change: Callable[[str], str]) -> _Value:
    """Replace text throughout nested data."""
    found: Any = value
    if isinstance(found, str):
        # JSON cannot carry the lone surrogates that stand for a file name's stray bytes.
        found = change(found).encode(errors="backslashreplace").decode()
    elif isinstance(found, list):
        found = [_substitute(item, change) for item in found]
    elif isinstance(found, dict):
        found = {_substitute(key, change): _substitute(item, change) for key, item in found.items()}
    elif isinstance(found, msgspec.Struct):
        fields = {name: _substitute(getattr(found, name), change) for name in found.__struct_fields__}
        found = replace(found, **fields)
    return cast(_Value, found)


def _write(folder: Path, name: str, content: bytes) -> Path:
    path = Path(os.path.normpath(folder / name))
    if not path.is_relative_to(folder):
        raise ValueError(f"{name} is outside the run's folder.")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


def environment_names(inputs: Inputs) -> set[str]:
    """The names that would hide the given variables and connections: Airflow looks in the environment first."""
    variables = {f"AIRFLOW_VAR_{name.upper()}" for name in inputs.variables}
    return variables | {f"AIRFLOW_CONN_{name.upper()}" for name in inputs.connections}


class _NoPluginsPackage:
    """In Airflow, the plugins folder lies beside the DAG folder. Here it is inside, and would pass for a package."""

    def find_spec(self, name: str, *_: object) -> None:
        if name == "plugins":
            raise ModuleNotFoundError("No module named 'plugins'", name=name)


class RunFolder:
    def __init__(self, root: Path, request: Request) -> None:
        self.root = root
        self.work = root / "work"
        self.dags = Path(request.folder) if request.folder else root / "dags"
        self.dag_file = self.dags / request.dag_file
        self._request = request
        config = str(self.dags.parent / "config") if self.dags.name == "dags" else None
        # In Airflow's order.
        real = [config, request.plugins, request.folder, *request.packages]
        self._importable = (
            [one for one in real if one] if request.folder else [str(self.dags), f"{self.dags}/plugins"]
        )
        self.inputs: Inputs = _substitute(request.inputs, lambda text: text.replace(RUN_FOLDER, str(root)))
        self.services = open_services(self.inputs, self.work)
        self.ports = self.services.ports
        self.secrets_files: dict[str, Path] = {}
        self.mask = SecretMask()
        self.installed: dict[str, str] = {}
        """For each installed copy of a file of the user's, the name of the original."""

    def move_in(self) -> None:
        """Write the run's files, and make this process live among them."""
        scratch = self.root / "tmp"
        for folder in (self.work, scratch):
            folder.mkdir(exist_ok=True)
        if not self._request.folder:
            for name, text in self._request.files.items():
                path = _write(self.dags, name, text.encode())
                if text.startswith("#!"):
                    path.chmod(0o755)
        for name, content in self.inputs.data.items():
            _write(self.work, name, content)
        for name, content in fonts.cache_files().items():
            _write(scratch, name, content)
        os.chdir(self.work)
        tempfile.tempdir = str(scratch)
        del os.environ[HOME_VARIABLE]
        os.environ.update(HOME=str(scratch), TMPDIR=str(scratch), AIRFLOW_HOME=str(self.root))
        os.environ.update(self._service_settings() | self._secrets_backend() | self.inputs.env)
        sys.path += self._importable
        if not self._request.folder:
            sys.meta_path.insert(0, _NoPluginsPackage())
        sys.dont_write_bytecode = True
        if self._request.hide_secrets:
            self.mask = SecretMask(given_secrets(self.inputs, self.secrets_files))

    def _service_settings(self) -> dict[str, str]:
        given = environment_names(self.inputs)
        return {name: value for name, value in self.services.environment().items() if name not in given}

    def _secrets_backend(self) -> dict[str, str]:
        given = {"variables": self.inputs.variables_file, "connections": self.inputs.connections_file}
        for kind, file in given.items():
            if file:
                self.secrets_files[kind] = _write(self.root / kind, file.name, file.text.encode())
        paths = {f"{kind}_file_path": str(path) for kind, path in self.secrets_files.items()}
        backend = {
            "AIRFLOW__SECRETS__BACKEND": "airflow.secrets.local_filesystem.LocalFilesystemBackend",
            "AIRFLOW__SECRETS__BACKEND_KWARGS": json.dumps(paths),
        }
        return backend if paths else {}

    def name_of(self, path: str) -> str | None:
        """The path relative to the DAG folder if the file is the user's, and otherwise None."""
        if path in self.installed:
            return self.installed[path]
        # Only what is installed below a folder is left out: a DAG folder may itself be installed, as Airflow's examples are.
        installed_at = found.end() if (found := _INSTALLED.match(path)) else 0
        is_own = any(path.startswith(f"{one}/") and installed_at <= len(one) + 1 for one in self._importable)
        is_in_project = self._request.folder and not installed_at and path.startswith(f"{self.dags.parent}/")
        return os.path.relpath(path, self.dags) if is_own or is_in_project else None

    def source(self, name: str) -> str:
        if name in self._request.files:
            return self._request.files[name]
        return Path(os.path.normpath(self.dags / name)).read_text(errors="replace")

    def disguise(self, value: _Value) -> _Value:
        """Hide what differs between runs or machines: real paths, services' ports and the process's id."""
        ports = "|".join(map(str, self.ports)) or "PORT"
        port = re.compile(rf"(?:(?<=127\.0\.0\.1:)|(?<=port=))({ports})\b")

        plain = {
            str(self.root): RUN_FOLDER,
            f", PID: {os.getpid()}": "",
            f"{shutil.which('bash')}: ": "bash: ",
        }

        # Most text is the same in every task.
        @functools.cache
        def hide(text: str) -> str:
            for varying, fixed in plain.items():
                text = text.replace(varying, fixed)
            return _SCRIPT_FOLDER.sub("", port.sub("PORT", text))

        return _substitute(value, hide)

    def collect(self) -> tuple[dict[str, bytes], list[str]]:
        """The working folder's files, and the names of those that are too large or too many."""
        files: dict[str, bytes] = {}
        left_out: list[str] = []
        room = limits.RECORDED_FILE_BYTES
        for path in sorted(self.work.rglob("*")):
            if path.is_symlink() or not path.is_file():
                continue
            name, size = str(path.relative_to(self.work)), path.stat().st_size
            if size <= room and len(files) < limits.RECORDED_FILES and os.access(path, os.R_OK):
                files[name] = path.read_bytes()
                room -= size
            else:
                left_out.append(name)
        return files, left_out[: limits.RECORDED_FILES]
