"""Parses a Bash script with tree-sitter, for the findings and the playground. Nothing is run."""

import re
from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

_PARSER = Parser(Language(tree_sitter_bash.language()))
VARIABLES = ("simple_expansion", "expansion")
EXPANSIONS = (*VARIABLES, "command_substitution", "process_substitution", "arithmetic_expansion")
QUOTED = ("string", "raw_string", "ansi_c_string")
_FILTERS = ("awk", "gawk", "jq", "yq")
_INTERPRETERS = ("node", "perl", "python", "ruby")
_OPERATOR = re.compile(r"[;|&<>()]+-?")
_ESCAPE = re.compile(r"\\(.|\Z)", re.DOTALL)
_QUOTING = re.compile(r"""\\(.)|'([^']*)'|"((?:\\.|[^"\\])*)["]""", re.DOTALL)
_SEPARATOR = re.compile(r"\|\||&&|[|;\n]|")
_FILLER = re.compile(r'[ \t)"]*(#.*)?')


class SimpleCommand(NamedTuple):
    position: int
    text: str
    words: list[str]
    """The program and its arguments, without their quotes."""
    following: str
    """The operator after it."""
    is_tested: bool
    """It is the condition of an `if` or a loop, or has `!` before it."""
    is_redirected: bool


class VariableRead(NamedTuple):
    position: int
    text: str
    name: str
    has_fallback: bool


def unquoted(word: str) -> str:
    def inner(found: re.Match[str]) -> str:
        if found[3] is not None:
            return re.sub(r'\\([$`"\\\n])', lambda escape: escape[1].strip("\n"), found[3])
        return found[2] if found[1] is None else found[1].strip("\n")

    return _QUOTING.sub(inner, word)


def is_operator_token(node: Node) -> bool:
    return not node.is_named and not node.is_missing and bool(_OPERATOR.fullmatch(node.type))


def _for_the_grammar(text: str, real_breaks: set[int]) -> str:
    """Text of the same length, with a byte for each character. The grammar misreads escaped white space."""
    plain = list(re.sub(r"[^\x01-\x7f]|\r", "_", text))
    # It also takes a word that starts with `==` for a comparison, even outside a test.
    for found in re.finditer(r"(?<=\s)==", text):
        plain[found.start()] = "!"
    for found in _ESCAPE.finditer(text):
        at = found.start()
        if found[1] in " \t\n" and at not in real_breaks:
            is_gap = found[1] == "\n" and (at == 0 or plain[at - 1] in " \t\n;|&()<>")
            plain[at : found.end()] = (" " if is_gap else "_") * len(found[0])
        elif at not in real_breaks and found[1] in "\\#":
            plain[at : found.end()] = "__"
    return "".join(plain)


