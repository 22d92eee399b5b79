"""Both sides of a failed comparison, laid out so that what differs can be seen."""

from collections import Counter
from typing import Any, NamedTuple

from daglings.grading.report import Rows

_EXPECTATIONS = {"!=": "anything but ", "is not": "anything but "}
_EXPECTATIONS |= {">": "more than ", ">=": "at least ", "<": "less than ", "<=": "at most "}
# In a larger value, a reader does not easily find a small difference.
_SHORT_CHARS = 60
_SHORT_ITEMS = 3


class Comparison(NamedTuple):
    operator: str
    left: Any
    right: Any


def describe(comparison: Comparison) -> Rows:
    """Graders write what they got on the left, except in `part in whole`."""
    operator, left, right = comparison
    if operator == "in" and isinstance(right, tuple):
        return [("expected", f"one of {', '.join(map(repr, right))}"), ("got", repr(left))]
    if operator in ("in", "not in"):
        wanted = "to find" if operator == "in" else "not to find"
        return [("expected", f"{wanted} {left!r}"), ("got", _show(right))]
    if operator in _EXPECTATIONS:
        return [("expected", _EXPECTATIONS[operator] + repr(right)), ("got", repr(left))]
    if isinstance(left, dict) and isinstance(right, dict):
        return _dicts(left, right)
    if type(left) is not type(right):
        is_text = isinstance(left, str) and right is not None
        return [("expected", repr(right)), ("got", repr(left) + ", which is text" * is_text)]
    # Quotes and escapes are noise, unless they are the only way to see the difference.
    exact = _show(left).split() == _show(right).split() or _are_lines(left) != _are_lines(right)
    exact = exact and bool(left) and bool(right)
    rows = [("expected", _show(right, exact)), ("got", _show(left, exact))]
    return rows + (_one_word(_show(left, exact), _show(right, exact)) or _items(left, right))


def _are_lines(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(line, str) for line in value)


def _show(value: Any, exact: bool = False) -> str:
    if isinstance(value, set | frozenset):
        return ", ".join(sorted(map(str, value))) or "(none)"
    if _are_lines(value) and not exact:
        value = "\n".join(value)
    is_long = isinstance(value, list) and len(repr(value)) > _SHORT_CHARS
    if is_long and not all(isinstance(item, int | float) for item in value):
        return "\n".join(map(repr, value))
    return (value or "(nothing)") if isinstance(value, str) and not exact else repr(value)


def _dicts(got: dict[Any, Any], expected: dict[Any, Any]) -> Rows:
    """Large dicts are shown by the keys that differ."""
    keys = list(expected | got)
    differing = [key for key in keys if key not in got or key not in expected or got[key] != expected[key]]
    is_cut = differing != keys and len(repr(expected)) > _SHORT_CHARS
    shown = differing if is_cut else keys

    def side(whole: dict[Any, Any]) -> str:
        part = {key: whole[key] for key in shown if key in whole}
        if len(repr(part)) > _SHORT_CHARS + 20:
            return "\n".join(f"{key!r}: {value!r}" for key, value in part.items())
        return repr(part)

    agreeing = ", ".join(str(key) for key in keys if key not in shown)
    return [("expected", side(expected)), ("got", side(got)), ("as wanted", agreeing)]


def _one_word(got: str, expected: str) -> Rows:
    """The one word that differs in a long text."""
    words, wanted = got.split(), expected.split()
    if len(expected) <= _SHORT_CHARS or len(words) != len(wanted) or len(words) <= _SHORT_ITEMS:
        return []
    pairs = [pair for pair in zip(words, wanted, strict=True) if pair[0] != pair[1]]
    if len(pairs) != 1:
        return []
    word, right_word = (one.strip(",") for one in pairs[0])
    return [("differs", f"{word} in place of {right_word}")]


def _items(got: Any, expected: Any) -> Rows:
    """What a long list or a set lacks, and what it has too much of, if the rest is right."""
    if not isinstance(got, list | set) or max(len(got), len(expected)) <= _SHORT_ITEMS:
        return []
    have, want = (
        Counter(map(str, side if isinstance(side, list) else sorted(side, key=str)))
        for side in (got, expected)
    )
    if have == want:
        return [("differs", "only in the order")] if all(item in expected for item in got) else []
    missing, extra = list((want - have).elements()), list((have - want).elements())
    if len(missing) + len(extra) > (have & want).total():
        return []
    between = "\n" if "\n" in _show(expected) else ", "
    return [("missing", between.join(missing)), ("extra", between.join(extra))]
