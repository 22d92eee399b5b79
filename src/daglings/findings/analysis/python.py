"""Parses the user's Python files and indexes their syntax trees."""

import ast
import contextlib
import warnings
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import takewhile
from typing import TypeAlias, TypeVar

from daglings.record import Place

Function: TypeAlias = ast.FunctionDef | ast.AsyncFunctionDef
_Node = TypeVar("_Node", bound=ast.AST)
_LOOPS = (ast.For, ast.While, ast.ListComp, ast.DictComp, ast.GeneratorExp)
_CONDITIONAL = (*_LOOPS, ast.SetComp, ast.If, ast.IfExp, ast.BoolOp, ast.Match, ast.Try, ast.Lambda, Function)
# These fields hold nodes such as `Load` and `Add`, which the whole tree shares.
_MARKERS = {"ctx", "op", "ops"}
_HOLDERS = {"params": "params", "conf": "dag_run.conf", "value": "var", "Variable": "var"}


def last_name(node: ast.AST | None) -> str:
    """`c`, for any of `c`, `a.b.c` and `a.c(...)`."""
    match node:
        case ast.Call():
            return last_name(node.func)
        case ast.Attribute(attr=name) | ast.Name(id=name):
            return name
    return ""


def inside(node: ast.AST | None, kind: type[_Node]) -> list[_Node]:
    """The nodes of one type in a node's subtree."""
    return [found for found in ast.walk(node) if isinstance(found, kind)] if node else []


def calls_to(node: ast.AST | None, *names: str) -> list[ast.Call]:
    """The calls, in a node's subtree, of a function or a method with one of these names."""
    return [call for call in inside(node, ast.Call) if last_name(call) in names]


def parameters(function: Function) -> list[ast.arg]:
    return [*function.args.posonlyargs, *function.args.args, *function.args.kwonlyargs]


def required_parameters(function: Function | ast.Lambda, positional: int) -> list[str]:
    """The parameters with no default that are left when so many arguments are given by position."""
    declared = function.args
    ordered = [*declared.posonlyargs, *declared.args]
    named = zip(declared.kwonlyargs, declared.kw_defaults, strict=True)
    left = ordered[positional : len(ordered) - len(declared.defaults)]
    return [one.arg for one in (*left, *(one for one, default in named if default is None))]


def accepts(function: Function | ast.Lambda, positional: int, *keywords: str) -> bool:
    """Whether a call with so many positional arguments, and these keywords, fits a function."""
    declared = function.args
    ordered = [one.arg for one in (*declared.posonlyargs, *declared.args)]
    named = [one.arg for one in declared.kwonlyargs]
    has_room = declared.vararg or positional <= len(ordered)
    knows_all = declared.kwarg or {*keywords} <= {*ordered[positional:], *named}
    return bool(has_room and knows_all and {*required_parameters(function, positional)} <= {*keywords})


def mentioned(*nodes: ast.AST | None) -> set[str]:
    """The names and the attributes that some code uses."""
    found = (part for node in nodes for part in inside(node, ast.expr))
    return {last_name(part) for part in found if isinstance(part, ast.Name | ast.Attribute)}


def texts_in(node: ast.AST | None) -> list[str]:
    return [text for part in inside(node, ast.Constant) if (text := text_of(part))]


def returns_a_value(function: Function) -> bool:
    values = (node.value for node in inside(function, ast.Return))
    return any(value and getattr(value, "value", True) is not None for value in values)


def text_of(node: ast.AST | None) -> str | None:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def key_read(node: ast.AST | None) -> tuple[str, str] | None:
    """`params`, `dag_run.conf` or `var`, and the key, if this expression reads one of them."""
    match node:
        case (
            ast.Call(func=ast.Attribute(value=holder, attr="get"), args=[ast.Constant(value=key), *_])
            | ast.Subscript(value=holder, slice=ast.Constant(value=key))
            | ast.Attribute(value=holder, attr=key)
        ) if found := _HOLDERS.get(last_name(holder) or text_of(getattr(holder, "slice", None)) or ""):
            return found, str(key)
    return None


