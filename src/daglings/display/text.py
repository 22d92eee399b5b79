"""Plain text, for terminals, nbval and git hosts."""

import json
import re
import shlex
import textwrap

from daglings.display import labels
from daglings.display.labels import clip, state_label
from daglings.display.mail import mail_sections
from daglings.display.rows import Row, run_rows, task_rows
from daglings.display.runs import overview, shown_runs
from daglings.record import Assumption, Error, Finding, Run, TaskRun
from daglings.results import Check, Result

_SHOWN_LINES = 40
_WIDTH = 94
# With the heading and the pointer to the task, a failed check then takes 25 lines.
_RESULT_LINES = 21
_FEWEST_EVIDENCE_LINES = 8
_INPUT_ROWS = re.compile(r"(?P<kept>)\n {4}(ran with|input) .*(\n {5}.*)*")
_SECOND_ERROR = re.compile(r"(?P<kept>\n {4}error .*?)\n {4}error .*", re.DOTALL)
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Escape control characters, so that a task's output cannot control the terminal."""
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], text)


def run_text(run: Run, traceback: bool = False) -> str:
    blocks = [
        block for one in shown_runs(run) for block in _run_blocks(one.run, traceback, bool(run.other_runs))
    ]
    if run.other_runs:
        heading, lines = overview(run)
        rows = [
            " · ".join([f"  {state_label(state).sign} {verdict}", *facts]) for state, verdict, facts in lines
        ]
        blocks.insert(0, "\n".join([heading, *rows]))
    if assumed := list(dict.fromkeys(one for task in run.tasks for one in task.assumed)):
        blocks.append(assumptions_text(assumed))
    blocks += [f"{heading}\n{aligned(rows)}" for heading, rows in mail_sections(run)]
    if run.files or run.files_left_out:
        blocks.append(f"Working folder: {', '.join([*run.files, *run.files_left_out])}")
    return printable("\n\n".join([*blocks, *map(finding_text, run.findings)]))


def _run_blocks(run: Run, traceback: bool, is_one_of_several: bool) -> list[str]:
    blocks = [
        " · ".join(
            [f"{state_label(labels.run_state(run)).sign} {labels.run_verdict(run)}", *labels.run_facts(run)]
        )
    ]
    if run.parse_output:
        blocks.append("While the file was parsed\n" + aligned([("output", _lines(run.parse_output))]))
    if run.state != "broken":
        blocks += [_task_text(run, task, traceback) for task in run.tasks]
    outside = [*map(_row_text, run_rows(run)), *_callback_rows(run, run, traceback)]
    if outside:
        blocks.append(f"Outside the tasks\n{aligned(outside)}")
    if run.error:
        blocks.append(_error_text(run, run.error, traceback))
    blocks += [_filled(f"Note: {note}").lstrip() for note in run.notes]
    if is_one_of_several:
        return [f"{blocks[0]}\n" + textwrap.indent("\n".join(blocks[1:]), "    ")]
    return blocks


def _task_text(run: Run, task: TaskRun, traceback: bool) -> str:
    after = f" · after {', '.join(task.upstream)}" if task.upstream else ""
    rows = [_row_text(row) for row in task_rows(task)]
    if task.error:
        rows.append(("error", _error_text(run, task.error, traceback)))
    rows += _callback_rows(run, task, traceback)
    return f"{state_label(task.state).sign} {task.name} · {labels.task_summary(task)}{after}\n{aligned(rows)}".rstrip()


def _callback_rows(run: Run, owner: Run | TaskRun, traceback: bool) -> list[tuple[str, str]]:
    return [
        ("callback", f"{failed.argument} failed. {_error_text(run, failed.error, traceback)}")
        for failed in owner.callback_errors
    ]


def _row_text(row: Row) -> tuple[str, str]:
    if row.kind == "output":
        return row.label, _lines(row.text.split("\n"))
    return f"  {row.label}" if row.kind == "rendered" else row.label, row.text


def _error_text(run: Run, error: Error, traceback: bool) -> str:
    place = f"\n{error.place}  {labels.source_line(run, error.file, error.line)}" if error.place else ""
    return f"{error}{place}" + (f"\n\n{error.traceback}" if traceback and error.traceback else "")


def _lines(lines: list[str]) -> str:
    more = [f"… and {len(lines) - _SHOWN_LINES} more lines"] if len(lines) > _SHOWN_LINES + 1 else []
    return "\n".join(map(clip, [*lines[:_SHOWN_LINES], *more, lines[-1]] if more else lines))


