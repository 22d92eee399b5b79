"""A run and its evidence, with ways to find the line of source behind something that was seen."""

import ast
from collections.abc import Iterable
from functools import cache, cached_property
from typing import Any

from msgspec.structs import replace

from daglings.findings.analysis import jinja
from daglings.findings.analysis.failure import Diagnosis
from daglings.findings.analysis.names import Scopes, closest
from daglings.findings.analysis.python import (
    Code,
    Function,
    calls_to,
    inside,
    last_name,
    mentioned,
    text_of,
    texts_in,
)
from daglings.findings.evidence import Evidence, Turn
from daglings.record import GRADER_DAG, Place, Run, TaskRun

_SHOWN_CHARS = 70
_CALLBACKS = {f"on_{event}_callback" for event in ("execute", "success", "failure", "retry", "skipped")}


def listing(names: Iterable[str]) -> str:
    ordered = [f"`{name}`" for name in sorted(names)]
    return ", ".join(ordered[:8]) + (" and more" if ordered[8:] else "") or "none"


class Analysis:
    """What a rule is given: the run's record, its evidence, and the user's parsed code."""

    def __init__(self, run: Run, evidence: Evidence) -> None:
        self.run = run
        self.evidence = evidence
        self.tasks = {task.task_id: task for task in run.tasks}
        self.turns: list[Turn] = []
        for task in run.tasks:
            if turn := evidence.turns.get((task.task_id, task.map_index)):
                turn.task = task
                self.turns.append(turn)
        self.turn_of = {turn.task.task_id: turn for turn in self.turns}
        self.failed_turns = [turn for turn in (evidence.parsing, *self.turns) if turn.failure.type]
        self.upstream = cache(run.waits_for)
        self._diagnoses: dict[int, Diagnosis] = {}

    @cached_property
    def code(self) -> Code:
        return Code(self.evidence.modules)

    @cached_property
    def scopes(self) -> Scopes:
        return Scopes(self.code)

    def diagnosis(self, turn: Turn) -> Diagnosis:
        if id(turn) not in self._diagnoses:
            self._diagnoses[id(turn)] = Diagnosis(self, turn)
        return self._diagnoses[id(turn)]

    @cached_property
    def literals(self) -> str:
        """The text of every string in the user's Python, and no name or comment."""
        return "\n".join(self.code.strings.values())

    @cached_property
    def task_functions(self) -> list[Function]:
        """Those that have `@task` on them."""
        return [one for one in self.code.functions.values() if self.scopes.decorator(one, "task")]

    def called_function(self, call: ast.Call) -> Function | None:
        """The user's function that a call is to, by its name or as a method of one of the user's classes."""
        if not isinstance(call.func, ast.Attribute):
            return self.scopes.function(call.func)
        owner = self.scopes.definition(call.func.value)
        name = owner.name if isinstance(owner, ast.ClassDef) else last_name(owner)
        method = self.code.member(self.code.class_around(call) if name == "self" else name, call.func.attr)
        return method if isinstance(method, Function) else None

    def assigned(self, node: ast.AST) -> ast.AST:
        """What a name, or an attribute of `self`, was set to, if that is certain. Otherwise the node."""
        if isinstance(node, ast.Attribute) and last_name(node.value) == "self":
            stores = self.code.attribute_uses(self.code.class_around(node), node.attr, ast.Store)
            if len(stores) == 1 and isinstance(up := self.code.parent(stores[0]), ast.Assign):
                return self.scopes.definition(up.value)
        bindings = self.scopes.bindings(node.id, node) if isinstance(node, ast.Name) else []
        earlier = [one for one in bindings if getattr(one, "lineno", 0) < getattr(node, "lineno", 0)]
        if bindings[1:] and earlier and not self.code.is_in_a_loop(node):
            last = self.code.parent(max(earlier, key=lambda one: getattr(one, "lineno", 0)))
            if isinstance(last, ast.Assign) and self.code.parent(last) is self.code.function_around(node):
                return last.value
        return self.scopes.definition(node)

    def task_called(self, node: ast.AST) -> Function | None:
        """The `@task` function that an expression calls."""
        function = self.scopes.function(node.func) if isinstance(node, ast.Call) else None
        return function if self.scopes.decorator(function, "task") else None

    def task_call(self, task: TaskRun) -> ast.Call | None:
        """The call that made a task with an operator."""
        calls = [
            call
            for call in inside(self.code.statement(task.place), ast.Call)
            if task.place in self.code.span(call)
        ]
        ids = {call: word.value for call in calls for word in call.keywords if word.arg == "task_id"}
        own = (
            call for call, given in ids.items() if text_of(given) in (None, task.task_id.rpartition(".")[2])
        )
        return next(own, None)

    def task_meant(self, turn: Turn, name: str) -> tuple[str | None, str]:
        """The id that an unknown one stands for, and a sentence on why they differ, with a space before it."""
        if grouped := [one for one in self.tasks if one.endswith(f".{name}")]:
            group = turn.task.task_id.rpartition(".")[0]
            meant = max(grouped, key=lambda one: one.startswith(f"{group}."))
            return meant, " A task in a group has the group's id in front of its own."
        spans = [self.code.span(node) for node in self.code.assignments.get(name, ())]
        if held := [one for one, task in self.tasks.items() if any(task.place in span for span in spans)]:
            return held[0], " That is the name of the Python variable."
        return closest(name, self.tasks.keys() - {turn.task.task_id}, 0.6), ""

    def is_optional_task(self, task_id: str) -> bool:
        """Whether the file makes a task with this id under an `if`, as a function that builds several DAGs may."""
        code = self.code
        made: list[ast.AST] = [word for word in code.keywords("task_id") if text_of(word.value) == task_id]
        made += [name for name in code.reads(task_id) if self.scopes.function(name) in self.task_functions]
        is_made = any(one.rpartition(".")[2] == task_id for one in self.tasks)
        return not is_made and any(
            isinstance(up, ast.If | ast.IfExp) for one in made for up in code.ancestors(one)
        )

    @cached_property
    def callbacks(self) -> list[tuple[str, ast.AST]]:
        """Each callback as it is written, in an argument or in `default_args`, with the argument's name."""
        given = [(word.arg or "", word.value) for word in self.code.all(ast.keyword)]
        given += [(name, value) for name, _, value in self.scopes.dag_entries("default_args")]
        return [
            (name, one)
            for name, value in given
            if name in _CALLBACKS
            for one in getattr(value, "elts", [value])
        ]

    @cached_property
    def templates(self) -> set[str]:
        """Every template that reached Jinja."""
        return {rendering.template for turn in self.turns for rendering in turn.renderings}

    @cached_property
    def template_files(self) -> dict[str, str]:
        """The names of the template files that the code mentions or the run used, by their text."""
        names = (name for name in self.evidence.file_names() if not name.endswith(".py"))
        mentioned = (name for name in names if name.rpartition("/")[2] in self.literals)
        used = (name for task in self.run.tasks for name in task.template_files.values())
        return {self.evidence.read(name): name for name in (*mentioned, *used)}

    @cached_property
    def written_text(self) -> str:
        """The name and the first 10,000 bytes of each file that the run wrote."""
        new = {name: data for name, data in self.run.files.items() if name not in self.evidence.inputs.data}
        return "\n".join(f"{name}\n{data[:10_000].decode(errors='replace')}" for name, data in new.items())

    def show(self, value: Any) -> str:
        """A value for a message. Secrets are masked first, since a part of one would not be recognised."""
        text = " ".join(self.evidence.hide_secrets(str(value)).split())
        # A backtick would end the span of code.
        shown = text[:_SHOWN_CHARS].partition("`")[0]
        return f"`{shown}{'…' * (shown != text)}`"

    def function(self, turn: Turn) -> Function | None:
        """The user's code that a task runs: its callable, or its operator's `poke` or `execute`."""
        if turn.function:
            return self.code.functions.get(turn.function)
        methods = (self.code.member(class_name(turn.task), name) for name in ("poke", "execute"))
        return next((method for method in methods if isinstance(method, Function)), None)

    def own_code(self, turn: Turn) -> list[ast.AST]:
        """The user's classes that a task's operator is made of, and the task's function."""
        return [*self.code.lineage(class_name(turn.task)), *filter(None, [self.function(turn)])]

    def unexecuted_function(self, turn: Turn) -> Function | None:
        """The function of a task that was only rendered, if no decorator but `@task` can change what it does."""
        function = self.function(turn) if turn.is_only_rendered else None
        allowed = [self.scopes.decorator(function, "task")] if function else []
        return function if function and function.decorator_list in ([], allowed) else None

    def deferrals(self, task: TaskRun) -> list[dict[str | None, ast.expr]]:
        """The keyword arguments of each `defer` in the user's operator."""
        calls = (call for owner in self.code.lineage(class_name(task)) for call in calls_to(owner, "defer"))
        return [{word.arg: word.value for word in call.keywords} for call in calls]

    def task_argument(self, turn: Turn, name: str) -> ast.keyword | None:
        """An argument of the call that made a task, or of its function's `@task`."""
        decorated = inside(self.scopes.decorator(self.function(turn), "task"), ast.keyword)
        own = next((word for word in decorated if word.arg == name), None)
        return self.code.argument(turn.task.place, name) or own

    @cached_property
    def _running_functions(self) -> set[Function | None]:
        return {*map(self.function, self.turn_of.values()), *self.task_functions}

    def is_in_a_task(self, node: ast.AST) -> bool:
        return any(outer in self._running_functions for outer in self.code.ancestors(node))

    def files_named(self, name: str) -> list[str]:
        """The files in the DAG folder, at any depth, with the last part of this path as their name."""
        wanted = name.rpartition("/")[2]
        return [found for found in self.evidence.file_names() if found.rpartition("/")[2] == wanted]

    def literal(self, turn: Turn, fragment: str, whole: str = "") -> ast.Constant | None:
        """The string literal that most likely put a fragment into a task, as part of some whole text."""
        code, near = self.code, turn.task.place
        written = [code.statement(near), self.function(turn)]
        own = {node for part in written for node in inside(part, ast.Constant)}
        used_names = {node.id for part in written for node in inside(part, ast.Name)}

        def likelihood(node: ast.Constant) -> tuple[bool, bool, bool, int, int]:
            text, place = code.strings[node], code.place(node)
            assignment = next((up for up in code.ancestors(node) if isinstance(up, ast.Assign)), None)
            named = any(
                name.id in used_names for name in inside(assignment and assignment.targets[0], ast.Name)
            )
            fits = all(line.strip() in whole for line in text.split("\n"))
            distance = abs(place.line - near.line) if place and near and place.file == near.file else 10**6
            return fits, node in own, named, len(text) if fits else 0, -distance

        return max(
            (node for node, text in code.strings.items() if fragment in text), key=likelihood, default=None
        )

    def line_in(self, node: ast.AST, *fragments: str, offset: int = 0) -> Place | None:
        """The line of a literal that holds a fragment. Earlier fragments win, then lines nearer to `offset`."""
        span = self.code.span(node)
        for fragment in filter(None, fragments):
            if lines := [place for place in span if fragment in self.code.line(place)]:
                return min(lines, key=lambda place: abs(place.line - span[0].line - offset))
        return span[0]

    def place_of(self, turn: Turn, fragment: str, whole: str = "") -> Place | None:
        """The line of the user's Python where a fragment of a task's text was written."""
        node = self.literal(turn, fragment, whole or fragment)
        return self.line_in(node, fragment) if node else None

    def place(self, turn: Turn, site: Place | None, fragment: str = "") -> Place | None:
        """The file and line for a place in Python or in a template. `fragment` is text on the wanted line."""
        if site is None:
            return turn.task.place
        if site.template is None:
            return Place(site.file, site.line) if site.file else None
        site = site if fragment in site.text else _line_with(site, fragment)
        if file := site.file or self.template_files.get(site.template or ""):
            return Place(file, site.line)
        line = site.text.strip()
        for wanted in filter(None, (line, fragment, "{{", "{%")):
            if wanted in line and (node := self.literal(turn, wanted, site.template or "")):
                # Python joins adjacent literals, so one line of a template may be several of the file.
                order = (line, fragment, wanted) if fragment else (line, wanted)
                return self.line_in(node, *order, offset=site.line - 1)
        return turn.task.place

    def command_place(self, turn: Turn, position: int, fragment: str) -> Place | None:
        """The template's line for a position in the rendered command."""
        if not (rendering := turn.command):
            return turn.task.place
        return self.place(turn, rendering.site(str(rendering.result).count("\n", 0, position) + 1), fragment)

    def argument_place(self, task: TaskRun, name: str) -> Place | None:
        """The line of one of a task's arguments, or of the task if the argument is not written there."""
        return self.code.place(self.code.argument(task.place, name)) or task.place

    def or_in_class(self, place: Place | None, owner: str, member: str) -> Place | None:
        """The place itself or, if it is in a grader's DAG, the member of the user's class to change."""
        if not place or place.file != GRADER_DAG:
            return place
        return self.code.place(self.code.member(owner, member) or self.code.classes.get(owner))

    def failure_place(self, turn: Turn, fragment: str = "") -> Place | None:
        return self.place(turn, turn.failure.site, fragment)

    def expressions(self, site: Place | None) -> list[ast.AST]:
        """The code at a site: a Python statement, or the expressions on a template's line."""
        if site and site.template is not None:
            return [*jinja.as_python(site.template, site.line)]
        statement = self.code.statement(site and Place(site.file, site.line))
        return [statement] if statement else []

    def words_at(self, site: Place | None) -> set[str]:
        """The names, the attributes and the strings in the code at a site."""
        roots = self.expressions(site)
        return mentioned(*roots).union(*map(texts_in, roots))

    def expressions_of(self, turn: Turn) -> list[tuple[ast.expr, Place | None]]:
        """Every expression in a task's function and in its templates, each of the latter with its site."""
        body = getattr(self.function(turn), "body", ())
        return [(node, None) for root in body for node in inside(root, ast.expr)] + [
            (node, one.site(node.lineno))
            for one in turn.renderings
            for root in jinja.as_python(one.template)
            for node in inside(root, ast.expr)
            if hasattr(node, "lineno")
        ]


def class_name(task: TaskRun) -> str:
    return task.lineage[0] if task.lineage else ""


def is_sensor(task: TaskRun) -> bool:
    return "BaseSensorOperator" in task.lineage


def _line_with(site: Place, fragment: str) -> Place:
    """Jinja gives the first line of a tag that covers several, so look at the later lines first."""
    lines = enumerate((site.template or "").split("\n"), start=1)
    holding = (number for number, line in lines if fragment in line)
    best = min(holding, key=lambda number: (number < site.line, abs(number - site.line)), default=site.line)
    return replace(site, line=best)
