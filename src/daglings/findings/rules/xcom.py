"""XComs that cannot be pushed, are not found, or do not have the intended value."""

import ast
import re
from collections.abc import Iterator

from jinja2 import nodes

from daglings.findings.analysis import jinja
from daglings.findings.analysis.data_flow import receivers, task_text
from daglings.findings.analysis.names import closest
from daglings.findings.analysis.python import (
    calls_to,
    inside,
    last_name,
    mentioned,
    returns_a_value,
    text_of,
    texts_in,
)
from daglings.findings.analysis.run import Analysis, is_sensor, listing
from daglings.findings.analysis.values import Evaluator, from_json, is_known
from daglings.findings.evidence import Pull, Turn
from daglings.findings.rule import Hits, rule
from daglings.record import Place, TaskRun

_RETURNED = "return_value"
_LISTING_PROGRAMS = ("ls", "find", "seq", "cat", "grep", "cut", "printf", "head", "uniq")


def _ids(pull: Pull) -> list[str]:
    return [pull.task_ids] if isinstance(pull.task_ids, str) else list(pull.task_ids or ())


def _expects_nothing(analysis: Analysis, pull: Pull) -> bool:
    """Whether the pull has a default, or is tested or given a fallback where it is written."""
    if pull.site and pull.site.template is not None:
        tree = jinja.tree(pull.site.template)
        guards = [*tree.find_all((nodes.Or, nodes.CondExpr)), *(one.test for one in tree.find_all(nodes.If))]
        guards += [one for one in tree.find_all(nodes.Filter) if one.name in ("default", "d")]
        parts = (part for guard in guards for part in guard.find_all(nodes.Getattr))
        is_guarded = any(part.attr == "xcom_pull" and part.lineno == pull.site.line for part in parts)
    else:
        roots = analysis.expressions(pull.site)
        is_guarded = any(
            isinstance(node, ast.Or | ast.IfExp | ast.If) for root in roots for node in ast.walk(root)
        )
    return pull.has_default or is_guarded


def _pulls(analysis: Analysis, turn: Turn) -> list[Pull]:
    """The task's pulls and, if it was only rendered, those that its function always makes with constant arguments."""
    found, function = list(turn.pulls), analysis.unexecuted_function(turn)
    for call in calls_to(function, "xcom_pull"):
        written = dict(zip(["task_ids"], call.args, strict=False)) | {
            word.arg: word.value for word in call.keywords
        }
        given = {name: Evaluator(analysis.scopes)(node) for name, node in written.items()}
        ids, key = given.get("task_ids"), given.get("key", _RETURNED)
        names = [key, *(ids if isinstance(ids, list | tuple) else [ids or ""])]
        is_plain = not call.args[1:] and given.keys() <= {"task_ids", "key"} and {*map(type, names)} == {str}
        # `BaseOperator.xcom_pull` in Airflow 2 took the context first.
        is_on_ti = last_name(getattr(call.func, "value", None)) != "self"
        if function and is_plain and is_on_ti and analysis.code.always_runs(call, function):
            found.append(Pull(ids, key, False, None, analysis.code.place(call)))
    return found


def _named_sources(analysis: Analysis, turn: Turn) -> list[tuple[Pull, str]]:
    return [
        (pull, name) for pull in _pulls(analysis, turn) for name in _ids(pull) if name != turn.task.task_id
    ]


def _returned_keys(analysis: Analysis, source: Turn) -> set[str]:
    """The keys of the dict that a task returned or, if it was only rendered, those written in its `return`."""
    if not source.is_only_rendered:
        return set(source.task.result) if isinstance(source.task.result, dict) else set()
    values = analysis.code.returned(analysis.unexecuted_function(source))
    return {key for value in values for key, _, _ in analysis.scopes.entries(value)}


def _written_keys(analysis: Analysis, *roots: ast.AST) -> set[str | None]:
    """The key of each `xcom_push` in some code. `None` stands for a key that only a run shows."""
    calls = (call for root in roots for call in calls_to(root, "xcom_push"))
    keys = (
        next((word.value for word in call.keywords if word.arg == "key"), [*call.args, call][0])
        for call in calls
    )
    return {text_of(analysis.scopes.definition(key)) for key in keys}


def _pushed_keys(analysis: Analysis, source: Turn) -> set[str]:
    if not source.is_only_rendered:
        return set(source.task.xcom)
    return set(filter(None, _written_keys(analysis, *analysis.own_code(source))))


