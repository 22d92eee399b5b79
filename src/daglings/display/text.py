"""Plain text, for terminals, nbval and git hosts."""

import re
import textwrap

from daglings.display.marks import (
    clip,
    mark,
    result_summary,
    run_facts,
    run_verdict,
    source_line,
    task_summary,
)
from daglings.display.rows import Row, task_rows
from daglings.record import Error, Finding, Run, TaskRun
from daglings.results import Result

_SHOWN_LINES = 40
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Spell out control characters, so that a task's output cannot drive the terminal."""
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], text)


def run_text(run: Run, traceback: bool = False) -> str:
    blocks = [" · ".join([f"{mark(run.state).sign} {run_verdict(run)}", *run_facts(run)])]
    if run.parse_output:
        blocks.append("While the file was parsed\n" + aligned([("output", _lines(run.parse_output))]))
    if run.state != "broken":
        blocks += [_task_text(run, task, traceback) for task in run.tasks]
    if run.error:
        blocks.append(_error_text(run, run.error, traceback))
    if run.files or run.files_left_out:
        blocks.append(f"Working folder: {', '.join([*run.files, *run.files_left_out])}")
    return printable("\n\n".join([*blocks, *map(finding_text, run.findings)]))


def _task_text(run: Run, task: TaskRun, traceback: bool) -> str:
    after = f" · after {', '.join(task.upstream)}" if task.upstream else ""
    rows = [_row_text(row) for row in task_rows(task)]
    if task.error:
        rows.append(("error", _error_text(run, task.error, traceback)))
    return f"{mark(task.state).sign} {task.name} · {task_summary(task)}{after}\n{aligned(rows)}".rstrip()


def _row_text(row: Row) -> tuple[str, str]:
    if row.kind == "output":
        return row.label, _lines(row.text.split("\n"))
    return f"  {row.label}" if row.kind == "rendered" else row.label, row.text


def _error_text(run: Run, error: Error, traceback: bool) -> str:
    place = f"\n{error.place}  {source_line(run, error.file, error.line)}" if error.place else ""
    return f"{error}{place}" + (f"\n\n{error.traceback}" if traceback and error.traceback else "")


def _lines(lines: list[str]) -> str:
    more = [f"… and {len(lines) - _SHOWN_LINES} more lines"] if len(lines) > _SHOWN_LINES + 1 else []
    return "\n".join(map(clip, [*lines[:_SHOWN_LINES], *more, lines[-1]] if more else lines))


def aligned(rows: list[tuple[str, str]]) -> str:
    width = max((len(label) for label, _ in rows), default=0) + 4
    return "\n".join(
        f"  {label}".ljust(width) + text.replace("\n", "\n" + " " * width) for label, text in rows
    )


def finding_text(finding: Finding) -> str:
    words = f"{finding.message} {finding.fix} (Lesson {finding.lesson})"
    body = textwrap.fill(words, 96, break_long_words=False, break_on_hyphens=False)
    return f"➤ {finding.file}:{finding.line}\n{textwrap.indent(body, '  ')}"


def result_text(result: Result) -> str:
    blocks = [result.message] if result.message else []
    seen = set()
    for check in result.checks if result.status != "passed" else []:
        # One broken import fails every check in the same words.
        details = "" if check.message in seen else textwrap.indent(check.message, "    ")
        seen.add(check.message)
        blocks.append(f"{'✓' if check.passed else '✗'} {check.title}\n{details}".rstrip())
    body = "\n\n".join(filter(None, ["\n".join(blocks), *map(finding_text, result.findings)]))
    heading = f"{mark(result.status).sign} {result_summary(result)}"
    return printable(f"{heading}\n\n{textwrap.indent(body, '  ')}".rstrip())
