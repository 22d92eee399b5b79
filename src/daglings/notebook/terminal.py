"""Runs Airflow's own command line, or ours, on a project that is made of `%%dagfile project/...` cells."""

import contextlib
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

from daglings import engine
from daglings.display import html, text
from daglings.display.labels import state_label
from daglings.engine.home import empty_database
from daglings.errors import DaglingsError
from daglings.files import write_atomically
from daglings.notebook import magics
from daglings.notebook.widgets import plain_errors, show
from daglings.record import Request

__all__ = ["terminal"]

PROJECT = "project"
_SECONDS = 180
_SHOWN_BYTES = 100_000
# In KB. Without it, a command that prints and never ends would fill the disk.
_FILE_LIMIT = "ulimit -f 100000\n"
# No AIRFLOW variable is passed on, since it might point at a database that matters.
_INHERITED = ("PATH", "HOME", "LANG", "LC_ALL", "DAGLINGS_")
_PROGRAMS = "".join(f'{name}() {{ "$0" -P -m {name} "$@"; }}\n' for name in ("airflow", "daglings"))
_SETTINGS = {
    "AIRFLOW__CORE__LOAD_EXAMPLES": "False",
    "AIRFLOW__LOGGING__LOGGING_LEVEL": "WARNING",
    # One of Airflow's own libraries gives a deprecation warning.
    "AIRFLOW__LOGGING__NAMESPACE_LEVELS": "py.warnings=ERROR",
    "NO_COLOR": "1",
    "COLUMNS": "94",
    "PYTHONUNBUFFERED": "1",
}
# After `tasks test`, Airflow closes an async connection in the wrong way, and SQLAlchemy logs a long traceback.
_LOCAL_SETTINGS = {
    f"{PROJECT}/config/airflow_local_settings.py": (
        'import logging as _logging\n_logging.getLogger("sqlalchemy.pool").setLevel("CRITICAL")\n'
    )
}
# nbval compares the plain form of an output, so that form leaves out when a line was logged.
_TIMESTAMP = re.compile(r"^\d{4}-\d\d-\d\dT[\d:.]+Z ", re.MULTILINE)


@plain_errors()
def terminal(command: str) -> None:
    """Run a shell command in a new copy of `project/`. That folder is Airflow's home, and has an empty database."""
    prefix = f"{PROJECT}/"
    files = {name: body for name, body in magics.dag_files().items() if name.startswith(prefix)}
    if not files:
        raise DaglingsError(f"There is no project yet. Put a `%%dagfile {prefix}dags/NAME.py` cell above.")
    code, output = run_command(command, files)
    state, summary = "failed" if code else "passed", f"exit code {code}"
    plain = f"{state_label(state).sign} {summary}\n{_TIMESTAMP.sub('', output)}".rstrip()
    rich = html.styled("terminal.html", state=state, summary=summary, output=text.printable(output))
    show(text.printable(plain), rich)


def run_command(command: str, files: dict[str, str]) -> tuple[int, str]:
    """The exit code, and what was printed."""
    # The engine makes the empty database as it starts. Copying it saves an `airflow db migrate`.
    engine.run(Request(dag_file="empty.py", files={"empty.py": ""}, parse_only=True))
    # Not $TMPDIR, since the length of the path decides how Airflow lays out a table.
    with tempfile.TemporaryDirectory(dir="/tmp") as scratch, tempfile.TemporaryFile() as output:
        top = Path(scratch).resolve()
        for name, body in (_LOCAL_SETTINGS | files).items():
            write_atomically(top / name, body.encode())
        shutil.copy(empty_database(version("apache-airflow-core")), top / PROJECT / "airflow.db")
        inherited = {name: value for name, value in os.environ.items() if name.startswith(_INHERITED)}
        process = subprocess.Popen(
            ["bash", "-c", _FILE_LIMIT + _PROGRAMS + command, sys.executable],
            cwd=top / PROJECT,
            env=inherited | _SETTINGS | {"AIRFLOW_HOME": str(top / PROJECT)},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        try:
            code = process.wait(_SECONDS)
        except subprocess.TimeoutExpired:
            raise DaglingsError(
                f"The command was stopped after {_SECONDS} seconds. Use one that ends by itself."
            ) from None
        finally:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        output.seek(0)
        printed = output.read(_SHOWN_BYTES).decode(errors="replace").replace(str(top), "")
        return code, printed + "\n… The rest of the output is left out." * bool(output.read(1))