def _would_not_push(analysis: Analysis, source: Turn, key: str) -> bool:
    """Whether a task that was only rendered is sure to push nothing under a key."""
    task, function = source.task, analysis.unexecuted_function(source)
    is_plain = function is not None and task.operator in ("@task", "PythonOperator")
    if key == _RETURNED:
        returns_nothing = function and not returns_a_value(function) and not inside(function, ast.Yield)
        is_absent = task.settings.get("do_xcom_push") is False or (is_plain and returns_nothing)
    else:
        # A library may push any key, so there must be a sign of what was meant.
        is_meant = key in _returned_keys(analysis, source) or closest(key, _pushed_keys(analysis, source))
        is_absent = is_plain and bool(is_meant) and not task.settings.get("multiple_outputs")
    if not is_absent or task.task_id in analysis.evidence.inputs.xcoms:
        return False
    # The task may hand its `ti` to any function or callback of the user's.
    return _written_keys(analysis, *analysis.code.all(ast.Module)).isdisjoint((key, None))


def _empty_pulls(analysis: Analysis, turn: Turn) -> Iterator[tuple[Pull, TaskRun]]:
    """The pulls that got nothing from a task that succeeded. A skip or a failure needs no explanation."""
    for pull, name in _named_sources(analysis, turn):
        if not (source := analysis.turn_of.get(name)) or source.task.map_index >= 0:
            continue
        if turn.is_only_rendered:
            is_empty = _would_not_push(analysis, source, pull.key)
        else:
            is_empty = source.task.state == "success" and pull.key not in source.task.xcom
        if is_empty and not (pull.site and _expects_nothing(analysis, pull)):
            yield pull, source.task


def _pull_place(analysis: Analysis, turn: Turn, pull: Pull, fragment: str) -> Place | None:
    place = analysis.place(
        turn, pull.site, fragment if fragment in analysis.words_at(pull.site) else "xcom_pull"
    )
    if pull.site and pull.site.template is None:
        named = (
            node for node in inside(analysis.code.statement(place), ast.Constant) if text_of(node) == fragment
        )
        return analysis.code.place(next(named, None)) or place
    return place


@rule("task", "`xcom_pull(key=...)` gives `None`")
def pull_without_task_ids(analysis: Analysis, turn: Turn) -> Hits:
    """In Airflow 3, a pull with no `task_ids` looks only at the task that pulls."""
    for pull in _pulls(analysis, turn):
        if (
            pull.task_ids is None
            and pull.result is None
            and pull.key not in turn.task.xcom.keys() - {_RETURNED}
        ):
            upstream = analysis.upstream(turn.task.task_id)
            own = _written_keys(analysis, *analysis.own_code(turn))
            # A pull in a template comes before anything that the task itself pushes.
            may_be_own = not (pull.site and pull.site.template) and own & {pull.key, None}
            if turn.is_only_rendered and not may_be_own and not _expects_nothing(analysis, pull):
                yield (
                    _pull_place(analysis, turn, pull, "xcom_pull"),
                    f"With no `task_ids`, this pull looks only at `{turn.task.task_id}` itself, and gives `None`.",
                    "Add `task_ids`, with the id of the task that pushes the value.",
                )
                continue
            for source in [
                name for name, task in analysis.tasks.items() if name in upstream and pull.key in task.xcom
            ][-1:]:
                yield (
                    _pull_place(analysis, turn, pull, "xcom_pull"),
                    f"With no `task_ids`, this pull looks only at `{turn.task.task_id}` itself, and gives `None`. "
                    f"It was `{source}` that pushed `{pull.key}`.",
                    f"Add `task_ids={source!r}`.",
                )


@rule("task", "`xcom_pull(task_ids=...)` gives `None`")
def pull_from_unknown_task(analysis: Analysis, turn: Turn) -> Hits:
    """No task has that id: it is misspelt, is a Python variable's name, or lacks its group's prefix."""
    for pull, name in _named_sources(analysis, turn):
        if name in analysis.tasks or "{{" in name:
            continue
        if analysis.is_optional_task(name) and (turn.is_only_rendered or _expects_nothing(analysis, pull)):
            continue
        meant, why = analysis.task_meant(turn, name)
        message = f"No task has the id `{name}`, so this pull finds nothing.{why}"
        fix = f"Write `{meant}`." if meant else f"Use one of the DAG's task ids: {listing(analysis.tasks)}."
        yield _pull_place(analysis, turn, pull, name), message, fix


