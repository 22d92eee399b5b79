"""A failure, classified once: its phase, the expression and the calls that were involved, and their values."""

import ast
import re
import traceback
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeVar

from daglings.findings.analysis import jinja, signatures
from daglings.findings.analysis.operations import Operation, failed_operation
from daglings.findings.analysis.python import inside, last_name, text_of
from daglings.findings.analysis.signatures import Wanted
from daglings.findings.analysis.values import Evaluator, attribute, is_from_airflow
from daglings.findings.evidence import Turn
from daglings.record import Place

if TYPE_CHECKING:
    from daglings.findings.analysis.run import Analysis

_Node = TypeVar("_Node", bound=ast.AST)
_PASSING_ON = ("jinja2", "daglings")


class Argument(NamedTuple):
    name: str | None
    """The keyword, or the parameter that its position stands for."""
    node: ast.expr
    value: Any
    place: Place | None


class Invocation(NamedTuple):
    """A call in the user's code, with the parameters of what it calls."""

    name: str
    node: ast.Call
    parameters: dict[str, Wanted]
    arguments: list[Argument]

    def argument(self, name: str) -> Argument | None:
        return next((one for one in self.arguments if one.name == name), None)


class Diagnosis:
    def __init__(self, analysis: "Analysis", turn: Turn) -> None:
        self._analysis, self._turn, self._site = analysis, turn, turn.failure.site
        self.in_template = bool(self._site and self._site.template is not None)
        self.phase: Literal["parse", "render", "execute"] = (
            "render" if self.in_template else "execute" if turn.task.task_id else "parse"
        )
        self.value = Evaluator(
            analysis.scopes, turn.failure.names, self.in_template, (turn, analysis.run.conf)
        )
        frames = [frame for frame in turn.failure.frames if not frame.module.startswith(_PASSING_ON)]
        self.is_direct = bool(self._site) and not frames
        """The user's own expression raised the error, and not a library that it called."""

    @cached_property
    def statement(self) -> ast.AST | None:
        """The Python statement that failed."""
        return None if self.in_template or not self._site else self._analysis.code.statement(self.place())

    @cached_property
    def node(self) -> ast.AST | None:
        """The Python expression that failed."""
        if not (statement := self.statement) or not (span := self._turn.failure.span):
            return None
        start, end = span[:2], span[2:]
        found = [
            node
            for node in inside(statement, ast.AST)
            if isinstance(node, ast.expr | ast.AugAssign)
            and (node.end_lineno, node.end_col_offset) == end
            and (node.lineno, node.col_offset) <= start
        ]
        # Python starts a method call that covers several lines at the method's name.
        best = max(reversed(found), key=lambda node: (node.lineno, node.col_offset), default=None)
        # Python 3.11 gives some parts of an f-string the columns of the whole, and has none for one of several lines.
        whole = next(
            (
                one
                for one in found
                if isinstance(one, ast.JoinedStr) and best and one.col_offset == best.col_offset
            ),
            None,
        )
        return (
            whole
            or best
            or next((one for one in inside(statement, ast.JoinedStr) if one.lineno != one.end_lineno), None)
        )

    @cached_property
    def operation(self) -> Operation | None:
        """What was done with a value that does not allow it."""
        return failed_operation(self, self._turn.failure)

    def went_through(self, place: Place) -> bool:
        """Whether a line was running, or had called what was running, when the error was raised."""
        frames = traceback.walk_tb(getattr(self._turn.failure.error, "__traceback__", None))
        return any(
            line == place.line and frame.f_code.co_filename.endswith(place.file) for frame, line in frames
        )

    @cached_property
    def undefined_name(self) -> str:
        """The name that a template did not find."""
        failure = self._turn.failure
        found = failure.type == "UndefinedError" and re.fullmatch(r"'(\w+)' is undefined", failure.message)
        return found[1] if found else ""

    @cached_property
    def undefined_attribute(self) -> tuple[str, str]:
        """The expression in a template that lacked an attribute or a key, and the name that it lacked."""
        turn, site = self._turn, self._site
        found = re.search(r"has no attribute '(.+)'$", turn.failure.message)
        if not found or turn.failure.type != "UndefinedError" or not site:
            return "", ""
        ending = f".{found[1]}"
        owners = [
            path.removesuffix(ending) for path in jinja.paths(site.template or "") if path.endswith(ending)
        ]
        # Leave out a param that exists, and prefer an expression on the failing line.
        owners = [owner for owner in owners if owner != "params" or found[1] not in turn.params]
        owners.sort(key=lambda owner: owner.partition(".")[0] not in site.text)
        return (owners[0], found[1]) if owners else ("", "")

    @cached_property
    def topic(self) -> str | None:
        """`asset-events` if the line that failed reads them, or reads the `extra` of one that the task has taken."""
        analysis, turn = self._analysis, self._turn
        words = analysis.words_at(self._site)
        if "extra" in words:
            words |= {text_of(node) or last_name(node) for node, _ in analysis.expressions_of(turn)}
        return "asset-events" if words & jinja.EVENT_NAMES else None

    def suspects(self, kind: type[_Node]) -> list[_Node]:
        """The expressions of a kind that may have failed. Jinja gives a line, where Python gives the one."""
        if self._site and self.in_template:
            roots = jinja.as_python(self._site.template or "", self._site.line)
            return [node for root in roots for node in inside(root, kind)]
        if isinstance(self.node, ast.JoinedStr):
            return inside(self.node, kind)
        return [self.node] if isinstance(self.node, kind) else []

    def place(self, node: ast.AST | None = None) -> Place | None:
        """The line of an expression in the failing code, or else the line that failed."""
        if self.in_template:
            return self._analysis.failure_place(self._turn, last_name(node))
        return self._analysis.code.place(node) or self._analysis.failure_place(self._turn)

    @cached_property
    def calls(self) -> list[Invocation]:
        """The call that failed. If Airflow failed later, on what it was given: the task's and the DAG's."""
        analysis, turn = self._analysis, self._turn
        found = [self.invocation(node, self.value) for node in self.suspects(ast.Call)]
        if self.is_direct or (self._site and self.phase != "parse"):
            return found
        called = (analysis.scopes.function(call.node.func) for call in found)
        decorators = [analysis.scopes.decorator(one, "task") for one in (analysis.function(turn), *called)]
        nodes = [analysis.task_call(turn.task), *decorators, *analysis.scopes.dag_calls]
        seen = {call.node for call in found}
        later = [node for node in nodes if isinstance(node, ast.Call) and node not in seen]
        found += [self.invocation(node, Evaluator(analysis.scopes)) for node in later]
        return [*found, *self._default_args()]

    def invocation(self, node: ast.Call, value: Evaluator) -> Invocation:
        name = "" if self.in_template else self._analysis.scopes.from_airflow(node)
        target = value(node.func)
        if name in ("dag", "DAG"):
            parameters = signatures.airflow_parameters("DAG")
        elif name.partition(".")[0] == "task" or last_name(node) == "override":
            parameters = signatures.airflow_parameters(
                "BaseSensorOperator" if name == "task.sensor" else "BaseOperator"
            )
        elif is_from_airflow(target, "_TaskDecorator"):
            # A task's arguments may stand for values that exist only later, so their types say nothing.
            own = signatures.parameters_of(attribute(target, "function"))
            parameters = {key: one._replace(annotation="Any") for key, one in own.items()}
        else:
            parameters = signatures.parameters_of(target)
        order = [one.name for one in parameters.values() if one.is_positional]
        given: list[tuple[str | None, ast.expr]] = [
            *((order[at] if at < len(order) else None, one) for at, one in enumerate(node.args)),
            *((word.arg, word.value) for word in node.keywords),
        ]
        arguments = [
            Argument(key, one, value(one), self.place(node if self.in_template else one))
            for key, one in given
        ]
        return Invocation(name or last_name(node), node, parameters, arguments)

    def _default_args(self) -> Iterator[Invocation]:
        scopes, code = self._analysis.scopes, self._analysis.code
        entries = scopes.dag_entries("default_args")
        arguments = [
            Argument(key, node, Evaluator(scopes)(node), code.place(node)) for key, _, node in entries
        ]
        for call in scopes.dag_calls[:1]:
            yield Invocation("default_args", call, signatures.airflow_parameters("BaseOperator"), arguments)

    def arguments(self, *names: str) -> list[Argument]:
        return [one for call in self.calls for one in call.arguments if one.name in names]