class Script:
    def __init__(self, text: str) -> None:
        self.text = text
        self._parse(set())
        # A backslash does not continue a comment.
        comments = (range(node.start_byte, node.end_byte) for node in self.all("comment"))
        if breaks := {at for span in comments for at in span if text.startswith("\\\n", at)}:
            self._parse(breaks)

    def _parse(self, real_breaks: set[int]) -> None:
        self.plain = _for_the_grammar(self.text, real_breaks)
        self.root = _PARSER.parse(self.plain.encode()).root_node
        self._nodes = list(descendants(self.root))

    def all(self, *types: str) -> list[Node]:
        return [node for node in self._nodes if node.type in types]

    def source(self, node: Node) -> str:
        return self.text[node.start_byte : node.end_byte]

    def tokens(self) -> Iterator[Node]:
        """The leaves in order, with each quoted string, expansion and here-document as one."""
        whole = (*QUOTED, *EXPANSIONS, "heredoc_body")
        found = descendants(self.root, whole)
        return (node for node in found if (node.type in whole or not node.children) and node != self.root)

    @cached_property
    def syntax(self) -> set[int]:
        """The positions of what Bash acts on: operators, expansions, comments, and quotes that open or close."""
        found = {at for at, character in enumerate(self.plain) if character == "\n"}
        # A node comes after those around it, so a command inside a string is syntax again.
        for node in self._nodes:
            start, end = node.start_byte, node.end_byte
            if node.type in (*QUOTED, "heredoc_body") or (node.is_error and not node.children):
                found.difference_update(range(start, end))
            if node.type in QUOTED:
                found |= {start, end - 1}
            elif node.type in (*EXPANSIONS, "comment", '"') or is_operator_token(node):
                found.update(range(start, end) if is_operator_token(node) else [start])
            elif node.is_error and self.plain[start : start + 1] in "'\"`()":
                found.add(start)
        return found

    @cached_property
    def commands(self) -> list[SimpleCommand]:
        redirects = {node.start_byte: node.end_byte for node in self.all("file_redirect")}
        found = []
        for node in self.all("command"):
            parts = [part for part in node.children if part.type != "variable_assignment"]
            end = self._skip(node.end_byte)
            is_redirected = end in redirects
            while end in redirects:
                end = self._skip(redirects[end])
            following = _SEPARATOR.match(self.plain, end)
            words = [unquoted(self.source(part)) for part in parts] or [""]
            operator = following[0] if following else ""
            text, is_tested = self.source(node), _is_tested(node)
            found.append(SimpleCommand(node.start_byte, text, words, operator, is_tested, is_redirected))
        return found

    def _skip(self, position: int) -> int:
        filler = _FILLER.match(self.plain, position)
        return filler.end() if filler else position

    def running(self, *programs: str) -> list[SimpleCommand]:
        return [command for command in self.commands if command.words[0] in programs]

    @cached_property
    def embedded_programs(self) -> list[str]:
        """The parts of the script that are code in another language, such as the filter that `jq` is given."""
        found = []
        for command in self.commands:
            program = command.words[0].rpartition("/")[2].rstrip("0123456789.")
            if program in _FILTERS or (program in _INTERPRETERS and {"-c", "-e"} & {*command.words[1:2]}):
                found.append(command.text)
            elif program in _INTERPRETERS:
                after = (one for one in self.all("heredoc_redirect") if one.start_byte >= command.position)
                end = self._skip(command.position + len(command.text))
                found += [self.source(one) for one in after if one.start_byte <= end]
        return found

    @cached_property
    def reads(self) -> list[VariableRead]:
        found = []
        for node in self.all(*VARIABLES):
            names = (child for child in node.children if child.type.endswith("variable_name"))
            if name := next(names, None):
                has_fallback = any(child.type.lstrip(":") in ("-", "=", "+", "?") for child in node.children)
                found.append(
                    VariableRead(node.start_byte, self.source(node), self.source(name), has_fallback)
                )
        return found

    @cached_property
    def assigned(self) -> set[str]:
        """The variables that the script sets for itself."""
        names = self.all("variable_name")
        setters = self.running("read", "mapfile", "readarray", "getopts", "printf", "let")
        return {self.source(name) for name in names if name.parent and name.parent.type not in VARIABLES} | {
            word.partition("=")[0] for command in setters for word in command.words[1:]
        }

    @cached_property
    def options(self) -> set[str]:
        """What `set` is given, one option at a time: `-e`, `+e`, `pipefail`."""
        words = [word for command in self.running("set") for word in command.words[1:]]
        letters = {word[0] + letter for word in words if word.startswith(("-", "+")) for letter in word[1:]}
        return letters | {"-e" if word == "errexit" else word for word in words}

    @cached_property
    def written_files(self) -> set[str]:
        redirects = (node for node in self.all("file_redirect") if ">" in self.source(node))
        found = {unquoted(self.source(node.children[-1])) for node in redirects}
        found |= {word for command in self.running("touch", "tee", "mkdir") for word in command.words[1:]}
        for words in (command.words for command in self.commands if "-o" in command.words[:-1]):
            found.add(words[words.index("-o") + 1])
        return {name.removeprefix("./") for name in found}


def descendants(node: Node, leaves: tuple[str, ...] = ()) -> Iterator[Node]:
    """A node and all under it, in the order of the text, without entering those of some types."""
    pending = [node]
    while pending:
        yield (node := pending.pop())
        if node.type not in leaves:
            pending += reversed(node.children)


def _is_tested(node: Node) -> bool:
    while (parent := node.parent) and parent.type in ("pipeline", "list", "redirected_statement"):
        node = parent
    before = node.prev_sibling
    return before is not None and before.type in ("if", "elif", "while", "until", "!")


parse = lru_cache(maxsize=64)(Script)