@rule("task", "A pull gives `None`, or works only some of the time")
def pull_without_dependency(analysis: Analysis, turn: Turn) -> Hits:
    """Pulling does not make a task wait for the one that pushes."""
    me = turn.task.task_id
    if is_sensor(turn.task):
        return
    for pull, name in _named_sources(analysis, turn):
        if (
            not pull.site
            or name not in analysis.tasks
            or name in turn.task.upstream
            or _expects_nothing(analysis, pull)
        ):
            continue
        if name not in analysis.upstream(me):
            effect = (
                "It may run first, and find nothing."
                if turn.is_only_rendered
                else "It ran first, and found nothing."
                if pull.result is None
                else "This time they ran in the right order, but only by chance."
            )
            yield (
                _pull_place(analysis, turn, pull, name),
                f"`{me}` pulls from `{name}`, but does not wait for it. {effect}",
                f"Put `{name}` upstream of `{me}`, with `>>`.",
            )


@rule("task", "`XComArg result ... is not found`, or a pull by key gives `None`")
def key_never_pushed(analysis: Analysis, turn: Turn) -> Hits:
    """The key is misspelt, or is inside a returned dict that was not split with `multiple_outputs`."""
    for pull, source in _empty_pulls(analysis, turn):
        key, pushed = pull.key, _pushed_keys(analysis, analysis.turn_of[source.task_id])
        place = _pull_place(analysis, turn, pull, key) if pull.site else analysis.place_of(turn, key)
        if key in _returned_keys(analysis, analysis.turn_of[source.task_id]):
            yield (
                place if pull.site else analysis.turn_of[source.task_id].function or source.place,
                f"`{source.task_id}` returns one dict, as one XCom. `{turn.task.task_id}` asks for an XCom with "
                f"the key `{key}`, and there is none.",
                f"Set `multiple_outputs=True` on `{source.task_id}`, or take the whole dict and read "
                f"`[{key!r}]` from it.",
            )
        elif pushed and (key != _RETURNED or pull.site):
            pusher = analysis.function(analysis.turn_of[source.task_id])
            # A key that the task's code names is pushed on other inputs.
            if not (key in texts_in(pusher) if key != _RETURNED else pusher and returns_a_value(pusher)):
                meant = closest(key, pushed) or min(pushed)
                yield (
                    place,
                    f"`{source.task_id}` {'pushes' if turn.is_only_rendered else 'pushed'} nothing under the key "
                    f"`{key}`. Its keys are: {listing(pushed)}.",
                    "Leave `key` out to get what it returned."
                    if meant == _RETURNED
                    else f"Ask for the key `{meant}`.",
                )


@rule("task", "A task's result is `None` in the next task")
def nothing_pushed(analysis: Analysis, turn: Turn) -> Hits:
    """The upstream task returns nothing, or has `do_xcom_push=False`."""
    for pull, source in _empty_pulls(analysis, turn):
        if source.xcom or (turn.is_only_rendered and pull.key != _RETURNED):
            continue
        function = analysis.function(analysis.turn_of[source.task_id])
        wanted = f"so `{turn.task.task_id}` gets `None` from it."
        if source.settings.get("do_xcom_push") is False:
            yield (
                analysis.argument_place(source, "do_xcom_push"),
                f"`{source.task_id}` has `do_xcom_push=False`, {wanted}",
                "Remove that argument.",
            )
            continue
        if is_sensor(source):
            is_needed = pull.site or turn.failure.type == "TypeError"
            if (
                is_needed
                and function
                and function.name != "execute"
                and not any(last_name(call) == "PokeReturnValue" for call in analysis.code.all(ast.Call))
            ):
                yield (
                    analysis.code.place(function),
                    f"A sensor uses what `{function.name}` returns only as true or false, {wanted}",
                    "Return `PokeReturnValue(is_done=..., xcom_value=...)`.",
                    "sensors",
                )
            continue
        # An empty result may be passed only to order tasks, so report it only if the value was needed.
        is_missed = pull.site or "None" in f"{turn.task.output} {turn.task.xcom} {turn.failure.message}"
        if (
            is_missed
            and function
            and not returns_a_value(function)
            and "xcom_push" not in mentioned(function)
        ):
            calls = calls_to(function, "execute")
            yield (
                analysis.code.place(calls[-1] if calls and function.name == "execute" else function),
                f"`{function.name}` returns nothing, {wanted}",
                "Return the value. Printing it does not push it.",
            )


