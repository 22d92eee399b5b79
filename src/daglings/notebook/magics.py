"""The cell magics and their options. A cell's code goes to the engine, and never runs in the kernel."""

import argparse
import contextlib
import re
import shlex
from functools import partial
from pathlib import PurePosixPath
from typing import Any, NoReturn, TypeVar

import msgspec
from IPython.core.error import UsageError
from IPython.core.getipython import get_ipython
from IPython.core.magic import no_var_expand
from msgspec.structs import asdict, replace

from daglings import engine, grading
from daglings.course.finding_lessons import with_lessons
from daglings.course.practice import with_services
from daglings.display import html, text
from daglings.display.template_text import rendered_text
from daglings.engine.templates import Template, render
from daglings.errors import DaglingsError, did_you_mean
from daglings.inputs import add_scheduler_options, backfill_of, parse_date, parse_object, parse_runs
from daglings.notebook import cells, live_run
from daglings.notebook.widgets import plain_errors, show
from daglings.record import COURSE_DATE, VARYING_TIME, Inputs, Place, Request, Run

_Value = TypeVar("_Value")

_CELL_SECONDS = 20
_MOST_SECONDS = 86_400
CELL_FILE = "cell.py"

# Times that differ between runs. nbval compares the plain form of an output, so that form leaves them out.
_CLOCK_READINGS = re.compile(r"(?<='responded_at': ')[^']+|" + VARYING_TIME)

_MAPPINGS = ("conf", "variables", "connections", "env", "data", "services", "answers")
_RUNNING_FUNCTIONS = {"rerun", "run_file"}
_NO_DAG = "No `%%dag` cell was found above this one. Write one there, and run it."


class _NotebookState:
    """What was last defined and run in this kernel. The cells above the running one come first, if they are known."""

    def __init__(self) -> None:
        self.files: dict[str, str] = {}
        self.request: Request | None = None
        self.run: Run | None = None


_state = _NotebookState()


def register() -> None:
    if shell := get_ipython():
        cells.register(shell)
        for magic in (dag, dagfile, template):
            shell.register_magic_function(no_var_expand(magic), "cell")
        grading.warm_up()


@plain_errors()
def dag(line: str, cell: str) -> None:
    """Run this cell as a DAG file on real Airflow, and show what happened.

    --date 2025-03-14 | --no-date    the logical date
    --conf '{"key": "value"}'        JSON, or the name of a dict; so too --variables, --connections, --env
    --data NAME                      a dict of files to put in the working folder
    --live                           run in the background, and wait for you when a person is needed
    --answers JSON, --services JSON  what scripted people and practice services do
    --other-dags                     also execute the runs that assets and operators start
    --runs '[{"dag_id": "prices"}]'  more runs, each with any of dag_id, date, conf, after, scheduled, state
    --pools '{"site": 1}'            pools, and their slots
    --backfill FROM TO               with --max-active-runs N, --run-backwards, --reprocess-behavior WHICH
    --timeout SECONDS, --dag-id ID, --parse-only
    """
    _state.request = request = _dag_request(line, cell)
    if request.live:
        live_run.start(request, partial(_remember, cells.current()))
    else:
        run_and_show(request)


def _dag_request(line: str, cell: str) -> Request:
    parser = CellOptions("%%dag")
    parser.add_argument("--timeout", type=float)
    parser.add_argument("--dag-id")
    parser.add_argument("--parse-only", action="store_true")
    parser.add_argument("--live", action="store_true")
    parser.add_argument("--runs", type=_runs, default=[])
    parser.add_mapping("pools")
    add_scheduler_options(parser)
    options, files = parser.read(line), dag_files()
    if options.timeout is not None and not 0 < options.timeout <= _MOST_SECONDS:
        parser.error(f"--timeout needs a number of seconds, above 0 and up to {_MOST_SECONDS}")
    return Request(
        dag_file=CELL_FILE,
        # The blank line replaces the magic's line, so that line numbers match the cell's.
        files=files | {CELL_FILE: f"\n{cell}"},
        inputs=to_inputs(vars(options) | {"backfill": backfill_of(options)}, files),
        timeout=options.timeout or _CELL_SECONDS,
        timeout_per_task=options.timeout is None,
        dag_id=options.dag_id,
        parse_only=options.parse_only,
        live=options.live,
    )


