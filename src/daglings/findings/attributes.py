"""An attribute that a template cannot find, or that is not what was meant."""

import re

from jinja2 import nodes

from daglings.findings import jinja
from daglings.findings.case import Case, closest, listing
from daglings.findings.evidence import Site, Turn
from daglings.findings.kind import Hits, finding
from daglings.findings.undefined import missing_attribute
from daglings.findings.values import ABOUT_TEXT, parts, pasted

_ASSIGNMENT = re.compile(r"\{%-?\s*set\s+(\w+)\s*=(.*?)%\}", re.DOTALL)


def _expressions(site: Site) -> str:
    """Those on a template's line, and those behind the names in them, unless they were converted."""
    line = " ".join(found[0] for found in jinja.EXPRESSION.finditer(site.text)) or site.text
    assigned = dict(_ASSIGNMENT.findall(site.template or ""))
    found = [line]
    for text in found:
        behind = [assigned.pop(name, "") for name in re.findall(r"(?<![.\w])\w+", text)]
        found += [one for one in behind if one and not re.search(r"\|\s*(int|float)|loads", one)]
    return " ".join(found)


def _is_a_condition(turn: Turn, path: str) -> bool:
    site = turn.failure.site
    tree = jinja.tree(site.template or "" if site else "")
    tests = [node.test for node in tree.find_all(nodes.If)] + [
        node.test for node in tree.find_all(nodes.CondExpr)
    ]
    return path in map(jinja.path, tests)


@finding("failure", 5, "`'str object' has no attribute 'strftime'`, or `can only concatenate str`")
def text_not_object(case: Case, turn: Turn) -> Hits:
    """`ds`, `var.value` and a Bash task's XCom are text, and not a date, a dict or a number."""
    site, message = turn.failure.site, turn.failure.message
    if not site or not site.template or not ABOUT_TEXT.search(message):
        return
    owner, attribute = missing_attribute(turn)
    suspect, lesson = owner or _expressions(site), 5
    date = re.search(rf"(?<![.\w])(?<!\| )(?<!\|)({'|'.join(jinja.DATE_TEXTS)})\b|macros\.ds_\w+", suspect)
    if variable := re.search(r"var\.value\b(\.(?!get\b)\w+)?", suspect):
        lesson = 6
        name, fix = variable[0], "Use `var.json` for a variable that holds JSON, or `| int` for a number."
    elif date and (owner or re.search("strftime|isoformat|timedelta|'int'|\"int\"|Duration", message)):
        name, fix = (
            date[0],
            "Work on `logical_date`, and format it last with `| ds`. Or use `macros.ds_add(ds, days)`.",
        )
    elif extra := re.search(r"conn\.\w+\.extra\b", owner):
        name, fix, lesson = extra[0], "Use `extra_dejson`.", 6
    elif "xcom_pull" in suspect:
        name, fix, lesson = "xcom_pull", "Convert it first, with `| int` or `macros.json.loads(...)`.", 8
    elif param := re.search(r"(params|dag_run\.conf)\.\w+", suspect):
        key = param[0].rpartition(".")[2]
        is_text = any(isinstance(part, str) for part in parts(turn.params.get(key, "")))
        if not is_text or (case.evidence.graded and key in case.run.conf):
            return
        name, fix = (
            param[0],
            "Convert it first, with `| int` or `macros.datetime.fromisoformat(...)`, or join text with `~`.",
        )
    else:
        return
    effect = (
        f"it has no `{attribute}`" if attribute else "this cannot calculate with it or format it as a date"
    )
    yield case.failure_place(turn, name), f"`{name}` gives text, so {effect}.", fix, lesson


@finding("failure", 2, "`... has no attribute ...`, in a template")
def undefined_attribute(case: Case, turn: Turn) -> Hits:
    """An attribute of `macros`, `var`, `ti`, a date or a connection is misspelt or does not exist."""
    owner, name = missing_attribute(turn)
    root, meant = owner.partition(".")[0], closest(name, turn.failure.on_offer)
    is_data = re.search("'(dict object|None|str object|list object)'", turn.failure.message)
    lesson = {"var": 6, "conn": 6, "macros": 5, **dict.fromkeys(jinja.DATED_NAMES, 5)}.get(root, 2)
    if owner == "var":
        message, fix = "`var` holds only `value` and `json`.", f"Write `var.value.{name}`."
    elif owner == "macros":
        meant = closest(name, case.evidence.macros)
        message = f"There is no macro called `{name}`."
        fix = f"Write `macros.{meant}`." if meant else f"Use one of these: {listing(case.evidence.macros)}."
        fix = f"A macro of your own has no prefix: write `{name}`." if name in turn.names else fix
    elif root.startswith("prev_") and root.endswith("_success"):
        message, fix = (
            f"No earlier run has succeeded, so `{root}` is `None`.",
            "Test it with `if`, or give a fallback with `or`.",
        )
    elif meant and "'dict object'" in turn.failure.message and owner not in ("", "params", "dag_run.conf"):
        message, fix = f"`{owner}` has no key `{name}`.", f"Write `{meant}`."
    elif "'dict object'" in turn.failure.message and _is_a_condition(turn, f"{owner}.{name}"):
        message = f"`{owner}` has no key `{name}`, and in Airflow even an `if` fails on what is undefined."
        fix = f"Test `{owner}.{name} is defined`, or `{owner}.get({name!r})`."
    elif root in jinja.AIRFLOW_NAMES - {"params", "var"} and not is_data:
        message = f"`{owner}` has no attribute `{name}`."
        fix = f"Write `{meant}`." if meant else "Look the object up in Airflow's templates reference."
    else:
        return
    yield case.failure_place(turn, name), message, fix, lesson


@finding("task", 2, "The output has `<built-in method items of dict ...>`")
def method_not_value(case: Case, turn: Turn) -> Hits:
    """A method is not called, or a key such as `items` is also the name of a dict's method."""
    for rendering in turn.renderings:
        for _, piece in pasted(rendering):
            if found := re.match(r"<(?:built-in method|bound method|function) (?:\w+\.)*(\w+)", piece.value):
                name = found[1]
                yield (
                    case.place(turn, rendering.site(piece.line), name),
                    f"`.{name}` is a method, so the template printed the method itself.",
                    f"For the key, write `[{name!r}]`."
                    if " of dict" in piece.value
                    else f"Call it: `{name}()`.",
                )
    site = turn.failure.site
    if site and "'builtin_function_or_method'" in turn.failure.message:
        for name in re.findall(r"\.(items|keys|values)\b(?!\()", site.text)[:1]:
            yield (
                case.place(turn, site, name),
                f"`.{name}` is the dict's method, even if the dict has a key of that name.",
                f"For the key, write `[{name!r}]`. For the method, write `.{name}()`.",
            )
