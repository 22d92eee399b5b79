"""Removes the checks marked `pytest.mark.hidden` from a grader's source."""

import ast
from itertools import takewhile
from pathlib import Path

from daglings.errors import DaglingsError
from daglings.files import read_text

_Definition = ast.FunctionDef | ast.ClassDef


def without_hidden_checks(grader: Path) -> str:
    """Comments above a hidden check go with it, and so do helpers and constants that only it uses."""
    source = read_text(grader)
    try:
        body = ast.parse(source).body
    except SyntaxError as error:
        raise DaglingsError(f"{grader} is not valid Python ({error}). Run `daglings verify`.") from None
    removed: list[ast.stmt] = [
        node
        for node in body
        if isinstance(node, _Definition) and any(map(_has_the_marker, node.decorator_list))
    ]
    kept = [node for node in body if node not in removed]
    while helpers := [node for node in kept if _is_only_used_by(node, removed, kept)]:
        removed += helpers
        kept = [node for node in kept if node not in helpers]
    if marked := [node for node in kept if _has_the_marker(node)]:
        raise DaglingsError(
            f"{grader}:{marked[0].lineno} uses the `hidden` marker in a way that a hand-out cannot leave out. "
            "Write `@pytest.mark.hidden` above a check's function, outside any class."
        )
    if removed and not any(map(_is_check, kept)):
        raise DaglingsError(f"Every check in {grader} is hidden. Students need at least one that is not.")
    lines = source.split("\n")
    ends = [0, *(_last_line(node, lines) for node in body)]
    for node, start, end in reversed(list(zip(body, ends, ends[1:], strict=False))):
        if node in removed:
            del lines[start:end]
    return "\n".join(lines)


def _last_line(node: ast.stmt, lines: list[str]) -> int:
    """The indented comments at the end of a function belong to it, and the syntax tree leaves them out."""
    end = node.end_lineno or 0
    after = takewhile(lambda line: not line[:1].strip(), lines[end:])
    return end + max((number for number, line in enumerate(after, 1) if line.strip()), default=0)


def _has_the_marker(node: ast.AST) -> bool:
    attributes = (part for part in ast.walk(node) if isinstance(part, ast.Attribute))
    return any(ast.unparse(part).endswith("mark.hidden") for part in attributes)


def _is_check(node: ast.stmt) -> bool:
    return isinstance(node, _Definition) and node.name.startswith(("test", "Test"))


def _is_only_used_by(node: ast.stmt, users: list[ast.stmt], others: list[ast.stmt]) -> bool:
    if isinstance(node, _Definition) and not _is_check(node) and "autouse" not in ast.unparse(node):
        defined = {node.name}
    elif isinstance(node, ast.Assign | ast.AnnAssign) and not _has_the_marker(node):
        defined = _names(*(node.targets if isinstance(node, ast.Assign) else [node.target]))
    else:
        return False
    return bool(defined & _names(*users)) and not defined & _names(
        *(one for one in others if one is not node)
    )


def _names(*nodes: ast.AST) -> set[str]:
    """The names that the code uses. A parameter may name a fixture, and so may a string."""
    found = (part for node in nodes for part in ast.walk(node))
    fields = (getattr(part, field, None) for part in found for field in ("id", "arg", "value"))
    return {name for name in fields if isinstance(name, str)}