@rule("failure", "`'NoneType'` in an error, in the task that joins the branches")
def result_of_skipped_task(analysis: Analysis, turn: Turn) -> Hits:
    """A task that was skipped pushed nothing, so its result is `None`."""
    sources = (analysis.tasks.get(name) for _, name in _named_sources(analysis, turn))
    skipped = [source.task_id for source in sources if source and source.state == "skipped"]
    if skipped and re.search(r"NoneType|'None'", turn.failure.message):
        yield (
            analysis.failure_place(turn),
            f"`{skipped[0]}` was skipped, so `{turn.task.task_id}` gets `None` in place of its result.",
            "Test for `None` before you use the value.",
        )


@rule("task", "A pull gives `['value']`, in square brackets")
def list_of_one_task(analysis: Analysis, turn: Turn) -> Hits:
    """A list of task ids gives a list of values, even with one id in it."""
    for pull in turn.pulls:
        if not (isinstance(pull.task_ids, list) and len(pull.task_ids) == 1 and pull.site):
            continue
        name = pull.task_ids[0]
        if name not in analysis.tasks or analysis.tasks[name].map_index >= 0 or pull.result == [None]:
            continue
        lists = (node for root in analysis.expressions(pull.site) for node in inside(root, ast.List))
        if not any(texts_in(node) == [name] for node in lists):
            continue
        pieces = [piece.value for rendering in turn.renderings for piece in rendering.pieces]
        is_printed = str(pull.result) in pieces or str(pull.result) in task_text(turn)
        if is_printed or re.search(r"\blist\b", turn.failure.message):
            yield (
                analysis.place(turn, pull.site, "xcom_pull"),
                f"`task_ids` is a list, so the pull gives a list too: {analysis.show(pull.result)}.",
                f"Write `task_ids={name!r}`, with no square brackets.",
            )


def _wants_every_line(analysis: Analysis, turn: Turn, source: Turn) -> bool:
    lines, programs = source.task.output, source.script.commands if source.script else []
    # A command may well log some lines and then print a list of one, but those lines do not look alike.
    if len({len(line.split()) for line in lines}) != 1:
        return False
    loops = (analysis.code.parent(use) for use in receivers(analysis, turn, source.task.task_id))
    if any(isinstance(loop, ast.For | ast.comprehension) for loop in loops):
        return True
    is_one_pipeline = all(one.following == "|" for one in programs[:-1])
    is_loop = source.script and source.script.all("for_statement", "while_statement")
    if programs and is_one_pipeline and (is_loop or programs[-1].words[0] in _LISTING_PROGRAMS):
        return True
    calls = (node for node, _ in analysis.expressions_of(turn) if isinstance(node, ast.Call))
    splits = [texts_in(ast.Tuple(call.args)) for call in calls if last_name(call) in ("split", "splitlines")]
    return any(given == ["\n"] or (not given and len(lines[-1].split()) == 1) for given in splits)


@rule("task", "The next task gets one line of a command's output")
def only_last_line(analysis: Analysis, turn: Turn) -> Hits:
    """`BashOperator` pushes only the last line that the command printed."""
    for pull in turn.pulls:
        source = analysis.turn_of.get(pull.task_ids) if isinstance(pull.task_ids, str) else None
        if not source or not source.shell or len(lines := source.task.output) < 2 or pull.result != lines[-1]:
            continue
        # The task could not read the last line as a number or as JSON, and an earlier part would have done.
        is_refused = turn.failure.subject == lines[-1] or turn.failure.message.endswith(repr(lines[-1]))
        is_cut = is_refused and any(is_known(from_json(text)) for text in ("\n".join(lines), *lines[:-1]))
        if is_cut or not lines[-1] or _wants_every_line(analysis, turn, source):
            yield (
                analysis.place(source, source.command.site() if source.command else None),
                f"`{source.task.task_id}` prints {len(lines)} lines, but only the last is pushed. "
                f"`{turn.task.task_id}` got {analysis.show(repr(lines[-1]))}.",
                "Print the whole result as the last line, with `| paste -sd ' ' -` for example, or write it to a file.",
            )