def _runs(text: str) -> list[Any]:
    return _from_the_notebook(text, list, "--runs") if text.isidentifier() else parse_runs(text)


def _from_the_notebook(name: str, kind: type[_Value], option: str) -> _Value:
    cells.define([name])
    if not isinstance(value := cells.namespace().get(name), kind):
        raise DaglingsError(
            f"{option} {name}: the notebook has no {kind.__name__} of that name. Make one in a cell above."
        )
    return value


@plain_errors()
def dagfile(line: str, cell: str) -> None:
    """`%%dagfile scripts/load.sh` puts this cell beside the DAG of every later `%%dag` cell."""
    name = _file_name(line)
    _state.files[name] = cell
    print(f"{name} is now in the DAG folder.")


def _file_name(line: str) -> str:
    path = PurePosixPath(line.strip())
    if not path.name or path.is_absolute() or ".." in path.parts:
        raise DaglingsError("Give the file a name inside the DAG folder, as in `%%dagfile scripts/load.sh`.")
    return str(path)


@plain_errors()
def template(line: str, cell: str) -> None:
    """Have Airflow render this cell. It takes --params and --native, and the inputs that `%%dag` takes."""
    parser = CellOptions("%%template")
    parser.add_mapping("params")
    parser.add_argument("--native", action="store_true")
    options, files = parser.read(line), dag_files()
    inputs = to_inputs(vars(options), files)
    given = Template(text=cell.removesuffix("\n"), params=options.params, native=options.native)
    rendered = render(replace(given, inputs=inputs, files=files))
    if rendered.place and not rendered.place.file:
        # The cell's own numbers count the line with the magic on it.
        place = Place("", rendered.place.line + 1, f"\n{rendered.place.template}")
        rendered = replace(rendered, place=place)
    show(text.printable(rendered_text(rendered)), html.styled("rendered.html", rendered=rendered))


def dag_files() -> dict[str, str]:
    """The `%%dagfile` cells that are above this one or have run. Of two with one name, the nearest above is taken."""
    files = dict(_state.files)
    for cell in cells.above("dagfile"):
        # Such a cell says what is wrong with it when it is run.
        with contextlib.suppress(DaglingsError, UsageError):
            line, body = cell.magic_arguments()
            files[_file_name(line)] = body
    return files


def last_request(**changes: Any) -> Request:
    """The request of the `%%dag` cell above, with this cell's `%%dagfile` files and these changed inputs."""
    dags = cells.above("dag")
    if (request := _request_of(dags[-1]) if dags else _state.request) is None:
        raise DaglingsError(_NO_DAG)
    files = dag_files()
    inputs = to_inputs(asdict(request.inputs) | known_inputs(changes), files)
    return replace(request, inputs=inputs, files=request.files | files, live=False)


def _request_of(cell: cells.Cell) -> Request:
    with cells.at(cell):
        return _dag_request(*cell.magic_arguments())


def known_inputs(keywords: dict[str, Any]) -> dict[str, Any]:
    """The keywords of a function that takes a run's inputs. A misspelt one is an error."""
    for name in keywords.keys() - set(Inputs.__struct_fields__):
        raise DaglingsError(
            f"A run has no input called {name}.{did_you_mean(name, Inputs.__struct_fields__)}"
        )
    return keywords


@plain_errors()
def rerun(**inputs: Any) -> None:
    """Run the `%%dag` cell above again with other inputs, such as `conf={...}` or `date="2025-12-31"`."""
    run_and_show(last_request(**inputs))