def is_arrow(node: ast.AST | None) -> bool:
    return isinstance(node, ast.BinOp) and isinstance(node.op, ast.RShift | ast.LShift)


def is_operator(name: str) -> bool:
    return name.endswith(("Operator", "Sensor"))


class Code:
    """The syntax trees of the user's modules, indexed by node type, parent and line."""

    def __init__(self, modules: dict[str, str]) -> None:
        self.lines = {file: text.split("\n") for file, text in modules.items()}
        self._files: dict[ast.AST, str] = {}
        self._parents: dict[ast.AST, ast.AST] = {}
        self._by_type: dict[type, list[ast.AST]] = defaultdict(list)
        for file, text in modules.items():
            # Python has already reported whatever is wrong with the file.
            with contextlib.suppress(SyntaxError, ValueError), warnings.catch_warnings(action="ignore"):
                self._add(file, ast.parse(text))

    def _add(self, file: str, module: ast.Module) -> None:
        # Written out, since `ast.walk` and `ast.iter_child_nodes` together cost more than the parsing.
        found: list[ast.AST] = [module]
        for node in found:
            self._by_type[type(node)].append(node)
            for field in node._fields:
                value = None if field in _MARKERS else getattr(node, field)
                for child in value if type(value) is list else (value,):
                    if isinstance(child, ast.AST):
                        self._parents[child] = node
                        found.append(child)
        self._files |= dict.fromkeys(found, file)

    def all(self, kind: type[_Node]) -> list[_Node]:
        return self._by_type[kind]  # type: ignore[return-value]

    def keywords(self, *names: str) -> list[ast.keyword]:
        """The keyword arguments with these names, in any call."""
        return [word for word in self.all(ast.keyword) if word.arg in names]

    def parent(self, node: ast.AST | None) -> ast.AST | None:
        return self._parents.get(node) if node else None

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self._parents:
            node = self._parents[node]
            yield node

    def is_in_a_loop(self, node: ast.AST) -> bool:
        return any(isinstance(outer, _LOOPS) for outer in self.ancestors(node))

    def always_runs(self, node: ast.AST, function: Function) -> bool:
        """Whether every call of a function reaches a node in its body, unless an error comes first."""
        path = [node, *takewhile(lambda outer: outer is not function, self.ancestors(node))]
        if path[-1] not in function.body or any(isinstance(outer, _CONDITIONAL) for outer in path):
            return False
        earlier = takewhile(lambda statement: statement is not path[-1], function.body)
        return not any(inside(statement, ast.Return) for statement in earlier)

    def returned(self, function: Function | None) -> list[ast.expr | None]:
        """What a function's own `return` statements can give. Each side of an `a if test else b` counts."""
        found = [
            node.value for node in inside(function, ast.Return) if self.function_around(node) is function
        ]
        for value in found:
            found += [value.body, value.orelse] if isinstance(value, ast.IfExp) else []
        return [value for value in found if not isinstance(value, ast.IfExp)]

    def function_around(self, node: ast.AST) -> Function | None:
        return next((outer for outer in self.ancestors(node) if isinstance(outer, Function)), None)

    def file(self, node: ast.AST) -> str:
        return self._files.get(node, "")

    def reads(self, name: str) -> list[ast.Name]:
        return self._reads.get(name, [])

    @cached_property
    def _reads(self) -> dict[str, list[ast.Name]]:
        found = defaultdict(list)
        for node in self.all(ast.Name):
            if isinstance(node.ctx, ast.Load):
                found[node.id].append(node)
        return found

    def place(self, node: ast.AST | None) -> Place | None:
        return Place(self._files[node], getattr(node, "lineno", 1)) if node else None

    def span(self, node: ast.AST) -> list[Place]:
        first = getattr(node, "lineno", 1)
        return [Place(self._files[node], line) for line in range(first, getattr(node, "end_lineno", 1) + 1)]

    def line(self, place: Place | None) -> str:
        return "".join(self.lines.get(place.file, [])[place.line - 1 : place.line]) if place else ""

    def statement(self, place: Place | None) -> ast.AST | None:
        """The innermost statement at a line."""
        return self._statements.get(place) if place else None

    @cached_property
    def _statements(self) -> dict[Place, ast.AST]:
        # The walk was breadth first, so an inner statement replaces an outer one.
        return {
            place: node for node in self._files if isinstance(node, ast.stmt) for place in self.span(node)
        }

    @cached_property
    def strings(self) -> dict[ast.Constant, str]:
        """The string literals, and the plain parts of f-strings, but no docstrings."""
        constants = (node for node in self.all(ast.Constant) if not isinstance(self.parent(node), ast.Expr))
        return {node: text for node in constants if (text := text_of(node))}

    @cached_property
    def functions(self) -> dict[Place | None, Function]:
        """The functions by their first line, which is a decorator's line if they have a decorator."""
        found: list[Function] = [*self.all(ast.FunctionDef), *self.all(ast.AsyncFunctionDef)]
        return {self.place([*node.decorator_list, node][0]): node for node in found}

    @cached_property
    def classes(self) -> dict[str, ast.ClassDef]:
        return {node.name: node for node in self.all(ast.ClassDef)}

    def lineage(self, name: str) -> list[ast.ClassDef]:
        """A class of the user's, and those of its ancestors that are the user's too."""
        found = [self.classes[name]] if name in self.classes else []
        for node in found:
            bases = (self.classes.get(last_name(base)) for base in node.bases)
            found += [base for base in bases if base and base not in found]
        return found

    def member(self, class_name: str, name: str) -> ast.stmt | None:
        """The method or the assignment that gives a class one of its attributes."""
        for node in (node for owner in self.lineage(class_name) for node in owner.body):
            match node:
                case ast.FunctionDef(name=found) | ast.AsyncFunctionDef(name=found) if found == name:
                    return node
                case ast.Assign(targets=[target]) | ast.AnnAssign(target=target) if last_name(target) == name:
                    return node
        return None

    def takes(self, class_name: str, name: str) -> bool:
        """Whether a class's `__init__` has this parameter."""
        constructor = self.member(class_name, "__init__")
        return isinstance(constructor, Function) and any(one.arg == name for one in parameters(constructor))

    def class_around(self, node: ast.AST) -> str:
        return next((outer.name for outer in self.ancestors(node) if isinstance(outer, ast.ClassDef)), "")

    def attribute_uses(self, class_name: str, name: str, mode: type[ast.expr_context]) -> list[ast.Attribute]:
        """Where a class loads, or stores, `self.name`."""
        found = (node for owner in self.lineage(class_name) for node in inside(owner, ast.Attribute))
        return [
            node
            for node in found
            if node.attr == name and last_name(node.value) == "self" and isinstance(node.ctx, mode)
        ]

    def argument(self, place: Place | None, name: str) -> ast.keyword | None:
        """A keyword argument of the call that starts at a line."""
        calls = [call for call in inside(self.statement(place), ast.Call) if place in self.span(call)]
        return next((word for call in calls for word in call.keywords if word.arg == name), None)

    @cached_property
    def assignments(self) -> dict[str, list[ast.Assign]]:
        found: dict[str, list[ast.Assign]] = {}
        for node in self.all(ast.Assign):
            if isinstance(target := node.targets[0], ast.Name):
                found.setdefault(target.id, []).append(node)
        return found

    def keyword_around(self, node: ast.AST) -> list[str | None]:
        """The names of the keyword arguments that a node is inside."""
        return [outer.arg for outer in self.ancestors(node) if isinstance(outer, ast.keyword)]
