"""Reads a check's failure: whose fault it is, what the check was looking at, and what it found."""

import ast
import re
import traceback
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

import pytest

from daglings.grading import differences
from daglings.grading.differences import Comparison
from daglings.grading.report import CheckCase, GradedRun, Rows
from daglings.grading.submission import CouldNotRun, Mistake
from daglings.record import NoSuchTask

# What `pytest.fail` raises, and `pytest.raises` if nothing was raised.
_Failed = pytest.fail.Exception
# Parts of a record whose values do not say what they are.
_SUBJECTS = {
    ".waits_for(": "These are the tasks that it waits for.",
    ".history": "This is how the task ended, each time that it ran.",
}
_STATES = ("success", "failed", "skipped", "upstream_failed", "up_for_retry", "up_for_reschedule", "deferred")


def is_about_the_answer(failure: BaseException, has_run: bool) -> bool:
    """False when the grader or the engine is at fault."""
    if isinstance(failure, AttributeError) and _is_never_the_answers(failure.obj):
        return False
    # `verify` and `grade` show that a grader copes with the solution, so any other value is a wrong answer.
    tripped = isinstance(failure, LookupError | TypeError | ValueError | AttributeError | FileNotFoundError)
    return isinstance(failure, AssertionError) or (has_run and (tripped or isinstance(failure, _Failed)))


def _is_never_the_answers(value: object) -> bool:
    """A module, a record or a fixture. A missing attribute of one is a typing mistake in the grader."""
    return isinstance(value, ModuleType) or type(value).__module__.startswith("daglings.")


def failed_case(
    grader: Path, name: str, failure: BaseException, comparison: Comparison | None, runs: list[GradedRun]
) -> CheckCase:
    frames = traceback.extract_tb(failure.__traceback__)
    frame = next((one for one in reversed(frames) if one.filename == str(grader)), frames[-1])
    lines = _source(grader).split("\n")[(frame.lineno or 1) - 1 : frame.end_lineno]
    asserted = "\n".join(lines) if frame.filename == str(grader) else ""
    is_compared = isinstance(failure, AssertionError) and comparison and comparison.operator == "=="
    return CheckCase(
        name=name,
        runs=runs,
        verdict=_verdict(failure, comparison, asserted),
        asserted=asserted,
        watched=_watched(grader, name.partition("[")[0]),
        is_about_the_graph=isinstance(failure, NoSuchTask) or ".waits_for(" in asserted,
        is_distinctive=bool(is_compared and comparison and _is_distinctive(comparison.left)),
        cause=failure.finding(f"{grader.stem.removeprefix('test_')}.py")
        if isinstance(failure, Mistake)
        else None,
    )


@cache
def _source(grader: Path) -> str:
    return grader.read_text(encoding="utf-8")


@cache
def _watched(grader: Path, check: str) -> list[str]:
    """The attributes and the one-word texts in a check, and in the grader's code that is not a check."""
    parts = [
        node
        for node in ast.parse(_source(grader)).body
        if (name := getattr(node, "name", "")) == check or not name.startswith("test")
    ]
    nodes = [node for part in parts for node in ast.walk(part)]
    texts = [node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)]
    attributes = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
    return sorted(attributes.union(text for text in texts if re.fullmatch(r"\w+", text)))


def _is_distinctive(value: Any) -> bool:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple | set):
        return any(map(_is_distinctive, value))
    return bool(value) and value is not True and str(value).strip() not in ("", "None", *_STATES)


def _verdict(failure: BaseException, comparison: Comparison | None, asserted: str) -> Rows:
    if isinstance(failure, CouldNotRun):
        return []
    if isinstance(failure, NoSuchTask | FileNotFoundError | _Failed):
        return [("problem", str(failure))]
    if not isinstance(failure, AssertionError):
        return [("problem", f"The result is not in the form that the task asks for ({failure!r}).")]
    # pytest puts the grader's own message first, and then source code.
    note = f"\n{failure}".partition("\nassert ")[0].strip().replace("\n  ", "\n")
    if not comparison:
        return [("note", note)]
    subject = next((words for part, words in _SUBJECTS.items() if part in asserted), "")
    return [*differences.describe(comparison), ("note", note or subject)]
