"""Mutation testing: makes small changes to a solution, and counts how many its grader catches."""

import ast
import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from multiprocessing.pool import ThreadPool
from typing import Any, NamedTuple

from daglings import engine, grading
from daglings.course import Exercise, read_tables
from daglings.course.practice import with_services
from daglings.engine.limits import CORES
from daglings.errors import DaglingsError
from daglings.record import Inputs, Request

_FLIPPED = {
    "==": "!=",
    "!=": "==",
    "<": ">=",
    "<=": ">",
    ">": "<=",
    ">=": "<",
    "is not": "is",
    "is": "is not",
    "not in": "in",
    "in": "not in",
}
_OTHER_DATE = {
    "ds": "ds_nodash",
    "ds_nodash": "ds",
    "ts": "ds",
    "logical_date": "run_after",
    "run_after": "logical_date",
    "data_interval_start": "data_interval_end",
    "data_interval_end": "data_interval_start",
}
_ON_THE_COURSE_DATE = {"ds": "2025-03-14", "ds_nodash": "20250314"}

_TAG = re.compile(r"\{\{.*?\}\}|\{%.*?%\}")
_FILTER = re.compile(r"\s*\|\s*\w+(?:\((?:[^()]|\([^()]*\))*\))?")
_DATE = re.compile(rf"\b(?:{'|'.join(_OTHER_DATE)})\b")
_SYMBOL = re.compile(r"(?<= )(?:==|!=|<=|>=|<|>|is not|is)(?= )")
_OPERATOR = re.compile(r"==|!=|<=|>=|<|>|\bis not\b|\bis\b|\bnot in\b|\bin\b")
_DECLARATION = re.compile(r"template_(fields|ext)\b")
_QUOTED = re.compile(r"""(\\?["'])((?:\$\w+|\$\{\w+\}|\{\{[^{}]*\}\})[^"'\s\\]*)\1""")

EQUIVALENTS_FILE = "equivalent_mutants.toml"


class TextChange(NamedTuple):
    kind: str
    start: int
    end: int
    new: str


class Mutant(NamedTuple):
    label: str
    """Has no line number, so that an edit elsewhere in the file does not change it."""
    line: int
    files: dict[str, str]


def mutants(solution: dict[str, str], starter: dict[str, str], params: dict[str, Any]) -> Iterator[Mutant]:
    """The mutants of the lines that a learner writes. `params` are the defaults that they might paste in."""
    for name, text in solution.items():
        given = {line.strip() for line in starter.get(name, "").split("\n")}
        changes = (
            _PythonChanges(text).changes(params)
            if name.endswith(".py")
            else _in_text(text, 0, len(text), params)
        )
        seen: Counter[str] = Counter()
        for change in sorted(set(changes), key=lambda change: (change.start, change)):
            first, last = (text.count("\n", 0, offset) for offset in (change.start, change.end))
            mutated = text[: change.start] + change.new + text[change.end :]
            if given.issuperset(line.strip() for line in text.split("\n")[first : last + 1]):
                continue
            if name.endswith(".py") and not _is_python(mutated):
                continue
            label = (
                f"{name}: {change.kind}: {' '.join(text[change.start : change.end].split()).strip(',')[:70]}"
            )
            seen[label] += 1
            yield Mutant(
                label + (f" ({seen[label]})" if seen[label] > 1 else ""),
                first + 1,
                solution | {name: mutated},
            )


def _is_python(text: str) -> bool:
    try:
        ast.parse(text)
    except SyntaxError:
        return False
    return True


def _in_text(text: str, start: int, end: int, params: dict[str, Any]) -> Iterator[TextChange]:
    """Changes to the Jinja and the shell code between two offsets."""
    for quoted in _QUOTED.finditer(text, start, end):
        yield TextChange("drop quotes", *quoted.span(), quoted[2])
    for tag in _TAG.finditer(text, start, end):
        if tag[0].startswith("{{"):
            expression = tag[0].strip("{}- ")
            constant = _ON_THE_COURSE_DATE.get(expression, params.get(expression.removeprefix("params."), 1))
            yield TextChange("make constant", *tag.span(), str(constant))
        for found in _FILTER.finditer(text, *tag.span()):
            yield TextChange("drop filter", *found.span(), "")
        for found in _DATE.finditer(text, *tag.span()):
            other = _OTHER_DATE[found[0]]
            needs_owner = other == "run_after" and text[found.start() - 1] != "."
            yield TextChange("swap date", *found.span(), "dag_run." * needs_owner + other)
        for found in _SYMBOL.finditer(text, *tag.span()):
            yield TextChange("flip comparison", *found.span(), _FLIPPED[found[0]])


