"""An XCom that is not the value meant."""

import ast
import json
import re

from daglings.findings.case import Case
from daglings.findings.code import inside, last_name
from daglings.findings.evidence import Pull, Turn
from daglings.findings.kind import Hits, finding
from daglings.findings.values import ABOUT_TEXT, receivers, said


@finding("task", 8, "A pull gives `['value']`, in brackets")
def list_of_one_task(case: Case, turn: Turn) -> Hits:
    """A list of task ids gives a list of values, even with one id in it."""
    for pull in turn.pulls:
        if not (isinstance(pull.task_ids, list) and len(pull.task_ids) == 1 and pull.site):
            continue
        name, line = pull.task_ids[0], case.site_text(pull.site)
        if name not in case.tasks or case.tasks[name].map_index >= 0 or pull.result == [None]:
            continue
        if not re.search(rf"\[\s*\\?['\"]{re.escape(name)}\\?['\"]\s*\]", line):
            continue
        pieces = [piece.value for rendering in turn.renderings for piece in rendering.pieces]
        is_printed = str(pull.result) in pieces or str(pull.result) in said(turn)
        if is_printed or re.search(r"\blist\b", turn.failure.message):
            yield (
                case.place(turn, pull.site, "xcom_pull"),
                f"`task_ids` is a list, so the pull gives a list too: {case.show(pull.result)}.",
                f"Write `task_ids={name!r}`, with no brackets.",
            )


@finding("failure", 8, "`Cannot serialize object of type ...`")
def xcom_not_serialisable(case: Case, turn: Turn) -> Hits:
    """An XCom is stored as JSON, and this value has no JSON form."""
    if found := re.search(r"cannot serialize object of type <class '([\w.<>]+)'", turn.failure.message, re.I):
        name = found[1].rpartition(".")[2]
        returns = sorted(
            inside(case.function(turn), ast.Return), key=lambda node: (name in ast.unparse(node), node.lineno)
        )
        place = (
            case.code.place(returns[-1]) if returns and not turn.failure.site else case.failure_place(turn)
        )
        yield (
            place,
            f"`{turn.task.task_id}` pushes a value of the class `{name}`, which Airflow cannot store as an XCom.",
            "Return plain data, such as a dict or a list. For anything large, write a file and return its path.",
        )


def _separators(case: Case, turn: Turn, source: str) -> list[str | None]:
    """What a task splits another's result on. None stands for any white space."""
    uses: list[ast.AST | None] = [case.code.parent(use) for use in receivers(case, turn, source)]
    function = case.function(turn)
    if "xcom_pull" in case.code.source(function):
        uses += inside(function, ast.Attribute)
    calls = [case.code.parent(use) for use in uses if last_name(use) in ("split", "splitlines")]
    texts = [ast.unparse(call) for call in calls if isinstance(call, ast.Call)]
    texts += [one.template for one in turn.renderings if "xcom_pull" in one.template]
    found = [
        match
        for text in texts
        for match in re.findall(r"\.split(lines\(\)|\(\)|\(['\"](?:\\n|\n)['\"]\))", text)
    ]
    return [None if match == "()" else "\n" for match in found]


def _shell_source(case: Case, pull: Pull) -> Turn | None:
    source = case.turn_of.get(pull.task_ids) if isinstance(pull.task_ids, str) else None
    return source if source and source.shell else None


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except ValueError:
        return False
    return True


@finding("task", 7, "The next task gets one line of a command's output")
def only_last_line(case: Case, turn: Turn) -> Hits:
    """`BashOperator` pushes only the last line that the command printed."""
    for pull in turn.pulls:
        source = _shell_source(case, pull)
        if not source or len(lines := source.task.output) < 2 or pull.result != lines[-1]:
            continue
        # A command may well log some lines and then print a list of one, but those lines do not look alike.
        alike = len({len(line.split()) for line in lines}) == 1
        unsplit = any(
            len(lines[-1].split(separator)) == 1 for separator in _separators(case, turn, pull.task_ids)
        )
        cut_json = turn.failure.type == "JSONDecodeError" and _is_json("\n".join(lines))
        if (alike and unsplit) or cut_json or not lines[-1]:
            yield (
                case.place(source, source.command.site() if source.command else None),
                f"`{source.task.task_id}` prints {len(lines)} lines, but only the last is pushed. "
                f"`{turn.task.task_id}` got {case.show(repr(lines[-1]))}.",
                "Print the whole result as the last line, with `| paste -sd ' ' -` for example, or write it to a file.",
            )


@finding("failure", 8, "A Bash task's result cannot be added to, or indexed by key")
def shell_result_is_text(case: Case, turn: Turn) -> Hits:
    """What a command prints is pushed as text."""
    if not ABOUT_TEXT.search(turn.failure.message) or not turn.failure.site or turn.failure.site.template:
        return
    failed = case.code.statement(case.failure_place(turn))
    for pull in turn.pulls:
        source = _shell_source(case, pull)
        if not source or not isinstance(pull.result, str) or not _is_json(pull.result):
            continue
        uses: list[ast.AST] = [*receivers(case, turn, pull.task_ids)]
        pulled = [value for value in case.code.values_of(failed) if last_name(value) == "xcom_pull"]
        is_used = any(
            use in inside(failed, ast.expr) and not isinstance(case.code.parent(use), ast.Call)
            for use in uses
        )
        if is_used or pulled:
            yield (
                case.failure_place(turn),
                f"`{source.task.task_id}` runs a command, so its result is text: {case.show(repr(pull.result))}.",
                f"Convert it here, or give `{source.task.task_id}` an `output_processor`, such as `int` or `json.loads`.",
            )
