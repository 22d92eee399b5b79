"""Resolves names: in Python through scopes and imports, and in a template through Airflow's context."""

import ast
import difflib
import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cached_property
from typing import NamedTuple

from daglings.findings.analysis import jinja
from daglings.findings.analysis.python import Code, Function, inside, last_name
from daglings.record import Run

# What other tools call the fields of a connection.
CONNECTION_FIELDS = {"username": "login", "user": "login", "database": "schema", "hostname": "host"}
CONNECTION_FIELDS |= {"url": "host", "scheme": "schema", "token": "password", "extras": "extra_dejson"}
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef, ast.Module)
# Attributes that are taken for names of their own, each with its owner and its topic.
OWNERS = {"conf": ("dag_run", "params"), "run_after": ("dag_run", "dates"), "xcom_pull": ("ti", "xcom")}
OWNERS |= dict.fromkeys(("task_id", "dag_id", "try_number", "map_index", "xcom_push"), ("ti", "context"))
OWNERS |= dict.fromkeys(("run_type", "start_date"), ("dag_run", "context"))
# What to use in place of the attributes that Airflow 3 took from the DAG, the run and the task instance.
_REMOVED_ATTRIBUTES = {
    "schedule_interval": "schedule",
    "concurrency": "max_active_tasks",
    "task_concurrency": "max_active_tis_per_dag",
    "full_filepath": "fileloc",
    "external_trigger": "run_type",
    "execution_date": "logical_date",
}
_ACCESSORS = {"Variable": "var.value.NAME", "Connection": "conn.NAME", "BaseHook": "conn.NAME"}
_PYTHON_FUNCTIONS = ("len", "str", "int", "float", "sum", "max", "min", "round", "sorted", "abs", "list")


def closest(name: str, known: Iterable[str], cutoff: float = 0.75) -> str | None:
    """The known name that this one is probably a slip for."""
    others = sorted(set(known) - {name})
    near = difflib.get_close_matches(name.lower(), {one.lower() for one in others}, cutoff=cutoff)
    # A slip seldom changes the first letter.
    found = [one for lower in near for one in others if one.lower() == lower]
    return min(found, key=lambda one: (one.lower() != name.lower(), one[:1] != name[:1]), default=None)


def replacement(name: str, offered: Collection[str]) -> str | None:
    """The attribute that an object has in Airflow 3, in place of one that it had in Airflow 2."""
    return new if (new := _REMOVED_ATTRIBUTES.get(name)) in offered else None


def removed_advice(name: str) -> tuple[str, str]:
    """The message and the fix for Python code that asks the context for a name from Airflow 2."""
    instead = re.search(r"\w+_date|\w*data_\w+|triggering\w+", jinja.REMOVED_NAMES[name])
    fix = f"Work from `{instead[0] if instead else 'logical_date'}`."
    return f"Airflow 3 removed `{name}` from the context.", fix


def undated_advice(run: Run, name: str, in_template: bool) -> tuple[str, str, str | None]:
    """Why a run lacks a name such as `ds`, the fix, and its topic. They depend on what started the run."""
    lacks = f"has no logical date, so it has no `{name}`."
    if run.run_type == "asset_triggered":
        fix = (
            "Have the producer put its day in the event's `extra`, and read that from `triggering_asset_events`. "
            "`dag_run.run_after` is the time of the event, which can be on another day."
        )
        return f"A run that an asset starts {lacks}", fix, "asset-events"
    if run.triggered_by == "operator":
        fix = 'Give the `TriggerDagRunOperator` a date, such as `logical_date="{{ logical_date }}"`.'
        return f"Another DAG started this run and gave it no date. It {lacks}", fix, "between-dags"
    if run.run_type in ("scheduled", "backfill"):
        fix = "Use `partition_date`, which is the date of the run's partition."
        return f"A run of a partitioned timetable {lacks}", fix, None
    fix = "Use `dag_run.logical_date or dag_run.run_after`."
    fix += " For the day, put that in parentheses and add `| ds`." if in_template else ""
    return f"This run {lacks} A manual run has one only if it is given one.", fix, None


class Suggestion(NamedTuple):
    instead: str
    """What to write in place of the name."""
    reason: str
    topic: str | None = None
    is_slip: bool = True
    """False if the name is not just misspelt or short of a prefix, so that the reason is needed."""


