"""The sign and the words for each state, so that no display relies on colour alone."""

from datetime import UTC
from typing import NamedTuple

from daglings.record import Run, TaskRun
from daglings.results import Check, Result

MOST_CHARACTERS = 4000
AS_ABOVE = "(as above)"


class Mark(NamedTuple):
    sign: str
    words: str
    tone: str
    """good, bad, wary or quiet."""

    def __str__(self) -> str:
        return f"{self.sign} {self.words}"


_MARKS = {
    "success": Mark("✓", "success", "good"),
    "failed": Mark("✗", "failed", "bad"),
    "upstream_failed": Mark("⊘", "upstream_failed", "wary"),
    "skipped": Mark("↷", "skipped", "wary"),
    **{
        state: Mark("◔", state, "wary")
        for state in ("up_for_retry", "up_for_reschedule", "deferred", "awaiting_input")
    },
    "running": Mark("▶", "running", "wary"),
    "broken": Mark("✗", "could not start", "bad"),
    "stopped": Mark("■", "stopped", "bad"),
    "passed": Mark("✓", "passed", "good"),
    "not_started": Mark("○", "not started", "quiet"),
    "stale": Mark("◐", "changed since its last check", "wary"),
    "missing": Mark("?", "file missing", "wary"),
    "error": Mark("!", "could not be graded, through no fault of yours", "wary"),
}


def mark(state: str | None) -> Mark:
    return _MARKS.get(state or "") or Mark("○", state or "not run", "quiet")


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def run_verdict(run: Run) -> str:
    return " · ".join(filter(None, [run.dag_id, mark(run.state).words]))


def run_facts(run: Run) -> list[str]:
    if run.state not in ("success", "failed"):
        return []
    date = run.date and f"{run.date.astimezone(UTC):%Y-%m-%d %H:%M} UTC".removesuffix(" 00:00 UTC")
    return [count(len(run.tasks), "task"), f"logical date {date}" if date else "no logical date"]


def _roughly(seconds: float) -> str:
    """Rounded, since the real seconds that tasks take come off a wait."""
    for unit, size in (("day", 86_400), ("hour", 3600), ("minute", 60)):
        if seconds >= 1.75 * size:
            return f"about {count(round(seconds / size), unit)}"
    return "a minute or so"


def task_summary(task: TaskRun) -> str:
    parts = [task.operator, mark(task.state).words]
    if task.tries > 1:
        parts.append(f"{task.tries} tries")
    if task.waited:
        parts.append(f"waited {_roughly(task.waited)} by Airflow's clock")
    return " · ".join(parts)


def result_summary(result: Result) -> str:
    if result.status not in ("passed", "failed") or not result.checks:
        return f"{result.id} · {mark(result.status).words}"
    passed, total = sum(check.passed for check in result.checks), len(result.checks)
    return f"{result.id} · {'passed · ' if passed == total else ''}{passed} of {total} checks pass"


def explained(result: Result) -> list[tuple[Check, str]]:
    """Each check, and its message unless that repeats the last. A broken import fails them all alike."""
    last, found = "", []
    for check in result.checks:
        found.append((check, "" if check.message == last else check.message))
        last = check.message or last
    return found


def clip(text: str, most: int = MOST_CHARACTERS) -> str:
    return text if len(text) <= most else f"{text[:most]}… ({len(text):,} characters in all)"


def source_line(run: Run, file: str | None, line: int | None) -> str:
    lines = run.sources.get(file or "", "").split("\n")
    return lines[line - 1].strip() if line and line <= len(lines) else ""