class _PythonChanges:
    def __init__(self, text: str) -> None:
        self._text = text
        self._lines = text.split("\n")

    def _span(self, node: Any) -> tuple[int, int]:
        def offset(line: int, column: int) -> int:
            # The syntax tree counts columns in bytes.
            before = sum(len(one) + 1 for one in self._lines[: line - 1])
            return before + len(self._lines[line - 1].encode()[:column].decode())

        return offset(node.lineno, node.col_offset), offset(node.end_lineno, node.end_col_offset)

    def _drop(self, kind: str, node: ast.AST) -> TextChange:
        start, end = self._span(node)
        return TextChange(kind, start, end + self._text.startswith(",", end), "")

    def changes(self, params: dict[str, Any]) -> Iterator[TextChange]:
        nodes = list(ast.walk(ast.parse(self._text)))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        for node in nodes:
            if isinstance(node, ast.Constant) and isinstance(node.value, str) and node not in docstrings:
                start, end = self._span(node)
                yield from _in_text(self._text, start + 1, end - 1, params)
            elif isinstance(node, ast.keyword) and node.arg != "task_id":
                yield self._drop("drop argument", node)
            elif isinstance(node, ast.Compare):
                between = self._span(node.left)[1], self._span(node.comparators[0])[0]
                if found := _OPERATOR.search(self._text, *between):
                    (start, end), at = self._span(node), found.span()
                    flipped = self._text[start : at[0]] + _FLIPPED[found[0]] + self._text[at[1] : end]
                    yield TextChange("flip comparison", start, end, flipped)
            elif isinstance(node, ast.Expr):
                yield from self._dependencies(node)
            elif isinstance(node, ast.Assign | ast.AnnAssign) and _DECLARATION.match(ast.unparse(node)):
                fields = node.value.elts if isinstance(node.value, ast.Tuple | ast.List) else []
                yield from (self._drop("drop template field", field) for field in fields)

    def _dependencies(self, statement: ast.Expr) -> Iterator[TextChange]:
        chain: list[str] = []
        node = statement.value
        while isinstance(node, ast.BinOp) and isinstance(node.op, ast.RShift):
            chain.insert(0, ast.unparse(node.right))
            node = node.left
        if chain:
            chain.insert(0, ast.unparse(node))
            for arrow in range(1, len(chain)):
                before, after = " >> ".join(chain[:arrow]), " >> ".join(chain[arrow:])
                yield TextChange(f"drop arrow {arrow}", *self._span(statement), f"{before}; {after}")
                yield TextChange(f"reverse arrow {arrow}", *self._span(statement), f"{before} << {after}")


class MutationScore(NamedTuple):
    exercise: Exercise
    caught: int
    equivalent: int
    """Mutants that still do all that the task asks. The lesson's file gives the reason for each."""
    missed: list[Mutant]
    stale: list[str]
    """Recorded as equivalent, but caught or no longer made."""


def equivalents(exercise: Exercise) -> dict[str, str]:
    path = exercise.solution_folder.with_name(EQUIVALENTS_FILE)
    return read_tables(path, dict[str, str]).get(exercise.id, {}) if path.exists() else {}


def mutants_of(exercise: Exercise) -> list[Mutant]:
    solution = exercise.solution()
    # Otherwise every mutant would count as caught.
    if grading.check(exercise, solution, stop_early=True).status != "passed":
        raise DaglingsError(
            f"The solution to {exercise.id} does not pass. Run `daglings verify {exercise.id}`."
        )
    parsed = engine.run(
        Request(dag_file=exercise.main_file, files=solution, inputs=with_services(Inputs()), parse_only=True)
    )
    return list(mutants(solution, exercise.starter(), parsed.settings.get("params", {})))


def _passes(exercise: Exercise, mutant: Mutant) -> bool:
    result = grading.check(exercise, mutant.files, stop_early=True)
    if result.status == "error":
        raise DaglingsError(f"{exercise.id}, on the mutant `{mutant.label}`: {result.message}")
    return result.status == "passed"


def measure(exercises: list[Exercise]) -> Iterator[MutationScore]:
    with ThreadPool(CORES + 1) as pool:
        for exercise in exercises:
            excused, trials = equivalents(exercise), mutants_of(exercise)
            verdicts = pool.imap(partial(_passes, exercise), trials)
            passing = {one.label: one for one, passes in zip(trials, verdicts, strict=True) if passes}
            missed = [mutant for label, mutant in passing.items() if label not in excused]
            stale = [label for label in excused if label not in passing]
            yield MutationScore(
                exercise, len(trials) - len(passing), len(passing) - len(missed), missed, stale
            )