@plain_errors()
def last_run() -> Run:
    """The record of the nearest run above. If its cell has not run in this kernel, the run is made now."""
    if run := cells.current().run or _run_above() or _state.run:
        return run
    raise DaglingsError(_NO_DAG)


def _run_above() -> Run | None:
    for cell in reversed(cells.current().above):
        if not cells.run_of(cell) and (cell.magic == "dag" or cell.names.needed & _RUNNING_FUNCTIONS):
            if cell.magic == "dag" and _request_of(cell).live:
                raise DaglingsError(
                    "The `--live` run above has not ended. Run that cell, and answer it first."
                )
            cells.run_unseen(cell)
        if run := cells.run_of(cell):
            return run
    return None


def _remember(execution: cells.Execution, run: Run) -> None:
    _state.run = execution.run = run


def run_and_show(request: Request) -> None:
    run = with_lessons(engine.run(request))
    _remember(cells.current(), run)
    show(_CLOCK_READINGS.sub("…", text.run_text(run)), html.styled("run.html", run=run))


class CellOptions(argparse.ArgumentParser):
    def __init__(self, magic: str) -> None:
        super().__init__(prog=magic, add_help=False, allow_abbrev=False)
        self.add_argument("--date", type=parse_date, default=COURSE_DATE)
        self.add_argument("--no-date", dest="date", action="store_const", const=None)
        self.add_argument("--run-after", type=parse_date)
        for name in _MAPPINGS:
            self.add_mapping(name)
        for name in ("--variables-file", "--connections-file"):
            self.add_argument(name, metavar="DAGFILE")

    def add_mapping(self, name: str) -> None:
        """An option that takes a JSON object, or the name of a dict in the notebook."""
        self.add_argument(f"--{name}", type=lambda text: self._mapping(text, f"--{name}"), default={})

    def _mapping(self, text: str, option: str) -> dict[str, Any]:
        return _from_the_notebook(text, dict, option) if text.isidentifier() else parse_object(text, option)

    def read(self, line: str) -> argparse.Namespace:
        try:
            words = shlex.split(line)
        except ValueError:
            self.error("A quote is not closed. Put JSON in single quotes")
        known = [name for action in self._actions for name in action.option_strings]
        for name in (word.partition("=")[0] for word in words if re.match(r"--?[A-Za-z]", word)):
            if name not in known:
                advice = did_you_mean(name, known) or f" It has {', '.join(known)}."
                raise DaglingsError(f"`{self.prog}` has no option {name}.{advice}")
        options, left_over = self.parse_known_args(words)
        if left_over:
            self.error(f"{left_over[0]} belongs to no option. Put a value that has spaces in single quotes")
        return options

    def error(self, message: str) -> NoReturn:
        raise DaglingsError(f"`{self.prog}`: {message}. `{self.prog}?` in a new cell lists the options.")


def to_inputs(given: dict[str, Any], files: dict[str, str]) -> Inputs:
    """Inputs from a cell's options or a function's keywords. `files` are the `%%dagfile` cells so far."""
    fields = {name: value for name, value in given.items() if name in Inputs.__struct_fields__}
    for name in ("date", "run_after"):
        if isinstance(fields.get(name), str):
            fields[name] = parse_date(fields[name])
    for name in ("variables_file", "connections_file"):
        if isinstance(file := fields.get(name), str):
            if file not in files:
                raise DaglingsError(f"There is no {file}. Put a `%%dagfile {file}` cell above, and run it.")
            fields[name] = {"name": file, "text": files[file]}
    if not isinstance(data := fields.get("data", {}), dict):
        raise DaglingsError('data must be a dict of files, such as {"a.csv": "its text"}.')
    fields["data"] = {name: text.encode() if isinstance(text, str) else text for name, text in data.items()}
    try:
        return with_services(msgspec.json.decode(msgspec.json.encode(fields), type=Inputs))
    except (msgspec.ValidationError, TypeError) as error:
        raise DaglingsError(f"A run's inputs must be plain JSON values: {error}.") from None
