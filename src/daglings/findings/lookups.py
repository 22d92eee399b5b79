"""Variables and connections that are not found, or are not the ones meant. No value of theirs is ever shown."""

import ast
import contextlib
import re
from typing import Any
from urllib.parse import urlsplit

import yaml

from daglings.findings import jinja
from daglings.findings.case import Case, closest
from daglings.findings.code import inside, last_name
from daglings.findings.evidence import Lookup, Turn
from daglings.findings.kind import Hits, finding
from daglings.findings.values import ABOUT_TEXT
from daglings.record import Place

_PREFIXES = {"variable": "AIRFLOW_VAR_", "connection": "AIRFLOW_CONN_"}


def _in_file(case: Case, what: str) -> dict[str, Any]:
    file = getattr(case.evidence.inputs, f"{what}s_file")
    if file and file.name.endswith(".env"):
        return dict(re.findall(r"^([^#=\s]+)=(.*)", file.text, re.M))
    with contextlib.suppress(yaml.YAMLError):
        if file and isinstance(content := yaml.safe_load(file.text), dict):
            return {str(name): value for name, value in content.items()}
    return {}


def _known(case: Case, what: str) -> dict[str, Any]:
    prefix, environment = _PREFIXES[what], case.evidence.environment
    exported = {
        name.removeprefix(prefix).lower(): value
        for name, value in environment.items()
        if name.startswith(prefix)
    }
    stored: dict[str, Any] = getattr(case.evidence.inputs, f"{what}s")
    return stored | exported | _in_file(case, what)


def _missed(turn: Turn) -> list[Lookup]:
    return [lookup for lookup in turn.lookups if not lookup.found and lookup.site]


def _asked_at(case: Case, turn: Turn, lookup: Lookup) -> Place | None:
    return case.place(turn, lookup.site, lookup.name)


def _exported_at(case: Case, turn: Turn, what: str, name: str) -> Place | None:
    return case.place_of(turn, _PREFIXES[what] + name.upper())


@finding("task", 6, "`Variable gate not found`, for `var.value.gate-colour`")
def hyphen_in_name(case: Case, turn: Turn) -> Hits:
    """Jinja reads a hyphen as a minus sign."""
    for lookup in _missed(turn):
        if whole := jinja.hyphenated(lookup.site.text if lookup.site else "", lookup.name):
            yield (
                _asked_at(case, turn, lookup),
                f"Jinja reads the hyphen in `{whole}` as a minus sign, so it looked for the {lookup.what} `{lookup.name}`.",
                f"Put the name in quotes: `.get({whole!r})`.",
            )


@finding("task", 6, "`var.json.get('a.b', default)` always gives the default")
def path_as_variable_name(case: Case, turn: Turn) -> Hits:
    """`get` takes a variable's name, and not a path into its JSON."""
    for lookup in _missed(turn):
        name, dot, rest = lookup.name.partition(".")
        if (
            dot
            and lookup.what == "variable"
            and rest.partition(".")[0] in str(_known(case, "variable").get(name, ""))
        ):
            yield (
                _asked_at(case, turn, lookup),
                f"There is no variable called `{lookup.name}`. The variable is `{name}`, and `{rest}` is inside its JSON.",
                f"Get `{name}` first and then the key, as in `var.json.get({name!r}, {{}}).get({rest!r})`.",
            )


@finding("task", 13, "`Variable ... not found`, though it is in the variables file")
def variable_not_text(case: Case, turn: Turn) -> Hits:
    """In a variables file, a JSON value must be written as text, and not as a nested object."""
    for lookup in _missed(turn):
        if lookup.what == "variable" and isinstance(_in_file(case, "variable").get(lookup.name), dict | list):
            yield (
                _asked_at(case, turn, lookup),
                f"The variables file has `{lookup.name}` as a nested object. Airflow needs text there, and "
                "reports anything else as not found.",
                "In the file, write the value as one string of JSON.",
            )


