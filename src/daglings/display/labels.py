"""Short texts that the plain and the HTML forms share. Each state has a sign, so that none relies on colour."""

import re
from collections import Counter
from datetime import UTC, datetime
from typing import NamedTuple

from daglings.record import Run, TaskRun
from daglings.results import Check, Result

MOST_CHARACTERS = 4000
AS_ABOVE = "(as above)"
# The same error counts as shown, whichever task met it.
_ERROR_ROW = re.compile(r"^error +(?:.*? failed\. )?(.*)", re.MULTILINE)


class StateLabel(NamedTuple):
    sign: str
    words: str
    tone: str
    """Which colour it gets: good, bad, wary or quiet."""

    def __str__(self) -> str:
        return f"{self.sign} {self.words}"


_STATE_LABELS = {
    "success": StateLabel("✓", "success", "good"),
    "failed": StateLabel("✗", "failed", "bad"),
    "upstream_failed": StateLabel("⊘", "upstream_failed", "wary"),
    "skipped": StateLabel("↷", "skipped", "wary"),
    **{
        state: StateLabel("◔", state, "wary")
        for state in ("up_for_retry", "up_for_reschedule", "deferred", "awaiting_input")
    },
    "empty": StateLabel("!", "success, but no task ran", "wary"),
    "running": StateLabel("▶", "running", "wary"),
    "queued": StateLabel("○", "queued", "wary"),
    "scheduled": StateLabel("○", "scheduled", "wary"),
    "broken": StateLabel("✗", "could not start", "bad"),
    "stopped": StateLabel("■", "stopped", "bad"),
    "passed": StateLabel("✓", "passed", "good"),
    "not_started": StateLabel("○", "not started", "quiet"),
    "stale": StateLabel("◐", "changed since its last check", "wary"),
    "missing": StateLabel("?", "file missing", "wary"),
    "error": StateLabel("!", "could not be graded; the cause is not in your answer", "wary"),
}


def state_label(state: str | None) -> StateLabel:
    return _STATE_LABELS.get(state or "") or StateLabel("○", state or "not run", "quiet")


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def state_counts(tasks: list[TaskRun]) -> str:
    counts = Counter(state_label(task.state) for task in tasks)
    return ", ".join(f"{state} ×{number}" if number > 1 else str(state) for state, number in counts.items())


def run_state(run: Run) -> str:
    return "empty" if run.is_empty else run.state


def run_verdict(run: Run) -> str:
    return " · ".join(filter(None, [run.dag_id, state_label(run_state(run)).words]))


def moment(date: datetime) -> str:
    return f"{date.astimezone(UTC):%Y-%m-%d %H:%M} UTC".removesuffix(" 00:00 UTC")


def run_facts(run: Run, with_size: bool = True) -> list[str]:
    if run.state not in ("success", "failed") and not run.triggered_by:
        return []
    date = run.date and moment(run.date)
    # The operator's default is the present moment, which would differ each time.
    if run.date and run.date.microsecond and run.triggered_by == "operator":
        date = "set to the time of the trigger"
    size = [count(len(run.tasks), "task")] if with_size else []
    kind = [] if run.run_type == "manual" else [f"{run.run_type.replace('_', '-')} run"]
    return [*size, *kind, f"logical date {date}" if date else "no logical date"]


def _roughly(seconds: float) -> str:
    """A rounded duration. The exact wait differs between runs, by the time that the tasks really took."""
    for unit, size in (("day", 86_400), ("hour", 3600), ("minute", 60)):
        if seconds >= 1.75 * size:
            return f"about {count(round(seconds / size), unit)}"
    return "a minute or so"


def task_summary(task: TaskRun) -> str:
    parts = [task.operator, state_label(task.state).words]
    if task.tries > 1:
        parts.append(f"{task.tries} tries")
    if task.waited:
        parts.append(f"waited {_roughly(task.waited)} by Airflow's clock")
    return " · ".join(parts)


def result_summary(result: Result) -> str:
    if result.status not in ("passed", "failed") or not result.checks:
        return f"{result.id} · {state_label(result.status).words}"
    passed, total = sum(check.passed for check in result.checks), len(result.checks)
    return f"{result.id} · {'passed · ' if passed == total else ''}{passed} of {total} checks pass"


def result_heading(result: Result) -> str:
    return f"{state_label(result.status).sign} {result_summary(result)}"


def explained(result: Result) -> list[tuple[Check, str]]:
    """Each check with its message, unless that repeats the one before, or has only errors that were shown."""
    last, shown, found = "", set[str](), []
    for check in result.checks:
        errors = set(_ERROR_ROW.findall(check.message))
        is_repeat = check.message == last or (errors and errors <= shown)
        found.append((check, "" if is_repeat else check.message))
        last, shown = check.message or last, shown | errors
    return found


def clip(text: str, most: int = MOST_CHARACTERS) -> str:
    return text if len(text) <= most else f"{text[:most]}… ({len(text):,} characters in all)"


def source_line(run: Run, file: str | None, line: int | None) -> str:
    lines = run.sources.get(file or "", "").split("\n")
    return lines[line - 1].strip() if line and line <= len(lines) else ""
