"""The findings that a user leaves out: a whole kind, or one finding, by a comment."""

import functools
import re
from collections.abc import Collection, Iterable
from pathlib import Path

from daglings.errors import DaglingsError, did_you_mean
from daglings.files import read_text
from daglings.record import Finding

# The kinds that come from loading files, and not from a rule.
OWN_KINDS = (
    *("duplicate-dag-id", "load-error", "render-error", "unreadable-file"),
    *("missing-provider", "missing-module", "newer-python-syntax"),
    *("network-at-parse-time", "write-at-parse-time"),
)
_IGNORE_COMMENT = re.compile(r"daglings:\s*ignore\[([^\]]*)\]")
_COMMENT_STARTS = ("#", "--", "/*", "{#")


def check_kinds(kinds: Collection[str]) -> None:
    """A misspelt kind would otherwise ignore nothing, and say nothing."""
    if others := set(kinds).difference(OWN_KINDS):
        # Slow to import, and most commands ignore no kind.
        from daglings.findings.rules import RULES

        known = [*OWN_KINDS, *(rule.name for rule in RULES)]
        if unknown := min(others.difference(known), default=None):
            raise DaglingsError(
                f"Cannot ignore {unknown}: no finding has that kind.{did_you_mean(unknown, known)} "
                "A finding's kind is the word after its line number."
            )


def not_ignored(findings: Iterable[Finding], kinds: Collection[str]) -> list[Finding]:
    lines = functools.cache(_lines)
    return [one for one in findings if one.kind not in kinds and not _has_comment(one, lines(one.file))]


def _lines(file: str) -> list[str]:
    try:
        return read_text(Path(file)).split("\n")
    except DaglingsError:
        return []


def _has_comment(finding: Finding, lines: list[str]) -> bool:
    """On its own line, or alone on the line before."""
    index = (finding.line or 1) - 1
    own, before = lines[index : index + 1], lines[max(index - 1, 0) : index]
    text = " ".join([*own, *(line for line in before if line.lstrip().startswith(_COMMENT_STARTS))])
    return any(finding.kind in re.split(r"[\s,]+", kinds) for kinds in _IGNORE_COMMENT.findall(text))