class TemplateScope(NamedTuple):
    """The names that a template can reach."""

    names: Collection[str]
    params: Collection[str]
    macros: Collection[str]
    variables: Collection[str]
    has_date: bool

    def exact(self, name: str) -> Suggestion | None:
        """What to write for a name that Airflow knows, but not in this form."""
        if name in jinja.REMOVED_NAMES:
            return Suggestion(jinja.REMOVED_NAMES[name], f"Airflow 3 removed `{name}`.", is_slip=False)
        if name in jinja.DATED_NAMES and not self.has_date:
            reason = f"This run has no logical date, so it has no `{name}`."
            return Suggestion("dag_run.run_after", reason, "dates", is_slip=False)
        if name in self.params:
            reason = f"`{name}` is a param, so it is found only inside `params`."
            return Suggestion(f"params.{name}", reason, "params")
        if name in self.macros:
            return Suggestion(
                f"macros.{name}", f"In a template, `{name}` exists only under `macros`.", "macros"
            )
        if name in self.variables:
            return Suggestion(
                f"var.value.{name}", f"`{name}` is a variable, and needs its prefix.", "variables"
            )
        if name in OWNERS:
            owner, topic = OWNERS[name]
            return Suggestion(f"{owner}.{name}", f"`{name}` belongs to `{owner}`.", topic)
        if name in _PYTHON_FUNCTIONS:
            reason = f"Python's `{name}()` does not exist in Jinja, which has a filter for it."
            return Suggestion(f"value | {jinja.FILTER_FOR.get(name, name)}", reason, is_slip=False)
        if name in _ACCESSORS:
            return Suggestion(
                _ACCESSORS[name],
                f"`{name}` is for Python code, and a template cannot see it.",
                "variables",
                is_slip=False,
            )
        if name == "context":
            reason = "A template has no `context`. Use each name of the context directly."
            return Suggestion("{{ ds }}", reason, "context", is_slip=False)
        return None

    def near(self, name: str, template: str) -> Suggestion | None:
        """What to write for a name that looks misspelt."""
        reason = f"The template has no name `{name}`."
        if meant := closest(name, [*self.names, *jinja.assigned_names(template)]):
            return Suggestion(meant, reason)
        if meant := closest(name, self.params):
            return Suggestion(f"params.{meant}", reason, "params")
        return Suggestion("none", reason) if name in ("null", "nil") else None