def aligned(rows: list[tuple[str, str]]) -> str:
    width = max((len(label) for label, _ in rows), default=0) + 4
    return "\n".join(
        f"  {label}".ljust(width) + text.replace("\n", "\n" + " " * width) for label, text in rows
    )


def assumptions_text(assumed: list[Assumption]) -> str:
    if not assumed:
        return ""
    return "Assumed, and how to give each\n" + aligned([(one.placeholder, _option(one)) for one in assumed])


def _option(assumed: Assumption) -> str:
    name = assumed.name
    return {
        "xcom": f"--xcom {shlex.quote(f'{name}=JSON')}",
        "variable": f"--variables FILE, or --env {shlex.quote(f'AIRFLOW_VAR_{name.upper()}=VALUE')}",
        "connection": f"--connections FILE, or --env {shlex.quote(f'AIRFLOW_CONN_{name.upper()}=URI')}",
        "context": "only a real run has it",
    }.get(assumed.kind, f"--conf {shlex.quote(json.dumps({name: '...'}))}")


def finding_text(finding: Finding) -> str:
    paragraphs = [_filled(finding.message), *([_filled(f"Fix: {finding.fix}")] if finding.fix else [])]
    lesson = f" · lesson {finding.lesson}" if finding.lesson else ""
    return "\n".join([f"➤ {_place(finding)}{lesson}", *paragraphs])


def _place(finding: Finding) -> str:
    return f"{finding.file}:{finding.line}" if finding.line else finding.file


def _filled(words: str) -> str:
    """An indented paragraph, whose lines never break inside `code`."""
    lines = [" "]
    for word in re.findall(r"(?:`[^`\n]*`|\S)+", words):
        if lines[-1].strip() and len(lines[-1]) + len(word) >= _WIDTH:
            lines.append(" ")
        lines[-1] += f" {word}"
    return "\n".join(lines)


def result_text(result: Result, whole: bool = False) -> str:
    """The causes, then the failed checks. Unless `whole`, what matters least is left out of a long one."""
    blocks = [result.message, *(map(finding_text, result.findings) if whole else _causes(result.findings))]
    checks = labels.explained(result) if result.status != "passed" else []
    if result.status == "failed":
        checks = [(check, details) for check, details in checks if not check.passed]
    room = _RESULT_LINES - sum(block.count("\n") + 2 for block in blocks if block)
    forms = _shorter_forms(checks, has_cause=bool(result.findings))
    if result.findings and room > _FEWEST_EVIDENCE_LINES:
        forms.append("\n".join([*forms[-1].split("\n")[: room - 1], "    …"]))
    fitting = (form for form in forms if whole or result.status != "failed" or form.count("\n") < room)
    body = "\n\n".join(filter(None, [*blocks, next(fitting, forms[-1])]))
    return printable(f"{labels.result_heading(result)}\n\n{textwrap.indent(body, '  ')}".rstrip())


def _causes(findings: list[Finding]) -> list[str]:
    """Of several findings of one kind, the first is told in full, and the others by their places."""
    by_kind: dict[str, list[Finding]] = {}
    for finding in findings:
        by_kind.setdefault(finding.kind, []).append(finding)
    return [
        finding_text(first) + f"\n  Also at {', '.join(map(_place, others))}." * bool(others)
        for first, *others in by_kind.values()
    ]


def _shorter_forms(checks: list[tuple[Check, str]], has_cause: bool) -> list[str]:
    """The checks with all their evidence, and then with less and less of it."""
    titles = [f"{'✓' if check.passed else '✗'} {check.title}" for check, _ in checks]
    full = [
        f"{title} {labels.AS_ABOVE}"
        if check.message and not details
        else f"{title}\n{textwrap.indent(details, '    ')}".rstrip()
        for title, (check, details) in zip(titles, checks, strict=True)
    ]
    forms = [full[:shown] + titles[shown:] for shown in range(len(full), 0, -1)] or [[]]
    if titles[2:]:
        forms.append([full[0], f"… and {len(titles) - 1} more checks that fail"])
    if has_cause and full:
        for rows in (_INPUT_ROWS, _SECOND_ERROR):
            forms.append([rows.sub(lambda found: found["kept"], forms[-1][0]), *forms[-1][1:]])
    return ["\n".join(form) for form in forms]
