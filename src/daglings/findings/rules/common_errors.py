"""Errors that one table explains, and missing files."""

import re
import tomllib
from pathlib import Path, PurePath

from daglings.findings.analysis.names import closest
from daglings.findings.analysis.python import last_name, mentioned, texts_in
from daglings.findings.analysis.run import Analysis
from daglings.findings.evidence import Turn
from daglings.findings.rule import Hits, rule
from daglings.record import WORK_FOLDER

_ERRORS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))["errors"]
_WRITERS = {"write_text", "write_bytes", "to_csv", "to_parquet", "mkdir", "touch"}


def _file_advice(analysis: Analysis, turn: Turn, name: str) -> tuple[str, str] | None:
    node, shown = analysis.diagnosis(turn).node, analysis.show(name)
    if "{{" in name:
        message = (
            f"{shown} still has its braces. Airflow renders a task's arguments, and no text inside its code."
        )
        return message, "Pass the path to the task as an argument."
    if any(frame.module == "subprocess" for frame in turn.failure.frames):
        message = f"{shown} is one string, so all of it is read as the name of a program."
        return (
            (message, "Give a list, with the program and each argument as an item.") if " " in name else None
        )
    if last_name(node) in _WRITERS or {*texts_in(node)} & {"w", "a", "wb", "x"}:
        fix = "Create it first: `path.parent.mkdir(parents=True, exist_ok=True)`."
        return f"The folder for {shown} does not exist, and writing does not create it.", fix
    if not name.startswith("/") and "__file__" not in mentioned(node) and analysis.files_named(name):
        message = f"{shown} is beside the DAG file, but a relative path starts at the task's working folder."
        return message, "Start the path at `Path(__file__).parent`."
    if name.startswith("~"):
        return "Only a shell turns `~` into the home folder.", "Call `.expanduser()` on the `Path`."
    if name in analysis.run.files:
        fix = "Put the task that writes it upstream of this one, with `>>`."
        return f"{shown} was written only after this task had looked for it.", fix
    # Names that differ only in their digits are those of other days.
    meant = closest(name, analysis.run.files, 0.85)
    if meant and re.findall(r"\d+", meant) == re.findall(r"\d+", name):
        return f"There is no {shown}, but there is `{meant}`.", "Use the same name in both places."
    return None


@rule("failure", "`FileNotFoundError`, in Python", is_general=True)
def file_not_found(analysis: Analysis, turn: Turn) -> Hits:
    """A relative path does not start at the DAG file, and writing a file does not create its folder."""
    error = turn.failure.error
    if isinstance(error, FileNotFoundError) and isinstance(error.filename, str | PurePath):
        name = analysis.evidence.hide_secrets(str(error.filename)).removeprefix(f"{WORK_FOLDER}/")
        if advice := _file_advice(analysis, turn, name):
            yield analysis.diagnosis(turn).place(), *advice


@rule(
    "failure",
    "Another frequent error, such as `can't compare offset-naive and offset-aware`",
    is_general=True,
)
def common_error(analysis: Analysis, turn: Turn) -> Hits:
    """The error's own words do not give the cause. `rules/common_errors.toml` lists these."""
    failure = analysis.diagnosis(turn)
    for entry in _ERRORS:
        if found := re.match(entry["error"], f"{turn.failure.type}: {turn.failure.message}"):
            given = failure.arguments(entry["at"]) if "at" in entry else []
            place = given[0].place if given else failure.place()
            topic = entry.get("topic")
            topic = failure.topic or topic if topic == "expressions" else topic
            yield place, found.expand(entry["message"]), found.expand(entry["fix"]), topic
            return