class Scopes:
    """Where each name in the user's Python is bound."""

    def __init__(self, code: Code) -> None:
        self._code = code

    def around(self, node: ast.AST) -> ast.AST:
        return next((outer for outer in self._code.ancestors(node) if isinstance(outer, _SCOPES)), node)

    @cached_property
    def _bindings(self) -> dict[str, dict[ast.AST, list[ast.AST]]]:
        code = self._code
        named: list[tuple[str, ast.AST]] = [
            *((node.id, node) for node in code.all(ast.Name) if isinstance(node.ctx, ast.Store)),
            *((node.arg, node) for node in code.all(ast.arg)),
            *((node.asname or node.name.partition(".")[0], node) for node in code.all(ast.alias)),
            *((node.name, node) for node in code.functions.values()),
            *((node.name, node) for node in code.all(ast.ClassDef)),
            *((node.name, node) for node in code.all(ast.ExceptHandler) if node.name),
            *((node.name, node) for node in code.all(ast.MatchAs) if node.name),
        ]
        found: dict[str, dict[ast.AST, list[ast.AST]]] = {}
        for name, node in named:
            found.setdefault(name, defaultdict(list))[self.around(node)].append(node)
        return found

    def anywhere(self, name: str) -> list[ast.AST]:
        return [node for nodes in self._bindings.get(name, {}).values() for node in nodes]

    def visible(self, at: ast.AST) -> list[str]:
        return [name for name in self._bindings if self.bindings(name, at)]

    def bindings(self, name: str, at: ast.AST) -> list[ast.AST]:
        """What binds a name, in the nearest scope that is visible from a node."""
        own, by_scope = self.around(at), self._bindings.get(name, {})
        for outer in self._code.ancestors(at):
            if outer in by_scope and (outer is own or not isinstance(outer, ast.ClassDef)):
                return by_scope[outer]
        return []

    def definition(self, node: ast.AST) -> ast.AST:
        """What a name stands for, if only one assignment, `def` or `class` binds it. Otherwise the node."""
        seen = {node}
        while isinstance(node, ast.Name) and len(found := self.bindings(node.id, node)) == 1:
            match found[0], self._code.parent(found[0]):
                case (ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef()) as defined, _:
                    return defined
                case ast.Name(), ast.Assign(value=value) | ast.AnnAssign(value=ast.expr() as value) if (
                    value not in seen
                ):
                    seen.add(node := value)
                case _:
                    break
        return node

    def values_of(self, node: ast.AST | None) -> list[ast.AST]:
        """A node, and whatever is assigned to the names in it, in their own scope or in an imported module."""
        found = [node] if node else []
        for name in inside(node, ast.Name):
            bindings = self.bindings(name.id, name)
            is_imported = all(isinstance(one, ast.alias) for one in bindings)
            found += [
                one.value
                for one in self._code.assignments.get(name.id, ())
                if one.targets[0] in bindings or (is_imported and isinstance(self.around(one), ast.Module))
            ]
        return found

    def function(self, node: ast.AST) -> Function | None:
        found = self.definition(node)
        return found if isinstance(found, Function) else None

    @cached_property
    def _imports(self) -> dict[tuple[str, str], str]:
        found = {}
        for alias in self._code.all(ast.alias):
            module, first = getattr(self._code.parent(alias), "module", None), alias.name.partition(".")[0]
            dotted = f"{module}.{alias.name}" if module else alias.name if alias.asname else first
            found[self._code.file(alias), alias.asname or first] = dotted
        return found

    def qualified(self, node: ast.AST | None) -> str:
        """The imported thing that an expression names or calls, such as `subprocess.run`. Or else empty."""
        match node:
            case ast.Call():
                return self.qualified(node.func)
            case ast.Attribute() if owner := self.qualified(node.value):
                return f"{owner}.{node.attr}"
            case ast.Name():
                return self._imports.get((self._code.file(node), node.id), "")
        return ""

    def from_airflow(self, node: ast.AST | None) -> str:
        """The name within Airflow, whichever of its modules it came from: `DAG`, or `task.bash`."""
        root = node
        while isinstance(root, ast.Call | ast.Attribute):
            root = root.func if isinstance(root, ast.Call) else root.value
        dotted, start = self.qualified(node), self.qualified(root)
        if not dotted.startswith("airflow."):
            return ""
        is_module = start in ("airflow", "airflow.sdk")
        return last_name(node) if is_module else dotted.removeprefix(start.rpartition(".")[0] + ".")

    def decorator(self, function: ast.AST | None, name: str) -> ast.expr | None:
        """Airflow's decorator of this name on a function. `task` stands for `task.bash` and the others too."""
        found = (one for one in getattr(function, "decorator_list", ()))
        return next((one for one in found if f"{self.from_airflow(one)}.".startswith(f"{name}.")), None)

    @cached_property
    def dag_calls(self) -> list[ast.Call]:
        return [call for call in self._code.all(ast.Call) if self.from_airflow(call) in ("DAG", "dag")]

    def dag_arguments(self, name: str) -> list[ast.keyword]:
        return [word for call in self.dag_calls for word in call.keywords if word.arg == name]

    def dag_entries(self, name: str) -> list[tuple[str, ast.AST, ast.expr]]:
        """The entries of a DAG's argument that is a dict, such as `default_args`."""
        return [entry for word in self.dag_arguments(name) for entry in self.entries(word.value)]

    def entries(self, node: ast.AST | None) -> list[tuple[str, ast.AST, ast.expr]]:
        """The text keys of a dict that is written out, each with its own node and its value."""
        match node and self.definition(node):
            case ast.Dict(keys=keys, values=values):
                pairs = zip(keys, values, strict=True)
                return [(str(key.value), key, value) for key, value in pairs if isinstance(key, ast.Constant)]
            case ast.Call(func=ast.Name(id="dict"), keywords=words):
                return [(word.arg, word, word.value) for word in words if word.arg]
        return []