@finding("failure", 6, "`Variable ... not found` from `var.json`, or `string indices must be integers`")
def variable_and_json(case: Case, turn: Turn) -> Hits:
    """A variable is text until it is read as JSON, and one that is not valid JSON is then reported as missing."""
    statement = case.code.statement(case.failure_place(turn)) if turn.lookups else None
    for lookup in (lookup for lookup in turn.lookups if lookup.what == "variable" and lookup.site):
        name, place = lookup.name, _asked_at(case, turn, lookup)
        if lookup.as_json and not lookup.found and isinstance(_known(case, "variable").get(name), str):
            if not case.evidence.graded:
                yield (
                    place,
                    f"The variable `{name}` exists, but it is not valid JSON, and Airflow reports that as not found.",
                    "Read it as text, with `var.value`, or store JSON, with double quotes.",
                )
        elif lookup.found and not lookup.as_json and statement and ABOUT_TEXT.search(turn.failure.message):
            values = [call for value in case.code.values_of(statement) for call in inside(value, ast.Call)]
            if any(
                case.code.place(call) == place and not isinstance(case.code.parent(call), ast.Call)
                for call in values
                if last_name(call) == "get"
            ):
                yield (
                    place,
                    f"The variable `{name}` is text, and the task uses it as a number, a list or a dict.",
                    "Pass `deserialize_json=True`, or convert it with `int(...)`.",
                )


@finding("task", 6, "`The conn_id ... isn't defined`, though you set it")
def connection_uri_not_encoded(case: Case, turn: Turn) -> Hits:
    """A `/`, `?` or `#` in a password splits the URI in the wrong place."""
    for lookup in turn.lookups:
        uri = _known(case, "connection").get(lookup.name) if lookup.what == "connection" else None
        if not isinstance(uri, str) or not re.match(r"[\w+-]+://[^:/@]*:[^@]*[/?#][^@]*@", uri):
            continue
        try:
            _ = urlsplit(uri).port
        except ValueError:
            yield (
                _exported_at(case, turn, "connection", lookup.name) or _asked_at(case, turn, lookup),
                f"The password in the URI of `{lookup.name}` has a character that means something in a URI, "
                "so Airflow cannot read the connection.",
                'Percent-encode it with `urllib.parse.quote(password, safe="")`, or give the connection as JSON.',
            )


@finding("task", 6, "`Variable ... not found`, or `The conn_id ... isn't defined`")
def name_not_found(case: Case, turn: Turn) -> Hits:
    """The variable or the connection is misspelt, or the run was not given it."""
    for lookup in _missed(turn) if turn.lookups else ():
        name, what = lookup.name, lookup.what
        known = _known(case, what)
        if name in known or "{{" in name or name.partition(".")[0] in known:
            continue
        written = "\n".join([case.all_code, *case.templates])
        is_fatal = name in turn.failure.message and re.search("not found|isn't defined", turn.failure.message)
        unused = [
            other for other in known if not re.search(rf"(?<![\w-]){re.escape(other)}(?![\w-])", written)
        ]
        meant = closest(name, unused, 0.8 if is_fatal else 0.9) if name in written else None
        miscased = [key for key in case.evidence.environment if key.upper() == _PREFIXES[what] + name.upper()]
        place = _asked_at(case, turn, lookup)
        if name not in case.site_text(lookup.site):
            place = case.place_of(turn, name) or place
        if meant and (is_fatal or not case.evidence.graded):
            yield (
                place,
                f"There is no {what} called `{name}`, but there is `{meant}`.",
                "Use the same name in both places.",
            )
        elif is_fatal and miscased:
            yield (
                place,
                f"Airflow looks for `{miscased[0].upper()}`, in capitals.",
                "Rename the environment variable.",
            )
        elif is_fatal and not case.evidence.graded:
            default = f" Or give a default: `var.value.get({name!r}, ...)`." if what == "variable" else ""
            yield (
                place,
                f"This run has no {what} called `{name}`.",
                f"Supply it with `--{what}s`, or as `{_PREFIXES[what]}{name.upper()}`.{default}",
            )


@finding("task", 6, "A variable keeps its old value, whatever you store", blames_inputs=True)
def shadowed_by_environment(case: Case, turn: Turn) -> Hits:
    """Airflow reads `AIRFLOW_VAR_` and `AIRFLOW_CONN_` variables before its database."""
    warned = re.findall(
        r"The variable (\S+) is defined in the EnvironmentVariablesBackend", "\n".join(turn.task.log)
    )
    shadowed = [("variable", name, case.place_of(turn, name)) for name in warned]
    for lookup in turn.lookups:
        stored = getattr(case.evidence.inputs, f"{lookup.what}s").get(lookup.name)
        exported = case.evidence.environment.get(_PREFIXES[lookup.what] + lookup.name.upper())
        if stored is not None and exported not in (None, stored):
            shadowed.append((lookup.what, lookup.name, _asked_at(case, turn, lookup)))
    for what, name, place in shadowed:
        yield (
            _exported_at(case, turn, what, name) or place,
            f"`{_PREFIXES[what]}{name.upper()}` is set, and Airflow reads it before the database. The stored "
            f"{what} `{name}` is never seen.",
            "Keep it in one place: remove the environment variable, or change it there.",
        )
